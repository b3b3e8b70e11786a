"""A pair's result follows from its two methods alone, and is never lost."""

import json

import numpy as np
import pytest

from jaxmarl_social import round_robin
from jaxmarl_social.config.arguments import Arguments
from jaxmarl_social.config.round_robin import read_round_robin
from jaxmarl_social.jobs.round_robin.plan import plan_round_robin
from jaxmarl_social.jobs.round_robin.result import Outcome, learners_standings
from jaxmarl_social.storage.round_robin_folder import RoundRobinFolder
from tests.commands import run_other

SMALL = ["env=ipd", "seeds=2", "updates=4"]


def planned(*methods, **options):
    request = read_round_robin(Arguments({"methods": list(methods), "env": "ipd", **options}, None))
    pairings = plan_round_robin(request).pairings
    return {frozenset(pairing.names): pairing for pairing in pairings}


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_pair_is_the_same_in_any_order_and_any_company():
    alone, crowded = planned("exact_naive", "exact_lola"), planned("exact_mfos", "exact_lola", "pg", "exact_naive")
    for pair, pairing in alone.items():
        assert (pairing.names, pairing.key, pairing.updates) == (crowded[pair].names, crowded[pair].key, 200)
        assert crowded[pair].trial.gamma is not None
    assert crowded[frozenset(["exact_mfos", "pg"])].updates == 100


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.usefixtures("unoptimised")
def test_a_stopped_round_robin_keeps_its_finished_pairs(tmp_path, capsys, monkeypatch):
    save_pair, methods = RoundRobinFolder.save_pair, "methods=[exact_naive,exact_lola]"

    def save_and_stop(folder, key, rewards):
        save_pair(folder, key, {score: np.full_like(values, 7) for score, values in rewards.items()})
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(RoundRobinFolder, "save_pair", save_and_stop)
        round_robin.main([methods, *SMALL, f"out={tmp_path}"])
    (tmp_path / "pairs.csv").write_text(",".join(RoundRobinFolder.HEADINGS) + "\nexact_naive,exa")
    assert run_other(round_robin, methods, *SMALL, f"out={tmp_path}") == 0
    table = json.loads((tmp_path / "summary.json").read_text())["table"]
    assert table["exact_naive"]["exact_naive"]["mean"] == 7 and -3 < table["exact_lola"]["exact_lola"]["mean"] < 0
    assert capsys.readouterr().out.count("finished earlier") == 1
    assert run_other(round_robin, methods, *SMALL, "seed=1", f"out={tmp_path}") == 2
    assert "already holds results" in capsys.readouterr().err


def test_a_table_that_is_not_a_round_robins_is_kept(tmp_path):
    (tmp_path / "pairs.csv").write_text("my,own\n")
    with pytest.raises(ValueError, match="already holds results"):
        RoundRobinFolder(tmp_path).check_can_hold({})


def test_a_diverged_method_comes_last_and_counts_for_no_other():
    def outcome(first, second, *rewards):
        return Outcome((first, second), np.array(rewards, float), None)

    lost = [np.nan, np.nan]
    outcomes = [
        outcome("wild", "wild", lost, lost),
        outcome("wild", "a", [9, -9], lost),
        outcome("wild", "b", lost, lost),
    ]
    outcomes += [outcome("a", "a", [1, 1], [3, 3]), outcome("a", "b", [0, 4], lost), outcome("b", "b", [2, 2], [2, 2])]
    ranking = learners_standings(outcomes, "trial").ranking
    assert list(ranking) == ["b", "a", "wild"]
    np.testing.assert_equal([score.mean for score in ranking.values()], [3, 1, np.nan])


@pytest.mark.parametrize(
    ("size", "message"),
    [("updates=2e9", "updates: must be"), ("num_envs=1e8", "Lower num_envs"), ("rollout_steps=1e7", "Lower rollout_")],
)
def test_what_cannot_fit_in_memory_is_refused(size, message, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("jaxmarl_social.jobs.round_robin.plan.host_memory", lambda: 2**33)
    assert run_other(round_robin, "methods=[pg]", "env=ipd", size, f"out={tmp_path}/league") == 2
    assert message in capsys.readouterr().err and not (tmp_path / "league").exists()


def test_sizes_without_effect_are_pointed_out():
    with pytest.warns(UserWarning, match="has no effect") as caught:
        planned({"name": "exact_naive", "num_envs": 3}, meta_updates=5, num_envs=2)
    keys = {str(warning.message).partition(" has")[0] for warning in caught}
    assert {"meta_updates", "num_envs", "methods.exact_naive: num_envs"} <= keys
