"""Multi-agent deep deterministic policy gradient (Lowe et al. 2017)."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.encoders import of_others
from jaxmarl_social.agents.layer_state import with_new_dropout, without_dropout
from jaxmarl_social.agents.mlp import MLP
from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.agents.networks import Network
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import mean_where, merge_seats, repeat, select, take
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.metrics import Metrics, pooled, rate
from jaxmarl_social.core.options import Parsed, leaf, static
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.observation import Observation, appended, seen_by
from jaxmarl_social.envs.openings import lettered, named_timesteps
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.learners.maddpg.relaxed_actions import Proposer, RelaxedActions
from jaxmarl_social.learners.parts.inheriting import InheritsNetwork
from jaxmarl_social.learners.parts.lineup import Seats, check_count, divided
from jaxmarl_social.learners.parts.optimiser import (
    ADAM,
    OWN_STEP_SIZE,
    Optimizer,
    check_step_sizes,
    overruled_step_sizes,
)
from jaxmarl_social.learners.parts.replay import Fifo, as_items, check_capacity
from jaxmarl_social.learners.parts.rollout import Games, collect, play_metrics, start_games
from jaxmarl_social.learners.parts.unused import Unused


class MADDPGWeights(NamedTuple):
    """Parameters, or their optimisers. Each field is a tuple with one entry for each set of weights."""

    actors: tuple
    critics: tuple


class JointStep(NamedTuple):
    """What replay keeps of a timestep, `[..., seats, ...]`."""

    obs: Observation
    critic_obs: Observation | None
    action_mask: Array | None
    active: Array

    @classmethod
    def of(cls, timestep: TimeStep) -> "JointStep":
        return cls(timestep.obs, timestep.critic_obs, timestep.action_mask, timestep.active)


class Transition(NamedTuple):
    before: JointStep
    actions: Array  # [seats, width], relaxed
    reward: Array  # [seats]
    terminated: Array
    after: JointStep


class MADDPGState(NamedTuple):
    weights: MADDPGWeights
    targets: MADDPGWeights
    optimisers: MADDPGWeights
    buffer: Fifo
    games: Games
    updates: Array
    key: Array


class JointCritic(Component):
    """The options of MADDPG's critics, which see all seats' observations and actions.

    Attributes:
        network: The critics' network. By default it is like the actors' if that is an `mlp`, and otherwise the default
            `mlp`.
    """

    network: Parsed[Network | None] = static(None)


class MADDPG(InheritsNetwork, Algorithm):
    """Multi-agent deep deterministic policy gradient (Lowe et al. 2017).

    Each seat's actor climbs a critic that sees all seats' observations and actions. Both learn from replayed single
    steps, so neither may have memory.

    Attributes:
        network: The actors' network.
        critic: The options of the critics.
        weights: Which seats share an actor and a critic: all seats ("shared"), each "team", or none ("separate", as in
            the paper). "auto" shares them only among seats that the game says are interchangeable.
        play: How a Gumbel-softmax vector becomes a discrete action in training. Its "argmax" is an exact sample of the
            policy. To "sample" from it, as RLlib's example does, is noisier.
        temperature: The temperature of the Gumbel-softmax.
        noise: The standard deviation of the exploration noise on continuous actions, in units of half the action's
            range.
        gamma: The discount for each step.
        lr: The step size of the actors.
        critic_lr: The step size of the critics.
        optimizer: The optimiser of the actors and the critics.
        output_penalty: The weight of a penalty on the actor's mean squared output, which keeps discrete actors
            exploring. A continuous output beyond its range also pays its squared excess.
        max_grad_norm: The global norm to which each network's gradient is clipped. None does not clip.
        target_rate: The share of the way that the target networks move towards the trained ones after each gradient
            step.
        gradient_steps: The number of gradient steps after each rollout.
        batch_size: The number of replayed steps in each gradient step.
        capacity: The number of steps that the replay buffer holds. It must be at least `batch_size`.
        critic_warmup: The number of updates at the start in which only the critics learn.
    """

    _inheriting = "critic.network"

    num_envs: int = static(32, at_least=1, below=2**31)
    rollout_steps: int = static(8, at_least=1, below=2**31)
    network: Parsed[Network] = static(MLP())
    critic: Parsed[JointCritic] = static(JointCritic())
    weights: Literal["auto", "shared", "team", "separate"] = static("auto")
    play: Literal["argmax", "sample"] = static("argmax")
    temperature: float = leaf(1.0, above=0)
    noise: float = leaf(0.3, at_least=0)
    gamma: float = leaf(0.9, at_least=0, at_most=1)
    lr: float = leaf(1e-3, at_least=0, tune=True)
    critic_lr: float = leaf(3e-3, at_least=0, tune=True)
    optimizer: Parsed[Optimizer] = leaf(ADAM)
    output_penalty: float = leaf(1e-3, at_least=0)
    max_grad_norm: float | None = leaf(10.0, above=0)
    target_rate: float = leaf(0.02, above=0, at_most=1, tune=True)
    gradient_steps: int = static(4, at_least=1, at_most=10**6)
    batch_size: int = static(128, at_least=1, at_most=10**6)
    capacity: int = static(50_000, at_least=1, below=2**31)
    critic_warmup: int = leaf(25, at_least=0, below=2**31)

    def derive(self) -> dict[str, Any]:
        facts = super().derive()
        given = None if "network" in self.critic.left_open else self.critic.network
        network = (given or self._inherited_network()).following(facts["network"])
        with within("critic.network"):
            network.fitted_to(Observation(vector=jax.ShapeDtypeStruct((1,), jnp.float32)))
        return facts | {"critic": self.critic.bound_to(network=network)}

    def validate(self) -> None:
        check_capacity(self.capacity, self.batch_size)
        check_count(len(self.parameter_groups), "sets of weights", "weights")
        check_step_sizes(self, {})
        for name, network in self.nested(Network).items():
            if network.has_memory:
                raise ConfigError("MADDPG replays single steps, so it cannot train a network with memory.", name)

    def unused_options(self) -> Unused:
        unused = dict.fromkeys(overruled_step_sizes(self), OWN_STEP_SIZE)
        if self._game.discrete:
            return unused | {"noise": "this game's actions are discrete"}
        return unused | dict.fromkeys(("temperature", "play"), "this game's actions are continuous")

    def _inherited_network(self) -> Network:
        """Critics read one joint vector, which only a plain network can."""
        return self.network.replace(conv=()) if isinstance(self.network, MLP) else MLP()

    @property
    def steps_per_update(self) -> int:
        return self.num_envs * self.rollout_steps

    @property
    def parameter_groups(self) -> tuple[Seats, ...]:
        return divided(self.env, tuple(range(self.env.num_agents)), self.weights)

    @property
    def store_sizes(self) -> tuple[str, ...]:
        return ("capacity",)

    def init(self, key: Array) -> MADDPGState:
        key, games_key, actor_key, critic_key = random.split(key, 4)
        space, count = self.env.observation_space, len(self.parameter_groups)
        actors = tuple(self._proposer.init(key, space) for key in random.split(actor_key, count))
        games = start_games(self._game, self._proposers(actors), games_key, self.num_envs)

        first = take(games.timestep, 0)
        view, actions = JointStep.of(first), self._outputs(actors, JointStep.of(first))
        assert self.critic.network is not None
        inputs = take(_critic_inputs(view, actions, actions), 0)
        critics = tuple(self.critic.network.init(key, inputs, 1) for key in random.split(critic_key, count))

        weights = MADDPGWeights(actors, critics)
        buffer = Fifo.empty(Transition(view, actions, first.reward, first.terminated, view), self.capacity)
        optimisers = MADDPGWeights(*(tuple(map(self.optimizer.init, networks)) for networks in weights))
        return MADDPGState(weights, weights, optimisers, buffer, games, jnp.int32(0), key)

    def warm_start(self, state: MADDPGState, weights: MADDPGWeights) -> MADDPGState:
        return state._replace(weights=weights, targets=weights)

    def step(self, state: MADDPGState) -> tuple[MADDPGState, Metrics]:
        key, play_key, fit_key = random.split(state.key, 3)
        players = self._proposers(state.weights.actors)
        games, steps = collect(self._game, players, state.games, play_key, self.rollout_steps)
        before, after, actions = steps.before, steps.after, self._game.relaxed(steps.move.action)
        played = Transition(JointStep.of(before), actions, after.reward, after.terminated, JointStep.of(after))
        buffer = state.buffer.add(as_items(played))

        def fit(carry: tuple[MADDPGWeights, MADDPGWeights, MADDPGWeights], keys: Array) -> tuple[Any, Metrics]:
            weights, targets, optimisers = carry
            batch = buffer.sample(keys[0], self.batch_size)
            grads, metrics = jax.grad(self.loss, has_aux=True)(weights, targets, batch, keys[1])
            stepped, optimisers = self._gradient_step(weights, grads, optimisers)
            weights = stepped._replace(
                actors=select(state.updates < self.critic_warmup, weights.actors, stepped.actors)
            )
            return (weights, optax.incremental_update(weights, targets, self.target_rate), optimisers), metrics

        keys = random.split(fit_key, (self.gradient_steps, 2))
        (weights, targets, optimisers), losses = jax.lax.scan(
            fit, (state.weights, state.targets, state.optimisers), keys
        )
        weights = with_new_dropout(self._with_updated_statistics(weights, played), fit_key)
        state = MADDPGState(weights, targets, optimisers, buffer, games, state.updates + 1, key)
        return state, play_metrics(steps) | pooled(losses)

    def agents(self, state: MADDPGState) -> tuple[Agent, ...]:
        """A discrete actor samples the softmax of its logits; a continuous one has no noise."""
        policy = NetworkPolicy(network=self.network, action_space=self.env.action_space, greedy=not self._game.discrete)
        return self._seated(policy, without_dropout(state.weights.actors))

    def diagnostics(self, state: MADDPGState) -> dict[str, Array]:
        """`q_<seat>/<state>/<joint action>`: each critic's values in the states that the game names."""
        space: Any = self.env.action_space
        if not (self._game.discrete and space.parts is None and self.env.openings):
            return {}
        shape = (space.choices,) * self.env.num_agents
        tables: dict[str, Array] = {}
        actions = jax.nn.one_hot(np.array(list(np.ndindex(shape))), space.choices)
        for name, timesteps in named_timesteps(self.env).items():
            view = repeat(JointStep.of(take(timesteps, -1)), len(actions))
            values = self._values(without_dropout(state.weights.critics), view, actions, actions)
            for seat in range(self.env.num_agents):
                tables |= lettered(f"q_{seat}/{name}", values[:, seat].reshape(shape))
        return tables

    def loss(
        self, weights: MADDPGWeights, targets: MADDPGWeights, batch: Transition, key: Array
    ) -> tuple[Array, Metrics]:
        """The sum of the critics' and the actors' losses, each of which reaches only its own weights."""
        next_key, action_key = random.split(key)
        next_actions = self._actions(self._outputs(targets.actors, batch.after), batch.after, next_key)
        next_values = self._values(targets.critics, batch.after, next_actions, next_actions)
        returns = batch.reward + self.gamma * ~batch.terminated[:, None] * next_values
        values = self._values(weights.critics, batch.before, batch.actions, batch.actions)
        value_loss = optax.l2_loss(values, returns).mean()

        outputs, active = self._outputs(weights.actors, batch.before), batch.before.active
        proposed = self._actions(outputs, batch.before, action_key)
        gains = self._values(jax.lax.stop_gradient(weights.critics), batch.before, proposed, batch.actions)
        penalties = (self.output_penalty * outputs**2 + self._game.overshoot(outputs) ** 2).mean(-1)
        policy_loss = mean_where(penalties - gains, active)
        metrics = {"value": values.mean(0), "value_loss": value_loss, "policy_loss": policy_loss}
        return value_loss + policy_loss, jax.tree.map(rate, metrics)

    @property
    def _game(self) -> RelaxedActions:
        return RelaxedActions(env=self.env, temperature=self.temperature, play=self.play)

    @property
    def _proposer(self) -> Proposer:
        return Proposer(network=self.network, action_space=self.env.action_space)

    def _proposers(self, actors: tuple) -> tuple[Agent, ...]:
        return self._seated(self._proposer, [actor | {"noise": self.noise} for actor in actors])

    def _seated(self, policy: NetworkPolicy, params: Sequence[Any]) -> tuple[Agent, ...]:
        groups = zip(self.parameter_groups, params, strict=True)
        return tuple(Agent(policy=policy, seats=seats, params=weights) for seats, weights in groups)

    def _for_all_seats(self, network: Callable[[Any, Observation], Array], weights: tuple, obs: Observation) -> Array:
        """The outputs `[..., seats, outputs]` of each seat's own weights."""
        axis = obs.flat().ndim - 2
        groups = zip(weights, self.parameter_groups, strict=True)
        parts = [network(params, seen_by(obs, seats, axis)) for params, seats in groups]
        return merge_seats(parts, self.parameter_groups, axis)

    def _outputs(self, actors: tuple, view: JointStep) -> Array:
        return self._for_all_seats(
            lambda actor, obs: self.network.step(actor["network"], None, obs)[0], actors, view.obs
        )

    def _actions(self, outputs: Array, view: JointStep, key: Array) -> Array:
        """Relaxed and differentiable in `outputs`: a fresh Gumbel-softmax sample, or the deterministic action."""
        if self._game.discrete:
            outputs = self._proposer.distribution(None, outputs, view.action_mask).sample(seed=key)
        return self._game.relaxed(outputs)

    def _values(self, critics: tuple, view: JointStep, actions: Array, others: Array) -> Array:
        """`[batch, seats]`: each seat's value of its action in `actions`, while the rest play theirs in `others`."""
        network = self.critic.network
        assert network is not None
        inputs = _critic_inputs(view, actions, others)
        return self._for_all_seats(lambda params, obs: network.step(params, None, obs)[0], critics, inputs)[..., 0]

    def _with_updated_statistics(self, weights: MADDPGWeights, played: Transition) -> MADDPGWeights:
        assert self.critic.network is not None
        inputs = _critic_inputs(played.before, played.actions, played.actions)
        actors, critics = [], []
        for seats, actor, critic in zip(self.parameter_groups, *weights, strict=True):
            actors.append(self._proposer.updated_statistics(actor, seen_by(played.before.obs, seats, axis=2)))
            critics.append(self.critic.network.updated_statistics(critic, seen_by(inputs, seats, axis=2)))
        return MADDPGWeights(tuple(actors), tuple(critics))

    def _gradient_step(
        self, weights: MADDPGWeights, grads: MADDPGWeights, optimisers: MADDPGWeights
    ) -> tuple[MADDPGWeights, MADDPGWeights]:
        def each_group(params: tuple, grads: tuple, states: tuple, lr: Any) -> Any:
            stepped = (
                self.optimizer.step(*group, lr, self.max_grad_norm) for group in zip(params, grads, states, strict=True)
            )
            return zip(*stepped, strict=True)

        actors, critics = map(tuple, map(each_group, weights, grads, optimisers, (self.lr, self.critic_lr)))
        return MADDPGWeights(actors[0], critics[0]), MADDPGWeights(actors[1], critics[1])


def _critic_inputs(view: JointStep, actions: Array, others: Array) -> Observation:
    """For each seat, its observation and action and then the other seats'. Actions that do not count are zeroed."""
    seen, active = appended(view.obs, view.critic_obs).flat(), view.active[..., None]
    return Observation(
        vector=jnp.concatenate([seen, of_others(seen), active * actions, of_others(active * others)], -1)
    )
