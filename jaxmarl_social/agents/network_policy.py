"""The policy of every learned agent."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Policy, SamplingNoise, Turn
from jaxmarl_social.agents.networks import Network, one_step
from jaxmarl_social.core.arrays import short_sum
from jaxmarl_social.core.options import static
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import Discrete, Space

if TYPE_CHECKING:
    from jaxmarl_social.agents.distributions import Distribution

# Of a Gaussian's standard deviation, in units of half the action's range.
INITIAL_LOG_STD, LOWEST_LOG_STD, HIGHEST_LOG_STD = -0.5, -5.0, 0.5


class NetworkPolicy(Policy):
    """A policy whose network gives the logits of discrete actions, or the mean of a Gaussian with a learned deviation.

    Its params hold the network's under the key `"network"`. The Gaussian is not squashed. Games clip their actions, so
    its density is exact and the bounds can be reached.

    Attributes:
        network: The network.
        action_space: The game's `action_space`.
        greedy: Whether to take the most likely action. This also turns a network of action values into a policy.
    """

    network: Network = static()
    action_space: Space = static()
    greedy: bool = static(False)

    def init(self, key: Array, observation_space: Observation) -> dict[str, Any]:
        """Returns params that play almost uniformly, or around the middle of a continuous range."""
        space = self.action_space
        outputs = math.prod(space.shape) * (space.choices if isinstance(space, Discrete) else 1)
        pointer_after = space.pointer_after if isinstance(space, Discrete) else None
        params = {"network": self.network.init(key, observation_space, outputs, 0.01, pointer_after=pointer_after)}
        if not isinstance(space, Discrete):
            params["log_std"] = jnp.full(outputs, INITIAL_LOG_STD, jnp.float32)
        return params

    def fitted_to(self, observation_space: Observation, action_space: Space) -> Policy:
        return self.replace(network=self.network.fitted_to(observation_space), action_space=action_space)

    def initial_memory(self, params: Any, key: Array, seats: int) -> Any:
        return self.network.initial_memory(seats)

    def next_episode(self, memory: Any, fresh: Any) -> Any:
        return self.network.next_episode(memory, fresh)

    def __call__(self, params: Any, memory: Any, obs: Observation, mask: Array | None) -> tuple["Distribution", Any]:
        outputs, memory = self.network.step(params["network"], memory, obs)
        return self.distribution(params, outputs, mask), memory

    def play(self, params: Any, memory: Any, obs: Observation, mask: Array | None, noise: SamplingNoise) -> Turn:
        """The network takes all games at once, since `vmap` would put their axis first."""
        if type(self).__call__ is not NetworkPolicy.__call__:  # A subclass's `__call__` expects a single game.
            return super().play(params, memory, obs, mask, noise)
        outputs, features, memory, _ = one_step(partial(self.network.run, params["network"]), memory, obs)
        return Turn(noise.moves(partial(self.distribution, params), outputs, mask), memory, features)

    def attention(self, params: Any, memory: Any, obs: Observation) -> Array | None:
        return one_step(partial(self.network.run, params["network"]), memory, obs).attention

    def replay(self, params: Any, memory: Any, obs: Observation, mask: Array | None, first: Array) -> "Distribution":
        """Returns the differentiable action distributions of a rollout, whose axes are `[time, games, seats, ...]`.

        `memory` is the memory before the first step, or None. `first`, `[time, games]`, marks the steps that begin an
        episode.
        """
        return self.distribution(params, self.network.unroll(params["network"], memory, obs, first)[0], mask)

    def distribution(self, params: Any, outputs: Array, mask: Array | None) -> "Distribution":
        from jaxmarl_social.agents import distributions

        space: Any = self.action_space
        if isinstance(space, Discrete):
            logits = outputs.reshape(*outputs.shape[:-1], *space.shape, space.choices)
            return distributions.categorical(logits, mask, space.parts is not None, self.greedy)
        low, high = space.bounds(outputs.ndim)
        middle, half_range = (high + low) / 2, (high - low) / 2
        mean = middle + half_range * outputs
        if self.greedy:
            return distributions.interval(mean, mean)
        # The gradient passes the clip, so that a deviation at its bound can return.
        fixed = jax.lax.stop_gradient(params["log_std"])
        log_std = jnp.clip(fixed, LOWEST_LOG_STD, HIGHEST_LOG_STD) + (params["log_std"] - fixed)
        return distributions.gaussian(mean, half_range * jnp.broadcast_to(jnp.exp(log_std), mean.shape))

    def bounded(self, params: Any) -> Any:
        """Clips the standard deviation after a gradient step, so that it does not drift beyond its bounds."""
        if "log_std" not in params:
            return params
        return params | {"log_std": jnp.clip(params["log_std"], LOWEST_LOG_STD, HIGHEST_LOG_STD)}

    def updated_statistics(self, params: Any, obs: Observation, memory: Any = None, first: Array | None = None) -> Any:
        """`Network.updated_statistics` for the policy's params."""
        return params | {"network": self.network.updated_statistics(params["network"], obs, memory, first)}

    def overshoot(self, dist: "Distribution") -> Array | float:
        """`[..., seats]`: the squared distance by which the mean lies outside the range, in half ranges."""
        space: Any = self.action_space
        if isinstance(space, Discrete):
            return 0.0
        beyond = dist.mean() - space.clip(dist.mean())
        low, high = space.bounds(beyond.ndim)
        return short_sum((2 * beyond / (high - low)) ** 2)

    def as_greedy(self) -> Policy:
        return self.replace(greedy=True)
