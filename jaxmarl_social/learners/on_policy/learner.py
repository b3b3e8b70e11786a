"""Policy gradient, PPO, MAPPO, Advantage Alignment and LOQA are all settings of this learner."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import jax.numpy as jnp
import optax
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import merge_seats, take_seats
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.metrics import Metrics, joined, numbered
from jaxmarl_social.envs.contract import random_play
from jaxmarl_social.envs.observation import Observation, other_seats, seen_by
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.learners.advantages import GAE, Advantage, Experience, Reinforce, Shaping
from jaxmarl_social.learners.learner import Learner
from jaxmarl_social.learners.on_policy.loss_terms import Minibatch
from jaxmarl_social.learners.on_policy.options import OnPolicyOptions, Rival
from jaxmarl_social.learners.on_policy.update import Samples, Weights, fit
from jaxmarl_social.learners.on_policy.valuation import Valued, values_of
from jaxmarl_social.learners.parts.hooks import Normalise, RewardTransform, check_unchanged, results_of
from jaxmarl_social.learners.parts.lineup import Block, Seats, divided
from jaxmarl_social.learners.parts.rollout import Steps
from jaxmarl_social.learners.parts.unused import Unused, equal
from jaxmarl_social.learners.self_play import PooledSelfPlay


class SetState(NamedTuple):
    """What one set of weights needs beside itself."""

    optimisers: Weights
    target_critic: Any
    advantage_carry: Any


class ActorCriticState(NamedTuple):
    weights: tuple[Weights, ...]  # one for each of `valued_sets`
    sets: tuple[SetState, ...]
    critic_memory: Any  # [games, seats, ...]


class ActorCritic(OnPolicyOptions, Learner):
    """Value every seat's steps, turn the values into advantages, and fit each set of weights.

    Shaping needs the others' values, so it also trains a critic for the seats that others hold. Snapshots of it bring
    their own.
    """

    shapeable = takes_pool = True
    imagined_rollouts = 0

    def validate(self) -> None:
        with within("critic"):
            self._resolve(critic=self.critic.beside(self.network, self.env))
        if self.rival and len(self.sets) < 2:
            raise ConfigError("needs a second set of weights to apply to: see `weights` and `opponent`.", "rival")
        for key, advantage in self.nested(Advantage).items():
            with within(key):
                self._check_advantage(advantage)
        recurrent = self.network.has_memory or self.critic.network.has_memory  # type: ignore[union-attr]
        what, size = ("num_envs", 1) if recurrent else ("num_envs x rollout_steps", self.rollout_steps)
        if (size := size * self.num_envs) % self.minibatches:
            raise ConfigError(f"{self.minibatches} does not divide {what}, {size}.", "minibatches")

    @property
    def sets(self) -> tuple[Seats, ...]:
        # Messages pass only among the seats of one network, so to choose them is to share it within a team.
        by_team = self.rival if self.env.symmetric else self.network.joins_seats
        return divided(self.env, self.seats, "team" if by_team and self.weights == "auto" else self.weights)

    @property
    def valued_sets(self) -> tuple[Seats, ...]:
        """`sets`, and then the seats that others hold, whose weights are only a critic."""
        others = sorted(seat for block in self.lineup if block.owner not in self.sets for seat in block.seats)
        return (*self.sets, tuple(others)) if others else self.sets

    @property
    def transforms(self) -> tuple[RewardTransform, ...]:
        return (*self.reward_transforms, *[Normalise(gamma=self.gamma)] * self.normalise_rewards)

    def unused_options(self) -> Unused:
        unused, advantages = super().unused_options(), self.nested(Advantage)
        if self.epochs * self.minibatches == 1:
            ranges = {"clip": self.clip, "critic.clip": self.critic.clip, "rival.clip": self.rival and self.rival.clip}
            reason = "there is one gradient step for each rollout. Raise epochs or minibatches"
            unused |= {key: reason for key, value in ranges.items() if value is not None}
        if not self.critic.shared and equal(getattr(self.optimizer, "name", None), "adam"):
            unused["critic.weight"] = "the critic is not shared, and Adam's steps do not depend on the scale of a loss"
        if isinstance(self.env.action_space, Discrete):
            unused["overshoot"] = "this game's actions are discrete"
        if all(type(x) is Reinforce for x in advantages.values()) and not (self.critic.shared or self.loss_terms):
            unused |= dict.fromkeys(("gae_lambda", "critic_lr"), "reinforce reads no critic")
        for key, advantage in advantages.items():
            if isinstance(advantage, GAE) and not advantage.standardise:
                unused[f"{key}.per_seat"] = f"{key}.standardise is false"
        if self.anneal and equal(self.entropy, 0) and not self.rival:
            unused["anneal.entropy"] = "entropy is 0"
        if self.anneal and not equal(self.anneal.beta, 1):
            with_beta = [key for key, advantage in advantages.items() if advantage.annealed(0.5) is not advantage]
            if not with_beta:
                name = type(self.advantage).__name__
                unused["anneal.beta"] = f"{name} has no leaf called beta. Use anneal.advantage.NAME"
            elif all(f"{key}.beta" in self.anneal.others for key in with_beta):
                unused["anneal.beta"] = f"anneal.{with_beta[0]}.beta names the same coefficient"
        return unused

    def init(self, key: Array) -> ActorCriticState:
        value_key, *keys = random.split(key, 1 + len(self.valued_sets))
        values, seats = self._values_of_random_play(value_key), self.env.num_agents
        weights = tuple(self._init_weights(*own, values) for own in zip(self.valued_sets, keys, strict=True))
        optimisers = [Weights(*(part and self.optimizer.init(part) for part in own)) for own in weights]
        carries = [self.of(i).advantage.initial_carry(self.num_envs, seats) for i in range(len(self.sets))]
        sets = tuple(SetState(own, None, carry) for own, carry in zip(optimisers, [*carries, None], strict=False))
        return self.warm_start(
            ActorCriticState(weights, sets, self.critic.initial_memory(self.num_envs, seats)), weights
        )

    def warm_start(self, state: ActorCriticState, weights: tuple[Weights, ...]) -> ActorCriticState:
        targets = (None if self.critic.target_rate is None else own.critic for own in weights)
        sets = tuple(own._replace(target_critic=target) for own, target in zip(state.sets, targets, strict=True))
        return state._replace(weights=weights, sets=sets)

    def agents(self, state: ActorCriticState) -> tuple[Agent, ...]:
        actors = (_without_terms(own.actor) for own in state.weights)
        return tuple(Agent(policy=self.policy, seats=s, params=x) for s, x in zip(self.sets, actors, strict=False))

    def behaviour(self, state: ActorCriticState) -> tuple[Agent, ...]:
        """Each carries its critic, and so does a snapshot of it."""
        sets = zip(self.agents(state), state.weights, strict=False)
        return tuple(agent.replace(params=agent.params | {"critic": weights.critic}) for agent, weights in sets)

    snapshot = behaviour

    def exploration(self, state: ActorCriticState) -> Array | None:
        chances = [self.of(index).random_actions for index in range(len(self.sets))]
        if all(chance is None for chance in chances):
            return None
        per_seat = [jnp.full(len(own), 0.0 if x is None else x) for x, own in zip(chances, self.sets, strict=True)]
        return merge_seats(per_seat, self.sets)

    def update(self, state: ActorCriticState, steps: Steps, key: Array) -> tuple[ActorCriticState, Metrics]:
        valued = [self._valued(position, steps, state.weights) for position in range(len(self.lineup))]
        value, next_value, action_values, memory = values_of(self.critic, valued, state.critic_memory, steps)
        experience = Experience(
            reward=self.reward_scale * steps.after.reward,
            value=value,
            next_value=next_value,
            terminated=steps.after.terminated,
            truncated=steps.after.truncated,
            t=steps.t,
            gamma=self.gamma,
            gae_lambda=self.gae_lambda,
            log_prob=steps.move.log_prob,
            action=steps.move.action,
            active=steps.before.active,
            action_values=action_values,
            action_mask=steps.before.action_mask,
            parameter_groups=self._seats_by_weights(),
        )
        keys = random.split(key, len(state.sets)) if len(state.sets) > 1 else [key]
        results = [self.of(i)._learn(i, state, steps, valued, experience, own) for i, own in enumerate(keys)]
        weights, sets, metrics = zip(*results, strict=True)
        return ActorCriticState(weights, sets, memory), numbered(metrics[: len(self.sets)])

    def of(self, index: int) -> Self:
        """With the settings of one set of weights."""
        changes = {name: getattr(self.rival, name) for name in Rival.option_names()} if index and self.rival else {}
        return self._with(**{name: value for name, value in changes.items() if value is not None})

    def _annealed(self) -> dict[str, Any]:
        if not self.anneal:
            return {}
        finals = {"lr": self.anneal.lr, "critic_lr": self.anneal.lr, "entropy": self.anneal.entropy}
        rivals = {f"rival.{name}": x for name, x in finals.items() if getattr(self.rival, name, None) is not None}
        return finals | rivals | self.anneal.others

    def _check_advantage(self, advantage: Advantage) -> None:
        name = type(advantage).__name__
        advantage.check(self.env)
        if advantage.needs_action_values and self.critic.kind != "q":
            raise ConfigError(f"{name} needs action values: set the critic's kind to 'q'.")
        if isinstance(advantage, Shaping) and self.critic.sees_actions:
            raise ConfigError(
                "shaping needs the effect of a seat's action on the others, which critic.sees_actions subtracts."
            )

    def _values_of_random_play(self, key: Array) -> Array:
        """`[seats]`. Critics start here: errors that all share a sign would mislead a product of advantages."""
        if self.normalise_rewards:
            return jnp.zeros(self.env.num_agents, jnp.float32)
        played = random_play(self.env, key, self.num_envs, self.rollout_steps)
        stops = jnp.maximum(1 - self.gamma * (1 - played.terminated.mean()), 1 / self.env.horizon / 10)
        return self.reward_scale * played.reward.mean((0, 1)) / stops

    def _init_weights(self, seats: Seats, key: Array, values: Array) -> Weights:
        actor_key, critic_key, *term_keys = random.split(key, 2 + len(self.loss_terms))
        space, acts = self.env.observation_space, seats in self.sets
        critic = self.critic.init(critic_key, self.env, take_seats(values, seats).mean(), has_actor=acts)
        if not acts:
            return Weights(None, critic)
        terms = zip(self.loss_terms, term_keys, strict=True)
        own = tuple(term.init(key, self.env, self.network.feature_count(space)) for term, key in terms)
        return self._followed(Weights(self.policy.init(actor_key, space) | ({"terms": own} if own else {}), critic))

    def _followed(self, weights: Weights) -> Weights:
        if not (weights.actor and self.loss_terms):
            return weights
        policy = _without_terms(weights.actor)
        own = tuple(term.follow(x, policy) for term, x in zip(self.loss_terms, weights.actor["terms"], strict=True))
        return weights._replace(actor=policy | {"terms": own})

    def _set_of(self, block: Block) -> int:
        """Among `valued_sets`."""
        return self.sets.index(block.owner) if block.owner in self.sets else len(self.sets)

    def _seats_by_weights(self) -> tuple[Seats, ...]:
        """Every seat of the game, grouped by the weights that play it. Snapshots count as the weights they copy."""
        groups: dict[Seats, list[int]] = {}
        for block in self.lineup:
            groups.setdefault(block.owner, []).extend(block.seats)
        return tuple(tuple(sorted(seats)) for seats in groups.values())

    def _valued(self, position: int, steps: Steps, weights: tuple[Weights, ...]) -> Valued:
        valued = Valued(position, steps.players[position])
        if self.lineup[position].owner not in self.sets:
            return valued.with_critic(weights[-1].critic)
        params = valued.agent.params
        return valued._replace(
            critic_params=self.critic.whole(params["critic"], params), shares_body=self.critic.shared
        )

    def _learn(
        self,
        index: int,
        state: ActorCriticState,
        steps: Steps,
        valued: Sequence[Valued],
        experience: Experience,
        key: Array,
    ) -> tuple[Weights, SetState, Metrics]:
        weights, own = state.weights[index], state.sets[index]
        blocks = {i: block for i, block in enumerate(self.lineup) if self._set_of(block) == index}
        trained = {i: block.seats for i, block in blocks.items() if not (weights.actor and all(block.past))}
        seats = sorted(sum(trained.values(), ()))

        targets = take_seats(experience.returns(), seats, axis=2)
        if own.target_critic:
            # The target network starts each rollout from the critic's memory.
            lagging = [valued[position].with_critic(own.target_critic) for position in trained]
            next_value = values_of(self.critic, lagging, state.critic_memory, steps).next_value
            reward = take_seats(experience.reward, seats, axis=2)
            targets = experience._replace(reward=reward, next_value=next_value).returns()
        advantage, carry, logged, actor_memory = experience.value, None, {}, None  # A critic alone needs none.
        if weights.actor:
            advantage, carry, logged = self._advantage(index, state.weights, steps, experience, own.advantage_carry)
            actor_memory = merge_seats([steps.start_memories[i] for i in trained], list(trained.values()), axis=1)
        samples = self._samples(steps, experience, advantage, seats, targets, bool(weights.actor))
        memory = Weights(actor_memory, take_seats(state.critic_memory, seats, axis=1))
        weights, optimisers, losses = fit(self, weights, own.optimisers, samples, memory, key)
        target = own.target_critic and optax.incremental_update(
            weights.critic, own.target_critic, self.critic.target_rate
        )
        return self._followed(weights), SetState(optimisers, target, carry), joined(losses, logged)

    def _advantage(
        self, index: int, weights: tuple[Weights, ...], steps: Steps, experience: Experience, carry: Any
    ) -> tuple:
        if (inputs := self._baseline_inputs(steps)) is not None:
            shifts = [
                self.critic.baseline_shift(weights[self._set_of(block)].critic, take_seats(inputs, block.seats, axis=2))
                for block in self.lineup
            ]
            shift = merge_seats(shifts, [block.seats for block in self.lineup], axis=2)
            experience = experience._replace(value=experience.value + shift)
        hook = self._annealed_advantage(index)
        results = results_of(hook, hook(experience, carry), ("advantage", "carry"), experience.reward.shape)
        check_unchanged(hook, carry, results[1])
        return results

    def _annealed_advantage(self, index: int) -> Advantage:
        """With `anneal.beta`, but for a coefficient that is annealed by its own name, which `at` has done."""
        if not self.anneal:
            return self.advantage
        key = "rival.advantage" if index and self.rival and self.rival.advantage else "advantage"
        named = [name for name in self.advantage.option_names() if f"{key}.{name}" in self.anneal.others]
        annealed = self.advantage.annealed(self.anneal.factor(self.updates, self.anneal.beta))
        return annealed._with(**{name: getattr(self.advantage, name) for name in named})

    def _baseline_inputs(self, steps: Steps) -> Observation | None:
        sees = self.critic.sees_actions
        return self.critic.baseline_inputs(self.env, steps.before, steps.move.action) if sees else None

    def _samples(
        self, steps: Steps, experience: Experience, advantage: Array, seats: Sequence[int], targets: Array, acts: bool
    ) -> Samples:
        before, move = steps.before, steps.move
        played = steps.current | (not acts)
        counted = played & before.active
        if not isinstance(self.env.action_space, Discrete):
            # So far from the mean, a random action would swamp the gradient of the spread, and shrink it.
            counted &= ~steps.explored
        rows = Minibatch(
            before.action_mask, move.action, move.log_prob, advantage, experience.value, None, played, counted
        )
        if self.loss_terms:
            others = other_seats(self.env.num_agents)
            rows = rows._replace(
                probs=move.probs,
                reward=experience.reward,
                next_obs=steps.after.obs,
                others_action=move.action[:, :, others],
                others_active=before.active[:, :, others],
            )
        seen = seen_by((before.obs, self.critic.inputs(before), self._baseline_inputs(steps)), seats, axis=2)
        return Samples(steps.first, *seen, seen_by(rows, seats, axis=2)._replace(target=targets))


def _without_terms(actor: dict[str, Any]) -> dict[str, Any]:
    return {name: x for name, x in actor.items() if name != "terms"}


class OnPolicy(OnPolicyOptions, PooledSelfPlay):
    """Policy gradient, PPO, MAPPO, Advantage Alignment or LOQA, against itself, a fixed opponent or a `pool`."""

    learner_type = ActorCritic
