"""A page under construction. Whatever is put on it is text, never markup."""

import base64
import html
import io
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from PIL import Image

from jaxmarl_social.core.display import element, number
from jaxmarl_social.evaluation.statistics import Estimate
from jaxmarl_social.reporting import drawing
from jaxmarl_social.reporting.tables import Marked, as_csv, as_latex, details
from jaxmarl_social.storage.files import as_yaml
from jaxmarl_social.storage.report_files import write_report_files

PAGE = "report.html"
FILES = (PAGE, "table.csv", "table.tex", "marl_eval.json", "figures/*.pdf", "tables/*.csv", "tables/*.tex")
_DPI = 140
_CONTENT_SECURITY_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 1180px; margin: 2em auto;
       padding: 0 1em; overflow-wrap: anywhere }
h2 { border-bottom: 1px solid #ccc; margin-top: 2em } h3 { margin: 1.6em 0 .3em } p { margin: .3em 0; color: #555 }
.scroll { overflow-x: auto; overflow-wrap: normal }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25em .8em; text-align: right; border-bottom: 1px solid #e5e5e5; white-space: nowrap }
th:first-child, td:first-child { text-align: left; padding-left: 0 } th { border-color: #999 }
figure { display: inline-block; margin: .5em 1em .5em 0; vertical-align: top } img { max-width: 100% }
pre { background: #f6f6f6; padding: .8em; white-space: pre-wrap } summary { cursor: pointer }
td small { display: block; color: #666 } td { vertical-align: top }
td.best { background: #e3f3e3 } td.tied { background: #f1f8f1 }
td.problem { text-align: left; white-space: normal; color: #a33 }
p.note { background: #fff6dd; color: #222; padding: .3em .8em; border-left: 3px solid #e0a800 }
"""


class Problem(str):
    """A cell that says why there are no figures, and takes the rest of its row."""


class Document:
    def __init__(self, title: str) -> None:
        self.title, self.parts, self.files = title, list[str](), dict[str, str | bytes]()
        self.notes: list[str] = []

    def heading(self, text: str, level: int = 3) -> None:
        self.parts.append(element(f"h{level}", text))

    def text(self, text: str) -> None:
        self.parts.append(element("p", text))

    def note(self, text: str) -> None:
        self.notes.append(text)
        self.parts.append(element("p", text, ' class="note"'))

    def table(
        self, name: str, headings: Sequence[str], rows: Sequence[Sequence[Any]], labels: Mapping[str, str] | None = None
    ) -> None:
        """A cell is text, or a score, which takes three columns of the CSV file. Elsewhere `labels` are headings."""
        cells = [[Marked(x, "") if isinstance(x, Estimate) else x for x in row] for row in rows]
        shown = [(labels or {}).get(heading, heading) for heading in headings]
        lines = [
            [element("th", x) for x in shown],
            *([_cell(x, len(shown) - i) for i, x in enumerate(row)] for row in cells),
        ]
        cells = [row + [""] * (len(shown) - len(row)) for row in cells]
        body = "".join(f"<tr>{''.join(line)}</tr>" for line in lines)
        self.parts.append(f'<div class="scroll"><table>{body}</table></div>')
        scored = [any(isinstance(row[column], Marked) for row in cells) for column in range(len(headings))]
        split_headings = [(heading, f"{heading} low", f"{heading} high") for heading in headings]
        split_rows: list[Any] = [
            [cell.score if isinstance(cell, Marked) else (cell, "", "") for cell in row] for row in cells
        ]
        numbers = [
            [x for cell, wide in zip(row, scored, strict=True) for x in cell[: 3 if wide else 1]]
            for row in (split_headings, *split_rows)
        ]
        stem = self._free_name("tables", name, ".csv")
        self.files |= {f"{stem}.csv": as_csv(numbers), f"{stem}.tex": as_latex([shown, *cells])}

    def figure(self, name: str, draw: Callable[[], Figure]) -> None:
        """A figure that cannot be drawn is left out, with a warning."""
        if files := drawing.render(draw, name, {"png": _DPI, "pdf": 100}):
            self.files[f"{self._free_name('figures', name, '.pdf')}.pdf"] = files["pdf"]
            inches = Image.open(io.BytesIO(files["png"])).width / _DPI
            self.picture(files["png"], "png", name, width=round(90 * inches))

    def picture(self, content: bytes, kind: str, description: str, caption: str = "", width: int = 320) -> None:
        source = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
        image = f'<img alt="{html.escape(description)}" width="{width}" src="{source}">'
        self.parts.append(f"<figure>{image}{element('figcaption', caption) if caption else ''}</figure>")

    def provenance(self, title: str, summary: Mapping[str, Any], *settings: Mapping[str, Any]) -> None:
        """A folded section with the commands that `summary` records, and each of `settings` as YAML."""
        listing = "\n".join([*map(str, summary.get("commands", [])), "", *map(as_yaml, settings)])
        self.parts.append(f"<details>{element('summary', title)}{element('pre', listing)}</details>")

    def write(self, folder: Path) -> Path:
        """The page comes last, so a folder that has it is whole. It takes an earlier report's place."""
        head = (
            '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
            f'<meta http-equiv="Content-Security-Policy" content="{_CONTENT_SECURITY_POLICY}">'
            f"{element('title', self.title)}<style>{_STYLE}</style>"
        )
        body = "\n".join([element("h1", self.title), *self.parts])
        page = f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{body}\n</body></html>\n'
        write_report_files(folder, self.files | {PAGE: page})
        return folder / PAGE

    def _free_name(self, folder: str, name: str, suffix: str) -> str:
        stem = f"{folder}/{re.sub(r'[^a-z0-9]+', '_', name.lower()).strip('_')[-80:]}"
        names = (stem, *(f"{stem}_{count}" for count in range(2, len(self.files) + 2)))
        return next(name for name in names if name + suffix not in self.files)


def _cell(cell: Any, columns_left: int) -> str:
    if isinstance(cell, Problem):
        return element("td", cell, f' class="problem" colspan="{columns_left}"')
    if not isinstance(cell, Marked):
        return element("td", str(cell))
    value = element({"best": "strong", "tied": "u", "": "span"}[cell.mark], number(cell.score.mean))
    kind = f' class="{cell.mark}"' if cell.mark else ""
    return f"<td{kind}>{value} {element('small', details(cell.score))}</td>"
