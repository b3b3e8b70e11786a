"""Episodes recorded from the original battle game."""

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.envs.battle import Battle
from tests.reference.recordings import config_of

reset, resolve = jax.jit(Battle.reset), jax.jit(Battle.resolve)


def assert_shows(env, timestep, recorded):
    """The original's power has no limit, and its observation is not scaled."""
    limits = np.array([env.max_hp, env.max_hp, 1] * 2)
    np.testing.assert_allclose(timestep.obs.vector, np.minimum(recorded, limits) / limits, rtol=1e-6)


@pytest.mark.replays("battle_traces.json")
def test_episode(recording, case):
    config_of(case, known=[])
    # Limits that no episode reaches, since the original has none.
    env = js.make("battle", horizon=10_000, max_streak=23)
    state, timestep = reset(env, jax.random.key(0))
    assert_shows(env, timestep, recording["initial_obs"])
    for step in case["steps"]:
        draws = np.float32([0.0 if u is None else u for u in step["u"]])
        state, timestep = jax.device_get(resolve(env, state, np.int32(step["actions"]), draws))
        assert_shows(env, timestep, step["obs"])
        assert timestep.reward.tolist() == step["reward"]
        assert timestep.terminated == step["done"] and not timestep.truncated
    assert timestep.metrics["score"].total.tolist() == [case["result"], 1 - case["result"]]
