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


def warn_of_typed(component: Component, unused: Mapping[str, str], typed: Collection[str]) -> None:
    """Warn of those that were typed by name, or that were changed within a group or a list that was typed."""
    groups = [_in_any_entry(key) for key in typed]
    for key, reason in unused.items():
        in_group = any(overlap(_in_any_entry(key), group) for group in groups)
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


def _in_any_entry(key: str) -> str:
    """A learner among several may be typed by the name of its file, which it does not know."""
    return re.sub(r"^learners\.[^.]+", "learners.*", key)
