"""Learning curves."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from jaxmarl_social.evaluation.statistics import estimate
from jaxmarl_social.training.files import write_atomically

_PLOTTED = r"(self_play|vs_\w+)/reward(_\d+)?|exploitability|best_response_score|policy/[A-Za-z]+(_\d+)?"
_COLUMNS = 4


def save_figure(figure: Figure, path: Path) -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:], dpi=110)
    write_atomically(path, picture.getvalue())


def curves_figure(rows: Sequence[dict[str, Any]], per_seat: bool) -> Figure:
    """A panel for each headline metric: every seed faintly, and the mean with its 95% interval."""
    names = [name for name in dict.fromkeys(name for row in rows for name in row) if re.fullmatch(_PLOTTED, name)]
    titles = [name for name in names if not re.search(r"_\d+$", name)] or ["train/reward_0"]
    titles.sort(key=lambda name: name.startswith("policy"))
    lines, columns = -(-len(titles) // _COLUMNS), min(len(titles), _COLUMNS)
    figure = Figure(figsize=(3.4 * columns, 2.7 * lines), layout="constrained")
    for index, title in enumerate(titles, 1):
        axes = figure.add_subplot(lines, columns, index, title=title, xlabel="game steps")
        seats = [name for name in names if per_seat and re.fullmatch(rf"{title}_\d+", name)]
        for colour, name in enumerate(seats or [title]):
            _draw(axes, rows, name, f"C{colour}")
        if seats:
            axes.legend(frameon=False)
        if title == "exploitability":
            axes.set_yscale("log")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _draw(axes: Any, rows: Sequence[dict[str, Any]], name: str, colour: str) -> None:
    by_seed: dict[int, dict[int, float]] = {}
    for row in rows:
        if name in row:
            by_seed.setdefault(row["seed"], {})[row["env_steps"]] = row[name]
    steps = sorted({step for curve in by_seed.values() for step in curve})
    values = np.array([[curve.get(step, np.nan) for curve in by_seed.values()] for step in steps])
    if values.size:
        mean, low, high, _ = np.array([estimate(at_step) for at_step in values]).T
        axes.plot(steps, values, color=colour, alpha=0.25, linewidth=0.6)
        axes.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)
        axes.plot(steps, mean, color=colour, linewidth=1.8, label=f"seat {name.rpartition('_')[2]}")
