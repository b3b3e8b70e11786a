"""Finding the layers of a user's network that a learner cannot train, before anything is compiled."""

import itertools
import warnings
from collections.abc import Collection, Iterator
from pathlib import PurePath
from typing import Any

import flax.errors
import flax.linen as nn
import jax
from jax.extend.core import jaxprs_in_params

from jaxmarl_social.agents.layer_state import STATISTICS, apply_model
from jaxmarl_social.core.errors import ConfigError

_RANDOM = (
    "has a layer that draws random numbers and cannot be switched off for evaluation. "
    "Use nn.Dropout, or a flax module that draws them only if its argument `train` is true."
)
_STATEFUL = (
    "has a layer that changes variables other than its parameters whenever it is called. "
    "Keep such state in the memory, or use flax's own batch norm."
)
_NNX = (
    "uses a flax.nnx layer, whose weights would never be trained. "
    "Write the whole network as an nnx.Module that makes its layers in __init__, or use the layers of flax.linen."
)
_BRIDGED = "has batch norm beside a layer from nnx.bridge. Write the whole network as an nnx.Module."
_CONTROL_FLOW = ("scan", "while", "cond", "remat2")


def refuse_untrainable_layers(
    name: str, model: nn.Module, params: Any, collections: Collection[str], *inputs: Any
) -> None:
    """Trace `model` as an evaluation calls it. `collections` names the kinds of variable that it has made."""
    if others := sorted(set(collections) - {"params", STATISTICS}):
        raise ConfigError(
            f"{name} has variables in '{others[0]}', but a learner keeps only params and {STATISTICS}.", "network"
        )
    try:
        traced = jax.make_jaxpr(lambda: apply_model(model, params, *inputs))()
    except flax.errors.InvalidRngError:
        raise ConfigError(f"{name} {_RANDOM}", "network") from None
    except flax.errors.ModifyScopeVariableError:
        raise ConfigError(f"{name} {_STATEFUL}", "network") from None
    draws = False
    for operation, callers in _operations(traced.jaxpr):
        if "agents/nnx_bridge.py:build" in callers:  # The constructor's weights are replaced by the trained ones.
            continue
        if "flax/nnx/bridge" in callers:  # It hands the parameters to linen, and makes the rest anew in each call.
            if STATISTICS in params:
                raise ConfigError(f"{name} {_BRIDGED}", "network")
        elif "flax/nnx" in callers and ("agents/nnx_bridge.py" not in callers or operation == "random_bits"):
            raise ConfigError(f"{name} {_NNX}", "network")
        elif operation == "random_bits":
            draws = True
    if draws:  # Fixed random features do so on purpose, and another library's layers by accident.
        warnings.warn(
            f"{name} draws random numbers from a fixed key. If they are weights, they are never trained: "
            "only the parameters of flax's layers are.",
            stacklevel=2,
        )


def uses_dropout(model: nn.Module, params: Any, *inputs: Any) -> bool:
    """Whether `model` reads the key that it is given for dropout."""
    traced = jax.make_jaxpr(lambda key: apply_model(model, params, *inputs, dropout_key=key))(jax.random.key(0))
    return any(variable is traced.jaxpr.invars[0] for equation in traced.eqns for variable in equation.invars)


def _operations(jaxpr: Any, callers: str | None = None) -> Iterator[tuple[str, str]]:
    """Each one's name and `_callers`. Inside a jitted function these are the call's, as its trace may be cached."""
    for equation in jaxpr.eqns:
        name, found = equation.primitive.name, callers or _callers(equation)
        yield name, found
        for inner in jaxprs_in_params(equation.params):
            yield from _operations(inner, callers if name in _CONTROL_FLOW else found)


def _callers(equation: Any) -> str:
    """The functions through which this module's trace reached an operation, each on a line as `path:name`."""
    traceback = equation.source_info.traceback
    frames = itertools.takewhile(lambda frame: frame.file_name != __file__, traceback.frames if traceback else ())
    return "\n".join(f"{PurePath(frame.file_name).as_posix()}:{frame.function_name.split('.')[-1]}" for frame in frames)
