"""Equilibria of zero-sum games."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import LinearConstraint, linprog, minimize
from scipy.special import entr

from jaxmarl_social.analysis.tables import read_payoffs
from jaxmarl_social.core.errors import ConfigError

_EXACTLY = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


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
    return _highest_floor(table.T, np.zeros((0, len(table))))


def _highest_floor(lifted: np.ndarray, capped: np.ndarray) -> np.ndarray:
    """The mixture p that maximises `min(lifted p)`, with `capped p <= 0`."""
    size = lifted.shape[1]
    limits = np.block([[-lifted, np.ones((len(lifted), 1))], [capped, np.zeros((len(capped), 1))]])
    is_floor, bounds = np.eye(size + 1)[-1], [(0, None)] * size + [(None, None)]
    found = (
        linprog(-is_floor, limits, np.zeros(len(limits)), [1 - is_floor], [1], bounds, options=_EXACTLY).x[:-1].clip(0)
    )
    return found / found.sum()


def _most_even_equilibrium(margins: np.ndarray) -> np.ndarray:
    # Some equilibrium plays every strategy that any does, and beats all the others (Tucker 1956).
    inside = _highest_floor(np.eye(len(margins)) - margins, margins)
    played = inside > -margins @ inside
    start, free = inside[played], null_space(np.vstack([margins[played][:, played], np.ones(played.sum())]), 1e-9)
    if free.size:
        kept = np.vstack([-np.eye(len(start)), margins[~played][:, played]])

        def loss(step: np.ndarray) -> tuple[float, np.ndarray]:
            weights = np.maximum(start + free @ step, 1e-300)
            return -entr(weights).sum(), np.log(weights) @ free

        within = LinearConstraint(kept @ free, ub=-kept @ start)
        step = minimize(
            loss,
            np.zeros(free.shape[1]),
            method="SLSQP",
            jac=True,
            constraints=within,
            tol=1e-15,
            options={"maxiter": 1000},
        ).x
        start = (start + free @ step).clip(0)
    weights = np.zeros(len(margins))
    weights[played] = start / start.sum()
    return weights
