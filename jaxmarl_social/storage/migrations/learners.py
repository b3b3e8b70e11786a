"""The on-policy learner of the first release.

It had a `rival`, which was a second learner inside it, and `anneal.beta` as another name for `anneal.advantage.beta`.
Its weights ended in a critic for the seats that others held, and shaping kept one sum for each of two seats.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.settings import at_key, dotted, overridden

Config = dict[str, Any]
_SEATING = ("num_envs", "rollout_steps", "opponent", "opponent_seats", "pool", "rival")
_OPPONENTS: Config = {"name": "opponents", "reward_transforms": [], "anneal": None, "weights": None, "past": None}


def with_upgraded_learners(config: Config) -> Config:
    """With a rival as the second learner of `mixed`, and with `anneal.beta` under its dotted name."""
    algo: Any = config.get("algo")
    if _is_on_policy(algo) and algo.get("rival") and not algo.get("pool"):
        config = _with_keys(config, lambda key: _keys_in_mixed(key, algo["rival"])) | {"algo": _as_mixed(config)}
    config = _with_keys(config, lambda key: _dotted_beta(key, config))
    return config | {"algo": _without_second_names(config["algo"])} if algo else config


def _is_on_policy(entry: Any) -> bool:
    """A user's subclass has a name of its own, so the options tell."""
    return isinstance(entry, Mapping) and {"advantage", "critic", "gae_lambda"} <= entry.keys()


def _without_second_names(entry: Any) -> Any:
    if isinstance(entry, list):
        return list(map(_without_second_names, entry))
    if not isinstance(entry, dict):
        return entry
    if not _is_on_policy(entry):
        return {key: _without_second_names(value) for key, value in entry.items()}
    entry = {key: value for key, value in entry.items() if key != "rival" or value}
    if at_key(entry, "anneal.beta") is None or "beta" in entry:
        return entry
    anneal = dict(entry["anneal"])
    final = anneal.pop("beta")
    if final != 1 and at_key(entry, "advantage.beta") is not None and at_key(anneal, "advantage.beta") is None:
        anneal = overridden(anneal, {"advantage.beta": final})
    return entry | {"anneal": anneal}


def _dotted_beta(key: str, config: Config) -> list[str]:
    learner = at_key(config, key.removesuffix(".anneal.beta"))
    if key.endswith(".anneal.beta") and _is_on_policy(learner) and "beta" not in learner:
        return [key.removesuffix("beta") + "advantage.beta"]
    return [key]


def _as_mixed(config: Config) -> Config:
    algo = config["algo"]
    first = {key: value for key, value in algo.items() if key not in _SEATING}
    changes = {key: value for key, value in algo["rival"].items() if value is not None}
    second = first | changes
    if anneal := first.get("anneal"):
        first["anneal"] = {key: value for key, value in anneal.items() if key != "rival"}
        inherited = {key: x for key, x in first["anneal"].items() if key != "advantage" or key not in changes}
        second["anneal"] = inherited | anneal.get("rival", {})
    learners, seats = [first, second], None
    if algo.get("opponent"):
        learners.append(_OPPONENTS | {"members": [algo["opponent"]]})
    if division := _rivals_seats(config):
        seats, second["weights"] = division
    sizes = {key: algo[key] for key in ("num_envs", "rollout_steps")}
    return {"name": "mixed", **sizes, "learners": learners, "seats": seats}


def _rivals_seats(config: Config) -> tuple[list[list[int]], str] | None:
    """The seats of each entry of `mixed` and how the rival's share weights, unless there are simply two teams."""
    from jaxmarl_social.envs import make  # Configs are otherwise read without loading JAX.
    from jaxmarl_social.learners.parts.lineup import divided

    try:
        env, algo = make(**config["env"]), config["algo"]
    except ConfigError:  # It is a user's game whose plug-in is not loaded, so the run is only being read.
        return None
    everyone = range(env.num_agents)
    taken: list[int] = []
    if algo.get("opponent"):
        taken = algo["opponent_seats"] or [seat for seat in everyone if seat not in env.teams[0]] or [*everyone[1:]]
    by_team = env.symmetric or at_key(algo, "network.name") == "mpnn"
    sharing = "team" if by_team and algo["weights"] == "auto" else algo["weights"]
    first, *rest = divided(env, tuple(seat for seat in everyone if seat not in taken), sharing)
    if (first, *rest) == tuple(env.teams) and len(rest) == 1:
        return None
    seats = [list(first), sorted(seat for group in rest for seat in group)]
    return [*seats, taken] if taken else seats, sharing


def _keys_in_mixed(key: str, rival: Config) -> list[str]:
    option = key.removeprefix("algo.")
    name = option.partition(".")[0]
    if option == key or name in ("num_envs", "rollout_steps"):
        return [key]
    if name == "rival":
        return [f"algo.learners.1.{option.removeprefix('rival.')}"]
    return [f"algo.learners.{index}.{option}" for index in ((0, 1) if rival.get(name) is None else (0,))]


def _with_keys(config: Config, new_keys: Callable[[str], list[str]]) -> Config:
    """With each dotted key of its sweep and its curriculum replaced by `new_keys`."""

    def renamed(values: Mapping[str, Any]) -> Config:
        flat = dotted(values)
        changed = {new: value for key, value in flat.items() for new in new_keys(key)}
        return dict(values) if changed.keys() == flat.keys() else changed

    if changes := at_key(config, "curriculum.changes"):
        config = overridden(config, {"curriculum.changes": list(map(renamed, changes))})
    if not isinstance(sweep := config.get("sweep"), dict):
        return config
    if any(len(new_keys(key)) > 1 for key in sweep):  # Two keys can change together only in a list of trials.
        from jaxmarl_social.training.sweep import grid

        sweep = {"trials": grid(sweep)}
    trials = {"trials": list(map(renamed, sweep["trials"]))} if "trials" in sweep else {}
    return config | {"sweep": renamed(sweep) | trials}


def former_names(wanted: Mapping[str, Any], stored: Mapping[str, Any]) -> dict[str, str]:
    """For each `wanted` array of a state, the name that it has among the `stored` ones."""
    if _holds_a_rival(stored, any(name.startswith("weights.1.0.actor.") for name in wanted)):
        groups = _count_groups(wanted, "weights.1.")
        return {name: _name_beside_a_rival(name, groups) for name in wanted}
    names = {name: name for name in wanted}
    for name in wanted.keys() - stored.keys():
        if match := re.fullmatch(r"learners\.(\d+)\.others_critic\.(.*)", name):
            among_several = any(other.startswith(f"weights.{match[1]}.0.actor.") for other in wanted)
            prefix = f"weights.{match[1]}." if among_several else "weights."
            names[name] = f"{prefix}{_count_groups(wanted, prefix)}.critic.{match[2]}"
    return names


def with_carries(arrays: Mapping[str, np.ndarray], wanted: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """A shaping advantage carries one sum for each of the other seats, also where there is only one."""
    carries = {name: x for name, x in wanted.items() if name.endswith("advantage_carry") and name in arrays}
    short = {name: x.shape for name, x in carries.items() if arrays[name].ndim < x.ndim}
    return {**arrays} | {name: np.broadcast_to(arrays[name][..., None], shape) for name, shape in short.items()}


def upgraded_weights(arrays: Mapping[str, np.ndarray], learners: list[Config]) -> dict[str, np.ndarray]:
    """The stored weights of a run's `learners`, as today's learners hold them."""
    if _holds_a_rival(arrays, len(learners) == 2 and all(map(_is_on_policy, learners))):
        renamed = {}
        for name, array in arrays.items():
            _, group, rest = name.split(".", 2)
            renamed[f"weights.0.0.{rest}" if group == "0" else f"weights.1.{int(group) - 1}.{rest}"] = array
        arrays = renamed
    for index, learner in enumerate(learners):
        if _is_on_policy(learner):
            prefix = f"weights.{index}." if len(learners) > 1 else "weights."
            others_critic = f"{prefix}{_count_groups(arrays, prefix)}.critic."
            arrays = {name: x for name, x in arrays.items() if not name.startswith(others_critic)}
    return dict(arrays)


def _holds_a_rival(stored: Mapping[str, Any], are_two_on_policy_learners: bool) -> bool:
    """Whether the arrays of two on-policy learners were stored as the parameter groups of one."""
    return are_two_on_policy_learners and any(name.startswith("weights.1.actor.") for name in stored)


def _count_groups(names: Mapping[str, Any], prefix: str) -> int:
    """How many parameter groups with an actor the on-policy learner has whose weights begin with `prefix`."""
    return len({match[1] for name in names if (match := re.match(rf"{re.escape(prefix)}(\d+)\.actor\.", name))})


def _name_beside_a_rival(name: str, groups: int) -> str:
    """The rival had all groups but the first. Each learner's critic of the others starts as a copy of theirs."""
    if match := re.fullmatch(r"weights\.(\d)\.(\d+)\.(.*)", name):
        return f"weights.{int(match[1]) + int(match[2])}.{match[3]}"
    if match := re.fullmatch(r"learners\.(\d)\.others_critic\.(.*)", name):
        return f"weights.{1 - int(match[1])}.critic.{match[2]}"
    if match := re.fullmatch(r"learners\.1\.sets\.(\d+)\.(.*)", name):
        return f"learners.0.sets.{(int(match[1]) + 1) % (groups + 1)}.{match[2]}"
    return re.sub(r"^(learners|transforms)\.1\.", r"\1.0.", name)
