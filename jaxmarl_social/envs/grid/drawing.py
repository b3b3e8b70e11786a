"""The picture of a whole map."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxmarl_social.envs.canvas import INK, Canvas, seat_colour
from jaxmarl_social.envs.grid.layout import WALL, Layout
from jaxmarl_social.envs.grid.players import Players
from jaxmarl_social.envs.grid.views import Layer

GROUND = "#f4f1ea"


def draw_map(
    canvas: Canvas, layout: Layout, players: Players, layers: Mapping[str, Layer], contents: Mapping[str, Any]
) -> None:
    """A player is a disc with a white dot where it faces, and a ring for each layer that it wears."""
    height, width = layout.shape
    row, column = np.divmod(np.arange(layout.size), width)
    centres = np.stack([column + 0.5, height - row - 0.5], -1)
    canvas.frame(0, width, 0, height)
    canvas.box((width / 2, height / 2), (width, height), GROUND)
    for centre in centres[layout.where(WALL)]:
        canvas.box(centre, (1, 1), INK)
    for name, layer in layers.items():
        values, size = np.asarray(contents[name]), (layer.size, layer.size)
        if layer.kind == "plain":
            for cell in np.flatnonzero(values):
                canvas.box(centres[cell], size, layer.colour)
        elif layer.kind == "owned":
            for cell in np.flatnonzero(values >= 0):
                canvas.box(centres[cell], size, seat_colour(int(values[cell])))
    for seat in np.flatnonzero(players.present).tolist():
        centre, turn = centres[players.cells[seat]], np.pi / 2 * players.headings[seat]
        canvas.disc(centre, 0.45, seat_colour(seat))
        canvas.disc(centre + 0.25 * np.array([np.sin(turn), np.cos(turn)]), 0.12, "#ffffff")
        for name, layer in layers.items():
            if layer.kind == "worn" and contents[name][seat]:
                canvas.disc(centre, 0.55 * layer.size, layer.colour, hollow=True)
