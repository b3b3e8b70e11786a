"""Names for classes. Saved configs hold these names, never import paths."""

import importlib

from jaxmarl_social.core.errors import ConfigError, unknown


class Registry:
    """Maps names to classes. A built-in is given as `"module:Class"` inside this package and imported on first use."""

    def __init__(self, kind: str, built_in: dict[str, str]) -> None:
        self.kind = kind
        self._paths = {name: f"jaxmarl_social.{path}" for name, path in built_in.items()}
        self._classes: dict[str, type] = {}

    def names(self) -> list[str]:
        return sorted({*self._paths, *self._classes})

    def register(self, name: str, cls: type) -> None:
        """Make `cls` available in configs as `name`."""
        if name in self.names() and self[name] is not cls:
            raise ConfigError(f"there is already a {self.kind} named '{name}'.")
        self._classes[name] = cls

    def __getitem__(self, name: object) -> type:
        if not isinstance(name, str) or name not in self.names():
            raise ConfigError(unknown(self.kind, name, self.names()))
        if name not in self._classes:
            module, attribute = self._paths[name].split(":")
            self._classes[name] = getattr(importlib.import_module(module), attribute)
        return self._classes[name]

    def name_of(self, cls: type) -> str:
        for name in self.names():
            if self._classes.get(name) is cls or self._paths.get(name) == f"{cls.__module__}:{cls.__qualname__}":
                return name
        raise ConfigError(f"{cls.__name__} is not a registered {self.kind}, so it cannot be saved by name.")
