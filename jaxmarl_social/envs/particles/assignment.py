"""The exact solution of the assignment problem, inside `jit`."""

import itertools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import select, short_sum
from jaxmarl_social.core.xla.backend import on_cpu
from jaxmarl_social.core.xla.fusion import materialise

MOST_TO_ENUMERATE = 4


def assigned_costs(costs: Array) -> Array:
    """Each row's cost `[n]` under the one-to-one assignment of rows to columns with the least sum of `costs`."""
    if len(costs) <= MOST_TO_ENUMERATE:
        return _by_enumeration(materialise(costs))
    assigned = _hungarian(costs) if on_cpu() else _hungarian_fixed_length(jax.lax.stop_gradient(costs))
    return short_sum(jnp.where(assigned, costs, 0))


def _by_enumeration(costs: Array) -> Array:
    orders = itertools.permutations(range(len(costs)))
    best, *others = ([costs[row, column] for row, column in enumerate(order)] for order in orders)
    least = sum(best)
    for picked in others:
        better = (total := sum(picked)) < least
        best, least = [jnp.where(better, *pair) for pair in zip(picked, best, strict=True)], jnp.minimum(total, least)
    return jnp.stack(best)


def _hungarian(costs: Array) -> Array:
    """bool `[rows, columns]`. Its loops stop as soon as they can, for which an accelerator would wait."""
    from optax.assignment import hungarian_algorithm

    rows, columns = hungarian_algorithm(costs)
    return jnp.zeros_like(columns).at[rows].set(columns)[:, None] == np.arange(len(costs))


class _Search(NamedTuple):
    """Dijkstra's search from a new row for the nearest column that has none."""

    row: Array
    owners: Array  # [columns], the row of each, or -1
    prices: Array  # [columns]
    lengths: Array  # [columns], of the shortest path to each so far
    settled: Array  # bool [columns]
    outcomes: Array  # [columns, columns], the owners if the path to each were taken


def _hungarian_fixed_length(costs: Array) -> Array:
    """`_hungarian` as one loop of fixed length. Each pass settles a column, and the k-th row needs at most k passes."""
    size = len(costs)
    columns, diagonal = np.arange(size), np.eye(size, dtype=bool)

    def begin(row: Array, owners: Array, prices: Array) -> _Search:
        return _Search(
            row, owners, prices, costs[row] - prices, jnp.zeros(size, bool), jnp.where(diagonal, row, owners)
        )

    def settle(_: Array, search: _Search) -> _Search:
        row, owners, prices, lengths, settled, outcomes = search
        nearest = jnp.where(settled, jnp.inf, lengths).argmin()
        length, owner, outcome = lengths[nearest], owners[nearest], outcomes[nearest]
        net_costs, settled = costs[owner] - prices, settled | (columns == nearest)
        onward = length + net_costs - net_costs[nearest]
        shorter = ~settled & (onward < lengths)
        next_row = begin(row + 1, outcome, jnp.where(settled, prices + lengths - length, prices))
        lengths, outcomes = select(shorter, (onward, jnp.where(diagonal, owner, outcome)), (lengths, outcomes))
        return select(owner < 0, next_row, _Search(row, owners, prices, lengths, settled, outcomes))

    first = begin(jnp.int32(0), jnp.full(size, -1, jnp.int32), jnp.zeros(size, costs.dtype))
    return jax.lax.fori_loop(0, size * (size + 1) // 2, settle, first).owners == columns[:, None]
