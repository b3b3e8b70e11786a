"""Settings as nested plain data, addressed by dotted keys."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from jaxmarl_social.core.errors import ConfigError, within


def overridden(settings: Mapping[str, Any], values: Mapping[Any, Any]) -> dict[str, Any]:
    """A copy of `settings` with each key of `values` set. This is the one way in which settings are merged.

    A key is dotted text, or a tuple of names where those may hold dots. Whoever reads the result checks the keys.
    A name stands for `{name: ...}`, so `algo.network=gru algo.network.memory=32` works, in either order.
    `env=NAME` changes the game and keeps its options. An entry of a list is addressed by its name or its position.
    """
    result = copy.deepcopy(dict(settings))
    changes = [(tuple(key.split(".")) if isinstance(key, str) else key, value) for key, value in values.items()]
    for path, value in sorted(changes, key=lambda change: len(change[0])):
        key = ".".join(map(str, path))
        *parents, last = ("env", "name") if key == "env" and isinstance(value, str) else path
        node: Any = result
        for depth, parent in enumerate(parents):
            place = _place(node, parent, key)
            child = node[place] if isinstance(node, list) else node.get(place)
            if isinstance(child, list) and parent == "wrappers":
                child = dict.fromkeys(child, True)
            is_named_list = isinstance(child, list) and all(isinstance(entry, dict | str) for entry in child)
            if not (is_named_list or isinstance(child, dict | str | bool | None)):
                raise ConfigError(f"{'.'.join(parents[: depth + 1])} is {child!r}, and has no options.", key)
            node[place] = {"name": child} if isinstance(child, str) else child if isinstance(child, dict | list) else {}
            node = node[place]
        node[_place(node, last, key)] = copy.deepcopy(value)
    return result


def check_switches(values: Mapping[str, Any]) -> None:
    """Refuse dotted keys that turn a group off and also set one of its options, of which only one could hold."""
    for group, value in values.items():
        if value is False or value is None:
            for key in values:
                if key.startswith(f"{group}."):
                    switch = f"{group}={'null' if value is None else 'false'}"
                    raise ConfigError(f"has no effect, as {switch} turns it off. Leave out one of the two.", key)


def at_key(settings: Any, key: str) -> Any:
    """The value at a dotted key, in which an entry of a list is its position. None if there is none."""
    for name in key.split("."):
        entries = (
            {str(index): entry for index, entry in enumerate(settings)} if isinstance(settings, list) else settings
        )
        settings = entries.get(name) if isinstance(entries, Mapping) else None
    return settings


def flattened(options: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested `options` by dotted key, so that they change a group key by key. One that names its kind stays whole."""
    values: dict[str, Any] = {}
    for key, value in options.items():
        if isinstance(value, Mapping) and value and "name" not in value:
            values |= flattened(value, f"{prefix}{key}.")
        else:
            values[f"{prefix}{key}"] = value
    return values


def layered(settings: Mapping[str, Any], content: Mapping[str, Any]) -> dict[str, Any]:
    """`settings` with the `content` of a file that builds on them. Mappings merge at every depth, as in Hydra."""
    return overridden(settings, dict(_key_paths(content, settings)))


def _key_paths(content: Mapping[Any, Any], beneath: Any) -> Iterator[tuple[tuple[Any, ...], Any]]:
    for name, value in content.items():
        old = beneath.get(name) if isinstance(beneath, Mapping) else None
        if isinstance(value, Mapping) and (isinstance(old, Mapping) or (isinstance(old, str) and "name" not in value)):
            yield from (((name, *path), leaf) for path, leaf in _key_paths(value, old))
        else:
            yield (name,), value


def position(entry: str, names: Sequence[Any]) -> int:
    """Which entry of a list is meant, by its name or its position."""
    found = [index for index, name in enumerate(names) if entry in (name, str(index))]
    if len(found) != 1:
        listed = ", ".join(f"{index} ({name})" for index, name in enumerate(names)) or "none"
        raise ConfigError(f"{len(found) or 'no'} entries are called '{entry}'. The list's positions: {listed}.")
    return found[0]


def _place(node: dict | list, name: str, key: str) -> Any:
    if isinstance(node, dict):
        return name
    with within(key):
        return position(name, [entry.get("name") if isinstance(entry, dict) else entry for entry in node])


def dotted(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Every value that is not a mapping, by its dotted key."""
    found: dict[str, Any] = {}
    for key, value in settings.items():
        found |= dotted(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return found


def overlap(first: str, second: str) -> bool:
    """Whether two dotted keys are the same, or one lies within the other."""
    return f"{first}.".startswith(f"{second}.") or f"{second}.".startswith(f"{first}.")


def overlaps(key: str, others: Iterable[str]) -> bool:
    return any(overlap(key, other) for other in others)


def name_in(entry: Any) -> Any:
    """The name of an entry that is written as a name, or as a mapping with `name`."""
    return entry.get("name") if isinstance(entry, Mapping) else entry


def differences(was: Any, now: Any, key: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each dotted key at which two settings differ, with both values."""
    if isinstance(was, Mapping) and isinstance(now, Mapping):
        for name in {**was, **now}:
            yield from differences(was.get(name), now.get(name), f"{key}.{name}".lstrip("."))
    elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now) and dict in map(type, was):
        yield from differences(dict(enumerate(was)), dict(enumerate(now)), key)
    elif was != now:
        yield key, was, now
