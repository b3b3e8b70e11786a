"""Playing whole episodes to measure them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Agent, Move, initial_memories, sample_move
from jaxmarl_social.core.arrays import merge_seats, select
from jaxmarl_social.core.metrics import Metrics, added, pooled, rate
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.observation import Observation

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


class Frame(NamedTuple):
    """One recorded step: what the seats saw, what they did, and what came of it."""

    obs: Observation
    active: Array
    action: Array
    log_prob: Array
    after: TimeStep


class Played(NamedTuple):
    """Arrays with a leading axis of episodes."""

    metrics: Metrics  # summed over each episode's steps
    frames: Frame | None  # [episodes, recorded steps, ...]; what follows an episode's end means nothing


class Match(NamedTuple):
    """`agents`, which cover each seat once, playing `env`."""

    env: Env
    agents: Sequence[Agent]
    visitor: Visitor | None = None

    def start(self, key: Array) -> Episode:
        key, reset_key, memory_key = jax.random.split(key, 3)
        return Episode(*self.env.reset(reset_key), initial_memories(self._players, memory_key), key)

    def advance(self, episode: Episode) -> tuple[Episode, Move]:
        """One step. It does not restart or stop an episode that is over."""
        step_key, *move_keys, key = _next_keys(episode.key, len(self._players) + 2)
        timestep = episode.timestep
        if self.visitor and (links := timestep.obs.links) is not None:
            # Both play every seat, and neither may hear the seats that are the other's.
            apart = self.visitor.seats[:, None] != self.visitor.seats
            timestep = timestep._replace(obs=timestep.obs._replace(links=links & ~apart))
        answers = [agent(own, timestep) for agent, own in zip(self._players, episode.memories, strict=True)]
        moves = [sample_move(dist, own) for (dist, _), own in zip(answers, move_keys, strict=True)]
        move = merge_seats(moves[: len(self.agents)], [agent.seats for agent in self.agents])
        if self.visitor:
            move = select(self.visitor.seats, moves[-1], move)
        memories = tuple(memory for _, memory in answers)
        return Episode(*self.env.step(step_key, episode.state, move.action), memories, key), move

    def play(self, key: Array, episodes: int, measure: Measure | None = None) -> Metrics:
        """Pooled over `episodes` fresh episodes: each seat's raw `reward` per step and `return` per episode,
        `episode_length`, the game's own metrics, and those of `measure(before, move, after)`."""
        return pooled(self.play_each(jax.random.split(key, episodes), measure).metrics)

    def play_each(
        self, keys: Array, measure: Measure | None = None, record: int = 0, axis_name: str | None = None
    ) -> Played:
        """One episode for each of `keys`, with the metrics of `play` and the frames of its first `record` steps.

        Under `jax.vmap(..., axis_name=name)`, pass the name: the matches then share one loop, with no masking.
        """

        def step(episode: Episode, running: Array) -> tuple[Episode, Played]:
            following, move = self.advance(episode)
            before, after = episode.timestep, following.timestep
            metrics = {
                "reward": rate(after.raw_reward),
                "return": rate(after.raw_reward, after.done),
                "episode_length": rate(1.0, after.done),
                **after.metrics,
                **(measure(before, move, after) if measure else {}),
            }
            frame = Frame(before.obs, before.active, move.action, move.log_prob, after) if record else None
            return following, Played(jax.tree.map(lambda part: jnp.where(running, part, 0.0), metrics), frame)

        def step_all(carry: tuple[Array, Episode, Array, Played]) -> tuple[Array, Episode, Array, Played]:
            running, batch, t, played = carry
            batch, (metrics, frame) = steps(batch, running)
            frames = jax.tree.map(lambda tape, x: tape.at[:, t].set(x, mode="drop"), played.frames, frame)
            return running & ~batch.timestep.done, batch, t + 1, Played(added(played.metrics, metrics), frames)

        def any_running(carry: tuple[Array, Episode, Array, Played]) -> Array:
            return carry[0].any() if axis_name is None else jax.lax.psum(carry[0].sum(), axis_name) > 0

        steps = jax.jit(jax.vmap(step))
        batch, running = jax.vmap(self.start)(keys), jnp.ones(len(keys), bool)
        metrics, frame = jax.eval_shape(steps, batch, running)[1]
        blank = Played(
            jax.tree.map(jnp.zeros_like, metrics),
            jax.tree.map(lambda x: jnp.zeros((len(keys), record, *x.shape[1:]), x.dtype), frame),
        )
        return jax.lax.while_loop(any_running, step_all, (running, batch, jnp.int32(0), blank))[-1]

    @property
    def _players(self) -> list[Agent]:
        return [*self.agents, self.visitor.agent] if self.visitor else list(self.agents)


def _next_keys(key: Array, count: int) -> list[Array]:
    """`key` and those that follow it, by counting. Splitting would take half of a small game's time.

    JAX's generators are block ciphers, so any distinct keys give independent streams, however alike they look.
    """
    words, generator = jax.random.key_data(key), jax.random.key_impl(key)
    one = (jnp.arange(len(words)) == 0).astype(words.dtype)
    return [jax.random.wrap_key_data(words + n * one, impl=generator) for n in range(count)]
