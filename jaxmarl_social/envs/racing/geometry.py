"""Plane geometry. A vector is the last axis, `[..., 2]`; units are metres and radians."""

import math

import jax.numpy as jnp
from jax import Array


def unit(angle: Array) -> Array:
    return jnp.stack([jnp.cos(angle), jnp.sin(angle)], -1)


def dot(a: Array, b: Array) -> Array:
    return a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1]


def norm(vector: Array) -> Array:
    return jnp.sqrt(dot(vector, vector))


def left_of(direction: Array) -> Array:
    """A quarter turn towards positive angles."""
    return jnp.stack([-direction[..., 1], direction[..., 0]], -1)


def in_frame(vector: Array, direction: Array) -> Array:
    """The parts of `vector` along the unit `direction` and to its left."""
    return jnp.stack([dot(vector, direction), dot(vector, left_of(direction))], -1)


def wrap(value: Array, period: float = 2 * math.pi) -> Array:
    """Onto `[-period / 2, period / 2)`."""
    return value - period * jnp.floor(value / period + 0.5)
