"""Maps: text pictures with one character for each cell."""

import os
from importlib import resources
from typing import Any, NamedTuple

import numpy as np

from jaxmarl_social.core.display import brief
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import as_python
from jaxmarl_social.envs.text_files import read_text

MAX_CELLS = 256 * 256
_MOST_LISTED = 8  # spawn cells in a message
SHIPPED = ("full", "small")
FLOOR, WALL, SPAWN, FIRST_SPAWN = ".", "W", "P", "Q"
APPLE, ORCHARD, CLEAN_RIVER, DIRTY_RIVER, STREAM = "A", "B", "H", "F", "S"
# sequential_social_dilemma_games (ssd) has letters of its own for these two, and draws waste as we draw clean river.
SSD_WALL, SSD_RIVER = "@", "R"
_SSD_LETTERS = {" ", SSD_WALL, SSD_RIVER, SPAWN, ORCHARD, CLEAN_RIVER, STREAM}
# For each of our letters, the others that mean the same. Most are Melting Pot's shadows and edges.
_SYNONYMS = {FLOOR: " \xa0I=+<>^;,fs", WALL: SSD_WALL, ORCHARD: "T", CLEAN_RIVER: SSD_RIVER, STREAM: "~"}
_WANTED = f"{', '.join(SHIPPED)}, a picture with line breaks, a list of rows, or a file"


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


def read_map(game: str, source: Any, characters: str, seats: int, legend: str = "auto") -> Layout:
    """The map in our letters.

    Args:
        source: the name of a shipped map, a file, a picture, or its rows.
        characters: the game's own, in our letters.
    """
    shipped = _is_shipped(source)
    lines, origin = _shipped(game, source) if shipped else _lines(source)
    height, width = len(lines), max(map(len, lines), default=0)
    if height * max(width, 1) > MAX_CELLS:
        raise ConfigError(f"{origin} has {height:,} x {width:,} cells, and the limit is {MAX_CELLS:,} cells.")
    ours = FLOOR + WALL + SPAWN + FIRST_SPAWN + characters
    meaning = {synonym: letter for letter in ours for synonym in letter + _SYNONYMS.get(letter, "")}
    cells = [(f"line {r}, column {c}", x) for r, line in enumerate(lines, 1) for c, x in enumerate(line, 1)]
    for place, character in cells:
        if character not in meaning:
            others = " ".join(letter for letter in meaning if letter not in ours and not letter.isspace())
            known = f"a space and {' '.join(ours)}, and other programs' {others}"
            raise ConfigError(f"{origin} has {character!r} at {place}. {game} knows {known}")
    if len(spawns := [place for place, character in cells if character == SPAWN]) < seats:
        found = f"only those at {'; '.join(spawns)}" if spawns else f"none up to {cells[-1][0] if cells else 'line 1'}"
        if len(spawns) > _MOST_LISTED:
            found = f"only {len(spawns)}. Lower num_agents"
        raise ConfigError(f"{seats} seats need as many spawn cells ({SPAWN}), but {origin} has {found}.")
    if not shipped and _h_is_waste(set("".join(lines)), legend, origin):
        meaning[CLEAN_RIVER] = DIRTY_RIVER
    drawn = [number for number, line in enumerate(lines) if line]
    rows = (line.ljust(width).translate(str.maketrans(meaning)) for line in lines[drawn[0] : drawn[-1] + 1])
    return Layout(tuple(rows))


def stored_map(source: Any, layout: Layout, legend: str) -> str:
    """What a config holds in place of `source`, to give `layout` again under the same `legend` and without a file."""
    picture = "".join(f"{row}\n" for row in layout.rows)
    return source if _is_shipped(source) else picture.replace(CLEAN_RIVER, SSD_RIVER) if legend == "ssd" else picture


def _is_shipped(source: Any) -> bool:
    return isinstance(source, str) and source in SHIPPED


def _h_is_waste(letters: set[str], legend: str, origin: str) -> bool:
    """The river's other letter tells, or else `legend`, or else the walls."""
    if CLEAN_RIVER not in letters:
        return False
    if letters & {SSD_RIVER, DIRTY_RIVER} or legend != "auto":
        waste, clean = SSD_RIVER in letters or legend == "ssd", DIRTY_RIVER in letters or legend == "melting_pot"
    else:
        waste, clean = SSD_WALL in letters, not letters <= _SSD_LETTERS
    if waste and clean:
        raise ConfigError(
            f"{origin} mixes two legends{'' if legend == 'auto' else f' under legend={legend}'}. H is waste in "
            "sequential_social_dilemma_games (with @ and R, legend=ssd), but clean river in Melting Pot, SocialJax "
            "and here (with W and F, legend=melting_pot). Write R for clean river and F for waste, "
            "or set the legend that fits the river."
        )
    return waste


def _shipped(game: str, name: str) -> tuple[list[str], str]:
    return (resources.files(__package__) / "maps" / f"{game}_{name}.txt").read_text().splitlines(), f"the {name} map"


def _lines(source: Any) -> tuple[list[str], str]:
    """The lines without blanks at their ends, and what to call them in a message."""
    if isinstance(source, str) and ("\n" in source or "\r" in source):
        text, origin = source.removeprefix("\ufeff"), "the map"
    elif isinstance(source, str | os.PathLike):
        text, origin = read_text(source, _WANTED), os.fspath(source)
    else:
        try:
            # The slice refuses a set or a mapping, which has no order of rows.
            rows = ["".join(row).rstrip("\r\n") for row in as_python(source)[:]]
        except (TypeError, LookupError):
            raise ConfigError(f"must be {_WANTED}, got {brief(source)}.") from None
        if len({len(row) for row in rows if row}) == 1:  # Spaces that fill a rectangle were typed as floor.
            return rows, "the map"
        text, origin = "\n".join(rows), "the map"
    return [line.rstrip() for line in text.splitlines()], origin
