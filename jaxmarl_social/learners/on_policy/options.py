"""The options of the on-policy learner."""

from typing import Literal

from jaxmarl_social.core.component import Component
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.learners.advantages import GAE, Advantage
from jaxmarl_social.learners.learner import PolicyOptions
from jaxmarl_social.learners.on_policy.critic import Critic
from jaxmarl_social.learners.on_policy.loss_terms import LossTerm
from jaxmarl_social.learners.parts.anneal import Anneal
from jaxmarl_social.learners.parts.inheriting import Inheriting
from jaxmarl_social.learners.parts.optimiser import ADAM, Optimizer


class OnPolicyAnneal(Anneal):
    """`lr` is for both step sizes, and `beta` for a shaping advantage's weight, unless `advantage.beta` names it."""

    entropy: float = leaf(1.0, at_least=0)
    beta: float = leaf(1.0, at_least=0)


class Rival(Component):
    """What differs for every set of weights but the first. Anything left out is as for the first."""

    advantage: Advantage | None = leaf(None)
    lr: float | None = leaf(None, at_least=0)
    critic_lr: float | None = leaf(None, at_least=0)
    entropy: float | None = leaf(None, at_least=0)
    clip: float | None = leaf(None, above=0)
    random_actions: float | None = leaf(None, at_least=0, at_most=1)


class OnPolicyOptions(Inheriting, PolicyOptions):
    """
    Attributes:
        clip: PPO's range for the probability ratio. None gives the plain policy gradient.
        entropy: the weight of the entropy bonus.
        overshoot: the weight of a penalty on a Gaussian's mean beyond the action's range, where the game's clipping
            would leave it no gradient to return by.
        random_actions: the chance of a uniformly random action while training, so that states which the policy avoids
            are still taught. A discrete one is trained on like any other, with no importance weight.
        reward_scale: multiplies the rewards that are learned from, never those that are reported.
        normalise_rewards: first divide them by a running estimate of the spread of each seat's returns.
        weights: one set for all seats ("shared"), for each "team", or for each seat ("separate"). "auto" is
            "shared" if the game is `symmetric` and there is no `rival`. Otherwise it is "team" if the game says that
            teammates are interchangeable or the network passes messages, and else "separate".
    """

    _inheriting = ("critic.network", "rival.advantage")

    critic: Critic = leaf(Critic())
    advantage: Advantage = leaf(GAE())
    loss_terms: tuple[LossTerm, ...] = leaf(())
    optimizer: Optimizer = leaf(ADAM)
    gamma: float = leaf(0.96, at_least=0, at_most=1)
    gae_lambda: float = leaf(0.95, at_least=0, at_most=1)
    lr: float = leaf(1e-3, at_least=0, tune=True)
    critic_lr: float = leaf(3e-3, at_least=0)
    entropy: float = leaf(0.01, at_least=0, tune=True)
    overshoot: float = leaf(0.01, at_least=0)
    clip: float | None = leaf(0.2, above=0)
    max_grad_norm: float | None = leaf(10.0, above=0)
    epochs: int = static(2, at_least=1, at_most=10**4)
    minibatches: int = static(2, at_least=1, at_most=10**6)
    anneal: OnPolicyAnneal | None = leaf(None)
    random_actions: float | None = leaf(None, at_least=0, at_most=1)
    reward_scale: float = leaf(1.0, above=0)
    normalise_rewards: bool = static(False)
    weights: Literal["auto", "shared", "team", "separate"] = static("auto")
    rival: Rival | None = leaf(None)

    def _inherited(self, key: str) -> Component:
        return self.advantage if key == "rival.advantage" else self.critic.default_network(self.network)
