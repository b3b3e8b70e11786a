"""Every tile that a game's sprites can make, and the tables that find a cell's tile."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import added_up, look_up
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.xla.fusion import materialise
from jaxmarl_social.envs.grid.pixels.art import Art, Sprite, blend, number_in
from jaxmarl_social.envs.grid.views import PLAYER_PLANES
from jaxmarl_social.envs.observation import TILE

MAX_TILES = 2**17
_LARGEST_TABLE = 2**16  # entries; layers share a table up to this size, so that most games need one look-up


class Slot(NamedTuple):
    """What one layer of the art can show instead of its scenery: one of some things, or perhaps a player."""

    things: tuple[int, ...]  # the bits of the planes for which each sprite stands; a later one wins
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
        for plane, outfit in self.art.legend.outfits.items():
            wears = (codes & codes.dtype.type(self.bits([plane])) > 0) & (players > 0)
            players = jnp.where(wears, 1 + 4 * self.players.index(outfit) + (players - 1) % 4, players)
        tiles = backdrops
        for slots, table in self._stages:
            indices = []
            for slot in slots:
                choice = jnp.zeros(codes.shape, jnp.int32)
                for number, bits in enumerate(np.array(slot.things, codes.dtype), 1):
                    choice = jnp.where(codes & bits == bits, number, choice)
                indices.append(
                    jnp.where(players > 0, len(slot.things) + players, choice) if slot.has_players else choice
                )
            for size, index in zip(table.shape[1:], indices, strict=True):
                tiles = tiles * size + index
            # Apart, the index is computed in vectors, and the look-up is a plain load.
            tiles = materialise(look_up(table.astype(np.int32).ravel(), materialise(tiles, games_axis=0)), games_axis=0)
        return tiles

    def codes_in(self, image: Array) -> Array:
        """`[rows, columns]`: the code of each tile of a view that this tileset drew, found by a checksum."""
        weights, sums, codes = self._checksums
        terms = (weight * image[y::TILE, x::TILE, channel] for (y, x, channel), weight in weights.items())
        return look_up(codes, jnp.searchsorted(sums, added_up(terms), method="scan_unrolled"))

    @functools.cached_property
    def _checksums(self) -> tuple[dict[tuple[Any, ...], np.uint32], np.ndarray, np.ndarray]:
        """The weights of as few of a tile's bytes as tell all codes apart, the sorted sums, and the code of each."""
        # Of equal tiles this keeps the first, which has the fewest things on it.
        first = list({tile.tobytes(): row for row, tile in reversed(list(enumerate(self.pixels)))}.values())
        tiles, codes, rng = self.pixels[first], self.codes[first], np.random.default_rng(0)
        weights: dict[tuple[Any, ...], np.uint32] = {}
        sums = np.zeros(len(tiles), np.uint32)
        while True:
            order = np.lexsort((codes, sums))
            clashes = np.flatnonzero((np.diff(sums[order]) == 0) & (np.diff(codes[order]) != 0))
            if not len(clashes):
                sums, rows = np.unique(sums, return_index=True)
                return weights, sums, codes[rows].astype(np.uint32)
            place = tuple(np.argwhere(tiles[order[clashes[0]]] != tiles[order[clashes[0] + 1]])[0].tolist())
            weights[place] = rng.integers(2**32, dtype=np.uint32)
            sums = np.sum([weight * tiles[:, *at] for at, weight in weights.items()], 0, np.uint32)

    def bits(self, planes: Iterable[str]) -> int:
        return sum(1 << self.planes.index(plane) for plane in set(planes))

    def code_of(self, sprite: Sprite, viewer: int = 1) -> int:
        """The bits of the planes that a sprite lights. Any player counts as another."""
        name, facing = sprite
        as_player = ["other", PLAYER_PLANES[2 + facing]] if self.art.legend.is_player(name) else []
        return self.bits(as_player + self.art.legend.planes_of(name, viewer))

    def without_hidden(self, codes: np.ndarray) -> np.ndarray:
        for plane, hidden in self.art.legend.hides.items():
            codes = np.where(codes & self.bits([plane]), codes & ~self.bits([hidden]), codes)
        return codes

    def _find_sceneries(self) -> None:
        legend, self.scenery_of = self.art.legend, {}
        self.sceneries: list[tuple[str, ...]] = []
        for letter, stack in self.art.stacks.items():
            bare = (legend.bare.get(name, name) for name in stack)
            still = (legend.frames[0] if name in legend.frames else name for name in bare)
            scenery = tuple(name for name in still if name not in legend.sprites.values())
            if scenery not in self.sceneries:
                frames = legend.frames if set(legend.frames) & set(scenery) else [""]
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
        self.players = list(dict.fromkeys([*as_seen, *as_viewer, *legend.outfits.values()]))
        self.as_seen, self.as_viewer = (np.array(list(map(self.players.index, x))) for x in (as_seen, as_viewer))

    def _choices(self, names: set[str]) -> tuple[Slot, list[tuple[str, int | None]]]:
        """The slot of a layer with these sprites, and its sprites with their facings. Things face north, as None."""
        things = {self.bits(planes): name for planes, name in self.art.legend.painted().items() if name in names}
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
        pixels: list[np.ndarray] = []
        codes, backdrops = [], []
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
