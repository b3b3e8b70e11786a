"""The quantities by which methods are compared: their names and their labels. It loads no JAX."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from jaxmarl_social.core.display import without_noise
from jaxmarl_social.core.quantities import lower_is_better

SELF_PLAY, CROSS_PLAY, VS_DEFECTOR = "self_play/reward", "cross_play/reward", "vs_always_defect/reward"
GAIN, TOURNAMENT = "best_response/gain", "tournament/score"
SHAPER = "trial/shaper_reward"
WORST_CASE = "worst_case/reward"  # the lower of cross-play and the reward against the best response
BALANCED = "balanced/reward"  # the mean of self-play and the reward against a defector
EXPLOITABILITY, SUCCESS = "exploitability", "self_play/success"
SCENARIOS = "scenarios/score"
OVERVIEW = (SELF_PLAY, CROSS_PLAY, VS_DEFECTOR, GAIN, TOURNAMENT)  # all are rewards for each step and seat
TRANSFERS, CREATED = "self_play/transfers", "self_play/created_reward"
PAYMENTS = (TRANSFERS, CREATED)  # which stand beside the game's own reward, and are neither good nor bad
TABLE = (SELF_PLAY, *PAYMENTS, *OVERVIEW[1:])  # the order of a table's columns
VS_RESPONSE, RESPONSE, RESPONSE_COOPERATES = (
    "vs_best_response/reward",
    "best_response/reward",
    "best_response/cooperation",
)

_LABELS = {
    SELF_PLAY: "Self-play",
    TRANSFERS: "Transfers",
    CREATED: "Reward created",
    CROSS_PLAY: "Cross-play",
    VS_DEFECTOR: "Against a defector",
    SHAPER: "Shaper over a trial",
    WORST_CASE: "Worst case",
    BALANCED: "Mean of self-play and against a defector",
    SCENARIOS: "Scenario score",
    GAIN: "Best response's gain",
    TOURNAMENT: "Tournament score",
    "vs_always_cooperate/reward": "Against a cooperator",
    VS_RESPONSE: "Against the best response",
    RESPONSE: "Best response's reward",
    RESPONSE_COOPERATES: "Best response's cooperation",
    "best_response/return_gain": "Best response's gain per episode",
    "best_response_score": "Best response's wins + draws / 2",
    EXPLOITABILITY: "Exploitability per episode",
    SUCCESS: "Success rate",
    "collusion/profit_gain": "Profit gain",
    "collusion/price": "Price",
    "collusion/has_cycle": "Share that reach a cycle",
    "collusion/cycle_length": "Length of the cycle",
    "collusion/price_cut": "Rivals' price cut",
    "collusion/deterred": "Deviations deterred",
    "collusion/punishment_length": "Length of the punishment",
}
_LABEL_PATTERNS = {
    r"trial/reward_(\d+)": r"seat \1 over a trial",
    r"(\w+)/reward": r"\1",
    r"(\w+)/return": r"\1, per episode",
    r"(team_\d+)/gain": r"\1's gain per episode",
    r"self_play/(\w+)": r"\1 in self-play",
    r"(vs_\w+)/(\w+)": r"\2 \1",
}


def default_metric(known_names: Iterable[str]) -> str:
    """The figure of a run that says the most about it when nothing else is known of its game."""
    known = list(known_names)
    return next((name for name in (EXPLOITABILITY, SUCCESS, SELF_PLAY) if name in known), [*known, SELF_PLAY][0])


def shapers_reward(algo: Mapping[str, Any]) -> str:
    """What a run with these options calls its meta-shaper's reward over a trial, if it has one."""
    return f"trial/reward_{algo.get('seat', 0)}"


def seats_cancel(final: Mapping[str, Sequence[float | None]]) -> bool:
    """Whether in the self-play of every run one seat wins what the others lose."""
    if f"{SELF_PLAY}_1" not in final:
        return False
    rewards = np.array([values for name, values in final.items() if re.fullmatch(rf"{SELF_PLAY}_\d+", name)], float)
    rewards = rewards[:, np.isfinite(rewards).all(0)]
    return bool(rewards.any()) and not without_noise(rewards.mean(0), np.abs(rewards).max()).any()


def tuning_criterion(metrics: Sequence[str]) -> str:
    """What tuning maximises, in words."""
    if len(metrics) == 1:
        return metrics[0]
    return "the mean of " + " and ".join(f"minus {name}" if lower_is_better(name) else name for name in metrics)


def label(metric: str) -> str:
    """The name of a metric in words. A label gives the unit unless that is a reward per step."""
    if metric in _LABELS:
        return _LABELS[metric]
    for pattern, words in _LABEL_PATTERNS.items():
        if found := re.fullmatch(pattern, metric):
            text = re.sub(r"\bvs_", "against ", found.expand(words)).replace("_play", "-play").replace("_", " ")
            return text[0].upper() + text[1:]
    return metric


def audit_figures(result: Mapping[str, Any]) -> dict[str, list[float | None]]:
    """An audit's figures under the names of a run's metrics, from the result of the evaluation that holds it.

    Self-play has one name, so it has one value: whoever shows these beside a run's figures lets the run's win.
    """
    final = result["audit"]["final"]
    figures = {name: list(values) for name, values in final.items() if "/" in name}
    failed = inconclusive_seeds(result)
    for name in filter(needs_response, figures):
        figures[name] = [None if has_failed else x for x, has_failed in zip(figures[name], failed, strict=True)]
    if GAIN in figures:
        scale = np.nan_to_num(np.abs(np.array([*figures[SELF_PLAY], *figures.get(RESPONSE, ())], float))).max()
        figures[GAIN] = [None if gain is None else float(without_noise(gain, scale)) for gain in figures[GAIN]]
    if result.get("opponent"):  # Then the run's own `self_play/` is against that opponent.
        figures = {with_own_copy(name): values for name, values in figures.items()}
    return figures


def inconclusive_seeds(result: Mapping[str, Any]) -> list[bool]:
    """For each seed of an audit, whether its trained responder did worse than the agent's own policy."""
    return list(map(bool, result["audit"]["final"]["inconclusive"]))


def is_inconclusive(failed: Sequence[bool]) -> bool:
    """Whether a method's whole audit is inconclusive, which it is if half of its seeds' responders failed."""
    return any(failed) and 2 * sum(failed) >= len(failed)


def is_inconclusive_in(result: Mapping[str, Any], metric: str) -> bool:
    """Whether an evaluation has no figure for `metric` because its audit is inconclusive."""
    return bool(result["audit"]) and needs_response(metric) and is_inconclusive(inconclusive_seeds(result))


def needs_response(metric: str) -> bool:
    """Whether it means nothing if the audit's responder failed."""
    return metric == WORST_CASE or metric.startswith(("best_response/", "vs_best_response/"))


def step_name(figure: str) -> str:
    """What one of an audit's returns is called once it is a reward for each step."""
    return {"best_response_gain": GAIN, "best_response_cooperation": RESPONSE_COOPERATES}.get(
        figure, f"{figure}/reward"
    )


def with_own_copy(metric: str) -> str:
    """What a figure of self-play is called for a run whose own self-play is against a fixed opponent."""
    return metric.replace("self_play/", "vs_own_copy/")


def as_return(metric: str) -> str:
    """The name of its counterpart for a whole episode."""
    return metric.replace("/reward", "/return").replace("/gain", "/return_gain")
