"""What the on-policy learner keeps from one update to the next."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from jaxmarl_social.learners.on_policy.loss_terms import LossTerm
from jaxmarl_social.learners.on_policy.update import ActorCritic


class GroupState(NamedTuple):
    """What one parameter group needs beside its weights."""

    optimisers: ActorCritic
    target_critic: Any
    advantage_carry: Any


class OnPolicyState(NamedTuple):
    weights: tuple[ActorCritic, ...]  # one for each of its parameter groups
    sets: tuple[GroupState, ...]  # one for each of `valued_groups`
    critic_memory: Any  # [games, seats, ...]
    others_critic: Any  # values the seats that others hold; None if it holds them all

    @property
    def valued_weights(self) -> tuple[ActorCritic, ...]:
        """One for each of `valued_groups`."""
        return self.weights if self.others_critic is None else (*self.weights, ActorCritic(None, self.others_critic))

    def with_valued_weights(self, weights: Sequence[ActorCritic]) -> "OnPolicyState":
        if weights[-1].actor is None:
            return self._replace(weights=tuple(weights[:-1]), others_critic=weights[-1].critic)
        return self._replace(weights=tuple(weights))


def without_terms(actor: dict[str, Any]) -> dict[str, Any]:
    """The policy's parameters alone, without those of the loss terms."""
    return {name: x for name, x in actor.items() if name != "terms"}


def with_followed_terms(weights: ActorCritic, loss_terms: Sequence[LossTerm]) -> ActorCritic:
    """The weights after each loss term has updated its parameters from the policy's."""
    if not (weights.actor and loss_terms):
        return weights
    policy = without_terms(weights.actor)
    term_params = tuple(term.follow(x, policy) for term, x in zip(loss_terms, weights.actor["terms"], strict=True))
    return weights._replace(actor=policy | {"terms": term_params})
