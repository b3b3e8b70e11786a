"""What the user asks of the train command either holds or is pointed out, and its sizes have limits."""

import pytest

import jaxmarl_social as js
from jaxmarl_social import compare, evaluate, tournament
from jaxmarl_social.core.built_in import ALGORITHMS, LEARNERS
from jaxmarl_social.jobs.train import plan_request
from tests.commands import request_of, run, run_other


def settings_of(*arguments):
    return request_of(*arguments).settings


@pytest.fixture
def learner_file(tmp_path):
    def write(lines):
        (tmp_path / "algo").mkdir()
        (tmp_path / "algo" / "short.yaml").write_text(f"# @package _global_\ndefaults: [pg, _self_]\n{lines}\n")
        return "--config-dir", tmp_path, "env=ipd", "algo=short"

    return write


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        (compare, ["games=[ipd]", "methods=[pg]", "audit=false", "audit.episodes=4"]),
        (evaluate, ["run=pretrained/ipd_aa", "scenarios=null", "scenarios.episodes=4"]),
        (tournament, ["players=[grim]", "wandb=false", "wandb.project=mine"]),
    ],
)
def test_an_option_of_a_group_that_is_turned_off_is_refused(command, arguments, capsys):
    assert run_other(command, *arguments) == 2
    assert f"{arguments[-1].partition('=')[0]}: has no effect, as {arguments[-2]}" in capsys.readouterr().err


def test_python_refuses_it_too():
    with pytest.raises(js.ConfigError, match="algo.pool.size: has no effect, as algo.pool=false"):
        js.run_experiment("ipd_aa", overrides={"algo.pool": False, "algo.pool.size": 3})


def test_a_config_dir_is_refused_where_no_files_are_read(tmp_path, capsys):
    assert run_other(tournament, "players=[grim]", "--config-dir", tmp_path) == 2
    assert "--config-dir: has no effect" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "warning"),
    [
        (["+exp=ipd_aa", "tuned=true"], "tuned has no effect"),
        (["algo.lr=0.1", "+sweep.trials=[{algo.lr:0.2},{algo.lr:0.3}]"], "algo.lr=0.1 has no effect"),
    ],
)
def test_an_overruled_key_is_pointed_out(arguments, warning):
    with pytest.warns(UserWarning, match=warning):
        settings_of(*arguments)


def test_a_typed_option_that_the_learner_does_not_use_is_pointed_out():
    with pytest.warns(UserWarning, match="mixer_width does nothing"):
        plan_request(request_of("env=two_step", "algo=iql", "algo.mixer_width=7"))


@pytest.mark.parametrize("tuned", ["true", "false"])
def test_a_learners_file_sets_the_length_unless_it_is_typed(learner_file, tuned):
    arguments = (*learner_file("updates: 3"), f"tuned={tuned}")
    assert settings_of(*arguments)["updates"] == 3
    assert settings_of(*arguments, "updates=5")["updates"] == 5


def test_other_keys_of_a_learners_file_are_pointed_out(learner_file):
    with pytest.warns(UserWarning, match="seeds in the file of algo=short has no effect"):
        settings_of(*learner_file("seeds: 3"))


def test_a_registered_learner_wins_over_the_built_in_file_and_its_tuned_defaults(monkeypatch):
    for registry in (ALGORITHMS, LEARNERS):
        monkeypatch.setattr(registry, "_classes", dict(registry._classes))

    @js.register("iql")
    class Mine(js.Learner):
        pass

    with pytest.warns(UserWarning, match="takes the place of the built-in one"):
        assert settings_of("env=ipd", "algo=iql")["algo"] == {"name": "iql"}
    with pytest.warns(UserWarning, match="takes the place"):
        assert isinstance(js.Mixed(env=js.make("ipd"), learners=["iql", "ppo"]).learners[0], Mine)


@pytest.mark.parametrize(
    ("arguments", "key"),
    [
        (["-m", "seed=range(0,1000000000)"], "seed"),
        (["-m", "seed=range(0,200)", "algo.num_envs=range(1,200)"], "--multirun"),
        ([f"+sweep.algo.{name}={list(range(1, 31))}" for name in ("lr", "entropy", "critic_lr")], "sweep"),
        (["algo.lr=" + "[" * 2000 + "]" * 2000], "algo.lr"),
        (["algo" + ".a" * 2000 + "=1"], "algo"),
        (["steps=1e18"], "steps"),
        (["final_rounds=1e9"], "final_rounds"),
        (["log_every=1e12"], "log_every"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_size_beyond_its_limit_is_refused_by_its_key(arguments, key, tmp_path, capsys):
    assert run(*arguments, f"out={tmp_path / 'run'}") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith(f"error: {key}: ") and not (tmp_path / "run").exists()
