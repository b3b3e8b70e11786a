"""Pictures of states, painted with Pillow."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from jaxmarl_social.envs.canvas import FAINT, INK, TABLE_ROWS, seat_colour

SIZE = 420  # pixels of the longer side
OVERSAMPLING = 2  # for smooth edges
TABLE_SEATS, LABEL_WIDTH, MARGIN = 8, 130, 10


class Painter:
    """A `Canvas` that makes one picture. `attention` is `[seats, seats]`: how much the row listens to the column."""

    def __init__(self, attention: np.ndarray | None = None) -> None:
        self.attention = attention

    def frame(self, left: float, right: float, bottom: float, top: float) -> None:
        self._corner, self._scale = np.array([left, top]), SIZE * OVERSAMPLING / max(right - left, top - bottom)
        self._image = Image.new("RGB", tuple(np.ceil(self._pixels((right, bottom))).astype(int).tolist()), "white")
        self._pen = ImageDraw.Draw(self._image, "RGBA")

    def disc(self, centre: Any, radius: float, colour: str, hollow: bool = False) -> None:
        style: Any = {"outline": colour, "width": 2 * OVERSAMPLING} if hollow else {"fill": colour}
        self._pen.circle(self._pixels(centre).tolist(), radius * self._scale, **style)

    def box(self, centre: Any, size: Any, colour: str, angle: float = 0.0) -> None:
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * size / 2
        turned = corners @ np.array([(np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))])
        self._pen.polygon(self._pixels(centre + turned).ravel().tolist(), colour)

    def path(self, points: Any, width: float, colour: str) -> None:
        pixels = list(map(tuple, self._pixels(points).tolist()))
        self._pen.line(pixels, colour, max(round(width * self._scale), 1))
        for joint in points[1:-1]:
            self.disc(joint, width / 2, colour)

    def seats(self, positions: Any) -> None:
        """The half of a line that starts at a seat is as heavy as its attention to the other end."""
        for (seat, other), weight in np.ndenumerate(np.zeros((0, 0)) if self.attention is None else self.attention):
            if seat != other and weight > 0.01:
                half = positions[seat], (positions[seat] + positions[other]) / 2
                width = (1 + 6 * weight) * OVERSAMPLING / self._scale
                self.path(half, width, f"#ff7f0e{int(255 * min(0.15 + 1.5 * weight, 1)):02x}")

    def picture(self) -> Image.Image:
        return self._image.reduce(OVERSAMPLING)

    def _pixels(self, points: Any) -> np.ndarray:
        return (np.asarray(points, float) - self._corner) * (self._scale, -self._scale)


def table_picture(title: str, facts: Mapping[str, Any]) -> Image.Image:
    """A picture of `Env.describe`. Single values go under the title, and lists form a table with a column per seat."""
    single = [f"{name} {_text(value)}" for name, value in facts.items() if np.ndim(value) == 0]
    rows = {name: value for name, value in facts.items() if np.ndim(value) > 0}
    seats = max(map(len, rows.values()), default=0)
    image = Image.new("RGB", (SIZE, SIZE), "white")
    pen = ImageDraw.Draw(image)
    pen.text((MARGIN, 10), title, INK, font_size=20)
    pen.text((MARGIN, 38), ",   ".join(single), INK, font_size=14)
    if seats > TABLE_SEATS or len(rows) > TABLE_ROWS:
        pen.text((MARGIN, SIZE - 18), "Only the first rows and seats are shown.", INK, font_size=12)

    columns = np.linspace(LABEL_WIDTH, SIZE - MARGIN, 2 * min(seats, TABLE_SEATS) + 1)[1::2].tolist()
    for seat, x in enumerate(columns):
        pen.circle((x, 78), 13, seat_colour(seat))
        pen.text((x, 78), str(seat), "white", anchor="mm", font_size=15)
    height = min(300 / max(min(len(rows), TABLE_ROWS), 1), 40)
    for index, (name, values) in enumerate(list(rows.items())[:TABLE_ROWS]):
        top = 98 + index * height
        pen.line([(MARGIN, top), (SIZE - MARGIN, top)], FAINT)
        pen.text((MARGIN, top + height / 2), name, INK, anchor="lm", font_size=13)
        for seat, (x, value) in enumerate(zip(columns, values, strict=False)):
            pen.text((x, top + height / 2), _text(value), seat_colour(seat), anchor="mm", font_size=14)
    return image


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    numbers = np.ravel(value).astype(float).tolist()
    return "  ".join(f"{number:z.0f}" if number.is_integer() else f"{number:.4g}" for number in numbers)
