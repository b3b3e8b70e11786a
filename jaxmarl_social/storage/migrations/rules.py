"""Runs on earlier versions of a game's rules. They go on under today's, if their agents can play those."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxmarl_social.storage.array_files import Arrays

# The game, the earlier version and today's. Version 2 of the commons follows Melting Pot's timing.
_CARRIED_OVER = {("harvest", 1, 2), ("cleanup", 1, 2)}
_TALLY = "tally.apples"


def carries_over(game: Mapping[str, Any], version: int) -> bool:
    """Whether what was trained on the stored `game` can play this later `version` of its rules."""
    return (game["name"], game["version"], version) in _CARRIED_OVER


def earlier_rules(manifest: Mapping[str, Any], version: int) -> dict[str, int]:
    """For each other version of the rules than `version` that a checkpoint was trained on, its last update there."""
    progress, stored = manifest.get("progress", {}), manifest["game"]["version"]
    return progress.get("earlier_rules", {}) | ({} if stored == version else {str(stored): progress["update"]})


def with_todays_games(arrays: Arrays, game: Mapping[str, Any]) -> Arrays:
    """The episodes that were under way in version 1 of the commons go on. In Harvest, regrowth pauses for one step."""
    if not carries_over(game, 2):
        return arrays
    arrays = dict(arrays)
    for state in [name.removesuffix(_TALLY) for name in arrays if name.endswith(_TALLY)]:
        arrays[f"{state}players.tally.returns"] = arrays[f"{state}players.tally.gains"] = arrays.pop(state + _TALLY)
        arrays[f"{state}players.tally.times"] = arrays.pop(f"{state}tally.times")
        arrays[f"{state}players.frozen"] = np.zeros_like(arrays[f"{state}players.absences"])
        if game["name"] == "harvest":
            arrays[f"{state}seeds"] = np.zeros_like(arrays[f"{state}apples"], np.uint8)
            arrays[f"{state}withered"] = np.zeros_like(arrays[f"{state}apples"])
    return arrays
