import json

import pytest

import jaxmarl_social as js
from jaxmarl_social import evaluate
from tests import commands
from tests.commands import run_other
from tests.saved_runs import COOPERATOR, DEFECTOR, MOSTLY_KIND, contents, memory_one, random_agent, write_run

QUICK = ["evaluation.evaluators=[self_play]", "evaluation.episodes=64", "final_rounds=2"]


def run(*arguments):
    return run_other(evaluate, *arguments)


def results(folder, *arguments):
    assert run(f"run={folder}", *arguments) == 0
    return json.loads(max((folder / "evaluations").iterdir()).read_text())


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    folder, defectors = tmp_path_factory.mktemp("known"), [memory_one(DEFECTOR)] * 4
    seeds = [memory_one(chances) for chances in (COOPERATOR, COOPERATOR, MOSTLY_KIND, DEFECTOR)]
    write_run(folder, defectors, *QUICK, update=5, diverged=[1])
    return write_run(folder, seeds, *QUICK, diverged=[1], roles={"best_response": defectors})


@pytest.mark.slow
def test_a_trained_run_scores_as_at_its_end_and_its_files_stay(tmp_path, capsys):
    assert commands.run(*commands.TINY, "updates=8", "final_rounds=200", f"out={tmp_path}") == 0
    before, summary = contents(tmp_path), json.loads((tmp_path / "summary.json").read_text())
    capsys.readouterr()
    found = results(tmp_path)
    assert (found["format"], found["seeds"], found["episodes"]) == (1, summary["seeds"], 800)
    assert found["final"].keys() == summary["final"].keys()
    assert found["final"]["self_play/reward"] == pytest.approx(summary["final"]["self_play/reward"], abs=0.02)
    assert found["final"]["self_play/reward"] != summary["final"]["self_play/reward"]
    assert before.items() <= contents(tmp_path).items() and "self_play/reward" in capsys.readouterr().out


def test_every_finite_seed_plays_and_no_result_is_replaced(known, capsys):
    first = results(known)
    assert first["seeds"] == [0, 2, 3] and "seed 1 " in capsys.readouterr().err
    assert first["final"]["self_play/reward"] == [-1, pytest.approx(-1.3, abs=0.03), -2]
    before = contents(known)
    assert results(known)["final"] == first["final"] != results(known, "seed=1")["final"]
    assert before.items() <= contents(known).items() and len(contents(known)) == len(before) + 2


@pytest.mark.parametrize("choice", ["checkpoint=5", "role=best_response"])
def test_other_checkpoints_and_roles(known, choice):
    assert results(known, choice)["final"]["self_play/reward"] == [-2] * 3


def test_greedy_play_on_changed_options(known, tmp_path):
    out = tmp_path / "new" / "result.json"
    assert run(f"run={known}", "greedy=true", "env.horizon=5", "episodes=100", f"out={out}") == 0
    found = json.loads(out.read_text())
    assert found["final"]["self_play/return"] == [-5, -5, -10]
    assert (found["greedy"], found["episodes"], found["env"]["horizon"]) == (True, 100, 5)


def test_a_run_keeps_its_overrides_and_its_fixed_opponent(tmp_path):
    judged = ["algo.opponent=always_defect", "evaluation.greedy=true", "evaluation.env.horizon=5"]
    final = results(write_run(tmp_path, [memory_one(MOSTLY_KIND, [0])], *QUICK, *judged))["final"]
    assert (final["self_play/return_0"], final["self_play/return_1"]) == ([-15], [0])


def test_a_fixed_opponent_is_no_part_of_the_probes(tmp_path):
    probes = "evaluation.evaluators=[scripted,matrix_policy]"
    folder = write_run(tmp_path, [memory_one(MOSTLY_KIND, [0])], *QUICK, "algo.opponent=always_defect", probes)
    final = results(folder, "greedy=true")["final"]
    assert (final["policy/start"], final["vs_always_defect/reward"]) == ([1], [-3])


def test_another_view_of_the_same_shape_is_refused(tmp_path, capsys):
    folder = write_run(tmp_path, [random_agent(js.make("coin_game"), js.MLP())], "env=coin_game", "env.centred=true")
    assert run(f"run={folder}/checkpoints/10", "env.centred=false") == 2
    assert "with the view {'centred': True}" in capsys.readouterr().err


def test_the_exploitability_of_uniform_kuhn(tmp_path):
    uniform = random_agent(js.make("kuhn"), js.MLP(hidden=()), scale=0.0)
    folder = write_run(tmp_path, [[uniform.in_seats([0]), uniform.in_seats([1])]], "env=kuhn")
    assert results(folder, "evaluators=[exploitability]")["final"]["exploitability"] == pytest.approx([11 / 24])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluators=[exploitability]"], "has no exact solver"),
        (["evaluators=[selfplay]"], "Did you mean 'self_play'"),
        (["evaluators=[]"], "at least one evaluator"),
        (["run=runs/gone"], "run: there is no folder"),
        (["checkpoint=6"], "no checkpoint 6; it has [5, 10]"),
        (["role=critic"], "unknown role 'critic'"),
        (["env=coin_game"], "was trained on ipd with the observation"),
        (["env.horizon=0"], "env.horizon: must be at least 1"),
        (["episodes=0"], "episodes: must be at least 1"),
        (["gredy=true"], "Did you mean 'greedy'"),
        (["out={run}/checkpoints/10/manifest.json"], "already exists"),
        (["out={run}/config.yaml"], "out: cannot write"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(known, arguments, message, capsys):
    before = contents(known)
    assert run(f"run={known}", *(argument.format(run=known) for argument in arguments)) == 2
    assert message in capsys.readouterr().err and contents(known) == before


def test_help_names_every_option_and_evaluator(capsys):
    from jaxmarl_social.config.evaluate import EvaluateConfig

    assert run("--help") == 0
    text = capsys.readouterr().out
    assert all(f"{name}=" in text for name in EvaluateConfig.option_names()) and "matrix_policy" in text
    assert run() == 2 and "run: is required" in capsys.readouterr().err


def test_several_runs_are_checked_first_and_then_shown_side_by_side(tmp_path, capsys):
    for name, chances in [("kind", COOPERATOR), ("mean", DEFECTOR)]:
        write_run(tmp_path / name, [memory_one(chances)] * 3, *QUICK)
    for wrong in ("checkpoint=3", "out=one.json", "gif=one.gif", f"run=[{tmp_path}/kind,{tmp_path}/absent]"):
        assert run(f"run={tmp_path}/*", wrong) == 2 and not list(tmp_path.rglob("evaluations"))
    assert run(f"runs=[{tmp_path}/kind,{tmp_path}/mean]") == 0 and len(list(tmp_path.rglob("001.json"))) == 2
    rows = [line.split()[:3] for line in capsys.readouterr().out.strip().splitlines()[-2:]]
    assert rows == [["kind", "ipd", "-1.000"], ["mean", "ipd", "-2.000"]]


def test_a_policy_without_memory_is_asked_about_states_that_it_never_reaches(tmp_path):
    chances = (0, 0.9, 0.2, 0, 0)
    write_run(tmp_path, [[memory_one(chances, (0,)), memory_one(chances[::-1], (1,))]], "algo.weights=separate")
    final, states = results(tmp_path, "evaluators=[matrix_policy]")["final"], ("start", "CC", "CD", "DC", "DD")
    for seat, own in enumerate([chances, chances[::-1]]):
        assert [final[f"policy/{state}_{seat}"][0] for state in states] == pytest.approx(own, abs=1e-6)
