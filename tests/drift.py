"""A learner that compiles at once, for the tests of what is built round learners. It also serves as a plug-in."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

import jaxmarl_social as js
from jaxmarl_social.agents.network_policy import NetworkPolicy


class State(NamedTuple):
    weights: Any
    ballast: jax.Array
    key: jax.Array


class Drift(js.Algorithm):
    """Every update adds `lr` to the first action's logit, and a little noise."""

    network: js.Network = js.static(js.MLP(hidden=()))
    lr: float = js.leaf(0.1, at_least=0)
    ballast: int = js.static(1)

    @property
    def policy(self):
        return NetworkPolicy(network=self.network, action_space=self.env.action_space)

    def init(self, key):
        return State(self.policy.init(key, self.env.observation_space), jnp.zeros(self.ballast), key)

    def step(self, state):
        key, own = jax.random.split(state.key)
        layers = state.weights["network"]
        bias = layers["output"]["bias"].at[0].add(self.lr + 0.01 * jax.random.normal(own))
        weights = {"network": layers | {"output": layers["output"] | {"bias": bias}}}
        return State(weights, state.ballast, key), {}

    def agents(self, state):
        return (js.Agent(policy=self.policy, seats=tuple(range(self.env.num_agents)), params=state.weights),)

    def diagnostics(self, state):
        return {"logit": state.weights["network"]["output"]["bias"][0]}


def logit(agent):
    return float(agent.params["network"]["output"]["bias"][0])


# It may be imported both as a test helper and as a plug-in.
if "drift" not in js.Algorithm.registry.names():
    js.register("drift")(Drift)

DRIFT = ["algo=drift", "evaluation.evaluators=[]", "final_rounds=1", "log_every=4", "updates=8", "seeds=3"]
