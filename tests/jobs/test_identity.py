"""A run stays the run that it began as, wherever its folder and those that it depends on go."""

import csv
import json
import shutil
from pathlib import Path

import pytest
import yaml

import jaxmarl_social as js
from jaxmarl_social import evaluate, report
from jaxmarl_social.jobs.players import open_players
from jaxmarl_social.reporting.results.methods import read_methods
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.training import runner
from tests import drift
from tests.commands import run, run_other, start
from tests.drift import DRIFT, logit
from tests.saved_runs import COOPERATOR, DEFECTOR, contents, memory_one, write_run

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_pictures")]

STORED = Path(__file__).parents[1] / "stored/format_1/kinds"
AXES = ["+sweep.algo.lr=[0,1]", "+sweep.env.payoffs=[[[-1,-3],[0,-2]],[[5,-3],[0,-2]]]"]
# It never learns, so it cooperates half the time: it earns -0.5 against a cooperator and -2.5 against a defector.
FROZEN = ["algo=pg", "algo.lr=0", "algo.network.hidden=[]", "algo.num_envs=4", "algo.rollout_steps=2", "seeds=2"]
FROZEN += ["updates=2", "evaluation.evaluators=[self_play]", "final_rounds=2"]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def final(path, metric="logit"):
    return RunFolder(path).summary()["final"][metric]


def methods(*paths):
    return [method for own in read_methods([(None, paths)]).values() for method in own]


def sort_config(path):
    file = Path(path, "config.yaml")
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text())))


def refused(capsys, message, *arguments):
    before, _ = contents(Path()), capsys.readouterr()
    assert run(*arguments) == 2
    assert message in capsys.readouterr().err and contents(Path()) == before


def test_each_setting_keeps_its_own_weights_and_name(capsys):
    assert run(*DRIFT, *AXES[::-1], "seeds=1", "out=sw") == 0
    no_effect, at_the_edge = capsys.readouterr().err.splitlines()
    assert "sweep.env.payoffs had no effect" in no_effect and "algo.lr" not in no_effect
    assert "algo.lr=1 is at the edge of its grid" in at_the_edge
    sort_config("sw")
    assert [method.name[-10:] for method in methods("sw")] == ["algo.lr=0]", "algo.lr=1]"] * 2
    assert run(*DRIFT, "+sweep.algo.lr=[1,0]", AXES[1], "seeds=1", "init_from=sw", "out=next") == 0
    assert final("next") == pytest.approx([16, 16, 0, 0], abs=0.3)
    assert run(*DRIFT, "algo.lr=1", "seeds=1", "init_from=sw", "out=one") == 0
    assert final("one") == pytest.approx([16], abs=0.3)
    refused(capsys, "give its keys values that it has", *DRIFT, "algo.lr=3", "init_from=sw", "out=other")


def test_a_sorted_config_of_format_1_keeps_its_order():
    config = yaml.safe_load(
        (folder := shutil.copytree(STORED / "sweep", Path("sw"))).joinpath("config.yaml").read_text()
    )
    (folder / "config.yaml").write_text(yaml.safe_dump(config | {"sweep": {"algo.a": [1], "algo.b": [2]}}))
    (folder / "sweep.csv").write_text("setting,algo.b,algo.a,metric\n")
    assert list(RunFolder(folder).config()["sweep"]) == ["algo.b", "algo.a"]


def test_the_order_of_wrappers_is_part_of_a_run(capsys):
    summed, scripted = "summed_rewards:true", "scripted_seat:{strategy:random}"
    first, second = (f"env.wrappers={{{a},{b}}}" for a, b in [(summed, scripted), (scripted, summed)])
    assert run(*DRIFT, first, "out=a") == run(*DRIFT, second, "seed=3", "out=b") == 0
    sort_config("a")
    assert [list(method.seeds) for method in methods("a", "b")] == [[0, 1, 2], [3, 4, 5]]
    refused(capsys, "env.wrappers.(order): is ['summed_rewards',", *DRIFT, second, "out=a", "resume=auto")
    assert run("resume=a") == 0
    assert list(yaml.safe_load(Path("a/config.yaml").read_text())["env"]["wrappers"]) == [
        "summed_rewards",
        "scripted_seat",
    ]


def test_an_edited_config_changes_no_result(capsys):
    assert run(*DRIFT, "out=a") == 0
    Path("a/config.yaml").write_text(Path("a/config.yaml").read_text().replace("lr: 0.1", "lr: 0.5"))
    refused(capsys, "algo.lr: is 0.1", "resume=a", "updates=12")
    with pytest.warns(UserWarning, match="says that algo.lr is 0.5, but the run had 0.1"):
        assert methods("a")[0].sources[0].config["algo"]["lr"] == 0.1


@pytest.mark.exhaustive
def test_a_run_keeps_its_opponent_and_reports_its_own_reward(capsys):
    write_run("b", [memory_one(DEFECTOR)])
    command = [*FROZEN, "algo.opponent=b", "resume=auto"]
    assert run(*command, "out=vsb") == 0
    Path("b").rename("moved")
    assert run(*command, "out=vsb", "updates=3") == 0
    write_run("b", [memory_one(COOPERATOR)])
    assert run("resume=vsb", "updates=4") == 0
    assert "now holds other weights" in capsys.readouterr().err
    assert run_other(evaluate, "run=vsb", "out=again.json") == 0
    again = json.loads(Path("again.json").read_text())["final"]["self_play/reward"]
    assert [*final("vsb", "self_play/reward"), *again] == pytest.approx([-2.5] * 4, abs=0.1)
    assert final("vsb", "self_play/opponent_reward") == pytest.approx([-1, -1], abs=0.2)
    assert run("resume=vsb", "algo.opponent=./b") == 0
    assert final("vsb", "self_play/reward") == pytest.approx([-2.5] * 2, abs=0.1)
    refused(capsys, "algo.opponent: is", "resume=vsb", f"algo.opponent={shutil.copytree('b', 'c')}")

    assert run(*command, "updates=4", "seed=2", "out=kind") == 0
    assert run(*command, "updates=4", "seed=4", "algo.opponent=moved", "out=same") == 0
    assert [list(method.seeds) for method in methods("vsb", "kind", "same")] == [[0, 1, 4, 5], [2, 3]]


def test_a_sweep_keeps_each_of_its_opponents():
    write_run("kind", [memory_one(COOPERATOR)], update=10)
    write_run("harsh", [memory_one(DEFECTOR)], update=20)
    assert run(*FROZEN, "algo.opponent={run:kind}", "+sweep.algo.opponent.run=[kind,harsh]", "out=sw") == 0
    shutil.rmtree("harsh")
    assert run("resume=sw", "updates=3") == 0
    assert final("sw", "self_play/reward") == pytest.approx([-0.5, -0.5, -2.5, -2.5], abs=0.1)


def test_a_report_leaves_out_the_opponent_of_a_run_of_format_1():
    assert run_other(report, f"runs=[{STORED / 'fixed_opponent'}]", "gifs=false", "out=page") == 0
    (row,) = csv.DictReader(next(Path("page/tables").glob("*final.csv")).open())
    learners = sum(final(STORED / "fixed_opponent", "self_play/reward_0")) / 2
    assert float(row["self_play/reward"].split()[0]) == pytest.approx(learners, abs=1e-3)


def test_parts_that_stopped_apart_are_joined_anew(capsys):
    assert run(*DRIFT, "seeds=2", "out=noise", "algo.lr=0") == 0
    between = sum(row["logit"] for row in RunFolder("noise").rows() if row["update"] == 4) / 2 + 4
    command = [*DRIFT, "seeds=2", "algo.lr=1", "seeds_at_once=1", "out=p"]
    assert run(*command, f"stop={{metric:logit,at_least:{between}}}") == 0
    assert sorted(final("p")) == pytest.approx([4, 8], abs=0.2)
    assert run("resume=p", "stop=null") == 0
    assert [logit(js.load_agent("p", seed)) for seed in (0, 1)] == final("p") == pytest.approx([8, 8], abs=0.2)

    for path in Path("p/parts/1/checkpoints").glob("*/manifest.json"):
        path.write_text("")
    refused(capsys, "is damaged", "resume=p", "updates=12")
    for lost in ("p/parts/1", "p/parts"):
        shutil.rmtree(lost)
        refused(capsys, "has results but no checkpoint in", "resume=p", "updates=12")


def test_parts_start_from_the_weights_that_the_run_began_with(monkeypatch, capsys):
    assert run(*DRIFT, "seeds=2", "out=start") == 0
    command, chunk = [*DRIFT, "seed=7", "seeds=2", "init_from=start"], runner.Job._chunk
    assert run(*command, "out=whole") == 0
    with monkeypatch.context() as patch:
        patch.setattr(runner.Job, "_chunk", lambda job: (job.interrupt(), chunk(job))[1])
        assert run(*command, "seeds_at_once=1", "out=p") > 128
    Path("start").rename("moved")
    assert run(*DRIFT, "seeds=2", "algo.lr=1", "out=start") == 0
    refused(capsys, "no longer holds the weights that this run began with", "resume=p")
    assert run("resume=p", "init_from=moved") == 0
    assert final("p") == final("whole")


def test_a_setting_that_diverges_is_named_and_left_out(capsys):
    sweep = [*DRIFT, "+sweep.algo.lr=[1,1e38]", "seeds=2"]
    assert run(*sweep, "out=sw") == 0
    with pytest.warns(UserWarning, match=r"setting 1 \(algo.lr=1e\+38\) turned non-finite"):
        assert list(open_players(["sw"], {}).members) == ["sw[algo.lr=1]"]
    capsys.readouterr()
    assert run(*sweep, "init_from=sw", "out=next") == 0
    assert "setting 1 (algo.lr=1e+38) turned non-finite; it is left out" in capsys.readouterr().err
    assert final("next") == [pytest.approx(16, abs=0.3)] * 2 + [None] * 2


def test_what_would_be_dropped_is_named(capsys):
    stages = [*DRIFT, "env=formation", "curriculum.num_agents=[2,3]", "curriculum.advance.metric=logit"]
    stages += ["curriculum.advance.at_least=99", "out=c"]
    late = [*stages, "stop={metric:absent,at_least:0}"]
    refused(capsys, "unknown metric 'absent'", *late)
    refused(capsys, "overrules curriculum.changes", *late, "+sweep.algo.lr=[1,2]", "curriculum.changes=[{algo:{lr:3}}]")
    refused(capsys, "entries that no stage takes", *late, "curriculum.changes=[{},{updates:2}]")
    refused(capsys, "algo.lr=3 has no effect", *late, "+sweep.algo.lr=[1,2]", "algo.lr=3")
    write_run("jobs/algo.ballast=3", [memory_one(DEFECTOR)])
    refused(capsys, "already holds a run", "--multirun", *DRIFT, "algo.ballast=2,3", "out=jobs")


def test_a_write_that_fails_is_one_line_and_loses_nothing():
    command = [*DRIFT, f"--plugin={drift.__file__}", "seeds=40", "out=a", "resume=auto", "cache_dir=null"]
    # Orbax's files are the first to outgrow the limit.
    limited = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2**14, 2**14))"
    process = start(*command, "algo.network.hidden=[64]", prelude=limited)
    output = process.communicate()[0].splitlines()
    assert process.returncode == 2 and output[-1].endswith(": File too large.") and len(output) < 6, output
    assert run("resume=a") == 0
    assert final("a") == pytest.approx([0.8] * 40, abs=0.2) and len(RunFolder("a").rows()) == 3 * 40
