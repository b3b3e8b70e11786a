"""Meta-shapers and the round robin of learners, through their commands."""

import csv
import json

import numpy as np
import pytest
from scipy.stats import trim_mean

import jaxmarl_social as js
from jaxmarl_social import report, round_robin
from jaxmarl_social.config.methods import Method, read_method
from jaxmarl_social.core.built_in import ALGORITHMS, LEARNERS
from tests.commands import run, run_other, untuned_settings

CHICKEN = ["env=chicken", "env.payoffs=[[0,-1],[1,-100]]"]


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_meta_shaper_sweeps_resumes_saves_and_reports(tmp_path, capsys, no_pictures):
    small = ["algo.episodes=3", "algo.outer.candidates=4", "algo.evaluation_trials=4", "seeds=1", "log_every=2"]
    common = ["+exp=chicken_mfos", *small, "evaluation.evaluators=[]", "final_rounds=1", "+sweep.algo.outer.lr=[0,0.3]"]
    assert run(*common, "updates=4", f"out={tmp_path}/whole") == 0
    assert run(*common, "updates=2", f"out={tmp_path}/halves") == 0 == run(f"resume={tmp_path}/halves", "updates=4")
    assert summary_of(tmp_path / "whole")["final"] == summary_of(tmp_path / "halves")["final"]
    assert "trial/reward_0" in (printed := capsys.readouterr().out) and "by_episode" not in printed
    still, moved = (js.load_agent(tmp_path / "whole", setting=setting).params for setting in (0, 1))
    assert not still["network"]["output"]["kernel"].any() and moved["network"]["output"]["kernel"].any()
    assert run_other(report, f"runs=[{tmp_path}/whole]", "gifs=false", f"out={tmp_path}/report") == 0
    assert "Seat 0 over a trial" in (tmp_path / "report/report.html").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_round_robin_of_naive_learners_and_lola_in_chicken(tmp_path, capsys):
    methods = "methods={naive:{name:exact_naive,gamma:0},lola:{name:exact_lola,gamma:0}}"
    assert run_other(round_robin, methods, *CHICKEN, "updates=100", "seeds=511", f"out={tmp_path}/league") == 0
    with (tmp_path / "league/pairs.csv").open() as file:
        rows = list(csv.DictReader(file))

    def rewards(first, second, seat):
        return [float(x[f"trial/reward_{seat}"]) for x in rows if (x["player_0"], x["player_1"]) == (first, second)]

    naive = [rewards("naive", "naive", 0) + rewards("naive", "naive", 1), rewards("naive", "lola", 0)]
    lola = [rewards("naive", "lola", 1), rewards("lola", "lola", 0) + rewards("lola", "lola", 1)]
    means = np.array([[np.mean(cell) for cell in row] for row in (naive, lola)])
    # From an independent prototype. LOLA bullies a naive learner, and crashes into itself.
    assert (abs(means - [[0, -0.97], [0.94, -86.6]]) < [[0.1, 0.1], [0.1, 6]]).all()
    stored = summary_of(tmp_path / "league")["table"]["lola"]["naive"]["mean"]
    assert len(lola[0]) == 511 and stored == pytest.approx(trim_mean(lola[0], 0.25))
    assert "closed form" in capsys.readouterr().out and (tmp_path / "league/heatmap.png").exists()
    assert run_other(report, f"runs=[{tmp_path}/league]", f"out={tmp_path}/report") == 0
    assert "learned against each other" in (tmp_path / "report/report.html").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_shaper_is_trained_for_each_seat_of_an_uneven_game(tmp_path):
    arguments = ["methods=[exact_naive,exact_mfos]", "env=matching_pennies", "seeds=2", "meta_updates=100"]
    assert run_other(round_robin, *arguments, f"out={tmp_path}") == 0
    with (tmp_path / "pairs.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["player_0"] != row["player_1"]]
    assert (
        len(rows) == 4 and min(float(row[f"trial/reward_{int(row['player_1'] == 'exact_mfos')}"]) for row in rows) > 0.3
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["methods=[ppo,exact_lola]", "env=coin_game"], "methods.exact_lola: algo: an exact learner needs a game with"),
        (["methods=[maddpg]"], "methods.maddpg: this MADDPG decides who plays"),
        (["methods=[ppo]", "env=tragedy"], "needs 2 seats"),
        (["methods=[{name:ppo,wrappers:[rusp]}]"], "both seats play one game"),
        (["methods=[shaper,exact_lola]"], "shaper cannot meet exact_lola: network: has memory"),
        (["methods=[ppo]", "sedes=3"], "Did you mean 'seeds'"),
        ([], "methods: must"),
    ],
)
def test_the_round_robin_refuses_what_cannot_work_and_writes_nothing(arguments, message, tmp_path, capsys):
    assert run_other(round_robin, *arguments, f"out={tmp_path}/league") == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "league").exists()


def test_a_users_own_shaper_wins_over_the_built_in_one(tmp_path, monkeypatch):
    for name, text in {
        "algo/shaper": "defaults: [aa, _self_]\nalgo: {lr: 0.123}",
        "exp/ipd_coala": "defaults:\n  - override /algo: shaper\nupdates: 7",
    }.items():
        (path := tmp_path / f"{name}.yaml").parent.mkdir()
        path.write_text(f"# @package _global_\n{text}\n")

    def algo(*arguments):
        return untuned_settings(*arguments, f"--config-dir={tmp_path}")["algo"]

    assert algo("algo=shaper")["lr"] == algo("+exp=ipd_coala")["lr"] == 0.123
    assert algo("+exp=ipd_shaper")["name"] == algo("algo=mfos")["name"] == "meta_shaper"
    assert read_method("shaper", tmp_path) == Method("aa", {"algo.lr": 0.123})

    for registry in (ALGORITHMS, LEARNERS, js.Advantage.registry):
        monkeypatch.setattr(registry, "_classes", dict(registry._classes))
    js.register("mfos")(type("Mine", (js.Learner,), {}))
    js.register("coala")(type("Mine", (js.Advantage,), {}))
    assert algo("algo=mfos") == {"name": "mfos"}
    assert read_method("coala").values == {"algo.advantage": "coala"}
