"""Our agents in the real Melting Pot: `python -m benchmarks.melting_pot_play PATH [SUBSTRATE ...] [--store]`.

PATH is a checkout, as for `benchmarks.recorder`. The same agent takes every seat, in our game and through
`js.to_melting_pot` in the real one, for our game's usual length. The real one gets as many episodes as bring the
standard error of its mean return down to `--error`, judged by the spread of our own episodes.
"""

import argparse
import math
import types
from pathlib import Path

import jax
import numpy as np

import jaxmarl_social as js
from benchmarks import tables
from benchmarks.recorder.engine import Engine, load_checkout
from jaxmarl_social.agents.match import Match

OUR_EPISODES, FEWEST_EPISODES, SEED = 128, 4, 1000
PLAYERS = {
    "commons_harvest__open": [
        "pretrained/harvest_full_summed",
        "pretrained/harvest_full_aa",
        "pretrained/harvest_full",
    ],
    "clean_up": ["pretrained/cleanup_full_summed"],
    "commons_harvest__closed": ["always_defect"],
    "commons_harvest__partnership": ["always_defect"],
    "coins": ["always_cooperate"],
    "coop_mining": ["always_cooperate"],
    "gift_refinements": ["always_cooperate"],
    "prisoners_dilemma_in_the_matrix__repeated": ["always_cooperate"],
    "prisoners_dilemma_in_the_matrix__arena": ["always_cooperate"],
    "externality_mushrooms__dense": ["always_cooperate"],
    "territory__open": ["always_cooperate"],
    "allelopathic_harvest__open": ["always_cooperate"],
}


def our_returns(env: js.Env, agent: js.Agent) -> np.ndarray:
    """The mean over the players, in each episode."""
    keys = jax.random.split(jax.random.key(SEED), OUR_EPISODES)
    return np.mean(jax.jit(lambda match: match.play_each(keys).metrics["return"].total)(Match(env, [agent])), -1)


def real_return(env: js.GridGame, policies: list, seed: int) -> float:
    # Melting Pot draws the size of each map of Coins, so it is given ours.
    edge = "W" * (env.layout.shape[1] + 2)
    rows = [f"W{row}W".replace("P", "_") for row in env.layout.rows]
    engine = Engine(env.substrate, seed, picture="\n".join([edge, *rows, edge]) if env.substrate == "coins" else None)
    states, total = [policy.initial_state() for policy in policies], 0.0
    for _ in range(env.horizon):
        shown, actions = {name: engine.observation(name) for name in ["RGB", *engine.observation_names]}, []
        for seat, policy in enumerate(policies):
            timestep = types.SimpleNamespace(observation={name: rows[seat] for name, rows in shown.items()})
            action, states[seat] = policy.step(timestep, states[seat])
            actions.append(action)
        engine.step(actions)
        total += engine.observation("REWARD").mean()
    return total


def measured(substrate: str, player: str, error: float, most_episodes: int) -> tables.Row:
    env = js.make(f"melting_pot/{substrate}")
    agent = js.load_agent(player, SEED) if player.startswith("pretrained/") else js.scripted_agent(env, player)
    ours = our_returns(env, agent)
    needed = math.ceil((ours.std(ddof=1) / (error * ours.mean())) ** 2)
    episodes, policy = min(max(needed, FEWEST_EPISODES), most_episodes), js.to_melting_pot(agent, env, seed=SEED)
    real = np.array([real_return(env, [policy] * env.num_agents, SEED + episode) for episode in range(episodes)])
    # A few real episodes say little about their spread, so it is taken to be at least that of ours.
    errors = max(real.std(ddof=1), ours.std(ddof=1)) / math.sqrt(episodes), ours.std(ddof=1) / math.sqrt(len(ours))
    return {
        "Substrate": f"`{substrate}`",
        "Player": f"`{player}`",
        "Here": f"{ours.mean():.1f} ± {errors[1]:.1f}",
        "In Melting Pot": f"{real.mean():.1f} ± {errors[0]:.1f}",
        "Real episodes": episodes,
        "Difference": f"{real.mean() / ours.mean() - 1:+.1%} ± {math.hypot(*errors) / ours.mean():.1%}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path, metavar="PATH")
    parser.add_argument("substrates", nargs="*", metavar="SUBSTRATE", help=f"by default {', '.join(PLAYERS)}")
    parser.add_argument("--error", type=float, default=0.035, help="as a share of the return; by default 0.035")
    parser.add_argument("--most-episodes", type=int, default=200)
    tables.add_store_option(parser)
    arguments = parser.parse_args()
    if not (arguments.checkout / "meltingpot").is_dir():
        parser.error(f"{arguments.checkout} has no folder meltingpot")
    if unknown := [name for name in arguments.substrates if name not in PLAYERS]:
        parser.error(f"no player is listed for {unknown[0]}; choose from {', '.join(PLAYERS)}")
    jax.config.update("jax_cpu_enable_async_dispatch", False)  # Each step would wait for another thread.
    load_checkout(arguments.checkout.resolve())
    for name in arguments.substrates or PLAYERS:
        rows = [measured(name, player, arguments.error, arguments.most_episodes) for player in PLAYERS[name]]
        tables.publish("melting_pot_play", rows, arguments.store)


if __name__ == "__main__":
    main()
