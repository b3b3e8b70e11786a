"""Who holds the seats that no learner holds."""

import dataclasses
import os
from typing import Any, Self, cast

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Agent, Policy, SamplingNoise, Turn
from jaxmarl_social.agents.bystander import fitted
from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.agents.networks import Network
from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import select, stack, take
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.option_set import plain
from jaxmarl_social.core.options import Parsed, leaf, static
from jaxmarl_social.core.registry import Registry
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import draw
from jaxmarl_social.learners.learner import Learner
from jaxmarl_social.learners.parts.lineup import Seats, check_count
from jaxmarl_social.learners.parts.snapshots import Snapshots

# Opening a run folder is the job of `storage`, which is loaded only if an opponent names one.
_SOURCES = Registry("opponent", {"run": "storage.saved_agents:RunSource"})


class Opponent:
    """The type of an option that is an `Agent`, a strategy, a saved run, or something that can open an agent."""

    @staticmethod
    def from_config(config: Any) -> Any:
        return config

    def agent(self, env: Env) -> Agent:
        raise NotImplementedError


@jax.tree_util.register_pytree_node_class
@dataclasses.dataclass(frozen=True)
class FixedPlayer:
    """An `Opponent` in its seats.

    Only the agent is part of the pytree, so that a sweep over opponents of one kind shares a compiled program.
    """

    entry: Any  # the name, the saved run or the agent that the option was given
    agent: Agent

    def __repr__(self) -> str:
        return repr(self.entry)

    @classmethod
    def seated(cls, entry: Any, env: Env, seats: Seats) -> Self:
        if isinstance(entry, FixedPlayer):
            entry = entry.entry
        if names_a_run(entry):
            entry = _SOURCES["run"](run=os.fspath(entry))
        player = entry.agent(env) if isinstance(entry, Opponent) else entry
        if not isinstance(player, Agent):
            return cls(entry, scripted_agent(env, player, seats))
        return cls(entry, fitted(player, env).in_seats(seats))

    @property
    def seats(self) -> Seats:
        return self.agent.seats

    def to_config(self) -> Any:
        return plain(self.entry)

    def tree_flatten(self) -> tuple[tuple[Agent], None]:
        return (self.agent,), None

    @classmethod
    def tree_unflatten(cls, _: None, children: tuple[Agent]) -> Self:
        return cls(entry=children[0], agent=children[0])


class Opponents(Learner):
    """Players that do not learn. One is drawn for each episode, starts with a fresh memory, and never explores.

    Attributes:
        members: The fixed players: names of strategies, saved runs or agents. Every step costs as much as a step of all
            of them together.
        weights: How often each member is drawn, relative to the others. By default they are drawn equally often.
        past: The options of a store of the first learner's past snapshots, which play in place of `members`.
    """

    members: Parsed[tuple[Opponent, ...]] = leaf(())
    weights: Parsed[tuple[float, ...] | None] = leaf(None, at_least=0)
    past: Parsed[Snapshots | None] = static(None)

    def derive(self) -> dict[str, Any]:
        check_count(len(self.members), "players", "members")
        with within("members"):
            return {"members": tuple(FixedPlayer.seated(member, self.env, self.seats) for member in self.members)}

    def validate(self) -> None:
        if bool(self.members) == bool(self.past):
            raise ConfigError("needs either members, or past=true for snapshots of the learner.")
        if self.past and not self.env.symmetric:
            raise ConfigError(
                "needs a game whose seats are alike. In any other game, train the learner alone with algo.pool.", "past"
            )
        if self.weights is not None and (len(self.weights) != len(self.members) or not any(self.weights)):
            raise ConfigError(
                f"needs a weight for each of the {len(self.members)} members, and at least one above 0.", "weights"
            )
        if self.reward_transforms or self.anneal:
            raise ConfigError("opponents do not learn, so they take no reward_transforms and no anneal.")
        if self.past:
            with within("past"):
                self.past.check_divides(self.num_envs)

    @property
    def sets(self) -> tuple[Seats, ...]:
        return () if self.past else (self.seats,)

    def agents(self, state: Any = None) -> tuple[Agent, ...]:
        members = tuple(member.agent for member in cast(tuple[FixedPlayer, ...], self.members))
        # A mixture also begins every episode afresh, whatever a member would rather remember.
        if len(members) < 2 and all(map(_starts_afresh, members)):
            return members
        params = (
            tuple(member.params for member in members),
            jnp.array(self.weights or [1.0] * len(members), jnp.float32),
        )
        mixture = Mixture(policies=tuple(member.policy for member in members))
        return (Agent(policy=mixture, seats=self.seats, params=params),)


def names_a_run(entry: Any) -> bool:
    """Whether it is the path of a run folder, the name of a pretrained run, or the result of a job."""
    is_path = isinstance(entry, os.PathLike) or (isinstance(entry, str) and "/" in entry)
    return is_path and not os.fspath(entry).endswith((".yaml", ".yml"))


def _starts_afresh(agent: Agent) -> bool:
    if type(agent.policy).next_episode is NetworkPolicy.next_episode:
        return type(agent.policy.network).next_episode is Network.next_episode  # type: ignore[attr-defined]
    return type(agent.policy).next_episode is Policy.next_episode


class Mixture(Policy):
    """One of `policies`, drawn for each episode. Its parameters are theirs, and their weights."""

    policies: tuple[Policy, ...] = static()

    def initial_memory(self, params: Any, key: Array, seats: int) -> tuple[Array, tuple]:
        draw_key, *keys = random.split(key, 1 + len(self.policies))
        members = zip(self.policies, params[0], keys, strict=True)
        return draw(draw_key, params[1]), tuple(
            policy.initial_memory(member, key, seats) for policy, member, key in members
        )

    def play(self, params: Any, memory: Any, obs: Observation, mask: Array | None, noise: SamplingNoise) -> Turn:
        drawn, memories = memory
        members = zip(self.policies, params[0], memories, strict=True)
        turns = [policy.play(member, member_memory, obs, mask, noise) for policy, member, member_memory in members]
        move = turns[0].move
        for index, turn in enumerate(turns[1:], 1):
            move = select(drawn == index, turn.move, move)
        return Turn(move, (drawn, tuple(turn.memory for turn in turns)))

    def payments(self, params: Any, memory: Any, obs: Observation, others_actions: Array) -> Array:
        drawn, memories = memory
        paid = super().payments(params, memory, obs, others_actions)
        for index, (policy, member) in enumerate(zip(self.policies, params[0], strict=True)):
            paid = select(drawn == index, policy.payments(member, memories[index], obs, others_actions), paid)
        return paid

    @property
    def pays(self) -> bool:
        return any(policy.pays for policy in self.policies)

    def __call__(self, params: Any, memory: Any, obs: Observation, mask: Array | None) -> tuple[Any, Any]:
        from jaxmarl_social.agents.distributions import of_one_kind

        drawn, memories = memory
        members = zip(self.policies, params[0], memories, strict=True)
        dists, memories = zip(
            *(policy(member, member_memory, obs, mask) for policy, member, member_memory in members), strict=True
        )
        return take(stack(of_one_kind(list(dists))), drawn), (drawn, memories)

    def _draws(self, params: Any) -> tuple[Array, Any] | None:
        if jax.tree.leaves(memories := jax.eval_shape(lambda: self.initial_memory(params, jax.random.key(0), 1)[1])):
            return None
        return params[1], (jnp.arange(len(self.policies)), memories)

    def as_greedy(self) -> Self:
        return self.replace(policies=tuple(policy.as_greedy() for policy in self.policies))
