"""The exact solution of the assignment problem, inside `jit`."""

import itertools

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import short_sum

MOST_TO_ENUMERATE = 4


def assigned_costs(costs: Array) -> Array:
    """Each row's cost `[n]` under the one-to-one assignment of rows to columns with the least sum of `costs`."""
    if len(costs) <= MOST_TO_ENUMERATE:
        return _by_enumeration(costs)
    return short_sum(jnp.where(_hungarian(costs)[:, None] == np.arange(len(costs)), costs, 0))


def _by_enumeration(costs: Array) -> Array:
    orders = itertools.permutations(range(len(costs)))
    best, *others = ([costs[row, column] for row, column in enumerate(order)] for order in orders)
    least = sum(best)
    for picked in others:
        better = (total := sum(picked)) < least
        best, least = [jnp.where(better, *pair) for pair in zip(picked, best, strict=True)], jnp.minimum(total, least)
    return jnp.stack(best)


def _hungarian(costs: Array) -> Array:
    from optax.assignment import hungarian_algorithm

    rows, columns = hungarian_algorithm(costs)
    return jnp.zeros_like(columns).at[rows].set(columns)
