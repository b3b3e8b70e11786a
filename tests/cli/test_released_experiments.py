"""The command that began a run in a release continues it, whatever settings its experiment has now."""

import json
import warnings
from pathlib import Path

import pytest

import jaxmarl_social as js
from jaxmarl_social.jobs.experiment import build_experiment
from jaxmarl_social.jobs.plan import Plan
from jaxmarl_social.storage.files import write_yaml
from jaxmarl_social.storage.identity import conflicts
from jaxmarl_social.storage.run_folder import RunFolder
from tests.commands import request_of

# The config.yaml that the release dc87283 wrote for each of its experiments.
RELEASED = json.loads((Path(__file__).parents[1] / "stored/format_1/experiments.json").read_text())


def continued(folder, *arguments):
    settings = request_of(*arguments, f"out={folder}", "resume=auto").settings
    plan = Plan(build_experiment(settings), RunFolder(folder), resume=True)
    plan.check_folder()
    return plan.experiment.config.to_config()


@pytest.mark.slow
def test_every_released_experiment_goes_on_as_it_began(tmp_path):
    for name, config in RELEASED.items():
        write_yaml(tmp_path / "config.yaml", config)
        with warnings.catch_warnings(action="ignore"):
            now = continued(tmp_path, f"+exp={name}")
        # As it is read, it has every option that came later, or it would not pool with a new run of its settings.
        assert list(conflicts(RunFolder(tmp_path).config(), now, ignored=())) == [], name


def test_what_is_typed_still_counts_and_a_new_run_has_the_new_settings(tmp_path):
    assert continued(tmp_path, "+exp=ipd_aa")["algo"]["entropy"] != RELEASED["ipd_aa"]["algo"]["entropy"]
    write_yaml(tmp_path / "config.yaml", RELEASED["ipd_aa"])
    with pytest.warns(UserWarning, match="keeps the settings that ipd_aa had"):
        assert continued(tmp_path, "+exp=ipd_aa", "updates=700")["updates"] == 700
        with pytest.raises(js.ConfigError, match="algo.entropy: is 0.35"):
            continued(tmp_path, "+exp=ipd_aa", "algo.entropy=0.1")
