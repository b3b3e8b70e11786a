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
from jaxmarl_social.core.options import Parsed, leaf, static
from jaxmarl_social.learners.exact.games import ClosedForm, OneShot, check_readable, closed_form
from jaxmarl_social.learners.exact.rules import ExactLOLA, Rule
from jaxmarl_social.learners.parts.lineup import Seats
from jaxmarl_social.learners.parts.rollout import Steps
from jaxmarl_social.learners.parts.unused import Unused
from jaxmarl_social.learners.seating import State
from jaxmarl_social.learners.self_play import LearnerAlgorithm


class ExactState(NamedTuple):
    weights: Array  # [its seats, size]
    fitted: Any  # the rule's


class Exact(LearnerAlgorithm):
    """A learner that differentiates the closed form of its game, and moves its weights by a `rule`.

    It plays a matrix game of two seats, `tandem` or `cournot`, without wrappers, and each seat has separate weights. It
    samples nothing: the steps that are played serve only for `train/reward`. It can share a game with any player that
    has no memory. It reads that player's policy as weights of its own kind, and expects naive steps in them, whatever
    the player really does.

    Attributes:
        rule: How the weights move: "naive", "lookahead", "lola_2018", "lola", "sos", "pola", "cola" or a `Rule` of your
            own.
        lr: The step size of plain gradient ascent on the return, which is not scaled by `1 - gamma`.
        gamma: The discount of a matrix game, which is valued as if it were played for ever. With 0, the game is played
            once.
        spread: The standard deviation of the initial weights. By default it is 1 for the logits of a matrix game, and
            0.1 in the other games.
    """

    shapeable = True
    imagined_rollouts = 0

    num_envs: int = static(1, at_least=1, below=2**31)
    rule: Parsed[Rule] = leaf(ExactLOLA())
    lr: float = leaf(1.0, at_least=0, tune=True)
    gamma: float = leaf(0.96, at_least=0, below=1)
    spread: float | None = leaf(None, at_least=0)

    def derive(self) -> dict[str, Any]:
        game = self.game
        return super().derive() | {"spread": game.initial_std if self.spread is None else self.spread}

    def validate(self) -> None:
        if self.reward_transforms:
            raise ConfigError(
                "an exact learner reads the game's closed form, which a transform cannot change. "
                "Change the game's payoffs instead.",
                "reward_transforms",
            )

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

    def learner_init(self, key: Array) -> ExactState:
        weights_key, rule_key = random.split(key)
        with jax.default_matmul_precision("float32"):
            fitted = self.rule.init(rule_key, self.game)
        assert self.spread is not None
        return ExactState(self.spread * random.normal(weights_key, (len(self.seats), self.game.size)), fitted)

    def regrouped(self, weights: Array, groups: Sequence[int]) -> Array:
        return take_seats(weights, groups)

    def learner_agents(self, state: ExactState) -> tuple[Agent, ...]:
        return tuple(map(self.game.agent, state.weights, self.seats))

    def update(self, state: ExactState, steps: Steps, key: Array) -> tuple[ExactState, Metrics]:
        if steps.payments is not None:
            raise ConfigError("an exact learner reads the game's payoffs alone, so it cannot play with one who pays.")
        weights = self.game.weights_of(steps.players)
        with jax.default_matmul_precision("float32"):
            moves = self.rule(self.game, weights, self.lr, state.fitted) - weights
        return state._replace(weights=state.weights + take_seats(moves, self.seats)), {}

    def _check_opponents(self, agents: Sequence[Agent]) -> None:
        check_readable(agents)

    def diagnostics(self, state: State) -> Metrics:
        """Alone, it also reports what each seat earns in the closed form."""
        return prefixed("exact", with_seats({"reward": rate(self.game.rewards(self.agents(state)))}))
