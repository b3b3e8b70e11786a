"""Names for classes. Saved configs hold these names, never import paths."""

import importlib
import sys
import warnings
from collections.abc import Collection
from typing import Any

from jaxmarl_social.core.errors import ConfigError, closest, unknown

# `built_in:gae` is always the library's class, even if a user's class has taken the name `gae`.
BUILT_IN = "built_in:"
_REGISTRIES: list["Registry"] = []


class Registry:
    """Maps names to classes. A built-in is given as `"module:Class"` inside this package and imported on first use.

    A class that the user registers under the name of a built-in takes that name, with a warning.
    """

    def __init__(self, kind: str, built_in: dict[str, str], adapters: Collection[str] = ()) -> None:
        self.kind, self.adapters = kind, adapters
        self._paths = {name: f"jaxmarl_social.{path}" for name, path in built_in.items()}
        self._classes: dict[str, type] = {}  # the user's
        self._adopted: dict[str, type] = {}  # the user's that were given as objects, and never registered
        _REGISTRIES.append(self)

    def names(self) -> list[str]:
        return sorted({*self._paths, *self._classes})

    def listed(self) -> list[str]:
        """Without the adapters, which stand for another library's classes and need it installed."""
        return [name for name in self.names() if name not in self.adapters]

    def users_names(self) -> list[str]:
        return sorted({*self._classes, *self._adopted})

    def __contains__(self, name: object) -> bool:
        return self.is_users(name) or self.is_built_in(name)

    def is_users(self, name: object) -> bool:
        """Whether the name stands for a class of the user's."""
        return isinstance(name, str) and (name in self._classes or name in self._adopted)

    def is_built_in(self, name: object) -> bool:
        """Whether the library has a class of that name, even if the user's has replaced it."""
        return isinstance(name, str) and name.removeprefix(BUILT_IN) in self._paths

    def check(self, name: object) -> None:
        """Refuse an unknown name, without importing any class."""
        if name not in self:
            problem = unknown(self.kind, name, self.names(), self._nearest(str(name)))
            raise ConfigError(f"{problem} Your own needs --plugin FILE.")

    def _nearest(self, name: str) -> str | None:
        """A prefix such as `melting_pot/` is not compared. If one was typed, only names with a prefix are offered."""
        names = [known for known in self.names() if "/" in known or "/" not in name]
        by_ending = {known.rpartition("/")[2]: known for known in names}
        ending = closest(name.rpartition("/")[2], by_ending)
        return by_ending[ending] if ending else None

    def is_free(self, name: str, cls: type) -> bool:
        """Also if `cls` is a new version of the user's class of that name, as when a notebook's cell runs again."""
        old = self._classes.get(name)
        if old is None:
            return True
        if old is cls:
            return False
        modules = {old.__module__, cls.__module__}
        if old.__qualname__ == cls.__qualname__:  # It may have moved between a cell and a file.
            return len(modules - {"__main__"}) <= 1
        return modules == {"__main__"} and not hasattr(sys.modules["__main__"], "__file__")  # renamed, in a cell

    def register(self, name: str, cls: type) -> None:
        """Make `cls` available in configs as `name`."""
        if name.startswith(BUILT_IN):
            raise ConfigError(f"a name cannot start with '{BUILT_IN}', got '{name}'.")
        if not self.is_free(name, cls) and self._classes[name] is not cls:
            raise ConfigError(f"there is already a {self.kind} named '{name}'.")
        if name in self._paths:
            if self._built_in(name) is cls:
                return
            warnings.warn(
                f"your {cls.__name__} takes the place of the built-in '{name}' wherever you write that name. "
                f"Built-in methods and experiments keep the built-in one, which is now called '{BUILT_IN}{name}'.",
                stacklevel=1,  # One place, so that a class that enters two registries is reported once.
            )
        self._classes[name] = cls

    def adopt(self, cls: type) -> str:
        """The name of `cls`. One that was never registered goes by its class name for the rest of this process."""
        if (name := self.find(cls)) is not None:
            return name
        if cls.__name__ in self.names():
            raise ConfigError(f"there is already a {self.kind} named '{cls.__name__}'. Register it as another.")
        self._adopted[cls.__name__] = cls
        return cls.__name__

    def __getitem__(self, name: Any) -> type:
        self.check(name)
        return self._classes.get(name) or self._adopted.get(name) or self._built_in(name)

    def name_of(self, cls: type) -> str:
        if (name := self.find(cls)) is None:
            raise ConfigError(f"{cls.__name__} is not a registered {self.kind}, so it cannot be saved by name.")
        return name

    def _built_in(self, name: str) -> type:
        module, attribute = self._paths[name.removeprefix(BUILT_IN)].split(":")
        return getattr(importlib.import_module(module), attribute)

    def find(self, cls: type) -> str | None:
        """The name of `cls`, if it has one."""
        for name, path in self._paths.items():
            # A path may name a module that only passes the class on.
            if path.endswith(f":{cls.__name__}") and self._built_in(name) is cls:
                return BUILT_IN + name if name in self._classes else name
        users_classes = self._adopted | self._classes
        return next((name for name in sorted(users_classes) if users_classes[name] is cls), None)


def built_in_name(name: str) -> str:
    """How a built-in file must write `name` so that it keeps its meaning, whatever the user has registered."""
    is_replaced = any(registry.is_users(name) and registry.is_built_in(name) for registry in _REGISTRIES)
    return BUILT_IN + name if is_replaced else name


def is_only_built_in(name: str) -> bool:
    """Whether `name` is that of a built-in class, and of none of the user's."""
    return any(x.is_built_in(name) for x in _REGISTRIES) and not any(x.is_users(name) for x in _REGISTRIES)
