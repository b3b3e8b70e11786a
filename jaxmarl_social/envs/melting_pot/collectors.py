"""Scripted players of Coins, Coop Mining, Gift Refinements and the Matrix. They know only their own observations."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.envs.grid import Beam, GridGame, Sight
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.strategies import Strategy

RETALIATION = 100  # steps for which a reciprocator in Coins takes every coin
PATIENCE, SEARCH = 20, 30  # steps that a miner waits at gold, and then spends looking for company
HAUL = 5  # resources that a player in the Matrix collects before it looks for a partner


def coin_collectors(game: GridGame) -> dict[str, Strategy]:
    """A cooperator steps round the other's coins, and a defector takes any. The other two answer a theft."""

    def collect(obs: Observation, greedy: Array | bool) -> Array:
        sight = game.sight(obs)
        theirs = sight["their_coin"]
        return sight.route_to(sight["my_coin"] | theirs & greedy, avoid=theirs & jnp.logical_not(greedy))

    def retaliate(obs: Observation, anger: Array) -> Array:
        return collect(obs, anger[0] > 0)

    def cool_off(obs: Observation, anger: Array) -> Array:
        return jnp.where(obs.vector[0] > 0, RETALIATION, jnp.maximum(anger - 1, 0))

    return {
        "always_cooperate": Strategy(lambda obs, _: collect(obs, False)),
        "always_defect": Strategy(lambda obs, _: collect(obs, True)),
        "tit_for_tat": Strategy(retaliate, cool_off, memory_size=1),
        "grim": Strategy(retaliate, lambda obs, anger: jnp.maximum(anger, obs.vector[0]), memory_size=1),
    }


def miners(game: GridGame, beam: Beam) -> dict[str, Strategy]:
    """A cooperator mines only gold, and prefers gold that someone has struck. A defector mines only iron."""

    def mine(sight: Sight, wanted: Array) -> Array:
        walking = sight.route_to(wanted & ~sight["self"], avoid=wanted)
        return _aim(sight, beam, "mine", wanted, sight["iron"] | sight["gold"], walking)

    def count_waiting(obs: Observation, waited: Array) -> Array:
        sight = game.sight(obs)
        counting = sight.in_reach(beam, sight["gold"], stops=sight["iron"]) | (waited >= PATIENCE)
        return jnp.where(counting, (waited + 1) % (PATIENCE + SEARCH), 0)

    def mine_gold(obs: Observation, waited: Array) -> Array:
        sight = game.sight(obs)
        wanted = jnp.where(sight["struck_gold"].any(), sight["struck_gold"], sight["gold"])
        return jnp.where(waited[0] < PATIENCE, mine(sight, wanted), sight.head_for(sight["other"]))

    def mine_iron(obs: Observation, _: Array) -> Array:
        sight = game.sight(obs)
        return mine(sight, sight["iron"])

    return {"always_cooperate": Strategy(mine_gold, count_waiting, memory_size=1), "always_defect": Strategy(mine_iron)}


def givers(game: GridGame, beam: Beam) -> dict[str, Strategy]:
    """A cooperator gives to anyone, and consumes once it holds the finest grade. A defector consumes at once."""

    def give(obs: Observation, _: Array) -> Array:
        sight, (raw, refined, finest) = game.sight(obs), obs.vector[1:4] > 0
        receivers = sight["other"] & (raw | refined)
        walking = sight.route_to(jnp.where(receivers.any(), receivers, sight["token"]))
        return jnp.where(finest, sight.play("consume"), _aim(sight, beam, "give", receivers, False, walking))

    def keep(obs: Observation, _: Array) -> Array:
        sight = game.sight(obs)
        return jnp.where(obs.vector[1:4].any(), sight.play("consume"), sight.route_to(sight["token"]))

    return {"always_cooperate": Strategy(give), "always_defect": Strategy(keep)}


def matrix_players(game: GridGame, beam: Beam) -> dict[str, Strategy]:
    """Each collects one kind and then seeks a ready partner. Reciprocators go by their partners' inventories."""

    def collect_then_meet(obs: Observation, defects: Array | bool) -> Array:
        sight = game.sight(obs)
        resources = sight["resource_1"] | sight["resource_2"]
        wanted = jnp.where(defects, sight["resource_2"], sight["resource_1"])
        has_enough = jnp.where(defects, obs.vector[2], obs.vector[1]) > HAUL
        partners = sight["other"] & sight["ready"] & has_enough
        walking = sight.route_to(jnp.where(has_enough, partners, wanted), avoid=resources & ~wanted)
        return _aim(sight, beam, "interact", partners, resources, walking)

    def answer(obs: Observation, betrayed: Array) -> Array:
        return collect_then_meet(obs, betrayed[0] > 0)

    def note_last_partner(obs: Observation, betrayed: Array) -> Array:
        first, second = obs.vector[5:7]
        return jnp.where(first > 0, second > first, betrayed)

    def note_any_partner(obs: Observation, betrayed: Array) -> Array:
        return jnp.maximum(betrayed, note_last_partner(obs, betrayed))

    return {
        "always_cooperate": Strategy(lambda obs, _: collect_then_meet(obs, False)),
        "always_defect": Strategy(lambda obs, _: collect_then_meet(obs, True)),
        "tit_for_tat": Strategy(answer, note_last_partner, memory_size=1),
        "grim": Strategy(answer, note_any_partner, memory_size=1),
    }


def _aim(sight: Sight, beam: Beam, action: str, targets: Array, stops: Array | bool, otherwise: Array) -> Array:
    """Fires at a target in reach, and turns to one that is beside or just behind the seat."""
    ahead, right = np.moveaxis(sight.places, -1, 0)
    to_the_left = (ahead == 0) & (right < 0) & (right >= -beam.length)
    to_the_right = (ahead == 0) & (right > 0) & (right <= beam.length) | (ahead == -1) & (right == 0)
    weights = jnp.where((targets & to_the_right).any(), sight.play("turn_right"), otherwise)
    weights = jnp.where((targets & to_the_left).any(), sight.play("turn_left"), weights)
    return jnp.where(sight.in_reach(beam, targets, stops), sight.play(action), weights)
