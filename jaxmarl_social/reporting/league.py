"""A tournament's standings as tables and as a heat map."""

from collections.abc import Mapping, Sized

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from rich.table import Table

from jaxmarl_social.evaluation.standings import Standings
from jaxmarl_social.evaluation.statistics import Estimate
from jaxmarl_social.reporting.tables import interval, number, terminal_table

SCORES = {"reward": "reward per step", "return": "return per episode"}
_MOST_ANNOTATED = 16  # groups; a larger heat map shows only colours


def score_title(score: str) -> str:
    return f"The row's mean {SCORES[score]} against the column"


def group_table(standings: Standings) -> Table:
    """The diagonal is cross-play between a group's members. Self-play has its own column."""
    headings, rows = cells(standings)
    lines = ([group, *("\n".join(_lines(score)) for score in row)] for group, row in rows.items())
    return terminal_table([""], headings, lines, overflow="fold")


def ranking_table(standings: Standings, members: Mapping[str, Sized]) -> Table:
    rows = (
        (rank(standings, group), group, number(mean), interval(low, high), len(members[group]))
        for group, (mean, low, high) in standings.ranking.items()
    )
    return terminal_table(["rank", "group"], ["mean over groups", "95% interval", "members"], rows, no_wrap=True)


def rank(standings: Standings, group: str) -> int:
    """Groups with equal means share a rank. One without a mean comes last."""
    means = np.nan_to_num([score.mean for score in standings.ranking.values()], nan=-np.inf)
    return 1 + int((means > means[list(standings.ranking).index(group)]).sum())


def heat_map(standings: Standings, title: str) -> Figure:
    headings, rows = cells(standings)
    means = np.array([[score.mean for score in row] for row in rows.values()])
    known = means[np.isfinite(means)]
    scale, colours = Normalize(*((known.min(), known.max()) if known.size else (0, 1))), colormaps["viridis"]
    annotated, names = len(rows) <= _MOST_ANNOTATED, 0.085 * max(map(len, rows))
    width, height = (1.25, 0.75) if annotated else (min(0.3, 20 / len(rows)),) * 2
    size = (max(width * len(headings) + names + 1.3, 6.5), height * len(rows) + names / 2 + 1.3)
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.add_subplot()
    image = axes.imshow(means, colours.with_extremes(bad="0.93"), scale, aspect="auto")
    slanted = not annotated or max(map(len, headings)) > 13
    axes.set_xticks(range(len(headings)), headings, parse_math=False)
    axes.set_yticks(range(len(rows)), list(rows), parse_math=False)
    for label in axes.get_xticklabels() if slanted else ():
        label.set(rotation=30, horizontalalignment="right", rotation_mode="anchor")
    if len(headings) > len(rows):
        axes.axvline(len(rows) - 0.5, color="white", linewidth=8)
    for y, row in enumerate(rows.values() if annotated else ()):
        for x, score in enumerate(row):
            mean, *bounds = _lines(score)
            ink = "white" if np.nan_to_num(scale(score.mean), nan=1) < 0.55 else "black"
            axes.text(x, y - 0.1 * len(bounds), mean, ha="center", va="center", fontsize=11, color=ink)
            axes.text(x, y + 0.2, "".join(bounds), ha="center", va="center", fontsize=7.5, color=ink)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.suptitle(title, parse_math=False, fontsize=11)
    figure.colorbar(image, pad=0.02).outline.set_linewidth(0)
    return figure


def cells(standings: Standings) -> tuple[list[str], dict[str, list[Estimate]]]:
    """The columns' headings, and each group's row."""
    rows = {group: list(row.values()) for group, row in standings.table.items()}
    if np.isnan([score.mean for score in standings.self_play.values()]).all():
        return list(rows), rows
    return [*rows, "self-play"], {group: [*row, standings.self_play[group]] for group, row in rows.items()}


def _lines(score: Estimate) -> list[str]:
    return [number(score.mean), *([interval(score.low, score.high)] if np.isfinite(score.low) else [])]
