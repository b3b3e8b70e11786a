import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxmarl_social.core import random
from jaxmarl_social.core.xla.lanes import in_lanes

SHARED = np.random.default_rng(0).normal(size=(37, 3)).astype(np.float32)


def products(x, key):
    """Short and long sums, a batch axis, and one product that is too large to write out."""
    large = jnp.tile(x, (2, 8)) @ jnp.tile(x, (2, 8)).T
    return x.T @ SHARED, SHARED @ x[0], jnp.einsum("ab,cb->bac", x[:4], x[:2]), large, x.sum(), x.max(0), (x > 1).any(1)


def loops(x, key):
    """What differs between the copies reaches a carry only in the second pass, and never the counter."""

    def step(carry, row):
        count, first, second = carry
        branch = jax.lax.cond(count % 2 == 0, lambda: row, lambda: jnp.ones(3))
        return (count + 1, first + branch, first), (count, second)

    halved = jax.lax.while_loop(lambda y: y > 1, lambda y: y / 2, 100 * abs(x[0, 0]))
    own_branch = jax.lax.cond(x[0, 0] > 0, jnp.sin, jnp.cos, x[1])
    return jax.lax.scan(step, (0, jnp.zeros(3), jnp.zeros(3)), x, reverse=True), halved, own_branch


def shapes_and_keys(x, key):
    joined = jnp.concatenate([x, SHARED]).reshape(2, -1, 3).transpose(2, 0, 1)[:, ::-1]
    drawn = random.normal(random.split(key)[1], (3,)) + jax.random.uniform(key)
    return joined.cumsum(2), x[x[:, 0].argmax()] * drawn, jax.grad(lambda y: jax.nn.relu(y[1:]).prod())(x[:3] ** 2), 1.0


@pytest.mark.parametrize("function", [products, loops, shapes_and_keys])
def test_it_equals_vmap(function):
    inputs = np.random.default_rng(1).normal(size=(3, 37, 3)).astype(np.float32), jax.random.split(jax.random.key(0), 3)
    with jax.default_matmul_precision("float32"):
        ours, theirs = jax.jit(lambda *own: (in_lanes(function, *own), jax.vmap(function)(*own)))(*inputs)
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, 1e-5, 1e-4, strict=True), ours, theirs)
