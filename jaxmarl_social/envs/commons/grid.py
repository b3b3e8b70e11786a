"""Geometry on a map: neighbours, beams, spawning and turned views. A cell's number is `layout.size` off the map."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import look_up, short_sum
from jaxmarl_social.envs.commons.layout import WALL, Layout
from jaxmarl_social.envs.spaces import below

STAY, FORWARD, BACKWARD, LEFT, RIGHT, TURN_LEFT, TURN_RIGHT, ZAP, CLEAN = range(9)
# Places as (cells ahead, cells to the right).
STEPS = {FORWARD: (1, 0), BACKWARD: (-1, 0), LEFT: (0, -1), RIGHT: (0, 1)}
LANES = np.array([[(ahead + (side == 0), side) for ahead in range(3)] for side in (-1, 0, 1)])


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


def marked(layout: Layout, cells: Array, amounts: Array) -> Array:
    """`[cells]`: the sum of the `amounts` at `cells`. Those off the map are dropped."""
    return jnp.zeros(layout.size, amounts.dtype).at[cells.ravel()].add(amounts.ravel(), mode="drop")


def move_in_turn(layout: Layout, cells: Array, wanted: Array, turns: Array) -> Array:
    """Each seat, in the order of `turns`, goes to its `wanted` cell unless that is a wall or taken just then."""
    wanted = jnp.where(wanted == layout.size, cells, wanted)

    def move(turn: Array, cells: Array) -> Array:
        target = short_sum(jnp.where(turns == turn, wanted, 0))
        return jnp.where((turns == turn) & (short_sum((cells == target).astype(jnp.int32)) == 0), wanted, cells)

    return jax.lax.fori_loop(0, len(cells), move, cells)


def spawn(layout: Layout, character: str, cells: Array, arriving: Array, words: Array) -> Array:
    """Put each `arriving` seat on a uniform free cell of that kind, using its random word."""
    spots = np.flatnonzero(layout.where(character)).astype(np.int32)
    number_of = np.full(layout.size + 1, len(spots), np.int32)
    number_of[spots] = np.arange(len(spots))

    def place(seat: Array, taken: Array) -> Array:
        used = taken < len(spots)
        free_before = taken - short_sum((taken < taken[:, None]).astype(jnp.int32))
        pick = below(words[seat], jnp.maximum(len(spots) - short_sum(used.astype(jnp.int32)), 1))
        pick += short_sum((used & (free_before <= pick)).astype(jnp.int32))
        return jnp.where(arriving & (np.arange(len(cells)) == seat), pick, taken)

    taken = jax.lax.fori_loop(0, len(cells), place, look_up(number_of, cells))
    return jnp.where(arriving, look_up(np.append(spots, np.int32(layout.size)), taken), cells)


def beam(layout: Layout, lanes: Array, firing: Array, targets: Array) -> Array:
    """bool `[seats, 3, 3]`: the cells of `lanes` that are lit. A lane stops before a wall, and at its first target."""
    going, lit = jnp.broadcast_to(firing[:, None], lanes.shape[:2]), []
    for distance in range(lanes.shape[2]):
        lit.append(going & (lanes[..., distance] != layout.size))
        going = lit[-1] & ~targets[..., distance]
    return jnp.stack(lit, -1)


def neighbours(grid: Array) -> Array:
    """`[rows, columns]`: how many of the 12 cells within a distance of 2 are set."""
    (height, width), padded = grid.shape, jnp.pad(grid.astype(jnp.uint8), 2)
    shifts = [(r, c) for r in range(5) for c in range(5) if 0 < abs(r - 2) + abs(c - 2) <= 2]
    return sum((padded[r : r + height, c : c + width] for r, c in shifts), jnp.zeros((), jnp.uint8))
