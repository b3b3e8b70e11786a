"""The Coin Game (Lerer and Peysakhovich 2017), by the rules of the LOQA and POLA programs, or of JaxMARL."""

from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import derived, static
from jaxmarl_social.core.xla.fusion import materialise
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.canvas import FAINT, Canvas, seat_colour
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.strategies import Strategy

ABSENT = -1
# The (row, column) change of each action, by the number of coins.
MOVES = {
    1: np.array([(0, -1), (0, 1), (-1, 0), (1, 0)], np.int32),
    2: np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (0, 0)], np.int32),
}


class CoinState(NamedTuple):
    """Cells are numbered row by row."""

    players: Array  # [2]
    coins: Array  # [2], the cell of each seat's coin, or ABSENT
    t: Array


class CoinGame(Env):
    """Two players collect coins on a torus. A coin pays its taker 1, and costs its owner 2 if the other takes it.

    The players may share a cell, and may both take the same coin. A seat sees four one-hot planes of int8, flattened:
    its position, the other player's, its coin and the other player's coin.

    The metric `coins_taken` is the number of coins that a seat takes in a step, and `own_coin_share` is the share of
    them that belonged to it.

    Attributes:
        size: The number of cells along each side of the board.
        coins: The number of coins on the board. With 1, as in the programs of LOQA and POLA, the coin's owner
            alternates, a new coin appears on a free cell, and the actions are left, right, up and down. With 2, as in
            JaxMARL, each player always has a coin, a new coin may appear on any cell, and the actions are right, left,
            down, up and stay. Unlike JaxMARL, this game also pays the last step. Scores of the two variants cannot be
            compared.
        centred: Whether each seat's view is shifted so that its player stands in the middle. Agents learn much sooner
            from this view, and can play only with the view that they were trained on.
    """

    binary_observations = True
    view_options = ("centred",)

    num_agents: Literal[2] = static(2)
    horizon: int = static(50, at_least=1, at_most=10**7)
    size: int = static(3, at_least=2, at_most=512)
    coins: Literal[1, 2] = static(1)
    centred: bool = static(False)
    symmetric: bool = derived(True)

    @property
    def fixed_length(self) -> bool:
        return type(self).step is CoinGame.step

    @property
    def action_space(self) -> Discrete:
        return Discrete(choices=len(MOVES[self.coins]))

    def reset(self, key: Array) -> tuple[CoinState, TimeStep]:
        words = random.bits(key, (4,))
        players = random.below(words[:2], self.size**2)
        if self.coins == 1:
            coins = jnp.where(np.arange(2) == random.below(words[2], 2), self._free_cell(words[3], players), ABSENT)
        else:
            coins = random.below(words[2:], self.size**2)
        state = CoinState(players, coins, jnp.int32(0))
        return state, self._show(state, *jnp.zeros((2, 2), jnp.float32))

    def step(self, key: Array, state: CoinState, actions: Array) -> tuple[CoinState, TimeStep]:
        """An unknown action stays in place."""
        players = self._moved(state.players, actions)
        took_own, took_other = players == state.coins, players == state.coins[::-1]
        taken = took_own | took_other[::-1]
        words = random.bits(key, (self.coins,))
        if self.coins == 1:
            remaining = jnp.where(taken, ABSENT, state.coins)
            coins = jnp.where(taken[::-1], self._free_cell(words[0], players), remaining)
        else:
            coins = jnp.where(taken, random.below(words, self.size**2), state.coins)
        state = CoinState(players, coins, state.t + 1)
        return state, self._show(state, took_own.astype(jnp.float32), took_other.astype(jnp.float32))

    def draw(self, state: CoinState, canvas: Canvas) -> None:
        """Players are discs, and coins are rings in their owner's colour."""

        def centre(cell: int, shift: float = 0.0) -> tuple[float, float]:
            return cell % self.size + 0.5 + shift, self.size - cell // self.size - 0.5

        canvas.frame(0, self.size, 0, self.size)
        for cell in range(self.size**2):
            canvas.box(centre(cell), (0.96, 0.96), FAINT)
        for seat, (player, coin) in enumerate(zip(state.players.tolist(), state.coins.tolist(), strict=True)):
            canvas.disc(centre(player, 0.36 * seat - 0.18), 0.27, seat_colour(seat))
            if coin != ABSENT:
                canvas.disc(centre(coin), 0.14 + 0.05 * seat, seat_colour(seat), hollow=True)

    def _moved(self, cells: Array, actions: Array) -> Array:
        moves = list(enumerate(MOVES[self.coins]))
        down = sum(rows * (actions == action) for action, (rows, _) in moves)
        right = sum(columns * (actions == action) for action, (_, columns) in moves)
        return self._shifted(cells, down, right)

    def _shifted(self, cells: Array, down: Array | int, right: Array | int) -> Array:
        row, column = self._row_and_column(cells)
        return self._wrapped(row + down) * self.size + self._wrapped(column + right)

    def _wrapped(self, coordinate: Array) -> Array:
        return jax.lax.rem(coordinate + self.size, np.int32(self.size))

    def _row_and_column(self, cells: Array) -> tuple[Array, Array]:
        return jax.lax.div(cells, np.int32(self.size)), jax.lax.rem(cells, np.int32(self.size))

    def _free_cell(self, word: Array, players: Array) -> Array:
        """A uniform cell that neither player occupies: draw among the free ones, then skip the occupied."""
        first, last = jnp.minimum(*players), jnp.maximum(*players)
        apart = first != last
        cell = jnp.where(apart, random.below(word, self.size**2 - 2), random.below(word, self.size**2 - 1))
        cell += cell >= first
        return cell + (apart & (cell >= last))

    def _show(self, state: CoinState, took_own: Array, took_other: Array) -> TimeStep:
        cells = jnp.stack([state.players, state.players[::-1], state.coins, state.coins[::-1]], axis=1)
        if self.centred:
            row, column = self._row_and_column(state.players[:, None])
            cells = jnp.where(
                cells == ABSENT, ABSENT, self._shifted(cells, self.size // 2 - row, self.size // 2 - column)
            )
        planes = jax.nn.one_hot(materialise(cells.ravel()), self.size**2, dtype=jnp.int8).reshape(*cells.shape, -1)
        took = took_own + took_other
        return self.timestep(
            Observation(vector=planes.reshape(2, -1)),
            state.t,
            took - 2 * took_other[::-1],
            metrics={"own_coin_share": rate(took_own, took), "coins_taken": rate(took, state.t > 0)},
        )

    def _distances(self, obs: Observation) -> tuple[Array, Array]:
        """After each move, the wrapped Manhattan distance to the own and to the other's coin; inf if it is absent."""
        planes = obs.vector[: 4 * self.size**2].reshape(4, -1)
        cells = planes.argmax(-1).astype(jnp.int32)
        after = self._moved(cells[0], jnp.arange(self.action_space.choices))
        gaps = jnp.abs(
            jnp.stack(self._row_and_column(after))[:, None] - jnp.stack(self._row_and_column(cells[2:, None]))
        )
        distances = jnp.where(planes[2:].any(-1, keepdims=True), jnp.minimum(gaps, self.size - gaps).sum(0), jnp.inf)
        return distances[0], distances[1]

    @property
    def strategies(self) -> dict[str, Strategy]:
        def always_cooperate(obs: Observation, _: Array) -> Array:
            to_own_coin, to_other_coin = self._distances(obs)
            approach = jnp.where(to_other_coin == 0, jnp.inf, to_own_coin)
            cost = jnp.where(jnp.isfinite(to_own_coin), approach, -to_other_coin)
            return cost == cost.min()

        def always_defect(obs: Observation, _: Array) -> Array:
            cost = jnp.minimum(*self._distances(obs))
            return cost == cost.min()

        return super().strategies | {
            "always_cooperate": Strategy(always_cooperate),
            "always_defect": Strategy(always_defect),
        }
