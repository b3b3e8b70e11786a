"""Clean Up: apples grow only while someone, unpaid, keeps the river clean."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.commons.base import APPLES, SYNONYMS, ZAPS, Commons
from jaxmarl_social.envs.commons.river_maps import (
    CLEAN_RIVER,
    DIRTY_RIVER,
    ORCHARD,
    RIVER,
    RIVER_SYNONYMS,
    SSD_RIVER,
    STREAM,
    h_is_waste,
)
from jaxmarl_social.envs.grid import Beam, Layer, Players, Rng, packaged_maps
from jaxmarl_social.envs.grid.layout import MapText, is_named
from jaxmarl_social.envs.grid.views import PLAYER_PLANES
from jaxmarl_social.envs.observation import Observation, columns
from jaxmarl_social.envs.strategies import Strategy

CLEAN_ENOUGH, MEAL = 0.2, 30  # a scripted cleaner leaves at this share of waste in view, for this many steps


class River(NamedTuple):
    waste: Array  # bool [cells]
    beams: Array  # bool [cells], lit in the last step
    cooldowns: Array  # [seats], steps until each can clean
    ripples: Array | None = None  # [cells], the first of the water's four frames, if Melting Pot's tiles show them


class CleanUpState(NamedTuple):
    players: Players
    apples: Array  # bool [cells]
    zaps: Array  # bool [cells], lit in the last step
    river: River
    t: Array


class CleanUp(Commons):
    """Apples grow only while the river is clean, and cleaning it pays nothing.

    With d the share of the river that is waste, a site grows an apple with the probability
    `growth * clip(1 - d / barren_at, 0, 1)` in each step.

    Attributes:
        clean_cooldown: the steps after cleaning in which the seat cannot clean.
        grace: the steps at the start in which no waste appears.
        waste_chance: the probability that one clean cell of the river turns to waste, in each later step.
        growth: the probability that a site grows an apple in a step, beside a clean river.
        barren_at: the share of waste at which nothing grows.
    """

    substrate = "clean_up"
    maps, letters = packaged_maps(__package__, "cleanup"), ORCHARD + RIVER + STREAM
    synonyms = SYNONYMS | RIVER_SYNONYMS
    layers = {
        "grass": Layer("#dcebd0", observed=False),
        "water": Layer("#9ecae1"),
        "waste": Layer("#8a7650"),
        "cleaning": Layer("#e0f7ff", size=0.7),
        "zap": ZAPS,
        "apple": APPLES,
    }
    planes = ("wall", "apple", *PLAYER_PLANES, "zap", "water", "waste", "cleaning")
    extra_actions = ("zap", "clean")

    zap_cooldown: int = static(10, at_least=0, below=2**30)
    removal: int = static(50, at_least=0, below=2**30)
    clean_cooldown: int = static(2, at_least=0, below=2**30)
    grace: int = static(50, at_least=0, below=2**31)
    waste_chance: float = leaf(0.5, at_least=0, at_most=1)
    growth: float = leaf(0.05, at_least=0, at_most=1)
    barren_at: float = leaf(0.4, above=0)

    @property
    def clean_beam(self) -> Beam:
        return Beam(3, self.clean_cooldown)

    def first_state(self, rng: Rng, players: Players) -> CleanUpState:
        nowhere = jnp.zeros(self.layout.size, bool)
        ripples = rng.integers(4, nowhere.shape).astype(jnp.uint8) if self.tiles == "melting_pot" else None
        river = River(jnp.asarray(self.layout.where(DIRTY_RIVER)), nowhere, players.cooldowns, ripples)
        return CleanUpState(players, nowhere, nowhere, river, jnp.int32(0))

    def play(self, rng: Rng, state: CleanUpState, actions: Array) -> tuple[CleanUpState, Array, dict[str, Any]]:
        """Apples and waste appear first, both by the state at the start of the step."""
        before, waste, in_river = state.players, state.river.waste, self.layout.where(RIVER)
        share = self._waste_share(state)
        grown = rng.bernoulli(self.growth * (1 - share / self.barren_at), waste.shape)
        apples = state.apples | grown & self.layout.where(ORCHARD)
        spills = (state.t >= self.grace) & rng.bernoulli(self.waste_chance)
        waste |= self.scatter(rng.cells(in_river & ~waste, 1), spills)

        # As in Melting Pot, an apple lasts until the moves are over. One that grew under a player pays that player,
        # and again whoever steps onto its cell, which a blocked player does too.
        players = self.move(rng, before, actions)
        underfoot = self.at(apples, before.cells)
        entered = self.at(apples, players.cells) & before.stepping(actions)
        apples &= ~self.occupied(before) & ~self.occupied(players)

        pressed = actions == self.action("clean")
        firing, cooldowns = self.clean_beam.trigger(pressed, state.river.cooldowns, players.present)
        cleaning = self.shoot(self.clean_beam, players, firing, stops=waste, through_players=True)
        river = River(waste & (cleaning.cell_hits == 0), cleaning.lit, cooldowns, state.river.ripples)
        players, zap = self.zap(rng, players, actions)
        events = {"cleaned": cleaning.count(waste), "waste_share": rate(share), "zap_hits": zap.players_hit.sum()}
        return CleanUpState(players, apples, zap.lit, river, state.t), underfoot.astype(jnp.float32) + entered, events

    def contents(self, state: CleanUpState) -> dict[str, Any]:
        return {
            "grass": self.layout.where(ORCHARD),
            "water": self.layout.where(RIVER + STREAM) & ~state.river.waste,
            "waste": state.river.waste,
            "cleaning": state.river.beams,
            "zap": state.zaps,
            "apple": state.apples,
        }

    def animation(self, state: CleanUpState) -> Array | None:
        return None if state.river.ripples is None else (state.river.ripples + state.t // 3) % 4

    def vector(self, state: CleanUpState) -> Array:
        zap, clean = state.players.cooldowns, state.river.cooldowns
        return columns(self.zap_beam.readiness(zap), self.clean_beam.readiness(clean))

    def overview(self, state: CleanUpState) -> Array:
        """The shares of the river that is waste, of the full growth that is left, and of the sites with an apple."""
        waste, apples = self._waste_share(state), self.count(state.apples) / len(self.layout.cells(ORCHARD))
        return jnp.stack([waste, jnp.maximum(1 - waste / self.barren_at, 0), apples])

    def _waste_share(self, state: CleanUpState) -> Array:
        return self.count(state.river.waste) / int(self.layout.where(RIVER).sum())

    @property
    def strategies(self) -> dict[str, Strategy]:
        """A cooperator cleans the river in view, eats for a while, and goes back. A defector only eats."""

        def eat(obs: Observation, _: Array) -> Array:
            sight = self.sight(obs)
            return sight.head_for(sight["apple"])

        def remember(obs: Observation, meal: Array) -> Array:
            sight = self.sight(obs)
            waste, water = sight["waste"].sum(), sight["water"].sum()
            finished = (water >= 2 * self.side + 1) & (waste <= CLEAN_ENOUGH * (waste + water))
            return jnp.where(meal > 0, meal - 1, MEAL * finished)

        def work_then_eat(obs: Observation, meal: Array) -> Array:
            sight = self.sight(obs)
            approach = sight.head_for(sight["waste"] & (sight.places[..., 0] > 0))
            work = jnp.where(sight.in_reach(self.clean_beam, sight["waste"]), sight.play("clean"), approach)
            return jnp.where(meal[0] > 0, eat(obs, meal), work)

        cleaner = Strategy(work_then_eat, remember, memory_size=1)
        return super().strategies | {"always_cooperate": cleaner, "always_defect": Strategy(eat)}

    def meanings(self, text: MapText) -> dict[str, str]:
        meanings = super().meanings(text)
        if not is_named(self.map, self.maps) and text.letters <= set(meanings) and h_is_waste(text, self.legend):
            meanings[CLEAN_RIVER] = DIRTY_RIVER
        return meanings

    def derive(self) -> dict[str, Any]:
        facts = super().derive()
        if self.legend == "ssd":  # The stored picture must give the same map again under that legend.
            facts["map"] = facts["map"].replace(CLEAN_RIVER, SSD_RIVER)
        return facts

    def validate(self) -> None:
        if not (self.layout.where(RIVER).any() and self.layout.where(ORCHARD).any()):
            raise ConfigError(f"needs a river ({CLEAN_RIVER} or {DIRTY_RIVER}) and an orchard ({ORCHARD}).", "map")

    @property
    def ineffective_options(self) -> dict[str, str]:
        return {"legend": f"the {self.map} map is built in"} if self.map in self.maps else {}
