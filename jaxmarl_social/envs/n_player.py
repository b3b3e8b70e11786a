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
    """A matrix game whose table follows from `num_agents`. An observation has `2^num_agents + 1` entries."""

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
    """Defecting always pays 1 more, and costs everyone else 2."""

    def paid(self, cooperators: np.ndarray, cooperates: np.ndarray) -> Any:
        return np.where(cooperates, 2 * (cooperators - 1), 2 * cooperators + 1)


class NPlayerStagHunt(CountingGame):
    """Hunting costs 3. If at least half hunt, everyone gets 6 times the share that did."""

    def paid(self, cooperators: np.ndarray, cooperates: np.ndarray) -> Any:
        caught = cooperators >= math.ceil(self.num_agents / 2)
        return caught * 6 * cooperators / self.num_agents - 3 * cooperates


class Tragedy(CountingGame):
    """The tragedy of the commons. Restraint costs 3, and if more than half show it, everyone gets 5."""

    def paid(self, cooperators: np.ndarray, cooperates: np.ndarray) -> Any:
        return 5 * (cooperators > self.num_agents / 2) - 3 * cooperates


class Contribution(CountingGame):
    """Contributing costs 1. The pot is multiplied by `factor`, and shared equally."""

    num_agents: int = static(2, at_least=2, at_most=10)
    factor: float = leaf(1.33, above=1)

    def validate(self) -> None:
        if isinstance(self.factor, float) and self.factor >= self.num_agents:
            raise ConfigError(f"must be below num_agents, {self.num_agents}, or there is no dilemma.", "factor")

    def paid(self, cooperators: np.ndarray, cooperates: np.ndarray) -> Any:
        return self.factor * cooperators / self.num_agents - 1.0 * cooperates
