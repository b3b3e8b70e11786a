"""What the beams of the games in the Matrix do: they wear resources down, and start interactions."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.envs.grid import Beam, GridGame, Players, Rng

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
    cells, unblocked = shot.cells[order], shot.reached[order]
    on_resource = game.at(resources, cells)

    def wear_down(damage: Array, beam: tuple[Array, Array, Array]) -> tuple[Array, tuple[Array, Array]]:
        cells, unblocked, on_resource = beam
        before = game.at(damage, cells)
        stops = on_resource & (before < HEALTH - 1)
        stopped_earlier = jnp.stack([stops[:, :distance].any(1) for distance in range(BEAM.length)], 1)
        reached = unblocked & ~stopped_earlier
        after = jnp.where(reached & on_resource, (before + 1) % HEALTH, before)
        return damage.at[cells].set(after, mode="drop"), (reached, stops)

    damage, (reached, stops) = jax.lax.scan(wear_down, damage, (cells, unblocked, on_resource))
    targets = (jnp.where(reached, cells, -1)[..., None] == players.cells).any(2)  # [turns, lanes, seats]
    shooters = order[:, None] == np.arange(game.num_agents)
    challenged = _first_contacts(shooters, targets) & available & available[order, None]
    return Volley(
        damage,
        destroyed=game.scatter(cells, reached & on_resource & ~stops),
        lit=game.scatter(cells, reached & ~stops) & ~game.occupied(players),
        challenges=(shooters[:, :, None] & challenged[:, None]).any(0),
    )


def _first_contacts(shooters: Array, targets: Array) -> Array:
    """bool `[turns, seats]`: whom each turn's shooter hit while neither had yet been in a contact in this step.

    Every contact counts, whether or not it leads to an interaction. Lanes are taken left, right and then centre.
    """

    def take_turn(touched: Array, turn: tuple[Array, Array]) -> tuple[Array, Array]:
        shooter, (left, centre, right) = turn
        met = jnp.zeros_like(touched)
        for target in (left, right, centre):
            untouched = target & ~touched
            met |= untouched & ~(shooter & touched).any()
            touched |= target | shooter & untouched.any()
        return touched, met

    return jax.lax.scan(take_turn, jnp.zeros(len(shooters), bool), (shooters, targets))[1]
