"""The report job: it reads the results, plays the references and the episodes, and has the page drawn."""

import dataclasses
import os
import time
import warnings
from pathlib import Path
from typing import Any

from jaxmarl_social.config.evaluate import AuditSettings
from jaxmarl_social.config.job_options import job_options
from jaxmarl_social.config.report import ReportConfig
from jaxmarl_social.config.values import dotted_values
from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.core.display import Display
from jaxmarl_social.core.errors import ConfigError, one_line, unknown, within
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.jobs.call import python_call
from jaxmarl_social.jobs.episodes import episode_gif
from jaxmarl_social.jobs.observer import JobObserver
from jaxmarl_social.jobs.references import is_solved, play_references
from jaxmarl_social.reporting.page.overview import overview_display
from jaxmarl_social.reporting.page.paper_table import table_rows
from jaxmarl_social.reporting.page.report import check_holds_no_report, write_page
from jaxmarl_social.reporting.page.sections import Episodes
from jaxmarl_social.reporting.results.game import GameResults
from jaxmarl_social.reporting.results.read import read_results
from jaxmarl_social.reporting.results.table import ResultsTable
from jaxmarl_social.storage.saved_agents import SavedRun

_GIF_STEPS = 100


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Report:
    """A report that has been written. It shows each game's table, and `write_report` takes it like a folder.

    Attributes:
        path: The folder.
        page: The path of `report.html`.
        notes: The warnings that the page shows.
        table: Every value of every seed. `table.rows()` has the columns `method`, `game`, `setting`, `seed`, `step`,
            `metric` and `value`. Only the points of learning curves have a `step`.
    """

    path: Path  # the folder
    page: Path  # report.html in it
    notes: list[str]  # that a user should not miss
    games: list[GameResults]
    table: ResultsTable  # every value of every seed

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of table.csv: game, method, metric, iqm, low, high and seeds."""
        return table_rows(self.games)

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return "\n\n".join(display.text() for display in self._displays())

    def _repr_html_(self) -> str:
        return "".join(display.html() for display in self._displays())

    def _displays(self) -> list[Display]:
        return [*map(overview_display, self.games), Display(f"Saved in {self.page}")]


def write_report(runs: Any = None, *, progress: bool = True, **keys: Any) -> Report:
    """Write a page and its tables, as `python -m jaxmarl_social.report` does.

    Args:
        runs: a list of runs, tournaments and comparisons, each a folder, a pretrained name or a result. A mapping
            from names to such lists names the methods.
        progress: False prints nothing.
        keys: the command's, such as `out="report"`, `metric`, `title`, `gifs` and `tournaments`.
    """
    tournaments = keys.pop("tournaments", None)
    config, out, hardware = job_options(ReportConfig, dotted_values(keys), runs=runs, tournaments=tournaments)
    with python_call(hardware, progress) as observer:
        return report(config, out, observer)


def report(
    config: ReportConfig,
    out: str | os.PathLike | None = None,
    observer: JobObserver | None = None,
    *,
    replace: bool = False,
) -> Report:
    """`out` is by default `runs/report-<time>`. With `replace`, the report takes the place of an earlier one there."""
    with within("out"):
        folder = local_path(out or f"runs/report-{time.strftime('%Y%m%d-%H%M%S')}").resolve()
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
    page, notes = write_page(results, folder, str(config.title), episodes)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return Report(folder, page, notes, games, results.table)


def _add_references(game: GameResults) -> None:
    """A report trains nothing, so only exact best responses answer them."""
    if not (env := game.shown[0].sources[0].loaded_game()):
        if not game.references:
            reason = "without the --plugin that its runs had"
            if GAMES.is_built_in(name := game.shown[0].sources[0].game["name"]) and not GAMES.is_users(name):
                reason = "as its runs were trained on an earlier version of its rules, or need a --plugin"
            game.notes.append(f"{game.title} has no references and no marks {reason}.")
        return
    audit = AuditSettings()
    needs_audits = game.is_audited and not game.references and is_solved(env, audit)
    played = play_references(env, audit if needs_audits else None, [game.asked] if game.asked else [])
    game.references = played.beneath(game.references) if game.references else played


def _episodes(game: GameResults) -> Episodes:
    """Only the library's games and those that the user has registered are played, as no folder may load another."""
    name = game.shown[0].sources[0].game["name"]
    if name not in GAMES or name in GAMES.adapters:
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
