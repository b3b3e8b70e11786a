"""Terms that are added to the policy's loss."""

from typing import Any, NamedTuple

import jax
import optax
from jax import Array
from jax.typing import ArrayLike

from jaxmarl_social.core.arrays import mean_where
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import leaf
from jaxmarl_social.core.registry import Registry
from jaxmarl_social.envs.base import Env


class Minibatch(NamedTuple):
    """What a loss term sees in one gradient step. Each row is one step of one seat that is being trained:
    `[rows, ...]`.

    Gradients flow through `dist`, `features` and `params`.

    Attributes:
        action_mask: The legal actions, or None if actions are continuous.
        action: The action that was played.
        log_prob: Its log-probability when it was played.
        advantage: Its advantage.
        value: The critic's estimate before this update.
        target: The critic's target.
        current: Whether the weights being trained played the step, and not a snapshot.
        counted: Whether those weights played it and the seat's action counted.
        probs: The probabilities of all actions when it was played. It is None for multi-part and continuous actions.
        reward: The reward that the seat learns from.
        next_obs: The true next observation.
        others_action: The other seats' actions, `[rows, seats - 1, *parts]`, in the order of `Observation.others`.
        others_active: Whether those actions counted, `[rows, seats - 1]`.
        obs: What the seat saw.
        policy: The `NetworkPolicy`. Without memory, `policy(params, None, obs, action_mask)[0]` is its distribution.
        params: The policy's current parameters.
        features: The input of the policy's output layer, `[rows, width]`.
        dist: The policy's current distrax distribution, with illegal actions masked.
    """

    action_mask: Array | None
    action: Array
    log_prob: Array  # when it was played
    advantage: Array
    value: Array  # before this update
    target: Any  # the critic's
    current: Array  # whether the weights being trained played it, and not a snapshot
    counted: Array  # whether they also chose an action that counted
    # Gathered only if the user has loss terms.
    probs: Any = None  # [rows, choices], when it was played; None for multi-part and continuous actions
    reward: Any = None
    next_obs: Any = None
    others_action: Any = None  # [rows, seats - 1, *parts], in the order of `Observation.others`
    others_active: Any = None  # [rows, seats - 1]
    # From the weights being trained. Gradients flow through the last three.
    obs: Any = None
    policy: Any = None  # the `NetworkPolicy`
    params: Any = None  # its parameters
    features: Any = None  # [rows, width], below its output layer
    dist: Any = None  # its distribution

    def mean(self, x: ArrayLike) -> Array:
        """Returns the mean of `x`, `[rows]`, over the rows that are `counted`."""
        return mean_where(x, self.counted)


class LossTerm(Component):
    """The base class for an auxiliary loss or a regulariser of the on-policy learner.

    Declare its coefficients with `js.leaf`, implement `__call__`, and list it in `algo.loss_terms`.
    """

    registry = Registry("loss term", {"magnet": "learners.on_policy.loss_terms:Magnet"})

    def init(self, key: Array, env: Env, width: int) -> Any:
        """Returns the term's own parameters, or None. They are trained with the policy's, but are not part of the saved
        agent.

        `width` is the width of `Minibatch.features`.
        """
        return None

    def follow(self, params: Any, policy_params: Any) -> Any:
        """Returns the term's updated parameters. Override it to keep a moving copy of the policy.

        It is called once at the start, and after each update.
        """
        return params

    def __call__(self, batch: Minibatch, params: Any) -> Any:
        """Returns a number to add to the loss, and optionally a dict of metrics. `params` are the term's own
        parameters.
        """
        raise NotImplementedError


class EntropyBonus(LossTerm):
    weight: float = leaf()

    def __call__(self, batch: Minibatch, params: None) -> tuple[Array, dict[str, Array]]:
        entropy = batch.mean(batch.dist.entropy())
        return -self.weight * entropy, {"entropy": entropy}


class Magnet(LossTerm):
    """The loss term of magnetic mirror descent (Sokota et al. 2023), which is `weight KL(policy || magnet)`.

    The magnet is a copy of the policy that follows it slowly. The divergence is summed exactly over the legal actions.
    The network may have neither memory nor messages.

    Attributes:
        weight: The weight of the divergence in the loss.
        rate: The share of the way that the magnet's parameters move towards the policy's after each update.
    """

    weight: float = leaf(0.2, at_least=0, tune=True)
    rate: float = leaf(0.01, at_least=0, at_most=1, tune=True)

    def follow(self, params: Any, policy_params: Any) -> Any:
        return policy_params if params is None else optax.incremental_update(policy_params, params, self.rate)

    def __call__(self, batch: Minibatch, params: Any) -> tuple[Array, dict[str, Array]]:
        if batch.policy.network.has_memory or batch.policy.network.joins_seats:
            raise ConfigError("magnet judges each step alone, so it needs a network without memory or messages.")
        magnet = batch.policy(jax.lax.stop_gradient(params), None, batch.obs, batch.action_mask)[0]
        divergence = batch.mean(batch.dist.kl_divergence(magnet))
        return self.weight * divergence, {"magnet_kl": divergence}


class Overshoot(LossTerm):
    weight: float = leaf()

    def __call__(self, batch: Minibatch, params: None) -> Array:
        return self.weight * batch.mean(batch.policy.overshoot(batch.dist))
