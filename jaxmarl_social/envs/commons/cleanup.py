"""Clean Up: apples grow only while someone, unpaid, keeps the river clean."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import look_up, short_sum
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics, rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.commons import grid, scripts
from jaxmarl_social.envs.commons.engine import Commons, CommonsState, Turn, fire, readiness_of
from jaxmarl_social.envs.commons.layout import CLEAN_RIVER, DIRTY_RIVER, ORCHARD, STREAM
from jaxmarl_social.envs.commons.scripts import CLEANING, WASTE, WATER
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.strategies import Strategy

RIVER = CLEAN_RIVER + DIRTY_RIVER
MAX_RIVER_CELLS = 8192  # A step multiplies by a square matrix of this side.


class River(NamedTuple):
    waste: Array  # bool [cells]
    beams: Array  # bool [cells], lit in the step just taken
    cooldowns: Array  # [seats], steps until each can clean


class CleanUp(Commons):
    """With d the share of the river that is waste, an apple grows at `growth * clip(1 - d / barren_at, 0, 1)`.

    Attributes:
        waste_chance: the probability that a clean cell of the river turns to waste, in each step after `grace` steps.
        clean_cooldown: the steps after cleaning in which the seat cannot clean.
    """

    name, characters = "cleanup", ORCHARD + RIVER + STREAM
    choices, planes, end_prob = grid.CLEAN + 1, CLEANING + 1, 0.2

    zap_cooldown: int = static(10, at_least=0, below=2**30)
    removal: int = static(50, at_least=0, below=2**30)
    clean_cooldown: int = static(2, at_least=0, below=2**30)
    grace: int = static(50, at_least=0, below=2**31)
    waste_chance: float = leaf(0.5, at_least=0, at_most=1)
    growth: float = leaf(0.05, at_least=0, at_most=1)
    barren_at: float = leaf(0.4, above=0)

    def validate(self) -> None:
        if not (self.layout.where(RIVER).any() and self.layout.where(ORCHARD).any()):
            raise ConfigError(f"needs a river ({CLEAN_RIVER} or {DIRTY_RIVER}) and an orchard ({ORCHARD}).", "map")
        if (count := len(self.layout.cells(RIVER))) > MAX_RIVER_CELLS:
            raise ConfigError(f"has {count:,} cells of river, and the limit is {MAX_RIVER_CELLS:,}.", "map")

    @property
    def strategies(self) -> dict[str, Strategy]:
        return super().strategies | scripts.cleaners(self.window)

    @default_numerics
    def reset(self, key: Array) -> tuple[CommonsState, TimeStep]:
        state = self.first_state(key, np.zeros(self.layout.size, bool))
        river = River(jnp.asarray(self.layout.where(DIRTY_RIVER)), state.zaps, state.players.cooldowns)
        return self._show(self.idle_turn(state._replace(river=river)), jnp.uint32(0), jnp.zeros(self.num_agents), 0.0)

    @default_numerics
    def step(self, key: Array, state: CommonsState, actions: Array) -> tuple[CommonsState, TimeStep]:
        """Apples and waste appear first, both by the state at the start of the step."""
        sites, waste = self.layout.where(ORCHARD), state.river.waste
        words, uniforms, (word, spill_word, cell_word) = self.random_numbers(key, extra=2)
        cells = self.layout.cells(RIVER)
        # How many clean cells the river has up to each of its own, as a product: a CPU's cumulative sum is far slower.
        clean = jnp.dot(np.tri(len(cells), dtype=np.float32), ~look_up(waste, cells), precision="highest")
        share = 1 - clean[-1] / len(cells)
        grown = sites & (uniforms < self.growth * (1 - share / self.barren_at))
        apples, underfoot = self.eat(state.apples | grown, state.players.cells)
        passed = (clean <= random.below(cell_word, jnp.maximum(clean[-1], 1))).sum()
        spills = (state.t >= self.grace) & (random.fraction(spill_word) < self.waste_chance)
        spilt = jnp.where(spills, grid.at(jnp.asarray(cells), passed, outside=-1), -1)
        waste = waste | (np.arange(self.layout.size) == spilt)

        turn = self.take_turn(words, state._replace(apples=apples), actions)
        river, cleaned = self._clean(turn, waste)
        turn = turn._replace(state=turn.state._replace(river=river), eaten=turn.eaten + underfoot)
        return self._show(turn, word, cleaned, share)

    def painted(self, state: CommonsState) -> list[tuple[Any, str, float]]:
        where, river = self.layout.where, state.river
        ground = [(where(ORCHARD), "#dcebd0"), (where(RIVER + STREAM), "#9ecae1"), (river.waste, "#8a7650")]
        return [*((*layer, 1) for layer in ground), (river.beams, "#e0f7ff", 0.7), *super().painted(state)]

    def _clean(self, turn: Turn, waste: Array) -> tuple[River, Array]:
        """The river after the beams, and the cells that each seat cleared. Those who hit one cell share it."""
        firing, cooldowns = fire(
            turn.actions == grid.CLEAN, turn.state.river.cooldowns, self.clean_cooldown, turn.present
        )
        dirty = grid.at(waste, turn.lanes)
        lit = grid.beam(self.layout, turn.lanes, firing, dirty)
        beams = grid.marked(self.layout, turn.lanes, lit.astype(jnp.uint8))
        credit = (lit & dirty) / jnp.maximum(grid.at(beams, turn.lanes, outside=0), 1)
        return River(waste & (beams == 0), beams > 0, cooldowns), short_sum(short_sum(credit))

    def _show(self, turn: Turn, word: Array, cleaned: Array, share: Array | float) -> tuple[CommonsState, TimeStep]:
        def metrics(done: Array) -> Metrics:
            return {"cleaned": rate(cleaned, done), "waste_share": rate(share, turn.state.t > 0)}

        river = turn.state.river
        water = self.layout.where(RIVER + STREAM) & ~river.waste
        planes = {WATER: water, WASTE: river.waste, CLEANING: river.beams}
        return self.show(turn, word, metrics, planes, [readiness_of(river.cooldowns, self.clean_cooldown)])
