"""What a run folder says of each of its settings. Only plain files are read, so nothing that it names is loaded."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from jaxmarl_social.core.built_in import GAMES, WRAPPERS
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.settings import dotted, overridden
from jaxmarl_social.envs import as_judged, make, with_options
from jaxmarl_social.envs.base import Env
from jaxmarl_social.storage.files import check_format, read_mapping
from jaxmarl_social.storage.identity import conflicts
from jaxmarl_social.storage.migrations.former_defaults import sharing_in_effect
from jaxmarl_social.storage.migrations.results import upgraded_evaluation
from jaxmarl_social.storage.plugins import rules_key
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.training.sweep import grid

Row = dict[str, Any]
# What makes two runs one setting, beside their length and their code. The rest only says which seeds, and how they
# were kept.
_SETTING_KEYS = ("env", "algo", "evaluation", "curriculum", "stop", "init_from", "sources")


class RunFiles:
    """The files of one folder. Each is read once, however many settings and seeds ask for it."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder, self.summary = folder, folder.summary()

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return self.folder.checkpoints.manifest() or self.folder.part(0).checkpoints.manifest()

    @cached_property
    def code_keys(self) -> dict[str, str]:
        return self.folder.code_keys()

    @cached_property
    def rows(self) -> list[Row]:
        """Until the parts of a run are joined, each has its own."""
        parts = [] if self.summary.get("finished") else sorted(self.folder.parts_path.glob("[0-9]*"))
        return [row for folder in map(RunFolder, parts or [self.folder.path]) for row in folder.rows()]

    @cached_property
    def curves(self) -> dict[int | None, dict[int, list[Row]]]:
        """The rows by setting and by seed."""
        curves: dict[int | None, dict[int, list[Row]]] = {}
        for row in self.rows:
            curves.setdefault(row.get("setting"), {}).setdefault(row["seed"], []).append(row)
        return curves

    @cached_property
    def evaluations(self) -> dict[Path, dict[str, Any] | None]:
        """Those of the weights as they stand, the newest first. A file that cannot be read has None."""
        found: dict[Path, dict[str, Any] | None] = {}
        paths = (self.folder.path / "evaluations").glob("*.json")
        for path in sorted(paths, key=lambda path: path.name.zfill(16), reverse=True):
            if path.is_file() and not path.stat().st_size:  # Its name is claimed, and it is being written.
                continue
            try:
                result = read_mapping(path)
            except ConfigError:
                found[path] = None
                continue
            check_format(result, path)
            if result.get("checkpoint") == self.summary.get("updates") and not self._is_outdated(result):
                found[path] = upgraded_evaluation(result)
        return found

    @cached_property
    def weights_key(self) -> str | None:
        """Of the agents that the summary describes. None if their checkpoint is gone."""
        with contextlib.suppress(ConfigError, KeyError):
            return self.folder.weights_key(self.summary["updates"])
        return None

    def _is_outdated(self, result: Mapping[str, Any]) -> bool:
        """Whether its checkpoint has other weights by now, as when parts that had stopped early go on."""
        return bool(self.weights_key) and result.get("fingerprint", self.weights_key) != self.weights_key


@dataclasses.dataclass(eq=False)
class RunSetting:
    """One folder, or one setting of a sweep."""

    files: RunFiles
    setting: int | None
    config: dict[str, Any]

    @property
    def folder(self) -> RunFolder:
        return self.files.folder

    @property
    def summary(self) -> dict[str, Any]:
        return self.files.summary

    def conflicts(self, other: "RunSetting") -> Iterator[tuple[str, Any, Any]]:
        """What keeps their seeds from pooling."""
        return conflicts(self.settings, other.settings, ignored=())

    @cached_property
    def settings(self) -> dict[str, Any]:
        config, code = self.config, self.files.code_keys
        if "env" in code:
            config = overridden(config, sharing_in_effect(config, self.files.manifest))
        length = {"steps": config["steps"]} if config.get("steps") else {"updates": config["updates"]}
        rules = {"version": self.game.get("version")} | ({"code": code} if code else {})
        return {key: config.get(key) for key in _SETTING_KEYS} | length | rules

    @property
    def learned_seats(self) -> list[int] | None:
        """If fixed opponents held the others."""
        if not (manifest := self.files.manifest):  # Then only the config tells, and only of a game of two.
            taken, final = self.config["algo"].get("opponent_seats") or [1], self.summary.get("final", ())
            two = "self_play/reward_1" in final and "self_play/reward_2" not in final
            return [1 - taken[0]] if two and self.config["algo"].get("opponent") else None
        seats = [seat for agent in manifest["agents"]["agent"] for seat in agent["seats"]]
        return seats if len(seats) < manifest["game"]["seats"] else None

    @cached_property
    def game(self) -> dict[str, Any]:
        """The options of the game on which it is judged, with the `version` and the user's `code` of its rules."""
        changes = dotted(self.config["evaluation"]["env"])
        game = rules_of(self.config["env"], changes, self.reward_wrappers)
        if (version := self.summary.get("game_version", 1)) != 1:
            game["version"] = version
        if code := self.files.code_keys.get("rules"):
            game["code"] = code
        return game

    @property
    def reward_wrappers(self) -> list[str]:
        """Those that change only what learners are paid. The summary knows them where their plug-in is not loaded."""
        known: Any = {name: WRAPPERS[name] for name in WRAPPERS.names()}
        return [*self.summary.get("reward_wrappers", ()), *(name for name in known if known[name].only_rewards)]

    def loaded_game(self) -> Env | None:
        """Only the library's own games and those that the user has registered, as no folder may load another.

        None also if the game's code is not that which the run was trained on.
        """
        options, changes = self.config["env"], self.config["evaluation"]["env"]
        if options.get("name") not in GAMES.listed():
            return None
        wrappers = {
            name: entry for name, entry in (options.get("wrappers") or {}).items() if name not in self.reward_wrappers
        }
        try:
            env = with_options(as_judged(make(**options | {"wrappers": wrappers})), changes)
        except ConfigError:
            return None
        rules = self.summary.get("game_version", 1), self.game.get("code")
        return env if (env.version, rules_key(env)) == rules else None

    def newest(self, part: str, notes: list[str]) -> tuple[Path | None, dict[str, Any]]:
        """The newest evaluation with this part, of the run as it stands and on its own game."""
        for path, result in self.files.evaluations.items():
            if result is None:
                notes.append(f"{path} cannot be read, and is left out.")
            elif result.get(part) and result[part]["as_judged"] and result.get("setting") == self.setting:
                return path, result
        return None, {}


def read_settings(folder: RunFolder) -> Iterator[RunSetting]:
    folder.warn_if_edited()
    config, files = folder.config(), RunFiles(folder)
    if missing := [key for key in ("env", "algo", "evaluation", "updates") if key not in config]:
        raise ConfigError(f"{folder.config_path} is not a run's whole config: it has no {missing[0]}.")
    for setting, values in enumerate(grid(config.get("sweep"))):
        yield RunSetting(files, setting if values else None, overridden(config, values))


def rules_of(env: Mapping[str, Any], changes: Mapping[str, Any], ignored: Sequence[str] = ()) -> dict[str, Any]:
    """The options of `env` as it is judged with `changes`, without the `ignored` wrappers and those of training."""
    game = overridden(env, changes)
    wrappers = game.pop("wrappers", None) or {}
    wrappers = dict.fromkeys(wrappers, True) if isinstance(wrappers, list) else wrappers
    judged_inside = {key.split(".")[1] for key in changes if key.startswith("wrappers.")}
    names = [name for name, options in wrappers.items() if options is not False and name not in ignored]
    names = [name for name in names if name in judged_inside or not _only_for_training(name)]
    return (
        game | {f"wrappers.{name}": wrappers[name] for name in names} | ({"wrappers": names} if len(names) > 1 else {})
    )


def _only_for_training(wrapper: str) -> bool:
    """Whether a game that is judged without it, or with it switched off, is the same game."""
    kind: Any = WRAPPERS[wrapper] if wrapper in WRAPPERS.names() else None
    return bool(kind and (kind.only_rewards or kind.judged_with))
