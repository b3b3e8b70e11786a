"""Scoring the trials of a cell's sweep, and choosing the best."""

import functools
import warnings
from typing import Any

import numpy as np

from jaxmarl_social.config.evaluate import AuditSettings, EvaluateConfig
from jaxmarl_social.config.tournament import TournamentConfig
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.quantities import lower_is_better
from jaxmarl_social.envs.wrappers.mechanism import mechanisms_of
from jaxmarl_social.evaluation import measures
from jaxmarl_social.evaluation.ranking import derived_figures
from jaxmarl_social.evaluation.rules import Rules
from jaxmarl_social.jobs.comparison.cells import Cell
from jaxmarl_social.jobs.stored_evaluations import evaluate_once, stored_evaluation
from jaxmarl_social.jobs.tournament import tournament
from jaxmarl_social.reporting.sweeps import Best, SweepResults
from jaxmarl_social.storage.comparison_folder import trials_tournament
from jaxmarl_social.training.sweep import grid, run_label

_MEAN_OF_SEVERAL = "tuning_score"


class Tuning:
    """The sweep of a cell, judged by the cell's `tuned_on`: one metric, or the mean of several.

    Trials are audited, or play a tournament, only if one of those metrics needs it.
    """

    def __init__(self, cell: Cell) -> None:
        config, game = cell.request.config, cell.game
        self.cell, self.folder = cell, cell.first_run.folder
        self.audit, self.rules = config.audit or AuditSettings(), config.tournament or Rules()
        only_in_audits = game.metrics(config.tuning_seeds) - game.metrics(config.tuning_seeds, audit=False)
        # A run that has a fixed opponent calls its play against that opponent self-play. Its audit plays its own copy.
        uses_self_play = not {measures.SELF_PLAY, measures.BALANCED}.isdisjoint(cell.tuned_on)
        self._needs_own_copy = cell.has_fixed_opponent and uses_self_play
        self.needs_audits = self._needs_own_copy or not only_in_audits.isdisjoint(cell.tuned_on)
        self.needs_tournament = measures.TOURNAMENT in cell.tuned_on

    def is_done(self) -> bool:
        """Whether `best` can be read from the folder, with nothing left to train or to play."""
        if not self.folder.finished:
            return False
        if self.needs_tournament and not trials_tournament(self.folder, self.rules.to_config()).summary():
            return False
        audited = self._finite_trials() if self.needs_audits else []
        return all(stored_evaluation(self._audit_of(trial)) for trial in audited)

    def best(self) -> Best:
        """A trial whose audit is inconclusive cannot win. If all are, the first finite trial stays."""
        ((metric, scores),) = self.results.figures.items()
        if best := self.results.best(metric, beside=self.cell.game.final_metrics):
            if self._inconclusive_trials:
                listed = ", ".join(map(str, self._inconclusive_trials))
                problem = f"{self.cell.name} is tuned without the trials whose audit was inconclusive: {listed}."
                warnings.warn(f"{problem} Raise audit.updates.", stacklevel=2)
            return best
        if not self._inconclusive_trials:
            raise ConfigError(f"no trial has a value for {' and '.join(self.cell.tuned_on)}.")
        problem = f"{self.cell.name} is not tuned, as every audit was inconclusive."
        warnings.warn(f"{problem} Raise audit.updates.", stacklevel=2)
        trial = self._finite_trials()[0]
        return Best(metric, trial, grid(self.results.axes)[trial], scores[trial], [], [])

    @functools.cached_property
    def results(self) -> SweepResults:
        """The trials' scores, as a sweep with a single metric."""
        if not self._finite_trials():
            raise ConfigError("every seed of every trial turned non-finite.")
        runs = self._figures_of_runs()
        scores = {name: np.array([figures.get(name) for figures in runs], float) for name in self.cell.tuned_on}
        for values in scores.values():
            values[np.isin(self.folder.summary()["settings"], self._inconclusive_trials)] = np.nan
        if len(self.cell.tuned_on) > 1:
            beside = self.cell.game.final_metrics
            signed = [-values if lower_is_better(name, beside) else values for name, values in scores.items()]
            scores = {_MEAN_OF_SEVERAL: np.mean(signed, axis=0)}
        axes = self.cell.first_run.experiment.config.sweep or {}
        return SweepResults.of(axes, self.folder.summary() | {"final": scores})

    def _finite_trials(self) -> list[int]:
        """The trials of which at least one seed stayed finite."""
        summary = self.folder.summary()
        runs = zip(summary["settings"], summary["seeds"], strict=True)
        return sorted({trial for trial, seed in runs if run_label(seed, trial) not in summary["diverged"]})

    def _audit_of(self, trial: int) -> EvaluateConfig:
        return EvaluateConfig(run=str(self.folder.path), setting=trial, audit=self.audit)

    @functools.cached_property
    def _audits(self) -> dict[int, dict[str, Any]]:
        """The record of each finite trial's audit, if tuning needs them."""
        return {trial: evaluate_once(self._audit_of(trial)) for trial in self._finite_trials() if self.needs_audits}

    @functools.cached_property
    def _inconclusive_trials(self) -> list[int]:
        """The trials whose responder failed too often for the other seeds to speak for them, if that matters."""
        if not any(map(measures.needs_response, self.cell.tuned_on)):
            return []
        failed = {trial: measures.inconclusive_seeds(audit) for trial, audit in self._audits.items()}
        return [trial for trial in failed if measures.is_inconclusive(failed[trial])]

    def _figures_of_runs(self) -> list[dict[str, Any]]:
        """In the order of the summary. Where a run and its audit measured the same metric, the run's value counts."""
        summary = self.folder.summary()
        runs: dict[tuple[int, int], dict[str, Any]] = {
            (trial, seed): {} for trial, seed in zip(summary["settings"], summary["seeds"], strict=True)
        }
        if any(name.startswith("train/") for name in self.cell.tuned_on):
            runs |= {(row["setting"], row["seed"]): row for row in self.folder.rows()}  # The last row stays.
        for trial, audit in self._audits.items():
            for name, values in measures.audit_figures(audit).items():
                for seed, value in zip(audit["seeds"], values, strict=True):
                    runs[trial, seed][name] = value
        if self.needs_tournament:
            for run, score in self._tournament_scores().items():
                runs[run][measures.TOURNAMENT] = score
        shapers_reward = measures.shapers_reward(self.cell.experiment.config.algo)
        with_own_copy = measures.with_own_copy(measures.SELF_PLAY)
        for index, figures in enumerate(runs.values()):
            figures |= {name: values[index] for name, values in summary["final"].items()}
            if self._needs_own_copy:
                figures[measures.SELF_PLAY] = figures.get(with_own_copy, figures.get(measures.SELF_PLAY))
            figures |= derived_figures(figures) | {measures.SHAPER: figures.get(shapers_reward)}
        return list(runs.values())

    def _tournament_scores(self) -> dict[tuple[int, int], float]:
        """By trial and seed. Trials meet each other and the scripted players, but never another method."""
        groups = {f"trial {trial}": trial for trial in self._finite_trials()}
        players: dict[str, Any] = {name: {"run": str(self.folder.path), "setting": groups[name]} for name in groups}
        players |= {name: name for name in self.cell.game.env.strategies}
        folder = trials_tournament(self.folder, self.rules.to_config())
        # Trials may give their mechanism other options, so all play with the method's own.
        env = self.cell.experiment.evaluation_env
        config = TournamentConfig(players=players, **self.rules.to_config())
        played = tournament(config, folder.path, env=env if mechanisms_of(env) else None, reuse=True)
        ranking: Any = played.standings().ranking
        scores = {}
        for name, trial in groups.items():
            for member, score in zip(folder.summary()["groups"][name].values(), ranking[name].seeds, strict=True):
                scores[trial, member["seed"]] = score
        return scores
