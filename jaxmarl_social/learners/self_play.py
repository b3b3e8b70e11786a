"""One learner in every seat, against a fixed opponent, or against a pool of its own snapshots."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Self

from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.core.built_in import LEARNERS
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.option_set import Option, plain
from jaxmarl_social.core.options import Parsed, default_of, derived, leaf, static
from jaxmarl_social.learners.base import Algorithm, check_game
from jaxmarl_social.learners.learner import SEATING_OPTIONS, Learner
from jaxmarl_social.learners.opponents import FixedPlayer, Opponent, Opponents
from jaxmarl_social.learners.parts.lineup import Seats
from jaxmarl_social.learners.parts.snapshots import Pool
from jaxmarl_social.learners.parts.unused import Unused
from jaxmarl_social.learners.seating import Seating

# What only an algorithm decides. A learner that shares a game cannot take its overrides of these along.
_PLAY = ("agents", "diagnostics", "init", "saved_agents", "step", "steps_per_update", "warm_start")


class OneLearner(Seating):
    """An algorithm that seats one learner, and perhaps a fixed opponent.

    Attributes:
        opponent: A player that takes `opponent_seats` and does not learn. It is the name of a scripted strategy, a
            saved run or an agent. With None, the learner plays every seat.
        opponent_seats: The seats of the opponent. By default it takes all seats outside the first team.
    """

    opponent: Parsed[Opponent | None] = leaf(None)
    opponent_seats: Parsed[tuple[int, ...] | None] = static(None, at_least=0)

    @property
    def seated_learner(self) -> Learner:
        raise NotImplementedError

    @property
    def players(self) -> tuple[Learner, ...]:
        if not isinstance(self.opponent, FixedPlayer):
            return (self.seated_learner,)
        return self.seated_learner, Opponents(members=(self.opponent,)).bound_to(seats=self.opponent.seats)

    def _seats_and_opponent(self) -> tuple[Seats, FixedPlayer | None]:
        """The learner's seats, and the opponent in the others."""
        everyone = tuple(range(self.env.num_agents))
        if self.opponent is None:
            if self.opponent_seats is not None:
                raise ConfigError("needs an opponent to play these seats. Set opponent too.", "opponent_seats")
            return everyone, None
        entry = self.opponent.entry if isinstance(self.opponent, FixedPlayer) else self.opponent
        if self.opponent_seats:
            taken = self.opponent_seats
        elif isinstance(entry, Agent) and len(entry.seats) < len(everyone):
            taken = entry.seats
        else:
            taken = tuple(seat for seat in everyone if seat not in self.env.teams[0]) or everyone[1:]
        if not set() < set(taken) < set(everyone):
            raise ConfigError(
                f"must be some, but not all, of the seats {list(everyone)}; got {list(taken)}.", "opponent_seats"
            )
        with within("opponent"):
            return tuple(seat for seat in everyone if seat not in taken), FixedPlayer.seated(entry, self.env, taken)


class SelfPlay(OneLearner):
    """The algorithm that `algo=NAME` builds around a user's `Learner`. Its config also holds the learner's options.

    Attributes:
        pool: The options of a pool of the learner's past snapshots, which play against it. None keeps no pool.
        learner: The learner that is trained.
    """

    pool: Parsed[Pool | None] = static(None)
    learner: Parsed[Learner] = leaf()

    @classmethod
    def create(cls, **options: Any) -> Self:
        """`learner` is the class of the learner, which takes all the options that are not about the seating."""
        kind = options.pop("learner")
        cls.check_names(options, [*SEATING_OPTIONS, *kind.option_names()])
        seating = {name: options.pop(name) for name in SEATING_OPTIONS if name in options}
        return super().create(**seating, learner=kind.create(**options))

    def arguments(self) -> dict[str, Any]:
        return self.learner.arguments() | super().arguments() | {"learner": type(self.learner)}

    def declared_options(self) -> dict[str, Option]:
        seating = {name: option for name, option in super().declared_options().items() if name != "learner"}
        return self.learner.declared_options() | seating

    def to_config(self, without: Iterable[str] = ()) -> dict[str, Any]:
        options = {name: plain(option.value) for name, option in self.declared_options().items() if name not in without}
        return {"name": LEARNERS.name_of(type(self.learner))} | options

    def derive(self) -> dict[str, Any]:
        check_game(self.env)
        seats, opponent = self._seats_and_opponent()
        return {
            "learner": self.learner.seated(self.env, seats, self.num_envs, self.rollout_steps),
            "opponent": opponent,
        }

    @property
    def seated_learner(self) -> Learner:
        return self.learner

    @property
    def active_pool(self) -> Pool | None:
        return self.pool

    @property
    def store_sizes(self) -> tuple[str, ...]:
        return self.learner.store_sizes + self._pool_sizes()

    def unused_options(self) -> Unused:
        return self.learners_in_play[0].unused_options() | self._unused_pool_options()


class LearnerAlgorithm(OneLearner, Learner):
    """The base of the built-in learners. Given a game as `env`, one is also the algorithm that seats it alone.

    `init`, `agents`, `diagnostics` and `warm_start` are then the algorithm's, so a subclass implements the learner's
    under the names that `Seating` calls: `learner_init` and so on.
    """

    env: Any = leaf(None)
    is_alone: bool = derived(False)  # whether it is the algorithm, and not a learner that an algorithm seats

    def _complete(self) -> None:
        if self.env is None:
            return
        check_game(self.env)
        rollout_steps = self._rollout_steps(self.whole_episodes)
        seats, opponent = self._seats_and_opponent()
        self._take_seats(seats=seats, rollout_steps=rollout_steps, opponent=opponent)
        self._hold({"is_alone": True})
        self._hold({"lineup": self._line_up()})

    def declared_options(self) -> dict[str, Option]:
        """In another algorithm's seat it has no seating options, and without a game only those that were changed."""
        options = super().declared_options()
        if self.is_alone:
            return options
        for name in options.keys() & SEATING_OPTIONS:
            if self.env is not None or options[name].value == default_of(options[name].field):
                del options[name]
        return options

    def unseated(self) -> Self:
        users_classes = [cls for cls in type(self).__mro__ if not cls.__module__.startswith("jaxmarl_social.")]
        if overridden := [name for name in _PLAY if any(name in vars(cls) for cls in users_classes)]:
            raise ConfigError(
                f"{type(self).__name__} overrides {', '.join(overridden)}, which would be lost in a game that it "
                "shares. Write it as a js.Learner."
            )
        return self.create(**{name: x for name, x in self.arguments().items() if name not in SEATING_OPTIONS})

    @property
    def seated_learner(self) -> Learner:
        if not self.is_alone:
            raise ConfigError(f"{type(self).__name__} needs a game to train on its own.", "env")
        return self.bound_to(is_alone=False)

    @property
    def parameter_groups(self) -> tuple[Seats, ...]:
        return self.sets

    @property
    def store_sizes(self) -> tuple[str, ...]:
        return self._pool_sizes()

    def unused_options(self) -> Unused:
        return Learner.unused_options(self) | self._unused_pool_options()

    def warn_of_unused(self, typed: Collection[str]) -> None:
        """Without a game, the algorithm that comes to seat it warns."""
        if self.is_alone:
            super().warn_of_unused(typed)

    def learner_init(self, key: Array) -> Any:
        raise NotImplementedError

    def learner_agents(self, state: Any) -> tuple[Agent, ...]:
        return (self.agent(state),)

    def learner_diagnostics(self, state: Any) -> Mapping[str, Any]:
        return {}

    def learner_warm_start(self, state: Any, weights: Any) -> Any:
        return state._replace(weights=weights)


def without_pool(algorithm: Algorithm) -> Algorithm:
    """For a game that it shares, where the other learner is its opponent."""
    return algorithm.replace(pool=None) if isinstance(algorithm, Seating) and algorithm.active_pool else algorithm
