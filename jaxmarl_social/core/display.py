"""Short forms of numbers and of large objects, for a prompt and for a notebook."""

import html
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_MOST_ENTRIES, _MOST_CHARACTERS = 16, 60  # of an array or a list, and of a text, that are spelt out
_TEXT_CHARACTERS, _HTML_ROWS = 1500, 50  # after which a table is cut


class Display(NamedTuple):
    """A title, a table and notes. All of it is text, never markup."""

    title: str
    headings: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()

    def text(self) -> str:
        cells = [[_cut(cell) for cell in row] for row in (self.headings, *self.rows)] if self.rows else []
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in cells]
        shown = max(sum(total <= _TEXT_CHARACTERS for total in itertools.accumulate(map(len, lines))) - 1, 1)
        return "\n".join([self.title, *lines[: 1 + shown], *self._notes_after(shown)])

    def html(self) -> str:
        lines = [
            "".join(element(tag, cell, "" if at else ' style="text-align: left"') for at, cell in enumerate(row))
            for tag, row in [("th", self.headings), *(("td", row) for row in self.rows[:_HTML_ROWS])]
        ]
        table = f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>" if self.rows else ""
        notes = "".join(element("p", note) for note in self._notes_after(_HTML_ROWS))
        # The classes keep Jupyter from reading a name between two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{element("b", self.title)}</p>{table}{notes}</div>'

    def _notes_after(self, shown: int) -> list[str]:
        left_out = len(self.rows) - shown
        return [f"... and {counted(left_out, 'more row')}", *self.notes] if left_out > 0 else list(self.notes)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def decimals(value: ArrayLike) -> np.ndarray:
    """The place of the last digit that is shown. A tiny number keeps three digits, and a huge one float32's seven."""
    size = np.abs(np.asarray(value, float))
    exponent = np.floor(np.log10(np.where(np.isfinite(size) & (size > 0), size, 1))).astype(int)
    return np.select([size >= 1e6, size >= 100, size >= 0.02, size > 0], [6 - exponent, 1, 3, 2 - exponent], 3)


def number(value: float) -> str:
    if not math.isfinite(value):
        return "-"
    places = int(decimals(value))
    if places > 5:
        return f"{value:.2e}"
    return f"{value:z.{places}f}" if places > 0 else f"{value:.7g}"


def without_noise(values: ArrayLike, scale: float) -> np.ndarray:
    """With 0 for what float32's rounding leaves of a sum that cancels, among numbers as large as `scale`."""
    return np.where(np.abs(values) < 2e-6 * scale, 0.0, values)


def brief(value: Any) -> str:
    """Like `repr`, but a large array is only its type and shape, and a long list or text is cut."""
    if hasattr(value, "dtype") and hasattr(value, "shape"):
        is_large = math.prod(value.shape) > _MOST_ENTRIES
        return f"{value.dtype}{list(value.shape)}" if is_large else " ".join(repr(value).split())
    if isinstance(value, Mapping):
        return f"{{{_listed([f'{key!r}: {brief(entry)}' for key, entry in value.items()])}}}"
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return f"{type(value).__name__}({_listed([f'{key}={brief(x)}' for key, x in value._asdict().items()])})"
    if isinstance(value, list | tuple):
        entries = _listed(list(map(brief, value)))
        if isinstance(value, list):
            return f"[{entries}]"
        return f"({entries},)" if len(value) == 1 else f"({entries})"
    return repr(_cut(value) if isinstance(value, str) else value)


def _listed(entries: Sequence[str]) -> str:
    return ", ".join([*entries[:_MOST_ENTRIES], "..."] if len(entries) > _MOST_ENTRIES else entries)


def _cut(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else f"{text[: _MOST_CHARACTERS - 3]}..."


def element(tag: str, text: str, attributes: str = "") -> str:
    """An HTML element that holds `text`, escaped."""
    return f"<{tag}{attributes}>{html.escape(text)}</{tag}>"
