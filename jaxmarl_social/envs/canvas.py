"""What a game draws on."""

from typing import Any, Protocol

SEAT_COLOURS = ("#1f77b4", "#d62728", "#9467bd", "#ff7f0e", "#17becf", "#e377c2", "#bcbd22", "#8c564b")
INK, FAINT = "#333333", "#d9d9d9"
TABLE_ROWS = 16  # the most that a picture of `Env.describe` shows


def seat_colour(seat: int) -> str:
    return SEAT_COLOURS[seat % len(SEAT_COLOURS)]


class Canvas(Protocol):
    """What `Env.draw` paints on. Points are (x, y) with y upwards, and colours are written like "#1f77b4"."""

    def frame(self, left: float, right: float, bottom: float, top: float) -> None:
        """Sets the part of the plane that is shown. Call this first."""

    def disc(self, centre: Any, radius: float, colour: str, hollow: bool = False) -> None:
        """Paints a disc, or only its outline if it is `hollow`."""

    def box(self, centre: Any, size: Any, colour: str, angle: float = 0.0) -> None:
        """A rectangle of `size`, (length, width), with its length turned `angle` radians from the x axis."""

    def path(self, points: Any, width: float, colour: str) -> None:
        """Paints a line through `points`, `[count, 2]`."""

    def seats(self, positions: Any) -> None:
        """Draws the attention between the seats at `positions` `[seats, 2]`, if their network has any."""
