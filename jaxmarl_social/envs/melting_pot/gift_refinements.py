"""Melting Pot's Gift Refinements: a token multiplies when it is given away, and the receiver may keep it all."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.grid import Beam, GridGame, Layer, Players, Rng, packaged_maps
from jaxmarl_social.envs.melting_pot.collectors import givers
from jaxmarl_social.envs.observation import columns
from jaxmarl_social.envs.strategies import Strategy

SITE = "O"
BEAM = Beam(length=5, cooldown=3, wide=False)
GRADES = np.arange(3, dtype=np.int32)


class GiftState(NamedTuple):
    players: Players
    tokens: Array  # bool [cells]
    inventories: Array  # [seats, grades], the raw tokens first
    beams: Array  # bool [cells], lit in the last step
    t: Array


class GiftRefinements(GridGame):
    """Players pick up raw tokens, and either consume them for 1 each or give them away, which refines them.

    A gift takes one token of the giver's highest grade. The receiver gets `multiplier` tokens of the next grade, or
    that one token if it was of the third and last. The beam reaches 5 cells ahead, and can fire every third step.
    `obs.vector` is its readiness, and then the seat's tokens of each grade. On a map, `O` or `T` is a cell on which
    tokens grow.

    Attributes:
        roles: "default" or "target" for each seat. As in Melting Pot, both play alike.
        growth: the probability that an empty site with nobody on it grows a raw token in a step.
        multiplier: how many tokens a refined gift becomes.
        capacity: the most tokens of each grade that a player can hold. Any more are lost.
    """

    substrate = "gift_refinements"
    maps, letters, synonyms = packaged_maps(__package__, "mine"), SITE, {SITE: "T"}
    layers = {"beam": Layer("#ffcaca"), "token": Layer("#d4a017", 0.5)}
    extra_actions = ("give", "consume")
    valid_roles = ("default", "target")

    num_agents: int = static(6, at_least=1, at_most=256)
    growth: float = leaf(0.0002, at_least=0, at_most=1)
    multiplier: int = static(5, at_least=1, at_most=1_000_000)
    capacity: int = static(15, at_least=1, at_most=1_000_000)

    def validate(self) -> None:
        if not self.layout.where(SITE).any():
            raise ConfigError(f"has no cell on which tokens grow ({SITE}).", "map")

    @property
    def seat_roles(self) -> tuple[str, ...]:
        return ("default",) * self.num_agents

    def first_state(self, rng: Rng, players: Players) -> GiftState:
        nowhere = jnp.zeros(self.layout.size, bool)
        return GiftState(players, nowhere, jnp.zeros((self.num_agents, len(GRADES)), jnp.int32), nowhere, jnp.int32(0))

    def play(self, rng: Rng, state: GiftState, actions: Array) -> tuple[GiftState, Array, dict[str, Any]]:
        """Players consume, tokens grow, players move and pick tokens up, and then they give."""
        consuming = actions == self.action("consume")
        rewards = consuming * state.inventories.sum(1)
        inventories = jnp.where(consuming[:, None], 0, state.inventories)

        free = self.layout.where(SITE) & ~self.occupied(state.players)
        tokens = state.tokens | free & rng.bernoulli(self.growth, free.shape)
        players = self.move(rng, state.players, actions)
        picked = self.at(tokens, players.cells)
        tokens &= ~self.occupied(players)
        inventories = jnp.minimum(inventories + picked[:, None] * (GRADES == 0), self.capacity)

        cooldowns = jnp.maximum(players.cooldowns - 1, 0)
        firing = (actions == self.action("give")) & (cooldowns == 0)
        shot = self.shoot(BEAM, players, firing)
        players = players._replace(cooldowns=jnp.where(firing, BEAM.cooldown, cooldowns))
        # One at a time, as a player may pass on what it has just been given.
        order = rng.order(self.num_agents)
        inventories, gifts = jax.lax.scan(self._give, inventories, (order, shot.hits[order]))
        gave, received = gifts
        events = {"tokens_picked": picked.sum(), "gifts": gave.sum(), "tokens_received": received.sum()}
        return GiftState(players, tokens, inventories, shot.lit, state.t), rewards, events

    def contents(self, state: GiftState) -> dict[str, Array]:
        return {"beam": state.beams, "token": state.tokens}

    def vector(self, state: GiftState) -> Array:
        return columns(BEAM.readiness(state.players.cooldowns), state.inventories)

    @property
    def strategies(self) -> dict[str, Strategy]:
        return super().strategies | givers(self, BEAM)

    def _give(self, inventories: Array, turn: tuple[Array, Array]) -> tuple[Array, tuple[Array, Array]]:
        """One seat's gift to whoever its beam `hit`. Also returns whether there was one, and the tokens it became."""
        giver, hit = turn
        raw, refined, finest = inventories[giver] > 0
        grade = jnp.where(finest, 2, refined)
        gives = hit.any() & (raw | refined | finest)
        amount = gives * jnp.where(finest, 1, self.multiplier)
        taken = gives * (np.arange(self.num_agents) == giver)[:, None] * (grade == GRADES)
        added = amount * hit[:, None] * (jnp.minimum(grade + 1, 2) == GRADES)
        return jnp.minimum(inventories - taken + added, self.capacity), (gives, amount)
