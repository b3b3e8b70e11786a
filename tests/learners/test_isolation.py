"""What other weights earn does not set a learner's scale, and a batch of one game still teaches."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.flatten_util import ravel_pytree

import jaxmarl_social as js

pytestmark = pytest.mark.usefixtures("unoptimised")

KEY = jax.random.key(0)
TABLE = {"network": js.MLP(hidden=()), "optimizer": "sgd", "lr": 0.1, "num_envs": 4, "rollout_steps": 4}
PLAIN = {"name": "on_policy", "epochs": 1, "minibatches": 1}
REPLAY = {"warmup": 1, "capacity": 8, "batch_size": 4, "max_grad_norm": 0.1}


def game(others_pay):
    """Seat 0 earns 1 for its first action, and seat 1 `others_pay` for its own."""
    return js.make("matrix", player_payoffs=[[[1, 1], [0, 0]], [[others_pay, 0], [others_pay, 0]]], horizon=4)


@jax.jit
def first_step_of_seat_0(algorithm):
    start = algorithm.init(KEY)

    def weights(state):
        return ravel_pytree([agents[0].params for agents in algorithm.saved_agents(state).values()])[0]

    return weights(algorithm.step(start)[0]) - weights(start)


@pytest.mark.slow
@pytest.mark.parametrize(
    "config",
    [
        PLAIN,
        PLAIN | {"opponent": "random", "advantage": "alignment"},
        {"name": "q_learning", "priorities": {}, **REPLAY},
        pytest.param({"name": "maddpg", "critic_warmup": 0, "gradient_steps": 2}, marks=pytest.mark.exhaustive),
        pytest.param({"name": "nfsp", "eta": 1, **REPLAY}, marks=pytest.mark.exhaustive),
        pytest.param({"name": "lola", "lookahead": 0}, marks=pytest.mark.exhaustive),
    ],
    ids=lambda config: config["name"],
)
def test_the_other_seats_pay_does_not_change_a_seats_update(config):
    # Pays so large that the first estimates of value are nothing beside them.
    low, high = (first_step_of_seat_0(js.Algorithm.from_config(TABLE | config, env=game(pay))) for pay in (1e5, 1e8))
    assert np.abs(low).max() > 1e-4
    np.testing.assert_allclose(high, low, rtol=1e-2, atol=1e-6)


def lived(reward, **more):
    """Each seat's advantage is its reward."""
    zeros, never = np.zeros_like(reward), np.zeros(reward.shape[:2], bool)
    return js.Experience(reward, zeros, zeros, never, never, never.astype(int), 0.9, 0.0, **more)


def test_each_set_of_weights_is_standardised_by_its_own_seats():
    reward = np.random.default_rng(0).normal([1, 500, 3], [1, 1000, 2], (6, 4, 3)).astype(np.float32)
    advantage, _ = js.GAE()(lived(reward, parameter_groups=((0, 2), (1,))), None)
    for seats in ([0, 2], [1]):
        x = reward[..., seats]
        np.testing.assert_allclose(advantage[..., seats], (x - x.mean()) / x.std(), atol=1e-5)


@pytest.mark.parametrize("per_seat", [False, True])
def test_a_single_step_is_not_its_own_baseline(per_seat):
    reward = np.full((1, 1, 2), 3, np.float32)
    np.testing.assert_array_equal(js.GAE(per_seat=per_seat)(lived(reward), None)[0], reward)


@pytest.mark.slow
@pytest.mark.parametrize(("advantage", "steps"), [("reinforce", 4), ("gae", 1)])
def test_one_game_is_enough_to_learn_the_dominant_action(advantage, steps):
    options = TABLE | PLAIN | {"advantage": advantage, "num_envs": 1, "rollout_steps": steps, "entropy": 0}
    learner = js.Algorithm.from_config(options, env=game(2))

    @jax.jit
    def probs_after_training(key):
        state = jax.lax.fori_loop(0, 1000, lambda _, state: learner.step(state)[0], learner.init(key))
        return jnp.concatenate([agent(None, learner.env.reset(key)[1])[0].probs for agent in learner.agents(state)])

    assert (probs_after_training(KEY)[:, 0] > 0.9).all()
