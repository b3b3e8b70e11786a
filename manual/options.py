"""The table of a class's options, with the types, bounds and defaults that the class itself checks."""

import inspect
import json
import re
import types
import typing
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

from jaxmarl_social.core.component import Component, OpenComponent
from jaxmarl_social.core.option_set import OptionSet, plain
from jaxmarl_social.core.options import REQUIRED, default_of
from jaxmarl_social.core.registry import Registry
from manual.docstrings import descriptions

UNDESCRIBED = "*Not described.*"  # A test fails if any page holds this.
_TYPES = {int: "an integer", float: "a number", bool: "true or false", str: "text", dict: "a mapping"}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(map(_cell, row))} |" for row in rows]
    if not lines:
        return ""
    return "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines])


def _cell(text: str) -> str:
    """A bar would end the cell, unless it is inside backticks."""
    return re.sub(r"(`[^`]*`)|\|", lambda match: match[1] or "&#124;", text)


def sentence(text: str | None) -> str:
    if not text:
        return UNDESCRIBED
    return text[0].upper() + text[1:]


def option_names(cls: type[OptionSet]) -> list[str]:
    """The options that a config may set, with the inherited ones last. The job supplies a component's `env`."""
    supplied = {"env"} if issubclass(cls, Component) else set()
    if issubclass(cls, OpenComponent):
        supplied.add("others")
    declared = dict.fromkeys(name for base in cls.__mro__ for name in inspect.get_annotations(base))
    return [name for name in declared if name in cls.option_names() and name not in supplied]


def option_classes(annotation: Any) -> list[type[OptionSet]]:
    """The sets of options that `annotation` allows, also inside a list or beside None."""
    if isinstance(annotation, type) and issubclass(annotation, OptionSet):
        return [annotation]
    return [cls for argument in typing.get_args(annotation) for cls in option_classes(argument)]


def option_rows(
    cls: type[OptionSet], links: Mapping[Registry, str], example: OptionSet | None = None, prefix: str = ""
) -> Iterator[tuple[str, str, str]]:
    """A row for each option, followed by those of a nested group under their dotted keys.

    Args:
        links: for each registry, the link to the list of its names.
        example: an instance with the default options, which also knows those that are derived from the others.
        prefix: the dotted key of the group that `cls` describes.
    """
    annotations, described = typing.get_type_hints(cls), descriptions(cls)
    for name in option_names(cls):
        field, annotation = cls.__dataclass_fields__[name], annotations[name]
        default = getattr(example, name) if prefix and example else default_of(field)
        shown = _shown(default)
        if default is None and isinstance(derived := getattr(example, name, None), int | float | str):
            shown = f"`null`, which gives {_shown(derived)}"
        notes = [_allowed(annotation, field.metadata.get("bounds", {}), links)]
        if issubclass(cls, Component) and not field.metadata.get("static") and _is_number(annotation):
            notes.append("sweepable")
        if field.metadata.get("tune"):
            notes.append("tuned by `compare`")
        note = "; ".join(filter(None, notes))
        text = sentence(described.get(name))
        yield f"`{prefix}{name}`", shown, f"{text} <small>{sentence(note)}.</small>" if note else text
        for group in option_classes(annotation):
            if group.registry is None and group is not cls:
                inner = default if isinstance(default, group) else None
                yield from option_rows(group, links, inner, f"{prefix}{name}.")


def _is_number(annotation: Any) -> bool:
    return any(kind in (int, float) for kind in (annotation, *typing.get_args(annotation)))


def _shown(default: Any) -> str:
    """A default as a user would type it."""
    if default is REQUIRED:
        return "required"
    if isinstance(default, OptionSet):
        if hasattr(default, "name"):  # one of optax's optimisers
            return f"`{default.name}`"
        if default.registry is None:
            return "see below"
        config, usual = default.to_config(), type(default)().to_config()
        changed = {name: value for name, value in config.items() if value != usual[name]}
        default = {"name": config["name"], **changed} if changed else config["name"]
    text = json.dumps(plain(default), ensure_ascii=False, default=str).replace('"', "") or '""'
    return f"`{text}`"


def _allowed(annotation: Any, bounds: Mapping[str, float], links: Mapping[Registry, str]) -> str:
    """The values that an option takes, in words. It is empty if the annotation does not say."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        parts = [_allowed(argument, bounds, links) for argument in arguments if argument is not types.NoneType]
        if parts == ["a group of options"]:
            return "a group of options, which `true` turns on and `false` turns off"
        return ", or ".join(parts) if all(parts) else ""
    if origin is Literal:
        return " or ".join(f"`{value}`" for value in arguments)
    if origin is tuple:
        entry = _allowed(arguments[0], bounds, links)
        return f"a list in which each entry is {entry}" if entry else "a list"
    if option_classes(annotation) == [annotation]:
        if annotation.registry is None:
            return "a group of options"
        return f"one of the {links[annotation.registry]}" if annotation.registry in links else ""
    kind = _TYPES.get(origin or annotation, "")
    if annotation in (int, float) and bounds:
        limits = " and ".join(f"{name.replace('_', ' ')} {bound:,}" for name, bound in bounds.items())
        return f"{kind}, {limits}"
    return kind
