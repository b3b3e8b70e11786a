"""The on-policy learner on continuous, multi-part, masked and turn-based actions."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.evaluation.exploitability import exact_values
from tests.learners.experiments import train_and_play
from tests.learners.toy_games import Bids

pytestmark = pytest.mark.slow

SMALL = {"network": js.MLP(hidden=(16,)), "num_envs": 64, "lr": 0.01, "critic_lr": 0.02, "epochs": 1, "minibatches": 1}


class Darts(js.Env):
    """Each seat throws at (2, 9) on a board that ends at 5, so the best throw is (2, 5)."""

    symmetric = True

    horizon: int = js.static(1)

    @property
    def action_space(self):
        return js.Box(parts=2, low=0, high=5)

    def reset(self, key):
        return 0, self.timestep(js.Observation(vector=np.ones((2, 1), np.float32)), 0)

    def step(self, key, state, actions):
        miss = abs(actions.clip(0, 5) - np.array([2, 9])).sum(-1)
        return state, self.timestep(self.reset(key)[1].obs, 1, -miss, terminated=True)


def test_a_gaussian_finds_an_inner_optimum_and_stays_near_a_bound():
    def throw(overshoot):
        learner = js.OnPolicy(env=Darts(), overshoot=overshoot, entropy=0, anneal={"updates": 300}, **SMALL)
        (agent,) = learner.agents(train_and_play(learner, 300)[0])
        return np.array(agent(None, learner.env.reset(None)[1])[0].mean()[0])

    held, free = throw(10.0), throw(0.0)
    np.testing.assert_allclose([held[0], free[0]], 2, atol=0.1)
    assert 5 <= held[1] < 5.5 < free[1]


def test_multi_part_actions_respect_their_masks():
    metrics = train_and_play(js.OnPolicy(env=Bids(), gamma=0, random_actions=0.1, **SMALL), 150)[1]
    np.testing.assert_allclose([metrics[f"self_play/reward_{seat}"] for seat in range(3)], [0, 1, 2], atol=0.05)
    assert metrics["self_play/illegal"] == 0


@pytest.mark.exhaustive
@pytest.mark.parametrize(("seat", "best"), [(0, 0.5), (1, 5 / 12)])
def test_it_takes_turns_and_finds_the_best_reply_to_random_kuhn_poker(seat, best):
    learner = js.OnPolicy(env=js.make("kuhn"), opponent="random", opponent_seats=(1 - seat,), gamma=1, **SMALL)
    agents = learner.agents(train_and_play(learner, 300)[0])
    assert jax.jit(exact_values)(learner.env, agents).on_policy[seat] == pytest.approx(best, abs=0.02)


class Target(js.Env):
    """Each seat pays the squared distance of its action from 0."""

    symmetric = True

    horizon: int = js.static(1)

    @property
    def action_space(self):
        return js.Box(parts=1, low=-1, high=1)

    def reset(self, key):
        return jnp.int32(0), self.timestep(js.Observation(vector=jnp.ones((2, 1))), 0)

    def step(self, key, state, actions):
        return state, self.timestep(js.Observation(vector=jnp.ones((2, 1))), 1, -(actions[:, 0] ** 2))


@jax.jit
def log_std_after(learner, start, updates):
    state = learner.init(jax.random.key(0))
    (weights,) = state.weights
    state = state._replace(weights=(weights._replace(actor=weights.actor | {"log_std": jnp.full(1, start)}),))
    return jax.lax.fori_loop(0, updates, lambda _, state: learner.step(state)[0], state).weights[0].actor["log_std"][0]


@pytest.mark.slow
def test_a_spread_returns_from_beyond_its_bounds_and_never_drifts_past_them():
    learner = js.OnPolicy(env=Target(), network=js.MLP(hidden=()), gamma=0, lr=0.01, entropy=0, num_envs=32)
    assert log_std_after(learner, 0.6, 50) < 0 and log_std_after(learner.replace(entropy=10), -5.1, 50) > -4
    assert log_std_after(learner.replace(entropy=10), 0.0, 100) == 0.5


@pytest.mark.slow
def test_random_actions_leave_the_spread_where_the_entropy_bonus_puts_it():
    """E[a^2] = s^2, so a bonus of c log s is best at s = sqrt(c / 2)."""
    options = {"gamma": 0, "lr": 0.01, "entropy": 0.02, "clip": None, "advantage": {"standardise": False}}
    learner = js.OnPolicy(env=Target(), network=js.MLP(hidden=()), random_actions=0.0, **options)
    for chance in (0.0, 0.2):
        assert np.exp(log_std_after(learner.replace(random_actions=chance), -2.0, 200)) == pytest.approx(0.1, abs=0.02)
