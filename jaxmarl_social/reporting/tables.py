"""Figures across seeds, for the terminal."""

import math
import re
from collections.abc import Mapping, Sequence

from rich.box import SIMPLE_HEAD
from rich.table import Table
from rich.text import Text

from jaxmarl_social.evaluation.statistics import estimate


def number(value: float) -> str:
    if not math.isfinite(value):
        return "-"
    return f"{value:z.{1 if abs(value) >= 100 else 4 if 0.00005 <= abs(value) < 0.02 else 3}f}"


def interval(low: float, high: float) -> str:
    return f"[{number(low)}, {number(high)}]" if math.isfinite(low) else "-"


def headline_metrics(names: Sequence[str], per_seat: bool) -> list[str]:
    """Without what repeats another figure: returns against probes, and single seats unless `per_seat`."""
    names = [name for name in names if not re.match(r"vs_.*/return", name)]
    shown = [name for name in names if per_seat or (base := re.sub(r"_\d+$", "", name)) == name or base not in names]
    return sorted(shown, key=lambda name: (not name.startswith("self_play"), not name.startswith("vs_")))


def metrics_table(final: Mapping[str, Sequence[float | None]], per_seat: bool = True) -> Table:
    """One row for each metric of `final`, which maps names to one value for each seed."""
    table = Table("metric", box=SIMPLE_HEAD, pad_edge=False)
    for heading in ("mean", "95% interval", "min", "max", "seeds"):
        table.add_column(heading, justify="right", no_wrap=True)
    for name in headline_metrics(list(final), per_seat):
        mean, low, high, seeds = estimate(final[name])
        known = [value for value in final[name] if value is not None and math.isfinite(value)]
        extremes = (number(extreme(known, default=math.nan)) for extreme in (min, max))
        table.add_row(*map(Text, (name, number(mean), interval(low, high), *extremes, str(seeds))))
    return table
