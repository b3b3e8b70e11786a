"""Equilibria of zero-sum games."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linprog, nnls
from scipy.special import logsumexp, softmax

from jaxmarl_social.analysis.tables import read_payoffs
from jaxmarl_social.core.errors import ConfigError

_EXACTLY = {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9}


class NashAverage(NamedTuple):
    weights: np.ndarray  # the equilibrium of greatest entropy
    ratings: np.ndarray  # what each strategy gains against it: 0 for the best, and else less


def nash_average(payoffs: Any) -> NashAverage:
    """Balduzzi et al. 2018, for a square table or a tournament. Duplicates of a strategy change no rating."""
    if (table := read_payoffs(payoffs)).ndim != 2:
        raise ConfigError("must be one square table.", "payoffs")
    if not is_zero_sum(np.stack([table, table.T])):
        warnings.warn("the game is not zero-sum, so these ratings measure only beating the partner.", stacklevel=2)
    margins = (table - table.T) / 2
    weights = _most_even_equilibrium(margins / (np.abs(margins).max() or 1))
    return NashAverage(weights, margins @ weights)


def is_zero_sum(by_seat: np.ndarray) -> bool:
    """Or of any constant sum, to float32's rounding."""
    return bool(np.ptp(by_seat.sum(0)) <= 1e-4 * np.ptp(by_seat) + 1e-6 * np.abs(by_seat).max())


def maximin(table: np.ndarray) -> np.ndarray:
    """The mixture of rows whose worst payoff against a column is highest."""
    rows, columns = table.shape
    limits, is_floor = np.hstack([-table.T, np.ones((columns, 1))]), np.eye(rows + 1)[-1]
    bounds = [(0, None)] * rows + [(None, None)]
    found = linprog(-is_floor, limits, np.zeros(columns), [1 - is_floor], [1], bounds, options=_EXACTLY).x[:-1].clip(0)
    return found / found.sum()


def _most_even_equilibrium(margins: np.ndarray) -> np.ndarray:
    """Maximises `entropy(p) - |max(margins p, 0)|^2 / (2 slack)`, by Newton's method on its dual, as `slack` falls.

    A linear programme would let rounding decide between strategies that are all but equal.
    """
    prices = np.zeros(len(margins))

    def dual(prices: np.ndarray, slack: float) -> float:
        return logsumexp(-prices @ margins) + slack * prices @ prices / 2

    for slack in np.logspace(0, -12, 13):
        for _ in range(100):
            weights = softmax(-prices @ margins)
            slope, root = slack * prices - margins @ weights, np.sqrt(slack)
            curvature = np.vstack(
                [np.sqrt(weights)[:, None] * (margins.T - margins @ weights), root * np.eye(len(prices))]
            )
            step = (
                nnls(curvature, curvature @ prices - np.r_[0 * slope, slope / root], maxiter=50 * len(prices))[0]
                - prices
            )
            while (gain := dual(prices, slack) - dual(prices + step, slack)) < -1e-13:
                step /= 2
            prices = prices + step
            if gain < 1e-13:
                break
    return softmax(-prices @ margins)
