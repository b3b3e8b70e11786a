"""Metrics travel as sums and counts, so that they pool over steps, games and updates and are never 0/0."""

import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxmarl_social.core.arrays import take


class Rate(NamedTuple):
    """A metric that is reported as `total / cases` after pooling, or not at all while there are no cases.

    An array is reported entry by entry, as `name_0`, `name_1` and so on.

    Attributes:
        total: The sum of what was measured.
        cases: The number of cases that the sum covers.
    """

    total: Array
    cases: Array


Metrics = dict[str, Rate]


def rate(total: ArrayLike, cases: ArrayLike = 1.0) -> Rate:
    """Makes a metric from a sum and a count, so that it can be pooled over steps and games without dividing by zero.

    For example, `rate(gifts, meetings)` reports gifts per meeting, and `rate(x)` reports the mean of `x`.
    """
    return Rate(*jnp.broadcast_arrays(jnp.asarray(total, jnp.float32), jnp.asarray(cases, jnp.float32)))


def as_rates(metrics: Mapping[str, Rate | ArrayLike]) -> Metrics:
    """Plain numbers become means."""
    return {name: value if isinstance(value, Rate) else rate(value) for name, value in metrics.items()}


def joined(*parts: Mapping[str, Rate | ArrayLike]) -> Metrics:
    """The metrics of several sources. It warns if one hides another's."""
    names = [name for part in parts for name in part]
    for name in {name for name in names if names.count(name) > 1}:
        warnings.warn(f"two metrics are named '{name}', and only the last is logged. Rename yours.", stacklevel=1)
    return as_rates({name: value for part in parts for name, value in part.items()})


def numbered(parts: Sequence[Metrics]) -> Metrics:
    """If there are several parts, each name ends in the number of its part."""
    if len(parts) == 1:
        return dict(parts[0])
    return {f"{name}_{index}": value for index, part in enumerate(parts) for name, value in part.items()}


def pooled(metrics: Metrics, axes: int = 1) -> Metrics:
    """Sum over the leading `axes` axes."""
    return jax.tree.map(lambda part: part.sum(tuple(range(axes))), metrics)


def added(first: Metrics, second: Metrics) -> Metrics:
    return jax.tree.map(lambda a, b: a + b, first, second)


def prefixed(prefix: str, metrics: Metrics) -> Metrics:
    return {f"{prefix}/{name}": value for name, value in metrics.items()}


def with_seats(metrics: Metrics) -> Metrics:
    """Rates `[seats]` as `name`, pooled over the seats, and `name_<seat>`."""
    result = {}
    for name, value in metrics.items():
        result[name] = pooled({name: value})[name]
        result |= {f"{name}_{seat}": take(value, seat) for seat in range(len(value.total))}
    return result


def as_numbers(metrics: Metrics, batch_axes: int = 0) -> dict[str, np.ndarray]:
    """On the host: one float64 array of the batch's shape for each scalar entry; NaN where nothing was counted."""
    numbers = {}
    for name, (total, cases) in jax.device_get(metrics).items():
        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.where(cases > 0, np.asarray(total, np.float64) / cases, np.nan)
        for index in np.ndindex(values.shape[batch_axes:]):
            numbers["_".join([name, *map(str, index)])] = values[(..., *index)]
    return numbers
