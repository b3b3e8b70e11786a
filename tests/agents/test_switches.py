"""Networks, distributions and lanes under the switches that people set in JAX."""

from contextlib import contextmanager
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.agents import distributions
from jaxmarl_social.agents.tabular import Tabular
from jaxmarl_social.core.xla.backend import tracing_for
from jaxmarl_social.core.xla.devices import everywhere, split_over
from jaxmarl_social.core.xla.lanes import in_lanes
from tests.agents.network_cases import NETWORKS, OUTPUTS, case, pass_and_gradients
from tests.marks import exhaustive

pytestmark = pytest.mark.usefixtures("unoptimised")

LOGITS = np.random.default_rng(0).normal(size=(3, 2, 20)).astype(np.float32)
DISTRIBUTIONS = {
    "few": lambda x: distributions.categorical(x[:, 0, :4], LOGITS[:, 0, :4] < 0.5, False),
    "many_in_parts": lambda x: distributions.categorical(x, LOGITS < 0.5, True),
    "greedy": lambda x: distributions.categorical(x[..., :4], None, True, greedy=True),
    "gaussian": lambda x: distributions.gaussian(x[..., 0], jnp.exp(x[0, :, 1])),
    "gumbel": lambda x: distributions.gumbel(x[:, 0]),
    "interval": lambda x: distributions.interval(x[..., 0], x[..., 0] + 1),
}


@contextmanager
def strict_64_bit():
    with jax.enable_x64(True), jax.numpy_rank_promotion("raise"):
        yield


@pytest.mark.parametrize("platform", ["cpu", "gpu"])
@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_stays_float32_and_promotes_no_rank(name, platform):
    with strict_64_bit(), tracing_for(platform):
        network, space, arguments = case(name)
        params = jax.eval_shape(lambda: network.init(jax.random.PRNGKey(0), space, OUTPUTS, offset=np.float64(1)))
        results = jax.eval_shape(partial(pass_and_gradients, network), *arguments)
    assert {x.dtype.name for x in jax.tree.leaves((params, arguments[1], results))} == {"float32"}


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_a_distribution_draws_alike_under_every_switch(name):
    def facts(logits, key):
        dist = DISTRIBUTIONS[name](logits)
        action = dist.sample(seed=key)
        return action, dist.log_prob(action), dist.entropy(), dist.mode()

    usual = jax.jit(facts)(LOGITS, jax.random.key(1))
    with strict_64_bit(), jax.debug_nans(True):
        switched = jax.jit(facts)(LOGITS, jax.random.PRNGKey(1))
    assert [x.dtype for x in switched] == [x.dtype for x in usual]
    jax.tree.map(partial(np.testing.assert_allclose, rtol=1e-5), switched, usual)


@pytest.mark.slow
def test_no_single_operation_of_a_masked_distribution_makes_a_nan():
    def entropy(logits):
        return DISTRIBUTIONS["few"](logits).entropy().sum()

    with jax.disable_jit(), jax.debug_nans(True):
        eager = jax.grad(entropy)(LOGITS)
    np.testing.assert_allclose(eager, jax.jit(jax.grad(entropy))(LOGITS), atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("switch", [strict_64_bit, *exhaustive(jax.disable_jit)])
def test_lanes_run_a_recurrent_network_as_vmap_does(switch):
    network, _, (params, *inputs) = case("gru")
    copies = jax.tree.map(lambda x: np.stack([x, -x]), params)

    def outputs(params):
        return network.unroll(params, *inputs)[0]

    with switch():
        found = jax.jit(partial(in_lanes, outputs))(copies)
    np.testing.assert_allclose(found, jax.jit(jax.vmap(outputs))(copies), atol=1e-5)


def test_a_table_finds_its_rows():
    obs = js.Observation(vector=np.eye(3, dtype=np.float32)[::-1])
    with strict_64_bit():
        probs = jax.jit(lambda logits: Tabular()(Tabular.table(obs, logits), None, obs, None)[0].probs)(
            LOGITS[:, 0, :2]
        )
    np.testing.assert_allclose(probs, jax.nn.softmax(LOGITS[:, 0, :2]), atol=1e-6)


def test_coefficients_reach_the_devices_as_32_bit_numbers():
    with jax.enable_x64(True):
        placed = everywhere([0.5, 3, True, np.zeros(2, np.float64)], split_over(1))
    assert [x.dtype.name for x in placed] == ["float32", "int32", "bool", "float64"]
