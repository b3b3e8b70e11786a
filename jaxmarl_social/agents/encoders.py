"""From the fields of an observation to what a network reads."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import DTypeLike

from jaxmarl_social.agents.layers import batch_last, side_by_side
from jaxmarl_social.core.arrays import select
from jaxmarl_social.core.xla.fusion import converted
from jaxmarl_social.envs.observation import Observation

# The number of axes of each field after the seat axis. Links are not features: they say whose features a seat gets.
_RANKS = {"vector": 1, "image": 3, "others": 2, "entities": 2}


def features_first(obs: Observation, dtype: DTypeLike | None = jnp.float32) -> tuple[Array, tuple[int, ...]]:
    """`obs.flat()` as layers read it, `[features, batch]`, and the axes `[..., seats]` that the batch stands for."""
    if obs.vector is not None and obs.vector.dtype == jnp.int8:
        obs = obs._replace(vector=converted(obs.vector, dtype))
    vectors = _vectors(obs)
    return side_by_side([batch_last(x) for x in vectors], dtype), vectors[0].shape[:-1]


def batch_shape(obs: Observation) -> tuple[int, ...]:
    """The axes before that of the seats."""
    return _vectors(obs)[0].shape[:-2]


def row_shape(obs: Observation) -> tuple[int, ...]:
    """The leading axes, up to and with that of the seats."""
    return _vectors(obs)[0].shape[:-1]


def as_rows(obs: Observation) -> Observation:
    """`[time, *batch, seats, ...]` as `[time, rows, ...]`. It has no `links`, since each row stands alone."""
    axes = len(row_shape(obs))
    return jax.tree.map(lambda x: jax.lax.collapse(x, 1, axes), obs._replace(links=None))


def each_seat(first: Array, shape: tuple[int, ...]) -> Array:
    """`first` for every row of a batch of the shape `[time, *batch, seats]`, as `[time, rows]`."""
    return select(first, jnp.ones(shape, bool), jnp.zeros(shape, bool)).reshape(shape[0], -1)


def squashed(x: Array) -> Array:
    """Close to `x` near 0 and logarithmic far from it, for features such as a clock that have no bound."""
    return jnp.sign(x) * jnp.log(1 + jnp.abs(x))


def of_others(rows: Array) -> Array:
    """`[..., seats, features]` to `[..., seats, (seats - 1) * features]`: the rows of the next seats, in turn."""
    shifted = [jnp.roll(rows, -shift, axis=-2) for shift in range(1, rows.shape[-2])]
    return jnp.concatenate([rows[..., :0], *shifted], -1)


def _vectors(obs: Observation) -> list[Array]:
    fields = ((getattr(obs, name), rank) for name, rank in _RANKS.items())
    return [x.reshape(*x.shape[:-rank], -1) for x, rank in fields if x is not None]
