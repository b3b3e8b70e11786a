"""Small helpers for pytrees of arrays."""

import functools
import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

T = TypeVar("T")


def select(condition: ArrayLike, if_true: T, if_false: T) -> T:
    """`jnp.where` over two pytrees, with `condition` matched to their leading axes."""

    def where(a: Array, b: Array) -> Array:
        trailing = max(jnp.ndim(a), jnp.ndim(b)) - jnp.ndim(condition)
        return jnp.where(jnp.reshape(condition, jnp.shape(condition) + (1,) * trailing), a, b)

    return jax.tree.map(where, if_true, if_false)


def take(tree: T, index: Any) -> T:
    """`leaf[index]` for every leaf."""
    return jax.tree.map(lambda leaf: leaf[index], tree)


def stack(trees: Sequence[T]) -> T:
    return jax.tree.map(lambda *leaves: jnp.stack(leaves), *trees)


def repeat(tree: T, *shape: int) -> T:
    """Copies of a pytree along new leading axes."""
    return jax.tree.map(lambda leaf: jnp.broadcast_to(leaf, (*shape, *jnp.shape(leaf))), tree)


def joined_axes(tree: T, count: int = 2) -> T:
    """The first `count` axes as one."""
    return jax.tree.map(lambda leaf: leaf.reshape(math.prod(leaf.shape[:count]), *leaf.shape[count:]), tree)


def split_axis(tree: T, shape: Sequence[int]) -> T:
    """The inverse of `joined_axes`."""
    return jax.tree.map(lambda leaf: leaf.reshape(*shape, *leaf.shape[1:]), tree)


def added_up(terms: Iterable[Array]) -> Array:
    return functools.reduce(jnp.add, terms)


def short_sum(x: Array, axis: int = -1) -> Array:
    """`x.sum(axis)` by adding slices, because XLA's CPU reductions are slow over a few entries."""
    return added_up(jnp.unstack(x, axis=axis))


def mean_where(x: ArrayLike, where: ArrayLike, axes: tuple[int, ...] | None = None) -> Array:
    """The mean of the entries that count, or 0 if none does."""
    x, where = jnp.broadcast_arrays(x, where)
    return jnp.where(where, x, 0.0).sum(axes) / jnp.maximum(where.sum(axes), 1)


def entries(x: Array) -> tuple[Array, ...]:
    """`x[..., 0]`, `x[..., 1]` and so on, whose gradients are stacked in front, as a network wants them."""
    return jnp.unstack(jnp.moveaxis(x, -1, 0))


def picked(choices: Sequence[Array], index: Array, otherwise: float = 0.0) -> Array:
    """`choices[index]` for each row, or `otherwise` outside their range. Selects, as XLA's CPU gathers are slow."""
    chosen = jnp.asarray(otherwise, choices[0].dtype)
    for position, choice in enumerate(choices):
        chosen = jnp.where(index == position, choice, chosen)
    return chosen


def argmax(x: Array) -> Array:
    """`x.argmax(-1)`, by slices as in `short_sum`."""
    (highest, *rest), best = entries(x), jnp.zeros(x.shape[:-1], jnp.int32)
    for position, entry in enumerate(rest, 1):
        highest, best = jnp.maximum(highest, entry), jnp.where(entry > highest, position, best)
    return best


def look_up(table: Array | np.ndarray, *indices: Array | np.ndarray) -> Array:
    """`table[indices]`, for indices that are all in range. XLA compiles this form to a plain load."""
    flat, *later = jnp.broadcast_arrays(*indices)
    for size, index in zip(table.shape[1 : len(indices)], later, strict=True):
        flat = flat * size + index
    rows = jnp.asarray(table.reshape(-1, *table.shape[len(indices) :]))
    return rows.at[flat].get(mode="promise_in_bounds", wrap_negative_indices=False)


def ranks(words: Array) -> Array:
    """Each entry's place in rising order, with no sort. Of random words, that is a uniform permutation."""
    earlier = np.tri(len(words), k=-1, dtype=bool)
    return short_sum(jnp.where(earlier, words[None] <= words[:, None], words[None] < words[:, None]).astype(jnp.int32))


def take_seats(tree: T, seats: Sequence[int], axis: int = 0) -> T:
    """The rows of `seats` along `axis`. Slices, because XLA's CPU gathers are slow."""

    def rows(leaf: Array) -> Array:
        if list(seats) == list(range(seats[0], seats[-1] + 1)):
            return jax.lax.slice_in_dim(leaf, seats[0], seats[-1] + 1, axis=axis)
        return jnp.concatenate([jax.lax.index_in_dim(leaf, seat, axis) for seat in seats], axis)

    return jax.tree.map(rows, tree)


def merge_seats(parts: Sequence[T], seats: Sequence[Sequence[int]], axis: int = 0) -> T:
    """The inverse of `take_seats`: join `parts`, whose rows belong to `seats`, in the order of the seats."""
    order = [seat for group in seats for seat in group]
    joined = jax.tree.map(lambda *leaves: jnp.concatenate(leaves, axis), *parts)
    return take_seats(joined, [order.index(seat) for seat in sorted(order)], axis)


def all_finite(tree: Any) -> Array:
    return jnp.array([jnp.isfinite(x).all() for x in jax.tree.leaves(tree)]).all()


def size_in_bytes(tree: Any) -> int:
    return sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(tree))
