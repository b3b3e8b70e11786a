"""From run and tournament folders to a report's files."""

import glob
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.reporting.page import sections
from jaxmarl_social.reporting.page.document import PAGE, Document
from jaxmarl_social.reporting.page.marl_eval import marl_eval_data
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.workflows.configs import ReportConfig
from jaxmarl_social.workflows.methods import read_methods

_METHOD = (
    "Figures are interquartile means over seeds, with 95% percentile bootstrap intervals. With fewer than about 10 "
    "seeds such intervals are too narrow. Rewards are the games' raw ones, for each step. A faint line is one seed."
)


def write_report(config: ReportConfig, folder: Path) -> tuple[Path, list[str]]:
    """The page, and the notes on it that a user should not miss."""
    if (folder / PAGE).exists() or any((folder / name).exists() for name in ("figures", "tables", "marl_eval.json")):
        raise ConfigError(f"{folder} already holds a report. Choose another folder.", "out")
    named = config.runs.items() if isinstance(config.runs, Mapping) else [(None, config.runs)]
    with within("runs"):
        groups = [(name if name is None else str(name), _folders(entries)) for name, entries in named]
    with within("tournaments"):
        leagues = _folders(config.tournaments)
        if strangers := [path for path in leagues if not _is_tournament(path)]:
            raise ConfigError(f"{strangers[0]} holds no finished tournament.")
    leagues += [path for _, paths in groups for path in paths if _is_tournament(path)]
    games = read_methods([(name, [path for path in paths if path not in leagues]) for name, paths in groups])
    if not games and not leagues:
        raise ConfigError("must list the folders, as in 'runs=[runs/aa,runs/ppo]'.", "runs")
    methods = [method for own in games.values() for method in own]
    if config.metric and config.metric not in (known := sections.metric_names(methods)):
        raise ConfigError(unknown("metric", config.metric, known), "metric")

    page = Document(str(config.title))
    page.text(_METHOD)
    if len(games) > 1:
        sections.overview(page, games, config.metric)
    for game, own in games.items():
        sections.game_section(page, game, own, config.metric, config.gifs)
    for league in dict.fromkeys(RunFolder(path).path for path in leagues):
        sections.tournament_section(page, league, RunFolder(league).summary())
    if exported := marl_eval_data(games):
        page.files["marl_eval.json"] = json.dumps(exported, indent=1)
    with within("out"):
        return page.write(folder), [note for method in methods for note in method.notes]


def _folders(entries: Any) -> list[str]:
    """A pattern such as `runs/aa_*` stands for the folders that match it."""
    paths = []
    for entry in [] if entries is None else entries if isinstance(entries, list) else [entries]:
        if not isinstance(entry, str | int):
            raise ConfigError(f"must be folders, got {entry!r}.")
        path = local_path(str(entry))
        matches = [str(path)] if path.is_dir() else sorted(glob.glob(f"{path}/"))  # noqa: PTH207
        if not matches:
            raise ConfigError(f"there is no folder {path}.")
        paths += matches
    return paths


def _is_tournament(path: str) -> bool:
    return RunFolder(path).summary().get("kind") == "tournament"
