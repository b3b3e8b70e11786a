"""What the report says about a tournament."""

from functools import partial

from jaxmarl_social.evaluation.evolution import dynamics
from jaxmarl_social.evaluation.rules import Evolution
from jaxmarl_social.evaluation.statistics import Estimate
from jaxmarl_social.evaluation.tournament import Tournament
from jaxmarl_social.reporting.dynamics import dynamics_cells, dynamics_figure, dynamics_title
from jaxmarl_social.reporting.league import SCORES, cells, heat_map, learners_title, ranking, score_title
from jaxmarl_social.reporting.page.document import Document
from jaxmarl_social.reporting.results.game import League
from jaxmarl_social.reporting.schelling import schelling_diagram
from jaxmarl_social.storage.tournament_folder import stored_standings

_SETTINGS = ("env", "episodes", "updates", "num_envs", "seed", "seeds", "pairs", "groups", "methods")


def tournament_section(page: Document, league: League, score: str, self_play: bool = True) -> None:
    """Beside an overview it leaves out `self_play`, which would be a second value of the same thing."""
    (path, summary, result), game = league, league.summary["env"]["name"]
    about = (
        "A member's score is its mean over the groups. A group's own cell is between its different members, in the "
        "tournament's episodes and not an audit's."
    )
    if summary["kind"] == "round_robin":
        standings, mixes, _ = stored_standings(summary)
        title = learners_title(summary["score"])
        score, about = "reward", "The two methods of each pair learned against each other from the start."
    elif result:
        standings, title = result.standings(score), score_title(score)
        mixes = [] if result.counts is None else result.schelling(score)
    else:
        page.note(f"{path}/pairs.csv is missing or changed, so only its summary is shown, and gives no method a score.")
        standings, mixes, statistic = stored_standings(summary)
        score, title = summary["score"], score_title(summary["score"], statistic)
    if not self_play:
        standings = standings._replace(self_play=dict.fromkeys(standings.self_play, Estimate()))
    headings, rows = cells(standings)
    page.text(f"{title}. {about}")
    scores = ranking(standings)
    lines = [[group, *row, scores[group]] for group, row in rows.items()]
    page.table(f"{path.name} league", ["group", *headings, "score"], lines, {"group": "row, against:"})
    page.figure(f"{path.name} league", partial(heat_map, standings, f"{game}\n{title}", score))
    if mixes and len(rows) > 1:
        page.figure(f"{path.name} schelling", partial(schelling_diagram, mixes, game, score))
    if result:
        _evolution(page, league, result)
    settings = {key: summary[key] for key in (*_SETTINGS, "pairings", "git_commit") if key in summary}
    page.provenance("Command and settings", summary, settings)


def _evolution(page: Document, league: League, result: Tournament) -> None:
    """As the tournament ranked its groups, or by the defaults if it did not."""
    stored, score = league.summary.get("evolution") or {}, league.summary["score"]
    settings = Evolution(**{key: stored[key] for key in Evolution.option_names() if key in stored})
    if found := dynamics(result, score, settings, symmetric=not stored.get("by_seat")):
        headings, rows = dynamics_cells(found)
        page.text(f"{dynamics_title(found)}, by the {SCORES[score]}. Strong selection magnifies sampling noise.")
        page.table(f"{league.path.name} alpha-rank", ["group", *headings], [[name, *row] for name, row in rows.items()])
        page.figure(f"{league.path.name} dynamics", partial(dynamics_figure, found, result, score))
