"""Fixation probabilities, and the ranking that follows from them (Omidshafiei et al. 2019).

Probabilities are kept as logarithms throughout. Under strong selection they underflow, and the chain would fall apart.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import comb, logsumexp

from jaxmarl_social.analysis.tables import read_payoffs
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import checked

MOST_PROFILES = 2000  # The time grows with the cube of their number.
MAX_TERMS = 10**9  # `m` times the pairs of strategies
_TERMS_AT_ONCE = 10**6


def alpha_rank(payoffs: Any, m: int = 50, alpha: float | None = 1.0, *, local: bool = False) -> np.ndarray:
    """Returns the share of time that evolution spends at each strategy when mutations are rare (Omidshafiei et al.
    2019).

    It works on the host in float64. A pandas DataFrame's columns are matched to its rows by their labels.

    One array may hold the seats' tables as `[seats, *strategies]`, or the cells as `[*strategies, seats]`. A shape such
    as `[2, 2, 2]` fits both, and is read as one table for each seat, unless it is a game's own `payoffs`. That reading
    gives a warning if its game is not symmetric, zero-sum or of common interest, and is refused if the other reading
    would be. A list of arrays is never ambiguous.

    Args:
        payoffs: For one population, a tournament of two seats, or a square table of what the row earns against the
            column with self-play on its diagonal. For one population in each seat, a matrix game, its `payoffs`, or a
            list with a table for each seat. The result then has an axis for each seat's strategies.
        m: The size of each population.
        alpha: The strength of selection for each unit of payoff. A large value magnifies sampling noise. None gives the
            classic Moran process, which needs positive payoffs.
        local: Whether a mutant and a resident are compared only in their meeting with each other, as OpenSpiel does by
            default. Otherwise a mutant's meetings with its own kind count too.
    """
    table = read_payoffs(payoffs)
    return stationary(_log_fixation(table, m, alpha, local)).reshape(table.shape[1:])


def fixation_probabilities(payoffs: Any, m: int = 50, alpha: float | None = 1.0, *, local: bool = False) -> np.ndarray:
    """The probability that one mutant of the row's strategy takes over a population of the column's. As `alpha_rank`.

    With a table for each seat, rows and columns are profiles, and those that differ in more than one seat have 0.
    """
    return np.exp(_log_fixation(read_payoffs(payoffs), m, alpha, local))


def log_fixation_in_groups(earned: np.ndarray, m: int, alpha: float | None) -> np.ndarray:
    """`[mutant, resident]`, in a game whose seats are filled from the population without replacement.

    `earned[c, i, j]` is what i earns when c of the other seats play i too, and the rest play j.
    """
    others, mutants = len(earned) - 1, np.arange(1, m)
    if m <= others:
        raise ConfigError(f"must be at least the game's {others + 1} seats.", "m")

    _check_terms(m, earned[0].size)
    # `[mutants, copies]`: the probability that a mutant meets so many of its kind. Reversed, it is a resident's.
    alike, copies = mutants[:, None] - 1, np.arange(others + 1)
    probs = comb(alike, copies) * comb(m - 1 - alike, others - copies) / comb(m - 1, others)

    def of_mutants(rows: slice) -> np.ndarray:
        mutant, resident = np.tensordot(probs, earned[:, rows], 1), np.tensordot(probs[::-1], earned[:, :, rows], 1)
        return _log_takeover(_selection(mutant, resident.swapaxes(1, 2), alpha))

    return _in_blocks(of_mutants, earned.shape[1], m * earned.shape[2])


def stationary(log_fixation: np.ndarray) -> np.ndarray:
    """By the elimination of Grassmann, Taksar and Heyman, which never subtracts, and ignores self-transitions."""
    moves = log_fixation.T.copy()
    for last in range(len(moves) - 1, 0, -1):
        moves[:last, last] -= np.logaddexp.reduce(moves[last, :last])
        moves[:last, :last] = np.logaddexp(moves[:last, :last], moves[:last, last, None] + moves[last, :last])
    mass = np.zeros(len(moves))
    for state in range(1, len(moves)):
        mass[state] = np.logaddexp.reduce(mass[:state] + moves[:state, state])
    shares = np.exp(mass - mass.max())
    return shares / shares.sum()


def in_pairs(table: np.ndarray) -> np.ndarray:
    """A square table, in the form of `log_fixation_in_groups`."""
    return np.stack([table, np.broadcast_to(table.diagonal()[:, None], table.shape)])


def _log_fixation(table: np.ndarray, m: int, alpha: float | None, local: bool) -> np.ndarray:
    with within("m"):
        m = checked(m, int, {"at_least": 2, "at_most": 1_000_000})
    with within("alpha"):
        alpha = checked(alpha, float | None, {"at_least": 0})
    if alpha is None and table.min() <= 0:
        raise ConfigError(
            "must all be positive in the classic Moran process. Give alpha, or add a constant.", "payoffs"
        )
    if (count := table[0].size) > MOST_PROFILES:
        raise ConfigError(
            f"has {count:,} strategies or profiles, and at most {MOST_PROFILES:,} can be ranked.", "payoffs"
        )
    if table.ndim == 2 and not local:
        return log_fixation_in_groups(in_pairs(table), m, alpha)
    if table.ndim == 2:
        return _log_steady_takeover(_selection(table, table.T, alpha), m)
    if local:
        warnings.warn("local=True has no effect, as each seat has a population of its own.", stacklevel=3)
    profiles = np.indices(table.shape[1:]).reshape(len(table), count)
    differs, paid = profiles[:, :, None] != profiles[:, None], table.reshape(len(table), count)
    mutant, resident = np.nonzero(differs.sum(0) <= 1)
    seat, found = differs[:, mutant, resident].argmax(0), np.full((count, count), -np.inf)
    selection = _selection(paid[seat, mutant], paid[seat, resident], alpha)
    found[mutant, resident] = _log_steady_takeover(selection, m)
    return found


def _check_terms(m: int, pairs: int) -> None:
    if m * pairs > MAX_TERMS:
        raise ConfigError(f"must be at most {MAX_TERMS // pairs:,} with this many strategies, got {m}.", "m")


def _in_blocks(function: Callable[[slice], np.ndarray], rows: int, terms_per_row: int) -> np.ndarray:
    """`function` of a few rows at a time, which bounds the memory."""
    size = max(_TERMS_AT_ONCE // terms_per_row, 1)
    return np.concatenate([function(slice(start, start + size)) for start in range(0, rows, size)])


def _log_steady_takeover(selection: np.ndarray, m: int) -> np.ndarray:
    """Where selection does not depend on the number of mutants, the sum of `_log_takeover` is geometric."""
    strength = np.maximum(np.abs(selection), np.finfo(float).tiny)
    return np.log(np.expm1(-strength) / np.expm1(-m * strength)) + (m - 1) * np.minimum(selection, 0)


def _selection(mutant: np.ndarray, resident: np.ndarray, alpha: float | None) -> np.ndarray:
    return np.log(mutant / resident) if alpha is None else alpha * (mutant - resident)


def _log_takeover(selection: np.ndarray) -> np.ndarray:
    """`1 / (1 + sum_j prod_{k<=j} exp(-selection_k))`, for 1 to m - 1 mutants along the first axis."""
    return -np.logaddexp(0, logsumexp(-selection.cumsum(0), 0))
