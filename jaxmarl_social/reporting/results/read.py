"""From folders of runs, tournaments and comparisons to the results of each game."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl_social.core.display import counted
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.evaluation import measures
from jaxmarl_social.reporting.results.game import GameResults, League, Tuning
from jaxmarl_social.reporting.results.method_names import unused
from jaxmarl_social.reporting.results.methods import Method, name_apart, read_methods
from jaxmarl_social.reporting.results.references import References
from jaxmarl_social.storage.run_folder import RunFolder, listed_folders
from jaxmarl_social.storage.run_settings import RunSetting, read_settings, rules_of
from jaxmarl_social.storage.saved_agents import SavedRun


class Results(NamedTuple):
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
    games: list[GameResults] = []
    for game in (game for path in kinds if kinds[path] == "comparison" for game in _compared(RunFolder(path))):
        game.title = unused(game.title, [other.title for other in games])
        games.append(game)
    runs = [(name, [path for path in paths if kinds[path] == "run"]) for name, paths in groups]
    for title, methods in read_methods(runs).items():
        _add(games, title, methods)
    taken = [game.league.path for game in games if game.league]
    leagues = [League.read(path) for path in kinds if kinds[path] == "tournament" and path not in taken]
    for game in games:
        fitting = [(_entrants(league, game.shown), league) for league in leagues if league.result and not game.league]
        entrants, league = max(fitting, key=lambda own: len(own[0]), default=({}, None))
        if entrants and league:
            game.enter(league, entrants)
            taken.append(league.path)
        game.asked = metric or game.asked
    return Results(games, [league for league in leagues if league.path not in taken])


def _kind(path: Path) -> str:
    kind = RunFolder(path).summary().get("kind")
    kind = "tournament" if kind == "round_robin" else kind
    return kind if kind in ("tournament", "comparison") else "run"


def _compared(folder: RunFolder) -> Iterator[GameResults]:
    """A cell that cannot be read is marked, like one that failed."""
    summary = folder.summary()
    for title in dict.fromkeys(cell["game"] for cell in summary["cells"]):
        game = GameResults(title, asked=summary.get("metric"))
        stored = summary.get("references", {}).get(title, {}) if summary.get("finished") else {}
        if "played" in stored:
            game.references = References(**stored["played"])
        for cell in (cell for cell in summary["cells"] if cell["game"] == title):
            method, problem = Method(cell["method"]), cell.get("problem")
            try:
                for source in read_settings(RunFolder(folder.path / cell["run"])) if cell.get("run") else ():
                    method.add(source)
            except ConfigError as error:
                method, problem = Method(method.name), problem or str(error)
            game.methods += [method] * bool(method.sources)
            if problem or not method.sources:
                game.problems[method.name] = problem or "not trained yet"
            game.tuning_budgets[method.name] = _tuning_budget(cell, summary)
            game.tuned_on = game.tuned_on or cell.get("tuned_on") or ()
            if cell.get("tuning") and cell.get("scores"):
                game.tunings.append(Tuning(method.name, RunFolder(folder.path / cell["tuning"]), cell["scores"]))
        if path := summary.get("tournaments", {}).get(title):
            if _kind(folder.path / path) == "tournament":
                game.enter(League.read(folder.path / path), {method.name: method for method in game.shown})
            else:
                game.notes.append(f"{folder.path / path} holds no finished tournament.")
        yield game


def _tuning_budget(cell: Mapping[str, Any], summary: Mapping[str, Any]) -> str:
    if not cell.get("tuned_on"):
        return "none"
    seeds, criterion = counted(len(summary["tuning_seeds"]), "other seed"), measures.tuning_criterion(cell["tuned_on"])
    return f"the best of {len(cell['trials'])} settings by {criterion}, each on {seeds} of the same length"


def _add(games: list[GameResults], title: str, methods: Sequence[Method]) -> None:
    """To the game of a comparison, if it is theirs."""
    rules = methods[0].sources[0].game
    if not (game := next((own for own in games if own.methods and own.methods[0].sources[0].game == rules), None)):
        games.append(game := GameResults(unused(title, [other.title for other in games])))
    game.methods += methods
    name_apart(game.methods)
    swept = {
        source.folder.path: source.folder for own in methods for source in own.sources if source.setting is not None
    }
    game.tunings += [Tuning(path.name, folder) for path, folder in swept.items()]


def _entrants(league: League, methods: Sequence[Method]) -> dict[str, Method]:
    """The groups that are one method's seeds as they stand, if the tournament was played on their game."""
    rules, found = rules_of(league.summary["env"], {}), dict[str, Method]()
    opened = functools.cache(SavedRun)
    for method in methods:
        game = {key: value for key, value in method.sources[0].game.items() if key not in ("version", "code")}
        # An option that came after the run was stored is in the tournament's alone.
        if game == {key: x for key, x in rules.items() if key in game or key.startswith("wrappers")}:
            groups = league.summary["groups"]
            own = [name for name in groups if all(_is_seed_of(method, x, opened) for x in groups[name].values())]
            found |= {max(own, key=lambda group: len(groups[group])): method} if own else {}
    return found


def _is_seed_of(method: Method, origin: Mapping[str, Any], opened: Callable[..., SavedRun]) -> bool:
    """A run that has moved since the tournament is known by its folder's name."""
    if origin.get("seed") not in method.seeds or origin.get("seat") is not None:
        return False
    path, played = Path(origin["run"]), (origin["checkpoint"], origin.get("setting"), origin["greedy"])
    return any(
        (
            path == source.folder.path
            or (path.name == source.folder.path.name and not (path.is_absolute() and path.exists()))
        )
        and played == (source.summary.get("updates"), source.setting, bool(source.config["evaluation"].get("greedy")))
        and _has_weights(source, origin, opened)
        for source in method.sources
    )


def _has_weights(source: RunSetting, origin: Mapping[str, Any], opened: Callable[..., SavedRun]) -> bool:
    """False if it was trained again in the same folder. The earliest tournaments did not record their weights."""
    if "fingerprint" not in origin:
        return True
    try:
        run = opened(source.folder.path, origin["checkpoint"], source.setting)
    except ConfigError:  # A run whose checkpoints were removed can be known only by its place.
        return True
    return origin["seed"] in run.seeds and run.fingerprint(origin["seed"]) == origin["fingerprint"]
