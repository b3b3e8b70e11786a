"""One learner in every seat, or in all but those of a fixed opponent."""

import copy
import dataclasses
import functools
import inspect
import typing
from collections.abc import Iterable
from typing import Any, ClassVar

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.core.built_in import LEARNERS
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import derived, leaf, static
from jaxmarl_social.learners.learner import Learner
from jaxmarl_social.learners.opponents import Opponent, Opponents, as_agent
from jaxmarl_social.learners.parts.lineup import Lineup, Seats
from jaxmarl_social.learners.parts.snapshots import Pool
from jaxmarl_social.learners.parts.unused import Unused
from jaxmarl_social.learners.seating import Seating


class SelfPlay(Seating):
    """A subclass names its `learner_type`, and has that learner's options as its own.

    Attributes:
        opponent: a scripted strategy's name, or an agent, that plays `opponent_seats` and does not learn.
        opponent_seats: by default, all but the first team.
    """

    learner_type: ClassVar[type[Learner]]

    opponent: Opponent | None = leaf(None)
    opponent_seats: tuple[int, ...] | None = static(None, at_least=0)
    worked_out: tuple[tuple[str, Any], ...] = derived()  # the learner's seats, and whatever else it has derived

    def validate(self) -> None:
        super().validate()
        self._resolve_rollout(self.learner_type.whole_episodes)
        taken = self._opponent_seats()
        seats = tuple(seat for seat in range(self.env.num_agents) if seat not in taken)
        learner = self._unseated(self.learner_type).seated(self.env, seats, self.num_envs, self.rollout_steps)
        self._resolve(**{name: getattr(learner, name) for name in learner.option_names()})
        with within("opponent"):
            self._resolve(opponent=as_agent(self.opponent, self.env, taken) if taken else None)
        self._set(worked_out=_worked_out(learner))
        self._set(lineup=self._line_up())

    @property
    def learner(self) -> Any:
        own = {name: getattr(self, name) for name in _handed_over(type(self))}  # type: ignore[arg-type]
        return self.learner_type._unchecked(**own, **dict(self.worked_out) | {"lineup": self.lineup}, env=self.env)

    def __getattr__(self, name: str) -> Any:
        """The rest of the learner's public attributes, such as a Q-learner's `values`."""
        if name.startswith("_") or not hasattr(self.learner_type, name) or not self.worked_out:
            raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")
        return getattr(self.learner, name)

    @property
    def holders(self) -> tuple[Learner, ...]:
        if (agent := self.opponent) is None:
            return (self.learner,)
        opponents = Opponents(members=(self._given()["opponent"],))._with(seats=agent.seats)  # type: ignore[attr-defined]
        opponents._resolve(members=(agent,))
        return self.learner, opponents

    @property
    def store_sizes(self) -> tuple[str, ...]:
        return self.learner.store_sizes

    def unused_options(self) -> Unused:
        return self.learner.unused_options()

    @classmethod
    def register_as(cls, name: str) -> None:
        """A subclass of a built-in algorithm can then also share a game by that name."""
        super().register_as(name)
        if _overrides(cls) and not _overrides_of_play(cls) and LEARNERS.is_free(name, _overriding_learner(cls)):
            LEARNERS.register(name, _overriding_learner(cls))

    def as_learner(self) -> Learner:
        """Its learner, without seats, and with whatever a subclass overrides in it."""
        algorithm: Any = type(self)
        if names := _overrides_of_play(algorithm):
            raise ConfigError(
                f"{algorithm.__name__} overrides {', '.join(names)}, which would be lost in a game that it shares. "
                "Write it as a js.Learner."
            )
        changes_only_defaults = _overrides(algorithm) <= {*_family(algorithm).option_names()}
        return self._unseated(self.learner_type if changes_only_defaults else _overriding_learner(algorithm))

    def _unseated(self, kind: type[Learner]) -> Learner:
        """A learner with its options as they were given."""
        given = self._given()
        return kind(**{name: given[name] for name in kind.option_names()})

    def _written(self, name: str) -> Any:
        return self._given()[name] if name == "opponent" else super()._written(name)

    def _opponent_seats(self) -> Seats:
        everyone, opponent = range(self.env.num_agents), self.opponent
        if opponent is None:
            if self.opponent_seats is not None:
                raise ConfigError("needs an opponent.", "opponent_seats")
            return ()
        rest = tuple(seat for seat in everyone if seat not in self.env.teams[0]) or tuple(everyone[1:])
        own = opponent.seats if isinstance(opponent, Agent) and len(opponent.seats) < len(everyone) else rest
        if not set() < set(seats := self.opponent_seats or own) < set(everyone):
            raise ConfigError(f"must be some, but not all, of {list(everyone)}; got {list(seats)}.", "opponent_seats")
        return seats


class PooledSelfPlay(SelfPlay):
    """Or against a `pool` of its own snapshots, which suits any game."""

    pool: Pool | None = static(None)

    @property
    def snapshots(self) -> Pool | None:
        return self.pool

    @property
    def store_sizes(self) -> tuple[str, ...]:
        return super().store_sizes + ("pool.size",) * bool(self.pool)

    def unused_options(self) -> Unused:
        unused = super().unused_options()
        if self.pool and not (self.env.symmetric and len(self.learner.sets) == 1):
            unused["pool.teams"] = "the learner plays each team in turn unless alike seats share weights"
        return unused

    def _line_up(self) -> Lineup:
        if not self.pool:
            return super()._line_up()
        with within("pool"):
            if self.opponent:
                raise ConfigError("cannot be combined with a fixed opponent.")
            if not self.learner_type.takes_pool:
                raise ConfigError(
                    f"snapshots would play some of the steps in its seats. If {self.learner_type.__name__} learns "
                    "only where `steps.current`, or off-policy, give it `takes_pool = True`."
                )
            self.pool.check_divides(self.num_envs)
            return self.pool.lineup(self.env, self.learner.sets)


def alone(kind: type[Learner]) -> type[SelfPlay]:
    """The algorithm that seats a user's learner."""
    return type(kind.__name__, (PooledSelfPlay,), _declarations(kind, kind.option_names()) | {"learner_type": kind})


@functools.cache
def _overriding_learner(algorithm: Any) -> type[Learner]:
    """The learner of a user's subclass of an algorithm, with its added options and its overrides."""
    kind, family = algorithm.learner_type, _family(algorithm)
    seating = {*family.option_names()} - {*kind.option_names()}
    options = [name for name in algorithm.option_names() if name not in seating]

    def as_algorithm(learner: Learner) -> Any:
        """The overrides are written for the algorithm, and may call `super()`."""
        values = {name: getattr(learner, name) for name in (*options, "env", "num_envs", "rollout_steps", "lineup")}
        return algorithm._unchecked(**dict.fromkeys(seating) | values, worked_out=_worked_out(learner))

    def forwarded(name: str) -> property:
        return property(lambda learner: getattr(as_algorithm(learner), name))

    overrides = {name: forwarded(name) for name in _overrides(algorithm) & _handed_over(algorithm) - {*options}}
    return type(algorithm.__name__, (kind,), _declarations(algorithm, options) | overrides)


def _declarations(source: Any, options: Iterable[str]) -> dict[str, Any]:
    """The body of a class that declares these options as `source` does."""
    hints = typing.get_type_hints(source)
    fields = {name: copy.copy(source.__dataclass_fields__[name]) for name in options}
    return fields | {"__annotations__": {name: hints[name] for name in fields}, "__module__": source.__module__}


def _worked_out(learner: Learner) -> tuple[tuple[str, Any], ...]:
    facts = (field.name for field in dataclasses.fields(learner) if field.metadata.get("static") and not field.init)
    return tuple((name, getattr(learner, name)) for name in facts)


def _family(algorithm: Any) -> Any:
    """The base that first names a learner, such as `OnPolicy`."""
    return [base for base in algorithm.__mro__ if "learner_type" in vars(base)][-1]


def _overrides(algorithm: Any) -> set[str]:
    """The public attributes and the options that a user's subclass declares."""
    subclasses = algorithm.__mro__[: algorithm.__mro__.index(_family(algorithm))]
    names = (name for subclass in subclasses for name in (*vars(subclass), *inspect.get_annotations(subclass)))
    return {name for name in names if not name.startswith("_")}


def _overrides_of_play(algorithm: Any) -> list[str]:
    """Those that only the algorithm uses, such as `step`, and that no learner can take along."""
    return sorted(_overrides(algorithm) & {*dir(Seating)} - {"validate", *algorithm.option_names()})


@functools.cache
def _handed_over(algorithm: Any) -> set[str]:
    """The learner's options, and those of its attributes that the algorithm overrides, such as `policy`."""
    shared = {*dir(algorithm)}.intersection(dir(algorithm.learner_type)).difference(dir(SelfPlay))
    return {*algorithm.learner_type.option_names(), *(name for name in shared if not name.startswith("_"))}
