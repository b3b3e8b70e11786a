"""The real Weights & Biases and TensorBoard clients, offline."""

import sys

import numpy as np
import pytest

from jaxmarl_social.storage.run_folder import RunFolder
from tests.commands import TINY, run
from tests.wandb_log import history


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logged")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("CACHE", "CONFIG", "DATA"):
            patch.setenv(f"WANDB_{name}_DIR", str(tmp_path_factory.mktemp("wandb")))
        patch.setenv("WANDB_ERROR_REPORTING", "false")
        assert run(*TINY, "updates=8", "tensorboard=true", "wandb.mode=offline", f"out={folder}") == 0
    return RunFolder(folder)


def test_tensorboard_holds_each_seeds_curve(logged):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator(str(logged.path / "tensorboard/seed_1")).Reload().Scalars("self_play/reward")
    rows = [(row["env_steps"], row["self_play/reward"]) for row in logged.rows() if row["seed"] == 1]
    np.testing.assert_allclose([(event.step, event.value) for event in events], rows, rtol=1e-6)


def test_wandb_holds_the_mean_and_each_seed(logged):
    (last,) = [entry for entry in history(logged.path) if entry["update"] == 8]
    rewards = [row["self_play/reward"] for row in logged.rows() if row["update"] == 8]
    assert last["self_play/reward"] == pytest.approx(np.mean(rewards))
    assert last["seed_2/self_play/reward"] == pytest.approx(rewards[2])


def test_a_missing_extra_names_its_install_command(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "wandb", None)
    assert run(*TINY, "wandb=true", f"out={tmp_path / 'run'}") == 2
    assert "pip install '.[wandb]'" in capsys.readouterr().err and not (tmp_path / "run").exists()
