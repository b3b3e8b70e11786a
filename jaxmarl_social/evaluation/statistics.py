"""Summaries across seeds."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np


class Estimate(NamedTuple):
    """A mean with its 95% confidence interval. What too few values leave undefined is NaN."""

    mean: float
    low: float
    high: float
    seeds: int


def estimate(values: Iterable[float | None]) -> Estimate:
    """Student's t interval for the mean of `values`, leaving out those that are missing or not finite."""
    from scipy.special import stdtrit

    sample = np.array(list(values), float)
    sample = sample[np.isfinite(sample)]
    if len(sample) < 2:
        return Estimate(float(sample[0]) if len(sample) else np.nan, np.nan, np.nan, len(sample))
    mean, half_width = sample.mean(), stdtrit(len(sample) - 1, 0.975) * sample.std(ddof=1) / np.sqrt(len(sample))
    return Estimate(float(mean), float(mean - half_width), float(mean + half_width), len(sample))
