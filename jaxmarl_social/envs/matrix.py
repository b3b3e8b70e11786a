"""Iterated matrix games. Action 0 cooperates and action 1 defects."""

import functools
import itertools
import math
import warnings
from collections.abc import Iterable
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.analysis.tables import game_table, is_symmetric
from jaxmarl_social.core.arrays import look_up
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import checked, default_of, derived, leaf, static
from jaxmarl_social.core.xla.fusion import materialise
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.canvas import TABLE_ROWS
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.payoffs import joined_tables, payoff_table
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.strategies import Strategy, always

COOPERATE, DEFECT = 0, 1
_START, _NEVER = -1, -2  # in place of a cell of the table


class MatrixGame(Env):
    """A table of payoffs that is played `horizon` times. The default table is Bach or Stravinsky.

    A seat sees a one-hot vector. Entry 0 is set at the start, and afterwards the entry `1 + a * choices + b`, where a
    is the seat's last action and b is the other's. With two actions, the entries are start, CC, CD, DC and DD. With
    more seats, the digits go on with the actions of the next seats, in a circle. Nobody sees a clock, so the end of an
    episode is a truncation. The metric `cooperation` is the share of a seat's actions that are 0.

    Seats may have different numbers of actions, and the actions that a seat lacks are masked. The game is `symmetric`
    if any two seats that swap their actions also swap their payoffs.

    Attributes:
        num_agents: The number of seats. It follows from the table, and any other number is refused.
        payoffs: The table, as nested lists, an array or a pandas DataFrame. The shape `[rows, columns, 2]` holds both
            payoffs in each cell, where seat 0 picks the row, and `[a, b, c, 3]` and so on do so for more seats. A
            square table holds the row player's payoffs in a symmetric game. The shape `[2^seats, seats]` lists the
            cells of a game of two actions as rows, such as CC, CD, DC and DD. The shape `[seats + 1, 2]` is pax's table
            of what a cooperator and a defector earn when k seats defect, which is recognised by its placeholders, 1000
            and -1000. A path, or a text that begins with `NFG`, is read in Gambit's `.nfg` format. A run stores the
            table itself, and never the path.
        player_payoffs: One table for each player, in place of `payoffs`, as in `nashpy.Game(A, B)`. Its shape is
            `[2, rows, columns]`, `[3, a, b, c]` and so on, with seat 0's action first in every table. A shape such as
            `[2, 2, 2]` fits both options, so take care to use the right one.
    """

    file_options: ClassVar[tuple[str, ...]] = ("payoffs",)

    num_agents: int | None = static(None, at_least=2)  # type: ignore[assignment]
    horizon: int = static(16, at_least=1, at_most=10_000_000)
    payoffs: Any = leaf((((3, 2), (0, 0)), ((0, 0), (2, 3))))
    player_payoffs: Any = leaf(None)
    table_shape: tuple[int, ...] = derived()

    def prepare(self) -> dict[str, Any]:
        table = payoff_table(self.payoffs) if self.player_payoffs is None else self._table_by_player()
        seats = table.shape[-1]
        with within("num_agents"):
            if checked(self.num_agents, int | None, {}) not in (None, seats):
                raise ConfigError(f"must be {seats}, as the payoffs are for {seats} players; got {self.num_agents}.")
        # The number of seats is left open even where it was given, so that `replace` follows a new table.
        return {"payoffs": game_table(table), "player_payoffs": None, "num_agents": None}

    def derive(self) -> dict[str, Any]:
        *shape, seats = self.payoffs.shape
        return {"num_agents": seats, "table_shape": tuple(shape), "symmetric": is_symmetric(self.payoffs)}

    def to_config(self, without: Iterable[str] = ()) -> dict[str, Any]:
        """One game has one config, however its table was given."""
        return super().to_config([*without, "player_payoffs"])

    def _table_by_player(self) -> Any:
        """A stored config always has `payoffs`, so giving both cannot be an error."""
        table, given = joined_tables(self.player_payoffs), payoff_table(self.payoffs)
        default = payoff_table(default_of(self.__dataclass_fields__["payoffs"]))
        known = isinstance(table, np.ndarray) and isinstance(given, np.ndarray)
        if known and not (np.array_equal(given, table) or np.array_equal(given, default)):
            warnings.warn(f"player_payoffs is played in place of payoffs={given.tolist()}.", stacklevel=2)
        return table

    @property
    def fixed_length(self) -> bool:
        return type(self).step is MatrixGame.step

    @property
    def action_space(self) -> Discrete:
        return Discrete(choices=max(self.table_shape))

    @property
    def one_hot_sizes(self) -> tuple[int, ...]:
        return (1 + self.action_space.choices ** len(self.table_shape),)

    def reset(self, key: Array) -> tuple[Array, TimeStep]:
        t = jnp.int32(0)
        return t, self._show(t, _START, 0.0, cooperated=np.zeros(len(self.table_shape)))

    @default_numerics
    def step(self, key: Array, state: Array, actions: Array) -> tuple[Array, TimeStep]:
        """An action outside a seat's range is played as the nearest one inside it."""
        cell = jnp.clip(actions[0], 0, self.table_shape[0] - 1)
        for seat, count in enumerate(self.table_shape[1:], 1):
            cell = cell * count + jnp.clip(actions[seat], 0, count - 1)
        cell = materialise(cell)  # XLA would otherwise compute it again for each entry of the observations.
        t, reward = state + 1, look_up(jnp.reshape(self.payoffs, (-1, len(self.table_shape))), cell)
        return t, self._show(t, cell, reward, cooperated=actions <= COOPERATE)

    def describe(self, state: Array) -> dict[str, Any]:
        """The step and the table of payoffs. The last actions are in the observations, and not in the state."""
        cells = itertools.islice(np.ndindex(self.table_shape), TABLE_ROWS + 1)
        return {"step": state} | {f"pay for {' '.join(map(str, cell))}": self.payoffs[cell] for cell in cells}

    def _show(self, t: Array, cell: Array | int, reward: Any, cooperated: Any) -> TimeStep:
        """`cell` is the one just played in the table of payoffs, counted row by row."""
        shape, choices = np.array(self.table_shape), self.action_space.choices
        cells = np.arange(math.prod(shape), dtype=np.int32).reshape(shape)
        cells, seats = (
            np.pad(cells, [(0, choices - count) for count in shape], constant_values=_NEVER),
            range(len(shape)),
        )
        shown_for = np.insert([cells.transpose(np.roll(seats, -seat)).ravel() for seat in seats], 0, _START, axis=1)
        return self.timestep(
            Observation(vector=jnp.asarray(cell == shown_for, jnp.float32)),
            t,
            reward,
            action_mask=np.arange(choices) < shape[:, None],
            metrics={"cooperation": rate(cooperated, t > 0)},
        )

    def last_actions(self, obs: Observation) -> tuple[Array, ...]:
        """A seat's own last action and then the others', read from its observation. All cooperate before the start."""
        choices, seats = self.action_space.choices, len(self.table_shape)
        actions = [obs.vector[..., 1 : 1 + choices**seats].argmax(-1)]
        for _ in range(seats - 1):
            actions[:1] = jnp.divmod(actions[0], choices)
        return tuple(actions)

    @property
    def strategies(self) -> dict[str, Strategy]:
        def play(action: Any) -> Array:
            return jax.nn.one_hot(action, self.action_space.choices)

        def defect_if(condition: Array) -> Array:
            return play(jnp.where(condition, DEFECT, COOPERATE))

        def harshest(obs: Observation) -> Array:
            return functools.reduce(jnp.maximum, self.last_actions(obs)[1:])

        def disagreed(obs: Observation) -> Array:
            action, *others = self.last_actions(obs)
            return functools.reduce(jnp.logical_or, [action != other for other in others])

        def ever_betrayed(obs: Observation, betrayed: Array) -> Array:
            return jnp.maximum(betrayed, harshest(obs) != COOPERATE)

        return super().strategies | {
            "always_cooperate": always(COOPERATE, self.action_space.choices),
            "always_defect": always(DEFECT, self.action_space.choices),
            "tit_for_tat": Strategy(lambda obs, _: play(harshest(obs))),
            "grim": Strategy(lambda _, betrayed: defect_if(betrayed[0] > 0), ever_betrayed, memory_size=1),
            "win_stay_lose_shift": Strategy(lambda obs, _: defect_if(disagreed(obs))),
        }


class PrisonersDilemma(MatrixGame):
    """The iterated prisoner's dilemma, a `MatrixGame` with the payoffs of Foerster et al. 2018 (LOLA).

    Action 0 cooperates and action 1 defects. Two cooperators get -1 each and two defectors -2 each. A defector gets 0
    against a cooperator, who gets -3.
    """

    payoffs: Any = leaf(((-1, -3), (0, -2)))


class StagHunt(MatrixGame):
    """The stag hunt, a `MatrixGame`. Action 0 hunts the stag, which pays 4 if both seats do so and otherwise 0.

    Action 1 hunts hares, which pays 3 beside a stag hunter and 2 beside another hare hunter.
    """

    payoffs: Any = leaf(((4, 0), (3, 2)))


class Chicken(MatrixGame):
    """The game of chicken, a `MatrixGame`. Action 0 swerves, and action 1 drives straight on.

    A seat that drives on takes 1 from a seat that swerves. If both drive on, each gets -10.
    """

    payoffs: Any = leaf(((0, -1), (1, -10)))


class MatchingPennies(MatrixGame):
    """Matching pennies, a zero-sum `MatrixGame`. Seat 0 wins 1 if the actions match, and otherwise seat 1 does."""

    payoffs: Any = leaf((((1, -1), (-1, 1)), ((-1, 1), (1, -1))))


def is_two_by_two(env: Env) -> bool:
    """Whether `env`, inside any wrappers, is a matrix game of two actions each, with both of its seats."""
    return isinstance(env.game, MatrixGame) and env.game.table_shape == (2, 2) and env.num_agents == 2
