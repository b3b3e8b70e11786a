"""The files of a round robin of learners, which are a tournament's."""

from typing import Any

from jaxmarl_social.envs import env_config
from jaxmarl_social.evaluation.standings import Standings
from jaxmarl_social.evaluation.statistics import estimate, robust_estimate
from jaxmarl_social.reporting.curves import save_figure
from jaxmarl_social.reporting.league import heat_map, learners_title
from jaxmarl_social.reporting.tables import as_csv
from jaxmarl_social.reporting.tournament_results import plain_standings
from jaxmarl_social.storage.files import RESULTS_FORMAT, write_atomically, write_json
from jaxmarl_social.storage.provenance import provenance
from jaxmarl_social.storage.tournament_folder import TournamentFolder
from jaxmarl_social.workflows.round_robin import Outcome, RoundRobin, learners_standings


def record_round_robin(plan: RoundRobin, outcomes: list[Outcome], folder: TournamentFolder) -> Standings:
    """What is shown. The summary comes last, so a folder that has one is whole."""
    config, game = plan.config, env_config(plan.env)
    means, shown = (learners_standings(outcomes, config.score, own) for own in (estimate, robust_estimate))
    scores = [f"{score}/reward_{seat}" for score in ("trial", "trial_end") for seat in (0, 1)]
    rows: list[list[Any]] = [["player_0", "player_1", "seed", *scores]]
    for names, whole, end in outcomes:
        rows += [[*names, config.seed + run, *whole[run].tolist(), *end[run].tolist()] for run in range(config.seeds)]
    write_atomically(folder.pairs_path, as_csv(rows))
    save_figure(heat_map(shown, f"{game['name']}\n{learners_title(config.score)}"), folder.heat_map_path)
    methods = {name: method.to_config(without=["env"]) for name, method in plan.methods.items()}
    settings = config.to_config(without=["out"]) | {"env": game, "methods": methods, "gamma": plan.gamma}
    results = plain_standings(means, "mean") | {"iqm": plain_standings(shown, "iqm")}
    write_json(
        folder.summary_path, {"format": RESULTS_FORMAT, "kind": "round_robin", **settings, **provenance(), **results}
    )
    return shown
