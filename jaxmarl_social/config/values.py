"""From Python's values to those that the command line would have given."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from jaxmarl_social.agents.networks import Network
from jaxmarl_social.core.built_in import ALGORITHMS, LEARNERS, NETWORKS, WRAPPERS
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.option_set import OptionSet, options_within
from jaxmarl_social.core.registering import flax_api
from jaxmarl_social.core.settings import flattened
from jaxmarl_social.envs import env_config
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.wrappers.mechanism import Mechanism
from jaxmarl_social.learners.learner import Learner


def dotted_values(*sources: Mapping[Any, Any]) -> dict[str, Any]:
    """Plain data by dotted key. A nested mapping stands for its dotted keys, unless it names another kind."""
    values: dict[str, Any] = {}
    adopt_classes(sources)  # together, to notice two classes of one name
    for key, value in (entry for source in sources for entry in _entries(source)):
        with within(key):
            value = plain(value)
            if key in values and values[key] != value:
                raise ConfigError(f"is given twice, as {values[key]!r} and as {value!r}.")
            values[key] = value
    return values


def adopt_classes(value: Any) -> None:
    """Give a name to each of the user's classes in `value` that was never registered, so that a config can hold it."""
    adopted: dict[tuple[str, str], type] = {}
    for part in options_within(value):
        if part.registry:
            name = part.registry.adopt(part.named_class)
            if isinstance(part, Learner) and part.registry.is_users(name):  # It may train alone, or share a game.
                ALGORITHMS.adopt(type(part))
                LEARNERS.adopt(type(part))
            if adopted.setdefault((part.registry.kind, name), part.named_class) is not part.named_class:
                raise ConfigError(f"two different classes are called {name}. Register each under a name of its own.")


def _entries(settings: Mapping[Any, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        key = str(name).lstrip("+")
        if key in ("env", "algo") and isinstance(value, Mapping):
            # Their names choose a game and a method, as on the command line.
            if "name" in value:
                yield key, value["name"]
            yield from flattened({option: x for option, x in value.items() if option != "name"}, f"{key}.").items()
        else:
            yield from flattened({key: value}).items()


def plain(value: Any) -> Any:
    """`value` as the data that a config holds."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if flax_api(value):
        return NETWORKS.adopt(value)
    if flax_api(type(value)):
        value = Network.from_config(value)
    if isinstance(value, OptionSet):
        adopt_classes(value)
        return plain(_config_of(value))
    if isinstance(value, type) and issubclass(value, OptionSet) and value.registry:
        return value.registry.adopt(value)
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        # By way of its digits, float32's 0.001 is the 0.001 of a command, and so the same run.
        return (array.astype(str).astype(float) if array.dtype.kind == "f" else array).tolist()
    if isinstance(value, Mapping):
        return {plain(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return list(map(plain, value))
    if not isinstance(value, str | int | float | None):
        raise ConfigError(
            f"a run's config holds plain data and registered classes, but this is a {type(value).__name__}. "
            "Give its name, or use js.train_agents, which takes any object."
        )
    return value


def mechanism_options(mechanism: Mechanism) -> dict[str, Any]:
    """All its options but its game. Those that it left open are worked out again for each game that it wraps."""
    return {name: plain(value) for name, value in mechanism.arguments().items() if name != "env"}


def _config_of(options: OptionSet) -> dict[str, Any]:
    if isinstance(options, Mechanism) and options.env is None:  # It stands for a method.
        return {"name": WRAPPERS.name_of(type(options)), **mechanism_options(options)}
    if isinstance(options, Env):
        return env_config(options)
    if {"env", "params"} & options.declared_options().keys():
        raise ConfigError(
            f"a run's config cannot hold this {type(options).__name__}, as it brings a game or weights of its own. "
            "Give its name and options or its run folder, or use js.train_agents."
        )
    return options.to_config()
