"""What an H100 would have to do, counted on a machine without one: `python -m benchmarks.launches [EXPERIMENT ...]`.

It compiles the runner's own programs and a tournament's, and counts kernel launches, waits (where the host reads a
value back to choose what runs next) and scratch memory. A loop of unknown length counts as one pass, and a branch as
its longest side. Training is counted for one update; the loop over them waits once for each. Counts are not times.

It needs XLA's CUDA compiler but no driver. On Python 3.13, beside the project:

    pip install jax==0.12.1 jax-cuda13-pjrt==0.12.1 jax-cuda13-plugin==0.12.1 nvidia-cuda-nvcc
"""

import argparse
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple
from unittest import mock

import jax
from jax.experimental import topologies
from jax.extend.core import jaxpr_as_fun

import jaxmarl_social as js
from benchmarks.learner_speed import experiment_of
from benchmarks.tournament_speed import members
from jaxmarl_social.core.xla.backend import tracing_for
from jaxmarl_social.evaluation import lineups
from jaxmarl_social.training.programs import Programs, Run

EXPERIMENTS = ("ipd_aa", "coin_aa", "leduc_nfsp", "ipd_rusp", "harvest_ppo", "formation_mpnn")
KERNELS = {"fusion", "custom-call", "copy", "sort", "cholesky", "triangular-solve"}
H100 = """
gpu_device_info {
  threads_per_block_limit: 1024  threads_per_warp: 32  threads_per_core_limit: 2048
  shared_memory_per_block: 49152  shared_memory_per_block_optin: 232448  shared_memory_per_core: 233472
  core_count: 132  fpus_per_core: 128  clock_rate_ghz: 1.98
  block_dim_limit_x: 2147483647  block_dim_limit_y: 65535  block_dim_limit_z: 65535
  thread_dim_limit_x: 1024  thread_dim_limit_y: 1024  thread_dim_limit_z: 64
  memory_bandwidth: 3352320000000  l2_cache_size: 52428800  device_memory_size: 84942979072
  registers_per_core_limit: 65536  registers_per_block_limit: 65536
  cuda_compute_capability { major: 9 }
}
platform_name: "CUDA"
dnn_version_info { major: 9 minor: 10 }
device_description_str: "H100"
"""


class Cost(NamedTuple):
    launches: int
    waits: int


def tally(hlo: str, measure: Callable[[str, str], Mapping[str, int]], one_pass: bool = False) -> Counter[str]:
    """The sum of `measure(operation, its result's type)` over what a compiled program's text runs.

    With `one_pass`, over the body of its outer loop of unknown length.
    """
    found = re.findall(r"^(ENTRY )?%([\w.-]+) \(.*?\{\n(.*?)^\}", hlo, re.MULTILINE | re.DOTALL)
    bodies = {"entry" if entry else name: body for entry, name, body in found}

    def of(name: str) -> Counter[str]:
        total = Counter[str]()
        for result, operation, rest in re.findall(r"^.*? = (.*?) ([a-z][a-z-]*)\((.*)$", bodies[name], re.MULTILINE):
            if operation == "while":
                known = re.search(r'"known_trip_count":\{"n":"(\d+)"', rest)
                called, passes = re.findall(r"body=%([\w.-]+)", rest), int(known[1]) if known else 1
                total["waits"] += not known
            elif operation in ("conditional", "call"):
                called, passes = [side for side in re.findall(r"%([\w.-]+)", rest) if side in bodies], 1
                total["waits"] += operation == "conditional"
            else:
                total.update(measure(operation, result))
                continue
            total.update({kind: passes * count for kind, count in max(map(of, called), key=Counter.total).items()})
        return total

    loops = [line for line in bodies["entry"].splitlines() if " while(" in line and "known_trip_count" not in line]
    return of(re.findall(r"body=%([\w.-]+)", loops[0])[0] if one_pass else "entry")


def cost(hlo: str, one_pass: bool = False) -> Cost:
    total = tally(hlo, lambda operation, _: {"launches": int(operation in KERNELS)}, one_pass)
    return Cost(total["launches"], total["waits"])


def h100s(count: int) -> list[Any]:
    """Devices that can be compiled for, but run nothing."""
    return topologies.get_topology_desc(platform="cuda", target_config=H100, topology=f"1x1x{count}").devices


def compiled_for_h100(traced: Any) -> Any:
    there = jax.sharding.NamedSharding(jax.sharding.Mesh(h100s(1), "device"), jax.sharding.PartitionSpec())
    arguments = jax.tree.leaves(traced.args_info)
    program = jax.jit(jaxpr_as_fun(traced.jaxpr), donate_argnums=[i for i, x in enumerate(arguments) if x.donated])
    return program.lower(*(jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=there) for x in arguments)).compile()


def programs_of(name: str, seeds: int, overrides: list[str]) -> dict[str, Any]:
    """The traced programs of an experiment, by name."""
    experiment = experiment_of([f"+exp={name}", *overrides])
    runs = [Run(0, seed) for seed in range(seeds)]
    return Programs(experiment.variants, runs, experiment.config.evaluation.greedy).traced


def tournament_program(game: str, count: int) -> Any:
    """The traced program of a tournament of `count` networks."""
    env, program = js.make(game), lineups._program

    class TracedError(Exception):
        pass

    def trace_instead(plan: Any) -> Any:
        def stop(*arguments: Any) -> None:
            raise TracedError(program(plan).trace(*arguments))

        return stop

    try:
        with mock.patch.object(lineups, "_program", trace_instead):
            js.play_tournament(env, {"all": members(env, js.MLP(), count)})
    except TracedError as stopped:
        return stopped.args[0]


def all_programs(experiments: list[str], seeds: int, overrides: list[str]) -> Iterator[tuple[str, str, Any]]:
    for name in experiments or EXPERIMENTS:
        for kind, traced in programs_of(name, seeds, overrides).items():
            yield f"`{name}`", kind, traced
    if not experiments:
        yield "`coin_game`, 64 networks", "tournament", tournament_program("coin_game", 64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("experiments", nargs="*", help=f"by default {', '.join(EXPERIMENTS)}, and a tournament")
    parser.add_argument("--seeds", type=int, default=256)
    parser.add_argument("--programs", nargs="+", choices=["start", "train", "evaluate", "tournament"])
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE", help="such as algo.network.dtype=bfloat16")
    arguments = parser.parse_args()
    jax.config.update("jax_platforms", "cpu")
    try:
        compiled_for_h100(jax.jit(abs).trace(1.0))
    except RuntimeError as error:
        parser.error(f"cannot compile for a GPU here ({str(error).splitlines()[0]}). See --help for what it needs.")
    print("| Job | Program | Launches | Waits | Scratch, MB |\n|---|---|---|---|---|")
    with tracing_for("gpu"):
        for name, kind, traced in all_programs(arguments.experiments, arguments.seeds, arguments.set):
            if arguments.programs and kind not in arguments.programs:
                continue
            compiled = compiled_for_h100(traced)
            (launches, waits), scratch = (
                cost(compiled.as_text(), kind == "train"),
                compiled.memory_analysis().temp_size_in_bytes,
            )
            print(f"| {name} | {kind} | {launches:,} | {waits:,} | {scratch / 1e6:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
