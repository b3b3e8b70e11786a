"""`dtype=bfloat16` narrows a network's products, and nothing that is kept or learned from."""

from functools import partial
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.agents import layers
from jaxmarl_social.core.xla.backend import tracing_for
from jaxmarl_social.jobs.experiment import build_experiment
from jaxmarl_social.learners.on_policy import learner as on_policy
from jaxmarl_social.storage.run_folder import RunFolder
from tests.agents.network_cases import NETWORKS, case, pass_and_gradients
from tests.commands import run
from tests.core.test_backend import equations
from tests.learners.experiments import experiment
from tests.marks import exhaustive

PRODUCTS = ("dot_general", "conv_general_dilated")


def dtypes(tree):
    return {x.dtype.name for x in jax.tree.leaves(tree) if jnp.issubdtype(x.dtype, jnp.floating)}


@pytest.mark.parametrize("platform", ["cpu", "gpu"])
@pytest.mark.parametrize("name", NETWORKS)
def test_products_are_bfloat16_and_all_that_leaves_a_network_is_float32(name, platform):
    with tracing_for(platform):
        network, _, arguments = case(name, dtype="bfloat16")
        traced, passed = jax.make_jaxpr(network.run, return_shape=True)(*arguments)
    products = [x for x in equations(traced.jaxpr) if x.primitive.name in PRODUCTS]
    wide = [x.outvars[0].aval.shape for x in products if dtypes([v.aval for v in x.invars]) != {"bfloat16"}]
    assert products and wide == ([(4, 4)] * 6 if name == "mpnn" else [])  # It multiplies its weights together first.
    assert dtypes((arguments, passed)) == {"float32"}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "platform"), [("mlp", "gpu"), ("gru", "cpu"), ("attention", "cpu"), ("mpnn", "gpu")])
def test_outputs_and_gradients_are_float32s_to_bfloat16s_rounding(name, platform, unoptimised, full_precision):
    def results(dtype):
        with tracing_for(platform):
            network, _, arguments = case(name, dtype=dtype)
            passed, gradients = jax.jit(partial(pass_and_gradients, network))(*arguments)
        assert dtypes(gradients) == {"float32"}
        return passed.outputs, np.concatenate([np.ravel(x) for x in jax.tree.leaves(gradients)])

    for narrow, wide in zip(results("bfloat16"), results("float32"), strict=True):
        assert 0 < np.linalg.norm(narrow - wide) < 0.05 * np.linalg.norm(wide)


def test_a_biass_gradient_counts_a_whole_large_batch():
    """A running sum of ones stops at 256 in bfloat16."""

    def total(bias):
        return layers.linear(jnp.ones((1, 4099), jnp.bfloat16), jnp.ones((1, 2)), bias).astype(jnp.float32).sum()

    np.testing.assert_array_equal(jax.jit(jax.grad(total))(jnp.zeros(2)), [4099, 4099])


def test_a_companion_follows_unless_it_has_a_dtype_of_its_own():
    narrow = js.GRU(dtype=jnp.bfloat16)
    assert (js.MLP().dtype, js.MLP().following(narrow).dtype) == ("float32", "bfloat16")
    assert js.MLP().following(narrow).following(js.GRU()).dtype == "float32"
    stored = js.MLP(dtype="float32").following(narrow).to_config()
    assert js.Network.from_config(stored).following(narrow).dtype == "float32"


def test_float32_is_stored_as_it_was_before_there_was_a_choice():
    released = {"name": "mpnn", "width": 128, "rounds": 3, "entity_attention": False}
    assert js.MPNN(dtype="float32").to_config() == js.MPNN().following(js.MLP()).to_config() == released
    assert js.Network.from_config(released) == js.MPNN(dtype="float32") != js.MPNN(dtype="bfloat16")
    assert js.MPNN(dtype="bfloat16").to_config() == released | {"dtype": "bfloat16"}


@pytest.mark.parametrize("dtype", ["float16", "bf16", 16, True, jnp.float16, ["bfloat16"]])
def test_another_dtype_is_refused(dtype):
    with pytest.raises(js.ConfigError, match=r"network\.dtype: unknown value .* Known: bfloat16, float32\."):
        js.OnPolicy(env=js.make("ipd"), network={"dtype": dtype})


@pytest.mark.parametrize("name", ["harvest_ppo", "coin_aa", "kuhn_nfsp", "coin_qmix", "coin_maddpg"])
def test_every_network_of_an_experiment_follows_the_policys(name):
    networks = experiment(name, "algo.network.dtype=bfloat16").algorithm.nested(js.Network)
    assert {network.dtype for network in networks.values()} == {"bfloat16"}


def test_a_critic_may_stay_float32_and_is_stored_so():
    built = experiment("harvest_ppo", "algo.network.dtype=bfloat16", "algo.critic.network.dtype=float32")
    again = build_experiment(built.config.to_config()).algorithm
    assert (again.network.dtype, again.critic.network.dtype) == ("bfloat16", "float32")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ipd_aa_gru", *exhaustive("harvest_ppo", "kuhn_nfsp", "coin_maddpg", "ipd_shaper")])
def test_states_and_metrics_have_the_shapes_and_dtypes_of_float32s(name):
    def shapes(dtype):
        algorithm = experiment(name, f"algo.network.dtype={dtype}").algorithm
        return jax.tree.leaves(jax.eval_shape(lambda key: algorithm.step(algorithm.init(key)), jax.random.key(0)))

    narrow = shapes("bfloat16")
    assert narrow == shapes("float32")


def test_log_probabilities_values_and_advantages_are_float32():
    algorithm = experiment("ipd_aa", "algo.network.dtype=bfloat16").algorithm
    with mock.patch.object(on_policy, "fit", side_effect=on_policy.fit) as fit:
        jax.eval_shape(lambda key: algorithm.step(algorithm.init(key)), jax.random.key(0))
    rows = fit.call_args.args[3].rows
    assert [x.dtype for x in (rows.log_prob, rows.value, rows.advantage, rows.target)] == [jnp.float32] * 4


@pytest.mark.slow
@pytest.mark.exhaustive
def test_advantage_alignment_learns_tit_for_tat(tmp_path, no_pictures):
    assert run("+exp=ipd_aa", "algo.network.dtype=bfloat16", "seed=1000", "seeds=8", f"out={tmp_path}") == 0
    final = {name: np.array(values, float) for name, values in RunFolder(tmp_path).summary()["final"].items()}
    cooperates = (final["policy/start"] > 0.9) & (final["policy/CC"] > 0.9) & (final["policy/DC"] > 0.8)
    retaliates = (final["policy/CD"] < 0.3) & (final["policy/DD"] < 0.3)
    # If 97% of seeds learn it, as in float32, one stream in 700 fails here.
    assert (cooperates & retaliates & (final["self_play/reward"] >= -1.1)).sum() >= 6
    agent = js.load_agent(tmp_path, 1000)
    assert agent.policy.network.dtype == "bfloat16" and dtypes(agent.params) == {"float32"}
