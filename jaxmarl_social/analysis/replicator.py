"""The replicator dynamics (Taylor and Jonker 1978): `dx_i/dt = x_i ((M x)_i - x M x)`."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.integrate import solve_ivp

from jaxmarl_social.analysis.tables import numbers, positions, read_payoffs, strategy_labels
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import checked

MAX_EVALUATIONS = 500_000  # of the slope; a path that cycles needs more the longer it is


class Orbit(NamedTuple):
    """With a population for each seat, each field is a tuple of theirs."""

    path: Any  # [points, strategies], at even times from the start to the end
    average: Any  # [strategies], over time, which settles even where the path cycles
    velocity: Any  # [points, strategies]


def replicator(payoffs: Any, start: Any = None, time: float = 100.0, points: int = 201) -> Orbit:
    """Follows the shares of the strategies under the replicator dynamics.

    Args:
        payoffs: As for `alpha_rank`. Payoffs that are k times as large move the shares k times as fast.
        start: The shares at time 0. By default they are even.
        time: How long to follow them. A path that cycles is followed for some thousands of cycles, and a longer time is
            refused.
        points: The number of evenly spaced times at which the path is given.
    """
    table = read_payoffs(payoffs)
    with within("time"):
        time = checked(time, float, {"above": 0})
    with within("points"):
        points = checked(points, int, {"at_least": 2, "at_most": 100_000})
    starts = [start] if table.ndim == 2 and start is not None else start
    if (labels := strategy_labels(payoffs)) and isinstance(starts, list | tuple) and len(starts) <= 2:
        starts = list(map(_in_order, starts, labels))
    first = _shares(starts, table.shape[1:])
    # An offset changes nothing but the rounding.
    table = table - np.median(table, axis=tuple(range(int(table.ndim > 2), table.ndim)), keepdims=True)
    evaluations = itertools.count()
    edges = np.cumsum(table.shape[1:])
    with np.errstate(divide="ignore"):
        logits = np.log(np.concatenate(first))

    def shares(growth: np.ndarray) -> list[np.ndarray]:
        """The logarithms are what is integrated, so that no share leaves the simplex."""
        return list(map(_softmax, np.split(logits + growth, edges[:-1])))

    def slope(elapsed: float, state: np.ndarray) -> np.ndarray:
        """Per unit of the whole `time`."""
        if next(evaluations) > MAX_EVALUATIONS:
            problem = f"the shares still cycle at time {elapsed * time:.3g}, which is as far as they can be followed."
            raise ConfigError(f"{problem} Shorten it: payoffs that are k times as large move k times as fast.", "time")
        now = shares(state[: edges[-1]])
        return np.concatenate([*(time * gain for gain in advantages(table, now)), *now])

    # LSODA turns implicit near a rest point, where an explicit method's steps would shrink with the payoffs' scale.
    solution = solve_ivp(
        slope, (0, 1), np.zeros(2 * edges[-1]), "LSODA", np.linspace(0, 1, points), rtol=1e-11, atol=1e-11
    )
    if not solution.success:
        raise ConfigError(f"the shares cannot be followed for so long: {solution.message}", "time")
    states = solution.y.T
    path = [shares(state[: edges[-1]]) for state in states]
    velocity = [list(map(np.multiply, now, advantages(table, now))) for now in path]
    paths, velocities = (tuple(map(np.array, zip(*series, strict=True))) for series in (path, velocity))
    orbit = Orbit(paths, tuple(np.split(states[-1, edges[-1] :], edges[:-1])), velocities)
    return Orbit(*(field[0] for field in orbit)) if table.ndim == 2 else orbit


def projected_replicator(
    table: np.ndarray, steps: int = 100_000, size: float = 1e-3, floor: float = 1e-6
) -> list[np.ndarray]:
    """Lanctot et al. 2017: each seat's shares, averaged over Euler steps in which none falls below `floor`."""
    now = _shares(None, table.shape[1:])
    totals = [np.zeros_like(mixture) for mixture in now]
    for _ in range(steps):
        now = [np.maximum(x + size * x * gain, floor) for x, gain in zip(now, advantages(table, now), strict=True)]
        for mixture, total in zip(now, totals, strict=True):
            mixture /= mixture.sum()
            total += mixture
    return [total / steps for total in totals]


def advantages(table: np.ndarray, shares: Sequence[np.ndarray]) -> list[np.ndarray]:
    """What each strategy of each population earns, less that population's mean."""
    found = []
    for seat, mixture in enumerate(shares):
        earned = table @ mixture if table.ndim == 2 else table[seat]
        for other in shares[:seat:-1]:
            earned = earned @ other
        for other in shares[:seat][::-1]:
            earned = other @ earned
        found.append(earned - mixture @ earned)
    return found


def _softmax(logits: np.ndarray) -> np.ndarray:
    """SciPy's takes several times as long on a few numbers."""
    weights = np.exp(logits - logits.max())
    return weights / weights.sum()


def _in_order(shares: Any, labels: list[str]) -> Any:
    """A dict or a pandas Series, in the order of the table's labels."""
    if not hasattr(shares, "items") or not len(shares):
        return shares
    names, values = zip(*shares.items(), strict=True)
    return [values[index] for index in positions(names, labels, "start")]


def _shares(start: Any, sizes: Sequence[int]) -> list[np.ndarray]:
    if start is None:
        return [np.full(size, 1 / size) for size in sizes]
    found = [numbers(shares, "start") for shares in (start if np.iterable(start) else [start])]
    if [x.shape for x in found] != [(size,) for size in sizes] or any(x.min() < 0 or not x.any() for x in found):
        wanted = " and ".join(map(str, sizes))
        raise ConfigError(f"must hold shares for {wanted} strategies, none below 0 and not all 0.", "start")
    return [shares / shares.sum() for shares in found]
