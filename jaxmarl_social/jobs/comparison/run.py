"""The compare job: on each game, every method is tuned, trained and audited, and then all of them meet.

Every run and tournament has a folder that is named after all that it depends on, and the other jobs reuse what
they find there. So running a comparison again resumes it.
"""

import contextlib
import os
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from jaxmarl_social.config.baselines import Choice
from jaxmarl_social.config.compare import ComparisonRequest, read_comparison
from jaxmarl_social.config.evaluate import AuditSettings, EvaluateConfig
from jaxmarl_social.config.objects import call_arguments
from jaxmarl_social.config.report import ReportConfig
from jaxmarl_social.config.tournament import TournamentConfig
from jaxmarl_social.core.errors import ConfigError, one_line
from jaxmarl_social.envs import env_config, without_reward_wrappers
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.wrappers.mechanism import without_mechanisms
from jaxmarl_social.jobs.call import resumable_call
from jaxmarl_social.jobs.comparison.cells import Cell
from jaxmarl_social.jobs.comparison.forecast import Forecast, Step
from jaxmarl_social.jobs.comparison.games import Game
from jaxmarl_social.jobs.comparison.plan import ComparisonPlan, plan_comparison
from jaxmarl_social.jobs.comparison.tuning import Tuning
from jaxmarl_social.jobs.observer import JobObserver
from jaxmarl_social.jobs.references import play_references
from jaxmarl_social.jobs.report import Report, report
from jaxmarl_social.jobs.responder import responder_options
from jaxmarl_social.jobs.run_evaluation import visitors_code_key
from jaxmarl_social.jobs.scenarios import open_scenarios
from jaxmarl_social.jobs.stored_evaluations import evaluate_once
from jaxmarl_social.jobs.tournament import tournament
from jaxmarl_social.jobs.train import ensure_trained
from jaxmarl_social.reporting.results.scenario_scores import content_of
from jaxmarl_social.storage.comparison_folder import ComparisonFolder, digest
from jaxmarl_social.storage.content import content_key
from jaxmarl_social.storage.plugins import code_key
from jaxmarl_social.storage.provenance import provenance
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.tuning_record import record_tuned_on


class NoResultsError(RuntimeError):
    """Every method failed in training, on every game, so there is no table."""


def compare_methods(
    games: Any = None,
    methods: Any = None,
    *,
    out: str | os.PathLike[str] | None = None,
    config_dir: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **keys: Any,
) -> Report:
    """Tune, train, audit and rank methods on equal terms, as `python -m jaxmarl_social.compare` does.

    The same call with the same `out` resumes. An interrupt saves, and then raises `KeyboardInterrupt`.

    Args:
        games: names, games or mappings of options, as a list or as a mapping from labels.
        methods: likewise, names, files, mappings of options, hooks, networks, learners or mechanisms. None need be
            registered. With `baselines`, both may be left out.
        out: the comparison's folder. Without it, the results last until the process ends.
        config_dir: also find methods in its `algo/`.
        progress: False prints nothing.
        keys: the command's other keys, such as `steps=1e6` or `audit={"updates": 800}`.

    Returns:
        The report, which shows the tables. Its `rows` are those of table.csv, best method first.
    """
    given = {key: value for key, value in {"games": games, "methods": methods}.items() if value is not None}
    arguments = call_arguments({**given, "out": out, **keys}, config_dir)
    request = read_comparison(arguments)
    with resumable_call("compare_methods", arguments, request.hardware, request.out, progress) as (folder, observer):
        return compare(request, folder, observer)


def compare(request: ComparisonRequest, out: str | os.PathLike[str], observer: JobObserver | None = None) -> Report:
    """Bad input is refused before anything is written."""
    plan = plan_comparison(request, ComparisonFolder(os.fspath(out)))
    return _Comparison(plan, observer or JobObserver()).run()


class _Comparison:
    """Carries out a plan, and keeps summary.json up to date. The report is written from that file."""

    def __init__(self, plan: ComparisonPlan, observer: JobObserver) -> None:
        self.plan, self.config, self.folder, self.observer = plan, plan.config, plan.folder, observer
        self.forecast = Forecast(plan)
        self.records = {pair: _first_record(plan, pair) for pair in plan.pairs}
        self.chosen = {cell.key: cell.kept for cell in plan.cells.values() if cell.kept}
        self.runs: dict[Cell, RunFolder] = {}  # the final runs that have results
        self.summary: dict[str, Any] = _first_summary(plan) | {"cells": list(self.records.values())}

    def run(self) -> Report:
        self.forecast.print_plan(self.observer)
        with self.folder.claimed(self.folder.check_holds_no_other_results):
            if earlier := self.folder.begin(self.summary["plan"]):
                self.observer.note(f"The earlier table moves to {earlier}")
            self.folder.write_summary(self.summary)
            for game in self.plan.games.values():
                for cell in self.plan.cells_of(game):
                    self._run_cell(cell)
                    self.folder.write_summary(self.summary)
                self._play_tournament(game)
                self._play_references(game)
            self.folder.write_summary(self.summary | {"finished": True})
            pairs = [pair for pair in self.plan.pairs if pair in self.chosen]
            if earlier := self.folder.write_chosen({pair: self.chosen[pair].to_config() for pair in pairs}):
                self.observer.note(f"The earlier chosen.yaml moves to {earlier}")
            if not self.runs:
                problems = [f"{x['method']} on {x['game']}: {x['problem']}" for x in self.records.values()]
                raise NoResultsError(f"no method has results. {' '.join(problems)}")
            config = ReportConfig(runs=[str(self.folder.path)], gifs=self.config.gifs, title=self.config.title)
            with self._step(("report",), "Writing the table and the report"):
                return report(config, self.folder.path, replace=True)

    def _run_cell(self, cell: Cell) -> None:
        with self._marking_failure(cell):
            self._train(cell, self._tune(cell) if cell.tuning_run else cell.settled_trial)
        for name in ("tune", "train"):
            self.forecast.skip((name, *cell.key))
        if cell in self.runs:
            self._evaluate(cell, str(self.runs[cell].path))
        self.forecast.skip(("audit", *cell.key))

    def _tune(self, cell: Cell) -> int:
        """Returns the number of the best trial."""
        record, step = self.records[cell.key], ("tune", *cell.key)
        is_new = step in self.forecast.left
        with self._step(step, f"Tuning {cell.name}"):
            ensure_trained(cell.first_run, self.observer)
            record["tuning"] = self.folder.relative(cell.first_run.folder)
            tuning = Tuning(cell)
            best = tuning.best()
        figures = tuning.results.figures
        record["scores"] = {metric: [score.seeds.tolist() for score in figures[metric]] for metric in figures}
        record["best"] = best.record()
        self.chosen[cell.key] = Choice(
            best=cell.trials[best.setting],
            tried={key: tuple(trial[key] for trial in cell.trials) for key in cell.trials[0]},
            steps=cell.budget,
            tuning_seeds=self.config.tuning_seeds,
            tuned_on=cell.tuned_on,
            given=cell.given,
        )
        if is_new:
            self.observer.note(f"The best is trial {best.setting}: {' '.join(best.overrides)}")
        return best.setting

    def _train(self, cell: Cell, trial: int) -> None:
        run = cell.final_run(trial)
        with self._step(("train", *cell.key), f"Training {cell.name}"):
            ensure_trained(run, self.observer)
        summary = run.folder.summary()
        if len(summary["diverged"]) == len(summary["seeds"]):
            raise ConfigError("every seed turned non-finite.")
        record_tuned_on(run.folder.path, cell.game.with_partners(cell.tuned_on))
        self.runs[cell] = run.folder
        self.records[cell.key] |= {"run": self.folder.relative(run.folder), "problem": None}

    def _evaluate(self, cell: Cell, run: str) -> None:
        audit, scenarios, game = self.config.audit, self.config.scenarios, cell.game
        if audit and game.is_multi_agent:
            with self._marking_failure(cell, "no audit: "), self._step(("audit", *cell.key), f"Auditing {cell.name}"):
                evaluate_once(EvaluateConfig(run=run, audit=audit))
        if scenarios and game.has_scenarios(scenarios):
            # All of a game's methods play the same scenarios, so none is played that any method was tuned against.
            tuned_on = [metric for other in self.plan.cells_of(game) for metric in other.tuned_on]
            with self._marking_failure(cell, "no scenarios: "):
                evaluate_once(EvaluateConfig(run=run, scenarios=scenarios), game.with_partners(tuned_on))

    def _play_tournament(self, game: Game) -> None:
        step, rules = ("tournament", game.label), self.config.tournament
        trained = [cell for cell in self.runs if cell.game is game]
        if rules and game.is_multi_agent and trained:
            runs = {cell.method: self.runs[cell] for cell in _seeing_the_same_game(trained)}
            for record in (self.records[cell.key] for cell in trained if cell.method not in runs):
                left_out = "not in the tournament: its wrappers show it another game than the others'."
                record["problem"] = record["problem"] or left_out
            folder = self.folder.tournament(game.label, runs, rules.to_config())
            config = TournamentConfig(players={name: str(runs[name].path) for name in runs}, **rules.to_config())
            try:
                with self._step(step, f"Playing the tournament of {game.label}", is_new=not folder.summary()):
                    tournament(config, folder.path, reuse=True)
                self.summary["tournaments"][game.label] = self.folder.relative(folder)
            except Exception as error:  # A user's policy or game may raise anything.
                self.summary["notes"].append(f"{game.label} has no tournament: {one_line(error)}")
                warnings.warn(self.summary["notes"][-1], stacklevel=2)
        self.forecast.skip(step)

    def _play_references(self, game: Game) -> None:
        """They meet the methods' responder, which may have to be trained, so the summary stores their figures."""
        step, references = ("references", game.label), self.summary["references"]
        audit = self.config.audit if game.is_multi_agent else None
        asked = [name for name in (self.config.metric, *self.config.tuning_metrics) if name]
        stored = references.pop(game.label, {})
        try:
            if stored.get("made_with") == (key := _references_key(game.env, audit, asked)):
                references[game.label] = stored
            elif any(cell.game is game for cell in self.runs):
                with self._step(step, f"Playing the references of {game.label}", is_new=True):
                    played = play_references(game.env, audit, asked)
                references[game.label] = {"made_with": key, "played": played._asdict()}
        except Exception as error:  # A user's strategy or game may raise anything.
            warnings.warn(f"the references of {game.label} were not audited: {one_line(error)}", stacklevel=2)
        self.forecast.skip(step)

    @contextlib.contextmanager
    def _step(self, step: Step, title: str, is_new: bool = False) -> Iterator[None]:
        """Announces the step, unless its results are stored."""
        if is_new or step in self.forecast.left:
            self.observer.note(f"{self.forecast.position()} {title}")
        yield
        self.forecast.finish(step)

    @contextlib.contextmanager
    def _marking_failure(self, cell: Cell, prefix: str = "") -> Iterator[None]:
        try:
            yield
        except Exception as error:  # A user's code may raise anything.
            problem = self.records[cell.key]["problem"] = prefix + one_line(error)
            warnings.warn(f"{cell.name}: {problem}", stacklevel=2)


def _seeing_the_same_game(cells: Sequence[Cell]) -> list[Cell]:
    """The cells whose agents see the game as most do. A method's wrapper may show its agents more.

    The tournament's game has the mechanisms of all, so of the methods that give one other options, the first plays.
    """
    envs = [without_reward_wrappers(cell.experiment.evaluation_env) for cell in cells]
    games = [env_config(without_mechanisms(env)) for env in envs]
    common = max(games, key=lambda game: (games.count(game), -len(game["wrappers"])))
    playing, in_play = [], dict[str, Any]()
    for cell, env, game in zip(cells, envs, games, strict=True):
        wrappers = env_config(env)["wrappers"]
        if game == common and all(in_play.get(name, options) == options for name, options in wrappers.items()):
            playing.append(cell)
            in_play |= wrappers
    return playing


def _references_key(env: Env, audit: AuditSettings | None, asked: Sequence[str]) -> str:
    """The key of all that a game's references depend on."""
    responder = None
    if audit:
        code = visitors_code_key(env, EvaluateConfig(run="", audit=audit))
        responder = [audit.to_config(), responder_options(env, audit), code]
    return content_key([[env_config(env), env.version, code_key(env)], responder, asked])


def _first_record(plan: ComparisonPlan, pair: tuple[str, str]) -> dict[str, Any]:
    """A cell's entry in summary.json, before any of its steps."""
    record = {"game": pair[0], "method": pair[1], "run": None, "tuning": None}
    if pair in plan.problems:
        return record | {"problem": plan.problems[pair]}
    cell = plan.cells[pair]
    return record | {
        "problem": "not trained yet.",
        "steps": cell.steps,
        "trials": cell.trials,
        "space": {key: values.to_config() for key, values in cell.space.ranges.items()},
        "tuned_on": cell.tuned_on,
        "kept": cell.kept.to_config() if cell.kept else None,
        "scores": None,
        "best": None,
    }


def _first_summary(plan: ComparisonPlan) -> dict[str, Any]:
    config = plan.config
    return {
        "finished": False,
        "plan": _plan_key(plan),
        "metric": config.metric,
        "steps": config.steps or plan.folder.fixed_steps(),
        "keeps_steps": config.steps is None and plan.folder.fixed_steps() is not None,
        "trials": config.trials,
        "tuning_seeds": list(range(config.tuning_seeds)) if config.trials > 1 else [],
        "seeds": list(range(config.seed, config.seed + config.seeds)),
        "tournaments": {},
        "references": plan.folder.summary().get("references", {}),
        "notes": [],
        **provenance(),
    }


def _plan_key(plan: ComparisonPlan) -> str:
    """The key of all that the table depends on. A run's folder is named after its game, its method and its code."""
    runs = [plan.cells[pair].first_run.folder.path.name if pair in plan.cells else None for pair in plan.pairs]
    options = plan.config.to_config(without=["games", "methods", "baselines", "chosen", "space", "gifs", "title"])
    scenarios, settings = [], plan.config.scenarios
    for game in plan.games.values():
        if settings and game.has_scenarios(settings):
            scenarios += [content_of(scenario.described()) for scenario in open_scenarios(game.env, settings).values()]
    return digest([plan.pairs, runs, options, scenarios])
