"""Different learners and opponents in one game."""

import warnings
from typing import Any

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.core.built_in import LEARNERS
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.machines import is_machine, strategy_names
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.learners.learner import Learner
from jaxmarl_social.learners.opponents import Opponents
from jaxmarl_social.learners.parts.lineup import Seats, check_count
from jaxmarl_social.learners.parts.unused import Unused
from jaxmarl_social.learners.seating import Seating
from jaxmarl_social.learners.self_play import SelfPlay


class Mixed(Seating):
    """Every learner learns from the same rollout.

    Attributes:
        learners: one for each team, or for each seat, or one for all. An entry may also be `Opponents`, an agent, the
            name of a strategy, or an algorithm such as `OnPolicy`, whose learner is then taken.
        seats: those of each entry, to divide them in another way.
        rollout_steps: by default 16, or the horizon if a learner needs whole episodes.
    """

    rollout_steps: int | None = static(None, at_least=1, below=2**31)  # type: ignore[assignment]
    learners: tuple[Learner, ...] = leaf()
    seats: tuple[tuple[int, ...], ...] | None = static(None, at_least=0)

    def __post_init__(self) -> None:
        entries = self.learners if isinstance(self.learners, list | tuple) else ()
        if entries:
            self._set(learners=[as_learner(entry, self.env, "learners") for entry in entries])
        super().__post_init__()
        for entry in entries:
            warn_of_sizes(entry, self)

    def validate(self) -> None:
        super().validate()
        self._resolve_rollout(self._restarts)
        check_count(len(self.learners), "learners", "learners")
        seated = []
        for index, (learner, seats) in enumerate(zip(self.learners, self._divided(), strict=True)):
            with within(self._key_of(index)):
                seated.append(learner.seated(self.env, seats, self.num_envs, self.rollout_steps))  # type: ignore[arg-type]
        self._resolve(learners=tuple(seated))
        if not self._learners:
            raise ConfigError("needs a learner. To play fixed agents, use a tournament.", "learners")
        if len({own.past for own in self.opponents} - {None}) > 1:
            raise ConfigError("snapshots come from one store, so every `past` must have the same options.", "learners")
        self._set(lineup=self._line_up())

    @property
    def holders(self) -> tuple[Learner, ...]:
        return self.learners

    @property
    def store_sizes(self) -> tuple[str, ...]:
        return tuple(f"learners.{i}.{name}" for i, own in enumerate(self.learners) for name in own.store_sizes)

    def unused_options(self) -> Unused:
        return {
            f"{self._key_of(index)}.{key}": reason
            for index, learner in enumerate(self.learners)
            for key, reason in learner._with(lineup=self.lineup).unused_options().items()
        }

    def _key_of(self, index: int) -> str:
        return f"learners.{index}"

    def _divided(self) -> tuple[Seats, ...]:
        everyone, count = tuple(range(self.env.num_agents)), len(self.learners)
        if self.seats is not None:
            if len(self.seats) != count or not all(self.seats) or tuple(sorted(sum(self.seats, ()))) != everyone:
                raise ConfigError(f"must divide {list(everyone)} among the {count} learners.", "seats")
            return tuple(tuple(sorted(own)) for own in self.seats)
        for division in (self.env.teams, tuple((seat,) for seat in everyone), (everyone,)):
            if len(division) == count:
                return tuple(map(tuple, division))
        problem = f"lists {count}, but the game has {len(self.env.teams)} teams and {len(everyone)} seats."
        raise ConfigError(f"{problem} Give one for each, or say which seats each holds in `seats`.", "learners")


def warn_of_sizes(entry: Any, host: Algorithm) -> None:
    """An algorithm that gives its learner to `host` plays no rollout of its own."""
    for name in ("num_envs", "rollout_steps"):
        if isinstance(entry, Algorithm) and name in entry._typed and getattr(entry, name) != getattr(host, name):
            reason = f"{type(host).__name__} plays the rollout, with its own {name}={getattr(host, name)}"
            warnings.warn(f"the {name} of {type(entry).__name__} does nothing, as {reason}.", stacklevel=2)


def as_learner(entry: Any, env: Any, key: str) -> Any:
    """An algorithm's learner, or `Opponents` for an agent or a strategy. Anything else stays, to be checked."""
    if isinstance(entry, SelfPlay) and len(entry.holders) == 1 and not entry.snapshots:
        with within(key):
            return entry.as_learner()
    if isinstance(entry, Algorithm):
        raise ConfigError(f"this {type(entry).__name__} decides who plays, so it cannot share a game.", key)
    is_strategy = (
        isinstance(entry, str) and isinstance(env, Env) and entry in set(strategy_names(env)) - {*LEARNERS.names()}
    )
    return Opponents(members=(entry,)) if is_strategy or is_machine(entry) or isinstance(entry, Agent) else entry
