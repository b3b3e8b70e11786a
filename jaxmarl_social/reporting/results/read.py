"""From folders of runs, tournaments and comparisons to one table, and each game's part of it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl_social.core.display import counted
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.evaluation import measures
from jaxmarl_social.reporting.results.game import GameResults, League, TuningRun
from jaxmarl_social.reporting.results.method_names import unused
from jaxmarl_social.reporting.results.methods import MethodResults, name_apart, read_methods
from jaxmarl_social.reporting.results.references import References
from jaxmarl_social.reporting.results.table import ResultsTable
from jaxmarl_social.storage.run_folder import RunFolder, listed_folders
from jaxmarl_social.storage.run_settings import read_settings, rules_of


class Results(NamedTuple):
    table: ResultsTable
    games: list[GameResults]
    leagues: list[League]  # the tournaments that belong to none of the games


def read_results(runs: Any, tournaments: Any = None, metric: str | None = None) -> Results:
    """`runs` lists folders, or maps a method's name to its folders. Each game has yet to `rank` its methods."""
    named = runs.items() if isinstance(runs, Mapping) else [(None, runs)]
    with within("runs"):
        groups = [(name if name is None else str(name), listed_folders(entries)) for name, entries in named]
    with within("tournaments"):
        beside = listed_folders(tournaments)
        if strangers := [path for path in beside if _kind(path) != "tournament"]:
            raise ConfigError(f"{strangers[0]} holds no finished tournament.")
    kinds = {path: _kind(path) for path in (*beside, *(path for _, paths in groups for path in paths))}
    if not kinds:
        raise ConfigError("must list the folders, as in 'runs=[runs/aa,runs/ppo]'.", "runs")
    table, games, entries = ResultsTable(), list[GameResults](), []
    for folder in (RunFolder(path) for path in kinds if kinds[path] == "comparison"):
        summary = folder.summary()
        for title in dict.fromkeys(cell["game"] for cell in summary["cells"]):
            games.append(game := GameResults(unused(title, [other.title for other in games]), table))
            _read_cells(game, title, folder, summary)
            if path := summary.get("tournaments", {}).get(title):
                entries.append((game, folder.path / path, {method.name: method for method in game.shown}))
    run_folders = [(name, [path for path in paths if kinds[path] == "run"]) for name, paths in groups]
    for title, methods in read_methods(run_folders).items():
        _add(games, table, title, methods)
    for game in games:
        game.asked = metric or game.asked
        game.tabulate()
    for game, path, entrants in entries:
        if _kind(path) == "tournament":
            game.enter(League.read(path), entrants)
        else:
            game.notes.append(f"{path} holds no finished tournament.")
    return Results(table, games, _match_tournaments(games, [path for path in kinds if kinds[path] == "tournament"]))


def _match_tournaments(games: Sequence[GameResults], paths: Sequence[Path]) -> list[League]:
    """A game without a tournament gets the one in which most of its methods played. Returns those that are left."""
    leagues = [League.read(path) for path in paths]
    for game in (game for game in games if not game.league):
        fitting = [(_entrants(league, game.shown), league) for league in leagues if league.result]
        entrants, league = max(fitting, key=lambda pair: len(pair[0]), default=({}, None))
        if entrants and league:
            game.enter(league, entrants)
    taken = [game.league.path for game in games if game.league]
    return [league for league in leagues if league.path not in taken]


def _kind(path: Path) -> str:
    kind = RunFolder(path).summary().get("kind")
    kind = "tournament" if kind == "round_robin" else kind
    return kind if kind in ("tournament", "comparison") else "run"


def _read_cells(game: GameResults, title: str, folder: RunFolder, summary: Mapping[str, Any]) -> None:
    """Those of a comparison's game. A cell that cannot be read is marked, like one that failed."""
    game.asked = summary.get("metric")
    stored = summary.get("references", {}).get(title, {}) if summary.get("finished") else {}
    if "played" in stored:
        game.references = References(**stored["played"])
    for cell in (cell for cell in summary["cells"] if cell["game"] == title):
        method, problem = MethodResults(cell["method"]), cell.get("problem")
        try:
            for source in read_settings(RunFolder(folder.path / cell["run"])) if cell.get("run") else ():
                method.add(source)
        except ConfigError as error:
            method, problem = MethodResults(method.name), problem or str(error)
        if method.sources:
            game.methods.append(method)
        if problem or not method.sources:
            game.problems[method.name] = problem or "not trained yet"
        game.tuning_budgets[method.name] = _tuning_budget(cell, summary)
        game.tuned_on = game.tuned_on or cell.get("tuned_on") or ()
        if cell.get("tuning") and cell.get("scores"):
            game.tunings.append(TuningRun(method.name, RunFolder(folder.path / cell["tuning"]), cell["scores"]))


def _tuning_budget(cell: Mapping[str, Any], summary: Mapping[str, Any]) -> str:
    if not cell.get("tuned_on"):
        return "none"
    best = f"the best of {len(cell['trials'])} settings by {measures.tuning_criterion(cell['tuned_on'])}"
    if kept := cell.get("kept"):
        seeds = counted(kept["tuning_seeds"], "seed")
        return f"{best} in an earlier comparison, each on {seeds} of {kept['steps']:,} steps"
    return f"{best}, each on {counted(len(summary['tuning_seeds']), 'other seed')} of the same length"


def _add(games: list[GameResults], table: ResultsTable, title: str, methods: Sequence[MethodResults]) -> None:
    """The methods join the game of a comparison if it is theirs, and otherwise make a new one."""
    rules = methods[0].sources[0].game
    game = next((game for game in games if game.methods and game.methods[0].sources[0].game == rules), None)
    if not game:
        games.append(game := GameResults(unused(title, [other.title for other in games]), table))
    game.methods += methods
    name_apart(game.methods)
    sweeps = {x.folder.path: x.folder for method in methods for x in method.sources if x.setting is not None}
    game.tunings += [TuningRun(path.name, folder) for path, folder in sweeps.items()]


def _entrants(league: League, methods: Sequence[MethodResults]) -> dict[str, MethodResults]:
    """The groups that are one method's seeds as they stand, if the tournament was played on their game."""
    rules, groups, entrants = rules_of(league.summary["env"], {}), league.summary["groups"], {}
    for method in methods:
        game = {key: value for key, value in method.sources[0].game.items() if key not in ("version", "code")}
        # An option that came after the run was stored is in the tournament's alone.
        if game != {key: x for key, x in rules.items() if key in game or key.startswith("wrappers")}:
            continue
        if names := [name for name in groups if all(_is_seed_of(method, x) for x in groups[name].values())]:
            entrants[max(names, key=lambda name: len(groups[name]))] = method
    return entrants


def _is_seed_of(method: MethodResults, origin: Mapping[str, Any]) -> bool:
    is_whole_seed = origin.get("seed") in method.seeds and origin.get("seat") is None
    return is_whole_seed and any(source.is_origin(origin) for source in method.sources)
