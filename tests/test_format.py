"""Files that format 1 wrote. Every later release must open them, so they are never made anew."""

import json
import shutil
from pathlib import Path

import jax
import pytest

import jaxmarl_social as js
from jaxmarl_social.training.run_folder import RunFolder
from tests.commands import run

STORED = Path(__file__).parent / "stored" / "format_1"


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
