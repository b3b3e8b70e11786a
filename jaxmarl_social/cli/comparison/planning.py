"""From a comparison's request to its games and cells. A mistake is refused, and a misfit is a marked cell."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from jaxmarl_social.cli.comparison.entries import Method
from jaxmarl_social.cli.comparison.request import ComparisonRequest, naming
from jaxmarl_social.config.run import RunConfig
from jaxmarl_social.core.built_in import WRAPPERS
from jaxmarl_social.core.errors import BadValueError, ConfigError, one_line, unknown, within
from jaxmarl_social.core.search import Range
from jaxmarl_social.envs import as_judged, make, with_options
from jaxmarl_social.evaluation.measures import SCENARIOS, tuning_criterion
from jaxmarl_social.jobs.comparison.cells import Cell
from jaxmarl_social.jobs.comparison.config import CompareConfig
from jaxmarl_social.jobs.comparison.games import Game
from jaxmarl_social.jobs.comparison.trials import SearchSpace, read_space
from jaxmarl_social.jobs.scenarios import open_scenarios
from jaxmarl_social.jobs.train import plan_request
from jaxmarl_social.reporting.results.methods import SAME_LENGTH

_FAR_BELOW = 0.5  # of a method's tuned length


def plan_comparison(request: ComparisonRequest) -> tuple[dict[str, Game], list[Cell]]:
    """The cells come game by game."""
    games = {label: _game(request, label) for label in request.games}
    cells = [cell for label in request.methods for cell in _cells_of(request, label)]
    for label in games:
        _give_budget(request, [cell for cell in cells if cell.game == label and not cell.problem])
    _check_metrics(request.config, games, [cell for cell in cells if not cell.problem])
    _change_spaces(request, [cell for cell in cells if cell.space])
    for cell in (cell for cell in cells if not cell.problem):
        with cell.marking_failure():
            cell.tuning or cell.final(0)  # Its classes may refuse a trial.
            if cell.tuning:
                cell.tuned_on = _tuning_metrics(games[cell.game], cell)
    if all(cell.problem for cell in cells):
        raise ConfigError(" ".join(f"{cell.method} cannot train on {cell.game}: {cell.problem}" for cell in cells))
    _warn_of_unfairness([cell for cell in cells if not cell.problem])
    _warn_of_unused(request, games)
    return games, sorted(cells, key=lambda cell: list(games).index(cell.game))


def _game(request: ComparisonRequest, label: str) -> Game:
    with naming("games", label, "env"):
        config = RunConfig.from_config(request.train_request(label, None).settings)
        with within("env"):
            env = as_judged(make(**{str(key): value for key, value in config.env.items()}))
    with within(f"games.{label}"), within("evaluation"):
        with within("env"):
            env = with_options(env, config.evaluation.env)
        with within("evaluators"):
            return Game.of(env, config.evaluation)


def _check_metrics(config: CompareConfig, games: Mapping[str, Game], cells: Sequence[Cell]) -> None:
    """A game that lacks a metric takes its own default, but some game must have it."""
    ranked = {
        x for game in games.values() for x in game.metrics(config.seeds, bool(config.audit), bool(config.tournament))
    }
    tuned = {name for game in games.values() for name in game.metrics(config.tuning_seeds)}
    possible = {name for game in games.values() for name in game.metrics(seeds=2)}
    if config.scenarios:
        with within("scenarios"):
            # Where no game has any, this says so.
            for game in [game for game in games.values() if game.has_scenarios(config.scenarios)] or games.values():
                open_scenarios(game.env, config.scenarios)
        ranked, possible = ranked | {SCENARIOS}, possible | {SCENARIOS}
    asked = [("metric", config.metric, ranked)] if config.metric else []
    asked += [("tune_on" if config.tune_on else "metric", name, tuned) for name in config.tuning_metrics]
    if any(name not in known for _, name, known in asked):
        for cell in cells:
            with cell.marking_failure():  # Tracing runs a user's code.
                possible.update(cell.learner_metrics)
                tuned.update(cell.learner_metrics)
                ranked.update(name for name in cell.learner_metrics if not name.startswith("train/"))
    for key, name, known in asked[: None if config.trials > 1 or config.tune_on else 1]:
        if name not in possible:
            raise ConfigError(unknown("metric", name, possible), key)
        if name not in known and name.startswith("train/"):
            raise ConfigError(f"{name} is only in the curves, so it cannot rank. Write tune_on={name}.", key)
        if name not in known:
            needs = "Cross-play needs two seeds, also in tuning, and a ranking needs its audit or its tournament."
            raise ConfigError(f"{name} would not be measured. {needs}", key)


def _tuning_metrics(game: Game, cell: Cell) -> tuple[str, ...]:
    """A learner is traced for its own metrics only if the game lacks what was asked for."""
    asked, metrics = cell.config.tuning_metrics, game.tuning_metrics(cell.config)
    return game.tuning_metrics(cell.config, cell.learner_metrics) if asked and asked != metrics else metrics


def _cells_of(request: ComparisonRequest, label: str) -> list[Cell]:
    """At their tuned lengths. A misspelt name or a bad value that no game accepts is a mistake."""
    method, cells, mistakes = request.methods[label], [], []
    own_log_every = any(key.startswith(("log_every", "checkpoints")) for key in request.arguments.values)
    for game in request.games:
        cell = Cell(
            game, label, method.learner, request.config, request.folder, request.arguments.plugins, own_log_every
        )
        try:
            _build(request, cell)
            steps_per_update = cell.base.algorithm.steps_per_update
            cell.tuned_steps = cell.base.config.last_update(steps_per_update) * steps_per_update
        except Exception as error:  # A user's code may raise anything.
            cell.problem = one_line(error)
            if isinstance(error, BadValueError) or getattr(error, "problem", "").startswith("unknown "):
                mistakes.append(error)
        cells.append(cell)
    if len(mistakes) == len(cells):
        with naming("methods", label, "algo"):
            raise mistakes[0]
    return cells


def _give_budget(request: ComparisonRequest, cells: Sequence[Cell]) -> None:
    """The same steps for all of one game's methods."""
    longest = max((cell.tuned_steps for cell in cells), default=0)
    budget = request.config.steps or longest
    for cell in cells:
        cell.budget = budget
        with cell.marking_failure():
            _build(request, cell, steps=budget)
        if not cell.problem:
            with naming("methods", cell.method, "algo"):
                cell.space = SearchSpace(cell.base, _own_wrappers(request, cell))


def _build(request: ComparisonRequest, cell: Cell, **length: int) -> None:
    judged = _judged_without(_own_wrappers(request, cell))
    train = request.train_request(cell.game, request.methods[cell.method], **judged, **length)
    cell.experiment = plan_request(train).experiment
    cell.has_tuned_defaults = train.tuning.are_known


def _own_wrappers(request: ComparisonRequest, cell: Cell) -> list[str]:
    method, keys_of_game = request.methods[cell.method], [*request.games[cell.game], *request.arguments.values]
    of_game = Method(values=dict.fromkeys(keys_of_game)).wrappers
    return [
        name
        for name in method.wrappers
        if name not in of_game and method.values.get(f"env.wrappers.{name}", True) is not False
    ]


def _judged_without(wrappers: Sequence[str]) -> dict[str, bool]:
    """A method may train on other rules, but all are judged on the same."""
    kinds: Any = WRAPPERS
    change_rules = (name for name in wrappers if not (kinds[name].only_rewards or kinds[name].judged_with))
    return {f"evaluation.env.wrappers.{name}": False for name in change_rules}


def _change_spaces(request: ComparisonRequest, cells: Sequence[Cell]) -> None:
    """A method's file, then the command line's changes for all methods, then those for one."""
    for label, method in request.methods.items():
        with within(f"methods.{label}.space"):
            for space in method.space:
                _change(read_space(space), [cell for cell in cells if cell.method == label])
    with within("space"):
        _change(read_space({key: x for key, x in request.config.space.items() if key not in request.methods}), cells)
        for label in (label for label in request.methods if label in request.config.space):
            with within(label):
                _change(read_space(request.config.space[label]), [cell for cell in cells if cell.method == label])


def _change(ranges: Mapping[str, Range | None], cells: Sequence[Cell]) -> None:
    """Each key is for the cells that have that coefficient, and one of them must."""
    spaces = [cell.space for cell in cells if cell.space]
    for name, new in ranges.items():
        for space in [space for space in spaces if space.key_of(name)] or spaces[:1]:
            space.change(name, new)


def _warn_of_unused(request: ComparisonRequest, games: Mapping[str, Game]) -> None:
    config = request.config
    if not any(game.has_others for game in games.values()):
        for key in ("audit", "tournament"):
            if (settings := getattr(config, key)) and settings.to_config() != type(settings)().to_config():
                warnings.warn(f"the options of {key} have no effect, as no game has a second seat.", stacklevel=2)
    for label, game in games.items():
        if config.scenarios and not game.has_scenarios(config.scenarios):
            warnings.warn(f"scenarios has no effect on {label}, which has none.", stacklevel=2)


def _warn_of_unfairness(cells: Sequence[Cell]) -> None:
    notes = []
    for cell in cells:
        config = cell.config
        if config.trials > 1 and cell.space and (keys := cell.space.undeclared()):
            listed = ", ".join(key.removeprefix("algo.") for key in keys)
            notes.append(f"{cell.method} is not tuned in {listed}. Declare a range, as in js.leaf(0.5, tune=True).")
        if len(cell.trials) < config.trials:
            notes.append(f"{cell.method} gets {len(cell.trials)} of {config.trials} trials: its space holds no more.")
        if cell.steps < SAME_LENGTH * cell.budget:
            notes.append(
                f"{cell.method} gets {cell.steps:,} of {cell.budget:,} steps on {cell.game}, in whole updates."
            )
        if cell.has_tuned_defaults and cell.budget < _FAR_BELOW * cell.tuned_steps:
            notes.append(
                f"{cell.method} was tuned for {cell.tuned_steps:,} steps on {cell.game}, and may not learn in "
                f"{cell.budget:,}. Raise steps=."
            )
        if cell.tuned_on and config.tuning_metrics not in ((), cell.tuned_on):
            lacking, criterion = " or ".join(config.tuning_metrics), tuning_criterion(cell.tuned_on)
            notes.append(f"{cell.method} on {cell.game} has no {lacking}, so it is tuned on {criterion}.")
    for note in dict.fromkeys(notes):
        warnings.warn(note, stacklevel=2)
