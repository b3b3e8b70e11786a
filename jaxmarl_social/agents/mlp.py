"""The built-in networks of dense layers: the MLP, a table, and two with memory."""

import math
from collections.abc import Iterable
from typing import Any, Literal, Self

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.encoders import each_seat, features_first
from jaxmarl_social.agents.layers import (
    Dense,
    batch_first,
    batch_last,
    convolution,
    dense,
    gru,
    linear,
    patch_features,
    relu,
)
from jaxmarl_social.agents.networks import Head, MixedPrecision, Pass
from jaxmarl_social.core.arrays import select
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import Parsed, derived, static
from jaxmarl_social.core.xla.backend import scan
from jaxmarl_social.core.xla.fusion import barrier
from jaxmarl_social.envs.observation import TILE, Observation, Pixels

PATCH_FEATURES = 16  # as in the first layer of Melting Pot's baselines


class MLP(MixedPrecision):
    """A multi-layer perceptron. It reads every field of an observation except `links`, and has no memory.

    Attributes:
        hidden: The width of each dense layer. With none, the network is linear.
        activation: The activation function after each layer. In a long run, many ReLU units fall silent for good, which
            "leaky_relu" prevents.
        input_centre: A number that is subtracted from every input.
        input_scale: The factor by which every input is multiplied after that.
        conv: The number of channels of each 3 x 3 convolution that `obs.image` goes through first, without padding.
            With none, the image is flattened.
        stride: The stride of the first convolution.
        patch: If set, `obs.image` is RGB from 0 to 255, and one dense layer first turns each square of this many pixels
            a side into 16 channels. By default it is 8 in a game that shows pixels.
    """

    hidden: Parsed[tuple[int, ...]] = static((64, 64), at_least=1)
    activation: Literal["relu", "leaky_relu", "tanh"] = static("relu")
    input_centre: float = static(0.0)
    input_scale: float = static(1.0, above=0)
    conv: Parsed[tuple[int, ...]] = static((), at_least=1)
    stride: int = static(1, at_least=1)
    patch: int | None = static(None, at_least=1)

    def fitted_to(self, space: Observation) -> Self:
        if space.image is None:
            if self.conv or self.patch:
                raise ConfigError("needs a game that shows an image.", "conv" if self.conv else "patch")
            return self
        patch = TILE if self.patch is None and isinstance(space.image, Pixels) else self.patch
        sides = list(space.image.shape[:2])
        if patch and any(side % patch for side in sides):
            raise ConfigError(f"must divide the sides of the image, {sides}.", "patch")
        sides = [side // (patch or 1) for side in sides]
        if self.conv and (min(sides) - 3) // self.stride < 2 * (len(self.conv) - 1):
            raise ConfigError(f"these layers leave nothing of an image of {sides}.", "conv")
        return self if patch == self.patch else self.bound_to(patch=patch)

    def to_config(self, without: Iterable[str] = ()) -> dict[str, Any]:
        """A config names `patch` only if there is one, so that a run has one form, whenever it was stored."""
        return super().to_config(without if self.patch else [*without, "patch"])

    def features(self, memory: Any, obs: Observation, first: Array) -> tuple[Array, Any]:
        x, batch = self._hidden_layers(obs)
        return batch_first(x.astype(jnp.float32), batch), None

    def _hidden_layers(self, obs: Observation) -> tuple[Array, tuple[int, ...]]:
        """Their result `[width, rows]` in `dtype`, and the axes `[time, *batch, seats]` that the rows stand for."""
        activation = {"relu": relu, "leaky_relu": jax.nn.leaky_relu, "tanh": jnp.tanh}[self.activation]
        pixels = obs.image
        if (self.input_centre, self.input_scale) != (0, 1):
            obs = jax.tree.map(lambda x: (x - self.input_centre) * self.input_scale, obs)
        if self.patch:
            obs = obs._replace(image=activation(patch_features(pixels, self.patch, PATCH_FEATURES, self.dtype)))
        if self.conv:
            batch, view = obs.image.shape[:-3], obs.image.shape[-3:]
            image = barrier(obs.image.reshape(math.prod(batch), -1)).T.astype(self.dtype).reshape(*view, -1)
            for layer, planes in enumerate(self.conv):
                image = activation(convolution(image, planes, 1 if layer else self.stride))
            obs = obs._replace(image=batch_first(image.reshape(-1, image.shape[-1]), batch)[..., None, None, :])
        x, batch = features_first(obs, self.dtype)
        for width in self.hidden:
            x = activation(dense(x, width))
        return x, batch


class Table(MixedPrecision):
    """A weight for each input and output, and no trained bias, so that one-hot states learn apart."""

    def forward(self, memory: Any, obs: Observation, first: Array, head: Head) -> Pass:
        x, batch = features_first(obs)
        kernel, bias = Dense(head.outputs, head.scale, name="output")(len(x))
        outputs = linear(x.astype(self.dtype), kernel, jax.lax.stop_gradient(bias), jnp.float32)
        return Pass(batch_first(outputs, batch), batch_first(x, batch), None)


class GRU(MLP):
    """The layers of `mlp`, followed by a gated recurrent unit whose memory is cleared at the start of each episode.

    Attributes:
        memory: The width of the recurrent unit.
    """

    hidden: Parsed[tuple[int, ...]] = static((64,), at_least=1)
    memory: int = static(64, at_least=1)

    def initial_memory(self, *shape: int) -> Array:
        return jnp.zeros((*shape, self.memory), jnp.float32)

    def features(self, memory: Any, obs: Observation, first: Array) -> tuple[Array, Any]:
        x, batch = self._hidden_layers(obs)
        memories = batch_first(gru(x, batch_last(memory), each_seat(first, batch)), batch)
        return memories, memories


class Recall(MLP):
    """An `mlp` that also reads the latest positive value of each entry of `obs.vector`, which fades with time.

    This memory is not learned, so it lasts far longer than a rollout, where a `gru` learns only from what happens
    within one. It suits rare events, such as a theft in Coins. It is cleared at the start of each episode.

    Attributes:
        fading: In each step, a remembered value is multiplied by this number.
    """

    fading: float = static(0.99, at_least=0, at_most=1)
    entries: int = derived(0)

    def fitted_to(self, space: Observation) -> Self:
        if space.vector is None:
            raise ConfigError("recalls the entries of `obs.vector`, which this game does not show.")
        return super().fitted_to(space).bound_to(entries=space.vector.shape[-1])

    def initial_memory(self, *shape: int) -> Array:
        return jnp.zeros((*shape, self.entries), jnp.float32)

    def features(self, memory: Any, obs: Observation, first: Array) -> tuple[Array, Any]:
        def remember(memory: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
            vector, first = step
            memory = jnp.where(vector > 0, vector, self.fading * select(first, jnp.zeros_like(memory), memory))
            return memory, memory

        if not self.entries:
            raise ConfigError("recall must know its game. Use `network.fitted_to(env.observation_space)`.")
        vector = obs.vector.astype(jnp.float32)
        # What a critic is shown beyond the player's own entries is not remembered.
        _, memories = scan(remember, memory, (vector[..., : self.entries], first))
        features, _ = super().features(None, obs._replace(vector=jnp.concatenate([vector, memories], -1)), first)
        return features, memories
