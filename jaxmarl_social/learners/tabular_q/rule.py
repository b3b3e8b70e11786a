"""One step of tabular Q-learning, and the test of convergence."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import argmax, look_up

FOR_EVER = 2**31 - 1  # the most steps that can be counted


class Tables(NamedTuple):
    weights: Any  # the action values, [seats, rows, choices]
    steps: Array  # that have been learned from
    stable_steps: Array  # since a greedy action last changed


class Transition(NamedTuple):
    """One step of one game. Every array has a leading axis of the learner's seats."""

    row: Array
    legal: Any  # [seats, choices]
    active: Array
    action: Array
    reward: Array
    next_row: Array
    next_legal: Any
    terminated: Array


class Rule(NamedTuple):
    """The coefficients of `TabularQ`. If it `freezes`, tables that have converged learn no more."""

    lr: Any
    gamma: Any
    exploration_decay: Any
    patience: Any
    freezes: bool

    def epsilon(self, steps: Array) -> Array:
        """The probability of a random action after so many steps."""
        return jnp.exp(-self.exploration_decay * steps.astype(jnp.float32))

    def has_converged(self, tables: Tables) -> Array:
        return tables.stable_steps >= self.patience

    def updated_value(self, tables: Tables, value: Array, reward: Array, next_value: Array) -> Array:
        return jnp.where(self._is_frozen(tables), value, value + self.lr * (reward + self.gamma * next_value - value))

    def counted(self, tables: Tables, weights: Array, greedy_changed: Array) -> Tables:
        """The tables after one more step, which has made their values `weights`."""
        steps = tables.steps + (~self._is_frozen(tables) & (tables.steps < FOR_EVER))
        stable_steps = jnp.where(greedy_changed, 0, jnp.minimum(tables.stable_steps + 1, self.patience))
        return Tables(weights, steps, stable_steps)

    def learn(self, tables: Tables, step: Transition) -> Tables:
        """A seat that waits for its turn has no choice, so all the values of its row move alike."""
        seats, _, choices = tables.weights.shape
        seat = np.arange(seats, dtype=np.int32)
        old, following = (look_up(tables.weights, seat, row) for row in (step.row, step.next_row))
        next_value = jnp.where(step.terminated, 0.0, _only(step.next_legal, following).max(-1))
        was_played = (step.action[:, None] == np.arange(choices)[None]) | ~step.active[:, None]
        new = jnp.where(was_played, self.updated_value(tables, old, step.reward[:, None], next_value[:, None]), old)
        changed = step.active & (argmax(_only(step.legal, new)) != argmax(_only(step.legal, old)))
        return self.counted(tables, tables.weights.at[seat, step.row].set(new), changed.any())

    def _is_frozen(self, tables: Tables) -> Array:
        return self.has_converged(tables) if self.freezes else jnp.asarray(False)


def joint_actions(seats: int, choices: int) -> Array:
    """All of them, `[choices^seats, seats]`, in the order of numbers whose highest digit is seat 0's action."""
    return jnp.indices((choices,) * seats, jnp.int32).reshape(seats, -1).T


def _only(legal: Array, values: Array) -> Array:
    return jnp.where(legal, values, -jnp.inf)
