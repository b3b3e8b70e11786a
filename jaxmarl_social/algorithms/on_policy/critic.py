"""The on-policy learner's estimates of value."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.encoders import appended, flattened, of_others
from jaxmarl_social.agents.networks import MLP, Network
from jaxmarl_social.algorithms.optimiser import regression_loss
from jaxmarl_social.algorithms.rollout import Steps
from jaxmarl_social.core.arrays import short_sum, take, take_seats
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.base import Env, Observation, TimeStep
from jaxmarl_social.envs.spaces import Discrete

_BASELINE = MLP(hidden=(32,))


class Appraisal(NamedTuple):
    """A critic's view of a rollout, `[time, games, seats, ...]`."""

    value: Array
    next_value: Array
    action_values: Array | None
    memory: Any  # after the last step, with a time axis of 1


class Critic(Component):
    """A value network with weights of its own, always fitted to true returns and never to a shaped advantage.

    Attributes:
        network: by default, of the same kind as the policy's.
        kind: "v" learns a state's value. "q" learns each action's, and takes `V = sum_a pi(a) Q(a)`.
        centralised: also see the other seats' observations, which gives MAPPO.
        sees_actions: learn a second baseline that also sees the others' current actions, never the seat's own, and
            subtract it in place of the value. Returns still bootstrap from the value, which needs no next action.
        target_rate: fit to the returns of a target network, which moves this far towards the critic each update.
        huber: use the Huber loss with this threshold in place of the squared error.
    """

    network: Network | None = static(None)
    kind: Literal["v", "q"] = static("v")
    centralised: bool = static(False)
    sees_actions: bool = static(False)
    target_rate: float | None = leaf(None, above=0, at_most=1)
    huber: float | None = leaf(None, above=0)

    def check(self, env: Env) -> None:
        space = env.action_space
        if self.kind == "q" and not (isinstance(space, Discrete) and space.parts is None):
            raise ConfigError("a Q critic needs single discrete actions, which this game does not have.", "kind")

    def init(self, key: Array, env: Env, start: Array) -> dict[str, Any]:
        """Parameters whose values lie around `start`."""
        assert self.network is not None
        timestep, action = jax.eval_shape(lambda: (env.reset(key)[1], env.action_space.sample(key, (env.num_agents,))))
        space = jax.eval_shape(lambda timestep: take(self.inputs(timestep), 0), timestep)
        outputs = timestep.action_mask.shape[-1] if self.kind == "q" else 1
        value_key, baseline_key = jax.random.split(key)
        params = {"value": self.network.init(value_key, space, outputs, offset=start)}
        if self.sees_actions:
            space = jax.eval_shape(lambda *step: take(self.baseline_inputs(env, *step), 0), timestep, action)
            params["baseline"] = _BASELINE.init(baseline_key, space, 1, scale=0.01)
        return params

    def inputs(self, timestep: TimeStep) -> Observation:
        """What the critic sees, for every seat."""
        obs = appended(timestep.obs, timestep.critic_obs)
        return appended(obs, Observation(vector=of_others(flattened(obs)))) if self.centralised else obs

    def baseline_inputs(self, env: Env, timestep: TimeStep, action: Array) -> Observation:
        space = env.action_space
        encoded = jax.nn.one_hot(action, space.choices) if isinstance(space, Discrete) else action
        others = of_others(encoded.reshape(*timestep.reward.shape, -1))
        return Observation(vector=jnp.concatenate([flattened(self.inputs(timestep)), others], -1))

    def baseline_shift(self, params: Any, inputs: Observation) -> Array:
        """What the others' actions add to the value, `[..., seats]`."""
        return _BASELINE.step(params["baseline"], None, inputs)[0][..., 0]

    def appraise(
        self, params: Any, memory: Any, steps: Steps, seats: tuple[int, ...], next_probs: Callable[[slice], Array]
    ) -> Appraisal:
        """Values before and after each step. `next_probs(times)` gives the policy after the steps at those times."""
        network = self.network
        assert network is not None

        def value_of(outputs: Array, probs: Callable[[], Any]) -> Array:
            return short_sum(outputs * probs()) if self.kind == "q" else outputs[..., 0]

        def value_after(times: slice) -> Array:
            inputs = take_seats(self.inputs(take(steps.after, times)), seats, axis=2)
            return value_of(network.step(params["value"], take(memories, times), inputs)[0], lambda: next_probs(times))

        inputs = take_seats(self.inputs(steps.before), seats, axis=2)
        outputs, memories = network.unroll(params["value"], memory, inputs, steps.first)
        value = value_of(outputs, lambda: take_seats(steps.move.probs, seats, axis=2))
        # The next step's value serves unless a time limit fell inside the rollout, which saves a whole pass.
        next_value = jax.lax.cond(
            steps.after.truncated[:-1].any(),
            lambda: value_after(slice(None)),
            lambda: jnp.concatenate([value[1:], value_after(slice(-1, None))]),
        )
        return Appraisal(value, next_value, outputs if self.kind == "q" else None, take(memories, slice(-1, None)))

    def predict(self, params: Any, memory: Any, inputs: Observation, first: Array, action: Array) -> Array:
        """What is fitted to the returns: the state's value, or that of the action taken."""
        assert self.network is not None
        outputs = self.network.unroll(params["value"], memory, inputs, first)[0]
        return short_sum(outputs * jax.nn.one_hot(action, outputs.shape[-1])) if self.kind == "q" else outputs[..., 0]

    def loss(self, error: Array) -> Array:
        return regression_loss(error, self.huber)
