"""Maps: text pictures with one character for each cell."""

import os
from collections.abc import Collection, Mapping
from importlib import resources
from typing import Any, NamedTuple

import numpy as np

from jaxmarl_social.core.display import brief
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import as_python
from jaxmarl_social.envs.text_files import read_text

MAX_CELLS = 256 * 256
FLOOR, WALL, SPAWN, FIRST_SPAWN = ".", "W", "P", "Q"
_MOST_LISTED = 8  # spawn cells in a message


class Layout(NamedTuple):
    """Rows of equal length. Everything outside them is wall, unless they are a torus. Cells are numbered row by row."""

    rows: tuple[str, ...]
    torus: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    @property
    def size(self) -> int:
        return len(self.rows) * len(self.rows[0])

    @property
    def picture(self) -> str:
        return "".join(f"{row}\n" for row in self.rows)

    def where(self, letters: str) -> np.ndarray:
        """bool `[cells]`: where the map has one of these letters."""
        return np.array([letter in letters for row in self.rows for letter in row])

    def cells(self, letters: str) -> np.ndarray:
        """The numbers of the cells `where` these letters are."""
        return np.flatnonzero(self.where(letters)).astype(np.int32)


class MapText(NamedTuple):
    """A map as it was written."""

    lines: list[str]
    origin: str  # what to call it in a message

    @property
    def letters(self) -> set[str]:
        return set("".join(self.lines))


def packaged_maps(package: str, game: str) -> dict[str, str]:
    """The pictures in the files `maps/GAME_full.txt` and `maps/GAME_small.txt` of a package, by their names."""
    folder = resources.files(package) / "maps"
    return {name: (folder / f"{game}_{name}.txt").read_text() for name in ("full", "small")}


def is_named(source: Any, maps: Collection[str]) -> bool:
    return isinstance(source, str) and source in maps


def map_text(source: Any, maps: Mapping[str, str]) -> MapText:
    """Reads `source`, which is the name of one of `maps`, a file, a picture, or a list of its rows."""
    wanted = ", ".join([*maps, "a picture with line breaks, a list of rows, or a file"])
    if is_named(source, maps):
        text, origin = maps[source], f"the {source} map"
    elif isinstance(source, str) and ("\n" in source or "\r" in source):
        text, origin = source.removeprefix("\ufeff"), "the map"
    elif isinstance(source, str | os.PathLike):
        text, origin = read_text(source, wanted), os.fspath(source)
    else:
        try:
            # The slice refuses a set or a mapping, which has no order of rows.
            rows = ["".join(row).rstrip("\r\n") for row in as_python(source)[:]]
        except (TypeError, LookupError):
            raise ConfigError(f"must be {wanted}, got {brief(source)}.") from None
        if len({len(row) for row in rows if row}) == 1:  # Spaces that fill a rectangle were typed as floor.
            return MapText(rows, "the map")
        text, origin = "\n".join(rows), "the map"
    return MapText([line.rstrip() for line in text.splitlines()], origin)


def translated(text: MapText, meanings: Mapping[str, str], spawn_letters: str, seats: int) -> tuple[str, ...]:
    """The rows of a map in a game's letters. `meanings` gives the letter that each known character stands for."""
    lines, origin = text
    height, width = len(lines), max(map(len, lines), default=0)
    if height * max(width, 1) > MAX_CELLS:
        raise ConfigError(f"{origin} has {height:,} x {width:,} cells, and the limit is {MAX_CELLS:,} cells.")
    cells = [(f"line {r}, column {c}", x) for r, line in enumerate(lines, 1) for c, x in enumerate(line, 1)]
    for place, character in cells:
        if character not in meanings:
            raise ConfigError(f"{origin} has {character!r} at {place}. This game knows {_listed(meanings)}")
    spawns = [place for place, character in cells if meanings[character] in spawn_letters]
    if len(spawns) < seats:
        found = f"only those at {'; '.join(spawns)}" if spawns else f"none up to {cells[-1][0] if cells else 'line 1'}"
        if len(spawns) > _MOST_LISTED:
            found = f"only {len(spawns)}. Lower num_agents"
        raise ConfigError(f"{seats} seats need as many spawn cells ({spawn_letters}), but {origin} has {found}.")
    drawn = [number for number, line in enumerate(lines) if line]
    table = str.maketrans(dict(meanings))
    return tuple(line.ljust(width).translate(table) for line in lines[drawn[0] : drawn[-1] + 1])


def _listed(meanings: Mapping[str, str]) -> str:
    letters = dict.fromkeys(meanings.values())
    synonyms = [character for character in meanings if character not in letters and not character.isspace()]
    known = f"a space and {' '.join(letters)}"
    return f"{known}, and other programs' {' '.join(synonyms)}" if synonyms else known
