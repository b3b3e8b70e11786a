"""The one rollout: agents play a batch of games, which restart as they end."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxmarl_social.agents.base import Agent, Move, Policy, SamplingNoise, play, with_payments
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import joined_axes, merge_seats, repeat, select, split_axis, take, take_seats
from jaxmarl_social.core.metrics import Metrics, pooled, rate
from jaxmarl_social.core.xla.backend import scan
from jaxmarl_social.core.xla.fusion import barrier
from jaxmarl_social.core.xla.games_axis import by_share, replicated, sharing_devices, split_games, summed_shares
from jaxmarl_social.envs.base import PAUSED, Env, TimeStep
from jaxmarl_social.envs.resetting import auto_reset
from jaxmarl_social.learners.parts.step_count import marked_as_played

T = TypeVar("T")


class Population(struct.PyTreeNode):
    """Versions of one agent, stacked along the leading axis of its parameters. Each plays an equal group of the games.

    The groups in `lingering` have one more version each, stacked after the others. It finishes the episodes that were
    running when the versions were drawn, `age` steps before this rollout.
    """

    agent: Agent
    age: Array | int = 0
    lingering: tuple[int, ...] = struct.field(pytree_node=False, default=())

    @property
    def seats(self) -> tuple[int, ...]:
        return self.agent.seats

    @property
    def policy(self) -> Policy:
        return self.agent.policy

    def each(self, function: Callable[..., T], versions: Any, t: Array, step: Any, *batches: Any) -> T:
        """`function(version, *batches)`, each of `versions` on its own games.

        `t`, `[..., games]`, has the leading axes of `batches`. It counts an episode's steps, and `step` the rollout's.
        """
        axis, groups = t.ndim - 1, range(len(jax.tree.leaves(versions)[0]) - len(self.lingering))
        # Unless each device's games are whole groups, all devices get all of them.
        placed = replicated if self.lingering or len(groups) % sharing_devices() else lambda tree: tree
        batches = placed(batches)
        split = jax.tree.map(lambda x: x.reshape(*x.shape[:axis], len(groups), -1, *x.shape[axis + 1 :]), batches)
        split = placed(take_seats(split, [*groups, *self.lingering], axis))
        each_group = jax.vmap(function, in_axes=(0, *[axis] * len(batches)), out_axes=axis)
        # Leading axes put the versions' groups on the same axis as the batches'.
        results = by_share(
            lambda _, stacked, *split: each_group(take(stacked, (0,) * axis), *split),
            None,
            repeat(versions, *[1] * axis),
            *split,
            axis=axis,
        )

        def of(rows: Sequence[int]) -> T:
            chosen = placed(take_seats(placed(results), rows, axis))
            return placed(jax.tree.map(lambda x: x.reshape(*x.shape[:axis], -1, *x.shape[axis + 2 :]), chosen))

        earlier = [len(groups) + self.lingering.index(group) if group in self.lingering else group for group in groups]
        return select(t > self.age + step, of(earlier), of(groups)) if self.lingering else of(groups)


Player = Agent | Population


class Games(NamedTuple):
    """Games in progress. Every array has a leading axis of games.

    Attributes:
        state: The state of each game.
        timestep: The timestep to act on next.
        memories: The memory of each player.
        t: The number of steps taken in the current episode.
        pauses: In how many of those steps a mechanism held the game still, or None if the game has no pauses.
    """

    state: Any
    timestep: TimeStep  # the one to act on next
    memories: tuple  # one for each player
    t: Array  # steps taken in the current episode
    pauses: Any = None


class Steps(NamedTuple):
    """A rollout of all seats, with the axes `[time, games, seats, ...]`. What no learner reads is never stored.

    Episodes end and begin inside a rollout, and continue into the next one. If seats take turns, a waiting seat still
    has an action, which the game ignores. Train the policy only where `before.active` is true. Keep every step's
    reward, because a seat is often paid while it waits.

    Attributes:
        before: The `TimeStep` that the players acted on, with `obs`, `action_mask` and `active`.
        move: What was played. It has the `action`, its `log_prob` under the player's policy, and the `probs` of all
            actions. `probs` is None for multi-part and continuous actions.
        after: The `TimeStep` that followed, with `reward` and the true next `obs`, also at an episode's end. Its
            `terminated`, `truncated` and `done` are `[time, games]`.
        t: The number of earlier steps in the episode, `[time, games]`.
        explored: Whether a random action replaced the policy's action.
        memories: Each player's memory after acting, before any reset.
        features: The features that each player's network computed from `before`, or None.
        current: Whether the seat's learner played the step, and not a snapshot. It is set for a learner's `update`.
        payments: What each seat paid each other, `[time, games, payer, recipient]`, or None if no player pays.
            `after.reward` includes what a seat received.
        pauses: The number of steps of the episode, up to and with this one, in which a mechanism held the game still,
            `[time, games]`. It is None if the game has no pauses.
        players: The agents that played, in the order of `memories`, without a time axis. Snapshots come as one player,
            whose `agent` has stacked params.
        start_memories: Each player's memory before the first step.
    """

    before: TimeStep  # what the players acted on
    move: Move
    after: TimeStep  # the rewards, the end flags and the true next observation, also at an episode's end
    t: Array  # [time, games], steps taken in the episode before this one
    explored: Array  # whether a random action replaced the policy's own
    memories: tuple  # each player's memory after acting, before any reset
    features: tuple  # what each player's network made of `before`; None if it has none
    current: Any = None  # whether the seat's learner played it, and not a snapshot; set for a learner's `update`
    payments: Any = None  # [time, games, payer, recipient], which `after.reward` includes; None if no player pays
    pauses: Any = None
    # These two have no time axis.
    players: tuple = ()  # the agents that played, in the order of `memories`
    start_memories: tuple = ()  # theirs before the first step

    @property
    def first(self) -> Array:
        """Whether a step is the first of its episode, `[time, games]`."""
        return self.t == 0


def start_games(env: Env, players: Sequence[Player], key: Array, num_envs: int) -> Games:
    """Starts `num_envs` games for `collect`. `players` are agents that cover each seat once."""
    reset_keys, memory_keys = random.split(key, (2, num_envs))
    state, timestep = by_share(lambda env, keys: jax.vmap(env.reset)(keys), env, reset_keys)
    pauses = jnp.zeros(num_envs, jnp.int32) if PAUSED in timestep.metrics else None
    return Games(state, timestep, _fresh_memories(players, memory_keys), jnp.zeros(num_envs, jnp.int32), pauses)


def restarted(env: Env, players: Sequence[Player], games: Any, key: Array) -> Games:
    """With a new episode in each game that is in the middle of one."""
    fresh = start_games(env, players, key, len(games.t))
    memories = tuple(map(_next_episode, players, games.memories, fresh.memories))
    return select(games.t == 0, games, fresh._replace(memories=memories))


def collect(
    env: Env, players: Sequence[Player], games: Games, key: Array, length: int, random_actions: Array | None = None
) -> tuple[Games, Steps]:
    """Play `length` steps of every game. `players` cover each seat once.

    `random_actions`, `[seats]` or `[games, seats]`, is the probability of a uniformly random legal action in a seat.
    Log-probabilities are differentiable in the players' parameters.
    """

    def step(games: Games, inputs: tuple[Array, Array]) -> tuple[Games, Steps]:
        index, keys = inputs[0], barrier(inputs[1])
        env_keys, memory_keys = random.counted(keys[:2], len(games.t))
        noise = _sampling_noise(env, games.timestep, random_actions, *keys[2:])
        move, memories, features = _moves(players, games, noise, index)
        state, after, upcoming = by_share(_step_games, env, env_keys, games.state, move.action)
        renewed = tuple(map(_next_episode, players, memories, _fresh_memories(players, memory_keys)))
        following = Games(state, upcoming, select(after.done, renewed, memories), jnp.where(after.done, 0, games.t + 1))
        explored = jnp.zeros_like(games.timestep.active) if noise.explores is None else noise.explores
        played = Steps(games.timestep, move, after, games.t, explored, memories, features)
        if games.pauses is not None:
            played = played._replace(pauses=games.pauses + (after.game_steps == 0))
            following = following._replace(pauses=jnp.where(after.done, 0, played.pauses))
        if any(player.policy.pays for player in players):
            payments = _payments(players, played, index)
            played = played._replace(after=with_payments(after, payments), payments=payments)
        return split_games((following, played))

    if random_actions is not None:
        random_actions = barrier(jnp.broadcast_to(random_actions, games.timestep.active.shape).ravel())
    keys = random.split(key, (length + 1, 5))
    # A population may have drawn since the memories of the episodes that begin now were made.
    fresh = zip(
        players, _fresh_memories(players, random.counted(keys[-1, 0], len(games.t))), games.memories, strict=True
    )
    memories = tuple(
        select(games.t == 0, new, old) if isinstance(player, Population) else old for player, new, old in fresh
    )
    following, steps = scan(step, split_games(games._replace(memories=memories)), (jnp.arange(length), keys[:-1]))
    after = steps.after._replace(reward=marked_as_played(steps.after.reward))
    return following, steps._replace(after=after, players=tuple(players), start_memories=memories)


def play_metrics(steps: Steps) -> Metrics:
    """The game's own metrics, each seat's raw reward per step, and the length of episodes."""
    after = steps.after
    reward = rate(after.raw_reward, jnp.broadcast_to(after.game_steps, after.done.shape)[..., None])
    length = steps.t + 1 if steps.pauses is None else steps.t + 1 - steps.pauses
    rates = {"reward": reward, "episode_length": rate(after.done * length, after.done)}
    return summed_shares(lambda _, metrics: pooled(metrics, axes=2), None, rates | after.metrics, axis=1)


def _step_games(env: Env, keys: Array, states: Any, actions: Array) -> tuple[Any, TimeStep, TimeStep]:
    return jax.vmap(partial(auto_reset, env))(keys, states, actions)


def _sampling_noise(env: Env, timestep: TimeStep, random_actions: Array | None, *keys: Array) -> SamplingNoise:
    (move_key, explore_key, action_key), shape = keys, timestep.active.shape
    rows = math.prod(shape)
    noise = SamplingNoise(random.counted(move_key, rows))
    if random_actions is not None:
        explores = random.uniform(explore_key, (rows,)) < random_actions
        actions = env.action_space.sample(action_key, (rows,), barrier(joined_axes(timestep.action_mask)))
        noise = SamplingNoise(noise.keys, *barrier((explores, actions)))
    return split_axis(noise, shape)


def _fresh_memories(players: Sequence[Player], keys: Array) -> tuple:
    """For every game. A version of a population starts from its own."""

    def of(agent: Agent, keys: Array) -> Any:
        return jax.vmap(agent.initial_memory)(keys)

    player_keys = jax.vmap(lambda key: random.split(key, len(players)), out_axes=1)(keys)
    return tuple(
        player.each(of, player.agent, jnp.zeros(len(keys)), 0, game_keys)
        if isinstance(player, Population)
        else of(player, game_keys)
        for player, game_keys in zip(players, player_keys, strict=True)
    )


def _next_episode(player: Player, memory: Any, fresh: Any) -> Any:
    """The next episode may have another version, which must not inherit this one's memory."""
    if isinstance(player, Population) or not jax.tree.leaves(fresh):
        return fresh
    return jax.vmap(player.policy.next_episode)(memory, fresh)


def _moves(players: Sequence[Player], games: Games, noise: SamplingNoise, step: Array) -> tuple[Move, tuple, tuple]:
    results = [
        player.each(play, player.agent, games.t, step, memory, games.timestep, noise)
        if isinstance(player, Population)
        else play(player, memory, games.timestep, noise)
        for player, memory in zip(players, games.memories, strict=True)
    ]
    moves, memories, features = zip(*results, strict=True)
    return merge_seats(moves, [player.seats for player in players], axis=1), memories, features


def _payments(players: Sequence[Player], played: Steps, step: Array) -> Array:
    """`[games, payer, recipient]`, for one step."""
    rows = [
        player.each(Agent.payments, player.agent, played.t, step, memory, played.before, played.move.action)
        if isinstance(player, Population)
        else player.payments(memory, played.before, played.move.action)
        for player, memory in zip(players, played.memories, strict=True)
    ]
    return merge_seats(rows, [player.seats for player in players], axis=1)
