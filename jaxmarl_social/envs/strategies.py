"""Scripted players, as pure functions beside their games."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import Discrete, Space


class Strategy(NamedTuple):
    """A scripted player for one seat, as pure functions of that seat's observation and a float32 memory.

    Attributes:
        choose: A function `choose(obs, memory)`. In a discrete game it returns weights `[*action shape, choices]`, of
            which the illegal choices are dropped. In a continuous game it returns the action, or a pair `(low, high)`
            from which the action is drawn uniformly.
        remember: An optional function `remember(obs, memory)`, which returns the next memory. It runs before `choose`
            on every step.
        memory_size: The length of the memory, which starts each episode as zeros.
    """

    choose: Callable[[Observation, Array], Any]
    remember: Callable[[Observation, Array], Array] | None = None
    memory_size: int = 0


def always(action: int, choices: int) -> Strategy:
    """Plays one discrete action, whatever it sees."""
    return Strategy(lambda obs, _: jax.nn.one_hot(action, choices))


def constant(action: Any) -> Strategy:
    """Plays one number as a continuous action, whatever it sees."""
    return Strategy(lambda obs, _: jnp.full(1, action, jnp.float32))


def follow(
    strategy: Strategy, space: Space, obs: Observation, mask: Any, memory: Array | None
) -> tuple[Any, Array | None]:
    """Returns one seat's weights of the legal choices, or the bounds of a continuous action, and its next memory.

    `memory` may be longer than the strategy needs, so that different strategies can be stacked.
    """
    used = jnp.zeros(0, jnp.float32) if memory is None else memory[: strategy.memory_size]
    if strategy.remember and memory is not None:
        used = strategy.remember(obs, used).astype(jnp.float32)
        memory = jnp.concatenate([used, memory[strategy.memory_size :]])
    choice = strategy.choose(obs, used)
    if isinstance(space, Discrete):
        # A strategy that wants only illegal actions picks among the legal ones at random.
        wanted = mask & (choice > 0)
        return jnp.where(wanted.any(-1, keepdims=True), jnp.where(wanted, choice, 0), mask).astype(jnp.float32), memory
    bounds = choice if isinstance(choice, tuple) else (choice, choice)
    return tuple(jnp.broadcast_to(jnp.asarray(bound, jnp.float32), space.shape) for bound in bounds), memory
