"""The grids on which methods were tuned, so that a best value at an edge is seen."""

import shlex
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from matplotlib.figure import Figure

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.evaluation.measures import label
from jaxmarl_social.evaluation.statistics import robust_estimate
from jaxmarl_social.reporting.curves import panels
from jaxmarl_social.reporting.page.document import Document
from jaxmarl_social.reporting.results.game import GameResults, TuningRun
from jaxmarl_social.reporting.sweep_goal import comparable_settings, learners_goal, sweep_goal
from jaxmarl_social.reporting.sweeps import Best, SweepResults, draw_scores, places
from jaxmarl_social.reporting.tables import Marked
from jaxmarl_social.storage.run_settings import read_settings
from jaxmarl_social.training.sweep import grid


class _Grid(NamedTuple):
    name: str
    results: SweepResults
    settings: list[int]  # those of this game
    best: Best


def tuning_section(page: Document, game: GameResults) -> None:
    grids = []
    for tuning in game.tunings:
        try:
            grids += _read(tuning, game)
        except ConfigError as error:
            page.note(f"The tuning of {tuning.name} is not shown: {error}")
    if not grids:
        return
    page.heading("Tuning")
    page.text("The best setting is ringed. A line joins those that differ from it in one key, and the others are grey.")
    page.figure(f"{game.title} tuning", partial(_figure, grids))
    for name, results, settings, best in grids:
        page.text(f"{name}: {best.verdict()} To train it: {shlex.join(best.overrides)}")
        for warning in best.warnings():
            page.note(f"{name} on {game.title}: {warning}")
        marks, values = {best.setting: "best"} | dict.fromkeys(best.tied, "tied"), grid(results.axes)
        rows = [[s, *values[s].values(), Marked(results.figures[best.metric][s], marks.get(s, ""))] for s in settings]
        page.table(
            f"{game.title} {name} tuning",
            ["setting", *results.keys, best.metric],
            rows,
            {best.metric: label(best.metric)},
        )


def _read(tuning: TuningRun, game: GameResults) -> list[_Grid]:
    """Nothing for a sweep that has not finished, or that tried one setting."""
    axes, summary = tuning.folder.config().get("sweep"), tuning.folder.summary()
    if not axes or not summary.get("finished"):
        return []
    results = SweepResults.of(axes, summary | {"final": {}})
    if tuning.scores:
        ((metric, scores),) = tuning.scores.items()
        results.figures[metric] = list(map(robust_estimate, scores))
        best = results.best(metric, beside=game.metrics)
        return [_Grid(tuning.name, results, list(range(len(scores))), best)] if best else []
    methods = {
        x.setting: method for method in game.methods for x in method.sources if x.folder.path == tuning.folder.path
    }
    sources = list(read_settings(tuning.folder))
    goal = learners_goal(sources[0])
    if game.is_ranked and (game.metric == game.asked or not goal):
        metric = game.metric
        results.figures[metric] = [
            game.score(methods[s], metric) if s in methods else robust_estimate(()) for s in range(len(sources))
        ]
    elif goal := goal or sweep_goal(sources[0]):
        metric, results = goal.metric, SweepResults.of(axes, summary | {"final": {goal.metric: goal.values}})
    else:
        return []
    groups = [settings for settings in comparable_settings(sources) if len(settings) > 1 and settings[0] in methods]
    return [
        _Grid(tuning.name, results, group, best)
        for group in groups
        if (best := results.best(metric, group, game.metrics))
    ]


def _figure(grids: Sequence[_Grid]) -> Figure:
    """A panel for each method and key."""
    cuts = [(sweep, key) for sweep in grids for key in sweep.results.keys if _tried(sweep, key) > 1]
    figure, all_axes = panels([sweep.name for sweep, _ in cuts], "")
    for ((_, results, settings, best), key), axes in zip(cuts, all_axes, strict=True):
        values, scores = grid(results.axes), results.figures[best.metric]
        x = places(axes, [setting[key] for setting in values])
        through = [s for s in settings if values[s] | {key: None} == best.values | {key: None}]
        draw_scores(axes, x[through], [scores[s] for s in through], "C0")
        axes.plot(x[settings], [scores[s].mean for s in settings], "o", color="0.75", zorder=0)
        colour = "C3" if key in best.edges else "C2"
        axes.plot(x[best.setting], best.score.mean, "o", markersize=14, markerfacecolor="none", color=colour)
        axes.set_xlabel(
            f"{key}: best at the edge" if key in best.edges else key,
            parse_math=False,
            color=colour if key in best.edges else "black",
        )
        axes.set_ylabel(label(best.metric), parse_math=False)
        axes.margins(0.12)
    return figure


def _tried(sweep: _Grid, key: str) -> int:
    return len({repr(grid(sweep.results.axes)[setting][key]) for setting in sweep.settings})
