"""Comparisons and round robins of earlier releases."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxmarl_social.storage.content import content_key

_FORMER_STEPS = 1_000_000
_SIZES = ("updates", "num_envs", "rollout_steps", "gamma")


def former_steps(summary: Mapping[str, Any]) -> int | None:
    """The default budget of release 0.1, if the comparison began with it. It then goes on with that budget."""
    return _FORMER_STEPS if summary.get("keeps_steps", summary.get("steps") == _FORMER_STEPS) else None


def is_former_round_robin(summary: Mapping[str, Any], planned: Mapping[str, Any]) -> bool:
    """Whether `summary` is that of the `planned` round robin, as release 0.1 wrote it.

    That release gave all pairs the same sizes. It did not record a user's code, so one that runs any never matches.
    """
    if summary.get("kind") != "round_robin" or "pairings" in summary or planned["code"]:
        return False
    keys = ("env", "methods", "seeds", "seed", "meta_updates")
    return (
        content_key([summary.get(key) for key in keys]) == content_key([planned[key] for key in keys])
        and list(summary["env"]["wrappers"]) == list(planned["env"]["wrappers"])
        and all(pairing[size] == summary.get(size) for pairing in planned["pairings"] for size in _SIZES)
    )


def former_pair(pairs_path: Path, names: Sequence[str], scores: Sequence[str]) -> dict[str, list[list[float]]]:
    """A pair's rewards `[seeds, seats]` by score, which release 0.1 kept in pairs.csv alone.

    In a symmetric game it may be listed the other way round. Without any row, the lists are empty.
    """
    with pairs_path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for seats in ((0, 1), (1, 0)):
        found = [row for row in rows if [row[f"player_{seat}"] for seat in seats] == list(names)]
        if found:
            break
    return {
        score: [[float(row[f"{score}/reward_{seat}"] or "nan") for seat in seats] for row in found] for score in scores
    }
