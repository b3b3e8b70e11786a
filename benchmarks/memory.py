"""The memory estimate beside measured peaks: python -m benchmarks.memory [--processes 1 2 4] [EXPERIMENT ...]

A host's peak is that of the train command, as it starts and saves and as it resumes. A device's is measured in a job
without files: by the accelerator's own count, or on a CPU by what the process grows by after compiling. It needs Linux.
"""

import argparse
import multiprocessing
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import jax
import psutil

from benchmarks.learner_speed import experiment_of
from jaxmarl_social.storage.run_folder import RunFolder

# Bound by their states, by both, and by working memory.
JOBS = {"leduc_nfsp": ["seeds=16"], "coin_qmix": ["seeds=32"], "harvest_ppo": ["seeds=4", "algo.num_envs=1024"]}
BRIEF = ["updates=2", "log_every=2", "final_rounds=1", "evaluation.evaluators=[self_play]"]


def host_peak(arguments: list[str], processes: int) -> int:
    """In bytes, of the largest process. Each has one CPU device."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        hosts = f"coordinator:'127.0.0.1:{free.getsockname()[1]}',processes:{processes},timeout:300"
    environment, started = os.environ | {"JAX_NUM_CPU_DEVICES": "1", "GLOO_SOCKET_IFNAME": "lo"}, []
    for index in range(processes):
        joining = [f"distributed={{{hosts},process_id:{index}}}", "device=cpu"] if processes > 1 else []
        command = [sys.executable, "-m", "jaxmarl_social.train", *arguments, *joining]
        started.append(subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL))
    ends = [os.wait4(process.pid, 0) for process in started]
    if any(status for _, status, _ in ends):
        raise SystemExit(f"{' '.join(arguments)} failed.")
    return 1024 * max(usage.ru_maxrss for _, _, usage in ends)


def device_peak(arguments: list[str]) -> tuple[int, int]:
    """Estimated and measured, in bytes. It wants a process of its own."""
    job = experiment_of(arguments).job()
    job.compile()
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the compiler's peak.
    before = psutil.Process().memory_info().rss
    job.run()
    grown = 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) - before
    return job.memory.device, (jax.local_devices()[0].memory_stats() or {}).get("peak_bytes_in_use", grown)


def show(label: str, estimated: float, measured: float) -> None:
    print(f"  {label:<28}{estimated / 1e9:>8.2f}{measured / 1e9:>10.2f}{estimated / measured:>8.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", default=list(JOBS))
    parser.add_argument("--processes", type=int, nargs="*", default=[1, 2, 4])
    options = parser.parse_args()
    for name in options.experiments:
        arguments = [f"+exp={name}", *JOBS.get(name, []), *BRIEF]
        print(f"{' '.join([name, *JOBS.get(name, [])])}: GB estimated, measured, and their ratio")
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            show("device", *pool.apply(device_peak, (arguments,)))
        for processes in options.processes:
            with tempfile.TemporaryDirectory() as out:
                for step, words in {"start": arguments, "resume": [f"resume={out}", "updates=4"]}.items():
                    peak = host_peak([*words, f"out={out}"], processes)
                    show(f"host, 1 of {processes}, {step}", RunFolder(out).summary()["estimated_bytes"]["host"], peak)


if __name__ == "__main__":
    main()
