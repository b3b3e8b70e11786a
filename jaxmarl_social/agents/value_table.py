"""The greedy policy of a table of action values, and the numbering of a game's observations as its rows."""

import math
from typing import TYPE_CHECKING, Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Policy
from jaxmarl_social.core.arrays import look_up
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import static
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.observation import Observation

if TYPE_CHECKING:
    from jaxmarl_social.agents.distributions import Distribution

MOST_ROWS = 2**22


class ValueTable(Policy):
    """Takes the legal action of the highest value, and the lowest action in a tie. Its params are `[rows, choices]`.

    Attributes:
        place_values: What each entry of `obs.flat()` adds to the number of the row, if that entry is set.
    """

    place_values: tuple[int, ...] = static(at_least=0)

    @classmethod
    def for_game(cls, env: Env) -> tuple["ValueTable", int]:
        """The policy and its number of rows. Each one-hot vector or bit is a digit, and the first is the highest."""
        game, entries = env.game, sum(x.size for x in env.observation_space._replace(links=None) if x is not None)
        if env.observation_space != game.observation_space:
            raise ConfigError("a table needs a row for each observation, and cannot count those of this wrapper.")
        if not (game.one_hot_sizes or game.binary_observations):
            raise ConfigError(
                "a table needs a row for each observation, so the game must declare one_hot_sizes or "
                "binary_observations. Use iql."
            )
        if game.one_hot_sizes and sum(game.one_hot_sizes) != entries:
            raise ConfigError(f"the one_hot_sizes of {type(game).__name__} must add up to its {entries} entries.")
        digits = [range(size) for size in game.one_hot_sizes] if game.one_hot_sizes else [range(1, 2)] * entries
        if math.prod(digit.stop for digit in digits) > MOST_ROWS:
            raise ConfigError(f"a table has at most {MOST_ROWS:,} rows, and this game has more observations. Use iql.")
        place_values, rows = list[int](), 1
        for digit in reversed(digits):
            place_values[:0] = [value * rows for value in digit]
            rows *= digit.stop
        return cls(place_values=tuple(place_values)), rows

    def rows(self, obs: Observation) -> Array:
        """The row of each observation. The leading axes stay as they are."""
        is_set = obs.flat() > 0
        place_values = np.broadcast_to(np.array(self.place_values, np.int32), is_set.shape)
        return jnp.where(is_set, place_values, 0).sum(-1, dtype=jnp.int32)

    def __call__(self, params: Any, memory: Any, obs: Observation, mask: Array | None) -> tuple["Distribution", Any]:
        from jaxmarl_social.agents import distributions

        return distributions.categorical(look_up(params, self.rows(obs)), mask, multi_part=False, greedy=True), None
