"""Centralised training with a few numbers about the whole game."""

from typing import Any

from jax import Array

from jaxmarl_social.core.arrays import repeat
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.numerics import in_32_bits
from jaxmarl_social.envs.observation import Observation, appended
from jaxmarl_social.envs.wrappers import Wrapper


class Overview(Wrapper):
    """Shows critics the game's `overview` of its whole state. The players see and earn what they did before.

    In Harvest and Clean Up, a critic can then tell at once what an eaten apple or a cleaned cell is worth to everyone.
    """

    symmetric = True
    only_rewards = True

    def validate(self) -> None:
        if type(self.game).overview is Env.overview:
            raise ConfigError(
                f"{type(self.game).__name__} gives no overview of its state. Harvest and Clean Up do, and your own "
                "game does if it overrides `overview`."
            )

    def reset(self, key: Array) -> tuple[Any, TimeStep]:
        return self._show(*self.env.reset(key))

    def step(self, key: Array, state: Any, actions: Array) -> tuple[Any, TimeStep]:
        return self._show(*self.env.step(key, state, actions))

    def _show(self, state: Any, timestep: TimeStep) -> tuple[Any, TimeStep]:
        shown = in_32_bits(Observation(vector=repeat(self.overview(state), self.num_agents)))
        return state, timestep._replace(critic_obs=appended(timestep.critic_obs, shown))
