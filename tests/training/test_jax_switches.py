"""The runner under the switches that people set for precision and for debugging."""

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from tests.drift import Drift

SWITCHES = {
    "x64": lambda: jax.enable_x64(True),
    "disable_jit": jax.disable_jit,
    "debug_nans": lambda: jax.debug_nans(True),
    "rank_promotion": lambda: jax.numpy_rank_promotion("raise"),
}


def train(learners):
    return js.train_agents(learners, evaluators=[], seeds=2, updates=3, final_rounds=1)


@pytest.mark.slow
@pytest.mark.parametrize("switch", SWITCHES)
def test_a_sweep_trains_under_each_switch(switch):
    with SWITCHES[switch]():
        result = train([Drift(env=js.make("ipd"), lr=lr) for lr in (1.0, 2.0)])
    np.testing.assert_allclose(result.final["logit"], [3, 3, 6, 6], atol=0.1)


def test_a_learner_sees_plain_arrays_when_jit_is_disabled():
    seen = []

    class Watched(Drift):
        def step(self, state):
            if not isinstance(state.ballast, jax.core.Tracer):
                seen.append(float(self.diagnostics(state)["logit"]))
            return super().step(state)

    with jax.disable_jit():
        train(Watched(env=js.make("ipd"), lr=1.0))
    assert seen == pytest.approx([0, 1, 2] * 2, abs=0.1)
