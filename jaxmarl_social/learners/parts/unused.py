"""Options that have no effect beside others. A config may hold them, but a user who types one is told."""

import re
import warnings
from collections.abc import Collection, Mapping
from typing import Any

import jax

from jaxmarl_social.core.component import Component, OpenComponent
from jaxmarl_social.core.options import default_of
from jaxmarl_social.core.settings import overlap

Unused = dict[str, str]  # why each has no effect, by its dotted key


def typed_keys(arguments: Mapping[str, Any]) -> tuple[str, ...]:
    """The dotted keys that a constructor was given. A method's name brings defaults, which do not count as typed."""
    keys: list[str] = []
    for name, value in arguments.items():
        entries = {name: value}
        if name == "learners" and isinstance(value, list | tuple):
            entries = {f"{name}.{position}": entry for position, entry in enumerate(value)}
        for key, entry in entries.items():
            if name not in ("learners", "co_learner", "oracle") or not isinstance(entry, str | Mapping):
                keys.append(key)
            elif isinstance(entry, Mapping):
                keys += [f"{key}.{option}" for option in entry]
    return tuple(keys)


def warn_of_typed(component: Component, unused: Mapping[str, str], typed: Collection[str]) -> None:
    """Warn of those that were typed by name, or that were changed within a group or a list that was typed."""
    for key, reason in unused.items():
        in_group = any(overlap(key, _in_entry_of(key, group)) for group in typed)
        if key in typed or (in_group and not is_default(component, key)):
            warnings.warn(f"{key} does nothing, as {reason}.", stacklevel=2)


def is_default(component: Any, key: str) -> bool:
    """Whether the option at a dotted key has its default value."""
    name, _, rest = key.partition(".")
    if isinstance(component, tuple):
        return is_default(component[int(name)], rest)
    if isinstance(component, OpenComponent) and key in component.others:
        return False
    _, field, value = component.declared_options()[name]
    default = default_of(field)
    if value is default:
        return True
    return is_default(value, rest) if rest else equal(value, default)


def equal(first: Any, second: Any) -> bool:
    """False if either is traced, as it may then be anything."""
    return not any(isinstance(x, jax.core.Tracer) for x in (first, second)) and bool(first == second)


def _in_entry_of(key: str, typed: str) -> str:
    """A learner among several may be typed by its method's name, which it does not know, so that matches any entry."""
    entry = re.match(r"learners\.\d+", key)
    return re.sub(r"^learners\.[^.\d][^.]*", entry[0], typed) if entry else typed
