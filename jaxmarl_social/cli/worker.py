"""One job of a --multirun, in a launcher's worker.

The worker trains nothing itself, but starts the command again as a process of its own. So every job sets JAX up
afresh, one that is killed takes no other with it, and a signal is answered even while the job compiles.
"""

import contextlib
import dataclasses
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from jaxmarl_social.config.hardware import shared_machine
from jaxmarl_social.config.request import Request

_IS_A_JOB = "JAXMARL_SOCIAL_LAUNCHED"
_POLL_SECONDS = 0.1


def handed_over() -> Request | None:
    """The job, if a worker started this process. It then ends with that worker."""
    if not os.environ.pop(_IS_A_JOB, None):
        return None
    request = pickle.load(sys.stdin.buffer)

    def end_with_worker() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    threading.Thread(target=end_with_worker, daemon=True).start()
    return request


@dataclasses.dataclass(frozen=True)
class Task:
    """What a launcher calls for each job, and again if it requeues one. All of it is fixed when the jobs are sent."""

    requests: dict[str, Request]  # by name
    argv: Sequence[str]  # for its plug-ins and its --config-dir
    working_directory: Path
    records: Path  # a folder that the submitter and the workers share
    jobs_at_once: int
    patience: float  # the seconds that a job may take to save, once its time is nearly up
    queued: bool  # whether a cluster runs it

    def __call__(self, config: Any) -> None:
        if (self.records / "stop").exists():
            return
        record = self._record(config.job)
        record.write_text("")
        with _deferred_signals() as received:
            code = self._supervise(list(self.requests)[config.job], received)
            record.write_text(str(code))
            if not code:
                received.clear()  # It needs no requeueing.
        if self.queued and signal.SIGTERM in received:
            # With a result it would count as done. Without, SLURM requeues it if it was preempted and not cancelled.
            sys.exit(128 + signal.SIGTERM)

    def stop(self) -> None:
        """The jobs that run will save and end, and no other will start."""
        (self.records / "stop").touch()

    def problem(self, index: int) -> str | None:
        """Why a job is not done."""
        if not (record := self._record(index)).exists():
            return "did not start"
        if not (text := record.read_text()):
            return "was killed with its worker"
        if (code := int(text)) > 128 or code == -signal.SIGTERM:
            return "was stopped"
        if code < 0:
            return f"was killed by {signal.Signals(-code).name}"
        return f"failed with exit code {code}" if code else None

    def _record(self, index: int) -> Path:
        """Empty while the job runs, and then its exit code."""
        return self.records / f"{index}.exit"

    def _supervise(self, name: str, received: dict[int, float]) -> int:
        command = [sys.executable, "-u", "-m", "jaxmarl_social.train", *self.argv]
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        environment = shared_machine(self.jobs_at_once) | {_IS_A_JOB: "1"}
        # A terminal and SLURM signal every process. The job is to hear of it once, as SIGTERM.
        with blocked(signal.SIGINT, _time_is_up()):
            job = subprocess.Popen(command, cwd=self.working_directory, env=environment, **pipes)
        assert job.stdin
        relay = threading.Thread(target=_relay, args=(job.stdout, f"[{name}] " if name else ""), daemon=True)
        relay.start()
        # The submitter has checked the folder, so whatever is there now is this job's own.
        request, told = self.requests[name]._replace(resume=True), False
        with contextlib.suppress(BrokenPipeError), job.stdin:
            pickle.dump(request, job.stdin)
            job.stdin.flush()
            while job.poll() is None:
                if not told and (told := bool(received) or (self.records / "stop").exists()):
                    job.terminate()
                if time.monotonic() - received.get(_time_is_up(), float("inf")) > self.patience:
                    job.kill()  # Better to go on from the last checkpoint than not to be requeued.
                time.sleep(_POLL_SECONDS)
        relay.join(5)  # A logger's own process may keep the pipe open.
        return job.wait()


@contextlib.contextmanager
def blocked(*signals: int) -> Iterator[None]:
    """The processes that this thread starts meanwhile never get these signals. Other threads still do."""
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


def _time_is_up() -> int:
    """The signal at which submitit requeues a job."""
    return signal.Signals[f"SIG{os.environ.get('SUBMITIT_PREEMPT_SIGNAL', 'USR2')}"]


@contextlib.contextmanager
def _deferred_signals() -> Iterator[dict[int, float]]:
    """Yields when each one came. Their own handlers get them afterwards, as submitit's ends the worker at once.

    Those without a handler stay ignored, since joblib kills all its workers if an idle one ends.
    """
    received: dict[int, float] = {}
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    def note(number: int, _: Any) -> None:
        received.setdefault(number, time.monotonic())

    previous = {number: signal.signal(number, note) for number in (signal.SIGTERM, _time_is_up())}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler if callable(handler) else signal.SIG_IGN)
    for number in received:
        signal.raise_signal(number)


def _relay(lines: Any, prefix: str) -> None:
    with lines:
        for line in lines:
            with contextlib.suppress(OSError):  # A job must not stall because nobody reads.
                print(prefix + line.decode(errors="replace"), end="", flush=True)
