"""A sweep's final figures by swept value: a table, a CSV file and a picture."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from rich.table import Table

from jaxmarl_social.core.errors import ConfigError, unknown
from jaxmarl_social.core.quantities import lower_is_better
from jaxmarl_social.evaluation.statistics import (
    FEWEST_SEEDS,
    Score,
    level_with,
    robust_estimate,
    tied,
)
from jaxmarl_social.reporting.curves import headline_names, panels
from jaxmarl_social.reporting.tables import as_csv, terminal_table, with_uncertainty
from jaxmarl_social.training.sweep import TRIALS, grid, run_label, setting_name


def without_effect(axes: Mapping[str, Sequence[Any]], rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """The swept keys whose value changed no figure of any run."""
    curves: list[list[dict[str, Any]]] = [[] for _ in grid(axes)]
    for row in rows:
        curves[row["setting"]].append({**row, "setting": None})
    kinds = np.array([curves.index(curve) for curve in curves]).reshape([len(values) for values in axes.values()])
    return [key for axis, key in enumerate(axes) if len(axes[key]) > 1 and not np.ptp(kinds, axis).any()]


class Best(NamedTuple):
    """The best setting of a sweep."""

    metric: str
    setting: int
    values: dict[str, Any]  # by dotted key
    score: Score
    edges: list[str]  # the keys whose value is the lowest or the highest that was tried
    tied: list[int]  # the other settings that its seeds cannot tell from it
    is_lowest: bool = False  # whether less of the metric is better

    @property
    def overrides(self) -> list[str]:
        """Arguments of the train command."""
        texts = {key: json.dumps(value, separators=(",", ":")) for key, value in self.values.items()}
        return [f"{key}={text.replace('Infinity', 'inf')}" for key, text in texts.items()]

    def verdict(self) -> str:
        found = f"Setting {self.setting} is best, by the {'lowest' if self.is_lowest else 'highest'}"
        verdict = f"{found} {self.metric}: {with_uncertainty(self.score)}."
        if not self.tied:
            return verdict
        settings = "settings" if len(self.tied) > 1 else "setting"
        return f"{verdict} It is level with {settings} {', '.join(map(str, self.tied))}."

    def warnings(self) -> list[str]:
        return [
            f"{key}={self.values[key]} is at the edge of its grid: a better value may lie beyond." for key in self.edges
        ]

    def record(self) -> dict[str, Any]:
        score = dict(zip(("iqm", "low", "high"), self.score, strict=True))
        fields = {name: value for name, value in self._asdict().items() if name != "is_lowest"}
        return fields | {"score": score, "overrides": self.overrides}


class SweepResults(NamedTuple):
    axes: Mapping[str, Sequence[Any]]
    figures: dict[str, list[Score]]  # by metric, then by setting
    diverged: list[int]  # how many seeds of each setting

    @classmethod
    def of(cls, axes: Mapping[str, Sequence[Any]], summary: Mapping[str, Any]) -> "SweepResults":
        """From a run's `settings`, `seeds`, `diverged` and `final`, to which a caller may add metrics."""
        labels = map(run_label, summary["seeds"], summary["settings"])
        lost = np.array([label in summary["diverged"] for label in labels])
        settings = [np.array(summary["settings"]) == setting for setting in range(len(grid(axes)))]
        final = {name: np.where(lost, np.nan, np.array(values, float)) for name, values in summary["final"].items()}
        figures = {name: [robust_estimate(values[runs]) for runs in settings] for name, values in final.items()}
        return cls(axes, figures, [int(lost[runs].sum()) for runs in settings])

    @property
    def keys(self) -> list[str]:
        """The dotted keys that each setting sets, in their order."""
        return list(grid(self.axes)[0])

    def best(self, metric: str, among: Sequence[int] | None = None, beside: Collection[str] = ()) -> Best | None:
        """Of the settings that lost the fewest seeds, that with the best IQM. None if no setting has a value.

        Of several that are tied, it is the one furthest inside the grid. `beside` are the game's other metrics.
        """
        if metric not in self.figures:
            raise ConfigError(unknown("metric", metric, self.figures), "metric")
        scores, values = self.figures[metric], grid(self.axes)
        among = among or range(len(values))
        if not (settings := [s for s in among if len(scores[s].seeds)]):
            return None
        sound = [s for s in settings if self.diverged[s] == min(self.diverged[other] for other in settings)]
        is_lowest = lower_is_better(metric, [*beside, *self.figures])
        sound.sort(key=lambda s: scores[s].mean, reverse=not is_lowest)
        edges = {
            s: [key for key, x in values[s].items() if _at_edge(x, [values[other][key] for other in among])]
            for s in sound
            if tied(scores[s].mean, scores[sound[0]].mean)
        }
        best = min(edges, key=lambda s: len(edges[s]))
        level = sorted(s for s in sound if s != best and level_with(scores[s], scores[best]))
        return Best(metric, best, values[best], scores[best], edges[best], level, is_lowest)

    def table(self) -> Table:
        names = [name for name in self._headlines() if not name.startswith("policy/")]
        rows = (
            [setting, *values.values(), *(with_uncertainty(self.figures[name][setting]) for name in names)]
            for setting, values in enumerate(grid(self.axes))
        )
        return terminal_table(["setting", *self.keys, *names], [], rows, overflow="fold")

    def csv(self) -> str:
        rows: list[list[Any]] = [["setting", *self.keys, "metric", "iqm", "iqm_low", "iqm_high", "seeds"]]
        for setting, values in enumerate(grid(self.axes)):
            for name, scores in self.figures.items():
                rows.append([setting, *values.values(), name, *scores[setting], len(scores[setting].seeds)])
        return as_csv(rows)

    def figure(self) -> Figure:
        """The first axis runs along each panel, and the others tell the lines apart. Trials go by their number."""
        (key, values), *rest = self.axes.items()
        lines, names = grid(dict(rest)), self._headlines()
        figure, all_axes = panels(names, key)
        x = range(len(values)) if key == TRIALS else values
        for name, axes in zip(names, all_axes, strict=True):
            for line, others in enumerate(lines):
                scores, style = self.figures[name][line :: len(lines)], "none" if key == TRIALS else "-"
                draw_scores(axes, places(axes, x), scores, f"C{line}", label=setting_name(others), linestyle=style)
        if rest:
            figure.legend(
                *all_axes[0].get_legend_handles_labels(), loc="outside right upper", frameon=False, fontsize=8
            )
        all_axes[0].set_ylabel("IQM over seeds; a dot is a seed")
        return figure

    def _headlines(self) -> list[str]:
        return headline_names(self.figures) or list(self.figures)[:4]


def places(axes: Any, values: Sequence[Any]) -> np.ndarray:
    """Where `values` lie along the horizontal axis, which is scaled or labelled to suit them."""
    if not _numeric(values):
        names = list(dict.fromkeys(map(str, values)))
        axes.set_xticks(range(len(names)), names, rotation=20, fontsize=7, parse_math=False)
        return np.array([names.index(str(value)) for value in values], float)
    if min(values) > 0 and max(values) >= 10 * min(values):
        axes.set_xscale("log")
    return np.array(values, float)


def draw_scores(axes: Any, x: np.ndarray, scores: Sequence[Score], colour: str, **line: Any) -> None:
    """A line through them, with their seeds and intervals."""
    axes.plot(np.sort(x), [scores[at].mean for at in np.argsort(x)], marker="o", color=colour, **line)
    for place, score in zip(x, scores, strict=True):
        axes.plot(np.full(len(score.seeds), place), score.seeds, ".", color=colour, alpha=0.4, markersize=3)
        if len(score.seeds) >= FEWEST_SEEDS:
            axes.plot([place, place], [score.low, score.high], marker="_", color=colour)


def _numeric(values: Sequence[Any]) -> bool:
    return all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)


def _at_edge(value: Any, tried: Sequence[Any]) -> bool:
    return _numeric(tried) and min(tried) < max(tried) and value in (min(tried), max(tried))
