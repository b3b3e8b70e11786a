"""Other numbers of devices, and two processes on this machine's loopback."""

import csv
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import jax
import numpy as np
import pytest

from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.storage.run_folder import RunFolder
from tests import drift, mishaps
from tests.commands import TINY, run, start

pytestmark = pytest.mark.slow

RUN, TIMEOUT = [*TINY, "algo.pool=false", "evaluation.evaluators=[]"], 5
DEVICES = "import jax; jax.config.update('jax_num_cpu_devices', {})"


@pytest.fixture
def two_processes():
    started = []

    def begin(command, *arguments, **variables):
        """In the values of environment `variables`, {} stands for the number of the process."""
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{free.getsockname()[1]}"
        hosts = f"coordinator:'{address}',processes:2,timeout:{TIMEOUT}"
        for index in range(2):
            words = [sys.executable, "-m", f"jaxmarl_social.{command}", f"distributed={{{hosts},process_id:{index}}}"]
            environment = os.environ | {"JAX_NUM_CPU_DEVICES": "1", "GLOO_SOCKET_IFNAME": "lo"}
            environment["JAX_COORDINATOR_BIND_ADDRESS"] = address
            environment |= {name: value.format(index) for name, value in variables.items()}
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


@pytest.mark.exhaustive
def test_one_device_four_devices_and_two_processes_agree(tmp_path, two_processes):
    one, four, two = (tmp_path / name for name in ("one", "four", "two"))
    finish(start(*RUN, "updates=4", f"out={four}", prelude=DEVICES.format(4)))
    shutil.copytree(four, two)
    finish(start(f"resume={four}", "updates=8", prelude=DEVICES.format(1)))
    outputs = finish(
        *two_processes("train", f"resume={two}", f"out={two}", "updates=8", JAX_DUMP_IR_TO=f"{two}/ir/{{}}")
    )
    first, second = (sorted(x.read_bytes() for x in two.glob(f"ir/{index}/*")) for index in range(2))
    assert first and first == second
    assert RunFolder(two).checkpoints.at(8).manifest["pieces"]["state"] == {"state": [0, 1], "state_2": [2]}
    assert run(*RUN, "updates=8", f"out={one}") == 0
    assert ["Saved in" in output for output in outputs] == [True, False]
    reference, *others = (RunFolder(path).checkpoints.at(8).read("state") for path in (one, four, two))
    for other in others:
        for name, weights in reference.items():
            np.testing.assert_allclose(other[name], weights, atol=1e-6, rtol=1e-4)
    assert len(RunFolder(two).rows()) == len(RunFolder(one).rows()) == 9


@pytest.mark.exhaustive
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


@pytest.mark.exhaustive
@pytest.mark.parametrize(("moment", "saved"), [("compile 1", []), ("compile 2", [8])])
def test_a_signal_to_one_process_stops_both_before_the_first_part_or_between_two(
    tmp_path, two_processes, moment, saved
):
    command = [*drift.DRIFT, "seeds=4", "seeds_at_once=2", f"out={tmp_path}", "resume=auto"]
    processes = two_processes("train", *mishaps.PLUGINS, *command, MISHAPS=f"process 1,{moment},job,TERM")
    outputs = [process.communicate(timeout=300)[0] for process in processes]
    assert [process.returncode for process in processes] == [128 + signal.SIGTERM] * 2, outputs
    assert "Stopped and saved" in outputs[0] and RunFolder(tmp_path).part(0).checkpoints.updates()[-1:] == saved
    assert run(*command) == 0 and len(RunFolder(tmp_path).rows()) == 4 * 3


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", "--xla_gpu_shard_autotuning=false"),
        ("--xla_dump_to=a", "--xla_dump_to=a --xla_gpu_shard_autotuning=false"),
        ("--xla_gpu_shard_autotuning=true", "--xla_gpu_shard_autotuning=true"),
        ("flags.txt", "flags.txt"),
    ],
)
def test_a_host_takes_the_devices_it_is_given_and_tunes_alone(monkeypatch, flags, expected):
    calls = []
    monkeypatch.setenv("XLA_FLAGS", flags)
    monkeypatch.setattr(jax.distributed, "initialize", lambda *x, **_: calls.append((x, os.getenv("XLA_FLAGS"))))
    Hardware(distributed={"local_device_ids": [2, 3]}).distributed.join()
    assert calls == [((None, None, None, (2, 3)), expected)]


@pytest.mark.exhaustive
def test_two_processes_share_a_tournament(tmp_path, two_processes):
    arguments = ["players=[tit_for_tat,always_defect]", "env=ipd", "episodes=2", "trajectories=true", f"out={tmp_path}"]
    finish(*two_processes("tournament", *arguments, JAX_DUMP_IR_TO=f"{tmp_path}/programs/{{}}"))
    first, second = ({x.name: x.read_bytes() for x in tmp_path.glob(f"programs/{index}/*")} for index in range(2))
    assert first and first == second
    assert [float(row["return_0"]) for row in csv.DictReader((tmp_path / "pairs.csv").open())] == [-16, -33, -30, -32]
