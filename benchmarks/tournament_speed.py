"""A tournament's speed, scaling and memory: `python -m benchmarks.tournament_speed [PART ...]`.

The members are networks with random weights, which cost what trained ones do. The tournament is timed whole, from a
list of agents to its table of pairs. The loop gets its agents already seated and on the device, and its keys already
made, and waits for nothing until the end. Both have one CPU device for each core, as the command does.
"""

import argparse
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import jax
import numpy as np

import jaxmarl_social as js
from benchmarks import tables
from benchmarks.timing import Timing, compare
from jaxmarl_social.agents.match import Match
from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.envs.wrappers.noise import with_noise

EPISODES = 32
IPD_NETWORK, DEFAULT_NETWORK = js.MLP(hidden=(16,)), js.MLP()  # the first is that of `ipd_aa`


def members(env: js.Env, network: js.Network, count: int) -> list[js.Agent]:
    policy, random = NetworkPolicy(network=network, action_space=env.action_space), np.random.default_rng(1000)
    shapes = jax.eval_shape(lambda: policy.init(jax.random.key(0), env.observation_space))
    weights = (jax.tree.map(lambda x: random.normal(0, 0.3, x.shape).astype(x.dtype), shapes) for _ in range(count))
    return [js.Agent(policy=policy, seats=(0, 1), params=params) for params in weights]


def tournament(env: js.Env, agents: list[Any], episodes: int = EPISODES) -> Callable[[], Any]:
    return lambda: js.play_tournament(env, {"all": agents}, episodes=episodes).metrics


def python_loop(env: js.Env, agents: list[js.Agent]) -> Callable[[], Any]:
    match = jax.jit(lambda pair, key: Match(env, pair).play(key, EPISODES))
    pairs = list(product(*jax.device_put([[agent.in_seats([seat]) for agent in agents] for seat in (0, 1)])))
    keys = list(jax.random.split(jax.random.key(0), len(pairs)))
    return lambda: [match(pair, key) for pair, key in zip(pairs, keys, strict=True)]


def row(title: str, timings: dict[str, Timing], pairs: int) -> tables.Row:
    (_, ours), (peer, theirs) = timings.items()
    rates = {"Our pairs/s": pairs / ours.seconds, "Its pairs/s": pairs / theirs.seconds}
    ratios = {"Ratio": theirs.seconds / ours.seconds, "Ratio in CPU time": theirs.cpu_seconds / ours.cpu_seconds}
    return {"Tournament": title, "Peer": peer, **rates, **ratios}


def beside_a_loop(game: str, network: js.Network, count: int) -> tables.Row:
    env = js.make(game)
    agents = members(env, network, count)
    timings = compare({"tournament": tournament(env, agents), "A loop over matches": python_loop(env, agents)}, 3)
    return row(f"`{game}`, {count} networks", timings, count**2)


def beside_axelrod(noise: float) -> tables.Row:
    """Without noise, Axelrod keeps its cache of deterministic matches, and plays only the others 32 times."""
    import axelrod

    theirs = {
        "always_cooperate": axelrod.Cooperator,
        "always_defect": axelrod.Defector,
        "tit_for_tat": axelrod.TitForTat,
        "grim": axelrod.Grudger,
        "win_stay_lose_shift": axelrod.WinStayLoseShift,
        "random": axelrod.Random,
        "suspicious_tit_for_tat": axelrod.SuspiciousTitForTat,
        "bully": axelrod.Bully,
        "alternator": axelrod.Alternator,
        "generous_tit_for_tat": axelrod.GTFT,
        "joss": axelrod.FirstByJoss,
        "firm_but_fair": axelrod.FirmButFair,
        "extort_2": partial(axelrod.ZDExtort2, phi=0.2),
        "generous_2": axelrod.ZDGTFT2,
        "equaliser": partial(axelrod.MemoryOnePlayer, (0.875, 0.625, 0.375, 0.125)),
        "tit_for_two_tats": axelrod.TitFor2Tats,
        "two_tits_for_tat": axelrod.TwoTitsForTat,
        "soft_grudger": axelrod.SoftGrudger,
        "prober": axelrod.Prober,
        "contrite_tit_for_tat": axelrod.ContriteTitForTat,
        "gradual": axelrod.OriginalGradual,
        "soft_majority": axelrod.GoByMajority,
    }
    turns, game = 200, axelrod.Game(r=-1, s=-3, t=0, p=-2)

    def their_tournament() -> list[Any]:
        """Only its matches: its `Tournament` class adds seconds of analysis on top."""
        scores = []
        for first, second in product(theirs.values(), repeat=2):
            match = axelrod.Match((first(), second()), turns=turns, game=game, noise=noise, seed=0)
            for _ in range(EPISODES):
                match.play()
                scores.append(float(match.final_score()[0]))
        return scores

    ours = tournament(with_noise(js.make("ipd", horizon=turns), noise), list(theirs))
    timings = compare({"tournament": ours, "Axelrod": their_tournament}, 1)
    return row(f"`ipd`, {len(theirs)} scripted players, {turns} steps, noise {noise:g}", timings, len(theirs) ** 2)


def scaling() -> None:
    env, counts = js.make("ipd"), (64, 96, 128)
    agents = members(env, IPD_NETWORK, max(counts))
    timings = compare({str(count): tournament(env, agents[:count]) for count in counts}, 3)
    print("ipd, time against the number of pairs")
    for count, timing in zip(counts, timings.values(), strict=True):
        each, cpu = (1e6 * seconds / count**2 for seconds in (timing.seconds, timing.cpu_seconds))
        print(f"  {count**2:>7,} pairs {timing.seconds:6.2f} s   {each:4.0f} us a pair (in CPU time {cpu:.0f})")


def memory() -> None:
    """In a process of its own, since a peak never falls."""
    subprocess.run([sys.executable, "-m", "benchmarks.tournament_speed", "--large"], check=True)


def large_tournament() -> None:
    env, start = js.make("coin_game"), time.perf_counter()
    tournament(env, members(env, DEFAULT_NETWORK, 200))()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"coin_game, 200 members: peak memory {peak / 1e9:.2f} GB, {time.perf_counter() - start:.0f} s in all")


PARTS: dict[str, Callable[[], tables.Row | None]] = {
    # First, because a child's peak starts from its parent's size.
    "memory": memory,
    "ipd": partial(beside_a_loop, "ipd", IPD_NETWORK, 64),
    "coin_game": partial(beside_a_loop, "coin_game", DEFAULT_NETWORK, 24),
    "axelrod": partial(beside_axelrod, 0.0),
    "noisy_axelrod": partial(beside_axelrod, 0.05),
    "scaling": scaling,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--large", action="store_true", help=argparse.SUPPRESS)
    tables.add_store_option(parser)
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}.")
    Hardware(cache_dir=None).set_up()
    if arguments.large:
        large_tournament()
        return
    rows = [part() for name, part in PARTS.items() if name in arguments.parts]
    tables.publish("tournament_speed", [x for x in rows if x], arguments.store)


if __name__ == "__main__":
    main()
