"""What a run saves can be loaded: a user's own policies, and each setting's own agents."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social import evaluate, tournament
from jaxmarl_social.agents.base import Policy
from jaxmarl_social.storage.compatibility import check_game, describe_game
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.training.programs import Programs
from tests.commands import run, run_other
from tests.drift import DRIFT
from tests.marks import exhaustive
from tests.own_policies import CLIMB, FORMS, Climb, Line

SWEEP = [*CLIMB, "+sweep.algo.scale=[1,3]", "+sweep.algo.bias=[0,0.5]"]


def test_a_result_builds_each_settings_agent_with_its_own_coefficients():
    learners = [Climb(env=js.make("ipd"), scale=scale, bias=bias) for scale, bias in [(1, 0), (3, 0.5)]]
    result = js.train_agents(learners, evaluators=[], seeds=2, updates=4, final_rounds=1)
    agents = [result.agent(1, setting=setting) for setting in (0, 1)]
    assert [(float(agent.params), agent.policy.bias) for agent in agents] == [(4, 0), (12, 0.5)]
    algorithm, seeds, settings, states, rows, final, diverged = result
    assert (algorithm, seeds, settings, diverged) == (learners[0], (0, 1, 0, 1), (0, 0, 1, 1), {})
    assert states is result.states and rows is result.rows and final is result.final


@pytest.mark.slow
@pytest.mark.parametrize("layout", [[], ["seeds_at_once=1"], ["group_size=3"]])
def test_a_sweep_saves_and_warm_starts_each_setting_with_its_own_coefficients(layout, tmp_path):
    assert run(*SWEEP, *layout, f"out={tmp_path / 'first'}") == 0
    agents = [js.load_agent(tmp_path / "first", 1, setting=setting) for setting in range(4)]
    assert [(float(agent.params), agent.policy.bias) for agent in agents] == [(4, 0), (4, 0.5), (12, 0), (12, 0.5)]
    assert run(*SWEEP, *layout, f"init_from={tmp_path / 'first'}", f"out={tmp_path / 'next'}") == 0
    settings = RunFolder(tmp_path / "next").summary()["settings"]
    assert RunFolder(tmp_path / "next").summary()["final"]["start"] == [[4, 4, 12, 12][x] for x in settings]


@pytest.mark.slow
@pytest.mark.parametrize("form", ["nested", *exhaustive("none", "array", "named_tuple")])
def test_a_registered_policy_loads_plays_and_starts_another_run(form, tmp_path):
    folder, arguments = tmp_path / "run", [*CLIMB, f"algo.form={form}", "algo.scale=5", "algo.bias=20"]
    assert run(*arguments, f"out={folder}") == 0
    agent, expected = js.load_agent(folder, 1), FORMS[form][0](jax.numpy.float32(20))
    assert jax.tree.structure(agent.params) == jax.tree.structure(expected)
    jax.tree.map(lambda x, y: np.testing.assert_array_equal(x, y, strict=True), agent.params, expected)

    assert run_other(evaluate, f"run={folder}", "evaluators=[self_play]", "audit=true") == 0
    assert json.loads((folder / "evaluations/001.json").read_text())["final"]["self_play/reward"] == [-1, -1]
    assert run_other(tournament, f"players=[{folder},always_defect]", "episodes=2", f"out={tmp_path / 'league'}") == 0
    assert -48 in [float(row["return_0"]) for row in csv.DictReader((tmp_path / "league/pairs.csv").open())]
    assert run(*arguments, f"init_from={folder}", f"out={tmp_path / 'next'}") == 0
    assert RunFolder(tmp_path / "next").summary()["final"]["weights"] == [8, 8]


@pytest.mark.slow
def test_a_fresh_process_needs_only_the_policy_to_be_registered(tmp_path, pytestconfig):
    assert run(*CLIMB, "algo.form=named_tuple", f"out={tmp_path}") == 0
    code = f"""
import jaxmarl_social as js, pytest
from jaxmarl_social.agents.base import Policy
with pytest.raises(js.ConfigError, match="unknown policy 'biased'.*--plugin"):
    js.load_agent({str(tmp_path)!r})
@js.register("biased")
class Biased(Policy):
    form: str = js.static()
    bias: float = js.static()
print(js.load_agent({str(tmp_path)!r}).params.slope)
js.register("climb")(js.Algorithm)  # so that the import registers nothing
import own_policies as own
print(type(js.load_agent({str(tmp_path)!r}).params) is own.Line)
"""
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [pytestconfig.rootpath, Path(__file__).parents[1]]))}
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=env)
    assert result.stdout.split() == ["4.0", "True"], result.stderr
    assert isinstance(js.load_agent(tmp_path).params, Line)


@pytest.mark.slow
def test_seats_may_hold_policies_of_different_classes(tmp_path):
    folder = tmp_path / "run"
    assert run(*CLIMB, "algo.policy=mixed", "updates=20", f"out={folder}") == 0
    assert [type(js.load_agent(folder, seats=[i]).policy).__name__ for i in (0, 1)] == ["Biased", "NetworkPolicy"]
    assert run_other(evaluate, f"run={folder}", "evaluators=[self_play]") == 0
    final = json.loads((folder / "evaluations/001.json").read_text())["final"]
    assert (final["self_play/reward_0"], final["self_play/reward_1"]) == ([-3, -3], [0, 0])
    assert run_other(tournament, f"players=[{folder},always_defect]", "episodes=2", f"out={tmp_path / 'league'}") == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("algo.policy=unregistered", "Unregistered is not a registered policy"),
        ("algo.policy=changing", "an option of Biased"),
        ("algo.form=opaque", "params hold a Opaque"),
        ("algo.form=text", "not a valid JAX type"),
        ("algo.form=key", "params hold a random key"),
        ("algo.form=ambiguous", "two arrays would be saved as agent.0.a.b"),
        ("algo.policy=unregistered env=formation curriculum.num_agents=[2,3]", "not a registered policy"),
    ],
)
def test_what_cannot_be_saved_is_refused_before_training(arguments, message, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(Programs, "compile", lambda _: pytest.fail("it went on to compile"))
    advance = ["curriculum.advance.metric=weights", "curriculum.advance.at_least=1"] * ("curriculum" in arguments)
    assert run(*CLIMB, *arguments.split(), *advance, f"out={tmp_path / 'run'}") == 2
    assert message in capsys.readouterr().err and not (tmp_path / "run").exists()


@pytest.mark.slow
def test_init_from_warns_of_a_network_with_other_options(tmp_path, capsys):
    assert run(*DRIFT, f"out={tmp_path / 'first'}") == 0
    assert run(*DRIFT, "algo.network.activation=tanh", f"init_from={tmp_path / 'first'}", f"out={tmp_path / 'b'}") == 0
    assert "init_from: algo.network.activation is 'relu'" in capsys.readouterr().err


def test_a_policys_networks_are_found_by_type_and_all_must_suit_a_larger_game():
    class Ensemble(Policy):
        members: tuple[js.Network, ...] = js.static()

    trained, larger, any_size = (
        describe_game(js.make("spread")),
        js.make("spread", num_agents=5),
        js.MPNN(entity_attention=True),
    )
    check_game(trained, larger, "it", Ensemble(members=(any_size, any_size)))
    for members in [(any_size, js.MLP()), ()]:
        with pytest.raises(js.ConfigError, match="was trained on spread"):
            check_game(trained, larger, "it", Ensemble(members=members))
