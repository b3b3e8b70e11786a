"""The one rollout: agents play a batch of games, which restart as they end."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Agent, Move, initial_memories, sample_move
from jaxmarl_social.core.arrays import merge_seats, select, take, take_seats
from jaxmarl_social.core.metrics import Metrics, pooled, rate
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.resetting import auto_reset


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
    reset_keys, memory_keys = jax.random.split(key, (2, num_envs))
    state, timestep = jax.vmap(env.reset)(reset_keys)
    return Games(state, timestep, _fresh_memories(players, memory_keys), jnp.zeros(num_envs, jnp.int32))


def collect(
    env: Env, players: Sequence[Player], games: Games, key: Array, length: int, random_actions: Array | None = None
) -> tuple[Games, Steps]:
    """Play `length` steps of every game. `players` cover each seat once, and forget everything at an episode's end.

    `random_actions`, `[seats]`, is each seat's chance of a uniformly random legal action in place of its own.
    Log-probabilities are differentiable in the players' parameters.
    """

    def step_env(key: Array, state: Any, actions: Array) -> tuple[Any, TimeStep, TimeStep]:
        return auto_reset(env, key, state, actions, "games")

    def step(games: Games, chance: _Chance) -> tuple[Games, Steps]:
        move, memories = _moves(env, players, games, chance)
        state, after, upcoming = jax.vmap(step_env, axis_name="games")(chance.env, games.state, move.action)
        cleared = select(after.done, _fresh_memories(players, chance.memory), memories)
        following = Games(state, upcoming, cleared, jnp.where(after.done, 0, games.t + 1))
        return following, Steps(games.timestep, move, after, games.t, memories)

    # Split before the scan: inside it, each split would cost as much as a small game's step.
    shape = (length, len(games.t))
    explore_key, random_key, *keys = jax.random.split(key, 4 + len(players))
    random_keys = jax.random.split(random_key, length)
    env_keys, memory_keys, *move_keys = (jax.random.split(key, shape) for key in keys)
    explores = (
        None if random_actions is None else jax.random.bernoulli(explore_key, random_actions, (*shape, env.num_agents))
    )
    return jax.lax.scan(step, games, _Chance(env_keys, memory_keys, move_keys, explores, random_keys))


def play_metrics(steps: Steps) -> Metrics:
    """The game's own metrics, each seat's raw reward per step, and the length of episodes."""
    after = steps.after
    own = {"reward": rate(after.raw_reward), "episode_length": rate(after.done * (steps.t + 1), after.done)}
    return pooled(own | after.metrics, axes=2)


class _Chance(NamedTuple):
    """The keys of one step, one for each game."""

    env: Array
    memory: Array
    moves: list[Array]  # for each player
    explores: Array | None  # bool [games, seats]
    random_action: Array  # one for all games


def _agent(player: Player) -> Agent:
    return take(player.agent, 0) if isinstance(player, Population) else player


def _fresh_memories(players: Sequence[Player], keys: Array) -> tuple:
    return jax.vmap(lambda key: initial_memories([_agent(player) for player in players], key))(keys)


def _moves(env: Env, players: Sequence[Player], games: Games, chance: _Chance) -> tuple[Move, tuple]:
    def decide(agent: Agent, memory: Any, timestep: TimeStep, key: Array, detour: Any) -> tuple[Move, Any]:
        dist, memory = agent(memory, timestep)
        move = sample_move(dist, key)
        if detour is not None:
            explores, random_action = take_seats(detour, agent.seats)
            action = select(explores, random_action, move.action)
            move = move._replace(action=action, log_prob=dist.log_prob(action))
        return move, memory

    detour = None
    if chance.explores is not None:
        mask = games.timestep.action_mask
        detour = chance.explores, env.action_space.sample(chance.random_action, chance.explores.shape, mask)
    in_every_game = jax.vmap(decide, in_axes=(None, 0, 0, 0, 0))
    results = [
        per_version(in_every_game, player.agent, memory, games.timestep, keys, detour)
        if isinstance(player, Population)
        else in_every_game(player, memory, games.timestep, keys, detour)
        for player, memory, keys in zip(players, games.memories, chance.moves, strict=True)
    ]
    seats = [_agent(player).seats for player in players]
    return merge_seats([move for move, _ in results], seats, axis=1), tuple(memory for _, memory in results)
