"""Drawing a report's files from its results."""

import json
from collections.abc import Mapping
from pathlib import Path

from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.reporting.page import overview, paper_table, sections
from jaxmarl_social.reporting.page.document import FILES, Document
from jaxmarl_social.reporting.page.leagues import tournament_section
from jaxmarl_social.reporting.page.marl_eval import marl_eval_data
from jaxmarl_social.reporting.results.read import Results
from jaxmarl_social.reporting.tables import STATISTIC

_METHOD = (
    f"{STATISTIC} They are percentile bootstrap intervals, which are too narrow below about 10 seeds. Rewards are the "
    "games' raw ones, for one step and seat, unless a label says otherwise. A faint line or a small dot is one seed."
)


def check_holds_no_report(folder: Path) -> None:
    if any((folder / Path(name).parts[0]).exists() for name in FILES):
        raise ConfigError(f"{folder} already holds a report. Choose another folder.", "out")


def write_page(
    results: Results, folder: Path, title: str, episodes: Mapping[str, sections.Episodes]
) -> tuple[Path, list[str]]:
    """Returns the page's path, and the notes that a user should not miss. `episodes` are by the title of a game."""
    games, page = results.games, Document(title)
    page.text(_METHOD)
    if len(games) > 1:
        overview.across_games(page, games)
    for game in games:
        sections.game_section(page, game, episodes.get(game.title, sections.Episodes()))
    for league in results.leagues:
        page.heading(f"Tournament {league.path.name}: {league.summary['env']['name']}", 2)
        tournament_section(page, league, "reward" if games else league.summary["score"])
    page.files |= {"table.csv": paper_table.table_csv(games), "table.tex": paper_table.table_tex(games)}
    if exported := marl_eval_data(games):
        page.files["marl_eval.json"] = json.dumps(exported, indent=1)
    with within("out"):
        return page.write(folder), page.notes
