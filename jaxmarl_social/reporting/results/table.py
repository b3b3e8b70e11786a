"""The one long table of results, from which every ranking, table and figure is drawn."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxmarl_social.core.quantities import Quantity, quantity
from jaxmarl_social.storage.run_folder import INDEX


class Label(NamedTuple):
    """Whose results they are."""

    method: str
    game: str
    setting: int | None = None  # its number in a sweep


class Result(NamedTuple):
    """One row of the table."""

    method: str
    game: str
    setting: int | None
    seed: int
    step: int | None  # the game steps at which training logged it, or None for a figure of the final agents
    metric: str
    value: float

    @property
    def quantity(self) -> Quantity | None:
        """The metric's unit and direction."""
        return quantity(self.metric)


class Curves:
    """What some seeds logged as they trained, from their rows of metrics.jsonl."""

    def __init__(self, rows: Sequence[Mapping[str, Any]]) -> None:
        self.steps, step_of_row = np.unique(np.array([row["env_steps"] for row in rows], int), return_inverse=True)
        self.seeds, seed_of_row = np.unique(np.array([row["seed"] for row in rows], int), return_inverse=True)
        self._rows, self._cells = rows, (step_of_row, seed_of_row)
        self.is_logged = np.zeros((len(self.steps), len(self.seeds)), bool)
        self.is_logged[self._cells] = True

    def metrics(self) -> list[str]:
        return [name for name in dict.fromkeys(name for row in self._rows for name in row) if name not in INDEX]

    def values(self, metric: str) -> np.ndarray:
        """`[steps, seeds]`, with NaN where a seed has none."""
        values = np.full(self.is_logged.shape, np.nan)
        values[self._cells] = [row.get(metric, np.nan) for row in self._rows]
        return values


class ResultsTable:
    """Rows of method, game, setting, seed, step, metric and value.

    They are held by label and metric, so that the cost of a query does not grow with the rest of the table.
    """

    def __init__(self) -> None:
        self._final: dict[Label, dict[str, dict[int, float]]] = {}
        self._curves: dict[Label, Curves] = {}

    def add_final(self, label: Label, seed: int, figures: Mapping[str, float | None]) -> None:
        """A figure that is None or NaN gets no row."""
        by_metric = self._final.setdefault(label, {})
        for metric, value in figures.items():
            if value is not None and value == value:
                by_metric.setdefault(metric, {})[seed] = value

    def add_curves(self, label: Label, curves: Curves) -> None:
        self._curves[label] = curves

    def metrics(self, label: Label) -> list[str]:
        """Those of which some seed has a final figure."""
        return list(self._final.get(label, ()))

    def final(self, label: Label, metric: str) -> Mapping[int, float]:
        """By seed."""
        return self._final.get(label, {}).get(metric, {})

    def figures(self, label: Label, seed: int) -> dict[str, float]:
        """One seed's final figures, by metric."""
        return {metric: by_seed[seed] for metric, by_seed in self._final.get(label, {}).items() if seed in by_seed}

    def curves(self, label: Label) -> Curves:
        return self._curves[label]

    def rows(self) -> Iterator[Result]:
        """The final figures, and then the learning curves. `pandas.DataFrame` takes them as they are."""
        for label, by_metric in self._final.items():
            for metric, by_seed in by_metric.items():
                yield from (Result(*label, seed, None, metric, value) for seed, value in by_seed.items())
        for label, curves in self._curves.items():
            steps, seeds = curves.steps.tolist(), curves.seeds.tolist()
            for metric in curves.metrics():
                values = curves.values(metric)
                for seed, step in np.argwhere(~np.isnan(values.T)).tolist():
                    yield Result(*label, seeds[seed], steps[step], metric, values[step, seed].item())
