"""Settings as nested plain data, addressed by dotted keys."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

from jaxmarl_social.core.errors import ConfigError


def overridden(settings: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of `settings` with each dotted key of `values` set. Whoever reads the result checks the keys.

    A name stands for `{name: ...}`, so `algo.network=gru algo.network.memory=32` works, in either order.
    `env=NAME` changes the game and keeps its options.
    """
    result = copy.deepcopy(dict(settings))
    for key, value in sorted(values.items(), key=lambda item: item[0].count(".")):
        *parents, last = ("env.name" if key == "env" and isinstance(value, str) else key).split(".")
        node = result
        for depth, parent in enumerate(parents):
            child = node.get(parent)
            if isinstance(child, list) and parent == "wrappers":
                child = dict.fromkeys(child, True)
            if not isinstance(child, dict | str | bool | None):
                raise ConfigError(f"{'.'.join(parents[: depth + 1])} is {child!r}, and has no options.", key)
            node[parent] = child if isinstance(child, dict) else {"name": child} if isinstance(child, str) else {}
            node = node[parent]
        node[last] = value
    return result


def dotted(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Every value that is not a mapping, by its dotted key."""
    found: dict[str, Any] = {}
    for key, value in settings.items():
        found |= dotted(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return found


def differences(was: Any, now: Any, key: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each dotted key at which two settings differ, with both values."""
    if isinstance(was, Mapping) and isinstance(now, Mapping):
        for name in {**was, **now}:
            yield from differences(was.get(name), now.get(name), f"{key}.{name}".lstrip("."))
    elif was != now:
        yield key, was, now
