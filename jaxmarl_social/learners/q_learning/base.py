"""The options of every Q-learner, and the parts of an update that they share."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array
from jax.typing import ArrayLike

from jaxmarl_social.agents.mlp import MLP
from jaxmarl_social.agents.networks import Network
from jaxmarl_social.core.arrays import select
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Rate, rate
from jaxmarl_social.core.options import Parsed, leaf, static
from jaxmarl_social.core.xla.fusion import converted
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.learners.parts.optimiser import ADAM, Optimizer, clipped, regression_loss
from jaxmarl_social.learners.parts.replay import check_capacity
from jaxmarl_social.learners.parts.unused import Unused, equal
from jaxmarl_social.learners.q_learning.exploration import Epsilon
from jaxmarl_social.learners.q_learning.values import ActionValues, best_action
from jaxmarl_social.learners.self_play import LearnerAlgorithm

Loss = Callable[[Any], tuple[Array, Any]]  # from parameters to a number and anything else


class Trained(NamedTuple):
    params: Any
    optimiser: optax.OptState
    steps: Any = None  # gradient steps taken, if a target network follows


class QBase(LearnerAlgorithm):
    """The base of the learners that fit action values to replayed steps.

    Attributes:
        network: The network of the action values.
        gamma: The discount for each step of the game. A time limit bootstraps.
        n_step: A target sums the rewards up to the seat's n-th next decision. A window that is cut short is discounted
            by its real length.
        double_q: Whether the online network chooses the next action, which the target network then values.
        duelling: Whether the network has a duelling head, `Q = V + A - mean A`.
        huber: If set, a Huber loss with this threshold replaces the squared error.
        epsilon: The probability of a random legal action in training. It is a number, or a schedule with `start`,
            `end`, `steps` and `decay`.
        lr: The step size of the action values.
        optimizer: The optimiser of all the learner's networks.
        max_grad_norm: The global norm to which the gradient is clipped, for each set of weights on its own unless a
            mixer joins them. None does not clip.
        target_every: The number of gradient steps from one move of the target network to the next.
        target_rate: The share of the way that the target network then moves towards the online network. With 1, it
            becomes a copy.
        capacity: The number of items that the replay buffer holds. It must be at least `batch_size`.
        batch_size: The number of replayed items in each gradient step.
        warmup: The number of items that a buffer must hold before learning starts, unless it is full sooner.
        gradient_steps: The number of gradient steps after each rollout.
        reward_scale: The factor by which the rewards are multiplied for learning. Reported rewards do not change.
    """

    imagined_rollouts = 0

    network: Parsed[Network] = static(MLP())
    gamma: float = leaf(0.96, at_least=0, at_most=1)
    n_step: int = static(1, at_least=1, at_most=10**6)
    double_q: bool = static(False)
    duelling: bool = static(False)
    huber: float | None = leaf(None, above=0)
    epsilon: Parsed[Epsilon] = leaf(Epsilon())
    lr: float = leaf(1e-3, at_least=0, tune=True)
    optimizer: Parsed[Optimizer] = leaf(ADAM)
    max_grad_norm: float | None = leaf(None, above=0)
    target_every: int = leaf(1, at_least=1, below=2**31)
    target_rate: float = leaf(0.01, above=0, at_most=1, tune=True)
    capacity: int = static(200_000, at_least=1, below=2**30)
    batch_size: int = static(256, at_least=1, at_most=10**6)
    warmup: int = leaf(1000, at_least=1, below=2**31)
    gradient_steps: int = static(1, at_least=1, at_most=10**6)
    reward_scale: float = leaf(1.0, above=0)

    def _check(self, name: str) -> None:
        if not isinstance(self.env.action_space, Discrete):
            raise ConfigError(
                f"{name} needs discrete actions, to take the best of their values, but those of "
                f"{type(self.env.game).__name__} are continuous. Use ppo or maddpg."
            )
        if self.duelling and self.network.points and self.env.action_space.pointer_after:
            raise ConfigError("cannot be combined with a network that points at other seats.", "duelling")
        check_capacity(self.capacity, self.batch_size)

    def unused_options(self) -> Unused:
        unused = super().unused_options()
        if equal(self.epsilon.start, self.epsilon.end):
            unused |= dict.fromkeys(("epsilon.steps", "epsilon.decay"), "epsilon starts where it ends")
        return unused

    @property
    def store_sizes(self) -> tuple[str, ...]:
        return ("capacity",)

    @property
    def values(self) -> ActionValues:
        return ActionValues(self.network, self.env.action_space, self.duelling)

    @property
    def _epsilon(self) -> Array:
        return self.epsilon(self.updates * float(self.num_envs * self.rollout_steps))

    def _discount(self, after: TimeStep) -> Array:
        return jnp.where(after.terminated, jnp.float32(0), self.gamma)

    def _compact(self, obs: Observation) -> Observation:
        """As replay stores it. Networks read any dtype."""
        if not self.env.binary_observations:
            return obs
        return jax.tree.map(lambda x: converted(x, bool), obs)

    def _is_ready(self, size: Array, capacity: int) -> Array:
        return size >= jnp.minimum(self.warmup, capacity)

    def _next_value(self, online: Array, target: Array, mask: Array) -> Array:
        """From both networks' values of the next step. XLA never computes `online` unless it is needed."""
        return self.values.of(target, best_action(online if self.double_q else target, mask))

    def _penalty(self, error: Array) -> Array:
        return regression_loss(error, self.huber)

    def _fit(self, loss: Loss, trained: Trained, lr: ArrayLike, ready: Array) -> tuple[Trained, Rate, Any]:
        """A step down `loss`, and both of its results. Nothing changes or counts unless the buffer is `ready`."""
        (value, extra), grads = jax.value_and_grad(loss, has_aux=True)(trained.params)
        steps = None if trained.steps is None else trained.steps + 1
        stepped = Trained(*self.optimizer.step(trained.params, self._clipped(grads), trained.optimiser, lr), steps)
        return select(ready, stepped, trained), rate(jnp.where(ready, value, 0.0), ready), extra

    def _clipped(self, grads: Any) -> Any:
        return clipped(grads, self.max_grad_norm)

    def _follow(self, target: Any, trained: Trained) -> Any:
        """The target network after a gradient step."""
        due = trained.steps % self.target_every == 0
        return optax.incremental_update(trained.params, target, jnp.where(due, self.target_rate, 0.0))
