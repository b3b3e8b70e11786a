"""Gradients of convolutions keep their values, and get the axes for which XLA has fast kernels on a CPU."""

import re

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.core.xla.convolutions import with_fast_convolutions

KEY = jax.random.key(0)


@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (nn.Conv(4, (3, 2), strides=(2, 1)), (2, 5, 6, 3)),
        (nn.Conv(4, (2,), padding="VALID", kernel_dilation=2, feature_group_count=2), (3, 7, 2)),
        (nn.ConvTranspose(2, (2, 2), strides=(2, 2)), (2, 3, 3, 1)),
    ],
)
def test_first_and_second_derivatives_are_those_of_jax(layer, shape):
    def derivatives(apply):
        x = jax.random.normal(KEY, shape)
        gradient = jax.grad(lambda params, x: jnp.sin(apply(params, x)).sum(), (0, 1))
        params = layer.init(KEY, x)
        return gradient(params, x), jax.grad(lambda params: (gradient(params, x)[1] ** 2).sum())(params)

    ours, theirs = jax.jit(lambda: (derivatives(with_fast_convolutions(layer.apply)), derivatives(layer.apply)))()
    jax.tree.map(lambda x, y: np.testing.assert_allclose(x, y, rtol=1e-4, atol=1e-4), ours, theirs)


class ConvolutionalCell(nn.Module):
    def initialize_carry(self, rng, input_shape):
        return jnp.zeros((input_shape[0], 2))

    @nn.compact
    def __call__(self, carry, obs):
        carry = carry + nn.Conv(2, (3, 3))(nn.relu(nn.Conv(3, (3, 3))(obs.image))).mean((1, 2))
        return carry, carry


def test_a_modules_gradient_inside_a_loop_has_only_fast_convolutions():
    network = js.Network.from_config(ConvolutionalCell())
    space = js.Observation(image=jax.ShapeDtypeStruct((5, 5, 2), jnp.uint8))
    obs, first = js.Observation(image=np.ones((3, 2, 2, 5, 5, 2), np.uint8)), np.zeros((3, 2), bool)
    gradient = jax.grad(lambda params: network.unroll(params, network.initial_memory(2, 2), obs, first)[0].sum())
    program = jax.jit(gradient).lower(jax.eval_shape(lambda: network.init(KEY, space, 2))).compile().as_text()
    assert set(re.findall(r"dim_labels=([\w>-]+)", program)) == {"b01f_01io->b01f"}
