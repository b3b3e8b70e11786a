"""The runner on a learner so simple that every number is known."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.evaluation.statistics import estimate
from jaxmarl_social.training import programs
from jaxmarl_social.training.runner import Job
from jaxmarl_social.training.schedule import Schedule


class Walk(NamedTuple):
    weights: jax.Array
    updates: jax.Array
    key: jax.Array


class RandomWalk(js.Algorithm):
    """Turns to NaN at its fifth update if it started above `fragile`."""

    fragile: float = js.leaf(1.0)

    def init(self, key):
        return Walk(jax.random.uniform(key, (2,)), jnp.int32(0), key)

    def step(self, state):
        key, step_key = jax.random.split(state.key)
        start, position = state.weights
        position += jnp.where((start > self.fragile) & (state.updates == 4), jnp.nan, jax.random.normal(step_key))
        return Walk(jnp.stack([start, position]), state.updates + 1, key), {"update": state.updates + 1}

    def agents(self, state):
        return ()

    def diagnostics(self, state):
        return {"start": state.weights[0], "position": state.weights[1]}


def walk(fragile=1.0, **schedule):
    learner = RandomWalk(env=js.make("ipd"), fragile=fragile)
    return js.train_agents(learner, evaluators=[], **{"updates": 10, "log_every": 4, "final_rounds": 1, **schedule})


def test_a_run_depends_on_its_seed_alone():
    together = walk(seeds=5).final["position"]
    assert len(set(together)) == 5
    np.testing.assert_array_equal(walk(seeds=1, seed=3, log_every=7).final["position"], together[3:4])
    np.testing.assert_allclose(walk(seeds=5, group_size=2).final["position"], together, rtol=1e-6)


def test_rows_average_each_chunk():
    rows = walk(seeds=1).rows
    assert [(row["update"], row.get("train/update")) for row in rows] == [(0, None), (4, 2.5), (8, 6.5), (10, 9.5)]
    assert rows[-1]["env_steps"] == 10 * 128 * 16


def test_a_seed_that_turns_non_finite_is_named_and_harms_no_other():
    healthy = walk(seeds=4).final
    bad = int(healthy["start"].argmax())
    with pytest.warns(UserWarning, match=f"seed {bad} turned non-finite by update 8"):
        result = walk(np.sort(healthy["start"])[-2:].mean(), seeds=4, group_size=2)
    assert result.diverged == {bad: 8} and np.isnan(result.final["start"][bad])
    np.testing.assert_allclose(np.delete(result.final["position"], bad), np.delete(healthy["position"], bad), rtol=1e-6)
    assert estimate(result.final["start"]).mean == pytest.approx(np.delete(healthy["start"], bad).mean())
    assert max(row["update"] for row in result.rows if row["seed"] == bad) == 4


def test_each_device_holds_its_share_of_the_seeds():
    job = Job([programs.Variant(RandomWalk(env=js.make("ipd")), ())], Schedule(seeds=4, updates=1))
    job.run()
    assert [shard.data.shape[0] for shard in job.states.weights.addressable_shards] == [2, 2]


def test_what_cannot_fit_is_refused_before_it_is_allocated(monkeypatch):
    monkeypatch.setattr(programs.Programs, "compile", lambda _: pytest.fail("it went on to compile"))
    with pytest.raises(js.ConfigError, match=r"one run needs about [\d,.]+ GB.*Lower algo.capacity"):

        class Hoarder(RandomWalk):
            capacity: int = js.static(10**12)
            store_sizes = ("capacity",)

            def init(self, key):
                return jnp.zeros(self.capacity)

        js.train_agents(Hoarder(env=js.make("ipd")))


def test_the_interval_is_students():
    from scipy import stats

    values = [1.0, 4.0, 2.5, 7.0]
    expected = stats.t.interval(0.95, 3, np.mean(values), stats.sem(values))
    np.testing.assert_allclose(estimate([*values, None, np.nan])[1:], expected)


def test_a_job_that_measures_nothing_runs_on_two_devices():
    class Silent(RandomWalk):
        def diagnostics(self, state):
            return {}

    result = js.train_agents(Silent(env=js.make("ipd")), evaluators=[], seeds=2, updates=1)
    assert result.final == {} and [row["update"] for row in result.rows] == [0, 0, 1, 1]
