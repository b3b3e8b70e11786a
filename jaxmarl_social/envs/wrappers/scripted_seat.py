"""Makes a scripted player part of the game."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import as_python, static
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.machines import find_strategy
from jaxmarl_social.envs.observation import seen_by
from jaxmarl_social.envs.spaces import Discrete, draw
from jaxmarl_social.envs.strategies import Strategy, follow
from jaxmarl_social.envs.transfers import NET_TRANSFER
from jaxmarl_social.envs.wrappers import Wrapper
from jaxmarl_social.envs.wrappers.mechanism import as_neutral


class ScriptState(NamedTuple):
    inner: Any
    memory: Array  # the script's memory
    action: Array  # the script's next action


class _StaticMapping(dict):
    """A static option must be hashable."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))


class ScriptedSeat(Wrapper):
    """Makes a scripted player part of the game. It plays the last seat, so the wrapped game has one seat fewer.

    The other seats still see it, and the game's metrics still count it. The metric `scripted_reward` is what it earns.
    List this wrapper after `rusp`, so that the scripted player is part of the random teams.

    Attributes:
        strategy: The name of one of the game's strategies. In a 2 x 2 matrix game, it may also be a mapping that holds
            a memory-one vector or a finite-state machine.
    """

    symmetric = True

    strategy: str | dict = static()

    def derive(self) -> dict[str, Any]:
        with within("strategy"):
            find_strategy(self.env, self.strategy)
        if self.env.num_agents < 2:
            raise ConfigError("the scripted player would take the game's only seat, and leave none for an agent.")
        facts = super().derive() | {"num_agents": self.env.num_agents - 1}
        if isinstance(self.strategy, dict):
            facts["strategy"] = _StaticMapping({key: as_python(value) for key, value in self.strategy.items()})
        return facts

    @property
    def teams(self) -> tuple[tuple[int, ...], ...]:
        return tuple(rest for team in self.env.teams if (rest := tuple(s for s in team if s < self.num_agents)))

    @property
    def _script(self) -> Strategy:
        machine, name = find_strategy(self.env, self.strategy)
        return (as_neutral(self.env, machine.strategies) if machine else self.env.strategies)[name]

    def inner_state(self, state: ScriptState) -> Any:
        return state.inner

    def reset(self, key: Array) -> tuple[ScriptState, TimeStep]:
        key, script_key = random.split(key)
        memory = jnp.zeros(self._script.memory_size, jnp.float32)
        return self._show(script_key, memory, self.env.reset(key), paid=False)

    def step(self, key: Array, state: ScriptState, actions: Array) -> tuple[ScriptState, TimeStep]:
        key, script_key = random.split(key)
        actions = jnp.concatenate([self.checked_actions(actions), state.action[None]])
        return self._show(script_key, state.memory, self.env.step(key, state.inner, actions), paid=True)

    def _show(self, key: Array, memory: Any, result: tuple[Any, TimeStep], paid: bool) -> tuple[ScriptState, TimeStep]:
        inner, timestep = result
        strategy, space = self._script, self.action_space
        choice, memory = follow(strategy, space, *take((timestep.obs, timestep.action_mask), -1), memory)
        if isinstance(space, Discrete):
            action = draw(key, choice)
        else:
            low, high = choice
            action = low + (high - low) * random.uniform(key, space.shape)
        names = ("obs", "critic_obs", "action_mask", "active", "reward", "raw_reward")
        remaining = seen_by({name: getattr(timestep, name) for name in names}, range(self.num_agents))
        metrics = timestep.metrics | {"scripted_reward": rate(timestep.raw_reward[-1], paid)}
        if NET_TRANSFER in metrics:
            metrics[NET_TRANSFER] = take(metrics[NET_TRANSFER], slice(self.num_agents))
        return ScriptState(inner, memory, action), timestep._replace(**remaining, metrics=metrics)
