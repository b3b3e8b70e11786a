"""Pytrees as arrays by name, which is how checkpoints hold them, and their structure as plain data."""

import collections
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.storage.array_files import Arrays


def named_arrays(tree: Any) -> dict[str, Any]:
    """The leaves of a pytree by their dotted paths. Empty ones are left out."""
    arrays: dict[str, Any] = {}
    for path, leaf in jax.tree.leaves_with_path(tree):
        if _name(path) in arrays:
            raise ConfigError(f"two arrays would be saved as {_name(path)}. Rename a key.")
        arrays |= {_name(path): leaf} if leaf.size else {}
    return arrays


def filled(template: Any, arrays: Arrays) -> Any:
    """The inverse of `named_arrays`. Raises a `ConfigError` unless `arrays` are just those of `template`."""
    wanted = {name: x.shape for name, x in named_arrays(template).items()}
    found = {name: x.shape for name, x in arrays.items()}
    for name in wanted | found:
        if wanted.get(name) != found.get(name):
            saved, needed = (list(shapes[name][1:]) if name in shapes else "absent" for shapes in (found, wanted))
            raise ConfigError(f"the saved arrays do not fit: {name} is {saved} there and {needed} here.")
    return jax.tree.map_with_path(
        lambda path, x: arrays[_name(path)] if x.size else np.zeros(x.shape, x.dtype), template
    )


def describe_params(params: Any) -> Any:
    """The structure of params with a leading axis of runs, with the shape and dtype of one run's arrays."""
    if params is None:
        return None
    if isinstance(params, jax.Array | np.ndarray):
        if jax.dtypes.issubdtype(params.dtype, jax.dtypes.prng_key):
            raise ConfigError("params hold a random key. Hold its `jax.random.key_data` instead.")
        return {"kind": "array", "shape": list(params.shape[1:]), "dtype": params.dtype.name}
    if isinstance(params, Mapping) and all(isinstance(key, str | int) for key in params):
        return {"kind": "dict", "keys": list(params), "items": list(map(describe_params, params.values()))}
    kind = type(params)
    if kind in (tuple, list):
        return {"kind": kind.__name__, "items": list(map(describe_params, params))}
    if isinstance(params, tuple) and hasattr(params, "_fields"):
        named = {"kind": "namedtuple", "module": kind.__module__, "name": kind.__name__, "keys": list(params._fields)}
        return named | {"items": list(map(describe_params, params))}
    raise ConfigError(
        f"params hold a {kind.__name__}. Use arrays, None, tuples, lists, NamedTuples, and dicts with str or int keys."
    )


def build_params(structure: Any, arrays: Arrays, name: str) -> Any:
    """The inverse of `describe_params`, from one run's `arrays`, among which these params have that `name`."""
    if structure is None:
        return None
    if (kind := structure["kind"]) == "array":
        return arrays[name] if all(structure["shape"]) else np.zeros(structure["shape"], structure["dtype"])
    keys = structure.get("keys", range(len(structure["items"])))
    items = {key: build_params(x, arrays, f"{name}.{key}") for key, x in zip(keys, structure["items"], strict=True)}
    if kind == "namedtuple":
        return _named_tuple(structure["module"], structure["name"], tuple(keys))._make(items.values())
    return items if kind == "dict" else {"tuple": tuple, "list": list}[kind](items.values())


def _named_tuple(module: str, name: str, fields: tuple[str, ...]) -> Any:
    """A class that is already loaded, as a folder imports nothing: that of `module`, or its namesake, or a stand-in."""
    loaded: list[Any] = tuple.__subclasses__()
    for kind in loaded:
        loaded += type.__subclasses__(kind)
    found = [kind for kind in reversed(loaded) if (kind.__name__, getattr(kind, "_fields", None)) == (name, fields)]
    return max(found, key=lambda kind: kind.__module__ == module) if found else collections.namedtuple(name, fields)


def _name(path: Any) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".")
