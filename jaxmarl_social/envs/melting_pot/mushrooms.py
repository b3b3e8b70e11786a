"""Externality Mushrooms. The rules and the full map's layout are Melting Pot's (Agapiou et al. 2022)."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import look_up
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import static
from jaxmarl_social.envs.grid import Layer, Players, Rng, Sight, packaged_maps
from jaxmarl_social.envs.grid.layout import FLOOR, SPAWN, WALL
from jaxmarl_social.envs.grid.players import moved
from jaxmarl_social.envs.grid.sanctions import MARKS, ZAPS, Sanctions, SanctionsGame
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.strategies import Strategy

NONE, RED, GREEN, BLUE, ORANGE = range(5)
COLOURS = {"red": "#d62728", "green": "#2ca02c", "blue": "#1f77b4", "orange": "#ff9f1c"}
# By kind.
DIGESTION = np.array([0, 0, 10, 15, 15], np.int32)  # steps until the eater next moves
SHELF_LIFE = np.array([0, 200, 100, 75, 0], np.uint8)  # steps until it spoils, or 0 for never
# A meal releases these spores, which take root with the probabilities in the row of the kind that was eaten.
SPORES = np.array([RED, GREEN, BLUE] * 3 + [ORANGE], np.int32)
ROOTING = np.array(
    [[0] * 10, [0.25, 0, 0] * 3 + [0], [0.25, 0.4, 0] * 3 + [0], [0.25, 0.4, 0.6] * 3 + [0], [0] * 9 + [1]], np.float32
)
BLIGHT = 0.25  # the probability that eating an orange mushroom destroys each red one


class MushroomsState(NamedTuple):
    players: Players
    sanctions: Sanctions
    kinds: Array  # [cells], of the mushroom there, or NONE
    lives: Array  # [cells], the steps until it spoils, or 0
    zaps: Array  # bool [cells], lit in the last step
    t: Array


class Mushrooms(SanctionsGame):
    """A red mushroom pays its eater 1, a green one shares 2 among all, and a blue one shares 3 among the others.

    An orange one shares a loss of 1. Mushrooms grow only from the spores of those that are eaten. A map has `R`, `G`,
    `B` and `O` for the first mushrooms, and players start anywhere on its floor.
    """

    substrate = "externality_mushrooms__dense"
    maps, letters, spawn_letters = packaged_maps(__package__, "mushrooms"), "RGBO", FLOOR
    synonyms = {FLOOR: SPAWN, WALL: "/_+'#`!|(-)<>"}  # Melting Pot's fences
    layers = {"zap": ZAPS, "mark": MARKS} | {name: Layer(colour, size=0.55) for name, colour in COLOURS.items()}
    extra_actions = ("zap",)

    num_agents: int = static(5, at_least=2, at_most=256)
    zap_cooldown: int = static(3, at_least=1, below=2**30)

    def validate(self) -> None:
        if not self.layout.where(self.letters).any():
            raise ConfigError("has no mushroom (R, G, B or O), and none can grow without one.", "map")

    def first_state(self, rng: Rng, players: Players) -> MushroomsState:
        kinds = np.select([self.layout.where(letter) for letter in self.letters], [RED, GREEN, BLUE, ORANGE], NONE)
        lives, nowhere = jnp.asarray(SHELF_LIFE[kinds]), jnp.zeros(self.layout.size, bool)
        return MushroomsState(players, self.no_sanctions(), jnp.asarray(kinds, jnp.uint8), lives, nowhere, jnp.int32(0))

    def play(self, rng: Rng, state: MushroomsState, actions: Array) -> tuple[MushroomsState, Array, dict[str, Any]]:
        """Players move and eat, zap, and come back. Then the old mushrooms go, and the new ones grow."""
        before, sanctions, firing = self.start_step(state.players, state.sanctions, actions)
        turns = rng.order(self.num_agents)
        players = moved(self.layout, turns, before, actions, self.traces(sanctions))
        players = self._digest(players, self.at(state.kinds, players.cells))
        shot = self.shoot(self.zap_beam, players, firing)
        players, sanctions, second_hits = self.sanction(players, sanctions, shot.cell_hits)
        events: dict[str, Any] = self.sanction_events(players, shot.cell_hits, second_hits)
        players = self.respawn(rng, players)
        turns += self.num_agents * ~before.present  # Those who come back do so after all the moves.

        found = self.at(state.kinds, players.cells)
        meals, sprouts = self._spread(rng, state.kinds, found, turns, before.cells, players.cells)
        late = (found == NONE) | ~before.present  # These meals began after the zaps.
        players = self._digest(players, meals * late)

        blight = 1 - (1 - BLIGHT) ** (meals == ORANGE).sum()
        blighted = (state.kinds == RED) & rng.bernoulli(blight, state.kinds.shape)
        gone = blighted | (state.lives == 1) | (shot.cell_hits > 0)
        kinds = jnp.where(gone, NONE, state.kinds)
        kinds = jnp.where(self.occupied(players), NONE, kinds + sprouts)
        lives = jnp.where(sprouts > 0, look_up(SHELF_LIFE, sprouts) + 1, jnp.maximum(state.lives, 1) - 1)
        lives = jnp.where((kinds == NONE) | (kinds == ORANGE), 0, lives)

        shared = ((meals == GREEN) | (meals == BLUE)).sum()
        events |= {"blue_eaten": (meals == BLUE).sum(), "shared_meals": rate(shared, (meals > 0).sum())}
        rewards = self._rewards(meals * ~late) * before.present + self._rewards(meals * late) * players.present
        return MushroomsState(players, sanctions, kinds, lives, shot.lit, state.t), rewards, events

    def _digest(self, players: Players, meals: Array) -> Players:
        digestion = look_up(DIGESTION, meals)
        return players.freeze(digestion > 0, digestion - 1)

    def _rewards(self, meals: Array) -> Array:
        red, green, blue, orange = (meals == kind for kind in (RED, GREEN, BLUE, ORANGE))
        seats = self.num_agents
        return red + (2 * green.sum() - orange.sum()) / seats + 3 * (blue.sum() - blue) / (seats - 1)

    def _spread(
        self, rng: Rng, kinds: Array, found: Array, turns: Array, old_cells: Array, new_cells: Array
    ) -> tuple[Array, Array]:
        """The kind that each seat eats, and the kind that sprouts in each cell, given what each seat has `found`.

        A spore is lost where a player stands at the time of the meal. One that a player steps on later in the same step
        is eaten too, and releases spores of its own.
        """
        shape, empty = (self.num_agents, len(SPORES)), (kinds == NONE) & ~self.layout.where(WALL)
        # Melting Pot counts the first mushrooms against the empty cells throughout.
        has_room = self.count(empty) > self.layout.where(self.letters).sum()
        cells, draws = rng.cells(empty, self.num_agents * len(SPORES)).reshape(shape), rng.uniform(shape)
        has_moved = (turns <= turns[:, None]) | (found == NONE)[:, None]  # [eater, player]
        lands = has_room & (cells[..., None] != jnp.where(has_moved, new_cells, old_cells)[:, None]).all(-1)

        def sprouts(meals: Array) -> Array:
            """Of two spores in one cell, the later one grows."""
            rooted = lands & (draws < look_up(ROOTING, meals))
            numbered = (np.arange(cells.size).reshape(shape) * 8 + SPORES).astype(np.uint16)
            return self.highest(cells, rooted * numbered) % 8

        meals = found + self.at(sprouts(found), new_cells)
        return meals.astype(jnp.uint8), sprouts(meals).astype(jnp.uint8)

    def contents(self, state: MushroomsState) -> dict[str, Array]:
        mushrooms = {name: state.kinds == kind for kind, name in enumerate(COLOURS, RED)}
        return {"zap": state.zaps, "mark": self.marks(state)} | mushrooms

    @property
    def strategies(self) -> dict[str, Strategy]:
        """A cooperator eats blue mushrooms, or green ones if it sees none, and a defector red ones. Neither zaps."""

        def eat(sight: Sight, wanted: Array) -> Array:
            mushrooms = sight["red"] | sight["green"] | sight["blue"] | sight["orange"]
            return sight.head_for(wanted, avoid=mushrooms & ~wanted)

        def cooperate(obs: Observation, _: Array) -> Array:
            sight = self.sight(obs)
            return eat(sight, sight["blue"] | sight["green"] & ~sight["blue"].any())

        def defect(obs: Observation, _: Array) -> Array:
            sight = self.sight(obs)
            return eat(sight, sight["red"])

        return super().strategies | {"always_cooperate": Strategy(cooperate), "always_defect": Strategy(defect)}
