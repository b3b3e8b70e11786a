"""Iterated two-player matrix games. Action 0 cooperates and action 1 defects."""

from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import look_up
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.fusion import materialised
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import derived, leaf, static
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.strategies import Strategy, always

COOPERATE, DEFECT = 0, 1
_START, _NEVER = -1, -2  # in place of a cell of the table


class MatrixGame(Env):
    """A payoff table played `horizon` times. The default table is Bach or Stravinsky.

    The state is the number of steps taken. A seat sees a one-hot vector: entry 0 at the start, and afterwards entry
    `1 + own * choices + other` for the last actions. With two actions that is start, CC, CD, DC, DD.
    Nobody sees a clock, so the end is a truncation.

    Attributes:
        payoffs: `[rows, columns, 2]`, where seat 0 picks the row and seat 1 the column. A square `[rows, columns]`
            table gives the row player's payoffs in a symmetric game.
    """

    num_agents: Literal[2] = static(2)
    horizon: int = static(16, at_least=1, below=2**31)
    payoffs: Any = leaf((((3, 2), (0, 0)), ((0, 0), (2, 3))))
    table_shape: tuple[int, int] = derived()

    def validate(self) -> None:
        table = payoff_table(self.payoffs)
        symmetric = isinstance(table, np.ndarray) and np.array_equal(table[..., 0], table[..., 1].T)
        self._set(payoffs=table, table_shape=table.shape[:2], symmetric=symmetric)

    @property
    def fixed_length(self) -> bool:
        return type(self).step is MatrixGame.step

    @property
    def action_space(self) -> Discrete:
        return Discrete(choices=max(self.table_shape))

    def reset(self, key: Array) -> tuple[Array, TimeStep]:
        t = jnp.int32(0)
        return t, self._show(t, _START, 0.0, cooperated=np.zeros(2))

    def step(self, key: Array, state: Array, actions: Array) -> tuple[Array, TimeStep]:
        """An action outside a seat's range is played as the nearest one inside it."""
        rows, columns = self.table_shape
        cell = materialised(jnp.clip(actions[0], 0, rows - 1) * columns + jnp.clip(actions[1], 0, columns - 1))
        t, reward = state + 1, look_up(jnp.reshape(self.payoffs, (-1, 2)), cell)
        return t, self._show(t, cell, reward, cooperated=actions <= COOPERATE)

    def _show(self, t: Array, cell: Array | int, reward: Any, cooperated: Any) -> TimeStep:
        """`cell` is the one just played in the table of payoffs, counted row by row."""
        (rows, columns), choices = self.table_shape, self.action_space.choices
        cells = np.full((choices, choices), _NEVER, np.int32)
        cells[:rows, :columns] = np.arange(rows * columns).reshape(rows, columns)
        shown_for = np.insert([cells.ravel(), cells.T.ravel()], 0, _START, axis=1)
        return self.timestep(
            Observation(vector=jnp.asarray(cell == shown_for, jnp.float32)),
            t,
            reward,
            action_mask=np.arange(choices) < np.array(self.table_shape)[:, None],
            metrics={"cooperation": rate(cooperated, t > 0)},
        )

    def last_actions(self, obs: Observation) -> tuple[Array, Array]:
        """A seat's own and the other's last action, read from its observation. Both cooperate before the start."""
        choices = self.action_space.choices
        return jnp.divmod(obs.vector[..., 1 : 1 + choices**2].argmax(-1), choices)

    @property
    def strategies(self) -> dict[str, Strategy]:
        def play(action: Any) -> Array:
            return jax.nn.one_hot(action, self.action_space.choices)

        def defect_if(condition: Array) -> Array:
            return play(jnp.where(condition, DEFECT, COOPERATE))

        def ever_betrayed(obs: Observation, betrayed: Array) -> Array:
            return jnp.maximum(betrayed, self.last_actions(obs)[1] != COOPERATE)

        return super().strategies | {
            "always_cooperate": always(COOPERATE, self.action_space.choices),
            "always_defect": always(DEFECT, self.action_space.choices),
            "tit_for_tat": Strategy(lambda obs, _: play(self.last_actions(obs)[1])),
            "grim": Strategy(lambda _, betrayed: defect_if(betrayed[0] > 0), ever_betrayed, memory_size=1),
            "win_stay_lose_shift": Strategy(lambda obs, _: defect_if(jnp.not_equal(*self.last_actions(obs)))),
        }


class PrisonersDilemma(MatrixGame):
    """The payoffs of Foerster et al. 2018 (LOLA)."""

    payoffs: Any = leaf(((-1, -3), (0, -2)))


class StagHunt(MatrixGame):
    """Action 0 hunts the stag, which pays only if both do."""

    payoffs: Any = leaf(((4, 0), (3, 2)))


class Chicken(MatrixGame):
    """Action 0 swerves."""

    payoffs: Any = leaf(((0, -1), (1, -10)))


class MatchingPennies(MatrixGame):
    """Seat 0 wins when the actions match."""

    payoffs: Any = leaf((((1, -1), (-1, 1)), ((-1, 1), (1, -1))))


def is_two_by_two(env: Env) -> bool:
    """Whether `env`, inside any wrappers, is a matrix game of two actions each, with both of its seats."""
    return isinstance(env.game, MatrixGame) and env.game.table_shape == (2, 2) and env.num_agents == 2


def payoff_table(payoffs: Any) -> Any:
    """`payoffs` as float32 `[rows, columns, 2]`."""
    shapes = "a square table of the row player's payoffs, or a table of [seat 0, seat 1] pairs, at least 2 x 2"
    numpy: Any = jnp if isinstance(payoffs, jax.core.Tracer) else np
    try:
        table = numpy.array(payoffs, np.float32)
    except (TypeError, ValueError):
        raise ConfigError(f"must be {shapes}; got {payoffs!r}.", "payoffs") from None
    if table.ndim == 2 and table.shape[0] == table.shape[1]:
        table = numpy.stack([table, table.T], axis=-1)
    if table.ndim != 3 or table.shape[2] != 2 or min(table.shape[:2]) < 2:
        raise ConfigError(f"must be {shapes}; got the shape {list(table.shape)}.", "payoffs")
    if numpy is np and not np.isfinite(table).all():
        raise ConfigError(f"must all be finite numbers, got {payoffs!r}.", "payoffs")
    return table
