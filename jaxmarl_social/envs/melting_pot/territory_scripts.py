"""Territory's scripted players. Each strolls, and turns to the blocks that it wants when it has a clear line to one."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.envs.grid import Sight
from jaxmarl_social.envs.grid.sanctions import SanctionsGame
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.strategies import Strategy

# Where the brush is after each of the seven moves, as (cells ahead, cells to the right).
BRUSH_PLACES = np.array([(1, 0), (2, 0), (0, 0), (1, -1), (1, 1), (0, -1), (0, 1)], np.int32)


def claimers(game: SanctionsGame) -> dict[str, Strategy]:
    """A cooperator paints only free blocks, and never zaps.

    A defector paints any block and zaps any player. It breaks a block that stands between it and either of those.
    """

    def at(plane: Array, ahead: np.ndarray | int, right: np.ndarray | int) -> Array:
        return plane[game.ahead - ahead, game.side + right]

    def approach(sight: Sight, wanted: Array) -> Array:
        solid = sight["wall"] | sight["block"] | sight["other"]

        def in_line(ahead: int, right: int, length: int) -> Array:
            line = np.arange(1, length + 1) * np.array([[ahead], [right]])
            return at(wanted, *line)[jnp.argmax(at(solid, *line))]

        turns = in_line(0, -1, game.side) * sight.play("turn_left") + in_line(0, 1, game.side) * sight.play(
            "turn_right"
        )
        stroll = sight.head_for(jnp.zeros_like(wanted), avoid=solid)
        return jnp.where(in_line(1, 0, game.ahead), sight.play("forward"), jnp.where(turns.any(), turns, stroll))

    def cooperate(obs: Observation, _: Array) -> Array:
        sight = game.sight(obs)
        free = sight["block"] & ~sight["my_paint"] & ~sight["their_paint"]
        harmless = jnp.pad(~at(sight["their_paint"], *BRUSH_PLACES.T), (0, len(game.extra_actions)))
        # The last weights count only if the others are all harmful.
        return harmless * (approach(sight, free) + 1e-3)

    def defect(obs: Observation, _: Array) -> Array:
        sight = game.sight(obs)
        wanted = sight["block"] & ~sight["my_paint"]
        can_hit = sight.in_reach(game.zap_beam, sight["other"], stops=sight["block"])
        beyond = at(sight["other"] | wanted, np.arange(3, game.ahead + 1), 0).any()
        can_break_in = at(sight["block"], 1, 0) & ~at(wanted, 2, 0) & beyond
        zaps = (obs.vector[0] >= 1) & (can_hit | can_break_in)
        claims = at(wanted, 2, 0) & ~at(sight["wall"], 1, 0)
        return jnp.where(zaps, sight.play("zap"), jnp.where(claims, sight.play("claim"), approach(sight, wanted)))

    return {"always_cooperate": Strategy(cooperate), "always_defect": Strategy(defect)}
