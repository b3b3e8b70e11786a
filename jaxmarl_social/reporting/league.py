"""A tournament's standings as tables and as a heat map."""

import re
from collections.abc import Mapping, Sequence, Sized

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from rich.table import Table

from jaxmarl_social.core.display import number, without_noise
from jaxmarl_social.evaluation.standings import Standings
from jaxmarl_social.evaluation.statistics import Estimate, tied
from jaxmarl_social.reporting.tables import cleaned, terminal_table, uncertainty, uncertainty_heading

SCORES = {"reward": "reward per step", "return": "return per episode"}
_MOST_ANNOTATED = 16  # groups; a larger heat map shows only colours


def score_title(score: str, statistic: str = "IQM") -> str:
    return f"The row's {SCORES[score]} against the column: {statistic} over its members"


def learners_title(score: str) -> str:
    when = "over a whole trial" if score == "trial" else "in a trial's last tenth"
    return f"The row's reward per step {when} against the column: IQM over seeds"


def group_table(standings: Standings) -> Table:
    """The diagonal is cross-play between a group's members. Self-play has its own column."""
    headings, rows = cells(standings)
    lines = ([group, *("\n".join(_lines(score)) for score in row)] for group, row in rows.items())
    return terminal_table([""], headings, lines, overflow="fold")


def ranking_table(
    standings: Standings, members: Mapping[str, Sized], words: Sequence[str] = ("group", "members")
) -> Table:
    rows = (
        (rank(standings, group), group, number(score.mean), uncertainty(score) or "-", len(members[group]))
        for group, score in ranking(standings).items()
    )
    headings = ["score (IQM)", uncertainty_heading(map(len, members.values())), words[1]]
    return terminal_table(["rank", words[0]], headings, rows, no_wrap=True)


def ranking(standings: Standings) -> dict[str, Estimate]:
    """As it is shown."""
    scale = _scale(standings)
    return {group: cleaned(score, scale) for group, score in standings.ranking.items()}


def rank(standings: Standings, group: str) -> int:
    """Groups with tied scores share a rank. One without a mean comes last."""
    means = without_noise([score.mean for score in standings.ranking.values()], _scale(standings))
    mean = means[list(standings.ranking).index(group)]
    return 1 + int((np.isfinite(means) & ~(means <= mean) & ~tied(means, mean)).sum())


def heat_map(standings: Standings, title: str, score: str = "reward") -> Figure:
    headings, rows = cells(standings)
    means = np.array([[cell.mean for cell in row] for row in rows.values()])
    known = means[np.isfinite(means)]
    low, high = (known.min(), known.max()) if known.size else (0, 1)
    margin = 0.5 * tied(low, high)  # Colours must not make a contest of a tie.
    scale, colours = Normalize(low - margin, high + margin), colormaps["viridis"]
    annotated, names = len(rows) <= _MOST_ANNOTATED, 0.085 * max(map(len, rows))
    width, height = (1.25, 0.75) if annotated else (min(0.3, 20 / len(rows)),) * 2
    size = (max(width * len(headings) + names + 1.7, 6.5), height * len(rows) + names / 2 + 1.6)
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
        for x, cell in enumerate(row):
            mean, *bounds = _lines(cell)
            ink = "white" if np.nan_to_num(scale(cell.mean), nan=1) < 0.55 else "black"
            axes.text(x, y - 0.15 if bounds else y, mean, ha="center", va="center", fontsize=11, color=ink)
            axes.text(x, y + 0.2, "\n".join(bounds), ha="center", va="center", fontsize=7.5, color=ink)
    axes.set(ylabel="who earns it", xlabel="against")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.suptitle(title, parse_math=False, fontsize=11)
    figure.colorbar(image, pad=0.02, label=f"the row's {SCORES[score]}").outline.set_linewidth(0)
    return figure


def cells(standings: Standings) -> tuple[list[str], dict[str, list[Estimate]]]:
    """The columns' headings, and each group's row."""
    scale = _scale(standings)
    rows = {group: [cleaned(score, scale) for score in row.values()] for group, row in standings.table.items()}
    if np.isnan([score.mean for score in standings.self_play.values()]).all():
        return list(rows), rows
    with_self_play = {group: [*row, cleaned(standings.self_play[group], scale)] for group, row in rows.items()}
    return [*rows, "self-play"], with_self_play


def _scale(standings: Standings) -> float:
    """The usual size of a cell, which one group with huge payoffs does not move."""
    sizes = np.abs([score.mean for row in standings.table.values() for score in row.values()])
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return float(np.median(sizes)) if sizes.size else 0.0


def _lines(score: Estimate) -> list[str]:
    """No line holds more than two seeds."""
    return [number(score.mean), *re.findall(r"\S+(?: \S+)?", uncertainty(score))]
