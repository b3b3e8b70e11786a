"""Exact best responses to a fixed pair of policies: one solver for game trees, and one for tables of states."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import look_up
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.solvable import GameTree, StateTable, TreeGame

Policy = Callable[[TimeStep], Array]  # one timestep -> both seats' action probabilities, [2, choices]
# Backward induction stops early once no value moves by more than this, which is float32 rounding.
TOLERANCE = 2e-7


class ExactValues(NamedTuple):
    """Each seat's expected results in one episode, `[2]`, against the other seat's policy."""

    on_policy: Array  # the return of the seat's own policy
    best_response: Array  # the highest return that the seat could get
    best_response_score: Array | None = None  # the highest wins + draws / 2 that it could get, if the game keeps score

    @property
    def exploitability(self) -> Array:
        """What a seat gains by switching to its best response, averaged over the seats: half of NashConv."""
        return (self.best_response - self.on_policy).mean(-1)


class SequenceForm(NamedTuple):
    """A game tree in sequence form, in which the payoffs are linear in each seat's chances of following its sequences.

    A sequence is the list of a seat's own decisions so far, and is named by the last: `2 + choices * i + action` for
    an action in information state `i`. Sequences 0 and 1 are the two seats' empty ones.
    """

    examples: np.ndarray  # [information states, 2], a node and a deal at which each occurs
    parents: np.ndarray  # [information states], the sequence that leads there
    endings: np.ndarray  # [endings, 2], each seat's sequence
    payoffs: np.ndarray  # [endings, 2], weighted by the chance of the deal
    depth: int  # the length of the longest sequence


def sequence_form(tree: GameTree) -> SequenceForm:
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
    over = tree.movers < 0
    return SequenceForm(
        examples=np.array(examples, np.int32),
        parents=np.array(parents, np.int32),
        endings=sequences[over].reshape(-1, 2),
        payoffs=tree.payoffs[over].reshape(-1, 2) / deals,
        depth=int(lengths.max()),
    )


def solve_tree(game: TreeGame, policy: Policy) -> ExactValues:
    """The best response picks one action for each information state, so it cannot use what the seat does not see."""
    tree = game.game_tree()
    form = sequence_form(tree)
    nodes, deals = form.examples.T
    both_seats = jax.vmap(lambda node, deal: policy(game.timestep_at(node, deal)))(nodes, deals)
    probabilities = jnp.where(tree.movers[nodes, None] == 0, both_seats[:, 0], both_seats[:, 1])
    legal = tree.children[nodes] >= 0

    def extend(_: Array, reach: Array) -> Array:
        return jnp.concatenate([reach[:2], (reach[form.parents, None] * probabilities).ravel()])

    # The chance that a seat's own choices follow each sequence. Every pass settles those one action longer.
    reach = jax.lax.fori_loop(0, form.depth, extend, jnp.ones(2 + legal.size))
    offered = form.payoffs * reach[form.endings[:, ::-1]]
    immediate = jnp.zeros_like(reach).at[form.endings].add(offered)

    def back_up(_: Array, values: Array) -> Array:
        best = jnp.where(legal, values[2:].reshape(legal.shape), -jnp.inf).max(-1)
        return immediate.at[form.parents].add(best)

    best = jax.lax.fori_loop(0, form.depth, back_up, immediate)
    return ExactValues(on_policy=(offered * reach[form.endings]).sum(0), best_response=best[:2])


def solve_table(table: StateTable, policy: Policy, horizon: int) -> ExactValues:
    """Backward induction over `horizon` steps. An episode that reaches the limit is a draw, and pays nothing more."""
    probabilities = jax.vmap(policy, out_axes=-1)(table.timesteps)  # [2, choices, states]

    def solve_seat(seat: int) -> Array:
        # Scores count from a draw, so that an unfinished episode is worth 0 in each of the three problems.
        rewards = jnp.stack([table.rewards[..., seat], table.rewards[..., seat], table.scores[..., seat] - 0.5])
        # One problem at a time: XLA's CPU gathers are several times as slow on rows as on single numbers.
        return jax.lax.map(
            lambda problem: start_values(table, probabilities, seat, horizon, [problem[0]], problem[1])[0],
            (rewards, jnp.array([False, True, True])),
        )

    on_policy, best_response, best_lead = jnp.stack([solve_seat(0), solve_seat(1)], axis=1)
    return ExactValues(on_policy, best_response, best_response_score=0.5 + best_lead)


def start_values(
    table: StateTable, probabilities: Array, seat: int, horizon: int, rewards: Sequence[Array], responds: Array
) -> Array:
    """The expected sum of each of `rewards`, `[branches, states]`.

    `seat` follows its policy, or if it `responds` makes the most of the first of them.
    """
    own_policy = probabilities[seat]
    weights = table.chances * probabilities[1 - seat, table.actions[:, 1 - seat]]
    branches_by_action = [np.flatnonzero(table.actions[:, seat] == action) for action in range(len(own_policy))]
    immediate = [[sum(weights[b] * own[b] for b in branches) for branches in branches_by_action] for own in rewards]

    def action_values(immediate: list[Any], values: Array) -> list[Array]:
        return [
            sum((weights[b] * look_up(values, table.successors[b]) for b in branches), now)
            for now, branches in zip(immediate, branches_by_action, strict=True)
        ]

    def better(first: Sequence[Array], second: Sequence[Array]) -> Any:
        others = (jnp.where(second[0] > first[0], b, a) for a, b in zip(first[1:], second[1:], strict=True))
        return [jnp.maximum(first[0], second[0]), *others]

    def back_up(carry: tuple[Array, list[Array], Array]) -> tuple[Array, list[Array], Array]:
        steps, values, _ = carry
        by_reward = list(map(action_values, immediate, values))
        best = functools.reduce(better, zip(*by_reward, strict=True))
        followed = (sum(map(jnp.multiply, own_policy, own)) for own in by_reward)
        earlier = [jnp.pad(jnp.where(responds, *pair), (0, 1)) for pair in zip(best, followed, strict=True)]
        return steps + 1, earlier, jnp.abs(jnp.stack(earlier) - jnp.stack(values)).max()

    _, values, change = jax.lax.while_loop(
        lambda carry: (carry[0] < horizon) & (carry[2] > TOLERANCE),
        back_up,
        (jnp.int32(0), [jnp.zeros(weights.shape[1] + 1)] * len(rewards), jnp.array(jnp.inf, float)),
    )
    return jnp.where(jnp.isnan(change), jnp.nan, jnp.stack(values)[:, 0])
