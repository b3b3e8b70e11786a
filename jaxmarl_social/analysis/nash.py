"""Equilibria of zero-sum games."""

import itertools
import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linprog, nnls
from scipy.special import logsumexp, softmax

from jaxmarl_social.analysis.tables import is_symmetric, read_payoffs
from jaxmarl_social.core.errors import ConfigError

MAX_STRATEGIES = 2000
_EXACTLY = {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9}


class NashAverage(NamedTuple):
    weights: np.ndarray  # the equilibrium of greatest entropy
    ratings: np.ndarray  # what each strategy gains against it: 0 for the best, and else less


def nash_average(payoffs: Any) -> NashAverage:
    """Rates strategies against the most even Nash equilibrium of their table (Balduzzi et al. 2018).

    `payoffs` is a square table, a symmetric game of two seats or a tournament. Duplicates of a strategy change no
    rating, and the weights do not depend on the payoffs' scale or offset. The ratings measure beating the partner, so a
    game that is not zero-sum gives a warning.
    """
    table = read_payoffs(payoffs)
    if table.ndim == 3 and is_symmetric(np.moveaxis(table, 0, -1)):
        table = table[0]
    if table.ndim != 2:
        raise ConfigError("must be one square table, or a symmetric game of two seats.", "payoffs")
    if len(table) > MAX_STRATEGIES:
        raise ConfigError(f"has {len(table):,} strategies, and at most {MAX_STRATEGIES:,} can be rated.", "payoffs")
    if not is_zero_sum(np.stack([table, table.T])):
        warnings.warn("the game is not zero-sum, so these ratings measure only beating the partner.", stacklevel=2)
    margins = (table - table.T) / 2
    weights = _most_even_equilibrium(margins / (np.abs(margins).max() or 1))
    return NashAverage(weights, margins @ weights)


def is_zero_sum(by_seat: np.ndarray) -> bool:
    """Whether the payoffs add up to the same constant in every cell, to float32's rounding."""
    return bool(np.ptp(by_seat.sum(0)) <= 1e-4 * np.ptp(by_seat) + 1e-6 * np.abs(by_seat).max())


def maximin(table: np.ndarray) -> np.ndarray:
    """The mixture of rows whose worst payoff against a column is highest."""
    rows, columns = table.shape
    table = np.ldexp(table - np.median(table), -np.frexp(np.ptp(table))[1])  # The solver's tolerances are absolute.
    limits, is_floor = np.hstack([-table.T, np.ones((columns, 1))]), np.eye(rows + 1)[-1]
    bounds = [(0, None)] * rows + [(None, None)]
    found = linprog(-is_floor, limits, np.zeros(columns), [1 - is_floor], [1], bounds, options=_EXACTLY).x[:-1].clip(0)
    return found / found.sum()


def _most_even_equilibrium(margins: np.ndarray) -> np.ndarray:
    """Maximises `entropy(p) - |max(margins p, 0)|^2 / (2 slack)`, as `slack` falls. The largest margin is 1.

    A linear programme would let rounding decide between strategies that are all but equal.
    """
    prices, sizes = np.zeros(len(margins)), np.abs(margins)
    smallest = max(sizes.min(where=sizes > 0, initial=1), 1e-30)
    for power in itertools.count():
        prices = _best_prices(margins, prices, slack := 10.0**-power)
        weights = softmax(-prices @ margins)
        # The margins among the strategies in play set the precision, however much larger the others' are.
        if slack <= 1e-12 * max(weights @ sizes @ weights, smallest) ** 2:
            break
    return weights


def _best_prices(margins: np.ndarray, prices: np.ndarray, slack: float) -> np.ndarray:
    """The minimum of the dual over prices of at least 0, by Newton's method from `prices`."""

    def dual(prices: np.ndarray) -> float:
        return logsumexp(-prices @ margins) + slack * prices @ prices / 2

    for _ in range(100):
        weights, root = softmax(-prices @ margins), np.sqrt(slack)
        slope = slack * prices - margins @ weights
        curvature = np.vstack([np.sqrt(weights)[:, None] * (margins.T - margins @ weights), root * np.eye(len(prices))])
        target = curvature @ prices - np.r_[0 * slope, slope / root]
        step = nnls(curvature, target, maxiter=50 * len(prices))[0] - prices
        while (gain := dual(prices) - dual(prices + step)) < -1e-13:
            step /= 2
        prices = prices + step
        if gain < 1e-13:
            break
    return prices
