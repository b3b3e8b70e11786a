"""Actions as vectors through which a critic's gradient reaches the actor.

An actor's outputs plus noise are a *proposal*, `[..., seats, width]`. Proposals are what the rollout records; the game
turns each into an action, and critics see it relaxed.
"""

from typing import TYPE_CHECKING, Any, Literal

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.core import random
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.spaces import Discrete, draw
from jaxmarl_social.envs.wrappers import Wrapper

if TYPE_CHECKING:
    from jaxmarl_social.agents.distributions import Distribution


class Proposer(NetworkPolicy):
    """Adds Gumbel noise to masked logits, or Gaussian noise to continuous outputs, with the std `params["noise"]`."""

    def distribution(self, params: Any, outputs: Array, mask: Array | None) -> "Distribution":
        from jaxmarl_social.agents.distributions import gaussian, gumbel, masked

        if mask is None:
            return gaussian(outputs, jnp.asarray(params["noise"]))
        return gumbel(masked(outputs, mask.reshape(outputs.shape)))


class RelaxedActions(Wrapper):
    """`env`, played with proposals. Continuous ones are in units that put the action's range at -1 to 1."""

    temperature: float = leaf(above=0)
    play: Literal["argmax", "sample"] = static()

    @property
    def discrete(self) -> bool:
        return isinstance(self.env.action_space, Discrete)

    def relaxed(self, proposals: Array) -> Array:
        """Each part's Gumbel-softmax, or the clipped action. Gradients pass the clip, so no actor sticks at a bound."""
        if self.discrete:
            return jax.nn.softmax(self._by_part(proposals) / self.temperature).reshape(proposals.shape)
        return proposals + jax.lax.stop_gradient(jnp.clip(proposals, -1, 1) - proposals)

    def overshoot(self, outputs: Array) -> Array:
        """How far each continuous output lies beyond its range."""
        return jnp.zeros_like(outputs) if self.discrete else jax.nn.relu(jnp.abs(outputs) - 1)

    def step(self, key: Array, state: Any, actions: Array) -> tuple[Any, TimeStep]:
        space: Any = self.env.action_space
        if not self.discrete:
            low, high = space.bounds(actions.ndim)
            actions = low + (high - low) * (self.relaxed(actions) + 1) / 2
        elif self.play == "argmax":
            actions = self._by_part(actions).argmax(-1)
        else:
            key, draw_key = random.split(key)
            actions = draw(draw_key, self._by_part(self.relaxed(actions)))
        return self.env.step(key, state, actions)

    def _by_part(self, proposals: Array) -> Array:
        return proposals.reshape(*proposals.shape[:-1], *self.env.action_space.shape, -1)
