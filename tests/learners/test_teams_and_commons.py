"""RUSP, team PPO and the convolutional policy learn, and team PPO's parts follow their definitions."""

from unittest.mock import Mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.core.metrics import as_numbers
from jaxmarl_social.evaluation.evaluators import measure_all
from jaxmarl_social.learners.on_policy.critic import Critic
from jaxmarl_social.learners.parts.hooks import Normalise
from tests.learners.experiments import experiment


def judged(name, *overrides):
    """The figures of a shortened experiment's first seed, by its own evaluators."""
    built = experiment(name, *overrides)
    learner, config, key = built.algorithm, built.config, jax.random.key(0)

    @jax.jit
    def train():
        state = jax.lax.fori_loop(0, config.updates, lambda _, state: learner.step(state)[0], learner.init(key))
        return measure_all(built.evaluators, learner.agents(state), [], key, config.evaluation.greedy)

    return as_numbers(train())


@pytest.mark.slow
@pytest.mark.exhaustive
def test_rusp_teaches_reciprocity_that_outlasts_the_sharing():
    """Nearly every seed cooperates with itself, and two in three answer a defector this firmly."""
    built = experiment("ipd_rusp", "updates=600", "algo.pool=false", "evaluation.evaluators=[reciprocity]")
    final = js.train_agents(built.algorithm, evaluators=built.evaluators, seeds=4, updates=600, log_every=600).final
    cooperates = final["self_play/defection"] < 0.1
    assert cooperates.sum() >= 3 and (cooperates & (final["vs_always_defect/defection"] > 0.6)).any()


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_team_learns_a_formation_by_messages():
    assert judged("formation_mpnn", "updates=120")["self_play/success"] > 0.8


@pytest.mark.slow
@pytest.mark.exhaustive
def test_each_team_of_tag_beats_an_untrained_one():
    figures = judged("tag_mpnn", "updates=100", "evaluation.evaluators=[team_gain]")
    assert figures["team_0/gain"] > 0.5 and figures["team_1/gain"] > 0.5


@pytest.mark.slow
@pytest.mark.exhaustive
def test_summed_rewards_teach_cleaning():
    figures = judged("cleanup_ppo", "updates=100", "env.wrappers=[summed_rewards]", "evaluation.evaluators=[self_play]")
    assert figures["self_play/return"] > 15  # Scripted cooperators earn 14, and free riders nothing.


def test_each_team_logs_its_own_losses_at_the_papers_settings():
    learner = experiment("tag_mpnn", "algo=team_ppo").algorithm
    metrics = jax.eval_shape(lambda key: learner.step(learner.init(key))[1], jax.random.key(0))
    assert {f"{name}_{team}" for name in ("value_loss", "policy_loss", "entropy") for team in (0, 1)} <= set(metrics)


@pytest.mark.slow
@pytest.mark.exhaustive
def test_an_update_never_holds_a_whole_rollouts_pairs_of_seat_and_landmark():
    learner = experiment("spread_mpnn", "env.num_agents=12", "algo.minibatches=32").algorithm
    update = jax.jit(learner.step).lower(jax.eval_shape(learner.init, jax.random.key(0))).compile()
    all_pairs = 4 * learner.steps_per_update * 12 * 12 * 32  # bytes, at the experiment's width
    assert update.memory_analysis().temp_size_in_bytes < all_pairs / 2


@pytest.mark.slow
def test_the_coin_game_is_trained_under_rusp_and_judged_selfish():
    built = experiment("coin_ppo", "env.wrappers=[rusp]")
    assert (built.algorithm.env.preset, built.evaluation_env.preset) == ("training", "selfish")
    state = jax.eval_shape(built.algorithm.init, jax.random.key(0))
    actor, critic = jax.eval_shape(built.algorithm.step, state)[0].weights[0]
    widths = [layers["Dense_0"]["kernel"].shape[0] for layers in (actor["network"], critic["value"])]
    assert widths == [36 + 6, 36 + 6 + 5]


def test_rewards_are_scaled_by_the_spread_of_all_sums_so_far():
    rewards = np.random.default_rng(0).normal((1, -5), (1, 3), (20, 8, 2))
    sums = np.stack([sum(0.9 ** (t - k) * rewards[k] for k in range(t + 1)) for t in range(20)])
    expected = [rewards[t] / sums[: t + 1].std((0, 1)) for t in range(20)]
    hook, halves = Normalise(gamma=0.9), [Mock(after=Mock(reward=jnp.array(x))) for x in np.split(rewards, 2)]
    first, state = hook(halves[0], hook.init(None, js.make("ipd"), 8))
    np.testing.assert_allclose(np.concatenate([first, hook(halves[1], state)[0]]), expected, rtol=1e-3)


def test_the_clipped_value_loss():
    losses = Critic(clip=0.2).loss(jnp.array([0.1, 0.9, -0.9]), target=jnp.ones(3), old=jnp.zeros(3))
    np.testing.assert_allclose(losses, [0.9**2 / 2, 0.8**2 / 2, 1.9**2 / 2], rtol=1e-6)
    with pytest.raises(js.ConfigError, match="critic.shared: .* must be an mlp"):
        js.OnPolicy(env=js.make("ipd"), critic={"shared": True, "network": "gru"})
