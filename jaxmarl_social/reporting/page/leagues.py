"""What the report says about a tournament."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxmarl_social.evaluation.standings import Standings, Table
from jaxmarl_social.evaluation.statistics import Estimate
from jaxmarl_social.reporting.league import cells, heat_map, score_title
from jaxmarl_social.reporting.page.document import Document
from jaxmarl_social.reporting.schelling import schelling_diagram
from jaxmarl_social.workflows.game_results import League


def tournament_section(page: Document, league: League, score: str, self_play: bool = True) -> None:
    """Beside an overview it leaves out `self_play`, which would be a second value of the same thing."""
    (path, summary, result), game = league, league.summary["env"]["name"]
    if result:
        standings, title = result.standings(score, iqm=True), score_title(score)
        mixes = [] if result.counts is None else result.schelling(score, iqm=True)
    else:
        page.note(
            f"{path}/pairs.csv is missing or changed, so only its plain means are shown, and give no method a score."
        )
        score, ranking = summary["score"], _scores({entry["group"]: entry for entry in summary["ranking"]})
        standings, title = (
            Standings(_table(summary["table"]), _scores(summary["self_play"]), ranking),
            score_title(score, "mean"),
        )
        mixes = list(map(_table, summary.get("schelling", ())))
    if not self_play:
        standings = standings._replace(self_play=dict.fromkeys(standings.self_play, Estimate()))
    headings, rows = cells(standings)
    page.text(
        f"{title}. A member's score is its mean over the groups. A group's own cell is between its different members, "
        "in the tournament's episodes and not an audit's."
    )
    lines = [[group, *row, standings.ranking[group]] for group, row in rows.items()]
    page.table(f"{path.name} league", ["group", *headings, "score"], lines, {"group": "row, against:"})
    page.figure(f"{path.name} league", heat_map(standings, f"{game}\n{title}", score))
    if mixes and len(rows) > 1:
        page.figure(f"{path.name} schelling", schelling_diagram(mixes, game, score))
    settings = {key: summary.get(key) for key in ("env", "episodes", "seed", "pairs", "groups", "git_commit")}
    page.provenance("Command and settings", summary, settings)


def _scores(row: Mapping[str, Any]) -> dict[str, Estimate]:
    return {
        name: Estimate(*np.array([own[key] for key in Estimate._fields], float).tolist()) for name, own in row.items()
    }


def _table(rows: Mapping[str, Any]) -> Table:
    return {group: _scores(row) for group, row in rows.items()}
