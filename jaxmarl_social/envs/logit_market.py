"""Logit demand, and the two outcomes between which firms' profits are measured."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

_MOST_ROUNDS, _TOLERANCE = 10_000, 1e-12


class Benchmarks(NamedTuple):
    """Each firm's price and profit, `[seats]`, if prices were continuous and were set only once."""

    nash_prices: Any
    nash_profits: Any
    monopoly_prices: Any  # those that maximise the firms' joint profit
    monopoly_profits: Any


def demand(prices: Array, quality: Array, outside_quality: Any, mu: Any) -> Array:
    """The share of the customers that buys from each firm, `[seats]`."""
    return jax.nn.softmax(jnp.append(quality - prices, jnp.float32(outside_quality)) / mu)[:-1]


def benchmarks(firms: int, cost: Any, quality: Any, outside_quality: Any, mu: Any) -> Benchmarks:
    """Solved on the host in float64, also for traced options. `cost` and `quality` are numbers or tuples of them."""
    options = cost, quality, outside_quality, mu
    if not any(isinstance(x, jax.core.Tracer) for x in jax.tree.leaves(options)):
        return _solve(firms, *options)
    shapes = Benchmarks(*[jax.ShapeDtypeStruct((firms,), np.float32)] * len(Benchmarks._fields))
    return jax.pure_callback(functools.partial(_solve, firms), shapes, *options, vmap_method="sequential")


def _solve(firms: int, *options: Any) -> Benchmarks:
    """With W Lambert's function and v = (quality - cost - outside_quality) / mu, a price is cost + mu (1 + w), where

    w = W(sum_j exp(v_j - 1))                                  under monopoly, for every firm
    w_i = W(exp(v_i - 1) / (1 + sum_others exp(v_j - 1 - w_j)))    is firm i's best response

    These solve the first-order conditions. Best responses rise with the others' prices, so iterating them converges.
    """
    from scipy.special import wrightomega  # W(exp(x)), which cannot overflow. SciPy is slow to load.

    cost, quality, outside_quality, mu = (np.asarray(x, np.float64) for x in options)
    v = np.broadcast_to((quality - cost - outside_quality) / mu, firms)

    def outcome(w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        utility = v - 1 - w
        sales = np.exp(utility - np.logaddexp.reduce(utility, initial=0))
        return (cost + mu * (1 + w)).astype(np.float32), (mu * (1 + w) * sales).astype(np.float32)

    nash = np.zeros(firms)
    for _ in range(_MOST_ROUNDS):
        others = np.where(np.eye(firms, dtype=bool), -np.inf, v - 1 - nash)
        previous, nash = nash, wrightomega(v - 1 - np.logaddexp.reduce(others, axis=1, initial=0))
        if np.abs(nash - previous).max() <= _TOLERANCE * (1 + nash.max()):
            break
    monopoly = np.full(firms, wrightomega(np.logaddexp.reduce(v - 1)))
    return Benchmarks(*outcome(nash), *outcome(monopoly))
