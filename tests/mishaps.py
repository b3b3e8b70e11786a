"""A plug-in that sends signals at exact moments of a run.

MISHAPS lists them as `where,when,to whom,signal;...`. Where is a job's folder or `process N`. When is `compile N`, for
the Nth job of a run, or `update N`. The signal goes to the `job`, its `worker`, `both`, or their process `group`.
"""

import os
import signal
import sys
import time
from pathlib import Path

import jax

from jaxmarl_social.storage.recorder import Recorder
from jaxmarl_social.training.runner import Job

PARENT = os.getppid()  # Once that is dead, another process takes its place.


def happen(place, moment):
    targets = {"job": [os.getpid()], "worker": [PARENT], "both": [PARENT, os.getpid()], "group": [0]}
    found = [x.split(",")[2:] for x in os.environ["MISHAPS"].split(";") if x.startswith(f"{place},{moment},")]
    for whom, name in found:
        assert whom == "job" or PARENT > 1, "the worker was gone before this job began"
        for pid in targets[whom]:
            os.kill(pid, signal.Signals[f"SIG{name}"])
    return found


def install():
    compile_job, logged, compiled = Job.compile, Recorder.logged, []

    def compiling(job):
        if job not in compiled:
            compiled.append(job)
            happen(f"process {jax.process_index()}", f"compile {len(compiled)}")
        compile_job(job)

    def logging(recorder, job, rows):
        logged(recorder, job, rows)
        if happen(recorder.folder.path.name, f"update {job.progress.update}"):
            deadline = time.monotonic() + 60
            while not job.interrupted and time.monotonic() < deadline:
                time.sleep(0.05)

    Job.compile, Recorder.logged = compiling, logging


PLUGINS = [f"--plugin={Path(__file__).with_name(name)}" for name in ("drift.py", "mishaps.py")]
if "MISHAPS" in os.environ and "pytest" not in sys.modules:
    install()
