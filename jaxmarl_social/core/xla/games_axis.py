"""Splitting one run's games over several devices. On one device, none of this does anything.

A run is written for its whole batch, with the same shapes and random numbers on any devices. These functions say
where arrays lie, and the compiler derives the rest, with the sums over devices that gradients and statistics need.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
from jax import Array
from jax.flatten_util import ravel_pytree
from jax.sharding import PartitionSpec

from jaxmarl_social.core.arrays import joined_axes, repeat

T = TypeVar("T")
GAMES = "games"


def sharing_devices() -> int:
    """How many devices share the run that is being traced."""
    mesh = jax.sharding.get_abstract_mesh()
    return mesh.shape[GAMES] if GAMES in mesh.auto_axes else 1


def split_games(tree: T, axis: int = 0) -> T:
    """Each device holds its share of `axis`, which counts games or a batch's items."""
    return _placed(tree, _games_along(axis))


def replicated(tree: T) -> T:
    """Each device holds all of it, and so reads any part without asking the others."""
    return _placed(tree, PartitionSpec())


def by_share(function: Callable[..., T], shared: Any, *batches: Any, axis: int = 0) -> T:
    """`function(shared, *batches)`, for one that treats each game along `axis` alone, in its results too.

    Each device runs it on its own games, as on a smaller batch. The compiler could not tell that it may, as games and
    networks join that axis with others, and branch on whether any game has ended.
    """
    if not _is_shared_out(batches, axis):
        return function(shared, *batches)
    return _on_each_device(function, shared, batches, axis, results=_games_along(axis))


def summed_shares(function: Callable[..., T], shared: Any, *batches: Any, axis: int = 0) -> T:
    """`function(shared, *batches)`, for one whose results are sums over the games along `axis`.

    Each device sums its own games, and all results then cross between the devices as one array. The compiler would
    send each array apart, and on a CPU the devices wait for each other once for every array.
    """

    def summed(*arguments: Any) -> T:
        flat, unravel = ravel_pytree(function(*arguments))
        return unravel(jax.lax.psum(flat, GAMES))

    if not _is_shared_out(batches, axis):
        return function(shared, *batches)
    return _on_each_device(summed, shared, batches, axis, results=PartitionSpec())


def joined_steps(tree: T) -> T:
    """`[time, games, ...]` as `[steps, ...]`, with each device's steps together, so that none of them moves."""
    joined = by_share(lambda _, share: repeat(joined_axes(share), 1), None, tree, axis=1)
    return split_games(joined_axes(joined))


def place_of(steps: Array, length: int, games: int) -> Array:
    """Where `joined_steps` puts the steps that have these places on one device, for a rollout of that size."""
    if (devices := sharing_devices()) == 1 or games % devices:
        return steps
    share = games // devices
    time, game = divmod(steps, games)
    return (game // share * length + time) * share + game % share


def _is_shared_out(batches: tuple, axis: int) -> bool:
    devices = sharing_devices()
    return devices > 1 and all(x.shape[axis] % devices == 0 for x in jax.tree.leaves(batches))


def _on_each_device(function: Callable[..., T], shared: Any, batches: tuple, axis: int, results: PartitionSpec) -> T:
    specs = (PartitionSpec(), *[_games_along(axis)] * len(batches))
    mapped = jax.shard_map(function, in_specs=specs, out_specs=results, axis_names={GAMES}, check_vma=False)
    return mapped(shared, *batches)


def _games_along(axis: int) -> PartitionSpec:
    return PartitionSpec(*[None] * axis, GAMES)


def _placed(tree: T, spec: PartitionSpec) -> T:
    return jax.lax.with_sharding_constraint(tree, spec) if sharing_devices() > 1 else tree
