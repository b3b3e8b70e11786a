"""Melting Pot's games beside their peers: `python -m benchmarks.grid_speed --socialjax PATH --melting-pot PATH`.

Each PATH is a checkout, and either may be left out. All play the full maps with Melting Pot's number of players and
random actions, and store every observation. Ours and SocialJax's are timed in the rollout of `benchmarks.game_speed`.
Melting Pot plays one game on one core whatever the device, so on a CPU put `taskset -c 0` before the command.

Melting Pot needs `pip install dmlab2d dm-env dm-tree immutabledict ml-collections networkx pandas reactivex`. Do not
install the checkout itself, whose setup downloads the bots.
"""

import argparse
import importlib
import sys
import types
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import jaxmarl_social as js
from benchmarks import tables
from benchmarks.game_speed import OURS, Entrant, Game, at_its_best, our_game, positive, race
from benchmarks.recorder.engine import load_checkout
from jaxmarl_social.core.arrays import size_in_bytes
from jaxmarl_social.core.xla.backend import on_cpu

PREFIX = "melting_pot/"
SOCIALJAX_NAMES = {
    "commons_harvest__open": "harvest_common_open",
    "clean_up": "clean_up",
    "coins": "coin_game",
    "coop_mining": "coop_mining",
    "gift_refinements": "gift",
    "externality_mushrooms__dense": "mushrooms",
    "territory__open": "territory_open",
    "prisoners_dilemma_in_the_matrix__arena": "pd_arena",
}
PIXELS, SOCIALJAX, MELTING_POT, VIEWS_ONLY = "with pixels", "SocialJax", "Melting Pot", "Melting Pot, views only"
DIFFERENCES = {
    OURS: "A player sees its cells as boolean planes, or with pixels as Melting Pot's players do.",
    SOCIALJAX: (
        "A player sees planes too, but more of them. Moves and beams have other rules, and some maps differ. "
        "It resets every game at every step, and keeps what it needs."
    ),
    MELTING_POT: (
        "A player sees RGB pixels. By default it also draws the whole world, which `views only` turns off. The median "
        "leaves out its resets, which take as long as 2,000 steps."
    ),
}
# The C library maps a larger result afresh for each call, and a CPU then mostly waits for its pages. A trainer plays
# many rollouts in one call, and does not.
MOST_STORED = 30e6
STEPS, PIXEL_STEPS, MEMORY_GAMES = 32, 16, 1024


def checkout_of(package: str) -> Any:
    """The `type` of an argument that names a checkout with the folder `package`."""

    def checkout(text: str) -> Path:
        if not (Path(text) / package).is_dir():
            raise argparse.ArgumentTypeError(f"{text} has no folder {package}")
        return Path(text).resolve()

    return checkout


def socialjax_game(checkout: Path, name: str) -> Game:
    """SocialJax's version of the substrate `name`, with as many players as ours."""
    sys.path.append(str(checkout))
    players = js.make(PREFIX + name).num_agents
    env = importlib.import_module("socialjax").make(SOCIALJAX_NAMES[name], num_agents=players, shared_rewards=False)
    if name == "coop_mining":  # It calls `clip` with keywords that JAX has renamed.
        its_jnp = vars(jnp) | {"clip": lambda x, a_min=None, a_max=None: jnp.clip(x, a_min, a_max)}
        vars(sys.modules[type(env).__module__])["jnp"] = types.SimpleNamespace(**its_jnp)

    def step(key: Array, carry: Any, uniforms: Array) -> tuple[Any, Any]:
        before, state = carry
        obs, state, rewards, dones, _ = env.step(key, state, list((uniforms * env.action_space().n).astype(jnp.int32)))
        return (obs, state), (before, rewards, dones["__all__"])

    return Game(env.reset, step, env.num_agents)


def melting_pot_entrant(name: str, steps: int, draws_world: bool) -> Entrant:
    """The real engine as `substrate.build` makes it, or without its picture of the world, which no player sees."""
    import dmlab2d

    substrates, environment = importlib.import_module("meltingpot.substrate"), dmlab2d.Environment

    def players_views(env: Any, observation_names: list[str], seed: int) -> Any:
        return environment(env, [name for name in observation_names if not name.startswith("WORLD.")], seed)

    config = substrates.get_config(name)
    config.global_observation_names = config.global_observation_names if draws_world else []
    kind = environment if draws_world else players_views
    with mock.patch.object(dmlab2d, "Environment", kind):
        env, rng = substrates.build_from_config(config, roles=config.default_player_roles), np.random.default_rng(1000)
        players, choices, timestep = len(config.default_player_roles), len(config.action_set), env.reset()

    def play() -> list[Any]:
        nonlocal timestep
        stored = []
        for _ in range(steps):
            views = np.stack([seen["RGB"] for seen in timestep.observation])
            timestep = env.step(rng.integers(choices, size=players))
            stored.append((views, timestep.reward, timestep.last()))
            if timestep.last():
                with mock.patch.object(dmlab2d, "Environment", kind):  # A reset builds the engine again.
                    timestep = env.reset()
        return stored

    pixels = sum(seen["RGB"].nbytes for seen in timestep.observation)
    return Entrant(play, 1, steps, f"{pixels:,} bytes a step; on one core of the host")


def entrant(game: Game, batches: Sequence[int] | None, steps: int) -> Entrant:
    """At the best of `batches`. A CPU's default is the largest power of two that stores at most `MOST_STORED` bytes."""
    if batches is None and on_cpu():
        key = jax.random.key(0)
        stored = jax.eval_shape(game.step, key, jax.eval_shape(game.reset, key), jnp.zeros(game.acting_seats))[1]
        batches = [2 ** int(np.clip(np.log2(MOST_STORED / (size_in_bytes(stored) * steps)), 2, 8))]
    return at_its_best(game, batches or (128, 1024, 4096), steps)


def megabytes(game: Game, games: int = MEMORY_GAMES) -> float:
    """What one step of a batch holds by the compiler's count: states, observations and working memory.

    The new states and observations take the place of the old, as they do in a loop.
    """
    keys = jax.random.split(jax.random.key(0), games)
    step = jax.jit(lambda *arguments: jax.vmap(game.step)(*arguments)[0], donate_argnums=1, keep_unused=True)
    lowered = step.lower(keys, jax.eval_shape(jax.vmap(game.reset), keys), jnp.zeros((games, game.acting_seats)))
    sizes = lowered.compile({"xla_backend_optimization_level": 0}).memory_analysis()
    held = sizes.argument_size_in_bytes + sizes.output_size_in_bytes - sizes.alias_size_in_bytes
    return (held + sizes.temp_size_in_bytes) / 1e6


def measured(name: str, arguments: argparse.Namespace) -> tables.Row:
    ours, batches = our_game(PREFIX + name), arguments.batches
    entrants = {
        OURS: entrant(ours, batches, arguments.steps),
        PIXELS: entrant(our_game(PREFIX + name, observe="rgb"), batches, min(arguments.steps, PIXEL_STEPS)),
    }
    if arguments.socialjax and name in SOCIALJAX_NAMES:
        entrants[SOCIALJAX] = entrant(socialjax_game(arguments.socialjax, name), batches, arguments.steps)
    if arguments.melting_pot:
        entrants[MELTING_POT] = melting_pot_entrant(name, arguments.steps, draws_world=True)
        entrants[VIEWS_ONLY] = melting_pot_entrant(name, arguments.steps, draws_world=False)
    rates = race(name, entrants, repeats=3)

    def ratio(first: str, second: str) -> float | None:
        return rates[first] / rates[second] if second in rates else None

    return {
        "Game": f"`{name}`",
        "Our steps/s": rates[OURS],
        "x Melting Pot": ratio(OURS, MELTING_POT),
        "x its views only": ratio(OURS, VIEWS_ONLY),
        "x SocialJax": ratio(OURS, SOCIALJAX),
        "With pixels": rates[PIXELS],
        "Pixels x Melting Pot": ratio(PIXELS, MELTING_POT),
        f"MB for {MEMORY_GAMES:,} games": megabytes(ours),
    }


def main() -> None:
    names = [name.removeprefix(PREFIX) for name in js.list_envs() if name.startswith(PREFIX)]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--games", nargs="+", choices=names, default=names, metavar="SUBSTRATE", help="by default all")
    parser.add_argument("--socialjax", type=checkout_of("socialjax"), metavar="PATH")
    parser.add_argument("--melting-pot", type=checkout_of("meltingpot"), metavar="PATH")
    parser.add_argument("--batches", nargs="+", type=positive, help="numbers of games, of which each takes its best")
    parser.add_argument("--steps", type=positive, default=STEPS, help=f"of a rollout; by default {STEPS}")
    tables.add_store_option(parser)
    arguments = parser.parse_args()
    try:
        if arguments.melting_pot:
            load_checkout(arguments.melting_pot)
            importlib.import_module("meltingpot.substrate")
    except ImportError as error:
        parser.error(f"Melting Pot needs {error.name}; --help lists its packages")
    tables.publish("grid_speed", [measured(name, arguments) for name in arguments.games], arguments.store)
    for library, difference in DIFFERENCES.items():
        print(f"{library}: {difference}")


if __name__ == "__main__":
    main()
