"""Beams: their shape, their cooldown and what they hit."""

import functools
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.xla.fusion import materialise
from jaxmarl_social.envs.grid.geometry import any_of, at, cells_at, check_array, count_of, scattered
from jaxmarl_social.envs.grid.layout import Layout
from jaxmarl_social.envs.grid.players import Players


class Beam(NamedTuple):
    """The shape and the cooldown of a beam.

    Attributes:
        length: its centre lane covers the cells from 1 to `length` ahead.
        cooldown: the steps after a shot in which the seat cannot fire.
        wide: whether it also has a lane on either side, from beside the shooter to `length - 1` ahead.
    """

    length: int
    cooldown: int = 0
    wide: bool = True

    @property
    def places(self) -> np.ndarray:
        """`[lanes, length, 2]`: each cell of the beam as (cells ahead, cells to the right), nearest first."""
        if self.length < 1:
            raise ConfigError(f"a beam needs a length of at least 1, got {self.length}.")
        sides = (-1, 0, 1) if self.wide else (0,)
        return np.array([[(ahead + (side == 0), side) for ahead in range(self.length)] for side in sides])

    def trigger(self, pressed: Array, cooldowns: Array, present: Array) -> tuple[Array, Array]:
        """Who fires, and the next cooldowns, which stand still while a seat is not `present`."""
        firing = pressed & present & (cooldowns == 0)
        return firing, jnp.where(firing, self.cooldown, jnp.maximum(cooldowns - present, 0))

    def readiness(self, cooldowns: Array) -> Array:
        """0 just after a shot, rising to 1 when the seat can fire."""
        return 1 - cooldowns / max(self.cooldown, 1)


class Shot:
    """Where all the seats' beams went in one step. `GridGame.shoot` makes it.

    Attributes:
        cells: `[seats, lanes, length]`, the cells in the way of each seat's beam.
        reached: bool of the same shape, those that the beam got to, including any that stopped it.
    """

    def __init__(
        self, layout: Layout, beam: Beam, players: Players, firing: Array, stops: Array | None, through_players: bool
    ) -> None:
        check_array("firing", firing, "seat", len(players.cells))
        if stops is not None:
            check_array("stops", stops, "cell", layout.size)
        self._layout, self._players, self._stops = layout, players, stops
        self.cells = materialise(cells_at(layout, players.cells, players.headings, beam.places))
        self._player_stops = jnp.zeros(self.cells.shape, bool)
        if not through_players:
            self._player_stops = materialise(any_of(self.cells[..., None] == players.cells))
        stopping = self._player_stops if stops is None else self._player_stops | at(stops, self.cells)
        going, reached = firing[:, None], []
        for distance in range(beam.length):
            reached.append(going & (self.cells[..., distance] != layout.size))
            going = reached[-1] & ~stopping[..., distance]
        self.reached = materialise(jnp.stack(reached, -1))

    @functools.cached_property
    def hits(self) -> Array:
        """bool `[seats, seats]`: whether the row's beam hit the column's player."""
        cells = self._by_seat(jnp.where(self.reached, self.cells, -1))
        return materialise(any_of(cells[..., None] == self._players.cells, axis=1))

    @property
    def players_hit(self) -> Array:
        """bool `[seats]`: who was hit."""
        return any_of(self.hits, axis=0)

    @functools.cached_property
    def cell_hits(self) -> Array:
        """uint8 `[cells]`: how many beams reached each cell."""
        return scattered(self._layout, self.cells, self.reached.astype(jnp.uint8))

    @property
    def lit(self) -> Array:
        """bool `[cells]`: where a beam is seen, which is not on whatever stopped it."""
        lit = scattered(self._layout, self.cells, (self.reached & ~self._player_stops).astype(jnp.uint8)) > 0
        return lit if self._stops is None else lit & ~self._stops

    def count(self, things: Array | np.ndarray) -> Array:
        """`[seats]`: how many cells of the bool `[cells]` each seat's beam reached."""
        check_array("things", things, "cell", self._layout.size)
        return count_of(self._by_seat(self.reached & at(things, self.cells)))

    def _by_seat(self, x: Array) -> Array:
        return x.reshape(len(x), -1)
