"""Territory. The rules and the full maps' layouts are Melting Pot's (Agapiou et al. 2022)."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import picked
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.grid import Beam, Layer, Players, Rng, packaged_maps
from jaxmarl_social.envs.grid.layout import FLOOR, WALL
from jaxmarl_social.envs.grid.sanctions import MARKS, ZAPS, Sanctions, SanctionsGame
from jaxmarl_social.envs.melting_pot.territory_scripts import claimers
from jaxmarl_social.envs.strategies import Strategy

BLOCK, NOBODY = "R", -1
SEAT_LIMIT = 128  # as a block's owner is one byte
CLAIM = Beam(2, wide=False)
RELEASE_DELAY = 5  # a removed player keeps a block until it has had its colour for this many steps
MEND_DELAY, MEND_PROB = 15, 0.1


class TerritoryState(NamedTuple):
    """The arrays are `[cells]`."""

    players: Players
    sanctions: Sanctions
    blocks: Array  # bool, those that still stand
    owners: Array  # the seat whose colour a block has, or NOBODY
    payees: Array  # the seat that claimed it last, which is its owner unless two claimed it in one step
    ages: Array  # the steps since it took that colour, counted only as far as they matter
    paid: Array  # bool, whether it has paid since then
    wounds: Array  # 0 if it is whole, or else 1 + the steps since it was hit, counted only as far as they matter
    dry: Array  # bool, `paid` as players see it, which is one step late
    cracks: Array  # bool, the damage that players see, which is also one step late
    zaps: Array  # bool, lit in the last step
    claims: Array  # bool, likewise
    t: Array


class Territory(SanctionsGame):
    """Players paint blocks in their colour to be paid by them, and can destroy blocks and each other for good.

    A map has `R` for a block.

    Attributes:
        pay_prob: the probability that a block pays its owner 1 in a step.
        pay_delay: the steps for which a block must have had its owner before it pays.
    """

    letters, synonyms = BLOCK, {FLOOR: ",", WALL: "FTJL|="}  # Melting Pot's floor and walls
    layers = {
        "zap": ZAPS,
        "claim": Layer("#dcd3f0"),
        "mark": MARKS,
        "block": Layer("#a39e93"),
        "paint": Layer("#a39e93", size=0.8, kind="owned"),
        "dry": Layer("#ffffff", size=0.3),
        "crack": Layer("#222222", size=0.2),
    }
    extra_actions = ("zap", "claim")
    zap_length = 2

    num_agents: int = static(9, at_least=1, below=SEAT_LIMIT)
    removal: int | None = static(None, at_least=0, below=2**30)
    pay_prob: float = leaf(0.01, at_least=0, at_most=1)
    pay_delay: int = static(25, at_least=0, at_most=250)

    def validate(self) -> None:
        if not self.layout.where(BLOCK).any():
            raise ConfigError(f"has no block ({BLOCK}).", "map")

    def first_state(self, rng: Rng, players: Players) -> TerritoryState:
        blocks, zeros = jnp.asarray(self.layout.where(BLOCK)), jnp.zeros(self.layout.size, jnp.uint8)
        nobody, nowhere = jnp.full(self.layout.size, NOBODY, jnp.int8), zeros.astype(bool)
        pictures = dict.fromkeys(["dry", "cracks", "zaps", "claims"], nowhere)
        sanctions, t = self.no_sanctions(), jnp.int32(0)
        return TerritoryState(players, sanctions, blocks, nobody, nobody, zeros, nowhere, zeros, t=t, **pictures)

    def play(self, rng: Rng, state: TerritoryState, actions: Array) -> tuple[TerritoryState, Array, dict[str, Any]]:
        """Blocks pay and mend. Then players move, zap and claim."""
        paying = (state.owners != NOBODY) & (state.ages >= self.pay_delay)
        paying &= rng.bernoulli(self.pay_prob, paying.shape)
        rewards = self.count_by_seat(jnp.where(paying, state.payees, NOBODY)) * state.players.present
        released = picked(list(~state.players.present), state.payees) & (state.ages >= RELEASE_DELAY)
        cracks = (state.wounds > 0) & ~((state.wounds > MEND_DELAY) & rng.bernoulli(MEND_PROB, paying.shape))

        players, sanctions, firing = self.start_step(state.players, state.sanctions, actions)
        players = self.move(rng, players, actions, state.blocks | self.traces(sanctions))
        cell_hits = self._zap(rng, players, firing, state.blocks, cracks)
        players, sanctions, second_hits = self.sanction(players, sanctions, cell_hits)
        events: dict[str, Any] = self.sanction_events(players, cell_hits, second_hits)
        block_hits = cell_hits * state.blocks
        destroyed = block_hits + cracks >= 2
        blocks = state.blocks & ~destroyed
        older_wounds = cracks * jnp.minimum(state.wounds + 1, MEND_DELAY + 1)
        wounds = jnp.where(block_hits > 0, (block_hits + cracks) % 2, older_wounds)
        zaps = (cell_hits > 0) & ~blocks & ~self.occupied(players)

        players = self.respawn(rng, players)
        takers, last_claims, claims = self._claim(rng, players, actions, state.owners)
        taken = blocks & (takers != NOBODY)
        owners = jnp.where(taken, takers, jnp.where(released | destroyed, NOBODY, state.owners))
        payees = jnp.where(owners == NOBODY, NOBODY, jnp.where(last_claims != NOBODY, last_claims, state.payees))
        kept = (owners != NOBODY) & ~taken
        ages = kept * jnp.minimum(state.ages + 1, max(self.pay_delay, RELEASE_DELAY))
        events["peaceful_claims"] = rate(self.count(taken & (state.owners == NOBODY)), self.count(taken))

        ownership = owners, payees, ages, kept & (state.paid | paying)
        pictures = state.paid, cracks & ~destroyed, zaps, claims
        return TerritoryState(players, sanctions, blocks, *ownership, wounds, *pictures, state.t), rewards, events

    def _zap(self, rng: Rng, players: Players, firing: Array, blocks: Array, cracks: Array) -> Array:
        """How many zaps reach each cell. They are fired in a random order, and one passes a block that it destroys."""
        shot = self.shoot(self.zap_beam, players, firing)
        near = shot.cells[..., 0]  # [seats, lanes]
        is_block, is_cracked = self.at(blocks, near), self.at(cracks, near)

        def reached(destroys: Array) -> Array:
            return shot.reached & jnp.stack([jnp.ones_like(destroys), destroys | ~is_block], -1)

        priorities = (rng.order(self.num_agents) + 1).astype(jnp.uint8)[:, None]
        first = self.highest(shot.cells, reached(is_cracked) * priorities[..., None])
        is_second = self.at(first, near) > priorities
        return self.scatter(shot.cells, reached(is_cracked != is_second).astype(jnp.uint8))

    def _claim(self, rng: Rng, players: Players, actions: Array, owners: Array) -> tuple[Array, Array, Array]:
        """For each cell: the last seat but its owner to claim it, the last of all, and whether a claim is lit there.

        Every player's brush claims the cell ahead. The claim action comes after all brushes, and reaches one further.
        """
        seats, pressed = np.arange(self.num_agents)[:, None], (actions == self.action("claim"))[:, None]
        shot = self.shoot(CLAIM, players, players.present, through_players=True)
        cells, reached = shot.cells[:, 0], shot.reached[:, 0] & (pressed | np.array([True, False]))
        turns = rng.order(self.num_agents)[:, None] + self.num_agents * pressed

        def last(claiming: Array) -> Array:
            numbers = claiming * (turns * SEAT_LIMIT + seats + 1).astype(jnp.uint16)
            return (self.highest(cells, numbers) % SEAT_LIMIT).astype(jnp.int8) - 1

        return last(reached & (self.at(owners, cells) != seats)), last(reached), self.scatter(cells, reached & pressed)

    def contents(self, state: TerritoryState) -> dict[str, Array]:
        beams = {"zap": state.zaps, "claim": state.claims, "mark": self.marks(state)}
        return beams | {"block": state.blocks, "paint": state.owners, "dry": state.dry, "crack": state.cracks}

    def final_metrics(self, state: TerritoryState) -> dict[str, Array]:
        return {"blocks_left": self.count(state.blocks)}

    @property
    def strategies(self) -> dict[str, Strategy]:
        return super().strategies | claimers(self)


class OpenTerritory(Territory):
    """Territory on an open field. The players start together, away from blocks that are spread unevenly."""

    substrate = "territory__open"
    maps = packaged_maps(__package__, "territory_open")


class RoomsTerritory(Territory):
    """Territory on a torus. Each player starts in a room of blocks, which it must break to reach the others'."""

    substrate = "territory__rooms"
    maps, torus = packaged_maps(__package__, "territory_rooms"), True
