"""Playing a tournament into its folder: the table of pairs, the pictures and the summary."""

import contextlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from jaxmarl_social.config.tournament import TournamentConfig
from jaxmarl_social.core.errors import require
from jaxmarl_social.core.xla.hosts import is_writer, on_writer
from jaxmarl_social.envs import env_config
from jaxmarl_social.evaluation.evolution import Dynamics, dynamics
from jaxmarl_social.evaluation.rules import Rules
from jaxmarl_social.evaluation.standings import Standings, Table
from jaxmarl_social.evaluation.tournament import Tournament, play_tournament
from jaxmarl_social.jobs.players import Entrants
from jaxmarl_social.reporting.drawing import save_picture
from jaxmarl_social.reporting.dynamics import dynamics_figure
from jaxmarl_social.reporting.league import heat_map, rank, score_title
from jaxmarl_social.reporting.schelling import schelling_diagram
from jaxmarl_social.reporting.tables import as_csv
from jaxmarl_social.storage.files import RESULTS_FORMAT, write_atomically, write_json
from jaxmarl_social.storage.loggers import start_wandb
from jaxmarl_social.storage.plugins import rules_key
from jaxmarl_social.storage.provenance import provenance
from jaxmarl_social.storage.tournament_folder import TournamentFolder
from jaxmarl_social.storage.trajectories import trajectory_writer


def record_tournament(
    entrants: Entrants, config: TournamentConfig, folder: TournamentFolder, on_progress: Callable[[float], None] | None
) -> tuple[Tournament, Dynamics | None]:
    rules = {name: getattr(config, name) for name in Rules.option_names()}
    settings = {"env": env_config(entrants.env), **rules, "score": config.score}
    settings |= {"game_version": entrants.env.version, "game_code": rules_key(entrants.env)}
    with folder.claimed(folder.check_unused), contextlib.ExitStack() as stack:
        wandb = config.wandb and config.wandb.to_config()
        logger = on_writer(lambda: wandb and stack.enter_context(start_wandb(wandb, folder.path, settings)))
        writer: Any = contextlib.nullcontext((lambda *_: None) if config.trajectories else None)
        if config.trajectories and is_writer():
            writer = trajectory_writer(folder.trajectories_path)
        start = time.perf_counter()
        with writer as on_episode:
            hooks: dict[str, Any] = {"on_episode": on_episode, "on_progress": on_progress}
            result = play_tournament(entrants.env, entrants.members, as_given=True, **hooks, **rules)
        settings |= {"seconds": time.perf_counter() - start}
        found = dynamics(result, config.score, config.evolution, entrants.env.symmetric)
        settings |= {"evolution": found and found.to_config()}
        on_writer(lambda: _write(folder, result, entrants, settings))
        on_writer(lambda: _draw(folder, result, found, settings))
        if config.wandb:
            on_writer(lambda: _log(logger, result, result.standings(config.score), folder.heat_map_path))
    return result, found


def _write(folder: TournamentFolder, result: Tournament, entrants: Entrants, settings: dict) -> None:
    """The summary comes last, so a folder that has one holds all the results."""
    score = settings["score"]
    standings, shown = result.standings(score), result.standings(score, iqm=True)
    results = (
        _results(result, entrants, score) | plain_standings(standings, "mean") | {"iqm": plain_standings(shown, "iqm")}
    )
    write_atomically(folder.pairs_path, as_csv(_pair_rows(result)))
    write_json(
        folder.summary_path, {"format": RESULTS_FORMAT, "kind": "tournament", **settings, **provenance(), **results}
    )


def _draw(folder: TournamentFolder, result: Tournament, found: Dynamics | None, settings: dict) -> None:
    score, game = settings["score"], settings["env"]["name"]
    title = f"{game}\n{score_title(score)}"
    save_picture(lambda: heat_map(result.standings(score, iqm=True), title, score), folder.heat_map_path)
    if result.counts is not None and len(result.groups) > 1:
        save_picture(lambda: schelling_diagram(result.schelling(score, iqm=True), game, score), folder.schelling_path)
    if found:
        save_picture(lambda: dynamics_figure(found, result, score), folder.dynamics_path)


def _pair_rows(result: Tournament) -> list[list[Any]]:
    """The headings, then a row for each pair or mix. What was never counted is None."""
    columns = result.metrics if result.counts is None else {"count_0": result.counts, **result.metrics}
    values = zip(*(column.tolist() for column in columns.values()), strict=True)
    rows = [[*pair, *(x if x == x else None for x in row)] for pair, row in zip(result.pairs, values, strict=True)]
    return [["player_0", "player_1", *columns], *rows]


def _results(result: Tournament, entrants: Entrants, score: str) -> dict[str, Any]:
    groups = {group: dict(zip(names, entrants.origins[group], strict=True)) for group, names in result.groups.items()}
    if result.counts is None:
        return {"groups": groups, "table_by_seat": [_plain(result.standings(score, seat).table) for seat in (0, 1)]}
    return {"groups": groups, "schelling": list(map(_plain, result.schelling(score)))}


def plain_standings(standings: Standings, statistic: str) -> dict[str, Any]:
    rows = _plain({"self_play": standings.self_play, "ranking": standings.ranking}, statistic)
    ranking = [{"rank": rank(standings, group), "group": group, **cell} for group, cell in rows["ranking"].items()]
    return {"table": _plain(standings.table, statistic), "self_play": rows["self_play"], "ranking": ranking}


def _plain(table: Table, statistic: str = "mean") -> dict[str, Any]:
    return {
        group: {other: dict(zip((statistic, "low", "high"), cell, strict=True)) for other, cell in row.items()}
        for group, row in table.items()
    }


def _log(run: Any, result: Tournament, standings: Standings, picture: Path) -> None:
    wandb, (headings, *rows) = require("wandb"), _pair_rows(result)
    pictures = {"heat_map": wandb.Image(str(picture))} if picture.exists() else {}
    run.log({"pairs": wandb.Table(columns=headings, data=rows), **pictures})
    for group, row in standings.table.items():
        cells = {f"vs_{other}": cell for other, cell in row.items()}
        cells |= {"self_play": standings.self_play[group], "overall": standings.ranking[group]}
        run.summary.update({f"{group}/{name}": cell.mean for name, cell in cells.items() if np.isfinite(cell.mean)})
