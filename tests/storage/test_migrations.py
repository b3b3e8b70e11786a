"""Runs keep the meaning that they had when they were stored. The folder of format 4 is never made anew."""

import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.jobs.experiment import build_experiment
from jaxmarl_social.storage.migrations.configs import upgraded_config
from jaxmarl_social.storage.run_folder import RunFolder
from tests.commands import run

STORED = Path(__file__).parents[1] / "stored"


def test_a_stored_extortioner_plays_as_it_did():
    config = RunFolder(STORED / "format_3/opponent").config() | {"sources": None}
    config["algo"]["opponent"] = "extort_2"
    assert upgraded_config(config, 4)["algo"]["opponent"] == "extort_2"
    former = build_experiment(upgraded_config(config, 3)).config.algo["opponent"]
    assert former == {"zero_determinant": {"baseline": 0, "slope": 0.5, "phi": 0.2}}


@pytest.mark.parametrize(
    ("game", "before", "offset"), [("cleanup", {}, None), ("ipd", {}, 0), ("cleanup", {"inequity_aversion": {}}, 0)]
)
def test_a_stored_offset_of_zero_is_dropped_only_where_no_reward_is_negative(game, before, offset):
    config = {"env": {"name": game, "wrappers": before | {"svo": {"offset": 0.0}}}}
    assert upgraded_config(config, 3)["env"]["wrappers"]["svo"]["offset"] == offset


@pytest.mark.slow
def test_the_command_that_began_a_run_resumes_it_with_its_own_default(tmp_path, unoptimised, no_pictures):
    folder = RunFolder(shutil.copytree(STORED / "format_3/svo", tmp_path / "run"))
    typed = [word.strip("'") for word in folder.summary()["commands"][0].split()[3:]]
    assert run(*typed, "updates=5", f"out={folder.path}", "resume=auto") == 0
    assert folder.config()["env"]["wrappers"]["svo"]["offset"] == 0 and folder.summary()["updates"] == 5


@pytest.mark.slow
def test_a_run_of_format_4_opens_and_resumes(tmp_path, unoptimised, no_pictures):
    folder = RunFolder(shutil.copytree(STORED / "format_4/wrapped", tmp_path / "run"))
    with np.load(folder.checkpoints.path / "4/agents.npz") as arrays:
        stored = [arrays[name][0] for name in sorted(arrays)]
    np.testing.assert_equal(jax.device_get(jax.tree.leaves(js.load_agent(folder.path))), stored)
    assert run(f"resume={folder.path}", "updates=5") == 0
    moved = (np.abs(x - y).max() for x, y in zip(jax.tree.leaves(js.load_agent(folder.path)), stored, strict=True))
    assert 0 < max(moved) < 0.05
