"""Melting Pot's games in the Matrix: players gather a mixed strategy from the map, and play it when they meet."""

from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import default_of, leaf, static
from jaxmarl_social.envs.grid import GridGame, Layer, Players, Rng
from jaxmarl_social.envs.melting_pot.collectors import matrix_players
from jaxmarl_social.envs.melting_pot.matrix_beams import BEAM, fire
from jaxmarl_social.envs.observation import columns
from jaxmarl_social.envs.payoffs import payoff_table
from jaxmarl_social.envs.strategies import Strategy

FIRST, SECOND, EITHER = "1", "2", "a"
FREEZE = 17  # steps from an interaction to its payment
REGROWTH_DELAY = 10
UNMARKED, READY, FIRST_BAND = 0, 1, 2
BAND_COLOURS = ("#8b0000", "#fdb801", "#006600", "#0247fe", "#7f00ff")


class MatrixState(NamedTuple):
    players: Players
    resources: Array  # bool [cells]
    second_kind: Array  # bool [cells], the sites whose resource is of the second kind in this episode
    delays: Array  # uint8 [cells], the steps until a site may regrow
    damage: Array  # uint8 [cells], which a resource keeps when it is collected and regrows
    inventories: Array  # [seats, 2]
    payouts: Array  # [seats], what a frozen seat is about to be paid
    marks: Array  # [seats], UNMARKED, READY, or FIRST_BAND plus the band of its payout
    revealed: Array  # [seats, 4], its and its partner's inventories in the step of an interaction, and otherwise -1
    beams: Array  # bool [cells], lit in the last step
    t: Array


class InTheMatrix(GridGame):
    """Players collect resources of two kinds, whose shares are their mixed strategies in a matrix game.

    An inventory starts at (1, 1), and a player is ready once it has collected something. When one ready player's beam
    hits another, both freeze for 17 steps. With x and y their shares and A the `payoffs`, they are then paid x'Ay and
    y'Ax, and are removed with new inventories. The beam also destroys a resource at the third hit.

    `obs.vector` is the beam's readiness, the seat's inventory, and then its own and its partner's inventories in the
    step of an interaction, which are otherwise -1. On a map, `1` and `2` are resources of the first and second kind,
    and the kind of each `a` is drawn for every episode.

    Attributes:
        payoffs: the row player's 2 x 2 table. The first row and column are for the first kind, which cooperates.
            The colours that frozen players wear divide the table's range as they divide the default table's.
        removal: the steps that both players spend off the map after they are paid.
        regrowth: the probability that a site with nobody on it regrows in a step, once it has been empty for 10.
        restock: whether all resources come back whenever every player is off the map.
    """

    letters, synonyms = FIRST + SECOND + EITHER, {"P": "n"}
    layers = {
        "beam": Layer("#fcfc6a"),
        "resource_1": Layer("#1eb996", 0.6),
        "resource_2": Layer("#e11e46", 0.6),
        "ready": Layer("#555555", kind="worn"),
        **{f"payoff_{band}": Layer(colour, 1.3, "worn") for band, colour in enumerate(BAND_COLOURS, 1)},
    }
    extra_actions, file_options = ("interact",), ("map", "payoffs")
    band_edges: ClassVar[tuple[float, ...]]  # the payoffs of the default table at which the colour changes

    payoffs: Any = leaf()
    removal: int = static(at_least=0, below=2**30)
    regrowth: float = leaf(at_least=0, at_most=1)
    restock: bool = static()

    def prepare(self) -> dict[str, Any]:
        table = payoff_table(self.payoffs)
        if table.shape != (2, 2, 2):
            problem = f"must be 2 x 2, as there are two kinds of resource; got {list(table.shape[:-1])}."
            raise ConfigError(problem, "payoffs")
        if isinstance(table, np.ndarray) and (table[..., 0] != table[..., 1].T).any():
            raise ConfigError("must be symmetric, as any two players may meet. Give the row player's alone.", "payoffs")
        return super().prepare() | {"payoffs": table[..., 0]}

    def validate(self) -> None:
        if not self.layout.where(self.letters).any():
            raise ConfigError(f"has no resource ({FIRST}, {SECOND} or {EITHER}), so nobody could interact.", "map")

    def first_state(self, rng: Rng, players: Players) -> MatrixState:
        layout, seats = self.layout, self.num_agents
        zeros = jnp.zeros(layout.size, jnp.uint8)
        return MatrixState(
            players,
            resources=jnp.asarray(layout.where(self.letters)),
            second_kind=layout.where(SECOND) | layout.where(EITHER) & rng.bernoulli(0.5, zeros.shape),
            delays=zeros,
            damage=zeros,
            inventories=jnp.ones((seats, 2), jnp.int32),
            payouts=jnp.zeros(seats),
            marks=jnp.full(seats, UNMARKED, jnp.int32),
            revealed=jnp.zeros((seats, 4), jnp.int32),  # Melting Pot shows 0 at the reset alone.
            beams=zeros.astype(bool),
            t=jnp.int32(0),
        )

    def play(self, rng: Rng, state: MatrixState, actions: Array) -> tuple[MatrixState, Array, dict[str, Any]]:
        """Players move and collect, beams fire, players come back, resources regrow, and the paid players leave."""
        before = state.players
        paid, marks = before.frozen == 1, self._marks(state)
        players = self.move(rng, before, actions)
        collected = self._underfoot(state, state.resources, players)
        inventories = state.inventories + collected

        firing, cooldowns = BEAM.trigger(actions == self.action("interact"), before.cooldowns, before.mobile)
        available = before.mobile & _is_ready(inventories)
        # What was collected in this step still stops beams.
        volley = fire(self, rng, players, firing, state.resources, state.damage, available)
        pairs = volley.challenges | volley.challenges.T
        interacting, partners = pairs.any(1), (pairs[..., None] * inventories).sum(1)
        revealed = jnp.where(interacting[:, None], jnp.concatenate([inventories, partners], 1), -1)
        earnings, partner_earnings = self._earnings(inventories, partners), self._earnings(partners, inventories)
        # Melting Pot empties a shooter's inventory at once if it earns no less than its target.
        emptied = paid | volley.challenges.any(1) & (earnings >= partner_earnings)
        players = self.respawn(rng, players._replace(cooldowns=cooldowns).freeze(interacting, FREEZE))

        regrown = self._regrown(rng, state)
        collected_late = self._underfoot(state, regrown, players)
        gone = (state.resources | regrown) & self.occupied(players) | volley.destroyed
        after = state._replace(
            players=self.remove(players, paid, self.removal),
            resources=(state.resources | regrown) & ~gone,
            delays=jnp.where(gone, REGROWTH_DELAY, jnp.where(regrown, 0, jnp.maximum(state.delays, 1) - 1)),
            damage=volley.damage,
            inventories=jnp.where(emptied[:, None], 1, inventories) + collected_late,
            payouts=jnp.where(interacting, earnings, jnp.where(paid, 0, state.payouts)),
            marks=jnp.where(paid, UNMARKED, marks),
            revealed=revealed,
            beams=volley.lit,
        )
        by_seat = collected + collected_late
        by_kind = by_seat.sum(0)
        events = {
            "cooperation": rate(by_kind[0], by_kind.sum()),
            "defection": rate(by_seat[:, 1], by_seat.sum(1)),
            "resources_collected": by_kind.sum(),
            "resources_destroyed": self.count(volley.destroyed),
            "interactions": interacting.sum() / 2,
        }
        return after, jnp.where(paid, state.payouts, 0), events

    def contents(self, state: MatrixState) -> dict[str, Array]:
        return {
            "beam": state.beams,
            "resource_1": state.resources & ~state.second_kind,
            "resource_2": state.resources & state.second_kind,
            "ready": state.marks == READY,
            **{f"payoff_{band + 1}": state.marks == FIRST_BAND + band for band in range(len(BAND_COLOURS))},
        }

    def vector(self, state: MatrixState) -> Array:
        return columns(BEAM.readiness(state.players.cooldowns), state.inventories, state.revealed)

    @property
    def strategies(self) -> dict[str, Strategy]:
        return super().strategies | matrix_players(self, BEAM)

    def _underfoot(self, state: MatrixState, resources: Array, players: Players) -> Array:
        """`[seats, 2]`: which kind of `resources` each seat stands on, if any."""
        is_second = self.at(state.second_kind, players.cells)
        return (self.at(resources, players.cells)[:, None] & jnp.stack([~is_second, is_second], 1)).astype(jnp.int32)

    def _earnings(self, inventories: Array, partners: Array) -> Array:
        """x'Ay for each seat. Dividing last keeps ties, and payoffs on the edge of a band, exact."""
        weights = inventories[:, :, None].astype(jnp.float32) * partners[:, None]
        return (weights * self.payoffs).sum((1, 2)) / jnp.maximum(weights.sum((1, 2)), 1)

    def _regrown(self, rng: Rng, state: MatrixState) -> Array:
        grows = (state.delays == 0) & ~self.occupied(state.players) & rng.bernoulli(self.regrowth, state.delays.shape)
        if self.restock:
            grows |= ~state.players.present.any()
        return self.layout.where(self.letters) & ~state.resources & grows

    def _marks(self, state: MatrixState) -> Array:
        """What the players wear after a step, which shows their state at its start."""
        default = np.array(default_of(self.__dataclass_fields__["payoffs"]))
        low, high = self.payoffs.min(), self.payoffs.max()
        edges = low + (high - low) * (np.array(self.band_edges) - default.min()) / np.ptp(default)
        bands = (state.payouts[:, None] >= edges).sum(1)
        return jnp.where(state.players.frozen > 0, FIRST_BAND + bands, READY * _is_ready(state.inventories))


def _is_ready(inventories: Array) -> Array:
    return inventories.sum(1) > 2
