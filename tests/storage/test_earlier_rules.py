"""Runs of Harvest and Clean Up that were stored under version 1 of their rules."""

import json
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.reporting.results.methods import read_methods
from jaxmarl_social.storage.run_folder import RunFolder
from tests.commands import run

STORED = Path(__file__).parents[1] / "stored/format_3"
SAID = "version 1 of the rules of (harvest|cleanup), and plays version 2 here"
both = pytest.mark.parametrize("game", ["harvest", "cleanup"])


@pytest.mark.slow
@both
def test_the_whole_state_opens_with_its_episodes_under_way(game):
    stored = RunFolder(STORED / game).checkpoints.at(4).read("state")
    state = js.load_run(STORED / game).state(0)
    held = {np.asarray(x).tobytes() for x in jax.tree.leaves(state) if not hasattr(x, "_impl")}
    assert [name for name, x in stored.items() if name != "key" and x.tobytes() not in held] == []


def test_its_agent_plays_todays_rules_and_says_so():
    stored = js.load_run(STORED / "harvest")
    with pytest.warns(UserWarning, match=SAID):
        js.load_agent(stored, env=stored.env)


@pytest.mark.slow
@pytest.mark.exhaustive
def test_it_evaluates_and_resumes_on_todays_rules_and_never_pools_with_a_new_run(tmp_path, unoptimised, no_pictures):
    old, resumed = (RunFolder(shutil.copytree(STORED / "cleanup", tmp_path / name)) for name in ("old", "resumed"))
    typed = [word.strip("'") for word in old.summary()["commands"][0].split()[3:]]
    with pytest.warns(UserWarning, match=SAID):
        js.evaluate_run(old.path)
    assert old.summary()["game_version"] == 1
    assert json.loads((old.path / "evaluations/001.json").read_text())["game_version"] == 2

    with pytest.warns(UserWarning, match=SAID):
        js.run_experiment(resume=resumed.path, updates=5)
    assert resumed.summary()["earlier_rules"] == {"1": 4} and resumed.summary()["game_version"] == 2
    assert json.loads((resumed.path / "summary_on_rules_1.json").read_text()) == old.summary()

    new = tmp_path / "new"
    assert run(*typed, "updates=5", "seed=1", f"out={new}") == 0
    assert len(read_methods([("pg", [old.path, new])])) == 2  # two games
    with pytest.raises(js.ConfigError, match="earlier_rules.* Only runs of one setting pool"):
        read_methods([("pg", [resumed.path, new])])
    for other in (old.path, resumed.path):
        with pytest.raises(js.ConfigError, match="trained on different games"):
            js.play_tournament(players={"pg": [other, new]})
