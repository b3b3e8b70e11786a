"""Every job at its usual size and at ten times that: `python -m benchmarks.jobs [JOB ...]`. Linux only.

Each is a process of its own, timed from start to exit with an empty compilation cache, and its memory is that process's
peak. Neither may grow faster than the work does, and the exit code is 1 if one does. The runs that the jobs read are
trained first, outside the clock.
"""

import argparse
import functools
import shlex
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks import tables
from benchmarks.command_speed import Cost, run_process

NOISE = 1.25  # by which two timings of the same work may differ
LEAGUE = (
    "import numpy, jaxmarl_social as js; table = numpy.random.default_rng(1000).normal(size=({size}, {size})); "
    "js.alpha_rank(table); js.replicator(table); js.nash_average(table - table.T)"
)
REPLICATOR = "import numpy, jaxmarl_social as js; js.replicator({size} * numpy.array([[-1, 2], [0, 1]]), [0.1, 0.9])"


class Job(NamedTuple):
    grows: str  # what is multiplied by ten
    usual: int
    command: str  # the arguments of `python`, in which {run} is a run of `ipd_aa` with {size} seeds
    work: int = 10  # how many times the work grows


JOBS = {
    "train": Job("seeds", 8, "-m jaxmarl_social.train +exp=ipd_aa seeds={size}"),
    "train_longer": Job("updates", 900, "-m jaxmarl_social.train +exp=ipd_aa updates={size}"),
    "evaluate": Job("seeds", 8, "-m jaxmarl_social.evaluate run={run}"),
    "audit": Job("seeds", 8, "-m jaxmarl_social.evaluate run={run} audit.exact=false"),
    "scenarios": Job("seeds", 8, "-m jaxmarl_social.evaluate run={run} scenarios=true"),
    "tournament": Job("members", 8, "-m jaxmarl_social.tournament players=[{run},grim,always_defect]", work=100),
    "tournament_seats": Job(
        "players",
        10,
        "-m jaxmarl_social.tournament players=[always_cooperate,always_defect] env=indirect_reciprocity "
        "env.num_agents={size}",
        work=100,  # Each player sees every other.
    ),
    "round_robin": Job("seeds", 16, "-m jaxmarl_social.round_robin env=ipd methods=[pg,aa] updates=100 seeds={size}"),
    "compare": Job("seeds", 8, "-m jaxmarl_social.compare games=[ipd] methods=[pg,aa] steps=2e5 seeds={size}"),
    "report": Job("seeds", 200, "-m jaxmarl_social.report runs=[{run}]"),
    "load_run": Job(
        "seeds", 200, "-c \"import jaxmarl_social as js; run = js.load_run('{run}'); repr(run), run.rows\""
    ),
    "league_analysis": Job("strategies", 20, f'-c "{LEAGUE}"', work=100),
    "replicator": Job("the payoffs' scale", 150, f'-c "{REPLICATOR}"', work=1),
}


@functools.cache
def trained_run(scratch: Path, seeds: int) -> Path:
    """As many rows for each seed as the experiment logs, from far fewer updates."""
    folder = scratch / f"seeds_{seeds}"
    keys = ["+exp=ipd_aa", f"seeds={seeds}", "seed=1000", "updates=36", "log_every=1", "evaluation.episodes=8"]
    run_process(["-m", "jaxmarl_social.train", *keys, "algo.num_envs=16", f"out={folder}", "cache_dir=null"])
    return folder


def measure(job: Job, size: int, scratch: Path) -> Cost:
    run = trained_run(scratch, size) if "{run}" in job.command else None
    arguments = shlex.split(job.command.format(size=size, run=run))
    if arguments[0] == "-m":
        arguments += [f"out={Path(tempfile.mkdtemp(dir=scratch), 'out')}", "cache_dir=null"]
    return run_process(arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help=", ".join(JOBS))
    tables.add_store_option(parser)
    arguments = parser.parse_args()
    if not set(arguments.jobs) <= set(JOBS):
        parser.error(f"the jobs are {', '.join(JOBS)}.")
    rows, too_steep = [], []
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.jobs:
            job = JOBS[name]
            usual, large = (measure(job, size, Path(scratch)) for size in (job.usual, 10 * job.usual))
            rows.append(
                {
                    "Job": f"`{name}`",
                    "What grows": f"{job.grows}, {job.usual:,} to {10 * job.usual:,}",
                    "Factor of work": job.work,
                    "Seconds": f"{usual.seconds:.1f} to {large.seconds:.1f}",
                    "Peak MB": f"{usual.megabytes:,.0f} to {large.megabytes:,.0f}",
                }
            )
            if max(large.seconds / usual.seconds, large.megabytes / usual.megabytes) > job.work * NOISE:
                too_steep.append(name)
    tables.publish("jobs", rows, arguments.store)
    if too_steep:
        sys.exit(f"These grow faster than their work: {', '.join(too_steep)}.")


if __name__ == "__main__":
    main()
