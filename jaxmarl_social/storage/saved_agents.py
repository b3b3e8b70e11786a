"""Agents in checkpoints: how they are stored, and opening them with nothing but the run's folder."""

import contextlib
import copy
import json
import os
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import jax
import numpy as np
from flax.traverse_util import unflatten_dict

from jaxmarl_social.agents.base import Agent, Policy, seated
from jaxmarl_social.agents.bystander import as_bystander
from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError, unknown
from jaxmarl_social.core.options import static
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.core.registering import adopt_imported_module
from jaxmarl_social.core.registry import built_in_name, is_only_built_in
from jaxmarl_social.core.settings import overridden
from jaxmarl_social.core.typed_files import read_typed
from jaxmarl_social.envs import as_judged, build_env, with_options
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.machines import is_machine, strategy_names
from jaxmarl_social.envs.wrappers.mechanism import mechanisms_of
from jaxmarl_social.learners.opponents import Opponent
from jaxmarl_social.storage.array_files import Arrays
from jaxmarl_social.storage.checkpoints import fingerprint
from jaxmarl_social.storage.compatibility import (
    added_columns,
    as_known,
    check_game,
    describe_game,
    same_roles,
    spaces_of,
    unknown_mechanisms,
)
from jaxmarl_social.storage.files import as_yaml, write_yaml
from jaxmarl_social.storage.identity import ADJUSTABLE
from jaxmarl_social.storage.migrations.configs import config_of, upgraded_manifest
from jaxmarl_social.storage.named_arrays import build_params, describe_params, named_arrays
from jaxmarl_social.storage.plugins import code_key, rules_key
from jaxmarl_social.storage.pretrained import run_path
from jaxmarl_social.storage.run_folder import RunFolder, trusted
from jaxmarl_social.storage.run_request import check_same_classes, missing_class, users_names
from jaxmarl_social.training.sweep import grid, run_label, setting_name


def store_agents(roles: Mapping[str, Sequence[Agent]]) -> tuple[dict[str, Any], Arrays]:
    """Agents whose params have a leading axis of runs, as plain data and named arrays."""
    described = {role: list(map(_describe_agent, agents)) for role, agents in roles.items()}
    return described, named_arrays({role: [agent.params for agent in agents] for role, agents in roles.items()})


def _describe_agent(agent: Agent) -> dict[str, Any]:
    try:
        policy = json.loads(json.dumps(agent.policy.to_config()))
    except TypeError:
        problem = f"an option of {type(agent.policy).__name__} depends on the state, or is not plain data."
        raise ConfigError(f"{problem} Move it into the params.") from None
    described = {"seats": list(agent.seats), "policy": policy, "params": describe_params(agent.params)}
    if names := users_names(agent.policy):
        described |= {"users_names": names, "code": code_key(agent.policy)}
    return described


def _with_built_in_names(config: Any, users: Sequence[str]) -> Any:
    """Each name that was not the user's stays the built-in class, whatever has been registered since."""
    if isinstance(config, list):
        return [_with_built_in_names(entry, users) for entry in config]
    if not isinstance(config, Mapping):
        return config
    config = {key: _with_built_in_names(entry, users) for key, entry in config.items()}
    if isinstance(name := config.get("name"), str) and name not in users:
        config["name"] = built_in_name(name)
    return config


def judged_game(config: dict[str, Any]) -> Env:
    """The game that a stored run is judged on: its own, with its overrides for evaluation."""
    return with_options(as_judged(build_env(**trusted(config)["env"])), config["evaluation"]["env"])


class SavedRun:
    """One checkpoint of a run folder; by default the newest that is not damaged. `path` may be a checkpoint's own.

    A sweep's runs are opened one `setting` at a time, whose values `config` then holds.
    """

    def __init__(self, path: str | os.PathLike, checkpoint: int | None = None, setting: int | None = None) -> None:
        folder = RunFolder(run_path(path))
        if folder.path.parent.name == "checkpoints" and folder.path.name.isdecimal():
            if checkpoint not in (None, int(folder.path.name)):
                raise ConfigError(f"is {checkpoint}, but {path} names another. Give one of the two.", "checkpoint")
            checkpoint = int(folder.path.name)
            folder = RunFolder(folder.path.parent.parent)
        folder.warn_if_edited()
        if checkpoint is None:
            self.checkpoint, self._arrays = folder.checkpoints.newest(lambda found: found.read("agents"))
        else:
            self.checkpoint = folder.checkpoints.at(checkpoint)
            self._arrays = self.checkpoint.read("agents")
        self._manifest, self.update = self.checkpoint.manifest, self.checkpoint.update
        made_with = {key: x for key, x in (config_of(self._manifest) or {}).items() if key not in ADJUSTABLE}
        self.path, self.config = folder.path, folder.config() | made_with
        self.sweep = self.config.get("sweep")
        self._choose(setting)

    def at_setting(self, setting: int | None) -> "SavedRun":
        view = copy.copy(self)
        view._choose(setting)
        return view

    @cached_property
    def finite(self) -> list[int]:
        return [
            seed for seed in self.rows if run_label(seed, self.setting) not in self._manifest["progress"]["diverged"]
        ]

    @property
    def seeds(self) -> list[int]:
        """The seeds that stayed finite. It is an error if there are none."""
        if not self.finite:
            raise ConfigError(f"every seed of {self} turned non-finite.")
        return self.finite

    def __str__(self) -> str:
        values = "" if self.setting is None else setting_name(grid(self.sweep)[self.setting])
        return f"{self.path} at setting {self.setting} ({values})" if values else str(self.path)

    def fingerprint(self, seed: int | None = None) -> str:
        """A hash of one seed's agents, or of the whole checkpoint's. A copy has the same one."""
        if seed is None:
            return self.checkpoint.fingerprint
        return fingerprint(self._manifest["agents"], take(self._arrays, self._row(seed)))

    def copy_seed(self, seed: int, folder: RunFolder) -> None:
        """Make `folder` a run from which that seed's agents open, and no others."""
        rows = [self._row(seed)]
        one_run = {key: [self._manifest[key][rows[0]]] for key in self._manifest.keys() & {"seeds", "settings"}}
        config = config_of(self._manifest) or self.config
        manifest = self._manifest | one_run | {"config": as_yaml(config)}  # The copy has the newest format.
        write_yaml(folder.config_path, config)
        folder.checkpoints.write(self.update, {"agents": take(self._arrays, np.array(rows))}, manifest)

    def _row(self, seed: int) -> int:
        if seed not in self.rows:
            raise ConfigError(f"{self.path} has no seed {seed}; its seeds are {list(self.rows)}.")
        if run_label(seed, self.setting) in self._manifest["progress"]["diverged"] and self.seeds:
            raise ConfigError(f"seed {seed} of {self} turned non-finite.")
        return self.rows[seed]

    def _choose(self, setting: int | None) -> None:
        for cached in ("rows", "finite", "game"):
            vars(self).pop(cached, None)
        self.setting = 0 if self.sweep and len(grid(self.sweep)) == 1 and setting is None else setting
        if self.setting is not None:
            if not (self.sweep and 0 <= self.setting < len(grid(self.sweep))):
                raise ConfigError(f"{self.path} has no setting {setting}. {self._settings()}", "setting")
            self.config = overridden(self.config, grid(self.sweep)[self.setting])
            if "by_setting" in self._manifest:
                self._manifest = self._manifest | self._manifest["by_setting"][self.setting]

    @cached_property
    def rows(self) -> dict[int, int]:
        """For each seed, where the checkpoint's arrays hold it."""
        if self.sweep and self.setting is None:
            raise ConfigError(f"{self.path} needs a setting, as in setting=0. {self._settings()}")
        seeds = self._manifest["seeds"]
        settings = self._manifest.get("settings", [None] * len(seeds))
        return {seed: row for row, seed in enumerate(seeds) if settings[row] == self.setting}

    def _settings(self) -> str:
        listed = "; ".join(f"{index} is {setting_name(values)}" for index, values in enumerate(grid(self.sweep)))
        return f"It is a sweep, in which {listed}." if self.sweep else "It is not a sweep."

    @property
    def opponents(self) -> list[dict[str, Any]]:
        """The `seats`, `members` and `weights` of the fixed opponents that it was trained against."""
        return upgraded_manifest(self._manifest, self.config)["opponents"]

    @property
    def shares_weights(self) -> bool:
        """Whether one set of weights learned every seat."""
        return len(self._manifest["agents"]["agent"][0]["seats"]) == self._manifest["game"]["seats"]

    @property
    def greedy(self) -> bool:
        """Whether the run is judged on its likeliest actions."""
        return self.config["evaluation"]["greedy"]

    def env(self) -> Env:
        """The game on which it is judged, as today's code builds it."""
        env, trained = judged_game(self.config), self.code_keys.get("rules")
        check_same_classes(RunFolder(self.path), env)
        if trained and trained.rpartition("+")[2] != rules_key(env):
            warnings.warn(f"the code of the game has changed since {self.path} was trained on it.", stacklevel=2)
        elif (trained := self.code_keys.get("env")) and mechanisms_of(env):
            today = code_key(build_env(**self.config["env"]))
            if trained.rpartition("+")[2] != today:
                warnings.warn(f"the code of the mechanism has changed since {self.path} was trained.", stacklevel=2)
        return env

    @cached_property
    def code_keys(self) -> dict[str, str]:
        return RunFolder(self.path).code_keys()

    @cached_property
    def game(self) -> dict[str, Any]:
        """The game that it was trained on, as `describe_game` gives it."""
        game = self._manifest["game"]
        if "columns" in game:
            return game
        if not self.config["env"].get("wrappers"):  # Before format 4, only the config tells.
            return game | {"columns": {}}
        with contextlib.suppress(ConfigError), warnings.catch_warnings(action="ignore"):  # It may need a plug-in.
            return game | {"columns": added_columns(build_env(**trusted(self.config)["env"]))}
        return game

    def check_fits(self, env: Env) -> None:
        """Refuse a game in which the saved weights cannot play."""
        for entry in self._manifest["agents"]["agent"]:
            check_game(self.game, as_known(self.game, env), self.path, self._policy(entry))

    def _policy(self, entry: Mapping[str, Any]) -> Policy:
        """The policy of one of the manifest's agents, as today's code builds it."""
        users = entry.get("users_names", [])
        for name in users:
            if is_only_built_in(name):
                raise missing_class(self.path, name)
            adopt_imported_module(name)
        policy = Policy.from_config(_with_built_in_names(entry["policy"], users))
        if users and entry["code"] != code_key(policy):
            warnings.warn(f"the code of {', '.join(users)} has changed since {self.path} was trained.", stacklevel=1)
        return policy

    def agents(self, seed: int, role: str = "agent", env: Env | None = None) -> list[Agent]:
        """The agents that `seed` learned, in the seats where they were trained, or in the same roles of `env`."""
        row = self._row(seed)
        if role not in self._manifest["agents"]:
            raise ConfigError(unknown("role", role, self._manifest["agents"]))
        if env is not None:
            self.check_fits(env)
        arrays, trained = take(self._arrays, row), self._manifest["game"]
        game = trained if env is None else describe_game(as_known(trained, env))
        agents = [
            Agent(
                policy=self._policy(entry).fitted_to(*spaces_of(game)),
                seats=same_roles(entry["seats"], trained, game),
                params=build_params(entry["params"], arrays, f"{role}.{index}")
                if "params" in entry
                else unflatten_dict(arrays, sep=".")[role][str(index)],  # Older checkpoints hold only nested dicts.
            )
            for index, entry in enumerate(self._manifest["agents"][role])
        ]
        return agents if env is None else [as_bystander(x, env, unknown_mechanisms(trained, env)) for x in agents]

    def agent(
        self,
        seed: int | None = None,
        seats: Sequence[int] | None = None,
        role: str = "agent",
        seat: int | None = None,
        env: Env | None = None,
    ) -> Agent:
        """As `load_agent`. With `seat`, the weights that were trained there play all of `seats`."""
        seed = self.seeds[0] if seed is None else seed
        agents, count = self.agents(seed, role, env), env.num_agents if env else self._manifest["game"]["seats"]
        if seat is not None and not (agents := [agent for agent in agents if seat in agent.seats]):
            raise ConfigError(f"{self.path} trained no weights in seat {seat}.")
        if not set(seats := range(count) if seats is None else seats) <= set(range(count)):
            raise ConfigError(f"its game has the seats 0 to {count - 1}, not {list(seats)}.", "seats")
        return seated(agents, seats)


def load_agent(
    run: str | os.PathLike,
    seed: int | None = None,
    seats: Sequence[int] | None = None,
    *,
    checkpoint: int | None = None,
    role: str = "agent",
    env: Env | None = None,
    setting: int | None = None,
) -> Agent:
    """Returns an agent that a run saved. If the run used a policy or a network of yours, import that class first.

    Args:
        run: A run folder, a result, or a pretrained name such as "pretrained/coin_aa".
        seed: One of the run's seeds. By default it is the first that stayed finite.
        seats: The seats to play, by default all. Each is played by the weights that were trained in it, or else by the
            first set of weights.
        checkpoint: The update of a kept checkpoint, by default the newest.
        role: Which saved network to open. "best_response" is NFSP's other network.
        env: The game that it is to play, if that has another number of seats. A game that does not fit is refused.
        setting: The number of a sweep's setting.
    """
    return jax.device_put(SavedRun(run, checkpoint, setting).agent(seed, seats, role, env=env))


class RunSource(Component, Opponent):
    """Players from a run folder.

    Attributes:
        seed: only this seed.
        checkpoint: the update of a kept checkpoint; by default the newest.
        seat: the weights that were trained in this seat play every seat.
        setting: of a sweep.
    """

    run: str = static()
    seed: int | None = static(None)
    checkpoint: int | None = static(None, at_least=0)
    seat: int | None = static(None, at_least=0)
    setting: int | None = static(None, at_least=0)

    def open(self) -> SavedRun:
        return SavedRun(self.run, self.checkpoint, self.setting)

    def agent(self, env: Env) -> Agent:
        return self.open().agent(self.seed, seat=self.seat, env=env)


def player_source(entry: Any, env: Env | None) -> str | Mapping[str, Any] | RunSource:
    """What a config means by a player: a strategy of `env`, by name, as a mapping or in a YAML file, or a run folder.

    A folder is given as its path, the path of one of its checkpoints, or a mapping of `RunSource`'s options.
    Without `env`, any name that is not a folder is taken for a strategy.
    """
    if not isinstance(entry, str | os.PathLike):
        return entry if is_machine(entry) else RunSource.from_config(entry)
    if env is not None and isinstance(entry, str) and entry in env.strategies:
        return str(entry)
    path = local_path(entry)
    if path.suffix.lower() in (".yaml", ".yml") and not path.is_dir():
        return read_typed(path)
    if path.exists() or not isinstance(entry, str) or "/" in entry:
        return RunSource(run=str(path))
    if env is None or entry in strategy_names(env):
        return entry
    raise ConfigError(f"{unknown('strategy', entry, strategy_names(env))} Nor is there a folder of that name.")
