"""The one algorithm that seats learners and opponents, plays a rollout, and hands it to each learner."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Agent, seated
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import merge_seats, repeat
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics, as_rates, joined, numbered
from jaxmarl_social.core.options import derived
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.learners.learner import Learner
from jaxmarl_social.learners.opponents import Opponents
from jaxmarl_social.learners.parts.hooks import check_unchanged, results_of
from jaxmarl_social.learners.parts.lineup import Block, Lineup, Seats, current
from jaxmarl_social.learners.parts.rollout import Games, Player, Steps, collect, play_metrics, start_games
from jaxmarl_social.learners.parts.snapshots import Snapshots, SnapshotState

LONGEST_DEFAULT_ROLLOUT = 4096


class State(NamedTuple):
    weights: Any  # the learner's, or a tuple of each learner's
    learners: tuple  # the rest of their states
    transforms: tuple  # for each learner, the states of its reward transforms
    snapshots: SnapshotState | None
    games: Games | None  # None if every rollout begins new ones
    updates: Array
    key: Array


class Seating(Algorithm):
    """A subclass says who holds each seat, in `holders`, and sets `lineup` in `validate`."""

    _who_restarts: ClassVar[str] = "LOLA"

    lineup: Lineup = derived()

    @property
    def holders(self) -> tuple[Learner, ...]:
        """The seated learners and `Opponents`."""
        raise NotImplementedError

    @property
    def snapshots(self) -> Snapshots | None:
        return next((own.past for own in self.opponents if own.past), None)

    @property
    def steps_per_update(self) -> int:
        if all(learner.imagined_rollouts is not None for learner in self._learners):
            return self._steps_held
        return max(self._steps_held, super().steps_per_update)

    @property
    def parameter_groups(self) -> tuple[Seats, ...]:
        return tuple(seats for learner in self._learners for seats in learner.parameter_groups)

    @property
    def _steps_held(self) -> int:
        """Those of the rollout, and those that the learners declare."""
        rollouts = 1 + sum(learner.imagined_rollouts or 0 for learner in self._learners)
        return round(rollouts * super()._steps_held)

    def init(self, key: Array) -> State:
        key, games_key, *keys = random.split(key, 2 + 2 * len(self._learners))
        updates = jnp.int32(0)
        learners = [learner.at(updates) for learner in self._learners]
        states = [learner.init(own) for learner, own in zip(learners, keys[::2], strict=True)]
        transforms = tuple(map(_init_transforms, learners, keys[1::2]))
        state = State(*_split(learners, states), transforms, None, None, updates, key)
        state = state._replace(snapshots=self._first_snapshots(state))
        return state if self._restarts else state._replace(games=self._start_games(state, games_key))

    def step(self, state: State) -> tuple[State, Metrics]:
        state, _, metrics = self._play(state)
        return state, metrics

    def _play(self, state: State) -> tuple[State, Steps, Metrics]:
        pairs, pool = self._with_states(state), self.snapshots
        key, draw_key, play_key, *keys, start_key = random.split(state.key, 4 + len(pairs))
        games = state.games or self._start_games(state, start_key)
        snapshots = pool.draw(state.snapshots, draw_key, state.updates, games.t) if pool and state.snapshots else None
        players, random_actions = self._players(state._replace(snapshots=snapshots)), self._random_actions(pairs)
        games, steps = collect(self.env, players, games, play_key, self.rollout_steps, random_actions)

        given = steps._replace(current=repeat(current(self.lineup, self.num_envs), self.rollout_steps))
        given = _cut_short(given) if self._restarts else given
        results = [
            _update(*pair, own, given, key) for pair, own, key in zip(pairs, state.transforms, keys, strict=True)
        ]
        states, transforms, metrics = zip(*results, strict=True)
        state = State(*_split(self._learners, states), transforms, None, state.games and games, state.updates + 1, key)
        if pool and snapshots:
            snapshots = pool.store(snapshots, self._snapshot(state), state.updates, self.rollout_steps)
        return state._replace(snapshots=snapshots), steps, joined(play_metrics(steps), numbered(metrics))

    def agents(self, state: State) -> tuple[Agent, ...]:
        """The first agent also takes the seats in which its snapshots play."""
        first, *others = (agent for learner, own in self._with_states(state) for agent in learner.agents(own))
        if stand_ins := [seat for own in self.opponents if own.past for seat in own.seats]:
            first = first.in_seats(sorted([*first.seats, *stand_ins]))
        return first, *others, *(agent for own in self.opponents for agent in own.agents())

    def saved_agents(self, state: State) -> dict[str, tuple[Agent, ...]]:
        fixed = [own.seats for own in self.opponents]
        roles = {"agent": tuple(agent for agent in self.agents(state) if agent.seats not in fixed)}
        for learner, own in self._with_states(state):
            roles |= {role: (*roles.get(role, ()), *agents) for role, agents in learner.other_agents(own).items()}
        return roles

    def diagnostics(self, state: State) -> Metrics:
        parts = [as_rates(learner.diagnostics(own)) for learner, own in self._with_states(state)]
        return numbered(parts) if len(set().union(*parts)) < sum(map(len, parts)) else joined(*parts)

    def warm_start(self, state: State, weights: Any) -> State:
        pairs = self._with_states(state._replace(weights=weights))
        weights, rest = _split(self._learners, [learner.warm_start(own, own.weights) for learner, own in pairs])
        state = state._replace(weights=weights, learners=rest)
        return state._replace(snapshots=self._first_snapshots(state))

    def _resolve_rollout(self, whole_episodes: bool) -> None:
        if self.rollout_steps is None and whole_episodes and self.env.horizon > LONGEST_DEFAULT_ROLLOUT:
            problem = f"{self._who_restarts} plays whole episodes, and these may last {self.env.horizon} steps"
            raise ConfigError(f"{problem}: say how many to play.", "rollout_steps")
        self._resolve(rollout_steps=self.rollout_steps or (self.env.horizon if whole_episodes else 16))

    def _line_up(self) -> Lineup:
        """Each agent plays its own seats, and snapshots are those of the first."""
        for holder in self.holders:
            holder._check_opponents([agent for own in self.opponents for agent in own.agents()])
        blocks = [Block(seats, seats, shapeable=own.shapeable) for own in self.holders for seats in own.sets]
        past = [(own.seats, (True,) * own.past.groups) for own in self.opponents if own.past]
        return *blocks, *(Block(seats, self._learners[0].sets[0], groups) for seats, groups in past)

    @property
    def _learners(self) -> list[Learner]:
        return [own._with(lineup=self.lineup) for own in self.holders if not isinstance(own, Opponents)]

    @property
    def opponents(self) -> list[Opponents]:
        return [own for own in self.holders if isinstance(own, Opponents)]

    @property
    def _restarts(self) -> bool:
        return any(learner.whole_episodes for learner in self.holders)

    @property
    def _in_step(self) -> bool:
        """Whether all episodes end together, at the edges of rollouts or at fixed places in them."""
        shorter, longer = sorted((self.rollout_steps, self.env.horizon))
        return self._restarts or (self.env.fixed_length and longer % shorter == 0)

    @property
    def _independent_shares(self) -> int:
        if not self.snapshots:
            return self.num_envs
        return self.snapshots.groups if self._in_step else 1

    def _with_states(self, state: State) -> list[tuple[Learner, Any]]:
        weights = state.weights if len(state.learners) > 1 else [state.weights]
        states = (rest._replace(weights=own) for rest, own in zip(state.learners, weights, strict=True))
        return [(learner.at(state.updates), own) for learner, own in zip(self._learners, states, strict=True)]

    def _start_games(self, state: State, key: Array) -> Games:
        return start_games(self.env, self._players(state), key, self.num_envs)

    def _players(self, state: State) -> list[Player]:
        """One for each block of the lineup."""
        agents: dict[Seats, Agent] = {}
        for holder, own in [*self._with_states(state), *((opponents, None) for opponents in self.opponents)]:
            played = holder.behaviour(own)
            if tuple(getattr(agent, "seats", None) for agent in played) != holder.sets:
                raise ConfigError(f"{type(holder).__name__} must give an Agent whose seats are {holder.sets[0]}.")
            agents |= dict(zip(holder.sets, played, strict=True))

        def player(block: Block) -> Player:
            if not (self.snapshots and state.snapshots and any(block.past)):
                return agents[block.owner].in_seats(block.seats)
            newest = self._newest(state)
            agent, index = newest[block.owner].in_seats(block.seats), list(newest).index(block.owner)
            return self.snapshots.population(state.snapshots, index, agent, block.past)

        return list(map(player, self.lineup))

    def _newest(self, state: State) -> dict[Seats, Agent]:
        """What a snapshot taken now would hold, for each agent that has snapshots. They are the first learner's."""
        (learner, own), owners = self._with_states(state)[0], {block.owner for block in self.lineup if any(block.past)}
        return {seats: seated(learner.snapshot(own), seats[:1]) for seats in learner.sets if seats in owners}

    def _snapshot(self, state: State) -> tuple:
        return tuple(agent.params for agent in self._newest(state).values())

    def _first_snapshots(self, state: State) -> SnapshotState | None:
        return self.snapshots.init(self._snapshot(state), not self._in_step) if self.snapshots else None

    def _random_actions(self, pairs: Sequence[tuple[Learner, Any]]) -> Array | None:
        """`[games, seats]`. Opponents and snapshots take none."""
        chances = {learner.seats: learner.exploration(own) for learner, own in pairs}
        if all(chance is None for chance in chances.values()):
            return None
        chances |= {own.seats: None for own in self.opponents}
        parts = [
            jnp.full((self.num_envs, len(own)), 0.0 if x is None else x, jnp.float32) for own, x in chances.items()
        ]
        return merge_seats(parts, list(chances), axis=1) * current(self.lineup, self.num_envs)


def _init_transforms(learner: Learner, key: Array) -> tuple:
    hooks = zip(learner.transforms, random.split(key, len(learner.transforms)), strict=True)
    return tuple(hook.init(own, learner.env, learner.num_envs) for hook, own in hooks)


def _update(learner: Learner, state: Any, hook_states: tuple, steps: Steps, key: Array) -> tuple[Any, tuple, Metrics]:
    following, metrics = [], []
    for hook, own in zip(learner.transforms, hook_states, strict=True):
        reward, later, logged = results_of(hook, hook(steps, own), ("reward", "state"), steps.after.reward.shape)
        check_unchanged(hook, own, later)
        steps = steps._replace(after=steps.after._replace(reward=jnp.asarray(reward, jnp.float32)))
        following.append(later)
        metrics.append(logged)
    result = learner.update(state, steps, key)
    if type(result) is not tuple or len(result) != 2 or not isinstance(result[1], Mapping):
        raise ConfigError(f"{type(learner).__name__}.update must return its state and a dict of metrics.")
    check_unchanged(learner, state, result[0])
    return result[0], tuple(following), joined(*metrics, result[1])


def _split(learners: Sequence[Learner], states: Sequence[Any]) -> tuple[Any, tuple]:
    """The weights, which the runner wants in one field, and the rest."""
    for learner, state in zip(learners, states, strict=True):
        if "weights" not in getattr(state, "_fields", ()):
            raise ConfigError(f"the state of {type(learner).__name__} must be a NamedTuple with a field `weights`.")
    weights = tuple(state.weights for state in states)
    return weights if len(states) > 1 else weights[0], tuple(state._replace(weights=None) for state in states)


def _cut_short(steps: Steps) -> Steps:
    """With a time limit at the last step, for games that will not go on."""
    after = steps.after
    return steps._replace(after=after._replace(truncated=after.truncated.at[-1].set(~after.terminated[-1])))
