"""The files of one tournament: pairs.csv, heatmap.png, summary.json and trajectories.json."""

import contextlib
import csv
import io
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import static
from jaxmarl_social.envs import env_config
from jaxmarl_social.evaluation.standings import Standings
from jaxmarl_social.evaluation.tournament import Rules, Tournament, play_tournament
from jaxmarl_social.reporting.curves import save_figure
from jaxmarl_social.reporting.league import heat_map, rank, score_title
from jaxmarl_social.reporting.trajectories import trajectory_writer
from jaxmarl_social.training.experiment import WandbOptions
from jaxmarl_social.training.files import FORMAT, write_atomically, write_json
from jaxmarl_social.training.loggers import require, start_wandb
from jaxmarl_social.training.provenance import provenance
from jaxmarl_social.training.run_folder import RunFolder
from jaxmarl_social.workflows.players import Entrants

PAIRS, HEAT_MAP, TRAJECTORIES, SUMMARY = "pairs.csv", "heatmap.png", "trajectories.json", "summary.json"


class TournamentConfig(Rules):
    """The command's options. `open_players` describes `players`, `env` and `greedy`."""

    players: Any = static(None)
    env: dict[str, Any] = static({})
    greedy: bool | None = static(None)
    score: Literal["reward", "return"] = static("reward")
    trajectories: bool = static(False)
    wandb: WandbOptions | None = static(None)
    out: str | None = static(None)


class TournamentFolder:
    """A folder that holds no results yet."""

    def __init__(self, path: str | Path, config: TournamentConfig) -> None:
        self._folder, self.config = RunFolder(path), config
        self.path = self._folder.path
        self._check_unused()
        if config.wandb:
            require("wandb")

    def play(self, entrants: Entrants, on_progress: Callable[[float], None] | None = None) -> Standings:
        """Play and write the files. The summary comes last, so a folder that has one is whole."""
        config, env = self.config, env_config(entrants.env)
        rules = {name: getattr(config, name) for name in Rules.option_names()}
        settings = {"env": env, **rules, "score": config.score}
        with self._folder.locked(), contextlib.ExitStack() as stack:
            # Again, as another process may have come and gone in the meantime.
            self._check_unused()
            logger = config.wandb and stack.enter_context(start_wandb(config.wandb, self.path, settings))
            writer = trajectory_writer(self.path / TRAJECTORIES) if config.trajectories else contextlib.nullcontext()
            start = time.perf_counter()
            with writer as on_episode:
                result = play_tournament(
                    entrants.env, entrants.members, on_episode=on_episode, on_progress=on_progress, **rules
                )
            seconds, standings = time.perf_counter() - start, result.standings(config.score)
            write_atomically(self.path / PAIRS, _pairs_csv(result))
            save_figure(heat_map(standings, f"{env['name']}\n{score_title(config.score)}"), self.path / HEAT_MAP)
            summary = {"format": FORMAT, "kind": "tournament", **settings, "seconds": seconds, **provenance()}
            write_json(self.path / SUMMARY, summary | _results(result, entrants, standings, config.score))
            if logger:
                _log(logger, result, standings, self.path / HEAT_MAP)
        return standings

    def _check_unused(self) -> None:
        if self._folder.holds_run or any((self.path / name).exists() for name in (PAIRS, HEAT_MAP, TRAJECTORIES)):
            raise ConfigError(f"{self.path} already holds results. Choose another folder.", "out")


def as_text(name: str) -> str:
    """A spreadsheet would take a cell that begins like this for a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def _pair_rows(result: Tournament) -> list[list[Any]]:
    """The headings, then a row for each pair. What was never counted is None."""
    values = np.column_stack(list(result.metrics.values())).tolist()
    rows = [[*pair, *(x if x == x else None for x in row)] for pair, row in zip(result.pairs, values, strict=True)]
    return [["player_0", "player_1", *result.metrics], *rows]


def _pairs_csv(result: Tournament) -> str:
    text = io.StringIO()
    rows = ([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in _pair_rows(result))
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _results(result: Tournament, entrants: Entrants, standings: Standings, score: str) -> dict[str, Any]:
    def table(own: Standings) -> dict[str, Any]:
        return {group: {other: cell._asdict() for other, cell in row.items()} for group, row in own.table.items()}

    return {
        "groups": {
            group: dict(zip(names, entrants.origins[group], strict=True)) for group, names in result.groups.items()
        },
        "table": table(standings),
        "table_by_seat": [table(result.standings(score, seat)) for seat in (0, 1)],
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
