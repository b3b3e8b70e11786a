import numpy as np
import pytest

from jaxmarl_social.core import quantities
from jaxmarl_social.core.display import number
from jaxmarl_social.core.quantities import declare_metric, lower_is_better, unit
from jaxmarl_social.evaluation.standings import standings
from jaxmarl_social.evaluation.statistics import probability_of_improvement, tied
from jaxmarl_social.reporting.league import rank, ranking


def test_metrics_have_their_directions():
    lower = "self_play/crashed_1 self_play/waste_share exploitability best_response/gain"
    lower += " vs_always_cooperate/defection self_play/final_distance train/value_loss_0 best_response_score"
    higher = "self_play/reward_0 best_response/cooperation vs_best_response/reward vs_always_defect/defection"
    higher += " team_0/gain hold_out/gap exact/reward scenarios/score vs_random/win_rate_1"
    assert all(map(lower_is_better, lower.split())) and not any(map(lower_is_better, higher.split()))
    assert (unit("tournament/score"), unit("self_play/episode_length")) == ("reward per step", "steps")


def test_a_short_episode_is_better_only_where_it_can_end_in_success():
    assert lower_is_better("self_play/episode_length", ["self_play/reward", "self_play/success"])
    assert not lower_is_better("self_play/episode_length", ["self_play/reward", "self_play/crashed"])


def test_a_user_declares_the_direction_of_a_metric(monkeypatch):
    monkeypatch.setattr(quantities, "_declared", {})
    assert not lower_is_better("self_play/spills_0")
    declare_metric("spills", lower_is_better=True, unit="litres")
    assert lower_is_better("self_play/spills_0") and unit("self_play/spills") == "litres"


@pytest.mark.parametrize("scale", [1e-20, 1e-5, 1e-3, 1, 1e7, 1e20])
def test_payoffs_of_any_size_are_shown_and_ranked(scale):
    found = standings(scale * np.array([[3.0, 0], [5, 1]]), {"kind": [0], "harsh": [1]})
    assert [rank(found, group) for group in ("harsh", "kind")] == [1, 2]
    assert float(number(1.23 * scale)) == pytest.approx(1.23 * scale, rel=1e-3, abs=0) and len(number(scale / 3)) < 13


def test_scores_that_cancel_to_rounding_are_tied_at_zero():
    earned = np.array([[0, 0.1 + 0.2, -0.3], [-0.3, 0, 0.3], [0.3, -0.1 - 0.2, 0]])
    found = standings(earned, {"rock": [0], "paper": [1], "scissors": [2]})
    assert {(rank(found, group), number(score.mean)) for group, score in ranking(found).items()} == {(1, "0.000")}


def test_the_probability_of_improvement_counts_every_pair():
    x, y = np.random.default_rng(0).normal(0, 1, (2, 300)).round(1)
    pairs = np.where(tied(x[:, None], y), 0.5, x[:, None] > y)
    assert probability_of_improvement(x, y, resamples=10).mean == pytest.approx(pairs.mean())
