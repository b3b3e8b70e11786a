"""The manual's tables of figures. A benchmark stores its rows in `figures/`, and the pages are written from those.

    python -m benchmarks.tables [NAME ...]    # write the pages again, from what is stored

A page shows a table between the lines `<!-- table: NAME -->` and `<!-- end -->`.
"""

import argparse
import json
import platform
import re
import sys
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import jax

import jaxmarl_social
from jaxmarl_social.storage.files import write_atomically

FIGURES = Path(__file__).parent / "figures"
DOCS = Path(__file__).parents[1] / "docs"
BLOCK = re.compile(r"<!-- table: (\S+) -->\n(.*?)<!-- end -->", re.DOTALL)

Row = Mapping[str, Any]  # by the headings of its columns: a text, a number, or None for an empty cell


def add_store_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--store", action="store_true", help="keep the figures, and write them into the manual")


def publish(name: str, rows: Sequence[Row], store: bool) -> None:
    """Print the rows. If they are stored, they replace those with the same first cell from the same setup."""
    print(markdown(rows), flush=True)
    if not store:
        return
    path, kept = FIGURES / f"{name}.json", []
    if path.exists() and (earlier := read(path))["setup"] == setup():
        kept = earlier["rows"]
    by_first_cell: dict[Any, list[Row]] = {}
    for table in (kept, rows):
        by_first_cell |= {_first(row): [x for x in table if _first(x) == _first(row)] for row in table}
    write(path, {"setup": setup(), "rows": [row for group in by_first_cell.values() for row in group]})
    fill(name, stored_table(name))


def setup() -> dict[str, str]:
    """What a figure is measured with."""
    return {"version": jaxmarl_social.__version__, "jax": metadata.version("jax"), "device": _device()}


def read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8"))


def write(path: Path, figures: Mapping[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, json.dumps(figures, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def stored_table(name: str) -> str:
    stored = read(FIGURES / f"{name}.json")
    caption = "*Measured with version {version} and JAX {jax} on {device}.*".format(**stored["setup"])
    return f"{markdown(stored['rows'])}\n{caption}\n"


def markdown(rows: Sequence[Row]) -> str:
    """A column that is empty in every row is left out."""
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    headings = [heading for heading in headings if any(cell(row.get(heading)) for row in rows)]
    lines = [headings, ["---"] * len(headings), *([cell(row.get(heading)) for heading in headings] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def cell(value: Any) -> str:
    """A measured number keeps three digits, and a count all of them."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, int):
        return f"{value:,}"
    if abs(value) >= 1e6:
        return f"{cell(value / 1e6)} million"
    return f"{float(f'{value:.3g}'):,g}"


def fill(name: str, table: str) -> None:
    """Write `table` into every page that shows it."""

    def filled(block: re.Match[str]) -> str:
        return f"<!-- table: {name} -->\n\n{table}\n<!-- end -->" if block[1] == name else block[0]

    for page in DOCS.rglob("*.md"):
        text = page.read_text(encoding="utf-8")
        if (new_text := BLOCK.sub(filled, text)) != text:
            write_atomically(page, new_text)


def _first(row: Row) -> Any:
    return next(iter(row.values()))


def _device() -> str:
    if jax.default_backend() != "cpu":
        return jax.devices()[0].device_kind
    if sys.platform != "linux":
        return platform.processor()
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return name[1] if name else platform.machine()


def main() -> None:
    for name in sys.argv[1:] or [path.stem for path in FIGURES.glob("*.json")]:
        fill(name, stored_table(name))


if __name__ == "__main__":
    main()
