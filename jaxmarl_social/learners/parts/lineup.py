"""Who plays which seat."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.base import Env

MOST_NETWORKS = 256  # Each is compiled on its own.

Seats = tuple[int, ...]


class Block(NamedTuple):
    """Seats that one call of one policy serves."""

    seats: Seats
    owner: Seats  # names the agent that plays them, by its own seats
    past: tuple[bool, ...] = (False,)  # for each group of games, whether a snapshot of it stands in
    shapeable: bool = False  # whether it learns by the gradient of the policy that it plays


Lineup = tuple[Block, ...]


def current(lineup: Lineup, num_envs: int) -> Array:
    """`[games, seats]`: where no snapshot plays."""
    groups = max(len(block.past) for block in lineup)
    mask = np.ones((groups, sum(len(block.seats) for block in lineup)), bool)
    for block in lineup:
        mask[:, block.seats] = ~np.array(block.past)[:, None]
    return jnp.repeat(mask, num_envs // groups, axis=0)


def check_count(count: int, what: str, key: str) -> None:
    """Refuse more sets of weights, or fixed players, than could be compiled."""
    if count > MOST_NETWORKS:
        raise ConfigError(f"gives {count} {what}, but at most {MOST_NETWORKS} can be compiled together.", key)


def divided(env: Env, seats: Seats, sharing: str) -> tuple[Seats, ...]:
    """The seats of each set of weights. "auto" shares only among seats that the game says are interchangeable."""
    if sharing == "auto":
        sharing = "shared" if env.symmetric else "team" if env.symmetric_teams else "separate"
    if sharing == "shared":
        return (seats,)
    groups = [(seat,) for seat in seats] if sharing == "separate" else env.teams
    return tuple(held for group in groups if (held := tuple(seat for seat in group if seat in seats)))
