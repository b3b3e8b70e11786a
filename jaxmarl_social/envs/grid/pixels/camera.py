"""What each seat sees, as pixels."""

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxmarl_social.core.arrays import look_up
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.xla.fusion import computed_apart, materialise
from jaxmarl_social.envs.grid.geometry import Window, coordinates_at, scattered, viewed
from jaxmarl_social.envs.grid.layout import FLOOR, WALL, Layout, is_named
from jaxmarl_social.envs.grid.pixels import real_art
from jaxmarl_social.envs.grid.pixels.legends import LEGENDS
from jaxmarl_social.envs.grid.pixels.own_art import own_art
from jaxmarl_social.envs.grid.pixels.tiles import Tileset
from jaxmarl_social.envs.grid.players import Players
from jaxmarl_social.envs.grid.views import MAX_BITS, PLAYER_PLANES, Layer, code_bits, plane_codes, plane_names
from jaxmarl_social.envs.observation import TILE

if TYPE_CHECKING:
    from jaxmarl_social.envs.grid.game import GridGame


def camera_of(game: "GridGame", layout: Layout, tiles: str) -> "Camera":
    """The camera of a game that has this `layout`, with the tiles "own" or "melting_pot"."""
    layers = all_observed(game.layers)
    if (bits := code_bits(layers, game.num_agents)) > MAX_BITS:
        raise ConfigError(f"with their scenery the layers need {bits} bits a cell, and {MAX_BITS} fit.", "observe")
    with within("observe" if tiles == "own" else "tiles"):
        substrate = None if tiles == "own" else checked_substrate(game)
        tileset = _tileset(tuple(layers.items()), game.num_agents, substrate)
    return Camera(tileset, layers, layout, game.window, is_named(game.map, ["full"]))


def checked_substrate(game: "GridGame") -> str:
    """The game's name in Melting Pot, whose sprites must be able to show all that its players see."""
    if game.substrate not in LEGENDS:
        raise ConfigError(f"Melting Pot has no sprites for {type(game).__name__}, which is not one of its games.")
    drawn = LEGENDS[game.substrate].layers
    if others := {name for name, layer in game.layers.items() if layer.observed} - drawn | drawn - set(game.layers):
        raise ConfigError(
            f"{type(game).__name__} and Melting Pot's {game.substrate} differ in the layer {min(others)}."
        )
    return game.substrate


def all_observed(layers: Mapping[str, Layer]) -> dict[str, Layer]:
    """Pixels show the scenery too."""
    return {name: layer._replace(observed=True) for name, layer in layers.items()}


@functools.lru_cache(8)
def _tileset(layers: tuple[tuple[str, Layer], ...], seats: int, substrate: str | None) -> Tileset:
    """From the sprites of Melting Pot's `substrate`, or without one from our own."""
    art = real_art.real_art(substrate, seats) if substrate else own_art(dict(layers), seats)
    return Tileset(art, plane_names(dict(layers)), seats)


class Camera:
    """Turns the states of one game into pixels, and back into planes.

    Args:
        is_full_map: whether `layout` is the map that the art has, whose scenery it then takes cell by cell.
    """

    def __init__(
        self, tileset: Tileset, layers: Mapping[str, Layer], layout: Layout, window: Window, is_full_map: bool
    ) -> None:
        self.tileset, self.layers, self.layout, self.window = tileset, layers, layout, window
        self.is_viewer = (window.places == 0).all(-1)
        self._is_full_map = is_full_map

    def views(self, players: Players, contents: Mapping[str, Any], frames: Array | None) -> Array:
        """uint8 `[seats, height, width, 3]`. `frames` is `[cells]`, the frame of any animated scenery."""
        tileset, layout, headings = self.tileset, self.layout, players.headings[:, None, None]
        codes = plane_codes(layout, self.window, players, self.layers, contents, tileset.planes)

        def seen(values: Array) -> Array:
            places = self.window.places.reshape(-1, 2)
            in_view = viewed(layout, values, 0, players.cells, players.headings, places).reshape(codes.shape)
            return in_view * players.present[:, None, None]

        table, animated = self._backdrops()
        backdrops = materialise(look_up(table, players.cells, players.headings), games_axis=0).astype(jnp.int32)
        if frames is not None and animated.any():
            backdrops += 4 * seen(animated * frames).astype(jnp.int32)

        standing = scattered(layout, players.cells, 4 * (tileset.as_seen.astype(np.int32) + 1) + players.headings)
        standing = seen(standing.astype(jnp.int16)).astype(jnp.int32)
        others = jnp.where(standing > 0, (standing & ~3) - 3 + ((standing - headings) & 3), 0)
        viewers = 1 + 4 * tileset.as_viewer.astype(np.int32)[:, None, None]
        return self.pixels(backdrops, codes, jnp.where(self.is_viewer, viewers, others))

    def pixels(self, backdrops: Array, codes: Array, players: Array) -> Array:
        """The views whose cells, `[seats, rows, columns]` each, are as `Tileset.tiles_of` takes them."""
        tiles = materialise(self.tileset.tiles_of(backdrops, codes, players), games_axis=0)
        seats, rows, columns = tiles.shape
        # Each line of each tile goes straight to its place. It goes in words, as XLA copies short rows entry by entry.
        lines, in_tile = self.tileset.pixels.reshape(-1, 3 * TILE).view(np.uint32), np.arange(TILE, dtype=np.int32)
        words = computed_apart(lambda tiles: look_up(lines, tiles[:, :, None] * TILE + in_tile[:, None]), tiles)
        pixels = computed_apart(lambda words: lax.bitcast_convert_type(words, np.uint8), words.ravel())
        return pixels.reshape(seats, rows * TILE, columns * TILE, 3)

    def planes(self, image: Array) -> dict[str, Array]:
        """One seat's planes by name, from its pixels. What is covered by something else is not seen."""
        return self.unpacked(self.tileset.codes_in(image), image.any())

    def unpacked(self, codes: Array, present: Array) -> dict[str, Array]:
        """One seat's planes by name, from the codes of its tiles, in which it is just another player."""
        planes = {name: present & (codes >> bit & 1 > 0) for bit, name in enumerate(self.tileset.planes)}
        others = {name: planes[name] & ~self.is_viewer for name in PLAYER_PLANES}
        return planes | others | {"self": present & self.is_viewer}

    def _backdrops(self) -> tuple[np.ndarray, np.ndarray]:
        """The backdrops of the view from every cell and heading, and which cells are animated."""
        tileset, layout, places = self.tileset, self.layout, self.window.places
        picture, (top, left) = self._picture()
        sceneries = np.array([[tileset.scenery_of.get(letter, -1) for letter in row] for row in picture])
        sceneries[sceneries < 0] = tileset.scenery_of[tileset.art.legend.letters[FLOOR]]
        (height, width), (row, column) = sceneries.shape, coordinates_at(layout, places.reshape(-1, 2))
        row, column = row + top, column + left
        inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        seen = np.where(inside, sceneries[row.clip(0, height - 1), column.clip(0, width - 1)], tileset.outside)
        seen = np.concatenate([seen, np.full_like(seen[:1], tileset.blank)])
        is_animated = np.array([bool(set(names) & set(tileset.art.legend.frames)) for names in tileset.sceneries])
        animated = is_animated[sceneries[top : top + layout.shape[0], left : left + layout.shape[1]]].ravel()
        return (4 * seen + np.arange(4)[:, None]).astype(np.int16).reshape(-1, 4, *places.shape[:2]), animated

    def _picture(self) -> tuple[list[str], tuple[int, int]]:
        """The map in the art's letters with its outer wall, and the row and the column at which the layout begins."""
        art, layout = self.tileset.art, self.layout
        if self._is_full_map and art.legend.corner:
            return list(art.picture), art.legend.corner
        letters, walls = art.legend.letters, layout.where(WALL).reshape(layout.shape)
        rows = ["".join(letters.get(letter, letters[FLOOR]) for letter in row) for row in layout.rows]
        if layout.torus or (walls[[0, -1]].all() and walls[:, [0, -1]].all()):
            return rows, (0, 0)
        edge = letters[WALL] * (layout.shape[1] + 2)
        return [edge, *(letters[WALL] + row + letters[WALL] for row in rows), edge], (1, 1)
