"""What the beams of the games in the Matrix do: they wear resources down, and start interactions."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.envs.grid import Beam, GridGame, Players, Rng
from jaxmarl_social.envs.grid.geometry import any_of

BEAM = Beam(length=3, cooldown=2)
HEALTH = 3  # the hits that destroy a resource


class Volley(NamedTuple):
    """The outcome of all the beams of one step."""

    damage: Array  # [cells], the hits that each resource has taken since it was last destroyed
    destroyed: Array  # bool [cells]
    lit: Array  # bool [cells]
    challenges: Array  # bool [seats, seats], whether the row's beam started an interaction with the column


def fire(
    game: GridGame, rng: Rng, players: Players, firing: Array, resources: Array, damage: Array, available: Array
) -> Volley:
    """Fires one seat's beam at a time, in a random order. Two seats interact only if both are `available`.

    A lane ends on a player, and on a resource unless it destroys it. A destroyed resource is in the way of later beams
    until the step ends.
    """
    shot, order = game.shoot(BEAM, players, firing), rng.order(game.num_agents)
    cells, on_resource, wear = shot.cells, game.at(resources, shot.cells), game.at(damage, shot.cells)

    def reach(unblocked: Array, on_resource: Array, wear: Array) -> Array:
        passes = ~on_resource | (wear % HEALTH == HEALTH - 1)
        first, second = passes[..., 0], passes[..., 1]
        return unblocked & jnp.stack([jnp.ones_like(first), first, first & second], -1)

    def reach_in_turn() -> Array:
        def take_turn(wear: Array, seat: Array) -> tuple[Array, Array]:
            reached = reach(shot.reached[seat], on_resource[seat], wear[seat])
            return wear + (cells[..., None] == jnp.where(reached, cells[seat], -1).ravel()).any(-1), reached

        return jax.lax.scan(take_turn, wear, order)[1][jnp.argsort(order)]

    # The order matters only if two beams cross on a resource, or if another hit could forestall an interaction.
    crossing = game.count(resources & (shot.cell_hits > 1)) > 0
    reached = game.seldom(crossing, reach_in_turn, reach(shot.reached, on_resource, wear))
    targets = any_of(jnp.where(reached, cells, -1)[..., None] == players.cells, axis=2)  # [seats, lanes, seats]
    possible = any_of(targets, axis=1) & available & available[:, None]
    contested = (game.count(possible.ravel()) > 0) & (game.count(targets.ravel()) > 1)
    challenges = game.seldom(contested, lambda: possible & _first_contacts(order, targets), possible)

    hits = game.scatter(cells, reached.astype(damage.dtype))
    damage += resources * hits
    destroyed = damage >= HEALTH
    lit = (hits > 0) & (destroyed | ~resources) & ~game.occupied(players)
    return Volley(damage % HEALTH, destroyed, lit, challenges)


def _first_contacts(order: Array, targets: Array) -> Array:
    """bool `[seats, seats]`: whom each seat hit while neither had yet been in a contact in this step.

    Every contact counts, whether or not it leads to an interaction. Lanes are taken left, right and then centre.
    """

    def take_turn(touched: Array, seat: Array) -> tuple[Array, Array]:
        shooter, (left, centre, right) = np.arange(len(order)) == seat, targets[seat]
        met = jnp.zeros_like(touched)
        for target in (left, right, centre):
            untouched = target & ~touched
            met |= untouched & ~any_of(shooter & touched)
            touched |= target | shooter & any_of(untouched)
        return touched, met

    return jax.lax.scan(take_turn, jnp.zeros(len(order), bool), order)[1][jnp.argsort(order)]
