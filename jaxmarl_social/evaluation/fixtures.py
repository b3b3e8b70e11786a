"""The matches of a tournament: ordered pairs in a game of two seats, and rotated mixes in a larger one."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation.rules import Rules

MOST_SEATINGS = 16  # that a visitor takes in turn; in a larger game, they are spread evenly over the seats


def evenly_spaced(count: int, at_most: int = MOST_SEATINGS) -> np.ndarray:
    """All of `range(count)`, or `at_most` of them from the first to the last."""
    return np.linspace(0, count - 1, min(count, at_most)).round().astype(int)


class Fixtures(NamedTuple):
    """Each row is played in `rotations` matches, which follow each other."""

    pairs: np.ndarray  # [rows, 2], members
    seats: list[range]  # for which a pair's first member is prepared, and if they differ its second
    counts: np.ndarray | None = None  # [rows], the seats that the first member takes
    visited: np.ndarray | None = None  # bool [rows * rotations, seats], which those are

    @property
    def rotations(self) -> int:
        return 1 if self.visited is None else self.visited.shape[1]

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
    group_of = np.repeat(np.arange(len(group_sizes)), group_sizes)
    meets = (group_of[:, None] != group_of) | (rules.pairs == "all")
    if seats == 2:
        return Fixtures(np.argwhere(meets), [range(1), range(1, 2)])
    rows = [(member, member, seats) for member in range(len(meets))]  # A Schelling diagram needs each member alone.
    rows += [(a, b, count) for a, b in np.argwhere(np.triu(meets, 1)) for count in range(1, seats)]
    pairs, counts = np.array(rows)[:, :2], np.array(rows)[:, 2]
    places = (np.arange(seats) - np.arange(seats)[:, None]) % seats
    return Fixtures(pairs, [range(seats)], counts, (places < counts[:, None, None]).reshape(-1, seats))
