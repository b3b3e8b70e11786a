from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.agents.base import SamplingNoise
from jaxmarl_social.agents.lasting import MFOS, LastingGRU
from jaxmarl_social.core.metrics import as_numbers
from jaxmarl_social.core.xla.lanes import in_lanes
from jaxmarl_social.jobs.comparison.search_space import SearchSpace
from jaxmarl_social.learners.meta.algorithm import MetaShaper
from tests.learners.experiments import experiment
from tests.marks import exhaustive

KEY = jax.random.key(0)


class Count(NamedTuple):
    weights: jax.Array


class Copycat(js.Learner):
    """A user's learner: it defects at first, and then plays what the other mostly did in the last episode."""

    def init(self, key):
        return Count(jnp.float32(1))

    def agent(self, state):
        names = list(self.env.strategies)
        script = js.scripted_agent(self.env, "always_cooperate", self.seats)
        chosen = jnp.where(state.weights > 0.5, names.index("always_defect"), names.index("always_cooperate"))
        return script.replace(params=script.params._replace(strategy=chosen))

    def update(self, state, steps, key):
        return Count(steps.move.action[:, :, 1 - self.seats[0]].mean()), {}


@jax.jit
def trained(shaper, updates):
    return shaper.diagnostics(jax.lax.fori_loop(0, updates, lambda _, state: shaper.step(state)[0], shaper.init(KEY)))


@pytest.mark.slow
def test_evolution_shapes_a_users_learner_from_the_second_seat():
    """Cooperating costs 1 at once, and gains 2 in each later episode."""
    options = {"network": "table", "episodes": 10, "seat": 1, "outer": {"candidates": 16}, "evaluation_trials": 8}
    found = as_numbers(
        trained(MetaShaper(env=js.make("ipd", horizon=1), num_envs=1, co_learner=Copycat(), **options), 60)
    )
    by_episode = [found[f"by_episode/reward_1_{episode}"] for episode in range(10)]
    np.testing.assert_allclose(by_episode, [-3, *[-1] * 9], atol=0.3)
    assert (
        found["trial/reward_1"] == pytest.approx(np.mean(by_episode)) and found["trial_end/reward_1"] == by_episode[-1]
    )
    assert found["trial/welfare"] == pytest.approx(found["trial/reward_0"] + found["trial/reward_1"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [
        ("ipd_mfos", 100, -0.65, -1.9),
        *exhaustive(("ipd_good_shepherd", 60, -1.25, -1.1), ("ipd_shaper", 100, -0.9, -1.8)),
        *exhaustive(("ipd_coala", 120, 0.7, -0.2), ("chicken_mfos", 100, 0.9, -0.9)),
    ],
    ids=lambda case: case[0],
)
def test_a_shaper_earns_more_than_its_co_learner(case):
    name, updates, at_least, other_at_most = case
    found = as_numbers(trained(experiment(name, "algo.evaluation_trials=32").algorithm, updates))
    assert found["trial/reward_0"] > at_least and found["trial/reward_1"] < other_at_most


def test_a_comparison_tunes_the_shaper_and_never_its_co_learner():
    assert set(SearchSpace(experiment("ipd_shaper"), []).ranges) == {"algo.outer.sigma", "algo.outer.lr"}


@pytest.mark.parametrize("batch_aware", [True, False])
def test_coalas_returns_are_its_papers(batch_aware):
    reward = np.random.default_rng(0).normal(size=(3, 4, 5, 1)).astype(np.float32)
    found = js.OuterPPO(batch_aware=batch_aware).returns(reward)
    for episode, t, game in np.ndindex(reward.shape[:3]):
        own = reward[episode, t:, game].sum() / (5 if batch_aware else 1)
        assert found[episode, t, game, 0] == pytest.approx(own + reward[episode + 1 :].sum() / 5, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("network", [MFOS(), *exhaustive(LastingGRU())])
def test_a_replayed_trial_equals_the_played_one_though_episodes_are_cut_short(network):
    shaper = MetaShaper(
        env=js.make("ipd", horizon=3), rollout_steps=4, episodes=3, network=network, co_learner=Copycat()
    )
    seated = shaper.trial.learners[0]

    def replayed(weights):
        made = shaper.trial.play(KEY, {0: weights}, 3, lambda episode: seated.decisions(None, episode))[2]
        made = jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), made)
        memories = network.initial_memory(2, 1), network.initial_memory(2, 1) + 1
        dists = (seated.policy.replay(weights, own, made.obs, made.action_mask, made.first) for own in memories)
        return made, *(dist.log_prob(made.action) for dist in dists)

    weights = jax.tree.map(lambda x: x + jax.random.normal(KEY, x.shape), jax.jit(shaper.init)(KEY).weights.actor)
    made, again, after_another_past = jax.jit(replayed)(weights)
    assert made.first[:, 0].tolist() == [True, False, False, True] * 3
    np.testing.assert_allclose(again, made.log_prob, atol=1e-4)
    assert abs(after_another_past - again)[0].max() > 1e-3


@pytest.mark.slow
@pytest.mark.exhaustive
def test_trials_in_lanes_equal_those_under_vmap(full_precision):
    trial, keys = experiment("ipd_shaper", "env.horizon=4").algorithm.trial, jax.random.split(KEY, 8)
    play = partial(trial.rewards, weights={}, episodes=4)
    ours, theirs = jax.jit(lambda keys: (in_lanes(play, keys), jax.vmap(play)(keys)))(keys)
    np.testing.assert_allclose(ours, theirs, 1e-5)
    assert len(np.unique(ours)) > 8


@pytest.mark.slow
def test_memory_does_not_grow_with_a_trial_under_evolution():
    def scratch(episodes):
        shaper = MetaShaper(env=js.make("ipd", horizon=2), network="table", co_learner=Copycat(), episodes=episodes)
        return (
            jax.jit(shaper.step).lower(jax.eval_shape(shaper.init, KEY)).compile().memory_analysis().temp_size_in_bytes
        )

    assert scratch(10_000) == scratch(10) > 0


@pytest.mark.slow
def test_pooling_moves_each_games_memory_towards_their_mean():
    env = js.make("matching_pennies")
    pooled, plain = (MetaShaper(env=env, pooling=share, co_learner=Copycat()).trial.learners[0] for share in (0.5, 0))
    state, memory = plain.init(KEY), jnp.arange(16.0).reshape(2, 1, 8)
    seen = (
        js.Observation(vector=jnp.ones((2, 1, 5))),
        jnp.ones((2, 1, 2), bool),
        SamplingNoise(jax.random.split(KEY, (2, 1))),
    )
    halfway = memory + jnp.array([2.0, -2.0])[:, None, None]
    ours, expected = (
        own.agent(state).policy.play(state.weights, x, *seen) for own, x in ((pooled, memory), (plain, halfway))
    )
    np.testing.assert_allclose(ours.memory, expected.memory, 1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"env": js.make("tragedy")}, "needs 2 seats"),
        ({"co_learner": "tit_for_tat"}, "co_learner: must be a learner"),
        ({"co_learner": "exact"}, "^network: has memory"),
        ({"co_learner": "exact", "network": "table", "outer": "ppo"}, "outer: must be es"),
        ({"co_learner": "exact", "network": "table", "env": js.make("coin_game")}, "^co_learner: .* closed form"),
        ({"co_learner": {"name": "on_policy", "minibatches": 5}}, "^co_learner.minibatches: 5 does not divide"),
        ({"sees": "policies", "network": "mlp", "env": js.make("kuhn")}, "closed form"),
        ({"sees": "policies"}, "^network: must be an mlp"),
        ({"outer": {"candidates": 3}}, "outer.candidates: must be even"),
        ({"pooling": 0.5, "outer": "ppo"}, "pooling: needs outer=es"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(js.ConfigError, match=message):
        MetaShaper(**{"env": js.make("ipd"), **options})


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [
        ("kuhn", "q_learning", "ppo"),
        ("coin_game", "lola", "es"),
        ("cournot", "on_policy", "ppo"),
    ],
)
@pytest.mark.exhaustive
def test_any_learner_on_any_game_of_two_trains(case):
    game, co_learner, outer = case
    sizes = {"episodes": 2, "rollout_steps": 4, "outer": {"name": outer, "co_learners": 2}, "evaluation_trials": 2}
    shaper = MetaShaper(env=js.make(game), co_learner=co_learner, **sizes)
    assert np.isfinite(list(as_numbers(trained(shaper, 1)).values())).all()
