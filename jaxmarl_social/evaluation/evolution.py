"""A tournament's groups are also ranked by alpha-rank, and in a zero-sum game by the Nash average.

The ranking is given at `evolution.alpha` and at alphas from 0.01 to 100, with intervals from 200 resamples of each
group's members. Two seats that are alike form one population, in which a group meets itself with its self-play score.
Two seats that differ have one population each, and a group's share is its mean over both. With more than 12 groups,
they share one population and draw their seats by lot. With more seats, the players of a game are drawn from one
population without replacement. There is no ranking for a single group, or with `pairs=between_groups`.

`dynamics.png` shows the replicator's flow if there are three groups that meet in pairs. Otherwise it shows who invades
whom, among the ten groups with the largest shares.
"""

from typing import Any, NamedTuple

import numpy as np

from jaxmarl_social.analysis.alpha_rank import alpha_rank, in_pairs, log_fixation_in_groups, stationary
from jaxmarl_social.analysis.nash import NashAverage, is_zero_sum, nash_average
from jaxmarl_social.evaluation.rules import Evolution
from jaxmarl_social.evaluation.standings import best_first
from jaxmarl_social.evaluation.statistics import Estimate
from jaxmarl_social.evaluation.tournament import Tournament

ALPHAS = (0.01, 0.1, 1.0, 10.0, 100.0)
RESAMPLES = 200
MOST_BY_SEAT = 12  # groups; more make too many profiles, and are ranked as if seats were drawn by lot


class Dynamics(NamedTuple):
    settings: Evolution
    by_seat: bool  # whether each seat has a population of its own; a group's mass is then its mean over them
    ranking: dict[str, Estimate]  # each group's mass, the largest first
    sweep: dict[float, dict[str, float]]  # the masses at other strengths of selection
    fixation: np.ndarray  # [mutant, resident], in one population and in the order of the groups
    nash: NashAverage | None

    def to_config(self) -> dict[str, Any]:
        groups, nash = list(self.sweep[ALPHAS[0]]), None
        if self.nash is not None:
            nash = {key: dict(zip(groups, x.tolist(), strict=True)) for key, x in self.nash._asdict().items()}
        return self.settings.to_config() | {
            "by_seat": self.by_seat,
            "ranking": [
                {"group": name, "mass": x.mean, "low": x.low, "high": x.high} for name, x in self.ranking.items()
            ],
            "sweep": [{"alpha": alpha, "mass": masses} for alpha, masses in self.sweep.items()],
            "fixation": {
                name: dict(zip(groups, row, strict=True))
                for name, row in zip(groups, self.fixation.tolist(), strict=True)
            },
            "nash_average": nash,
        }


def dynamics(result: Tournament, score: str, settings: Evolution, symmetric: bool) -> Dynamics | None:
    """None for one group, or if a pair is missing. Intervals come from resampling each group's members."""
    groups, payoffs, two_seats = list(result.groups), result.group_payoffs(score), result.counts is None
    if len(groups) < 2 or not np.isfinite(table := payoffs()).all():
        return None
    by_seat = two_seats and not symmetric and len(groups) <= MOST_BY_SEAT
    settings = settings.replace(m=max(settings.m, len(table)))

    def log_fixation(table: np.ndarray, alpha: float) -> np.ndarray:
        return log_fixation_in_groups(in_pairs(table.mean(0)) if two_seats else table, settings.m, alpha)

    def masses(table: np.ndarray, alpha: float) -> np.ndarray:
        if not by_seat:
            return stationary(log_fixation(table, alpha))
        profiles = alpha_rank([table[0], table[1].T], settings.m, alpha)
        return (profiles.sum(0) + profiles.sum(1)) / 2

    bounds = np.full((2, len(groups)), np.nan)
    if any(len(members) > 1 for members in result.groups.values()):
        random = np.random.default_rng(0)
        bounds = np.percentile([masses(payoffs(random), settings.alpha) for _ in range(RESAMPLES)], [2.5, 97.5], axis=0)
    scores = np.vstack([masses(table, settings.alpha), bounds]).T.tolist()
    ranking = best_first({name: Estimate(*mass) for name, mass in zip(groups, scores, strict=True)})
    sweep = {
        alpha: dict(zip(groups, masses(table, alpha).tolist(), strict=True))
        for alpha in sorted({*ALPHAS, settings.alpha})
    }
    nash = nash_average(table.mean(0)) if two_seats and is_zero_sum(np.stack([table[0], table[1].T])) else None
    return Dynamics(settings, by_seat, ranking, sweep, np.exp(log_fixation(table, settings.alpha)), nash)
