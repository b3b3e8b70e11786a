"""The policy of an agent that has learned what to pay the other seats."""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.agents.networks import Network
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import static
from jaxmarl_social.envs.observation import Observation, appended
from jaxmarl_social.envs.spaces import Discrete


class PayingPolicy(NetworkPolicy):
    """Acts like a `NetworkPolicy`, and pays each other seat `params["max_payment"] * sigmoid(output)`.

    Attributes:
        payer_network: The network that gives those outputs from a seat's observation and the others' actions. Its
            parameters are `params["payer"]`.
        recipients: The number of other seats.
    """

    payer_network: Network = static()
    recipients: int = static(at_least=1)

    def init(self, key: Array, observation_space: Observation) -> dict[str, Any]:
        """Parameters that pay close to half of the maximum for everything."""
        policy_key, payer_key = jax.random.split(key)
        actions = jax.eval_shape(lambda: self.action_space.sample(key, (self.recipients,)))
        inputs = jax.eval_shape(self._payer_inputs, observation_space, actions)
        payer = self.payer_network.init(payer_key, inputs, self.recipients, scale=0.01)
        return super().init(policy_key, observation_space) | {"payer": payer}

    def payments(self, params: Any, memory: Any, obs: Observation, others_actions: Array) -> Array:
        if (others := others_actions.shape[2]) != self.recipients:
            seats = f"a game of {self.recipients + 1} seats, so it cannot play one of {others + 1}"
            raise ConfigError(f"this agent learned what to pay each seat in {seats}.")
        outputs, _ = self.payer_network.step(params["payer"], None, self._payer_inputs(obs, others_actions))
        return params["max_payment"] * jax.nn.sigmoid(outputs)

    def _payer_inputs(self, obs: Observation, others_actions: Array) -> Observation:
        """`obs`, with the others' actions at the end of its vector."""
        space: Any = self.action_space
        leading = others_actions.shape[: -1 - len(space.shape)]
        if isinstance(space, Discrete):
            encoded = jax.nn.one_hot(others_actions, space.choices, dtype=jnp.float32)
        else:  # From -1 to 1, and clipped as the game clips them.
            low, high = space.bounds(others_actions.ndim)
            encoded = (2 * space.clip(others_actions) - low - high) / (high - low)
        width = math.prod(encoded.shape[len(leading) :])
        return appended(obs, Observation(vector=encoded.reshape(*leading, width)))
