"""`check_network` passes sound networks, and names what is wrong with others."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import pytest
from flax import nnx

import jaxmarl_social as js
from tests.agents.flax_modules import LSTM, RecurrentNNX, Regularised

ENV = js.make("ipd", horizon=4)


def module_of(function):
    class Mine(nn.Module):
        @nn.compact
        def __call__(self, obs):
            return function(obs.flat())

    return Mine()


class NeverCleared(js.Network):
    def initial_memory(self, *shape):
        return jnp.zeros((*shape, 3))

    def features(self, memory, obs, first):
        memories = memory[None] + jnp.cumsum(nn.Dense(3)(obs.vector), 0)
        return memories, memories


class WrongCarry(nn.Module):
    def initialize_carry(self, rng, input_shape):
        return jnp.zeros((input_shape[0], 3))

    def __call__(self, carry, obs):
        return obs.flat(), carry


@pytest.mark.slow
@pytest.mark.parametrize(
    ("network", "cause"),
    [
        (module_of(lambda x: nn.Dense(3)(jax.lax.stop_gradient(nn.Dense(3, name="cut")(x)))), "no gradient in cut,"),
        (module_of(lambda x: nn.softmax(nn.Dense(3)(x), axis=0)), "Mine mixes the rows of a batch"),
        (module_of(lambda x: nn.Dense(1)(x)[:, 0]), r"must return features \[batch, width\], got float32\[1\]"),
        (module_of(lambda x: nnx.Linear(5, 3, rngs=nnx.Rngs(0))(x)), "nnx layer"),
        (NeverCleared(), "NeverCleared never clears its memory"),
        (WrongCarry(), r"must return \(carry, features\)"),
    ],
)
def test_it_names_the_cause(network, cause):
    with pytest.raises(AssertionError, match=cause):
        js.check_network(network, ENV)


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("module", [Regularised, LSTM, lambda: "test_nnx", lambda: RecurrentNNX(nnx.Rngs(0))])
def test_sound_modules_pass(module):
    js.check_network(module(), ENV)


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("network", "game"),
    [
        *((name, "ipd") for name in ("mlp", "gru", "recall", "table", "lasting_gru", "mfos")),
        ({"name": "gru", "dtype": "bfloat16"}, "ipd"),
        ({"name": "mlp", "conv": [4]}, "harvest"),
        ({"name": "attention", "width": 8}, "prisoners_buddy"),
        ({"name": "mpnn", "width": 8, "entity_attention": True}, "spread"),
    ],
    ids=str,
)
def test_built_in_networks_pass(network, game):
    js.check_network(network, js.make(game))
