"""Whether the agents of `coins_aa` steal because they were robbed: `python -m benchmarks.retaliation [--store]`.

A scripted defector also changes what is left to collect, so a comparison with a cooperator would prove nothing. Here
each agent meets the same defector twice: once as usual, and once without being told of the thefts.
"""

import argparse
from pathlib import Path
from typing import Any

import jax
from jax import Array

import jaxmarl_social as js
from benchmarks import reproduce, tables
from jaxmarl_social.agents.match import Match
from jaxmarl_social.core.metrics import as_numbers
from jaxmarl_social.storage.run_folder import RunFolder

EXPERIMENT, EPISODES = "coins_aa", 128


class Telling(js.Wrapper):
    """Seat 0 sees the flag of a theft only if it is `told`."""

    told: bool = js.leaf(True)

    def step(self, key: Array, state: Any, actions: Array) -> tuple[Any, js.TimeStep]:
        state, timestep = self.env.step(key, state, actions)
        vector = timestep.obs.vector.at[0].multiply(self.told)
        return state, timestep._replace(obs=timestep.obs._replace(vector=vector))


def row(label: str, game: js.Env, agent: js.Agent, seed: int) -> tables.Row:
    found: dict[str, Any] = {"Player": label}
    for heading, told in {"told": True, "not told": False}.items():
        players = [agent.in_seats((0,)), js.scripted_agent(game, "always_defect", (1,))]
        match = Match(Telling(env=game, told=told), players)
        metrics = as_numbers(jax.jit(Match.play, static_argnums=2)(match, jax.random.key(seed), EPISODES))
        found[f"Its `defection`, {heading}"] = float(metrics["defection_0"])
        found[f"The defector's return, {heading}"] = float(metrics["return_1"])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=Path, default=Path("runs/reproduce"), help="a finished run there is reused")
    tables.add_store_option(parser)
    arguments, game = parser.parse_args(), js.make("melting_pot/coins", map="small")
    reproduce.train(EXPERIMENT, reproduce.targets()[EXPERIMENT], run := RunFolder(arguments.runs / EXPERIMENT))
    rows = [row("Random play", game, js.scripted_agent(game, "random"), reproduce.FIRST_SEED)]
    rows += [row(f"Seed {seed}", game, js.load_agent(run.path, seed), seed) for seed in run.summary()["seeds"]]
    tables.publish("retaliation", rows, arguments.store)


if __name__ == "__main__":
    main()
