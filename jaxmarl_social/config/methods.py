"""Reading a method as users write it: a name, a hook, a mechanism, a .yaml file or a mapping of options.

Each is reduced to a built-in method or a registered learner, and changes to it. So it has that one's tuned defaults.
A mechanism is reduced to PPO in the game with that mechanism.
"""

import re
import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl_social.config.files import SELF, choices, defaults_of, is_built_in, read_users_file
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.config.run import RunConfig
from jaxmarl_social.core.built_in import ALGORITHMS, WRAPPERS
from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.core.registry import BUILT_IN
from jaxmarl_social.core.settings import flattened, overlap
from jaxmarl_social.learners.methods import (
    CONFIGS,
    is_mechanism,
    is_method,
    mechanism_names,
    method_names,
    warn_if_replaced,
)

SUFFIXES = (".yaml", ".yml")
_RUN_KEYS = {*RunConfig.option_names(), *Hardware.option_names(), "out", "resume", "seeds_must_fit"} - {"algo"}


class Method(NamedTuple):
    learner: str = "ppo"  # a built-in method or a registered learner
    values: Mapping[str, Any] = {}  # by dotted key: `algo.*`, `env.wrappers.*` and `evaluation.greedy`
    space: Sequence[Any] = ()  # changes to its search space, of which the later win
    run: Mapping[str, Any] = {}  # the other keys of a run that its files set, such as `updates`
    mechanism: str | None = None  # which it adds to the game, outside all other wrappers

    def then(self, other: "Method") -> "Method":
        """With the values of `other` above its own."""
        changes, mechanism = self.for_mechanism(other.values), self.mechanism or other.mechanism
        values = {key: x for key, x in self.values.items() if not any(_replaces(new, key) for new in changes)}
        return Method(self.learner, values | changes, (*self.space, *other.space), {**self.run, **other.run}, mechanism)

    def for_mechanism(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """`values`, in which the key `algo.OPTION` has become the wrapper's if its mechanism has that option."""
        moved = dict[str, Any]()
        for key, value in values.items():
            found = re.fullmatch(r"(sweep\.)?algo\.((\w+).*)", key)
            if found and self.mechanism and found[3] in WRAPPERS[self.mechanism].option_names():  # type: ignore[attr-defined]
                key = f"{found[1] or ''}env.wrappers.{self.mechanism}.{found[2]}"
            moved[key] = value
        return moved

    @property
    def wrappers(self) -> list[str]:
        names = [key.split(".")[2] for key in self.values if key.startswith("env.wrappers.")]
        return list(dict.fromkeys([*names, self.mechanism] if self.mechanism else names))


def built_in_method(name: str) -> Method:
    """It stays the built-in one, even if the user has registered a learner of that name."""
    return Method(BUILT_IN + name if ALGORITHMS.is_users(name) else name)


def mechanism_method(name: str) -> Method:
    return built_in_method("ppo")._replace(mechanism=name)


def method_choices(config_dir: Path | None) -> list[str]:
    return sorted({*choices("algo", config_dir), *ALGORITHMS.names(), *mechanism_names()})


def read_method(entry: str | Mapping[str, Any], config_dir: Path | None = None, label: str | None = None) -> Method:
    """A mapping that names no learner changes the method that its `label` names, if there is one."""
    reader = _Reader(config_dir)
    if isinstance(entry, str):
        return reader.named(entry)
    if entry.keys().isdisjoint(("name", "algo", "defaults")) and label in method_choices(config_dir):
        entry = {"name": label, **entry}
    return reader.written(entry)


def wrapper_values(wrappers: Any) -> dict[str, Any]:
    """Each wrapper gets a dotted key of its own, so that a method's wrappers join the game's."""
    wrappers = [wrappers] if isinstance(wrappers, str) else wrappers or {}
    if isinstance(wrappers, list) and all(isinstance(name, str) for name in wrappers):
        wrappers = dict.fromkeys(wrappers, True)
    with within("wrappers"):
        if not isinstance(wrappers, Mapping):
            raise ConfigError(f"must be a list of names, or a mapping from names to options, got {wrappers!r}.")
        for name in wrappers:
            WRAPPERS.check(name)
    return flattened(wrappers, "env.wrappers.")


class _Reader:
    def __init__(self, config_dir: Path | None) -> None:
        self.config_dir = config_dir
        self._open: list[Path] = []  # the file that is being read, after those that build on it

    def named(self, name: str) -> Method:
        """What is the user's comes first: a file beside the open one, a class, a file in the --config-dir."""
        folder = self._open[-1].parent if self._open else Path()
        if name.endswith(SUFFIXES):
            return self._file(folder / local_path(name))
        if name.startswith(BUILT_IN) and name.removeprefix(BUILT_IN) in method_names():
            return built_in_method(name.removeprefix(BUILT_IN))
        beside = [path for suffix in SUFFIXES if (path := folder / f"{name}{suffix}").is_file()]
        if self._open and (file := self._first_unopened(beside)):
            return self._file(file)
        group, _, stem = name.strip("/").rpartition("/")
        if group in ("", "algo") and (method := self._learner(stem)):
            return method
        if group in ("", "exp") and stem in (experiments := choices("exp", self.config_dir)):
            return self._file(experiments[stem])
        if self._open and beside:
            raise ConfigError(f"{beside[0]} builds on itself.")
        hint = f"Write {beside[0]} for that file." if beside else "Your own needs --plugin FILE, or a .yaml file."
        raise ConfigError(f"{unknown('method', name, {*method_choices(self.config_dir), *_users_hooks()})} {hint}")

    def written(self, content: Mapping[str, Any]) -> Method:
        """From the options of a learner, or from a run's keys with the learner under `algo`."""
        content = {str(key): value for key, value in content.items()}
        base, algo = self._bases(content), content.pop("algo", {})
        content.pop("defaults", None)
        if not isinstance(algo, str | Mapping):
            raise ConfigError(f"must be a learner's name or a mapping of its options, got {algo!r}.", "algo")
        space = [content.pop("space")] if "space" in content else []
        values, run = _split_run({key: x for key, x in content.items() if key.partition(".")[0] in _RUN_KEYS})
        options = {key.removeprefix("algo."): x for key, x in content.items() if key.partition(".")[0] not in _RUN_KEYS}
        options |= {"name": algo} if isinstance(algo, str) else algo
        if "space" in options:
            space.append(options.pop("space"))
        values = wrapper_values(options.pop("wrappers", None)) | values
        if "name" in options:
            with within("name"):
                if not isinstance(name := options.pop("name"), str):
                    raise ConfigError(f"must be a learner's name, got {name!r}.")
                if base and name in ALGORITHMS:  # Beside a file that it builds on, the name only gives the class.
                    values["algo.name"] = name
                else:
                    base = self.named(name).then(base or Method())
        changes = Method(values=values | flattened(options, "algo."), space=space, run=run)
        return (base or built_in_method("ppo")).then(changes)

    def _learner(self, name: str) -> Method | None:
        hooks, file = _users_hooks(), choices("algo", self.config_dir).get(name)
        if file and not is_built_in(file) and self._first_unopened([file]):
            return self._file(file)
        if ALGORITHMS.is_users(name):
            warn_if_replaced(name)
            return Method(name)
        if name in hooks and (is_method(name) or name not in ALGORITHMS):
            if is_method(name):
                warnings.warn(f"the method {name} is your hook of that name, and not the built-in one.", stacklevel=2)
            return hooks[name]
        if is_mechanism(name):
            return mechanism_method(WRAPPERS.name_of(WRAPPERS[name]) if name.startswith(BUILT_IN) else name)
        return Method(name) if is_method(name) or name in ALGORITHMS else None

    def _first_unopened(self, paths: Sequence[Path]) -> Path | None:
        return next((path for path in paths if path.resolve() not in self._open), None)

    def _file(self, path: Path) -> Method:
        if not path.is_file():
            raise ConfigError(f"there is no file {path}.")
        if path.resolve().parent == CONFIGS / "algo":
            return built_in_method(path.stem)
        if path.resolve() in self._open:
            raise ConfigError(f"{path} builds on itself.")
        if not (content := read_users_file(path)):
            raise ConfigError(f"{path} is empty.")
        self._open.append(path.resolve())
        try:
            return self.written(content)
        except ConfigError as error:
            raise ConfigError(f"in {path}, {error}") from None
        finally:
            self._open.pop()

    def _bases(self, content: Mapping[str, Any]) -> Method | None:
        """All that it builds on, as one method. The last of them that names a learner decides which it is."""
        method = None
        for group, name in defaults_of(content):
            if name != SELF and not group.startswith("hydra"):
                with within("defaults"):
                    base = self.named(f"{group}/{name}" if group else name)
                learner = base.learner if method is None or base.learner != Method().learner else method.learner
                method = (method or Method()).then(base)._replace(learner=learner)
        return method


def _split_run(keys: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A run's keys that belong to a method, which may bring wrappers and say how its agents act, and the others."""
    entries: dict[str, Any] = {}
    for key, value in keys.items():
        if key in ("env", "evaluation") and isinstance(value, Mapping):
            entries |= {f"{key}.{option}": entry for option, entry in value.items()}
        else:
            entries[key] = value
    values, others = wrapper_values(entries.pop("env.wrappers", None)), {}
    for key, value in entries.items():
        if key == "evaluation.greedy" or key.startswith("env.wrappers."):
            values[key] = value
        else:
            others[key] = value
    return values, others


def _replaces(new: str, old: str) -> bool:
    return overlap(new, old) and len(new) <= len(old)


def hook_method(kind: type, config: Any) -> Method | None:
    """The built-in method that is nearest to a hook of this class, with the hook's `config`. None if it is no hook."""
    for option, family in _hook_families().items():
        if issubclass(kind, family):
            base = "ppo"
            if option == "advantage":
                base = "loqa" if getattr(kind, "needs_action_values", False) else "aa"
            value = config if option in ("optimizer", "advantage") else [config]
            return built_in_method(base)._replace(values={f"algo.{option}": value})
    return None


def _users_hooks() -> dict[str, Method]:
    if "jax" not in sys.modules:  # No hook can be registered without it.
        return {}
    registries = [family.registry for family in _hook_families().values()]
    hooks = {name: hook_method(registry[name], name) for registry in registries for name in registry.users_names()}
    return {name: method for name, method in hooks.items() if method}


def _hook_families() -> dict[str, Any]:
    """By the option that takes them. Importing them loads JAX."""
    from jaxmarl_social.learners.advantages import Advantage
    from jaxmarl_social.learners.on_policy.loss_terms import LossTerm
    from jaxmarl_social.learners.parts.hooks import RewardTransform
    from jaxmarl_social.learners.parts.optimiser import Optimizer

    return {
        "optimizer": Optimizer,
        "reward_transforms": RewardTransform,
        "loss_terms": LossTerm,
        "advantage": Advantage,
    }
