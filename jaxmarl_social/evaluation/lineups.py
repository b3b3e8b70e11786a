"""Playing many matches: one compiled program for each combination of architectures, in chunks of bounded memory."""

import functools
import zlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.match import Episode, Frame, Match, Played, Visitor, with_net_return
from jaxmarl_social.core.arrays import joined_axes, select, size_in_bytes, take
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics, pooled
from jaxmarl_social.core.xla.backend import on_cpu
from jaxmarl_social.core.xla.devices import devices_for, even_share, over_devices
from jaxmarl_social.core.xla.hosts import gathered
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.transfers import CREATED_REWARD, NET_TRANSFER, TRANSFERS

# Episodes that one device plays at once. A CPU is fastest while they fit in its cache.
CPU_CHUNK, ACCELERATOR_CHUNK = 512, 2**16
CHUNK_BYTES = 2**27  # for their states and recorded frames, and again for their players' weights
CHUNKS_PER_CALL = 16
SHORT_JOB = 2**20  # steps, below which compiling takes far longer than playing
INITIAL_RECORD_STEPS = 2048  # steps recorded at first in a game with a longer horizon


class Player(NamedTuple):
    name: str  # decides its random numbers, so that a match does not depend on who else plays
    agent: Agent  # in the seats that it takes


class _Plan(NamedTuple):
    """How a call is laid out. A piece is one lineup with a run of its episodes."""

    devices: int
    chunks: int  # that each device plays in turn
    pieces: int  # vmapped in a chunk
    episodes: int  # vmapped in a piece
    record: int  # steps
    effort: int | None  # of the compiler
    squares: bool  # whether the net returns and their squares are measured too


class _Piece(NamedTuple):
    rows: Any  # [players], each one's row in the stack of its architecture
    ids: Any  # The players' hashed names, and perhaps the number of their match, decide its random numbers.
    first: Any  # the number of its first episode
    visited: Any  # bool [seats], or None


def play_lineups(
    env: Env,
    players: Sequence[Player],
    lineups: np.ndarray,
    episodes: int,
    seed: int,
    chunk: int | None = None,
    on_episode: Callable[[int, Frame], None] | None = None,
    on_progress: Callable[[float], None] | None = None,
    visited: np.ndarray | None = None,
    squares: bool = False,
) -> Metrics:
    """The pooled metrics `[matches, ...]` of `Match.play`, in float64.

    Args:
        lineups: `[matches, players in a match]`, indices of `players` that together cover each seat once.
        chunk: the episodes that one device plays at once. No result depends on it, beyond rounding.
        on_episode: given each episode's match and frames `[steps, ...]`. A match's episodes come together, in order.
        on_progress: given the share of the episodes that have been played.
        visited: bool `[matches, seats]`. A lineup's first player is then a `Visitor` that takes these seats.
        squares: also measure each seat's return after transfers and payments, and its square.
    """
    stacks, kinds, rows = stacked_by_architecture(env, players)
    ids = np.array([zlib.crc32(player.name.encode(errors="replace")) for player in players], np.uint32)
    combinations, which = np.unique(kinds[lineups], axis=0, return_inverse=True)
    totals: Metrics = {}
    done, repeats = 0, _repeat_numbers(lineups)
    for index, combination in enumerate(combinations):
        matches, agents = np.flatnonzero(which.ravel() == index), [stacks[kind] for kind in combination]
        plan = _plan(env, agents, len(matches), episodes, chunk, on_episode is not None, squares)
        starts = np.arange(0, episodes, plan.episodes)
        match_of, first = matches.repeat(len(starts)), np.tile(starts, len(matches))
        seated = lineups[match_of]
        piece_ids = ids[seated]
        if visited is not None or repeats.any():
            piece_ids = np.column_stack([piece_ids, repeats[match_of]])
        pieces = _Piece(rows[seated], piece_ids, first.astype(np.int32), take(visited, match_of))
        for indices, played in _play_pieces(plan, (env, agents, np.uint32(seed), np.int32(episodes)), pieces):
            _add_to_matches(totals, played.metrics, match_of[indices], len(lineups))
            counts = np.minimum(plan.episodes, episodes - first[indices])
            if on_episode:
                for piece, frames in _episodes(played.frames, counts):
                    on_episode(int(match_of[indices[piece]]), frames)
            done += int(counts.sum())
            if on_progress:
                on_progress(done / (len(lineups) * episodes))
    # Only the matches with a payer report payments. In the others nothing was paid, so the figure is 0 and not missing.
    for name in totals.keys() & {NET_TRANSFER, TRANSFERS, CREATED_REWARD}:
        steps = totals["reward"].cases
        totals[name] = totals[name]._replace(cases=steps if name == NET_TRANSFER else steps[:, 0])
    return dict(sorted(totals.items()))


def _add_to_matches(totals: Metrics, pieces: Metrics, match_of: np.ndarray, matches: int) -> None:
    """Adds the metrics of each piece to its match's row of `totals`."""
    for name, value in pieces.items():
        if name not in totals:
            totals[name] = jax.tree.map(lambda x: np.zeros((matches, *x.shape[1:])), value)
        for total, part in zip(totals[name], value, strict=True):
            np.add.at(total, match_of, part)  # type: ignore[arg-type]


def _repeat_numbers(lineups: np.ndarray) -> np.ndarray:
    """For each match, how many earlier ones have the same players. They must follow each other."""
    _, first, which = np.unique(lineups, axis=0, return_index=True, return_inverse=True)
    return (np.arange(len(lineups)) - first[which.ravel()]).astype(np.uint32)


def stacked_by_architecture(env: Env, players: Sequence[Player]) -> tuple[list[Agent], np.ndarray, np.ndarray]:
    """One stacked agent for each architecture, and for each player which stack holds it and in which row."""
    members: dict[Hashable, list[int]] = {}
    for index, (_, agent) in enumerate(players):
        leaves, structure = jax.tree.flatten(agent)
        members.setdefault((structure, tuple(np.shape(leaf) for leaf in leaves)), []).append(index)
    stacks, (kinds, rows) = [], np.zeros((2, len(players)), np.int32)
    for kind, indices in enumerate(members.values()):
        check_fits(env, players[indices[0]])
        stacks.append(jax.tree.map(lambda *leaves: np.stack(leaves), *(players[index].agent for index in indices)))
        kinds[indices], rows[indices] = kind, np.arange(len(indices))
    return stacks, kinds, rows


def has_diverged(agent: Agent) -> bool:
    """Whether a weight is NaN or plus infinity. Minus infinity is the logit of an action that is never taken."""
    weights = (np.asarray(x) for x in jax.tree.leaves(agent.params) if jnp.issubdtype(jnp.result_type(x), jnp.floating))
    return not all((x < np.inf).all() for x in weights)


def check_fits(env: Env, player: Player) -> None:
    space = getattr(player.agent.policy, "action_space", env.action_space)
    if space != env.action_space:
        raise ConfigError(
            f"{player.name} has the actions {space.to_config()}, but this game has {env.action_space.to_config()}."
        )
    try:
        jax.eval_shape(_first_policy_call, env, player.agent)
    except Exception as error:  # A network that does not fit fails with many types.
        raise ConfigError(f"{player.name} cannot read this game's observations: {error}") from error


def _first_policy_call(env: Env, agent: Agent) -> Any:
    key = jax.random.key(0)
    return agent(agent.initial_memory(key), env.reset(key)[1])[1]


def episodes_at_once(episode_bytes: int) -> int:
    """How many one device plays by default."""
    return max(min(CPU_CHUNK if on_cpu() else ACCELERATOR_CHUNK, CHUNK_BYTES // episode_bytes), 1)


def _plan(
    env: Env, stacks: list[Agent], matches: int, episodes: int, chunk: int | None, recording: bool, squares: bool
) -> _Plan:
    record = min(env.horizon, INITIAL_RECORD_STEPS) if recording else 0
    episode = jax.eval_shape(_first_episode, env, stacks)
    episode_bytes = size_in_bytes(episode) + 2 * record * size_in_bytes(episode.timestep)
    chunk = chunk or episodes_at_once(episode_bytes)
    per_piece = even_share(episodes, chunk)
    total = matches * -(-episodes // per_piece)
    used = devices_for(total)
    per_device = -(-total // used)
    pieces = even_share(per_device, min(chunk // per_piece, CHUNK_BYTES // max(size_in_bytes(take(stacks, 0)), 1)))
    chunks = even_share(-(-per_device // pieces), 1 if recording else CHUNKS_PER_CALL)
    effort = 1 if matches * episodes * env.budgeted_length < SHORT_JOB else None
    return _Plan(used, chunks, pieces, per_piece, record, effort, squares)


def _first_episode(env: Env, stacks: list[Agent]) -> Episode:
    return Match(env, take(stacks, 0)).start(jax.random.key(0))


def _play_pieces(plan: _Plan, shared: Any, pieces: _Piece) -> Iterator[tuple[np.ndarray, Played]]:
    """For each call, the indices of its pieces and their results on the host. The last call is filled with copies."""
    count, size = len(pieces.first), plan.devices * plan.chunks * plan.pieces
    for start in range(0, count, size):
        indices = np.arange(start, min(start + size, count))
        padded = take(pieces, np.resize(indices, size).reshape(-1, plan.pieces))
        while True:
            played = gathered(_program(plan)(shared, padded))
            if played.frames is None or played.frames.after.done.any(-1).all():
                break
            plan = plan._replace(record=2 * plan.record)
        yield indices, take(joined_axes(played), slice(len(indices)))


@functools.lru_cache(maxsize=64)
def _program(plan: _Plan) -> Callable[[Any, _Piece], Played]:
    def play(shared: tuple[Env, list[Agent], Array, Array], piece: _Piece) -> Played:
        env, stacks, seed, episodes = shared
        stacks = jax.tree.map(jnp.asarray, stacks)  # Without jit they stay NumPy's, which no traced row can index.
        agents = [take(stack, row) for stack, row in zip(stacks, piece.rows, strict=True)]
        match = (
            Match(env, agents) if piece.visited is None else Match(env, agents[1:], Visitor(agents[0], piece.visited))
        )
        key, numbers = jax.random.key(seed), piece.first + jnp.arange(plan.episodes)
        for number in piece.ids:
            key = jax.random.fold_in(key, number)
        played = match.play_each(jax.vmap(jax.random.fold_in, (None, 0))(key, numbers), None, plan.record, "pieces")
        metrics = with_net_return(played.metrics) if plan.squares else played.metrics
        counted = select(numbers < episodes, metrics, jax.tree.map(jnp.zeros_like, metrics))
        return Played(pooled(counted), played.frames)

    return over_devices(jax.vmap(play, (None, 0), axis_name="pieces"), plan.devices, plan.effort)


def _episodes(frames: Any, counts: np.ndarray) -> Iterator[tuple[int, Frame]]:
    """The first `counts[piece]` episodes of each piece, cut at their ends."""
    lengths = frames.after.done.argmax(-1) + 1
    for piece, count in enumerate(counts):
        for episode in range(count):
            yield piece, take(frames, (piece, episode, slice(lengths[piece, episode])))
