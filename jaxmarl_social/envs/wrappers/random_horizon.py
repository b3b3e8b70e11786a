"""Episodes whose end the players cannot foresee."""

import math
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import static
from jaxmarl_social.core.xla.fusion import materialise
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.observation import Observation, appended
from jaxmarl_social.envs.wrappers import Wrapper

LONGEST = 2**31 - 1
ROUNDING = 1.001  # room for a length that is computed in float32


class HorizonState(NamedTuple):
    inner: Any
    length: Array
    t: Array


class RandomHorizon(Wrapper):
    """Replaces the game's time limit by a length that is drawn at each reset. The episode then ends by termination.

    Each seat's `vector` gains t, the number of steps taken. Only critics see t / length, the length and the steps that
    are left. Give exactly one of the two options.

    Attributes:
        stop_chance: The probability that the episode ends after each step. The length is then geometric, with the mean
            `1 / stop_chance` and no cap.
        between: The shortest and the longest length, such as `[10, 20]`. The length is then uniform, with both ends
            included.
    """

    symmetric = True

    stop_chance: float | None = static(None, at_least=1e-7, below=1)
    between: tuple[int, ...] | None = static(None, at_least=1, at_most=10_000_000)

    def derive(self) -> dict[str, Any]:
        if (self.stop_chance is None) == (self.between is None):
            raise ConfigError(
                "needs exactly one of stop_chance, for a geometric length, and between, for a uniform length. "
                "Set the other to null."
            )
        if self.between is not None and (len(self.between) != 2 or self.between[0] > self.between[1]):
            raise ConfigError(f"must be [shortest, longest], got {list(self.between)}.", "between")
        return super().derive() | {"horizon": self.between[1] if self.between else LONGEST}

    @property
    def longest_episode(self) -> int:
        if self.stop_chance is None:
            return self.horizon
        return 1 + math.ceil(math.log(random.SPACING) / math.log1p(-self.stop_chance) * ROUNDING)

    @property
    def budgeted_length(self) -> int:
        return self.horizon if self.stop_chance is None else round(1 / self.stop_chance)

    @property
    def ending_share(self) -> float:
        return self.stop_chance or 1.0

    def draw_length(self, key: Array) -> Array:
        if self.between:
            shortest, longest = self.between
            return shortest + random.below(random.bits(key), longest - shortest + 1)
        assert self.stop_chance is not None
        return 1 + (jnp.log1p(-random.uniform(key)) / math.log1p(-self.stop_chance)).astype(jnp.int32)

    def inner_state(self, state: HorizonState) -> Any:
        return state.inner

    def reset(self, key: Array) -> tuple[HorizonState, TimeStep]:
        key, length_key = random.split(key)
        length = materialise(self.draw_length(length_key))
        inner, timestep = self.env.ending_at(length).reset(key)
        return self._show(HorizonState(inner, length, jnp.int32(0)), timestep)

    def step(self, key: Array, state: HorizonState, actions: Array) -> tuple[HorizonState, TimeStep]:
        inner, timestep = self.env.ending_at(state.length).step(key, state.inner, actions)
        return self._show(HorizonState(inner, state.length, state.t + 1), timestep)

    def _show(self, state: HorizonState, timestep: TimeStep) -> tuple[HorizonState, TimeStep]:
        def for_all(*features: Array) -> Observation:
            return Observation(vector=jnp.tile(jnp.array(features, jnp.float32), (self.num_agents, 1)))

        _, length, t = state
        return state, timestep._replace(
            obs=appended(timestep.obs, for_all(t)),
            critic_obs=appended(timestep.critic_obs, for_all(t / length, length, length - t)),
            terminated=timestep.terminated | (t >= length),
            truncated=jnp.zeros((), bool),
        )
