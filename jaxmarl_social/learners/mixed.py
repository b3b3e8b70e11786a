"""Different learners and opponents in one game."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.core.built_in import LEARNERS
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import Parsed, leaf, static
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.machines import is_machine, strategy_names
from jaxmarl_social.learners.base import Algorithm, check_game
from jaxmarl_social.learners.learner import Learner, refuse_seating_options
from jaxmarl_social.learners.methods import game_name, learner_config
from jaxmarl_social.learners.opponents import Opponents, names_a_run
from jaxmarl_social.learners.parts.lineup import Seats, check_count
from jaxmarl_social.learners.parts.snapshots import Pool
from jaxmarl_social.learners.parts.unused import Unused
from jaxmarl_social.learners.seating import Seating
from jaxmarl_social.learners.self_play import OneLearner


class Mixed(Seating):
    """Seats different learners and opponents in one game. Every learner learns from the same rollout.

    Attributes:
        learners: One entry for each team, one for each seat, or a single entry for all seats. An entry is a learner,
            the name of a method such as "aa", a mapping with such a name and options, `Opponents`, an agent, a saved
            run or the name of a strategy.
        seats: The seats of each entry, such as `[[0], [1, 2]]`, to divide them in another way.
        pool: The options of a pool of every learner's past snapshots, which stand in for it in some of the games. None
            keeps no pool.
        rollout_steps: The number of steps that each game is played for one update. By default it is 16, or the game's
            horizon if a learner needs whole episodes.
    """

    rollout_steps: int | None = static(None, at_least=1, below=2**31)  # type: ignore[assignment]
    learners: Parsed[tuple[Learner, ...]] = leaf()
    seats: Parsed[tuple[tuple[int, ...], ...] | None] = static(None, at_least=0)
    pool: Parsed[Pool | None] = static(None)

    def __post_init__(self) -> None:
        entries = self.learners
        super().__post_init__()
        for entry in entries:
            warn_of_sizes(entry, self)

    def prepare(self) -> dict[str, Any]:
        if not isinstance(self.learners, list | tuple):
            return {}
        learners = []
        for index, entry in enumerate(self.learners):
            learners.append(
                as_learner(entry, self.env, f"learners.{index}" if isinstance(entry, Mapping) else "learners")
            )
        return {"learners": learners}

    def derive(self) -> dict[str, Any]:
        facts, rollout_steps = super().derive(), self._rollout_steps(self._restarts)
        check_count(len(self.learners), "learners", "learners")
        seated = []
        for index, seats in enumerate(divided_seats(self.env, len(self.learners), self.seats)):
            with within(self._key_of(index)):
                seated.append(self.learners[index].seated(self.env, seats, self.num_envs, rollout_steps))
        return facts | {"learners": tuple(seated), "rollout_steps": rollout_steps}

    def validate(self) -> None:
        if not self.learners_in_play:
            raise ConfigError("needs a learner. To play fixed agents, use a tournament.", "learners")
        if len({opponents.past for opponents in self.opponents} - {None}) > 1:
            raise ConfigError("snapshots come from one store, so every `past` must have the same options.", "learners")

    @property
    def players(self) -> tuple[Learner, ...]:
        return self.learners

    @property
    def active_pool(self) -> Pool | None:
        return self.pool

    @property
    def store_sizes(self) -> tuple[str, ...]:
        sizes = (f"learners.{i}.{name}" for i, learner in enumerate(self.learners) for name in learner.store_sizes)
        return (*sizes, *self._pool_sizes())

    def unused_options(self) -> Unused:
        return self._unused_pool_options() | {
            f"{self._key_of(index)}.{key}": reason
            for index, learner in enumerate(self.learners)
            for key, reason in learner.bound_to(lineup=self.lineup).unused_options().items()
        }

    def _key_of(self, index: int) -> str:
        return f"learners.{index}"


def divided_seats(env: Env, count: int, seats: Sequence[Sequence[int]] | None) -> tuple[Seats, ...]:
    """The seats of each of `count` entries: `seats`, or else a team each, a seat each, or all for the only one."""
    everyone = tuple(range(env.num_agents))
    if seats is not None:
        if len(seats) != count or not all(seats) or tuple(sorted(seat for held in seats for seat in held)) != everyone:
            raise ConfigError(f"must divide the seats {list(everyone)} among the {count} learners.", "seats")
        return tuple(tuple(sorted(held)) for held in seats)
    for division in (env.teams, tuple((seat,) for seat in everyone), (everyone,)):
        if len(division) == count:
            return tuple(map(tuple, division))
    problem = f"lists {count} learners, but the game has {len(env.teams)} teams and {len(everyone)} seats."
    raise ConfigError(
        f"{problem} Give one learner for each team or seat, or list each learner's seats in `seats`.", "learners"
    )


def warn_of_sizes(entry: Any, host: Algorithm) -> None:
    """An algorithm that gives its learner to `host` plays no rollout of its own."""
    for name in ("num_envs", "rollout_steps"):
        if isinstance(entry, Algorithm) and name in entry._typed and getattr(entry, name) != getattr(host, name):
            reason = f"{type(host).__name__} plays the rollout, with its own {name}={getattr(host, name)}"
            warnings.warn(f"the {name} of {type(entry).__name__} does nothing, as {reason}.", stacklevel=2)


def as_learner(entry: Any, env: Any, key: str) -> Any:
    """What an entry stands for: a learner, `Opponents`, or a learner's config, which is yet to be checked."""
    if isinstance(entry, OneLearner) and entry.opponent is None and entry.active_pool is None:
        with within(key):
            return (entry if isinstance(entry, Learner) else entry.seated_learner).unseated()
    if isinstance(entry, Algorithm):
        raise ConfigError(f"this {type(entry).__name__} decides who plays, so it cannot share a game.", key)
    check_game(env)
    is_strategy = isinstance(entry, str) and entry in set(strategy_names(env)) - {*LEARNERS.names()}
    if is_strategy or is_machine(entry) or names_a_run(entry) or isinstance(entry, Agent):
        return Opponents(members=(entry,))
    if not isinstance(entry, str | Mapping):
        return entry
    with within(key):
        refuse_seating_options(entry)
        return learner_config(entry, game_name(env))
