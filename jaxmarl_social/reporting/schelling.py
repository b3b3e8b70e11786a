"""Schelling diagrams: what each side earns, by how many of the other seats take the first side."""

import itertools
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from rich.table import Table as RichTable

from jaxmarl_social.core.display import number
from jaxmarl_social.evaluation.fixtures import evenly_spaced
from jaxmarl_social.evaluation.standings import Table
from jaxmarl_social.reporting.curves import panels
from jaxmarl_social.reporting.league import SCORES
from jaxmarl_social.reporting.tables import terminal_table

_MOST_PANELS, _MOST_COLUMNS = 28, 10


def schelling_diagram(tables: Sequence[Table], game: str, score: str) -> Figure:
    """A panel for each two groups. Where the second group's line is on top, leaving the first pays."""
    groups = list(tables[0])
    pairs = list(itertools.combinations(groups, 2))[:_MOST_PANELS]
    figure, all_axes = panels([""] * len(pairs), "")
    for (first, second), axes in zip(pairs, all_axes, strict=True):
        lines = []
        for group, other, in_order in [(first, second, tables), (second, first, tables[::-1])]:
            mean, low, high = np.array([table[group][other] for table in in_order]).T
            lines += axes.plot(mean, marker="o", color=f"C{groups.index(group)}")
            axes.fill_between(range(len(tables)), low, high, color=lines[-1].get_color(), alpha=0.2, linewidth=0)
        axes.set_xlabel(f"other seats that play {first}", parse_math=False)
        axes.set(xticks=range(0, len(tables), -(-len(tables) // 10)), ylabel=f"a seat's {SCORES[score]}")
        for text in axes.legend(lines, [f" {first}", f" {second}"], frameon=False).get_texts():
            text.set_parse_math(False)
    figure.suptitle(game, parse_math=False)
    return figure


def schelling_table(tables: Sequence[Table]) -> RichTable:
    """With many seats, only some mixes were played."""
    mixed = [
        [cell.mean for group, row in table.items() for other, cell in row.items() if other != group] for table in tables
    ]
    played = np.flatnonzero(np.isfinite(mixed).any(1))
    shown = played[evenly_spaced(len(played), _MOST_COLUMNS)].tolist() if played.size else []
    counts = [f"{index + 1} of {len(tables)}" for index in shown]
    pairs = itertools.permutations(tables[0], 2)
    rows = ([group, other, *(number(tables[index][group][other].mean) for index in shown)] for group, other in pairs)
    return terminal_table(["group", "among"], counts, rows)
