"""The random numbers of one step."""

import itertools
import math

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import ranks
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

    def one_of(self, candidates: Array | np.ndarray) -> Array:
        """Keeps one uniformly drawn true entry along the last axis of the bool `candidates`, if there is any."""
        words = jnp.where(candidates, self.bits(candidates.shape), 0)
        return candidates & (words == words.max(-1, keepdims=True))

    def cells(self, candidates: Array | np.ndarray, count: int) -> Array:
        """`[count]`: independent uniform draws among the true cells of the bool `candidates`, `[cells]`.

        If there is none, every draw is the number of cells, which is off the map.
        """
        # Each word holds 32 cells. A draw finds its word by the counts, and then halves that word five times.
        padded = jnp.pad(jnp.asarray(candidates, jnp.uint32), (0, -len(candidates) % 32))
        words = materialise((padded.reshape(-1, 32) << np.arange(32, dtype=np.uint32)).sum(-1, dtype=jnp.uint32))
        counts = list(lax.population_count(words).astype(jnp.int32))
        *starts, total = materialise(list(itertools.accumulate(counts, initial=jnp.int32(0))))
        picks = self.integers(jnp.maximum(total, 1), (count,))
        cells, word, passed = jnp.zeros(count, jnp.int32), jnp.zeros(count, jnp.uint32), jnp.zeros(count, jnp.int32)
        for index, start in enumerate(starts):
            later = picks >= start
            cells = jnp.where(later, 32 * index, cells)
            word, passed = jnp.where(later, words[index], word), jnp.where(later, start, passed)
        cells, word, picks = materialise((cells, word, picks - passed))
        for half in (16, 8, 4, 2, 1):
            lower = lax.population_count(word & (2**half - 1)).astype(jnp.int32)
            later = picks >= lower
            cells, word, picks = cells + half * later, jnp.where(later, word >> half, word), picks - lower * later
        return materialise(jnp.where(total > 0, cells, len(candidates)))
