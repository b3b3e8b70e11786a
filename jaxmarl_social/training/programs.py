"""The compiled programs of a job: one run's functions, spread over seeds and devices."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.algorithms.base import Algorithm
from jaxmarl_social.core.metrics import Metrics, added, as_rates, prefixed
from jaxmarl_social.evaluation.devices import lightly, sharded, split_over
from jaxmarl_social.evaluation.evaluators import Evaluator, measure_all

# What each of a seed's independent streams of random numbers is for.
TRAINING, CURVES, FINAL = range(3)


class Programs:
    """Runs live on the devices with a leading axis of runs, padded with copies to fill the last device.

    `group_size` runs are vmapped together and a device takes its groups in turn. The default is 1 on a CPU, where
    vmap gains nothing and turns every branch into a select, and all of a device's runs elsewhere.
    """

    def __init__(
        self,
        algorithm: Algorithm,
        evaluators: Sequence[Evaluator],
        seeds: Sequence[int],
        greedy: bool = False,
        group_size: int | None = None,
    ) -> None:
        self.algorithm, self.evaluators, self.seeds, self.greedy = algorithm, tuple(evaluators), tuple(seeds), greedy
        devices = jax.local_devices()[: len(seeds)]
        per_device = -(-len(seeds) // len(devices))
        self.group_size = min(group_size or (1 if devices[0].platform == "cpu" else per_device), per_device)
        per_device += -per_device % self.group_size
        self._rows = np.arange(per_device * len(devices)) % len(seeds)
        self._sharding = split_over(len(devices))
        self._seeds = self.to_devices(np.array(seeds, np.uint32))
        self.compile_seconds = 0.0

    @cached_property
    def state_shapes(self) -> Any:
        """The shapes and dtypes of the padded states."""
        shapes = self._traced_init.out_info
        return jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=self._sharding), shapes)

    @property
    def host_shapes(self) -> Any:
        """The shapes and dtypes of `to_host(states)`."""
        raw = jax.eval_shape(lambda states: jax.tree.map(_raw, states), self._traced_init.out_info)
        return jax.tree.map(lambda x: jax.ShapeDtypeStruct((len(self.seeds), *x.shape[1:]), x.dtype), raw)

    @property
    def agent_count(self) -> int:
        """How many agents share the seats of a game."""
        return len(jax.eval_shape(jax.vmap(self.algorithm.agents), self._traced_init.out_info))

    def trace(self) -> tuple[Metrics, Metrics]:
        """The shapes of the training and the evaluation metrics. Whatever cannot be traced fails here."""
        return self._traced_advance.out_info[1], self._traced_evaluate.out_info

    def compile(self) -> None:
        """XLA leaves the interpreter free, so the three programs compile side by side."""
        if hasattr(self, "_advance"):
            return
        start = time.perf_counter()
        with ThreadPoolExecutor() as threads:
            traced = [(self._traced_advance, None), (self._traced_evaluate, 1), (self._traced_init, 0)]
            jobs = [threads.submit(program.lower().compile, lightly(effort)) for program, effort in traced]
        self._advance, self._evaluate, self._init = (job.result() for job in jobs)
        self.compile_seconds += time.perf_counter() - start

    def init(self) -> Any:
        return self._init(self.algorithm, self._seeds)

    def advance(self, states: Any, updates: int) -> tuple[Any, Metrics, np.ndarray]:
        """The next states (the old ones are used up), the pooled metrics, and which runs are still finite."""
        states, *results = self._advance((self.algorithm, np.int32(updates)), states)
        return states, *self.to_host(results)

    def evaluate(self, states: Any, stream: int, index: int) -> Metrics:
        shared = (self.algorithm, self.evaluators, np.int32(stream), np.int32(index))
        return self.to_host(self._evaluate(shared, (states, self._seeds)))

    def to_host(self, tree: Any) -> Any:
        """NumPy copies without the padding. Keys become their raw data."""
        return jax.tree.map(lambda x: np.asarray(_raw(x))[: len(self.seeds)].copy(), tree)

    def to_devices(self, tree: Any, like: Any = None) -> Any:
        """The inverse of `to_host`. `like` tells which arrays are keys."""

        def put(x: np.ndarray, shape: Any) -> Array:
            placed = jax.device_put(x[self._rows], self._sharding)
            return jax.random.wrap_key_data(placed, dtype=shape.dtype) if _is_key(shape) else placed

        return jax.tree.map(put, tree, tree if like is None else like)

    @cached_property
    def _traced_init(self) -> Any:
        # Never vmapped: a batched QR, as in an orthogonal initialiser, can hang XLA's CPU backend.
        return self._trace(_init, 1, self.algorithm, self._seeds)

    @cached_property
    def _traced_advance(self) -> Any:
        return self._trace(_advance, self.group_size, (self.algorithm, np.int32(0)), self.state_shapes, donate=True)

    @cached_property
    def _traced_evaluate(self) -> Any:
        def evaluate(shared: Any, run: Any) -> Metrics:
            return _evaluate(self.greedy, *shared, *run)

        shared = (self.algorithm, self.evaluators, np.int32(0), np.int32(0))
        return self._trace(evaluate, self.group_size, shared, (self.state_shapes, self._seeds))

    def _trace(self, function: Callable[..., Any], group: int, shared: Any, runs: Any, donate: bool = False) -> Any:
        """`function(shared, run)` for every run."""
        start, spread = time.perf_counter(), sharded(function, self._sharding, group)
        program = jax.jit(spread, donate_argnums=(1,) if donate else (), out_shardings=self._sharding)
        traced = program.trace(shared, runs)
        self.compile_seconds += time.perf_counter() - start
        return traced


def _is_key(x: Any) -> bool:
    return jax.dtypes.issubdtype(x.dtype, jax.dtypes.prng_key)


def _raw(x: Array) -> Array:
    return jax.random.key_data(x) if _is_key(x) else x


def _init(algorithm: Algorithm, seed: Array) -> Any:
    return algorithm.init(jax.random.fold_in(jax.random.key(seed), TRAINING))


def _advance(shared: tuple[Algorithm, Array], state: Any) -> tuple[Any, Metrics, Array]:
    """The number of updates is data, so that a shorter last chunk runs the very same program."""
    algorithm, updates = shared

    @jax.jit
    def step(state: Any) -> tuple[Any, Metrics]:
        state, metrics = algorithm.step(state)
        return state, prefixed("train", as_rates(metrics))

    def accumulate(_: Array, carry: tuple[Any, Metrics]) -> tuple[Any, Metrics]:
        state, metrics = step(carry[0])
        return state, added(carry[1], metrics)

    zeros = jax.tree.map(jnp.zeros_like, jax.eval_shape(step, state)[1])
    state, totals = jax.lax.fori_loop(0, updates, accumulate, (state, zeros))
    finite = jnp.array([jnp.isfinite(x).all() for x in jax.tree.leaves((state.weights, totals))]).all()
    return state, totals, finite


def _evaluate(
    greedy: bool,
    algorithm: Algorithm,
    evaluators: Sequence[Evaluator],
    stream: Array,
    index: Array,
    state: Any,
    seed: Array,
) -> Metrics:
    key = jax.random.fold_in(jax.random.fold_in(jax.random.key(seed), stream), index)
    learned = algorithm.saved_agents(state)["agent"]
    opponents = [agent for agent in algorithm.agents(state) if all(agent.seats != own.seats for own in learned)]
    return as_rates(algorithm.diagnostics(state)) | measure_all(evaluators, learned, opponents, key, greedy)
