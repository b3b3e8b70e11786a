"""NFSP on Kuhn poker beside OpenSpiel's: `python -m benchmarks.nfsp_speed [--limit SECONDS]`.

Each trains one seed until its exploitability is at most 0.1. Ours is `kuhn_nfsp`, timed whole with no compilation
cache. OpenSpiel's JAX agents have the settings of its Kuhn example, and the clock stops while they are evaluated. Then
ours plays at those settings too, to compare episodes per second.
"""

import argparse
import time
from typing import Any, NamedTuple

import distrax  # noqa: F401  (loaded on first use; neither clock counts imports)
import jax
from open_spiel.python import rl_environment
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.examples.nfsp_kuhn_jax import NFSPPolicies
from open_spiel.python.jax import nfsp

import jaxmarl_social as js
from benchmarks import tables
from benchmarks.timing import compare
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.request import resolve
from jaxmarl_social.jobs.experiment import build_experiment

TARGET, SEED = 0.1, 1000
EPISODES_BETWEEN_CHECKS = 2000
WIDTH, BATCH, CAPACITY, RESERVOIR, ETA = 128, 128, 200_000, 2_000_000, 0.1


class Race(NamedTuple):
    seconds: float
    episodes: float
    exploitability: float

    def __str__(self) -> str:
        return f"{self.seconds:7.1f} s {self.episodes:>10,.0f} episodes   exploitability {self.exploitability:.3f}"


def our_race() -> Race:
    start = time.perf_counter()
    config, learner, _, evaluators, *_ = build_experiment(
        resolve({"tuned": False} | parse(["+exp=kuhn_nfsp", "evaluation.evaluators=[exploitability]"]).values).settings
    )
    stop = {"metric": "exploitability", "at_most": TARGET}
    rows = js.train_agents(
        learner, evaluators=evaluators, seeds=1, seed=SEED, updates=config.updates, log_every=100, stop=stop
    ).rows
    episodes = sum(100 * learner.steps_per_update / row["train/episode_length"] for row in rows[1:])
    return Race(time.perf_counter() - start, episodes, rows[-1]["exploitability"])


def their_race(limit: float) -> Race:
    env = rl_environment.Environment("kuhn_poker")
    env.seed(SEED)
    options = {"replay_buffer_capacity": CAPACITY, "epsilon_start": 0.06, "epsilon_end": 0.001}
    agents = [
        nfsp.NFSP(seat, 11, 2, [WIDTH], RESERVOIR, ETA, batch_size=BATCH, epsilon_decay_duration=3_000_000, **options)
        for seat in range(2)
    ]
    race = Race(0.0, 0, float("inf"))
    while race.exploitability > TARGET and race.seconds < limit:
        start = time.perf_counter()
        for _ in range(EPISODES_BETWEEN_CHECKS):
            play_hand(env, agents)
        seconds = race.seconds + time.perf_counter() - start
        measured = exploitability(env.game, NFSPPolicies(env, agents, nfsp.MODE.AVERAGE_POLICY))
        race = Race(seconds, race.episodes + EPISODES_BETWEEN_CHECKS, measured)
    return race


def play_hand(env: Any, agents: list[Any]) -> None:
    timestep = env.reset()
    while not timestep.last():
        timestep = env.step([agents[timestep.observations["current_player"]].step(timestep).action])
    for agent in agents:
        agent.step(timestep)


def our_rate_at_their_settings(updates: int = 5000) -> float:
    """OpenSpiel updates a seat after 64 of its steps, the last of a hand included: about every 64 actions."""
    sizes = {"batch_size": BATCH, "capacity": CAPACITY, "reservoir_capacity": RESERVOIR, "num_envs": 16}
    learner = js.NFSP(env=js.make("kuhn"), network=js.MLP(hidden=(WIDTH,)), eta=ETA, epsilon=0.06, gamma=1, **sizes)

    @jax.jit
    def train(key: jax.Array) -> Any:
        state, metrics = jax.lax.scan(lambda state, _: learner.step(state), learner.init(key), length=updates)
        return state.weights, metrics["episode_length"].cases.sum()

    key = jax.random.key(SEED)
    return float(train(key)[1]) / compare({"ours": lambda: train(key)}, repeats=3)["ours"].seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--limit", type=float, default=3600, help="seconds after which OpenSpiel is stopped")
    tables.add_store_option(parser)
    arguments = parser.parse_args()
    jax.config.update("jax_enable_compilation_cache", False)

    ours, theirs = our_race(), their_race(arguments.limit)
    our_rate, their_rate = our_rate_at_their_settings(), theirs.episodes / theirs.seconds
    bound = "" if theirs.exploitability <= TARGET else "more than "
    rows = [
        {
            "Figure": f"Seconds to an exploitability of {TARGET}",
            "Ours": ours.seconds,
            "OpenSpiel": f"{bound}{theirs.seconds:.0f}",
            "Ratio": f"{bound}{theirs.seconds / ours.seconds:.0f}",
        },
        {
            "Figure": "Episodes/s at equal settings",
            "Ours": our_rate,
            "OpenSpiel": their_rate,
            "Ratio": our_rate / their_rate,
        },
    ]
    print(f"Ours: {ours}\nOpenSpiel: {theirs}")
    tables.publish("nfsp_speed", rows, arguments.store)


if __name__ == "__main__":
    main()
