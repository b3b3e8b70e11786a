import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.config.request import resolve
from jaxmarl_social.envs import env_config, without_reward_wrappers

pytestmark = pytest.mark.usefixtures("unoptimised")


def test_harvest_shows_how_many_patches_hold_how_much():
    """The full map has four patches of 13 apples and two of 6."""
    env = js.make("harvest", wrappers={"random_horizon": {"stop_chance": 0.1}, "overview": True})
    _, timestep = jax.jit(env.reset)(jax.random.key(0))
    own_columns = 3  # of random_horizon
    assert timestep.critic_obs.vector.shape == (7, own_columns + 8)
    np.testing.assert_allclose(timestep.critic_obs.vector[3, own_columns:], [1, 1, 1, 1, 1, 4 / 6, 4 / 6, 1], rtol=1e-6)


def test_clean_up_shows_its_waste_and_the_growth_that_is_left():
    """79 of the river's 147 cells start as waste."""
    _, timestep = jax.jit(js.make("cleanup", barren_at=0.8, wrappers=["overview"]).reset)(jax.random.key(0))
    np.testing.assert_allclose(timestep.critic_obs.vector[0], [79 / 147, 1 - 79 / 147 / 0.8, 0], rtol=1e-5)


def test_it_belongs_to_the_method_and_not_to_the_game():
    plain, shown = js.make("harvest"), js.make("harvest", wrappers=["overview"])
    assert shown.observation_space == plain.observation_space
    assert env_config(without_reward_wrappers(shown)) == env_config(plain)


def test_a_typed_wrapper_can_join_it_in_an_experiment():
    settings = resolve({"exp": "harvest_full", "env.wrappers.summed_rewards": True}).settings
    assert list(settings["env"]["wrappers"]) == ["overview", "summed_rewards"]


def test_a_game_without_one_is_refused():
    with pytest.raises(js.ConfigError, match="gives no overview"):
        js.make("ipd", wrappers=["overview"])
