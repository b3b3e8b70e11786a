"""The random numbers of one step."""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import added_up, look_up, ranks
from jaxmarl_social.core.random import Shape
from jaxmarl_social.core.xla.fusion import materialise

_FEW = 64  # So few words are stored, as XLA would hash them again in every use. More are hashed where they are read.


class Rng:
    """Draws independent random numbers from one key, without splitting it.

    Each call gives fresh numbers. The body of a `jax.lax.scan` is called only once, so draw before such a loop.
    """

    def __init__(self, key: Array) -> None:
        self._key, self._drawn = materialise(key), 0

    def bits(self, shape: Shape = ()) -> Array:
        """Uniform uint32 words, no two of which are equal."""
        count = math.prod(shape)
        counters = lax.iota(np.uint32, count).reshape(shape) + np.uint32(self._drawn)
        self._drawn += count
        words = random.hashed(self._key, counters)
        return materialise(words) if count <= _FEW else words

    def uniform(self, shape: Shape = ()) -> Array:
        """float32 in [0, 1)."""
        return random.fraction(self.bits(shape))

    def bernoulli(self, probability: ArrayLike, shape: Shape | None = None) -> Array:
        """bool, each true with its `probability`, whose shape is the default."""
        return self.uniform(jnp.shape(probability) if shape is None else shape) < probability

    def integers(self, count: Array | int, shape: Shape = ()) -> Array:
        """int32 from 0 to `count - 1`."""
        return random.below(self.bits(shape), count)

    def order(self, count: int) -> Array:
        """0 to `count - 1` in a uniform order, such as each seat's turn."""
        return ranks(self.bits((count,)))

    def cells(self, candidates: Array | np.ndarray, count: int) -> Array:
        """`[count]`: independent uniform draws among the true cells of the bool `candidates`, `[cells]`.

        If there is none, every draw is the number of cells, which is off the map.
        """
        # Bit b of word w is cell b * width + w. A draw finds its word by the counts, and then halves it five times.
        width = max(32, -(-len(candidates) // 32))
        rows = jnp.pad(jnp.asarray(candidates, bool), (0, -len(candidates) % width)).reshape(-1, width)
        words = materialise(added_up(row.astype(np.uint32) << bit for bit, row in enumerate(rows)), games_axis=0)
        ends = lax.population_count(words).astype(np.int32)
        for shift in (2**power for power in range((width - 1).bit_length())):  # XLA's own cumulative sum is slow.
            ends = materialise(ends + jnp.pad(ends[:-shift], (shift, 0)))
        picks = materialise(self.integers(jnp.maximum(ends[-1], 1), (count,)))
        index = materialise((ends[:-1] <= picks[:, None]).sum(-1, dtype=np.int32))
        word = look_up(words, index)
        picks -= look_up(ends, index) - lax.population_count(word).astype(np.int32)
        for half in (16, 8, 4, 2, 1):
            lower = lax.population_count(word & (2**half - 1)).astype(np.int32)
            later = picks >= lower
            index, picks = index + half * width * later, picks - lower * later
            word = jnp.where(later, word >> half, word)
        return materialise(jnp.where(ends[-1] > 0, index, len(candidates)))
