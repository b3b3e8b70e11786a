"""Playing whole episodes to measure them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Agent, Move, act, initial_memories
from jaxmarl_social.core.arrays import select
from jaxmarl_social.core.metrics import Metrics, added, pooled, rate
from jaxmarl_social.envs.base import Env, TimeStep

Measure = Callable[[TimeStep, Move, TimeStep], Metrics]


class Visitor(NamedTuple):
    """An agent for every seat that takes over some of them. Which ones is data, so all seatings share a program."""

    agent: Agent
    seats: Array  # bool [seats]


class Episode(NamedTuple):
    """One episode in progress."""

    state: Any
    timestep: TimeStep
    memories: tuple
    key: Array


class Match(NamedTuple):
    """`agents`, which cover each seat once, playing `env`."""

    env: Env
    agents: Sequence[Agent]
    visitor: Visitor | None = None

    def start(self, key: Array) -> Episode:
        key, reset_key, memory_key, visitor_key = jax.random.split(key, 4)
        visiting = self.visitor and initial_memories([self.visitor.agent], visitor_key)
        return Episode(*self.env.reset(reset_key), (initial_memories(self.agents, memory_key), visiting), key)

    def advance(self, episode: Episode) -> tuple[Episode, Move]:
        """One step. It does not restart or stop an episode that is over."""
        key, move_key, visitor_key, step_key = jax.random.split(episode.key, 4)
        memories, visiting = episode.memories
        move, memories = act(self.agents, memories, episode.timestep, move_key)
        if self.visitor:
            visitor_move, visiting = act([self.visitor.agent], visiting, episode.timestep, visitor_key)
            move = select(self.visitor.seats, visitor_move, move)
        return Episode(*self.env.step(step_key, episode.state, move.action), (memories, visiting), key), move

    def play(self, key: Array, episodes: int, measure: Measure | None = None) -> Metrics:
        """Pooled over `episodes` fresh episodes: each seat's raw `reward` per step and `return` per episode,
        `episode_length`, the game's own metrics, and those of `measure(before, move, after)`."""

        def step(episode: Episode, running: Array) -> tuple[Episode, Metrics]:
            following, move = self.advance(episode)
            after = following.timestep
            metrics = {
                "reward": rate(after.raw_reward),
                "return": rate(after.raw_reward, after.done),
                "episode_length": rate(1.0, after.done),
                **after.metrics,
                **(measure(episode.timestep, move, after) if measure else {}),
            }
            return following, jax.tree.map(lambda part: jnp.where(running, part, 0.0), metrics)

        def step_all(carry: tuple[Episode, Array, Metrics]) -> tuple[Episode, Array, Metrics]:
            batch, running, totals = carry
            batch, metrics = steps(batch, running)
            return batch, running & ~batch.timestep.done, added(totals, metrics)

        steps = jax.jit(jax.vmap(step))
        batch, running = jax.vmap(self.start)(jax.random.split(key, episodes)), jnp.ones(episodes, bool)
        totals = jax.tree.map(jnp.zeros_like, jax.eval_shape(steps, batch, running)[1])
        return pooled(jax.lax.while_loop(lambda carry: carry[1].any(), step_all, (batch, running, totals))[2])
