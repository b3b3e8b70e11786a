"""Steps per second of our games beside their peers': `python -m benchmarks.game_speed [GAME ...]`.

Each library plays 1024 games with random legal actions and its own auto-reset. Both get the same keys and the same
random numbers for choosing actions, drawn beforehand so that only the games are timed. pgx shows the mover a summary
of the hand; our poker games show both seats their full information states. JaxMARL's simple spread has other rewards
than `spread`, and needs no assignment. The commons have no peer that installs beside them.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

import jaxmarl_social as js
from benchmarks.timing import Program, compare, peak_megabytes, report
from jaxmarl_social.interop.outward import peer

GAMES, STEPS = 1024, 1000
OURS = "jaxmarl_social"
RUSP = {"random_horizon": {"stop_chance": 0.05}, "rusp": True}


class Table(NamedTuple):
    """One game of either library. Its state includes the observations, so every step has to compute them."""

    reset: Callable[[Array], Any]
    step: Callable[[Array, Any, Array], tuple[Any, Array]]  # (key, state, a uniform for each seat) -> (state, rewards)
    seats: int = 2


def our_table(name: str, turns: bool = False, **options: Any) -> Table:
    """With `turns`, the actions are legal for seat 0; otherwise they are uniform."""
    env = js.make(name, **options)
    space: Any = env.action_space

    def step(key: Array, carry: Any, uniforms: Array) -> tuple[Any, Array]:
        uniforms = jnp.broadcast_to(uniforms.reshape(-1, *[1] * len(space.shape)), (env.num_agents, *space.shape))
        if turns:
            actions = jnp.full(2, legal_action(carry[1].action_mask[0], uniforms[0]))
        elif isinstance(space, js.Discrete):
            actions = (uniforms * space.choices).astype(jnp.int32)
        else:
            actions = space.low + uniforms * (space.high - space.low)
        state, timestep, upcoming = js.auto_reset(env, key, carry[0], actions, "games")
        return (state, upcoming), timestep.reward

    return Table(env.reset, step, env.num_agents)


def pgx_table(name: Any) -> Table:
    import pgx.experimental

    env = pgx.make(name)
    step_or_reset = pgx.experimental.auto_reset(env.step, env.init)

    def step(key: Array, state: Any, uniforms: Array) -> tuple[Any, Array]:
        state = step_or_reset(state, legal_action(state.legal_action_mask, uniforms[0]), key)
        return state, state.rewards

    return Table(env.init, step)


def jaxmarl_table(name: str, **options: Any) -> Table:
    env = peer("jaxmarl").make(name, **options)

    def step(key: Array, carry: Any, uniforms: Array) -> tuple[Any, Array]:
        actions = dict(zip(env.agents, (uniforms * 5).astype(jnp.int32), strict=True))
        obs, state, rewards, _, _ = env.step(key, carry[1], actions)
        return (obs, state), jnp.stack([rewards[agent] for agent in env.agents])

    return Table(env.reset, step, len(env.agents))


CONTESTS: dict[str, Callable[[], dict[str, Table]]] = {
    "coin_game": lambda: {
        OURS: our_table("coin_game", coins=2),
        "JaxMARL": jaxmarl_table("coin_game", num_inner_steps=50, num_outer_steps=1),
    },
    "kuhn": lambda: {OURS: our_table("kuhn", turns=True), "pgx": pgx_table("kuhn_poker")},
    "leduc": lambda: {OURS: our_table("leduc", turns=True), "pgx": pgx_table("leduc_holdem")},
    "spread": lambda: {OURS: our_table("spread"), "JaxMARL": jaxmarl_table("MPE_simple_spread_v3")},
    "indirect_reciprocity": lambda: {
        "bare": our_table("indirect_reciprocity"),
        "under RUSP": our_table("indirect_reciprocity", wrappers=RUSP),
    },
    "harvest": lambda: {OURS: our_table("harvest")},
    "cleanup": lambda: {OURS: our_table("cleanup")},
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

    return jax.lax.scan(step, (table.reset(first_key), jnp.zeros(table.seats)), (keys, uniforms))[0]


def program(table: Table, games: int, steps: int) -> Program:
    reset_key, step_key, action_key = jax.random.split(jax.random.key(1000), 3)
    return Program(
        jax.jit(jax.vmap(partial(play, table), (0, 1, 1), axis_name="games")),
        (
            jax.random.split(reset_key, games),
            jax.random.split(step_key, (steps, games)),
            jax.random.uniform(action_key, (steps, games, table.seats)),
        ),
    )


def main() -> None:
    for name in sys.argv[1:] or CONTESTS:
        steps = STEPS // (10 if name in ("harvest", "cleanup") else 1)
        programs = {library: program(table, GAMES, steps) for library, table in CONTESTS[name]().items()}
        report(f"{name}, {GAMES} games", compare(programs), GAMES * steps)
        held = next(iter(programs.values())).megabytes()
        print(f"  {held:.0f} MB on the device, {peak_megabytes():.0f} MB at the process's peak")


if __name__ == "__main__":
    main()
