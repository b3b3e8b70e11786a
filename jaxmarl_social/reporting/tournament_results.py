"""A tournament's results as files, as pictures, in the terminal and in Weights & Biases."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console

from jaxmarl_social.core.errors import require
from jaxmarl_social.evaluation.evolution import Dynamics
from jaxmarl_social.evaluation.standings import Standings, Table
from jaxmarl_social.evaluation.tournament import Tournament
from jaxmarl_social.reporting.drawing import save_picture
from jaxmarl_social.reporting.dynamics import dynamics_figure, dynamics_table, dynamics_title
from jaxmarl_social.reporting.league import group_table, heat_map, rank, ranking_table, score_title
from jaxmarl_social.reporting.schelling import schelling_diagram, schelling_table
from jaxmarl_social.reporting.tables import as_csv
from jaxmarl_social.storage.files import write_atomically, write_json
from jaxmarl_social.storage.provenance import provenance
from jaxmarl_social.storage.tournament_folder import TournamentFolder

TOURNAMENT_FORMAT = 2  # of the summaries of tournaments and round robins


def write_tournament(
    folder: TournamentFolder, result: Tournament, origins: Mapping[str, Sequence[Any]], settings: Mapping[str, Any]
) -> None:
    """The summary comes last, so a folder that has one holds all the results."""
    score, rows = settings["score"], result.rows
    summary = {"format": TOURNAMENT_FORMAT, "kind": "tournament", **settings, **provenance()}
    summary["groups"] = {group: dict(zip(names, origins[group], strict=True)) for group, names in result.groups.items()}
    if result.counts is None:
        summary["table_by_seat"] = [_plain(result.standings(score, seat).table) for seat in (0, 1)]
    else:
        summary["schelling"] = list(map(_plain, result.schelling(score)))
    write_atomically(folder.pairs_path, as_csv([rows[0].keys(), *(row.values() for row in rows)]))
    write_json(folder.summary_path, summary | plain_standings(result.standings(score)))


def plain_standings(standings: Standings) -> dict[str, Any]:
    """The `table`, `self_play` and `ranking` of a summary, and the statistic that each `mean` in them is."""
    rows = _plain({"self_play": standings.self_play, "ranking": standings.ranking})
    ranking = [{"rank": rank(standings, group), "group": group, **cell} for group, cell in rows["ranking"].items()]
    return {"statistic": "IQM", "table": _plain(standings.table), "self_play": rows["self_play"], "ranking": ranking}


def _plain(table: Table) -> dict[str, Any]:
    return {group: {other: cell._asdict() for other, cell in row.items()} for group, row in table.items()}


def draw_tournament(
    folder: TournamentFolder, result: Tournament, dynamics: Dynamics | None, game: str, score: str
) -> None:
    title = f"{game}\n{score_title(score)}"
    save_picture(lambda: heat_map(result.standings(score), title, score), folder.heat_map_path)
    if result.counts is not None and len(result.groups) > 1:
        save_picture(lambda: schelling_diagram(result.schelling(score), game, score), folder.schelling_path)
    if dynamics:
        save_picture(lambda: dynamics_figure(dynamics, result, score), folder.dynamics_path)


def print_tournament(result: Tournament, dynamics: Dynamics | None, score: str, console: Console) -> None:
    standings = result.standings(score)
    console.print(f"\n{score_title(score)}, with [95% intervals] or (each member)")
    console.print(group_table(standings))
    if result.counts is not None and len(result.groups) > 1:
        console.print("What a group earns for each seat, by how many seats it has")
        console.print(schelling_table(result.schelling(score)))
    console.print("A member's score is its mean over the groups")
    console.print(ranking_table(standings, result.groups))
    if dynamics:
        console.print(dynamics_title(dynamics))
        console.print(dynamics_table(dynamics))


def log_tournament(run: Any, result: Tournament, score: str, picture: Path) -> None:
    """Log the pairs, the heat map and the standings to `run`, which is one of Weights & Biases."""
    wandb, rows, standings = require("wandb"), result.rows, result.standings(score)
    data = [[None if isinstance(x, float) and np.isnan(x) else x for x in row.values()] for row in rows]
    pictures = {"heat_map": wandb.Image(str(picture))} if picture.exists() else {}
    run.log({"pairs": wandb.Table(columns=list(rows[0]), data=data), **pictures})
    for group, row in standings.table.items():
        cells = {f"vs_{other}": cell for other, cell in row.items()}
        cells |= {"self_play": standings.self_play[group], "overall": standings.ranking[group]}
        run.summary.update({f"{group}/{name}": cell.mean for name, cell in cells.items() if np.isfinite(cell.mean)})
