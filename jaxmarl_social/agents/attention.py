"""A recurrent network that attends over the other seats, whatever their number and order."""

from typing import Any, Self

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.encoders import each_seat, features_first, squashed
from jaxmarl_social.agents.layers import batch_first, batch_last, dense, gru, relu, side_by_side, softmax
from jaxmarl_social.agents.networks import Head, MixedPrecision, Pass
from jaxmarl_social.core.arrays import short_sum
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import derived, static
from jaxmarl_social.core.xla.fusion import barrier
from jaxmarl_social.envs.observation import Observation


class Attention(MixedPrecision):
    """A network that attends over the other seats, so its weights suit any number and order of them.

    It reads each row of `obs.others` beside the seat's own `vector`, and keeps a memory for each row. A reputation
    therefore stays with its row. If an action picks another seat, as in `prisoners_buddy`, each row is scored from its
    own features.

    Attributes:
        width: The width of the layers.
        memory: The width of each row's gated recurrent unit. With `null`, the network has no memory.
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
            raise ConfigError(
                "attention reads `vector` and `others`, which this game lacks. The wrapper rusp adds them."
            )
        return self.bound_to(rows=space.others.shape[0])

    def initial_memory(self, *shape: int) -> Array | None:
        return jnp.zeros((*shape, self.rows, self.memory), jnp.float32) if self.memory else None

    def forward(self, memory: Any, obs: Observation, first: Array, head: Head) -> Pass:
        seat_features, batch = features_first(obs._replace(others=None))
        others = barrier(batch_last(obs.others, 2).astype(jnp.float32))  # [features, rows, batch]
        summary = side_by_side([squashed(barrier(seat_features)), short_sum(others, 1) / others.shape[1]], self.dtype)
        context = dense(summary, self.width)
        rows, memories = relu(dense(others.astype(self.dtype), self.width) + context[:, None]), None
        if self.memory:
            memories = gru(rows, batch_last(memory, 2), each_seat(first, batch))
            rows = relu(rows + dense(memories.astype(self.dtype), self.width))
            memories = batch_first(memories, batch)
        weights = softmax(dense(rows, 1, result=jnp.float32), 1)
        pooled = short_sum(weights * rows.astype(jnp.float32), 1).astype(self.dtype)
        hidden = relu(context + dense(pooled, self.width))
        features = batch_first(hidden.astype(jnp.float32), batch)
        if not head.pointer_after:
            return Pass(head(features), features, memories)
        joined = relu(dense(rows, self.width) + dense(hidden, self.width)[:, None])
        return Pass(head.pointing(features, batch_first(joined, batch)), features, memories)
