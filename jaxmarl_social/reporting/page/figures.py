"""Pictures that compare methods."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from jaxmarl_social.core.quantities import REWARD, lower_is_better, unit
from jaxmarl_social.evaluation.measures import label
from jaxmarl_social.evaluation.statistics import FEWEST_SEEDS
from jaxmarl_social.reporting.curves import draw_curve, panels
from jaxmarl_social.reporting.results.game import GameResults
from jaxmarl_social.reporting.results.methods import MethodResults
from jaxmarl_social.reporting.tables import shortfall

_LEVEL_STYLES: Any = ("--", ":")


def overview_dots(game: GameResults, metrics: Sequence[str]) -> Figure:
    """A panel for each measure and a line for each method, best first. Rewards share one scale."""
    methods, order, levels = game.shown, game.order, game.levels
    names = 0.08 * max(len(method.name) for method in methods)
    figure = Figure(figsize=(max(2.3 * len(metrics) + names, 6), 0.38 * len(methods) + 1.3), layout="constrained")
    all_axes = figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
    rewards = [axes for axes, metric in zip(all_axes, metrics, strict=True) if _is_reward(metric)]
    for axes in rewards[1:]:
        axes.sharex(rewards[0])
    for axes, metric in zip(all_axes, metrics, strict=True):
        for y, colour in enumerate(order):
            score = game.score(methods[colour], metric)
            axes.plot(score.seeds, y + np.linspace(-0.2, 0.2, len(score.seeds)), ".", color="0.45", markersize=3)
            if len(score.seeds) >= FEWEST_SEEDS:
                axes.plot([score.low, score.high], [y, y], color=f"C{colour}", linewidth=3, alpha=0.6)
            axes.plot(score.mean, y, "o", color=f"C{colour}")
        _draw_levels(axes.axvline, metric, levels)
        axes.set_title(textwrap.fill(label(metric), 24), parse_math=False, fontsize=11)
        axes.set_xlabel("lower is better" if game.lower_is_better(metric) else unit(metric), parse_math=False)
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.locator_params(axis="x", nbins=4)
        axes.spines[["top", "right"]].set_visible(False)
    all_axes[0].set_yticks(range(len(order)), [methods[index].name for index in order], parse_math=False)
    all_axes[0].set_ylim(len(order) - 0.5, -0.5)
    _legend(figure, [], levels if rewards else {})
    return figure


def learning_curves(game: GameResults, metrics: Sequence[str]) -> Figure:
    """Every seed faintly. The interquartile mean and its band end where the shortest seed does."""
    methods, levels = game.shown, game.levels
    figure, all_axes = panels(metrics)
    for metric, axes in zip(metrics, all_axes, strict=True):
        for colour, method in enumerate(methods):
            curves = game.curves(method)
            is_whole = curves.is_logged.sum(1) == len(method.seeds)
            draw_curve(axes, curves, metric, f"C{colour}", "", is_whole)
        axes.set_title(label(metric), parse_math=False, fontsize=11)
        axes.set_ylabel(unit(metric), parse_math=False)
        _draw_levels(axes.axhline, metric, levels)
    _legend(figure, methods, levels if any(map(_is_reward, metrics)) else {})
    return figure


def policy_bars(game: GameResults, metrics: Sequence[str]) -> Figure:
    """The probability of cooperating in each state of a matrix game: bars of the interquartile mean, and a dot a seed.

    A bar says how many seeds it stands for, if some never came to its state.
    """
    figure, (axes,) = panels(["chance of cooperating"], "last actions: its own, then the other's")
    methods = game.shown
    width = 0.8 / len(methods)
    for colour, method in enumerate(methods):
        for state, metric in enumerate(metrics):
            x, values = state - 0.4 + width * (colour + 0.5), np.array(game.final(method, metric), float)
            axes.bar(x, (score := game.score(method, metric)).mean, 0.9 * width, color=f"C{colour}", alpha=0.6)
            axes.plot(x + width * np.linspace(-0.3, 0.3, len(values)), values, ".", color="0.2", markersize=3)
            if score.missing:
                count = shortfall(score) or f"0 of {score.missing}"
                axes.text(x, 0.5, f"{count} seeds", rotation=90, ha="center", va="center", fontsize=7)
    axes.set_xticks(range(len(metrics)), [metric.partition("/")[2] for metric in metrics], parse_math=False)
    axes.set_ylim(-0.03, 1.03)
    _legend(figure, methods, {})
    return figure


def _is_reward(metric: str) -> bool:
    """Whether it is what the agents earn in a step."""
    return unit(metric) == REWARD and not lower_is_better(metric)


def _draw_levels(line: Any, metric: str, levels: Mapping[str, float]) -> None:
    for style, level in zip(_LEVEL_STYLES, levels.values() if _is_reward(metric) else (), strict=False):
        line(level, color="0.3", linestyle=style, linewidth=1, zorder=0)


def _legend(figure: Figure, methods: Sequence[MethodResults], levels: Mapping[str, float]) -> None:
    lines: Any = [Line2D([], [], color=f"C{colour}", linewidth=3) for colour in range(len(methods))]
    lines += [Line2D([], [], color="0.3", linestyle=style, linewidth=1) for style in _LEVEL_STYLES[: len(levels)]]
    # The space keeps a name that begins with an underscore from being hidden.
    if not (names := [f" {name}" for name in (*(method.name for method in methods), *levels)]):
        return
    columns = max(min(int(11 * figure.get_figwidth() / (8 + max(map(len, names)))), len(names)), 1)
    figure.set_figheight(figure.get_figheight() + 0.25 * -(-len(names) // columns))
    for text in figure.legend(lines, names, loc="outside lower center", ncols=columns, frameon=False).get_texts():
        text.set_parse_math(False)
