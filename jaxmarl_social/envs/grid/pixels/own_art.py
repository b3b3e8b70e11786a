"""Our own sprites, which follow from a game's layers as its drawing does."""

from collections.abc import Mapping

import numpy as np

from jaxmarl_social.envs.canvas import INK, SEAT_COLOURS
from jaxmarl_social.envs.grid.drawing import GROUND
from jaxmarl_social.envs.grid.layout import FLOOR, WALL
from jaxmarl_social.envs.grid.pixels.art import Art, Legend
from jaxmarl_social.envs.grid.views import Layer
from jaxmarl_social.envs.observation import TILE

VIEWER, RIVAL = "#0a28e6", "#e6280a"  # the viewer and what it owns; what any other player owns
# A player that faces up: its body, and its white nose.
PLAYER = np.array(
    [
        list(row)
        for row in ("........", "...oo...", "..#oo#..", ".######.", ".######.", ".######.", ".##..##.", "........")
    ]
)


def own_art(layers: Mapping[str, Layer], seats: int) -> Art:
    """A thing is a square of its layer's colour and size, and what is worn is a badge in a corner.

    Worn layers of one size share a corner. The names of our other sprites have a colon, which keeps them apart.
    """
    players = {f":player{seat + 1}": _player(colour) for seat, colour in enumerate(SEAT_COLOURS[:seats])}
    badge_sizes = sorted({layer.size for layer in layers.values() if layer.kind == "worn"})
    below: list[dict[str, np.ndarray]] = [{":floor": _square(_rgb(GROUND), 1), ":wall": _square(_rgb(INK), 1)}]
    above = [players | {":viewer": _player(VIEWER)}]
    for name, layer in layers.items():
        if layer.kind == "worn":
            above.append({name: _badge(layer.colour, badge_sizes.index(layer.size))})
        elif layer.kind == "owned":
            shades = [(2 * _rgb(owner) + _rgb(layer.colour)) // 3 for owner in (VIEWER, RIVAL)]
            below.append({f"{name}:{number}": _square(shade, layer.size) for number, shade in enumerate(shades, 1)})
        else:
            below.append({name: _square(_rgb(layer.colour), layer.size)})
    legend = Legend(
        sprites={name: f"{name}:{{}}" if layer.kind == "owned" else name for name, layer in layers.items()},
        player=":player{}",
        viewer=":viewer",
        wall=":wall",
        outside=(":wall",),
        letters={FLOOR: FLOOR, WALL: WALL},
        corner=None,
    )
    images = {name: image for layer in below + above for name, image in layer.items()}
    return Art(legend, images, tuple(map(tuple, below + above)), (), {FLOOR: (":floor",), WALL: (":wall",)})


def _rgb(colour: str) -> np.ndarray:
    return np.array(list(bytes.fromhex(colour.removeprefix("#"))))


def _square(colour: np.ndarray, size: float) -> np.ndarray:
    width = min(max(round(size * TILE), 1), TILE)
    start, image = (TILE - width) // 2, np.zeros((4, TILE, TILE, 4), np.uint8)
    image[:, start : start + width, start : start + width] = *colour, 255
    return image


def _badge(colour: str, corner: int) -> np.ndarray:
    image = np.zeros((4, TILE, TILE, 4), np.uint8)
    image[:, :2, :2] = *_rgb(colour), 255
    return np.rot90(image, -corner, (1, 2))


def _player(colour: str) -> np.ndarray:
    image = np.zeros((TILE, TILE, 4), np.uint8)
    image[PLAYER == "#"], image[PLAYER == "o"] = (*_rgb(colour), 255), 255
    return np.stack([np.rot90(image, -facing) for facing in range(4)])
