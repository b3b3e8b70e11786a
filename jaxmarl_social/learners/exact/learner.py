"""The learner that follows a rule on the closed form of its game."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import take_seats
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics, prefixed, rate, with_seats
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.learners.exact.games import ClosedForm, OneShot, check_readable, closed_form
from jaxmarl_social.learners.exact.rules import LOLA, Rule
from jaxmarl_social.learners.learner import Learner, LearnerOptions
from jaxmarl_social.learners.parts.lineup import Seats
from jaxmarl_social.learners.parts.rollout import Steps
from jaxmarl_social.learners.parts.unused import Unused
from jaxmarl_social.learners.seating import State
from jaxmarl_social.learners.self_play import SelfPlay


class ExactState(NamedTuple):
    weights: Array  # [its seats, size]
    fitted: Any  # the rule's


class ExactOptions(LearnerOptions):
    """
    Attributes:
        lr: of plain gradient ascent on the unscaled return.
        gamma: the discount of a matrix game, which is played for ever. 0 makes it one-shot.
        spread: the deviation of the first weights. By default 1 for logits, and else 0.1.
    """

    rule: Rule = leaf(LOLA())
    lr: float = leaf(1.0, at_least=0, tune=True)
    gamma: float = leaf(0.96, at_least=0, below=1)
    spread: float | None = leaf(None, at_least=0)


class ExactLearner(ExactOptions, Learner):
    """It ignores the steps that were played, and reads the others' policies. Each of its seats has its own weights."""

    shapeable = True
    imagined_rollouts = 0

    def validate(self) -> None:
        game = self.game
        self._resolve(spread=game.spread if self.spread is None else self.spread)
        if self.reward_transforms:
            raise ConfigError("would not reach the closed form. Change the game's payoffs.", "reward_transforms")

    @property
    def game(self) -> ClosedForm:
        return closed_form(self.env, self.gamma)

    @property
    def sets(self) -> tuple[Seats, ...]:
        return tuple((seat,) for seat in self.seats)

    def unused_options(self) -> Unused:
        unused = super().unused_options()
        if isinstance(self.game, OneShot):
            unused["gamma"] = "this game is valued by one step"
        return unused

    def init(self, key: Array) -> ExactState:
        weights_key, rule_key = random.split(key)
        with jax.default_matmul_precision("float32"):
            fitted = self.rule.init(rule_key, self.game)
        assert self.spread is not None
        return ExactState(self.spread * random.normal(weights_key, (len(self.seats), self.game.size)), fitted)

    def agents(self, state: ExactState) -> tuple[Agent, ...]:
        return tuple(map(self.game.agent, state.weights, self.seats))

    def update(self, state: ExactState, steps: Steps, key: Array) -> tuple[ExactState, Metrics]:
        weights = self.game.weights_of(steps.players)
        with jax.default_matmul_precision("float32"):
            moves = self.rule(self.game, weights, self.lr, state.fitted) - weights
        return state._replace(weights=state.weights + take_seats(moves, self.seats)), {}

    def _check_opponents(self, agents: Sequence[Agent]) -> None:
        check_readable(agents)


class Exact(ExactOptions, SelfPlay):
    """One rule in every seat, or against a fixed opponent. The one game that it plays is only for `train/reward`."""

    learner_type = ExactLearner

    num_envs: int = static(1, at_least=1, below=2**31)

    def diagnostics(self, state: State) -> Metrics:
        return prefixed("exact", with_seats({"reward": rate(self.learner.game.rewards(self.agents(state)))}))
