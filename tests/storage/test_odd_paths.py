"""Any character may be in a run's path, and a save that would not open is never reported."""

import shutil
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.storage import checkpoints
from jaxmarl_social.storage.run_folder import RunFolder, listed_folders
from tests.commands import run
from tests.drift import DRIFT, logit

STORED = Path(__file__).parents[1] / "stored"
ODD = "ppo [first] a\\b *? {x} %s é#'"


@pytest.mark.slow
def test_a_run_is_saved_moved_and_resumed_under_odd_names(tmp_path, monkeypatch, no_pictures):
    (tmp_path / ODD).mkdir()
    monkeypatch.chdir(tmp_path / ODD)
    assert run(*DRIFT, "algo.lr=1", "updates=4", "out=run") == 0
    moved = Path("run").rename("run[2]\\")
    result = js.run_experiment(resume=moved, updates=8, progress=False)
    assert logit(result.agent(0)) == pytest.approx(8, abs=0.2)
    assert [path.name for path in tmp_path.iterdir()] == [ODD]


@pytest.mark.parametrize("kind", ["format_1/run", "format_2/pool", "format_3/opponent"])
def test_orbax_checkpoints_open_under_odd_names_and_without_the_database_that_orbax_failed_to_merge(kind, tmp_path):
    copy = shutil.copytree(STORED / kind, tmp_path / ODD)
    for merged in copy.glob("checkpoints/*/*/manifest.ocdbt"):
        merged.unlink()
    np.testing.assert_equal(*(jax.device_get(jax.tree.leaves(js.load_agent(path))) for path in (copy, STORED / kind)))


def test_a_pattern_reads_existing_names_as_they_are(tmp_path, monkeypatch):
    folders = [tmp_path / ODD / name for name in ("aa [new]_1", "aa [new]_2", "b1", "b2", "b3")]
    for folder in folders:
        folder.mkdir(parents=True)
    assert listed_folders(str(tmp_path / ODD / "aa [new]_*")) == folders[:2]
    monkeypatch.chdir(tmp_path / ODD)
    assert listed_folders(["b[12]", "../*/b3"]) == folders[2:]


def test_arrays_keep_their_dtypes_and_names(tmp_path):
    arrays = {
        "a.b/c": np.array([[1.5, -2]], jnp.bfloat16),
        "a": np.array([True]),
        "a.npy": np.arange(6, dtype=np.uint8).reshape(3, 2).T[None],
    }
    RunFolder(tmp_path).checkpoints.write(1, {"agents": arrays}, {"seeds": [0]})
    found = RunFolder(tmp_path).checkpoints.at(1).read("agents")
    assert {name: (x.dtype, x.tolist()) for name, x in found.items()} == {
        name: (x.dtype, x.tolist()) for name, x in arrays.items()
    }


def test_a_save_that_does_not_read_back_is_an_error_and_leaves_no_checkpoint(tmp_path, monkeypatch):
    write = checkpoints.write_npz
    monkeypatch.setattr(checkpoints, "write_npz", lambda path, arrays: write(path, {"x": arrays["x"] + 1}))
    with pytest.raises(js.ConfigError, match="do not read back"):
        RunFolder(tmp_path).checkpoints.write(1, {"agents": {"x": np.ones(1)}}, {"seeds": [0]})
    assert not list((tmp_path / "checkpoints").iterdir())
