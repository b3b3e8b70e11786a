"""One episode of the real Melting Pot, with its symbolic state laid open."""

import importlib
import random
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from jaxmarl_social.envs.grid.pixels.real_engine import flat_settings, load_package, open_level

NEVER = 10**6  # a step that no episode reaches


def load_checkout(checkout: Path) -> None:
    """Makes `meltingpot` importable without its `__init__`, which imports the bots and with them TensorFlow."""
    load_package(checkout / "meltingpot")


class Engine:
    """A newly built substrate that never ends by itself.

    Args:
        picture: a map in the substrate's own letters, with its outer wall.
        changes: arguments of its components, as `{"Zapper.cooldownTime": 1}`. Each is set wherever the component is.
    """

    def __init__(
        self,
        substrate: str,
        seed: int,
        roles: list[str] | int | None = None,
        picture: str | None = None,
        changes: Mapping[str, Any] | None = None,
    ) -> None:
        config = importlib.import_module("meltingpot.configs.substrates").get_config(substrate)
        if not isinstance(roles, list):
            defaults = config.default_player_roles
            roles = [defaults[seat % len(defaults)] for seat in range(roles or len(defaults))]
        random.seed(seed)  # Coins draws its map and colours here.
        settings = config.lab2d_settings_builder(roles=roles, config=config)
        self.roles, self.action_set = roles, config.action_set
        self.action_names = _action_names(substrate, config.action_set)
        self.observation_names = [name for name in config.individual_observation_names if name != "RGB"]
        self.picture = (picture or settings["simulation"]["map"]).strip("\n")
        self._lab = _build(settings, self.picture, changes or {}, seed)
        self._slots = [name.split(".") for name in self._lab.action_discrete_names()]
        self._lab.start(0, seed=seed)
        self.sprite_names = [name.removesuffix(".N") for name in self._text("SPRITE_NAMES").split("\n")[1::4]]

    def step(self, actions: list[int]) -> None:
        """The engine orders its action slots anew in each build, so they are filled by name."""
        values = [self.action_set[actions[int(player) - 1]][name] for player, name in self._slots]
        self._lab.act_discrete(np.array(values, np.int32))
        self._lab.advance()

    def observation(self, name: str) -> np.ndarray:
        """`[seats, ...]`, of `REWARD`, `RGB` or one of `observation_names`."""
        return np.array([self._lab.observation(f"{seat + 1}.{name}") for seat in range(len(self.roles))])

    def sprites(self) -> np.ndarray:
        """`[rows, columns, layers]`: 0 for nothing, and otherwise 1 + 4 x the sprite's number + its heading."""
        return np.array(self._lab.observation("SPRITES"), np.int16)

    def changed_objects(self) -> dict[int, dict[str, Any]]:
        """By number, all fields of the objects that have changed since the last call."""
        objects = {}
        for line in self._text("CHANGED_OBJECTS").splitlines():
            number, kind, state, *fields = line.split("\t")
            numbers = {name: float(value) for name, value in (field.split("=") for field in fields)}
            objects[int(number)] = {"kind": kind, "state": state, **numbers}
        return objects

    def events(self) -> list[dict[str, Any]]:
        """Those of the last step. Melting Pot counts their players from 1."""
        events = []
        for name, (form, *items) in self._lab.events():
            if form == b"dict":
                values = [item.decode() if isinstance(item, bytes) else item.tolist() for item in items]
                events.append({"event": name, **dict(zip(values[::2], values[1::2], strict=True))})
        return events

    def _text(self, name: str) -> str:
        return self._lab.observation(name).decode()


def _action_names(substrate: str, action_set: Any) -> list[str]:
    """The names of the constants that the substrate's config, or the config that it extends, gives its actions."""
    modules = [module for name, module in sys.modules.items() if name.startswith("meltingpot.configs.substrates.")]
    names = {id(value): name.lower() for module in modules for name, value in vars(module).items() if name.isupper()}
    if unnamed := [action for action in action_set if id(action) not in names]:
        raise ValueError(f"{substrate} has no name for the action {unnamed[0]}.")
    return [names[id(action)] for action in action_set]


def _build(settings: Mapping[str, Any], picture: str, changes: Mapping[str, Any], seed: int) -> Any:
    flat = flat_settings(settings)
    flat |= {"simulation.map": picture, "maxEpisodeLengthFrames": str(NEVER), "env_seed": str(seed)}
    _change(flat, "StochasticIntervalEpisodeEnding.minimumFramesPerEpisode", NEVER)
    for key, value in changes.items():
        if not _change(flat, key, value):
            raise ValueError(f"The substrate has no component {key.partition('.')[0]}.")
    return open_level(flat, Path(__file__).with_name("level.lua").read_text())


def _change(flat: dict[str, str], key: str, value: Any) -> int:
    """Sets `Component.argument` in the flat settings, and returns how many components it found."""
    from dmlab2d import settings_helper

    component, _, argument = key.partition(".")
    found = [path for path, name in flat.items() if path.endswith(".component") and name == component]
    for path in found:
        target = f"{path.removesuffix('component')}kwargs.{argument}"
        for old in [name for name in flat if name == target or name.startswith(f"{target}.")]:
            del flat[old]
        flat |= settings_helper.flatten_args({target: value})
    return len(found)
