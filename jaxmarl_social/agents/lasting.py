"""Networks whose memory outlasts an episode, so that they can follow a co-learner through a trial."""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.encoders import each_seat
from jaxmarl_social.agents.layers import batch_first, batch_last, dense, gru
from jaxmarl_social.agents.mlp import GRU
from jaxmarl_social.core.options import Parsed, static
from jaxmarl_social.core.xla.backend import scan
from jaxmarl_social.envs.observation import Observation


class LastingGRU(GRU):
    """A GRU whose memory lasts across episodes in training, as in Shaper (Khan et al. 2024).

    The output layer also reads the GRU's input. Evaluations and tournaments start each episode with a fresh memory.

    Attributes:
        slowest: The biases of the update gates start evenly spaced from 0 to this number, so that a unit at first
            remembers for up to `exp(slowest)` steps.
    """

    hidden: Parsed[tuple[int, ...]] = static((), at_least=1)
    memory: int = static(8, at_least=1)
    slowest: float = static(6.0, at_least=0)

    def init(self, *arguments: Any, **options: Any) -> Any:
        params = super().init(*arguments, **options)
        bias = jnp.linspace(0, self.slowest, self.memory, dtype=jnp.float32)
        return params | {"input_keep": params["input_keep"] | {"bias": bias}}

    def next_episode(self, memory: Any, fresh: Any) -> Any:
        return memory

    def features(self, memory: Any, obs: Observation, first: Array) -> tuple[Array, Any]:
        x, batch = self._hidden_layers(obs)
        memories = gru(x, batch_last(memory), each_seat(jnp.zeros_like(first), batch))
        return batch_first(jnp.concatenate([memories, x.astype(jnp.float32)]), batch), batch_first(memories, batch)


class MFOS(GRU):
    """The network of M-FOS (Lu et al. 2022), which has two GRUs that are cleared for each episode.

    What the second GRU held at the end of the last episode becomes a sigmoid vector, which multiplies the features of
    the first. The memory holds the first's state, the second's state and that last state.
    """

    hidden: Parsed[tuple[int, ...]] = static((), at_least=1)
    memory: int = static(8, at_least=1)

    def initial_memory(self, *shape: int) -> Array:
        return jnp.zeros((*shape, 3 * self.memory), jnp.float32)

    def next_episode(self, memory: Any, fresh: Any) -> Any:
        return fresh.at[..., -self.memory :].set(memory[..., self.memory : -self.memory])

    def features(self, memory: Any, obs: Observation, first: Array) -> tuple[Array, Any]:
        x, batch = self._hidden_layers(obs)
        begins = each_seat(first, batch)
        actor, watcher, last = jnp.split(batch_last(memory), 3)
        acting, watching = gru(x, actor, begins), gru(x, watcher, begins, "meta_")

        def remember(carry: tuple[Array, Array], step: tuple[Array, Array]) -> tuple[tuple[Array, Array], Array]:
            last = jnp.where(step[1], *carry)
            return (step[0], last), last

        by_step = watching.reshape(self.memory, *begins.shape).swapaxes(0, 1)
        lasts = scan(remember, (watcher, last), (by_step, begins))[1].swapaxes(0, 1).reshape(watching.shape)
        conditioning = dense(lasts.astype(self.dtype), self.memory, name="conditioning")
        features = acting * nn.sigmoid(conditioning.astype(jnp.float32))
        return batch_first(features, batch), batch_first(jnp.concatenate([acting, watching, lasts]), batch)
