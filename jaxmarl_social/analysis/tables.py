"""Tables of payoffs as callers give them.

A table is by seat, `[seats, *each seat's strategies]`, or by cell, `[*each seat's strategies, seats]`. A shape such as
`[2, 2, 2]` fits both.
"""

import warnings
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxmarl_social.core.display import brief
from jaxmarl_social.core.errors import ConfigError

# The arrays that games hold as `payoffs`, by identity. A subclass of ndarray would pass its layout on to transposes.
_GAME_TABLES: weakref.WeakValueDictionary[int, np.ndarray] = weakref.WeakValueDictionary()
_ADVICE = "Give the game itself, or a list with one array for each seat, such as list(numpy.moveaxis(cells, -1, 0))."


def game_table(cells: Any) -> Any:
    """`cells` itself, which `read_payoffs` then knows to be by cell."""
    if isinstance(cells, np.ndarray):
        _GAME_TABLES[id(cells)] = cells
    return cells


def read_payoffs(payoffs: Any) -> np.ndarray:
    """`[strategies, strategies]` for one population, or `[seats, *each seat's strategies]` for one in each seat."""
    is_game = hasattr(payoffs, "action_space")
    if is_game and not hasattr(payoffs := getattr(payoffs.game, "payoffs", None), "shape"):
        raise ConfigError("this game has no table of payoffs. Give a tournament that was played in it.", "payoffs")
    if callable(getattr(payoffs, "payoffs", None)):
        payoffs = payoffs.payoffs()
    table = numbers(aligned(payoffs, "payoffs"), "payoffs")
    if table.ndim > 2 and (is_game or _is_by_cell(payoffs, table)):
        table = np.moveaxis(table, -1, 0)
    table = table[0] if table.ndim == 3 and len(table) == 1 else table
    if not table.size or table.ndim < 2 or len(table) != (table.shape[1] if table.ndim == 2 else table.ndim - 1):
        problem = "must be a square table, or one table for each seat with an axis for each seat's strategies"
        raise ConfigError(f"{problem}; got the shape {list(table.shape)}.", "payoffs")
    return table


def _is_by_cell(given: Any, table: np.ndarray) -> bool:
    seats = table.ndim - 1
    if table.shape[-1] != seats or is_list_of_arrays(given):
        return False
    if len(table) != seats or _GAME_TABLES.get(id(given)) is given:
        return True
    if is_regular(np.moveaxis(table, 0, -1)):
        return False
    if is_regular(table):
        problem = "would be read as one table for each seat, but looks as if each cell held every seat's payoff."
        raise ConfigError(f"{problem} {_ADVICE}", "payoffs")
    if hasattr(given, "shape"):
        reading = f"payoffs of the shape {list(table.shape)} are read as one table for each seat, and not by cell."
        warnings.warn(f"{reading} {_ADVICE}", stacklevel=4)
    return False


def is_list_of_arrays(values: Any) -> bool:
    return isinstance(values, list | tuple) and all(hasattr(entry, "shape") for entry in values)


def is_symmetric(cells: Any) -> bool:
    """Whether any two seats that swap their actions swap their payoffs. Nothing is known of a traced table."""

    def swapped(seat: int) -> np.ndarray:
        order = np.arange(cells.shape[-1])
        order[[0, seat]] = seat, 0
        return cells.swapaxes(0, seat)[..., order]

    return isinstance(cells, np.ndarray) and all(np.array_equal(cells, swapped(i)) for i in range(1, cells.shape[-1]))


def is_regular(cells: Any) -> bool:
    """Symmetric, zero-sum or paying all alike, which a table read along the wrong axes hardly ever is."""
    known = isinstance(cells, np.ndarray)
    return known and (is_symmetric(cells) or not cells.sum(-1).any() or bool((cells == cells[..., :1]).all()))


def aligned(values: Any, key: str) -> Any:
    """A pandas DataFrame, or a list with one for each seat, as arrays in the order of `strategy_labels`."""
    if (labels := strategy_labels(values)) is None:
        return values
    rows, columns = labels

    def ordered(frame: Any) -> np.ndarray:
        if {*_texts(frame.index)} == {*columns} != {*rows}:  # The column player's table, from its own side.
            frame = frame.T
        return frame.to_numpy()[np.ix_(positions(frame.index, rows, key), positions(frame.columns, columns, key))]

    return list(map(ordered, values)) if isinstance(values, list | tuple) else ordered(values)


def strategy_labels(values: Any) -> tuple[list[str], list[str]] | None:
    """The row and column labels of the first DataFrame. If they are the same labels, both take the rows' order."""
    frames = values if isinstance(values, list | tuple) else [values]
    if not frames or not all(hasattr(frame, "columns") and hasattr(frame, "iloc") for frame in frames):
        return None
    rows, columns = _texts(frames[0].index), _texts(frames[0].columns)
    one_population = frames is not values and len(rows) == len(columns)
    return rows, (rows if one_population or sorted(rows) == sorted(columns) else columns)


def positions(labels: Any, wanted: Sequence[str], key: str) -> list[int]:
    """Where each of `wanted` is among `labels`. Labels that have nothing in common with them are taken in order."""
    labels = _texts(labels)
    if labels == list(wanted) or {*labels}.isdisjoint(wanted):
        return list(range(len(labels)))
    if sorted(labels) != sorted({*wanted}) or len(labels) != len(wanted):
        raise ConfigError(f"the labels {brief(labels)} must be {brief(list(wanted))}, once each, in any order.", key)
    return list(map(labels.index, wanted))


def _texts(labels: Any) -> list[str]:
    """A CSV file gives numbers for the rows' labels, and text for the columns'."""
    return [str(label) for label in labels]


def numbers(values: Any, name: str) -> np.ndarray:
    """As a finite array, or an error that names the first place where it is none."""
    _shape(values, name)
    array = np.array(values, np.float64)
    for place in np.argwhere(~np.isfinite(array))[:1]:
        raise ConfigError(f"must be finite, but is {array[*place]}.", name + "".join(f"[{i}]" for i in place))
    return array


def _shape(values: Any, place: str) -> tuple[int, ...]:
    if isinstance(values, list | tuple) or getattr(values, "dtype", None) == np.dtype(object):
        shapes = [_shape(entry, f"{place}[{index}]") for index, entry in enumerate(values)]
        for index, shape in enumerate(shapes):
            if shape != shapes[0]:
                problem = f"has the shape {list(shape)}, but {place}[0] has {list(shapes[0])}."
                raise ConfigError(problem, f"{place}[{index}]")
        return len(shapes), *(shapes[0] if shapes else ())
    try:
        return np.array(values, np.float64).shape
    except (TypeError, ValueError):
        raise ConfigError(f"must be a number or a list of them, got {brief(values)}.", place) from None
