"""The source of a class in a script or a notebook's cell.

A notebook has no file, and a script's file also holds the calls that use the class. So the text of such a class is
that of its methods and constants, with the global functions and values that they name.
"""

import argparse
import ast
import contextlib
import dataclasses
import functools
import inspect
import marshal
import re
from collections.abc import Iterable, Iterator
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.storage.content import content_key

Piece = tuple[str, str | ModuleType]  # a name, and its text or its module


def script_source(cls: type) -> tuple[str, list[ModuleType]]:
    """Its text, and the other modules that it uses."""
    pieces = dict(_class_pieces(cls, cls.__module__, set()))
    text = "\n".join(piece for piece in pieces.values() if isinstance(piece, str))
    return text, [piece for piece in pieces.values() if isinstance(piece, ModuleType)]


def _class_pieces(cls: type, script: str, seen: set[str], is_helper: bool = False) -> Iterator[Piece]:
    """Its methods and constants. The options of a component are in the config, unless it is another class's helper."""
    yield from _pieces(list(vars(cls).values()), script, seen)
    options = cls.option_names() if issubclass(cls, OptionSet) and not is_helper else ()
    for name, value in vars(cls).items():
        if name.startswith("__") or name in options:
            continue
        if _is_plain(value) or _is_alias(name, getattr(value, "__func__", value), script):
            yield f"{cls.__name__}.{name}", _assignment(name, value)
        elif isinstance(value, type) and value.__module__ == script and value.__qualname__ not in seen:
            seen.add(value.__qualname__)
            yield from _value_pieces(name, value, script, seen)


def _pieces(values: Iterable[Any], script: str, seen: set[str]) -> Iterator[Piece]:
    """By name, the script's functions among `values`, and the values, functions and modules that those use."""
    for value in values:
        function = inspect.unwrap(getattr(value, "fget", None) or getattr(value, "func", None) or value)
        if not isinstance(function, FunctionType) or function.__globals__.get("__name__", "builtins") != script:
            continue
        if function.__code__.co_qualname.startswith("__create_fn__"):  # A dataclass wrote it.
            continue
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # The cell may be empty.
                used, key = cell.cell_contents, f"{function.__qualname__}.{name}"
                if _is_plain(used):
                    yield key, _assignment(name, used)
                elif callable(used) and name != "__class__" and key not in seen:
                    seen.add(key)
                    yield from _value_pieces(name, used, script, seen)
        namespace, (text, names) = function.__globals__, _source_and_names(function)
        yield function.__qualname__, text
        for name in names:
            if name not in seen and name in namespace:
                seen.add(name)
                yield from _value_pieces(name, namespace[name], script, seen)


def _value_pieces(name: str, value: Any, script: str, seen: set[str]) -> Iterator[Piece]:
    """Of a variable that a function of the script uses."""
    if _is_plain(value) or _is_record(value) or _is_alias(name, value, script):
        yield f"{name} =", _assignment(name, value)
    if _is_plain(value):
        return
    if isinstance(value, type) and value.__module__ == script:
        for base in (base for base in value.__mro__ if base.__module__ == script):
            yield from _class_pieces(base, script, seen, is_helper=True)
    elif not inspect.ismodule(value) and getattr(value, "__module__", None) in (script, None, "functools"):
        yield from _pieces([value], script, seen)
    elif module := inspect.getmodule(value):
        yield name, module


def _source_and_names(function: FunctionType) -> tuple[str, list[str]]:
    """The names are those that it may take from its module, in their order in the text."""
    code = function.__code__
    try:
        source = inspect.getsource(function)
        tree = ast.parse(f"if True:\n{source}" if source[0].isspace() else source)
    except (OSError, SyntaxError):
        # Python keeps no text of what is typed at its prompt, so its compiled form stands in.
        compiled = marshal.dumps(code.replace(co_filename="", co_firstlineno=1), 2)
        text = content_key(compiled)
        if function.__defaults__ or function.__kwdefaults__:
            text += "\n" + _assignment("defaults", (function.__defaults__, function.__kwdefaults__))
        return text, [name for name in function.__globals__ if marshal.dumps(name, 2) in compiled]
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    nodes.sort(key=lambda node: (node.lineno, node.col_offset))
    return source, [node.id for node in nodes if node.id not in (*code.co_varnames, *code.co_cellvars)]


def _is_plain(value: Any) -> bool:
    is_array = hasattr(value, "tolist") and not isinstance(value, type)
    return is_array or isinstance(value, int | float | str | tuple | list | dict)


def _is_record(value: Any) -> bool:
    """Whether it is an object that holds values and shows them all, such as a script's parsed arguments."""
    is_dataclass = dataclasses.is_dataclass(value) and not isinstance(value, type)
    return is_dataclass or isinstance(value, argparse.Namespace | SimpleNamespace | functools.partial)


def _is_alias(name: str, value: Any, script: str) -> bool:
    """Whether it is another module's function under a name of the script's, as in `activation = jax.nn.relu`."""
    is_function = callable(value) and not isinstance(value, type)
    return is_function and getattr(value, "__module__", script) != script and getattr(value, "__name__", name) != name


def _assignment(name: str, value: Any) -> str:
    """The `repr` of a large array leaves its middle out, and that of a function holds its address."""
    text = getattr(value, "__name__", repr(value)) if callable(value) else repr(value)
    if "..." in text and hasattr(value, "tolist"):
        text = content_key(value.tolist())
    return f"{name} = {re.sub(r' at 0x[0-9a-f]+', '', text)}\n"
