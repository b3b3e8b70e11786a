"""Ordinary flax modules, as users write them."""

import flax.linen as nn
import jax.numpy as jnp
from flax import nnx

import jaxmarl_social as js


@js.register("test_plain")
class Plain(nn.Module):
    width: int = 7

    @nn.compact
    def __call__(self, obs):
        return nn.tanh(nn.Dense(self.width)(obs.flat()))


@js.register("test_regularised")
class Regularised(nn.Module):
    width: int = 16
    momentum: float = 0.9

    @nn.compact
    def __call__(self, obs):
        x = nn.BatchNorm(use_running_average=False, momentum=self.momentum)(obs.flat())
        return nn.Dropout(0.25, deterministic=False)(nn.tanh(nn.Dense(self.width)(x)))


class LSTM(nn.Module):
    def setup(self):
        self.norm, self.dropout = nn.BatchNorm(momentum=0.0), nn.Dropout(0.25)
        self.cell = nn.OptimizedLSTMCell(4, recurrent_kernel_init=nn.initializers.lecun_normal())

    def initialize_carry(self, rng, input_shape):
        return self.cell.initialize_carry(rng, input_shape)

    def __call__(self, carry, obs, train):
        carry, x = self.cell(carry, self.norm(obs.flat(), not train))
        return carry, self.dropout(x, deterministic=not train)


@js.register("test_nnx")
class RegularisedNNX(nnx.Module):
    def __init__(self, in_features: int, width: int = 16, *, rngs: nnx.Rngs):
        self.norm = nnx.BatchNorm(in_features, momentum=0.9, rngs=rngs)
        self.linear = nnx.Linear(in_features, width, rngs=rngs)
        self.dropout = nnx.Dropout(0.25, rngs=rngs)

    def __call__(self, obs):
        return self.dropout(jnp.tanh(self.linear(self.norm(obs.flat()))))


class RecurrentNNX(nnx.Module):
    """It is not registered."""

    def __init__(self, rngs):
        self.cell = nnx.GRUCell(5, 4, recurrent_kernel_init=nn.initializers.lecun_normal(), rngs=rngs)

    def initialize_carry(self, input_shape, rngs=None):
        return self.cell.initialize_carry(input_shape, rngs)

    def __call__(self, carry, obs):
        return self.cell(carry, obs.flat())
