"""Networks whose memory outlasts an episode, so that they can follow a co-learner through a trial."""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.layers import batch_first, batch_last, dense, gru
from jaxmarl_social.agents.networks import GRU, MLP, each_seat
from jaxmarl_social.core.backend import scan
from jaxmarl_social.core.options import static
from jaxmarl_social.envs.observation import Observation


class LastingGRU(GRU):
    """A GRU that is never cleared, as in Shaper (Khan et al. 2024). The output layer also reads the GRU's input.

    Attributes:
        slowest: the biases of the gates that keep the memory start spread from 0 to this, so that a unit first
            remembers for up to `exp(slowest)` steps.
    """

    hidden: tuple[int, ...] = static((), at_least=1)
    memory: int = static(8, at_least=1)
    slowest: float = static(6.0, at_least=0)

    def init(self, *arguments: Any, **options: Any) -> Any:
        params = super().init(*arguments, **options)
        return params | {"input_keep": params["input_keep"] | {"bias": jnp.linspace(0, self.slowest, self.memory)}}

    def next_episode(self, memory: Any, fresh: Any) -> Any:
        return memory

    def features(self, memory: Any, obs: Observation, first: Array) -> tuple[Array, Any]:
        x = MLP.features(self, None, obs, first)[0]
        memories = gru(batch_last(x), batch_last(memory), each_seat(jnp.zeros_like(first), x.shape[:-1]))
        return batch_first(jnp.concatenate([memories, batch_last(x)]), x.shape[:-1]), batch_first(
            memories, x.shape[:-1]
        )


class MFOS(GRU):
    """Lu et al. 2022: two GRUs that are cleared for each episode. What the second held at the end of the last one
    becomes a sigmoid vector, which multiplies the features of the first.

    Its memory is the first's, the second's, and the second's last.
    """

    hidden: tuple[int, ...] = static((), at_least=1)
    memory: int = static(8, at_least=1)

    def initial_memory(self, *shape: int) -> Array:
        return jnp.zeros((*shape, 3 * self.memory))

    def next_episode(self, memory: Any, fresh: Any) -> Any:
        return fresh.at[..., -self.memory :].set(memory[..., self.memory : -self.memory])

    def features(self, memory: Any, obs: Observation, first: Array) -> tuple[Array, Any]:
        x = MLP.features(self, None, obs, first)[0]
        batch, begins = x.shape[:-1], each_seat(first, x.shape[:-1])
        actor, watcher, last = jnp.split(batch_last(memory), 3)
        acting, watching = gru(batch_last(x), actor, begins), gru(batch_last(x), watcher, begins, "meta_")

        def remember(carry: tuple[Array, Array], step: tuple[Array, Array]) -> tuple[tuple[Array, Array], Array]:
            last = jnp.where(step[1], *carry)
            return (step[0], last), last

        by_step = watching.reshape(self.memory, *begins.shape).swapaxes(0, 1)
        lasts = scan(remember, (watcher, last), (by_step, begins))[1].swapaxes(0, 1).reshape(watching.shape)
        features = acting * nn.sigmoid(dense(lasts, self.memory, name="conditioning"))
        return batch_first(features, batch), batch_first(jnp.concatenate([acting, watching, lasts]), batch)
