import distrax
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxmarl_social.agents.distributions import FEW_CHOICES, Categorical, masked


@pytest.mark.parametrize("choices", [2, 5, FEW_CHOICES, FEW_CHOICES + 1])
def test_entropy_and_its_gradient_are_those_of_distrax(choices):
    logits = 3 * jax.random.normal(jax.random.key(choices), (7, choices))
    allowed = jax.random.bernoulli(jax.random.key(0), 0.7, logits.shape).at[:, 0].set(True)

    def entropy_and_gradient(kind):
        entropy, backward = jax.vjp(lambda x: kind(logits=masked(x, allowed)).entropy(), logits)
        return entropy, *backward(jnp.ones(7))

    for ours, theirs in zip(entropy_and_gradient(Categorical), entropy_and_gradient(distrax.Categorical), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5, equal_nan=False)
