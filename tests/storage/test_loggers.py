"""The real Weights & Biases and TensorBoard clients, offline."""

import itertools
import json
import shutil
import sys
import threading
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

from jaxmarl_social.storage.loggers import TensorBoardLogger, WandbLogger, start_wandb
from jaxmarl_social.storage.run_folder import RunFolder
from tests.commands import TINY, run
from tests.wandb_log import history, records


@pytest.fixture(scope="module", autouse=True)
def wandb_in_a_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("CACHE", "CONFIG", "DATA"):
            patch.setenv(f"WANDB_{name}_DIR", str(tmp_path_factory.mktemp("wandb")))
        patch.setenv("WANDB_ERROR_REPORTING", "false")
        yield


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logged")
    assert run(*TINY, "updates=8", "tensorboard=true", "wandb.mode=offline", f"out={folder}") == 0
    return RunFolder(folder)


def assert_tensorboard_has_the_rows(folder):
    for seed in range(3):
        rows = [(row["env_steps"], row["self_play/reward"]) for row in folder.rows() if row["seed"] == seed]
        board = EventAccumulator(str(folder.path / f"tensorboard/seed_{seed}"), {"tensors": 0})
        np.testing.assert_allclose(curve(board), rows, rtol=1e-6)


def curve(board):
    return [(event.step, event.tensor_proto.float_val[0]) for event in board.Reload().Tensors("self_play/reward")]


def played(logger, updates, seeds=1, settings=1, extra=0):
    """A job that goes on from the first of `updates`. A figure is its update, seed and setting, times 1, 1 and 1000."""
    runs, swept = list(itertools.product(range(settings), range(seeds))), settings > 1
    job = SimpleNamespace(runs=runs, variants=range(settings), swept=swept, env_steps=10 * updates[0])
    logger.started(job)
    for update in updates[bool(updates[0]) :]:
        figures = np.array([extra + update + seed + 1000.0 * setting for setting, seed in runs])
        rows = [
            {"update": update, "env_steps": 10 * update, "seed": seed, "self_play/reward": figure}
            | ({"setting": setting} if swept else {})
            for (setting, seed), figure in zip(runs, figures.tolist(), strict=True)
        ]
        logger.logged(job, rows)
    job.final = {"self_play/reward": figures}
    return job


@pytest.mark.slow
def test_tensorboard_holds_each_seeds_curve(logged):
    assert_tensorboard_has_the_rows(logged)


@pytest.mark.parametrize("checkpoint", [0, 1, 3])
def test_tensorboard_gets_each_step_once_after_a_kill(checkpoint, tmp_path):
    """The kill cuts an event short. One reader is open throughout, and one does not heed restarts."""
    folder = tmp_path / "tensorboard/seed_0"
    played(TensorBoardLogger(tmp_path), range(3))
    played(TensorBoardLogger(tmp_path), range(2, 6))
    newest = max(folder.iterdir())
    newest.write_bytes(newest.read_bytes()[:-7])
    watching = EventAccumulator(str(folder), {"tensors": 0})
    assert len(curve(watching)) == 5
    played(TensorBoardLogger(tmp_path), range(checkpoint, 7), extra=0.5)
    expected = [(10 * update, update + 0.5 * (update > checkpoint or not checkpoint)) for update in range(7)]
    for board in (watching, EventAccumulator(str(folder), {"tensors": 0}, purge_orphaned_data=False)):
        assert curve(board) == expected


def test_tensorboard_keeps_no_thread_or_file_for_a_seed(tmp_path):
    process, logger = psutil.Process(), TensorBoardLogger(tmp_path)
    before = threading.active_count() + process.num_fds()
    played(logger, range(1), seeds=256)
    assert threading.active_count() + process.num_fds() < before + 10
    assert curve(EventAccumulator(str(tmp_path / "tensorboard/seed_255"))) == [(0, 255)]


@pytest.mark.slow
def test_a_run_that_goes_back_to_an_earlier_checkpoint_logs_each_step_once(logged, tmp_path):
    folder = RunFolder(shutil.copytree(logged.path, tmp_path / "run", ignore=shutil.ignore_patterns("wandb")))
    shutil.rmtree(folder.checkpoints.path / "8")
    assert run(f"resume={folder.path}", "updates=12", "wandb.mode=offline") == 0
    assert_tensorboard_has_the_rows(folder)
    assert [entry["_step"] for entry in history(folder.path)] == [8, 12]
    assert len({path.name for own in (logged, folder) for path in own.path.glob("wandb/*/*.wandb")}) == 1


@pytest.mark.slow
@pytest.mark.exhaustive
def test_parts_log_under_their_run(tmp_path):
    folder = RunFolder(tmp_path / "aa")
    arguments = ["updates=4", "seeds_at_once=1", "tensorboard=true", "wandb.mode=offline", f"out={folder.path}"]
    assert run(*TINY, *arguments) == 0
    assert_tensorboard_has_the_rows(folder)
    assert {x.run.display_name for x in records(folder.parts_path / "2") if x.HasField("run")} == {"aa/parts/2"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seeds", "settings", "expected"),
    [
        (256, 1, {"": 128.5, "min/": 1, "max/": 256}),
        (64, 2, {"setting_0/": 32.5, "setting_1/": 1032.5}),
        (2, 128, {"all_settings/": 63501.5, "min/all_settings/": 1, "max/all_settings/": 127002}),
    ],
)
def test_wandb_gets_few_keys_from_many_runs(seeds, settings, expected, tmp_path):
    logger = WandbLogger(start_wandb({"mode": "offline"}, tmp_path, {}))
    logger.stopped(played(logger, range(2), seeds, settings))
    _, last = history(tmp_path)
    assert {key.removesuffix("self_play/reward"): x for key, x in last.items() if "reward" in key} == expected
    tables = [json.loads(path.read_text())["data"] for path in tmp_path.glob("wandb/offline*/**/*.table.json")]
    assert tables == [[[setting, 1000 * setting + 1.5] for setting in range(128)]] * (settings == 128)


@pytest.mark.slow
def test_wandb_is_not_sent_what_its_run_already_holds(tmp_path):
    wandb_run = start_wandb({"mode": "offline"}, tmp_path, {})
    played(WandbLogger(wandb_run), range(4))
    WandbLogger(wandb_run).stopped(played(WandbLogger(wandb_run), range(1, 6)))
    assert [(entry["_step"], entry["self_play/reward"]) for entry in history(tmp_path)] == [(x, x) for x in range(6)]


def test_wandb_holds_the_mean_and_each_seed(logged):
    (last,) = [entry for entry in history(logged.path) if entry["update"] == 8]
    rewards = [row["self_play/reward"] for row in logged.rows() if row["update"] == 8]
    assert last["self_play/reward"] == pytest.approx(np.mean(rewards))
    assert last["seed_2/self_play/reward"] == pytest.approx(rewards[2])


def test_a_missing_extra_names_its_install_command(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "wandb", None)
    assert run(*TINY, "wandb=true", f"out={tmp_path / 'run'}") == 2
    assert "pip install '.[wandb]'" in capsys.readouterr().err and not (tmp_path / "run").exists()


@pytest.mark.slow
def test_a_wandb_run_that_the_user_has_open_is_left_to_them(tmp_path, monkeypatch):
    import wandb

    monkeypatch.setenv("WANDB_RUN_ID", "theirs")
    wandb.teardown()  # W&B reads its variables once.
    (tmp_path / "job").mkdir()
    with wandb.init(mode="offline", dir=tmp_path) as theirs:
        logger = WandbLogger(start_wandb({"mode": "offline"}, tmp_path / "job", {}))
        logger.stopped(played(logger, range(2)))
        assert wandb.run is theirs and (tmp_path / "job/.wandb_id").read_text() != theirs.id == "theirs"
        wandb.log({"loss": 1})
    wandb.teardown()
    assert [entry["loss"] for entry in history(tmp_path)] == [1] and len(history(tmp_path / "job")) == 2
