"""What seats see, and the ways in which it is joined and divided."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import take_seats
from jaxmarl_social.core.errors import ConfigError

T = TypeVar("T")
MAX_IDENTITY_ENTRIES = 20_000_000
TILE = 8  # pixels along the side of a cell


class Observation(NamedTuple):
    """What each seat sees, from its own point of view. A game fills in the fields that it needs, and the others are
    None.

    Wrappers append to these fields, and never reorder them. An observation is a pytree, so index it with
    `jax.tree.map`.

    Attributes:
        vector: Plain features, `[seats, features]`.
        image: A picture or a grid, `[seats, rows, columns, planes]`.
        others: A row about each other seat, `[seats, seats - 1, features]`. With N seats, row s of seat i describes
            seat (i - 1 - s) mod N.
        entities: A row about each object, `[seats, entities, features]`.
        links: Whether the row's seat can hear the column's seat, bool `[seats, seats]`.
    """

    vector: Any = None  # [seats, features]
    image: Any = None  # [seats, rows, columns, planes]
    others: Any = None  # [seats, seats - 1, features], in the order of `other_seats`
    entities: Any = None  # [seats, entities, features]
    links: Any = None  # bool [seats, seats], whether the row hears the column

    def flat(self) -> Array:
        """`vector`, `image`, `others` and `entities` in this order, as one float32 array `[..., features]`.

        The leading axes, such as time, games and seats, stay as they are. `links` is left out, because it says which
        seats may exchange messages, and its width depends on how many seats an agent plays.
        """
        fields = [(self.vector, 1), (self.image, 3), (self.others, 2), (self.entities, 2)]
        rows = [jax.lax.collapse(jnp.asarray(x, jnp.float32), -rank) for x, rank in fields if x is not None]
        return jnp.concatenate(rows, -1)


class Pixels(jax.ShapeDtypeStruct):
    """The space of an image that is uint8 RGB in square tiles, which the built-in networks read tile by tile."""


def appended(obs: Observation | None, extra: Observation | None) -> Any:
    """`obs` with the features of `extra` after its own, field by field. Either may be None."""
    if obs is None or extra is None:
        return obs or extra
    fields = ([x for x in pair if x is not None] for pair in zip(obs, extra, strict=True))
    return Observation(*(jnp.concatenate(parts, -1) if parts else None for parts in fields))


def seen_by(tree: T, seats: Sequence[int], axis: int = 0) -> T:
    """`take_seats` for a pytree with observations in it, which keep only the links among `seats`."""

    def among(x: Any) -> Any:
        if isinstance(x, Observation) and x.links is not None:
            return x._replace(links=take_seats(x.links, seats, x.links.ndim - 1))
        return x

    return jax.tree.map(among, take_seats(tree, seats, axis), is_leaf=lambda x: isinstance(x, Observation))


def other_seats(seats: int) -> np.ndarray:
    """`[seats, seats - 1]`: row s of seat i's `others` describes seat (i - 1 - s) mod seats."""
    return (np.arange(seats)[:, None] - 1 - np.arange(seats - 1)) % seats


def check_rows_of_others(seats: int, identity_size: int) -> None:
    """Every seat sees every other's identity, so a step's observations grow with the square of the seats."""
    if identity_size > (most := MAX_IDENTITY_ENTRIES // seats**2):
        raise ConfigError(f"must be at most {most} with {seats} seats, got {identity_size}.", "identity_size")


def about_others(x: Array) -> Array:
    """`[seats, ...]` to `[seats, seats - 1, ...]`: each seat's rows for the other seats."""
    return x[other_seats(len(x))]


def towards_others(x: Array) -> Array:
    """`[seats, seats]` to `[seats, seats - 1]`: `x[i, j]` for each seat i and the seats j of its rows."""
    return x[np.arange(len(x))[:, None], other_seats(len(x))]


def columns(*features: Array) -> Array:
    """Features side by side, as float32. Those with one axis fewer than the rest are single columns."""
    rank = min(x.ndim for x in features)
    return jnp.concatenate([x[..., None] if x.ndim == rank else x for x in features], -1, dtype=jnp.float32)
