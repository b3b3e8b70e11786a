"""The config of the first release's on-policy learner.

It had a `rival`, which was a second learner inside it, and `anneal.beta` as another name for `anneal.advantage.beta`.
"""

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.settings import at_key, dotted, overridden

if TYPE_CHECKING:
    from jaxmarl_social.envs.base import Env

Config = dict[str, Any]
_OF_MIXED = ("num_envs", "rollout_steps", "pool")
_SEATING = (*_OF_MIXED, "opponent", "opponent_seats")
_OPPONENTS: Config = {"name": "opponents", "reward_transforms": [], "anneal": None, "weights": None, "past": None}


def with_upgraded_learners(config: Config) -> Config:
    """With each rival as a learner of `mixed`, and with `anneal.beta` under its dotted name."""
    algo: Any = config.get("algo")
    if _rival_of(config, "algo") is not None:
        config = _as_mixed(config)
    if at_key(config, "algo.name") == "mixed":
        config = config | {"algo": config["algo"] | {"pool": config["algo"].get("pool")}}
        for index in reversed(range(len(config["algo"].get("learners") or ()))):
            if (rival := _rival_of(config, f"algo.learners.{index}")) is not None:
                config = _with_rival_seated(config, index, rival)
    config = _with_keys(config, lambda key: _dotted_beta(key, config))
    return config | {"algo": _without_second_names(config["algo"])} if algo else config


def is_on_policy(entry: Any) -> bool:
    """A user's subclass has a name of its own, so the options tell."""
    return isinstance(entry, Mapping) and {"advantage", "critic", "gae_lambda"} <= entry.keys()


def _without_second_names(entry: Any) -> Any:
    if isinstance(entry, list):
        return list(map(_without_second_names, entry))
    if not isinstance(entry, dict):
        return entry
    if not is_on_policy(entry):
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
    if key.endswith(".anneal.beta") and is_on_policy(learner) and "beta" not in learner:
        return [key.removesuffix("beta") + "advantage.beta"]
    return [key]


def _rival_of(config: Config, key: str) -> Config | None:
    """What the rival of the learner at `key` changed. An option that only a sweep or a curriculum gave it is None."""
    if not is_on_policy(learner := at_key(config, key)):
        return None
    sweep = config.get("sweep") if isinstance(config.get("sweep"), dict) else {}
    trials, stages = at_key(config, "sweep.trials") or (), at_key(config, "curriculum.changes") or ()
    keys = [
        name
        for values in (sweep, *trials, *stages)
        for name in dotted(values or {})
        if name.startswith(f"{key}.rival.")
    ]
    varied = {name.removeprefix(f"{key}.rival.").partition(".")[0]: None for name in keys}
    changes = {name: value for name, value in (learner.get("rival") or {}).items() if value is not None}
    return varied | changes if varied or learner.get("rival") else None


def _as_mixed(config: Config) -> Config:
    """With its one learner, and any fixed opponent, as the entries of `mixed`."""
    algo, env = config["algo"], _game_of(config)
    learners, seats = [{key: value for key, value in algo.items() if key not in _SEATING}], None
    if algo.get("opponent"):
        learners.append(_OPPONENTS | {"members": [algo["opponent"]]})
    if algo.get("opponent") and env:
        everyone = range(env.num_agents)
        taken = algo["opponent_seats"] or [seat for seat in everyone if seat not in env.teams[0]] or [*everyone[1:]]
        seats = [[seat for seat in everyone if seat not in taken], taken]

    def new_keys(key: str) -> list[str]:
        option = key.removeprefix("algo.")
        name = option.partition(".")[0]
        if option == key or name in _OF_MIXED:
            return [key]
        if name == "opponent":
            return ["algo.learners.1.members.0" + option.removeprefix(name)]
        return [f"algo.learners.0.{option}"]

    mixed = {"name": "mixed", "learners": learners, "seats": seats} | {key: algo.get(key) for key in _OF_MIXED}
    return _with_keys(config, new_keys) | {"algo": mixed}


def _with_rival_seated(config: Config, index: int, rival: Config) -> Config:
    """With the rival of one entry of `mixed` as the next entry."""
    algo, learners = config["algo"], config["algo"]["learners"]
    first = {key: value for key, value in learners[index].items() if key != "rival"}
    second = first | {name: value for name, value in rival.items() if value is not None}
    if anneal := first.get("anneal"):
        first["anneal"] = {key: value for key, value in anneal.items() if key != "rival"}
        inherited = {key: x for key, x in first["anneal"].items() if key in ("lr", "entropy") or key not in rival}
        second["anneal"] = inherited | anneal.get("rival", {})
    seats = None
    if env := _game_of(config):
        sharing = "team" if first["weights"] == "auto" else first["weights"]
        seats = _seats_with_rival(env, algo, index, sharing)
        if len(learners) == 1 and sharing == "team" and seats == list(map(list, env.teams)):
            seats = None  # They are the default.
        else:
            first["weights"] = second["weights"] = sharing

    def new_keys(key: str) -> list[str]:
        match = re.fullmatch(r"algo\.learners\.(\d+)\.(.*)", key)
        if not match or int(match[1]) < index:
            return [key]
        later = f"algo.learners.{int(match[1]) + 1}.{match[2].removeprefix('rival.')}"
        if int(match[1]) > index or match[2].startswith("rival."):
            return [later]
        return [key] if match[2].partition(".")[0] in rival else [key, later]

    entries = [*learners[:index], first, second, *learners[index + 1 :]]
    return _with_keys(config, new_keys) | {"algo": algo | {"learners": entries, "seats": seats}}


def _game_of(config: Config) -> "Env | None":
    from jaxmarl_social.envs import make  # Configs are otherwise read without loading JAX.

    try:
        return make(**config["env"])
    except ConfigError:  # It is a user's game whose plug-in is not loaded, so the run is only being read.
        return None


def _seats_with_rival(env: "Env", algo: Config, index: int, sharing: str) -> list[list[int]]:
    """The seats of each entry of `mixed`, once entry `index` has left all groups but its first to its rival."""
    from jaxmarl_social.learners.mixed import divided_seats  # It loads JAX.
    from jaxmarl_social.learners.parts.lineup import divided

    seats = divided_seats(env, len(algo["learners"]), algo.get("seats"))
    first, *rest = divided(env, seats[index], sharing)
    rivals = sorted(seat for group in rest for seat in group)
    return [list(held) for held in (*seats[:index], first, rivals, *seats[index + 1 :])]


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
