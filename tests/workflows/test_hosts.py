"""Other numbers of devices, and two processes on this machine's loopback."""

import csv
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from jaxmarl_social.storage.run_folder import RunFolder
from tests import drift
from tests.commands import TINY, run, start

pytestmark = pytest.mark.slow

RUN, TIMEOUT = [*TINY, "algo.pool=false", "evaluation.evaluators=[]"], 5
DEVICES = "import jax; jax.config.update('jax_num_cpu_devices', {})"


@pytest.fixture
def two_processes():
    started = []

    def begin(command, *arguments):
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            hosts = f"coordinator:'127.0.0.1:{free.getsockname()[1]}',processes:2,timeout:{TIMEOUT}"
        for index in range(2):
            words = [sys.executable, "-m", f"jaxmarl_social.{command}", f"distributed={{{hosts},process_id:{index}}}"]
            environment = os.environ | {"JAX_NUM_CPU_DEVICES": "1", "GLOO_SOCKET_IFNAME": "lo"}
            options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "env": environment}
            started.append(subprocess.Popen([*words, *map(str, arguments)], **options))
        return started[-2:]

    yield begin
    for process in started:
        process.kill()


def finish(*processes):
    outputs = [process.communicate(timeout=300)[0] for process in processes]
    assert not any(process.returncode for process in processes), outputs
    return outputs


def test_one_device_four_devices_and_two_processes_agree(tmp_path, two_processes):
    one, four, two = (tmp_path / name for name in ("one", "four", "two"))
    finish(start(*RUN, "updates=4", f"out={four}", prelude=DEVICES.format(4)))
    finish(start(f"resume={four}", "updates=8", prelude=DEVICES.format(1)))
    outputs = finish(*two_processes("train", *RUN, "updates=8", f"out={two}"))
    assert run(*RUN, "updates=8", f"out={one}") == 0
    assert ["Saved in" in output for output in outputs] == [True, False]
    reference, *others = (RunFolder(path).checkpoints.at(8).read("agents") for path in (one, four, two))
    for other in others:
        for name, weights in reference.items():
            np.testing.assert_allclose(other[name], weights, atol=1e-6)
    assert len(RunFolder(two).rows()) == len(RunFolder(one).rows()) == 9


def test_when_one_process_is_killed_the_other_ends_and_the_run_resumes(tmp_path, two_processes):
    endless = [*drift.DRIFT, "algo.lr=0", "updates=1e9", "checkpoints.every=8", f"out={tmp_path}"]
    writer, other = two_processes("train", "--plugin", Path(drift.__file__), *endless)
    folder = RunFolder(tmp_path)
    deadline = time.monotonic() + 300
    while not folder.checkpoints.updates():
        assert writer.poll() is None, writer.communicate()[0]
        assert time.monotonic() < deadline
        time.sleep(0.1)
    other.kill()
    writer.communicate(timeout=TIMEOUT + 60)
    end = folder.checkpoints.updates()[-1] + 4
    assert writer.returncode != 0 and run(f"resume={tmp_path}", f"updates={end}") == 0
    assert [row["update"] for row in folder.rows() if row["seed"] == 2] == list(range(0, end + 1, 4))


def test_two_processes_share_a_tournament(tmp_path, two_processes):
    arguments = ["players=[tit_for_tat,always_defect]", "env=ipd", "episodes=2", "trajectories=true", f"out={tmp_path}"]
    finish(*two_processes("tournament", *arguments))
    assert [float(row["return_0"]) for row in csv.DictReader((tmp_path / "pairs.csv").open())] == [-16, -33, -30, -32]
