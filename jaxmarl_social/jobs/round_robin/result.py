"""The standings of a round robin, and how they are shown."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxmarl_social.core.display import Display, counted
from jaxmarl_social.core.shown import Shown
from jaxmarl_social.evaluation.standings import Standings, Table, best_first
from jaxmarl_social.evaluation.statistics import Estimate, robust_estimate
from jaxmarl_social.reporting.league import learners_title, rank
from jaxmarl_social.reporting.tables import with_uncertainty


class Outcome(NamedTuple):
    """A pair's raw rewards for a step, `[seeds, seats]`. NaN where weights turned non-finite."""

    names: tuple[str, str]
    trial: np.ndarray
    trial_end: np.ndarray


@dataclasses.dataclass(frozen=True, repr=False)
class RoundRobinResult(Shown):
    """What `play_round_robin` returns.

    Attributes:
        path: its folder, which `write_report` takes, as it takes the result itself.
        score: "trial" or "trial_end", which of the outcomes' figures the standings are of.
        standings: `table[method][opponent]` and `ranking[method]`, each an IQM over seeds with its interval.
    """

    path: Path
    score: str
    outcomes: list[Outcome]
    standings: Standings

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def rows(self) -> list[dict[str, Any]]:
        """What each method earned against each opponent, with the methods in the order of the ranking."""
        rows = []
        for method in self.standings.ranking:
            for opponent, cell in self.standings.table[method].items():
                figures = dict(zip(("iqm", "low", "high"), map(float, cell), strict=True))
                seeds = len(getattr(cell, "seeds", ()))
                rows.append({"method": method, "opponent": opponent, **figures, "seeds": seeds})
        return rows

    @property
    def notes(self) -> list[str]:
        """A sentence for each cell that lost seeds, and for each method that diverged."""
        notes = []
        for method, row in self.standings.table.items():
            for opponent, cell in row.items():
                if lost := getattr(cell, "missing", 0):
                    notes.append(f"Left out: {counted(lost, 'seed')} of {method} against {opponent} turned non-finite.")
        for method, score in self.standings.ranking.items():
            if math.isnan(score.mean):
                notes.append(f"{method} diverged, so it comes last and counts in no other method's score.")
        return notes

    def _display(self) -> Display:
        ranking, rows = self.standings.ranking, []
        for method, score in ranking.items():
            cells = [with_uncertainty(self.standings.table[method][opponent]) for opponent in ranking]
            rows.append([method, str(rank(self.standings, method)), with_uncertainty(score), *cells])
        return Display(learners_title(self.score), ["method", "rank", "score", *ranking], rows, self.notes)


def learners_standings(outcomes: Sequence[Outcome], score: str) -> Standings:
    """IQMs over seeds. A seed's figure is its mean over the seats that a method took against another.

    A diverged method has no score, and counts in no other's. In a score, any other lost seed takes its pair's mean.
    """
    earned: dict[str, dict[str, list[np.ndarray]]] = {}
    for outcome, seat in itertools.product(outcomes, (0, 1)):
        method, other = outcome.names[seat], outcome.names[1 - seat]
        earned.setdefault(method, {}).setdefault(other, []).append(getattr(outcome, score)[:, seat])
    names = list(earned)
    seeds = np.array([[np.mean(earned[method][other], 0) for other in names] for method in names])
    table: Table = {}
    for name, row in zip(names, seeds, strict=True):
        table[name] = dict(zip(names, map(robust_estimate, row), strict=True))
    ranking, is_sound = dict.fromkeys(names, Estimate()), ~_diverged(np.isfinite(seeds))
    for method in np.flatnonzero(is_sound):
        cells = seeds[method, is_sound & np.isfinite(seeds[method]).any(1)]
        finite = np.isfinite(cells)
        filled = np.where(finite, cells, cells.mean(1, where=finite, keepdims=True))
        ranking[names[method]] = robust_estimate(np.where(finite.any(0), filled.mean(0), np.nan))
    return Standings(table, dict.fromkeys(names, Estimate()), best_first(ranking))


def _diverged(finite: np.ndarray) -> np.ndarray:
    """From `[methods, methods, seeds]`, the methods that lost half of their trials against their own copy.

    A trial is lost for both seats, so only there is it certain whose weights turned non-finite.
    """
    return finite.mean(-1).diagonal() <= 0.5
