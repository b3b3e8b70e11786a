"""Finding the layers of a user's network that a learner cannot train, before anything is compiled."""

import itertools
import warnings
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

import flax.errors
import flax.linen as nn
import jax
from jax.extend.core import jaxprs_in_params

from jaxmarl_social.core.errors import ConfigError

_RANDOM = (
    "has a layer that draws random numbers, such as dropout. A learner replays the steps that it played and must get "
    "the same outputs, so remove the layer or set deterministic=True."
)
_STATEFUL = (
    "has a layer with variables other than its parameters, such as the statistics of batch norm. "
    "A learner keeps only parameters, so use a layer without them, such as LayerNorm."
)
_NNX = "uses a flax.nnx layer, whose weights would never be trained. Use the layers of flax.linen."
_CONTROL_FLOW = ("scan", "while", "cond", "remat2")
_MISSING_VARIABLE = (
    flax.errors.ModifyScopeVariableError,
    flax.errors.ScopeCollectionNotFound,
    flax.errors.ScopeVariableNotFoundError,
)


def refuse_untrainable_layers(name: str, model: nn.Module, variables: Mapping[str, Any], *inputs: Any) -> None:
    """Trace `model` as a learner calls it: with the parameters among its `variables`, and with no key."""
    try:
        traced = jax.make_jaxpr(lambda params: model.apply({"params": params}, *inputs))(variables["params"])
    except flax.errors.InvalidRngError:
        raise ConfigError(f"{name} {_RANDOM}", "network") from None
    except _MISSING_VARIABLE:
        raise ConfigError(f"{name} {_STATEFUL}", "network") from None
    draws = False
    for operation, callers in _operations(traced.jaxpr):
        if "flax/nnx/bridge" in callers:  # It hands the parameters to linen, and makes the rest anew in each call.
            if len(variables) > 1:
                raise ConfigError(f"{name} {_STATEFUL}", "network")
        elif "flax/nnx" in callers:
            raise ConfigError(f"{name} {_NNX}", "network")
        elif operation == "random_bits":
            draws = True
    if draws:  # Fixed random features do so on purpose, and another library's layers by accident.
        warnings.warn(
            f"{name} draws random numbers from a key of its own. If they are weights, they are never trained: "
            "only the parameters of flax.linen layers are.",
            stacklevel=2,
        )


def _operations(jaxpr: Any, callers: str | None = None) -> Iterator[tuple[str, str]]:
    """Each one's name and `_callers`. Inside a jitted function these are the call's, as its trace may be cached."""
    for equation in jaxpr.eqns:
        name, found = equation.primitive.name, callers or _callers(equation)
        yield name, found
        for inner in jaxprs_in_params(equation.params):
            yield from _operations(inner, callers if name in _CONTROL_FLOW else found)


def _callers(equation: Any) -> str:
    """The paths of the files through which this module's trace reached an operation."""
    traceback = equation.source_info.traceback
    files = (frame.file_name for frame in (traceback.frames if traceback else ()))
    return "\n".join(PurePath(file).as_posix() for file in itertools.takewhile(lambda file: file != __file__, files))
