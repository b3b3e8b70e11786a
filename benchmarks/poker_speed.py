"""Steps per second of Kuhn and Leduc poker beside pgx's: `python -m benchmarks.poker_speed`.

Each library plays 1024 games with random legal actions and its own auto-reset. Both get the same keys and the same
random numbers for choosing actions, drawn beforehand so that only the games are timed. pgx shows the mover a summary
of the hand; our games show both seats their full information states.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import pgx
import pgx.experimental
from jax import Array

import jaxmarl_social as js
from benchmarks.timing import compare, report

GAMES, STEPS = 1024, 1000
PGX_NAMES = {"kuhn": "kuhn_poker", "leduc": "leduc_holdem"}


class Table(NamedTuple):
    """One game of either library. Its state includes the observation, so every step has to compute that."""

    reset: Callable[[Array], Any]
    step: Callable[[Array, Any, Array], tuple[Any, Array]]  # (key, state, action) -> (state, rewards)
    legal: Callable[[Any], Array]


def our_table(name: str) -> Table:
    env = js.make(name)

    def step(key: Array, carry: Any, action: Array) -> tuple[Any, Array]:
        state, timestep, upcoming = js.auto_reset(env, key, carry[0], jnp.stack([action, action]), "games")
        return (state, upcoming), timestep.reward

    return Table(env.reset, step, lambda carry: carry[1].action_mask[0])


def pgx_table(name: str) -> Table:
    env = pgx.make(PGX_NAMES[name])
    step_or_reset = pgx.experimental.auto_reset(env.step, env.init)

    def step(key: Array, state: Any, action: Array) -> tuple[Any, Array]:
        state = step_or_reset(state, action, key)
        return state, state.rewards

    return Table(env.init, step, lambda state: state.legal_action_mask)


def legal_action(legal: Array, uniform: Array) -> Array:
    counts = [legal[0].astype(jnp.int32)]
    for allowed in legal[1:]:
        counts.append(counts[-1] + allowed)
    return sum((uniform * counts[-1] >= count).astype(jnp.int32) for count in counts[:-1])


def play(table: Table, first_key: Array, keys: Array, uniforms: Array) -> tuple[Any, Array]:
    """The last state of one game, and its summed rewards."""

    def step(carry: tuple[Any, Array], inputs: tuple[Array, Array]) -> tuple[tuple[Any, Array], None]:
        (state, total), (key, uniform) = carry, inputs
        state, rewards = table.step(key, state, legal_action(table.legal(state), uniform))
        return (state, total + rewards), None

    return jax.lax.scan(step, (table.reset(first_key), jnp.zeros(2)), (keys, uniforms))[0]


def main() -> None:
    reset_key, step_key, action_key = jax.random.split(jax.random.key(1000), 3)
    inputs = (
        jax.random.split(reset_key, GAMES),
        jax.random.split(step_key, (STEPS, GAMES)),
        jax.random.uniform(action_key, (STEPS, GAMES)),
    )
    for name in PGX_NAMES:
        tables = {"jaxmarl_social": our_table(name), f"pgx {pgx.__version__}": pgx_table(name)}
        programs = {
            library: partial(jax.jit(jax.vmap(partial(play, table), (0, 1, 1), axis_name="games")), *inputs)
            for library, table in tables.items()
        }
        report(f"{name}, {GAMES} games", compare(programs), GAMES * STEPS)


if __name__ == "__main__":
    main()
