"""The message-passing network of Agarwal, Kumar and Sycara 2019 (arXiv 1906.01202)."""

import functools
import math
from typing import Any, NamedTuple, Self

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.layers import Dense, Parameter, batch_first, batch_last, biased, dense, relu
from jaxmarl_social.agents.networks import Head, MixedPrecision, Pass
from jaxmarl_social.core.arrays import short_sum
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import static
from jaxmarl_social.core.xla.backend import either
from jaxmarl_social.envs.observation import Observation


class MPNN(MixedPrecision):
    """The message-passing network of Agarwal, Kumar and Sycara (arXiv 1906.01202), whose weights suit any number of
    seats.

    It reads `vector`, `entities` and `links`. In each round, a seat attends over the seats that it is linked to:

    ```text
    h_i <- relu(Dense([h_i, (sum_j w_ij h_j Wv) Wo])),   w_i = softmax over linked j of (h_i Wq).(h_j Wk) / sqrt(H)
    ```

    Messages pass only among the seats of one agent, and `agent.attention` gives the weights `w`. NFSP and LOLA refuse
    this network.

    Attributes:
        width: The width H of a seat's features and messages.
        rounds: The number of rounds of messages. All rounds share one set of weights.
        entity_attention: Whether a seat first attends over its `entities` in the same way, so that their number is free
            too. Otherwise it reads them as plain features.
    """

    joins_seats = True

    width: int = static(128, at_least=1)
    rounds: int = static(3, at_least=1)
    entity_attention: bool = static(False)

    @property
    def any_number_of(self) -> tuple[str, ...]:
        return ("entities",) if self.entity_attention else ()

    def fitted_to(self, space: Observation) -> Self:
        if space.links is None:
            raise ConfigError("mpnn passes messages along `links`, which this game does not show.")
        if self.entity_attention and (space.entities is None or space.vector is None):
            raise ConfigError("needs a game that shows `vector` and `entities`.", "entity_attention")
        return self

    def forward(self, memory: Any, obs: Observation, first: Array, head: Head) -> Pass:
        inputs = (obs._replace(entities=None) if self.entity_attention else obs).flat()
        h = relu(_dense(inputs.astype(self.dtype), self.width))
        attend = either(cpu=_attention, accelerator=_xla_attention)
        if self.entity_attention:
            entities, layer = relu(_dense(obs.entities.astype(self.dtype), self.width)), self._layer("entity")
            message, _ = attend(_product(h, layer.query)[..., None, :], entities, None)
            h = layer.update(h, message[..., 0, :])
        layer, attention = self._layer("message"), []
        for _ in range(self.rounds):
            message, weights = attend(_product(h, layer.query), h, obs.links)
            attention.append(weights)
            h = layer.update(h, message)
        outputs = head(batch_first(relu(dense(batch_last(h), self.width)), h.shape[:-1]))
        return Pass(outputs, h.astype(jnp.float32), None, jnp.stack(attention, -3))

    def _layer(self, name: str) -> "_Layer":
        """Matrices that follow each other are multiplied first, which halves the work for each seat."""
        width, uniform = self.width, nn.initializers.variance_scaling(1 / 3, "fan_in", "uniform")
        query, key, value, out = (
            Parameter((width, width), uniform, name=f"{name}_{role}")() for role in ("query", "key", "value", "out")
        )
        from_state, from_message = jnp.split(Parameter((2 * width, width), name=f"{name}_update")(), 2)
        bias = Parameter((width,), jax.nn.initializers.zeros, name=f"{name}_bias")()
        return _Layer(query @ key.T / math.sqrt(width), from_state, value @ out @ from_message, bias)


class _Layer(NamedTuple):
    query: Array
    from_state: Array
    from_message: Array
    bias: Array

    def update(self, h: Array, message: Array) -> Array:
        return relu(biased(_product(h, self.from_state) + _product(message, self.from_message), self.bias, -1))


def _product(x: Array, matrix: Array) -> Array:
    """`x @ matrix` as one product. Unlike in other networks the features come last, as attention is quickest so."""
    return (x.reshape(-1, x.shape[-1]) @ matrix.astype(x.dtype)).reshape(*x.shape[:-1], -1)


def _dense(x: Array, width: int) -> Array:
    kernel, bias = Dense(width)(x.shape[-1])
    return biased(_product(x, kernel), bias, -1)


def _attention_weights(queries: Array, sources: Array, links: Array | None) -> Array:
    """float32 `[..., queries, sources]` like `links`, from `[..., queries, width]` and `[..., sources, width]`."""
    scores = jnp.einsum("...ih,...jh->...ij", queries, sources).astype(jnp.float32)
    return _softmax(scores if links is None else jnp.where(links, scores, jnp.finfo(scores.dtype).min))


def _attention(queries: Array, sources: Array, links: Array | None) -> tuple[Array, Array]:
    """For each query, the weighted mean of `sources`, and its weights."""
    weights = _attention_weights(queries, sources, links)
    return jnp.einsum("...ij,...jh->...ih", weights.astype(sources.dtype), sources), weights


def _xla_attention(queries: Array, sources: Array, links: Array | None) -> tuple[Array, Array]:
    """JAX's attention does not return its weights. The compiler drops ours unless they are read, as for a picture."""
    query, source = (x.reshape(-1, x.shape[-2], 1, x.shape[-1]) for x in (queries, sources))  # a single head
    mask = None if links is None else links.astype(bool).reshape(-1, 1, *links.shape[-2:])
    means = jax.nn.dot_product_attention(query, source, source, mask=mask, scale=1.0)
    return means.reshape(queries.shape), _attention_weights(queries, sources, links)


@jax.custom_vjp
def _softmax(scores: Array) -> Array:
    """Over a short last axis. It and its gradient add slices, as in `short_sum`."""
    powers = jnp.exp(scores - functools.reduce(jnp.maximum, jnp.unstack(scores, axis=-1))[..., None])
    return powers / short_sum(powers)[..., None]


_softmax.defvjp(lambda scores: (_softmax(scores),) * 2, lambda w, grad: (w * (grad - short_sum(w * grad)[..., None]),))
