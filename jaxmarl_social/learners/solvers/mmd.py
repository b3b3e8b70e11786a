"""Tabular magnetic mirror descent (Sokota et al. 2023)."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.tabular import NEVER
from jaxmarl_social.agents.trees import SequenceForm, check_tree
from jaxmarl_social.core.metrics import Metrics, rate
from jaxmarl_social.core.options import derived, leaf, static
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.learners.parts.lineup import Seats
from jaxmarl_social.learners.parts.unused import Unused, equal


class MMDState(NamedTuple):
    weights: Array  # log-probabilities, [information states, choices]
    magnet: Array
    updates: Array


class TabularMMD(Algorithm):
    """Tabular magnetic mirror descent (Sokota et al. 2023), for `kuhn` and `leduc`. It draws no random numbers.

    With Q the exact action values of each information state, both seats update at once:

        pi' ~ (pi magnet^(alpha eta) exp(eta Q))^(1 / (1 + alpha eta))        magnet' ~ magnet^(1 - tau) pi'^tau

    Attributes:
        temperature: The strength of the pull towards the magnet, alpha.
        lr: The step size, eta.
        magnet_rate: How fast the magnet follows the policy, tau. With 0, the magnet stays uniform.
        decays: Whether alpha and eta are divided by the square root of the update's number.
    """

    num_envs: int = derived(1)
    rollout_steps: int = derived(1)
    temperature: float = leaf(1.0, at_least=0, tune=True)
    lr: float = leaf(0.1, at_least=0, tune=True)
    magnet_rate: float = leaf(0.05, at_least=0, at_most=1)
    decays: bool = static(False)

    def validate(self) -> None:
        check_tree(self.env, "tabular magnetic mirror descent")

    def unused_options(self) -> Unused:
        return {"magnet_rate": "the temperature is 0"} if equal(self.temperature, 0) else {}

    @property
    def steps_per_update(self) -> int:
        return 1

    @property
    def parameter_groups(self) -> tuple[Seats, ...]:
        """An information state belongs to one seat, so the seats have different rows of the table."""
        return (0,), (1,)

    def init(self, key: Array) -> MMDState:
        uniform = self._normalised(0.0)
        return MMDState(uniform, uniform, jnp.int32(0))

    def step(self, state: MMDState) -> tuple[MMDState, Metrics]:
        form, (old, magnet, updates) = SequenceForm(self.env), state
        reach, scale = form.reach(probabilities := jnp.exp(old)), (updates + 1.0) ** -0.5 if self.decays else 1.0
        values = form.values(reach, probabilities)
        reach_probs = form.by_action(form.values(reach, probabilities, jnp.ones((1, 2), jnp.float32) / form.deals))
        q = form.by_action(values) / jnp.where(reach_probs > 0, reach_probs, 1)
        alpha, eta = scale * self.temperature, scale * self.lr
        new = self._normalised((old + alpha * eta * magnet + eta * q) / (1 + alpha * eta))
        magnet = self._normalised(magnet + self.magnet_rate * (new - magnet))
        return MMDState(new, magnet, updates + 1), {"return": rate(values[:2])}

    def agents(self, state: MMDState) -> tuple[Agent, ...]:
        return (SequenceForm(self.env).agent(state.weights),)

    def _normalised(self, logits: Array | float) -> Array:
        return jax.nn.log_softmax(jnp.where(SequenceForm(self.env).legal, jnp.asarray(logits, jnp.float32), NEVER))
