"""Content keys of a user's own classes, from their source, which is parsed and never run.

A key covers the classes and every top-level statement that they reach by name. So it ignores comments, docstrings,
layout, the names of files, and other classes in the same file. It does not cover data that the code reads from files.
"""

import ast
import functools
import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from jaxmarl_social.storage.content import content_key

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class _Statement(NamedTuple):
    text: str
    binds: set[str]
    mentions: set[str]  # variables and attributes, as `helpers.scale` reaches the `scale` of another file
    changes: set[str]  # the variables that it may alter, as in `TABLE[0] = 1` or `setup()`
    is_import: bool = False


def classes_key(code: Mapping[str, bytes], classes: Collection[str]) -> str | None:
    """The key of the `classes` of these names, whose source is in `code`. None if there are no classes."""
    if not classes:
        return None
    statements = [statement for path, text in code.items() for statement in _statements(path, text)]
    defined = {name for statement in statements if not statement.is_import for name in statement.binds}
    if not defined.issuperset(classes):  # A class that is made at run time may depend on anything.
        return content_key(sorted(statement.text for statement in statements))
    names = set(classes)
    while True:
        reached = [x for x in statements if x.binds & names or x.changes & names & defined]
        if (mentioned := {name for statement in reached for name in statement.mentions}) <= names:
            imports = sorted({statement.text for statement in reached if statement.is_import})
            return content_key([imports, [statement.text for statement in _by_name(reached)]])
        names |= mentioned


def _by_name(statements: list[_Statement]) -> list[_Statement]:
    """Definitions may come in any order. Other statements keep theirs, as a later one may overrule an earlier."""
    others = [statement for statement in statements if not statement.is_import]
    return sorted(others, key=lambda x: sorted(x.binds) if x.text.startswith(("@", "def ", "class ")) else [])


@functools.lru_cache(maxsize=256)
def _statements(path: str, text: bytes) -> list[_Statement]:
    if path.endswith(".txt"):  # Pieces of one class from a script or a notebook, after which the file is named.
        lines = [line.rstrip() for line in text.decode(errors="replace").splitlines()]
        source = "\n".join(line for line in lines if line and not line.lstrip().startswith("#"))
        words = set(re.findall(r"\w+", source))
        return [_Statement(source, {path.removesuffix(".txt")}, words, set())]
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return [_Statement(repr(text), set(), set(), set())]
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, *_DEFINITIONS)) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
    return [statement for node in tree.body for statement in _described(node)]


def _described(node: ast.stmt) -> Iterator[_Statement]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            name, origin = alias.asname or alias.name.partition(".")[0], getattr(node, "module", None)
            yield _Statement(f"{origin} {alias.name} {name}", {name}, {alias.name}, set(), is_import=True)
        return
    if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
        return
    nodes = list(ast.walk(node))
    variables = [x for x in nodes if isinstance(x, ast.Name)]
    mentions = {x.id for x in variables} | {x.attr for x in nodes if isinstance(x, ast.Attribute)}
    mentions |= {x.name for x in nodes if isinstance(x, ast.alias)}
    if isinstance(node, _DEFINITIONS):
        yield _Statement(ast.unparse(node), {node.name}, mentions, set())
        return
    binds = {x.id for x in variables if isinstance(x.ctx, ast.Store)}
    binds |= {x.name for x in nodes if isinstance(x, _DEFINITIONS)}
    binds |= {x.asname or x.name for x in nodes if isinstance(x, ast.alias)}
    only_binds = isinstance(node, ast.Assign | ast.AnnAssign) and binds
    yield _Statement(ast.unparse(node), binds, mentions, set() if only_binds else mentions)
