"""Turns any game into a cooperative one."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.wrappers import Wrapper


class SummedRewards(Wrapper):
    """Every seat learns from the sum of all seats' rewards. `raw_reward` stays what the game paid."""

    symmetric = True
    only_rewards = True
    sums_rewards = True

    def step(self, key: Array, state: Any, actions: Array) -> tuple[Any, TimeStep]:
        state, timestep = self.env.step(key, state, actions)
        return state, timestep._replace(reward=jnp.full_like(timestep.reward, timestep.reward.sum()))
