"""Reading what earlier releases stored. Format 1 came before learners were apart from their play."""

import copy
import functools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from jaxmarl_social.core.settings import at_key, overridden
from jaxmarl_social.storage.files import FORMAT
from jaxmarl_social.storage.typed_files import parse_stored

# Applied in turn, these lead from an array's name in today's state to its name in format 1.
_FORMER_NAMES = (
    (r"\.0\.(count|mu|nu)\b", r".\1"),
    (r"learners\.0\.(?!sets\.)", ""),
    (r"learners\.0\.sets\.", "learners."),
    (r"transforms\.0\.0\.", "scaler."),
    (r"players\.gradient_steps$", "players.optimisers.q.count"),
    (r"gradient_steps$", "optimiser.count"),
    (r"snapshots\.(\w+\.\d+)\.(?!critic\.)", r"snapshots.\1.actor."),
    (r"snapshots\.stored\.", "snapshots."),
    (r"snapshots\.(drawn|earlier)\.", "weights."),  # The newest weights finish the episodes that are under way.
)
_ADAM = {"optimizer": {"name": "adam"}}
_SEATED: dict[str, Any] = _ADAM | {"reward_transforms": [], "anneal": None, "opponent": None, "opponent_seats": None}
_LATER_OPTIONS: dict[str, dict[str, Any]] = {
    "on_policy": _SEATED | {"loss_terms": []},
    "q_learning": _SEATED,
    "nfsp": _SEATED,
    "lola": _SEATED,
    "maddpg": _ADAM,
}
# The games that never ended early, of those that there were before audits counted their steps.
_FIXED_LENGTH = (
    *("ipd", "stag_hunt", "chicken", "matching_pennies", "matrix", "coin_game", "indirect_reciprocity"),
    *("prisoners_buddy", "negotiation", "negotiation_ratio", "negotiation_strict", "tag", "harvest", "cleanup"),
)
_parsed = functools.lru_cache(parse_stored)


def upgraded_config(config: dict[str, Any], stored_format: int = FORMAT) -> dict[str, Any]:
    """With the options that came later, at the values that the run had in effect."""
    config = _as_adapted_then(config)
    if stored_format < 4:
        players = {key: _with_former_classics(config[key]) for key in ("env", "algo", "sweep") if key in config}
        config = _without_idle_offset(config | players)
    algo = config.get("algo")
    later = _LATER_OPTIONS.get(str(algo.get("name")), {}) if isinstance(algo, dict) else {}
    config = config | {"algo": config["algo"] | later | config["algo"]} if later else config
    return config | {"algo": _with_decay(config["algo"])} if algo else config


def _with_former_classics(entry: Any) -> Any:
    """Before format 4, `extort_2` had a phi of 0.2, where the published strategy has 1/9."""
    if isinstance(entry, list):
        return list(map(_with_former_classics, entry))
    if isinstance(entry, dict):
        return {key: _with_former_classics(value) for key, value in entry.items()}
    return {"zero_determinant": {"baseline": 0, "slope": 0.5, "phi": 0.2}} if entry == "extort_2" else entry


def _without_idle_offset(config: dict[str, Any]) -> dict[str, Any]:
    """Where no reward is negative, `svo` does the same with no offset as with 0, which was its default."""
    if at_key(config, "env.name") not in ("harvest", "cleanup"):
        return config
    keys = [f"env.wrappers.{name}" for name in at_key(config, "env.wrappers") or ()]
    keys += [f"algo.reward_transforms.{index}" for index in range(len(at_key(config, "algo.reward_transforms") or ()))]
    # Only the first gets the game's own rewards.
    is_svo = keys and (keys[0] == "env.wrappers.svo" or at_key(config, f"{keys[0]}.name") == "svo")
    is_idle = is_svo and at_key(config, f"{keys[0]}.offset") == 0
    return overridden(config, {f"{keys[0]}.offset": None}) if is_idle else config


def _with_decay(entry: Any) -> Any:
    """In every alignment that is written out, be it a rival's or that of one learner among several."""
    if isinstance(entry, list):
        return list(map(_with_decay, entry))
    if not isinstance(entry, dict):
        return entry
    later = {"decay": 1.0} if entry.get("name") == "alignment" and "form" in entry else {}
    return entry | later | {key: _with_decay(value) for key, value in entry.items()}


def _as_adapted_then(config: dict[str, Any]) -> dict[str, Any]:
    """Before it had `sides`, the JaxMARL adapter cut the Coin Game short, and saw no teams in two other games."""
    env, algo = config.get("env"), config.get("algo")
    if not (isinstance(env, dict) and isinstance(algo, dict) and env.get("name") == "jaxmarl") or "sides" in env:
        return config
    game, options = env.get("id"), env.get("options") or {}
    if game == "coin_game" and not env.get("horizon") and options.get("num_outer_steps") != 1:
        return config | {"env": env | {"horizon": options.get("num_inner_steps", 10) + 1}}
    uneven = game == "SMAX" and options.get("num_allies", 5) != options.get("num_enemies", 5)
    if (uneven or game == "MPE_simple_world_comm_v3") and algo.get("weights") in ("auto", "team"):
        return config | {"algo": algo | {"weights": "separate"}}
    return config


def with_metrics(arrays: Mapping[str, np.ndarray], wanted: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """A game may have gained metrics. Those of the last step were counted before it was saved, so zeros will do."""
    zeros = {name: np.zeros(x.shape, x.dtype) for name, x in wanted.items() if ".timestep.metrics." in name}
    return zeros | dict(arrays)


def config_of(record: Mapping[str, Any]) -> dict[str, Any] | None:
    """The config in a summary or a manifest. It is held as YAML, which keeps its order and what JSON cannot say."""
    if "config" not in record:
        return None
    config = _parsed(record["config"], "the config in a summary or a manifest")
    return upgraded_config(copy.deepcopy(config), record.get("format", FORMAT))


def in_swept_order(config: dict[str, Any], table: Path) -> dict[str, Any]:
    """Before format 3, only the headings of sweep.csv tell the order of a sweep's keys once config.yaml is sorted."""
    if not (isinstance(config.get("sweep"), dict) and table.exists()):
        return config
    headings = table.read_text(errors="replace").partition("\n")[0].split(",")
    return config | {
        "sweep": {key: config["sweep"][key] for key in headings if key in config["sweep"]} | config["sweep"]
    }


def learners_figures(figures: Mapping[str, Any], seats: Sequence[int]) -> dict[str, Any]:
    """Before format 3, self-play's means also counted a fixed opponent. These are of the learned `seats` alone."""
    apart: dict[str, Any] = {
        name: [figures.get(f"{name}_{seat}") for seat in seats] for name in ("self_play/reward", "self_play/return")
    }
    return {**figures} | {name: fmean(own) for name, own in apart.items() if None not in own}


def steps_of_every_episode(env: Mapping[str, Any]) -> int | None:
    """From a game's stored options, for an audit that did not count them. None if they may vary."""
    same_length = {*(env.get("wrappers") or ())} <= {"summed_rewards", "rusp", "groups", "scripted_seat"}
    return (
        env.get("horizon") if env.get("name") in _FIXED_LENGTH and same_length and not env.get("random_end") else None
    )


def upgraded_manifest(manifest: dict[str, Any], config: Mapping[str, Any]) -> dict[str, Any]:
    """With the run's fixed opponent, which only its config named. It held the seats that were not learned."""
    if "opponents" in manifest:
        is_current = manifest["format"] >= 4
        return manifest if is_current else manifest | {"opponents": _with_former_classics(manifest["opponents"])}
    learned = {seat for agent in manifest["agents"]["agent"] for seat in agent["seats"]}
    seats = [seat for seat in range(manifest["game"]["seats"]) if seat not in learned]
    opponent = config["algo"].get("opponent")
    return manifest | {"opponents": [{"seats": seats, "members": [opponent], "weights": None}] if opponent else []}


def upgraded_state(arrays: Mapping[str, np.ndarray], wanted: Mapping[str, Any], update: int) -> dict[str, np.ndarray]:
    """The `wanted` arrays, `[runs, ...]`, that a state of format 1 holds after `update` updates."""
    state = {}
    for name, template in wanted.items():
        former = name
        for pattern, replacement in () if name in arrays else _FORMER_NAMES:
            former = re.sub(pattern, replacement, former, count=1)
        if former in arrays:
            x = state[name] = arrays[former]
            if x.ndim < template.ndim:  # One for each group of games, or for each of the other seats.
                state[name] = np.broadcast_to(x[:, None] if "snapshots." in name else x[..., None], template.shape)
        elif name.endswith(("updates", "snapshots.age")):
            state[name] = np.full(template.shape, update * name.endswith("updates"), template.dtype)
    return state
