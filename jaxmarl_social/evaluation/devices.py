"""Spreading independent pieces of work over the local devices."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, PartitionSpec


def over_devices(function: Callable[[Any, Any], Any], devices: int, effort: int | None = None) -> Any:
    """`function(shared, item)`, compiled, for items stacked on a leading axis that `devices` divides.

    Each of the first `devices` local devices takes its items in turn. `effort` is as in `lightly`.
    """

    def on_device(shared: Any, items: Any) -> Any:
        return jax.lax.map(lambda item: function(shared, item), items)

    mesh, split = Mesh(np.array(jax.local_devices()[:devices]), ("items",)), PartitionSpec("items")
    spread = jax.shard_map(on_device, mesh=mesh, in_specs=(PartitionSpec(), split), out_specs=split, check_vma=False)
    return jax.jit(spread, compiler_options=lightly(effort))


def lightly(effort: int | None) -> dict[str, Any]:
    """Compiler options for a program that runs too seldom to repay XLA's full effort on a CPU."""
    if effort is None or jax.default_backend() != "cpu":
        return {}
    # The older emitters compile twice as fast, where they still exist.
    emitters = {"xla_cpu_use_fusion_emitters": False} if jax.__version_info__ < (0, 11) else {}
    return {"xla_backend_optimization_level": effort, **emitters}


def even_share(amount: int, at_most: int) -> int:
    """The size of each share when `amount` is cut into the fewest equal shares of `at_most`, rounded up."""
    return -(-amount // -(-amount // max(at_most, 1)))
