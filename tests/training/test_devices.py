"""Runs on a grid of devices: their games split over a row, and their groups taken in turn."""

from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from benchmarks.devices import collectives
from jaxmarl_social.config.arguments import load_plugin
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.training.placement import placement
from jaxmarl_social.training.programs import Programs, Run, Variant
from tests.commands import TINY, run
from tests.jobs.test_hosts import finish, two_processes  # noqa: F401
from tests.learners.experiments import experiment


class Log(NamedTuple):
    weights: jax.Array
    rows: jax.Array
    updates: jax.Array


class Logger(js.Algorithm):
    """Writes one number of a large buffer in each update, as replay does."""

    width: int = js.static(1)

    def init(self, key):
        return Log(jax.random.uniform(key, (self.width,)), jnp.zeros(10_000), jnp.int32(0))

    def step(self, state):
        return Log(state.weights, state.rows.at[state.updates].set(state.weights[0]), state.updates + 1), {}

    def agents(self, state):
        return ()


def compiled(algorithm, seeds=1, **options):
    programs = Programs([Variant(algorithm, ())], [Run(0, seed) for seed in range(seeds)], **options)
    programs.compile()
    return programs


def mixed_with_a_users_learner():
    load_plugin(str(Path(__file__).parents[2] / "docs/examples/wolf.py"))
    replay = {
        "name": "q_learning",
        "capacity": 16,
        "batch_size": 4,
        "warmup": 1,
        "priorities": {},
        "network": {"hidden": []},
    }
    return js.Mixed(env=js.make("ipd", horizon=2), learners=["wolf", replay], num_envs=4, rollout_steps=3)


def tiny(name, *overrides):
    return lambda: experiment(name, "algo.num_envs=4", "algo.rollout_steps=3", *overrides).algorithm


# Episodes end inside the rollouts.
ALGORITHMS = {
    "minibatches": tiny("ipd_ppo", "env.horizon=2", "algo.minibatches=2", "algo.network.hidden=[4]"),
    "replay and a user's learner": mixed_with_a_users_learner,
}


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_split_run_equals_the_unsplit_one_and_goes_on_from_it(name, unoptimised):
    algorithm = ALGORITHMS[name]()
    whole, split = (compiled(algorithm, devices_per_run=count) for count in (1, 2))
    states = whole.advance(whole.init(), 1)[0]
    moved = split.to_devices(whole.to_host(states), split.state_shapes)
    results = []
    for programs, own in ((whole, states), (split, moved)):
        later, metrics, _ = programs.advance(programs.advance(own, 1)[0], 2)
        assert own.updates.is_deleted()
        results.append((programs.to_host(later), metrics))

    def as_numbers(x):  # Replay packs floats into words.
        return x.view(np.float32) if x.dtype == np.uint32 and x.ndim > 2 else x

    jax.tree.map(lambda a, b: np.testing.assert_allclose(as_numbers(a), as_numbers(b), rtol=1e-3, atol=1e-4), *results)
    assert not collectives(whole._compiled["train"].as_text())
    assert "all-reduce" in collectives(split._compiled["train"].as_text())


@pytest.mark.slow
def test_devices_exchange_nothing_while_they_play_and_only_sums_while_they_learn(unoptimised):
    """Harvest and its convolution fix layouts and join axes, where the compiler alone would gather the games."""
    algorithm = tiny("harvest_ppo", "algo.rollout_steps=100", "algo.minibatches=50", "algo.network.hidden=[]")()
    train = Programs([Variant(algorithm, ())], [Run(0, 0)], devices_per_run=2).traced["train"]
    found = {kind: count for kind, (count, _) in collectives(train.lower().compile().as_text()).items()}
    assert 50 <= found.pop("all-reduce") < 3 * 50 and sum(found.values()) < 50


@pytest.mark.slow
@pytest.mark.exhaustive
def test_two_hosts_share_one_run_which_resumes_on_one_device(tmp_path, two_processes):  # noqa: F811
    one, two, arguments = tmp_path / "one", tmp_path / "two", [*TINY, "seeds=1", "evaluation.evaluators=[]"]
    finish(*two_processes("train", *arguments, "devices_per_run=2", "updates=4", f"out={two}"))
    assert run(f"resume={two}", "devices_per_run=1", "updates=8") == run(*arguments, "updates=8", f"out={one}") == 0
    reference, other = (RunFolder(path).checkpoints.at(8).read("agents") for path in (one, two))
    for name, weights in reference.items():
        np.testing.assert_allclose(other[name], weights, atol=1e-5)


def test_a_run_that_calls_the_host_stays_on_one_device(unoptimised):
    class Calling(Logger):
        def step(self, state):
            return state._replace(weights=jax.pure_callback(np.zeros_like, state.weights, state.weights)), {}

    with pytest.warns(UserWarning, match="stays on one device"):
        result = js.train_agents(Calling(env=js.make("ipd")), evaluators=[], seeds=1, updates=1, devices_per_run=2)
    assert result.states.weights.tolist() == [[0]]


@pytest.mark.parametrize(
    ("devices", "hosts", "runs", "width", "num_envs", "asked", "expected"),
    [
        (8, 1, 1, 2**20, 128, None, (1, 8, 1)),
        (8, 1, 1, 1, 128, None, (1, 1, 1)),  # too small to repay it
        (8, 1, 1, 1, 128, 4, (1, 4, 1)),
        (8, 1, 1, 2**20, 128, 1, (1, 1, 1)),
        (2, 1, 1, 1, 128, 8, (1, 2, 1)),  # resumed on fewer devices
        (8, 1, 3, 2**20, 128, None, (3, 2, 1)),
        (8, 2, 3, 2**20, 128, None, (4, 2, 1)),
        (8, 1, 1, 2**20, 126, None, (1, 7, 1)),
        (8, 2, 1, 2**20, 126, None, (4, 2, 1)),
        (8, 1, 9, 2**20, 128, None, (5, 1, 2)),
        (8, 1, 8, 1, 128, 2, (4, 2, 2)),
    ],
)
def test_the_grid_of_devices(monkeypatch, devices, hosts, runs, width, num_envs, asked, expected):
    algorithm = Logger(env=js.make("ipd"), width=width, num_envs=num_envs)
    monkeypatch.setattr(jax, "device_count", lambda: devices)
    monkeypatch.setattr(jax, "process_count", lambda: hosts)
    assert placement(algorithm, runs, asked) == expected


@pytest.mark.parametrize(("groups", "horizon", "expected"), [(4, 16, 4), (3, 16, 3), (4, 11, 1)])
def test_by_default_no_group_of_a_pool_is_cut_or_moved(monkeypatch, groups, horizon, expected):
    monkeypatch.setattr(jax, "device_count", lambda: 8)
    pool = {"size": 4, "groups": groups}
    algorithm = js.OnPolicy(env=js.make("ipd", horizon=horizon), num_envs=24_000, rollout_steps=16, pool=pool)
    assert placement(algorithm, 1).devices_per_run == expected


@pytest.mark.parametrize("name", ["ipd_good_shepherd", "kuhn_psro"])
@pytest.mark.parametrize("asked", [None, 2])
def test_a_run_that_trains_other_learners_stays_on_one_device(monkeypatch, name, asked):
    algorithm = experiment(name).algorithm
    monkeypatch.setattr(jax, "device_count", lambda: 8)
    assert placement(algorithm, 1, asked).devices_per_run == 1


@pytest.mark.slow
def test_a_smaller_group_needs_no_more_memory_and_gives_the_same_runs(unoptimised):
    jobs = [compiled(Logger(env=js.make("ipd")), seeds=14, group_size=size) for size in (1, 4, 7)]
    needed = [programs.working_bytes for programs in jobs]
    assert needed == sorted(needed) and needed[-1] < 40_000  # less than one run's buffer
    for programs in jobs:
        states = programs.to_host(programs.advance(programs.init(), 2)[0])
        np.testing.assert_array_equal(states.rows[:, :3], states.weights * np.float32([1, 1, 0]))


@pytest.mark.parametrize(("seeds", "group", "expected"), [(5, 1, [2] * 5 + [0]), (10, 3, [2] * 10)])
def test_padding_is_not_trained_and_only_one_group_is_copied(monkeypatch, seeds, group, expected, unoptimised):
    monkeypatch.setattr(Programs, "_ungroup_if_smaller", lambda _: None)
    programs = compiled(Logger(env=js.make("ipd")), seeds, group_size=group)
    assert programs.advance(programs.init(), 2)[0].updates.tolist() == expected
    assert programs.working_bytes < programs.at_once * 42_000
