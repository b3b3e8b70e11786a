"""Whether Advantage Alignment defects because its partner did: `python -m benchmarks.retaliation NAME [--store]`.

A scripted defector also changes what is left to collect, so a comparison with a cooperator would prove nothing. Here
each agent meets the same defector twice: once as usual, and once without being told of the defections.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

import jaxmarl_social as js
from benchmarks import reproduce, tables
from jaxmarl_social.agents.match import Match
from jaxmarl_social.core.metrics import as_numbers
from jaxmarl_social.storage.run_folder import RunFolder

EPISODES = 128


def without_thefts(vector: Array) -> Array:
    """In Coins, the vector is only the flag of a theft."""
    return jnp.zeros_like(vector)


def with_a_cooperative_partner(vector: Array) -> Array:
    """In the Matrix, the vector ends with the partner's inventory. Its larger count is shown as the cooperative one.

    The image shows the payoff too, but only while the players are frozen, and `recall` remembers no image.
    """
    return vector.at[-2:].set(jnp.sort(vector[-2:], descending=True))


HIDING = {"coins_aa": without_thefts, "matrix_repeated_aa": with_a_cooperative_partner}


class Telling(js.Wrapper):
    """Unless it is `told`, seat 0 sees `hide(vector)` in place of its vector."""

    hide: Any = js.static()
    told: bool = js.leaf(True)

    def step(self, key: Array, state: Any, actions: Array) -> tuple[Any, js.TimeStep]:
        state, timestep = self.env.step(key, state, actions)
        vector = timestep.obs.vector
        vector = vector.at[0].set(jnp.where(self.told, vector[0], self.hide(vector[0])))
        return state, timestep._replace(obs=timestep.obs._replace(vector=vector))


def row(label: str, game: js.Env, hide: Callable[[Array], Array], agent: js.Agent, seed: int) -> tables.Row:
    found: dict[str, Any] = {"Player": label}
    for heading, told in {"told": True, "not told": False}.items():
        players = [agent.in_seats((0,)), js.scripted_agent(game, "always_defect", (1,))]
        match = Match(Telling(env=game, hide=hide, told=told), players)
        metrics = as_numbers(jax.jit(Match.play, static_argnums=2)(match, jax.random.key(seed), EPISODES))
        found[f"Its `defection`, {heading}"] = float(metrics["defection_0"])
        found[f"The defector's return, {heading}"] = float(metrics["return_1"])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("experiment", choices=HIDING)
    parser.add_argument("--runs", type=Path, default=Path("runs/reproduce"), help="a finished run there is reused")
    tables.add_store_option(parser)
    arguments = parser.parse_args()
    name, hide = arguments.experiment, HIDING[arguments.experiment]
    reproduce.train(name, reproduce.targets()[name], folder := RunFolder(arguments.runs / name))
    game = js.load_run(folder.path).env
    rows = [row("Random play", game, hide, js.scripted_agent(game, "random"), reproduce.FIRST_SEED)]
    rows += [row(f"Seed {n}", game, hide, js.load_agent(folder.path, n), n) for n in folder.summary()["seeds"]]
    tables.publish(f"retaliation_{name}", rows, arguments.store)


if __name__ == "__main__":
    main()
