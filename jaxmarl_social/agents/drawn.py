"""A mixture of many players of one kind."""

from typing import TYPE_CHECKING, Any, Self

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Policy
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.options import static
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import Space

if TYPE_CHECKING:
    from jaxmarl_social.agents.distributions import Distribution


class Drawn(Policy):
    """Draws one of the stacked `params["members"]` for each episode, with the probabilities `params["chances"]`.

    Member 0 always plays uniformly.
    """

    policy: Policy = static()

    def initial_memory(self, params: Any, key: Array, seats: int) -> tuple[Array, Any]:
        draw_key, key = random.split(key)
        edges = jnp.cumsum(params["chances"])
        drawn = ((random.uniform(draw_key) * edges[-1] >= edges) & (edges < edges[-1])).sum(dtype=jnp.int32)
        return drawn, self.policy.initial_memory(take(jax.tree.map(jnp.asarray, params["members"]), drawn), key, seats)

    def __call__(self, params: Any, memory: Any, obs: Observation, mask: Array | None) -> tuple["Distribution", Any]:
        from jaxmarl_social.agents import distributions

        drawn, member_memory = memory
        member = take(jax.tree.map(jnp.asarray, params["members"]), drawn)
        dist, member_memory = self.policy(member, member_memory, obs, mask)
        logits = jnp.where(drawn == 0, 0.0, dist.logits)
        return distributions.categorical(logits, mask, multi_part=False), (drawn, member_memory)

    def as_greedy(self) -> Self:
        return self.replace(policy=self.policy.as_greedy())

    def fitted_to(self, observation_space: Observation, action_space: Space) -> Self:
        return self.replace(policy=self.policy.fitted_to(observation_space, action_space))

    def _draws(self, params: Any) -> tuple[Array, Any] | None:
        probs = jnp.asarray(params["chances"])
        if self.policy._remembers(take(params["members"], 0)):
            return None
        return probs, (jnp.arange(len(probs), dtype=jnp.int32), None)
