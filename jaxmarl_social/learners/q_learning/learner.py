"""IQL, VDN, QMIX and their Ape-X forms are all settings of this learner."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import merge_seats, repeat, select, take, take_seats
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics, pooled, rate
from jaxmarl_social.core.options import Parsed, leaf, static
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.observation import Observation, appended, seen_by
from jaxmarl_social.envs.openings import lettered, named_timesteps
from jaxmarl_social.learners.parts.lineup import Seats, divided
from jaxmarl_social.learners.parts.optimiser import clipped
from jaxmarl_social.learners.parts.replay import Fifo, Prioritised, as_items
from jaxmarl_social.learners.parts.rollout import Steps, collect, start_games
from jaxmarl_social.learners.parts.unused import Unused
from jaxmarl_social.learners.q_learning.base import QBase, Trained
from jaxmarl_social.learners.q_learning.exploration import ladder
from jaxmarl_social.learners.q_learning.mixers import QMIX, VDN
from jaxmarl_social.learners.q_learning.windows import Windows, at_times, n_step_windows


class Priorities(Component):
    """Prioritised replay. A sequence is drawn with a probability P in proportion to `(mean |error| + floor)^alpha`.

    The acting weights give a sequence its first priority, and every replay overwrites it. Separate networks without a
    mixer share one buffer, so each seat's errors are first divided by their mean size in the batch.

    Attributes:
        alpha: How strongly large errors are preferred. With 0, replay is uniform.
        beta: The loss of a sequence is weighted by `(P / P_min)^-beta`. With 1, this fully corrects for the priorities.
        floor: A small number that is added to each error, so that every sequence can still be drawn.
    """

    alpha: float = leaf(0.6, at_least=0)
    beta: float = leaf(0.4, at_least=0, at_most=1)
    floor: float = leaf(1e-6, above=0)

    def __call__(self, errors: Array) -> Array:
        """From `[time, sequences, values]`."""
        return (jnp.abs(errors).mean((0, 2)) + self.floor) ** self.alpha


class QWeights(NamedTuple):
    seats: tuple[Any, ...]  # one for each parameter group
    mixer: Any


class ReplayedStep(NamedTuple):
    """What replay keeps of a timestep."""

    obs: Observation
    critic_obs: Observation | None
    active: Array


class Sequences(NamedTuple):
    """Successive steps of games, `[time, games, ...]`. Episodes may end and begin inside them."""

    before: ReplayedStep
    action: Array
    after: ReplayedStep
    next_mask: Array
    first: Array
    windows: Windows  # [time, games, values]: one value for each seat, or one in all under a mixer
    memories: tuple  # [1, games, ...], of each set of weights before the first step


class QState(NamedTuple):
    weights: QWeights
    target: QWeights
    actor: QWeights | None  # the copy that plays, if it lags behind
    optimiser: Any
    gradient_steps: Array
    replay: Any


class QLearning(QBase):
    """The learner behind IQL, VDN, QMIX and Ape-X. Its seats play epsilon-greedily, and learn from replay.

    An item of replay is a sequence of steps, which may span the end of an episode. It is stored with the memory that it
    began with, and replay clears that memory where acting did.

    An action of several parts is worth the mean of its parts' values, so the parts cannot depend on each other. A seat
    that is not `active` is worth the mean of its action values, which is trained like any other value.

    Attributes:
        mixer: How the seats' values are joined. With "none", each seat learns its team's reward alone, which is IQL.
            "vdn" and "qmix" learn the sum of the seats' rewards as one value.
        mixer_width: The width of the hidden layer of QMIX's mixer.
        weights: Whether all seats have one network ("shared") or each has its own ("separate"). "auto" means "shared"
            if the game is `symmetric`.
        sequence_length: The number of steps in one item of replay, which by default is `rollout_steps`. It must divide
            `rollout_steps`, and be at least `n_step`.
        priorities: The options of prioritised replay. With None, replay is uniform.
        ladder: If set, game i of N explores with the probability `epsilon^(1 + ladder i / (N - 1))`. Ape-X uses 7.
        actor_refresh: If set, the games are played by a copy of the weights that is refreshed after this many updates.
            With None, they are played by the newest weights.
    """

    num_envs: int = static(32, at_least=1, below=2**31)
    rollout_steps: int = static(8, at_least=1, below=2**31)
    capacity: int = static(5000, at_least=1, below=2**30)
    batch_size: int = static(32, at_least=1, at_most=10**6)
    warmup: int = leaf(100, at_least=1, below=2**31)
    double_q: bool = static(True)
    max_grad_norm: float | None = leaf(10.0, above=0)
    mixer: Literal["none", "vdn", "qmix"] = static("none")
    mixer_width: int = static(32, at_least=1, at_most=10**5)
    weights: Literal["auto", "shared", "separate"] = static("auto")
    sequence_length: int | None = static(None, at_least=1)
    priorities: Parsed[Priorities | None] = leaf(None)
    ladder: float | None = leaf(None, at_least=0)
    actor_refresh: int | None = leaf(None, at_least=1, below=2**31)

    def validate(self) -> None:
        self._check("QLearning")
        if self.rollout_steps % self._length:
            raise ConfigError(f"{self._length} does not divide rollout_steps, {self.rollout_steps}.", "sequence_length")
        if self.n_step > self._length:
            raise ConfigError(f"{self.n_step} steps do not fit in a sequence of {self._length}.", "n_step")
        if self.ladder is not None and self.num_envs < 2:
            raise ConfigError("needs at least 2 games: raise num_envs.", "ladder")
        if self.mixer != "none" and len(divided(self.env, self.seats, "team")) > 1 and not self.env.sums_rewards:
            warnings.warn(
                f"the seats of {type(self.env.game).__name__} are not one team, so their rewards may differ: the "
                f"{self.mixer} mixer optimises their sum. The wrapper summed_rewards makes that explicit.",
                stacklevel=1,
            )

    @property
    def sets(self) -> tuple[Seats, ...]:
        shared = self.env.symmetric if self.weights == "auto" else self.weights == "shared"
        return divided(self.env, self.seats, "shared" if shared else "separate")

    def unused_options(self) -> Unused:
        unused = super().unused_options()
        if self.mixer != "qmix":
            unused["mixer_width"] = f"the mixer is {self.mixer}, not qmix"
        return unused

    def learner_init(self, key: Array) -> QState:
        mixer_key, *keys = random.split(key, 1 + len(self.sets))
        weights = QWeights(tuple(self.values.init(key, self.env.observation_space) for key in keys), None)
        item = jax.eval_shape(self._any_sequences, weights, key)
        if self.mixer != "none":
            view = jax.tree.map(lambda x: jnp.zeros(x.shape[2:], x.dtype), item.before)
            weights = weights._replace(mixer=self._mixer.init(mixer_key, 0.0 * view.active, self._global_state(view)))
        item = jax.eval_shape(lambda items: take(items, 0), item)
        replay = (Prioritised if self.priorities else Fifo).empty(item, self.capacity)
        state = QState(weights, weights, None, self.optimizer.init(weights), jnp.int32(0), replay)
        return self.learner_warm_start(state, weights)

    def learner_warm_start(self, state: QState, weights: QWeights) -> QState:
        return state._replace(weights=weights, target=weights, actor=None if self.actor_refresh is None else weights)

    def regrouped(self, weights: QWeights, groups: Sequence[int]) -> QWeights:
        return weights._replace(seats=tuple(weights.seats[index] for index in groups))

    def learner_agents(self, state: QState) -> tuple[Agent, ...]:
        return self._agents(state.weights)

    def behaviour(self, state: QState) -> tuple[Agent, ...]:
        return self._agents(state.actor or state.weights)

    def exploration(self, state: QState | None = None) -> Array:
        """`[games, 1]`."""
        epsilon, games = self._epsilon, self.num_envs
        return (repeat(epsilon, games) if self.ladder is None else ladder(epsilon, self.ladder, games))[:, None]

    def update(self, state: QState, steps: Steps, key: Array) -> tuple[QState, Metrics]:
        actor, items = state.actor or state.weights, self._sequences(steps)
        if self.priorities:
            replay = state.replay.add(items, self._priorities(self.errors(actor, state.target, _swapped(items))))
        else:
            replay = state.replay.add(items)
        state, losses = jax.lax.scan(self._learn, state._replace(replay=replay), random.split(key, self.gradient_steps))
        state = state._replace(weights=self._with_updated_statistics(state.weights, steps))
        if self.actor_refresh is not None:
            state = state._replace(actor=select((self.updates + 1) % self.actor_refresh == 0, state.weights, actor))
        return state, pooled(losses) | {"epsilon": rate(self.exploration().mean())}

    def learner_diagnostics(self, state: QState) -> dict[str, Array]:
        """The learned tables of the states that the game names: `q_total/2B/AB` under a mixer, or else `q_0/2B/A`."""
        space, seats = self.values.space, len(self.seats)
        tables: dict[str, Array] = {}
        for name, path in named_timesteps(self.env).items() if space.parts is None else ():
            memories, seen = tuple(self.network.initial_memory(len(group)) for group in self.sets), self._view(path)
            values = self._unroll(state.weights, memories, seen.obs, jnp.zeros(len(seen.active), bool))[0][-1]
            if self.mixer == "none":
                for row, seat in enumerate(self.seats):
                    tables |= lettered(f"q_{seat}/{name}", values[row])
                continue
            joint = jnp.moveaxis(np.indices([space.choices] * seats), 0, -1)
            view = repeat(take(seen, -1), *joint.shape[:-1])
            totals = self._mixed(state.weights, values, self.values.of(values, joint), view)
            tables |= lettered(f"q_total/{name}", totals[..., 0])
        return tables

    def errors(self, weights: QWeights, target: QWeights, batch: Sequences) -> Array:
        """Each step's value less its n-step target, `[time, sequences, values]`."""
        memories = take(batch.memories, 0)
        values, online_memories = self._unroll(weights, memories, batch.before.obs, batch.first)
        target_memories = self._unroll(target, memories, batch.before.obs, batch.first)[1]
        # The step after an episode's end shows a new episode, so each step's own outcome is valued on the side.
        online = self._step_aside(weights, online_memories, batch.after.obs)
        lagging = self._step_aside(target, target_memories, batch.after.obs)
        following = self._mixed(target, lagging, self._next_value(online, lagging, batch.next_mask), batch.after)
        wanted = batch.windows.reward + batch.windows.discount * at_times(following, batch.windows.last)
        chosen = self._mixed(weights, values, self.values.of(values, batch.action), batch.before)
        return chosen - jax.lax.stop_gradient(wanted)

    @property
    def _length(self) -> int:
        return self.sequence_length or self.rollout_steps

    @property
    def _mixer(self) -> VDN | QMIX:
        return VDN() if self.mixer == "vdn" else QMIX(self.mixer_width)

    def _agents(self, weights: QWeights) -> tuple[Agent, ...]:
        return tuple(
            Agent(policy=self.values.greedy_policy, seats=seats, params=self.values.folded(params))
            for seats, params in zip(self.sets, weights.seats, strict=True)
        )

    def _any_sequences(self, weights: QWeights, key: Array) -> Sequences:
        """For their shapes. Its own first agent stands in for the others."""
        agents = dict(zip(self.sets, self._agents(weights), strict=True))
        players = [agents.get(block.seats, agents[self.sets[0]].in_seats(block.seats)) for block in self.lineup]
        games = start_games(self.env, players, key, self.num_envs)
        return self._sequences(collect(self.env, players, games, key, self.rollout_steps)[1])

    def _sequences(self, steps: Steps) -> Sequences:
        """Its own seats' part of a rollout, as items `[sequences, time, ...]`."""
        positions = [position for position, block in enumerate(self.lineup) if block.seats in self.sets]
        starts = jax.tree.map(
            lambda first, later: jnp.concatenate([first[None], later[:-1]])[:: self._length],
            *(
                tuple(memories[position] for position in positions)
                for memories in (steps.start_memories, steps.memories)
            ),
        )
        before, action, after, first = _swapped(
            as_items((steps.before, steps.move.action, steps.after, steps.first), self._length)
        )
        action, next_mask, active = take_seats((action, after.action_mask, after.active), self.seats, axis=2)
        reward = jnp.matmul(self.reward_scale * after.reward, self._credit(), precision="highest")
        discount, done = (jnp.broadcast_to(x[..., None], reward.shape) for x in (self._discount(after), after.done))
        decides_next = active if self.mixer == "none" else active.any(-1, keepdims=True)
        windows = n_step_windows(reward, discount, decides_next, done, self.n_step)
        memories = repeat(as_items(starts), 1)
        return _swapped(Sequences(self._view(before), action, self._view(after), next_mask, first, windows, memories))

    def _credit(self) -> np.ndarray:
        """`[seats, values]`: how much of each seat's reward goes into each value, so that a team's counts once."""
        seats, held, summed = self.env.num_agents, list(self.seats), self.env.sums_rewards
        if self.mixer != "none":
            return np.eye(seats, dtype=np.float32)[:, held].sum(1, keepdims=True) / (len(held) if summed else 1)
        teams = np.array([[seat in team for team in self.env.teams] for seat in range(seats)], np.float32)
        return (np.eye(seats, dtype=np.float32) if summed else teams @ teams.T)[:, held]

    def _learn(self, state: QState, key: Array) -> tuple[QState, Metrics]:
        replay, importance = state.replay, 1.0
        if self.priorities:
            items, slots, importance = replay.sample(key, self.batch_size, self.priorities.beta)
        else:
            items = replay.sample(key, self.batch_size)

        def loss(weights: QWeights) -> tuple[Array, Array]:
            errors = self.errors(weights, state.target, _swapped(items))
            return (importance * self._penalty(errors).mean((0, 2))).mean(), errors

        trained = Trained(state.weights, state.optimiser, state.gradient_steps)
        trained, mean_loss, errors = self._fit(loss, trained, self.lr, self._is_ready(replay.size, self.capacity))
        if self.priorities:
            replay = replay.reprioritise(slots, self._priorities(errors))
        (weights, optimiser, count), target = trained, self._follow(state.target, trained)
        return QState(weights, target, state.actor, optimiser, count, replay), {"q_loss": mean_loss}

    def _with_updated_statistics(self, weights: QWeights, steps: Steps) -> QWeights:
        memories = dict(zip((block.seats for block in self.lineup), steps.start_memories, strict=True))
        update = self.values.greedy_policy.updated_statistics
        updated = (
            update(params, seen_by(steps.before.obs, seats, axis=2), memories[seats], steps.first)
            for seats, params in zip(self.sets, weights.seats, strict=True)
        )
        return weights._replace(seats=tuple(updated))

    def _clipped(self, grads: QWeights) -> QWeights:
        """Without a mixer each set of weights has a loss of its own, and so a norm of its own."""
        if self.mixer != "none":
            return clipped(grads, self.max_grad_norm)
        return QWeights(tuple(clipped(seat_grads, self.max_grad_norm) for seat_grads in grads.seats), None)

    def _priorities(self, errors: Array) -> Array:
        """Separate learners share one buffer, so each one's errors count relative to their mean size in the batch."""
        assert self.priorities is not None
        if self.mixer == "none" and len(self.sets) > 1:
            errors = errors / (jnp.abs(errors).mean((0, 1), keepdims=True) + 1e-8)
        return self.priorities(errors)

    def _unroll(self, weights: QWeights, memories: tuple, obs: Observation, first: Array) -> tuple[Array, tuple]:
        """Its seats' action values, and each set of weights' memory after every step."""
        groups = [[self.seats.index(seat) for seat in group] for group in self.sets]
        results = [
            self.values.unroll(params, memory, seen_by(obs, rows, first.ndim), first)
            for rows, params, memory in zip(groups, weights.seats, memories, strict=True)
        ]
        values, memories = zip(*results, strict=True)
        return merge_seats(values, groups, first.ndim), memories

    def _step_aside(self, weights: QWeights, memories: tuple, obs: Observation) -> Array:
        """The action values of one more step from each of `memories`, `[time, sequences, ...]`."""
        return self._unroll(weights, memories, repeat(obs, 1), jnp.zeros((1, 1, 1), bool))[0][0]

    def _mixed(self, weights: QWeights, values: Array, chosen: Array, view: ReplayedStep) -> Array:
        """`[..., values]`, from the seats' action `values` and the `chosen` ones. A waiting seat has their mean."""
        utilities = jnp.where(view.active, chosen, self.values.mean(values))
        if self.mixer == "none":
            return utilities
        return jnp.asarray(self._mixer.apply(weights.mixer, utilities, self._global_state(view)))[..., None]

    def _view(self, timestep: TimeStep) -> ReplayedStep:
        view = ReplayedStep(
            self._compact(timestep.obs), timestep.critic_obs if self.mixer == "qmix" else None, timestep.active
        )
        return seen_by(view, self.seats, timestep.active.ndim - 1)

    @staticmethod
    def _global_state(view: ReplayedStep) -> Array:
        """Everything that its seats and their critics see, as one vector."""
        return appended(view.obs, view.critic_obs).flat().reshape(*view.active.shape[:-1], -1)


def _swapped(tree: Any) -> Any:
    """Networks want time first, and replay wants items first."""
    return jax.tree.map(lambda x: x.swapaxes(0, 1), tree)
