"""A run folder may come from anyone, so it does not decide what is imported."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.core.errors import ConfigError


def libraries_named(config: Mapping[str, Any]) -> list[str]:
    """The other libraries whose games a run's config names."""
    values = list(_leaves([config.get(key) for key in ("env", "evaluation", "curriculum")]))
    return [library for library in GAMES.adapters if library in values]


def trusted(stored: dict[str, Any]) -> dict[str, Any]:
    """A stored config, if building it imports no library that the user has not."""
    for library in libraries_named(stored):
        if library not in sys.modules:
            raise ConfigError(
                f"this run's game comes from {library}, which would get the options in its config.yaml. "
                f"If you trust them, add --plugin {library}; in Python, first import {library}."
            )
    return stored


def _leaves(data: Any) -> Iterator[Any]:
    if isinstance(data, Mapping | list | tuple):
        for item in data.values() if isinstance(data, Mapping) else data:
            yield from _leaves(item)
    else:
        yield data
