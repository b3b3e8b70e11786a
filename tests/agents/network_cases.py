"""Every built-in network at a tiny size, with random observations and weights."""

import jax
import jax.numpy as jnp
import numpy as np

import jaxmarl_social as js

TIME, GAMES, SEATS, OUTPUTS = 3, 2, 3, 2
SHAPES = {"vector": (4,), "image": (7, 8, 2), "others": (2, 3), "entities": (2, 3), "links": (SEATS,)}
# The options of each, and the fields that it is shown.
NETWORKS = {
    "mlp": ({"hidden": [5], "conv": [3, 2], "stride": 2}, ("vector", "image")),
    "table": ({}, ("vector",)),
    "gru": ({"hidden": [5], "memory": 3}, ("vector",)),
    "recall": ({"hidden": [5], "fading": 0.5}, ("vector",)),
    "lasting_gru": ({"memory": 3}, ("vector",)),
    "mfos": ({"memory": 3}, ("vector",)),
    "attention": ({"width": 4, "memory": 3}, ("vector", "others")),
    "mpnn": ({"width": 4, "rounds": 2, "entity_attention": True}, ("vector", "entities", "links")),
}


def case(name, **changes):
    """The network, one seat's space, and the arguments of `run`. Episodes begin inside the sequence."""
    (options, fields), random = NETWORKS[name], np.random.default_rng(0)
    obs = js.Observation(**{x: random.random((TIME, GAMES, SEATS, *SHAPES[x]), np.float32) for x in fields})
    if obs.links is not None:
        obs = obs._replace(links=(obs.links < 0.6) | np.eye(SEATS, dtype=bool))
    space = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape[3:], x.dtype), obs)
    network = js.Network.from_config({"name": name, **options, **changes}).fitted_to(space)
    shapes = jax.eval_shape(
        lambda: (network.init(jax.random.key(0), space, OUTPUTS), network.initial_memory(GAMES, SEATS))
    )
    params, memory = jax.tree.map(lambda x: random.normal(0, 0.5, x.shape).astype(x.dtype), shapes)
    return network, space, (params, memory, obs, np.array([[0, 1], [0, 0], [1, 0]], bool))


def pass_and_gradients(network, params, memory, obs, first):
    def loss(params, memory):
        passed = network.run(params, memory, obs, first)
        return jnp.sin(passed.outputs).sum(), passed

    gradients, passed = jax.grad(loss, (0, 1), has_aux=True)(params, memory)
    return passed, gradients
