"""Which scenarios count as held out, and what a stored result knows of its scenarios."""

import shutil
import warnings

import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.agents.base import seated
from jaxmarl_social.config.evaluate import ScenarioSettings
from jaxmarl_social.evaluation.populations import play_population
from jaxmarl_social.jobs.held_out import Acquaintances
from jaxmarl_social.jobs.responder import responder_options
from jaxmarl_social.jobs.scenarios import ScenarioPlay, _equality, open_scenarios
from jaxmarl_social.jobs.stored_evaluations import is_current
from jaxmarl_social.reporting.results.scenario_scores import scenario_figures
from jaxmarl_social.storage.saved_agents import SavedRun
from jaxmarl_social.storage.tuning_record import record_tuned_on
from tests.saved_runs import COOPERATOR, DEFECTOR, MOSTLY_KIND, TIT_FOR_TAT, memory_one, random_agent, write_run

IPD = js.make("ipd")


def scenario_play(run, tuned_on=(), **scenarios):
    """With the warnings that it gave."""
    settings = ScenarioSettings(built_in=False, add=scenarios)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        play = ScenarioPlay(IPD, SavedRun(run), [memory_one(COOPERATOR)], settings, tuned_on)
    return play, [str(x.message).split()[2] for x in caught if "not held out" in str(x.message)]


@pytest.mark.slow
def test_a_script_that_was_trained_against_is_known_in_any_form(tmp_path):
    run = write_run(tmp_path, [memory_one(COOPERATOR)], "algo.opponent=tit_for_tat")
    vector = {"background": {"memory_one": list(TIT_FOR_TAT)}}
    play, warned = scenario_play(run, name="tit_for_tat", vector=vector, other="grim")
    assert play.held_out == {"name": False, "vector": False, "other": True} and warned == ["name", "vector"]


def test_saved_opponents_and_the_runs_that_training_began_from_are_known_by_their_weights(tmp_path):
    def saved(name, chances, *arguments):
        return write_run(tmp_path / name, list(map(memory_one, chances)), *arguments)

    rival = saved("rival", [DEFECTOR, TIT_FOR_TAT])
    parent = saved("parent", [MOSTLY_KIND], f"algo.opponent={rival}")
    child = saved("child", [COOPERATOR], f"init_from={parent}")
    copies = {path.name: str(shutil.copytree(path, tmp_path / f"copy_{path.name}")) for path in (rival, parent, child)}
    unmet = {"background": {"run": copies["rival"], "seed": 1}}
    play, warned = scenario_play(child, **copies, unmet=unmet)
    assert warned == ["rival", "parent", "child"] and play.held_out["unmet"]

    shutil.rmtree(parent)
    assert "parent" in scenario_play(child, **copies)[1]
    assert scenario_play(saved("stranger", [COOPERATOR]), rival=copies["rival"])[1] == []


def test_a_partner_in_tuning_is_not_played(tmp_path):
    run, tuned_on = write_run(tmp_path, [memory_one(COOPERATOR)]), ["self_play/reward", "vs_always_defect/reward"]
    play, warned = scenario_play(run, tuned_on, bully="always_defect", saint="always_cooperate")
    assert (list(play.scenarios), play.tuned_against, warned) == (["saint"], ["bully"], ["bully"])


def test_the_score_leaves_out_what_any_run_has_met():
    def played(earned, held_out=True):
        scenario = {"version": 1, "focal_seats": 1, "background": [{"strategy": "grim"}], "held_out": held_out}
        return scenario | {"focal_return": [earned * 1e-9], "anchors": {"random": 0.0, "exploiter": 1e-8}}

    first, second = scenario_figures([{"a": played(2), "b": played(9, False)}, {"a": played(4), "b": played(1)}])
    assert first["scenarios/score"] + second["scenarios/score"] == pytest.approx([0.2, 0.4])
    assert first["scenario_b/score"] == pytest.approx([0.9])


def test_a_result_is_stale_once_what_it_played_has_changed(tmp_path):
    (file := tmp_path / "mine.yaml").write_text(f"rival: {{background: {tmp_path}/rival}}")
    write_run(tmp_path / "rival", [memory_one(DEFECTOR)])
    settings = ScenarioSettings(built_in=False, add=str(file))
    played = {name: scenario.described() for name, scenario in open_scenarios(IPD, settings).items()}
    stored = {"settings": settings.to_config(), "responder": responder_options(IPD, settings), "played": played}
    (tmp_path / "rival").rename(tmp_path / "moved")
    assert is_current({"scenarios": stored}, settings.replace(add={"rival": str(tmp_path / "moved")}), IPD)
    write_run(tmp_path / "rival", [memory_one(COOPERATOR)])
    assert not is_current({"scenarios": stored}, settings, IPD)


@pytest.mark.parametrize(
    ("scenarios", "message"),
    [
        ({"defector": "grim"}, "add.defector: is named twice"),
        ({"x": {"background": "grim", "focal": "Visitor"}}, "Did you mean 'visitor'.*all, resident, visitor"),
    ],
)
def test_a_bad_scenario_is_refused(scenarios, message):
    with pytest.raises(js.ConfigError, match=message):
        open_scenarios(IPD, ScenarioSettings(add=scenarios))


def test_the_middle_seat_of_an_uneven_game_is_focal_too():
    env = js.make("matrix", player_payoffs=np.arange(24).reshape(3, 2, 2, 2))
    assert (open_scenarios(env, ScenarioSettings())["visit_cooperators"].seatings == np.eye(3)).all()


@pytest.mark.slow
def test_each_seat_is_played_by_the_member_that_was_drawn():
    two_faced = seated([memory_one(COOPERATOR, seats=(0,)), memory_one(DEFECTOR, seats=(1,))], (0, 1))
    members = [two_faced, js.scripted_agent(IPD, "grim"), random_agent(IPD, js.GRU(hidden=(2,), memory=2))]
    returns = play_population(IPD, members, np.array([[0, 0], [0, 1], [1, 0], [1, 1], [0, 0]]), seed=0)
    assert returns.tolist() == [[-48, 0], [-16, -16], [-33, -30], [-16, -16], [-48, 0]]


def test_equality_is_one_less_the_gini_coefficient():
    assert _equality(np.array([[0, 0, 6.0], [2, 2, 2], [-1, 0, 0]])) == pytest.approx((1 / 3 + 1) / 2)


@pytest.mark.parametrize(
    ("metric", "met"),
    [
        ("vs_always_defect/reward", ["bully"]),
        ("rapport_always_defect/defection", ["bully"]),
        ("hold_out/defection_vs_always_cooperate", ["saint"]),
        ("hold_out/gap", ["bully", "saint"]),
        ("self_play/reward", []),
    ],
)
def test_a_run_remembers_the_partners_that_it_was_tuned_against(metric, met, tmp_path, monkeypatch):
    monkeypatch.setattr(Acquaintances, "_play_alike", lambda _, first, second: first == second)  # No game is needed.
    record_tuned_on(run := write_run(tmp_path, [memory_one(COOPERATOR)]), [metric])
    play, warned = scenario_play(run, bully="always_defect", saint="always_cooperate")
    assert [name for name, is_held_out in play.held_out.items() if not is_held_out] == warned == met
