"""The reference's page for each public name. mkdocstrings renders the functions and the methods."""

import ast
import inspect
import typing
from collections.abc import Mapping
from typing import Any

import jaxmarl_social as js
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.registry import Registry
from manual.docstrings import descriptions, library_bases, prose, source, summary
from manual.options import UNDESCRIBED, option_names, option_rows, sentence, table


def python_pages(registered: Mapping[type, str], links: Mapping[Registry, str]) -> dict[str, str]:
    """Each page by its file name. `registered` holds the page of each class that has a name in configs."""
    public = {name: getattr(js, name) for name in sorted(js.__all__, key=str.lower)}
    classes = {value: name for name, value in public.items() if inspect.isclass(value)}
    pages, rows = {}, {"Functions": [], "Classes": []}
    for name, value in public.items():
        if inspect.isclass(value):
            text = prose(value)
            parts = _class_parts(value, classes, registered, links)
        else:
            text = inspect.getdoc(value) or ""
            parts = _function_parts(inspect.unwrap(value), classes)
        pages[f"{name}.md"] = "\n\n".join(filter(None, [f"# js.{name}", *parts]))
        rows["Classes" if value in classes else "Functions"].append((f"[`{name}`]({name}.md)", sentence(summary(text))))
    lists = [f"## {title}\n\n{table(['Name', 'Description'], entries)}" for title, entries in rows.items()]
    opening = "# Python\n\nThese are all the public names. The manual imports them with `import jaxmarl_social as js`."
    return pages | {"index.md": "\n\n".join([opening, *lists])}


def _function_parts(function: Any, classes: Mapping[type, str]) -> list[str]:
    parts = [f"::: {function.__module__}.{function.__name__}\n    options: {{heading_level: 2}}"]
    returned = inspect.signature(function).return_annotation
    for cls in typing.get_args(returned) or [returned]:
        if inspect.isclass(cls) and library_bases(cls) and cls not in classes:
            parts += [f"## The result: {cls.__name__}", prose(cls), _attributes(cls, classes), *_members(cls, classes)]
    return parts


def _class_parts(
    cls: type, classes: Mapping[type, str], registered: Mapping[type, str], links: Mapping[Registry, str]
) -> list[str]:
    parts = [prose(cls) or UNDESCRIBED]
    bases = [f"[`js.{classes[base]}`]({classes[base]}.md)" for base in library_bases(cls)[1:] if base in classes]
    if bases:
        parts.append(f"It has the methods of {' and '.join(bases)}.")
    if cls in registered:
        return [*parts, f"Its constructor takes [these options](../{registered[cls]}) as keyword arguments."]
    if issubclass(cls, OptionSet) and option_names(cls):
        parts += ["## Options", table(["Option", "Default", "Description"], option_rows(cls, links))]
    if attributes := _attributes(cls, classes):
        parts += ["## Attributes", attributes]
    if members := _members(cls, classes):
        parts += ["## Methods and properties", *members]
    return parts


def _private_bases(cls: type, classes: Mapping[type, str]) -> list[type]:
    """`cls`, and those of its bases that no other page describes."""
    public = [base for base in library_bases(cls)[1:] if base in classes]
    return [base for base in library_bases(cls) if not any(issubclass(other, base) for other in public)]


def _attributes(cls: type, classes: Mapping[type, str]) -> str:
    described = descriptions(cls)
    names = list(getattr(cls, "_fields", described)) if issubclass(cls, tuple) else list(described)
    if issubclass(cls, OptionSet):
        inherited = {name for base in library_bases(cls)[1:] if base in classes for name in descriptions(base)}
        names = [name for name in names if name not in option_names(cls) and name not in inherited]
    return table(["Attribute", "Description"], [(f"`{name}`", sentence(described.get(name))) for name in names])


def _members(cls: type, classes: Mapping[type, str]) -> list[str]:
    """The methods and properties that have a docstring. The others are the library's own business."""
    found: dict[str, str] = {}
    for base in _private_bases(cls, classes):
        for method in ast.parse(source(base)).body[0].body:
            is_documented = isinstance(method, ast.FunctionDef) and ast.get_docstring(method)
            if is_documented and (method.name == "__call__" or not method.name.startswith("_")):
                found.setdefault(method.name, f"::: {base.__module__}.{base.__qualname__}.{method.name}")
    return list(found.values())
