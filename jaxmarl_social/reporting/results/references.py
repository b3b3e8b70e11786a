"""What random play and a game's scripted players earn, which gives the methods' figures their scale."""

from typing import NamedTuple

import numpy as np

from jaxmarl_social.core.quantities import REWARD, unit
from jaxmarl_social.evaluation import measures
from jaxmarl_social.evaluation.ranking import GameKind
from jaxmarl_social.evaluation.statistics import Estimate, tied

RANDOM, COOPERATOR, DEFECTOR = "random", "always_cooperate", "always_defect"


class References(NamedTuple):
    """Plain data, which a comparison stores."""

    kind: GameKind
    figures: dict[str, dict[str, float]]  # by player and metric
    deviations: dict[str, float]  # by metric, the standard deviation of random play's figure over single episodes
    episodes: int  # behind each figure
    exact: bool  # whether any best responses were computed, and not trained

    def estimate(self, player: str, metric: str, episodes: int) -> Estimate:
        """A player's figure, within the range that luck gives a method which plays like it for so many `episodes`."""
        mean = self.figures.get(player, {}).get(metric, np.nan)
        usual = self.deviations.get(measures.SELF_PLAY, 0.0) if unit(metric) == REWARD else 0.0
        margin = 3 * self.deviations.get(metric, usual) * np.sqrt(1 / episodes + 1 / self.episodes)
        return Estimate(mean, mean - margin, mean + margin)

    def beneath(self, other: "References") -> "References":
        """`other`, with those of these figures that it lacks."""
        figures = {name: self.figures.get(name, {}) | found for name, found in other.figures.items()}
        return other._replace(figures=figures, deviations=self.deviations | other.deviations)

    @property
    def levels(self) -> dict[str, float]:
        """What mutual cooperation and mutual defection earn. Empty unless the game is a dilemma."""
        if self.kind != "dilemma":
            return {}
        cooperating, defecting = (self.figures[name].get(measures.SELF_PLAY, np.nan) for name in (COOPERATOR, DEFECTOR))
        if tied(cooperating, defecting):
            return {}
        return {"mutual cooperation": cooperating, "mutual defection": defecting}
