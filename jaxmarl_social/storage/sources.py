"""The saved runs that a run depends on: the opponents that it keeps in its folder, and the weights it starts from."""

import contextlib
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import derived
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.machines import is_machine
from jaxmarl_social.storage.identity import POSITION, Pin, pin_of
from jaxmarl_social.storage.pretrained import run_path
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.saved_agents import RunSource, SavedRun, player_source


class _Opened(RunSource):
    """One seed of one checkpoint, already read, so that it stays the same player whatever becomes of its folder."""

    saved: Any = derived()

    def open(self) -> SavedRun:
        return self.saved


class Sources:
    """Pins each saved run that a config names. For a run that has begun in `folder`, a name keeps its first meaning."""

    def __init__(self, folder: RunFolder | None = None) -> None:
        self.folder, self.stored = folder, folder.config() if folder else {}
        pins = self.stored.get("sources") or {}
        self._origin: Pin | None = pins.get("init_from")
        self._opponents: list[Pin] = list(pins.get("opponents", ()))
        self._opened: dict[str, SavedRun] = {}  # the opponents, by fingerprint

    def to_config(self) -> dict[str, Any] | None:
        pinned = self._origin or self._opponents
        return {"init_from": self._origin, "opponents": list(self._opponents)} if pinned else None

    def opponent(self, env: Env, entry: Any) -> Any:
        """An entry as `player_source` reads it, as an option of the type `Opponent`."""
        if (
            isinstance(entry, Agent | RunSource)
            or is_machine(entry)
            or (isinstance(entry, str) and entry in env.strategies)
        ):
            return entry
        if not (pin := pin_of(entry, self._opponents)):
            if not isinstance(source := player_source(entry, env), RunSource):
                return source
            run = source.open()
            found = _pin(entry, run, run.seeds[0] if source.seed is None else source.seed)
            if not (pin := pin_of(found, self._opponents)):  # It may be another spelling of a known one.
                self._opponents.append(pin := found)
                self._opened[pin["fingerprint"]] = run
        asked = entry if isinstance(entry, Mapping) else {}
        return _Opened.from_config({**asked, **{key: pin[key] for key in POSITION}}).bound_to(saved=self._open(pin))

    def keep_opponents(self, folder: RunFolder) -> None:
        """Copy each saved opponent into `folder`, as a run of one seed that holds only its agents."""
        for pin in self._opponents:
            if not (copy := folder.opponent(pin["fingerprint"])).checkpoints.updates():
                self._open(pin).copy_seed(pin["seed"], copy)

    def pin_origin(self, init_from: str) -> str:
        """Returns its absolute path. The weights of a run that has begun are not read until a job needs them."""
        with within("init_from"):
            path, named = str(run_path(init_from).resolve()), self._origin and self._origin["named"]["run"]
            if path not in (self.stored.get("init_from"), named):
                self._origin = _pin(path, SavedRun(path), None)
        return path

    def origin(self, init_from: str) -> SavedRun:
        with within("init_from"):
            return _as_pinned(self._origin["run"], self._origin) if self._origin else SavedRun(init_from)

    def _open(self, pin: Pin) -> SavedRun:
        if (fingerprint := pin["fingerprint"]) not in self._opened:
            copy = self.folder and self.folder.opponent(fingerprint)
            if not (copy and copy.checkpoints.updates()):
                self._opened[fingerprint] = _as_pinned(pin["run"], pin)
            else:
                self._opened[fingerprint] = _as_pinned(copy.path, pin)
                _warn_if_replaced(pin)
        return self._opened[fingerprint]


def _pin(entry: Any, run: SavedRun, seed: int | None) -> Pin:
    asked = entry if isinstance(entry, Mapping) else {"run": str(entry)}
    position = dict(zip(POSITION, (str(run.path), seed, run.update, asked.get("setting")), strict=True))
    named = {key: asked[key] for key in POSITION if asked.get(key) is not None}
    return position | {"named": named, "fingerprint": run.fingerprint(seed)}


def _as_pinned(path: str | Path, pin: Pin) -> SavedRun:
    run = SavedRun(path, pin["checkpoint"], pin["setting"])
    if run.fingerprint(pin["seed"]) != pin["fingerprint"]:
        raise ConfigError(f"{path} no longer holds the weights that this run began with. Name the folder that does.")
    return run


def _warn_if_replaced(pin: Pin) -> None:
    with contextlib.suppress(ConfigError):
        if SavedRun(pin["run"], pin["checkpoint"], pin["setting"]).fingerprint(pin["seed"]) != pin["fingerprint"]:
            warnings.warn(f"{pin['run']} now holds other weights. The run keeps its own opponent.", stacklevel=2)
