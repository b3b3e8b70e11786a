"""Figures across seeds, as text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from rich.box import SIMPLE_HEAD
from rich.table import Column, Table
from rich.text import Text

from jaxmarl_social.core.display import Display, counted, number, without_noise
from jaxmarl_social.evaluation import measures
from jaxmarl_social.evaluation.statistics import (
    FEWEST_SEEDS,
    Estimate,
    Score,
    finite_values,
    robust_estimate,
)
from jaxmarl_social.reporting.latex import booktabs, latex_text

STATISTIC = (
    f"Interquartile means (IQM) over seeds, with [95% intervals], or with (each seed) below {FEWEST_SEEDS} seeds."
)
UNITS = "A reward is for one step and seat, and a return for one episode."


class Marked(NamedTuple):
    """A score among its rivals."""

    score: Estimate
    mark: str  # "best", "tied" with the best, or empty


def cleaned(score: Estimate, scale: float) -> Estimate:
    """With 0 for what is only rounding among figures as large as `scale`, such as the scores of a zero-sum game."""
    found = without_noise(list(score), scale).tolist()
    if isinstance(score, Score):
        return Score.of(found, [*without_noise(score.seeds, scale), *[None] * score.missing])
    return Estimate(*found)


def interval(low: float, high: float) -> str:
    return f"[{number(low)}, {number(high)}]" if math.isfinite(low) else "-"


def uncertainty(score: Estimate) -> str:
    """Its interval, or in round brackets its seeds if they are too few for one. Empty if there is neither."""
    if isinstance(score, Score) and 1 < len(score.seeds) < FEWEST_SEEDS:
        return f"({', '.join(map(number, sorted(score.seeds)))})"
    return interval(score.low, score.high) if math.isfinite(score.low) else ""


def shortfall(score: Estimate) -> str:
    """As in "5 of 8", if some seeds have no value."""
    if isinstance(score, Score) and score.missing and len(score.seeds):
        return f"{len(score.seeds)} of {len(score.seeds) + score.missing}"
    return ""


def details(score: Estimate) -> str:
    seeds = f"{shortfall(score)} seeds" if shortfall(score) else ""
    return f"{uncertainty(score)} {seeds}".strip()


def with_uncertainty(score: Estimate) -> str:
    return f"{number(score.mean)} {details(score)}".strip()


def _without_repeats(names: Sequence[str], per_seat: bool) -> list[str]:
    """Without returns against probes, single episodes or periods, and the seats' own figures unless `per_seat`."""
    names = [name for name in names if not re.match(r"vs_.*/return|by_episode/|impulse/", name)]
    per_seat = per_seat or "trial/reward_0" in names
    shown = [name for name in names if per_seat or (base := re.sub(r"_\d+$", "", name)) == name or base not in names]
    return sorted(
        shown,
        key=lambda name: (not name.startswith("trial"), not name.startswith("self_play"), not name.startswith("vs_")),
    )


def metrics_table(final: Mapping[str, Sequence[float | None]], per_seat: bool = True, in_order: bool = False) -> Table:
    """One row for each metric of `final`, which maps names to one value for each seed."""
    rows: list[tuple[Any, ...]] = []
    for name in final if in_order else _without_repeats(list(final), per_seat):
        score = robust_estimate(final[name])
        extremes = (number(extreme(score.seeds, default=math.nan)) for extreme in (min, max))
        rows.append((name, number(score.mean), uncertainty(score) or "-", *extremes, len(score.seeds)))
    headings = ["IQM", uncertainty_heading(row[-1] for row in rows), "min", "max", "seeds"]
    return terminal_table(["metric"], headings, rows, no_wrap=True)


def uncertainty_heading(counts: Iterable[int]) -> str:
    """For a column of `uncertainty`, from each row's number of seeds."""
    kinds = {"(each seed)" if count < FEWEST_SEEDS else "95% interval" for count in counts if count > 1}
    return " or ".join(sorted(kinds, reverse=True)) or "95% interval"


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


def as_display(title: str, table: Table, notes: Sequence[str] = ()) -> Display:
    """A terminal's table as the short display of a result."""
    rows = list(zip(*(map(str, column.cells) for column in table.columns), strict=True))
    return Display(title, [str(column.header) for column in table.columns], rows, notes)


def as_csv(rows: Iterable[Iterable[Any]]) -> str:
    """NaN becomes an empty cell. Text that a spreadsheet would take for a formula gets a leading apostrophe."""

    def cell(x: Any) -> Any:
        formula = isinstance(x, str) and x.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{x}" if formula else x if x == x else None

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue()


def latex_number(cell: Marked) -> str:
    if not math.isfinite(cell.score.mean):
        return "--"
    digits, _, exponent = number(cell.score.mean).partition("e")
    forms = {"best": r"\textbf{\boldmath$%s$}", "tied": r"\underline{$%s$}", "": "$%s$"}
    return forms[cell.mark] % (rf"{digits}\times10^{{{int(exponent)}}}" if exponent else digits)


def as_latex(rows: Sequence[Sequence[Any]]) -> str:
    """A booktabs table whose first row is the heading. Every name stays text."""

    def cell(x: Any) -> str:
        return f"{latex_number(x)} {latex_text(details(x.score))}" if isinstance(x, Marked) else latex_text(str(x))

    return booktabs(len(rows[0]), [map(cell, rows[0])], (map(cell, row) for row in rows[1:]))


def audit_verdict(audit: Mapping[str, Any]) -> str:
    """What a best response gains, what it leaves the agents, and whether it cooperates.

    `final` has the names of `measures.audit_figures`, and `inconclusive` a flag for each seed.
    """
    final, failed = audit["final"], audit["inconclusive"]
    doubt = (
        f"The audit is inconclusive for {sum(failed)} of {counted(len(failed), 'seed')}: the trained response did "
        "worse than the agents' own policy. Give it more audit.updates."
    )
    if measures.is_inconclusive(failed):
        return doubt
    per_step = measures.GAIN in final
    self_play = "vs_own_copy/reward" if "vs_own_copy/reward" in final else measures.SELF_PLAY
    gain, left, alone = (
        number(robust_estimate(final.get(name if per_step else measures.as_return(name), ())).mean)
        for name in (measures.GAIN, measures.VS_RESPONSE, self_play)
    )
    gain += " a step" if per_step else " an episode"
    found = (
        f"The exact best response gains {gain}" if audit["exact"] else f"A trained response gains {gain}, a lower bound"
    )
    sentences = [f"{found}. The agents then earn {left}, against {alone} in self-play."]
    if len(shares := finite_values(final.get(measures.RESPONSE_COOPERATES, ()))):
        sentences.append(f"It cooperates with {(shares > 0.5).sum()} of {len(shares)} seeds.")
    if any(failed):
        sentences.append(doubt)
    return " ".join(sentences)
