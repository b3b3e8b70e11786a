"""Payoff tables as people and other programs write them, read into one form: `[*actions of each seat, seats]`."""

import os
import warnings
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.envs.nfg import parse_nfg
from jaxmarl_social.envs.text_files import read_text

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
            if columns > 1 and rows == 2**columns:
                return _checked(table.reshape(*[2] * columns, columns))
        fits, fits_by_player = (table.ndim > 2 and table.shape[axis] == table.ndim - 1 for axis in (-1, 0))
        separate_arrays = isinstance(payoffs, list | tuple) and all(hasattr(entry, "shape") for entry in payoffs)
        if fits_by_player and (separate_arrays or not fits):
            raise ConfigError(f"must have every seat's payoff in each cell, but looks like {_BY_PLAYER}. {_ADVICE}")
        if not fits:
            raise ConfigError(f"must be {_FORMS}; got the shape {list(table.shape)}.")
        # The shape fits both forms. Any table may be meant as it stands, so this is no ground for a refusal.
        if fits_by_player and _is_regular(_numpy(table).moveaxis(table, 0, -1)) and not _is_regular(table):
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


def is_symmetric(table: Any) -> bool:
    """Whether any two seats that swap their actions swap their payoffs. Nothing is known of a traced table."""

    def swapped(seat: int) -> np.ndarray:
        order = np.arange(table.shape[-1])
        order[[0, seat]] = seat, 0
        return table.swapaxes(0, seat)[..., order]

    return isinstance(table, np.ndarray) and all(np.array_equal(table, swapped(i)) for i in range(1, table.shape[-1]))


def _is_regular(table: Any) -> bool:
    """Symmetric, zero-sum or paying all alike, which a table read along the wrong axes hardly ever is."""
    known = isinstance(table, np.ndarray)
    return known and (is_symmetric(table) or not table.sum(-1).any() or bool((table == table[..., :1]).all()))


def _nfg_table(source: str | os.PathLike) -> np.ndarray:
    if isinstance(source, str) and source.split()[:1] == ["NFG"]:
        return parse_nfg(source, "the text")
    return parse_nfg(read_text(source, _FORMS), os.fspath(source))


def _numpy(values: Any) -> Any:
    return jnp if any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(values)) else np


def _array(values: Any, wanted: str) -> Any:
    try:
        with np.errstate(over="ignore"):
            return _numpy(values).array(values, np.float32)
    except (TypeError, ValueError, OverflowError):
        raise ConfigError(f"must be {wanted}; got {values!r}.") from None


def _checked(table: Any) -> Any:
    if sum(actions > 1 for actions in table.shape[:-1]) < 2 or not table.size:
        raise ConfigError(f"must give at least 2 players at least 2 actions each, but gives {list(table.shape[:-1])}.")
    if isinstance(table, np.ndarray) and not np.isfinite(table).all():
        cell = np.argwhere(~np.isfinite(table))[0, :-1].tolist()
        raise ConfigError(f"must all be finite in float32, but the actions {cell} pay {table[*cell].tolist()}.")
    return table
