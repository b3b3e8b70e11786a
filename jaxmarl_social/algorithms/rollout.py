"""The one rollout: agents play a batch of games, which restart as they end."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Agent, Move, initial_memories, sample_move
from jaxmarl_social.core.arrays import merge_seats, select, take, take_seats
from jaxmarl_social.core.metrics import Metrics, pooled, rate
from jaxmarl_social.envs.base import Env, TimeStep, auto_reset


class Population(NamedTuple):
    """Versions of one agent, stacked along the leading axis of its parameters. Each plays an equal run of the games."""

    agent: Agent


Player = Agent | Population


class Games(NamedTuple):
    """Games in progress. Every array has a leading axis of games."""

    state: Any
    timestep: TimeStep  # the one to act on next
    memories: tuple  # one for each player
    t: Array  # steps taken in the current episode


class Steps(NamedTuple):
    """What happened, with the leading axes `[time, games]`. What a learner does not read is never stored."""

    before: TimeStep  # what the players acted on
    move: Move
    after: TimeStep  # the rewards, the end flags and the true next observation, also at an episode's end
    t: Array  # steps taken in the episode before this one
    memories: tuple  # each player's memory after acting, before any reset

    @property
    def first(self) -> Array:
        return self.t == 0


def per_version(function: Callable[..., Any], versions: Any, *batches: Any, axis: int = 0) -> Any:
    """`function(version, *batches)`, each of the stacked `versions` on its own run of the games along `axis`."""
    count = len(jax.tree.leaves(versions)[0])
    split = jax.tree.map(lambda x: x.reshape(*x.shape[:axis], count, -1, *x.shape[axis + 1 :]), batches)
    results = jax.vmap(function, in_axes=(0, *[axis] * len(batches)), out_axes=axis)(versions, *split)
    return jax.tree.map(lambda x: x.reshape(*x.shape[:axis], -1, *x.shape[axis + 2 :]), results)


def start_games(env: Env, players: Sequence[Player], key: Array, num_envs: int) -> Games:
    reset_key, memory_key = jax.random.split(key)
    state, timestep = jax.vmap(env.reset)(jax.random.split(reset_key, num_envs))
    return Games(state, timestep, _fresh_memories(players, memory_key, num_envs), jnp.zeros(num_envs, jnp.int32))


def collect(
    env: Env, players: Sequence[Player], games: Games, key: Array, length: int, random_actions: Array | None = None
) -> tuple[Games, Steps]:
    """Play `length` steps of every game. `players` cover each seat once, and forget everything at an episode's end.

    `random_actions`, `[seats]`, is each seat's chance of a uniformly random legal action in place of its own.
    Log-probabilities are differentiable in the players' parameters.
    """
    num_envs = len(games.t)

    def step_env(key: Array, state: Any, actions: Array) -> tuple[Any, TimeStep, TimeStep]:
        return auto_reset(env, key, state, actions, "games")

    def step(games: Games, key: Array) -> tuple[Games, Steps]:
        move_key, env_key, memory_key = jax.random.split(key, 3)
        move, memories = _moves(env, players, games, move_key, random_actions)
        env_keys = jax.random.split(env_key, num_envs)
        state, after, upcoming = jax.vmap(step_env, axis_name="games")(env_keys, games.state, move.action)
        cleared = select(after.done, _fresh_memories(players, memory_key, num_envs), memories)
        following = Games(state, upcoming, cleared, jnp.where(after.done, 0, games.t + 1))
        return following, Steps(games.timestep, move, after, games.t, memories)

    return jax.lax.scan(step, games, jax.random.split(key, length))


def play_metrics(steps: Steps) -> Metrics:
    """The game's own metrics, each seat's raw reward per step, and the length of episodes."""
    after = steps.after
    own = {"reward": rate(after.raw_reward), "episode_length": rate(after.done * (steps.t + 1), after.done)}
    return pooled(own | after.metrics, axes=2)


def _fresh_memories(players: Sequence[Player], key: Array, num_envs: int) -> tuple:
    agents = [take(player.agent, 0) if isinstance(player, Population) else player for player in players]
    return jax.vmap(lambda key: initial_memories(agents, key))(jax.random.split(key, num_envs))


def _moves(env: Env, players: Sequence[Player], games: Games, key: Array, random_actions: Array | None) -> Any:
    def decide(agent: Agent, memory: Any, timestep: TimeStep, key: Array) -> tuple[Move, Any]:
        dist, memory = agent(memory, timestep)
        if random_actions is None:
            return sample_move(dist, key), memory
        sample_key, random_key, chance_key = jax.random.split(key, 3)
        move, seats = sample_move(dist, sample_key), (len(agent.seats),)
        mask, chance = take_seats((timestep.action_mask, random_actions), agent.seats)
        explores = jax.random.uniform(chance_key, seats) < chance
        action = select(explores, env.action_space.sample(random_key, seats, mask), move.action)
        return move._replace(action=action, log_prob=dist.log_prob(action)), memory

    in_every_game = jax.vmap(decide, in_axes=(None, 0, 0, 0))
    keys = jax.random.split(key, (len(players), len(games.t)))
    results, seats = [], []
    for player, memory, own_keys in zip(players, games.memories, keys, strict=True):
        if isinstance(player, Population):
            results.append(per_version(in_every_game, player.agent, memory, games.timestep, own_keys))
            seats.append(player.agent.seats)
        else:
            results.append(in_every_game(player, memory, games.timestep, own_keys))
            seats.append(player.seats)
    return merge_seats([move for move, _ in results], seats, axis=1), tuple(memory for _, memory in results)
