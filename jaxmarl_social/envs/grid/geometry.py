"""Places on a map, and reading and writing arrays of cells."""

import functools
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxmarl_social.core.arrays import added_up, look_up, short_sum
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.xla.fusion import materialise
from jaxmarl_social.envs.grid.layout import WALL, Layout

MOVES = ("stay", "forward", "backward", "step_left", "step_right", "turn_left", "turn_right")
STAY, FORWARD, BACKWARD, LEFT, RIGHT, TURN_LEFT, TURN_RIGHT = range(len(MOVES))
# A place is (cells ahead, cells to the right) of a player.
STEPS = {FORWARD: (1, 0), BACKWARD: (-1, 0), LEFT: (0, -1), RIGHT: (0, 1)}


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


def check_array(name: str, array: Array | np.ndarray, each: str, size: int, dtype: type = np.bool_) -> None:
    """Refuses what a game's rules hand over in another form, as the engine would misread it without an error."""
    wanted = f"{'bool' if dtype is np.bool_ else 'a signed int'} [{size}], with an entry for each {each}"
    if not hasattr(array, "dtype"):
        raise ConfigError(f"must be {wanted}; got {type(array).__name__}.", name)
    if array.shape != (size,) or not np.issubdtype(array.dtype, dtype):
        raise ConfigError(f"must be {wanted}; got {array.dtype} {list(array.shape)}.", name)


def coordinates_at(layout: Layout, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the columns of `places`, `[count, 2]`, from every cell and heading: `[cells, 4, count]` each."""
    (height, width), (ahead, right) = layout.shape, places.T
    row, column = np.divmod(np.arange(layout.size)[:, None, None], width)
    # North, east, south and west.
    row, column = row + np.stack([-ahead, right, ahead, -right]), column + np.stack([right, ahead, -right, -ahead])
    return (row % height, column % width) if layout.torus else (row, column)


def cells_at(layout: Layout, cells: Array, headings: Array, places: np.ndarray) -> Array:
    """`[seats, ...]`: the cells at `places`, `[..., 2]`, from each seat. Walls count as off the map.

    It reads a table of every cell and heading, as whole rows are the only gather that is fast on a CPU.
    """
    (height, width), (row, column) = layout.shape, coordinates_at(layout, places.reshape(-1, 2))
    table = np.where((row >= 0) & (row < height) & (column >= 0) & (column < width), row * width + column, layout.size)
    table = np.where(np.append(layout.where(WALL), True)[table], layout.size, table)
    table = np.concatenate([table, np.full_like(table[:1], layout.size)]).astype(np.int32)
    return look_up(table, cells, headings).reshape(len(cells), *places.shape[:-1])


def viewed(layout: Layout, values: Array, wall: ArrayLike, cells: Array, headings: Array, places: np.ndarray) -> Array:
    """`[seats, count]`: the `values`, `[cells]`, at `places`, `[count, 2]`, from each seat. Off the map is `wall`.

    On a padded map a view has the same offsets from every cell. A table as in `cells_at` would not fit a CPU's cache.
    """
    (height, width), (ahead, right), margin = layout.shape, places.T, int(np.abs(places).max())
    values = materialise(jnp.where(layout.where(WALL), wall, values), games_axis=0).reshape(height, width)
    if layout.torus:
        padded = jnp.pad(values, margin, mode="wrap")
    else:  # One row's left margin is also the right margin of the row before it.
        padded = lax.pad(values, jnp.asarray(wall, values.dtype), [(margin, margin + 1, 0), (margin, 0, 0)])
    stride, cells = padded.shape[1], jnp.minimum(cells, layout.size - 1)
    starts = materialise(cells + cells // width * (stride - width) + margin * (stride + 1), games_axis=0)
    offsets = np.stack([-ahead, right, ahead, -right]) * stride + np.stack([right, ahead, -right, -ahead])
    index = starts[:, None] + look_up(offsets.astype(np.int32), headings)
    return materialise(look_up(materialise(padded, games_axis=0).ravel(), index), games_axis=0)


def at(grid: Array | np.ndarray, cells: Array, outside: float = 0) -> Array:
    """`grid[cells]`, with `outside` off the map."""
    if grid.ndim != 1:
        raise ConfigError(f"must have one axis, with the cells row by row; got the shape {list(grid.shape)}.", "grid")
    inside = look_up(grid, jnp.minimum(cells, len(grid) - 1))
    return jnp.where(cells < len(grid), inside, jnp.asarray(outside, grid.dtype))


def scattered(layout: Layout, cells: Array, amounts: Array | np.ndarray) -> Array:
    """`[cells]`: the sum of the `amounts` at `cells`. Those off the map are dropped."""
    return jnp.zeros(layout.size, amounts.dtype).at[cells.ravel()].add(amounts.ravel(), mode="drop")


def any_of(flags: Array, axis: int = -1) -> Array:
    """`flags.any(axis)` by slices, because XLA's CPU reductions are slow over a few entries."""
    return functools.reduce(jnp.logical_or, jnp.unstack(flags, axis=axis))


def count_of(flags: Array | np.ndarray, axis: int = -1) -> Array:
    """`flags.sum(axis)`, as in `any_of`."""
    return short_sum(jnp.asarray(flags, jnp.int32), axis)


def total(flags: Array) -> Array:
    """`flags.sum(-1)` over many cells. Adding rows of 32 first fills a CPU's vectors."""
    padded = jnp.pad(flags, [(0, 0)] * (flags.ndim - 1) + [(0, -flags.shape[-1] % 32)])
    rows = padded.reshape(*flags.shape[:-1], -1, 32)
    if rows.shape[-2] > 64:  # Too many to write out.
        return flags.sum(-1, dtype=jnp.int32)
    return materialise(short_sum(rows.astype(jnp.uint8), -2), games_axis=0).sum(-1, dtype=jnp.int32)


def disc(radius: float) -> list[tuple[int, int]]:
    """The other cells within a Euclidean distance, as (rows down, columns to the right)."""
    reach = range(-int(radius), int(radius) + 1)
    return [(down, right) for down in reach for right in reach if 0 < down**2 + right**2 <= radius**2]


def neighbours(grid: Array, radius: float, torus: bool = False) -> Array:
    """`[rows, columns]`: how many other cells within a Euclidean distance are set."""
    shifts = disc(radius)
    counts = grid.astype(np.min_scalar_type(len(shifts)))
    if torus:
        return added_up(jnp.roll(counts, shift, (0, 1)) for shift in shifts)
    # On the flat map, so that a CPU's vectors run on over the ends of the rows.
    width = grid.shape[1]
    margin = int(radius) * (width + 1)
    padded, column = jnp.pad(counts.ravel(), margin), np.arange(grid.size) % width

    def shifted(down: int, right: int) -> Array:
        start = margin + down * width + right
        return padded[start : start + grid.size] * ((column + right >= 0) & (column + right < width))

    return added_up(shifted(*shift) for shift in shifts).reshape(grid.shape)
