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
    """Multiplications and additions in matrix products. A loop of unknown length counts once."""
    total = 0
    for equation in jaxpr.eqns:
        if equation.primitive.name == "dot_general":
            (summed, _), _ = equation.params["dimension_numbers"]
            depth = math.prod(equation.invars[0].aval.shape[axis] for axis in summed)
            total += 2 * depth * equation.outvars[0].aval.size
        inner = max(map(product_operations, jaxprs_in_params(equation.params)), default=0)
        total += inner * equation.params.get("length", 1)
    return total


def kernel_seconds(folder: Path) -> collections.Counter[str]:
    seconds = collections.Counter[str]()
    for plane in jax.profiler.ProfileData.from_file(str(next(folder.rglob("*.xplane.pb")))).planes:
        for event in (event for line in plane.lines for event in line.events):
            kind = re.sub(r"\.\d+|\.clone", "", event.name)
            if "hlo_op" in dict(event.stats) and kind not in CONTROL and not kind.startswith("end:"):
                seconds[kind] += event.duration_ns / 1e9
    return seconds


def main() -> None:
    training = Training(sys.argv[1:])
    state = jax.eval_shape(training.learner.init, jax.random.key(0))
    operations = product_operations(jax.make_jaxpr(training.learner.step)(state).jaxpr)
    square, multiply = jnp.ones((SIDE, SIDE)), jax.jit(jnp.matmul)
    timings = compare({"training": lambda: training.advance(UPDATES), "peak": lambda: multiply(square, square)}, 3)
    achieved, peak = UPDATES * operations / timings["training"].seconds, 2 * SIDE**3 / timings["peak"].seconds
    print(f"{achieved / 1e9:.1f} of {peak / 1e9:.1f} GFLOP/s: {achieved / peak:.0%} of the peak")
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder):
            training.advance(UPDATES)
        seconds = kernel_seconds(Path(folder))
    for kind, own in seconds.most_common(15):
        print(f"{own / seconds.total():6.1%}  {kind}")


if __name__ == "__main__":
    main()
