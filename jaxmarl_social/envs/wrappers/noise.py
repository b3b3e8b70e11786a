"""Action noise, which game theory calls a trembling hand."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import leaf
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.spaces import Discrete, draw
from jaxmarl_social.envs.wrappers import Wrapper
from jaxmarl_social.envs.wrappers.mechanism import mechanisms_of


class NoiseState(NamedTuple):
    inner: Any
    legal: Any


class Noise(Wrapper):
    """Now and then replaces a discrete action by another legal one. The seats see and are paid for what was played.

    A run is evaluated with the noise that it trained with, and a tournament's `noise` replaces that.

    Attributes:
        chance: The probability that an action is replaced.
    """

    symmetric = True

    chance: float = leaf(0.05, at_least=0, at_most=1)

    def validate(self) -> None:
        if not isinstance(self.action_space, Discrete):
            raise ConfigError("noise needs a game with discrete actions, but this game's actions are continuous.")

    @property
    def fixed_length(self) -> bool:
        return self.env.fixed_length

    def inner_state(self, state: NoiseState) -> Any:
        return state.inner

    def reset(self, key: Array) -> tuple[NoiseState, TimeStep]:
        inner, timestep = self.env.reset(key)
        return NoiseState(inner, timestep.action_mask), timestep

    def step(self, key: Array, state: NoiseState, actions: Array) -> tuple[NoiseState, TimeStep]:
        actions = self.checked_actions(actions)
        key, noise_key, action_key = random.split(key, 3)
        alternatives = state.legal & ~jax.nn.one_hot(actions, state.legal.shape[-1], dtype=bool)
        replaced = (random.uniform(noise_key, alternatives.shape[:-1]) < self.chance) & alternatives.any(-1)
        played = jnp.where(replaced, draw(action_key, alternatives.astype(jnp.float32)), actions)
        inner, timestep = self.env.step(key, state.inner, played)
        return NoiseState(inner, timestep.action_mask), timestep


def with_noise(env: Env, chance: float | None) -> Env:
    """Returns `env` with this probability of noise in place of any that it has. None leaves it unchanged."""
    if chance is None:
        return env
    if isinstance(env, Noise):
        return env.replace(chance=chance)
    if isinstance(env, Wrapper) and (env.nested(Noise) or mechanisms_of(env)):  # A mechanism's actions get no noise.
        return env.replace(env=with_noise(env.env, chance))
    return Noise(env=env, chance=chance) if chance else env
