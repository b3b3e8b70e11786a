"""Maps: text pictures with one character for each cell."""

from importlib import resources
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxmarl_social.core.errors import ConfigError

SHIPPED = ("full", "small")
FLOOR, WALL, SPAWN, FIRST_SPAWN = ".", "W", "P", "Q"


class Layout(NamedTuple):
    """Rows of equal length. Everything outside them is wall. Cells are numbered row by row."""

    rows: tuple[str, ...]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    @property
    def size(self) -> int:
        return len(self.rows) * len(self.rows[0])

    def where(self, characters: str) -> np.ndarray:
        """bool `[cells]`."""
        return np.array([character in characters for row in self.rows for character in row])

    def cells(self, characters: str) -> np.ndarray:
        """The numbers of the cells `where` these characters are."""
        return np.flatnonzero(self.where(characters)).astype(np.int32)


def read_map(game: str, source: str, characters: str, seats: int) -> Layout:
    """The map that `source` names: a shipped one, a file, or a picture itself. `characters` are the game's own."""
    text, origin = _text_and_origin(game, source)
    lines = [line.rstrip().replace(" ", FLOOR) for line in text.removeprefix("\ufeff").splitlines()]
    known = FLOOR + WALL + SPAWN + FIRST_SPAWN + characters
    cells = [(f"line {r}, column {c}", x) for r, line in enumerate(lines, 1) for c, x in enumerate(line, 1)]
    for place, character in cells:
        if character not in known:
            raise ConfigError(f"{origin} has {character!r} at {place}. {game} knows a space and {' '.join(known)}.")
    if len(spawns := [place for place, character in cells if character == SPAWN]) < seats:
        found = f"only those at {'; '.join(spawns)}" if spawns else f"none up to {cells[-1][0] if cells else 'line 1'}"
        raise ConfigError(f"{seats} seats need as many spawn cells ({SPAWN}), but {origin} has {found}.")
    drawn = [number for number, line in enumerate(lines) if line]
    return Layout(tuple(line.ljust(max(map(len, lines)), FLOOR) for line in lines[drawn[0] : drawn[-1] + 1]))


def _text_and_origin(game: str, source: str) -> tuple[str, str]:
    if source in SHIPPED:
        return (resources.files(__package__) / "maps" / f"{game}_{source}.txt").read_text(), f"the {source} map"
    if "\n" in source or "\r" in source:
        return source, "the map"
    try:
        content = Path(source).expanduser().read_bytes()
    except (OSError, ValueError):
        raise ConfigError(
            f"must be {', '.join(SHIPPED)}, a picture with line breaks, or a file; {source!r} cannot be read."
        ) from None
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8"
    return content.decode(encoding, errors="replace"), source
