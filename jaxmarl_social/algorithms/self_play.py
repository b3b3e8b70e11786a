"""One learner in every seat, or in all but those of a fixed opponent."""

import copy
import dataclasses
import functools
import typing
from typing import Any, ClassVar

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.algorithms.learner import Learner
from jaxmarl_social.algorithms.opponents import Opponent, Opponents, as_agent
from jaxmarl_social.algorithms.parts.lineup import Lineup, Seats
from jaxmarl_social.algorithms.parts.snapshots import Pool
from jaxmarl_social.algorithms.seating import Seating
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import derived, leaf, static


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
        learner = self._unseated().seated(self.env, seats, self.num_envs, self.rollout_steps)
        self._resolve(**{name: getattr(learner, name) for name in learner.option_names()})
        with within("opponent"):
            self._resolve(opponent=as_agent(self.opponent, self.env, taken) if taken else None)
        facts = (field.name for field in dataclasses.fields(learner) if field.metadata.get("static") and not field.init)
        self._set(worked_out=tuple((name, getattr(learner, name)) for name in facts))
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

    def _unseated(self) -> Learner:
        """Its learner, with the options as they were given."""
        given = self._given()
        return self.learner_type(**{name: given[name] for name in self.learner_type.option_names()})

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
    fields, hints = {field.name: copy.copy(field) for field in kind._options()}, typing.get_type_hints(kind)
    annotations = {name: hints[name] for name in fields}
    described = {"__annotations__": annotations, "__module__": kind.__module__, "learner_type": kind}
    return type(kind.__name__, (PooledSelfPlay,), fields | described)


@functools.cache
def _handed_over(algorithm: Any) -> set[str]:
    """The learner's options, and those of its attributes that the algorithm overrides, such as `policy`."""
    shared = {*dir(algorithm)}.intersection(dir(algorithm.learner_type)).difference(dir(SelfPlay))
    return {*algorithm.learner_type.option_names(), *(name for name in shared if not name.startswith("_"))}
