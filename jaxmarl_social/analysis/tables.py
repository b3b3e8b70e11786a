"""Tables of payoffs as callers give them."""

from typing import Any

import numpy as np

from jaxmarl_social.core.errors import ConfigError


def read_payoffs(payoffs: Any) -> np.ndarray:
    """`[strategies, strategies]` for one population, or `[seats, *each seat's strategies]` for one in each seat."""
    table = numbers(
        payoffs.payoffs() if hasattr(payoffs, "payoffs") and callable(payoffs.payoffs) else payoffs, "payoffs"
    )
    table = table[0] if table.ndim == 3 and len(table) == 1 else table
    if not table.size or table.ndim < 2 or len(table) != (table.shape[1] if table.ndim == 2 else table.ndim - 1):
        problem = "must be a square table, or one table for each seat with an axis for each seat's strategies"
        raise ConfigError(f"{problem}; got the shape {list(table.shape)}.", "payoffs")
    return table


def numbers(values: Any, name: str) -> np.ndarray:
    """As a finite array, or an error that names the first place where it is none."""
    _shape(values, name)
    array = np.array(values, np.float64)
    for place in np.argwhere(~np.isfinite(array))[:1]:
        raise ConfigError(f"must be finite, but is {array[*place]}.", name + "".join(f"[{i}]" for i in place))
    return array


def _shape(values: Any, place: str) -> tuple[int, ...]:
    if isinstance(values, list | tuple) or getattr(values, "dtype", None) == np.dtype(object):
        shapes = [_shape(own, f"{place}[{index}]") for index, own in enumerate(values)]
        for index in (index for index, own in enumerate(shapes) if own != shapes[0]):
            problem = f"has the shape {list(shapes[index])}, but {place}[0] has {list(shapes[0])}."
            raise ConfigError(problem, f"{place}[{index}]")
        return len(shapes), *(shapes[0] if shapes else ())
    try:
        return np.array(values, np.float64).shape
    except (TypeError, ValueError):
        raise ConfigError(f"must be a number or a list of them, got {values!r}.", place) from None
