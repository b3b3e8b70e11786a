"""A user's policies without networks, and a learner of them. It also serves as a plug-in."""

from typing import Any, NamedTuple

import distrax
import flax.struct
import jax
import jax.numpy as jnp

import jaxmarl_social as js
from jaxmarl_social.agents.base import Policy
from jaxmarl_social.agents.network_policy import NetworkPolicy


class Line(NamedTuple):
    slope: Any
    offset: Any

    def at(self, x):
        return self.slope * x + self.offset


@flax.struct.dataclass
class Opaque:
    """A pytree that is no plain container."""

    x: Any


# Each holds the number `x`, and says how to read it back.
FORMS = {
    "array": (lambda x: x, lambda params: params),
    "none": (lambda x: None, lambda params: 0.0),
    "named_tuple": (lambda x: Line(x, jnp.zeros(())), lambda params: params.at(1)),
    "nested": (
        lambda x: {"a.b/c": [(), (None, x)], "by_seat": {0: x, 1: {}}, "empty": jnp.zeros((0, 2), int)},
        lambda params: (params["a.b/c"][1][1] + params["by_seat"][0]) / 2 + params["empty"].sum(),
    ),
    "opaque": (lambda x: {"inner": Opaque(x)}, lambda params: 0.0),
    "text": (lambda x: (x, "label"), lambda params: 0.0),
    "key": (lambda x: jax.random.key(0), lambda params: 0.0),
    "ambiguous": (lambda x: {"a.b": x, "a": {"b": x}}, lambda params: 0.0),
}


class Biased(Policy):
    """The first action's logit is the number in its params, plus `bias`."""

    form: str = js.static("array")
    bias: float = js.static(0.0)

    def __call__(self, params, memory, obs, mask):
        logit = FORMS[self.form][1](params) + self.bias
        return distrax.Categorical(logits=jnp.tile(jnp.array([1.0, 0.0]) * logit, (len(obs.vector), 1))), memory


class Unregistered(Biased):
    pass


class State(NamedTuple):
    weights: Any
    start: jax.Array


class Climb(js.Algorithm):
    """Its weight rises by 1 an update. Its agents' params hold that times `scale`, and their policy holds `bias`."""

    form: str = js.static("array")
    policy: str = js.static("biased")
    scale: float = js.leaf(1.0)
    bias: float = js.leaf(0.0)

    def init(self, key):
        return State(jnp.zeros(()), jnp.zeros(()))

    def warm_start(self, state, weights):
        return State(weights, self.scale * weights)

    def step(self, state):
        return state._replace(weights=state.weights + 1), {}

    def agents(self, state):
        kind = Unregistered if self.policy == "unregistered" else Biased
        policy = kind(form=self.form, bias=state.weights if self.policy == "changing" else jnp.abs(self.bias))
        agent = js.Agent(policy=policy, seats=(0, 1), params=FORMS[self.form][0](self.scale * state.weights))
        if self.policy != "mixed":
            return (agent,)
        other = NetworkPolicy(network=js.MLP(hidden=()), action_space=self.env.action_space)
        params = {"network": {"output": {"kernel": jnp.zeros((5, 2)), "bias": jnp.array([-state.weights, 0])}}}
        return agent.in_seats([0]), js.Agent(policy=other, seats=(1,), params=params)

    def diagnostics(self, state):
        return state._asdict()


# It may be imported both as a test helper and as a plug-in.
if "climb" not in js.Algorithm.registry.names():
    js.register("biased")(Biased)
    js.register("climb")(Climb)

CLIMB = ["algo=climb", "evaluation.evaluators=[]", "evaluation.episodes=8", "final_rounds=1", "updates=4", "seeds=2"]
