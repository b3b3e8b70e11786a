"""Dilemmas for any number of players, whose payoffs depend on how many cooperate.

The first three are those of Souly et al. 2023 (arXiv 2312.12564), and the last is that of Zhao et al. 2022 (POLA).
"""

import math
from typing import Any

import numpy as np

from jaxmarl_social.analysis.tables import game_table
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import derived, leaf, static
from jaxmarl_social.envs.matrix import COOPERATE, MatrixGame


class CountingGame(MatrixGame):
    """A matrix game whose payoffs depend only on how many seats cooperate. Action 0 cooperates.

    Attributes:
        num_agents: The number of seats, from which the table follows. An observation has `2^num_agents + 1` entries.
    """

    symmetric = True
    file_options = ()

    num_agents: int = static(3, at_least=3, at_most=10)
    payoffs: Any = derived(static=False)
    player_payoffs: Any = derived(static=False)

    def paid(self, cooperators: np.ndarray, cooperates: np.ndarray) -> Any:
        """A seat's payoff, from how many cooperate in all and whether it is one of them."""
        raise NotImplementedError

    def prepare(self) -> dict[str, Any]:
        return {}

    def derive(self) -> dict[str, Any]:
        shape = (2,) * self.num_agents
        cooperates = np.moveaxis(np.indices(shape), 0, -1) == COOPERATE
        table = self.paid(cooperates.sum(-1, keepdims=True), cooperates)
        return {"payoffs": game_table(table.astype(np.float32)), "table_shape": shape}


class NPlayerDilemma(CountingGame):
    """The prisoner's dilemma for three or more players (Souly et al. 2023).

    With k cooperators, a cooperator earns `2 (k - 1)` and a defector `2k + 1`. So a seat that defects gains 1, and
    costs every other seat 2.
    """

    def paid(self, cooperators: np.ndarray, cooperates: np.ndarray) -> Any:
        return np.where(cooperates, 2 * (cooperators - 1), 2 * cooperators + 1)


class NPlayerStagHunt(CountingGame):
    """The stag hunt for three or more players (Souly et al. 2023).

    Hunting costs 3. If at least half of the seats hunt, every seat gets 6 times the share that hunted.
    """

    def paid(self, cooperators: np.ndarray, cooperates: np.ndarray) -> Any:
        caught = cooperators >= math.ceil(self.num_agents / 2)
        return caught * 6 * cooperators / self.num_agents - 3 * cooperates


class Tragedy(CountingGame):
    """The tragedy of the commons for three or more players (Souly et al. 2023).

    Restraint costs 3. If more than half of the seats show it, every seat gets 5.
    """

    def paid(self, cooperators: np.ndarray, cooperates: np.ndarray) -> Any:
        return 5 * (cooperators > self.num_agents / 2) - 3 * cooperates


class Contribution(CountingGame):
    """A public goods game (Zhao et al. 2022). Contributing costs 1, and the multiplied pot is shared equally.

    Attributes:
        factor: The number by which the pot is multiplied. It must lie between 1 and `num_agents`, or there is no
            dilemma.
    """

    num_agents: int = static(2, at_least=2, at_most=10)
    factor: float = leaf(1.33, above=1)

    def validate(self) -> None:
        if isinstance(self.factor, float) and self.factor >= self.num_agents:
            raise ConfigError(f"must be below num_agents, {self.num_agents}, or there is no dilemma.", "factor")

    def paid(self, cooperators: np.ndarray, cooperates: np.ndarray) -> Any:
        return self.factor * cooperators / self.num_agents - 1.0 * cooperates
