"""The one algorithm that seats learners and opponents, plays a rollout, and hands it to each learner."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Agent, seated
from jaxmarl_social.agents.layer_state import with_new_dropout, without_dropout
from jaxmarl_social.agents.mediator import brought_by, carrying, mediated
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import merge_seats, repeat
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.metrics import Metrics, as_rates, joined, numbered
from jaxmarl_social.core.options import derived
from jaxmarl_social.envs.wrappers.mediator import mediator_of
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.learners.learner import Learner
from jaxmarl_social.learners.mediation import MediatorState, init_mediator, update_mediator
from jaxmarl_social.learners.opponents import Opponents
from jaxmarl_social.learners.parts.hooks import check_unchanged, results_of
from jaxmarl_social.learners.parts.lineup import Block, Lineup, Seats, current
from jaxmarl_social.learners.parts.outlook import Outlook
from jaxmarl_social.learners.parts.rollout import Games, Player, Steps, collect, play_metrics, start_games
from jaxmarl_social.learners.parts.snapshots import Pool, Snapshots, SnapshotState
from jaxmarl_social.learners.parts.unused import Unused

LONGEST_DEFAULT_ROLLOUT = 4096


class State(NamedTuple):
    weights: Any  # the learner's, or a tuple of each learner's
    learners: tuple  # the rest of their states
    transforms: tuple  # for each learner, the states of its reward transforms
    snapshots: SnapshotState | None
    games: Games | None  # None if every rollout begins new ones
    updates: Array
    key: Array
    mediator: MediatorState | None = None  # if the game has one, and no opponent has brought it


class _Updated(NamedTuple):
    """What one learner has made of a rollout."""

    state: Any
    hook_states: tuple
    metrics: Metrics


class Seating(Algorithm):
    """A subclass says who holds each seat, in `players`. This class plays the rollout and updates the learners."""

    _who_restarts: ClassVar[str] = "LOLA"
    _trains_mediator = True

    lineup: Lineup = derived()

    def _complete(self) -> None:
        super()._complete()
        self._hold({"lineup": self._line_up()})

    @property
    def players(self) -> tuple[Learner, ...]:
        """The seated learners and `Opponents`."""
        raise NotImplementedError

    @property
    def active_pool(self) -> Pool | None:
        """A subclass with the option `pool` returns it here."""
        return None

    @property
    def snapshots(self) -> Snapshots | None:
        return self.active_pool or next((opponents.past for opponents in self.opponents if opponents.past), None)

    @property
    def steps_per_update(self) -> int:
        if all(learner.imagined_rollouts is not None for learner in self.learners_in_play):
            return self._steps_held
        return max(self._steps_held, super().steps_per_update)

    @property
    def parameter_groups(self) -> tuple[Seats, ...]:
        return tuple(seats for learner in self.learners_in_play for seats in learner.parameter_groups)

    @property
    def _steps_held(self) -> int:
        """Those of the rollout, and those that the learners declare."""
        rollouts = 1 + sum(learner.imagined_rollouts or 0 for learner in self.learners_in_play)
        return round(rollouts * super()._steps_held)

    def init(self, key: Array) -> State:
        key, games_key, *keys = random.split(key, 2 + 2 * len(self.learners_in_play))
        updates = jnp.int32(0)
        learners = [learner.at(updates) for learner in self.learners_in_play]
        states = [learner.learner_init(key) for learner, key in zip(learners, keys[::2], strict=True)]
        transforms = tuple(map(_init_transforms, learners, keys[1::2]))
        state = State(*_split(learners, states), transforms, None, None, updates, key)
        mediator = init_mediator(self.env, key) if self._opponents_mediator() is None else None
        state = state._replace(snapshots=self._first_snapshots(state), mediator=mediator)
        return state if self._restarts else state._replace(games=self._start_games(state, games_key))

    def step(self, state: State) -> tuple[State, Metrics]:
        state, _, metrics = self._play(state)
        return state, metrics

    def _play(self, state: State) -> tuple[State, Steps, Metrics]:
        pairs, pool = self._with_states(state), self.snapshots
        key, draw_key, play_key, *keys, start_key = random.split(state.key, 4 + len(pairs))
        games = state.games or self._start_games(state, start_key)
        snapshots = pool.draw(state.snapshots, draw_key, state.updates, games.t) if pool and state.snapshots else None
        players, random_actions = self._acting(state._replace(snapshots=snapshots)), self._random_actions(pairs)
        env = mediated(self.env, self._mediator(state))
        games, steps = collect(env, players, games, play_key, self.rollout_steps, random_actions)

        given = steps._replace(current=repeat(current(self.lineup, self.num_envs), self.rollout_steps))
        given = _cut_short(given) if self._restarts else given
        results = [
            _update(learner, learner_state, transform_states, given, key)
            for (learner, learner_state), transform_states, key in zip(pairs, state.transforms, keys, strict=True)
        ]
        if given.payments is not None:
            before = state._replace(snapshots=snapshots, games=games)
            results = self._with_updated_payments(before, given, keys, results)
        states, transforms, metrics = zip(*results, strict=True)
        games_after = None if state.games is None else games
        mediator, of_mediator = update_mediator(self.env, state.mediator, steps) if state.mediator else (None, {})
        weights, rest = _split(self.learners_in_play, states)
        state = State(weights, rest, transforms, None, games_after, state.updates + 1, key, mediator)
        if pool and snapshots:
            snapshots = pool.store(snapshots, self._snapshot(state), state.updates, self.rollout_steps)
        return state._replace(snapshots=snapshots), steps, joined(play_metrics(steps), numbered(metrics), of_mediator)

    def _with_updated_payments(
        self, before: State, steps: Steps, keys: Sequence[Array], results: Sequence[_Updated]
    ) -> list[_Updated]:
        """Lets each learner change what it pays. `results` are those of their updates from the state `before`."""
        pairs = self._with_states(before)

        def players_of(updated: Sequence[_Updated]) -> list[Player]:
            weights, rest = _split(self.learners_in_play, [result.state for result in updated])
            return self._acting(before._replace(weights=weights, learners=rest))

        def players_after(other_steps: Steps) -> list[Player]:
            arguments = zip(pairs, before.transforms, keys, results, strict=True)
            return players_of(
                [
                    _update(learner, state, hook_states, other_steps, key) if learner.shapeable else result
                    for (learner, state), hook_states, key, result in arguments
                ]
            )

        assert before.games is not None
        env = mediated(self.env, self._mediator(before))
        outlook = Outlook(env, self.lineup, steps, before.games, players_of(results), players_after)
        following = []
        for (learner, _), key, result in zip(pairs, keys, results, strict=True):
            returned = learner.update_payments(result.state, steps, outlook, jax.random.fold_in(key, 0))
            state, metrics = _checked(learner, "update_payments", result.state, returned)
            following.append(_Updated(state, result.hook_states, joined(result.metrics, metrics)))
        return following

    def agents(self, state: State) -> tuple[Agent, ...]:
        """The first agent also takes the seats in which its snapshots play. Dropout is off in all of them."""
        pairs = self._with_states(without_dropout(state))
        learned = (agent for learner, learner_state in pairs for agent in learner.learner_agents(learner_state))
        first, *others = (carrying(agent, self._mediator(state)) for agent in learned)
        if stand_ins := [seat for opponents in self.opponents if opponents.past for seat in opponents.seats]:
            first = first.in_seats(sorted([*first.seats, *stand_ins]))
        return first, *others, *self._fixed_agents()

    def saved_agents(self, state: State) -> dict[str, tuple[Agent, ...]]:
        fixed = [opponents.seats for opponents in self.opponents]
        roles = {"agent": tuple(agent for agent in self.agents(state) if agent.seats not in fixed)}
        for learner, learner_state in self._with_states(without_dropout(state)):
            for role, agents in learner.other_agents(learner_state).items():
                roles[role] = (*roles.get(role, ()), *agents)
        return roles

    def diagnostics(self, state: State) -> Metrics:
        pairs = self._with_states(without_dropout(state))
        parts = [as_rates(learner.learner_diagnostics(learner_state)) for learner, learner_state in pairs]
        return numbered(parts) if len(set().union(*parts)) < sum(map(len, parts)) else joined(*parts)

    def warm_start(self, state: State, weights: Any) -> State:
        pairs = self._with_states(state._replace(weights=weights))
        started = [learner.learner_warm_start(fresh, fresh.weights) for learner, fresh in pairs]
        weights, rest = _split(self.learners_in_play, started)
        state = state._replace(weights=weights, learners=rest)
        return state._replace(snapshots=self._first_snapshots(state))

    def _rollout_steps(self, whole_episodes: bool) -> int:
        """The option, or its default if it is None."""
        if self.rollout_steps is None and whole_episodes and self.env.horizon > LONGEST_DEFAULT_ROLLOUT:
            problem = f"{self._who_restarts} plays whole episodes, and these may last {self.env.horizon} steps"
            raise ConfigError(f"{problem}: say how many to play.", "rollout_steps")
        return self.rollout_steps or (self.env.horizon if whole_episodes else 16)

    def _fixed_agents(self) -> list[Agent]:
        return [agent for opponents in self.opponents for agent in opponents.agents()]

    def _mediator(self, state: State) -> Any:
        """The params of the game's mediator, or None."""
        return state.mediator.actor if state.mediator else self._opponents_mediator()

    def _opponents_mediator(self) -> Any:
        """A mediator that a fixed opponent brings stays as fixed as that opponent."""
        return brought_by(self._fixed_agents()) if mediator_of(self.env) else None

    def _line_up(self) -> Lineup:
        """Each agent plays its own seats. `Opponents` with a `past` play snapshots of the first."""
        if self.active_pool:
            with within("pool"):
                return self._line_up_with(self.active_pool)
        for player in self.players:
            player._check_opponents(self._fixed_agents())
        blocks = [Block(seats, seats, shapeable=player.shapeable) for player in self.players for seats in player.sets]
        past = [(other.seats, (True,) * other.past.groups) for other in self.opponents if other.past]
        return *blocks, *(Block(seats, self.learners_in_play[0].sets[0], groups) for seats, groups in past)

    def _line_up_with(self, pool: Pool) -> Lineup:
        if self.opponents:
            raise ConfigError("cannot be combined with a fixed opponent or with a `past`.")
        for learner in self.players:
            if not learner.takes_pool:
                raise ConfigError(
                    f"snapshots would play some of the steps in its seats. If {type(learner).__name__} learns "
                    "only where `steps.current`, or off-policy, give it `takes_pool = True`."
                )
        pool.check_divides(self.num_envs)
        return pool.lineup(self.env, tuple(seats for learner in self.players for seats in learner.sets))

    def _pool_sizes(self) -> tuple[str, ...]:
        return ("pool.size",) if self.active_pool else ()

    def _unused_pool_options(self) -> Unused:
        if self.active_pool and not (self.env.symmetric and len({block.owner for block in self.lineup}) == 1):
            return {"pool.teams": "the learner plays each team in turn unless alike seats share weights"}
        return {}

    @property
    def learners_in_play(self) -> list[Learner]:
        """The players that learn, each with the lineup."""
        return [player.bound_to(lineup=self.lineup) for player in self.players if not isinstance(player, Opponents)]

    @property
    def opponents(self) -> list[Opponents]:
        return [player for player in self.players if isinstance(player, Opponents)]

    @property
    def _restarts(self) -> bool:
        return any(learner.whole_episodes for learner in self.players)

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
        learners = self.learners_in_play
        if (mediator := self._mediator(state)) is not None:  # for those that play games of their own
            learners = [learner.bound_to(env=mediated(learner.env, mediator)) for learner in learners]
        parts = zip(learners, state.learners, weights, strict=True)
        return [(learner.at(state.updates), rest._replace(weights=params)) for learner, rest, params in parts]

    def _start_games(self, state: State, key: Array) -> Games:
        return start_games(self.env, self._acting(state), key, self.num_envs)

    def _acting(self, state: State) -> list[Player]:
        """One for each block of the lineup."""
        agents: dict[Seats, Agent] = {}
        for learner, learner_state in [*self._with_states(state), *((opponents, None) for opponents in self.opponents)]:
            played = learner.behaviour(learner_state)
            if tuple(getattr(agent, "seats", None) for agent in played) != learner.sets:
                raise ConfigError(f"{type(learner).__name__} must give an Agent whose seats are {learner.sets[0]}.")
            agents |= dict(zip(learner.sets, played, strict=True))

        def player(block: Block) -> Player:
            if not (self.snapshots and state.snapshots and any(block.past)):
                return agents[block.owner].in_seats(block.seats)
            newest = self._newest(state)
            agent, index = newest[block.owner].in_seats(block.seats), list(newest).index(block.owner)
            return self.snapshots.population(state.snapshots, index, agent, block.past)

        return list(map(player, self.lineup))

    def _newest(self, state: State) -> dict[Seats, Agent]:
        """What a snapshot taken now would hold, for each agent that has snapshots."""
        owners = {block.owner for block in self.lineup if any(block.past)}
        return {
            seats: seated(learner.snapshot(learner_state), seats[:1])
            for learner, learner_state in self._with_states(state)
            for seats in learner.sets
            if seats in owners
        }

    def _snapshot(self, state: State) -> tuple:
        return tuple(agent.params for agent in self._newest(state).values())

    def _first_snapshots(self, state: State) -> SnapshotState | None:
        return self.snapshots.init(self._snapshot(state), not self._in_step) if self.snapshots else None

    def _random_actions(self, pairs: Sequence[tuple[Learner, Any]]) -> Array | None:
        """The probability of a random action, `[games, seats]`. Opponents and snapshots take none."""
        probs = {learner.seats: learner.exploration(learner_state) for learner, learner_state in pairs}
        if all(x is None for x in probs.values()):
            return None
        probs |= {opponents.seats: None for opponents in self.opponents}
        parts = [
            jnp.full((self.num_envs, len(seats)), 0.0 if x is None else x, jnp.float32) for seats, x in probs.items()
        ]
        return merge_seats(parts, list(probs), axis=1) * current(self.lineup, self.num_envs)


def _init_transforms(learner: Learner, key: Array) -> tuple:
    hooks = zip(learner.transforms, random.split(key, len(learner.transforms)), strict=True)
    return tuple(hook.init(hook_key, learner.env, learner.num_envs) for hook, hook_key in hooks)


def _update(learner: Learner, state: Any, hook_states: tuple, steps: Steps, key: Array) -> _Updated:
    following, metrics = [], []
    for hook, hook_state in zip(learner.transforms, hook_states, strict=True):
        reward, later, logged = results_of(hook, hook(steps, hook_state), ("reward", "state"), steps.after.reward.shape)
        check_unchanged(hook, hook_state, later)
        steps = steps._replace(after=steps.after._replace(reward=jnp.asarray(reward, jnp.float32)))
        following.append(later)
        metrics.append(logged)
    updated, logged = _checked(learner, "update", state, learner.update(state, steps, key))
    if updated.weights is not state.weights:  # A meta-shaper keeps its masks, as its whole trial is replayed later.
        updated = updated._replace(weights=with_new_dropout(updated.weights, key))
    return _Updated(updated, tuple(following), joined(*metrics, logged))


def _checked(learner: Learner, method: str, state: Any, result: Any) -> tuple[Any, Mapping[str, Any]]:
    """What one of the learner's methods returned when it was given `state`."""
    if type(result) is not tuple or len(result) != 2 or not isinstance(result[1], Mapping):
        raise ConfigError(f"{type(learner).__name__}.{method} must return its state and a dict of metrics.")
    check_unchanged(learner, state, result[0])
    return result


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
