"""Names for classes. Saved configs hold these names, never import paths."""

import importlib
import sys
from collections.abc import Callable, Collection
from typing import Any

from jaxmarl_social.core.errors import ConfigError, unknown


class Registry:
    """Maps names to classes. A built-in is given as `"module:Class"` inside this package and imported on first use.

    The built-ins in `later` came after the first release, so a user's class of that name takes their place.
    """

    def __init__(
        self, kind: str, built_in: dict[str, str], adapters: Collection[str] = (), later: Collection[str] = ()
    ) -> None:
        self.kind, self.adapters, self._later = kind, adapters, set(later)
        self._paths = {name: f"jaxmarl_social.{path}" for name, path in built_in.items()}
        self._classes: dict[str, type] = {}

    def names(self) -> list[str]:
        return sorted({*self._paths, *self._classes})

    def listed(self) -> list[str]:
        """Without the adapters, which stand for another library's classes and need it installed."""
        return [name for name in self.names() if name not in self.adapters]

    def is_users(self, name: object) -> bool:
        """Whether the name stands for a class that the user registered."""
        return isinstance(name, str) and name in self._classes and name not in self._paths

    def is_free(self, name: str, cls: type) -> bool:
        """Also if `cls` is a new version of the user's class of that name, as when a notebook's cell runs again."""
        if name in self._later:
            return True
        if name in self._paths or (old := self._classes.get(name)) is cls:
            return False
        if old is None:
            return True
        modules = {old.__module__, cls.__module__}
        if old.__qualname__ == cls.__qualname__:  # It may have moved between a cell and a file.
            return len(modules - {"__main__"}) <= 1
        return modules == {"__main__"} and not hasattr(sys.modules["__main__"], "__file__")  # renamed, in a cell

    def register(self, name: str, cls: type) -> None:
        """Make `cls` available in configs as `name`."""
        if name in self._later:
            self._paths.pop(name, None)
            self._classes.pop(name, None)
            self._later.remove(name)
        if not self.is_free(name, cls) and self[name] is not cls:
            raise ConfigError(f"there is already a {self.kind} named '{name}'.")
        self._classes[name] = cls

    def __getitem__(self, name: object) -> type:
        if source := self.source(name):
            module, attribute = source
            self._classes.setdefault(str(name), getattr(importlib.import_module(module), attribute))
        return self._classes[str(name)]

    def source(self, name: object) -> list[str] | None:
        """The module and the class of a built-in, without importing it; None for a user's own."""
        if not isinstance(name, str) or name not in self.names():
            raise ConfigError(f"{unknown(self.kind, name, self.names())} Your own needs --plugin FILE.")
        return self._paths[name].split(":") if name in self._paths else None

    def name_of(self, cls: type) -> str:
        for name in self.names():
            if self._classes.get(name) is cls or self._paths.get(name) == f"{cls.__module__}:{cls.__qualname__}":
                return name
        raise ConfigError(f"{cls.__name__} is not a registered {self.kind}, so it cannot be saved by name.")


def register(name: str) -> Callable[[Any], Any]:
    """A class decorator: configs and run folders may then call this game, learner, hook or other component `name`."""
    if not isinstance(name, str):
        raise ConfigError('register needs a name, as in @register("my_game").')

    def decorate(cls: Any) -> Any:
        if not isinstance(getattr(cls, "registry", None), Registry):
            raise ConfigError(f"{cls!r} is not a game, wrapper, network, policy, hook, learner or evaluator.")
        cls.register_as(name)
        return cls

    return decorate
