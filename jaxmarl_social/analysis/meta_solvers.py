"""PSRO's meta-solvers: from the payoffs of two seats, `[2, rows, columns]`, to each seat's mixture."""

from collections.abc import Callable, Sequence

import numpy as np

from jaxmarl_social.analysis.alpha_rank import alpha_rank
from jaxmarl_social.analysis.nash import maximin
from jaxmarl_social.analysis.replicator import projected_replicator


def _uniform(table: np.ndarray) -> list[np.ndarray]:
    return [np.full(size, 1 / size) for size in table.shape[1:]]


def _nash(table: np.ndarray) -> list[np.ndarray]:
    return [maximin(table[0]), maximin(-table[0].T)]


def _marginals(table: np.ndarray) -> list[np.ndarray]:
    """Under selection so strong that only the order of the payoffs counts, as in Muller et al. 2020."""
    profiles = alpha_rank(list(table), alpha=1e3 / (np.ptp(table) or 1))
    return [profiles.sum(1), profiles.sum(0)]


def _replicator(table: np.ndarray) -> list[np.ndarray]:
    """Euler's steps would overshoot on payoffs that differ by much more than 100."""
    return projected_replicator(table / max(np.ptp(table) / 100, 1))


META_SOLVERS: dict[str, Callable[[np.ndarray], Sequence[np.ndarray]]] = {
    "uniform": _uniform,
    "nash": _nash,
    "alpha_rank": _marginals,
    "replicator": _replicator,
}
