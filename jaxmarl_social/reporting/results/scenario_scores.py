"""Melting Pot's normalised score. It loads no JAX."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jaxmarl_social.evaluation.measures import SCENARIOS
from jaxmarl_social.storage.content import content_key

Played = Mapping[str, Mapping[str, Any]]  # by scenario, as an evaluation stores it


def scenario_figures(populations: Sequence[Played]) -> list[dict[str, list[float]]]:
    """Each one's figures by seed, on the scenarios that all have played alike.

    A score is 0 at the lowest mean return among the populations and their anchors, and 1 at the highest. A scenario in
    which those are equal tells nothing, and has none. The mean leaves out a scenario that any of them has met before.
    """
    figures: list[dict[str, list[float]]] = [{} for _ in populations]
    counted: list[str] = []
    for name in populations[0] if populations else ():
        played = [population[name] for population in populations if name in population]
        if len(played) < len(populations) or len(set(map(content_of, played))) > 1:
            continue
        returns = [np.array(scenario["focal_return"], float) for scenario in played]
        anchors = [anchor for scenario in played for anchor in scenario["anchors"].values()]
        means = np.array([*map(np.mean, returns), *anchors], float)
        low, high = np.nanmin(means), np.nanmax(means)
        has_scale = not np.isclose(low, high, atol=0)
        for found, by_seed in zip(figures, returns, strict=True):
            found[f"scenario_{name}/return"] = by_seed.tolist()
            if has_scale:
                found[f"scenario_{name}/score"] = ((by_seed - low) / (high - low)).tolist()
        if has_scale and all(scenario.get("held_out", True) for scenario in played):
            counted.append(f"scenario_{name}/score")
    if not counted:
        return figures
    return [{SCENARIOS: np.mean([found[name] for name in counted], 0).tolist()} | found for found in figures]


def content_of(scenario: Mapping[str, Any]) -> str:
    """Equal for two stored scenarios if they played the same, wherever their files lay."""
    members = [
        member["strategy"] if "strategy" in member else [member[key] for key in ("fingerprint", "seat", "greedy")]
        for member in scenario["background"]
    ]
    seatings = max(scenario.get("seatings", 2), 2)  # Results that do not count them had one or two, by their game.
    return content_key([scenario["version"], scenario["focal_seats"], seatings, members])
