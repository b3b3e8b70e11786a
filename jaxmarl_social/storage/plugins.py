"""The source of a user's own code: finding it, and telling when it has changed."""

import ast
import contextlib
import dataclasses
import functools
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.storage.code_keys import classes_key
from jaxmarl_social.storage.script_classes import script_source

Code = dict[str, bytes]  # by each file's path from where it is imported
_LIBRARY = __name__.partition(".")[0]
_INSTALLED = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]


def code_of(objects: Iterable[Any], plugins: Sequence[str] = ()) -> Code:
    """The files that define the user's classes among `objects`, and `plugins`, with the neighbours that they import."""
    code = Code()
    for name in (Path(plugin).stem if plugin.endswith(".py") else plugin for plugin in plugins):
        if name not in GAMES.adapters and (module := sys.modules.get(name)):
            code |= _code_of_module(name, id(module.__spec__))
    for cls in _users_classes(objects):
        code |= _code_of_class(cls)
    return dict(sorted(code.items()))


def class_names(objects: Iterable[Any], without: Sequence[str] = ()) -> list[str]:
    """Of the user's classes among `objects`, but for those in the options `without`.

    A class that a function makes goes by the name of that function.
    """
    classes = _users_classes(objects, without)
    return sorted({cls.__name__ if _is_in_script(cls) else cls.__qualname__.partition(".")[0] for cls in classes})


def rules_class_names(env: Any) -> list[str]:
    """As `class_names`, without a method's wrappers: mechanisms, and those that are off when agents are judged."""
    from jaxmarl_social.envs.wrappers.mechanism import Mechanism  # A command refuses a wrong folder before JAX loads.

    layers = [env]
    while layers[-1] is not env.game:
        layers.append(layers[-1].env)
    rules = [
        layer for layer in layers[:-1] if not (layer.only_rewards or layer.judged_with or isinstance(layer, Mechanism))
    ]
    return class_names([*rules, env.game], without=["env"])


def rules_key(env: Any) -> str | None:
    """The content key of the user's code in the rules of `env`. None if all is built in."""
    return classes_key(code_of([env]), rules_class_names(env))


def code_key(*objects: Any) -> str | None:
    """The content key of the user's code in these components, flax modules or classes. None if all is built in."""
    return classes_key(code_of(objects), class_names(objects))


def _is_in_script(cls: type) -> bool:
    return f"{cls.__name__}.txt" in _code_of_class(cls)


def _users_classes(objects: Iterable[Any], without: Sequence[str] = ()) -> list[type]:
    """Of `objects` and of all that they hold, but for what is in the options `without`."""
    values, seen, classes = list(objects), set[int](), dict[type, None]()
    for value in values:
        if isinstance(value, int | float | str) or id(value) in seen:
            continue
        seen.add(id(value))
        bases = (value if isinstance(value, type) else type(value)).__mro__
        classes |= dict.fromkeys(filter(_is_users, bases))
        if isinstance(value, OptionSet):
            values += [getattr(value, name) for name in value.option_names() if name not in without]
        elif isinstance(value, list | tuple | Mapping):
            values += value.values() if isinstance(value, Mapping) else value
        elif _is_flax(type(value)) or dataclasses.is_dataclass(type(value)):
            values += getattr(value, "__dict__", {}).values()
    return list(classes)


def _is_users(cls: type) -> bool:
    """A component or a flax module counts wherever it is installed, and any other class if it is in a script."""
    if cls.__module__.partition(".")[0] in (_LIBRARY, "flax"):
        return False
    return issubclass(cls, OptionSet) or _is_flax(cls) or cls.__module__ == "__main__"


def _is_flax(cls: type) -> bool:
    return any(base.__module__.startswith(("flax.linen.", "flax.nnx.")) for base in cls.__mro__)


@functools.cache  # A file may be edited after its import, but the class stays what it was.
def _code_of_class(cls: type) -> Code:
    if cls.__module__ != "__main__" and (code := _code_of_module(cls.__module__, id(cls))):
        return code
    text, modules = script_source(cls)
    code = {f"{cls.__name__}.txt": text.encode()}
    for module in modules:
        if _location(module.__name__, ""):
            code |= _code_of_module(module.__name__, id(cls))
    return code


@functools.cache
def _code_of_module(name: str, version: Any) -> Code:
    """With what it imports, in functions too, but for installed packages. It is read again for a new `version`."""
    code, names, package = Code(), [name], name.partition(".")[0]
    for current in names:
        if not (found := _location(current, package)):
            continue
        path, file = found
        code[path] = file.read_bytes()
        parents = [current.rsplit(".", depth)[0] for depth in range(1, current.count(".") + 1)]
        names += [x for x in dict.fromkeys([*parents, *_imports(code[path], path)]) if x not in names]
    return code


def _location(name: str, package: str) -> tuple[str, Path] | None:
    """The path and the file of a module that is the user's or lies in `package`. Nothing is imported."""
    top, *rest = name.split(".")
    spec = None
    with contextlib.suppress(ValueError, ImportError):
        spec = importlib.util.find_spec(top) if top not in (_LIBRARY, "__main__") else None
    places = [Path(folder, *rest) for folder in (spec and spec.submodule_search_locations) or ()]
    files = [file for place in places for file in (place / "__init__.py", place.with_suffix(".py"))]
    files += [Path(spec.origin)] if spec and spec.origin and spec.origin.endswith(".py") and not rest else []
    for file in filter(Path.is_file, files):
        if top == package or not any(file.is_relative_to(folder) for folder in _INSTALLED):
            return name.replace(".", "/") + ("/__init__.py" if file.name == "__init__.py" else ".py"), file
    return None


def _imports(text: bytes, path: str) -> Iterator[str]:
    for node in ast.walk(_parsed(text) or ast.Module([], [])):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = ".".join([*path.split("/")[: -node.level], *filter(None, [node.module])])
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _parsed(text: bytes) -> ast.Module | None:
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError):
        return None
