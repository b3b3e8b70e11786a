"""Files that each format wrote. Every later release must open them, so they are never made anew."""

import csv
import json
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social import evaluate, report
from jaxmarl_social.jobs.experiment import build_experiment
from jaxmarl_social.reporting.results.methods import read_methods
from jaxmarl_social.storage.recorder import restore
from jaxmarl_social.storage.run_folder import RunFolder
from tests.commands import run, run_other
from tests.marks import exhaustive, quick_only

pytestmark = pytest.mark.slow

STORED = Path(__file__).parent / "stored" / "format_1"
# A run of 4 updates for each learner and each way to run one. Its .npz has three steps' observations, with what the
# agent of seed 1 answered when it was saved.
KINDS = sorted(path.stem for path in (STORED / "kinds").glob("*.npz"))


def as_held_today(stored, job):
    """With the float32 observations of the Coin Game and poker as int8, also where MADDPG's replay packed them."""
    if job.algorithm.env.observation_space.vector.dtype != np.int8:
        return stored
    held = dict(stored)
    for name, x in stored.items():
        if name.endswith("obs.vector") and x.dtype == np.float32:
            held[name] = x.astype(np.int8)
        elif name.endswith("buffer.rows") and isinstance(job.algorithm, js.MADDPG):
            # A row is an observation, its mask and who is active, the outcome, and then those three again.
            size = 2 * job.algorithm.env.observation_space.vector.size
            parts = np.split(x, [size, x.shape[-1] - size - 2, x.shape[-1] - 2], axis=-1)
            parts[::2] = [part.view(np.float32).astype(np.int8).view(np.uint32) for part in parts[::2]]
            held[name] = np.concatenate(parts, axis=-1)
    return held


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


@pytest.mark.parametrize("kind", quick_only(KINDS, "qmix", "fixed_opponent"))
def test_each_kind_of_run_resumes_from_its_own_weights(kind, tmp_path, unoptimised):
    folder = RunFolder(shutil.copytree(STORED / "kinds" / kind, tmp_path / kind))
    rows = folder.rows()
    assert run(f"resume={folder.path}", "updates=5") == 0
    assert [row for row in folder.rows() if row["update"] <= 4] == rows
    was, now = (folder.checkpoints.at(update).read("agents") for update in (4, 5))
    moved = max(np.abs(now[name] - was[name]).max() for name in was)
    # Adam moves a weight by about its step size, and fresh weights would differ by about 1.
    assert was.keys() == now.keys() and 0 < moved < 0.05


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "parts"])
def test_a_resumed_state_holds_every_array_that_was_stored(kind):
    """Optimisers, buffers, snapshots and memories too. Only a fixed opponent's unused entries are dropped."""
    folder = RunFolder(STORED / "kinds" / kind)
    job, stored = build_experiment(folder.config()).job(), folder.checkpoints.at(4).read("state")
    restore(job, folder)
    held = [x.tobytes() for x in jax.tree.leaves(job.programs.to_host(job.states))]
    unused = {"learners.1.advantage_carry", "learners.1.optimisers.actor.count"} if kind == "fixed_opponent" else ()
    for name, array in as_held_today(stored, job).items():
        if name not in unused and not (name.endswith("advantage_carry") and not array.any()):
            held.remove(array.tobytes())
    assert (np.asarray(job.states.updates) == 4).all()


def test_a_stored_run_is_the_same_method_as_a_new_one_with_its_settings(tmp_path):
    settings = ["algo=aa", "algo.network.hidden=[4]", "algo.num_envs=4", "algo.lr=0.005", "updates=40", "log_every=20"]
    settings += ["seeds=2", "evaluation.episodes=8", "evaluation.evaluators=[self_play,matrix_policy]"]
    old = shutil.copytree(STORED / "run", tmp_path / "old")
    assert run(*settings, "seed=2", "tuned=false", f"out={tmp_path / 'new'}") == 0
    ((method,),) = read_methods([("aa", [old, tmp_path / "new"])]).values()
    assert sorted(method.seeds) == [0, 1, 2, 3]
    assert run(*settings, "updates=41", f"out={old}", "resume=auto") == 0


def test_a_stored_run_meets_its_fixed_opponent_again(tmp_path):
    path = tmp_path / "result.json"
    assert run_other(evaluate, f"run={STORED / 'kinds/fixed_opponent'}", "evaluators=self_play", f"out={path}") == 0
    assert json.loads(path.read_text())["opponent"] == "always_defect"


@pytest.mark.parametrize("kind", ["format_2/mixed", "format_2/pool", "format_3/opponent"])
def test_runs_of_later_formats_resume(kind, tmp_path, unoptimised):
    folder = RunFolder(shutil.copytree(STORED.parent / kind, tmp_path / kind))
    assert run(f"resume={folder.path}", "updates=5") == 0
    was, now = (jax.tree.leaves(js.load_agent(folder.path, checkpoint=update)) for update in (4, 5))
    assert 0 < max(np.abs(old - new).max() for old, new in zip(was, now, strict=True)) < 0.05


THIRD = STORED.parent / "format_3"


@pytest.mark.parametrize(
    "kind", ["exact", "tabular_mmd", "users_game", *exhaustive("shaper", "coala", "psro", "mmd", "loqa", "svo")]
)
def test_each_family_of_format_3_resumes_from_its_whole_state(kind, tmp_path, unoptimised):
    folder = RunFolder(shutil.copytree(THIRD / kind, tmp_path / kind))
    rows, stored = folder.rows(), folder.checkpoints.at(4).read("state")
    plugin = ["--plugin", THIRD / "firms.py"] if kind == "users_game" else []
    assert run(*plugin, f"resume={folder.path}", "updates=5") == 0
    assert folder.rows()[: len(rows)] == rows and folder.summary()["updates"] == 5

    job = build_experiment(folder.config()).job()
    shutil.rmtree(folder.path / "checkpoints" / "5")
    restore(job, folder)
    held = {x.tobytes() for x in jax.tree.leaves(job.programs.to_host(job.states))}
    assert [name for name, array in as_held_today(stored, job).items() if array.tobytes() not in held] == []


def test_a_stored_comparison_is_reported_with_the_figures_that_it_had(tmp_path):
    def figures(folder):
        with (folder / "table.csv").open() as file:
            return {(row["method"], row["metric"]): float(row["iqm"]) for row in csv.DictReader(file)}

    folder = shutil.copytree(THIRD / "comparison", tmp_path / "comparison")
    assert run_other(report, f"runs=[{folder}]", "gifs=false", f"out={tmp_path / 'report'}") == 0
    was, now = figures(folder), figures(tmp_path / "report")
    assert {key: now.get(key) for key in was} == pytest.approx(was)
