import json

import numpy as np
import pytest

from jaxmarl_social import evaluate, report, tournament
from jaxmarl_social.core.settings import overridden
from jaxmarl_social.storage.run_folder import RunFolder
from tests.commands import run, run_other

MIXED = ["algo=mixed", "seeds=2", "final_rounds=1"]


@pytest.fixture(scope="module")
def aa_and_iql(tmp_path_factory):
    folder = RunFolder(tmp_path_factory.mktemp("mixed") / "run")
    changes = ["algo.learners.aa.advantage.beta=0", "algo.learners.1.optimizer=rmsprop", "algo.learners.0.anneal=true"]
    assert (
        run(
            *MIXED, "algo.learners=[aa,iql]", *changes, "algo.learners.iql.gamma=0", "updates=200", f"out={folder.path}"
        )
        == 0
    )
    return folder


@pytest.mark.slow
@pytest.mark.exhaustive
def test_two_learners_are_named_by_their_files_and_both_learn_to_defect(aa_and_iql):
    shaper, q = aa_and_iql.config()["algo"]["learners"]
    assert (shaper["advantage"]["name"], shaper["advantage"]["beta"], shaper["entropy"]) == ("alignment", 0, 0.25)
    assert (shaper["anneal"]["updates"], q["name"], q["optimizer"]) == (200, "q_learning", {"name": "rmsprop"})
    final = aa_and_iql.summary()["final"]
    assert max(final["self_play/cooperation_0"] + final["self_play/cooperation_1"]) < 0.2


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_mixed_run_resumes_and_enters_every_other_command(aa_and_iql, tmp_path):
    path = aa_and_iql.path
    assert run(f"resume={path}", "updates=201") == 0
    assert run_other(evaluate, f"run={path}", "audit=true") == 0
    assert run_other(tournament, f"players=[{path},grim]", f"out={tmp_path / 'league'}") == 0
    assert run_other(report, f"runs=[{path}]", "gifs=false", f"out={tmp_path / 'report'}") == 0
    assert "run" in (tmp_path / "report/report.html").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_population_of_strategies_and_runs_is_met_again_by_evaluate(aa_and_iql, tmp_path):
    population = f"{{name:opponents,members:[always_cooperate,{aa_and_iql.path}],weights:[3,1]}}"
    assert run(*MIXED, f"algo.learners=[{population},pg]", "updates=100", f"out={tmp_path}") == 0
    assert RunFolder(tmp_path).config()["algo"]["learners"][0]["members"][1]["seed"] == 0
    assert run_other(evaluate, f"run={tmp_path}", "evaluators=self_play", "episodes=2048") == 0
    final = json.loads((tmp_path / "evaluations/001.json").read_text())["final"]
    np.testing.assert_allclose(final["self_play/cooperation_0"], 0.75, atol=0.08)
    assert max(final["self_play/cooperation_1"]) < 0.1


@pytest.mark.slow
def test_sgd_learns_and_its_momentum_sweeps(tmp_path):
    arguments = ["algo=pg", "algo.optimizer=sgd", "+sweep.algo.optimizer.momentum=[0,0.9]", "algo.network.hidden=[]"]
    assert (
        run(*arguments, "algo.lr=0.02", "seeds=2", "updates=50", "evaluation.evaluators=[self_play]", f"out={tmp_path}")
        == 0
    )
    plain, faster = np.reshape(RunFolder(tmp_path).summary()["final"]["self_play/cooperation_0"], (2, 2))
    assert faster.max() < 0.25 < plain.min() and plain.max() < 0.48


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "algo.learners: is required"),
        ("algo.learners=[aa,iqll]", "Did you mean 'iql'"),
        ("algo.learners=[aa,runs/nowhere]", "there is no folder"),
        (
            "algo.learners=[aa,aa] algo.learners.aa.lr=0",
            "2 entries are called 'aa'. The list's positions: 0 (aa), 1 (aa)",
        ),
        ("algo.learners=[aa,iql] +sweep.algo.learners.aa.lr=[0,1]", "positions: 0 (on_policy), 1 (q_learning)"),
        ("algo.learners=[aa,iql] algo.learners.iql.lr=-1", "algo.learners.1.lr: must be at least 0"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(arguments, message, tmp_path, capsys):
    assert run(*MIXED, *arguments.split(), f"out={tmp_path / 'run'}") == 2
    assert message in " ".join(capsys.readouterr().err.split()) and not (tmp_path / "run").exists()


def test_an_entry_of_a_list_is_changed_by_its_name_or_its_position():
    changed = overridden({"terms": ["a", {"name": "b", "x": 1}]}, {"terms.a.x": 2, "terms.1.y": 3})
    assert changed == {"terms": [{"name": "a", "x": 2}, {"name": "b", "x": 1, "y": 3}]}
