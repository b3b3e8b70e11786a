"""The matches of a tournament: ordered pairs in a game of two seats, and rotated mixes in a larger one."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation.rules import Rules

MOST_MEMBERS, MOST_GROUPS = 2000, 200
_MOST_SEATS_IN_ALL = 10**8  # over all matches, for each of which results are kept
_MOST_EPISODES_IN_ALL = 10**10
MOST_SEATINGS = 16  # that a visitor takes in turn; in a larger game, they are evenly spaced over the seats


def evenly_spaced(count: int, at_most: int = MOST_SEATINGS) -> np.ndarray:
    """All of `range(count)`, or `at_most` of them from the first to the last."""
    return np.linspace(0, count - 1, min(count, at_most)).round().astype(int)


class Fixtures(NamedTuple):
    """Each row is played in `rotations` matches, which follow each other."""

    pairs: np.ndarray  # [rows, 2], members
    seats: list[range]  # those of a pair's first member, and those of its second if they differ
    counts: np.ndarray | None = None  # [rows], the seats that the first member takes
    visited: np.ndarray | None = None  # bool [rows * rotations, seats], which those are
    rotations: int = 1

    def by_row(self, totals: Metrics) -> Metrics:
        """Pool the matches of each row. In a mix, what each seat has becomes what each of the two members has."""
        if (visited := self.visited) is None:
            return totals
        second = ~visited | visited.all(1, keepdims=True)

        def pool(part: np.ndarray) -> np.ndarray:
            if part.shape == visited.shape:
                part = np.stack([(part * visited).sum(1), (part * second).sum(1)], 1)
            return part.reshape(-1, self.rotations, *part.shape[1:]).sum(1)

        return jax.tree.map(pool, totals)


def fixtures(env: Env, group_sizes: Sequence[int], rules: Rules) -> Fixtures:
    """Who plays whom, with the members numbered through the groups in turn."""
    if (seats := env.num_agents) < 2:
        raise ConfigError("a tournament needs a game with at least 2 seats, but this one has 1.", "env")
    if rules.pairs == "between_groups" and len(group_sizes) < 2:
        raise ConfigError("between_groups needs at least two groups.", "pairs")
    members = sum(group_sizes)
    if members > MOST_MEMBERS or len(group_sizes) > MOST_GROUPS:
        most = f"{MOST_MEMBERS:,} members in {MOST_GROUPS} groups"
        raise ConfigError(f"has {members:,} members in {len(group_sizes):,} groups, and the most is {most}.", "players")
    group_of = np.repeat(np.arange(len(group_sizes)), group_sizes)
    meets = (group_of[:, None] != group_of) | (rules.pairs == "all")
    if seats == 2:
        _check_size(int(meets.sum()), 1, seats, rules)
        return Fixtures(np.argwhere(meets), [range(1), range(1, 2)])
    mixed, rotations = np.argwhere(np.triu(meets, 1)), _rotations(seats, rules.episodes)
    _check_size(members + len(mixed) * (seats - 1), rotations, seats, rules)
    alone = np.arange(members).repeat(2).reshape(-1, 2)  # A Schelling diagram needs each member on its own.
    pairs = np.concatenate([alone, mixed.repeat(seats - 1, 0)])
    counts = np.concatenate([np.full(members, seats), np.tile(np.arange(1, seats), len(mixed))])
    # With fewer rotations than seats, each mix begins at another seat, so that none is favoured over the mixes.
    starts = np.arange(rotations) * seats // rotations + np.arange(seats + 1)[:, None] * (rotations < seats)
    visited = [(np.arange(seats) - starts[count, :, None]) % seats < count for count in counts]
    return Fixtures(pairs, [range(seats)], counts, np.concatenate(visited), rotations)


def _rotations(seats: int, episodes: int) -> int:
    """One for each seat, unless that would make a large game play more episodes than were asked for."""
    return seats if seats <= MOST_SEATINGS else min(seats, episodes)


def _check_size(rows: int, rotations: int, seats: int, rules: Rules) -> None:
    if rows * rotations * seats > _MOST_SEATS_IN_ALL:
        raise ConfigError(
            f"would play {rows * rotations:,} matches of {seats:,} seats, and the most is {_MOST_SEATS_IN_ALL:,} seats "
            "in all. List fewer members, or lower env.num_agents or episodes.",
            "players",
        )
    if rows * rules.episodes > _MOST_EPISODES_IN_ALL:
        problem = f"would make {rows * rules.episodes:,} in all, and the most is {_MOST_EPISODES_IN_ALL:,}."
        raise ConfigError(problem, "episodes")
