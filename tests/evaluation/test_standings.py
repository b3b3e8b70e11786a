from functools import partial

import numpy as np
import pytest
from scipy.stats import bootstrap, trim_mean

from jaxmarl_social.evaluation.standings import standings


def test_self_play_is_apart_from_cross_play_and_groups_count_equally():
    # Three seeds that get on only with their own copies, and one scripted player.
    earned = np.array([[9, 1, 1, 4], [1, 9, 1, 5], [1, 1, 9, 6], [2, 2, 2, 7]], float)
    table, self_play, ranking = standings(earned, {"seeds": [0, 1, 2], "script": [3]})
    assert table["seeds"]["seeds"] == (1, 1, 1) and self_play["seeds"] == (9, 9, 9)
    assert (table["seeds"]["script"].mean, table["script"]["seeds"].mean) == (5, 2)
    assert np.isnan(table["script"]["script"]).all() and self_play["script"].mean == 7
    assert [(group, score.mean) for group, score in ranking.items()] == [("script", 4.5), ("seeds", 3)]


def test_intervals_resample_members_and_not_pairs():
    strength = np.random.default_rng(0).normal(size=20)
    earned = np.zeros((70, 70))
    earned[:20] = strength[:, None]
    table = standings(earned, {"a": range(20), "b": range(20, 70)}).table
    expected = bootstrap(
        [strength], partial(trim_mean, proportiontocut=0.25), method="percentile", random_state=1
    ).confidence_interval
    # Resampling the 1000 pairs would give an interval a seventh as wide.
    assert table["a"]["b"][1:] == pytest.approx(tuple(expected), abs=0.04)


def test_cross_play_intervals_cover_the_true_mean():
    random, covered = np.random.default_rng(1000), 0
    for _ in range(150):
        own, other = random.normal(size=(2, 16))
        score = standings(own[:, None] + other + 50 * np.eye(16), {"a": range(16)}).table["a"]["a"]
        covered += score.low < 0 < score.high
    assert 0.87 <= covered / 150 <= 0.99


def test_too_few_members_are_shown_one_by_one():
    table, self_play, _ = standings(np.arange(16.0).reshape(4, 4), {"two": [0, 1], "a": [2], "b": [3]})
    assert table["two"]["two"].mean == 2.5 and table["two"]["two"].seeds.tolist() == [1, 4]
    assert table["a"]["b"].mean == 11 and np.isnan(table["a"]["b"].low)
    assert self_play["two"] == (2.5, 0, 5)


def test_a_score_that_is_not_finite_ranks_last():
    earned = np.array([[np.nan, np.nan], [-5, -5]])
    assert list(standings(earned, {"broken": [0], "sound": [1]}).ranking) == ["sound", "broken"]
