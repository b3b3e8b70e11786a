"""From the scores of pairs to those of groups, with intervals from a bootstrap over members."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jaxmarl_social.evaluation.statistics import Estimate

RESAMPLES = 2000
Table = dict[str, dict[str, Estimate]]  # [group][opponents]


class Standings(NamedTuple):
    """What each group's members earn."""

    table: Table  # within a group, only between different members
    self_play: dict[str, Estimate]  # each member against its own copy
    ranking: dict[str, Estimate]  # the mean over the groups that it met, best first


def standings(earned: np.ndarray, groups: Mapping[str, Sequence[int]]) -> Standings:
    """`earned[i, j]` is what member i earns against member j, and `groups` lists each group's members.

    What was not played is NaN. A group's ranking leaves out its own cell unless its members met each other.

    A resample draws each group's members with replacement and keeps all the matches among them, since matches that
    share a member are not independent. A member drawn twice does not count as its own cross-play partner.
    """
    random, nothing = np.random.default_rng(0), Estimate()
    counts = {name: _bootstrap_counts(random, len(members)) for name, members in groups.items()}
    table: Table = {name: dict.fromkeys(groups, nothing) for name in groups}
    self_play, ranking = dict.fromkeys(groups, nothing), {}
    for name, members in groups.items():
        own, several, cells = counts[name], len(members) > 1, []
        for other, opponents in groups.items():
            block = earned[np.ix_(members, opponents)]
            if other != name:
                cells.append(_resampled_means(block, np.ones(block.shape, bool), own, counts[other]))
                table[name][other] = _percentile_estimate(cells[-1], several or len(opponents) > 1)
                continue
            alone = own @ block.diagonal() / len(members)
            self_play[name] = _percentile_estimate(alone, several)
            if not np.isnan(block).any():
                cells.append(_resampled_means(block, ~np.eye(len(members), dtype=bool), own, own) if several else alone)
                # Two members make one pair, which every resample would repeat.
                table[name][name] = _percentile_estimate(cells[-1], len(members) > 2) if several else nothing
        varies = any(np.isfinite(score.low) for score in table[name].values())
        ranking[name] = _percentile_estimate(np.mean(cells or [np.full(1, np.nan)], axis=0), varies)
    order = sorted(ranking, key=lambda name: np.nan_to_num(-ranking[name].mean, nan=np.inf))
    return Standings(table, self_play, {name: ranking[name] for name in order})


def _bootstrap_counts(random: np.random.Generator, members: int) -> np.ndarray:
    """`[1 + RESAMPLES, members]`: how often each member counts in the sample itself, and then in each resample."""
    return np.vstack([np.ones(members), random.multinomial(members, np.full(members, 1 / members), RESAMPLES)])


def _resampled_means(block: np.ndarray, counted: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """For each resample, the mean of the `counted` entries of `block`, weighted by both members' counts."""
    total, weight = ((rows @ values * columns).sum(1) for values in (np.where(counted, block, 0.0), counted))
    return total / np.where(weight > 0, weight, np.nan)


def _percentile_estimate(means: np.ndarray, has_interval: bool) -> Estimate:
    """The percentile interval, over the resamples that hold a pair."""
    if not has_interval or not np.isfinite(means[0]):
        return Estimate(float(means[0]))
    return Estimate(float(means[0]), *np.nanpercentile(means[1:], [2.5, 97.5]).tolist())
