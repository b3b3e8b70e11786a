"""Random numbers for the rules of games. They are those of `core.random`, laid out so that a batch of games is fast.

A CPU hashes a key that is sliced from the inputs of a scan one game at a time, and hashes it again for each use of the
result. Storing the key and the words lets it hash all games at once, and only once.
"""

from jax import Array

from jaxmarl_social.core import random
from jaxmarl_social.core.random import SPACING, Shape, below, fraction, normal, permutation
from jaxmarl_social.core.xla.fusion import materialise

__all__ = ["SPACING", "below", "bits", "fraction", "normal", "permutation", "split", "uniform"]


def split(key: Array, count: int = 2) -> Array:
    return random.split(materialise(key), count)


def bits(key: Array, shape: Shape = ()) -> Array:
    """Uniform uint32 words."""
    return materialise(random.bits(materialise(key), shape))


def uniform(key: Array, shape: Shape = ()) -> Array:
    """float32 in [0, 1)."""
    return random.uniform(materialise(key), shape)
