"""The files of a round robin of learners, which are a tournament's."""

from collections.abc import Sequence
from typing import Any

from jaxmarl_social.envs import env_config
from jaxmarl_social.evaluation.standings import Standings
from jaxmarl_social.evaluation.statistics import robust_estimate
from jaxmarl_social.jobs.round_robin import Outcome, RoundRobin, learners_standings
from jaxmarl_social.reporting.drawing import save_picture
from jaxmarl_social.reporting.league import heat_map, learners_title
from jaxmarl_social.reporting.tables import as_csv
from jaxmarl_social.reporting.tournament_results import TOURNAMENT_FORMAT, plain_standings
from jaxmarl_social.storage.files import write_atomically, write_json
from jaxmarl_social.storage.provenance import provenance
from jaxmarl_social.storage.round_robin_folder import RoundRobinFolder


def described_pairings(plan: RoundRobin) -> list[dict[str, Any]]:
    """As the summary holds them."""
    return [{"methods": list(pairing.names), **pairing.sizes(), "key": pairing.key} for pairing in plan.pairings]


def record_round_robin(plan: RoundRobin, outcomes: Sequence[Outcome], folder: RoundRobinFolder) -> Standings:
    """Returns what is shown. A folder that has a summary holds all the results, and the picture comes after it."""
    config, game, pairings = plan.config, env_config(plan.env), described_pairings(plan)
    shown = learners_standings(outcomes, config.score, robust_estimate)
    rows: list[Sequence[Any]] = [folder.HEADINGS]
    for names, whole, end in outcomes:
        rows += [[*names, config.seed + run, *whole[run].tolist(), *end[run].tolist()] for run in range(config.seeds)]
    write_atomically(folder.pairs_path, as_csv(rows))
    largest = {size: max(pairing[size] for pairing in pairings) for size in ("updates", "num_envs", "rollout_steps")}
    discounts = {pairing["gamma"] for pairing in pairings}
    summary = {
        "format": TOURNAMENT_FORMAT,
        "kind": "round_robin",
        **config.to_config(without=["out"]),
        **largest,
        "env": game,
        "methods": {name: method.to_config(without=["env"]) for name, method in plan.methods.items()},
        "gamma": discounts.pop() if len(discounts) == 1 else None,
        "pairings": pairings,
        **provenance(),
        **plain_standings(shown),
    }
    write_json(folder.summary_path, summary)
    save_picture(lambda: heat_map(shown, f"{game['name']}\n{learners_title(config.score)}"), folder.heat_map_path)
    return shown
