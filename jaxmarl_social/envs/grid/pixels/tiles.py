"""Every tile that a game's sprites can make, and the tables that find a cell's tile."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import look_up
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.grid.pixels.art import Art, Sprite, as_tiles, blend, number_in
from jaxmarl_social.envs.grid.views import PLAYER_PLANES
from jaxmarl_social.envs.observation import TILE

MAX_TILES = 2**17
_LARGEST_TABLE = 2**16  # entries; layers share a table up to this size, so that most games need one look-up


class Slot(NamedTuple):
    """What one layer of the art can show instead of its scenery: one of some planes' sprites, or perhaps a player."""

    planes: tuple[str, ...]
    has_players: bool


class Tileset:
    """The tiles of an `Art` for a game with these `planes`, its scenery included, and this many seats.

    A cell's tile follows from its backdrop, which is its scenery and the viewer's heading, from the bits of its planes
    and from the player on it. Tiles are painted layer by layer, and those that come out alike are kept once.

    Attributes:
        sceneries: the stacks of sprites that never move. Scenery i has the backdrops from 4 i to 4 i + 3.
        scenery_of: the first scenery of each of the art's letters. An animated one is followed by its other frames.
        outside: the scenery beyond the map.
        blank: the scenery that a removed player sees everywhere.
        as_seen: `[seats]`, the index into `players` of the sprite in which the others see each seat.
        as_viewer: the same for the sprite in which it sees itself.
        pixels: uint8 `[tiles, 8, 8, 3]`.
        codes: `[tiles]`, the bits of the planes that each tile shows.
    """

    def __init__(self, art: Art, planes: Sequence[str], seats: int) -> None:
        self.art, self.planes = art, tuple(planes)
        self._find_sceneries()
        self._dress(seats)
        backdrops = np.arange(4 * len(self.sceneries))
        self.pixels = np.zeros((len(backdrops), TILE, TILE, 3), np.uint8)
        self.codes = np.where(backdrops // 4 == self.outside, self.bits(["wall"]), 0)
        self._backdrops, table = backdrops, backdrops
        self._stages: list[tuple[list[Slot], np.ndarray]] = []
        slots: list[Slot] = []
        painted: set[str] = set()
        for layer in art.layers:
            slot, choices = self._choices(set(layer) - painted)
            painted |= set(layer)
            if table.size * (1 + len(choices)) > _LARGEST_TABLE:
                self._stages.append((slots, table))
                slots, table = [], np.arange(len(self.pixels))
            following = self._paint_layer(layer, choices)
            table = following[table] if choices else following[table, 0]
            slots += [slot] if choices else []
        self._stages.append((slots, table))
        self.codes = self.without_hidden(self.codes)

    def tiles_of(self, backdrops: Array, codes: Array, players: Array) -> Array:
        """The cells' tiles. `players` is 0 for none, and otherwise 1 + 4 x its sprite's index + its facing."""
        tiles = backdrops
        for slots, table in self._stages:
            indices = []
            for slot in slots:
                choice = jnp.zeros(codes.shape, jnp.int32)
                for number, plane in enumerate(slot.planes, 1):
                    choice = jnp.where(codes & codes.dtype.type(self.bits([plane])), number, choice)
                indices.append(
                    jnp.where(players > 0, len(slot.planes) + players, choice) if slot.has_players else choice
                )
            tiles = look_up(table.astype(np.int32), tiles, *indices)
        return tiles

    def codes_in(self, image: Array) -> Array:
        """`[rows, columns]`: the code of each tile of a view that this tileset drew, found by a checksum."""
        weights = np.random.default_rng(0).integers(2**32, size=(TILE, TILE, 3), dtype=np.uint32)
        # Of equal tiles `unique` keeps the first, which has the fewest things on it.
        sums, first = np.unique((self.pixels * weights).sum((1, 2, 3), np.uint32), return_index=True)
        seen = (as_tiles(image).astype(np.uint32) * weights).sum((-3, -2, -1), np.uint32)  # type: ignore[arg-type]
        return jnp.asarray(self.codes[first].astype(np.uint32))[jnp.searchsorted(sums, seen)]

    def bits(self, planes: Iterable[str]) -> int:
        return sum(1 << self.planes.index(plane) for plane in set(planes))

    def code_of(self, sprite: Sprite, viewer: int = 1) -> int:
        """The bits of the planes that a sprite lights. Any player counts as another."""
        name, facing = sprite
        if self.art.legend.is_player(name):
            return self.bits(["other", PLAYER_PLANES[2 + facing]])
        return self.bits(self.art.legend.planes_of(name, viewer))

    def without_hidden(self, codes: np.ndarray) -> np.ndarray:
        for plane, hidden in self.art.legend.hides.items():
            codes = np.where(codes & self.bits([plane]), codes & ~self.bits([hidden]), codes)
        return codes

    def _find_sceneries(self) -> None:
        legend, self.scenery_of = self.art.legend, {}
        self.sceneries: list[tuple[str, ...]] = []
        for letter, stack in self.art.stacks.items():
            bare = (legend.bare.get(name, name) for name in stack)
            scenery = tuple(name for name in bare if name not in legend.sprites.values())
            if scenery not in self.sceneries:
                frames = legend.frames if set(legend.frames) & set(scenery) else [None]
                self.sceneries += [tuple(frame if x in legend.frames else x for x in scenery) for frame in frames]
            self.scenery_of[letter] = self.sceneries.index(scenery)
        self.outside, self.blank = len(self.sceneries), len(self.sceneries) + 1
        self.sceneries += [legend.outside, ()]

    def _dress(self, seats: int) -> None:
        """Planes say only whose a thing is, mine or theirs. So where sprites have owners, the viewer is player 1."""
        legend = self.art.legend
        colours = sum(number_in(name, legend.player) is not None for name in self.art.images)
        worn = [legend.player.format(seat % colours + 1) for seat in range(seats)]
        as_seen = [legend.other or name for name in worn]
        as_viewer = [legend.viewer or name for name in worn]
        if legend.has_owners and not legend.viewer:
            as_seen, as_viewer = [legend.player.format(2)] * seats, [legend.player.format(1)] * seats
        self.players = list(dict.fromkeys(as_seen + as_viewer))
        self.as_seen, self.as_viewer = (np.array(list(map(self.players.index, x))) for x in (as_seen, as_viewer))

    def _choices(self, names: set[str]) -> tuple[Slot, list[tuple[str, int | None]]]:
        """The slot of a layer with these sprites, and its sprites with their facings. Things face north, as None."""
        things = {}
        for layer, sprite in self.art.legend.sprites.items():
            owned = {f"my_{layer}": sprite.format(1), f"their_{layer}": sprite.format(2)}
            things |= owned if "{}" in sprite else {layer: sprite}
        things = {plane: sprite for plane, sprite in things.items() if sprite in names}
        choices: list[tuple[str, int | None]] = [(sprite, None) for sprite in things.values()]
        if has_players := self.players[0] in names:
            choices += [(name, facing) for name in self.players for facing in range(4)]
        return Slot(tuple(things), has_players), choices

    def _paint_layer(self, layer: Sequence[str], choices: Sequence[tuple[str, int | None]]) -> np.ndarray:
        """Paints every choice over every tile so far, and returns `[tiles, 1 + choices]`, the tiles that come of it."""
        if len(self.pixels) * (1 + len(choices)) > 8 * MAX_TILES or len(self.pixels) > MAX_TILES:
            raise ConfigError(
                f"the layers make over {MAX_TILES:,} different tiles. Give fewer of them sizes of their own."
            )
        following = np.zeros((len(self.pixels), 1 + len(choices)), int)
        pixels, codes, backdrops = [], [], []
        for backdrop in range(4 * len(self.sceneries)):
            (scenery, heading), rows = divmod(backdrop, 4), np.flatnonzero(self._backdrops == backdrop)
            names, north = self.sceneries[scenery], -heading % 4
            usual = [(name, north) for name in names if name in layer]
            stacks = [usual]
            if scenery < self.outside and not any(map(self.art.legend.is_wall, names)):
                stacks += [[(name, north if facing is None else facing)] for name, facing in choices]
            number_of: dict[bytes, int] = {}
            for column, stack in enumerate(stacks):
                tiles, code = self.pixels[rows], 0
                for name, facing in stack:
                    tiles, code = blend(tiles, self.art.images[name][facing]), code | self.code_of((name, facing))
                for row, tile in zip(rows.tolist(), tiles, strict=True):
                    following[row, column] = number = number_of.setdefault(tile.tobytes(), len(pixels))
                    if number == len(pixels):
                        pixels.append(tile)
                        codes.append(self.codes[row] | code)
                        backdrops.append(backdrop)
            following[rows, len(stacks) :] = following[rows, :1]  # Nothing is ever on a wall.
        self.pixels, self.codes, self._backdrops = np.array(pixels), np.array(codes), np.array(backdrops)
        return following
