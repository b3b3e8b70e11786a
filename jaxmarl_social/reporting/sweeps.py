"""A sweep's final figures by swept value: a table, a CSV file and a picture."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from rich.table import Table

from jaxmarl_social.evaluation.statistics import Estimate, estimate
from jaxmarl_social.reporting.curves import headline_names, panels
from jaxmarl_social.reporting.tables import as_csv, terminal_table, with_interval
from jaxmarl_social.training.sweep import grid, setting_name


def without_effect(axes: Mapping[str, Sequence[Any]], rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """The swept keys whose value changed no figure of any run."""
    curves: list[list[dict[str, Any]]] = [[] for _ in grid(axes)]
    for row in rows:
        curves[row["setting"]].append({**row, "setting": None})
    kinds = np.array([curves.index(own) for own in curves]).reshape([len(values) for values in axes.values()])
    return [key for axis, key in enumerate(axes) if len(axes[key]) > 1 and not np.ptp(kinds, axis).any()]


class SweepResults(NamedTuple):
    axes: Mapping[str, Sequence[Any]]
    figures: dict[str, list[Estimate]]  # by metric, then by setting

    @classmethod
    def of(cls, axes: Mapping[str, Sequence[Any]], summary: Mapping[str, Any]) -> "SweepResults":
        settings, count = np.array(summary["settings"]), len(grid(axes))
        final = {name: np.array(values, float) for name, values in summary["final"].items()}
        return cls(axes, {name: [estimate(x[settings == s]) for s in range(count)] for name, x in final.items()})

    def table(self) -> Table:
        names = [name for name in self._headlines() if not name.startswith("policy/")]
        rows = (
            [setting, *values.values(), *(with_interval(*self.figures[name][setting]) for name in names)]
            for setting, values in enumerate(grid(self.axes))
        )
        return terminal_table(["setting", *self.axes, *names], [], rows)

    def csv(self) -> str:
        rows = [
            [setting, *values.values(), name, *scores[setting]]
            for setting, values in enumerate(grid(self.axes))
            for name, scores in self.figures.items()
        ]
        return as_csv([["setting", *self.axes, "metric", *Estimate._fields], *rows])

    def figure(self) -> Figure:
        """The first key runs along each panel, and the others tell the lines apart."""
        (key, values), *rest = self.axes.items()
        lines, names = grid(dict(rest)), self._headlines()
        numeric = all(isinstance(value, int | float) for value in values)
        order = np.argsort(values) if numeric else np.arange(len(values))
        x = np.array(values if numeric else range(len(values)))[order]
        figure, all_axes = panels(names, key)
        for name, axes in zip(names, all_axes, strict=True):
            for line, others in enumerate(lines):
                mean, low, high = np.array(self.figures[name][line :: len(lines)])[order].T
                axes.errorbar(x, mean, (mean - low, high - mean), marker="o", capsize=3, label=setting_name(others))
            if not numeric:
                axes.set_xticks(x, map(str, values), rotation=20, fontsize=7, parse_math=False)
            elif x[0] > 0 and x[-1] >= 10 * x[0]:
                axes.set_xscale("log")
        if rest:
            figure.legend(
                *all_axes[0].get_legend_handles_labels(), loc="outside right upper", frameon=False, fontsize=8
            )
        return figure

    def _headlines(self) -> list[str]:
        return headline_names(self.figures) or list(self.figures)[:4]
