"""The devices that share a run divide its gradients and its evaluations, and get one device's numbers."""

import re
from functools import partial

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.training.programs import FINAL, Programs, Run, Variant
from tests.training.test_devices import Logger, compiled

pytestmark = pytest.mark.usefixtures("unoptimised")


class Draw(js.Evaluator):
    def __call__(self, agents, key):
        return {"draw": jax.random.uniform(key)}


@pytest.mark.parametrize("seeds", [1, 3])
def test_each_device_takes_other_rounds_of_the_final_evaluation(seeds):
    env = js.make("ipd")

    def draws(devices):
        runs = [Run(0, seed) for seed in range(seeds)]
        programs = Programs([Variant(Logger(env=env), (Draw(env=env),))], runs, devices_per_run=devices)
        programs.compile()
        return np.array([x["draw"].total for x in programs.evaluations(programs.init(), FINAL, range(3))])

    alone = draws(1)
    assert alone.shape == (3, seeds) and len(np.unique(alone)) == alone.size
    np.testing.assert_array_equal(draws(2), alone)


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("minibatches", [1, 2])
def test_gradients_cross_as_one_array_and_weigh_each_device_by_its_rows(minibatches):
    """In poker only the seat whose turn it is counts, so the devices' counts differ. SGD would show a wrong scale."""
    network = js.GRU(hidden=(), memory=2) if minibatches > 1 else js.MLP(hidden=())
    sizes = {"num_envs": 8, "rollout_steps": 5, "minibatches": minibatches}
    algorithm = js.OnPolicy(env=js.make("kuhn"), network=network, optimizer="sgd", lr=1, **sizes)
    whole, split = (compiled(algorithm, devices_per_run=count) for count in (1, 2))
    results = []
    for programs in (whole, split):
        states, metrics, _ = programs.advance(programs.init(), 1)
        results.append((programs.to_host(states.weights), metrics))
    jax.tree.map(partial(np.testing.assert_allclose, rtol=1e-4, atol=1e-5), *results)
    summed = " ".join(re.findall(r"= (.*) all-reduce\(", split._compiled["train"].as_text()))
    matrices = {"f32[{},{}]".format(*x.shape[1:]) for x in jax.tree.leaves(results[0][0]) if x.ndim == 3}
    assert matrices and not any(matrix in summed for matrix in matrices)
