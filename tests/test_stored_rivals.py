"""Runs of the first release whose on-policy learner had a `rival`, which is read as another learner of `mixed`."""

import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.jobs.experiment import build_experiment
from jaxmarl_social.storage.migrations.learners import with_upgraded_learners
from jaxmarl_social.storage.recorder import restore
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.saved_agents import SavedRun
from jaxmarl_social.storage.warm_weights import warm_weights
from tests.commands import run

STORED = Path(__file__).parent / "stored" / "format_3"
# In the second, Advantage Alignment has seat 0 of four, its rival the next two, and another learner the last.
KINDS = {"rival_pool": [((0,),), ((1,),)], "rival_mixed": [((0,),), ((1,), (2,)), ((3,),)]}


def assert_same(first, second):
    jax.tree.map(np.testing.assert_array_equal, first, second)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_restored_state_holds_every_stored_array_in_its_seat(kind):
    folder = RunFolder(STORED / kind)
    job, stored = build_experiment(folder.config()).job(), folder.checkpoints.at(4).read("state")
    restore(job, folder)
    states = job.programs.to_host(job.states)
    held = {x.tobytes() for x in jax.tree.leaves(states)}
    assert [name for name, array in stored.items() if array.tobytes() not in held] == []

    shaper, rival, *_ = learners = job.algorithm.learners
    assert [learner.sets for learner in learners] == KINDS[kind]
    assert (type(shaper.advantage), type(rival.advantage)) == (js.Alignment, js.GAE)
    for agent in job.algorithm.agents(jax.tree.map(lambda x: x[0], states)):
        assert_same(agent.params, js.load_agent(folder.path, 0, seats=agent.seats).params)
    assert_same(warm_weights(job.algorithm, states.weights, SavedRun(folder.path), [0]), states.weights)


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("kind", KINDS)
def test_it_resumes_from_its_own_weights(kind, tmp_path, unoptimised):
    folder = RunFolder(shutil.copytree(STORED / kind, tmp_path / kind))
    rows = folder.rows()
    assert run(f"resume={folder.path}", "updates=5") == 0
    assert folder.rows()[: len(rows)] == rows and folder.summary()["updates"] == 5
    was, now = (folder.checkpoints.at(update).read("agents") for update in (4, 5))
    moved = [np.abs(now[name] - was[name]).max() for name in was]
    assert was.keys() == now.keys() and 0 < max(moved) < 0.05


def test_swept_keys_follow_their_learners():
    ppo = js.OnPolicy().to_config()
    algo = {"name": "mixed", "learners": [ppo | {"rival": None}, ppo], "seats": [[0, 1], [2]]}
    sweep = {"algo.learners.0.lr": [0.1], "algo.learners.0.rival.lr": [0.2], "algo.learners.1.lr": [0.3]}
    config = with_upgraded_learners({"env": {"name": "n_player_ipd", "num_agents": 3}, "algo": algo, "sweep": sweep})
    assert config["algo"]["seats"] == [[0], [1], [2]]
    assert config["sweep"] == {"algo.learners.0.lr": [0.1], "algo.learners.1.lr": [0.2], "algo.learners.2.lr": [0.3]}
