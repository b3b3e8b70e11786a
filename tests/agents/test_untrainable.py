"""A layer that a learner cannot train is refused before anything is compiled."""

import warnings

import flax.linen as nn
import jax
import pytest
from flax import nnx

import jaxmarl_social as js


def weights_with(layer):
    class Mine(js.Network):
        def features(self, memory, obs, first):
            return layer(obs.vector), None

    learner = js.OnPolicy(env=js.make("ipd", horizon=2), num_envs=2, network=Mine(), normalise_rewards=True)
    return jax.eval_shape(learner.init, jax.random.key(0)).weights


def nnx_linear():
    return nnx.Linear(5, 7, rngs=nnx.Rngs(0))


class OwnModule(nnx.Module):
    def __init__(self):
        self.kernel = nnx.Param(jax.numpy.ones((5, 7)))

    def __call__(self, x):
        return x @ self.kernel[...]


class AlwaysNoisy(nn.Module):
    def __call__(self, x):
        return x + jax.random.normal(self.make_rng("noise"), x.shape)


class Counting(nn.Module):
    collection: str

    @nn.compact
    def __call__(self, x):
        self.variable(self.collection, "calls", lambda: 0.0).value += 1
        return x


@pytest.mark.parametrize(
    ("layer", "cause"),
    [
        (lambda x: AlwaysNoisy()(x), "draws random numbers and cannot be switched off"),
        (lambda x: Counting("batch_stats")(x), "changes variables other than its parameters"),
        (lambda x: Counting("cache")(x), "has variables in 'cache'"),
        (lambda x: nnx_linear()(x), "nnx layer, whose weights would never be trained"),
        (lambda x: jax.lax.map(nnx_linear(), x), "nnx layer"),
        (lambda x: OwnModule()(x), "nnx layer"),
        (lambda x: nnx.bridge.to_linen(nnx.BatchNorm, 5)(x), "batch norm"),
    ],
)
def test_it_is_refused_by_its_cause(layer, cause):
    with pytest.raises(js.ConfigError, match=f"network: Mine .*{cause}"):
        weights_with(layer)


def test_an_nnx_layer_that_was_made_outside_is_refused():
    with pytest.raises(js.ConfigError, match="nnx layer"):
        weights_with(nnx_linear())


def test_weights_from_a_fixed_key_earn_a_warning():
    with pytest.warns(UserWarning, match="never trained"):
        weights_with(lambda x: x @ jax.random.normal(jax.random.key(0), (5, 7)))


@pytest.mark.parametrize(
    "layer",
    [
        lambda x: nnx.relu(nn.LayerNorm()(nn.Dropout(0.1, deterministic=True)(nn.Dense(7)(x)))),
        lambda x: nnx.bridge.to_linen(nnx.Linear, 5, 7)(x),
        lambda x: nn.Dropout(0.1, deterministic=False)(nn.BatchNorm(use_running_average=False)(nn.Dense(7)(x))),
    ],
)
def test_other_layers_are_trained(layer):
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert (5, 7) in [x.shape for x in jax.tree.leaves(weights_with(layer)[0].actor)]
