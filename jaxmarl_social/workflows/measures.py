"""The quantities by which methods are compared: their names, their labels and which way is better. It loads no JAX."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jaxmarl_social.storage.migrations import steps_of_every_episode

SELF_PLAY, CROSS_PLAY, VS_DEFECTOR = "self_play/reward", "cross_play/reward", "vs_always_defect/reward"
GAIN, TOURNAMENT = "best_response/gain", "tournament/score"
SHAPER = "trial/reward_0"
SCENARIOS = "scenarios/score"
OVERVIEW = (SELF_PLAY, CROSS_PLAY, VS_DEFECTOR, GAIN, TOURNAMENT)  # all are rewards for each step and seat
VS_RESPONSE, RESPONSE, RESPONSE_COOPERATES = (
    "vs_best_response/reward",
    "best_response/reward",
    "best_response/cooperation",
)

_LOWER_IS_BETTER = (
    r"(exploitability|best_response(?!.cooperation).*|.*/(defection.*|final_distance)|(.*[/_])?loss)(_\d+)?"
)
_LABELS = {
    SELF_PLAY: "Self-play",
    CROSS_PLAY: "Cross-play",
    VS_DEFECTOR: "Against a defector",
    SHAPER: "Seat 0 over a trial",
    SCENARIOS: "Scenario score",
    GAIN: "Best response's gain",
    TOURNAMENT: "Tournament score",
    "vs_always_cooperate/reward": "Against a cooperator",
    VS_RESPONSE: "Against the best response",
    RESPONSE: "Best response's reward",
    RESPONSE_COOPERATES: "Best response's cooperation",
    "best_response/return_gain": "Best response's gain per episode",
    "best_response_score": "Best response's wins + draws / 2",
    "exploitability": "Exploitability per episode",
    "self_play/success": "Success rate",
}
_LABEL_PATTERNS = {
    r"(\w+)/reward": r"\1",
    r"(\w+)/return": r"\1, per episode",
    r"(team_\d+)/gain": r"\1's gain per episode",
    r"self_play/(\w+)": r"\1 in self-play",
    r"(vs_\w+)/(\w+)": r"\2 \1",
}


def lower_is_better(metric: str) -> bool:
    return bool(re.fullmatch(_LOWER_IS_BETTER, metric))


def default_metric(known_names: Iterable[str]) -> str:
    """Self-play comes last, as it rewards a method that anyone can exploit.

    Without a tournament, a dilemma is ranked by what its best response leaves the agents. That is low both for those
    who always cooperate and for those who never do.
    """
    known = list(known_names)
    in_a_dilemma = [VS_RESPONSE] if RESPONSE_COOPERATES in known else []
    preferred = [SHAPER, TOURNAMENT, "exploitability", *in_a_dilemma, "self_play/success", SELF_PLAY]
    return next((name for name in preferred if name in known), known[0] if known else SELF_PLAY)


def tuning_criterion(metrics: Sequence[str]) -> str:
    """In words. A mean is of what is better if higher."""
    if len(metrics) == 1:
        return metrics[0]
    return "the mean of " + " and ".join("minus " * lower_is_better(name) + name for name in metrics)


def label(metric: str) -> str:
    """In words. One that is no reward per step says what it is."""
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
    if SELF_PLAY not in final:
        final = _upgraded(final, result)
    figures = {name: list(values) for name, values in final.items() if "/" in name}
    if result.get("opponent"):  # Then the run's own `self_play/` is against that opponent.
        figures = {name.replace("self_play/", "vs_own_copy/"): values for name, values in figures.items()}
    return figures


def step_name(figure: str) -> str:
    """What one of an audit's returns is called once it is a reward for each step."""
    return {"best_response_gain": GAIN, "best_response_cooperation": RESPONSE_COOPERATES}.get(
        figure, f"{figure}/reward"
    )


def as_return(metric: str) -> str:
    """The name of its counterpart for a whole episode."""
    return metric.replace("/reward", "/return").replace("/gain", "/return_gain")


def _upgraded(final: Mapping[str, Any], result: Mapping[str, Any]) -> dict[str, Any]:
    """Earlier audits hold only returns. Where episodes vary in length they stay returns, and are named so."""
    steps, figures = steps_of_every_episode(result.get("env") or {}), {}
    for figure, values in final.items():
        if (name := step_name(figure)) == RESPONSE_COOPERATES:
            figures[name] = values
        elif steps:
            figures[name] = [None if value is None else value / steps for value in values]
        else:
            figures[as_return(name)] = values
    return figures
