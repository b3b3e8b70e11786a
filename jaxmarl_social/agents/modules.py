"""The library runs your flax module, linen or nnx, over time, and manages its options, its carry and its layers.

**Options.** `js.register` turns the constructor's arguments into options, which must be numbers, text, switches or
lists. Any other argument must stay at its default. An unregistered module is saved under its class name, so import that
class before you open its run elsewhere.

**Memory.** Every episode starts from the carry of `initialize_carry`, which cannot be a trained parameter. Its
`input_shape` is the shape of `obs.flat()`.

**nnx.** Every seed starts from different weights. A registered module is built anew with each seed's key. An
unregistered instance does not remember its arguments, so each seed gets its matrices with their rows and columns
shuffled. Another program can open such a run only if the module was built with `rngs=nnx.Rngs(0)` alone, or after
giving a job the same instance.

**Batch norm** always normalises with its running statistics, whatever `use_running_average` says. After each update
they move towards those of the rollout, by the layer's `momentum`, and they are saved with the agent. The default
momentum of 0.99 averages over about 100 updates, so lower it for a short run. Evolution strategies keep no rollouts, so
there the statistics never move.

**Dropout** is on in training, and off in evaluation and in saved agents. Its mask is a hash of the observation and of a
seed that changes with each update, so acting and learning drop the same units. If `__call__` has an argument `train`,
`training` or `deterministic`, the library sets it. Noise that you draw with `self.make_rng` when `train` is true is
replayed in the same way.

**Refused modules.** A learner refuses features or a carry of the wrong shape, an nnx layer that is made inside a call,
noise that cannot be switched off, and a variable that changes in every call. Weights that are drawn from a fixed key
give a warning, because they are never trained.

**Convolutions.** On a CPU the library reorders their axes, so that their gradients use XLA's fast kernels. Such a
network can be differentiated with `jax.grad` to any order, but not with `jax.jvp`.
"""

import dataclasses
import inspect
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any, Self

import flax.errors
import flax.linen as nn
import jax
import jax.numpy as jnp
from flax.core import FrozenDict
from jax import Array

from jaxmarl_social.agents.layer_state import drops_units, gathers_statistics
from jaxmarl_social.core.arrays import joined_axes, repeat, select, split_axis, take
from jaxmarl_social.core.display import brief
from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.option_set import plain
from jaxmarl_social.core.options import checked
from jaxmarl_social.core.registering import flax_api, recorded_arguments
from jaxmarl_social.core.xla.backend import scan
from jaxmarl_social.envs.observation import Observation

_NOT_OPTIONS = ("self", "parent", "name", "rngs")
_INSTANCE = "instance"  # stands in a config for the unknown arguments of an nnx module
_SCALARS = (bool, int, float, str)


@dataclasses.dataclass(frozen=True)
class FlaxModule:
    """How to build the module again.

    Attributes:
        options: its constructor's arguments, as pairs of a name and a hashable value.
        instance: an nnx module whose arguments are unknown, because its class is not registered.
    """

    module_type: Any
    options: tuple[tuple[str, Any], ...] = ()
    instance: Any = None

    @classmethod
    def of(cls, module: Any) -> Self:
        """From an instance of a module."""
        if flax_api(type(module)) == "linen":
            return cls.create(type(module), {name: getattr(module, name) for name in _declared(type(module))})
        if (arguments := recorded_arguments(module)) is None:
            return cls(type(module), instance=module)
        return cls.create(type(module), arguments)

    @classmethod
    def create(cls, module_type: Any, given: Mapping[str, Any]) -> Self:
        """From its class and some of its constructor's arguments, which are checked."""
        declared, options = _declared(module_type), {}
        if given.keys() == {_INSTANCE} and _INSTANCE not in declared:
            return cls(module_type, instance=_nnx_bridge().remembered(module_type, given[_INSTANCE]))
        for name in given:
            if name not in declared:
                raise ConfigError(unknown("option", name, declared), name)
        for name, parameter in declared.items():
            value = given.get(name, parameter.default)
            if value is parameter.empty and name == "in_features" and flax_api(module_type) == "nnx":
                value = None
            with within(name):
                options[name] = _checked_option(value, parameter)
        return cls(module_type, tuple(options.items()))

    def __repr__(self) -> str:
        return f"{self.module_type.__name__}({', '.join(f'{name}={brief(x)}' for name, x in self.options)})"

    def replace(self, changes: Mapping[str, Any]) -> Self:
        if not changes:
            return self
        if self.instance is not None:
            name = self.module_type.__name__
            raise ConfigError(f"the arguments of this {name} are unknown. Put @js.register on its class.")
        return self.create(self.module_type, {**dict(self.options), **changes})

    def stored_options(self) -> dict[str, Any]:
        """Its options as plain data. One that is no such data, such as a function, must be at its default."""
        if self.instance is not None:
            return {_INSTANCE: _nnx_bridge().remember(self.instance)}
        declared = _declared(self.module_type)
        for name, value in self.options:
            if not _is_plain(value) and value != _hashable(declared[name].default):
                problem = "cannot be saved, as it is not a number, a text, a switch or a list of these."
                raise ConfigError(f"{problem} Make it the default.", name)
        return {name: plain(value) for name, value in self.options if _is_plain(value)}

    @property
    def is_recurrent(self) -> bool:
        return hasattr(self.module_type, "initialize_carry")

    def initial_carry(self, in_features: int) -> Any:
        """The carry of one row at the start of an episode, without a batch axis."""
        shape = (1, in_features)
        if flax_api(self.module_type) == "linen":
            module = self.module_type(**dict(self.options), parent=None)
            try:
                carry = module.apply({}, jax.random.key(0), shape, method="initialize_carry")
            except flax.errors.AssignSubModuleError:
                raise self._refusal("makes a cell in initialize_carry, which needs parent=None there.") from None
        else:
            carry = _nnx_bridge().build_carry(self._nnx_builder(in_features)(None), shape)
        if not jax.tree.leaves(carry) or any(jnp.shape(x)[:1] != (1,) for x in jax.tree.leaves(carry)):
            raise self._refusal(f"must give arrays [batch, ...] in initialize_carry, got {_shapes(carry)} for {shape}.")
        return take(carry, 0)

    def unroll(self, carry: Any, fresh: Any, obs: Observation, first: Array) -> tuple[Array, Any]:
        """The features `[time, rows, width]` and the carry after each step. Call it inside a compact linen method.

        `obs` and `first` are `[time, rows, ...]`. `carry` becomes `fresh` before the steps that `first` marks.
        """
        self._check_call()
        layers = self._linen_module(jax.eval_shape(Observation.flat, obs).shape[-1])
        flags = self._mode_flags(training=drops_units(layers) or gathers_statistics(layers))
        if carry is None:
            return split_axis(self._checked_features(layers(joined_axes(obs), **flags), first.size), first.shape), None

        def step(cell: Any, carry: Any, inputs: tuple[Observation, Array]) -> tuple[Any, tuple[Array, Any]]:
            obs, first = inputs
            results = cell(select(first, fresh, carry), obs, **flags)
            if not isinstance(results, tuple) or len(results) != 2 or _shapes(results[0]) != _shapes(carry):
                wanted = f"(carry, features) with a carry like {_shapes(carry)}"
                raise self._refusal(f"must return {wanted}, got {_shapes(results)}.")
            return results[0], (self._checked_features(results[1], len(first)), results[0])

        if len(first) == 1:  # Only such passes create variables, change them or draw keys, which a loop could not.
            return repeat(step(layers, carry, take((obs, first), 0))[1], 1)
        return scan(partial(step, partial(layers.apply, layers.variables)), carry, (obs, first))[1]

    def _linen_module(self, in_features: int) -> nn.Module:
        if flax_api(self.module_type) == "linen":
            return self.module_type(**dict(self.options), name="module")
        return _nnx_bridge().FromNNX(self._nnx_builder(in_features), name="module")

    def _nnx_builder(self, in_features: int) -> Callable[[Array | None], Any]:
        options = dict(self.options)
        if options.get("in_features", 0) is None:
            options["in_features"] = in_features
        return partial(_nnx_bridge().build, self.module_type, options, self.instance)

    def _mode_flags(self, training: bool) -> dict[str, bool]:
        """Those of the usual switches that its `__call__` takes."""
        flags = {"train": training, "training": training, "deterministic": not training}
        parameters = inspect.signature(self.module_type.__call__).parameters
        return {name: value for name, value in flags.items() if name in parameters}

    def _checked_features(self, features: Any, rows: int) -> Array:
        if not isinstance(features, Array) or features.ndim != 2 or len(features) != rows:
            raise self._refusal(f"must return features [batch, width], got {_shapes(features)} for a batch of {rows}.")
        return features.astype(jnp.float32)

    def _check_call(self) -> None:
        """The number of its inputs must agree with whether it has a carry."""
        call = inspect.signature(self.module_type.__call__)
        try:
            call.bind_partial(*range(3 if self.is_recurrent else 2))
        except TypeError:
            raise self._refusal("must take (carry, obs) if it has initialize_carry, and otherwise (obs).") from None
        if not self.is_recurrent and "carry" in call.parameters:
            raise self._refusal("takes a carry, so it needs a method initialize_carry.")

    def _refusal(self, problem: str) -> ConfigError:
        return ConfigError(f"{self.module_type.__name__} {problem}", "network")


def _nnx_bridge() -> Any:
    """It is imported on first use, as nnx is slow to load."""
    from jaxmarl_social.agents import nnx_bridge

    return nnx_bridge


def _declared(module_type: Any) -> dict[str, inspect.Parameter]:
    """The parameters of its constructor that are options."""
    parameters = inspect.signature(module_type.__init__).parameters.values()
    return {
        x.name: x for x in parameters if x.name not in _NOT_OPTIONS and x.kind not in (x.VAR_POSITIONAL, x.VAR_KEYWORD)
    }


def _checked_option(value: Any, parameter: inspect.Parameter) -> Any:
    """A number, a switch or a text must have its annotated type, or without an annotation that of its default."""
    if value is parameter.empty:
        raise ConfigError("is required.")
    kind = type(parameter.default) if parameter.annotation is parameter.empty else parameter.annotation
    for scalar in _SCALARS:
        if value is not None and kind in (scalar, scalar.__name__):
            return checked(value, scalar, {})
    if not isinstance(value := _hashable(value), Hashable):
        raise ConfigError(f"must be hashable, such as a number, a tuple or a function, got {brief(value)}.")
    return value


def _hashable(value: Any) -> Any:
    if isinstance(value, Mapping):
        return FrozenDict({name: _hashable(item) for name, item in value.items()})
    return tuple(map(_hashable, value)) if type(value) in (list, tuple) else value


def _is_plain(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(map(_is_plain, value.values()))
    return all(map(_is_plain, value)) if type(value) is tuple else value is None or isinstance(value, _SCALARS)


def _shapes(tree: Any) -> str:
    """Such as `(float32[4, 8], float32[4, 8])`."""
    return str(jax.tree.map(lambda x: f"{jnp.result_type(x)}{list(jnp.shape(x))}", tree)).replace("'", "")
