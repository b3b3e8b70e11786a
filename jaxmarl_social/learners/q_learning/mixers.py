"""From the seats' utilities to one value for them all, which rises with each: so their own best actions maximise it."""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.layers import batch_last, dense, relu


class VDN(nn.Module):
    """The sum of the utilities `[..., seats]` (Sunehag et al. 2017)."""

    def __call__(self, utilities: Array, state: Any) -> Array:
        return utilities.sum(-1)


class QMIX(nn.Module):
    """|w2(s)| . elu(|W1(s)| q + b(s)) + V(s) for the utilities q `[..., seats]` and the state s `[..., features]`.

    This is the mixer of Rashid et al. 2018, with a hidden layer of `width`.
    """

    width: int

    @nn.compact
    def __call__(self, utilities: Array, state: Array) -> Array:
        state = batch_last(state)
        hidden = dense(state, self.width, name="bias")
        for seat, utility in enumerate(batch_last(utilities)):
            hidden += utility[None] * jnp.abs(dense(state, self.width, name=f"seat_{seat}"))
        mixed = (nn.elu(hidden) * jnp.abs(dense(state, self.width, name="output"))).sum(0)
        value = dense(relu(dense(state, self.width, name="value_hidden")), 1, name="value")[0]
        return (mixed + value).reshape(utilities.shape[:-1])
