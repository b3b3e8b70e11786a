"""Commons Harvest: apples grow back only near other apples."""

import functools
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.commons.base import APPLES, SYNONYMS, ZAPS, Commons
from jaxmarl_social.envs.grid import Layer, Players, Rng, Sight, packaged_maps
from jaxmarl_social.envs.grid.geometry import disc
from jaxmarl_social.envs.grid.layout import WALL, Layout
from jaxmarl_social.envs.grid.views import PLAYER_PLANES
from jaxmarl_social.envs.observation import Observation, columns
from jaxmarl_social.envs.strategies import Strategy

APPLE = "A"
RADIUS = 2  # within which apples seed a site
SAFE_NEIGHBOURS = 6  # a restrained harvester leaves an apple that has fewer
MAX_PATCHES = 1000
STOCKS = np.array([1, 2, 3, 4, 5, 7, 10], np.float32)  # apples in a patch, whose last few matter most


class HarvestState(NamedTuple):
    players: Players
    apples: Array  # bool [cells]
    seeds: Array  # [cells], the apples near a site when the last step began, or 0 if it held one during that step
    withered: Array  # bool [cells], the sites that had no apple near them when they were last empty
    zaps: Array  # bool [cells], lit in the last step
    t: Array


class Harvest(Commons):
    """Apples regrow near other apples, so a patch that is eaten bare stays bare.

    Attributes:
        regrowth: the probability that an empty site regrows in a step, with 1, 2, and 3 or more apples within a
            distance of 2.
    """

    substrate = "commons_harvest__open"
    maps, letters, synonyms = packaged_maps(__package__, "harvest"), APPLE, SYNONYMS
    layers = {"grass": Layer("#dcebd0", observed=False), "zap": ZAPS, "apple": APPLES}
    planes = ("wall", "apple", *PLAYER_PLANES, "zap")
    extra_actions = ("zap",)
    end_prob = 0.15

    zap_cooldown: int = static(2, at_least=0, below=2**30)
    removal: int = static(4, at_least=0, below=2**30)
    regrowth: tuple[float, ...] = leaf((0.0025, 0.005, 0.025), at_least=0, at_most=1)

    def validate(self) -> None:
        if len(self.regrowth) != 3:
            raise ConfigError("must be 3 probabilities: with 1, 2, and 3 or more apples nearby.", "regrowth")
        if not self.layout.where(APPLE).any():
            raise ConfigError(f"has no apple ({APPLE}).", "map")
        if (count := _patch_of_sites(self.layout).max() + 1) > MAX_PATCHES:
            raise ConfigError(f"has {count:,} separate patches of apples, and the limit is {MAX_PATCHES:,}.", "map")

    @property
    def ineffective_options(self) -> dict[str, str]:
        return {"legend": "it only says how a river is drawn"}

    def first_state(self, rng: Rng, players: Players) -> HarvestState:
        apples, nowhere = jnp.asarray(self.layout.where(APPLE)), jnp.zeros(self.layout.size, bool)
        return HarvestState(players, apples, nowhere.astype(jnp.uint8), nowhere, nowhere, jnp.int32(0))

    def play(self, rng: Rng, state: HarvestState, actions: Array) -> tuple[HarvestState, Array, dict[str, Any]]:
        """As in Melting Pot, a site regrows by the count of one step earlier, and so not just after it was eaten."""
        one, two, more = self.regrowth
        probability = jnp.where(state.seeds > 2, more, jnp.where(state.seeds == 2, two, one))
        apples = state.apples | (state.seeds > 0) & rng.bernoulli(probability)
        near, sites = self.neighbours(state.apples, RADIUS), self.layout.where(APPLE)
        seeds = jnp.where(sites & ~apples, near, 0)
        withered = jnp.where(state.apples, state.withered, sites & (near == 0))

        players = self.move(rng, state.players, actions)
        eaten = self.at(apples, players.cells)
        apples &= ~self.occupied(players)
        players, shot = self.zap(rng, players, actions)
        state = HarvestState(players, apples, seeds, withered, shot.lit, state.t)
        return state, eaten, {"zap_hits": shot.players_hit.sum()}

    def contents(self, state: HarvestState) -> dict[str, Array]:
        return {"grass": self.layout.where(APPLE) & ~state.withered, "zap": state.zaps, "apple": state.apples}

    def vector(self, state: HarvestState) -> Array:
        return columns(self.zap_beam.readiness(state.players.cooldowns))

    def overview(self, state: HarvestState) -> Array:
        """The shares of the patches that hold at least each of `STOCKS` apples, and of the sites that hold one."""
        by_patch = self._apples_by_patch(state)
        stocked = (by_patch[:, None] >= STOCKS[None]).mean(0, dtype=jnp.float32)
        return jnp.append(stocked, by_patch.sum() / len(self.layout.cells(APPLE)))

    def final_metrics(self, state: HarvestState) -> dict[str, Array]:
        by_patch = self._apples_by_patch(state)
        return {"apples_left": by_patch.sum(), "live_patches": (by_patch > 0).sum()}

    def _apples_by_patch(self, state: HarvestState) -> Array:
        patches = _patch_of_sites(self.layout)
        in_patch = (patches == np.arange(patches.max() + 1)[:, None]).astype(np.float32)
        return in_patch @ self.at(state.apples, jnp.asarray(self.layout.cells(APPLE))).astype(jnp.float32)

    @property
    def strategies(self) -> dict[str, Strategy]:
        """A cooperator eats only apples that have many neighbours, and a defector eats any. Neither zaps."""
        approach = Sight.route_to if self.layout.where(WALL).any() else Sight.head_for

        def restrained(obs: Observation, _: Array) -> Array:
            sight = self.sight(obs)
            safe = sight["apple"] & (sight.neighbours(sight["apple"], RADIUS) >= SAFE_NEIGHBOURS)
            return approach(sight, safe, avoid=sight["apple"] & ~safe)

        def greedy(obs: Observation, _: Array) -> Array:
            sight = self.sight(obs)
            return approach(sight, sight["apple"])

        return super().strategies | {"always_cooperate": Strategy(restrained), "always_defect": Strategy(greedy)}


@functools.lru_cache(8)
def _patch_of_sites(layout: Layout) -> np.ndarray:
    """`[sites]`: a patch is a set of sites that can seed each other. Patches are numbered by their first sites."""
    sites = [divmod(cell, layout.shape[1]) for cell in layout.cells(APPLE).tolist()]
    patch_of, unreached, shifts = {}, set(sites), disc(RADIUS)
    for patch, first in enumerate(site for site in sites if site in unreached):
        reached = [first]
        unreached.remove(first)
        for row, column in reached:  # The list grows as it is read.
            patch_of[row, column] = patch
            near = {(row + down, column + right) for down, right in shifts} & unreached
            unreached -= near
            reached.extend(near)
    return np.array([patch_of[site] for site in sites])
