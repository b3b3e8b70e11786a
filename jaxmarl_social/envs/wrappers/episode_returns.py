"""Adds up each episode's rewards."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.metrics import rate
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.wrappers import Wrapper


class ReturnsState(NamedTuple):
    inner: Any
    returns: Array  # [seats], the sum of `raw_reward` in this episode so far
    length: Array


class EpisodeReturns(Wrapper):
    """Adds the metrics `episode_return`, `[seats]`, and `episode_length`.

    In the step that ends an episode, a metric's `total` is that episode's value and its `cases` is 1. In other steps
    both are 0, so `total.sum() / cases.sum()` over any steps and games is the mean of the episodes that ended there.
    """

    symmetric = True
    only_rewards = True

    def inner_state(self, state: ReturnsState) -> Any:
        return state.inner

    def reset(self, key: Array) -> tuple[ReturnsState, TimeStep]:
        inner, timestep = self.env.reset(key)
        return _show(ReturnsState(inner, jnp.zeros_like(timestep.raw_reward), jnp.int32(0)), timestep)

    def step(self, key: Array, state: ReturnsState, actions: Array) -> tuple[ReturnsState, TimeStep]:
        inner, timestep = self.env.step(key, state.inner, actions)
        length = state.length + jnp.asarray(timestep.game_steps, jnp.int32)
        return _show(ReturnsState(inner, state.returns + timestep.raw_reward, length), timestep)


def _show(state: ReturnsState, timestep: TimeStep) -> tuple[ReturnsState, TimeStep]:
    done = timestep.done
    metrics = {"episode_return": rate(done * state.returns, done), "episode_length": rate(done * state.length, done)}
    return state, timestep._replace(metrics=timestep.metrics | metrics)
