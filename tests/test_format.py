"""Files that format 1 wrote. Every later release must open them, so they are never made anew."""

import json
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.storage.run_folder import RunFolder
from tests.commands import run

pytestmark = pytest.mark.slow

STORED = Path(__file__).parent / "stored" / "format_1"
# A run of 4 updates for each learner and each way to run one. Its .npz has three steps' observations, with what the
# agent of seed 1 answered when it was saved.
KINDS = sorted(path.stem for path in (STORED / "kinds").glob("*.npz"))


def test_the_stored_agents_play_as_they_were_scored():
    agents = [js.load_agent(STORED / "run", seed) for seed in (0, 1)]
    result = js.play_tournament(js.make("ipd"), {"run": agents, "always_defect": "always_defect"})
    stored = json.loads((STORED / "league/summary.json").read_text())["table"]["run"]["always_defect"]["mean"]
    assert result.standings().table["run"]["always_defect"].mean == pytest.approx(stored, abs=0.03)
    assert len(jax.tree.leaves(agents[0])) == 4


def test_the_stored_run_resumes(tmp_path):
    folder = RunFolder(shutil.copytree(STORED / "run", tmp_path / "run"))
    before = folder.rows()
    assert run(f"resume={folder.path}", "updates=44") == 0
    assert folder.rows()[: len(before)] == before and folder.summary()["updates"] == 44


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_run_answers_as_it_did(kind):
    recorded = dict(np.load(STORED / "kinds" / f"{kind}.npz"))
    answers, masks = recorded.pop("answers"), recorded.pop("action_mask", None)
    agent = js.load_agent(STORED / "kinds" / kind, 1, setting=1 if kind == "sweep" else None)

    def answer(memory, seen):
        dist, memory = agent.policy(agent.params, memory, *seen)
        return memory, jax.numpy.stack([dist.mean(), dist.stddev()]) if masks is None else dist.probs

    given = jax.lax.scan(answer, agent.initial_memory(jax.random.key(0)), (js.Observation(**recorded), masks))[1]
    np.testing.assert_allclose(given, answers, rtol=2e-6, atol=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_run_resumes_from_its_own_weights(kind, tmp_path, unoptimised):
    folder = RunFolder(shutil.copytree(STORED / "kinds" / kind, tmp_path / kind))
    rows = folder.rows()
    assert run(f"resume={folder.path}", "updates=5") == 0
    assert [row for row in folder.rows() if row["update"] <= 4] == rows
    was, now = (folder.checkpoints.at(update).read("agents") for update in (4, 5))
    moved = max(np.abs(now[name] - was[name]).max() for name in was)
    # Adam moves a weight by about its step size, and fresh weights would differ by about 1.
    assert was.keys() == now.keys() and 0 < moved < 0.05
