"""The figures and evaluations of earlier formats. It loads no JAX."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from jaxmarl_social.core.settings import at_key
from jaxmarl_social.evaluation import measures

_MEANS_OVER_SEATS = ("self_play/reward", "self_play/return")
# The games that never ended early, of those that there were before audits counted their steps.
_FIXED_LENGTH = (
    *("ipd", "stag_hunt", "chicken", "matching_pennies", "matrix", "coin_game", "indirect_reciprocity"),
    *("prisoners_buddy", "negotiation", "negotiation_ratio", "negotiation_strict", "tag", "harvest", "cleanup"),
)


def upgraded_evaluation(result: dict[str, Any]) -> dict[str, Any]:
    """With its audit's rewards per step, and with a flag for each seed whose audit was inconclusive."""
    if not (audit := result.get("audit")):
        return result
    final = audit["final"]
    if measures.SELF_PLAY not in final:
        final = final | _rewards_per_step(final, _steps_of_every_episode(result.get("env") or {}))
    if "inconclusive" not in final:
        gains = final.get("best_response_gain", final.get(measures.GAIN))
        final = final | {"inconclusive": [not audit["exact"] and (gain is None or not gain >= 0) for gain in gains]}
    # Before format 4, a trained responder took over options of the run that it answered.
    responder = None if audit["exact"] else {"follows_the_run": result.get("run")}
    return result | {"audit": {"responder": responder} | audit | {"final": final}}


def _rewards_per_step(returns: Mapping[str, Any], steps: int | None) -> dict[str, Any]:
    """Earlier audits hold only returns. Where episodes vary in length they stay returns, and are named so."""
    figures = {}
    for figure, values in returns.items():
        if (name := measures.step_name(figure)) == measures.RESPONSE_COOPERATES:
            figures[name] = values
        elif steps:
            figures[name] = [None if value is None else value / steps for value in values]
        else:
            figures[measures.as_return(name)] = values
    return figures


def learners_figures(figures: Mapping[str, Any], seats: Sequence[int]) -> dict[str, Any]:
    """Before format 3, self-play's means also counted a fixed opponent. These are of the learned `seats` alone.

    A run that was resumed has rows of both kinds, so it is their values that tell.
    """
    upgraded = dict(figures)
    for name in _MEANS_OVER_SEATS:
        by_seat: Any = [figures.get(f"{name}_{seat}") for seat in seats]
        if None not in by_seat and not math.isclose(figures.get(name) or 0, fmean(by_seat), rel_tol=1e-5):
            upgraded[name] = fmean(by_seat)
    return upgraded


def learners_final(final: Mapping[str, list], seats: Sequence[int]) -> dict[str, list]:
    """As `learners_figures`, for a summary's lists of one value for each run."""
    runs = [learners_figures(dict(zip(final, run, strict=True)), seats) for run in zip(*final.values(), strict=True)]
    return {name: [figures[name] for figures in runs] for name in final}


def learned_by_former_rule(config: Mapping[str, Any], manifest: Mapping[str, Any]) -> bool:
    """Before format 4, all seats' advantages were standardised together, and `reinforce` needed several games."""
    if manifest.get("format", 4) >= 4 or config["algo"].get("name") not in ("on_policy", "q_learning", "mixed"):
        return False
    shares_weights = len(manifest["agents"]["agent"][0]["seats"]) == manifest["game"]["seats"]
    is_reinforce = at_key(config, "algo.advantage.name") == "reinforce"
    return not shares_weights or (is_reinforce and config["algo"].get("num_envs") == 1)


def is_of_other_rules(result: Mapping[str, Any], version: int, code: str | None) -> bool:
    """Whether an evaluation or a tournament was played on another version of the game. Earlier ones do not say."""
    return result.get("game_version", version) != version or bool(code and result.get("game_code", code) != code)


def _steps_of_every_episode(env: Mapping[str, Any]) -> int | None:
    """From a game's stored options, for an audit that did not count them. None if they may vary."""
    same_length = {*(env.get("wrappers") or ())} <= {"summed_rewards", "rusp", "groups", "scripted_seat"}
    return (
        env.get("horizon") if env.get("name") in _FIXED_LENGTH and same_length and not env.get("random_end") else None
    )


def upgraded_standings(summary: dict[str, Any]) -> dict[str, Any]:
    """A tournament's summary used to hold means, and later also their IQMs in a block of their own."""
    if not summary or "statistic" in summary:
        return summary
    others = {key: value for key, value in summary.items() if key != "iqm"}
    return others | _as_estimates(summary.get("iqm", {})) | {"statistic": "IQM" if "iqm" in summary else "mean"}


def _as_estimates(block: Any) -> Any:
    """With the key `mean` in every cell that had `iqm`. A group may have that name too, and keeps it."""
    if isinstance(block, list):
        return [_as_estimates(entry) for entry in block]
    if not isinstance(block, dict):
        return block
    if "iqm" in block and not isinstance(block["iqm"], dict):
        return {"mean" if key == "iqm" else key: value for key, value in block.items()}
    return {key: _as_estimates(value) for key, value in block.items()}
