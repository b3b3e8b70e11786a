"""Episodes in which every seat is played by another member of a population.

Who sits where is data, so the program's size follows the number of architectures, and not that of seats or members.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent, Policy, SamplingNoise, Turn
from jaxmarl_social.agents.match import Match
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import joined_axes, select, size_in_bytes, take
from jaxmarl_social.core.options import static
from jaxmarl_social.core.xla.devices import devices_for, even_share, over_devices
from jaxmarl_social.core.xla.hosts import gathered
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.evaluation.lineups import SHORT_JOB, Player, episodes_at_once, stacked_by_architecture


class _Occupants(NamedTuple):
    stacks: list[Any]  # the members' params, for each architecture
    kinds: Array  # [seats], the architecture in each seat
    rows: Array  # [seats], its member's row in that stack


class _OnePerSeat(Policy):
    """Each seat is played by a separate agent, which gets no messages from the others. The params are `_Occupants`."""

    policies: tuple[Policy, ...] = static()

    def initial_memory(self, params: _Occupants, key: Array, seats: int) -> Any:
        keys = random.split(key, seats)
        return [
            jax.vmap(functools.partial(policy.initial_memory, seats=1))(self._by_seat(params, kind), keys)
            for kind, policy in enumerate(self.policies)
        ]

    def play(self, params: _Occupants, memory: Any, obs: Observation, mask: Array | None, noise: SamplingNoise) -> Turn:
        if obs.links is not None:
            obs = obs._replace(links=obs.links.diagonal(0, 1, 2)[..., None])
        alone = jax.tree.map(lambda x: x[:, :, None], (obs, mask, noise))  # [games, seats, 1, ...]
        turns = [
            jax.vmap(policy.play, (0, 1, 1, 1, 1), 1)(self._by_seat(params, kind), memory[kind], *alone)
            for kind, policy in enumerate(self.policies)
        ]
        move = turns[0].move
        for kind, turn in enumerate(turns[1:], 1):
            move = select((params.kinds == kind)[None], turn.move, move)
        return Turn(take(move, (slice(None), slice(None), 0)), [turn.memory for turn in turns])

    @staticmethod
    def _by_seat(params: _Occupants, kind: int) -> Any:
        """Seats of another architecture get this one's first member, whose moves are not used."""
        return take(jax.tree.map(jnp.asarray, params.stacks[kind]), params.rows * (params.kinds == kind))


def play_population(env: Env, members: Sequence[Agent], drawn: np.ndarray, seed: int) -> np.ndarray:
    """The returns `[episodes, seats]` when `drawn[episode, seat]` is the index of the member who sits there."""
    players, player_of = list[Player](), np.zeros((len(members), env.num_agents), int)
    for index, member in enumerate(members):
        for part in member.in_seats(range(env.num_agents))._parts():
            player_of[index, list(part.seats)] = len(players)
            players.append(Player(f"member {index}", part.replace(seats=(0,))))
    stacks, kinds, rows = stacked_by_architecture(env, players)
    seated, episodes = player_of[drawn, np.arange(env.num_agents)], len(drawn)
    policy, params = _OnePerSeat(policies=tuple(x.policy for x in stacks)), [x.params for x in stacks]

    start = jax.eval_shape(
        lambda x: _match(env, policy, x).start(jax.random.key(0)), _Occupants(params, *drawn[[0, 0]])
    )
    devices = devices_for(episodes)
    at_once = episodes_at_once(size_in_bytes(start) + env.num_agents * size_in_bytes(take(params, 0)))
    size = devices * even_share(-(-episodes // devices), at_once)
    program = _program(policy, devices, 1 if episodes * env.budgeted_length < SHORT_JOB else None)
    returns = []
    for first in range(0, episodes, size):
        numbers = np.arange(first, first + size, dtype=np.int32).reshape(devices, -1) % episodes
        chunk = kinds[seated[numbers]], rows[seated[numbers]], numbers
        returns.append(joined_axes(gathered(program((env, params, np.uint32(seed)), chunk))))
    return np.concatenate(returns)[:episodes].astype(np.float64)


def _match(env: Env, policy: _OnePerSeat, occupants: _Occupants) -> Match:
    return Match(env, [Agent(policy=policy, seats=tuple(range(env.num_agents)), params=occupants)])


@functools.lru_cache(maxsize=64)
def _program(policy: _OnePerSeat, devices: int, effort: int | None) -> Callable[[Any, Any], Array]:
    def play(shared: tuple[Env, list[Any], Array], episode: tuple[Array, Array, Array]) -> Array:
        (env, stacks, seed), (kinds, rows, number) = shared, episode
        key = jax.random.fold_in(jax.random.key(seed), number)
        played = _match(env, policy, _Occupants(stacks, kinds, rows)).play_each(key[None], axis_name="episodes")
        return played.metrics["return"].total[0]

    return over_devices(jax.vmap(play, (None, 0), axis_name="episodes"), devices, effort)
