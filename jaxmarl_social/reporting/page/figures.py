"""Pictures that compare methods."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from jaxmarl_social.evaluation.statistics import robust_estimate
from jaxmarl_social.reporting.curves import curve_table, draw_curve, panels
from jaxmarl_social.workflows.methods import Method

_CURVE_RESAMPLES = 1000


def learning_curves(methods: Sequence[Method], metrics: Sequence[str]) -> Figure:
    """Every seed faintly. The interquartile mean and its band end where the shortest seed does."""
    figure, all_axes = panels(metrics)
    for metric, axes in zip(metrics, all_axes, strict=True):
        for colour, method in enumerate(methods):
            steps, values = curve_table((row for seed in method.seeds.values() for row in seed.rows), metric)
            if values.size:
                middle = np.array([robust_estimate(at_step, _CURVE_RESAMPLES) for at_step in values])
                shared = set.intersection(*({row["env_steps"] for row in s.rows} for s in method.seeds.values()))
                middle[[step not in shared for step in steps]] = np.nan
                draw_curve(axes, steps, values, middle, f"C{colour}", "")
    _legend(figure, methods)
    return figure


def policy_bars(methods: Sequence[Method], metrics: Sequence[str]) -> Figure:
    """The chance of cooperating in each state of a matrix game: bars of the interquartile mean, and a dot a seed."""
    figure, (axes,) = panels(["chance of cooperating"], "after the own and the other's last action")
    width = 0.8 / len(methods)
    for colour, method in enumerate(methods):
        for state, metric in enumerate(metrics):
            x, values = state - 0.4 + width * (colour + 0.5), np.array(method.final(metric), float)
            axes.bar(x, robust_estimate(values, 1).mean, 0.9 * width, color=f"C{colour}", alpha=0.6)
            axes.plot(x + width * np.linspace(-0.3, 0.3, len(values)), values, ".", color="0.2", markersize=3)
    axes.set_xticks(range(len(metrics)), [metric.partition("/")[2] for metric in metrics], parse_math=False)
    axes.set_ylim(-0.03, 1.03)
    _legend(figure, methods)
    return figure


def _legend(figure: Figure, methods: Sequence[Method]) -> None:
    lines: Any = [Line2D([], [], color=f"C{colour}", linewidth=3) for colour in range(len(methods))]
    columns = max(min(int(11 * figure.get_figwidth() / (8 + max(len(own.name) for own in methods))), len(methods)), 1)
    figure.set_figheight(figure.get_figheight() + 0.25 * -(-len(methods) // columns))
    # The space keeps a name that begins with an underscore from being hidden.
    names = [f" {method.name}" for method in methods]
    for text in figure.legend(lines, names, loc="outside lower center", ncols=columns, frameon=False).get_texts():
        text.set_parse_math(False)
