"""The players of a grid game: where they are, and how they move, leave the map and come back."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxmarl_social.core.arrays import look_up, short_sum
from jaxmarl_social.core.random import below
from jaxmarl_social.core.xla.fusion import materialise
from jaxmarl_social.envs.grid.geometry import (
    FORWARD,
    RIGHT,
    STEPS,
    TURN_LEFT,
    TURN_RIGHT,
    any_of,
    at,
    cells_at,
    check_array,
    count_of,
)
from jaxmarl_social.envs.grid.layout import FIRST_SPAWN, Layout
from jaxmarl_social.envs.grid.outcomes import Tally
from jaxmarl_social.envs.grid.rng import Rng

FOREVER = 2**30  # steps of a removal that outlasts any episode


class Players(NamedTuple):
    """What the engine knows of each seat. Every array is `[seats]`.

    Attributes:
        cells: the cell that it stands on, or `layout.size` while it is removed.
        headings: 0 to 3 for north, east, south and west.
        cooldowns: the steps until it can fire the game's first beam.
        absences: the steps until it is back on the map, and 0 while it is there.
        frozen: the number of coming steps in which it can neither move nor turn.
        tally: its rewards so far, which the engine keeps for the social outcomes.
    """

    cells: Array
    headings: Array
    cooldowns: Array
    absences: Array
    frozen: Array
    tally: Tally

    @property
    def present(self) -> Array:
        """Who is on the map."""
        return self.absences == 0

    @property
    def mobile(self) -> Array:
        """Who can move and turn."""
        return self.present & (self.frozen == 0)

    def stepping(self, actions: Array) -> Array:
        """Who tries to step. Ask before the move. In Melting Pot a blocked player enters its own cell again."""
        return self.mobile & (actions >= FORWARD) & (actions <= RIGHT)

    def freeze(self, who: Array, steps: ArrayLike) -> "Players":
        """Keeps `who` from moving and turning in the next `steps` moves."""
        return self._replace(frozen=jnp.where(who, steps, self.frozen))


def placed(layout: Layout, spawn_letters: str, rng: Rng, seats: int) -> Players:
    """The first seats start on the map's first-spawn cells, and the rest on ordinary ones."""
    first_spots = layout.cells(FIRST_SPAWN)
    early = min(len(first_spots), seats)
    cells = [
        look_up(spots, _distinct(rng.bits((count,)), len(spots), np.ones(count, bool)))
        for spots, count in [(first_spots, early), (layout.cells(spawn_letters), seats - early)]
        if count
    ]
    zeros = jnp.zeros(seats, jnp.int32)
    return Players(jnp.concatenate(cells), rng.integers(4, (seats,)), zeros, zeros, zeros, Tally.start(seats))


def moved(layout: Layout, turns: Array, players: Players, actions: Array, obstacles: Array | None) -> Players:
    """Each seat, in the order of `turns`, takes its step unless the cell is a wall, an obstacle or taken just then."""
    if obstacles is not None:
        check_array("obstacles", obstacles, "cell", layout.size)
    cells, headings = players.cells, players.headings
    actions = materialise(jnp.where(players.mobile, actions, 0))
    around, wanted = cells_at(layout, cells, headings, np.array(list(STEPS.values()))), cells
    for way, action in enumerate(STEPS):
        wanted = jnp.where(actions == action, around[:, way], wanted)
    blocked = wanted == layout.size if obstacles is None else at(obstacles, wanted, outside=True)
    cells, wanted, turns = materialise((cells, jnp.where(blocked, cells, wanted), turns))
    return players._replace(
        cells=materialise(jnp.where(_steps_succeed(cells, wanted, turns), wanted, cells)),
        headings=materialise((headings + (actions == TURN_RIGHT) + 3 * (actions == TURN_LEFT)) & 3),
        frozen=jnp.maximum(players.frozen - 1, 0),
    )


def arrivals(layout: Layout, spawn_letters: str, rng: Rng, players: Players) -> tuple[Array, Array]:
    """The seats' cells and headings, with each seat whose absence ends on a uniform free spawn cell."""
    spots, arriving = layout.cells(spawn_letters), players.absences == 1
    number_of = np.full(layout.size + 1, len(spots), np.int32)
    number_of[spots] = np.arange(len(spots))
    taken = look_up(number_of, players.cells)
    used = taken < len(spots)
    picks = _distinct(rng.bits(arriving.shape), len(spots) - count_of(used), arriving)
    # From a number among the free spots to one among them all.
    free_before = taken - count_of(taken < taken[:, None])
    picks += count_of(used & (free_before <= picks[:, None]))
    cells = jnp.where(arriving, look_up(spots, jnp.where(arriving, picks, 0)), players.cells)
    return cells, jnp.where(arriving, rng.integers(4, arriving.shape), players.headings)


def _steps_succeed(cells: Array, wanted: Array, turns: Array) -> Array:
    """Who gets to its `wanted` cell if the seats step in the order of `turns`, found without a loop over the turns.

    A cell goes to the first seat that asks for it after its occupant's turn, provided that the occupant gets away.
    So each seat succeeds, fails, or waits on one other seat, and each round doubles the length of the chains resolved.
    """
    seats = len(cells)
    succeeds, fails = seats, seats + 1
    wants_cell_of = wanted[:, None] == cells
    occupant = jnp.where(any_of(wants_cell_of), short_sum(wants_cell_of * np.arange(seats, dtype=np.int32)), succeeds)
    too_early = any_of(wants_cell_of & (turns[:, None] <= turns))
    waits_on = materialise(jnp.where(too_early, fails, occupant))
    beaten = any_of((wanted[:, None] == wanted) & (turns < turns[:, None]) & (waits_on != fails))
    waits_on = materialise(jnp.where(beaten, fails, waits_on))
    for _ in range((seats - 1).bit_length()):
        further = waits_on
        for seat in range(seats):
            further = jnp.where(waits_on == seat, waits_on[seat], further)
        waits_on = materialise(further)
    return waits_on == succeeds


def _distinct(words: Array, count: Array | int, drawing: Array | np.ndarray) -> Array:
    """Different uniform numbers below `count` for the seats that are `drawing`, from one random word each."""
    earlier = np.tri(len(words), k=-1, dtype=bool) & drawing
    picks = among_left = materialise(below(words, jnp.maximum(count - count_of(earlier), 1)))
    for seat in reversed(range(len(words) - 1)):  # Each number skips those drawn before it.
        picks += earlier[:, seat] & (picks >= among_left[seat])
    return materialise(picks)
