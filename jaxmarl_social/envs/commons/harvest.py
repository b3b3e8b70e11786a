"""Commons Harvest: apples grow back only near other apples."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import look_up
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.fusion import materialised
from jaxmarl_social.core.metrics import Metrics, rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.commons import grid, scripts
from jaxmarl_social.envs.commons.engine import ZAPS, Commons, CommonsState, Turn
from jaxmarl_social.envs.commons.layout import APPLE
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.strategies import Strategy


class Harvest(Commons):
    """A patch that is eaten bare stays bare.

    Attributes:
        regrowth: an empty site's chance each step, with 1, 2, and 3 or more apples within a distance of 2.
    """

    name, characters = "harvest", APPLE
    choices, planes, end_chance = grid.ZAP + 1, ZAPS + 1, 0.15

    zap_cooldown: int = static(2, at_least=0, below=2**30)
    removal: int = static(4, at_least=0, below=2**30)
    regrowth: tuple[float, ...] = leaf((0.0025, 0.005, 0.025), at_least=0, at_most=1)

    def validate(self) -> None:
        super().validate()
        if len(self.regrowth) != 3:
            raise ConfigError("must be 3 chances: with 1, 2, and 3 or more apples nearby.", "regrowth")
        if not self.layout.where(APPLE).any():
            raise ConfigError(f"has no apple ({APPLE}).", "map")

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
        chance = jnp.where(near > 2, more, jnp.where(near == 2, two, one))
        grown = materialised(sites & (near > 0) & (uniforms < chance), games_axis=0)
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
        """`[patches, sites]`: the sets of sites that can seed each other."""
        sites = self.layout.cells(APPLE)
        places = np.stack(np.divmod(sites, self.layout.shape[1]), -1)
        near, labels = np.abs(places[:, None] - places).sum(-1) <= 2, np.arange(len(sites))
        while (labels != (joined := np.where(near, labels, len(sites)).min(1))).any():
            labels = joined
        return (labels == np.unique(labels)[:, None]).astype(np.float32)
