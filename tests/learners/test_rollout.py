import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.core.arrays import stack, take
from jaxmarl_social.learners.parts.rollout import Population, collect, play_metrics, start_games
from tests.saved_runs import MOSTLY_KIND, memory_one

KEY = jax.random.key(0)


@pytest.fixture(scope="module")
def recurrent_play():
    """Two rollouts of 5 steps in episodes of 3, by a GRU whose weights are large enough for memory to matter."""
    env = js.make("coin_game", horizon=3)
    policy = NetworkPolicy(network=js.GRU(hidden=(8,), memory=8), action_space=env.action_space)

    @jax.jit
    def play():
        params = policy.init(KEY, env.observation_space)
        params["network"]["output"]["kernel"] *= 300
        agent = js.Agent(policy=policy, seats=(0, 1), params=params)

        def rollout(games, key):
            following, steps = collect(env, [agent], games, key, 5, random_actions=np.array([0.5, 0.0]))
            return following, (games, steps)

        return agent, *take(jax.lax.scan(rollout, start_games(env, [agent], KEY, 16), jax.random.split(KEY))[1], 1)

    return play()


@pytest.mark.slow
def test_replay_gives_the_policy_that_acted(recurrent_play):
    agent, games, steps = recurrent_play

    @jax.jit
    def replayed(memory, first):
        dist = agent.policy.replay(agent.params, memory, steps.before.obs, steps.before.action_mask, first)
        return dist.log_prob(steps.move.action)

    (memory,) = games.memories
    np.testing.assert_allclose(replayed(memory, steps.first), steps.move.log_prob, atol=1e-5)
    assert not np.allclose(replayed(0 * memory, steps.first), steps.move.log_prob, atol=1e-2)
    assert not np.allclose(replayed(memory, steps.first & False), steps.move.log_prob, atol=1e-2)


@pytest.mark.slow
def test_memory_does_not_survive_an_episode(recurrent_play):
    agent, _, steps = recurrent_play
    assert steps.t[:, 0].tolist() == [2, 0, 1, 2, 0]
    fresh = jax.jit(jax.vmap(lambda timestep: agent(agent.initial_memory(KEY), timestep)[0].probs))
    np.testing.assert_allclose(fresh(take(steps.before, 1)), steps.move.probs[1], atol=1e-6)
    assert not np.allclose(fresh(take(steps.before, 2)), steps.move.probs[2], atol=1e-2)


def test_populations_and_random_actions_reach_the_right_games_and_seats():
    env = js.make("ipd")
    versions = stack([js.scripted_agent(env, name, [0]) for name in ("always_cooperate", "always_defect")])
    players = [js.scripted_agent(env, "always_cooperate", [1]), Population(versions)]
    play = jax.jit(lambda: collect(env, players, start_games(env, players, KEY, 512), KEY, 16, np.array([0.0, 0.4]))[1])
    actions = np.asarray(play().move.action)
    assert not actions[:, :256, 0].any() and actions[:, 256:, 0].all()
    assert abs(actions[..., 1].mean() - 0.2) < 0.015


def test_a_policy_with_its_own_call_sees_one_game_at_a_time():
    class Contrary(NetworkPolicy):
        def __call__(self, params, memory, obs, mask):
            assert obs.vector.shape == (2, 5)
            return super().__call__(params, memory, obs, mask & np.array([False, True]))

    env, agent = js.make("ipd"), memory_one(MOSTLY_KIND)
    players = [agent.replace(policy=Contrary(network=agent.policy.network, action_space=env.action_space))]
    assert jax.jit(lambda: collect(env, players, start_games(env, players, KEY, 8), KEY, 4)[1].move.action)().all()


def test_the_length_of_an_episode_leaves_out_pauses_of_earlier_rollouts():
    env = js.make("ipd", horizon=4, wrappers=["contract"])
    players = [js.scripted_agent(env, "random")]

    @jax.jit
    def lengths():
        def rollout(games, key):
            following, steps = collect(env, players, games, key, 1)
            return following, play_metrics(steps)["episode_length"]

        return jax.lax.scan(rollout, start_games(env, players, KEY, 8), jax.random.split(KEY, 20))[1]

    total, episodes = lengths()
    assert episodes.sum() >= 24
    np.testing.assert_array_equal(total, 4 * episodes)
