"""A grid game of your own. Fruit pays 1 while it is green, and 5 if everyone lets it ripen.

python -m jaxmarl_social.train --plugin docs/examples/orchard.py env=orchard algo=ppo 'algo.network.conv=[16]'
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp

import jaxmarl_social as js

ZAP = js.Beam(length=3, cooldown=4)


class State(NamedTuple):
    players: js.Players
    green: jax.Array  # bool [cells]
    ripe: jax.Array  # bool [cells]
    zaps: jax.Array  # bool [cells]
    t: int = 0


@js.register("orchard")
class Orchard(js.GridGame):
    maps = {"full": "T.T.T.T\n.P...P.\nT.TWT.T\n.P...P.\nT.T.T.T\n"}
    letters = "T"  # a tree
    extra_actions = ("zap",)
    layers = {"zap": js.Layer("#ffe680"), "green": js.Layer("#74c476", size=0.4), "ripe": js.Layer("#e6550d", size=0.7)}
    usual_length = 200

    ahead: int = js.static(3, at_least=3)
    side: int = js.static(2, at_least=1)
    budding: float = js.leaf(0.05, at_least=0, at_most=1)
    ripening: float = js.leaf(0.05, at_least=0, at_most=1)

    def first_state(self, rng: js.Rng, players: js.Players) -> State:
        nowhere = jnp.zeros(self.layout.size, bool)
        return State(players, green=jnp.asarray(self.layout.where("T")), ripe=nowhere, zaps=nowhere)

    def play(self, rng: js.Rng, state: State, actions: jax.Array) -> tuple[State, jax.Array, dict]:
        cells = (self.layout.size,)
        ripe = state.ripe | state.green & rng.bernoulli(self.ripening, cells)
        green = ~ripe & (state.green | self.layout.where("T") & rng.bernoulli(self.budding, cells))

        players = self.move(rng, state.players, actions)
        ate_green, ate_ripe = self.at(green, players.cells), self.at(ripe, players.cells)
        untouched = ~self.occupied(players)

        firing, cooldowns = ZAP.trigger(actions == self.action("zap"), players.cooldowns, players.present)
        shot = self.shoot(ZAP, players, firing)
        players = self.respawn(rng, players._replace(cooldowns=cooldowns))
        players = self.remove(players, shot.players_hit, steps=10)

        state = State(players, green & untouched, ripe & untouched, shot.lit, state.t)
        patience = js.rate(ate_ripe.sum(), (ate_green | ate_ripe).sum())
        return state, ate_green + 5.0 * ate_ripe, {"patience": patience}

    def contents(self, state: State) -> dict[str, jax.Array]:
        return {"zap": state.zaps, "green": state.green, "ripe": state.ripe}

    @property
    def strategies(self) -> dict[str, js.Strategy]:
        def patient(obs: js.Observation, memory: jax.Array) -> jax.Array:
            sight = self.sight(obs)
            return sight.route_to(sight["ripe"], avoid=sight["green"])

        def hasty(obs: js.Observation, memory: jax.Array) -> jax.Array:
            sight = self.sight(obs)
            return sight.route_to(sight["ripe"] | sight["green"])

        return super().strategies | {"always_cooperate": js.Strategy(patient), "always_defect": js.Strategy(hasty)}
