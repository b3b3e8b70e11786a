"""Neural Fictitious Self-Play (Heinrich and Silver 2016)."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Agent, Policy, SamplingNoise, Turn
from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.agents.networks import Network
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import repeat, split_axis, take, take_seats
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics, pooled, rate
from jaxmarl_social.core.options import Parsed, leaf, static
from jaxmarl_social.core.xla.backend import scan
from jaxmarl_social.core.xla.fusion import barrier
from jaxmarl_social.envs.observation import Observation, seen_by
from jaxmarl_social.learners.parts.anneal import Anneal
from jaxmarl_social.learners.parts.inheriting import InheritsNetwork
from jaxmarl_social.learners.parts.lineup import Seats
from jaxmarl_social.learners.parts.replay import Fifo, Reservoir, as_items, check_capacity
from jaxmarl_social.learners.parts.rollout import Steps
from jaxmarl_social.learners.q_learning.base import QBase, Trained
from jaxmarl_social.learners.q_learning.exploration import Epsilon
from jaxmarl_social.learners.q_learning.values import ActionValues, best_action, epsilon_greedy
from jaxmarl_social.learners.q_learning.windows import Transition, Turns, join_turns

if TYPE_CHECKING:
    from jaxmarl_social.agents.distributions import Distribution


class Pair(NamedTuple):
    """Something for each of a player's two networks."""

    q: Any
    average: Any


class Mode(NamedTuple):
    responds: Array  # whether the seat plays its best response in this episode
    best: Array  # the greedy action of the latest step


class Anticipation(Policy):
    """How seats play in training: for a whole episode, epsilon-greedily with probability eta and else on average.

    Its parameters are the seats' stacked weights, eta and epsilon.
    """

    values: ActionValues = static()
    average: NetworkPolicy = static()

    def initial_memory(self, params: Any, key: Array, seats: int) -> Mode:
        _, eta, _ = params
        return Mode(random.uniform(key, (seats,)) < eta, jnp.zeros((seats, *self.values.space.shape), jnp.int32))

    def play(self, params: Any, memory: Mode, obs: Observation, mask: Any, noise: SamplingNoise) -> Turn:
        from jaxmarl_social.agents.distributions import categorical

        def distribution(outputs: tuple[Array, Array, Array], mask: Array) -> "Distribution":
            responds, best, logits = outputs
            logits = jnp.where(responds, jnp.log(epsilon_greedy(best, mask, epsilon)), logits.reshape(mask.shape))
            return categorical(logits, mask, self.values.space.parts is not None)

        def in_seat(weights: Pair, obs: Observation, mask: Array, responds: Array, noise: SamplingNoise) -> Turn:
            best = barrier(best_action(self.values.step(weights.q, None, obs), mask))
            logits, _ = self.average.network.step(weights.average["network"], None, obs)
            return Turn(noise.moves(distribution, (responds, best, logits), mask), Mode(responds, best))

        weights, _, epsilon = params
        rows = jax.tree.map(lambda x: x[None], (obs, mask, memory.responds, noise))
        return take(jax.vmap(in_seat, (0, 2, 2, 2, 2), 2)(weights, *rows), 0)


class NFSPAnneal(Anneal):
    """NFSP's schedule. Over `updates` updates, coefficients move to these multiples of their start.

    Attributes:
        average_lr: The multiple of its start at which the average policy's step size ends.
    """

    average_lr: float = leaf(0.05, at_least=0)


class SeatState(NamedTuple):
    """What a seat needs beside its weights."""

    optimisers: Pair
    gradient_steps: Array
    target: Any
    replay: Fifo
    reservoir: Reservoir
    waiting: Turns
    strayed: Array  # [games], whether it has left its greedy line in this episode


class SeatSteps(NamedTuple):
    """What a seat did and saw in a rollout, `[time, games, ...]`."""

    obs: Observation
    mask: Any
    active: Array
    mode: Mode
    action: Array
    reward: Array
    outcome: tuple[Observation, Any]  # the next observation and mask
    decides_next: Array


class NFSPState(NamedTuple):
    weights: Pair  # with a leading axis of seats, as in `players`
    players: SeatState


class NFSP(InheritsNetwork, QBase):
    """Neural Fictitious Self-Play (Heinrich and Silver 2016), for any game with discrete actions.

    Each seat learns a best response by Q-learning, and the average of its best responses by imitation. An item of
    replay is one transition, which runs to the seat's next decision or to the end of the episode. Neither network may
    have memory.

    Attributes:
        n_step: A target sums the rewards up to the seat's n-th next decision. Keep it at 1 unless `eta` is large.
            Nothing corrects for the behaviour, so a long window values the average policy and not the best response.
        anneal: A schedule that moves both step sizes, or any other coefficient, along a cosine. None keeps them
            constant.
        eta: The probability that a seat plays its epsilon-greedy best response for a whole episode. Otherwise it plays
            its average policy.
        average_network: The network of the average policy, which by default is like `network`.
        average_lr: The step size of the average policy.
        reservoir_capacity: The number of decisions as a best responder that each seat keeps, as a sample of all that
            it has made.
        recency: The k-th decision counts in that sample with the weight `k ** recency`. The paper's average is uniform,
            with 0. With 1 or 2, the poor responses of early training are forgotten sooner. That begins only after
            `(1 + recency) * reservoir_capacity` decisions.
        imitates: Which actions the average policy imitates. "played" includes the exploratory moves, as in the paper,
            which blurs the average unless epsilon is small. "greedy" replaces them by the greedy action, and suits long
            games. "greedy_line" also drops the rest of an episode after an exploratory move, so that each decision is
            weighted by the greedy policy's probability of reaching it. It suits short games with hidden information.
            "every_state" imitates the greedy action also in the episodes that the average policy plays. It suits games
            with nothing hidden, in which it does not matter how a state was reached.
        skips_exploration: Whether a seat leaves out of its replay each step in which another of this learner's seats
            made an exploratory move at the same time. Wide exploration then covers rare states without becoming part of
            what the seat answers. It needs an `n_step` of 1, and does nothing where seats take turns.
    """

    _inheriting = "average_network"

    num_envs: int = static(256, at_least=1, below=2**31)
    rollout_steps: int = static(4, at_least=1, below=2**31)
    epsilon: Parsed[Epsilon] = leaf(Epsilon(start=0.2, end=0.1, steps=1e6))
    anneal: Parsed[NFSPAnneal | None] = leaf(None)
    eta: float = leaf(0.1, above=0, at_most=1)
    average_network: Parsed[Network | None] = static(None)
    average_lr: float = leaf(1e-3, at_least=0, tune=True)
    reservoir_capacity: int = static(200_000, at_least=1, below=2**30)
    recency: float = leaf(0.0, at_least=0)
    imitates: Literal["played", "greedy", "greedy_line", "every_state"] = static("greedy_line")
    skips_exploration: bool = static(False)

    def validate(self) -> None:
        self._check("NFSP")
        self._refuse_messages("NFSP")
        check_capacity(self.reservoir_capacity, self.batch_size, "reservoir_capacity")
        if self.skips_exploration and self.n_step > 1:
            raise ConfigError("leaves out single steps, so it needs an n_step of 1.", "skips_exploration")
        for key, network in self.nested(Network).items():
            if network.has_memory:
                raise ConfigError(
                    "NFSP replays single decisions, so it needs a network without memory, such as mlp.", key
                )

    @property
    def store_sizes(self) -> tuple[str, ...]:
        return ("capacity", "reservoir_capacity")

    @property
    def parameter_groups(self) -> tuple[Seats, ...]:
        return tuple((seat,) for seat in self.seats)

    @property
    def average_policy(self) -> NetworkPolicy:
        network = (self.average_network or self.network).following(self.network)
        return NetworkPolicy(network=network, action_space=self.env.action_space)

    def learner_init(self, key: Array) -> NFSPState:
        space = self.env.observation_space
        weights = jax.lax.map(
            lambda keys: Pair(self.values.init(keys[0], space), self.average_policy.init(keys[1], space)),
            random.split(key, (len(self.seats), 2)),
        )
        first = self.env.reset(key)[1]
        obs, mask = take((self._compact(first.obs), first.action_mask), 0)
        return NFSPState(weights, jax.vmap(lambda weights: self._new_player(weights, obs, mask))(weights))

    def learner_warm_start(self, state: NFSPState, weights: Pair) -> NFSPState:
        return state._replace(weights=weights, players=state.players._replace(target=weights.q))

    def regrouped(self, weights: Pair, groups: Sequence[int]) -> Pair:
        return take_seats(weights, groups)

    def update(self, state: NFSPState, steps: Steps, key: Array) -> tuple[NFSPState, Metrics]:
        keys = random.split(key, (len(self.seats), 1 + 2 * self.gradient_steps))
        played = self._seat_steps(steps)
        remember = jax.vmap(self._remember, (0, 2, 2, None, None, 0))
        players = remember(
            state.players, played, _others_explore(played), self._discount(steps.after), steps.after.done, keys[:, 0]
        )
        weights, players, losses = jax.vmap(self._learn)(state.weights, players, keys[:, 1:])
        weights = jax.vmap(self._with_updated_statistics, (0, 2))(weights, played.obs)
        return NFSPState(weights, players), losses | {"epsilon": rate(self._epsilon)}

    def learner_agents(self, state: NFSPState) -> tuple[Agent, ...]:
        return self._agents(self.average_policy, state.weights.average)

    def other_agents(self, state: NFSPState) -> dict[str, tuple[Agent, ...]]:
        responses = self._agents(self.values.greedy_policy, jax.vmap(self.values.folded)(state.weights.q))
        return {"best_response": responses}

    def behaviour(self, state: NFSPState) -> tuple[Agent, ...]:
        policy = Anticipation(values=self.values, average=self.average_policy)
        return (Agent(policy=policy, seats=self.seats, params=(state.weights, self.eta, self._epsilon)),)

    def _agents(self, policy: Policy, params: Any) -> tuple[Agent, ...]:
        return tuple(Agent(policy=policy, seats=(seat,), params=take(params, i)) for i, seat in enumerate(self.seats))

    def _inherited_network(self) -> Network:
        return self.network

    def _annealed(self) -> dict[str, Any]:
        return super()._annealed() | ({"average_lr": self.anneal.average_lr} if self.anneal else {})

    def _new_player(self, weights: Pair, obs: Observation, mask: Any) -> SeatState:
        action, number = jnp.zeros(self.env.action_space.shape, jnp.int32), jnp.float32(0)
        window = min(self.n_step, self.env.horizon)
        return SeatState(
            optimisers=Pair(*map(self.optimizer.init, weights)),
            gradient_steps=jnp.int32(0),
            target=weights.q,
            replay=Fifo.empty(Transition((obs, action), number, number, (obs, mask)), self.capacity),
            reservoir=Reservoir.empty((obs, mask, action), self.reservoir_capacity),
            waiting=repeat(Turns((obs, action), jnp.bool_(False), number, number), window, self.num_envs),
            strayed=jnp.zeros(self.num_envs, bool),
        )

    def _seat_steps(self, steps: Steps) -> SeatSteps:
        """Those of all its seats, `[time, games, seats, ...]`."""
        before, after, reward = steps.before, steps.after, self.reward_scale * steps.after.reward
        seen, outcome = ((self._compact(timestep.obs), timestep.action_mask) for timestep in (before, after))
        played = SeatSteps(*seen, before.active, None, steps.move.action, reward, outcome, after.active)  # type: ignore[arg-type]
        position = [block.seats for block in self.lineup].index(self.seats)
        return seen_by(played, self.seats, axis=2)._replace(mode=steps.memories[position])

    def _remember(
        self, player: SeatState, played: SeatSteps, others_explore: Array, discount: Array, done: Array, key: Array
    ) -> SeatState:
        """Put one seat's transitions in its replay, and its decisions as a best responder in its reservoir."""
        turns = Turns((played.obs, played.action), played.active, played.reward, discount)
        transitions, valid, waiting = join_turns(player.waiting, turns, played.outcome, played.decides_next, done)
        if self.skips_exploration:  # The first row is a decision of the rollout before.
            valid = valid.at[1:].set(valid[1:] & ~others_explore)
        label = played.action if self.imitates == "played" else played.mode.best
        imitated, strayed = played.active & played.mode.responds, player.strayed
        if self.imitates == "every_state":
            imitated = played.active
        if self.imitates == "greedy_line":
            strayed, earlier = scan(_carry_through_episode, strayed, (_strays(played), done))
            imitated &= ~earlier
        decisions, imitated = as_items(((played.obs, played.mask, label), imitated))
        return player._replace(
            replay=player.replay.add(*as_items((transitions, valid))),
            reservoir=player.reservoir.add(key, decisions, imitated, self.recency),
            waiting=waiting,
            strayed=strayed,
        )

    def _learn(self, weights: Pair, player: SeatState, keys: Array) -> tuple[Pair, SeatState, Metrics]:
        """One seat's gradient steps, with two keys for each."""
        buffers = Pair(player.replay, player.reservoir)
        ready = Pair(*(self._is_ready(buffer.size, buffer.capacity) for buffer in buffers))

        def fit(carry: tuple[Trained, Trained, Any], keys: Array) -> tuple[tuple[Trained, Trained, Any], Metrics]:
            q, average, target = carry
            batch = Pair(*(buffer.sample(key, self.batch_size) for buffer, key in zip(buffers, keys, strict=True)))
            q, q_loss, _ = self._fit(partial(self._q_loss, target, batch.q), q, self.lr, ready.q)
            average, loss, _ = self._fit(
                partial(self._average_loss, *batch.average), average, self.average_lr, ready.average
            )
            return (q, average, self._follow(target, q)), {"q_loss": q_loss, "average_loss": loss}

        start = (
            Trained(weights.q, player.optimisers.q, player.gradient_steps),
            Trained(weights.average, player.optimisers.average),
            player.target,
        )
        (q, average, target), losses = jax.lax.scan(fit, start, split_axis(keys, (self.gradient_steps, 2)))
        player = player._replace(optimisers=Pair(q.optimiser, average.optimiser), gradient_steps=q.steps, target=target)
        return Pair(q.params, average.params), player, pooled(losses)

    def _with_updated_statistics(self, weights: Pair, obs: Observation) -> Pair:
        q = self.values.greedy_policy.updated_statistics(weights.q, obs)
        return Pair(q, self.average_policy.updated_statistics(weights.average, obs))

    def _q_loss(self, target: Any, batch: Transition, params: Any) -> tuple[Array, None]:
        (obs, action), (next_obs, next_mask) = batch.decision, batch.outcome
        online, lagging = (self.values.step(weights, None, next_obs) for weights in (params, target))
        wanted = jax.lax.stop_gradient(batch.reward + batch.discount * self._next_value(online, lagging, next_mask))
        return self._penalty(self.values.of(self.values.step(params, None, obs), action) - wanted).mean(), None

    def _average_loss(self, obs: Observation, mask: Array, action: Array, params: Any) -> tuple[Array, None]:
        return -self.average_policy(params, None, obs, mask)[0].log_prob(action).mean(), None


def _strays(played: SeatSteps) -> Array:
    """Where a seat makes another move than its greedy one."""
    return played.active & (played.action != played.mode.best).reshape(*played.active.shape, -1).any(-1)


def _others_explore(played: SeatSteps) -> Array:
    """`[time, games, seats]`: where any other seat leaves its best response for a random move."""
    explores = played.mode.responds & _strays(played)
    return explores.sum(-1, keepdims=True) > explores


def _carry_through_episode(flag: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
    """For a scan that tells whether something happened earlier in the same episode."""
    happens, done = step
    return (flag | happens) & ~done, flag
