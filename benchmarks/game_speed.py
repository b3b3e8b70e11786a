"""Steps per second of our games beside their peers': `python -m benchmarks.game_speed [GAME ...] [--beside PATH]`.

Every library is timed in the same rollout, as a trainer plays it: a jitted `lax.scan` over a plain `jax.vmap` of the
library's own auto-reset. Each step splits its keys and draws random legal actions with `jax.random`, and stores the
observations, action masks, rewards and end flags as the library returns them. Each library first tries every batch
size. Their best are then timed afresh in alternating turns, which gives the ratio.
"""

import argparse
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

import jaxmarl_social as js
from benchmarks import tables
from benchmarks.elsewhere import Elsewhere
from benchmarks.timing import Program, seconds_a_call, seconds_of
from jaxmarl_social.core.arrays import size_in_bytes
from jaxmarl_social.interop.outward import peer

STEPS = 128
OURS = "jaxmarl_social"
RUSP = {"random_horizon": {"stop_chance": 0.05}, "rusp": True}
DIFFERENCES = {
    "coin_game": "The rules are the same. JaxMARL also keeps statistics of cooperation, and has no action masks.",
    "kuhn": "pgx shows the mover 7 entries. We show each seat its information state of 11, with a mask.",
    "leduc": "pgx shows the mover 34 entries. We show each seat its information state of 30, with a mask.",
    "spread": "JaxMARL's simple spread has other rewards, which need no assignment of landmarks.",
}


class Game(NamedTuple):
    """One game of any library. Its carry holds the state and what the seats see."""

    reset: Callable[[Array], Any]
    # (key, carry, a uniform for each seat that acts) -> (carry, what a trainer stores)
    step: Callable[[Array, Any, Array], tuple[Any, Any]]
    acting_seats: int


def our_game(name: str, turns: bool = False, **options: Any) -> Game:
    """With `turns`, one seat acts at a time, among its legal actions. Otherwise all seats act uniformly."""
    env = js.make(name, **options)
    space: Any = env.action_space

    def step(key: Array, carry: Any, uniforms: Array) -> tuple[Any, Any]:
        state, before = carry
        if turns:
            actions = jnp.full(env.num_agents, legal_action(before.action_mask[0], uniforms[0]))
        else:
            uniforms = jnp.broadcast_to(uniforms.reshape(-1, *[1] * len(space.shape)), (env.num_agents, *space.shape))
            if isinstance(space, js.Discrete):
                actions = (uniforms * space.choices).astype(jnp.int32)
            else:
                actions = space.low + uniforms * (space.high - space.low)
        state, after, upcoming = js.auto_reset(env, key, state, actions)
        return (state, upcoming), (before.obs, before.action_mask, after.reward, after.done)

    return Game(env.reset, step, 1 if turns else env.num_agents)


def pgx_game(name: Any) -> Game:
    import pgx.experimental

    env = pgx.make(name)
    step_or_reset = pgx.experimental.auto_reset(env.step, env.init)

    def step(key: Array, before: Any, uniforms: Array) -> tuple[Any, Any]:
        after = step_or_reset(before, legal_action(before.legal_action_mask, uniforms[0]), key)
        return after, (before.observation, before.legal_action_mask, after.rewards, after.terminated)

    return Game(env.init, step, 1)


def jaxmarl_game(name: str, **options: Any) -> Game:
    env = peer("jaxmarl").make(name, **options)
    choices = env.action_space(env.agents[0]).n

    def step(key: Array, carry: Any, uniforms: Array) -> tuple[Any, Any]:
        before, state = carry
        actions = dict(zip(env.agents, (uniforms * choices).astype(jnp.int32), strict=True))
        obs, state, rewards, dones, _ = env.step(key, state, actions)
        return (obs, state), (before, rewards, dones["__all__"])

    return Game(env.reset, step, len(env.agents))


CONTESTS: dict[str, Callable[[], dict[str, Game]]] = {
    "coin_game": lambda: {
        OURS: our_game("coin_game", coins=2),
        "JaxMARL": jaxmarl_game("coin_game", num_inner_steps=50, num_outer_steps=1),
    },
    "kuhn": lambda: {OURS: our_game("kuhn", turns=True), "pgx": pgx_game("kuhn_poker")},
    "leduc": lambda: {OURS: our_game("leduc", turns=True), "pgx": pgx_game("leduc_holdem")},
    "spread": lambda: {OURS: our_game("spread"), "JaxMARL": jaxmarl_game("MPE_simple_spread_v3")},
    "indirect_reciprocity": lambda: {
        "under RUSP": our_game("indirect_reciprocity", wrappers=RUSP),
        "bare": our_game("indirect_reciprocity"),
    },
}


def legal_action(legal: Array, uniform: Array) -> Array:
    counts = [legal[0].astype(jnp.int32)]
    for allowed in legal[1:]:
        counts.append(counts[-1] + allowed)
    return sum((uniform * counts[-1] >= count).astype(jnp.int32) for count in counts[:-1])


def rollout(game: Game, games: int, steps: int = STEPS) -> Program:
    """The loop is outside the `vmap`, as in a trainer. Inside it, JAX would see that all games share one clock."""

    def step(carry: tuple[Any, Array], _: None) -> tuple[tuple[Any, Array], Any]:
        key, action_key, step_key = jax.random.split(carry[1], 3)
        uniforms = jax.random.uniform(action_key, (games, game.acting_seats))
        states, stored = jax.vmap(game.step)(jax.random.split(step_key, games), carry[0], uniforms)
        return (states, key), stored

    def play(states: Any, key: Array) -> Any:
        return jax.lax.scan(step, (states, key), length=steps)

    reset_key, key = jax.random.split(jax.random.key(1000))
    return Program(jax.jit(play), (jax.jit(jax.vmap(game.reset))(jax.random.split(reset_key, games)), key))


class Entrant(NamedTuple):
    play: Callable[[], Any]  # one rollout
    games: int
    steps: int
    notes: str = ""


def at_its_best(game: Game, batches: Iterable[int], steps: int = STEPS) -> Entrant:
    """The rollout of the batch size that plays the most steps in a second."""
    programs = {games: rollout(game, games, steps) for games in batches}
    rates, compile_seconds = {}, {}
    for games, program in programs.items():
        first = seconds_of(program)
        seconds = seconds_a_call({"": program}, repeats=3)[""]
        rates[games], compile_seconds[games] = games * steps / seconds, max(first - seconds, 0)
    best = max(rates, key=rates.__getitem__)
    program = programs[best]
    stored = size_in_bytes(jax.eval_shape(program.function, *program.arguments)[1]) / (best * steps)
    tried = ", ".join(f"{rate:,.0f} with {games}" for games, rate in rates.items())
    return Entrant(
        program, best, steps, f"{stored:,.0f} bytes a step; {compile_seconds[best]:.1f} s to compile; {tried}"
    )


def race(title: str, entrants: Mapping[str, Entrant], repeats: int = 7) -> dict[str, float]:
    """Each one's steps a second. They are printed, with how many times as fast the first is."""
    seconds = seconds_a_call({name: entrant.play for name, entrant in entrants.items()}, repeats)
    rates = {name: entrant.games * entrant.steps / seconds[name] for name, entrant in entrants.items()}
    print(f"{title} ({jax.devices()[0].device_kind}, JAX {jax.__version__})")
    for name, (_, games, steps, notes) in entrants.items():
        ratio = next(iter(rates.values())) / rates[name]
        print(f"  {name:<24}{rates[name]:>14,.0f} steps/s   ratio {ratio:6.2f}   {games} games x {steps} steps")
        if notes:
            print(f"    {notes}", flush=True)
    return rates


def rollout_elsewhere(name: str, library: str, games: str, steps: str) -> Program:
    return rollout(contestants(name)[library], int(games), int(steps))


def contestants(name: str) -> dict[str, Game]:
    """Ours first, and then its peer if it has one that is installed."""
    try:
        return CONTESTS[name]() if name in CONTESTS else {OURS: our_game(name)}
    except (ImportError, js.ConfigError) as error:
        print(f"{name} runs without its peer: {error}")
        return {OURS: our_game(name)}


def contest(name: str, batches: Sequence[int], steps: int, beside: Path | None) -> dict[str, float]:
    entrants = {library: at_its_best(game, batches, steps) for library, game in contestants(name).items()}
    with ExitStack() as processes:
        if beside:
            library, ours = next(iter(entrants.items()))
            maker = "benchmarks.game_speed:rollout_elsewhere", name, library, str(ours.games), str(steps)
            entrants[beside.name] = Entrant(processes.enter_context(Elsewhere(beside, *maker)), ours.games, steps)
        rates = race(name, entrants)
    if name in DIFFERENCES:
        print(f"  {DIFFERENCES[name]}", flush=True)
    return rates


def add_sizes(parser: argparse.ArgumentParser, on_cpu: Sequence[int], elsewhere: Sequence[int]) -> None:
    """The flags for a rollout's size. The default batch sizes depend on the device."""
    batches = on_cpu if jax.default_backend() == "cpu" else elsewhere
    parser.add_argument("--batches", nargs="+", type=positive, default=batches, help=f"games; by default {batches}")
    parser.add_argument("--steps", type=positive, default=STEPS, help=f"of a rollout; by default {STEPS}")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, but is {text}")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("games", nargs="*", metavar="GAME", help=f"any of ours; by default {', '.join(CONTESTS)}")
    parser.add_argument("--beside", type=Path, metavar="PATH", help="another checkout, timed at our best batch size")
    add_sizes(parser, on_cpu=[256, 1024, 4096, 16384], elsewhere=[4096, 16384, 65536])
    tables.add_store_option(parser)
    arguments, rows = parser.parse_args(), []
    if unknown := [name for name in arguments.games if name not in js.list_envs()]:
        parser.error(f"unknown game {unknown[0]!r}; choose from {', '.join(js.list_envs())}")
    if arguments.beside and not (arguments.beside / "jaxmarl_social").is_dir():
        parser.error(f"{arguments.beside} has no folder jaxmarl_social")
    for name in arguments.games or CONTESTS:
        rates = contest(name, arguments.batches, arguments.steps, arguments.beside)
        if (ours := rates.pop(OURS, None)) is not None:
            for library, theirs in rates.items():
                row = {"Game": f"`{name}`", "Peer": library, "Our steps/s": ours, "Its steps/s": theirs}
                rows.append(row | {"Ratio": ours / theirs})
    tables.publish("game_speed", rows, arguments.store)


if __name__ == "__main__":
    main()
