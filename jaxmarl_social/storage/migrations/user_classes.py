"""Before format 4, a run did not record which classes in its copy of the user's code it ran."""

import ast
import contextlib
from collections.abc import Collection, Iterator, Mapping
from typing import Any


def inferred_classes(code: Mapping[str, bytes], config: Mapping[str, Any]) -> dict[str, list[str]]:
    """By part of the config. A script's class is a game if it has the methods of one."""
    classes = {part: _registered(code, set(_words(config.get(part)))) for part in ("env", "algo", "evaluation")}
    for path, text in code.items():
        if path.endswith(".txt"):
            is_game = b"def reset(" in text or b"def step(self, key" in text
            classes["env" if is_game else "algo"].append(path.removesuffix(".txt"))
    game = _registered(code, {config["env"].get("name")} if isinstance(config.get("env"), Mapping) else ())
    has_training_wrappers = any(word in text for word in (b"only_rewards", b"judged_with") for text in code.values())
    return classes | {"rules": game if has_training_wrappers else classes["env"]}


def _registered(code: Mapping[str, bytes], names: Collection[str]) -> list[str]:
    """The classes that `code` is seen to register under any of these `names`."""
    statements: list[ast.stmt] = []
    for text in (text for path, text in code.items() if path.endswith(".py")):
        with contextlib.suppress(SyntaxError, ValueError):
            statements += ast.parse(text).body
    classes, mentioned = set(), set()
    for statement in statements:
        nodes = list(ast.walk(statement))
        variables = {node.id for node in nodes if isinstance(node, ast.Name)}
        defined = {node.name for node in nodes if isinstance(node, ast.ClassDef)}
        if defined and isinstance(statement, ast.ClassDef | ast.FunctionDef):
            defined = {statement.name}  # A class that a function makes goes by the name of that function.
        classes |= defined
        calls = [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("register")]
        if any(x.value in names for call in calls for x in ast.walk(call) if isinstance(x, ast.Constant)):
            mentioned |= defined or variables
    return sorted(classes & mentioned)


def _words(entry: Any, key: Any = None) -> Iterator[str]:
    """What may be a registered name in a config: any text, and the keys of `wrappers`."""
    if isinstance(entry, str):
        yield entry
    elif isinstance(entry, Mapping):
        yield from entry if key == "wrappers" else ()
        for name, value in entry.items():
            yield from _words(value, name)
    elif isinstance(entry, list):
        for value in entry:
            yield from _words(value)
