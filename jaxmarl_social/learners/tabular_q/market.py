"""Q-learning firms in one market, as a loop of a few look-ups for each period.

A run takes millions of periods, one after the other. So this loop builds no observations and samples no distributions:
the profits and the random actions are worked out beforehand, and each row's greedy action is kept beside its values.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import added_up, look_up, select, short_sum
from jaxmarl_social.core.metrics import Metrics, rate
from jaxmarl_social.core.xla.backend import scan
from jaxmarl_social.core.xla.one_kernel import in_one_kernel, set_in_each
from jaxmarl_social.envs.pricing import Pricing
from jaxmarl_social.learners.tabular_q.rule import Rule, Tables, joint_actions

_GREEDY = -1  # in place of a random action
_FEW_PRICES = 64


class _Market(NamedTuple):
    tables: Tables
    greedy: Array  # [seats, rows]
    history: Array  # as in the game's state
    rows: Array  # [seats], which `history` is in each firm's table
    earned: Array  # [seats]


def play_market(
    env: Pricing, rule: Rule, tables: Tables, history: Array, key: Array, periods: int
) -> tuple[Tables, Array, Metrics]:
    """The tables and the history after so many periods, and the metrics of those periods."""
    firms, choices = env.num_agents, env.num_prices
    seats = np.arange(firms, dtype=np.int32)
    words = random.bits(key, (2, periods, firms))
    epsilon = rule.epsilon(tables.steps + jnp.arange(periods, dtype=jnp.float32))
    random_actions = jnp.where(random.fraction(words[0]) < epsilon[:, None], random.below(words[1], choices), _GREEDY)
    profits = jax.vmap(env.profits)(joint_actions(firms, choices)).reshape(*[choices] * firms, firms)

    def period(market: _Market, random_action: Array) -> tuple[_Market, None]:
        tables, greedy, history, rows, earned = market
        greedy_action = look_up(greedy, seats, rows)
        action = jnp.where(random_action == _GREEDY, greedy_action, random_action)
        profit = look_up(profits, *action)
        history = jnp.concatenate([action[None], history[:-1]])
        next_rows = _rows(env, history)

        next_value = look_up(tables.weights, seats, next_rows, look_up(greedy, seats, next_rows))
        value = rule.updated_value(tables, look_up(tables.weights, seats, rows, action), profit, next_value)
        weights = set_in_each(tables.weights, (rows, action), value)
        best = _argmax(look_up(weights, seats, rows))
        tables = rule.counted(tables, weights, short_sum((best != greedy_action).astype(jnp.int32)) > 0)
        return _Market(tables, set_in_each(greedy, (rows,), best), history, next_rows, earned + profit), None

    start = _Market(tables, _argmax(tables.weights), history, _rows(env, history), jnp.zeros(firms, jnp.float32))
    end = in_one_kernel(lambda: scan(period, start, random_actions)[0])
    metrics = {"reward": rate(end.earned, periods), "profit_gain": rate(env.profit_gain(end.earned / periods))}
    return end.tables, end.history, metrics


def _argmax(values: Array) -> Array:
    """`values.argmax(-1)` by a knockout of halves, whose comparisons need not wait for each other."""

    def best(start: int, stop: int) -> tuple[Array, Array]:
        if stop - start == 1:
            return values[..., start], jnp.int32(start)
        middle = (start + stop) // 2
        lower, upper = best(start, middle), best(middle, stop)
        return select(upper[0] > lower[0], upper, lower)

    choices = values.shape[-1]
    return best(0, choices)[1] if choices <= _FEW_PRICES else values.argmax(-1).astype(jnp.int32)


def _rows(env: Pricing, history: Array) -> Array:
    """`[seats]`: the numbers that `ValueTable.rows` gives to the observations of this history."""
    firms, digits = env.num_agents, env.memory * env.num_agents
    place_values = env.num_prices ** np.arange(digits, dtype=np.int32)[::-1].reshape(env.memory, firms)
    position = np.argsort(env.seen_order, axis=1)  # at which each seat sees each firm
    terms = [history[age, firm] * place_values[age, position[:, firm]] for age, firm in np.ndindex(env.memory, firms)]
    return added_up([jnp.zeros(firms, jnp.int32), *terms])
