"""Carrying out a comparison: for each game, every method is tuned, trained and audited, and then all meet."""

import contextlib
import warnings
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from jaxmarl_social.cli.comparison.forecast import Forecast
from jaxmarl_social.config.report import ReportConfig
from jaxmarl_social.core.errors import ConfigError, one_line
from jaxmarl_social.envs import env_config
from jaxmarl_social.jobs.comparison.cells import Cell
from jaxmarl_social.jobs.comparison.examinations import Examination
from jaxmarl_social.jobs.comparison.games import Game
from jaxmarl_social.jobs.console import Terminal, make_console
from jaxmarl_social.jobs.plan import Plan
from jaxmarl_social.jobs.references import play_references
from jaxmarl_social.jobs.report import report
from jaxmarl_social.jobs.responder import responder_options
from jaxmarl_social.jobs.scenarios import open_scenarios
from jaxmarl_social.jobs.train_run import train_run
from jaxmarl_social.reporting.comparison import Trials, contestants, has_finite_seeds, play_once
from jaxmarl_social.reporting.page.overview import print_overviews
from jaxmarl_social.reporting.results.scenario_scores import content_of
from jaxmarl_social.reporting.run_summary import report_run
from jaxmarl_social.storage.comparison_folder import digest
from jaxmarl_social.storage.content import content_key
from jaxmarl_social.storage.plugins import code_key
from jaxmarl_social.storage.provenance import provenance


class Comparison:
    """Every step first looks for its results in the folder, so that running it again is resuming it."""

    def __init__(self, games: Mapping[str, Game], cells: Sequence[Cell], terminal: Terminal, keeps_steps: bool) -> None:
        self.keeps_steps = keeps_steps
        self.games, self.cells, self.terminal, self.console = games, cells, terminal, terminal.console
        self.config, self.folder = cells[0].config, cells[0].home
        self.forecast = Forecast(self.config, games, cells)
        self.tournaments: dict[str, str] = {}
        self.references: dict[str, Any] = self.folder.summary().get("references", {})
        self.notes: list[str] = []

    def run(self) -> bool:
        """Whether any cell has results. A signal that stops a job raises `KeyboardInterrupt` once that is saved."""
        self.forecast.print_plan(self.console)
        self._steps, self._provenance, self._plan = len(self.forecast.left), provenance(), self._plan_digest()
        with self.folder.claimed(self.folder.check_is_own):
            if earlier := self.folder.begin(self._plan):
                self.console.print(f"The earlier table moves to {earlier}")
            self._record(finished=False)
            for label, game in self.games.items():
                cells = [cell for cell in self.cells if cell.game == label]
                for cell in (cell for cell in cells if not cell.problem):
                    self._fill(cell, game)
                    self._record(finished=False)
                self._play(label, game, cells)
                self._play_references(label, game, cells)
            self._record(finished=True)
            return any(cell.run for cell in self.cells) and self._report()

    def _fill(self, cell: Cell, game: Game) -> None:
        with cell.marking_failure():
            with self._step(cell.step("tune"), f"Tuning {cell.method} on {cell.game}"):
                trial = self._tune(cell, game) if cell.tuning else 0
            with self._step(cell.step("train"), f"Training {cell.method} on {cell.game}"):
                self._train(final := cell.final(trial))
            if not has_finite_seeds(final.folder):
                raise ConfigError("every seed turned non-finite.")
            cell.run = final.folder
        if cell.run and self.config.audit and game.has_others:
            with (
                cell.marking_failure("no audit: "),
                self._step(cell.step("audit"), f"Auditing {cell.method} on {cell.game}"),
            ):
                cell.examination(self.config.audit).result(cell.run)
        if cell.run and self.config.scenarios and game.has_scenarios(self.config.scenarios):
            with cell.marking_failure("no scenarios: "):
                # All of a game's methods play the same scenarios, so none is played that any was tuned against.
                tuned_on = [name for other in self.cells if other.game == cell.game for name in other.tuned_on]
                cell.examination(self.config.scenarios, game.partners_of(tuned_on)).result(cell.run)
        if cell.problem:
            warnings.warn(f"{cell.method} on {cell.game}: {cell.problem}", stacklevel=2)
        self.forecast.drop(cell)

    def _tune(self, cell: Cell, game: Game) -> int:
        assert cell.tuning is not None
        self._train(cell.tuning)
        trials = Trials(cell, game)
        cell.best = (best := trials.best()).record()
        cell.scores = {name: [own.seeds.tolist() for own in scores] for name, scores in trials.results.figures.items()}
        if cell.step("tune") in self.forecast.left:
            self.console.print(f"The best is trial {best.setting}: {' '.join(best.overrides)}")
        return best.setting

    def _train(self, plan: Plan) -> None:
        if not plan.folder.finished:
            train_run(plan, self.terminal)
            if self.terminal.signals:
                raise KeyboardInterrupt
        if not plan.folder.curves_path.exists():
            with warnings.catch_warnings(action="ignore"):
                report_run(plan.folder, plan.experiment.algorithm.env.symmetric, make_console(quiet=True))

    def _play(self, label: str, game: Game, cells: Sequence[Cell]) -> None:
        if not ((rules := self.config.tournament) and game.has_others and (entered := contestants(cells))):
            self.forecast.left.pop(label, None)
            return
        for cell in (cell for cell in cells if cell.run and cell not in entered):
            cell.problem = cell.problem or "not in the tournament: its wrappers show it another game than the others'."
        runs = {cell.method: cell.run for cell in entered if cell.run}
        made_with = [(method, run.path.name, run.weights_key()) for method, run in runs.items()], rules.to_config()
        folder = self.folder.tournament(label, made_with)
        if not folder.summary():
            self.forecast.left.setdefault(label, 0.0)
        try:
            with self._step(label, f"Playing the tournament of {label}"):
                play_once({method: run.path.as_posix() for method, run in runs.items()}, rules, folder)
            self.tournaments[label] = self.folder.relative(folder)
        except Exception as error:  # A user's policy or game may raise anything.
            self.notes.append(f"{label} has no tournament: {one_line(error)}")
            warnings.warn(self.notes[-1], stacklevel=2)

    def _play_references(self, label: str, game: Game, cells: Sequence[Cell]) -> None:
        """They meet the methods' responder, which may have to be trained, so their figures are kept."""
        step, stored = (label, "references"), self.references.pop(label, {})
        audit = self.config.audit if game.has_others else None
        asked = [name for name in (self.config.metric, *self.config.tuning_metrics) if name]
        rules = env_config(game.env), game.env.version, code_key(game.env)
        response = audit and (
            audit.to_config(),
            responder_options(game.env, audit),
            Examination(audit, game.env, cells[0].plugins).code,
        )
        made_with = content_key([rules, response, asked])
        if stored.get("made_with") == made_with:
            self.references[label] = stored
        elif any(cell.run for cell in cells):
            self.forecast.left.setdefault(step, 0.0)
            try:
                with self._step(step, f"Playing the references of {label}"):
                    played = play_references(game.env, audit, asked)
                self.references[label] = {"made_with": made_with, "played": played._asdict()}
            except Exception as error:  # A user's strategy or game may raise anything.
                warnings.warn(f"the references of {label} were not audited: {one_line(error)}", stacklevel=2)
        self.forecast.left.pop(step, None)

    def _report(self) -> bool:
        config = ReportConfig(runs=[str(self.folder.path)], gifs=self.config.gifs, title=self.config.title)
        with self._step(("report",), "Writing the table and the report"):
            result = report(config, self.folder.path, replace=True)
        print_overviews(result.games, self.console)
        self.console.print(f"Saved in {result.page}, {self.folder.table_path.name} and {self.folder.latex_path.name}")
        return True

    @contextlib.contextmanager
    def _step(self, step: Hashable, title: str) -> Iterator[None]:
        if step in self.forecast.left:
            number = max(self._steps - len(self.forecast.left) + 1, 1)
            self.console.print(f"[{number}/{self._steps}, {self.forecast.time_left()} left] {title}")
        yield
        self.forecast.done(step)

    def _plan_digest(self) -> str:
        """Of all that the table depends on."""
        first = [None if cell.problem else (cell.tuning or cell.final(0)).folder.path.name for cell in self.cells]
        options = self.config.to_config(
            without=["games", "methods", "space", "out", "gifs", "title", *["scenarios"] * (not self.config.scenarios)]
        )
        settings = self.config.scenarios
        scenarios = [
            content_of(scenario.described())
            for game in self.games.values()
            if settings and game.has_scenarios(settings)
            for scenario in open_scenarios(game.env, settings).values()
        ]
        return digest([[(cell.game, cell.method) for cell in self.cells], first, options, scenarios])

    def _record(self, finished: bool) -> None:
        config = self.config
        self.folder.write_summary(
            {
                "finished": finished,
                "plan": self._plan,
                **{key: getattr(config, key) for key in ("metric", "steps", "trials")},
                "keeps_steps": self.keeps_steps,
                "tuning_seeds": list(range(config.tuning_seeds)) if config.trials > 1 else [],
                "seeds": list(range(config.seed, config.seed + config.seeds)),
                "cells": list(map(self._described, self.cells)),
                "tournaments": self.tournaments,
                "references": self.references,
                "notes": self.notes,
                **self._provenance,
            }
        )

    def _described(self, cell: Cell) -> dict[str, Any]:
        relative, tuning = self.folder.relative, vars(cell).get("tuning")
        entry = {
            "game": cell.game,
            "method": cell.method,
            "run": cell.run and relative(cell.run),
            "tuning": relative(tuning.folder) if tuning and tuning.folder.finished else None,
            "problem": cell.problem or (None if cell.run else "not trained yet."),
        }
        if not (cell.space and "tuning" in vars(cell)):
            return entry
        return entry | {
            "steps": cell.steps,
            "trials": cell.trials,
            "space": {key: own.to_config() for key, own in cell.space.ranges.items()},
            "tuned_on": cell.tuned_on,
            "scores": cell.scores,
            "best": cell.best,
        }
