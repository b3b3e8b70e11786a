"""What a game draws on. Points are (x, y) with y upwards, and colours are such as "#1f77b4"."""

from typing import Any, Protocol

SEAT_COLOURS = ("#1f77b4", "#d62728", "#9467bd", "#ff7f0e", "#17becf", "#e377c2", "#bcbd22", "#8c564b")
INK, FAINT = "#333333", "#d9d9d9"


def seat_colour(seat: int) -> str:
    return SEAT_COLOURS[seat % len(SEAT_COLOURS)]


class Canvas(Protocol):
    def frame(self, left: float, right: float, bottom: float, top: float) -> None:
        """Call this first: the part of the plane that is shown."""

    def disc(self, centre: Any, radius: float, colour: str, hollow: bool = False) -> None: ...

    def box(self, centre: Any, size: Any, colour: str, angle: float = 0.0) -> None:
        """A rectangle of `size`, (length, width), with its length turned `angle` radians from the x axis."""

    def path(self, points: Any, width: float, colour: str) -> None: ...

    def seats(self, positions: Any) -> None:
        """Where the seats are, `[seats, 2]`. The attention between them, if there is any, is drawn now."""
