"""What one seat may do."""

import itertools
from collections.abc import Sequence

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import entries
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import static
from jaxmarl_social.core.registry import Registry
from jaxmarl_social.envs.numerics import default_numerics


class Space(Component):
    """The actions of one seat.

    Attributes:
        parts: the length of a multi-part or continuous action, and None for a single choice.
    """

    registry = Registry("action space", {"discrete": "envs.spaces:Discrete", "box": "envs.spaces:Box"})

    parts: int | None = static(None, at_least=1)

    @property
    def shape(self) -> tuple[int, ...]:
        return () if self.parts is None else (self.parts,)

    def sample(self, key: Array, batch: tuple[int, ...] | None = None, mask: Array | None = None) -> Array:
        """Uniformly random actions, `[*batch, *shape]`. By default it is one seat's action.

        Args:
            batch: the leading axes, such as `(env.num_agents,)` for the actions that `env.step` takes.
            mask: a timestep's `action_mask`, to draw only legal actions. Its leading axes are the default `batch`.
        """
        if batch is None and mask is not None:
            batch = mask.shape[: -1 - len(self.shape)]
        elif batch is None:
            batch = ()
        elif not isinstance(batch, tuple | list):
            raise ConfigError("must be a shape, such as (games, seats). Give a mask as mask=...", "batch")
        return self._sample(key, (*batch, *self.shape), mask)

    def _sample(self, key: Array, shape: tuple[int, ...], mask: Array | None) -> Array:
        raise NotImplementedError


class Discrete(Space):
    """Each part of the action is an int32 from 0 to `choices - 1`.

    Attributes:
        pointer_after: if set, the action has two parts: one of this many choices, and then a row of `obs.others`.
            The game masks the spare choices of the shorter part.
    """

    choices: int = static(at_least=1)
    pointer_after: int | None = static(None, at_least=1)

    def validate(self) -> None:
        if self.pointer_after and (self.parts != 2 or self.pointer_after > self.choices):
            raise ConfigError("needs an action of 2 parts, and cannot exceed `choices`.", "pointer_after")

    def _sample(self, key: Array, shape: tuple[int, ...], mask: Array | None) -> Array:
        legal = jnp.broadcast_to(True if mask is None else mask, (*shape, self.choices))
        return draw(key, legal.astype(jnp.float32))


class Box(Space):
    """Each part of the action is a float32. Games clip it to `[low, high]`."""

    parts: int = static(at_least=1)
    low: float = static(-1.0)
    high: float = static(1.0)

    def _sample(self, key: Array, shape: tuple[int, ...], mask: Array | None) -> Array:
        return self.low + (self.high - self.low) * random.uniform(key, shape)


def draw(key: Array, weights: Array) -> Array:
    """An index `[...]` in proportion to `weights` `[..., choices]`, never one of weight 0."""
    return draw_among(random.uniform(key, weights.shape[:-1]), entries(weights))


@default_numerics
def draw_among(uniform: Array, weights: Sequence[Array]) -> Array:
    """Inverts the cumulative sum, which takes one random number where Gumbel noise takes one for each choice."""
    *edges, total = itertools.accumulate(weights)
    point = uniform * total
    return sum(
        (((point >= edge) & (edge < total)).astype(jnp.int32) for edge in edges), jnp.zeros(point.shape, jnp.int32)
    )
