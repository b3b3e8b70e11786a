"""A network gives the same numbers by a CPU's layers and by an accelerator's."""

from functools import partial

import jax
import numpy as np
import pytest

from jaxmarl_social.core.xla.backend import tracing_for
from jaxmarl_social.training.cost import _work
from tests.agents.network_cases import GAMES, SEATS, TIME, case, pass_and_gradients
from tests.core.test_backend import equations

pytestmark = pytest.mark.usefixtures("unoptimised", "full_precision")


def traced(platform, name):
    network, _, arguments = case(name)
    with tracing_for(platform):
        return jax.make_jaxpr(network.run)(*arguments).jaxpr


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mlp", "gru", "attention", "mpnn"])
def test_outputs_memories_and_gradients_agree(name):
    def results(platform):
        with tracing_for(platform):
            network, _, arguments = case(name)
            return arguments[0], jax.jit(partial(pass_and_gradients, network))(*arguments)

    on_cpu = results("cpu")
    jax.tree.map(partial(np.testing.assert_allclose, rtol=1e-4, atol=1e-5), results("gpu"), on_cpu)
    assert all(np.abs(x).max() > 1e-3 for name, x in on_cpu[1][1][0]["output"].items())


def test_an_accelerator_convolves_without_gathering_patches():
    cpu, gpu = (traced(platform, "mlp") for platform in ("cpu", "gpu"))
    assert {"gather"} == {x.primitive.name for x in equations(cpu)} & {"gather", "conv_general_dilated"}
    assert {"conv_general_dilated"} == {x.primitive.name for x in equations(gpu)} & {"gather", "conv_general_dilated"}
    assert _work(gpu)[2] == _work(cpu)[2]  # the multiplications, from which a job's time is estimated


@pytest.mark.parametrize(("platform", "products"), [("cpu", 2), ("gpu", 1)])
def test_an_accelerator_projects_a_recurrent_layers_inputs_before_its_loop(platform, products):
    (loop,) = (x for x in equations(traced(platform, "gru")) if x.primitive.name == "scan")
    inside = [x for x in equations(loop.params["jaxpr"].jaxpr) if x.primitive.name == "dot_general"]
    assert loop.params["length"] == TIME
    assert [x.outvars[0].aval.shape[-1] for x in inside] == [GAMES * SEATS] * products
