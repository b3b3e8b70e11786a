"""The configs of earlier formats."""

import copy
import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxmarl_social.core.settings import at_key, overridden
from jaxmarl_social.core.typed_files import parse_stored
from jaxmarl_social.storage.files import FORMAT
from jaxmarl_social.storage.migrations.learners import with_upgraded_learners

_ADAM = {"optimizer": {"name": "adam"}}
_SEATED: dict[str, Any] = _ADAM | {"reward_transforms": [], "anneal": None, "opponent": None, "opponent_seats": None}
_LATER_OPTIONS: dict[str, dict[str, Any]] = {
    "on_policy": _SEATED | {"loss_terms": []},
    "q_learning": _SEATED,
    "nfsp": _SEATED,
    "lola": _SEATED,
    "maddpg": _ADAM,
}
_parsed = functools.lru_cache(parse_stored)


def upgraded_config(config: dict[str, Any], stored_format: int = FORMAT) -> dict[str, Any]:
    """With the options that came later, at the values that the run had in effect."""
    config = _with_grid_options(_as_adapted_then(config))
    if stored_format < 4:
        players = {key: with_former_classics(config[key]) for key in ("env", "algo", "sweep") if key in config}
        config = _without_idle_offset(config | players)
    algo = config.get("algo")
    later = _LATER_OPTIONS.get(str(algo.get("name")), {}) if isinstance(algo, dict) else {}
    config = config | {"algo": config["algo"] | later | config["algo"]} if later else config
    if not algo:
        return config
    return with_upgraded_learners(config | {"algo": _with_later_options(config["algo"])})


def with_former_classics(entry: Any) -> Any:
    """Before format 4, `extort_2` had a phi of 0.2, where the published strategy has 1/9."""
    if isinstance(entry, list):
        return list(map(with_former_classics, entry))
    if isinstance(entry, dict):
        return {key: with_former_classics(value) for key, value in entry.items()}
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


def _with_grid_options(config: dict[str, Any]) -> dict[str, Any]:
    if at_key(config, "env.name") not in ("harvest", "cleanup"):
        return config
    return config | {"env": config["env"] | {"roles": None, "zap_length": 3} | config["env"]}


def _with_later_options(entry: Any) -> Any:
    """In every alignment and NFSP that is written out, be it a rival's or that of one learner among several."""
    if isinstance(entry, list):
        return list(map(_with_later_options, entry))
    if not isinstance(entry, dict):
        return entry
    later = {"decay": 1.0} if entry.get("name") == "alignment" and "form" in entry else {}
    if {"reservoir_capacity", "imitates"} <= entry.keys():
        later = {"recency": 0.0, "skips_exploration": False}
    return entry | later | {key: _with_later_options(value) for key, value in entry.items()}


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


def upgraded_manifest(manifest: dict[str, Any], config: Mapping[str, Any]) -> dict[str, Any]:
    """With the run's fixed opponent, which only its config named. It held the seats that were not learned."""
    if "opponents" in manifest:
        is_current = manifest["format"] >= 4
        return manifest if is_current else manifest | {"opponents": with_former_classics(manifest["opponents"])}
    learned = {seat for agent in manifest["agents"]["agent"] for seat in agent["seats"]}
    seats = [seat for seat in range(manifest["game"]["seats"]) if seat not in learned]
    opponent = config["algo"].get("opponent")
    return manifest | {"opponents": [{"seats": seats, "members": [opponent], "weights": None}] if opponent else []}
