"""Payoff tables as people and other programs write them, read into one form: `[*actions of each seat, seats]`."""

import math
import os
import warnings
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxmarl_social.analysis.tables import aligned, is_list_of_arrays, is_regular
from jaxmarl_social.core.display import brief
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.envs.nfg import parse_nfg
from jaxmarl_social.envs.text_files import read_text

MAX_ENTRIES = 1_100_000
_PLACEHOLDER = 1000  # pax writes 1000 and -1000
_FORMS = (
    "a square table of the row player's payoffs, a table with every seat's payoff in each cell, "
    "flat rows for CC, CD, DC and DD, or a file in Gambit's .nfg format"
)
_BY_PLAYER = "one table for each player, with an axis for each player's actions"
_ADVICE = "Give one table for each player as a matrix game's player_payoffs, or as numpy.stack(tables, axis=-1)."


def payoff_table(payoffs: Any) -> Any:
    """`payoffs`, in any form of the game `matrix`, as float32 `[*actions of each seat, seats]`."""
    with within("payoffs"):
        if isinstance(payoffs, str | os.PathLike):
            return _checked(_array(_nfg_table(payoffs), _FORMS))
        table = _array(payoffs, _FORMS)
        if table.ndim == 2:
            rows, columns = table.shape
            if rows == columns:
                return _checked(_numpy(table).stack([table, table.T], axis=-1))
            if columns == 2 and rows > 2 and _counts_defectors(table):
                return _checked(_by_defectors(table))
            if 1 < columns < 64 and rows == 2**columns:
                return _checked(table.reshape(*[2] * columns, columns))
        fits, fits_by_player = (table.ndim > 2 and table.shape[axis] == table.ndim - 1 for axis in (-1, 0))
        if fits_by_player and (is_list_of_arrays(payoffs) or not fits):
            raise ConfigError(f"must have every seat's payoff in each cell, but looks like {_BY_PLAYER}. {_ADVICE}")
        if not fits:
            raise ConfigError(f"must be {_FORMS}; got the shape {list(table.shape)}.")
        # The shape fits both forms. Any table may be meant as it stands, so this is no ground for a refusal.
        if fits_by_player and is_regular(_numpy(table).moveaxis(table, 0, -1)) and not is_regular(table):
            warnings.warn(
                f"payoffs is read with every seat's payoff in each cell, but looks like {_BY_PLAYER}. {_ADVICE}",
                stacklevel=2,
            )
        return _checked(table)


def joined_tables(player_payoffs: Any) -> Any:
    """`[seats, *actions of each seat]` as float32 `[*actions of each seat, seats]`."""
    with within("player_payoffs"):
        tables = _array(player_payoffs, _BY_PLAYER)
        if tables.ndim < 3 or len(tables) != tables.ndim - 1:
            raise ConfigError(f"must be {_BY_PLAYER}, such as [2, rows, columns]; got the shape {list(tables.shape)}.")
        return _checked(_numpy(tables).moveaxis(tables, 0, -1))


def _counts_defectors(table: Any) -> bool:
    """Whether `[rows, 2]` is pax's table for `rows - 1` seats, by the placeholders in the cases that cannot occur."""
    if not isinstance(table, np.ndarray):
        return False
    placeholders, paid = np.array([table[0, 1], table[-1, 0]]), np.array([table[:-1, 0], table[1:, 1]])
    could_be_flat_rows = len(table) == 4 and placeholders.min() > 0  # of two players, who each have one great prize
    return bool(np.abs(placeholders).min() >= max(_PLACEHOLDER, 10 * np.abs(paid).max())) and not could_be_flat_rows


def _by_defectors(table: np.ndarray) -> np.ndarray:
    """Row k holds what a cooperator and a defector earn when k seats defect."""
    seats = len(table) - 1
    _check_size((2,) * seats)
    actions = np.moveaxis(np.indices((2,) * seats), 0, -1)
    return table[actions.sum(-1, keepdims=True), actions]


def _check_size(actions: tuple[int, ...]) -> None:
    """A seat's observation is one-hot over every joint action, with all seats padded to the most actions."""
    if len(actions) * max(actions, default=0) ** len(actions) > MAX_ENTRIES:
        size = f"{len(actions)} seats with up to {max(actions):,} actions each"
        raise ConfigError(f"{size} are too many: seats * actions ** seats may be at most {MAX_ENTRIES:,}.")


def _nfg_table(source: str | os.PathLike) -> np.ndarray:
    if isinstance(source, str) and source.split()[:1] == ["NFG"]:
        return parse_nfg(source, "the text")
    return parse_nfg(read_text(source, _FORMS), os.fspath(source))


def _numpy(values: Any) -> Any:
    return jnp if any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(values)) else np


def _array(values: Any, wanted: str) -> Any:
    if math.prod(getattr(values, "shape", ())) > MAX_ENTRIES:
        raise ConfigError(f"has the shape {list(values.shape)}, and may hold at most {MAX_ENTRIES:,} numbers.")
    values = aligned(values, "")
    try:
        with np.errstate(over="ignore"):
            return _numpy(values).array(values, np.float32)
    except (TypeError, ValueError, OverflowError):
        raise ConfigError(f"must be {wanted}; got {brief(values)}.") from None


def _checked(table: Any) -> Any:
    _check_size(table.shape[:-1])
    if sum(actions > 1 for actions in table.shape[:-1]) < 2 or not table.size:
        raise ConfigError(f"must give at least 2 players at least 2 actions each, but gives {list(table.shape[:-1])}.")
    if isinstance(table, np.ndarray) and not np.isfinite(table).all():
        cell = np.argwhere(~np.isfinite(table))[0, :-1].tolist()
        raise ConfigError(f"must all be finite in float32, but the actions {cell} pay {table[*cell].tolist()}.")
    return table
