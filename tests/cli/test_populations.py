"""Strategies as data, evolution, scenarios and PSRO, through their commands."""

import json
from pathlib import Path

import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social import compare, evaluate, report, tournament
from jaxmarl_social.config.evaluate import ScenarioSettings
from jaxmarl_social.evaluation.evolution import dynamics
from jaxmarl_social.evaluation.rules import Evolution
from jaxmarl_social.evaluation.tournament import Tournament
from jaxmarl_social.jobs.scenarios import ScenarioPlay, open_scenarios
from jaxmarl_social.reporting.results.scenario_scores import scenario_figures
from jaxmarl_social.storage.saved_agents import SavedRun
from tests.commands import TINY, run, run_other

STORED = Path(__file__).parents[1] / "stored/format_1/run"
MIRROR = "start: on\r\nstates:\r\n  on: {cooperate: 1, C: on, D: off}\r\n  off: {cooperate: 0, C: on, D: off}\r\n"


def read(path):
    return json.loads(path.read_text())


@pytest.mark.slow
def test_a_league_with_a_users_machine_is_ranked_and_reported(tmp_path, capsys):
    (tmp_path / "mirror.yaml").write_text(MIRROR, encoding="utf-8-sig", newline="")
    players = f"players={{c:{{memory_one:[1,1,1,1,1]}},d:{{memory_one:[0,0,0,0,0]}},mirror:{tmp_path}/mirror.yaml}}"
    assert run_other(tournament, players, "env=ipd", "episodes=1", f"out={tmp_path}/league") == 0
    stored, expected = read(tmp_path / "league/summary.json")["evolution"], [0.753959, 0.223428, 0.022613]
    assert [own["group"] for own in stored["ranking"]] == ["mirror", "d", "c"] and stored["nash_average"] is None
    np.testing.assert_allclose([own["mass"] for own in stored["ranking"]], expected, atol=1e-6)
    assert "0.754" in capsys.readouterr().out and (tmp_path / "league/dynamics.png").exists()
    assert run_other(report, f"runs=[{tmp_path}/league]", f"out={tmp_path}/report") == 0
    assert "Alpha-rank" in (tmp_path / "report/report.html").read_text(encoding="utf-8")


def league_of(first, second, sizes):
    groups = {f"g{i}": [f"g{i}_{k}" for k in range(size)] for i, size in enumerate(sizes)}
    names = [name for own in groups.values() for name in own]
    return Tournament(
        groups, [(a, b) for a in names for b in names], {"reward_0": first.ravel(), "reward_1": second.ravel()}
    )


def test_a_groups_own_cell_is_self_play_and_its_members_give_the_interval():
    earned = np.array([[4.0, 9, 0], [9, 2, 1], [3, 1, 2]])
    league = league_of(earned, earned.T, [2, 1])
    assert league.payoffs().tolist() == [[3, 0.5], [2, 2]]
    found = dynamics(league, "reward", Evolution(m=5), symmetric=True).ranking["g0"]
    alone = [js.alpha_rank(earned[np.ix_([own, 2], [own, 2])], m=5)[0] for own in (0, 1)]
    np.testing.assert_allclose(found, [js.alpha_rank(league, m=5)[0], *sorted(alone)])


def test_unequal_seats_have_a_population_each_and_a_zero_sum_game_its_nash_average():
    first = np.array([[1.0, 3], [0, -2]])
    found = dynamics(league_of(first, -first, [1, 1]), "reward", Evolution(m=5, alpha=0.2), symmetric=False)
    profiles = js.alpha_rank([first, -first], 5, 0.2)
    assert found.ranking["g0"].mean == pytest.approx((profiles[0].sum() + profiles[:, 0].sum()) / 2)
    assert found.by_seat and found.nash.ratings == pytest.approx([0, -1.5], abs=1e-8)


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_run_keeps_the_machine_that_it_trains_against_under_noise(tmp_path, no_pictures):
    (path := tmp_path / "mirror.yaml").write_text(MIRROR)
    common = [*TINY, "algo.pool=null", "seeds=1", "env.wrappers=[noise]", "evaluation.evaluators=[]"]
    assert run(*common, f"algo.opponent={path}", "updates=4", f"out={tmp_path}/run") == 0
    path.unlink()
    assert run(f"resume={tmp_path}/run", "updates=8") == 0
    assert list(SavedRun(tmp_path / "run").opponents[0]["members"][0]["states"]) == ["on", "off"]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_psro_resumes_and_its_mixture_opens_in_a_game_without_a_tree(tmp_path, no_pictures):
    oracle = "algo.oracle={name:on_policy,network:table,lr:0.3,epochs:1,minibatches:1}"
    common = ["env=matching_pennies", "env.horizon=1", "algo=psro", oracle, "algo.oracle_updates=10", "algo.size=6"]
    common += ["seeds=1", "log_every=2", "evaluation.evaluators=[scripted]", "evaluation.episodes=1024"]
    assert run(*common, "updates=2", f"out={tmp_path}") == 0 == run(f"resume={tmp_path}", "updates=4")
    final = read(tmp_path / "summary.json")["final"]
    assert abs(final["vs_always_defect/reward"][0]) < 0.2 and abs(final["vs_always_cooperate/reward"][0]) < 0.2
    members = js.load_agent(tmp_path, seats=[0]).params["members"]["network"]["output"]["kernel"]
    assert members.any((1, 2)).tolist() == [False, True, True, True, True, False]


@pytest.mark.slow
def test_each_focal_seat_is_drawn_on_its_own():
    """A cooperator and a defector host a defector. A copy of one member would earn 2 and 1."""
    env = js.make("n_player_ipd", horizon=1)
    agents = [js.scripted_agent(env, name) for name in ("always_cooperate", "always_defect")]
    play = ScenarioPlay(env, SavedRun(STORED), agents, ScenarioSettings(episodes=2048, algo={"network": "table"}))
    hosts = play._played(play.scenarios["host_defectors"], agents, 0)
    np.testing.assert_allclose([*hosts["focal_return"], hosts["background_return"]], [1, 2, 3], atol=0.1)
    assert play._played(play.scenarios["universalisation"], agents, 0)["focal_return"] == [4, 1]
    visitors = play._played(play.scenarios["visit_cooperators"], agents, 0)
    assert visitors == {"focal_return": [4, 5], "background_return": 3, "background_equality": 1}


def test_scores_share_one_scale_on_the_scenarios_that_all_played():
    def played(returns, exploiter, version=1):
        common = {"focal_seats": 1, "background": [{"strategy": "grim"}], "focal_return": returns}
        return common | {"version": version, "anchors": {"random": 0.0, "exploiter": exploiter}}

    first, second = scenario_figures(
        [{"a": played([2, 4], 5), "b": played([1, 1], 2)}, {"a": played([10], 6), "b": played([1], 2, 2)}]
    )
    assert (
        first["scenarios/score"] == [0.2, 0.4] and second["scenarios/score"] == [1] and "scenario_b/return" not in first
    )


def test_the_commons_seat_their_residents_and_visitors_as_melting_pot_does():
    for seats, counts in ((7, [3, 4, 7, 4]), (4, [1, 3, 4])):
        found = open_scenarios(js.make("cleanup", num_agents=seats), ScenarioSettings())
        assert [own.seatings[0].sum() for own in found.values()] == counts


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("{background:grim,focal:2}", "scenarios.add.x.focal: is 2, but this game has 2 seats. It must be from 1 to 1"),
        ("{background:grim,seats:7}", "scenarios.add.x.seats: it is for 7, but this game has 2"),
        ("{focal:1}", "It must be all, as it has no background"),
        ("grimm", "scenarios.add.x.background: unknown strategy 'grimm'"),
    ],
)
def test_a_scenario_that_does_not_fit_is_named(scenario, message, tmp_path, capsys):
    assert run_other(evaluate, f"run={STORED}", f"scenarios.add.x={scenario}", f"out={tmp_path}") == 2
    assert message in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_comparison_ranks_by_scenarios_with_both_anchors(tmp_path, no_pictures):
    (tmp_path / "mine.yaml").write_text("bullied: {background: {memory_one: [0, 0, 0, 0, 0]}}\n")
    sizes = ["steps=4e4", "trials=1", "seeds=2", "audit=false", "tournament=false", "gifs=false", "tuned=false"]
    sizes += ["evaluation.evaluators=[]", "algo.network=table", "scenarios.updates=60", "scenarios.algo.lr=0.1"]
    scenarios = ["scenarios.built_in=false", f"scenarios.add={tmp_path}/mine.yaml", "metric=scenarios/score"]
    methods = "methods={still:{name:ppo,lr:0},quick:{name:ppo,lr:0.1}}"
    assert run_other(compare, "games=[ipd]", methods, *sizes, *scenarios, f"out={tmp_path}/paper") == 0
    rows = [line.split(",") for line in (tmp_path / "paper/table.csv").read_text().splitlines() if "scenarios/" in line]
    assert [row[1] for row in rows] == ["quick", "still"] and float(rows[0][3]) > 0.9 > 0.15 > float(rows[1][3])
    anchors = read(next(tmp_path.glob("paper/runs/ipd/quick/*/evaluations/*.json")))["scenarios"]["played"]["bullied"][
        "anchors"
    ]
    assert anchors == pytest.approx({"random": -40, "exploiter": -32}, abs=0.6)
