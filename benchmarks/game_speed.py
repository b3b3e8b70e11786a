"""Steps per second of our games beside their peers': `python -m benchmarks.game_speed [GAME ...]`.

Each library plays 1024 games with random legal actions and its own auto-reset. Both get the same keys and the same
random numbers for choosing actions, drawn beforehand so that only the games are timed. pgx shows the mover a summary
of the hand; our poker games show both seats their full information states.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

import jaxmarl_social as js
from benchmarks.timing import compare, report

GAMES, STEPS = 1024, 1000


class Table(NamedTuple):
    """One game of either library. Its state includes the observations, so every step has to compute them."""

    reset: Callable[[Array], Any]
    step: Callable[[Array, Any, Array], tuple[Any, Array]]  # (key, state, a uniform for each seat) -> (state, rewards)


def our_table(name: str, turns: bool, **options: Any) -> Table:
    env = js.make(name, **options)

    def step(key: Array, carry: Any, uniforms: Array) -> tuple[Any, Array]:
        mask = carry[1].action_mask[0]
        actions = jnp.full(2, legal_action(mask, uniforms[0])) if turns else (uniforms * len(mask)).astype(jnp.int32)
        state, timestep, upcoming = js.auto_reset(env, key, carry[0], actions, "games")
        return (state, upcoming), timestep.reward

    return Table(env.reset, step)


def pgx_table(name: Any) -> Table:
    import pgx.experimental

    env = pgx.make(name)
    step_or_reset = pgx.experimental.auto_reset(env.step, env.init)

    def step(key: Array, state: Any, uniforms: Array) -> tuple[Any, Array]:
        state = step_or_reset(state, legal_action(state.legal_action_mask, uniforms[0]), key)
        return state, state.rewards

    return Table(env.init, step)


def jaxmarl_coin_table() -> Table:
    from jaxmarl.environments.coin_game.coin_game import CoinGame

    env = CoinGame(num_inner_steps=50, num_outer_steps=1)

    def step(key: Array, carry: Any, uniforms: Array) -> tuple[Any, Array]:
        actions = dict(zip(env.agents, (uniforms * 5).astype(jnp.int32), strict=True))
        obs, state, rewards, _, _ = env.step(key, carry[1], actions)
        return (obs, state), jnp.stack([rewards[agent] for agent in env.agents])

    return Table(env.reset, step)


CONTESTS: dict[str, Callable[[], dict[str, Table]]] = {
    "coin_game": lambda: {"jaxmarl_social": our_table("coin_game", False, coins=2), "JaxMARL": jaxmarl_coin_table()},
    "kuhn": lambda: {"jaxmarl_social": our_table("kuhn", True), "pgx": pgx_table("kuhn_poker")},
    "leduc": lambda: {"jaxmarl_social": our_table("leduc", True), "pgx": pgx_table("leduc_holdem")},
}


def legal_action(legal: Array, uniform: Array) -> Array:
    counts = [legal[0].astype(jnp.int32)]
    for allowed in legal[1:]:
        counts.append(counts[-1] + allowed)
    return sum((uniform * counts[-1] >= count).astype(jnp.int32) for count in counts[:-1])


def play(table: Table, first_key: Array, keys: Array, uniforms: Array) -> tuple[Any, Array]:
    """The last state of one game, and its summed rewards."""

    def step(carry: tuple[Any, Array], inputs: tuple[Array, Array]) -> tuple[tuple[Any, Array], None]:
        (state, total), (key, uniform) = carry, inputs
        state, rewards = table.step(key, state, uniform)
        return (state, total + rewards), None

    return jax.lax.scan(step, (table.reset(first_key), jnp.zeros(2)), (keys, uniforms))[0]


def main() -> None:
    reset_key, step_key, action_key = jax.random.split(jax.random.key(1000), 3)
    inputs = (
        jax.random.split(reset_key, GAMES),
        jax.random.split(step_key, (STEPS, GAMES)),
        jax.random.uniform(action_key, (STEPS, GAMES, 2)),
    )
    for name in sys.argv[1:] or CONTESTS:
        programs = {
            library: partial(jax.jit(jax.vmap(partial(play, table), (0, 1, 1), axis_name="games")), *inputs)
            for library, table in CONTESTS[name]().items()
        }
        report(f"{name}, {GAMES} games", compare(programs), GAMES * STEPS)


if __name__ == "__main__":
    main()
