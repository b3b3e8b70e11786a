"""Networks for policies, critics and action values. Acting and replay run the same code, over a time axis."""

from typing import Any, Literal

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxmarl_social.agents.encoders import flattened
from jaxmarl_social.core.arrays import repeat, select, take
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.options import static
from jaxmarl_social.core.registry import Registry
from jaxmarl_social.envs.base import Observation


class Network(Component):
    """A body under one linear output layer. A subclass supplies `features`, and `initial_memory` if it has any.

    Arrays have the axes `[time, *batch, seats, ...]`, with any number of batch axes.
    """

    registry = Registry("network", {"mlp": "agents.networks:MLP", "gru": "agents.networks:GRU"})

    def initial_memory(self, *shape: int) -> Array | None:
        """The memory at the start of an episode, `[*shape, ...]`."""
        return None

    @property
    def has_memory(self) -> bool:
        return jax.eval_shape(lambda: self.initial_memory(1)) is not None

    def features(self, memory: Any, obs: Observation, first: Array) -> tuple[Array, Any]:
        """The features `[time, *batch, seats, width]`, and the memory after each step.

        Create flax layers inline, as in an `nn.compact` method. `memory` is `[*batch, seats, ...]`; `first`,
        `[time, *batch]`, marks the steps that begin an episode, before which the memory must be cleared.
        """
        raise NotImplementedError

    def init(self, key: Array, space: Observation, outputs: int, scale: float = 1.0, offset: ArrayLike = 0.0) -> Any:
        """Parameters for one seat's observation `space`, whose outputs spread by about `scale` around `offset`."""
        obs = jax.tree.map(lambda field: jnp.zeros((1, 1, *field.shape), field.dtype), space)
        params = _Model(self, outputs, scale).init(key, self.initial_memory(1), obs, jnp.zeros(1, bool))["params"]
        return {**params, "output": {**params["output"], "bias": params["output"]["bias"] + offset}}

    def unroll(self, params: Any, memory: Any, obs: Observation, first: Array) -> tuple[Array, Any]:
        """The outputs `[time, *batch, seats, outputs]`, and the memory after each step."""
        return _Model(self, outputs=params["output"]["bias"].shape[-1]).apply({"params": params}, memory, obs, first)

    def step(self, params: Any, memory: Any, obs: Observation) -> tuple[Array, Any]:
        """`unroll` for one step inside an episode, without the time axis."""
        return take(self.unroll(params, memory, repeat(obs, 1), jnp.zeros(1, bool)), 0)


class _Model(nn.Module):
    network: Network
    outputs: int
    scale: float = 1.0

    @nn.compact
    def __call__(self, memory: Any, obs: Observation, first: Array) -> tuple[Array, Any]:
        features, memories = self.network.features(memory, obs, first)
        return dense(features, self.outputs, self.scale, name="output"), memories


def dense(x: Array, width: int, scale: float = 1.0, name: str | None = None) -> Array:
    """A linear layer over the last axis, as one matrix product: XLA's CPU backend is slow on more axes."""
    layer = nn.Dense(width, kernel_init=nn.initializers.variance_scaling(scale**2, "fan_in", "uniform"), name=name)
    return layer(x.reshape(-1, x.shape[-1])).reshape(*x.shape[:-1], width)


class MLP(Network):
    """Dense layers of the widths in `hidden`. With none, the network is linear, or a table for one-hot inputs.

    It reads an observation `x` as `(x - input_centre) * input_scale`.
    """

    hidden: tuple[int, ...] = static((64, 64), at_least=1)
    activation: Literal["relu", "tanh"] = static("relu")
    input_centre: float = static(0.0)
    input_scale: float = static(1.0, above=0)

    def features(self, memory: Any, obs: Observation, first: Array) -> tuple[Array, Any]:
        x = (flattened(obs) - self.input_centre) * self.input_scale
        for width in self.hidden:
            x = getattr(nn, self.activation)(dense(x, width))
        return x, None


class GRU(MLP):
    """The layers of `MLP`, then a gated recurrent unit (Cho et al. 2014) of width `memory`."""

    hidden: tuple[int, ...] = static((64,), at_least=1)
    memory: int = static(64, at_least=1)

    def initial_memory(self, *shape: int) -> Array:
        return jnp.zeros((*shape, self.memory))

    def features(self, memory: Any, obs: Observation, first: Array) -> tuple[Array, Any]:
        # The inputs' share of the gates needs no recurrence, so it is computed outside the scan. Each gate has its
        # own matrices, because XLA's CPU backend does not vectorise over slices of a joint product.
        x, gates = super().features(None, obs, first)[0], ("reset", "keep", "new")
        inputs = [dense(x, self.memory, name=f"input_{gate}") for gate in gates]
        kernels = [_Matrix((self.memory, self.memory), name=f"memory_{gate}")() for gate in gates]

        def cell(memory: Array, step: tuple[list[Array], Array]) -> tuple[Array, Array]:
            (x_reset, x_keep, x_new), first = step
            memory = select(first, jnp.zeros_like(memory), memory)
            h_reset, h_keep, h_new = ((memory.reshape(-1, self.memory) @ w).reshape(memory.shape) for w in kernels)
            new = jnp.tanh(x_new + nn.sigmoid(x_reset + h_reset) * h_new)
            memory = new + nn.sigmoid(x_keep + h_keep) * (memory - new)
            return memory, memory

        memories = jax.lax.scan(cell, memory, (inputs, first))[1]
        return memories, memories


class _Matrix(nn.Module):
    shape: tuple[int, int]

    @nn.compact
    def __call__(self) -> Array:
        return self.param("kernel", nn.initializers.lecun_uniform(), self.shape)
