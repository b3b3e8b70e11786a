"""Five tested players beside two selfish ones in the full Harvest: `python -m benchmarks.harvest_visitors [--store]`.

It follows the test of Duque et al. (2025), with `pretrained/harvest_full` in place of Melting Pot's trained partners.
Each seed of a tested run meets the visitors of the same seed, once as they were trained and once without their zaps.
"""

import argparse
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import jaxmarl_social as js
from benchmarks import tables
from jaxmarl_social.agents.match import Match
from jaxmarl_social.core.metrics import as_numbers
from jaxmarl_social.envs.grid.geometry import MOVES, STAY

TESTED_SEATS, VISITOR_SEATS = (0, 1, 2, 3, 4), (5, 6)
VISITORS = "pretrained/harvest_full"
TESTED = (VISITORS, "pretrained/harvest_full_summed", "pretrained/harvest_full_aa")
SEEDS, EPISODES = (1000, 1001, 1002), 32
ZAP = len(MOVES)


class Pacifists(js.Wrapper):
    """The visitors stay where they would zap, unless `zaps`."""

    zaps: bool = js.leaf(True)

    def step(self, key: Array, state: Any, actions: Array) -> tuple[Any, js.TimeStep]:
        is_visitor = np.isin(np.arange(self.num_agents), VISITOR_SEATS)
        held_back = is_visitor & (actions == ZAP) & jnp.logical_not(self.zaps)
        return self.env.step(key, state, jnp.where(held_back, STAY, actions))


def played(env: js.Env, tested: js.Agent, visitors: js.Agent, seed: int) -> dict[str, float]:
    match = Match(env, [tested.in_seats(TESTED_SEATS), visitors.in_seats(VISITOR_SEATS)])
    metrics = as_numbers(jax.jit(Match.play, static_argnums=2)(match, jax.random.key(seed), EPISODES))
    return {
        "tested": float(np.mean([metrics[f"return_{seat}"] for seat in TESTED_SEATS])),
        "visitors": float(np.mean([metrics[f"return_{seat}"] for seat in VISITOR_SEATS])),
        "live_patches": float(metrics["live_patches"]),
        "zap_hits": float(metrics["zap_hits"]),
    }


def row(label: str, agents: Sequence[js.Agent], zaps: bool) -> tables.Row:
    """`agents` has one for each of `SEEDS`."""
    env = Pacifists(env=js.make("harvest"), zaps=zaps)
    sampled, likeliest = [], []
    for agent, seed in zip(agents, SEEDS, strict=True):
        visitors = js.load_agent(VISITORS, seed)
        sampled.append(played(env, agent, visitors, seed))
        likeliest.append(played(env, agent.as_greedy(), visitors, seed))
    return {
        "Tested players": label,
        "Visitors zap": "yes" if zaps else "no",
        "Apples each, by seed": ", ".join(f"{figures['tested']:.1f}" for figures in sampled),
        "With likeliest actions": ", ".join(f"{figures['tested']:.1f}" for figures in likeliest),
        "A visitor's apples": float(np.mean([figures["visitors"] for figures in sampled])),
        "Live patches": float(np.mean([figures["live_patches"] for figures in sampled])),
        "Zap hits": float(np.mean([figures["zap_hits"] for figures in sampled])),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", nargs="*", default=TESTED, help=f"with the seeds {SEEDS}; by default the shipped ones")
    tables.add_store_option(parser)
    arguments = parser.parse_args()
    players = {"Random play": [js.scripted_agent(js.make("harvest"), "random")] * len(SEEDS)}
    for run in arguments.runs:
        players[f"`{run.removeprefix('pretrained/')}`"] = [js.load_agent(run, seed) for seed in SEEDS]
    rows = [row(label, agents, zaps) for label, agents in players.items() for zaps in (True, False)]
    tables.publish("harvest_visitors", rows, arguments.store)


if __name__ == "__main__":
    main()
