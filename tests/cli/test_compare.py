"""The compare command, with a learner whose results are known: an update adds `lr` to the logit of cooperating."""

import csv
import json
import shutil
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.special import expit

import jaxmarl_social as js
from jaxmarl_social import compare
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.compare import read_comparison
from jaxmarl_social.jobs.comparison.plan import plan_comparison
from jaxmarl_social.storage.comparison_folder import ComparisonFolder
from jaxmarl_social.storage.run_folder import RunFolder
from tests import drift
from tests.commands import run_other
from tests.saved_runs import contents

UPDATES = 4
STEPS = UPDATES * drift.Drift(env=js.make("ipd")).steps_per_update
SMALL = [f"steps={STEPS}", "trials=3", "tuning_seeds=2", "seeds=2", "final_rounds=1", "log_every=4", "gifs=false"]
SMALL += [f"--plugin={drift.__file__}", "games=[ipd]", "tune_on=self_play/reward", "evaluation.episodes=512"]
METHODS = "slow:{name:drift,lr:0.05},fast:{name:drift,lr:0.5},team_ppo:team_ppo"
PLUGIN = """
import jax
import jaxmarl_social as js
from tests.drift import Drift

@js.register("own")
class Own(Drift):
    push: float = js.leaf(0.5, tune=(0.1, 0.9))

    def step(self, state):
        return super().step(state)
"""


def run(out, methods, *arguments):
    return run_other(compare, *SMALL, f"methods={{{methods}}}", f"out={out}", *arguments)


def cells(out):
    return {cell["method"]: cell for cell in json.loads((out / "summary.json").read_text())["cells"]}


def table(out):
    return {(row["method"], row["metric"]): row for row in csv.DictReader((out / "table.csv").open())}


def planned(*arguments):
    plan = plan_comparison(read_comparison(parse(["games=[ipd]", *arguments])), ComparisonFolder("paper"))
    return plan.games, list(plan.cells.values())


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(js.Algorithm.registry, "_classes", dict(js.Algorithm.registry._classes))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield
    sys.modules.pop("own", None)


@pytest.fixture
def no_figures(no_pictures, monkeypatch):
    monkeypatch.setattr("jaxmarl_social.reporting.page.document.Document.figure", lambda *_: None)


@pytest.mark.slow
def test_from_methods_to_the_table_with_a_stop_and_one_more_method(tmp_path, monkeypatch, capsys, no_figures):
    out = tmp_path / "paper"
    with monkeypatch.context() as patch:
        patch.setattr("jaxmarl_social.jobs.comparison.run.evaluate_once", Mock(side_effect=KeyboardInterrupt))
        assert run(out, METHODS) == 130
    printed, begun = capsys.readouterr().out, contents(out / "runs")
    assert printed.index("Estimated time") < printed.index("Training") and not (out / "table.csv").exists()

    assert run(out, METHODS) == 0
    printed = capsys.readouterr().out
    assert "Training slow" not in printed and "Training fast" in printed
    assert begun.items() <= contents(out / "runs").items()
    found, rows = cells(out), table(out)
    assert list(rows["fast", "self_play/reward"]) == ["game", "method", "metric", "iqm", "low", "high", "seeds"]
    assert "mpnn" in found["team_ppo"]["problem"] and "mpnn" in (out / "table.tex").read_text()
    probabilities = {}
    for name in ("slow", "fast"):
        tuning, final = (RunFolder(out / found[name][kind]) for kind in ("tuning", "run"))
        assert tuning.summary()["seeds"] == [0, 1] * 3 and final.summary()["seeds"] == [1000, 1001]
        assert tuning.summary()["env_steps"] == final.summary()["env_steps"] == STEPS
        assert final.config()["algo"]["lr"] == max(trial["algo.lr"] for trial in found[name]["trials"])
        probabilities[name] = expit(UPDATES * final.config()["algo"]["lr"])
    for name, probability in probabilities.items():
        # One who cooperates with the probability p earns 2q - p - 2 against q, and defecting gains p.
        others = np.mean(list(probabilities.values()))
        expected = {
            "self_play/reward": probability - 2,
            "cross_play/reward": probability - 2,
            "best_response/gain": probability,
        }
        expected |= {"worst_case/reward": -probability - 2}
        expected |= {"vs_always_defect/reward": -probability - 2, "tournament/score": 2 * others - probability - 2}
        assert {metric: float(rows[name, metric]["iqm"]) for metric in expected} == pytest.approx(expected, abs=0.07)
    assert "algo.lr=1.0 is at the edge" in (out / "report.html").read_text()

    Path("own.py").write_text(
        PLUGIN.replace(
            "super().step(state)", "state._replace(weights=jax.tree.map(lambda x: x / 0, state.weights)), {}"
        )
    )
    before = contents(out / "runs")
    assert run(out, f"{METHODS},own:own", "--plugin=own.py") == 0
    assert capsys.readouterr().out.count("Compiled in") == 1 and before.items() <= contents(out / "runs").items()
    assert "non-finite" in cells(out)["own"]["problem"] and rows.items() <= table(out).items()
    assert (out / cells(out)["own"]["tuning"] / "plugins/1/own.py").read_text() == Path("own.py").read_text()
    assert (out / "earlier/1/table.csv").exists()


def test_every_method_gets_the_same_trials_and_the_user_may_change_the_space():
    Path("mine.yaml").write_text("\ufeffdefaults: [aa, _self_]\r\nadvantage: {beta: 2}\r\nspace: {entropy: false}\r\n")
    space = ["space.lr={low:1e-4,high:1e-2}", "space.mine.gamma=[0.8,0.9]"]
    games, (ppo, mine) = planned("methods=[ppo,mine.yaml]", "steps=1e6", *space)
    assert games["ipd"].tuning_metrics(ppo.request.config) == ("self_play/reward", "vs_always_defect/reward")
    assert len(ppo.trials) == len(mine.trials) == 8 and ppo.steps == mine.steps == 488 * 2048
    assert set(mine.trials[0]) == {"algo.lr", "algo.advantage.beta", "algo.gamma"}
    assert mine.trials[0]["algo.advantage.beta"] == 2 and {trial["algo.gamma"] for trial in mine.trials} == {0.8, 0.9}
    assert mine.experiment.config.algo["network"]["hidden"] == [16]  # It has the tuned defaults of what it builds on.
    exponents = np.sort(np.log10([trial["algo.lr"] for trial in ppo.trials]))
    assert np.diff([-4, *exponents, -2]).max() < 0.26 and -4 <= exponents[0] < exponents[-1] <= -2


def test_a_game_gets_the_longest_tuned_length_among_its_methods_unless_the_folder_has_its_steps():
    arguments = "methods=[ppo,aa]", "trials=1"
    assert [cell.steps for cell in planned(*arguments)[1]] == [600 * 2048] * 2
    Path("paper").mkdir()
    Path("paper/summary.json").write_text('{"format": 1, "kind": "comparison", "steps": 1000000}')
    assert [cell.steps for cell in planned(*arguments)[1]] == [488 * 2048] * 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "warning"),
    [
        ("methods=[lola] steps=1e6", "lola was tuned for .* steps on ipd"),
        ("methods=[pg] tune_on=self_play/reward", "tune_on has no effect"),
        ("methods=[pg] space.lr=[0.1,0.2]", "space.lr has no effect"),
        ("methods={a:{name:pg,lr:0.1}} algo.lr=0.2", "algo.lr of the method a has no effect"),
        ("methods=[pg] games={ipd:{horizon:4}} env.horizon=8", "env.horizon has no effect"),
    ],
)
def test_what_would_be_ignored_or_unfair_is_pointed_out(arguments, warning):
    with pytest.warns(UserWarning, match=warning):
        planned("trials=1", *arguments.split())


@pytest.mark.parametrize(
    ("arguments", "tuned_on"),
    [
        ("games=[matching_pennies] methods=[pg]", ("best_response/gain",)),
        ("methods=[exact_naive] tune_on=exact/reward", ("exact/reward",)),
    ],
)
def test_what_a_method_is_tuned_on(arguments, tuned_on):
    assert planned("trials=2", *arguments.split())[1][0].tuned_on == tuned_on


def test_a_released_comparison_finds_its_runs_again():
    shutil.copytree(Path(__file__).parents[1] / "stored/format_3/comparison", "paper")
    sizes = "steps=16 trials=2 tuning_seeds=1 seeds=2 final_rounds=1 evaluation.episodes=4"
    for cell in planned("methods=[exact_naive,exact_lola]", *sizes.split())[1]:
        stored = cells(Path("paper"))[cell.method]
        found = cell.tuning_run.folder, cell.final_run(stored["best"]["setting"]).folder
        assert [cell.folder.relative(folder) for folder in found] == [stored["tuning"], stored["run"]]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_scenarios_are_played_again_only_when_their_file_has_changed(tmp_path, no_figures):
    quick = "trials=1 audit=false tournament=false scenarios.built_in=false scenarios.updates=1 scenarios.episodes=2"
    quick += " scenarios.algo.num_envs=4 scenarios.algo.network={name:mlp,hidden:[]} scenarios.add=mine.yaml"
    for strategy in ("always_cooperate", "always_cooperate", "always_defect"):
        Path("mine.yaml").write_text(f"rival: {{background: {strategy}}}")
        assert run(tmp_path / "paper", "drift:drift", *quick.split()) == 0
    results = [json.loads(path.read_text()) for path in sorted(tmp_path.glob("paper/runs/*/*/*/evaluations/*.json"))]
    played = [result["scenarios"]["played"]["rival"]["background"][0]["strategy"] for result in results]
    assert played == ["always_cooperate", "always_defect"]


def test_a_plug_in_declares_its_space_and_is_trained_again_only_if_its_code_changes():
    def folder(code):
        Path("own.py").write_text(code)
        sys.modules.pop("own", None)
        js.Algorithm.registry._classes.pop("own", None)
        (cell,) = planned("--plugin=own.py", "methods=[own]")[1]
        assert all(0.1 <= trial["algo.push"] <= 0.9 for trial in cell.trials) and len(cell.trials) == 8
        return cell.tuning_run.folder.path

    assert (
        folder(PLUGIN) == folder(f"# A comment.\n{PLUGIN}") != folder(PLUGIN.replace("step(state)", "step(state)[:]"))
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("methods=[ppo,aaa]", "Did you mean 'aa'?"),
        ("methods=[ppo,ppo]", "has 'ppo' twice"),
        ("methods=[absent.yaml]", "there is no file absent.yaml"),
        ("methods={a:{name:ppo,lr:-1}}", "methods.a: algo.lr: must be at least 0"),
        ("methods=[team_ppo]", "team_ppo cannot train on ipd"),
        ("methods=[ppo] games=[idp]", "Did you mean 'ipd'?"),
        ("methods=[ppo] metric=self_play/rewrd", "unknown metric"),
        ("methods=[ppo] metric=tournament/score tournament=false", "would not be measured"),
        ("methods=[ppo] trials=1000 tuning_seeds=1000", "at most 100,000 runs"),
        ("methods=[ppo] seeds=2001", "unless tournament=false"),
        ("methods=[ppo] metric=train/kl", "Write tune_on=train/kl"),
        ("methods=[ppo] seed=2", "tuning sees the seeds below"),
        ("methods=[ppo] updates=5", "Give steps="),
        ("methods=[ppo] space.num_envs=[4,8]", "cannot be tuned"),
        ("methods=[ppo] space.lr={low:1,high:0.1}", "low must be below high"),
        ("methods=[ppo] space.gamma=[0.5,2]", "at most 1"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(arguments, message, capsys):
    assert run_other(compare, "games=[ipd]", *arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not list(Path().iterdir())


def test_an_empty_file_is_no_method(capsys):
    Path("mine.yaml").write_text("# to be written\n")
    assert run_other(compare, "games=[ipd]", "methods=[mine.yaml]") == 2
    assert "mine.yaml is empty" in capsys.readouterr().err


def test_other_results_are_never_written_over(capsys):
    shutil.copytree(Path(__file__).parents[1] / "stored/format_1/run", "paper")
    assert run("paper", METHODS) == 2 and "already holds other results" in capsys.readouterr().err
