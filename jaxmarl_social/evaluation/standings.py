"""A tournament's scores for groups follow from those of its pairs of members.

In a cell, each member of the row's group has its mean over the column's members and over both seats. The group has the
interquartile mean (IQM) of those values. The ranking is the IQM of each member's mean over the groups, so every group
counts equally whatever its size. A group of one counts its self-play in place of its empty diagonal cell. A member
whose weights are not finite is left out, and a group with no other member comes last.

The 95% intervals come from 2,000 bootstrap resamples. Pairs that share a member are not independent, so a resample
draws each group's members with replacement and keeps all the matches among them. A member that is drawn twice is not
its own cross-play partner. There is no interval between two groups of one, nor for cross-play among fewer than three
members. Members count as independent runs, so put checkpoints of one seed into different groups.

With N > 2 seats, k copies of one member play among N - k copies of the other, for every k. They take adjacent seats in
each of the N rotations, or in evenly spaced rotations if there are over 16 seats and fewer episodes than seats. No
messages pass between the two sides. A cell is the mean over k from 1 to N - 1.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxmarl_social.core.display import Display, number
from jaxmarl_social.evaluation.statistics import FEWEST_SEEDS, Estimate, Score, interquartile_mean, robust_estimate

RESAMPLES = 2000
Table = dict[str, dict[str, Estimate]]  # [group][opponents]


class Standings(NamedTuple):
    """What each group's members earn. The `mean` of every estimate is an interquartile mean over the members."""

    table: Table  # within a group, only between different members
    self_play: dict[str, Estimate]  # each member against its own copy
    ranking: dict[str, Estimate]  # the mean over the groups that it met, best first

    @property
    def rows(self) -> list[dict[str, Any]]:
        """A row for each group, best first."""
        return [
            {"group": name, "iqm": iqm, "low": low, "high": high, "self_play": self.self_play[name].mean}
            for name, (iqm, low, high) in self.ranking.items()
        ]

    def __repr__(self) -> str:
        return self.display().text()

    def _repr_html_(self) -> str:
        return self.display().html()

    def display(self, title: str = "Standings") -> Display:
        rows = [[name, *map(number, (*score, self.self_play[name].mean))] for name, score in self.ranking.items()]
        return Display(title, ["group", "score", "95% from", "to", "self-play"], rows)


class _Cell(NamedTuple):
    """`[1 + RESAMPLES, members]`: what each earns from the opponents that were drawn, and how many those are."""

    total: np.ndarray
    opponents: np.ndarray


def standings(earned: np.ndarray, groups: Mapping[str, Sequence[int]]) -> Standings:
    """`earned[i, j]` is what member i earns against member j, and `groups` lists each group's members.

    What was not played is NaN. A group's ranking leaves out its own cell unless its members met each other.
    A member that has no finite result has diverged, and the others stand as if it had not taken part.
    Each member scores its mean over its opponents, and a group the interquartile mean (IQM) of its members' scores.

    A resample draws each group's members with replacement and keeps all the matches among them, since matches that
    share a member are not independent. A member drawn twice does not count as its own cross-play partner.
    """
    random, nothing, is_sound = np.random.default_rng(0), Estimate(), np.isfinite(earned).any(1)
    table: Table = {name: dict.fromkeys(groups, nothing) for name in groups}
    self_play, ranking = dict.fromkeys(groups, nothing), dict.fromkeys(groups, nothing)
    groups = {name: sound for name, members in groups.items() if (sound := [x for x in members if is_sound[x]])}
    counts = {name: _bootstrap_counts(random, len(members)) for name, members in groups.items()}
    for name, members in groups.items():
        drawn, several, cells = counts[name], len(members) > 1, []
        for other, opponents in groups.items():
            block = earned[np.ix_(members, opponents)]
            counted = np.isfinite(block)
            if other == name:
                alone = _Cell(np.broadcast_to(block.diagonal(), drawn.shape), np.ones(drawn.shape))
                self_play[name] = _interquartile([alone], drawn, several)
                counted &= ~np.eye(len(members), dtype=bool) if several else True
            if not counted.any():
                continue
            cells.append(_against(block, counted, counts[other]))
            if other != name:
                table[name][other] = _interquartile(cells[-1:], drawn, several or len(opponents) > 1)
            elif several:  # Two members make one pair, which every resample would repeat.
                table[name][name] = _interquartile(cells[-1:], drawn, len(members) > 2)
        varies = any(np.isfinite(score.low) for score in table[name].values())
        ranking[name] = _interquartile(cells, drawn, varies) if cells else nothing
    return Standings(table, self_play, best_first(ranking))


def best_first(scores: Mapping[str, Estimate]) -> dict[str, Estimate]:
    return dict(sorted(scores.items(), key=lambda item: np.nan_to_num(-item[1].mean, nan=np.inf)))


def _bootstrap_counts(random: np.random.Generator, members: int) -> np.ndarray:
    """`[1 + RESAMPLES, members]`: how often each member counts in the sample itself, and then in each resample."""
    return np.vstack([np.ones(members), random.multinomial(members, np.full(members, 1 / members), RESAMPLES)])


def _against(block: np.ndarray, counted: np.ndarray, drawn: np.ndarray) -> _Cell:
    """The `counted` entries of `block`, each as often as its column was `drawn`."""
    return _Cell(drawn @ np.where(counted, block, 0.0).T, drawn @ counted.T)


def _interquartile(cells: Sequence[_Cell], counts: np.ndarray, has_interval: bool) -> Estimate:
    values = np.mean([_ratio(*cell) for cell in cells], axis=0)
    if 1 < values.shape[1] < FEWEST_SEEDS or np.isnan(values[0]).any():
        return robust_estimate(values[0])
    drawn = np.repeat(values, counts.astype(int).ravel()).reshape(values.shape)
    return Score.of(_percentile_estimate(interquartile_mean(drawn), has_interval), values[0])


def _ratio(total: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return total / np.where(weight > 0, weight, np.nan)


def _percentile_estimate(iqms: np.ndarray, has_interval: bool) -> Estimate:
    """The percentile interval, over the resamples that hold a pair."""
    if not has_interval or not np.isfinite(iqms[0]):
        return Estimate(float(iqms[0]))
    return Estimate(float(iqms[0]), *np.nanpercentile(iqms[1:], [2.5, 97.5]).tolist())
