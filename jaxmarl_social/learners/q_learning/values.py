"""Action values: a network's outputs, and choosing among them."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.agents.networks import Network
from jaxmarl_social.core.arrays import argmax, entries, picked, short_sum
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import Discrete


class ActionValues(NamedTuple):
    """Values `[..., seats, *parts, choices]`. An action of several parts is worth the mean of its parts' values."""

    network: Network
    space: Discrete
    duelling: bool = False

    @property
    def greedy_policy(self) -> NetworkPolicy:
        """Its parameters are `folded(params)`."""
        return NetworkPolicy(network=self.network, action_space=self.space, greedy=True)

    def init(self, key: Array, observation_space: Observation) -> dict[str, Any]:
        params = self.greedy_policy.init(key, observation_space)
        if not self.duelling:
            return params
        return params | {"state_value": jax.tree.map(lambda x: jnp.zeros_like(x[..., :1]), params["network"]["output"])}

    def folded(self, params: dict[str, Any]) -> dict[str, Any]:
        """The parameters of a plain network with the same outputs.

        A duelling head, Q = V + A - mean A (Wang et al. 2016), is linear in the features, so it is one layer too.
        """
        if not self.duelling:
            return params

        def fold(advantages: Array, value: Array) -> Array:
            by_part = self._by_part(advantages)
            return value + (by_part - by_part.mean(-1, keepdims=True)).reshape(advantages.shape)

        output = jax.tree.map(fold, params["network"]["output"], params["state_value"])
        return {"network": params["network"] | {"output": output}}

    def step(self, params: Any, memory: Any, obs: Observation) -> Array:
        """The values of one step inside an episode."""
        return self._by_part(self.network.step(self.folded(params)["network"], memory, obs)[0])

    def unroll(self, params: Any, memory: Any, obs: Observation, first: Array) -> tuple[Array, Any]:
        """The values of a sequence and the memory after each step, with the axes of `Network.unroll`."""
        outputs, memories = self.network.unroll(self.folded(params)["network"], memory, obs, first)
        return self._by_part(outputs), memories

    def of(self, values: Array, action: Array) -> Array:
        """The value `[..., seats]` of `action`."""
        chosen = picked(entries(values), action)
        return chosen if self.space.parts is None else chosen.mean(-1)

    def mean(self, values: Array) -> Array:
        """The mean `[..., seats]` over all actions."""
        return values.mean(-1 if self.space.parts is None else (-2, -1))

    def _by_part(self, outputs: Array) -> Array:
        return outputs.reshape(*outputs.shape[:-1], *self.space.shape, self.space.choices)


def best_action(values: Array, mask: Array) -> Array:
    """The first legal action of the highest value."""
    return argmax(jnp.where(mask, values, -jnp.inf))


def epsilon_greedy(best: Array, mask: Array, epsilon: Array) -> Array:
    """The probabilities `[..., choices]` of playing `best`, or with probability `epsilon` any legal action."""
    legal = mask.astype(jnp.float32)
    return (1 - epsilon) * jax.nn.one_hot(best, mask.shape[-1]) + epsilon * legal / short_sum(legal)[..., None]
