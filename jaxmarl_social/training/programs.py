"""The compiled programs of a job: one run's functions, spread over runs and devices."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import all_finite, repeat, size_in_bytes, take
from jaxmarl_social.core.metrics import Metrics, as_rates, prefixed
from jaxmarl_social.core.xla.backend import on_cpu
from jaxmarl_social.core.xla.devices import (
    distribute,
    even_share,
    everywhere,
    held_rows,
    local_rows,
    owned_rows,
    sharded,
    split_over,
)
from jaxmarl_social.core.xla.fusion import compiler_options
from jaxmarl_social.core.xla.games_axis import GAMES
from jaxmarl_social.core.xla.hosts import gathered
from jaxmarl_social.evaluation.evaluators import Evaluator, evaluation_effort, measure_all
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.training import sweep
from jaxmarl_social.training.packed_metrics import PackedMetrics, packed
from jaxmarl_social.training.placement import Placement, placement, update_size

# What each of a seed's independent streams of random numbers is for.
TRAINING, CURVES, FINAL = range(3)
SMALL_UPDATE = 2**20  # the `update_size` below which compiling takes longer than a whole training


class Variant(NamedTuple):
    """One setting of a sweep, or the only one."""

    algorithm: Algorithm
    evaluators: tuple[Evaluator, ...]


class Run(NamedTuple):
    setting: int
    seed: int


class Programs:
    """Runs live on the devices with a leading axis of runs, padded with copies to fill the last device.

    At most `group_size` runs are vmapped together and a device takes its groups in turn. The default is 1 on a CPU,
    where vmap gains nothing and turns every branch into a select, and all of a device's runs elsewhere. The devices
    that share a run each hold its whole state between chunks.
    """

    def __init__(
        self,
        variants: Sequence[Variant],
        runs: Sequence[Run],
        greedy: bool = False,
        group_size: int | None = None,
        devices_per_run: int | None = None,
    ) -> None:
        self.variants, self.runs, self.greedy = variants, runs, greedy
        if jax.config.jax_disable_jit:  # type: ignore[attr-defined]
            # One run after the other on one device, so that a debugger sees plain arrays.
            self.placement, group_size = Placement(1, 1, len(runs)), 1
        else:
            self.placement = placement(variants[0].algorithm, len(runs), devices_per_run)
        rows, per_run, per_row = self.placement
        self.group_size = min(group_size or (1 if on_cpu() else per_row), per_row)
        self._group, self._saving_memory = even_share(per_row, self.group_size), group_size is not None
        self._rows = np.arange(rows * per_row) % len(runs)
        self._sharding = split_over(rows, per_run)
        common, varied = sweep.split(variants)
        settings, seeds = np.array(runs).T
        self._common = everywhere(common, self._sharding)
        # Rows that exchange data keep in step, as on a CPU some collectives wait for every device.
        skips = len(runs) < len(self._rows) and per_run == 1
        wanted = distribute(np.arange(len(self._rows)) < len(runs), self._sharding) if skips else None
        self._per_run = self.to_devices((take(varied, settings), seeds.astype(np.uint32))), wanted
        self._compiled: dict[str, Any] = {}
        self.compile_seconds = 0.0
        self.scratch_bytes: dict[str, int] = {}  # of each compiled program, on all devices

    @cached_property
    def state_shapes(self) -> Any:
        """The shapes and dtypes of the padded states."""
        shapes = self._traced_init.out_info
        return jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=self._sharding), shapes)

    @cached_property
    def host_shapes(self) -> Any:
        """The shapes and dtypes of `to_host(states)`."""
        raw = jax.eval_shape(lambda states: jax.tree.map(_raw, states), self._traced_init.out_info)
        return jax.tree.map(lambda x: jax.ShapeDtypeStruct((len(self.runs), *x.shape[1:]), x.dtype), raw)

    @property
    def working_bytes(self) -> int:
        """What the compiled programs need on all devices, beside the states."""
        return max(self.scratch_bytes.values(), default=0)

    @property
    def at_once(self) -> int:
        """How many runs are computed at the same time, on all devices."""
        return self._group * self.placement.rows

    def trace(self) -> tuple[Metrics, Metrics]:
        """Training and evaluation metrics of the right shapes, all ones. Whatever cannot be traced fails here."""
        shapes = self._traced_train.out_info[1][0], self._traced_evaluate.out_info
        training, evaluation = jax.tree.map(lambda x: np.ones(x.shape), shapes)
        return training.unpacked(), take(evaluation, np.s_[:, 0]).unpacked()

    @property
    def traced(self) -> dict[str, Any]:
        return {"start": self._traced_init, "train": self._traced_train, "evaluate": self._traced_evaluate}

    def compile(self) -> None:
        """XLA leaves the interpreter free, so each program compiles while the next one is traced."""
        if self._compiled:
            return
        if jax.config.jax_disable_jit:  # type: ignore[attr-defined]
            self._compiled = {name: self._program(name) for name in self.traced}
            return
        # By the size of one update alone, so that the length of a job never changes its rounding.
        small = update_size(self.variants[0].algorithm, self.state_shapes.weights) < SMALL_UPDATE * len(self._rows)
        alone = self.placement.devices_per_run == 1
        efforts = 1 if small else None, evaluation_effort(self.variants[0].evaluators)
        train, evaluate = (compiler_options(effort, threads=alone) for effort in efforts)
        earlier, start = self.compile_seconds, time.perf_counter()
        with ThreadPoolExecutor() as threads:
            jobs = {
                "start": threads.submit(self._traced_init.lower().compile, compiler_options(0)),
                "train": threads.submit(self._traced_train.lower().compile, train),
                "evaluate": threads.submit(self._traced_evaluate.lower().compile, evaluate),
            }
        self._compiled = {name: job.result() for name, job in jobs.items()}
        self.scratch_bytes = {
            name: getattr(program.memory_analysis(), "temp_size_in_bytes", 0) * self._sharding.num_devices
            for name, program in self._compiled.items()
        }
        self.compile_seconds = earlier + time.perf_counter() - start
        if self._saving_memory:
            self._ungroup_if_smaller()

    def init(self, weights: Any = None) -> Any:
        """Fresh states, with `weights` if there are any: NumPy arrays with a leading axis of runs."""
        states = self._call("start", None)
        if weights is None:
            return states
        inputs = (states, self.to_devices(weights))
        return self._program("warm_start")((self._common, ()), self._per_run, inputs)[0][0]

    def advance(self, states: Any, updates: int) -> tuple[Any, Metrics, np.ndarray]:
        """The next states (the old ones are used up), the pooled metrics, and which runs are still finite."""
        states, results = self._call("train", states, updates)
        metrics, finite = self.to_host(results)
        return states, metrics.unpacked(), finite

    def evaluate(self, states: Any, stream: int, index: int) -> Metrics:
        return self.evaluations(states, stream, range(index, index + 1))[0]

    def evaluations(self, states: Any, stream: int, indices: range) -> list[Metrics]:
        """One for each of the consecutive `indices`. The devices that share a run take one each, side by side."""
        per_run, found = self.placement.devices_per_run, []
        for first in indices[::per_run]:
            each_device = self.to_host(self._call("evaluate", states, stream, first))
            found += [take(each_device, np.s_[:, device]).unpacked() for device in range(per_run)]
        return found[: len(indices)]

    def to_host(self, tree: Any) -> Any:
        """NumPy copies without the padding. Keys become their raw data."""
        return jax.tree.map(lambda x: x[: len(self.runs)].copy(), gathered(jax.tree.map(_raw, tree)))

    def to_devices(self, tree: Any, like: Any = None) -> Any:
        """The inverse of `to_host`. `like` tells which arrays are keys."""
        return jax.tree.map(
            lambda x, shape: self.placed(x[self.held_runs], shape), tree, tree if like is None else like
        )

    @cached_property
    def held_runs(self) -> list[int]:
        """The position of the run in each row that this host's devices hold."""
        return self._rows[held_rows(self._sharding, len(self._rows))].tolist()

    @cached_property
    def owned_runs(self) -> list[int]:
        """The positions of those that this host answers for."""
        return [row for row in owned_rows(self._sharding, len(self._rows)) if row < len(self.runs)]

    def copied(self, tree: Any, runs: Sequence[int]) -> Any:
        """As `to_host`, but only some of `owned_runs`, and without the other hosts."""
        return jax.tree.map(lambda x: local_rows(_raw(x), runs), tree)

    def placed(self, held: np.ndarray, like: Any) -> Array:
        """One array on the devices, from each host's `held_runs`."""
        x = jax.make_array_from_process_local_data(self._sharding, held, (len(self._rows), *held.shape[1:]))
        return jax.random.wrap_key_data(x, dtype=like.dtype) if _is_key(like) else x

    def _ungroup_if_smaller(self) -> None:
        """A group works on a copy of its states. With large buffers, all runs together need less, as they need none."""
        _, per_run, per_row = self.placement
        copies = size_in_bytes(self.state_shapes) * per_run * self._group / per_row
        if self._group == per_row or (self.working_bytes - copies) * per_row / self._group >= self.working_bytes:
            return
        whole = Programs(self.variants, self.runs, self.greedy, per_row, per_run)
        whole.compile()
        self.compile_seconds += whole.compile_seconds
        if whole.working_bytes < self.working_bytes:
            self._group, self._compiled, self.scratch_bytes = per_row, whole._compiled, whole.scratch_bytes

    def _call(self, name: str, states: Any, *numbers: int) -> Any:
        return self._compiled[name]((self._common, self._numbers(*numbers)), self._per_run, states)

    def _numbers(self, *numbers: int) -> Array:
        return everywhere(np.array(numbers, np.int32), self._sharding)

    @cached_property
    def _traced_init(self) -> Any:
        return self._trace("start", None)

    @cached_property
    def _traced_train(self) -> Any:
        return self._trace("train", self.state_shapes, 0)

    @cached_property
    def _traced_evaluate(self) -> Any:
        return self._trace("evaluate", self.state_shapes, 0, 0)

    def _trace(self, name: str, states: Any, *numbers: int) -> Any:
        start = time.perf_counter()
        with jax.disable_jit(False):  # Loops would be unrolled.
            traced = self._program(name).trace((self._common, self._numbers(*numbers)), self._per_run, states)
        self.compile_seconds += time.perf_counter() - start
        return traced

    def _program(self, name: str) -> Any:
        """One run's function of that name, for every run. One that trains returns a state and a result."""
        functions: dict[str, Callable[..., Any]] = {
            "start": _init,
            "warm_start": _warm_start,
            "train": _advance,
            "evaluate": partial(_evaluate_side_by_side, self.greedy, self.placement.devices_per_run),
        }
        trains = name in ("warm_start", "train")
        # A batched QR, as in an orthogonal initialiser, can hang XLA's CPU backend.
        group = 1 if name == "start" and on_cpu() else self._group

        def for_run(shared: Any, run: Any, state: Any) -> tuple[Any, Any]:
            (common, numbers), ((varied, seed), only_read) = shared, run
            result = functions[name](sweep.joined(common, varied), seed, state if trains else only_read, *numbers)
            return result if trains else (None, result)

        def for_all(shared: Any, per_run: Any, states: Any) -> Any:
            (runs, wanted), each = per_run, sharded(for_run, self._sharding, group, share_games=trains)
            if trains:
                return each(shared, (runs, None), states, wanted)
            return each(shared, (runs, states), None, None if states is None else wanted)[1]

        return jax.jit(for_all, donate_argnums=(2,) if trains else (), out_shardings=self._sharding)


def _is_key(x: Any) -> bool:
    return jax.dtypes.issubdtype(x.dtype, jax.dtypes.prng_key)


def _raw(x: Array) -> Array:
    return jax.random.key_data(x) if _is_key(x) else x


def _init(variant: Variant, seed: Array, _: None) -> Any:
    return variant.algorithm.init(jax.random.fold_in(jax.random.key(seed), TRAINING))


def _warm_start(variant: Variant, seed: Array, state_and_weights: tuple[Any, Any]) -> Any:
    state, weights = state_and_weights
    return (variant.algorithm.warm_start(state, weights), weights), None


def _advance(variant: Variant, seed: Array, state: Any, updates: Array) -> tuple[Any, tuple[PackedMetrics, Array]]:
    """The number of updates is data, so that a shorter last chunk runs the very same program."""

    @jax.jit
    def step(state: Any) -> tuple[Any, PackedMetrics]:
        state, metrics = variant.algorithm.step(state)
        return state, packed(prefixed("train", as_rates(metrics)))

    def accumulate(_: Array, carry: tuple[Any, PackedMetrics]) -> tuple[Any, PackedMetrics]:
        state, metrics = step(carry[0])
        return state, jax.tree.map(jnp.add, carry[1], metrics)

    with jax.disable_jit(False):
        shapes = jax.eval_shape(step, state)[1]
    zeros = jax.tree.map(jnp.zeros_like, shapes)
    state, totals = jax.lax.fori_loop(0, updates, accumulate, (state, zeros))
    return state, (totals, all_finite((state.weights, totals)))


def _evaluate_side_by_side(
    greedy: bool, devices: int, variant: Variant, seed: Array, state: Any, stream: Array, first: Array
) -> PackedMetrics:
    """The evaluations from `first` on, one for each of the run's `devices`, along a leading axis."""
    if devices == 1:
        return repeat(_evaluate(greedy, variant, seed, state, stream, first), 1)
    index = first + jax.lax.axis_index(GAMES)
    return jax.lax.all_gather(_evaluate(greedy, variant, seed, state, stream, index), GAMES)


def _evaluate(greedy: bool, variant: Variant, seed: Array, state: Any, stream: Array, index: Array) -> PackedMetrics:
    algorithm, evaluators = variant
    key = jax.random.fold_in(jax.random.fold_in(jax.random.key(seed), stream), index)
    learned = algorithm.saved_agents(state)["agent"]
    opponents = [agent for agent in algorithm.agents(state) if all(agent.seats != x.seats for x in learned)]
    return packed(as_rates(algorithm.diagnostics(state)) | measure_all(evaluators, learned, opponents, key, greedy))
