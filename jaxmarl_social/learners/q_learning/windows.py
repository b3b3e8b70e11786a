"""n-step targets. A window runs from a step to the seat's n-th next decision, or to the end of the episode."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.arrays import repeat, select, take
from jaxmarl_social.core.xla.backend import scan
from jaxmarl_social.core.xla.fusion import barrier


class Windows(NamedTuple):
    """The target of step t is `reward + discount * value(what step last showed)`. All are `[time, ...]`."""

    reward: Array
    discount: Array
    last: Array
    whole: Array  # false if the data ran out first, which cuts the window short


def n_step_windows(reward: Array, discount: Array, decides_next: Array, done: Array, n: int) -> Windows:
    """The window from every step. Each is discounted by the steps that it really spans. All are `[time, ...]`.

    Args:
        discount: of each step; 0 at a true end, but not at a time limit.
        decides_next: whether the seat is active after the step.
    """
    length = len(reward)
    n = min(n, length + 1)

    def empty(last: Array, whole: bool) -> Windows:
        return repeat(Windows(jnp.float32(0), jnp.float32(1), last, jnp.bool_(whole)), n, *reward.shape[1:])

    def extend(later: Windows, step: tuple[Array, ...]) -> tuple[Windows, Windows]:
        """Row k of `later` is the window from the next step to the (k + 1)-th decision."""
        t, reward, discount, decides_next, done = step
        ended = empty(t, True)
        one_fewer = jax.tree.map(lambda end, rest: jnp.concatenate([end[:1], rest[:-1]]), ended, later)
        rest = select(done[None], ended, select(decides_next[None], one_fewer, later))
        reward, discount = reward[None], discount[None]
        windows = rest._replace(reward=reward + discount * rest.reward, discount=discount * rest.discount)
        return windows, take(windows, -1)

    steps = (jnp.arange(length, dtype=jnp.int32), reward, discount, decides_next, done)
    return scan(extend, empty(jnp.int32(length - 1), False), steps, reverse=True)[1]


def at_times(tree: Any, times: Array) -> Any:
    """For leaves `[time, *batch, ...]` and `times` `[count, *batch]`, the entries `[count, *batch, ...]`."""
    batch = times[0].size
    rows = (times.reshape(-1, batch) * batch + jnp.arange(batch)[None]).reshape(times.shape)

    def gather(x: Array) -> Array:
        flat = x.reshape(len(x) * batch, *x.shape[times.ndim :])
        return flat.at[rows].get(mode="promise_in_bounds", wrap_negative_indices=False)

    return jax.tree.map(gather, tree)


class Turns(NamedTuple):
    """The seats' steps, `[time, *batch, ...]`."""

    decision: Any  # what to store of the step, such as its observation and action
    active: Array
    reward: Array
    discount: Array


class Transition(NamedTuple):
    decision: Any
    reward: Array
    discount: Array
    outcome: Any  # what to bootstrap from


def join_turns(
    waiting: Turns, turns: Turns, outcomes: Any, decides_next: Array, done: Array
) -> tuple[Transition, Array, Turns]:
    """Turn a stream of rollouts into n-step transitions, one for every decision, wherever the rollouts are cut.

    Args:
        waiting: the n latest decisions before `turns`, active where their window is still open. Each holds the reward
            and the discount up to the next one. Start from zeros.
        outcomes: what each step of `turns` showed.

    Returns:
        Transitions `[n + time, *batch, ...]`, which of them are valid, and the next `waiting`.
    """
    n = len(waiting.active)
    rows = jax.tree.map(lambda *parts: jnp.concatenate(parts), waiting, turns)
    decides_next = jnp.concatenate([rows.active[1 : n + 1], decides_next])
    done = jnp.concatenate([jnp.zeros_like(waiting.active), done])
    windows = n_step_windows(rows.reward, rows.discount, decides_next, done, n)
    outcome = at_times(outcomes, barrier(jnp.maximum(windows.last - n, 0)))

    hops = windows if n == 1 else n_step_windows(rows.reward, rows.discount, decides_next, done, 1)
    is_open = rows.active & ~windows.whole
    open_from_here = jnp.cumsum(is_open[::-1], 0)[::-1]
    places = jnp.arange(n, 0, -1).reshape(n, *[1] * is_open.ndim)
    times = (open_from_here[None] >= places).sum(1) - 1
    waiting = at_times(Turns(rows.decision, is_open, hops.reward, hops.discount), jnp.maximum(times, 0))
    transitions = Transition(rows.decision, windows.reward, windows.discount, outcome)
    return transitions, rows.active & windows.whole, waiting._replace(active=times >= 0)
