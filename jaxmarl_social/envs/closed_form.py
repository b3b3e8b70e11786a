"""The iterated matrix game in closed form, as in Foerster et al. 2018 (LOLA)."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import checked
from jaxmarl_social.envs.payoffs import payoff_table

FEW_STATES = 9


def iterated_returns(payoffs: Any, policies: Any, gamma: Any, horizon: int | None = None) -> Array:
    """Each seat's exact `E[sum_t gamma^t r_t]`, `[2]`, differentiable to any order in all but the horizon.

    Args:
        payoffs: as for the game `matrix` with two seats, such as `make("ipd").payoffs`.
        policies: `[2, 1 + choices^2, choices]`, each seat's probabilities of its actions for each entry of its own
            observation: the start, then `1 + own * choices + other` for the last actions. With two choices it may
            be `[2, 5]`, the probability of action 0 at the start and after CC, CD, DC and DD.
        horizon: the number of steps; None plays for ever, which needs `gamma` below 1.
    """
    table = jnp.asarray(payoff_table(payoffs))
    if table.shape[-1] != 2:
        raise ConfigError(f"the closed form is for 2 players, but this table is for {table.shape[-1]}.", "payoffs")
    with within("horizon"):
        horizon = checked(horizon, int | None, {"at_least": 1, "below": 2**31})
    with within("gamma"):
        gamma = checked(gamma, float, {"at_least": 0, "at_most" if horizon else "below": 1})
    rows, columns, _ = table.shape
    choices = max(rows, columns)
    first, second = _probabilities(policies, rows, columns)

    # A Markov chain over the last joint action, which each seat sees with its own action first.
    start = jnp.outer(first[0], second[0]).ravel()
    after_first = first[1:].reshape(choices, choices, rows)[:rows, :columns]
    after_second = second[1:].reshape(choices, choices, columns)[:columns, :rows].swapaxes(0, 1)
    moves = after_first[..., None] * after_second[..., None, :]
    moves, rewards = gamma * moves.reshape(len(start), -1), table.reshape(-1, 2)
    with jax.default_matmul_precision("float32"):
        if horizon is None:
            return _for_ever(start, moves, rewards)
        return start @ jax.lax.fori_loop(1, horizon, lambda _, later: rewards + moves @ later, rewards)


def _for_ever(start: Array, moves: Array, rewards: Array) -> Array:
    """`start (I - moves)^-1 rewards`. A few states are eliminated one by one, which under `vmap` beats a solver."""
    if len(start) > FEW_STATES:
        return start @ jnp.linalg.solve(jnp.eye(len(start)) - moves, rewards)
    # Each row holds the probabilities of the states that are left, and then what is earned before reaching one.
    rows = jnp.block([[moves, rewards], [start, jnp.zeros(2)]])
    while len(rows) > 1:
        rows = rows[1:, 1:] + rows[1:, :1] * (rows[:1, 1:] / (1 - rows[0, 0]))
    return rows[0]


def _probabilities(policies: Any, rows: int, columns: int) -> tuple[Array, Array]:
    """Each seat's policy over the actions that it has."""
    choices, policies = max(rows, columns), jnp.asarray(policies, float)
    shape = (2, 1 + choices**2, choices)
    if choices == 2 and policies.shape == shape[:2]:
        policies = jnp.stack([policies, 1 - policies], -1)
    if policies.shape != shape:
        wanted = f"{list(shape)}{' or [2, 5]' if choices == 2 else ''}"
        raise ConfigError(f"must have the shape {wanted}, got {list(policies.shape)}.", "policies")
    by_seat = policies[0, :, :rows], policies[1, :, :columns]
    for policy in by_seat:
        if not isinstance(policy, jax.core.Tracer) and (policy.min() < 0 or not np.allclose(policy.sum(-1), 1, 1e-4)):
            raise ConfigError("must be probabilities that add up to 1 over a seat's actions, not logits.", "policies")
    return by_seat
