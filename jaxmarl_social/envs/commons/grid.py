"""Geometry on a map: neighbours, beams, spawning and turned views. A cell's number is `layout.size` off the map."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import added_up, look_up, short_sum
from jaxmarl_social.core.random import below
from jaxmarl_social.core.xla.backend import on_cpu
from jaxmarl_social.core.xla.fusion import materialise
from jaxmarl_social.envs.commons.layout import SPAWN, WALL, Layout

STAY, FORWARD, BACKWARD, LEFT, RIGHT, TURN_LEFT, TURN_RIGHT, ZAP, CLEAN = range(9)
# Places as (cells ahead, cells to the right).
STEPS = {FORWARD: (1, 0), BACKWARD: (-1, 0), LEFT: (0, -1), RIGHT: (0, 1)}
LANES = np.array([[(ahead + (side == 0), side) for ahead in range(3)] for side in (-1, 0, 1)])
NEIGHBOURHOOD = [(down, right) for down in range(-2, 3) for right in range(-2, 3) if 0 < abs(down) + abs(right) <= 2]


class Window(NamedTuple):
    """How far a seat sees."""

    ahead: int
    behind: int
    side: int

    @property
    def places(self) -> np.ndarray:
        """`[rows, columns, 2]`, with the furthest row first."""
        rows, columns = np.arange(self.ahead, -self.behind - 1, -1), np.arange(-self.side, self.side + 1)
        return np.stack(np.meshgrid(rows, columns, indexing="ij"), -1)


def cells_at(layout: Layout, cells: Array, headings: Array, places: np.ndarray) -> Array:
    """`[seats, ...]`: the cells at `places`, `[..., 2]`, from each seat. Walls count as off the map.

    It reads a table of every cell and heading, as whole rows are the only gather that is fast on a CPU.
    """
    (height, width), (ahead, right) = layout.shape, places.reshape(-1, 2).T
    row, column = np.divmod(np.arange(layout.size)[:, None, None], width)
    # North, east, south and west.
    row, column = row + np.stack([-ahead, right, ahead, -right]), column + np.stack([right, ahead, -right, -ahead])
    table = np.where((row >= 0) & (row < height) & (column >= 0) & (column < width), row * width + column, layout.size)
    table = np.where(np.append(layout.where(WALL), True)[table], layout.size, table)
    table = np.concatenate([table, np.full_like(table[:1], layout.size)]).astype(np.int32)
    return look_up(table, cells, headings).reshape(len(cells), *places.shape[:-1])


def at(grid: Array, cells: Array, outside: int | bool = False) -> Array:
    """`grid[cells]`, with `outside` off the map."""
    return look_up(jnp.append(grid, jnp.asarray(outside, grid.dtype)), cells)


def among(places: Array, cells: Array) -> Array:
    """Whether each of `places` is one of the `cells`, `[seats]`."""
    return functools.reduce(jnp.logical_or, (places == cell for cell in cells))


def marked(layout: Layout, cells: Array, amounts: Array) -> Array:
    """`[cells]`: the sum of the `amounts` at `cells`. Those off the map are dropped."""
    return jnp.zeros(layout.size, amounts.dtype).at[cells.ravel()].add(amounts.ravel(), mode="drop")


def move_in_turn(layout: Layout, cells: Array, wanted: Array, turns: Array) -> Array:
    """Each seat, in the order of `turns`, goes to its `wanted` cell unless that is a wall or taken just then."""
    wanted = jnp.where(wanted == layout.size, cells, wanted)

    def move(turn: Array, cells: Array) -> Array:
        target = short_sum(jnp.where(turns == turn, wanted, 0))
        return jnp.where((turns == turn) & (_count(cells == target) == 0), wanted, cells)

    return materialise(jax.lax.fori_loop(0, len(cells), move, cells, unroll=not on_cpu()))


def spawn(layout: Layout, cells: Array, arriving: Array, words: Array) -> Array:
    """Put each `arriving` seat on a uniform free spawn cell, using its random word."""
    spots = layout.cells(SPAWN)
    number_of = np.full(layout.size + 1, len(spots), np.int32)
    number_of[spots] = np.arange(len(spots))
    taken = look_up(number_of, cells)
    used = taken < len(spots)
    picks = distinct(words, len(spots) - _count(used), arriving)
    # From a number among the free spots to one among them all.
    free_before = taken - _count(taken < taken[:, None])
    picks += _count(used & (free_before <= picks[:, None]))
    return jnp.where(arriving, look_up(spots, jnp.where(arriving, picks, 0)), cells)


def distinct(words: Array, count: Array | int, drawing: Array | np.ndarray) -> Array:
    """Different uniform numbers below `count` for the seats that are `drawing`, from one random word each."""
    earlier = np.tri(len(words), k=-1, dtype=bool) & drawing
    picks = among_left = materialise(below(words, jnp.maximum(count - _count(earlier), 1)))
    for seat in reversed(range(len(words) - 1)):  # Each number skips those drawn before it.
        picks += earlier[:, seat] & (picks >= among_left[seat])
    return materialise(picks)


def beam(layout: Layout, lanes: Array, firing: Array, targets: Array) -> Array:
    """bool `[seats, 3, 3]`: the cells of `lanes` that are lit. A lane stops before a wall, and at its first target."""
    going, lit = jnp.broadcast_to(firing[:, None], lanes.shape[:2]), []
    for distance in range(lanes.shape[2]):
        lit.append(going & (lanes[..., distance] != layout.size))
        going = lit[-1] & ~targets[..., distance]
    return materialise(jnp.stack(lit, -1))


def neighbours(grid: Array) -> Array:
    """`[rows, columns]`: how many of the 12 cells within a distance of 2 are set."""
    width, flat = grid.shape[1], grid.astype(jnp.uint8).ravel()
    # On the flat map, so that a CPU's vectors run on over the ends of the rows.
    padded, column = jnp.pad(flat, 2 * width + 2), np.arange(grid.size) % width

    def shifted(down: int, right: int) -> Array:
        start = (2 + down) * width + 2 + right
        return padded[start : start + grid.size] * ((column + right >= 0) & (column + right < width))

    return added_up(shifted(*shift) for shift in NEIGHBOURHOOD).reshape(grid.shape)


def _count(flags: Array | np.ndarray) -> Array:
    return short_sum(jnp.asarray(flags, jnp.int32))
