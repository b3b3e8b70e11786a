"""Games and methods that a call is given as objects, turned into plain data."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from jaxmarl_social.agents.networks import Network
from jaxmarl_social.config.arguments import Arguments
from jaxmarl_social.config.entries import LearnerObject, labels_and_entries
from jaxmarl_social.config.files import config_folder
from jaxmarl_social.config.methods import built_in_method, hook_method, mechanism_method
from jaxmarl_social.config.values import adopt_classes, dotted_values, mechanism_options, plain
from jaxmarl_social.core.built_in import ALGORITHMS, LEARNERS, WRAPPERS
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.registering import flax_api
from jaxmarl_social.core.registry import BUILT_IN
from jaxmarl_social.core.settings import flattened, name_in
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.wrappers.mechanism import Mechanism
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.learners.learner import SEATING_OPTIONS, Learner

Entry = tuple[str, Any]  # a label, and a game's config or a `Method`


def call_arguments(keys: Mapping[str, Any], config_dir: str | os.PathLike[str] | None) -> Arguments:
    """The keyword arguments of `compare_methods` or `play_round_robin`, as plain data by dotted key."""
    adopt_classes(keys)
    # These three are keyed by labels, which may hold dots, so they stay whole.
    values = dotted_values({key: value for key, value in keys.items() if key not in ("games", "methods", "space")})
    for key, entry_of in {"games": _game_entry, "methods": _method_entry}.items():
        if key in keys:
            with within(key):
                values[key] = _plain_entries(keys[key], entry_of)
    if "space" in keys:
        with within("space"):
            values["space"] = plain(keys["space"])
    with within("config_dir"):
        return Arguments(values, None if config_dir is None else config_folder(config_dir))


def _plain_entries(entries: Any, entry_of: Callable[[Any], Entry]) -> list[Any]:
    """An object without a label is called by the name of its class: the registered one, if it has one."""
    found = []
    for label, entry in labels_and_entries(entries):
        if isinstance(entry, str | os.PathLike | Mapping | None):
            found.append({label: plain(entry)} if label else plain(entry))
        else:
            name, entry = entry_of(entry)
            found.append({label or name.removeprefix(BUILT_IN): entry})
    return found


def _game_entry(game: Any) -> Entry:
    if not issubclass(_class_of(game), Env):
        raise ConfigError(f"must be names, games or mappings of options, got {game!r}.")
    config = plain(game)
    return name_in(config), config


def _method_entry(method: Any) -> Entry:
    """A hook joins the built-in method that is nearest to it, and PPO trains a network or with a mechanism."""
    kind = _class_of(method)
    if issubclass(kind, Algorithm | Learner):
        name = ALGORITHMS.adopt(kind)
        if issubclass(kind, Learner):
            LEARNERS.adopt(kind)
        return name, LearnerObject(name, {} if method is kind else flattened(_options_of(method), "algo."))
    if issubclass(kind, Mechanism):
        name = WRAPPERS.adopt(kind)
        options = {} if method is kind else mechanism_options(method)
        return name, mechanism_method(name)._replace(values=flattened(options, f"env.wrappers.{name}."))
    if issubclass(kind, OptionSet) or flax_api(kind):
        config = plain(method)
        if issubclass(kind, Network) or flax_api(kind):
            return name_in(config), built_in_method("ppo")._replace(values={"algo.network": config})
        if with_hook := hook_method(kind, config):
            return name_in(config), with_hook
    raise ConfigError(
        f"must be names, files, mappings of options, hooks, networks, learners or mechanisms, got {method!r}."
    )


def _options_of(learner: Any) -> dict[str, Any]:
    """All its options but its game. Those that it left open are worked out again for each game that it plays."""
    # Until a built-in learner has a game, its config leaves out the options that say who plays.
    seating = {key: value for key, value in learner.arguments().items() if key in SEATING_OPTIONS and key != "env"}
    options = seating | learner.to_config(without=["env"]) | dict.fromkeys(learner.left_open)
    return {key: plain(value) for key, value in options.items() if key != "name"}


def _class_of(value: Any) -> type:
    return value if isinstance(value, type) else type(value)
