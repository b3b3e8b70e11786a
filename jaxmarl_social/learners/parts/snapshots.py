"""Past versions of a learner, as its opponents."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import repeat, select, take, take_seats
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import static
from jaxmarl_social.envs.base import Env
from jaxmarl_social.learners.parts.lineup import Block, Lineup, Seats, divided
from jaxmarl_social.learners.parts.rollout import Population


class SnapshotState(NamedTuple):
    """Parameters, in a tuple with an entry for each agent of which snapshots are taken."""

    stored: Any  # [size, ...]
    drawn: Any  # [groups, ...], for the episodes that began after the latest draw
    earlier: Any  # the draw before it, for the other episodes; None if a draw never falls inside one
    age: Array  # steps since the draw


class Snapshots(Component):
    """A first-in, first-out store of a learner's past agents, which play against it.

    A snapshot plays an episode to its end. New snapshots are drawn as soon as no game is still playing one from the
    draw before the latest.

    Attributes:
        size: The number of snapshots that are stored.
        every: The number of updates from one snapshot to the next.
        groups: The number of equal groups into which the games are divided. Each group meets one snapshot at a time. It
            must divide `num_envs`.
    """

    size: int = static(100, at_least=1, below=2**31)
    every: int = static(10, at_least=1, below=2**31)
    groups: int = static(8, at_least=1, at_most=10**4)

    def check_divides(self, num_envs: int) -> None:
        if num_envs % self.groups:
            raise ConfigError(f"{self.groups} does not divide num_envs, {num_envs}.", "groups")

    def init(self, params: Any, draws_inside_episodes: bool) -> SnapshotState:
        drawn = repeat(params, self.groups)
        return SnapshotState(repeat(params, self.size), drawn, drawn if draws_inside_episodes else None, jnp.int32(0))

    def draw(self, state: SnapshotState, key: Array, updates: Array, t: Array) -> SnapshotState:
        """A uniform snapshot for each group, if the games, which are `t` steps into their episodes, can take it."""
        count = jnp.minimum(updates // self.every + 1, self.size)
        drawn = take(state.stored, random.below(random.bits(key, (self.groups,)), count))
        is_free = (t <= (state.age if state.earlier else 0)).all()
        anew = SnapshotState(None, drawn, None if state.earlier is None else state.drawn, jnp.int32(0))
        return select(is_free, anew, state._replace(stored=None))._replace(stored=state.stored)

    def store(self, state: SnapshotState, params: Any, updates: Array, steps: int) -> SnapshotState:
        """After an update of `steps` steps, which makes `updates`: take a snapshot if one is due."""
        slot, due = (updates // self.every) % self.size, updates % self.every == 0
        entry = select(due, params, take(state.stored, slot))
        stored = jax.tree.map(lambda stored, new: stored.at[slot].set(new), state.stored, entry)
        return state._replace(stored=stored, age=state.age + steps)

    def population(self, state: SnapshotState, index: int, agent: Agent, past: tuple[bool, ...]) -> Population:
        """`agent`, with its snapshots (entry `index` of the state) standing in for it in the groups that are `past`."""
        params = select(np.array(past), state.drawn[index], repeat(agent.params, self.groups))
        lingering = tuple(np.flatnonzero(past).tolist()) if state.earlier else ()
        if lingering:
            earlier = take_seats(state.earlier[index], lingering)
            params = jax.tree.map(lambda *parts: jnp.concatenate(parts), params, earlier)
        return Population(agent.bound_to(params=params), state.age, lingering)


class Pool(Snapshots):
    """Past snapshots that stand in for the learners in some of their seats.

    Attributes:
        share: The share of the groups of games that meet a snapshot. The other groups are plain self-play.
        teams: The number of teams that a snapshot plays, if the seats are alike and share weights. Otherwise the
            learner plays one team in each group, taking the teams in turn, and the snapshot plays all the others.
    """

    share: float = static(1.0, above=0, at_most=1)
    teams: int = static(1, at_least=1)

    def validate(self) -> None:
        if abs(self.share * self.groups - round(self.share * self.groups)) > 1e-6:
            raise ConfigError(
                f"a share of {self.share} of {self.groups} groups is not a whole number of groups.", "share"
            )

    def lineup(self, env: Env, sets: tuple[Seats, ...]) -> Lineup:
        """`sets` are the seats of the learners' sets of weights."""
        # In a game of one team, snapshots are partners.
        teams = divided(env, tuple(range(env.num_agents)), "team" if len(env.teams) > 1 else "separate")
        group = np.arange(self.groups)
        past = group < round(self.share * self.groups)
        if self.teams >= len(teams):
            raise ConfigError(f"snapshots would play {self.teams} of {len(teams)} teams, leaving none to learn.")
        if env.symmetric and len(sets) == 1:
            learned, theirs = sum(teams[: -self.teams], ()), sum(teams[-self.teams :], ())
            return Block(learned, sets[0]), Block(theirs, sets[0], tuple(past.tolist()))
        if past.sum() < len(teams):
            raise ConfigError(f"each of the {len(teams)} teams needs a group in which it meets a snapshot.", "groups")
        return tuple(
            Block(seats, owner, tuple((past & (group % len(teams) != turn)).tolist()))
            for turn, team in enumerate(teams)
            for owner in sets
            if (seats := tuple(seat for seat in team if seat in owner))
        )
