"""Schelling diagrams of the scripted players: `python -m benchmarks.schelling TOPIC GAME ... [--store]`.

Each game is played with every number of cooperators, in random seats. With `--store`, the diagrams go into
docs/images/schelling/TOPIC.png, and their ends into the table `schelling_TOPIC`.
"""

import argparse
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import jaxmarl_social as js
from benchmarks import tables
from benchmarks.reproduce import FIRST_SEED
from jaxmarl_social.evaluation.populations import play_population
from jaxmarl_social.reporting.curves import panels
from jaxmarl_social.reporting.drawing import save_picture

PLAYERS = ("always_cooperate", "always_defect")


def schelling_returns(env: js.Env, episodes: int) -> np.ndarray:
    """`[2, seats, episodes]`: a cooperator's and a defector's return, by how many of the other seats cooperate."""
    seats = env.num_agents
    cooperators = np.arange(seats + 1).repeat(episodes)
    defects = np.random.default_rng(FIRST_SEED).permuted(np.arange(seats) >= cooperators[:, None], axis=1)
    returns = play_population(env, [js.scripted_agent(env, name) for name in PLAYERS], defects.astype(int), FIRST_SEED)
    cooperating = returns[episodes:].mean(1, where=~defects[episodes:])
    defecting = returns[:-episodes].mean(1, where=defects[:-episodes])
    return np.stack([cooperating, defecting]).reshape(2, seats, episodes)


def margin(returns: np.ndarray) -> np.ndarray:
    """Half the width of the 95% interval of the mean over the last axis."""
    return 1.96 * returns.std(-1, ddof=1) / np.sqrt(returns.shape[-1])


def diagrams(by_game: dict[str, np.ndarray]) -> Figure:
    titles = [name.removeprefix("melting_pot/").replace("_in_the_matrix__", ", ") for name in by_game]
    figure, all_axes = panels(titles, "other players who cooperate")
    for axes, returns in zip(all_axes, by_game.values(), strict=True):
        others = np.arange(returns.shape[1])
        for name, mean, error in zip(PLAYERS, returns.mean(-1), margin(returns), strict=True):
            axes.plot(others, mean, marker="o", label=name)
            axes.fill_between(others, mean - error, mean + error, alpha=0.2, linewidth=0)
        axes.set(xticks=others[:: -(-len(others) // 10)], ylabel="a player's return")
    all_axes[0].legend(frameon=False)
    return figure


def row(name: str, returns: np.ndarray) -> dict[str, Any]:
    ends = {
        "All cooperate": returns[0, -1],
        "A lone defector": returns[1, -1],
        "A lone cooperator": returns[0, 0],
        "All defect": returns[1, 0],
    }
    return {"Game": f"`{name}`"} | {heading: f"{x.mean():.1f} ± {margin(x):.1f}" for heading, x in ends.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("topic")
    parser.add_argument("games", nargs="+")
    parser.add_argument("--episodes", type=int, default=16, help="for each number of cooperators")
    tables.add_store_option(parser)
    arguments = parser.parse_args()
    games = {name: js.make(name) for name in arguments.games}
    by_game = {name: schelling_returns(env, arguments.episodes) for name, env in games.items()}
    tables.publish(f"schelling_{arguments.topic}", [row(*entry) for entry in by_game.items()], arguments.store)
    if arguments.store:
        path = tables.DOCS / "images" / "schelling" / f"{arguments.topic}.png"
        path.parent.mkdir(exist_ok=True)
        save_picture(lambda: diagrams(by_game), path)


if __name__ == "__main__":
    main()
