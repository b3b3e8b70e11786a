"""Planning a comparison, which writes nothing.

A mistake in the request is refused. A method that does not suit one game is only marked, and the rest goes on.
"""

import contextlib
import dataclasses
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jaxmarl_social.config.baselines import Choice
from jaxmarl_social.config.compare import CompareConfig, ComparisonRequest
from jaxmarl_social.config.entries import blamed_on
from jaxmarl_social.core.built_in import WRAPPERS
from jaxmarl_social.core.errors import BadValueError, ConfigError, one_line, unknown, within
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.evaluation.measures import SCENARIOS, tuning_criterion
from jaxmarl_social.jobs.comparison.cells import Cell, steps_of
from jaxmarl_social.jobs.comparison.games import Game, build_game
from jaxmarl_social.jobs.comparison.search_space import SearchSpace, change_spaces
from jaxmarl_social.jobs.experiment import Experiment
from jaxmarl_social.jobs.scenarios import open_scenarios
from jaxmarl_social.jobs.train import build_request
from jaxmarl_social.learners.methods import is_mechanism
from jaxmarl_social.reporting.results.methods import SAME_LENGTH
from jaxmarl_social.storage.comparison_folder import ComparisonFolder

_FAR_BELOW = 0.5  # of a method's tuned length


@dataclasses.dataclass
class ComparisonPlan:
    """Each pair of a game's and a method's label is a key of either `cells` or `problems`."""

    request: ComparisonRequest
    folder: ComparisonFolder
    games: dict[str, Game] = dataclasses.field(default_factory=dict)
    cells: dict[tuple[str, str], Cell] = dataclasses.field(default_factory=dict)
    problems: dict[tuple[str, str], str] = dataclasses.field(default_factory=dict)  # why it cannot be trained

    @property
    def config(self) -> CompareConfig:
        return self.request.config

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [(game, method) for game in self.request.games for method in self.request.methods]

    def cells_of(self, game: Game) -> list[Cell]:
        return [cell for cell in self.cells.values() if cell.game is game]

    def described_problems(self) -> list[str]:
        return [f"{method} cannot train on {game}: {problem}" for (game, method), problem in self.problems.items()]

    @contextlib.contextmanager
    def marking_failure(self, pair: tuple[str, str]) -> Iterator[None]:
        """An error inside becomes the pair's problem, and takes its cell out of the plan."""
        try:
            yield
        except Exception as error:  # A user's code may raise anything.
            self.problems[pair] = one_line(error)
            self.cells.pop(pair, None)


def plan_comparison(request: ComparisonRequest, folder: ComparisonFolder) -> ComparisonPlan:
    folder.check_holds_no_other_results()
    if request.config.chosen and local_path(str(request.config.chosen)).resolve() == folder.chosen_path.resolve():
        raise ConfigError("is this comparison's own. Leave it out, as the folder keeps its tuning.", "chosen")
    plan = ComparisonPlan(request, folder)
    for label in request.games:
        with blamed_on(f"games.{label}", only=("env", "evaluation")):
            plan.games[label] = build_game(label, request.run_request(label).settings)
    _add_cells(plan)
    _check_metrics(plan)
    _change_search_spaces(plan)
    _keep_chosen_settings(plan)
    for cell in list(plan.cells.values()):
        with plan.marking_failure(cell.key):
            _ = cell.first_run  # The method's classes may refuse a trial.
            if cell.tuning_run:
                cell.tuned_on = _tuning_metrics(cell)
    if not plan.cells:
        raise ConfigError(" ".join(plan.described_problems()))
    for warning in dict.fromkeys([*_unfairness(plan), *_unused_options(plan)]):
        warnings.warn(warning, stacklevel=2)
    return plan


def _add_cells(plan: ComparisonPlan) -> None:
    """All methods of a game get the same budget: `steps`, or else the longest of their default lengths."""
    request, fixed_steps = plan.request, plan.folder.fixed_steps()
    lengths = {method: _default_lengths(plan, method) for method in request.methods}
    for game in plan.games.values():
        fitting = {method: by_game[game.label] for method, by_game in lengths.items() if game.label in by_game}
        budget = plan.config.steps_on(game.label) or fixed_steps or max(fitting.values(), default=0)
        experiments = {}
        for method in fitting:
            with plan.marking_failure((game.label, method)):
                experiments[method] = _build(request, game.label, method, steps=budget)
        for method, (experiment, has_tuned_defaults) in experiments.items():
            with blamed_on(f"methods.{method}"):
                space = SearchSpace(experiment, request.wrappers_of(method, game.label))
            tuned_steps = fitting[method] if has_tuned_defaults else None
            cell = Cell(request, plan.folder, game, method, experiment, budget, tuned_steps, space)
            plan.cells[cell.key] = cell


def _default_lengths(plan: ComparisonPlan, method: str) -> dict[str, int]:
    """The steps that the train command would give the method, for each game that it suits.

    A misspelt name or a bad value is a mistake, and is refused, if no game accepts it.
    """
    lengths, mistakes = {}, []
    for game in plan.games:
        try:
            experiment, _ = _build(plan.request, game, method)
            lengths[game] = steps_of(experiment)
        except Exception as error:  # A user's code may raise anything.
            plan.problems[game, method] = one_line(error)
            is_misspelt = isinstance(error, ConfigError) and error.problem.startswith("unknown ")
            if is_misspelt or isinstance(error, BadValueError):
                mistakes.append(error)
    if len(mistakes) == len(plan.games):
        with blamed_on(f"methods.{method}"):
            raise mistakes[0]
    return lengths


def _build(request: ComparisonRequest, game: str, method: str, **values: Any) -> tuple[Experiment, bool]:
    """Also returns whether the method has tuned defaults for the game."""
    # A method may train on other rules, but all methods are judged on the same, each with its own mechanisms.
    for name in request.wrappers_of(method, game):
        wrapper: Any = WRAPPERS[name]
        if not (wrapper.only_rewards or wrapper.judged_with or is_mechanism(name)):
            values[f"evaluation.env.wrappers.{name}"] = False
    run_request = request.run_request(game, method, values)
    return build_request(run_request), run_request.tuning.are_known


def _check_metrics(plan: ComparisonPlan) -> None:
    """A game that lacks a metric takes its own default, but some game or some learner must have the metric."""
    config = plan.config
    for_ranking, for_tuning, existing = set[str](), set[str](), set[str]()
    for game in plan.games.values():
        for_ranking |= game.metrics(config.seeds, bool(config.audit), bool(config.tournament))
        for_tuning |= game.metrics(config.tuning_seeds)
        existing |= game.metrics(seeds=2)
    if config.scenarios:
        with_scenarios = [game for game in plan.games.values() if game.has_scenarios(config.scenarios)]
        with within("scenarios"):
            for game in with_scenarios or plan.games.values():  # If no game has any, opening them says so.
                open_scenarios(game.env, config.scenarios)
        for_ranking.add(SCENARIOS)
        existing.add(SCENARIOS)
    asked = [("metric", config.metric, for_ranking)] if config.metric else []
    if config.tune_on or config.trials > 1:
        asked += [("tune_on" if config.tune_on else "metric", name, for_tuning) for name in config.tuning_metrics]
    if all(name in measured for _, name, measured in asked):
        return
    for cell in list(plan.cells.values()):
        with plan.marking_failure(cell.key):  # Tracing runs a user's code.
            existing.update(cell.learner_metrics)
            for_tuning.update(cell.learner_metrics)
            for_ranking.update(name for name in cell.learner_metrics if not name.startswith("train/"))
    for key, name, measured in asked:
        if name not in existing:
            raise ConfigError(unknown("metric", name, existing), key)
        if name not in measured and name.startswith("train/"):
            raise ConfigError(f"{name} is only in the curves, so it cannot rank. Write tune_on={name}.", key)
        if name not in measured:
            needs = "Cross-play needs two seeds, also in tuning, and a ranking needs its audit or its tournament."
            raise ConfigError(f"{name} would not be measured. {needs}", key)


def _change_search_spaces(plan: ComparisonPlan) -> None:
    """A method's file comes first, then the `space` for all methods, and last the `space` for that method."""
    methods, changes = plan.request.methods, plan.config.space
    spaces: Mapping[str, Sequence[SearchSpace]] = {
        label: [cell.space for cell in plan.cells.values() if cell.method == label] for label in methods
    }
    for label, method in methods.items():
        with within(f"methods.{label}.space"):
            for change in method.space:
                change_spaces(spaces[label], change)
    with within("space"):
        for_all = {key: change for key, change in changes.items() if key not in methods}
        change_spaces([cell.space for cell in plan.cells.values()], for_all)
        for label in methods:
            with within(label):
                change_spaces(spaces[label], changes.get(label, {}))


def _keep_chosen_settings(plan: ComparisonPlan) -> None:
    """A choice holds only for the search that made it."""
    chosen = plan.request.chosen
    if plan.config.chosen and chosen.keys().isdisjoint(plan.pairs):
        warnings.warn(f"{plan.config.chosen} lists none of these methods on these games.", stacklevel=2)
    for cell in plan.cells.values():
        if not (choice := chosen.get(cell.key)):
            continue
        if cell.given != choice.given or cell.space.trials(len(choice.trials)) != choice.trials:
            problem = f"{cell.name} does not keep its chosen setting, as its options, ranges or game have changed."
            warnings.warn(problem, stacklevel=2)
            continue
        if plan.config.seed < choice.tuning_seeds:
            raise ConfigError(f"must be at least {choice.tuning_seeds}, as the kept tuning saw those below.", "seed")
        cell.kept, cell.tuned_on = choice, choice.tuned_on


def _tuning_metrics(cell: Cell) -> tuple[str, ...]:
    """Tracing takes time, so a learner's own metrics are looked up only if the game lacks what was asked for."""
    config = cell.request.config
    metrics = cell.game.tuning_metrics(config)
    if config.tuning_metrics in ((), metrics):
        return metrics
    return cell.game.tuning_metrics(config, cell.learner_metrics)


def _unfairness(plan: ComparisonPlan) -> Iterator[str]:
    """Yields a warning wherever a method gets less than the others, or less than it needs."""
    config = plan.config
    for cell in plan.cells.values():
        method, game = cell.method, cell.game.label
        if config.trials > 1 and (keys := cell.space.undeclared()):
            listed = ", ".join(key.removeprefix("algo.") for key in keys)
            yield f"{method} is not tuned in {listed}. Declare a range, as in js.leaf(0.5, tune=True)."
        if cell.kept:
            yield from _other_budget(cell, cell.kept)
        elif len(cell.trials) < config.trials:
            yield f"{method} gets {len(cell.trials)} of {config.trials} trials: its space holds no more."
        if cell.steps < SAME_LENGTH * cell.budget:
            yield f"{method} gets {cell.steps:,} of {cell.budget:,} steps on {game}, in whole updates."
        if cell.tuned_steps and cell.budget < _FAR_BELOW * cell.tuned_steps:
            tuned = f"{method} was tuned for {cell.tuned_steps:,} steps on {game}"
            yield f"{tuned}, and may not learn in {cell.budget:,}. Raise steps=."
        if cell.tuning_run and config.tuning_metrics not in ((), cell.tuned_on):
            lacking = " or ".join(config.tuning_metrics)
            yield f"{cell.name} has no {lacking}, so it is tuned on {tuning_criterion(cell.tuned_on)}."


def _other_budget(cell: Cell, kept: Choice) -> Iterator[str]:
    """Yields a warning for each way in which a kept setting was tuned otherwise than a new method is."""
    config, settings = cell.request.config, f"the kept settings on {cell.game.label}"
    if (len(kept.trials), kept.tuning_seeds) != (config.trials, config.tuning_seeds):
        yield f"{settings} were chosen with trials={len(kept.trials)} tuning_seeds={kept.tuning_seeds}."
    if kept.steps != cell.budget:
        yield f"{settings} were chosen for {kept.steps:,} steps, and not {cell.budget:,}."
    if kept.tuned_on != _tuning_metrics(cell):
        yield f"{settings} were chosen by {tuning_criterion(kept.tuned_on)}."


def _unused_options(plan: ComparisonPlan) -> Iterator[str]:
    """Yields a warning for each option that these games leave without an effect."""
    config = plan.config
    if not any(game.is_multi_agent for game in plan.games.values()):
        for key, settings in {"audit": config.audit, "tournament": config.tournament}.items():
            if settings and settings.to_config() != type(settings)().to_config():
                yield f"the options of {key} have no effect, as no game has a second seat."
    for game in plan.games.values():
        if config.scenarios and not game.has_scenarios(config.scenarios):
            yield f"scenarios has no effect on {game.label}, which has none."
