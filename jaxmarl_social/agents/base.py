"""The contract that scripted and learned players share."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import joined_axes, merge_seats, select, split_axis
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.display import brief, counted
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.core.registry import Registry
from jaxmarl_social.core.xla.fusion import barrier
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.observation import Observation, other_seats, seen_by
from jaxmarl_social.envs.spaces import Space
from jaxmarl_social.envs.transfers import with_transfers

if TYPE_CHECKING:
    from jaxmarl_social.agents.distributions import Distribution


class Move(NamedTuple):
    """What was played, with a leading seat axis."""

    action: Array
    log_prob: Array  # [seats], under the agent's distribution
    probs: Array | None  # [seats, choices]; None for multi-part and continuous actions


class Turn(NamedTuple):
    """An agent's part in one step of a batch of games, with the leading axes `[games, its seats]`."""

    move: Move
    memory: Any  # after it
    features: Array | None = None  # what its network made of the observations


class SamplingNoise(NamedTuple):
    """The random inputs that turn a policy's distribution into a move, with the leading axes `[games, seats]`."""

    keys: Array
    explores: Array | None = None  # bool, where `random_action` replaces the policy's action
    random_action: Any = None

    def move(self, dist: "Distribution") -> Move:
        """Samples a move from `dist`, for the seats of one game or for a single seat."""
        action = dist.sample(seed=self.keys.ravel()[0])
        action = barrier(action if self.explores is None else select(self.explores, self.random_action, action))
        return Move(action, dist.log_prob(action), getattr(dist, "probs", None))

    def moves(self, distribution: Callable[..., "Distribution"], outputs: Any, mask: Array | None) -> Move:
        """Samples from each seat's `distribution(outputs, mask)`, with all games' seats on one vectorised axis."""
        each_seat = jax.vmap(lambda noise, outputs, mask: noise.move(distribution(outputs, mask)))
        return split_axis(each_seat(*joined_axes((self, outputs)), barrier(joined_axes(mask))), self.keys.shape)


class Policy(Component):
    """The base class for a way of choosing actions from params. A subclass implements `__call__`.

    Every option is static, so equal policies share one compiled program. Anything that is learned or swept belongs in
    the params. A registered policy is saved and loaded with its run. For that, its options must be plain data that do
    not depend on the learner's state. Its params may be arrays and None, nested in tuples, lists, NamedTuples and dicts
    with `str` or `int` keys. A NamedTuple gets its class back only if that class has been imported.
    """

    registry = Registry(
        "policy",
        {
            "network": "agents.network_policy:NetworkPolicy",
            "tabular": "agents.tabular:Tabular",
            "value_table": "agents.value_table:ValueTable",
            "drawn": "agents.drawn:Drawn",
            "paying": "agents.payments:PayingPolicy",
        },
    )

    def initial_memory(self, params: Any, key: Array, seats: int) -> Any:
        """The memory at the start of an episode, with a leading axis of `seats`; None if the policy has none."""
        return None

    def next_episode(self, memory: Any, fresh: Any) -> Any:
        """The memory after an episode's end in training. Override it to keep some of `memory` in place of `fresh`."""
        return fresh

    def _remembers(self, params: Any) -> bool:
        """Whether what it does may depend on more than what it sees now."""
        return bool(jax.tree.leaves(jax.eval_shape(lambda: self.initial_memory(params, jax.random.key(0), 1))))

    def _draws(self, params: Any) -> tuple[Array, Any] | None:
        """The probabilities and the stacked memories of its draws, if it only remembers one draw for each episode."""
        memory = jax.eval_shape(lambda: self.initial_memory(params, jax.random.key(0), 1))
        return None if jax.tree.leaves(memory) else (jnp.ones(1, jnp.float32), memory)

    def __call__(self, params: Any, memory: Any, obs: Observation, mask: Array | None) -> tuple["Distribution", Any]:
        """Returns a distrax distribution with a row for each of the agent's seats in one game, and the next memory.

        The distribution must give no probability to an action that `mask` forbids.
        """
        raise NotImplementedError

    def play(self, params: Any, memory: Any, obs: Observation, mask: Array | None, noise: SamplingNoise) -> Turn:
        """One step in a batch of games. Arrays have a leading axis of games."""

        def in_game(memory: Any, obs: Observation, mask: Array | None, noise: SamplingNoise) -> Turn:
            dist, memory = self(params, memory, obs, mask)
            return Turn(noise.move(dist), memory)

        return jax.vmap(in_game)(memory, obs, mask, noise)

    def payments(self, params: Any, memory: Any, obs: Observation, others_actions: Array) -> Array:
        """What each of its seats pays each other seat for the step just played. Override it to pay.

        A payment is added to the recipient's `reward` wherever the agent plays, and never to its `raw_reward`. It is
        not taken from the payer's reward, so the payer's learner decides what paying costs.

        Args:
            params: The agent's parameters.
            memory: Its memory after acting, with a leading axis of games.
            obs: What its seats acted on, `[games, its seats, ...]`.
            others_actions: `[games, its seats, other seats, *action shape]`. As in `obs.others`, row s of seat i is
                seat (i - 1 - s) mod N.

        Returns:
            `[games, its seats, other seats]`, in the same order. A negative payment is a fine.
        """
        return jnp.zeros(others_actions.shape[:3], jnp.float32)

    @property
    def pays(self) -> bool:
        """Whether it overrides `payments`. A policy that holds other policies says whether any of them pays."""
        return type(self).payments is not Policy.payments

    def as_greedy(self) -> "Policy":
        """This policy, always taking its likeliest action. A scripted player stays as it is."""
        return self

    def fitted_to(self, observation_space: Observation, action_space: Space) -> "Policy":
        """This policy in a game of another size, where the same parameters serve."""
        return self

    def attention(self, params: Any, memory: Any, obs: Observation) -> Array | None:
        """`[rounds, rows, rows]`: how much each row of `obs` listens to each. None if it passes no messages."""
        return None

    def _describe(self, params: Any) -> str:
        return f"<{counted(sum(getattr(x, 'size', 1) for x in jax.tree.leaves(params)), 'number')}>"


class Agent(Component):
    """A player that is ready to act. Agents with the same policy and seats can be stacked and vmapped.

    An agent sees only the observations and masks of its own seats, and the links among them.

    Attributes:
        policy: How it chooses actions, such as a `NetworkPolicy`.
        seats: The seats that it plays.
        params: The arrays that its policy acts with.
    """

    policy: Policy = static()
    seats: tuple[int, ...] = static(at_least=0)
    params: Any = leaf()

    def validate(self) -> None:
        if not self.seats or len(set(self.seats)) < len(self.seats):
            raise ConfigError(f"must list at least one seat, and none twice; got {list(self.seats)}.", "seats")

    def __repr__(self) -> str:
        return f"Agent(policy={self.policy!r}, seats={brief(self.seats)}, params={self.policy._describe(self.params)})"

    def initial_memory(self, key: Array) -> Any:
        """Returns the memory for the start of an episode, or None if the policy has no memory."""
        return self.policy.initial_memory(self.params, key, len(self.seats))

    def __call__(self, memory: Any, timestep: TimeStep) -> tuple["Distribution", Any]:
        """A distribution with one row for each of its seats, and the next memory. Call it on every step."""
        obs, mask = seen_by((timestep.obs, timestep.action_mask), self.seats)
        return self.policy(self.params, memory, obs, mask)

    def attention(self, memory: Any, timestep: TimeStep) -> Array | None:
        """`[rounds, its seats, its seats]`: how much each listens to each. None if its policy passes no messages."""
        return self.policy.attention(self.params, memory, seen_by(timestep.obs, self.seats))

    def payments(self, memory: Any, timestep: TimeStep, actions: Array) -> Array:
        """`[games, its seats, seats]`: what it pays each seat for the `actions` that were played on `timestep`.

        All arguments have a leading axis of games, and `memory` is the one after acting. A seat is paid only for an
        action that counted, and never by itself.
        """
        count, seats = actions.shape[1], np.array(self.seats)
        obs, others_actions = seen_by(timestep.obs, self.seats, axis=1), actions[:, other_seats(count)[seats]]
        by_row = self.policy.payments(self.params, memory, obs, others_actions)
        if (shape := jnp.shape(by_row)) != (wanted := others_actions.shape[:3]):
            problem = f"must have the shape [games, its seats, other seats], here {list(wanted)}; got {list(shape)}"
            raise ConfigError(f"{type(self.policy).__name__}.payments {problem}.")
        # The row after the last is the payer's own seat.
        by_row = jnp.pad(jnp.asarray(by_row, jnp.float32), [(0, 0), (0, 0), (0, 1)])
        by_seat = by_row[:, np.arange(len(seats))[:, None], (seats[:, None] - 1 - np.arange(count)) % count]
        return jnp.where(timestep.active[:, None], by_seat, 0.0)

    def as_greedy(self) -> "Agent":
        """Returns a copy that always takes its most likely action."""
        return self.replace(policy=self.policy.as_greedy())

    def in_seats(self, seats: Sequence[int]) -> "Agent":
        """The same player in other seats. One that joins several sets of weights keeps each set in its seats."""
        if not isinstance(self.policy, JointPolicy):
            return self.replace(seats=tuple(seats))
        return seated(self._parts(), seats)

    def _parts(self) -> list["Agent"]:
        """One agent for each set of weights, in the seats that those weights play."""
        if not isinstance(self.policy, JointPolicy):
            return [self]
        return [
            part.replace(seats=tuple(self.seats[row] for row in part.seats)) for part in self.policy.agents(self.params)
        ]


def play(agent: Agent, memory: Any, timestep: TimeStep, noise: SamplingNoise) -> Turn:
    """`Policy.play` in the agent's seats, from the `timestep` and `noise` of all seats."""
    seen = seen_by((timestep.obs, timestep.action_mask, noise), agent.seats, axis=1)
    return agent.policy.play(agent.params, memory, *seen)


def with_payments(timestep: TimeStep, payments: Array) -> TimeStep:
    """`timestep` after `payments`, `[..., payer, recipient]`. No payer loses them, so they count as created reward."""
    received = payments.sum(-2)
    return with_transfers(timestep, jnp.zeros_like(received), received)


def initial_memories(agents: Sequence[Agent], key: Array) -> tuple:
    keys = random.split(key, len(agents))
    return tuple(agent.initial_memory(agent_key) for agent, agent_key in zip(agents, keys, strict=True))


class JointPolicy(Policy):
    """Several policies of one kind side by side. Its parameters and memory are tuples, one entry for each.

    Attributes:
        rows: which of the agent's rows each policy plays.
    """

    policies: tuple[Policy, ...] = static()
    rows: tuple[tuple[int, ...], ...] = static()

    def initial_memory(self, params: Any, key: Array, seats: int) -> Any:
        return initial_memories(self.agents(params), key)

    def __call__(self, params: Any, memory: Any, obs: Observation, mask: Array | None) -> tuple["Distribution", Any]:
        from jaxmarl_social.agents.distributions import of_one_kind

        results = [
            agent.policy(agent.params, part_memory, *seen_by((obs, mask), agent.seats))
            for agent, part_memory in zip(self.agents(params), memory, strict=True)
        ]
        dists = of_one_kind([dist for dist, _ in results])
        return merge_seats(dists, self.rows), tuple(memory for _, memory in results)

    def play(self, params: Any, memory: Any, obs: Observation, mask: Array | None, noise: SamplingNoise) -> Turn:
        results = [
            agent.policy.play(agent.params, part_memory, *seen_by((obs, mask, noise), agent.seats, axis=1))
            for agent, part_memory in zip(self.agents(params), memory, strict=True)
        ]
        moves, memories, _ = zip(*results, strict=True)
        return Turn(merge_seats(moves, self.rows, axis=1), memories)

    def payments(self, params: Any, memory: Any, obs: Observation, others_actions: Array) -> Array:
        parts = [
            agent.policy.payments(agent.params, part_memory, *seen_by((obs, others_actions), agent.seats, axis=1))
            for agent, part_memory in zip(self.agents(params), memory, strict=True)
        ]
        return merge_seats(parts, self.rows, axis=1)

    @property
    def pays(self) -> bool:
        return any(policy.pays for policy in self.policies)

    def as_greedy(self) -> Policy:
        return self.replace(policies=tuple(policy.as_greedy() for policy in self.policies))

    def attention(self, params: Any, memory: Any, obs: Observation) -> Array | None:
        rows, total = sum(map(len, self.rows)), None
        for agent, part_memory in zip(self.agents(params), memory, strict=True):
            weights = agent.policy.attention(agent.params, part_memory, seen_by(obs, agent.seats))
            if weights is None:
                continue
            if total is None:
                total = jnp.zeros((len(weights), rows, rows), weights.dtype)
            total = total.at[(slice(None), *np.ix_(agent.seats, agent.seats))].set(weights)
        return total

    def agents(self, params: Any) -> list[Agent]:
        """The parts, with their rows as seats."""
        return [Agent(policy=p, seats=r, params=w) for p, r, w in zip(self.policies, self.rows, params, strict=True)]


def seated(agents: Sequence[Agent], seats: Sequence[int]) -> Agent:
    """One agent for `seats`. Each seat is played by the one of `agents` that has this seat, or else by the first."""
    rows: dict[int, list[int]] = {}
    for row, seat in enumerate(seats):
        player = next((index for index, agent in enumerate(agents) if seat in agent.seats), 0)
        rows.setdefault(player, []).append(row)
    chosen = [agents[index] for index in rows]
    if len(chosen) <= 1:
        return (chosen or agents)[0].replace(seats=tuple(seats))
    policy = JointPolicy(policies=tuple(agent.policy for agent in chosen), rows=tuple(map(tuple, rows.values())))
    return Agent(policy=policy, seats=tuple(seats), params=tuple(agent.params for agent in chosen))
