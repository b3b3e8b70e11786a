"""The files of one tournament: pairs.csv, heatmap.png, schelling.png, summary.json and trajectories.json."""

import contextlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from jaxmarl_social.core.errors import ConfigError, require
from jaxmarl_social.core.hosts import is_writer, on_writer
from jaxmarl_social.envs import env_config
from jaxmarl_social.evaluation.rules import Rules
from jaxmarl_social.evaluation.standings import Standings, Table
from jaxmarl_social.evaluation.tournament import Tournament, play_tournament
from jaxmarl_social.reporting.curves import save_figure
from jaxmarl_social.reporting.league import heat_map, rank, score_title
from jaxmarl_social.reporting.schelling import schelling_diagram
from jaxmarl_social.reporting.tables import as_csv
from jaxmarl_social.storage.files import FORMAT, write_atomically, write_json
from jaxmarl_social.storage.loggers import start_wandb
from jaxmarl_social.storage.provenance import provenance
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.trajectories import trajectory_writer
from jaxmarl_social.workflows.configs import TournamentConfig
from jaxmarl_social.workflows.players import Entrants

PAIRS, HEAT_MAP, TRAJECTORIES, SUMMARY = "pairs.csv", "heatmap.png", "trajectories.json", "summary.json"
SCHELLING = "schelling.png"


class TournamentFolder:
    """A folder that holds no results yet."""

    def __init__(self, path: str | Path, config: TournamentConfig) -> None:
        self._folder, self.config = RunFolder(path), config
        self.path = self._folder.path
        on_writer(self._check_unused)
        if config.wandb:
            require("wandb")

    def play(self, entrants: Entrants, on_progress: Callable[[float], None] | None = None) -> Tournament:
        """Play and write the files. The summary comes last, so a folder that has one is whole."""
        config = self.config
        rules = {name: getattr(config, name) for name in Rules.option_names()}
        settings = {"env": env_config(entrants.env), **rules, "score": config.score}
        with contextlib.ExitStack() as stack:
            logger = on_writer(lambda: self._begin(stack, settings))
            writer: Any = contextlib.nullcontext((lambda *_: None) if config.trajectories else None)
            if config.trajectories and is_writer():
                writer = trajectory_writer(self.path / TRAJECTORIES)
            start = time.perf_counter()
            with writer as on_episode:
                result = play_tournament(
                    entrants.env,
                    entrants.members,
                    as_given=True,
                    on_episode=on_episode,
                    on_progress=on_progress,
                    **rules,
                )
            settings |= {"seconds": time.perf_counter() - start}
            on_writer(lambda: self._write(result, entrants, settings, logger))
        return result

    def _begin(self, stack: contextlib.ExitStack, settings: dict[str, Any]) -> Any:
        stack.enter_context(self._folder.locked())
        # Again, as another process may have come and gone in the meantime.
        self._check_unused()
        return self.config.wandb and stack.enter_context(
            start_wandb(self.config.wandb.to_config(), self.path, settings)
        )

    def _write(self, result: Tournament, entrants: Entrants, settings: dict[str, Any], logger: Any) -> None:
        score, game = self.config.score, settings["env"]["name"]
        standings = result.standings(score)
        results = _results(result, entrants, standings, score)
        write_atomically(self.path / PAIRS, as_csv(_pair_rows(result)))
        save_figure(heat_map(standings, f"{game}\n{score_title(score)}"), self.path / HEAT_MAP)
        if result.counts is not None and len(result.groups) > 1:
            save_figure(schelling_diagram(result.schelling(score), game, score), self.path / SCHELLING)
        write_json(self.path / SUMMARY, {"format": FORMAT, "kind": "tournament", **settings, **provenance(), **results})
        if logger:
            _log(logger, result, standings, self.path / HEAT_MAP)

    def _check_unused(self) -> None:
        names = (PAIRS, HEAT_MAP, SCHELLING, TRAJECTORIES)
        if self._folder.holds_run or any((self.path / name).exists() for name in names):
            raise ConfigError(f"{self.path} already holds results. Choose another folder.", "out")


def _pair_rows(result: Tournament) -> list[list[Any]]:
    """The headings, then a row for each pair or mix. What was never counted is None."""
    columns = result.metrics if result.counts is None else {"count_0": result.counts, **result.metrics}
    values = zip(*(column.tolist() for column in columns.values()), strict=True)
    rows = [[*pair, *(x if x == x else None for x in row)] for pair, row in zip(result.pairs, values, strict=True)]
    return [["player_0", "player_1", *columns], *rows]


def _results(result: Tournament, entrants: Entrants, standings: Standings, score: str) -> dict[str, Any]:
    def plain(table: Table) -> dict[str, Any]:
        return {group: {other: cell._asdict() for other, cell in row.items()} for group, row in table.items()}

    if result.counts is None:
        in_detail = {"table_by_seat": [plain(result.standings(score, seat).table) for seat in (0, 1)]}
    else:
        in_detail = {"schelling": list(map(plain, result.schelling(score)))}
    return {
        "groups": {
            group: dict(zip(names, entrants.origins[group], strict=True)) for group, names in result.groups.items()
        },
        "table": plain(standings.table),
        **in_detail,
        "self_play": {group: cell._asdict() for group, cell in standings.self_play.items()},
        "ranking": [
            {"rank": rank(standings, group), "group": group, **cell._asdict()}
            for group, cell in standings.ranking.items()
        ],
    }


def _log(run: Any, result: Tournament, standings: Standings, picture: Path) -> None:
    wandb, (headings, *rows) = require("wandb"), _pair_rows(result)
    run.log({"pairs": wandb.Table(columns=headings, data=rows), "heat_map": wandb.Image(str(picture))})
    for group, row in standings.table.items():
        cells = {f"vs_{other}": cell for other, cell in row.items()}
        cells |= {"self_play": standings.self_play[group], "overall": standings.ranking[group]}
        run.summary.update({f"{group}/{name}": cell.mean for name, cell in cells.items() if np.isfinite(cell.mean)})
