"""Random numbers for inner loops, from JAX's keys.

JAX's Threefry takes longer than a small game's whole step, and on a CPU it compiles to a loop that nothing fuses with.
These hash a counter with the key instead, in three rounds of Wellons's `lowbias32` mixer (the Hash Prospector).
"""

import math
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

Shape = tuple[int, ...]
SPACING = 2.0**-24  # between the numbers of `uniform`
_GOLDEN_RATIO = np.uint32(0x9E3779B9)


def hashed(key: Array, counters: Array) -> Array:
    """A uniform uint32 for each of the uint32 `counters`. Keys may be as alike as those of successive seeds."""
    return _hashed(jax.random.key_data(key), counters)


def bits(key: Array, shape: Shape = ()) -> Array:
    """Uniform uint32."""
    return hashed(key, lax.iota(np.uint32, math.prod(shape)).reshape(shape))


def uniform(key: Array, shape: Shape = ()) -> Array:
    """float32 in [0, 1)."""
    return fraction(bits(key, shape))


def normal(key: Array, shape: Shape = ()) -> Array:
    """float32, from the middles of 2^23 equally likely intervals."""
    middles = (bits(key, shape) >> 9).astype(jnp.int32).astype(jnp.float32) * 2.0**-22 + (2.0**-23 - 1)
    return math.sqrt(2) * lax.erf_inv(middles)


def split(key: Array, shape: int | Shape = 2) -> Array:
    """Independent keys of the same kind. As with JAX's own, a key is either split or drawn from, and only once."""
    words = bits(key, (*np.atleast_1d(shape).tolist(), len(jax.random.key_data(key))))
    typed = jax.dtypes.issubdtype(key.dtype, jax.dtypes.prng_key)
    return jax.random.wrap_key_data(words, impl=jax.random.key_impl(key)) if typed else words


def permutation(key: Array, count: int) -> Array:
    """0 to `count - 1` in the order of random words. Each word's low bits hold its index, as one array sorts faster."""
    index = np.uint32(2 ** (count - 1).bit_length() - 1)
    return (lax.sort(bits(key, (count,)) & ~index | lax.iota(np.uint32, count), is_stable=False) & index).astype(
        jnp.int32
    )


def counted(keys: Array, count: int) -> Array:
    """`[*keys.shape, count]`: each key and those that follow it. Cheaper than `split`, but not to be applied twice."""
    words = jax.random.key_data(keys)[..., None, :]
    steps = lax.iota(np.uint32, count)[:, None] * (lax.iota(np.uint32, words.shape[-1])[None] == 0)
    return jax.random.wrap_key_data(words + lax.broadcast_to_rank(steps, words.ndim), impl=jax.random.key_impl(keys))


def fraction(words: Array) -> Array:
    """Random uint32 `words` as float32 in [0, 1)."""
    return (words >> 8).astype(jnp.int32).astype(jnp.float32) * SPACING


def below(words: Array, count: Array | int) -> Array:
    """Random uint32 `words` as uniform int32 below `count`."""
    return lax.rem(words, jnp.asarray(count, jnp.uint32)).astype(jnp.int32)


@partial(jax.jit, inline=True)
def _hashed(key_words: Array, counters: Array) -> Array:
    first, *rest = jnp.unstack(key_words)
    x = _mixed((counters + 1) * _GOLDEN_RATIO + first)  # The mixer maps 0 to 0.
    for word in rest:
        x = _mixed(x ^ word)
    return _mixed(x + sum(rest, first))


def _mixed(x: Array) -> Array:
    x = (x ^ (x >> 16)) * np.uint32(0x7FEB352D)
    x = (x ^ (x >> 15)) * np.uint32(0x846CA68B)
    return x ^ (x >> 16)
