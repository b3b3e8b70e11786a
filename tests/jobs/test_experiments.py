"""`run_experiment` and `load_run`, against the command and what it writes."""

import json
import os
import shutil
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hydra
import jax
import numpy as np
import optax
import pytest
from hydra.core.utils import JobRuntime
from omegaconf import OmegaConf

import jaxmarl_social as js
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.values import dotted_values
from jaxmarl_social.storage.recorder import Recorder
from jaxmarl_social.storage.run_folder import RunFolder
from tests.commands import TINY, run
from tests.saved_runs import contents

STORED = Path(__file__).parents[1] / "stored"
SMALL = {
    "algo": {
        "name": "pg",
        "advantage": "alignment",
        "network": {"hidden": (4,)},
        "num_envs": np.int64(4),
        "rollout_steps": 5,
        "pool": {"size": 3, "every": 2, "groups": 2},
        "lr": np.float32(0.01),
    },
    "evaluation.evaluators": ["self_play"],
    "evaluation": {"episodes": 4},
    "final_rounds": 2,
    "seeds": 3,
    "log_every": 4,
}


def same(first, second):
    return jax.tree.all(jax.tree.map(np.array_equal, first, second))


@pytest.fixture(scope="module")
def by_command(tmp_path_factory):
    path = tmp_path_factory.mktemp("command") / "run"
    assert run(*TINY, "algo.lr=0.01", "updates=12", f"out={path}") == 0
    return RunFolder(path)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """An empty working directory, and an empty place for temporary folders."""
    for name in ("work", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    return tmp_path


def left_in(scratch):
    return [*(scratch / "work").iterdir(), *(scratch / "temporary").iterdir()]


@pytest.mark.slow
def test_a_call_in_a_thread_of_a_hydra_program_gives_the_commands_numbers(by_command, scratch, no_pictures, capsys):
    (configs := scratch / "configs/exp").mkdir(parents=True)
    (configs / "mine.yaml").write_text("# @package _global_\nupdates: 12\n")
    (configs.parent / "theirs.yaml").write_text("answer: 42\n")
    settings = dict(jax.config.values)
    with hydra.initialize_config_dir(str(configs.parent), "their_job", "1.2"), ThreadPoolExecutor() as pool:
        call = pool.submit(js.run_experiment, "mine", overrides=SMALL, config_dir=configs.parent, progress=False)
        result = call.result()
        assert hydra.compose("theirs").answer == 42
        assert (JobRuntime().get("name"), str(hydra.version.getbase())) == ("their_job", "1.2")
    assert jax.config.values == settings and left_in(scratch) == [] and capsys.readouterr().out == ""
    assert result.path is None and result.config == by_command.config() and result.rows == by_command.rows()
    assert {name: x.tolist() for name, x in result.final.items()} == by_command.summary()["final"]
    assert same(result.agent(2, [1]), js.load_agent(by_command.path, 2, [1]))
    assert type(result) is type(js.load_run(by_command.path))


@pytest.mark.slow
def test_an_interrupt_saves_and_each_side_resumes_the_other(by_command, scratch, monkeypatch, capsys):
    logged, handlers = Recorder.logged, [signal.getsignal(own) for own in (signal.SIGINT, signal.SIGTERM)]

    def interrupting(recorder, job, rows):
        os.kill(os.getpid(), signal.SIGINT)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler  # A second must not end a kernel.
        logged(recorder, job, rows)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Recorder, "logged", interrupting)
        js.run_experiment(overrides=SMALL, updates=12)
    assert [signal.getsignal(own) for own in (signal.SIGINT, signal.SIGTERM)] == handlers
    (path,) = left_in(scratch)
    assert f"js.run_experiment(resume='{path}')" in capsys.readouterr().err
    stopped = js.load_run(path)
    assert not stopped.finished and stopped.final == {} and stopped.rows == by_command.rows()[:6]
    assert "Unfinished" in repr(stopped) and stopped.agent(0).seats == (0, 1)

    with monkeypatch.context() as patch:
        patch.setattr("jaxmarl_social.reporting.run_summary.report_run", lambda *_: True)
        assert run(f"resume={path}", "updates=8") == 0
    result = js.run_experiment(resume=path, updates=12)
    assert result.rows == by_command.rows() and same(result.agent(1), js.load_agent(by_command.path, 1))
    assert {own.name for own in path.iterdir()} == {own.name for own in by_command.path.iterdir()}
    assert RunFolder(path).summary()["commands"][0].startswith("js.run_experiment(overrides={'algo': 'pg'")
    assert not same(stopped.agent(1), result.agent(1))


@pytest.mark.parametrize(
    ("given", "typed"),
    [
        ({"algo": {"name": "aa", "pool": {"size": 3}, "anneal": {}}}, "algo=aa algo.pool.size=3 algo.anneal={}"),
        ({"algo.network": {"name": "gru", "memory": np.int8(8)}}, "algo.network={name:gru,memory:8}"),
        ({"+sweep": {"algo.lr": np.array([1e-3, 0.3], np.float32)}}, "+sweep.algo.lr=[1e-3,0.3]"),
        ({"init_from": Path("a/b"), "evaluation.greedy": np.True_}, "init_from=a/b evaluation.greedy=true"),
        (OmegaConf.create({"curriculum": {"num_agents": [2, 3]}, "env": {}}), "curriculum.num_agents=[2,3]"),
        ({"algo.network": js.GRU, "algo.network.hidden": range(2, 4)}, "algo.network=gru algo.network.hidden=[2,3]"),
    ],
)
def test_python_values_mean_what_the_command_line_means(given, typed):
    assert repr(dotted_values(given)) == repr(parse(typed.split()).values)


def test_an_object_stands_for_its_config():
    env, advantage = js.make("chicken", horizon=3, wrappers=["summed_rewards"]), js.Alignment(beta=0.25)
    values = dotted_values({"env": env, "algo.advantage": advantage})
    assert (
        repr(js.make(**values["env"])) == repr(env) and js.Advantage.from_config(values["algo.advantage"]) == advantage
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "ipd_ab"}, "exp: unknown experiment 'ipd_ab'. Did you mean 'ipd_aa'"),
        ({"seed_s": 2}, "seed_s: unknown option"),
        ({"overrides": {"algo": {"lr": -1}}}, "algo.lr: must be"),
        ({"overrides": ["algo.lrr=1"]}, "algo.lrr: unknown option"),
        ({"overrides": "algo.lr=1"}, "overrides: must be a mapping"),
        ({"overrides": {"seeds": 2}, "seeds": 3}, "seeds: is given twice"),
        ({"overrides": {"algo.optimizer": optax.sgd}}, "algo.optimizer: .* js.train_agents"),
        ({"algo": js.OnPolicy(env=js.make("ipd"))}, "algo: .* js.train_agents"),
        ({"out": 3}, "out: must be text"),
        ({"out": "gs://bucket/run"}, "out: .* is a URL"),
        ({"out": STORED / "format_1/run"}, "out: .* already holds a run"),
        ({"resume": True}, "needs out="),
        ({"resume": "missing"}, "there is no folder"),
        ({"config_dir": "missing"}, "there is no folder"),
        ({"tensorboard": True}, "tensorboard: needs out="),
        ({"distributed": True, "out": "run"}, "distributed: .* needs the command"),
    ],
)
def test_bad_calls_are_refused_and_leave_nothing(arguments, message, scratch):
    with pytest.raises(js.ConfigError, match=message):
        js.run_experiment(**arguments)
    assert left_in(scratch) == []


@pytest.mark.parametrize("kind", ["1/kinds/sweep", "1/kinds/parts", "1/kinds/curriculum", "2/mixed"])
def test_stored_runs_open_unchanged(kind):
    before, result = contents(path := STORED / f"format_{kind}"), js.load_run(path)
    summary, setting, seed = json.loads((path / "summary.json").read_text()), result.settings[-1], result.seeds[-1]
    assert list(result.seeds) == summary["seeds"] and contents(path) == before
    assert result.final["self_play/reward_0"].tolist() == summary["final"]["self_play/reward_0"]
    assert same(result.agent(seed, setting=setting), js.load_agent(path, seed, setting=setting or None))
    assert "self_play/reward" in repr(result) and len(repr(result)) < 2000
    with pytest.raises(js.ConfigError, match=r"no seed 7 in setting 0; the seeds are \[0"):
        result.agent(7)


def test_an_old_runs_figures_leave_out_its_fixed_opponent():
    result = js.load_run(STORED / "format_1/kinds/fixed_opponent")
    assert same(result.final["self_play/reward"], result.final["self_play/reward_0"])
    assert all(row["self_play/reward"] == row["self_play/reward_0"] != row["self_play/reward_1"] for row in result.rows)


def edited(kind, path, **changes):
    summary = shutil.copytree(STORED / "format_1/kinds" / kind, path) / "summary.json"
    summary.write_text(json.dumps(json.loads(summary.read_text()) | changes))
    return path


def test_a_sweep_in_parts_comes_setting_by_setting_and_a_diverged_seed_is_left_out(tmp_path):
    stored = {"seeds": [0, 0, 1, 1], "settings": [0, 1, 0, 1], "diverged": {"0 of setting 1": 4}}
    result = js.load_run(edited("sweep", tmp_path / "<b>", **stored, final={"self_play/reward": [1, None, 2, 4]}))
    assert (result.settings, result.seeds, result.diverged) == ((0, 0, 1, 1), (0, 1, 0, 1), {2: 4})
    np.testing.assert_array_equal(result.final["self_play/reward"], [1, 2, np.nan, 4])
    assert "non-finite (0 of setting 1)" in repr(result) and "1.500" in repr(result)
    assert "&lt;b&gt;" in result._repr_html_()
    assert sum(line.get_alpha() is not None for line in result.plot().axes[0].lines) == 3


def test_a_run_whose_parts_are_not_joined_shows_those_that_have_begun(tmp_path):
    path = edited("parts", tmp_path / "run", finished=False, final={})
    for name in ("checkpoints", "parts/1"):
        shutil.rmtree(path / name)
    result = js.load_run(path)
    assert {row["seed"] for row in result.rows} == {0} and result.seeds == (0, 1)
    assert same(result.agent(0), js.load_agent(STORED / "format_1/kinds/parts", 0))
    with pytest.raises(js.ConfigError, match="seed 1 has no saved agent"):
        result.agent(1)


def test_figures_need_neither_checkpoints_nor_the_games_class(tmp_path):
    path = edited("lola", tmp_path / "run", diverged={"0": 2, "1": 2})
    shutil.rmtree(path / "checkpoints")
    (path / "config.yaml").write_text((path / "config.yaml").read_text().replace("name: ipd", "name: unknown"))
    result = js.load_run(path)
    assert "unknown" in repr(result) and "2 seeds that turned non-finite" in repr(result)
    with pytest.raises(js.ConfigError, match="every seed turned non-finite"):
        result.plot()
    with pytest.raises(js.ConfigError, match="no checkpoint"):
        result.agent(0)


@pytest.mark.parametrize("path", [STORED / "missing", STORED / "format_1/league", None])
def test_what_is_no_run_is_refused(path):
    with pytest.raises(js.ConfigError, match=r"no folder|holds no run|must be a run"):
        js.load_run(path)
