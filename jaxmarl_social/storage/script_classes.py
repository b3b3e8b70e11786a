"""The source of a class in a script or a notebook's cell.

A notebook has no file, and a script's file also holds the calls that use the class. So the text of such a class is
that of its methods and constants, with the global functions and values that they name.
"""

import ast
import contextlib
import inspect
import marshal
import re
from collections.abc import Iterable, Iterator
from types import FunctionType, ModuleType
from typing import Any

from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.storage.content import content_key


def script_source(cls: type) -> tuple[str, list[ModuleType]]:
    """Its text, and the other modules that it uses."""
    pieces = dict(_pieces(list(vars(cls).values()), cls.__module__, set()))
    options = cls.option_names() if issubclass(cls, OptionSet) else ()  # A config holds these.
    for name, value in vars(cls).items():
        if not name.startswith("__") and name not in options and _is_plain(value):
            pieces[f"{cls.__name__}.{name}"] = _assignment(name, value)
    text = "\n".join(piece for piece in pieces.values() if isinstance(piece, str))
    return text, [piece for piece in pieces.values() if isinstance(piece, ModuleType)]


def _pieces(values: Iterable[Any], script: str, seen: set[str]) -> Iterator[tuple[str, str | ModuleType]]:
    """By name, the script's functions among `values`, and the values, functions and modules that those use."""
    for value in values:
        function = inspect.unwrap(getattr(value, "fget", None) or getattr(value, "func", None) or value)
        if not isinstance(function, FunctionType) or function.__globals__.get("__name__", "builtins") != script:
            continue
        if function.__code__.co_qualname.startswith("__create_fn__"):  # A dataclass wrote it.
            continue
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # The cell may be empty.
                if _is_plain(cell.cell_contents):
                    yield f"{function.__qualname__}.{name}", _assignment(name, cell.cell_contents)
        namespace, (text, names) = function.__globals__, _source_and_names(function)
        yield function.__qualname__, text
        for name in names:
            if name in seen or name not in namespace:
                continue
            seen.add(name)
            if _is_plain(used := namespace[name]):
                yield name, _assignment(name, used)
            elif not inspect.ismodule(used) and getattr(used, "__module__", None) in (script, None, "functools"):
                yield from _pieces(vars(used).values() if isinstance(used, type) else [used], script, seen)
            elif module := inspect.getmodule(used):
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
        return content_key(compiled), [name for name in function.__globals__ if marshal.dumps(name, 2) in compiled]
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    nodes.sort(key=lambda node: (node.lineno, node.col_offset))
    return source, [node.id for node in nodes if node.id not in (*code.co_varnames, *code.co_cellvars)]


def _is_plain(value: Any) -> bool:
    is_array = hasattr(value, "tolist") and not isinstance(value, type)
    return is_array or isinstance(value, int | float | str | tuple | list | dict)


def _assignment(name: str, value: Any) -> str:
    """The `repr` of a large array leaves its middle out, and that of a function holds its address."""
    text = repr(value)
    if "..." in text and hasattr(value, "tolist"):
        text = content_key(value.tolist())
    return f"{name} = {re.sub(r' at 0x[0-9a-f]+', '', text)}\n"
