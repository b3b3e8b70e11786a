"""Reads what a class says about itself: its prose, and the descriptions of its options and fields."""

import functools
import inspect
import re
import textwrap

from jaxmarl_social.core.component import Component, OpenComponent
from jaxmarl_social.core.option_set import OptionSet

_SECTION = re.compile(r"^(Attributes|Other keys):\n((?:    .*(?:\n|$))+)", re.MULTILINE)
_ENTRY = re.compile(r"^(\w[\w.*]*(?:, \w+)*): (.*(?:\n +.*)*)", re.MULTILINE)
_COMMENTED_FIELD = re.compile(r"^    (\w+): [^#\n]*  # (?!type:)(.*)", re.MULTILINE)

source = functools.cache(inspect.getsource)  # It parses the class's whole file.


def library_bases(cls: type) -> list[type]:
    """`cls` and its bases in this library, nearest first, without the bases that all sets of options share."""
    common = (OptionSet, Component, OpenComponent)
    return [base for base in cls.__mro__ if base.__module__.startswith("jaxmarl_social.") and base not in common]


def docstring(cls: type) -> str:
    """The docstring of `cls` itself, and not an inherited one or the one that `NamedTuple` or `dataclass` makes up."""
    text = inspect.cleandoc(vars(cls).get("__doc__") or "")
    return "" if text.startswith(f"{cls.__name__}(") else text


def prose(cls: type) -> str:
    """The docstring of `cls` without its lists of attributes."""
    return _SECTION.sub("", docstring(cls)).strip()


def summary(text: str) -> str:
    """The first paragraph of `text`, on one line."""
    return " ".join(text.partition("\n\n")[0].split())


def section(cls: type, title: str) -> dict[str, str]:
    """The entries under `title` in the docstring of `cls`. The entry `a, b: text` describes both names."""
    body = textwrap.dedent(dict(_SECTION.findall(docstring(cls))).get(title, ""))
    return {name: " ".join(text.split()) for names, text in _ENTRY.findall(body) for name in names.split(", ")}


def descriptions(cls: type) -> dict[str, str]:
    """What `cls` or its nearest base says of each attribute, under `Attributes:` or in a comment beside the field."""
    found: dict[str, str] = {}
    for base in reversed(library_bases(cls)):
        if not issubclass(base, OptionSet):  # A comment beside an option is meant for developers.
            found |= dict(_COMMENTED_FIELD.findall(source(base)))
        found |= section(base, "Attributes")
    return found
