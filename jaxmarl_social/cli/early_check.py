"""Refusing a mistyped option of a built-in game or learner at once, where importing it would first load JAX.

Its declarations are read from its source. Building it checks everything again, nested options included.
"""

import ast
import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from jaxmarl_social.core.built_in import ALGORITHMS, GAMES
from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.options import checked
from jaxmarl_social.jobs.configs import RunConfig

_ROOT = Path(__file__).resolve().parents[2]
_PLAIN = {"int": int, "float": float, "bool": bool, "str": str, "tuple": tuple, "Literal": Literal}


def check_early(config: RunConfig) -> None:
    for key, registry, options in (("env", GAMES, config.env), ("algo", ALGORITHMS, config.algo)):
        with within(key):
            # A sweep may replace a value, and a missing name has a message of its own.
            if "name" in options and (source := registry.source(options["name"])) and not config.sweep:
                _check(declarations(*source), options, {"name", "wrappers"} if key == "env" else {"name", "env"})


@functools.cache
def declarations(module: str, name: str) -> dict[str, ast.AnnAssign]:
    """The options of a class of this package, as in `lr: float = leaf(1e-3, at_least=0)`, with those of its bases."""
    path = _ROOT.joinpath(*module.split("."))
    for node in ast.parse((path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()).body:
        if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names):
            return declarations(str(node.module), name)
        if isinstance(node, ast.ClassDef) and node.name == name:
            found = {
                key: own for base in node.bases[::-1] for key, own in declarations(module, ast.unparse(base)).items()
            }
            found |= {ast.unparse(own.target): own for own in node.body if isinstance(own, ast.AnnAssign)}
            return {key: own for key, own in found.items() if _declares_option(own)}
    return {}


def _declares_option(node: ast.AnnAssign) -> bool:
    return isinstance(node.value, ast.Call) and ast.unparse(node.value.func) in ("static", "leaf")


def _check(declared: Mapping[str, Any], options: Mapping[str, Any], special: set[str]) -> None:
    for name in (name for name in options if name not in special):
        with within(str(name)):
            if name not in declared:
                raise ConfigError(unknown("option", name, declared))
            try:
                annotation = _evaluated(declared[name].annotation)
                bounds = {x.arg: _evaluated(x.value) for x in declared[name].value.keywords if x.arg != "tune"}
            except NameError:  # It names something of its own module.
                continue
            checked(options[name], annotation, bounds)


def _evaluated(expression: ast.expr) -> Any:
    return eval(ast.unparse(expression), {"__builtins__": _PLAIN})
