"""Figures across seeds, as text."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from rich.box import SIMPLE_HEAD
from rich.table import Column, Table
from rich.text import Text

from jaxmarl_social.evaluation.statistics import Estimate, estimate, finite_values

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def number(value: float) -> str:
    if not math.isfinite(value):
        return "-"
    return f"{value:z.{1 if abs(value) >= 100 else 4 if 0.00005 <= abs(value) < 0.02 else 3}f}"


def interval(low: float, high: float) -> str:
    return f"[{number(low)}, {number(high)}]" if math.isfinite(low) else "-"


def with_interval(mean: float, low: float, high: float) -> str:
    return f"{number(mean)} {interval(low, high)}" if math.isfinite(low) else number(mean)


def _without_repeats(names: Sequence[str], per_seat: bool) -> list[str]:
    """Without what repeats another figure: returns against probes, and single seats unless `per_seat`."""
    names = [name for name in names if not re.match(r"vs_.*/return", name)]
    shown = [name for name in names if per_seat or (base := re.sub(r"_\d+$", "", name)) == name or base not in names]
    return sorted(shown, key=lambda name: (not name.startswith("self_play"), not name.startswith("vs_")))


def metrics_table(final: Mapping[str, Sequence[float | None]], per_seat: bool = True, in_order: bool = False) -> Table:
    """One row for each metric of `final`, which maps names to one value for each seed."""
    rows = []
    for name in final if in_order else _without_repeats(list(final), per_seat):
        (mean, low, high), known = estimate(final[name]), finite_values(final[name])
        extremes = (number(extreme(known, default=math.nan)) for extreme in (min, max))
        rows.append((name, number(mean), interval(low, high), *extremes, len(known)))
    return terminal_table(["metric"], ["mean", "95% interval", "min", "max", "seeds"], rows, no_wrap=True)


def terminal_table(
    left: Iterable[str],
    right: Iterable[str],
    rows: Iterable[Iterable[Any]],
    no_wrap: bool = False,
    overflow: Any = "ellipsis",
) -> Table:
    """Columns that are aligned `left`, then those aligned `right`. Headings and cells are text, never markup."""
    table = Table(*(Column(Text(heading), overflow=overflow) for heading in left), box=SIMPLE_HEAD, pad_edge=False)
    for heading in right:
        table.add_column(Text(heading), justify="right", no_wrap=no_wrap, overflow=overflow)
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    return table


def as_csv(rows: Iterable[Iterable[Any]]) -> str:
    """NaN becomes an empty cell. Text that a spreadsheet would take for a formula gets a leading apostrophe."""

    def cell(x: Any) -> Any:
        formula = isinstance(x, str) and x.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{x}" if formula else x if x == x else None

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue()


def as_latex(rows: Sequence[Sequence[str]]) -> str:
    """A booktabs table whose first row is the heading. Every cell stays text."""

    def line(row: Sequence[str]) -> str:
        # The braces keep a leading [ or * from being read as an argument of the line break before it.
        return " & ".join(f"{{{' '.join(cell.translate(_LATEX).split())}}}" for cell in row) + r" \\"

    begin = rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}"
    lines = [begin, r"\toprule", line(rows[0]), r"\midrule", *map(line, rows[1:]), r"\bottomrule", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def audit_verdict(audit: Mapping[str, Any], summarise: Callable[[Any], Estimate] = estimate) -> str:
    """What a best response gains, what it leaves the agents, and whether it cooperates."""
    final = audit["final"]
    gain, left, own = (
        number(summarise(final[n]).mean) for n in ("best_response_gain", "vs_best_response", "self_play")
    )
    found = (
        f"The exact best response gains {gain}" if audit["exact"] else f"A trained response gains {gain}, a lower bound"
    )
    verdict = f"{found}. The agents then earn {left}, against {own} in self-play."
    shares = finite_values(final.get("best_response_cooperation", ()))
    return verdict + f" It cooperates with {(shares > 0.5).sum()} of {len(shares)} seeds." * bool(len(shares))
