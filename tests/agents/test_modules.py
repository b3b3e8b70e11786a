"""An ordinary flax module is a network."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

import jaxmarl_social as js
from jaxmarl_social.agents.layer_state import with_new_dropout, without_dropout
from jaxmarl_social.storage.plugins import code_of
from tests.agents.flax_modules import LSTM, Plain, RecurrentNNX, Regularised, RegularisedNNX

KEY = jax.random.key(0)
SPACE = js.Observation(vector=jax.ShapeDtypeStruct((5,), jnp.float32))
OBS = js.Observation(vector=np.random.default_rng(0).normal(2.0, 3.0, (4, 3, 2, 5)).astype(np.float32))
FIRST = np.array([[0, 0, 0], [0, 1, 0], [0, 0, 0], [1, 0, 0]], bool)


def built(module):
    network = js.Network.from_config(module).fitted_to(SPACE)
    return network, jax.jit(lambda: network.init(KEY, SPACE, 2))()


def features(network, params):
    return jax.jit(network.run)(params, network.initial_memory(3, 2), OBS, FIRST).features


def test_a_cell_gives_what_flax_gives_step_by_step():
    network, params = built(LSTM())
    variables = {"params": params["module"], "batch_stats": params["batch_stats"]["module"]}
    step = jax.jit(lambda carry, x: LSTM().apply(variables, carry, js.Observation(vector=x), train=False))
    carry, expected = (np.zeros((6, 4), np.float32),) * 2, []
    for x, first in zip(OBS.vector, FIRST, strict=True):
        carry, outputs = step(tuple(part * ~first.repeat(2)[:, None] for part in carry), x.reshape(6, 5))
        expected.append(outputs.reshape(3, 2, 4))
    np.testing.assert_allclose(features(network, without_dropout(params)), expected, atol=1e-6)


@pytest.mark.parametrize("module", [Regularised(width=200), {"name": "test_nnx", "width": 200}], ids=["linen", "nnx"])
def test_dropout_drops_its_rate_with_a_mask_for_each_row_and_seed(module):
    network, params = built(module)
    whole, dropped, again = (
        np.asarray(features(network, x)) for x in (without_dropout(params), params, with_new_dropout(params, KEY))
    )
    stays = dropped != 0
    assert (whole != 0).all() and stays.mean() == pytest.approx(0.75, abs=0.03)
    np.testing.assert_allclose(dropped[stays], whole[stays] / 0.75, atol=1e-5)
    assert len(np.unique(stays.reshape(-1, 200), axis=0)) == 24
    assert (stays == (again != 0)).mean() == pytest.approx(0.75**2 + 0.25**2, abs=0.03)


@pytest.mark.parametrize(("module", "momentum"), [(Regularised(), 0.9), ("test_nnx", 0.9), (LSTM(), 0.0)])
def test_statistics_move_towards_the_batch_by_the_layers_momentum(module, momentum):
    network, params = built(module)
    moved = jax.jit(network.updated_statistics)(params, OBS, network.initial_memory(3, 2), FIRST)
    mean, variance = jax.tree.leaves(moved["batch_stats"])
    rows = OBS.vector.reshape(-1, 5)
    np.testing.assert_allclose(mean, (1 - momentum) * rows.mean(0), rtol=1e-4)
    np.testing.assert_allclose(variance, momentum + (1 - momentum) * rows.var(0), rtol=1e-4)


@pytest.mark.parametrize(
    "module", [Plain, lambda: RegularisedNNX(5, rngs=nnx.Rngs(0)), lambda: RecurrentNNX(nnx.Rngs(0))]
)
def test_each_seed_starts_from_other_weights(module):
    network = js.Network.from_config(module())
    init = jax.jit(lambda key: network.init(key, SPACE, 2)["module"])
    one, other = ([x for x in jax.tree.leaves(init(jax.random.key(seed))) if x.ndim == 2] for seed in (0, 1))
    assert one and all((x != y).mean() > 0.5 for x, y in zip(one, other, strict=True))


def test_a_registered_module_has_its_arguments_as_options():
    network = js.Network.from_config(Plain(width=3))
    assert network.to_config() == {"name": "test_plain", "width": 3}
    assert js.Network.from_config("test_plain").replace(width="3") == network
    stored = js.Network.from_config(RegularisedNNX(5, 3, rngs=nnx.Rngs(0))).to_config()
    assert stored == {"name": "test_nnx", "in_features": 5, "width": 3}
    assert js.Network.from_config(stored).to_config() == stored
    learner = js.OnPolicy(env=js.make("ipd"), network=Plain(width=3), critic={"network": {"width": 9}})
    weights = jax.eval_shape(learner.init, KEY).weights
    assert {(5, 3), (5, 9)} <= {x.shape for x in jax.tree.leaves(weights)}


def test_a_run_keeps_the_code_of_a_module():
    for module in (Plain(), "test_nnx", RecurrentNNX(nnx.Rngs(0))):
        assert "tests/agents/flax_modules.py" in code_of([js.OnPolicy(env=js.make("ipd"), network=module)])


@js.register("test_activated")
class Activated(nn.Module):
    widths: tuple[int, ...]
    activation: object = nn.relu


@pytest.mark.parametrize(
    ("network", "problem"),
    [
        ({"name": "test_plain", "widht": 3}, "network.widht: .*Did you mean 'width'"),
        ({"name": "test_plain", "width": 2.5}, "network.width: must be a whole number"),
        ("test_activated", "network.widths: is required"),
    ],
)
def test_a_bad_option_is_refused_by_its_key(network, problem):
    with pytest.raises(js.ConfigError, match=problem):
        js.OnPolicy(env=js.make("ipd"), network=network)


def test_what_a_config_cannot_hold_is_never_left_out_of_it():
    assert js.Network.from_config(Activated([2, 3])).to_config() == {"name": "test_activated", "widths": [2, 3]}
    with pytest.raises(js.ConfigError, match="activation: cannot be saved"):
        js.Network.from_config(Activated((2,), nn.tanh)).to_config()
    with pytest.raises(js.ConfigError, match="not a registered network"):
        js.Network.from_config(LSTM()).to_config()


class AlwaysDropping(nnx.Module):
    def __init__(self, rngs):
        self.dropout = nnx.Dropout(0.5, rngs=rngs)

    def __call__(self, obs):
        return self.dropout(obs.flat(), deterministic=False)


class LateLayer(nnx.Module):
    def __call__(self, obs):
        return nnx.Linear(5, 7, rngs=nnx.Rngs(0))(obs.flat())


@pytest.mark.parametrize(
    ("module", "cause"),
    [(lambda: AlwaysDropping(nnx.Rngs(0)), "changes dropout.rngs.count"), (LateLayer, "never be trained")],
)
def test_an_nnx_module_that_cannot_be_trained_is_refused_by_its_cause(module, cause):
    with pytest.raises(js.ConfigError, match=cause):
        jax.eval_shape(lambda: js.Network.from_config(module()).init(KEY, SPACE, 2))
