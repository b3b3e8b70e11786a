"""A game tree in sequence form, in which the payoffs are linear in each seat's realisation probabilities.

A sequence is the list of a seat's own decisions so far, and is named by the last: `2 + choices * i + action` for an
action in information state `i`. Sequences 0 and 1 are the two seats' empty ones.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.tabular import Tabular
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.solvable import TreeGame


class SequenceForm:
    """Probabilities are `[information states, choices]`, and a reach or a value is `[sequences]`.

    Attributes:
        movers, legal: `[information states, ...]`, who acts and how it may.
        examples: `[information states, 2]`, a node and a deal at which each occurs.
        parents: `[information states]`, the sequence that leads there.
        endings: `[endings, 2]`, each seat's sequence.
        payoffs: `[endings, 2]`, weighted by the probability of the deal.
        depth: the length of the longest sequence.
    """

    def __init__(self, game: TreeGame) -> None:
        tree = game.game_tree()
        (nodes, deals, _), choices = tree.views.shape, tree.children.shape[1]
        sequences = np.broadcast_to(np.arange(2, dtype=np.int32), (nodes, deals, 2)).copy()
        lengths = np.zeros((nodes, 2), int)
        examples: list[tuple[int, int]] = []
        parents: list[int] = []
        for node in np.flatnonzero(tree.movers >= 0).tolist():
            seat = tree.movers[node]
            _, first_deals, states = np.unique(tree.views[node, :, seat], return_index=True, return_inverse=True)
            for action in np.flatnonzero(tree.children[node] >= 0):
                child = tree.children[node, action]
                sequences[child] = sequences[node]
                sequences[child, :, seat] = 2 + choices * (len(parents) + states) + action
                lengths[child] = lengths[node] + (np.arange(2) == seat)
            examples.extend((node, deal) for deal in first_deals)
            parents.extend(sequences[node, first_deals, seat])
        over, self.game, self.deals, self.depth = tree.movers < 0, game, deals, int(lengths.max())
        self.examples, self.parents = np.array(examples, np.int32), np.array(parents, np.int32)
        self.movers, self.legal = tree.movers[self.examples[:, 0]], tree.children[self.examples[:, 0]] >= 0
        self.endings, self.payoffs = sequences[over].reshape(-1, 2), tree.payoffs[over].reshape(-1, 2) / deals

    def asked(self, policy: Callable[[TimeStep], Array]) -> Array:
        """The mover's row, in each information state, of what `policy` gives for both seats."""
        with jax.default_matmul_precision("float32"):
            both = jax.vmap(lambda node, deal: policy(self.game.timestep_at(node, deal)))(*self.examples.T)
        return jnp.where(self.movers[:, None] == 0, both[:, 0], both[:, -1])

    def played(self, policy: Callable[[TimeStep], Array]) -> Array:
        """The probabilities of what the game makes of `policy`'s actions: it plays an illegal one as its default.

        A game that names no `default_action` gives NaN where one is taken, as its tree does not say what follows.
        """
        probabilities, choices = self.asked(policy), self.legal.shape[1]
        check_choices(probabilities.shape[-1], choices)
        illegal = jnp.where(self.legal, 0, probabilities).sum(-1, keepdims=True)
        legal = jnp.where(self.legal, probabilities, 0)
        if (default := getattr(self.game, "default_action", None)) is None:
            return jnp.where(illegal > 1e-6, jnp.nan, legal)
        return legal + jnp.where(np.arange(choices)[None] == default, illegal, 0)

    def reach(self, probabilities: Array) -> Array:
        """The probability that a seat plays each sequence. Every pass settles those that are one action longer."""

        def extend(_: Array, reach: Array) -> Array:
            return jnp.concatenate([reach[:2], (reach[self.parents, None] * probabilities).ravel()])

        return jax.lax.fori_loop(0, self.depth, extend, jnp.ones(2 + self.legal.size))

    def reaches(self, agent: Agent) -> tuple[Array, Array]:
        """The probabilities of the members that an agent draws for an episode, and each one's reach in its seats."""

        def of(memory: Array) -> Array:
            return self.reach(self.played(lambda timestep: agent(memory, timestep)[0].probs))

        draws = agent.policy._draws(agent.params)
        assert draws is not None
        probs, memories = draws
        return probs / probs.sum(), jax.vmap(of, axis_size=len(probs))(memories)

    def joined(self, first: Array, second: Array) -> Array:
        """Seat 0's sequences of one reach, and seat 1's of another."""
        return jnp.where(np.r_[0, 1, self.movers.repeat(self.legal.shape[1])] == 0, first, second)

    def returns(self, first: Array, second: Array) -> Array:
        """`[2]`, from each seat's reach."""
        return (self.payoffs * (first[self.endings[:, 0]] * second[self.endings[:, 1]])[:, None]).sum(0)

    def values(self, reach: Array, probabilities: Array | None = None, payoffs: Array | None = None) -> Array:
        """What follows each sequence, weighted by the deal and by the other seat's `reach`.

        From there on its seat follows `probabilities`, or without them plays its best. A seat has one action for
        each information state, so it cannot use what it does not see.
        """
        offered = (self.payoffs if payoffs is None else payoffs) * reach[self.endings[:, ::-1]]
        immediate = jnp.zeros_like(reach).at[self.endings].add(offered)

        def back_up(_: Array, values: Array) -> Array:
            if probabilities is None:
                return immediate.at[self.parents].add(self.by_action(values, -jnp.inf).max(-1))
            return immediate.at[self.parents].add((self.by_action(values) * probabilities).sum(-1))

        return jax.lax.fori_loop(0, self.depth, back_up, immediate)

    def by_action(self, values: Array, illegal: float = 0.0) -> Array:
        return jnp.where(self.legal, values[2:].reshape(self.legal.shape), illegal)

    def agent(self, logits: Array, seats: tuple[int, ...] = (0, 1)) -> Agent:
        """What plays these logits, `[information states, choices]`."""
        seen = Observation(vector=self.asked(lambda timestep: timestep.obs.vector))
        return Agent(policy=Tabular(), seats=seats, params=Tabular.table(seen, logits))


def check_choices(given: int, choices: int) -> None:
    if given != choices:
        raise ConfigError(f"the agent chooses among {given} actions, but this game has {choices}.")


def check_tree(env: Env, needed_by: str) -> None:
    """For a table of its information states, which `Tabular` tells apart by up to 32 bits."""
    if not (isinstance(env, TreeGame) and env.binary_observations and env.observation_space.vector.size <= 32):
        raise ConfigError(f"{needed_by} needs a game tree, as kuhn and leduc have without wrappers.")
