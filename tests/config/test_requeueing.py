"""A run goes on from its stored config, and only what is typed is compared with it."""

import shutil
from pathlib import Path

import pytest

import jaxmarl_social as js
from jaxmarl_social.jobs.train import plan_request
from jaxmarl_social.storage.files import read_mapping, write_yaml
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.run_request import write_request
from tests import drift
from tests.commands import request_of, run
from tests.drift import DRIFT

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(autouse=True)
def odd_place(tmp_path, monkeypatch):
    """Hydra and OmegaConf would take `${` for the start of a reference."""
    (tmp_path / "a${b").mkdir()
    monkeypatch.chdir(tmp_path / "a${b")
    monkeypatch.setattr(js.Advantage.registry, "_classes", dict(js.Advantage.registry._classes))


def planned(*arguments):
    return plan_request(request_of(*arguments, f"out={Path('run').resolve()}", "resume=auto"))


def begin(*arguments):
    """A run that has written its config, and nothing more."""
    plan = planned(*arguments)
    plan.folder.path.mkdir()
    write_request(plan.folder, plan.choices, plan.registered_names())
    write_yaml(plan.folder.config_path, plan.experiment.config.to_config())
    return plan.experiment.config


def test_an_experiment_whose_file_has_changed_goes_on_as_it_began():
    Path("exp").mkdir()
    Path("exp/mine.yaml").write_text("defaults: [ipd_aa, _self_]\nalgo: {lr: 0.1, critic_lr: '${algo.lr}'}")
    command = ["--config-dir=.", "+exp=mine", "+sweep.algo.gamma=[0.5,0.6]"]
    config = begin(*command)
    assert config.algo["critic_lr"] == 0.1
    Path("exp/mine.yaml").write_text("defaults: [ipd_ppo, _self_]\nalgo: {lr: 0.2}\nseeds: 3")
    with pytest.warns(UserWarning, match="keeps the settings that mine had"):
        assert planned(*command).experiment.config == config
        for other in ("+exp=ipd_aa", "env=chicken", "algo=aa", "algo.lr=0.2"):
            with pytest.raises(js.ConfigError, match="cannot go on"):
                planned(*command, other)


def test_the_learners_of_a_mixed_run_keep_their_defaults(monkeypatch):
    command = ["env=negotiation", "algo=mixed", "algo.learners=[aa,lola]", "algo.learners.aa.lr=0.5"]
    config = begin(*command, "updates=10")
    monkeypatch.setattr("jaxmarl_social.learners.methods.tuned_values", lambda *_: {"algo.gamma": 0.1})
    assert planned(*command, "updates=20").experiment.config == config.replace(updates=20)
    with pytest.raises(js.ConfigError, match="cannot go on"):
        planned(*command, "algo.learners=[aa,ppo]")


@pytest.mark.filterwarnings("ignore:.*keeps the settings")
def test_a_released_run_tells_its_experiment_by_its_first_command():
    shutil.copytree(STORED / "format_3/exact", "run")
    assert planned("+exp=ipd_exact_lola").experiment.config.updates == 4
    with pytest.raises(js.ConfigError, match="cannot go on"):
        planned("+exp=ipd_exact_sos")


def test_a_released_run_against_a_strategy_that_has_changed_resumes_with_its_command():
    command = ["algo=pg", "algo.opponent=extort_2"]
    config = begin(*command).to_config()
    Path("run/summary.json").write_text('{"format": 3, "commands": ["python -m jaxmarl_social.train algo=pg"]}')
    Path("run/.request.json").unlink()
    former = RunFolder("run").config()["algo"]["opponent"]
    assert former["zero_determinant"]["phi"] == 0.2 and config["algo"]["opponent"] == "extort_2"
    assert planned(*command).experiment.config.algo["opponent"] == former


@pytest.mark.filterwarnings("ignore:your Mine takes the place")
@pytest.mark.parametrize("began_with_mine", [False, True])
def test_a_run_does_not_resume_with_the_other_class_of_a_name(began_with_mine):
    command, mine = ["algo=pg", "algo.advantage=alignment"], type("Mine", (js.Alignment,), {})
    if began_with_mine:
        js.register("alignment")(mine)
    begin(*command)
    planned(*command)
    if began_with_mine:
        del js.Advantage.registry._classes["alignment"]
    else:
        js.register("alignment")(mine)
    with pytest.raises(js.ConfigError, match="was trained with .*'alignment'"):
        planned(*command)


@pytest.mark.slow
def test_paths_with_a_dollar_and_a_brace_train_launch_and_resume(monkeypatch, no_pictures):
    monkeypatch.setenv("PYTHONPATH", str(STORED.parents[1]))
    assert run("-m", f"--plugin={drift.__file__}", *DRIFT, "hydra/launcher=joblib", "out=${c}") == 0
    assert run(*DRIFT, "init_from=${c}", "out=next") == 0
    assert run("resume=next", "updates=12") == 0
    assert read_mapping(Path("next/config.yaml"))["init_from"] == str(Path("${c}").resolve())
