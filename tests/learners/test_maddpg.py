import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.learners.maddpg.relaxed_actions import Proposer, RelaxedActions
from tests.learners.experiments import outcome
from tests.learners.toy_games import Bids

KEY = jax.random.key(0)


@pytest.mark.slow
def test_it_solves_the_two_step_game_with_values_at_the_scale_of_the_rewards():
    metrics = outcome("two_step_maddpg")
    assert metrics["self_play/team_return"] >= 7
    # Bootstrapping through the end would send these towards 350.
    safe = [value for name, value in metrics.items() if "/2A/" in name]
    assert len(safe) == 8
    np.testing.assert_allclose(safe, 3.5, atol=0.5)
    np.testing.assert_allclose([metrics["q_0/1/AA"], metrics["q_1/1/AB"]], 0.99 * 3.5, atol=0.5)


@pytest.mark.slow
def test_three_seats_respect_their_masks_and_bootstrap_through_time_limits():
    options = {"gamma": 0.5, "lr": 0.01, "critic_lr": 0.01, "target_rate": 0.1, "temperature": 0.5, "capacity": 2048}
    learner = js.MADDPG(env=Bids(), network=js.MLP(hidden=(16,)), rollout_steps=1, batch_size=32, **options)
    run = jax.jit(lambda key: jax.lax.scan(lambda state, _: learner.step(state), learner.init(key), length=300)[1])
    history = jax.tree.map(np.array, run(KEY))
    last = {name: value.total[-20:].sum(0) / value.cases[-20:].sum(0) for name, value in history.items()}
    assert not history["illegal"].total.any()
    np.testing.assert_allclose(last["reward"], [0, 1, 2], atol=0.05)
    np.testing.assert_allclose(last["value"], [0, 2, 4], atol=0.15)


@pytest.mark.slow
def test_deterministic_actors_learn_to_negotiate():
    assert outcome("negotiation_maddpg")["self_play/reward"] >= 0.45


@pytest.mark.parametrize("play", ["argmax", "sample"])
def test_actions_are_played_by_argmax_or_by_sampling(play):
    """The argmax is an exact sample of the policy. Sampling from the Gumbel-softmax vector is flatter."""
    env = RelaxedActions(env=js.make("ipd"), temperature=1.0, play=play)
    proposals = Proposer(network=js.MLP(), action_space=env.action_space).distribution(
        None, jnp.array([[2.0, 0.0], [0.0, 2.0]]), jnp.array([[True, True], [True, False]])
    )

    def cooperated(keys):
        return env.step(keys[0], 0, proposals.sample(seed=keys[1]))[1].metrics["cooperation"].total

    share = jax.jit(jax.vmap(cooperated))(jax.random.split(KEY, (20_000, 2))).mean(0)
    gap = 2 + np.random.default_rng(0).logistic(size=10**6)  # The difference of two Gumbel draws is logistic.
    expected = (gap > 0).mean() if play == "argmax" else (1 / (1 + np.exp(-gap))).mean()
    assert abs(share[0] - expected) < 0.01 and share[1] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"capacity": 10, "batch_size": 32}, "capacity: a buffer of 10 is smaller than a batch"),
        ({"network": "gru"}, "network: MADDPG replays single steps"),
        ({"critic": {"network": "gru"}}, "critic.network: MADDPG replays single steps"),
        ({"temperature": 0}, "temperature: must be above 0"),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(js.ConfigError, match=message):
        js.MADDPG(env=js.make("two_step"), **options)
