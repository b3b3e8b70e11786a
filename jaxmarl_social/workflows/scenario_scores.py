"""Melting Pot's normalised score. It loads no JAX."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jaxmarl_social.workflows.measures import SCENARIOS

Played = Mapping[str, Mapping[str, Any]]  # by scenario, as an evaluation stores it


def scenario_figures(populations: Sequence[Played]) -> list[dict[str, list[float]]]:
    """Each one's figures by seed, on the scenarios that all have played alike.

    A score is 0 at the lowest mean return among the populations and their anchors, and 1 at the highest. A scenario in
    which those are equal tells nothing, and has none.
    """
    figures: list[dict[str, list[float]]] = [{} for _ in populations]
    scores: list[list[np.ndarray]] = [[] for _ in populations]
    for name in populations[0] if populations else ():
        if len({_what_was_played(own.get(name)) for own in populations}) > 1:
            continue
        played = [own[name] for own in populations]
        means = [x for own in played for x in (np.mean(own["focal_return"]), *own["anchors"].values())]
        low, high = np.nanmin(np.array(means, float)), np.nanmax(np.array(means, float))
        for own, found, earlier in zip(played, figures, scores, strict=True):
            found[f"scenario_{name}/return"] = list(own["focal_return"])
            if not np.isclose(low, high):
                earlier.append((np.array(own["focal_return"]) - low) / (high - low))
                found[f"scenario_{name}/score"] = earlier[-1].tolist()
    return [
        ({SCENARIOS: np.mean(own, 0).tolist()} if own else {}) | found
        for own, found in zip(scores, figures, strict=True)
    ]


def _what_was_played(scenario: Mapping[str, Any] | None) -> str:
    members = [own.get("fingerprint") or own for own in scenario["background"]] if scenario else None
    return repr(scenario and (scenario["version"], scenario["focal_seats"], members))
