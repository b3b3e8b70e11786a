"""A pytree as one row of 32-bit words, so that storing or fetching an item touches memory once."""

import math
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.xla.fusion import barrier

_BITS = np.arange(32, dtype=np.uint32)


class Layout(NamedTuple):
    """The structure of one item. Each leaf starts a new word, and a boolean takes one bit."""

    tree: Any
    leaves: tuple[jax.ShapeDtypeStruct, ...]

    @classmethod
    def of(cls, item: Any) -> Self:
        leaves, tree = jax.tree.flatten(jax.eval_shape(lambda item: item, item))
        return cls(tree, tuple(jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in leaves))

    @property
    def words(self) -> int:
        return sum(map(_words, self.leaves))

    def pack(self, items: Any) -> Array:
        """Items with a leading batch axis, as `[batch, words]`."""
        arrays = self.tree.flatten_up_to(items)
        return jnp.concatenate(barrier([_pack(x, leaf) for x, leaf in zip(arrays, self.leaves, strict=True)]), axis=1)

    def unpack(self, rows: Array) -> Any:
        parts = jnp.split(rows, np.cumsum([_words(leaf) for leaf in self.leaves])[:-1].tolist(), axis=1)
        return self.tree.unflatten([_unpack(part, leaf) for part, leaf in zip(parts, self.leaves, strict=True)])


def _per_word(leaf: jax.ShapeDtypeStruct) -> float:
    return 32 if leaf.dtype == bool else 4 / leaf.dtype.itemsize


def _words(leaf: jax.ShapeDtypeStruct) -> int:
    return math.ceil(leaf.size / _per_word(leaf))


def _pack(x: Array, leaf: jax.ShapeDtypeStruct) -> Array:
    x = x.astype(leaf.dtype).reshape(len(x), leaf.size)
    if leaf.dtype == bool and 0 < leaf.size <= 32:
        return (x.astype(jnp.uint32) << _BITS[None, : leaf.size]).sum(-1, jnp.uint32, keepdims=True)
    x = jnp.pad(x, ((0, 0), (0, int(_words(leaf) * _per_word(leaf)) - leaf.size)))
    if leaf.dtype == bool:
        return (x.reshape(len(x), -1, 32).astype(jnp.uint32) << _BITS[None, None]).sum(-1, jnp.uint32)
    return x.view(jnp.uint32)


def _unpack(words: Array, leaf: jax.ShapeDtypeStruct) -> Array:
    if leaf.dtype == bool:
        x = (words[..., None] >> _BITS[None, None, : leaf.size] & 1).astype(bool).reshape(len(words), -1)
    else:
        x = words.view(leaf.dtype)
    return x[:, : leaf.size].reshape(len(words), *leaf.shape)
