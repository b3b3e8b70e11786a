"""--multirun with Hydra's real launchers. Of SLURM there are only stand-ins for its commands."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import submitit
from hydra.core.config_store import ConfigStore

import jaxmarl_social as js
from jaxmarl_social.config.hardware import usable_cores
from jaxmarl_social.storage.run_folder import RunFolder
from tests import mishaps
from tests.commands import run, start
from tests.drift import DRIFT, logit

ROOT = Path(__file__).parents[2]
# Only a stop writes a checkpoint before the end.
JOBS = ["--multirun", *mishaps.PLUGINS, *DRIFT, "checkpoints.every=100"]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setattr(sys, "path", list(sys.path))
    # submitit would wait 15 s for the result of a worker that is gone.
    monkeypatch.setattr(submitit.Job, "_results_timeout_s", 0)


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """It keeps the script that it gets, and says that the jobs were cancelled."""
    commands = {
        "sbatch": f'cp "$1" {tmp_path}/script; echo Submitted batch job 77',
        "sacct": "printf 'JobID|State|NodeList\\n77_0|CANCELLED|a\\n77_1|CANCELLED|a\\n'",
        "srun": "exit 1",
    }
    for name, code in commands.items():
        write(f"bin/{name}", f"#!/bin/sh\n{code}\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


def assert_whole(path):
    folder = RunFolder(path)
    assert folder.finished and [row["update"] for row in folder.rows() if row["seed"] == 2] == [0, 4, 8]
    assert logit(js.load_agent(path)) == pytest.approx(8 * 0.1, abs=0.2)


@pytest.mark.slow
@pytest.mark.exhaustive
def test_joblib_names_a_killed_job_and_the_printed_command_finishes_it(capfd, monkeypatch, no_pictures):
    shutil.copy(mishaps.__file__, "mine.py")
    write("conf/exp/side.yaml", "defaults: [{override /hydra/launcher: joblib}]")
    monkeypatch.setenv("MISHAPS", "algo.ballast=2,update 4,job,KILL")
    relative = ["--plugin=mine.py", "--config-dir=conf", "+exp=side"]
    assert run("-m", mishaps.PLUGINS[0], *relative, *DRIFT, "algo.ballast=2,3", "hydra.launcher.n_jobs=2") == 1
    out, err = capfd.readouterr()
    (home,) = Path("runs").resolve().glob("multirun-*")
    assert err == f"error: the job in {home}/algo.ballast=2 was killed by SIGKILL.\n" and "1 of 2 done" in out
    assert "[algo.ballast=3] Training 3 seeds" in out
    assert RunFolder(home / "algo.ballast=3").summary()["device"]["count"] == max(usable_cores() // 2, 1)
    in_turn = out.splitlines()[-1].replace("hydra.launcher.n_jobs=2", "hydra/launcher=basic")  # which is quicker
    assert run(*shlex.split(in_turn)[3:]) == 0
    for name in ("algo.ballast=2", "algo.ballast=3"):
        assert_whole(home / name)
    assert {path.name for path in Path().iterdir()} - {"__pycache__"} == {"conf", "mine.py", "runs"}
    assert list(Path("runs").resolve().iterdir()) == [home]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_submitit_requeues_a_job_whose_time_is_up_and_outlasts_a_killed_worker(capfd, monkeypatch):
    monkeypatch.setenv("MISHAPS", "algo.ballast=2,update 4,worker,KILL;algo.ballast=3,update 4,both,USR2")
    assert run(*JOBS, "algo.ballast=2,3", "hydra/launcher=submitit_local", "hydra.launcher.timeout_min=9") == 1
    (home,) = Path("runs").iterdir()
    err = capfd.readouterr().err
    assert "algo.ballast=2 was killed with its worker" in err and "algo.ballast=3" not in err
    assert_whole(home / "algo.ballast=3")
    assert "Continuing from update 4" in "".join(log.read_text() for log in home.rglob("*_log.out"))
    with RunFolder(home / "algo.ballast=2").claimed():  # Nothing trains on without its worker.
        assert not RunFolder(home / "algo.ballast=2").finished


@pytest.mark.slow
@pytest.mark.exhaustive
def test_ctrl_c_saves_the_jobs(monkeypatch):
    monkeypatch.setenv("MISHAPS", "a,update 4,group,INT")
    process = start(*JOBS, "hydra/launcher=submitit_local", "out=a", prelude="import os; os.setsid()")
    output = process.communicate(timeout=300)[0]
    assert process.returncode == 128 + signal.SIGINT and "Traceback" not in output, output
    assert "a was stopped" in output and output.endswith("out=a resume=auto\n")
    assert RunFolder("a").checkpoints.updates() == [4]


@pytest.mark.slow
def test_slurm_gets_its_script_from_a_machine_without_a_gpu_and_a_preempted_job_is_not_done(tmp_path, slurm, capfd):
    write("conf/hydra/launcher/ours.yaml", "defaults: [submitit_slurm]\npartition: long\nmax_num_timeout: 5")
    options = ["timeout_min=90", "gpus_per_node=2", "additional_parameters.mail-type=END"]
    launcher = ["--config-dir=conf", "hydra/launcher=ours", *(f"hydra.launcher.{option}" for option in options)]
    assert run(*JOBS, "device=gpu,cpu", "out=a", *launcher) == 1
    assert "device=gpu did not start" in capfd.readouterr().err
    script = Path("script").read_text().splitlines()
    flags = ["array=0-1%2", "partition=long", "time=90", "gpus-per-node=2", "mail-type=END", "signal=USR2@120"]
    assert {f"#SBATCH --{flag}" for flag in flags} <= set(script)

    # Its second task comes out of the queue, in another directory.
    words = shlex.split(script[-1])
    task = {"SUBMITIT_EXECUTOR": "slurm", "SLURM_JOB_ID": "78", "SLURM_ARRAY_JOB_ID": "77", "SLURM_ARRAY_TASK_ID": "1"}
    environment = os.environ | task | {"SLURM_CPUS_PER_TASK": "1", "MISHAPS": "device=cpu,update 4,both,TERM"}
    worker = subprocess.run(words[words.index(sys.executable) :], cwd="bin", env=environment, timeout=300)
    assert worker.returncode == 128 + signal.SIGTERM and not list(tmp_path.rglob("*_result.pkl"))
    folder = RunFolder("a/device=cpu")
    assert folder.checkpoints.updates() == [4] and folder.summary()["device"]["count"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("hydra/launcher=joblib", "hydra/launcher: needs --multirun"),
        ("-m hydra/launcher=jobib", "Did you mean 'joblib'?"),
        ("-m hydra/launcher=joblib,basic", "takes one value for all jobs"),
        ("-m hydra.launcher.n_jobs=2", "needs a launcher"),
        ("-m hydra.sweep.dir=a", "The folder is out="),
        ("-m hydra/launcher=joblib hydra.launcher.njobs=2", "Did you mean 'n_jobs'?"),
        ("-m hydra/launcher=joblib hydra.launcher.n_jobs=two", "hydra.launcher.n_jobs: Value 'two'"),
        ("-m hydra/launcher=joblib hydra.launcher.n_jobs=0", "must not be 0"),
        ("-m hydra/launcher=submitit_local hydra.launcher.tasks_per_node=2", "2 tasks would each train the same job"),
        ("-m hydra/launcher=joblib out=a distributed={coordinator:'127.0.0.1:1',processes:2,process_id:0}", "slurm"),
        ("-m hydra/launcher=submitit_slurm", "there is no sbatch here"),
        ("-m hydra/launcher=joblib algo.lr=1,-1", "algo.lr: must be at least 0"),
        ("-m hydra/launcher=joblib stop={metric:absent,at_least:0}", "unknown metric 'absent'"),
        ("out=a distributed={coordinator:'127.0.0.1:1',processes:2,process_id:0,local_device_ids:[1,1]}", "none twice"),
    ],
)
def test_a_mistake_is_one_line_and_launches_nothing(arguments, message, capsys, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert run(*DRIFT, *arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not list(Path().iterdir())


def test_a_missing_extra_is_named(capsys, monkeypatch):
    assert run("-m", "hydra/launcher=absent") == 2  # Hydra has then found its plug-ins.
    monkeypatch.delitem(ConfigStore.instance().repo["hydra"]["launcher"], "submitit_slurm.yaml")
    assert run("-m", "hydra/launcher=submitit_slurm") == 2
    assert "pip install '.[submitit]'" in capsys.readouterr().err
