"""Who plays which seat."""

from typing import NamedTuple

import numpy as np

from jaxmarl_social.envs.base import Env

Seats = tuple[int, ...]


class Block(NamedTuple):
    """Seats that one call of one policy serves."""

    seats: Seats
    owner: Seats  # names the agent that plays them, by its own seats
    past: tuple[bool, ...] = (False,)  # for each group of games, whether a snapshot of it stands in
    shapeable: bool = False  # whether it learns by the gradient of the policy that it plays


Lineup = tuple[Block, ...]


def current(lineup: Lineup, num_envs: int) -> np.ndarray:
    """`[games, seats]`: where no snapshot plays."""
    mask = np.ones((num_envs, sum(len(block.seats) for block in lineup)), bool)
    for block in lineup:
        mask[:, block.seats] = ~np.repeat(block.past, num_envs // len(block.past))[:, None]
    return mask


def divided(env: Env, seats: Seats, sharing: str) -> tuple[Seats, ...]:
    """The seats of each set of weights. "auto" is one for all in a symmetric game, and else one for each team."""
    if sharing == "shared" or (sharing == "auto" and env.symmetric):
        return (seats,)
    groups = [(seat,) for seat in seats] if sharing == "separate" else env.teams
    return tuple(own for group in groups if (own := tuple(seat for seat in group if seat in seats)))
