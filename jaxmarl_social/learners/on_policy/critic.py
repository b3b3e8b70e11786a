"""The on-policy learner's estimates of value."""

from typing import Any, Literal, NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.encoders import batch_shape, of_others, squashed
from jaxmarl_social.agents.mlp import MLP
from jaxmarl_social.agents.networks import Network, Pass
from jaxmarl_social.core.arrays import added_up, entries, picked, repeat, take
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import Parsed, derived, leaf, static
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.observation import Observation, appended
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.learners.parts.optimiser import regression_loss


class Inputs(NamedTuple):
    """What a critic sees."""

    obs: Observation
    extra: Array | None = None  # what a shared critic reads beside the policy's features


class Critic(Component):
    """The on-policy learner's value network. It is always fitted to true returns, and never to a shaped advantage.

    It starts at the value of random play, because errors that all share a sign would mislead a product of advantages.
    With `normalise_rewards`, it starts at 0.

    Attributes:
        network: The critic's network. By default it is like the policy's, or has one hidden layer of 64 units if it is
            `shared`. It computes in the policy's dtype unless it is given one.
        shared: Whether `network` reads the features of the policy's network, beside the game's `critic_obs`. The value
            loss then trains both networks, and one pass serves both.
        weight: The weight of the value loss beside the policy's loss, which matters if the critic is `shared`.
        kind: With "v", the critic learns a state's value. With "q", it learns each action's value and takes
            `V = sum_a pi(a) Q(a)`, so that with `gae_lambda=0` its target is that of expected SARSA.
        centralised: Whether the critic also sees the other seats' observations, which gives MAPPO. It always sees the
            game's `critic_obs`.
        sees_actions: Whether the advantage subtracts a second baseline, which also sees the other seats' current
            actions. Returns still bootstrap from the value. Shaping advantages refuse it, as they need the very effect
            that it subtracts.
        target_rate: If set, the critic is fitted to the returns of a target network, which moves this share of the way
            towards it in each update. A slow target lags behind rising returns, so advantages run positive and shaping
            leans towards altruism.
        huber: If set, a Huber loss with this threshold replaces the squared error.
        clip: If set, the range of PPO's clipped value loss, under which a value gains nothing by moving further than
            this in one update.
    """

    network: Parsed[Network | None] = static(None)
    shared: bool = static(False)
    weight: float = leaf(1.0, above=0)
    kind: Literal["v", "q"] = static("v")
    centralised: bool = static(False)
    sees_actions: bool = static(False)
    target_rate: float | None = leaf(None, above=0, at_most=1)
    huber: float | None = leaf(None, above=0)
    clip: float | None = leaf(None, above=0)
    body: Network | None = derived()  # the policy's network, if shared

    def beside(self, policy_network: Network, env: Env) -> Self:
        """The critic of that policy in that game."""
        space = env.action_space
        if self.kind == "q" and not (isinstance(space, Discrete) and space.parts is None):
            raise ConfigError("a Q critic needs single discrete actions, which this game does not have.", "kind")
        for name in ("sees_actions", "clip"):
            if getattr(self, name) and self.kind == "q":
                raise ConfigError("needs a critic of kind 'v'.", name)
        given = None if "network" in self.left_open else self.network
        network = (given or self.default_network(policy_network)).following(policy_network)
        if self.shared and (type(network) is not MLP or network.conv or self.target_rate is not None):
            raise ConfigError(
                "a shared critic's network must be an mlp without conv, and the critic may have no target_rate.",
                "shared",
            )
        with within("network"):
            network = network if self.shared else network.fitted_to(env.observation_space)
        return self.bound_to(body=policy_network if self.shared else None, network=network)

    def default_network(self, policy_network: Network) -> Network:
        return MLP(hidden=(64,)) if self.shared else policy_network

    @property
    def _baseline(self) -> Network:
        """The network of the baseline that `sees_actions` adds."""
        return MLP(hidden=(32,)).following(self.reader)

    @property
    def reader(self) -> Network:
        """The network that reads the observations."""
        network = self.body or self.network
        assert network is not None
        return network

    def initial_memory(self, *shape: int) -> Any:
        return self.reader.initial_memory(*shape)

    def init(self, key: Array, env: Env, start: Array, has_actor: bool) -> dict[str, Any]:
        """Parameters whose values lie around `start`. With no actor whose body it could share, it keeps one."""
        assert self.network is not None
        timestep, action = jax.eval_shape(lambda: (env.reset(key)[1], env.action_space.sample(key, (env.num_agents,))))
        space, extra = jax.eval_shape(lambda timestep: take(self.inputs(timestep), 0), timestep)
        outputs = timestep.action_mask.shape[-1] if self.kind == "q" else 1
        value_key, other_key = jax.random.split(key)
        params = {}
        if self.body:
            if not has_actor:
                params["body"] = self.body.init(jax.random.fold_in(other_key, 0), space, 1)
            width = self.body.feature_count(space) + (extra.size if extra else 0)
            space = Observation(vector=jax.ShapeDtypeStruct((width,), jnp.float32))
        params["value"] = self.network.init(value_key, space, outputs, offset=start)
        if self.sees_actions:
            space = jax.eval_shape(lambda *step: take(self.baseline_inputs(env, *step), 0), timestep, action)
            params["baseline"] = self._baseline.init(other_key, space, 1, scale=0.01)
        return params

    def whole(self, params: Any, actor: Any) -> Any:
        """The parameters that `unroll` needs: its own, and those that it shares with `actor`."""
        return {**params, "body": actor["network"]} if self.body and actor else params

    def inputs(self, timestep: TimeStep) -> Inputs:
        """For every seat."""
        seen = appended(timestep.obs, timestep.critic_obs)
        central = Observation(vector=of_others(seen.flat())) if self.centralised else None
        if not self.shared:
            return Inputs(appended(seen, central))
        extra = appended(timestep.critic_obs, central)
        return Inputs(timestep.obs, None if extra is None else squashed(extra.flat()))

    def baseline_inputs(self, env: Env, timestep: TimeStep, action: Array) -> Observation:
        space, (obs, extra) = env.action_space, self.inputs(timestep)
        encoded = jax.nn.one_hot(action, space.choices) if isinstance(space, Discrete) else action
        others = of_others(encoded.reshape(*timestep.reward.shape, -1))
        return Observation(vector=jnp.concatenate([x for x in (obs.flat(), extra, others) if x is not None], -1))

    def unroll(
        self, params: Any, memory: Any, inputs: Inputs, first: Array, policy_pass: Pass | None = None
    ) -> tuple[Array, Any]:
        """As `Network.unroll`. A shared critic that is given the policy's pass over these steps does not repeat it."""
        assert self.network is not None
        if not self.body:
            return self.network.unroll(params["value"], memory, inputs.obs, first)
        _, features, memories, _ = policy_pass or self.body.run(params["body"], memory, inputs.obs, first)
        # As two fields, which the network joins in its own layout.
        seen = Observation(vector=features, others=None if inputs.extra is None else inputs.extra[..., None, :])
        return self.network.unroll(params["value"], None, seen, first)[0], memories

    def updated_statistics(self, params: Any, inputs: Inputs, memory: Any, first: Array) -> Any:
        """`Network.updated_statistics` for the network that reads the observations, unless that is the policy's."""
        name = "body" if self.body else "value"
        if name not in params:
            return params
        return params | {name: self.reader.updated_statistics(params[name], inputs.obs, memory, first)}

    def baseline_shift(self, params: Any, inputs: Observation) -> Array:
        """What the others' actions add to the value, `[..., seats]`."""
        return self._baseline.step(params["baseline"], None, inputs)[0][..., 0]

    def replay(
        self, params: Any, memory: Any, inputs: Inputs, first: Array, policy_pass: Pass | None
    ) -> tuple[Array, Any]:
        """`unroll`, in bounded memory: all at once, the pairs in a team of 30 would fill gigabytes."""
        if self.reader.joins_seats and not self.reader.has_memory:
            return jax.lax.map(lambda step: self.step(params, None, *step), (inputs, policy_pass)), None
        return self.unroll(params, memory, inputs, first, policy_pass)

    def step(self, params: Any, memory: Any, inputs: Inputs, policy_pass: Pass | None = None) -> Array:
        """The outputs for one step inside an episode."""
        first = jnp.zeros((1, *batch_shape(inputs.obs)), bool)
        return self.unroll(params, memory, repeat(inputs, 1), first, repeat(policy_pass, 1))[0][0]

    def value(self, outputs: Array, probs: Any) -> Array:
        """The state's value. `probs` are the policy's, which only a Q critic reads."""
        return added_up(map(jnp.multiply, entries(outputs), entries(probs))) if self.kind == "q" else outputs[..., 0]

    def prediction(self, outputs: Array, action: Array) -> Array:
        """What is fitted to the returns: the state's value, or that of the action taken."""
        return picked(entries(outputs), action) if self.kind == "q" else outputs[..., 0]

    def loss(self, prediction: Array, target: Array, old: Array | None = None) -> Array:
        """`old` is the prediction when the rollout was played."""
        loss = regression_loss(target - prediction, self.huber)
        if self.clip is None or old is None:
            return loss
        return jnp.maximum(loss, self.loss(old + jnp.clip(prediction - old, -self.clip, self.clip), target))
