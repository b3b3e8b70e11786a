"""Spreading independent pieces of work over the devices of every host."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxmarl_social.core.arrays import repeat, take
from jaxmarl_social.core.xla.fusion import compiler_options, tracing_with_our_options
from jaxmarl_social.core.xla.games_axis import GAMES

ITEMS = "items"
Step = Callable[[Any, Any, Any], tuple[Any, Any]]  # from (shared, item, state) to the next state and a result


def devices_for(items: int) -> int:
    """How many devices share that many items. With several hosts all do, since every process must take part."""
    return jax.device_count() if jax.process_count() > 1 else min(jax.device_count(), items)


def split_over(devices: int, per_item: int = 1) -> NamedSharding:
    """A leading axis in `devices` equal parts, each of which lies whole on `per_item` neighbouring devices."""
    grid = np.array(jax.devices()[: devices * per_item])
    mesh = Mesh(grid, (ITEMS,)) if per_item == 1 else Mesh(grid.reshape(devices, per_item), (ITEMS, GAMES))
    return NamedSharding(mesh, PartitionSpec(ITEMS))


def distribute(x: np.ndarray, sharding: NamedSharding) -> jax.Array:
    """Every process holds all of `x`, and gives its own devices their parts."""
    if sharding.is_fully_addressable:
        return jax.device_put(x, sharding)
    return jax.make_array_from_callback(x.shape, sharding, lambda index: x[index])


def held_rows(sharding: NamedSharding, length: int) -> list[int]:
    """The rows of a leading axis that lie on this host's devices."""
    indices = sharding.addressable_devices_indices_map((length,)).values()
    return sorted({row for index in indices for row in range(length)[index[0]]})  # type: ignore[index]


def owned_rows(sharding: NamedSharding, length: int) -> list[int]:
    """The `held_rows` that this host is responsible for. A row that several hosts hold belongs to the last."""
    placed = sharding.devices_indices_map((length,))
    owners = {row: device for device, index in placed.items() for row in range(length)[index[0]]}
    return sorted(row for row, device in owners.items() if device in sharding.addressable_devices)


def local_rows(x: Array, rows: Sequence[int]) -> np.ndarray:
    """A copy of some of the `held_rows`, for which no other host is asked."""
    found, wanted = np.empty((len(rows), *x.shape[1:]), x.dtype), np.asarray(rows)
    for span, shard in {shard.index[0].indices(len(x)): shard for shard in x.addressable_shards}.items():
        if (here := (span[0] <= wanted) & (wanted < span[1])).any():
            found[here] = np.asarray(shard.data)[wanted[here] - span[0]]
    return found


def everywhere(tree: Any, split: NamedSharding) -> Any:
    """A copy of `tree` on each device of `split`.

    Python's numbers become 32-bit even in 64-bit mode, where they would otherwise widen every array that they meet.
    """
    whole = NamedSharding(split.mesh, PartitionSpec())

    def placed(leaf: Any) -> Array:
        dtype = {float: np.float32, int: np.int32}.get(type(leaf)) or jax.dtypes.result_type(leaf)
        return distribute(np.asarray(leaf, dtype), whole)

    return jax.tree.map(placed, tree)


def sharded(function: Step, split: NamedSharding, group: int = 1, share_games: bool = False) -> Callable[..., Any]:
    """`function` for items and states stacked on a leading axis. Each device takes its items, `group` at a time.

    The result takes `(shared, items, states, wanted)`. `wanted` is None, or marks the items before the padding, which
    is then skipped where it can be. Devices that hold the same item repeat its work, unless they `share_games`.
    """

    def on_device(shared: Any, items: Any, states: Any, wanted: Array | None) -> tuple[Any, Any]:
        with tracing_with_our_options():
            return _in_groups(partial(function, shared), items, states, group, wanted)

    if split.num_devices == 1:
        return on_device
    return jax.shard_map(
        on_device,
        mesh=split.mesh,
        in_specs=(PartitionSpec(), split.spec, split.spec, split.spec),
        out_specs=split.spec,
        axis_names={ITEMS} if share_games else set(split.mesh.axis_names),
        check_vma=False,
    )


def over_devices(function: Callable[[Any, Any], Any], devices: int, effort: int | None = None) -> Any:
    """`function(shared, item)` for a number of items that `devices` divides, with `compiler_options`'s `effort`."""
    split = split_over(devices)
    for_all = sharded(lambda shared, item, _: (None, function(shared, item)), split)
    program = jax.jit(
        lambda shared, items: for_all(shared, items, None, None)[1], compiler_options=compiler_options(effort)
    )
    if jax.process_count() == 1:
        return program

    return lambda shared, items: program(everywhere(shared, split), jax.tree.map(lambda x: distribute(x, split), items))


def even_share(amount: int, at_most: int) -> int:
    """The size of each share when `amount` is cut into the fewest equal shares of `at_most`, rounded up."""
    return -(-amount // -(-amount // max(at_most, 1)))


def _in_groups(function: Callable[..., Any], items: Any, states: Any, group: int, wanted: Array | None) -> Any:
    """Each group's states are written back where they were, as `lax.map` would hold a second copy of them all."""
    count = len(jax.tree.leaves(items)[0])

    @jax.jit
    def together(inputs: Any) -> Any:
        """A single item is not vmapped, which keeps its branches."""
        alone = len(jax.tree.leaves(inputs)[0]) == 1
        return repeat(function(*take(inputs, 0)), 1) if alone else jax.vmap(function)(*inputs)

    if count <= group:
        return together((items, states))

    def part(tree: Any, start: Any, size: int) -> Any:
        return jax.tree.map(lambda x: lax.dynamic_slice_in_dim(x, start, size), tree)

    def advance(start: Any, size: int, outputs: Any) -> Any:
        new = together(part((items, outputs[0]), start, size))
        return jax.tree.map(lambda x, rows: lax.dynamic_update_slice_in_dim(x, rows, start, 0), outputs, new)

    shapes = jax.eval_shape(together, part((items, states), 0, group))[1]
    results = jax.tree.map(lambda x: lax.full((count, *x.shape[1:]), 0, x.dtype), shapes)
    full, rest = divmod(count, group)
    passes = full if wanted is None else wanted[: full * group : group].sum()
    outputs = lax.fori_loop(0, passes, lambda index, outputs: advance(index * group, group, outputs), (states, results))
    return advance(full * group, rest, outputs) if rest else outputs
