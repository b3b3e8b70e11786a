"""The report job: it reads the results, plays the references and the episodes, and has the page drawn."""

from pathlib import Path
from typing import NamedTuple

from jaxmarl_social.config.evaluate import AuditSettings
from jaxmarl_social.config.report import ReportConfig
from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.core.errors import ConfigError, one_line, unknown
from jaxmarl_social.jobs.episodes import episode_gif
from jaxmarl_social.jobs.references import is_solved, play_references
from jaxmarl_social.reporting.page.report import check_holds_no_report, write_page
from jaxmarl_social.reporting.page.sections import Episodes
from jaxmarl_social.reporting.results.game import GameResults
from jaxmarl_social.reporting.results.read import read_results
from jaxmarl_social.storage.saved_agents import SavedRun

_GIF_STEPS = 100


class Report(NamedTuple):
    page: Path
    notes: list[str]  # that a user should not miss
    games: list[GameResults]


def write_report(config: ReportConfig, folder: Path, replace: bool = False) -> Report:
    """With `replace`, it takes an earlier report's place."""
    if not replace:
        check_holds_no_report(folder)
    results = read_results(config.runs, config.tournaments, config.metric)
    games = results.games
    for game in games:
        try:
            if game.lacks_references:
                _add_references(game)
        except Exception as error:  # A user's strategy or game may raise anything.
            game.notes.append(f"{game.title} has no references, and so no marks: {one_line(error)}")
        game.rank()
    if config.metric and config.metric not in (known := dict.fromkeys(x for game in games for x in game.metrics)):
        raise ConfigError(unknown("metric", config.metric, known), "metric")
    episodes = {game.title: _episodes(game) for game in games if config.gifs and game.shown}
    return Report(*write_page(results, folder, str(config.title), episodes), games)


def _add_references(game: GameResults) -> None:
    """A report trains nothing, so only exact best responses answer them."""
    if not (env := game.shown[0].sources[0].loaded_game()):
        if not game.references:
            game.notes.append(f"{game.title} has no references and no marks without the --plugin that its runs had.")
        return
    audit = AuditSettings()
    needs_audits = game.is_audited and not game.references and is_solved(env, audit)
    played = play_references(env, audit if needs_audits else None, [game.asked] if game.asked else [])
    game.references = played.beneath(game.references) if game.references else played


def _episodes(game: GameResults) -> Episodes:
    """Only the library's games and those that the user has registered are played, as no folder may load another."""
    if (name := game.shown[0].sources[0].game["name"]) not in GAMES.listed():
        return Episodes(remark=f"No episode is drawn, as {name} is not loaded. A game of your own needs its --plugin.")
    gifs, problems = [], list[str]()
    for method in game.shown:
        try:
            run = SavedRun(method.sources[0].folder.path, setting=method.sources[0].setting)
            if not (env := run.env()).can_draw:
                return Episodes(problems=problems)
            agent = run.agent(run.seeds[0])
            gif = episode_gif(env, [agent.as_greedy() if run.greedy else agent], steps=_GIF_STEPS)
            gifs.append((f"{method.name}, seed {run.seeds[0]}", gif))
        except Exception as error:  # A user's game may raise anything, and the table must still be written.
            problems.append(f"No episode of {method.name} is drawn: {one_line(error)}")
    return Episodes(gifs, problems)
