"""From `key=value` arguments, in Hydra's grammar, to plain settings."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from jaxmarl_social.core.errors import ConfigError, unknown

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the configs inside the package; a checkout has them beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
GROUPS = {"exp": "experiment", "algo": "learner"}
# Taken as typed, so that `out=2024` or `run=my runs/a=1` is a path.
_PATHS = ("out", "resume", "init_from", "run", "cache_dir")


class Arguments(NamedTuple):
    values: dict[str, Any]  # by dotted key, in the order given
    config_dir: Path | None  # a user's own `exp/` and `algo/` files


def parse(argv: Sequence[str]) -> Arguments:
    values: dict[str, Any] = {}
    config_dir, words = None, iter(argv)
    for word in words:
        key, equals, text = word.partition("=")
        if key in ("--config-dir", "-cd"):
            config_dir = Path(text if equals else next(words, "")).expanduser().resolve()
            if not config_dir.is_dir():
                raise ConfigError(f"there is no folder {config_dir}.", "--config-dir")
        elif key.startswith("-") or not (equals or key.startswith("~")):
            raise ConfigError(f"cannot read '{word}': arguments look like key=value. See --help.")
        elif key.lstrip("+") in _PATHS and text not in ("null", ""):
            values[key.lstrip("+")] = text.strip("'\"")
        else:
            name, value = _override(word)
            values.pop(name, None)
            values[name] = value
    return Arguments(values, config_dir)


def _override(word: str) -> tuple[str, Any]:
    try:
        (override,) = OverridesParser.create().parse_overrides([word])
    except HydraException:
        hint = "Write the path without ~." if "~" in word[1:] else "Quote lists and mappings, as in 'key=[1,2]'."
        raise ConfigError(f"cannot read '{word}'. {hint}") from None
    if override.is_sweep_override():
        raise ConfigError("takes one value. Write a list as [a,b].", override.key_or_group)
    return override.key_or_group, None if override.is_delete() else override.value()


def choices(group: str, config_dir: Path | None = None) -> dict[str, Path]:
    """The files of a config group, by name."""
    folders = [folder / group for folder in (config_dir, CONFIGS) if folder]
    return dict(sorted((path.stem, path) for folder in folders for path in folder.glob("*.yaml")))


def composed(name: str, arguments: Arguments) -> dict[str, Any]:
    """The config `name` with the experiment and learner that `arguments` choose, and then its other values."""
    values, chosen = dict(arguments.values), {}
    for group, kind in GROUPS.items():
        if group in values and not isinstance(values[group], Mapping):
            choice, known = values.pop(group), choices(group, arguments.config_dir)
            if not isinstance(choice, str) or choice not in known:
                raise ConfigError(unknown(kind, choice, known), group)
            chosen[group] = f"+exp@_global_={choice}" if group == "exp" else f"{group}={choice}"
    try:
        settings = _compose(name, [chosen["exp"]] if "exp" in chosen else [], arguments.config_dir)
        if "algo" in chosen:
            # Merged as Hydra would, the experiment's options could turn the learner back into its own.
            settings["algo"] = _compose(name, [chosen["algo"]], arguments.config_dir)["algo"]
        return OmegaConf.to_container(OmegaConf.create(overridden(settings, values)), resolve=True)  # type: ignore[return-value]
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError, OSError) as error:
        if isinstance(error, ConfigError):
            raise
        raise ConfigError(f"cannot read the config: {' '.join(str(error).split()[:60])}") from None


def _compose(name: str, overrides: list[str], config_dir: Path | None) -> Any:
    search = [f"hydra.searchpath=['file://{config_dir}']"] if config_dir else []
    with initialize_config_dir(str(CONFIGS), version_base="1.3"):
        return OmegaConf.to_container(compose(name, [*search, *overrides]))


def overridden(settings: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of `settings` with each dotted key of `values` set. Whoever reads the result checks the keys.

    A name stands for `{name: ...}`, so `algo.network=gru algo.network.memory=32` works, in either order.
    `env=NAME` changes the game and keeps its options.
    """
    result = copy.deepcopy(dict(settings))
    for key, value in sorted(values.items(), key=lambda item: item[0].count(".")):
        *parents, last = ("env.name" if key == "env" and isinstance(value, str) else key).split(".")
        node = result
        for depth, parent in enumerate(parents):
            child = node.get(parent)
            if isinstance(child, list) and parent == "wrappers":
                child = dict.fromkeys(child, True)
            if not isinstance(child, dict | str | bool | None):
                raise ConfigError(f"{'.'.join(parents[: depth + 1])} is {child!r}, and has no options.", key)
            node[parent] = child if isinstance(child, dict) else {"name": child} if isinstance(child, str) else {}
            node = node[parent]
        node[last] = value
    return result
