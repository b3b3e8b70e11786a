"""Stages of growing teams, and playing saved weights in a team of another size."""

import json

import jax
import numpy as np
import pytest
from PIL import Image

import jaxmarl_social as js
from jaxmarl_social import evaluate
from jaxmarl_social.config.run import Curriculum
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.training import runner
from jaxmarl_social.training.schedule import Stop
from tests.commands import run, run_other
from tests.drift import DRIFT
from tests.saved_runs import random_agent, write_run

STAGES = [*DRIFT, "env=formation", "algo.lr=1", "curriculum.num_agents=[2,3,4]", "curriculum.updates=16"]


@pytest.mark.parametrize(
    ("advance", "stop"),
    [
        ({}, ("self_play/success", 0.9, None)),
        ({"at_least": 0.5}, ("self_play/success", 0.5, None)),
        ({"metric": "self_play/waste_share", "at_most": 0.3}, ("self_play/waste_share", None, 0.3)),
    ],
)
def test_a_stage_has_the_default_bound_only_if_it_is_given_none(advance, stop):
    (stage,) = Curriculum(num_agents=(2, 3), advance=advance).earlier_stages({}, [])
    assert (stage["stop"]["metric"], stage["stop"]["at_least"], stage["stop"]["at_most"]) == stop


def test_a_rule_that_nothing_meets_is_warned_of():
    with pytest.warns(UserWarning, match="x cannot be at least 0.9 and at most 0.3"):
        Stop(metric="x", at_least=0.9, at_most=0.3)


@pytest.mark.slow
def test_stages_advance_on_success_carry_their_weights_and_resume_midway(tmp_path, monkeypatch):
    arguments, chunk = [*STAGES, "curriculum.advance={metric:logit,at_least:23}"], runner.Job._chunk
    with monkeypatch.context() as patch:
        patch.setattr(
            runner.Job, "_chunk", lambda job: (job.algorithm.env.num_agents == 3 and job.interrupt(), chunk(job))[1]
        )
        assert run(*arguments, f"out={tmp_path}") > 128
    assert RunFolder(tmp_path / "stages/1").checkpoints.updates() == [4]
    assert run(f"resume={tmp_path}") == 0
    stages = [RunFolder(tmp_path / name) for name in ("stages/0", "stages/1", ".")]
    assert [stage.config()["env"]["num_agents"] for stage in stages] == [2, 3, 4]
    assert [(own.summary()["updates"], own.summary()["reached_target"]) for own in stages] == [
        (16, False),
        (8, True),
        (8, False),
    ]
    assert stages[-1].summary()["final"]["logit"] == pytest.approx([32] * 3, abs=0.3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("+exp=spread_curriculum algo.network.entity_attention=false", "mpnn with entity_attention=true"),
        ("+exp=line_curriculum env.identity_size=7", "7 identities are too few for 10 seats"),
        ("+exp=line_curriculum curriculum.num_agents=[1,3]", "at least 2 seats"),
        ("+exp=line_curriculum env.num_agents=5", "is set by the curriculum"),
        ("env=line algo=mappo curriculum.num_agents=[2,3]", "depends on their number"),
        ("+exp=line_curriculum curriculum.changes=[{seeds:2}]", "but not seeds"),
        ("+exp=line_curriculum curriculum.changes=[{env:{threshold:-1}}]", "threshold"),
        (" ".join(STAGES), "unknown metric 'self_play/success'"),
    ],
)
def test_a_curriculum_that_cannot_work_is_refused_at_once(arguments, message, tmp_path, capsys):
    assert run(*arguments.split(), f"out={tmp_path / 'run'}") == 2
    assert message in capsys.readouterr().err and not (tmp_path / "run").exists()


@pytest.mark.slow
def test_evaluate_plays_a_larger_team_and_draws_its_attention(tmp_path):
    agent = random_agent(js.make("spread"), js.MPNN(width=8, entity_attention=True), scale=0.3)
    write_run(tmp_path, [agent], "env=spread", "env.horizon=6")
    assert run_other(evaluate, f"run={tmp_path}", "env.num_agents=5", "episodes=4", "gif=true") == 0
    final = json.loads((tmp_path / "evaluations/001.json").read_text())["final"]
    assert (
        final["self_play/success"] == [0]
        and final["self_play/final_distance"][0] > 0.1
        and "self_play/return_4" in final
    )
    with Image.open(tmp_path / "evaluations/001.gif") as gif:
        red, _, blue = np.moveaxis(np.array(gif.convert("RGB"), int), -1, 0)
        assert gif.n_frames == 7 and (red - blue > 60).sum() > 100  # Only the attention is orange.


def test_weights_that_depend_on_the_size_are_refused(tmp_path, capsys):
    write_run(tmp_path, [random_agent(js.make("spread"), js.MPNN(width=8))], "env=spread")
    assert run_other(evaluate, f"run={tmp_path}", "env.num_agents=4") == 2
    assert "mpnn with entity_attention=true" in capsys.readouterr().err.splitlines()[0]


def test_saved_agents_take_their_roles_in_a_larger_game(tmp_path):
    tag, network = js.make("tag"), js.MPNN(width=8, entity_attention=True)
    write_run(
        tmp_path / "tag", [[random_agent(tag, network, i).in_seats(own) for i, own in enumerate(tag.teams)]], "env=tag"
    )
    assert js.load_agent(tmp_path / "tag", env=js.make("tag", num_agents=7, evaders=3)).policy.rows == (
        (0, 1, 2, 3),
        (4, 5, 6),
    )

    write_run(tmp_path / "buddy", [random_agent(js.make("prisoners_buddy"), js.Attention())], "env=prisoners_buddy")
    env, key = js.make("prisoners_buddy", num_agents=8), jax.random.key(0)
    agent = js.load_agent(tmp_path / "buddy", env=env)
    logits = jax.eval_shape(lambda: agent(agent.initial_memory(key), env.reset(key)[1])[0].distribution.logits)
    assert logits.shape == (8, 2, 7)
