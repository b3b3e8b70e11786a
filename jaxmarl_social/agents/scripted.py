"""A game's scripted strategies as agents."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent, Policy
from jaxmarl_social.core.options import as_python
from jaxmarl_social.core.xla.backend import switch
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.machines import Machine, find_strategy
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.strategies import Strategy, follow
from jaxmarl_social.envs.wrappers.mechanism import as_neutral

if TYPE_CHECKING:
    from jaxmarl_social.agents.distributions import Distribution


class Script(NamedTuple):
    """Which strategy plays is data, so that all of a game's strategies stack and share one compiled program."""

    env: Env
    strategy: Any  # an index into `strategies`
    machine: Machine | None = None

    @property
    def strategies(self) -> dict[str, Strategy]:
        return as_neutral(self.env, self.machine.strategies) if self.machine else self.env.strategies


class ScriptedPolicy(Policy):
    """Plays the strategy that its `Script` names, in each seat on its own."""

    def initial_memory(self, params: Script, key: Array, seats: int) -> Array | None:
        size = max(strategy.memory_size for strategy in params.strategies.values())
        return jnp.zeros((seats, size), jnp.float32) if size else None

    def __call__(self, params: Script, memory: Any, obs: Observation, mask: Any) -> tuple["Distribution", Any]:
        from jaxmarl_social.agents import distributions

        space = params.env.action_space
        branches = [jax.vmap(partial(follow, strategy, space)) for strategy in params.strategies.values()]
        choice, memory = switch(params.strategy, branches, obs, mask, memory)
        if not isinstance(space, Discrete):
            return distributions.interval(*choice), memory
        return distributions.categorical(jnp.log(choice), choice > 0, space.parts is not None), memory

    def _remembers(self, params: Script) -> bool:
        """Which strategy it is can be told only outside `jit`, so ask when it is seated."""
        known = isinstance(params.strategy, np.integer)
        return known and bool(list(params.strategies.values())[params.strategy].memory_size)

    def _describe(self, params: Script) -> str:
        if isinstance(params.strategy, np.integer):  # and not traced, or one of a stack
            return f"<{list(params.strategies)[params.strategy]}>"
        return "<a strategy>"


def scripted_agent(env: Env, name: str | Mapping[str, Any], seats: Sequence[int] | None = None) -> Agent:
    """The strategy `name` of `env`, playing `seats` (by default all of them).

    In a 2 x 2 matrix game it may also be a classic's name, or a mapping that holds a memory-one vector or a machine.
    """
    machine, name = find_strategy(env, name)
    script = Script(env, np.int32(list((machine or env).strategies).index(name)), machine)
    seats = range(env.num_agents) if seats is None else as_python(seats)
    return Agent(policy=ScriptedPolicy(), seats=tuple(seats), params=script)
