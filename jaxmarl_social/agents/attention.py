"""A recurrent network that attends over the other seats, whatever their number and order."""

from typing import Any, Self

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.encoders import flattened, squashed
from jaxmarl_social.agents.layers import dense, gru, softmax
from jaxmarl_social.agents.networks import Head, Network, Pass
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import derived, static
from jaxmarl_social.envs.observation import Observation


class Attention(Network):
    """Each row of `obs.others` is read beside the seat's own features, and has a memory of its own.

    A reputation thus stays with its row, and need not be bound to an identity. Attention pools the rows, and an action
    that points at a row is scored from that row. No weight depends on their number or order.

    Attributes:
        memory: the width of each row's gated recurrent unit; None for no memory.
    """

    points = True

    width: int = static(32, at_least=1)
    memory: int | None = static(16, at_least=1)
    rows: int = derived(0)

    @property
    def any_number_of(self) -> tuple[str, ...]:
        return ("others",)

    def fitted_to(self, space: Observation) -> Self:
        if space.others is None or space.vector is None:
            raise ConfigError("attention reads `vector` and `others`, which this game lacks; rusp adds them.")
        return self._with(rows=space.others.shape[0])

    def initial_memory(self, *shape: int) -> Array | None:
        return jnp.zeros((*shape, self.rows, self.memory)) if self.memory else None

    def forward(self, memory: Any, obs: Observation, first: Array, head: Head) -> Pass:
        own, others = squashed(flattened(obs._replace(others=None))), obs.others.astype(jnp.float32)
        context = dense(jnp.concatenate([own, _sum_of_rows(others) / others.shape[-2]], -1), self.width)
        rows, memories = nn.relu(dense(others, self.width) + context[..., None, :]), None
        if self.memory:
            memories = gru(rows, memory, first)
            rows = nn.relu(rows + dense(memories, self.width))
        weights = softmax(dense(rows, 1)[..., 0])
        features = nn.relu(context + dense(_sum_of_rows(weights[..., None] * rows), self.width))
        if not head.pointer_after:
            return Pass(head(features), features, memories)
        joined = nn.relu(dense(rows, self.width) + dense(features, self.width)[..., None, :])
        return Pass(head.pointing(features, joined), features, memories)


def _sum_of_rows(x: Array) -> Array:
    return sum(jnp.unstack(x, axis=-2)[1:], x[..., 0, :])
