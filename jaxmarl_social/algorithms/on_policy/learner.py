"""Policy gradient, PPO, MAPPO, Advantage Alignment and LOQA are all settings of this learner."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.algorithms.advantages import Experience
from jaxmarl_social.algorithms.on_policy.critic import Appraisal
from jaxmarl_social.algorithms.on_policy.lineup import Block
from jaxmarl_social.algorithms.on_policy.settings import OnPolicySettings
from jaxmarl_social.algorithms.on_policy.update import Coefficients, Samples, Update, Weights
from jaxmarl_social.algorithms.optimiser import cosine_decay, init_optimiser
from jaxmarl_social.algorithms.rollout import (
    Games,
    Player,
    Population,
    Steps,
    collect,
    per_version,
    play_metrics,
    start_games,
)
from jaxmarl_social.core.arrays import merge_seats, repeat, select, take, take_seats
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics
from jaxmarl_social.envs.contract import random_play


class Learner(NamedTuple):
    """What one set of weights needs beside itself."""

    optimisers: Weights
    target_critic: Any
    advantage_carry: Any


class OnPolicyState(NamedTuple):
    weights: tuple[Weights, ...]  # one for each entry of `lineup.learners`
    learners: tuple[Learner, ...]
    snapshots: Any
    games: Games
    critic_memory: Any  # [games, seats, ...]
    updates: Array
    key: Array


class OnPolicy(OnPolicySettings):
    """Play a rollout, value every seat's steps, turn the values into advantages, and fit each set of weights."""

    def init(self, key: Array) -> OnPolicyState:
        key, value_key, games_key, *weight_keys = jax.random.split(key, 3 + len(self.lineup.learners))
        values = self._values_of_random_play(value_key)
        weights = tuple(self._init_weights(learner, own_key, values) for learner, own_key in enumerate(weight_keys))
        carries = [self.of(i).advantage.initial_carry(self.num_envs, self.env.num_agents) for i in range(len(weights))]
        players = [self._agent(block, weights[block.learner]) for block in self.lineup.blocks]
        assert self.critic.network is not None
        state = OnPolicyState(
            weights=weights,
            learners=tuple(
                Learner(Weights(*map(init_optimiser, w)), None, c) for w, c in zip(weights, carries, strict=True)
            ),
            snapshots=None,
            games=start_games(self.env, players, games_key, self.num_envs),
            critic_memory=self.critic.network.initial_memory(self.num_envs, self.env.num_agents),
            updates=jnp.int32(0),
            key=key,
        )
        return self.warm_start(state, weights)

    def warm_start(self, state: OnPolicyState, weights: tuple[Weights, ...]) -> OnPolicyState:
        learners = tuple(
            learner._replace(target_critic=None if self.critic.target_rate is None else own.critic)
            for learner, own in zip(state.learners, weights, strict=True)
        )
        return state._replace(weights=weights, learners=learners, snapshots=self.pool and self.pool.init(weights))

    def step(self, state: OnPolicyState) -> tuple[OnPolicyState, Metrics]:
        key, pool_key, play_key, *update_keys = jax.random.split(state.key, 3 + len(state.weights))
        playing = self._playing_weights(state, pool_key)
        players = [self._player(block, weights) for block, weights in zip(self.lineup.blocks, playing, strict=True)]
        games, steps = collect(self.env, players, state.games, play_key, self.rollout_steps, self._random_actions())
        appraisal = self._appraise(self.lineup.blocks, playing, state, steps)

        weights, learners, losses = zip(
            *(self.of(i)._learn(i, state, steps, appraisal, own_key) for i, own_key in enumerate(update_keys)),
            strict=True,
        )
        updates = state.updates + 1
        snapshots = self.pool and self.pool.store(state.snapshots, weights, updates)
        state = OnPolicyState(weights, learners, snapshots, games, take(appraisal.memory, 0), updates, key)
        suffixes = (
            [""]
            if len(weights) - self.lineup.fixed == 1
            else [f"_{i}" for i in range(len(weights) - self.lineup.fixed)]
        )
        losses = {
            name + suffix: value for suffix, own in zip(suffixes, losses, strict=False) for name, value in own.items()
        }
        return state, play_metrics(steps) | losses

    def agents(self, state: OnPolicyState) -> tuple[Agent, ...]:
        return tuple(self._agent(Block(seats, i), state.weights[i]) for i, seats in enumerate(self.lineup.learners))

    def saved_agents(self, state: OnPolicyState) -> dict[str, tuple[Agent, ...]]:
        return {"agent": tuple(agent for i, agent in enumerate(self.agents(state)) if not self.lineup.is_fixed(i))}

    def _values_of_random_play(self, key: Array) -> Array:
        """`[seats]`. Critics start here: errors that all share a sign would mislead a product of advantages."""
        played = random_play(self.env, key, self.num_envs, self.rollout_steps)
        stops = jnp.maximum(1 - self.gamma * (1 - played.terminated.mean()), 1 / self.env.horizon / 10)
        return self.reward_scale * played.reward.mean((0, 1)) / stops

    def _init_weights(self, learner: int, key: Array, values: Array) -> Weights:
        actor_key, critic_key = jax.random.split(key)
        actor = None if self.lineup.is_fixed(learner) else self.policy.init(actor_key, self.env.observation_space)
        start = take_seats(values, self.lineup.learners[learner]).mean()
        return Weights(actor, self.critic.init(critic_key, self.env, start))

    def _agent(self, block: Block, weights: Weights) -> Agent:
        if self.lineup.is_fixed(block.learner):
            return self.opponent
        return Agent(policy=self.policy, seats=block.seats, params=weights.actor)

    def _player(self, block: Block, weights: Weights) -> Player:
        return Population(self._agent(block, weights)) if any(block.past) else self._agent(block, weights)

    def _playing_weights(self, state: OnPolicyState, key: Array) -> list[Weights]:
        """The weights of each block, with a leading axis of groups where snapshots play."""
        past = self.pool and self.pool.draw(state.snapshots, key, state.updates)
        return [
            select(np.array(block.past), past[block.learner], repeat(state.weights[block.learner], len(block.past)))
            if any(block.past)
            else state.weights[block.learner]
            for block in self.lineup.blocks
        ]

    def _random_actions(self) -> Array | None:
        chances = [
            None if self.lineup.is_fixed(i) else self.of(i).random_actions for i in range(len(self.lineup.learners))
        ]
        if all(chance is None for chance in chances):
            return None
        per_seat = [
            jnp.full(len(seats), 0.0 if c is None else c)
            for c, seats in zip(chances, self.lineup.learners, strict=True)
        ]
        return merge_seats(per_seat, self.lineup.learners)

    def _appraise(self, blocks: Any, playing: list[Weights], state: OnPolicyState, steps: Steps) -> Appraisal:
        """The seats of `blocks`, each valued by the critic of whoever played it."""

        def appraise(block: Block, weights: Weights, memory: Any, steps: Steps) -> Appraisal:
            def next_probs(times: slice) -> Array:
                memories = steps.memories[self.lineup.blocks.index(block)]
                probs = jax.vmap(jax.vmap(lambda *step: self._agent(block, weights)(*step)[0].probs))
                return probs(*take((memories, steps.after), times))

            return self.critic.appraise(weights.critic, take(memory, 0), steps, block.seats, next_probs)

        results = []
        for block, weights in zip(blocks, playing, strict=True):
            memory = repeat(take_seats(state.critic_memory, block.seats, axis=1), 1)
            if any(block.past):
                results.append(per_version(partial(appraise, block), weights, memory, steps, axis=1))
            else:
                results.append(appraise(block, weights, memory, steps))
        return merge_seats(results, [block.seats for block in blocks], axis=2)

    def _learn(
        self, index: int, state: OnPolicyState, steps: Steps, appraisal: Appraisal, key: Array
    ) -> tuple[Weights, Learner, Metrics]:
        weights, learner = state.weights[index], state.learners[index]
        trained = self.lineup.trained_blocks(index)
        seats = sum((self.lineup.blocks[block].seats for block in trained), ())
        experience = self._experience(steps, appraisal)
        samples, carry = self._samples(index, seats, state, steps, experience)

        memories = [state.games.memories[block] for block in trained]
        memory = Weights(
            actor=None if weights.actor is None else jax.tree.map(lambda *parts: jnp.concatenate(parts, 1), *memories),
            critic=take_seats(state.critic_memory, seats, axis=1),
        )
        update = Update(self.policy, self.critic, self._coefficients(state.updates), self.epochs, self.minibatches)
        weights, optimisers, losses = update(weights, learner.optimisers, samples, memory, key)
        target = learner.target_critic and optax.incremental_update(
            weights.critic, learner.target_critic, self.critic.target_rate
        )
        return weights, Learner(optimisers, target, carry), losses

    def _experience(self, steps: Steps, appraisal: Appraisal) -> Experience:
        return Experience(
            reward=self.reward_scale * steps.after.reward,
            value=appraisal.value,
            next_value=appraisal.next_value,
            terminated=steps.after.terminated,
            truncated=steps.after.truncated,
            t=steps.t,
            gamma=self.gamma,
            gae_lambda=self.gae_lambda,
            log_prob=steps.move.log_prob,
            action=steps.move.action,
            active=steps.before.active,
            action_values=appraisal.action_values,
        )

    def _samples(
        self, index: int, seats: tuple[int, ...], state: OnPolicyState, steps: Steps, experience: Experience
    ) -> tuple[Samples, Any]:
        learner, baseline_inputs = state.learners[index], None
        returns = take_seats(experience.returns(), seats, axis=2)
        if learner.target_critic:
            returns = self._target_returns(index, seats, state, steps, experience)
        if self.critic.sees_actions:
            inputs = self.critic.baseline_inputs(self.env, steps.before, steps.move.action)
            shifts = [
                self.critic.baseline_shift(weights.critic, take_seats(inputs, held, axis=2))
                for weights, held in zip(state.weights, self.lineup.learners, strict=True)
            ]
            experience = experience._replace(value=experience.value + merge_seats(shifts, self.lineup.learners, axis=2))
            baseline_inputs = inputs
        advantage, carry = self.advantage(experience, learner.advantage_carry)
        if jnp.shape(advantage) != experience.reward.shape:
            raise ConfigError(
                f"must return the shape {experience.reward.shape}, got {jnp.shape(advantage)}.", "advantage"
            )
        per_seat = {
            "obs": steps.before.obs,
            "action_mask": steps.before.action_mask,
            "critic_inputs": self.critic.inputs(steps.before),
            "baseline_inputs": baseline_inputs,
            "action": steps.move.action,
            "log_prob": steps.move.log_prob,
            "advantage": advantage,
            "current": repeat(self.lineup.current(self.num_envs), self.rollout_steps),
            "active": steps.before.active,
        }
        return Samples(first=steps.first, target=returns, **take_seats(per_seat, seats, axis=2)), carry

    def _target_returns(
        self, index: int, seats: tuple[int, ...], state: OnPolicyState, steps: Steps, experience: Experience
    ) -> Array:
        """The returns of `seats` under the target critic, which starts each rollout from the critic's memory."""
        target = state.weights[index]._replace(critic=state.learners[index].target_critic)
        blocks = [self.lineup.blocks[block] for block in self.lineup.trained_blocks(index)]
        playing = [repeat(target, len(block.past)) if any(block.past) else target for block in blocks]
        next_value = self._appraise(blocks, playing, state, steps).next_value
        in_order = sorted(seats)
        returns = experience._replace(
            reward=take_seats(experience.reward, in_order, axis=2), next_value=next_value
        ).returns()
        return take_seats(returns, [in_order.index(seat) for seat in seats], axis=2)

    def _coefficients(self, updates: Array) -> Coefficients:
        lr: Any = 1.0
        entropy: Any = 1.0
        if self.anneal:
            lr, entropy = (
                cosine_decay(updates, self.anneal.updates, end) for end in (self.anneal.lr, self.anneal.entropy)
            )
        return Coefficients(self.lr * lr, self.critic_lr * lr, self.entropy * entropy, self.clip, self.max_grad_norm)
