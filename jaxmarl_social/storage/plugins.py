"""The source of a user's own code: finding it, and telling when it has changed."""

import ast
import contextlib
import functools
import importlib.util
import inspect
import re
import site
import sys
import sysconfig
import types
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.storage.code_keys import classes_key
from jaxmarl_social.storage.content import content_key

Code = dict[str, bytes]  # by each file's path from where it is imported
_LIBRARY = __name__.partition(".")[0]
_INSTALLED = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]


def code_of(objects: Iterable[Any], plugins: Sequence[str] = (), only_used: bool = False) -> Code:
    """The files that define the user's classes among `objects`, and `plugins`, with the neighbours that they import.

    With `only_used`, a plug-in is left out if it is there for other classes.
    """
    used = {cls: _code_of_class(cls) for own in objects for cls in _classes_in(own) if _is_own(cls)}
    code = {path: text for own in used.values() for path, text in own.items()}
    homes = {cls.__module__ for cls in _subclasses(OptionSet) if _is_own(cls)}
    for name in (Path(plugin).stem if plugin.endswith(".py") else plugin for plugin in plugins):
        if name in GAMES.adapters or not (module := sys.modules.get(name)):
            continue
        own = _code_of_module(name, id(module.__spec__))
        defines = homes & {path.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for path in own}
        only_for_others = name in defines or (defines and defines.isdisjoint(cls.__module__ for cls in used))
        code = code if only_used and only_for_others else own | code
    return dict(sorted(code.items()))


def meaning(code: Mapping[str, bytes]) -> dict[str, str]:
    """Without comments and layout, which change no result."""
    return {path: ast.unparse(tree) if (tree := _parsed(text)) else repr(text) for path, text in code.items()}


def class_names(objects: Iterable[Any], without: Sequence[str] = ()) -> list[str]:
    """Of the user's classes among `objects`, but for those in the options `without`.

    A class that a function makes goes by the name of that function.
    """
    classes = [cls for value in objects for cls in _classes_in(value, without) if _is_own(cls)]
    return sorted({cls.__name__ if _is_in_script(cls) else cls.__qualname__.partition(".")[0] for cls in classes})


def rules_class_names(env: Any) -> list[str]:
    """As `class_names`, without the wrappers that are off when agents are judged, which are part of a method."""
    layers = [env]
    while layers[-1] is not env.game:
        layers.append(layers[-1].env)
    rules = [layer for layer in layers[:-1] if not (layer.only_rewards or layer.judged_with)]
    return class_names([*rules, env.game], without=["env"])


def rules_key(env: Any) -> str | None:
    """The content key of the user's code in the rules of `env`. None if all is built in."""
    return classes_key(code_of([env]), rules_class_names(env))


def code_key(*objects: Any) -> str | None:
    """The content key of the user's code that these games, learners or evaluators run. None if all is built in."""
    return classes_key(code_of(objects), class_names(objects))


def _is_in_script(cls: type) -> bool:
    return f"{cls.__name__}.txt" in _code_of_class(cls)


def _classes_in(value: Any, without: Sequence[str] = ()) -> Iterator[type]:
    if isinstance(value, OptionSet):
        yield from type(value).__mro__
        yield from getattr(type(value), "learner_type", object).__mro__
        value = [getattr(value, name) for name in value.option_names() if name not in without]
    for entry in value if isinstance(value, list | tuple) else ():
        yield from _classes_in(entry, without)


def _subclasses(cls: type) -> Iterator[type]:
    for own in list[type](cls.__subclasses__()):
        yield from (own, *_subclasses(own))


def _is_own(cls: type) -> bool:
    return issubclass(cls, OptionSet) and cls.__module__.partition(".")[0] != _LIBRARY


@functools.cache  # A file may be edited after its import, but the class stays what it was.
def _code_of_class(cls: type) -> Code:
    module = sys.modules.get(cls.__module__)
    if cls.__module__ != "__main__" and (code := _code_of_module(cls.__module__, id(cls))):
        return code
    # A notebook has no file, and a script's also holds the calls that use the class.
    parts = dict(_reached(list(vars(cls).values()), vars(module) if module else {}, set()))
    parts |= _constants(cls)
    modules = [value for value in parts.values() if isinstance(value, types.ModuleType)]
    text = "\n".join(value for value in parts.values() if isinstance(value, str))
    imported = (_code_of_module(own.__name__, id(cls)) for own in modules if _location(own.__name__, ""))
    return {f"{cls.__name__}.txt": text.encode()} | {path: x for own in imported for path, x in own.items()}


def _constants(cls: type) -> dict[str, str]:
    """The plain values in a class's body. Its options are left out, as a config holds them."""
    options = cls.option_names()  # type: ignore[attr-defined]
    return {
        f"{cls.__name__}.{name}": f"{name} = {_exact(value)}\n"
        for name, value in vars(cls).items()
        if not name.startswith("__") and name not in options and _is_plain(value)
    }


def _is_plain(value: Any) -> bool:
    return isinstance(value, int | float | str | tuple | list | dict) or (
        hasattr(value, "tolist") and not isinstance(value, type)
    )


def _exact(value: Any) -> str:
    """The text of a large array leaves its middle out, and that of a function holds its address."""
    text = repr(value)
    if "..." in text and hasattr(value, "tolist"):
        return content_key(value.tolist())
    return re.sub(r" at 0x[0-9a-f]+", "", text)


def _reached(values: Iterable[Any], names: Mapping[str, Any], seen: set[str]) -> Iterator[tuple[str, Any]]:
    """The source of the functions among `values`, and then the global constants, functions and modules they name."""
    for value in values:
        value = inspect.unwrap(getattr(value, "fget", None) or getattr(value, "func", None) or value)
        if getattr(value, "__globals__", None) is not names or value.__code__.co_filename == "<string>":
            continue
        blocks = list(_blocks(value.__code__))
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # It may be empty.
                if _is_plain(cell.cell_contents):
                    yield f"{value.__qualname__}.{name}", f"{name} = {_exact(cell.cell_contents)}\n"
        try:
            yield value.__qualname__, inspect.getsource(value)
        except OSError:
            constants = [x for block in blocks for x in block.co_consts if not inspect.iscode(x)]
            yield value.__qualname__, repr([constants, [(block.co_code, block.co_names) for block in blocks]])
        for name in [name for block in blocks for name in block.co_names if name in names and name not in seen]:
            seen.add(name)
            if _is_plain(found := names[name]):
                yield name, f"{name} = {_exact(found)}\n"
            elif module := inspect.getmodule(found):
                inner = vars(found).values() if isinstance(found, type) else [found]
                yield from _reached(inner, names, seen) if vars(module) is names else [(name, module)]


def _blocks(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _blocks(inner)


@functools.cache
def _code_of_module(name: str, version: Any) -> Code:
    """With what it imports, in functions too, but for installed packages. It is read again for a new `version`."""
    code, names, package = Code(), [name], name.partition(".")[0]
    for own in names:
        if not (found := _location(own, package)):
            continue
        path, file = found
        code[path] = file.read_bytes()
        parents = [own.rsplit(".", depth)[0] for depth in range(1, own.count(".") + 1)]
        names += [x for x in dict.fromkeys([*parents, *_imports(code[path], path)]) if x not in names]
    return code


def _location(name: str, package: str) -> tuple[str, Path] | None:
    """The path and the file of a module that is the user's or lies in `package`. Nothing is imported."""
    top, *rest = name.split(".")
    spec = None
    with contextlib.suppress(ValueError, ImportError):
        spec = importlib.util.find_spec(top) if top not in (_LIBRARY, "__main__") else None
    places = [Path(own, *rest) for own in (spec and spec.submodule_search_locations) or ()]
    files = [own for place in places for own in (place / "__init__.py", place.with_suffix(".py"))]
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
