"""An accelerator's code, run here: it gives a CPU's numbers, and has nothing for which the host must wait."""

import jax
import numpy as np
import pytest
from jax.extend.core import jaxprs_in_params

from jaxmarl_social.core.xla import backend
from jaxmarl_social.core.xla.backend import tracing_for
from jaxmarl_social.training.programs import FINAL, Programs, Run
from tests.learners.experiments import experiment
from tests.marks import exhaustive

TINY = ["algo.num_envs=4", "algo.rollout_steps=3", "evaluation.episodes=4"]
REPLAY = ["algo.capacity=16", "algo.reservoir_capacity=16", "algo.batch_size=4", "algo.warmup=1"]
# Episodes end inside the rollouts.
LEARNERS = {
    "coin_aa": ["env.horizon=2", "algo.pool={size:2,every:1,groups:2}", "algo.network={name:gru,hidden:[],memory:3}"],
    "kuhn_nfsp": ["algo.network.hidden=[]", *REPLAY],
}


def programs_of(name, *overrides, seeds=4):
    return Programs(experiment(name, *TINY, *overrides).variants, [Run(0, seed) for seed in range(seeds)])


def equations(jaxpr):
    for equation in jaxpr.eqns:
        yield equation
        for inner in jaxprs_in_params(equation.params):
            yield from equations(inner)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["kuhn_nfsp", *exhaustive("coin_aa")])
def test_both_backends_train_and_evaluate_alike(name, unoptimised):
    def results(platform):
        with tracing_for(platform):
            programs = programs_of(name, *LEARNERS[name])
            programs.compile()
            states, metrics, _ = programs.advance(programs.init(), 3)
            return programs.to_host(states.weights), metrics, programs.evaluate(states, FINAL, 0)

    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-3, atol=1e-4), results("gpu"), results("cpu"))


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "arguments",
    [
        ["ipd_aa", "algo.opponent=grim"],
        ["ipd_rusp", "algo.pool=null"],
        ["harvest_ppo", "algo.minibatches=1"],
        ["leduc_nfsp"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_an_accelerator_waits_only_between_updates_and_starts_its_seeds_together(arguments):
    with tracing_for("gpu"):
        traced = programs_of(*arguments, seeds=26).traced
    found = {name: list(equations(program.jaxpr.jaxpr)) for name, program in traced.items()}
    waits = {name: sum(x.primitive.name in ("while", "cond") for x in own) for name, own in found.items()}
    assert waits == {"start": 0, "train": 1, "evaluate": 0}
    assert not {x.params["length"] for x in found["start"] if x.primitive.name == "scan"} & {13, 26}


@pytest.mark.parametrize("platform", ["cpu", "gpu"])
def test_a_loop_longer_than_a_block_runs_to_its_end(platform):
    end = 2 * backend.LONGEST_BLOCK + 5
    with tracing_for(platform):
        assert backend.loop(lambda n: n < end, lambda n: jax.numpy.minimum(n + 1, end), 0, at_most=10**9) == end
