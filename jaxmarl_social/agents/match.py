"""Playing whole episodes to measure them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Agent, Move, SamplingNoise, initial_memories, play, with_payments
from jaxmarl_social.agents.bystander import fitted
from jaxmarl_social.agents.mediator import brought_by, mediated
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import merge_seats, repeat, select, take
from jaxmarl_social.core.metrics import Metrics, added, pooled, rate
from jaxmarl_social.core.xla.backend import loop
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.transfers import NET_TRANSFER

T = TypeVar("T")
Measure = Callable[[TimeStep, Move, TimeStep], Metrics]
NET_RETURN, SQUARED_RETURN = "net_return", "squared_return"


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


class _Carry(NamedTuple):
    running: Array
    batch: Episode
    t: Array
    played: Played


class Match(NamedTuple):
    """`agents`, which cover each seat once, playing `env`."""

    env: Env
    agents: Sequence[Agent]
    visitor: Visitor | None = None

    def start(self, key: Array) -> Episode:
        if not jax.dtypes.issubdtype(key.dtype, jax.dtypes.prng_key):  # Every step makes typed keys.
            key = jax.random.wrap_key_data(key)
        key, reset_key, memory_key = random.split(key, 3)
        state, timestep = self.env.reset(reset_key)
        if self._has_payer:  # Every timestep of an episode has the same metrics.
            timestep = with_payments(timestep, jnp.zeros((self.env.num_agents,) * 2, jnp.float32))
        return Episode(state, timestep, initial_memories(self._players, memory_key), key)

    def advance(self, episode: Episode) -> tuple[Episode, Move]:
        """One step. It does not restart or stop an episode that is over."""
        return take(self._advance_all(repeat(episode, 1)), 0)

    def play(self, key: Array, episodes: int, measure: Measure | None = None) -> Metrics:
        """Pooled over `episodes` fresh episodes: each seat's raw `reward` per step and `return` per episode,
        `episode_length`, the game's metrics, and those of `measure(before, move, after)`."""
        return pooled(self.play_each(random.split(key, episodes), measure).metrics)

    def play_each(
        self, keys: Array, measure: Measure | None = None, record: int = 0, axis_name: str | None = None
    ) -> Played:
        """One episode for each of `keys`, with the metrics of `play` and the frames of its first `record` steps.

        Under `jax.vmap(..., axis_name=name)`, pass the name: the matches then share one loop, with no masking.
        """

        @jax.jit
        def step(batch: Episode, running: Array) -> tuple[Episode, Played]:
            following, move = self._advance_all(batch)
            before, after = batch.timestep, following.timestep
            metrics = jax.vmap(partial(_step_metrics, measure))(before, move, after)
            frame = Frame(before.obs, before.active, move.action, move.log_prob, after) if record else None
            return following, Played(jax.tree.map(lambda part: select(running, part, 0.0), metrics), frame)

        def add_step(carry: _Carry) -> _Carry:
            running, batch, t, played = carry
            batch, (metrics, frame) = step(batch, running)
            frames = jax.tree.map(lambda buffer, x: buffer.at[:, t].set(x, mode="drop"), played.frames, frame)
            return _Carry(running & ~batch.timestep.done, batch, t + 1, Played(added(played.metrics, metrics), frames))

        def any_running(carry: _Carry) -> Array:
            return carry.running.any() if axis_name is None else jax.lax.psum(carry.running.sum(), axis_name) > 0

        batch, running = jax.vmap(self.start)(keys), jnp.ones(len(keys), bool)
        metrics, frame = jax.eval_shape(step, batch, running)[1]
        blank = Played(
            jax.tree.map(jnp.zeros_like, metrics),
            jax.tree.map(lambda x: jnp.zeros((len(keys), record, *x.shape[1:]), x.dtype), frame),
        )
        start = _Carry(running, batch, jnp.int32(0), blank)
        return loop(any_running, add_step, start, self.env.longest_episode).played

    def _advance_all(self, batch: Episode) -> tuple[Episode, Move]:
        seats, timestep = self.env.num_agents, batch.timestep
        keys = random.counted(batch.key, seats * (2 if self.visitor else 1) + 2)
        if self.visitor and (links := timestep.obs.links) is not None:
            # Both play every seat, and neither may hear the seats that are the other's.
            apart = self.visitor.seats[:, None] != self.visitor.seats[None]
            timestep = timestep._replace(obs=timestep.obs._replace(links=links & ~apart[None]))
        noise = [SamplingNoise(keys[:, :seats])] * len(self.agents)
        if self.visitor:  # It gets separate keys, since a policy may draw for all its seats from the first one's key.
            noise.append(SamplingNoise(keys[:, seats:-2]))
        answers = map(play, self._players, batch.memories, [timestep] * len(noise), noise)
        moves, memories, _ = zip(*answers, strict=True)
        move = self._by_seat(moves)
        env = mediated(self.env, brought_by(self._players))
        state, after = jax.vmap(env.step)(keys[:, -2], batch.state, move.action)
        if self._has_payer:
            players = zip(self._players, memories, strict=True)
            rows = [agent.payments(memory, timestep, move.action) for agent, memory in players]
            after = with_payments(after, self._by_seat(rows))
        return Episode(state, after, memories, keys[:, -1]), move

    def _by_seat(self, parts: Sequence[T]) -> T:
        """`[games, seats, ...]`, from each player's `[games, its seats, ...]`."""
        merged = merge_seats(parts[: len(self.agents)], [agent.seats for agent in self.agents], axis=1)
        return select(self.visitor.seats[None], parts[-1], merged) if self.visitor else merged

    @property
    def _has_payer(self) -> bool:
        return any(agent.policy.pays for agent in self._players)

    @property
    def _players(self) -> list[Agent]:
        agents = [*self.agents, self.visitor.agent] if self.visitor else self.agents
        return [fitted(agent, self.env) for agent in agents]


def with_net_return(metrics: Metrics) -> Metrics:
    """Adds the return after transfers and payments, which a responder maximises, to the metrics of single episodes.

    It also adds the square, so that a standard error survives their pooling.
    """
    total, episodes = metrics["return"]
    if NET_TRANSFER in metrics:
        total = total + metrics[NET_TRANSFER].total
    return metrics | {NET_RETURN: rate(total, episodes), SQUARED_RETURN: rate(total**2, episodes)}


def _step_metrics(measure: Measure | None, before: TimeStep, move: Move, after: TimeStep) -> Metrics:
    return {
        "reward": rate(after.raw_reward, after.game_steps),
        "return": rate(after.raw_reward, after.done),
        "episode_length": rate(after.game_steps, after.done),
        **after.metrics,
        **(measure(before, move, after) if measure else {}),
    }
