"""Commons Harvest: apples grow back only near other apples."""

import functools

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import look_up
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics, rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.commons import grid, scripts
from jaxmarl_social.envs.commons.engine import ZAPS, Commons, CommonsState, Turn
from jaxmarl_social.envs.commons.layout import APPLE, Layout
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.strategies import Strategy

MAX_PATCHES = 1000


class Harvest(Commons):
    """A patch that is eaten bare stays bare.

    Attributes:
        regrowth: the probability that an empty site regrows in a step, with 1, 2, and 3 or more apples within a
            distance of 2.
    """

    name, characters = "harvest", APPLE
    choices, planes, end_prob = grid.ZAP + 1, ZAPS + 1, 0.15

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
    def strategies(self) -> dict[str, Strategy]:
        return super().strategies | scripts.harvesters(self.window)

    @default_numerics
    def reset(self, key: Array) -> tuple[CommonsState, TimeStep]:
        return self._show(self.idle_turn(self.first_state(key, self.layout.where(APPLE))), jnp.uint32(0))

    @default_numerics
    def step(self, key: Array, state: CommonsState, actions: Array) -> tuple[CommonsState, TimeStep]:
        """Apples grow last, by their neighbours at the start of the step."""
        sites = self.layout.where(APPLE)
        words, uniforms, (word,) = self.random_numbers(key)
        near = grid.neighbours(state.apples.reshape(self.layout.shape)).ravel()
        one, two, more = self.regrowth
        prob = jnp.where(near > 2, more, jnp.where(near == 2, two, one))
        grown = sites & (near > 0) & (uniforms < prob)
        turn = self.take_turn(words, state, actions)
        apples, underfoot = self.eat(turn.state.apples | grown, turn.state.players.cells)
        return self._show(turn._replace(state=turn.state._replace(apples=apples), eaten=turn.eaten + underfoot), word)

    def _show(self, turn: Turn, word: Array) -> tuple[CommonsState, TimeStep]:
        def metrics(done: Array) -> Metrics:
            by_patch = self._patches() @ look_up(turn.state.apples, self.layout.cells(APPLE)).astype(jnp.float32)
            return {
                "apples_left": rate(done * by_patch.sum(), done),
                "live_patches": rate(done * (by_patch > 0).sum(), done),
            }

        return self.show(turn, word, metrics, {}, [])

    def _patches(self) -> np.ndarray:
        """`[patches, sites]`, 1 where the site is in the patch."""
        labels = _patch_of_sites(self.layout)
        return (labels == np.arange(labels.max() + 1)[:, None]).astype(np.float32)


@functools.lru_cache(8)
def _patch_of_sites(layout: Layout) -> np.ndarray:
    """`[sites]`: a patch is a set of sites that can seed each other. Patches are numbered by their first sites."""
    sites = [divmod(cell, layout.shape[1]) for cell in layout.cells(APPLE).tolist()]
    patch_of, unreached = {}, set(sites)
    for patch, first in enumerate(site for site in sites if site in unreached):
        reached = [first]
        unreached.remove(first)
        for row, column in reached:  # The list grows as it is read.
            patch_of[row, column] = patch
            near = {(row + down, column + right) for down, right in grid.NEIGHBOURHOOD} & unreached
            unreached -= near
            reached.extend(near)
    return np.array([patch_of[site] for site in sites])
