"""Melting Pot's Coop Mining: iron can be mined alone, and gold, which pays far more, only in pairs."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.grid import Beam, GridGame, Layer, Players, Rng, packaged_maps
from jaxmarl_social.envs.melting_pot.collectors import miners
from jaxmarl_social.envs.observation import columns
from jaxmarl_social.envs.strategies import Strategy

SITE = "O"
BEAM = Beam(length=3, cooldown=3, wide=False)


class MiningState(NamedTuple):
    players: Players
    iron: Array  # bool [cells]
    gold: Array  # bool [cells]
    waiting_at: Array  # [seats], the cell of the gold that a seat has hit and needs a partner for, or `layout.size`
    beams: Array  # bool [cells], lit in the last step
    t: Array


class CoopMining(GridGame):
    """Players mine ore with a beam. Iron goes at one hit, and gold when two players hit it within three steps.

    The beam reaches 3 cells ahead, passes through players, and can fire every third step. `obs.vector` is its
    readiness. On a map, `O` is a cell on which ore grows.

    Attributes:
        roles: "default" or "target" for each seat. As in Melting Pot, both play alike.
        iron_growth: the probability that an empty site with nobody on it grows iron in a step.
        gold_growth: the same for gold.
        iron_reward: what iron pays its miner.
        gold_reward: what gold pays each of its two miners.
    """

    substrate = "coop_mining"
    maps, letters = packaged_maps(__package__, "mine"), SITE
    layers = {
        "beam": Layer("#ffcaca"),
        "iron": Layer("#7d7487", 0.6),
        "gold": Layer("#d4a017", 0.7),
        "struck_gold": Layer("#fff7c2", 0.35),
    }
    extra_actions = ("mine",)
    valid_roles = ("default", "target")

    num_agents: int = static(6, at_least=1, at_most=256)
    iron_growth: float = leaf(0.0002, at_least=0, at_most=1)
    gold_growth: float = leaf(0.00008, at_least=0, at_most=1)
    iron_reward: float = leaf(1.0)
    gold_reward: float = leaf(8.0)

    def validate(self) -> None:
        if not self.layout.where(SITE).any():
            raise ConfigError(f"has no cell on which ore grows ({SITE}).", "map")

    @property
    def seat_roles(self) -> tuple[str, ...]:
        return ("default",) * self.num_agents

    def first_state(self, rng: Rng, players: Players) -> MiningState:
        """As in Melting Pot, ore has had one step in which to grow."""
        iron, gold = self._new_ore(rng, ~self.occupied(players))
        waiting_at = jnp.full(self.num_agents, self.layout.size, jnp.int32)
        return MiningState(players, iron, gold, waiting_at, jnp.zeros(self.layout.size, bool), jnp.int32(0))

    def play(self, rng: Rng, state: MiningState, actions: Array) -> tuple[MiningState, Array, dict[str, Any]]:
        """Beams fire, then ore grows, and then the players move."""
        players, ore, nowhere = state.players, state.iron | state.gold, self.layout.size
        cooldowns = jnp.maximum(players.cooldowns - 1, 0)
        firing = (actions == self.action("mine")) & (cooldowns == 0)
        shot = self.shoot(BEAM, players, firing, stops=ore, through_players=True)
        struck = jnp.where(shot.reached & self.at(ore, shot.cells), shot.cells, nowhere).min((1, 2))

        # Everyone who hits a piece of iron in the same step is paid for it.
        got_iron = self.at(state.iron, struck)
        # Gold forgets a miner just when that miner can fire again.
        at_gold = jnp.where(cooldowns > 0, state.waiting_at, jnp.where(self.at(state.gold, struck), struck, nowhere))
        got_gold = self._paired(rng, at_gold, firing)
        waiting_at = jnp.where(got_gold, nowhere, at_gold)
        mined = self.scatter(jnp.where(got_iron, struck, at_gold), got_iron | got_gold)

        new_iron, new_gold = self._new_ore(rng, ~ore & ~self.occupied(players))
        iron = state.iron & ~mined | new_iron
        # A third miner in one step keeps the gold in place, and waits for a fourth.
        gold = state.gold & ~mined | self._awaited(waiting_at) | new_gold
        players = self.move(rng, players._replace(cooldowns=jnp.where(firing, BEAM.cooldown, cooldowns)), actions)
        rewards = self.iron_reward * got_iron + self.gold_reward * got_gold
        events = {"iron_mined": got_iron.sum(), "gold_mined": got_gold.sum() / 2}
        return MiningState(players, iron, gold, waiting_at, shot.lit, state.t), rewards, events

    def contents(self, state: MiningState) -> dict[str, Array]:
        struck_gold = self._awaited(state.waiting_at)
        return {"beam": state.beams, "iron": state.iron, "gold": state.gold, "struck_gold": struck_gold}

    def vector(self, state: MiningState) -> Array:
        return columns(BEAM.readiness(state.players.cooldowns))

    @property
    def strategies(self) -> dict[str, Strategy]:
        return super().strategies | miners(self, BEAM)

    def _paired(self, rng: Rng, at_gold: Array, firing: Array) -> Array:
        """Who has a partner. The miners of one cell pair up in turn: first one who waits, then the rest at random."""
        turns = rng.order(self.num_agents) + self.num_agents * firing
        together = (at_gold[:, None] == at_gold) & (at_gold != self.layout.size)
        earlier = (together & (turns < turns[:, None])).sum(1)
        return earlier < together.sum(1) // 2 * 2

    def _awaited(self, waiting_at: Array) -> Array:
        return self.scatter(waiting_at, jnp.ones(self.num_agents, bool))

    def _new_ore(self, rng: Rng, free: Array) -> tuple[Array, Array]:
        """Where iron and gold appear. A cell that draws both gets gold."""
        free &= self.layout.where(SITE)
        draws = rng.uniform(free.shape)
        either = self.gold_growth + (1 - self.gold_growth) * self.iron_growth
        return free & (draws >= self.gold_growth) & (draws < either), free & (draws < self.gold_growth)
