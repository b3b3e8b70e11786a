"""From Python's values to those that the command line would have given."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.envs import env_config
from jaxmarl_social.envs.base import Env


def dotted_values(*sources: Mapping[Any, Any]) -> dict[str, Any]:
    """Plain data by dotted key. A nested mapping stands for its dotted keys, unless it names another kind."""
    values: dict[str, Any] = {}
    for key, value in (entry for source in sources for entry in _entries(source, "")):
        with within(key):
            if values.setdefault(key, value := _plain(value)) is not value and values[key] != value:
                raise ConfigError(f"is given twice, as {values[key]!r} and as {value!r}.")
    return values


def _entries(settings: Mapping[Any, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        key = f"{prefix}{name}".lstrip("+")
        if not isinstance(value, Mapping):
            yield key, value
        elif key in ("env", "algo"):  # Their names choose a game and a learner's file, as on the command line.
            yield from [(key, value["name"])] if "name" in value else ()
            yield from _entries({option: x for option, x in value.items() if option != "name"}, f"{key}.")
        else:
            yield from _entries(value, f"{key}.") if value and "name" not in value else [(key, value)]


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, OptionSet):
        return _plain(_config_of(value))
    if isinstance(value, type) and issubclass(value, OptionSet) and value.registry:
        return value.registry.name_of(value)
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        # By way of its digits, float32's 0.001 is the 0.001 of a command, and so the same run.
        return (array.astype(str).astype(float) if array.dtype.kind == "f" else array).tolist()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return list(map(_plain, value))
    if not isinstance(value, str | int | float | None):
        raise ConfigError(
            f"a run's config holds plain data and registered classes, but this is a {type(value).__name__}. "
            "Give its name, or use js.train_agents, which takes any object."
        )
    return value


def _config_of(options: OptionSet) -> dict[str, Any]:
    if isinstance(options, Env):
        return env_config(options)
    if "env" in options.option_names() or "params" in options.option_names():
        raise ConfigError(
            f"a run's config cannot hold this {type(options).__name__}, as it brings a game or weights of its own. "
            "Give its name and options or its run folder, or use js.train_agents."
        )
    return options.to_config()
