"""Summaries across seeds."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

RESAMPLES = 5000


class Estimate(NamedTuple):
    """A mean with its 95% confidence interval. What too few values leave undefined is NaN."""

    mean: float = np.nan
    low: float = np.nan
    high: float = np.nan


def estimate(values: Iterable[float | None]) -> Estimate:
    """Student's t interval for the mean of `values`, leaving out those that are missing or not finite."""
    from scipy.special import stdtrit

    sample = finite_values(values)
    if len(sample) < 2:
        return Estimate(float(sample[0])) if len(sample) else Estimate()
    mean, half_width = sample.mean(), stdtrit(len(sample) - 1, 0.975) * sample.std(ddof=1) / np.sqrt(len(sample))
    return Estimate(float(mean), float(mean - half_width), float(mean + half_width))


def interquartile_mean(values: np.ndarray) -> np.ndarray:
    """Along the last axis, the mean without the lowest and the highest quarter (Agarwal et al. 2021, rliable)."""
    cut = values.shape[-1] // 4
    return np.sort(values)[..., cut : values.shape[-1] - cut].mean(-1)


def robust_estimate(values: Iterable[float | None], resamples: int = RESAMPLES) -> Estimate:
    """The interquartile mean of the finite `values`, with a percentile bootstrap interval."""
    return _bootstrap(interquartile_mean, [finite_values(values)], resamples)


def chance_to_beat(
    first: Iterable[float | None], second: Iterable[float | None], resamples: int = RESAMPLES
) -> Estimate:
    """The probability that a seed of `first` is above one of `second`, with a tie as half: rliable's improvement."""

    def chance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.mean([np.sign(x[..., [i]] - y).mean(-1) for i in range(x.shape[-1])], 0) / 2 + 0.5

    return _bootstrap(chance, [finite_values(first), finite_values(second)], resamples)


def _bootstrap(statistic: Callable[..., np.ndarray], samples: list[np.ndarray], resamples: int) -> Estimate:
    """Each sample is drawn anew on its own."""
    seeds, random = min(map(len, samples)), np.random.default_rng(0)
    if seeds < 2:
        return Estimate(float(statistic(*samples))) if seeds else Estimate()
    drawn = statistic(*(random.choice(sample, (resamples, len(sample))) for sample in samples))
    low, high = np.percentile(drawn, [2.5, 97.5]).tolist()
    return Estimate(float(statistic(*samples)), low, high)


def finite_values(values: Iterable[float | None]) -> np.ndarray:
    sample = np.array(list(values), float)
    return sample[np.isfinite(sample)]
