"""Where a seed's training time goes on a CPU: `taskset -c 0 python -m benchmarks.breakdown +exp=NAME [key=value ...]`.

The arithmetic is counted in the traced update, and the peak is that of a large float32 product in the same process. The
shares are from JAX's profiler, by the kind of kernel.
"""

import collections
import math
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import jaxprs_in_params

from benchmarks.learner_speed import Training
from benchmarks.timing import compare

UPDATES, SIDE = 3, 2048
# These only wait for the kernels inside them.
CONTROL = ("while", "conditional", "cond", "call", "closed_call")


def product_operations(jaxpr: Any) -> int:
    """Multiplications and additions in matrix products.

    A loop of unknown length counts once, and a branch as its lesser side.
    """
    total = 0
    for equation in jaxpr.eqns:
        if equation.primitive.name == "dot_general":
            (summed, _), _ = equation.params["dimension_numbers"]
            depth = math.prod(equation.invars[0].aval.shape[axis] for axis in summed)
            total += 2 * depth * equation.outvars[0].aval.size
        inner = min(map(product_operations, jaxprs_in_params(equation.params)), default=0)
        total += inner * equation.params.get("length", 1)
    return total


def kernel_seconds(folder: Path) -> collections.Counter[str]:
    """Each kind's own time. The events of a loop, and of a kernel that starts others, span those of the others."""
    seconds = collections.Counter[str]()
    planes = jax.profiler.ProfileData.from_file(str(next(folder.rglob("*.xplane.pb")))).planes
    for line in (line for plane in planes for line in plane.lines):
        around: list[tuple[float, str]] = []
        for event in sorted(line.events, key=lambda event: (event.start_ns, -event.duration_ns)):
            if "hlo_op" in dict(event.stats) and not event.name.startswith("end:"):
                around = [(end, kind) for end, kind in around if end > event.start_ns]
                if around:
                    seconds[around[-1][1]] -= event.duration_ns / 1e9
                around.append((event.end_ns, re.sub(r"\.\d+|\.clone", "", event.name)))
                seconds[around[-1][1]] += event.duration_ns / 1e9
    return collections.Counter({kind: taken for kind, taken in seconds.items() if kind not in CONTROL})


def slowest_kernels(training: Training, count: int = 15) -> dict[str, float]:
    """By kind, with their shares of all kernels' time."""
    training.advance(1)
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder):
            training.advance(UPDATES)
        seconds = kernel_seconds(Path(folder))
    return {kind: taken / seconds.total() for kind, taken in seconds.most_common(count)}


def main() -> None:
    training = Training(sys.argv[1:])
    state = jax.eval_shape(training.learner.init, jax.random.key(0))
    operations = product_operations(jax.make_jaxpr(training.learner.step)(state).jaxpr)
    updates = max(UPDATES, int(5e9 / operations))
    square, multiply = jnp.ones((SIDE, SIDE)), jax.jit(jnp.matmul)
    timings = compare({"training": lambda: training.advance(updates), "peak": lambda: multiply(square, square)}, 3)
    achieved, peak = updates * operations / timings["training"].seconds, 2 * SIDE**3 / timings["peak"].seconds
    print(f"{achieved / 1e9:.1f} of {peak / 1e9:.1f} GFLOP/s: {achieved / peak:.1%} of the peak")
    for kind, share in slowest_kernels(training).items():
        print(f"{share:6.1%}  {kind}")


if __name__ == "__main__":
    main()
