"""Running an nnx module inside linen, which then holds its parameters and statistics. Import it where it is used."""

import contextlib
import hashlib
import inspect
import re
from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax import Array

from jaxmarl_social.agents.layer_state import STATISTICS, drops_units, gathers_statistics
from jaxmarl_social.core.errors import ConfigError

_INSTANCES: dict[tuple[type, str], nnx.Module] = {}  # of classes that are not registered, by class and key


class FromNNX(nn.Module):
    """Unlike flax's own bridge, it switches dropout and batch norm, and refuses any other change of state.

    Attributes:
        build: makes the nnx module, with weights that are drawn from a key if it gets one.
    """

    build: Callable[[Array | None], nnx.Module]

    @nn.compact
    def __call__(self, *inputs: Any, **flags: Any) -> Any:
        module = self._restored(self.build(self.make_rng("params") if self.is_initializing() else None))
        for _, layer in nnx.iter_graph(module):
            if isinstance(layer, nnx.Dropout | nnx.MultiHeadAttention):
                layer.deterministic = bool(layer.deterministic) or not drops_units(self)
            if isinstance(layer, nnx.BatchNorm):
                layer.use_running_average = not gathers_statistics(self)
        if "rngs" in inspect.signature(type(module).__call__).parameters:
            flags["rngs"] = nnx.Rngs(self.make_rng("dropout") if drops_units(self) else 0)
        before = _named(nnx.state(module))
        results = module(*inputs, **flags)
        self._store_changes(module, before)
        return results

    def _restored(self, module: nnx.Module) -> nnx.Module:
        """A copy of `module` with the variables that linen holds, and with new keys for its dropout."""
        graph, *states = nnx.split(module, nnx.Param, nnx.BatchStat, nnx.RngKey, ...)
        params, statistics, keys, rest = states
        params = jax.tree.map_with_path(lambda path, x: self.param(_name(path), lambda _: x), params)
        statistics = jax.tree.map_with_path(
            lambda path, x: self.variable(STATISTICS, _name(path), lambda: x).value, statistics
        )
        if drops_units(self):
            keys = jax.tree.map(lambda key: jax.random.split(self.make_rng("dropout"), key.shape), keys)
        return nnx.merge(graph, *jax.tree.map(jnp.asarray, (params, statistics, keys, rest)))

    def _store_changes(self, module: nnx.Module, before: dict[str, Array]) -> None:
        statistics, streams = (_named(nnx.state(module, kind)) for kind in (nnx.BatchStat, nnx.RngState))
        for name, value in _named(nnx.state(module, nnx.Not(nnx.Intermediate))).items():
            if value is before.get(name) or (name in streams and (drops_units(self) or gathers_statistics(self))):
                continue
            if name not in statistics or not gathers_statistics(self):
                raise ConfigError(
                    f"{type(module).__name__} changes {name} whenever it is called, so a learner could not replay a "
                    "step. Call dropout and batch norm without their flags, and keep other state in a carry.",
                    "network",
                )
            self.put_variable(STATISTICS, name, value)


def build(module_type: Any, options: dict[str, Any], instance: nnx.Module | None, key: Array | None) -> nnx.Module:
    """A module with weights that are drawn from `key`. A caller that gives none does not read the weights."""
    if instance is None and "rngs" in inspect.signature(module_type.__init__).parameters:
        return module_type(**options, rngs=nnx.Rngs(0 if key is None else key))
    module = module_type(**options) if instance is None else nnx.clone(instance)
    return module if key is None else _shuffled(module, key)


def build_carry(module: Any, input_shape: tuple[int, int]) -> Any:
    """`initialize_carry` may take its arguments as nnx's cells do, or as linen's do."""
    names = list(inspect.signature(module.initialize_carry).parameters)
    if names[0] in ("rng", "key"):
        return module.initialize_carry(jax.random.key(0), input_shape)
    if "rngs" in names:
        return module.initialize_carry(input_shape, rngs=nnx.Rngs(0))
    return module.initialize_carry(input_shape)


def remember(instance: nnx.Module) -> str:
    """The key of its layers, their settings and their weights, by which `remembered` finds it in this process."""
    digest = hashlib.sha256()
    for path, layer in nnx.iter_graph(instance):
        for name, value in sorted(vars(layer).items()) if isinstance(layer, nnx.Module) else ():
            if not name.startswith(("_pytree__", "_object__")):
                digest.update(f"{path} {type(layer).__qualname__} {name} {_described(value, instance)}".encode())
    for name, array in _named(nnx.state(instance, nnx.Not(nnx.RngState))).items():
        digest.update(f"{name} {np.shape(array)}".encode() + np.asarray(array).tobytes())
    key = f"nnx-{digest.hexdigest()[:16]}"
    if (type(instance), key) not in _INSTANCES:
        _INSTANCES[type(instance), key] = nnx.clone(instance)
    return key


def remembered(module_type: type, key: Any) -> nnx.Module:
    """An instance of another process is found only if it had the default arguments and `nnx.Rngs(0)`."""
    if (module_type, str(key)) not in _INSTANCES:
        with contextlib.suppress(TypeError):  # It may have other arguments.
            remember(module_type(rngs=nnx.Rngs(0)))
    if (module_type, str(key)) not in _INSTANCES:
        raise ConfigError(
            f"the arguments of this {module_type.__name__} are unknown, as its class was not registered. "
            "Repeat the call that was given the instance, with an instance that is built in the same way."
        )
    return _INSTANCES[module_type, key]


def _described(value: Any, instance: nnx.Module) -> str:
    """An attribute of a layer as text. A function's name tells what it does only if it is JAX's or flax's."""
    if isinstance(value, nnx.Module | nnx.Variable | nnx.Rngs | nnx.RngStream):
        return type(value).__qualname__
    if isinstance(value, list | tuple):
        return str([_described(entry, instance) for entry in value])
    if inspect.isfunction(value) and value.__module__.partition(".")[0] not in ("jax", "flax"):
        problem = f"this {type(instance).__name__} cannot be saved, as it holds the function {value.__name__}."
        raise ConfigError(f"{problem} Put @js.register on its class.")
    return getattr(value, "__name__", None) or re.sub(r" at 0x[0-9a-f]+", "", repr(value))


def _shuffled(module: nnx.Module, key: Array) -> nnx.Module:
    """A copy with every matrix permuted along each axis, for a module whose initialisers cannot be run again.

    The weights keep their distribution, and an orthogonal matrix stays orthogonal.
    """
    graph, params, *rest = nnx.split(module, nnx.Param, ...)
    arrays, structure = jax.tree.flatten(params)
    for index, array_key in enumerate(jax.random.split(key, len(arrays))):
        if arrays[index].ndim > 1:
            for axis, axis_key in enumerate(jax.random.split(array_key, arrays[index].ndim)):
                arrays[index] = jax.random.permutation(axis_key, arrays[index], axis)
    return nnx.merge(graph, jax.tree.unflatten(structure, arrays), *rest)


def _named(state: Any) -> dict[str, Array]:
    return {_name(path): x for path, x in jax.tree.leaves_with_path(state)}


def _name(path: tuple) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".").removesuffix(".value")
