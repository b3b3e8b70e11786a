"""Every table and picture shows the interquartile mean (IQM) over seeds, with a 95% percentile bootstrap interval.

This follows Agarwal et al. 2021, and the tests compare it with their library, rliable. An interval never leaves the
range of the seeds. With fewer than about 10 seeds it is too narrow, and with fewer than 5 the seeds themselves are
shown in round brackets.

A report's table "Seed by seed" gives rliable's probability of improvement, which is the probability that a seed of one
method has a better figure than a seed of another. Figures that agree to the last digit shown are a tie, which counts
half.
"""

import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from jaxmarl_social.core.display import decimals, without_noise

RESAMPLES = 5000
_BATCH = 2**17  # numbers that are drawn at once, which then stay in a CPU's cache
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
    bounds = np.percentile(_resampled_iqms(sample, resamples), [2.5, 97.5]) if len(sample) > 1 else ()
    found = without_noise([interquartile_mean(sample), *bounds], np.abs(sample[len(sample) // 4]))
    return Score.of(np.clip(found, sample[0], sample[-1]).tolist(), listed)


def _resampled_iqms(sample: np.ndarray, resamples: int) -> np.ndarray:
    """The interquartile mean of each bootstrap resample of `sample`, which is sorted."""
    middle = len(sample) - 2 * (len(sample) // 4)
    return np.concatenate([counts @ sample for counts in _middle_counts(len(sample), resamples)]) / middle


@functools.lru_cache(maxsize=4)
def _middle_counts(size: int, resamples: int) -> list[np.ndarray]:
    """Batches `[resamples, size]` of how often each sorted value is in the middle half of a resample."""
    cut = size // 4
    ends = (np.clip(counts.cumsum(1), cut, size - cut) for counts in _drawn_counts(size, resamples, seed=0))
    return [np.diff(end, prepend=cut).astype(np.uint8) for end in ends]


def _drawn_counts(size: int, resamples: int, seed: int, rows: int | None = None) -> Iterator[np.ndarray]:
    """Batches `[rows, size]` of how often each of `size` values is drawn into a resample."""
    random, rows = np.random.default_rng(seed), rows or max(_BATCH // size, 1)
    for start in range(0, resamples, rows):
        drawn = random.integers(size, size=(min(rows, resamples - start), size))
        cells = drawn + size * np.arange(len(drawn))[:, None]
        yield np.bincount(cells.ravel(), minlength=drawn.size).reshape(drawn.shape)


def probability_of_improvement(
    first: Iterable[float | None], second: Iterable[float | None], resamples: int = RESAMPLES
) -> Estimate:
    """The probability that a seed of `first` is above one of `second`, with a tie as half: rliable's improvement."""
    x, y = np.sort(finite_values(first)), np.sort(finite_values(second))
    if not (pairs := len(x) * len(y)):
        return Estimate()
    # For each of x, how many of y lie below it, and how many below it or level with it. No table of pairs is made.
    below, not_above = np.searchsorted(y, x - _tolerance(x)), np.searchsorted(y, x + _tolerance(x), "right")
    mean = float((below + not_above).sum() / 2 / pairs)
    if min(len(x), len(y)) < FEWEST_SEEDS:
        return Estimate(mean)
    rows, drawn = max(_BATCH // max(len(x), len(y)), 1), []
    batches = _drawn_counts(len(x), resamples, 0, rows), _drawn_counts(len(y), resamples, 1, rows)
    for x_counts, y_counts in zip(*batches, strict=True):
        up_to = np.pad(y_counts.cumsum(1), ((0, 0), (1, 0)))
        drawn.append((x_counts * (up_to[:, below] + up_to[:, not_above])).sum(1) / 2 / pairs)
    return Estimate(mean, *np.percentile(np.concatenate(drawn), [2.5, 97.5]).tolist())


def tied(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """Whether they differ by less than the last digit that is shown."""
    return np.abs(np.subtract(first, second)) <= _tolerance(np.maximum(np.abs(first), np.abs(second)))


def _tolerance(value: np.ndarray) -> np.ndarray:
    """Just under one unit of the last digit that is shown, so that a whole unit is never a tie."""
    return np.where(value == 0, 0, 0.999 * 10.0 ** -decimals(value))


def level_with(first: Estimate, second: Estimate) -> bool:
    """Whether they are tied, or their intervals meet."""
    low = max(np.fmin(score.low, score.mean) for score in (first, second))
    high = min(np.fmax(score.high, score.mean) for score in (first, second))
    return bool(np.isfinite(first.mean + second.mean) and (low <= high or tied(low, high)))


def finite_values(values: Iterable[float | None]) -> np.ndarray:
    sample = np.array(list(values), float)
    return sample[np.isfinite(sample)]
