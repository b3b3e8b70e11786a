"""A run that is killed, interrupted, extended or damaged ends exactly as an unbroken one does."""

import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.training import runner
from tests.commands import TINY, run, start
from tests.saved_runs import contents

pytestmark = pytest.mark.slow

RUN = [*TINY, "updates=16", "checkpoints.every=4"]


@pytest.fixture(scope="module", autouse=True)
def one_compilation():
    """Every job in this file is the same program, so those in this process share it."""
    build, built = runner.Programs, []

    def shared(*arguments):
        if not built:
            built.append(build(*arguments))
        return built[0]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "Programs", shared)
        yield


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """The finished run, with a copy of its folder from just before each rename: every state that a kill can leave."""
    root = tmp_path_factory.mktemp("unbroken")
    folder, moments = root / "run", []

    def copying(rename):
        def renamed(source, target):
            if source.parent in (folder, folder / "checkpoints"):
                moments.append(shutil.copytree(folder, root / f"moment_{len(moments)}"))
            return rename(source, target)

        return renamed

    with pytest.MonkeyPatch.context() as patch:
        for name in ("rename", "replace"):
            patch.setattr(Path, name, copying(getattr(Path, name)))
        assert run(*RUN, f"out={folder}") == 0
    return folder, moments


def assert_same_run(path, reference):
    ours, theirs = RunFolder(path), RunFolder(reference)
    assert ours.metrics_path.read_bytes() == theirs.metrics_path.read_bytes()
    assert ours.summary()["final"] == theirs.summary()["final"]
    states = [folder.checkpoints.at(16).read("state") for folder in (ours, theirs)]
    assert any(name.startswith("weights") for name in states[0])
    assert {name: x.tobytes() for name, x in states[0].items()} == {name: x.tobytes() for name, x in states[1].items()}


def test_every_moment_resumes_exactly(unbroken, no_pictures):
    reference, moments = unbroken
    assert len(moments) >= 12 and any((moment / "checkpoints/.partial").exists() for moment in moments)
    for moment in moments:
        if (moment / "metrics.jsonl").exists():
            with (moment / "metrics.jsonl").open("a") as metrics:
                metrics.write('{"update": 1')
        assert run(*RUN, f"out={moment}", "resume=auto") == 0
        assert_same_run(moment, reference)


@pytest.mark.exhaustive
def test_real_signals_and_a_kill_inside_a_save(unbroken, tmp_path, capsys):
    def at_save(number, name):
        return f"""
import os, signal, itertools
from jaxmarl_social.storage import checkpoints
save, calls = checkpoints.write_npz, itertools.count(1)
def saving(*arguments):
    save(*arguments)
    if next(calls) == {number}:
        os.kill(os.getpid(), signal.{name})
checkpoints.write_npz = saving
"""

    for name, update in [("SIGINT", 4), ("SIGTERM", 8)]:
        process = start(*RUN, f"out={tmp_path}", "resume=auto", prelude=at_save(1, name))
        output = process.communicate()[0]
        assert process.returncode == 128 + getattr(signal, name), output
        assert f"saved at update {update}" in output and f"resume={tmp_path}" in output and "Traceback" not in output
        assert not RunFolder(tmp_path).summary()["finished"]

    process = start(f"resume={tmp_path}", prelude=at_save(1, "SIGSTOP"))
    assert any("Compiled" in line for line in process.stdout)
    assert run(f"resume={tmp_path}") == 2
    assert "another process is writing" in capsys.readouterr().err
    os.waitpid(process.pid, os.WUNTRACED)
    process.kill()
    process.communicate()
    assert (tmp_path / "checkpoints/.partial/state.npz").exists()

    assert run(f"resume={tmp_path}") == 0
    assert_same_run(tmp_path, unbroken[0])


def test_more_updates_continue_a_finished_run(unbroken, tmp_path, capsys):
    assert run(*TINY, "updates=8", f"out={tmp_path}") == 0
    assert run(f"resume={tmp_path}", "updates=16") == 0
    assert_same_run(tmp_path, unbroken[0])
    assert RunFolder(tmp_path).config()["updates"] == 16
    assert 8 in RunFolder(tmp_path).checkpoints.updates()
    assert run(f"resume={tmp_path}", "updates=8") == 2
    assert "already at update 16" in capsys.readouterr().err


def truncate(checkpoint):
    os.truncate(checkpoint / "state.npz", 100)


def swap_arrays(checkpoint):
    shutil.copy(checkpoint.with_name("12") / "agents.npz", checkpoint)


def edit_manifest(checkpoint):
    path = checkpoint / "manifest.json"
    path.write_text(path.read_text().replace('"update": 16', '"update": 15'))


@pytest.mark.parametrize(
    "damage", [truncate, swap_arrays, edit_manifest, lambda path: (path / "manifest.json").unlink()]
)
def test_a_damaged_checkpoint_falls_back(unbroken, tmp_path, capsys, damage):
    folder = shutil.copytree(unbroken[0], tmp_path / "run")
    damage(folder / "checkpoints/16")
    assert run(f"resume={folder}") == 0
    printed = capsys.readouterr()
    assert "warning" in printed.err and "damaged" in printed.err and "from update 12" in printed.out
    assert_same_run(folder, unbroken[0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*RUN, "out={}"], "already holds a run"),
        (["resume={}", "algo.lr=0.5"], "algo.lr: is 0.003"),
        ([*RUN, "seeds=2", "out={}", "resume=auto"], "seeds: is 3"),
        (["resume={}", "out=elsewhere"], "continues in its own folder"),
    ],
)
def test_a_run_is_never_overwritten_or_changed(unbroken, capsys, arguments, message):
    before = contents(unbroken[0])
    assert run(*(argument.replace("{}", str(unbroken[0])) for argument in arguments)) == 2
    assert message in capsys.readouterr().err and contents(unbroken[0]) == before


def test_results_whose_checkpoints_were_removed_are_not_started_over(unbroken, tmp_path, capsys):
    folder = shutil.copytree(unbroken[0], tmp_path / "run", ignore=shutil.ignore_patterns("checkpoints"))
    assert run(*RUN, f"out={folder}", "resume=auto") == 2
    assert "has results but no checkpoint" in capsys.readouterr().err
    assert RunFolder(folder).rows() == RunFolder(unbroken[0]).rows()


def test_a_newer_format_is_refused(unbroken, tmp_path, capsys):
    folder = shutil.copytree(unbroken[0], tmp_path / "run")
    (folder / "summary.json").write_text(json.dumps({"format": 99}))
    assert run(f"resume={folder}") == 2
    assert "format 99" in capsys.readouterr().err


def test_retention_budget_and_target(tmp_path):
    assert (
        run(*TINY, "steps=4.1e2", "checkpoints={every:4,keep_last:1,keep_every:8}", f"out={tmp_path / 'budget'}") == 0
    )
    folder = RunFolder(tmp_path / "budget")
    assert folder.checkpoints.updates() == [8, 16, 20] and folder.summary()["env_steps"] == 400
    assert run(f"resume={folder.path}", "updates=28", "checkpoints.keep_every=null") == 0
    assert folder.checkpoints.updates() == [8, 16, 20, 28]

    assert run(*RUN, "stop={metric:self_play/reward,at_least:-3}", f"out={tmp_path / 'target'}") == 0
    summary = RunFolder(tmp_path / "target").summary()
    assert (summary["updates"], summary["reached_target"], summary["finished"]) == (4, True, True)


def test_init_from_takes_the_weights_and_nothing_else(unbroken, tmp_path):
    assert run(*TINY, "updates=4", f"init_from={unbroken[0]}", f"out={tmp_path}") == 0
    new, old = (
        RunFolder(tmp_path).checkpoints.at(4).read("state"),
        RunFolder(unbroken[0]).checkpoints.at(16).read("state"),
    )
    assert new["updates"].tolist() == [4, 4, 4]
    for name in (name for name in old if name.startswith("weights")):
        # The pool's first snapshot holds the weights that the run began with.
        np.testing.assert_array_equal(
            new[name.replace("weights", "snapshots.stored").replace(".actor", "")][:, 0], old[name]
        )
