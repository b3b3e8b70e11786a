"""Random play in each game earns what it earns in the real Melting Pot."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from tests.reference.recordings import DATA, read

FILE = "melting_pot_random_play.json"
GAMES = [name for name in js.list_envs() if name.removeprefix("melting_pot/") in read(DATA / FILE)["substrates"]]
EPISODES = 64


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("name", GAMES)
@pytest.mark.replays(FILE)
def test_random_play(recording, name):
    real, env = recording["substrates"][name.removeprefix("melting_pot/")], js.make(name)
    assert (env.num_agents, env.action_space.choices) == (real["players"], real["actions"])
    view = real["view"]
    assert env.observation_space.image.shape[:2] == (view["forward"] + 1 + view["backward"], 2 * view["left"] + 1)

    def step(state, inputs):
        state, timestep = env.step(inputs[0], state, inputs[1])
        return state, timestep.raw_reward

    def episode(key, actions):
        keys = jax.random.split(key, len(actions) + 1)
        return jnp.sum(jax.lax.scan(step, env.reset(keys[0])[0], (keys[1:], actions))[1]) / env.num_agents

    shape = EPISODES, real["steps_per_episode"], env.num_agents
    actions = np.random.default_rng(1000).integers(real["actions"], size=shape, dtype=np.int32)
    returns = np.asarray(jax.jit(jax.vmap(episode))(jax.random.split(jax.random.key(1000), EPISODES), actions))
    theirs = real["per_capita_return"]
    error = np.hypot(returns.std(ddof=1) / np.sqrt(EPISODES), theirs["standard_error"])
    assert abs(returns.mean() - theirs["mean"]) < 3.5 * error
