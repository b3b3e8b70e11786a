"""What the settings of a sweep are judged by: the figure of the learner whose coefficients are swept."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxmarl_social.core.settings import at_key, position
from jaxmarl_social.evaluation import measures
from jaxmarl_social.storage.run_settings import RunSetting
from jaxmarl_social.training.sweep import columns, grid

_LEARNERS_REWARD = "self_play/learner_reward"


class Goal(NamedTuple):
    metric: str
    values: Sequence[float | None]  # by run, as in the summary's `final`


def learners_goal(source: RunSetting) -> Goal | None:
    """For a sweep whose learner faces other players. None if all seats share its fate."""
    algo, final = source.config["algo"], source.summary["final"]
    if (shapers := measures.shapers_reward(algo)) in final:
        return Goal(shapers, final[shapers])
    seats = _swept_seats(source) or source.learned_seats
    names = [f"{measures.SELF_PLAY}_{seat}" for seat in seats or ()]
    if not names or not all(name in final for name in names):
        return None
    metric = names[0] if len(names) == 1 else _LEARNERS_REWARD
    if seats == source.learned_seats:  # Self-play's mean leaves fixed opponents out.
        metric = measures.SELF_PLAY
    return Goal(metric, np.array([final[name] for name in names], float).mean(0).tolist())


def sweep_goal(source: RunSetting) -> Goal | None:
    """None if no figure tells better from worse, as in the self-play of a zero-sum game."""
    final = source.summary["final"]
    if goal := learners_goal(source):
        return goal
    metric = measures.default_metric(final)
    if metric not in final or (metric == measures.SELF_PLAY and measures.seats_cancel(final)):
        return None
    return Goal(metric, final[metric])


def comparable_settings(sources: Sequence[RunSetting]) -> list[list[int]]:
    """The settings that are judged on one game and against the same opponents, from one source for each."""
    settings, algo = grid(sources[0].config["sweep"]), sources[0].config["algo"]
    keys = [key for key in settings[0] if _is_opponents(key, algo)]
    groups: dict[str, list[int]] = {}
    for setting, (source, values) in enumerate(zip(sources, settings, strict=True)):
        groups.setdefault(repr((source.game, [values[key] for key in keys])), []).append(setting)
    return list(groups.values())


def _is_opponents(key: str, algo: Mapping[str, Any]) -> bool:
    """Whether a swept key changes who the learner faces. Its best value would be the easiest opponent."""
    index = _learner_index(key, algo)
    if index is not None:
        return at_key(algo, f"learners.{index}.name") == "opponents"
    return bool(re.match(r"algo\.(opponent|co_learner)(\.|$)", key))


def _learner_index(key: str, algo: Mapping[str, Any]) -> int | None:
    """Which entry of `mixed` a key belongs to."""
    if not key.startswith("algo.learners.") or algo.get("name") != "mixed":
        return None
    return position(key.split(".")[2], [isinstance(entry, Mapping) and entry.get("name") for entry in algo["learners"]])


def _swept_seats(source: RunSetting) -> list[int]:
    """The seats of those learners of `mixed` that have a swept coefficient."""
    algo = source.config["algo"]
    keys = [key for key in columns(source.config["sweep"]) if not _is_opponents(key, algo)]
    indices = {index for key in keys if (index := _learner_index(key, algo)) is not None}
    if not indices or len(indices) == len(algo["learners"]):
        return []
    division = algo.get("seats") or [[seat] for seat in range(len(algo["learners"]))]
    if not algo.get("seats") and (env := source.loaded_game()) and len(env.teams) == len(division):
        division = env.teams
    return sorted(seat for index in indices for seat in division[index])
