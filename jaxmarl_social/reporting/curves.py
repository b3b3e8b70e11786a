"""Learning curves."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from jaxmarl_social.evaluation.statistics import FEWEST_SEEDS, RESAMPLES, robust_estimate
from jaxmarl_social.reporting.results.table import Curves

_HEADLINES = (
    r"(self_play|vs_\w+)/(reward|defection)|self_play/(success|buddies|equality)|hold_out/gap|team_\d+/gain"
    r"|trial/reward_\d|exploitability|best_response_score|policy/[A-Za-z]+|collusion/(profit_gain|price_cut)"
)
_COLUMNS = 4
_MOST_FAINT_LINES = 64  # More only hide each other.
_DRAWS, _FEWEST_RESAMPLES = 160_000, 400  # for each point of a band, whose error is then far below its width
_CAPTION = (
    f"Faint: up to {_MOST_FAINT_LINES} seeds. Bold: interquartile mean. Band: 95% interval, from {FEWEST_SEEDS} seeds."
)


def headline_names(names: Iterable[str]) -> list[str]:
    """The metrics that are worth a panel."""
    found = (name for name in dict.fromkeys(names) if re.fullmatch(_HEADLINES, name))
    return sorted(
        found,
        key=lambda name: (name.startswith("policy"), not name.startswith("trial"), not name.startswith("self_play")),
    )


def panels(titles: Sequence[str], along: str = "game steps") -> tuple[Figure, list[Any]]:
    """A figure with empty axes for each title."""
    lines, columns = -(-len(titles) // _COLUMNS), min(len(titles), _COLUMNS)
    figure = Figure(figsize=(max(3.4 * columns, 5), 2.7 * lines + 0.3), layout="constrained")
    for index, title in enumerate(titles, 1):
        axes = figure.add_subplot(lines, columns, index, xlabel=along)
        # With a given place, matplotlib does not measure the ticks to find one.
        axes.set_title(title, parse_math=False, fontsize=11, y=1.0)
        axes.spines[["top", "right"]].set_visible(False)
        axes.ticklabel_format(useOffset=False)
        if title == "exploitability":
            axes.set_yscale("log")
        if along == "game steps":
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return figure, figure.axes


def draw_curve(axes: Any, curves: Curves, metric: str, colour: str, label: str, is_whole: Any = True) -> None:
    """The seeds faintly, and their IQM at the steps where `is_whole`, with a band if there are enough seeds."""
    values = curves.values(metric)
    if not (has_value := ~np.isnan(values)).any():
        return
    at_steps = has_value.any(1)
    steps, seeds = curves.steps[at_steps], values[at_steps][:, has_value.any(0)]
    resamples = min(max(_DRAWS // seeds.shape[1], _FEWEST_RESAMPLES), RESAMPLES)
    estimates = [robust_estimate(at_step, resamples) for at_step in seeds.tolist()]
    centre, low, high = np.where(np.broadcast_to(is_whole, at_steps.shape)[at_steps], np.array(estimates).T, np.nan)
    axes.plot(steps, seeds[:, :_MOST_FAINT_LINES], color=colour, alpha=0.25, linewidth=0.6)
    axes.fill_between(steps, low, high, np.isfinite(seeds).sum(1) >= FEWEST_SEEDS, color=colour, alpha=0.2, linewidth=0)
    axes.plot(steps, centre, color=colour, linewidth=1.8, label=label)


def curves_figure(rows: Sequence[dict[str, Any]], per_seat: bool) -> Figure:
    """A panel for each headline metric, with the IQM and its 95% interval: by setting in a sweep, or else by seat."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    titles, by_setting = headline_names(names) or ["train/reward_0"], dict[int, list[dict[str, Any]]]()
    for row in rows:
        by_setting.setdefault(row.get("setting", 0), []).append(row)
    curves = {setting: Curves(by_setting[setting]) for setting in sorted(by_setting)}
    figure, all_axes = panels(titles)
    _fix_margins(figure)
    figure.text(0.01, 0.005, _CAPTION, fontsize=8, color="0.35", va="bottom")
    for title, axes in zip(titles, all_axes, strict=True):
        axes.xaxis.set_label_coords(0.5, -0.16)
        axes.yaxis.set_label_coords(0, 0.5)
        seats = [name for name in names if per_seat and re.fullmatch(rf"{title}_\d+", name)]
        metrics = {f"seat {name.rpartition('_')[2]}": name for name in seats} or {"": title}
        lines = {label: (only, name) for only in curves.values() for label, name in metrics.items()}
        if len(curves) > 1:
            lines = {f"setting {setting}": (curves[setting], title) for setting in curves}
        for colour, (label, line) in enumerate(lines.items()):
            draw_curve(axes, *line, f"C{colour}", label)
        if 1 < len(lines) <= 10 and axes.lines:
            axes.legend(frameon=False, fontsize=8)
    return figure


def _fix_margins(figure: Figure) -> None:
    """Every training command draws this figure, and fitting its margins would draw it twice more."""
    width, height = figure.get_size_inches()
    figure.set_layout_engine(None)
    figure.subplots_adjust(0.8 / width, 0.7 / height, 1 - 0.2 / width, 1 - 0.35 / height, wspace=0.28, hspace=0.45)
