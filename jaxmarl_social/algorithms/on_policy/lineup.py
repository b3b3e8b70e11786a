"""Who plays which seat: the learners' current weights, past snapshots or a fixed opponent."""

from typing import Literal, NamedTuple

import numpy as np

from jaxmarl_social.algorithms.on_policy.pool import Pool
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.base import Env

Seats = tuple[int, ...]
Sharing = Literal["shared", "team", "separate"]


class Block(NamedTuple):
    """Seats that one call of one policy serves."""

    seats: Seats
    learner: int  # whose weights, or whose snapshots, they use
    past: tuple[bool, ...] = (False,)  # for each group of games, whether a snapshot plays them


class Lineup(NamedTuple):
    """`learners` lists the seats of each set of weights. With `fixed`, the last is an opponent with only a critic."""

    learners: tuple[Seats, ...]
    blocks: tuple[Block, ...]
    fixed: bool = False

    def is_fixed(self, learner: int) -> bool:
        return self.fixed and learner == len(self.learners) - 1

    def trained_blocks(self, learner: int) -> list[int]:
        """The indices of the blocks in which the learner's current weights play some games."""
        return [index for index, block in enumerate(self.blocks) if block.learner == learner and not all(block.past)]

    def current(self, num_envs: int) -> np.ndarray:
        """`[games, seats]`: where no snapshot plays."""
        current = np.ones((num_envs, sum(map(len, self.learners))), bool)
        for block in self.blocks:
            current[:, block.seats] = ~np.repeat(block.past, num_envs // len(block.past))[:, None]
        return current


def make_lineup(env: Env, sharing: Sharing, pool: Pool | None, opponent_seats: Seats) -> Lineup:
    own = tuple(seat for seat in range(env.num_agents) if seat not in opponent_seats)
    teams = [seats for team in env.teams if (seats := tuple(seat for seat in team if seat in own))]
    learners: list[Seats] = [own] if sharing == "shared" else teams if sharing == "team" else [(s,) for s in own]
    if opponent_seats:
        learners = [*learners, opponent_seats]
    if pool is None:
        blocks = [Block(seats, learner) for learner, seats in enumerate(learners)]
    elif pool.teams >= len(teams):
        raise ConfigError(f"snapshots would play {pool.teams} of {len(teams)} teams, leaving none to learn.", "pool")
    elif env.symmetric and sharing == "shared":
        blocks = [Block(sum(teams[: -pool.teams], ()), 0), Block(sum(teams[-pool.teams :], ()), 0, pool.past_in())]
    elif pool.past_groups < len(teams):
        raise ConfigError(f"each of the {len(teams)} teams needs a group in which it meets a snapshot.", "pool.groups")
    else:
        blocks = [
            Block(seats, learner, pool.past_in(turn, len(teams)))
            for turn, team in enumerate(teams)
            for learner, held in enumerate(learners)
            if (seats := tuple(seat for seat in team if seat in held))
        ]
    return Lineup(tuple(learners), tuple(blocks), bool(opponent_seats))
