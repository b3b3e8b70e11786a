"""Summaries across seeds."""

import functools
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from jaxmarl_social.core.display import decimals

RESAMPLES = 5000
FEWEST_SEEDS = 5  # for an interval; with fewer, the bootstrap only gives their range


class Estimate(NamedTuple):
    """A mean with its 95% confidence interval. What too few values leave undefined is NaN."""

    mean: float = np.nan
    low: float = np.nan
    high: float = np.nan


class Score(Estimate):
    """An estimate with the values of the `seeds` behind it, and the number of seeds that had none."""

    seeds: np.ndarray
    missing: int

    @classmethod
    def of(cls, found: Iterable[float], values: Iterable[float | None]) -> Self:
        score, listed = cls(*found), list(values)
        score.seeds = finite_values(listed)
        score.missing = len(listed) - len(score.seeds)
        return score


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


def robust_estimate(values: Iterable[float | None], resamples: int = RESAMPLES) -> Score:
    """The interquartile mean of the finite `values`, with a percentile bootstrap interval.

    Every table and picture shows this. It never leaves the values' range, and does not depend on their order.
    """
    listed = list(values)
    if not len(sample := np.sort(finite_values(listed))):
        return Score.of((), listed)
    bounds = np.percentile(_resampled_weights(len(sample), resamples) @ sample, [2.5, 97.5]) if len(sample) > 1 else ()
    return Score.of(np.clip([interquartile_mean(sample), *bounds], sample[0], sample[-1]).tolist(), listed)


@functools.lru_cache(maxsize=8)
def _resampled_weights(size: int, resamples: int) -> np.ndarray:
    """`[resamples, size]`: the share of each sorted value in a resample's interquartile mean."""
    cut, weights = size // 4, np.zeros((resamples, size))
    kept = np.sort(np.random.default_rng(0).integers(size, size=(resamples, size)))[:, cut : size - cut]
    np.add.at(weights, (np.arange(resamples)[:, None], kept), 1 / kept.shape[1])
    return weights


def chance_to_beat(
    first: Iterable[float | None], second: Iterable[float | None], resamples: int = RESAMPLES
) -> Estimate:
    """The probability that a seed of `first` is above one of `second`, with a tie as half: rliable's improvement."""
    x, y = np.sort(finite_values(first))[:, None], np.sort(finite_values(second))
    if not (wins := np.where(tied(x, y), 0.5, x > y)).size:
        return Estimate()
    if min(wins.shape) < FEWEST_SEEDS:
        return Estimate(float(wins.mean()))
    random = np.random.default_rng(0)
    rows, columns = (random.multinomial(size, np.full(size, 1 / size), resamples) for size in wins.shape)
    drawn = (rows @ wins * columns).sum(1) / wins.size
    return Estimate(float(wins.mean()), *np.percentile(drawn, [2.5, 97.5]).tolist())


def tied(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """Whether they differ by less than the last digit that is shown."""
    last_digit = 10.0 ** -decimals(np.maximum(np.abs(first), np.abs(second)))
    return np.abs(np.subtract(first, second)) < 0.999 * last_digit  # A whole digit is no tie, however it is rounded.


def level_with(first: Estimate, second: Estimate) -> bool:
    """Whether they are tied, or their intervals meet."""
    low = max(np.fmin(own.low, own.mean) for own in (first, second))
    high = min(np.fmax(own.high, own.mean) for own in (first, second))
    return bool(np.isfinite(first.mean + second.mean) and (low <= high or tied(low, high)))


def finite_values(values: Iterable[float | None]) -> np.ndarray:
    sample = np.array(list(values), float)
    return sample[np.isfinite(sample)]
