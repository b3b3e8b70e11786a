"""Melting Pot's Coins: any coin pays its taker, and a coin of the other colour costs its owner more."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.grid import GridGame, Layer, Players, Rng
from jaxmarl_social.envs.melting_pot.collectors import coin_collectors
from jaxmarl_social.envs.observation import columns
from jaxmarl_social.envs.strategies import Strategy

SITE = "C"
NO_COIN = -1
HEIGHT, WIDTH = 12, 13


class CoinsState(NamedTuple):
    players: Players
    coins: Array  # int8 [cells], the seat whose colour a coin has, or NO_COIN
    robbed: Array  # bool [seats], whose coin the other took in the last step
    t: Array


class Coins(GridGame):
    """Two players collect coins. Each coin pays its taker 1, and one of the other's colour also costs the other 2.

    `obs.vector` is one flag: whether the partner took one of the seat's coins in the last step. On a map, `C` is a cell
    on which coins grow.

    Attributes:
        num_agents: must be 2.
        height: the rows of the full map. Melting Pot draws its height and its width from 10 to 15 when it builds the
            game, and the defaults give its mean area.
        width: the columns of the full map.
        growth: the probability that an empty site grows a coin in a step. Both colours are equally likely.
        penalty: what a player loses when the other takes one of its coins.
    """

    substrate = "coins"
    letters, synonyms = SITE, {"P": "_"}
    layers = {"coin": Layer("#d4a017", 0.5, "owned")}
    least_length, end_prob = 300, 0.05

    num_agents: int = static(2)
    height: int = static(HEIGHT, at_least=4, at_most=256)
    width: int = static(WIDTH, at_least=4, at_most=256)
    growth: float = leaf(0.0005, at_least=0, at_most=1)
    penalty: float = leaf(2.0)

    @property
    def maps(self) -> dict[str, str]:  # type: ignore[override]
        return {"full": _room(self.height, self.width), "small": _room(8, 8)}

    def derive(self) -> dict[str, Any]:
        if self.num_agents != 2:
            raise ConfigError(f"must be 2, as coins come in two colours; got {self.num_agents}.", "num_agents")
        return super().derive()

    def validate(self) -> None:
        if not self.layout.where(SITE).any():
            raise ConfigError(f"has no cell on which coins grow ({SITE}).", "map")

    @property
    def ineffective_options(self) -> dict[str, str]:
        sizes = {} if self.map == "full" else dict.fromkeys(["height", "width"], "it only sizes the full map")
        return super().ineffective_options | sizes

    def first_state(self, rng: Rng, players: Players) -> CoinsState:
        """As in Melting Pot, coins have had one step in which to grow."""
        coins = self._grown(rng, jnp.full(self.layout.size, NO_COIN, jnp.int8))
        return CoinsState(players, coins, jnp.zeros(2, bool), jnp.int32(0))

    def play(self, rng: Rng, state: CoinsState, actions: Array) -> tuple[CoinsState, Array, dict[str, Any]]:
        """A coin that grows under a player is taken at once."""
        players = self.move(rng, state.players, actions)
        coins = self._grown(rng, state.coins)
        owners = self.at(coins, players.cells, outside=NO_COIN)
        coins = jnp.where(self.occupied(players), NO_COIN, coins)

        took = owners != NO_COIN
        stole = took & (owners != np.arange(2))
        robbed = stole[::-1]
        events = {
            "own_coin_share": rate((took & ~stole).sum(), took.sum()),
            "defection": rate(stole, took),
            "coins_taken": rate(took.sum()),
        }
        return CoinsState(players, coins, robbed, state.t), took - self.penalty * robbed, events

    def contents(self, state: CoinsState) -> dict[str, Array]:
        return {"coin": state.coins}

    def vector(self, state: CoinsState) -> Array:
        return columns(state.robbed)

    @property
    def strategies(self) -> dict[str, Strategy]:
        return super().strategies | coin_collectors(self)

    def _grown(self, rng: Rng, coins: Array) -> Array:
        draws = rng.uniform(coins.shape)
        grows = self.layout.where(SITE) & (coins == NO_COIN) & (draws < self.growth)
        return jnp.where(grows, draws < self.growth / 2, coins)


def _room(height: int, width: int) -> str:
    """Melting Pot's layout: nothing but coin sites, with a spawn cell near each of two opposite corners."""
    cells = np.full((height, width), SITE)
    cells[1, width - 2] = cells[height - 2, 1] = "P"
    return "".join("".join(row) + "\n" for row in cells)
