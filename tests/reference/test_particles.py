"""Replays of sumitsk/marl_transfer."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.envs.particles.physics import Bodies
from tests.reference.recordings import config_of

pytestmark = pytest.mark.usefixtures("unoptimised")


@pytest.mark.slow
@pytest.mark.replays("particles_spread.json", "particles_formation.json", "particles_line.json", cases="cases")
def test_episodes(recording, case):
    name = recording["task"].removeprefix("simple_")
    config = config_of(case, ["n", "arena_size", "dist_threshold", "identity_size"])
    # The original ignores the threshold that formation and line are given.
    threshold = {"threshold": config["dist_threshold"]} if name == "spread" else {}
    sizes = {"num_agents": config["n"], "arena_size": config["arena_size"], "identity_size": config["identity_size"]}
    env = js.make(name, **sizes, **threshold)

    def step(state, actions):
        state, timestep = env.step(jax.random.key(0), state, actions)
        return state, (timestep, timestep.obs.flat(), env.gaps(state))

    @jax.jit
    def play(position, landmarks):
        state, first = env.start(Bodies(position, jnp.zeros_like(position), None), landmarks)
        return first.obs.flat(), jax.lax.scan(step, state, np.array(case["actions"]))[1]

    first, (played, obs, gaps) = play(jnp.array(case["agent_pos"]), jnp.array(case["landmark_pos"]))
    rewards = np.repeat(np.array(case["reward"])[:, None], env.num_agents, 1)
    for ours, theirs in [
        (first, case["obs0"]),
        (obs, case["obs"]),
        (played.reward, rewards),
        (gaps, case["matched_dist"]),
    ]:
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
    assert played.done.tolist() == case["done"] and played.terminated.tolist() == case["success"]
