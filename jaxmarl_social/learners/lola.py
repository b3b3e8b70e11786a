"""Learning with Opponent-Learning Awareness (Foerster et al. 2018), with the DiCE estimator."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.mlp import MLP
from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.agents.networks import Network
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import mean_where, merge_seats, stack, take, take_seats
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import Parsed, leaf, static
from jaxmarl_social.envs.observation import seen_by
from jaxmarl_social.learners.advantages import backward_sums
from jaxmarl_social.learners.parts.optimiser import ADAM, Optimizer
from jaxmarl_social.learners.parts.rollout import Steps, collect, start_games
from jaxmarl_social.learners.parts.unused import Unused
from jaxmarl_social.learners.self_play import LearnerAlgorithm

SEATS = (0, 1)


class LOLAWeights(NamedTuple):
    """Parameters, or their optimisers. Every array has a leading axis: its own seats, and for the baselines both."""

    actor: Any
    critic: Any


class LOLAState(NamedTuple):
    weights: LOLAWeights
    optimisers: LOLAWeights


class LOLA(LearnerAlgorithm):
    """Learning with Opponent-Learning Awareness (Foerster et al. 2018), from sampled episodes of a game of two seats.

    Each seat imagines its opponent taking `lookahead` naive updates, and climbs its return against the result. It
    differentiates through those updates with DiCE, so it is paid for what its play teaches the opponent. Every rollout
    starts new games, and only the first episode of each game counts. A learner that shares the game sees a time limit
    there.

    Attributes:
        rollout_steps: The number of steps in a rollout, which by default is the game's horizon.
        network: The network of each seat's policy, and of its baseline.
        lookahead: The number of plain gradient steps that the opponent is imagined to take. Each needs a rollout of its
            own, which counts towards the run's steps. With 0, or against an opponent that does not learn by a policy
            gradient, LOLA is a naive learner.
        inner_lr: The size of the imagined steps, whatever optimiser the opponent really uses.
        optimizer: The optimiser of the policies and the baselines.
        lr: The step size of the policies.
        critic_lr: The step size of the baselines.
        gamma: The discount for each step.
        entropy: The weight of the entropy bonus, which the imagined opponent does not get.
        max_grad_norm: The global norm to which each network's gradient is clipped. None does not clip.
    """

    whole_episodes = shapeable = True

    rollout_steps: Parsed[int | None] = static(None, at_least=1, below=2**31)  # type: ignore[assignment]
    network: Parsed[Network] = static(MLP(hidden=(32,)))
    lookahead: int = static(1, at_least=0, at_most=1000)
    inner_lr: float = leaf(0.3, at_least=0, tune=True)
    optimizer: Parsed[Optimizer] = leaf(ADAM)
    lr: float = leaf(3e-3, at_least=0, tune=True)
    critic_lr: float = leaf(1e-2, at_least=0)
    gamma: float = leaf(0.96, at_least=0, at_most=1)
    entropy: float = leaf(0.01, at_least=0, tune=True)
    max_grad_norm: float | None = leaf(10.0, above=0)

    def validate(self) -> None:
        self._refuse_messages("LOLA")
        if self.env.num_agents != len(SEATS):
            raise ConfigError(f"LOLA models one opponent, so it needs 2 seats; this game has {self.env.num_agents}.")
        if self.reward_transforms:
            raise ConfigError(
                "a transform cannot change the rollouts that LOLA imagines. Use a wrapper instead.", "reward_transforms"
            )

    @property
    def policy(self) -> NetworkPolicy:
        return NetworkPolicy(network=self.network, action_space=self.env.action_space)

    @property
    def sets(self) -> tuple[tuple[int, ...], ...]:
        return tuple((seat,) for seat in self.seats)

    @property
    def imagined_rollouts(self) -> int:
        return len(self.seats) * self.lookahead if all(block.shapeable for block in self.lineup) else 0

    def unused_options(self) -> Unused:
        unused = super().unused_options()
        if not self.lookahead:
            unused["inner_lr"] = "lookahead is 0"
        elif not self.imagined_rollouts:
            unused |= dict.fromkeys(("lookahead", "inner_lr"), "the opponent does not learn by a policy gradient")
        return unused

    def learner_init(self, key: Array) -> LOLAState:
        space, keys = self.env.observation_space, random.split(key, (2, len(SEATS)))
        actors = jax.lax.map(lambda key: self.policy.init(key, space), keys[0, : len(self.seats)])
        weights = LOLAWeights(actors, jax.lax.map(lambda key: self.network.init(key, space, 1, scale=0.01), keys[1]))
        return LOLAState(weights, LOLAWeights(*map(jax.vmap(self.optimizer.init), weights)))

    def regrouped(self, weights: LOLAWeights, groups: Sequence[int]) -> LOLAWeights:
        return weights._replace(actor=take_seats(weights.actor, groups))

    def learner_agents(self, state: LOLAState) -> tuple[Agent, ...]:
        actors = state.weights.actor
        return tuple(
            Agent(policy=self.policy, seats=seats, params=take(actors, i)) for i, seats in enumerate(self.sets)
        )

    def update(self, state: LOLAState, steps: Steps, key: Array) -> tuple[LOLAState, dict[str, Array]]:
        grads, metrics = self.gradients(state.weights.critic, steps, key)
        each_seat = jax.vmap(self.optimizer.step, in_axes=(0, 0, 0, None, None))
        networks = zip(state.weights, grads, state.optimisers, (self.lr, self.critic_lr), strict=True)
        actor, critic = (each_seat(*arguments, self.max_grad_norm) for arguments in networks)
        weights = LOLAWeights(
            self._each_seat(self.policy.updated_statistics, self.policy.bounded(actor[0]), self.seats, steps),
            self._each_seat(self.network.updated_statistics, critic[0], SEATS, steps),
        )
        return LOLAState(weights, LOLAWeights(actor[1], critic[1])), metrics

    def gradients(self, critics: Any, steps: Steps, key: Array) -> tuple[LOLAWeights, dict[str, Array]]:
        """Sampled gradients of the losses: minus each of its seats' look-ahead return, and the baselines' errors."""
        seated = {block.seats[0]: player for block, player in zip(self.lineup, steps.players, strict=True)}
        steps = _without_players(steps)
        gradient, keys = jax.grad(self._actor_loss, has_aux=True), random.split(key, len(SEATS))
        results = (gradient(seated[i], seated[1 - i], critics, steps, keys[i]) for i in self.seats)
        actor, entropy = stack([(grads.params, entropy) for grads, entropy in results])
        value_loss, critic = jax.value_and_grad(self._critic_loss)(critics, steps)
        return LOLAWeights(actor, critic), {"entropy": entropy.mean(), "value_loss": value_loss}

    def _actor_loss(self, shaper: Agent, other: Agent, critics: Any, steps: Steps, key: Array) -> tuple[Array, Array]:
        """`steps` were played by the two agents."""

        def look_ahead(carry: tuple[Agent, Steps], key: Array) -> tuple[tuple[Agent, Steps], None]:
            other, steps = carry
            grads = jax.grad(lambda other: self._objectives([other, shaper], critics, steps)[0])(other)
            other = jax.tree.map(lambda weight, grad: weight + self.inner_lr * grad, other, grads)
            return (other, self._imagine([shaper, other], key)), None

        if self.imagined_rollouts:
            (other, steps), _ = jax.lax.scan(look_ahead, (other, steps), random.split(key, self.lookahead))
        returns, entropy = self._objectives([shaper, other] if self.imagined_rollouts else [shaper], critics, steps)
        # Per step, so that its weight against the return does not depend on the horizon.
        return -returns - self.entropy * entropy * self._discounts(steps).sum(0).mean(), entropy

    def _imagine(self, agents: list[Agent], key: Array) -> Steps:
        """Plain data: `_objectives` recomputes the log-probabilities, so that no gradient passes through an action."""
        agents, (start_key, play_key) = jax.lax.stop_gradient(agents), random.split(key)
        games = start_games(self.env, agents, start_key, self.num_envs)
        return _without_players(collect(self.env, agents, games, play_key, self._rollout_steps(whole_episodes=True))[1])

    def _objectives(self, agents: list[Any], critics: Any, steps: Steps) -> tuple[Array, Array]:
        """The first agent's DiCE objective, which is differentiable in all of `agents`, and its mean entropy."""
        before, log_prob, entropies = steps.before, jnp.float32(0), []
        for agent in agents:
            seen = before.obs, before.action_mask, before.active, steps.move.action
            obs, mask, active, action = seen_by(seen, agent.seats, axis=2)
            dist = agent.policy.replay(
                agent.params, agent.policy.network.initial_memory(self.num_envs, 1), obs, mask, steps.first
            )
            log_prob += active * dist.log_prob(action)
            entropies.append(mean_where(dist.entropy(), active & _in_first_episode(steps)))
        baseline = jax.lax.stop_gradient(self._values(critics, steps))
        terms = dice(log_prob, *take_seats((steps.after.reward, baseline), agents[0].seats, axis=2))
        return (self._discounts(steps) * terms).sum(0).mean(), entropies[0]

    def _values(self, critics: Any, steps: Steps) -> Array:
        """`[time, games, seats]`. The networks see no clock, so they estimate a reward for each step that is left."""
        per_step = [
            self.network.unroll(
                take(critics, seat),
                self.network.initial_memory(self.num_envs, 1),
                take_seats(steps.before.obs, [seat], 2),
                steps.first,
            )[0][..., 0]
            for seat in SEATS
        ]
        steps_left = jnp.cumsum(self.gamma ** jnp.arange(len(steps.t)))[::-1]
        return steps_left[:, None, None] * merge_seats(per_step, [[seat] for seat in SEATS], axis=2)

    def _each_seat(self, function: Callable[..., Any], params: Any, seats: tuple[int, ...], steps: Steps) -> Any:
        """`function(params, obs, memory, first)` for the stacked `params` of `seats`, each on its observations."""
        obs = stack([take_seats(steps.before.obs, [seat], 2) for seat in seats])
        memory = self.network.initial_memory(self.num_envs, 1)
        return jax.vmap(lambda params, obs: function(params, obs, memory, steps.first))(params, obs)

    def _critic_loss(self, critics: Any, steps: Steps) -> Array:
        counted = _in_first_episode(steps)
        rewards = counted * steps.after.reward
        returns = backward_sums(rewards, jnp.full(len(rewards), self.gamma), jnp.zeros_like(rewards[0]))
        values = self._values(critics, steps)
        return (counted * 0.5 * (returns - values) ** 2).sum() / (len(SEATS) * counted.sum())

    def _discounts(self, steps: Steps) -> Array:
        """`gamma^t`, `[time, games, 1]`, and 0 after a game's first episode."""
        return _in_first_episode(steps) * self.gamma ** jnp.arange(len(steps.t))[:, None, None]


def dice(log_prob: Array, reward: Array, baseline: Array) -> Array:
    """Terms `[time, ...]` that equal `reward`, and whose derivatives of any order estimate those of its expectation.

    `log_prob` is that of each step's joint action. With `box(x) = exp(x - stop_gradient(x))`, a term is

        box(sum_{k<=t} log_prob_k) reward_t + box(sum_{k<t} log_prob_k) (1 - box(log_prob_t)) baseline_t

    The baseline's first factor keeps its expectation at 0, and lets it lower the variance of second derivatives too.
    """
    change = log_prob - jax.lax.stop_gradient(log_prob)
    so_far = jnp.cumsum(change, 0)
    return jnp.exp(so_far) * (reward - baseline) + jnp.exp(so_far - change) * baseline


def _without_players(steps: Steps) -> Steps:
    """So that real and imagined steps have one structure."""
    return steps._replace(players=(), start_memories=(), memories=(), features=(), current=None)


def _in_first_episode(steps: Steps) -> Array:
    """`[time, games, 1]`."""
    return (steps.t == jnp.arange(len(steps.t))[:, None])[..., None]
