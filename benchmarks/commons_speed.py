"""Harvest and Clean Up beside their peers: `python -m benchmarks.commons_speed --socialjax PATH --melting-pot PATH`.

Each PATH is a checkout, and either may be left out. All play the full maps with 7 players and random actions, and store
every observation. Ours and SocialJax's are timed in the rollout of `benchmarks.game_speed`. Melting Pot plays one game
on one core whatever the device, so on a CPU put `taskset -c 0` before the command.

Melting Pot needs `pip install dmlab2d dm-env dm-tree immutabledict ml-collections networkx pandas reactivex`. Do not
install the checkout itself, whose setup downloads the bots.
"""

import argparse
import importlib
import sys
import types
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from benchmarks.game_speed import OURS, Entrant, Game, add_sizes, at_its_best, our_game, race

SOCIALJAX_NAMES = {"harvest": "harvest_common_open", "cleanup": "clean_up"}
SUBSTRATES = {"harvest": "commons_harvest__open", "cleanup": "clean_up"}
DIFFERENCES = {
    OURS: "A player sees 11 x 11 cells as boolean planes. The rules are Melting Pot's, but for details of timing.",
    "SocialJax": (
        "A player sees 11 x 11 cells as planes too, but more of them. Moves and beams have other rules, beams have no "
        "cooldown, and a zapped player is back at once. It resets every game at every step, and keeps what it needs."
    ),
    "Melting Pot": (
        "A player sees 88 x 88 RGB pixels, which we do not draw, so the ratio is not of equal work. Its picture of the "
        "whole world is turned off, and the median leaves out its resets, which take as long as 2,000 steps."
    ),
}


def checkout_of(package: str) -> Any:
    """The `type` of an argument that names a checkout with the folder `package`."""

    def checkout(text: str) -> Path:
        if not (Path(text) / package).is_dir():
            raise argparse.ArgumentTypeError(f"{text} has no folder {package}")
        return Path(text).resolve()

    return checkout


def socialjax_game(checkout: Path, name: str) -> Game:
    sys.path.append(str(checkout))
    env = importlib.import_module("socialjax").make(SOCIALJAX_NAMES[name], num_agents=7, shared_rewards=False)

    def step(key: Array, carry: Any, uniforms: Array) -> tuple[Any, Any]:
        before, state = carry
        obs, state, rewards, dones, _ = env.step(key, state, list((uniforms * env.action_space().n).astype(jnp.int32)))
        return (obs, state), (before, rewards, dones["__all__"])

    return Game(env.reset, step, env.num_agents)


def melting_pot_substrates(checkout: Path) -> Any:
    """Its module `substrate`, whose games draw the players' views alone."""
    import dmlab2d

    class PlayersViews(dmlab2d.Environment):
        def __init__(self, env: Any, observation_names: list[str], seed: int) -> None:
            super().__init__(env, [name for name in observation_names if not name.startswith("WORLD.")], seed)

    dmlab2d.Environment = PlayersViews
    # The package's own `__init__` imports the bots, and with them TensorFlow.
    package = sys.modules["meltingpot"] = types.ModuleType("meltingpot")
    package.__path__ = [str(checkout / "meltingpot")]
    return importlib.import_module("meltingpot.substrate")


def melting_pot_entrant(substrates: Any, name: str, steps: int) -> Entrant:
    config = substrates.get_config(SUBSTRATES[name])
    config.global_observation_names = []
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
                timestep = env.reset()
        return stored

    pixels = sum(seen["RGB"].nbytes for seen in timestep.observation)
    return Entrant(play, 1, steps, f"{pixels:,} bytes a step; on one core of the host")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--games", nargs="+", choices=list(SUBSTRATES), default=list(SUBSTRATES))
    parser.add_argument("--socialjax", type=checkout_of("socialjax"), metavar="PATH")
    parser.add_argument("--melting-pot", type=checkout_of("meltingpot"), metavar="PATH")
    add_sizes(parser, on_cpu=[4, 16, 64], elsewhere=[128, 1024, 4096])
    arguments = parser.parse_args()
    try:
        substrates = melting_pot_substrates(arguments.melting_pot) if arguments.melting_pot else None
    except ImportError as error:
        parser.error(f"Melting Pot needs {error.name}; --help lists its packages")
    for name in arguments.games:
        games = {OURS: our_game(name)}
        if arguments.socialjax:
            games["SocialJax"] = socialjax_game(arguments.socialjax, name)
        entrants = {library: at_its_best(game, arguments.batches, arguments.steps) for library, game in games.items()}
        if substrates:
            entrants["Melting Pot"] = melting_pot_entrant(substrates, name, arguments.steps)
        race(name, entrants, repeats=5)
    for library in entrants:
        print(f"{library}: {DIFFERENCES[library]}")


if __name__ == "__main__":
    main()
