"""From run and tournament folders to a report's files."""

import json
from pathlib import Path
from typing import NamedTuple

from jaxmarl_social.config.report import ReportConfig
from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.jobs.game_results import GameResults
from jaxmarl_social.jobs.read_results import read_results
from jaxmarl_social.reporting.page import overview, paper_table, sections
from jaxmarl_social.reporting.page.document import FILES, Document
from jaxmarl_social.reporting.page.leagues import tournament_section
from jaxmarl_social.reporting.page.marl_eval import marl_eval_data
from jaxmarl_social.reporting.tables import STATISTIC

_METHOD = (
    f"{STATISTIC} They are percentile bootstrap intervals, which are too narrow below about 10 seeds. Rewards are the "
    "games' raw ones, for one step and seat, unless a label says otherwise. A faint line or a small dot is one seed."
)


class Report(NamedTuple):
    page: Path
    notes: list[str]  # that a user should not miss
    games: list[GameResults]


def write_report(config: ReportConfig, folder: Path, replace: bool = False) -> Report:
    """With `replace`, it takes an earlier report's place."""
    if not replace and any((folder / Path(name).parts[0]).exists() for name in FILES):
        raise ConfigError(f"{folder} already holds a report. Choose another folder.", "out")
    games, other_leagues = read_results(config)
    if config.metric and config.metric not in (known := dict.fromkeys(x for game in games for x in game.metrics)):
        raise ConfigError(unknown("metric", config.metric, known), "metric")

    page = Document(str(config.title))
    page.text(_METHOD)
    if len(games) > 1:
        overview.across_games(page, games)
    for game in games:
        sections.game_section(page, game, config.gifs)
    for league in other_leagues:
        page.heading(f"Tournament {league.path.name}: {league.summary['env']['name']}", 2)
        tournament_section(page, league, "reward" if games else league.summary["score"])
    page.files |= {"table.csv": paper_table.table_csv(games), "table.tex": paper_table.table_tex(games)}
    if exported := marl_eval_data({game.title: game.methods for game in games}):
        page.files["marl_eval.json"] = json.dumps(exported, indent=1)
    with within("out"):
        return Report(page.write(folder), page.notes, games)
