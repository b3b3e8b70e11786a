"""How PSRO finds a seat's response to the other's mixture."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Agent, Policy
from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.agents.tabular import NEVER
from jaxmarl_social.agents.trees import SequenceForm
from jaxmarl_social.core.options import static
from jaxmarl_social.learners.learner import Learner
from jaxmarl_social.learners.meta.trial import Trial
from jaxmarl_social.learners.parts.rollout import Steps


def exact_response(form: SequenceForm, reach: Array, seat: int) -> Agent:
    """To the other seat's sequences of `reach`."""
    best = form.by_action(form.values(reach), -jnp.inf).argmax(-1)
    return form.agent(jnp.where(jax.nn.one_hot(best, form.legal.shape[1], dtype=bool), jnp.float32(0), NEVER), (seat,))


def learned_response(trial: Trial, other: Agent, key: Array, updates: int) -> Agent:
    """What the learner of a trial makes of `other`, which takes the place of its `Held`."""
    (held,) = other.seats
    trial = trial.bound_to(
        learners=tuple(x.bound_to(policy=other.policy) if isinstance(x, Held) else x for x in trial.learners)
    )
    state = jax.lax.fori_loop(
        0, updates, lambda _, state: trial.episode(state)[0], trial.init(key, {held: other.params})
    )
    return trial.agents(state)[1 - held]


class HeldState(NamedTuple):
    weights: Any


class Held(Learner):
    """A fixed player whose params, unlike those of `Opponents`, are known only inside the compiled program.

    Until it has a `policy` it plays at random, so that its trial can be traced.
    """

    imagined_rollouts = 0

    policy: Policy | None = static(None)

    def init(self, key: Array) -> HeldState:
        return HeldState(None)

    def agent(self, state: HeldState) -> Agent:
        if self.policy is None:
            return scripted_agent(self.env, "random", self.seats)
        return Agent(policy=self.policy, seats=self.seats, params=state.weights)

    def update(self, state: HeldState, steps: Steps, key: Array) -> tuple[HeldState, dict]:
        return state, {}
