"""A tournament under evolution, as a table and as a picture."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.table import Table

from jaxmarl_social.analysis.replicator import advantages
from jaxmarl_social.core.display import number, without_noise
from jaxmarl_social.evaluation.evolution import Dynamics
from jaxmarl_social.evaluation.tournament import Tournament
from jaxmarl_social.reporting.tables import cleaned, terminal_table, with_uncertainty

_MOST_DRAWN = 10  # groups, by their mass
_CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])


def dynamics_title(found: Dynamics) -> str:
    m, alpha = found.settings.m, found.settings.alpha
    population = f"a population of {m} for each seat" if found.by_seat else f"a population of {m}"
    return f"Alpha-rank: each group's share of the time in {population}, at alpha {alpha:g}"


def dynamics_cells(found: Dynamics) -> tuple[list[str], dict[str, list[str]]]:
    """The columns' headings, and each group's row."""
    sweep = {alpha: shares for alpha, shares in found.sweep.items() if alpha != found.settings.alpha}
    ratings = dict(zip(next(iter(sweep.values())), found.nash.ratings.round(6), strict=True)) if found.nash else {}
    rows = {
        name: [
            with_uncertainty(cleaned(mass, 1)),
            *(number(float(without_noise(shares[name], 1))) for shares in sweep.values()),
            *([number(ratings[name])] if ratings else []),
        ]
        for name, mass in found.ranking.items()
    }
    headings = ["share", *(f"at {alpha:g}" for alpha in sweep)]
    return [*headings, "Nash average"] if ratings else headings, rows


def dynamics_table(found: Dynamics) -> Table:
    headings, rows = dynamics_cells(found)
    return terminal_table(["group"], headings, ([name, *row] for name, row in rows.items()), no_wrap=True)


def dynamics_figure(found: Dynamics, result: Tournament, score: str) -> Figure:
    """The replicator's flow among three groups that meet in pairs, and otherwise who invades whom."""
    figure, groups = Figure(figsize=(6, 5.4)), list(result.groups)
    axes = figure.add_axes((0, 0, 1, 0.9), aspect="equal")
    axes.set_axis_off()
    if len(groups) == 3 and result.counts is None:
        _simplex(axes, result.payoffs(score), groups)
        title = "Replicator dynamics. Darker is faster."
    else:
        _invasions(axes, found, groups)
        title = "An arrow points to a group that invades, labelled with its probability relative to neutral drift."
    figure.suptitle(f"{title}\nSeats are drawn by lot." if found.by_seat else title, fontsize=9)
    return figure


def _simplex(axes: Axes, table: np.ndarray, groups: list[str]) -> None:
    steps = 16  # between the arrows along a side
    shares = np.array([(i, j, steps - i - j) for i in range(steps + 1) for j in range(steps + 1 - i)]) / steps
    flow = np.array([mix * advantages(table, [mix])[0] for mix in shares]) @ _CORNERS
    speed = np.hypot(*flow.T)
    moves = speed > 1e-9 * np.abs(table).max()
    axes.fill(*_CORNERS.T, facecolor="0.97", edgecolor="0.4")
    if moves.any():
        arrows = (
            *(shares[moves] @ _CORNERS).T,
            *(flow[moves] / speed[moves, None]).T,
            np.sqrt(speed[moves] / speed.max()),
        )
        axes.quiver(*arrows, cmap="Blues", clim=(-0.4, 1), pivot="mid", scale=30, width=0.004)
    axes.plot(*(shares[~moves] @ _CORNERS).T, "o", color="0.2", markersize=4)
    for (x, y), name in zip(_CORNERS, groups, strict=True):
        axes.text(x, y + (0.04 if y else -0.07), name, ha="center", parse_math=False)
    axes.set(xlim=(-0.2, 1.2), ylim=(-0.15, 1))


def _invasions(axes: Axes, found: Dynamics, groups: list[str]) -> None:
    shown = list(found.ranking)[:_MOST_DRAWN]
    angles = 2 * np.pi * np.arange(len(shown)) / len(shown)
    places = dict(zip(shown, np.stack([np.sin(angles), np.cos(angles)], 1), strict=True))
    for name, place in places.items():
        mass = found.ranking[name].mean
        axes.plot(*place, "o", markersize=6 + 24 * np.sqrt(mass), color="C0")
        axes.text(
            1.3 * place[0],
            1.3 * place[1],
            f"{name}\n{mass:.0%}",
            ha="center",
            va="center",
            fontsize=9,
            parse_math=False,
        )
        for invader, target in places.items():
            if (multiple := found.settings.m * found.fixation[groups.index(invader), groups.index(name)]) > 1.05:
                style = {
                    "arrowstyle": "-|>",
                    "color": "0.45",
                    "shrinkA": 16,
                    "shrinkB": 16,
                    "lw": 0.5 + np.log10(multiple),
                }
                axes.annotate("", target, place, arrowprops=style)
                if len(shown) <= 6:
                    x, y = 0.75 * place + 0.25 * target
                    axes.text(x, y, f"{multiple:.1f}", fontsize=8, backgroundcolor="white")
    axes.set(xlim=(-1.7, 1.7), ylim=(-1.55, 1.55))
