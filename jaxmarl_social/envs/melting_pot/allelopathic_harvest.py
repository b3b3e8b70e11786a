"""Allelopathic Harvest (Köster et al. 2020). The rules and the full map's layout are Melting Pot's."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import picked
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.grid import Beam, Layer, Players, Rng, packaged_maps
from jaxmarl_social.envs.grid.layout import FLOOR, SPAWN
from jaxmarl_social.envs.grid.sanctions import MARKS, ZAPS, Sanctions, SanctionsGame
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.strategies import Strategy

COLOURS = {"red": "#d62728", "green": "#2ca02c", "blue": "#1f77b4"}  # numbered from 1, with 0 for none
TASTES = tuple(f"player_who_likes_{colour}" for colour in COLOURS)
PLANT = Beam(3, wide=False)
FINE = 10  # for a second hit


class AllelopathicState(NamedTuple):
    players: Players
    sanctions: Sanctions
    colours: Array  # [cells], of the berry there
    ripe: Array  # bool [cells]
    waits: Array  # [cells], the steps until an unripe berry may ripen
    outfits: Array  # [seats], the colour that each player wears
    sated: Array  # bool [seats], who has eaten since it last stepped, and so leaves a berry that ripens under it
    plant_cooldowns: Array  # [seats]
    beam_turns: Array  # [3], the order in which the colours' beams are fired throughout this episode
    zaps: Array  # bool [cells], lit in the last step
    plantings: Array  # bool [cells], likewise
    t: Array


class AllelopathicHarvest(SanctionsGame):
    """Berries of a colour ripen faster the more there are of it. Players can replant them, but differ in taste.

    A ripe berry pays 2 if it has the eater's favourite colour, and otherwise 1. The roles are `player_who_likes_red`,
    `_green` and `_blue`, and `default`, which is red in even seats and green in odd ones. Without `roles`, the first
    half of the seats like red and the rest green. A map is a torus with `R`, `G` and `B` for the berries, and players
    start anywhere on its floor.

    Attributes:
        ripening: the probability that a berry ripens in a step, for each berry of its colour on the map.
        ripening_delay: the steps after it was eaten or replanted until a berry may ripen.
    """

    substrate = "allelopathic_harvest__open"
    maps, letters, spawn_letters, torus = packaged_maps(__package__, "allelopathic"), "RGB", FLOOR, True
    synonyms = {FLOOR: SPAWN, "R": "1", "G": "2", "B": "3"}  # Melting Pot's letters
    layers = (
        {"zap": ZAPS, "planting": Layer("#dcd3f0"), "mark": MARKS, "ripe": Layer("#f2b705", size=0.8)}
        | {name: Layer(colour, size=0.4) for name, colour in COLOURS.items()}
        | {f"wears_{name}": Layer(colour, kind="worn") for name, colour in COLOURS.items()}
    )
    extra_actions = ("zap", *(f"plant_{colour}" for colour in COLOURS))
    valid_roles = (*TASTES, "default")
    usual_length, end_prob = 2000, 0

    num_agents: int = static(16, at_least=1, at_most=256)
    removal: int | None = static(25, at_least=0, below=2**30)
    ripening: float = leaf(5e-6, at_least=0, at_most=1)
    ripening_delay: int = static(10, at_least=1, at_most=255)

    def validate(self) -> None:
        if not self.layout.where(self.letters).any():
            raise ConfigError("has no berry (R, G or B).", "map")

    @property
    def seat_roles(self) -> tuple[str, ...]:
        roles = self.roles or [TASTES[2 * seat // self.num_agents] for seat in range(self.num_agents)]
        return tuple(TASTES[seat % 2] if role == "default" else role for seat, role in enumerate(roles))

    def first_state(self, rng: Rng, players: Players) -> AllelopathicState:
        colours = jnp.asarray(np.select([self.layout.where(letter) for letter in self.letters], [1, 2, 3]), jnp.uint8)
        nowhere, zeros = jnp.zeros(self.layout.size, bool), jnp.zeros(self.num_agents, jnp.int32)
        berries = colours, nowhere, (colours > 0) * jnp.uint8(self.ripening_delay)
        planters = zeros, zeros.astype(bool), zeros, rng.order(len(COLOURS))
        return AllelopathicState(players, self.no_sanctions(), *berries, *planters, nowhere, nowhere, jnp.int32(0))

    def play(
        self, rng: Rng, state: AllelopathicState, actions: Array
    ) -> tuple[AllelopathicState, Array, dict[str, Any]]:
        """Berries ripen. Then players move and eat, fire their beams, and come back.

        A berry stays ripe until the end of the step in which it is eaten. So one that ripens under a player pays it,
        and pays again if it is entered in that step.
        """
        counts = [self.count(state.colours == colour) for colour in (1, 2, 3)]
        monoculture = jnp.stack(counts).max() / sum(counts)
        ripe = state.ripe | (state.waits <= 1) & rng.bernoulli(self.ripening * picked(counts, state.colours - 1))

        before, sanctions, firing = self.start_step(state.players, state.sanctions, actions)
        players = self.move(rng, before, actions, self.traces(sanctions))
        shot = self.shoot(self.zap_beam, players, firing)
        planted, targets, plant_cooldowns, plantings = self._plant(rng, state, players, ripe, actions)
        players, sanctions, second_hits = self.sanction(players, sanctions, shot.cell_hits)
        events: dict[str, Any] = self.sanction_events(players, shot.cell_hits, second_hits)
        players = self.respawn(rng, players)

        entering = before.stepping(actions) | ~before.present
        can_eat = jnp.stack([~state.sated, entering])  # [2, seats], before and after the moves
        meal_cells = jnp.stack([before.cells, players.cells])
        meals = self.at(state.colours * ripe, meal_cells) * can_eat
        sated = jnp.where(entering, meals[1] > 0, state.sated | (meals[0] > 0))
        tastes = np.array([TASTES.index(role) + 1 for role in self.seat_roles])
        rewards = (meals > 0).sum(0) + (meals == tastes).sum(0) - FINE * second_hits
        # The more the colours are mixed, the likelier it is that a meal shows on its eater, who turns grey.
        greyed = ((meals > 0) & rng.bernoulli(1 - monoculture, meals.shape)).any(0) | ~before.present
        outfits = jnp.where(planted > 0, planted, state.outfits * ~greyed)

        eaten, new_colours = self.scatter(meal_cells, meals > 0), self.scatter(targets, planted.astype(jnp.uint8))
        colours = jnp.where(new_colours > 0, new_colours, state.colours)
        waits = jnp.where(eaten | (new_colours > 0), self.ripening_delay, jnp.maximum(state.waits, 1) - 1)
        events |= {"monoculture": rate(monoculture), "replanted": (planted > 0).sum()}
        berries, planters = (colours, ripe & ~eaten, waits), (outfits, sated, plant_cooldowns, state.beam_turns)
        return AllelopathicState(players, sanctions, *berries, *planters, shot.lit, plantings, state.t), rewards, events

    def _plant(
        self, rng: Rng, state: AllelopathicState, players: Players, ripe: Array, actions: Array
    ) -> tuple[Array, Array, Array, Array]:
        """The colour that each seat plants or 0, in which cell, its next cooldown, and the cells that are lit."""
        chosen = actions - self.action("zap")
        beam_turns = picked(list(state.beam_turns), chosen - 1, otherwise=-1)
        firing, cooldowns = plant_trigger(beam_turns, state.plant_cooldowns)
        shot = self.shoot(PLANT, players, firing, stops=state.colours > 0)
        on_berry = shot.reached & (self.at(state.colours, shot.cells) > 0)
        targets = jnp.where(on_berry, shot.cells, self.layout.size).min((1, 2))
        # Only the first beam to reach a berry counts, even if it has the berry's colour.
        turns = beam_turns * self.num_agents + rng.order(self.num_agents)
        is_first = ~((targets == targets[:, None]) & (turns < turns[:, None])).any(-1)
        changes = is_first & ~self.at(ripe, targets, outside=True) & (self.at(state.colours, targets) != chosen)
        return chosen * changes, targets, cooldowns, shot.lit

    def contents(self, state: AllelopathicState) -> dict[str, Array]:
        contents = {"zap": state.zaps, "planting": state.plantings, "mark": self.marks(state), "ripe": state.ripe}
        for colour, name in enumerate(COLOURS, 1):
            contents |= {name: state.colours == colour, f"wears_{name}": state.outfits == colour}
        return contents

    @property
    def strategies(self) -> dict[str, Strategy]:
        """A defector only eats. A cooperator also plants red wherever it can, and `plant_green` green. None zaps."""

        def eat(obs: Observation, _: Array) -> Array:
            sight = self.sight(obs)
            return sight.head_for(sight["ripe"])

        def planter_of(colour: str) -> Strategy:
            def choose(obs: Observation, _: Array) -> Array:
                sight = self.sight(obs)
                berries = sight["red"] | sight["green"] | sight["blue"]
                can_plant = sight.in_reach(PLANT, berries & ~sight[colour] & ~sight["ripe"], berries | sight["other"])
                return jnp.where(can_plant, sight.play(f"plant_{colour}"), sight.head_for(sight["ripe"]))

            return Strategy(choose)

        planters = {"always_cooperate": planter_of("red"), "plant_green": planter_of("green")}
        return super().strategies | planters | {"always_defect": Strategy(eat)}


def plant_trigger(beam_turns: Array, cooldowns: Array) -> tuple[Array, Array]:
    """Who plants, and the next cooldowns. `beam_turns` is the turn of each seat's chosen beam, from 0 to 2, or -1.

    The three beams share a cooldown of 2, and the first that finds it running in a step counts it down. So a player can
    plant one colour every second step, and can sometimes follow it at once with another.
    """
    firing = (beam_turns >= 0) & (cooldowns == 0) | (beam_turns > 0) & (cooldowns == 1)
    after_firing = jnp.where((cooldowns == 0) & (beam_turns < 2), 1, 2)
    return firing, jnp.where(firing, after_firing, jnp.maximum(cooldowns - 1, 0))
