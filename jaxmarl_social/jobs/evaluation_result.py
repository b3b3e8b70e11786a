"""What the evaluate job returns."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxmarl_social.core.display import Display, counted, number
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.shown import Shown
from jaxmarl_social.evaluation import measures
from jaxmarl_social.evaluation.statistics import robust_estimate
from jaxmarl_social.jobs.audit import Audit
from jaxmarl_social.jobs.watch import Replay
from jaxmarl_social.reporting.tables import UNITS, as_display, audit_verdict, metrics_table


class EvaluatedRun(NamedTuple):
    record: dict[str, Any]  # as its file holds it
    seats_differ: bool  # in their roles or their weights
    path: Path | None  # of that file
    replay: Replay | None

    @property
    def final(self) -> dict[str, np.ndarray]:
        """Where the evaluation and its audit measured the same thing, this has the evaluation's value."""
        figures = dict(self.record["final"])
        if self.record["audit"]:
            figures |= {name: x for name, x in measures.audit_figures(self.record).items() if name not in figures}
        if self.record["scenarios"]:
            figures |= self.record["scenarios"]["final"]
        return {name: np.array(values, float) for name, values in figures.items()}


class EvaluationResult(Shown):
    """As an `os.PathLike` it stands for the run that was evaluated.

    Attributes:
        runs: an entry for each run. The other attributes but `rows` need there to be only one.
    """

    def __init__(self, runs: Sequence[EvaluatedRun]) -> None:
        self.runs = list(runs)

    @property
    def rows(self) -> list[dict[str, Any]]:
        """A row for each run, seed and metric."""
        return [
            {"run": run.record["run"], "game": run.record["env"]["name"], "seed": seed, "metric": name, "value": value}
            for run in self.runs
            for name, values in run.final.items()
            for seed, value in zip(run.record["seeds"], values.tolist(), strict=True)
        ]

    @property
    def record(self) -> dict[str, Any]:
        """All that the evaluation's file holds."""
        return self._only_run.record

    @property
    def seeds(self) -> list[int]:
        """Those that stayed finite in training."""
        return self.record["seeds"]

    @property
    def final(self) -> dict[str, np.ndarray]:
        """For each metric, also of the audit and the scenarios, one value for each of `seeds`."""
        return self._only_run.final

    @property
    def audit(self) -> Audit | None:
        audit = self.record["audit"]
        return Audit(audit["exact"], audit["final"]) if audit else None

    @property
    def path(self) -> Path | None:
        """The file in which it was saved."""
        return self._only_run.path

    @property
    def replay(self) -> Replay | None:
        """The episode that `gif` asked for."""
        return self._only_run.replay

    def __fspath__(self) -> str:
        return self.record["run"]

    @property
    def _only_run(self) -> EvaluatedRun:
        if len(self.runs) > 1:
            raise ConfigError(f"this result holds {len(self.runs)} runs. Read its `rows`, or each of its `runs`.")
        return self.runs[0]

    def _display(self) -> Display:
        if len(self.runs) > 1:
            return self._side_by_side()
        record, final, notes = self.record, {name: x.tolist() for name, x in self.final.items()}, [UNITS]
        if audit := record["audit"]:
            failed = measures.inconclusive_seeds(record)
            notes.append(audit_verdict({"exact": audit["exact"], "final": final, "inconclusive": failed}))
        if record["scenarios"]:
            notes.append(f"The scenario score is {number(robust_estimate(final.get(measures.SCENARIOS, ())).mean)}.")
        if self.path:
            notes.append(f"Saved in {self.path}")
        title = f"{Path(record['run']).name} on {record['env']['name']}: {counted(len(self.seeds), 'seed')}"
        return as_display(title, metrics_table(final, self._only_run.seats_differ), notes)

    def _side_by_side(self) -> Display:
        figures = [run.final for run in self.runs]
        known = list(dict.fromkeys(name for final in figures for name in final))
        headlines = (*measures.OVERVIEW, measures.EXPLOITABILITY, measures.SUCCESS)
        names = [name for name in headlines if name in known] or known[:4]
        rows = [
            [Path(run.record["run"]).name, *(_iqm_text(run.record, final, name) for name in names)]
            for run, final in zip(self.runs, figures, strict=True)
        ]
        return Display(f"Evaluation of {len(rows)} runs: IQM over seeds", ["run", *names], rows, [UNITS])


def _iqm_text(record: dict[str, Any], final: dict[str, np.ndarray], metric: str) -> str:
    if measures.is_inconclusive_in(record, metric):
        return "inconclusive"
    return number(robust_estimate(final.get(metric, ())).mean)
