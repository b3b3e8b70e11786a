"""Exact best responses to a fixed pair of policies: one solver for game trees, and one for tables of states."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.trees import SequenceForm, check_choices
from jaxmarl_social.core.arrays import look_up
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.solvable import StateTable

Policy = Callable[[TimeStep], Array]  # one timestep -> both seats' action probabilities, [2, choices]
# Backward induction stops once no value moves by more than this share of the largest reward: float32's rounding.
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


def solve_tree(form: SequenceForm, reach: Array) -> ExactValues:
    return ExactValues(on_policy=form.returns(reach, reach), best_response=form.values(reach)[:2])


def action_probs(table: StateTable, policy: Policy) -> Array:
    """Both seats' action probabilities `[2, choices, states]`, at full precision on an accelerator too."""
    with jax.default_matmul_precision("float32"):
        probabilities = jax.vmap(policy, out_axes=-1)(table.timesteps)
    check_choices(probabilities.shape[1], int(table.actions.max()) + 1)
    return probabilities


def solve_table(table: StateTable, policy: Policy, horizon: int) -> ExactValues:
    """Backward induction over `horizon` steps. An episode that reaches the limit is a draw, and pays nothing more."""
    probabilities = action_probs(table, policy)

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

    `seat` follows its policy. If it `responds`, it maximises the first of the rewards instead.
    """
    seat_probs = probabilities[seat]
    weights = table.probs * probabilities[1 - seat, table.actions[:, 1 - seat]]
    branches_by_action = [np.flatnonzero(table.actions[:, seat] == action) for action in range(len(seat_probs))]
    immediate = [
        [sum(weights[b] * reward[b] for b in branches) for branches in branches_by_action] for reward in rewards
    ]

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
        followed = (sum(map(jnp.multiply, seat_probs, by_action)) for by_action in by_reward)
        earlier = [jnp.pad(jnp.where(responds, *pair), (0, 1)) for pair in zip(best, followed, strict=True)]
        return steps + 1, earlier, jnp.abs(jnp.stack(earlier) - jnp.stack(values)).max()

    tolerance = TOLERANCE * jnp.abs(jnp.stack(rewards)).max()
    _, values, change = jax.lax.while_loop(
        lambda carry: (carry[0] < horizon) & (carry[2] > tolerance),
        back_up,
        (jnp.int32(0), [jnp.zeros(weights.shape[1] + 1)] * len(rewards), jnp.array(jnp.inf, float)),
    )
    return jnp.where(jnp.isnan(change), jnp.nan, jnp.stack(values)[:, 0])
