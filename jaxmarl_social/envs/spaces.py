"""What one seat may do."""

import itertools
from collections.abc import Sequence
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import entries
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.option_set import Option
from jaxmarl_social.core.options import Parsed, as_python, checked_argument, derived, static
from jaxmarl_social.core.registry import Registry
from jaxmarl_social.envs.numerics import default_numerics


class Space(Component):
    """The actions of one seat.

    Attributes:
        parts: The length of a multi-part or continuous action. It is None for a single choice.
    """

    registry = Registry("action space", {"discrete": "envs.spaces:Discrete", "box": "envs.spaces:Box"})
    dtype: ClassVar[Any]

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
    """Discrete actions. Each part of an action is an int32 from 0 to one less than its number of choices.

    `Discrete(choices=5)` is a single choice, `Discrete(choices=5, parts=2)` two of them, and `Discrete(choices=(5, 3))`
    has parts of different sizes. Masks and logits are then as wide as the largest part, whose size `choices` holds,
    and `Env.timestep` masks the spare choices of the others.

    Attributes:
        choices: The number of choices for each part, or a list with one number for each.
        pointer_after: If it is set, an action has two parts: one of this many choices, and then a row of `obs.others`.
            The game masks the spare choices of the shorter part.
        sizes: The number of choices of each part. It follows from `choices`, and is not an argument.
    """

    dtype = jnp.int32

    choices: Parsed[int] = static(at_least=1)
    pointer_after: int | None = static(None, at_least=1)
    sizes: tuple[int, ...] = derived()

    def prepare(self) -> dict[str, Any]:
        if not isinstance(as_python(self.choices), list | tuple):
            return {}
        sizes = checked_argument("choices", self.choices, tuple[int, ...], at_least=1)
        return {"parts": _count_parts(self.parts, choices=sizes), "choices": max(sizes), "sizes": sizes}

    def derive(self) -> dict[str, Any]:
        return {"sizes": self.sizes or (self.choices,) * (self.parts or 1)}

    def validate(self) -> None:
        if self.pointer_after and (self.parts != 2 or self.pointer_after > self.choices):
            raise ConfigError("needs an action of 2 parts, and cannot exceed `choices`.", "pointer_after")

    @property
    def is_uneven(self) -> bool:
        """Whether its parts differ in size."""
        return len(set(self.sizes)) > 1

    @property
    def mask(self) -> np.ndarray:
        """Bool `[*shape, choices]`: the choices that each part has."""
        return (np.arange(self.choices) < np.array(self.sizes)[:, None]).reshape(*self.shape, self.choices)

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | ({"choices": self.sizes, "parts": None} if self.is_uneven else {})

    def declared_options(self) -> dict[str, Option]:
        options = super().declared_options()
        return options | ({"choices": options["choices"]._replace(value=self.sizes)} if self.is_uneven else {})

    def _sample(self, key: Array, shape: tuple[int, ...], mask: Array | None) -> Array:
        legal = jnp.broadcast_to(True if mask is None else mask, (*shape, self.choices))
        if self.is_uneven:
            legal &= jnp.broadcast_to(self.mask, legal.shape)
        return draw(key, legal.astype(jnp.float32))


class Box(Space):
    """Continuous actions. Each part of an action is a float32, which games clip to its bounds with `clip`.

    Attributes:
        parts: The length of an action. It may be left out if a bound is a list.
        low: The lowest value of every part, or a list with one for each.
        high: The highest value of every part, or a list with one for each.
    """

    dtype = jnp.float32

    parts: int = static(None, at_least=1)
    low: Parsed[Any] = static(-1.0)
    high: Parsed[Any] = static(1.0)

    def prepare(self) -> dict[str, Any]:
        bounds, listed = {}, {}
        for name in ("low", "high"):
            given = as_python(getattr(self, name))
            if isinstance(given, list | tuple):
                listed[name] = values = checked_argument(name, given, tuple[float, ...])
                bounds[name] = values[0] if len(set(values)) == 1 else values
            else:
                bounds[name] = checked_argument(name, given, float)
        if self.parts is None and not listed:
            raise ConfigError("is required, unless `low` or `high` lists a bound for each part.", "parts")
        return bounds | {"parts": _count_parts(self.parts, **listed)}

    def validate(self) -> None:
        if np.any(np.greater(self.low, self.high)):
            raise ConfigError(f"must not exceed `high`, {self.high}; got {self.low}.", "low")

    def bounds(self, rank: int = 1) -> tuple[Any, Any]:
        """`low` and `high` as numbers or arrays, for arithmetic with actions `[..., parts]` of `rank` axes."""
        low, high = (
            np.array(bound, np.float32, ndmin=rank) if isinstance(bound, tuple) else bound
            for bound in (self.low, self.high)
        )
        return low, high

    def clip(self, actions: Array) -> Array:
        """Actions `[..., parts]`, with each part inside its bounds."""
        return jnp.clip(actions, *self.bounds(jnp.ndim(actions)))

    def _sample(self, key: Array, shape: tuple[int, ...], mask: Array | None) -> Array:
        low, high = self.bounds(len(shape))
        return low + (high - low) * random.uniform(key, shape)


def joined_spaces(spaces: Sequence[Any]) -> Space:
    """The space whose actions list the parts of all `spaces`, which are of one kind."""
    if isinstance(spaces[0], Discrete):
        return Discrete(choices=[size for space in spaces for size in space.sizes])
    low, high = ([np.broadcast_to(getattr(x, name), x.shape) for x in spaces] for name in ("low", "high"))
    return Box(low=np.concatenate(low), high=np.concatenate(high))


def _count_parts(parts: Any, **lists: tuple[Any, ...]) -> Any:
    """The number of parts, on which `parts` and the options that list a value for each part must agree."""
    for name, values in lists.items():
        if not values or parts not in (None, len(values)):
            wanted = "at least one part" if parts is None else f"each of the {parts} parts"
            raise ConfigError(f"must list a value for {wanted}, got {list(values)}.", name)
        parts = len(values)
    return parts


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
