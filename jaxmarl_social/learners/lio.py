"""Learning to Incentivize Others (Yang et al. 2020, arXiv 2006.06051)."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.mlp import MLP
from jaxmarl_social.agents.networks import Network
from jaxmarl_social.agents.payments import PayingPolicy
from jaxmarl_social.core.arrays import joined_axes, split_axis, take_seats
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics, numbered, rate
from jaxmarl_social.core.options import Parsed, leaf, static
from jaxmarl_social.core.xla.backend import each
from jaxmarl_social.learners.advantages import backward_sums
from jaxmarl_social.learners.on_policy.learner import OnPolicy
from jaxmarl_social.learners.on_policy.update import ActorCritic
from jaxmarl_social.learners.parts.lineup import Seats
from jaxmarl_social.learners.parts.optimiser import ADAM
from jaxmarl_social.learners.parts.outlook import Outlook
from jaxmarl_social.learners.parts.rollout import Steps
from jaxmarl_social.learners.parts.unused import Unused


class PayerStep(NamedTuple):
    """The gradients of a payer's two losses, or their optimisers."""

    benefit: Any  # of minus its return after the others' updates
    cost: Any  # of the discounted sum of its payments


class LIOState(NamedTuple):
    weights: tuple[ActorCritic, ...]  # for each parameter group; an actor holds its payer's parameters under "payer"
    on_policy: Any  # the `OnPolicyState`, without its weights
    optimisers: tuple[PayerStep, ...]


class LIO(OnPolicy):
    """An `OnPolicy` learner that also pays the others, and learns what to pay through the updates that this causes.

    Its policy learns from the game's reward plus what it is paid. Its payer is a second network, which reads a seat's
    observation and the others' actions. After every learner has updated, the new policies play a second rollout, and
    the payer of seat i climbs

        sum_t G_i(t) sum_{j != i} log pi_j'(a_j(t))

    where G_i is i's return in that rollout without payments, and pi_j' depends on the payments through j's update.
    A second optimiser descends the discounted sum of its payments. Paying never lowers its policy's reward.

    Attributes:
        payer_network: The network of the payments, which cannot have memory.
        max_payment: The most that a seat can pay one other seat in a step. It must exceed what the recipient gives up
            by doing as the payer wishes.
        payer_lr: Adam's step size for the payer's return.
        cost_lr: Adam's step size for the payments' cost. With 0, paying is free.
    """

    takes_pool = False

    payer_network: Parsed[Network] = static(MLP(hidden=(64, 16)))
    max_payment: float = leaf(2.0, above=0)
    payer_lr: float = leaf(1e-2, at_least=0, tune=True)
    cost_lr: float = leaf(1e-4, at_least=0)

    def validate(self) -> None:
        if self.env.num_agents < 2:
            raise ConfigError("LIO pays other seats, so it needs a game with at least 2.")
        if self.pool:
            raise ConfigError("snapshots do not learn, so LIO could not learn what to pay them.", "pool")
        if self.payer_network.has_memory:
            raise ConfigError("must have no memory, as a payment depends on one step alone.", "payer_network")
        super().validate()

    @property
    def policy(self) -> PayingPolicy:
        return PayingPolicy(
            network=self.network,
            action_space=self.env.action_space,
            payer_network=self.payer_network,
            recipients=self.env.num_agents - 1,
        )

    @property
    def imagined_rollouts(self) -> int:  # type: ignore[override]
        """The second rollout is played only if payments can teach another seat."""
        return int(len(self.seats) > 1 or any(x.shapeable and x.seats != self.seats for x in self.lineup))

    def unused_options(self) -> Unused:
        unused = super().unused_options()
        if not self.imagined_rollouts:
            unused["payer_lr"] = "no other seat learns by a policy gradient"
        return unused

    def learner_init(self, key: Array) -> LIOState:  # type: ignore[override]
        state = super().learner_init(key)
        optimisers = (ADAM.init(group.actor["payer"]) for group in state.weights)
        return LIOState(state.weights, state._replace(weights=()), tuple(PayerStep(x, x) for x in optimisers))

    def learner_warm_start(self, state: LIOState, weights: tuple[ActorCritic, ...]) -> LIOState:  # type: ignore[override]
        started = super().learner_warm_start(state.on_policy, weights)
        return state._replace(weights=weights, on_policy=started._replace(weights=()))

    def learner_agents(self, state: LIOState) -> tuple[Agent, ...]:  # type: ignore[override]
        limit = {"max_payment": jnp.asarray(self.max_payment, jnp.float32)}
        return tuple(agent.replace(params=agent.params | limit) for agent in super().learner_agents(state))  # type: ignore[arg-type]

    def update(self, state: LIOState, steps: Steps, key: Array) -> tuple[LIOState, Metrics]:  # type: ignore[override]
        updated, metrics = super().update(state.on_policy._replace(weights=state.weights), steps, key)
        # The policy's optimiser may have decayed the payers' weights.
        weights = tuple(map(_with_payer, updated.weights, (group.actor["payer"] for group in state.weights)))
        return state._replace(weights=weights, on_policy=updated._replace(weights=())), metrics

    def update_payments(self, state: LIOState, steps: Steps, outlook: Outlook, key: Array) -> tuple[LIOState, Metrics]:
        weights, optimisers, metrics = [], [], []
        groups = zip(self.sets, state.weights, state.optimisers, self.gradients(steps, outlook, key), strict=True)
        for seats, group, optimiser, grads in groups:
            payer, benefit = ADAM.step(group.actor["payer"], grads.benefit, optimiser.benefit, self.payer_lr)
            payer, cost = ADAM.step(payer, grads.cost, optimiser.cost, self.cost_lr)
            weights.append(_with_payer(group, payer))
            optimisers.append(PayerStep(benefit, cost))
            metrics.append({"paid_reward": rate(take_seats(steps.payments, seats, axis=2).sum(3).mean())})
        return state._replace(weights=tuple(weights), optimisers=tuple(optimisers)), numbered(metrics)

    def gradients(self, steps: Steps, outlook: Outlook, key: Array) -> list[PayerStep]:
        """Those of each parameter group's payer."""
        gains = self._gains(steps, outlook, key)
        owners = [block.owner for block in self.lineup]
        return [
            self._payer_gradients(owners.index(seats), steps, take_seats(gain, seats, axis=2))
            for seats, gain in zip(self.sets, gains, strict=True)
        ]

    def _gains(self, steps: Steps, outlook: Outlook, key: Array) -> Array:
        """`[groups, time, games, payer, recipient]`: the derivative of each group's return by every payment."""
        if not self.imagined_rollouts:
            return jnp.zeros((len(self.sets), *steps.payments.shape), jnp.float32)
        later = outlook.play(key)
        _, pull_back = jax.vjp(lambda payments: outlook.log_probs(payments, later), steps.payments)
        returns = _centred_returns(later, self.gamma)
        return each(pull_back, jnp.stack([_credit(returns, seats) for seats in self.sets]))[0]

    def _payer_gradients(self, position: int, steps: Steps, gain: Array) -> PayerStep:
        """For the player at `position` of the rollout, whose payments are each worth `gain` to it."""
        agent = steps.players[position]
        played = joined_axes((steps.memories[position], steps.before, steps.move.action))

        def payments(payer: Any) -> Array:
            return split_axis(agent.replace(params=agent.params | {"payer": payer}).payments(*played), steps.t.shape)

        _, pull_back = jax.vjp(payments, agent.params["payer"])
        discounts = jnp.broadcast_to((jnp.float32(self.gamma) ** steps.t)[..., None, None], gain.shape)
        return PayerStep(*pull_back(-gain), *pull_back(discounts / steps.t.size))

    def _annealed(self) -> dict[str, Any]:
        if not self.anneal:
            return {}
        return {"payer_lr": self.anneal.lr, "cost_lr": self.anneal.lr} | super()._annealed()


def _with_payer(weights: ActorCritic, payer: Any) -> ActorCritic:
    return weights._replace(actor=weights.actor | {"payer": payer})


def _centred_returns(steps: Steps, gamma: Any) -> Array:
    """`[time, games, seats]`: the discounted returns without payments, less the mean of the other games' returns."""
    reward = steps.after.reward - steps.payments.sum(2)
    returns = backward_sums(reward, (jnp.float32(gamma) * ~steps.after.done)[..., None], jnp.zeros_like(reward[0]))
    return returns - (returns.sum(1, keepdims=True) - returns) / max(returns.shape[1] - 1, 1)


def _credit(returns: Array, payers: Seats) -> Array:
    """The weight of each seat's log-probability in the objective of `payers`: their returns, without its own."""
    of_payers = jnp.where(np.isin(np.arange(returns.shape[2]), payers)[None, None], returns, 0.0)
    return (of_payers.sum(2, keepdims=True) - of_payers) / returns.shape[1]
