"""From the fields of an observation to what a network reads."""

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.envs.base import Observation

# The number of axes of each field after the seat axis.
_RANKS = Observation(vector=1, image=3, others=2, entities=2, links=1)


def flattened(obs: Observation) -> Array:
    """Every field that is present, as one float32 vector `[..., seats, features]`."""
    fields = [x.reshape(*x.shape[:-rank], -1) for x, rank in zip(obs, _RANKS, strict=True) if x is not None]
    return jnp.concatenate(fields, -1, dtype=jnp.float32)


def appended(obs: Observation, extra: Observation | None) -> Observation:
    """`obs` with the features of `extra` after its own, field by field."""
    if extra is None:
        return obs
    fields = ([x for x in pair if x is not None] for pair in zip(obs, extra, strict=True))
    return Observation(*(jnp.concatenate(parts, -1) if parts else None for parts in fields))


def of_others(rows: Array) -> Array:
    """`[..., seats, features]` to `[..., seats, (seats - 1) * features]`: the rows of the next seats, in turn."""
    shifted = [jnp.roll(rows, -shift, axis=-2) for shift in range(1, rows.shape[-2])]
    return jnp.concatenate([rows[..., :0], *shifted], -1)
