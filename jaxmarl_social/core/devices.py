"""Spreading independent pieces of work over the devices of every host."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxmarl_social.core.fusion import compiler_options, tracing_with_our_options


def devices_for(items: int) -> int:
    """How many devices share that many items. With several hosts all do, since every process must take part."""
    return jax.device_count() if jax.process_count() > 1 else min(jax.device_count(), items)


def split_over(devices: int) -> NamedSharding:
    """A leading axis in equal parts, one on each of the first `devices` devices."""
    return NamedSharding(Mesh(np.array(jax.devices()[:devices]), ("items",)), PartitionSpec("items"))


def spread(x: np.ndarray, sharding: NamedSharding) -> jax.Array:
    """Every process holds all of `x`, and gives its own devices their parts."""
    if sharding.is_fully_addressable:
        return jax.device_put(x, sharding)
    return jax.make_array_from_callback(x.shape, sharding, lambda index: x[index])


def everywhere(tree: Any, split: NamedSharding) -> Any:
    """A copy of `tree` on each device of `split`."""
    whole = NamedSharding(split.mesh, PartitionSpec())
    return jax.tree.map(lambda leaf: spread(np.asarray(leaf, jax.dtypes.result_type(leaf)), whole), tree)


def sharded(function: Callable[[Any, Any], Any], split: NamedSharding, group: int = 1) -> Callable[[Any, Any], Any]:
    """`function(shared, item)` for items stacked on a leading axis. Each device takes its own, `group` at a time."""

    def on_device(shared: Any, items: Any) -> Any:
        with tracing_with_our_options():
            if 1 < group == len(jax.tree.leaves(items)[0]):  # A loop of one pass would still copy them.
                return jax.vmap(function, (None, 0))(shared, items)
            return jax.lax.map(lambda item: function(shared, item), items, batch_size=group if group > 1 else None)

    if split.num_devices == 1:
        return on_device
    specs = (PartitionSpec(), split.spec)
    return jax.shard_map(on_device, mesh=split.mesh, in_specs=specs, out_specs=split.spec, check_vma=False)


def over_devices(function: Callable[[Any, Any], Any], devices: int, effort: int | None = None) -> Any:
    """`sharded`, compiled with the `effort` of `compiler_options`, for a number of items that `devices` divides."""
    split = split_over(devices)
    program = jax.jit(sharded(function, split), compiler_options=compiler_options(effort))
    if jax.process_count() == 1:
        return program

    return lambda shared, items: program(everywhere(shared, split), jax.tree.map(lambda x: spread(x, split), items))


def even_share(amount: int, at_most: int) -> int:
    """The size of each share when `amount` is cut into the fewest equal shares of `at_most`, rounded up."""
    return -(-amount // -(-amount // max(at_most, 1)))
