"""The games and the methods of a comparison, from what the user wrote to arguments of the train command."""

import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from omegaconf import OmegaConf

from jaxmarl_social.cli.arguments import CONFIGS, came_later, choices, is_built_in
from jaxmarl_social.cli.own_configs import read_own
from jaxmarl_social.core.built_in import ALGORITHMS, GAMES, WRAPPERS
from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.core.settings import overlap
from jaxmarl_social.jobs.configs import RunConfig

_FILES = (".yaml", ".yml")
_MOST_ENTRIES = 200  # games, and methods


class Method(NamedTuple):
    learner: str = "ppo"  # a built-in file of `algo/` or a registered learner, whose tuned defaults it takes
    values: Mapping[str, Any] = {}  # what differs from that, by dotted key
    space: Sequence[Any] = ()  # changes to its search space, of which the later win

    def then(self, other: "Method") -> "Method":
        """With the values of `other` above its own."""
        kept = {key: x for key, x in self.values.items() if not any(_replaces(new, key) for new in other.values)}
        return self._replace(values=kept | dict(other.values), space=(*self.space, *other.space))

    @property
    def wrappers(self) -> list[str]:
        return list(dict.fromkeys(key.split(".")[2] for key in self.values if key.startswith("env.wrappers.")))


def read_games(games: Any) -> dict[str, dict[str, Any]]:
    """By label, the dotted keys that choose each."""
    found = {}
    with within("games"):
        for label, entry in _labelled(games, "'games=[ipd,stag_hunt]'").items():
            options = {"name": entry} if isinstance(entry, str) else {"name": label, **entry}
            GAMES.check(options["name"])
            found[label] = {"env": options.pop("name"), **game_values(options)}
    return found


def game_values(options: Mapping[str, Any]) -> dict[str, Any]:
    """Each wrapper has a key of its own, so that a method's join the game's."""
    values = {f"env.{key}": value for key, value in options.items() if key != "wrappers"}
    wrappers = options.get("wrappers") or {}
    wrappers = [wrappers] if isinstance(wrappers, str) else wrappers
    if isinstance(wrappers, list) and all(isinstance(name, str) for name in wrappers):
        wrappers = dict.fromkeys(wrappers, True)
    with within("wrappers"):
        if not isinstance(wrappers, Mapping):
            raise ConfigError(f"must be a list of names, or a mapping from names to options, got {wrappers!r}.")
        for name in wrappers:
            WRAPPERS.check(name)
    return values | flattened(wrappers, "env.wrappers.")


def flattened(options: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """A group is changed key by key, unless it names its kind."""
    values: dict[str, Any] = {}
    for key, value in options.items():
        is_group = isinstance(value, Mapping) and value and "name" not in value
        values |= flattened(value, f"{prefix}{key}.") if is_group else {f"{prefix}{key}": value}
    return values


def read_methods(methods: Any, config_dir: Path | None) -> dict[str, Method]:
    found, reader = {}, _Reader(config_dir)
    with within("methods"):
        for label, entry in _labelled(methods, "'methods=[ppo,aa,mine.yaml]'").items():
            if isinstance(entry, str):
                found[label] = reader.named(entry)
                continue
            with within(label):
                by_label = entry.keys().isdisjoint(("name", "algo", "defaults")) and label in reader.names()
                found[label] = reader.written({"name": label, **entry} if by_label else entry)
    return found


def _labelled(entries: Any, example: str) -> dict[str, Any]:
    """From one entry, a list, or a mapping from labels. An entry without a label is called by its name or its file."""
    found: dict[str, Any] = {}
    for label, entry in _pairs(entries):
        entry = str(entry) if isinstance(entry, Path) else label if entry is None else entry
        name = entry.get("name") if isinstance(entry, Mapping) else entry
        if not entry or not isinstance(entry, str | Mapping) or not (label or isinstance(name, str)):
            raise ConfigError(f"must be names or mappings of options, as in {example}, got {entry!r}.")
        label = label or (Path(str(name)).stem if str(name).endswith(_FILES) else str(name))
        if label in found:
            raise ConfigError(f"has '{label}' twice. Give each a label, as in {{first:...,second:...}}.")
        found[label] = entry
        if len(found) > _MOST_ENTRIES:
            raise ConfigError(f"may list at most {_MOST_ENTRIES}.")
    if not found:
        raise ConfigError(f"must list at least one, as in {example}.")
    return found


def _pairs(entries: Any) -> Iterator[tuple[str | None, Any]]:
    for entry in entries if isinstance(entries, list | tuple) else [entries]:
        if isinstance(entry, Mapping) and "name" not in entry:
            yield from ((str(label), own) for label, own in entry.items())
        else:
            yield None, entry


class _Reader:
    """A method is reduced to a built-in learner and changes to it, so that it has that learner's tuned defaults."""

    def __init__(self, config_dir: Path | None) -> None:
        self.config_dir, self._open = config_dir, list[Path]()

    def names(self) -> list[str]:
        return [*choices("algo", self.config_dir), *ALGORITHMS.names()]

    def named(self, name: str) -> Method:
        """A file that another builds on is first looked for beside that one."""
        folder = self._open[-1].parent if self._open else Path()
        if name.endswith(_FILES):
            return self._file(folder / local_path(name))
        group, _, stem = name.strip("/").rpartition("/")
        beside = [own for suffix in _FILES if (own := folder / f"{name}{suffix}").is_file()]
        # No hook can have been registered before JAX is loaded.
        is_hook = "jax" in sys.modules and name in _own_hooks()
        if is_hook and name in choices("algo"):
            warnings.warn(f"the method {name} is your hook of that name, and not the built-in learner.", stacklevel=2)
            return _own_hooks()[name]
        gives_way = came_later("algo", stem) and self._open and beside
        if group in ("", "algo") and is_built_in("algo", stem, self.config_dir) and not gives_way:
            return Method(stem)
        if self._open and (others := [own for own in beside if own.resolve() not in self._open]):
            return self._file(others[0])
        files = choices("algo", self.config_dir) if group in ("", "algo") else {}
        if stem in files and files[stem].resolve() not in self._open and not files[stem].is_relative_to(CONFIGS):
            return self._file(files[stem])
        if name in ALGORITHMS.names():
            return Method(name)
        if group in ("", "exp") and stem in (experiments := choices("exp", self.config_dir)):
            return self._file(experiments[stem])
        if name in (hooks := _own_hooks()):
            return hooks[name]
        hint = f"Write {beside[0]} for that file." if beside else "Your own needs --plugin FILE, or a .yaml file."
        raise ConfigError(f"{unknown('method', name, {*self.names(), *hooks})} {hint}")

    def written(self, content: Mapping[str, Any]) -> Method:
        """The options of a learner, or a run's keys with the learner under `algo`."""
        content = {str(key): value for key, value in content.items()}
        method, algo = self._bases(content.pop("defaults", [])), content.pop("algo", {})
        space = [content.pop("space")] if "space" in content else []
        run = {key: content.pop(key) for key in list(content) if key.partition(".")[0] in _RUN_KEYS}
        if not isinstance(algo, str | Mapping):
            raise ConfigError(f"must be a learner's name or a mapping of its options, got {algo!r}.", "algo")
        options = {key.removeprefix("algo."): x for key, x in content.items()}
        options |= {"name": algo} if isinstance(algo, str) else algo
        space += [options.pop("space")] if "space" in options else []
        values = game_values({"wrappers": options.pop("wrappers", None)}) | self._run_values(run)
        if "name" in options:
            with within("name"):
                if not isinstance(name := options.pop("name"), str):
                    raise ConfigError(f"must be a learner's name, got {name!r}.")
                # Beside a file that it builds on, a learner's name is only its kind.
                if method and name in ALGORITHMS.names():
                    values["algo.name"] = name
                else:
                    method = self.named(name).then(method or Method())
        return (method or Method()).then(Method(values=values | flattened(options, "algo."), space=space))

    def _file(self, path: Path) -> Method:
        if not path.is_file():
            raise ConfigError(f"there is no file {path}.")
        if path.resolve().parent == CONFIGS / "algo":
            return Method(path.stem)
        if path.resolve() in self._open:
            raise ConfigError(f"{path} builds on itself.")
        content = OmegaConf.to_container(read_own(path)[0])
        if not content:
            raise ConfigError(f"{path} is empty.")
        self._open.append(path.resolve())
        try:
            return self.written(content)  # type: ignore[arg-type]
        except ConfigError as error:
            raise ConfigError(f"in {path}, {error}") from None
        finally:
            self._open.pop()

    def _bases(self, defaults: Any) -> Method | None:
        """Hydra's list of the files that one builds on: `aa`, `/algo/aa` or `override /algo: aa`."""
        method = None
        with within("defaults"):
            for entry in defaults if isinstance(defaults, list) else [defaults]:
                if isinstance(entry, Mapping) and len(entry) == 1:
                    ((group, choice),) = entry.items()
                    entry = f"{str(group).split()[-1].partition('@')[0]}/{choice}"
                if not isinstance(entry, str):
                    raise ConfigError(f"must list the files that it builds on, as in [aa, _self_], got {entry!r}.")
                if entry != "_self_":
                    base = self.named(entry.partition("@")[0])
                    learner = base.learner if method is None or base.learner != Method().learner else method.learner
                    method = (method or Method()).then(base)._replace(learner=learner)
        return method

    def _run_values(self, run: Mapping[str, Any]) -> dict[str, Any]:
        """A method may bring wrappers, and say how its agents act. The game and the budget are the same for all."""
        values, run = {}, dict(run)
        if isinstance(env := run.get("env"), Mapping):
            values, run["env"] = game_values({"wrappers": env.get("wrappers")}), {**env, "wrappers": {}}
        left_out = []
        for key, value in _dotted_keys(run):
            if key == "env.wrappers":
                values |= game_values({"wrappers": value})
            elif key == "evaluation.greedy" or key.startswith("env.wrappers."):
                values[key] = value
            else:
                left_out.append(key)
        if left_out:
            where = self._open[-1].name if self._open else "a method"
            warnings.warn(f"{where} sets {', '.join(left_out)}, which the comparison decides for all.", stacklevel=2)
        return values


_RUN_KEYS = {*RunConfig.option_names(), "out"} - {"algo"}


def _dotted_keys(run: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in run.items():
        if key in ("env", "evaluation") and isinstance(value, Mapping):
            yield from ((f"{key}.{inner}", own) for inner, own in value.items())
        else:
            yield key, value


def _replaces(new: str, old: str) -> bool:
    return overlap(new, old) and len(new) <= len(old)


def _own_hooks() -> dict[str, Method]:
    """A registered hook stands for the built-in learner nearest to it, with that hook."""
    from jaxmarl_social.learners.advantages import Advantage
    from jaxmarl_social.learners.on_policy.loss_terms import LossTerm
    from jaxmarl_social.learners.parts.hooks import RewardTransform
    from jaxmarl_social.learners.parts.optimiser import Optimizer

    def own(family: Any) -> list[str]:
        return [name for name in family.registry.names() if family.registry.is_users(name)]

    advantages: Any = Advantage.registry
    return (
        {name: Method("ppo", {"algo.optimizer": name}) for name in own(Optimizer)}
        | {name: Method("ppo", {"algo.reward_transforms": [name]}) for name in own(RewardTransform)}
        | {name: Method("ppo", {"algo.loss_terms": [name]}) for name in own(LossTerm)}
        | {
            name: Method("loqa" if advantages[name].needs_action_values else "aa", {"algo.advantage": name})
            for name in own(Advantage)
        }
    )
