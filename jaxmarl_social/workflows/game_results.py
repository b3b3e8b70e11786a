"""Everything that a report knows of each game, from folders of runs, tournaments and comparisons."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.evaluation.statistics import Score
from jaxmarl_social.evaluation.tournament import Tournament
from jaxmarl_social.storage.run_folder import RunFolder, listed_folders
from jaxmarl_social.storage.tournament_folder import TournamentFolder
from jaxmarl_social.workflows.configs import ReportConfig
from jaxmarl_social.workflows.measures import TOURNAMENT, default_metric, tuning_criterion
from jaxmarl_social.workflows.method_names import unused
from jaxmarl_social.workflows.methods import Method, name_apart, read_methods, read_sources, rules_of
from jaxmarl_social.workflows.scenario_scores import scenario_figures


class League(NamedTuple):
    """A tournament's folder."""

    path: Path
    summary: dict[str, Any]
    result: Tournament | None  # None if only the summary's means are left, and for a round robin of learners

    @classmethod
    def read(cls, path: Path) -> "League":
        folder = TournamentFolder(path)
        if folder.summary()["kind"] == "round_robin":
            return cls(folder.path, folder.summary(), None)
        try:
            return cls(folder.path, folder.summary(), folder.read())
        except ConfigError:
            return cls(folder.path, folder.summary(), None)


class Tuning(NamedTuple):
    """A sweep."""

    name: str
    folder: RunFolder
    scores: Mapping[str, list[list[float | None]]] = {}  # by which a comparison chose: one metric, by setting and seed
    criterion: str = ""  # what that metric is, in words


@dataclasses.dataclass
class GameResults:
    title: str
    methods: list[Method] = dataclasses.field(default_factory=list)
    problems: dict[str, str] = dataclasses.field(default_factory=dict)  # by the name of a method, which may have no run
    tunings: list[Tuning] = dataclasses.field(default_factory=list)
    notes: list[str] = dataclasses.field(default_factory=list)
    league: League | None = None  # that gives the methods their scores
    asked: str | None = None  # the metric to rank by

    @property
    def shown(self) -> list[Method]:
        return [method for method in self.methods if method.seeds]

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for method in self.shown for name in method.metrics))

    @property
    def metric(self) -> str:
        """By which it is ranked. By default that is one that every method has, or that of a tournament of several."""
        if self.asked in self.metrics:
            return str(self.asked)
        shared = {*self.metrics}.intersection(*(method.metrics for method in self.shown))
        shared |= {TOURNAMENT} if sum(bool(method.tournament) for method in self.shown) > 1 else set()
        return default_metric([name for name in self.metrics if name in shared] or self.metrics)

    def score_scenarios(self) -> None:
        """Each folder is a focal population, and all of them set the scale."""
        played = [(method, result) for method in self.shown for result in method.played]
        scores = scenario_figures([result["scenarios"]["played"] for _, result in played])
        for (method, result), figures in zip(played, scores, strict=True):
            for row, seed in enumerate(result["seeds"]):
                method.scored[seed] = {name: values[row] for name, values in figures.items()}
        if played and not any(scores):
            self.notes.append(f"The methods on {self.title} have no scenario in common, so none is scored.")

    def enter(self, league: League, entrants: Mapping[str, Method]) -> None:
        """`entrants` are the methods that its groups stand for."""
        self.league = league
        for group, score in (league.result.standings(iqm=True).ranking if league.result else {}).items():
            if group in entrants and isinstance(score, Score) and len(score.seeds):
                entrants[group].tournament = score


def read_results(config: ReportConfig) -> tuple[list[GameResults], list[League]]:
    """The games, and the tournaments that are no game's own."""
    named = config.runs.items() if isinstance(config.runs, Mapping) else [(None, config.runs)]
    with within("runs"):
        groups = [(name if name is None else str(name), listed_folders(entries)) for name, entries in named]
    with within("tournaments"):
        beside = listed_folders(config.tournaments)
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
        game.score_scenarios()
        game.asked = config.metric or game.asked
        game.notes += _notes(game)
    return games, [league for league in leagues if league.path not in taken]


def _kind(path: Path) -> str:
    kind = RunFolder(path).summary().get("kind")
    kind = "tournament" if kind == "round_robin" else kind
    return kind if kind in ("tournament", "comparison") else "run"


def _compared(folder: RunFolder) -> Iterator[GameResults]:
    """A cell that cannot be read is marked, like one that failed."""
    summary = folder.summary()
    for title in dict.fromkeys(cell["game"] for cell in summary["cells"]):
        game = GameResults(title, asked=summary.get("metric"))
        for cell in (cell for cell in summary["cells"] if cell["game"] == title):
            method, problem = Method(cell["method"]), cell.get("problem")
            try:
                for source in read_sources(RunFolder(folder.path / cell["run"])) if cell.get("run") else ():
                    method.add(source)
            except ConfigError as error:
                method, problem = Method(method.name), problem or str(error)
            game.methods += [method] * bool(method.sources)
            if problem or not method.sources:
                game.problems[method.name] = problem or "not trained yet"
            if cell.get("tuning"):
                tuned, scores = RunFolder(folder.path / cell["tuning"]), cell.get("scores") or {}
                criterion = f"Every method was tuned on {tuning_criterion(cell.get('tuned_on') or [])}."
                game.tunings += [Tuning(method.name, tuned, scores, criterion)] * bool(scores)
        if path := summary.get("tournaments", {}).get(title):
            if _kind(folder.path / path) == "tournament":
                game.enter(League.read(folder.path / path), {method.name: method for method in game.shown})
            else:
                game.notes.append(f"{folder.path / path} holds no finished tournament.")
        yield game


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
    for method in methods:
        game = {key: value for key, value in method.sources[0].game.items() if key != "version"}
        # An option that came after the run was stored is in the tournament's alone.
        if game == {key: x for key, x in rules.items() if key in game or key.startswith("wrappers")}:
            groups = league.summary["groups"]
            own = [group for group in groups if all(_is_seed_of(method, origin) for origin in groups[group].values())]
            found |= {max(own, key=lambda group: len(groups[group])): method} if own else {}
    return found


def _is_seed_of(method: Method, origin: Mapping[str, Any]) -> bool:
    """A run that has moved since the tournament is known by its folder's name."""
    if origin.get("seed") not in method.counted or origin.get("seat") is not None:
        return False
    path, played = Path(origin["run"]), (origin["checkpoint"], origin.get("setting"), origin["greedy"])
    return any(
        (
            path == source.folder.path
            or (path.name == source.folder.path.name and not (path.is_absolute() and path.exists()))
        )
        and played == (source.summary.get("updates"), source.setting, bool(source.config["evaluation"].get("greedy")))
        for source in method.sources
    )


def _notes(game: GameResults) -> Iterator[str]:
    if game.asked and game.shown and game.asked != game.metric:
        yield f"{game.title} has no {game.asked}, so it is ranked by {game.metric}."
    if unranked := [method.name for method in game.shown if game.metric not in method.metrics]:
        yield f"Not ranked in {game.title}, for want of {game.metric}: {', '.join(unranked)}."
