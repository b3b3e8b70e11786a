"""A request has layers: its method, its experiment, its preset and what you typed. Each overrules those before it.

- Mappings are merged at every depth. Naming a network or a hook discards the options that lower layers gave it.
- A layer that sets `algo.opponent` drops the `algo.pool` of lower layers, and a layer that sets a pool drops their
  opponent.
- Tuned defaults lie between the method and the experiment. They set only the learner and the run's length, and were
  chosen on each game's default options. They are not used with `+exp=` or `tuned=false`, nor for a learner or a game
  that you registered. One that conflicts with your settings is left out, with a warning.
- A method inside `algo.learners`, `algo.co_learner` or `algo.oracle` takes its tuned defaults, except for the length,
  `num_envs`, `rollout_steps` and `pool`, which belong to the run. With `init_from`, the networks keep the shapes that
  the source run's defaults gave them.
- In an experiment's `defaults` list, `_self_` is the file's own place, and `override /algo: NAME` chooses the method. A
  method's file may also bring wrappers and set `updates`, `steps` and `log_every`.
- Your own file or registered class wins over a built-in one of the same name, with a warning. Your file may still build
  on the one that it replaces. Built-in methods and experiments keep the built-in class, which is then called
  `built_in:NAME`.
"""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl_social.config.files import Composition, compose
from jaxmarl_social.config.interpolation import interpolated, literal, with_literal_paths
from jaxmarl_social.config.methods import Method, read_method, wrapper_values
from jaxmarl_social.config.tuning import LENGTHS, chosen_keys
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.registry import BUILT_IN
from jaxmarl_social.core.settings import (
    at_key,
    check_switches,
    dotted,
    flattened,
    layered,
    name_in,
    overlap,
    overlaps,
    overridden,
)
from jaxmarl_social.learners.methods import CONFIGS, method_settings, read_built_in

# A learner meets a fixed opponent or its own snapshots. A layer that asks for one drops the other from those beneath.
_EXCLUDES = {"opponent": ("pool",), "pool": ("opponent", "opponent_seats")}


class Layers(NamedTuple):
    typed: dict[str, Any]  # by dotted key, without the names of files
    choices: dict[str, str]  # the names that were given for `exp` and `algo`
    method: Method | None  # of `algo=`, which replaces the experiment's
    experiment: Composition
    preset: Composition
    config_dir: Path | None

    @property
    def names_files(self) -> bool:
        return bool(self.method or self.experiment.contents or self.preset.contents)

    def settings(self) -> dict[str, Any]:
        """All the layers together, without tuned defaults."""
        with within("algo"):
            base = read_method(self.preset.method or self.experiment.method or BUILT_IN + "ppo", self.config_dir)
        settings = layered(read_built_in(CONFIGS / "train.yaml"), method_settings(base.learner))
        settings = overridden(settings, {**base.values, **base.run})
        for content in self.experiment.contents:
            settings = layered(_making_room(settings, dotted(content)), content)
        if self.method:
            settings["algo"] = method_settings(self.method.learner)["algo"]
            settings = overridden(settings, {**self.method.values, **self._lengths_of_method()})
        for content in self.preset.contents:
            settings = layered(_making_room(settings, dotted(content)), content)
        settings = _making_room(settings.pop("unless_set", {}) | settings, self.typed)
        advantage = self.typed.get("algo.advantage.name") or name_in(self.typed.get("algo.advantage"))
        is_another = advantage not in (None, name_in(at_key(settings, "algo.advantage")))
        if is_another and at_key(settings, "algo.anneal.advantage"):
            del settings["algo"]["anneal"]["advantage"]  # That schedule was for the advantage that is replaced.
        mechanism = (self.method or base).mechanism
        return _with_outermost(self._with_typed(settings), mechanism) if mechanism else self._with_typed(settings)

    def above(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        """A `stored` config with the preset and what was typed."""
        settings = literal(stored)
        for content in self.preset.contents:
            settings = layered(settings, {key: value for key, value in content.items() if key != "unless_set"})
        return self._with_typed(settings)

    def chosen(self) -> dict[str, Any]:
        """The dotted keys that lie above the tuned defaults."""
        of_method = {**self.method.values, **self._lengths_of_method()} if self.method else {}
        return chosen_keys(of_method | self.preset_values() | self.typed)

    def preset_values(self) -> dict[str, Any]:
        values = {key: value for content in self.preset.contents for key, value in dotted(content).items()}
        return {key: value for key, value in values.items() if not overlap(key, "unless_set")}

    def _lengths_of_method(self) -> dict[str, Any]:
        """A user's method may say how long it trains, unless an experiment does."""
        if not self.method or "exp" in self.choices:
            return {}
        return {key: value for key, value in self.method.run.items() if key in LENGTHS}

    def _with_typed(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        settings = overridden(settings, with_literal_paths(self.typed))
        settings.pop("hydra", None)  # The launcher reads that.
        if "updates" in self.typed and "steps" not in self.typed:
            settings["steps"] = None  # A budget of steps from beneath would overrule what was typed.
        return interpolated(settings)


def read_layers(values: Mapping[str, Any], config_dir: Path | None) -> Layers:
    typed = _with_names_apart(values)
    check_switches(typed)
    choices = {key: typed[key] for key in ("exp", "algo") if isinstance(typed.get(key), str)}
    experiment, preset = (compose(group, typed.pop(group, None), config_dir) for group in ("exp", "preset"))
    method = None
    if "algo" in typed:
        with within("algo"):
            if not isinstance(method := typed.pop("algo"), str | Method):
                raise ConfigError(f"must be the name of a method, got {method!r}.")
            method = read_method(method, config_dir) if isinstance(method, str) else method
        typed = method.for_mechanism(typed)
    if method and "algo" in choices:
        for key in method.run:
            if key not in LENGTHS:
                source = f"the file of algo={choices['algo']}"
                warnings.warn(f"{key} in {source} has no effect. Type it, or put it in an experiment.", stacklevel=2)
    return Layers(typed, choices, method, experiment, preset, config_dir)


def _with_names_apart(values: Mapping[str, Any]) -> dict[str, Any]:
    """`algo={name:aa,lr:0.1}` is `algo=aa algo.lr=0.1`. A mapping of a game's options changes those options."""
    typed: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, Mapping) and (key == "algo" or (key == "env" and "name" not in value)):
            if "name" in value:
                typed[key] = value["name"]
            typed |= flattened({option: entry for option, entry in value.items() if option != "name"}, f"{key}.")
        else:
            typed[key] = value
    return typed


def _with_outermost(settings: dict[str, Any], mechanism: str) -> dict[str, Any]:
    """`settings` with `mechanism` as the last wrapper of the game, so that the others make the same game without it."""
    if not isinstance(settings.get("env"), Mapping):
        return settings
    wrappers = settings["env"].get("wrappers") or {}
    if not isinstance(wrappers, Mapping):
        with within("env"):
            wrappers = {key.split(".")[2]: True for key in wrapper_values(wrappers)}
    inner = {name: options for name, options in wrappers.items() if name != mechanism}
    return overridden(settings, {"env.wrappers": inner | {mechanism: wrappers.get(mechanism, True)}})


def _making_room(settings: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """`settings` without the options of its learner that the dotted `values` exclude."""
    if not isinstance(settings.get("algo"), Mapping):
        return dict(settings)
    switched_on = [key.removeprefix("sweep.") for key, value in values.items() if value not in (None, False)]
    algo = dict(settings["algo"])
    for option, excluded in _EXCLUDES.items():
        if any(overlap(key, f"algo.{option}") for key in switched_on):
            algo = {name: x for name, x in algo.items() if name not in excluded or overlaps(f"algo.{name}", values)}
    return {**settings, "algo": algo}
