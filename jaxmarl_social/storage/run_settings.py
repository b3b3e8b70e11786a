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
from jaxmarl_social.envs import as_judged, build_env, with_options
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.wrappers.mechanism import without_mechanisms
from jaxmarl_social.learners.methods import is_mechanism
from jaxmarl_social.storage.files import check_format, read_mapping
from jaxmarl_social.storage.identity import conflicts
from jaxmarl_social.storage.migrations.configs import upgraded_manifest
from jaxmarl_social.storage.migrations.former_defaults import sharing_in_effect
from jaxmarl_social.storage.migrations.results import (
    is_of_other_rules,
    learned_by_former_rule,
    learners_figures,
    learners_final,
    upgraded_evaluation,
)
from jaxmarl_social.storage.plugins import rules_key
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.saved_agents import SavedRun
from jaxmarl_social.training.sweep import grid

Row = dict[str, Any]
# What makes two runs one setting, beside their length and their code. The other keys only say which seeds were
# trained, and how they were stored.
_SETTING_KEYS = ("env", "algo", "evaluation", "curriculum", "stop", "init_from", "sources")


class RunFiles:
    """The files of one folder. Each is read once, however many settings and seeds ask for it."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder, self._stored_summary = folder, folder.summary()

    @cached_property
    def summary(self) -> dict[str, Any]:
        summary = self._stored_summary
        if summary.get("format", 3) < 3 and summary.get("final") and self.learned_seats:
            return summary | {"final": learners_final(summary["final"], self.learned_seats)}
        return summary

    @cached_property
    def learned_seats(self) -> list[int] | None:
        """The seats of its learners, if fixed opponents held the others."""
        if not self.manifest:  # Then only the config tells, and only of a game of two.
            algo, final = self.folder.config().get("algo", {}), self._stored_summary.get("final", ())
            has_two_seats = "self_play/reward_1" in final and "self_play/reward_2" not in final
            return [1 - (algo.get("opponent_seats") or [1])[0]] if has_two_seats and algo.get("opponent") else None
        seats = [seat for agent in self.manifest["agents"]["agent"] for seat in agent["seats"]]
        return seats if len(seats) < self.manifest["game"]["seats"] else None

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return self.folder.manifest()

    @cached_property
    def code_keys(self) -> dict[str, str]:
        return self.folder.code_keys()

    @cached_property
    def rows(self) -> list[Row]:
        """Until the parts of a run are joined, each has its own."""
        parts = [] if self.summary.get("finished") else sorted(self.folder.parts_path.glob("[0-9]*"))
        rows = [row for folder in map(RunFolder, parts or [self.folder.path]) for row in folder.rows()]
        return [learners_figures(row, self.learned_seats) for row in rows] if self.learned_seats else rows

    @cached_property
    def curves(self) -> dict[int | None, dict[int, list[Row]]]:
        """The rows by setting and by seed."""
        curves: dict[int | None, dict[int, list[Row]]] = {}
        for row in self.rows:
            curves.setdefault(row.get("setting"), {}).setdefault(row["seed"], []).append(row)
        return curves

    @cached_property
    def evaluations(self) -> dict[Path, dict[str, Any] | None]:
        """The evaluations of its present weights, the newest first. A file that cannot be read has None."""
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
        """The key of the agents that the summary describes. None if their checkpoint is gone."""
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
        """The differences that keep their seeds from pooling."""
        return conflicts(self.settings, other.settings, ignored=())

    @cached_property
    def settings(self) -> dict[str, Any]:
        config, code = self.config, self.files.code_keys
        if "env" in code:
            config = overridden(config, sharing_in_effect(config, self.files.manifest))
        length = {"steps": config["steps"]} if config.get("steps") else {"updates": config["updates"]}
        rules = {"version": self.game.get("version")} | ({"code": code} if code else {})
        if earlier := self.summary.get("earlier_rules"):
            rules["earlier_rules"] = earlier
        return {key: config.get(key) for key in _SETTING_KEYS} | length | rules

    @property
    def learned_seats(self) -> list[int] | None:
        return self.files.learned_seats

    @cached_property
    def opponents(self) -> list[str]:
        """The fixed players that it was trained against, in words."""
        if not (self.learned_seats and (manifest := self.files.manifest)):
            return [_player_name(self.config["algo"]["opponent"])] if self.learned_seats else []
        if self.setting is not None and "by_setting" in manifest:
            manifest = manifest | manifest["by_setting"][self.setting]
        seated = upgraded_manifest(manifest, self.config)["opponents"]
        return [_player_name(member) for entry in seated for member in entry["members"]] or ["a fixed opponent"]

    @property
    def learned_by_former_rule(self) -> bool:
        """Whether the same config learns otherwise today."""
        return learned_by_former_rule(self.config, self.files.manifest)

    @property
    def curves(self) -> dict[int, list[Row]]:
        """The rows of each seed."""
        return self.files.curves.get(self.setting, {})

    @cached_property
    def positions(self) -> dict[int, int]:
        """For each seed, its place in the lists of the summary."""
        seeds = self.summary.get("seeds") or sorted(self.curves)
        settings = self.summary.get("settings") or [self.setting] * len(seeds)
        return {seed: position for position, seed in enumerate(seeds) if settings[position] == self.setting}

    def final(self, seed: int) -> dict[str, float | None]:
        position = self.positions[seed]
        return {name: values[position] for name, values in self.summary["final"].items()}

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
        """The wrappers that change only learners' rewards. The summary names those whose plug-in may not be loaded."""
        known: Any = {name: WRAPPERS[name] for name in WRAPPERS.names()}
        return [*self.summary.get("reward_wrappers", ()), *(name for name in known if known[name].only_rewards)]

    def loaded_game(self) -> Env | None:
        """Its game without mechanisms, if that is built in or registered by the user, as no folder may load another.

        None also if the game's code is not that which the run was trained on.
        """
        options, changes = self.config["env"], self.config["evaluation"]["env"]
        if options.get("name") not in GAMES or options["name"] in GAMES.adapters:
            return None
        wrappers = {
            name: entry for name, entry in (options.get("wrappers") or {}).items() if name not in self.reward_wrappers
        }
        try:
            env = with_options(as_judged(build_env(**options | {"wrappers": wrappers})), changes)
            env = without_mechanisms(env)
        except ConfigError:
            return None
        rules = self.game.get("version", 1), self.game.get("code")
        return env if (env.version, rules_key(env)) == rules else None

    def has_other_rules_than(self, result: Mapping[str, Any]) -> bool:
        """Whether the game had changed by the time of an evaluation or a tournament."""
        return is_of_other_rules(result, self.game.get("version", 1), self.game.get("code", "").rpartition("+")[2])

    def newest(self, part: str) -> tuple[dict[str, Any], list[str]]:
        """The newest evaluation with this part, of the run as it stands on its own game, and why any was left out."""
        notes = []
        for path, result in self.files.evaluations.items():
            if result is None:
                notes.append(f"{path} cannot be read, and is left out.")
            elif result.get(part) and result[part]["as_judged"] and result.get("setting") == self.setting:
                if not self.has_other_rules_than(result):
                    return result, notes
                notes.append(f"{path} was played on another version of the run's game, and is left out.")
        return {}, notes

    def is_origin(self, origin: Mapping[str, Any]) -> bool:
        """Whether a tournament's member was one of its seeds as they stand. A run that has moved is known by name."""
        path, here = Path(origin["run"]), self.folder.path
        has_moved = path.name == here.name and not (path.is_absolute() and path.exists())
        judged = self.summary.get("updates"), self.setting, bool(self.config["evaluation"].get("greedy"))
        if not (path == here or has_moved) or (origin["checkpoint"], origin.get("setting"), origin["greedy"]) != judged:
            return False
        # Only its place tells if its checkpoints were removed, or if the tournament recorded no weights.
        if "fingerprint" not in origin or not (saved := self._saved):
            return True
        return origin["seed"] in saved.finite and saved.fingerprint(origin["seed"]) == origin["fingerprint"]

    @cached_property
    def _saved(self) -> SavedRun | None:
        with contextlib.suppress(ConfigError):
            return SavedRun(self.folder.path, self.summary["updates"], self.setting)
        return None


def _player_name(member: Any) -> str:
    return str(member.get("run", member) if isinstance(member, Mapping) else member)


def read_settings(folder: RunFolder) -> Iterator[RunSetting]:
    folder.warn_if_edited()
    config, files = folder.config(), RunFiles(folder)
    if missing := [key for key in ("env", "algo", "evaluation", "updates") if key not in config]:
        raise ConfigError(f"{folder.config_path} is not a run's whole config: it has no {missing[0]}.")
    for setting, values in enumerate(grid(config.get("sweep"))):
        yield RunSetting(files, setting if values else None, overridden(config, values))


def rules_of(env: Mapping[str, Any], changes: Mapping[str, Any], ignored: Sequence[str] = ()) -> dict[str, Any]:
    """The options of `env` as it is judged with `changes`, without the `ignored` wrappers and those of a method."""
    game = overridden(env, changes)
    wrappers = game.pop("wrappers", None) or {}
    wrappers = dict.fromkeys(wrappers, True) if isinstance(wrappers, list) else wrappers
    judged_inside = {key.split(".")[1] for key in changes if key.startswith("wrappers.")}
    names = [name for name, options in wrappers.items() if options is not False and name not in ignored]
    names = [name for name in names if name in judged_inside or not _only_for_training(name)]
    names = [name for name in names if name in judged_inside or not is_mechanism(name)]
    return (
        game | {f"wrappers.{name}": wrappers[name] for name in names} | ({"wrappers": names} if len(names) > 1 else {})
    )


def _only_for_training(wrapper: str) -> bool:
    """Whether a game that is judged without it, or with it switched off, is the same game."""
    kind: Any = WRAPPERS[wrapper] if wrapper in WRAPPERS.names() else None
    return bool(kind and (kind.only_rewards or kind.judged_with))
