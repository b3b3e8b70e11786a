"""Sprites, what they stand for in a game, and how they are painted over each other."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from jaxmarl_social.envs.observation import TILE

Sprite = tuple[str, int]  # its name, and its facing as the viewer sees it: 0 to 3 for away, right, towards and left


class Legend(NamedTuple):
    """What the sprites and the map of an `Art` stand for. In a sprite's name, `{}` is a player's number, from 1.

    Attributes:
        sprites: the sprite of each of the game's layers, or of several in one cell, as in "ripe+red". If it has an
            owner, the last of those is the owned layer.
        also_seen: for a layer, a pattern of further sprites that mean it. They are not painted for it.
        hides: for a layer, another that is never in the same cell, although its sprite is.
        player: the sprite of a player.
        viewer: the sprite in which a player sees itself, if that is another.
        other: the sprite in which it sees the others, if they all look alike.
        outfits: for a worn layer, the sprite that takes the place of its wearer's.
        wall: a pattern of the sprites that are walls.
        outside: the sprites beyond the map. Without any it is black.
        bare: for the sprite of a layer that is part of the map's scenery, what is left when it has gone.
        frames: the sprites through which animated scenery cycles.
        letters: for a letter of our maps, the letter with the same scenery. The default is that of the floor, ".".
        corner: the row and the column at which our full map begins in the art's map. None if they differ.
    """

    sprites: Mapping[str, str]
    also_seen: Mapping[str, str] = {}
    hides: Mapping[str, str] = {}
    player: str = "Avatar{}"
    viewer: str | None = None
    other: str | None = None
    outfits: Mapping[str, str] = {}
    wall: str = "Wall"
    outside: tuple[str, ...] = ()
    bare: Mapping[str, str] = {}
    frames: tuple[str, ...] = ()
    letters: Mapping[str, str] = {".": " ", "W": "W"}
    corner: tuple[int, int] | None = (1, 1)

    @property
    def has_owners(self) -> bool:
        return any("{}" in sprite for sprite in self.sprites.values())

    @property
    def layers(self) -> set[str]:
        return {layer for key in self.sprites for layer in key.split("+")} | {*self.also_seen, *self.outfits}

    @property
    def stand_ins(self) -> tuple[str, ...]:
        """The sprites that a view can show in the place of a player's own."""
        return tuple(dict.fromkeys(filter(None, [self.viewer, self.other, *self.outfits.values()])))

    def painted(self) -> dict[tuple[str, ...], str]:
        """The sprite for each set of planes. The viewer's things are player 1's, and all others are player 2's."""
        painted = {}
        for key, sprite in self.sprites.items():
            *others, last = key.split("+")
            if "{}" in sprite:
                painted[(*others, f"my_{last}")], painted[(*others, f"their_{last}")] = map(sprite.format, (1, 2))
            else:
                painted[(*others, last)] = sprite
        return painted

    def as_painted(self, name: str, viewer: int) -> str | None:
        """The sprite that we paint in place of one that the viewer of that number sees, if we paint any."""
        for template in (*self.sprites.values(), *([self.player] if self.has_owners and not self.viewer else [])):
            if (owner := number_in(name, template)) is not None:
                return template.format(1 if owner == viewer else 2)
        if self.is_player(name) or name in self.sprites.values():
            return name
        return next((self.sprites.get(x) for x, pattern in self.also_seen.items() if re.fullmatch(pattern, name)), None)

    def is_wall(self, name: str) -> bool:
        return bool(re.fullmatch(self.wall, name))

    def is_player(self, name: str) -> bool:
        return name in self.stand_ins or number_in(name, self.player) is not None

    def planes_of(self, name: str, viewer: int) -> list[str]:
        """The planes of things that a sprite lights, for the viewer of that number."""
        planes = ["wall"] if self.is_wall(name) else []
        for key, sprite in {**self.sprites, **self.outfits}.items():
            *others, last = key.split("+")
            if name == sprite:
                planes += [*others, last]
            elif (owner := number_in(name, sprite)) is not None:  # The owned layer's own sprite says whose a cell is.
                planes += others or [f"my_{last}" if owner == viewer else f"their_{last}"]
        return planes + [layer for layer, pattern in self.also_seen.items() if re.fullmatch(pattern, name)]


class Art(NamedTuple):
    """The sprites of one game.

    Attributes:
        images: by name, RGBA uint8 `[facings, 8, 8, 4]`.
        layers: the names of the sprites in each layer, bottom first. A cell shows at most one sprite of a layer.
        picture: the rows of the game's full map, in the art's own letters.
        stacks: the sprites that each of those letters shows at the start.
    """

    legend: Legend
    images: Mapping[str, np.ndarray]
    layers: tuple[tuple[str, ...], ...]
    picture: tuple[str, ...]
    stacks: Mapping[str, tuple[str, ...]]

    def paint(self, sprites: Iterable[Sprite]) -> np.ndarray:
        """One tile, from its sprites in the order of their layers."""
        tile = np.zeros((TILE, TILE, 3), np.uint8)
        for name, facing in sprites:
            tile = blend(tile, self.images[name][facing])
        return tile


def blend(below: np.ndarray, image: np.ndarray) -> np.ndarray:
    """The RGBA `image` over the RGB `below`, rounded to the nearest as Melting Pot's engine does."""
    alpha = image[..., 3:].astype(np.uint16)
    return ((alpha * image[..., :3] + (255 - alpha) * below + 127) // 255).astype(np.uint8)


def number_in(name: str, template: str) -> int | None:
    """The number that stands in `name` where `template` has `{}`."""
    if "{}" not in template:
        return None
    found = re.fullmatch(template.format(r"(\d+)"), name)
    return int(found[1]) if found else None


def as_tiles(image: np.ndarray) -> np.ndarray:
    """`[..., height, width, 3]` as `[..., rows, columns, 8, 8, 3]`. It takes JAX's arrays too."""
    *batch, height, width, _ = image.shape
    return image.reshape(*batch, height // TILE, TILE, width // TILE, TILE, 3).swapaxes(-4, -3)
