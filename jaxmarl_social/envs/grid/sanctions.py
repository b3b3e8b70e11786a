"""Graduated sanctions, as in Melting Pot: a first zap freezes and marks a player, and a second one removes it."""

from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.options import static
from jaxmarl_social.envs.grid.beams import Beam
from jaxmarl_social.envs.grid.game import GridGame
from jaxmarl_social.envs.grid.players import FOREVER, Players
from jaxmarl_social.envs.grid.views import Layer
from jaxmarl_social.envs.observation import columns

ZAPS, MARKS = Layer("#ffe680"), Layer("#5c1a4a")


class Sanctions(NamedTuple):
    """How each seat has been sanctioned. Each array is `[seats]`.

    Attributes:
        marks: the steps on the map until its mark fades, and 0 if it has none.
        disarmed: the number of coming steps in which its zap stays at the full cooldown.
        leaving: whether it is removed at the start of the next step.
        traces: the cell in which it left a trace when it was removed, or `layout.size`. A trace blocks players, and
            takes zaps for its owner. It lasts for one step, or if it is marked in that step until its owner returns.
    """

    marks: Array
    disarmed: Array
    leaving: Array
    traces: Array


class SanctionsGame(GridGame):
    """A grid game whose zap has graduated sanctions. `obs.vector` is the zap's readiness.

    Its state has the field `sanctions`, which starts as `no_sanctions()`. Its `play` calls `start_step` first. It then
    moves the players round the `traces`, shoots the `zap_beam`, calls `sanction`, and lastly `respawn`.

    Attributes:
        zap_cooldown: the steps after a zap in which the seat cannot zap. They start anew when a freeze ends.
        freeze: a player that is first hit in step t can next move in step t + freeze.
        mark_steps: a second hit within this many steps removes a player.
        removal: a player that is hit again in step t leaves in step t + 1, and is back at the end of step
            t + removal + 2. With None it never comes back.
    """

    zap_length: ClassVar[int] = 3  # how many cells ahead a zap reaches

    zap_cooldown: int = static(4, at_least=1, below=2**30)
    freeze: int = static(25, at_least=1, below=2**30)
    mark_steps: int = static(50, at_least=1, below=2**30)
    removal: int | None = static(50, at_least=0, below=2**30)

    @property
    def zap_beam(self) -> Beam:
        return Beam(self.zap_length, self.zap_cooldown)

    def no_sanctions(self) -> Sanctions:
        zeros = jnp.zeros(self.num_agents, jnp.int32)
        return Sanctions(zeros, zeros, zeros.astype(bool), zeros + self.layout.size)

    def start_step(self, players: Players, sanctions: Sanctions, actions: Array) -> tuple[Players, Sanctions, Array]:
        """Counts the timers down and removes those who are leaving. Also returns who zaps in this step."""
        present = players.present
        cooldowns = jnp.where(sanctions.disarmed > 0, self.zap_cooldown + 1, players.cooldowns)
        firing, cooldowns = self.zap_beam.trigger(actions == self.action("zap"), cooldowns, present)
        just_left = sanctions.leaving & present
        next_sanctions = Sanctions(
            marks=jnp.maximum(sanctions.marks - present, 0),
            disarmed=jnp.maximum(sanctions.disarmed - 1, 0),
            leaving=just_left,
            traces=jnp.where(just_left, players.cells, sanctions.traces),
        )
        # This step's `respawn` is yet to count the absence down.
        absence = FOREVER if self.removal is None else self.removal + 1
        players = self.remove(players, sanctions.leaving & (players.absences != 1), absence)
        return players._replace(cooldowns=cooldowns), next_sanctions, firing

    def traces(self, sanctions: Sanctions) -> Array:
        """bool `[cells]`: where removed players have left a trace, which is an obstacle to the others."""
        return self.scatter(sanctions.traces, jnp.ones(self.num_agents, bool))

    def sanction(self, players: Players, sanctions: Sanctions, cell_hits: Array) -> tuple[Players, Sanctions, Array]:
        """Applies the zaps that reached each cell, of which each one either marks a player or spends its mark.

        Also returns how many second hits each seat on the map took.
        """
        hits = self.at(cell_hits, jnp.where(players.present, players.cells, sanctions.traces)).astype(jnp.int32)
        strikes = hits + (sanctions.marks > 0)
        hit, marked, second_hits = hits > 0, strikes % 2 == 1, strikes // 2
        pause = jnp.where(marked, self.freeze, 1)
        returning = players.absences == 1
        newly_marked = hits > (sanctions.marks > 0)
        trace_ends = returning | sanctions.leaving & ~newly_marked
        next_sanctions = Sanctions(
            marks=jnp.where(hit, marked * self.mark_steps, sanctions.marks),
            disarmed=jnp.where(hit, pause, sanctions.disarmed),
            leaving=(second_hits > 0) & ~returning,
            traces=jnp.where(trace_ends, self.layout.size, sanctions.traces),
        )
        return players.freeze(hit, pause - 1), next_sanctions, second_hits * players.present

    def marks(self, state: Any) -> Array:
        """bool `[cells]`: where a mark is seen, which is on marked and leaving players and on traces."""
        players, sanctions = state.players, state.sanctions
        cells = jnp.where(players.present, players.cells, sanctions.traces)
        return self.scatter(cells, (sanctions.marks > 0) | sanctions.leaving | ~players.present)

    def sanction_events(self, players: Players, cell_hits: Array, second_hits: Array) -> dict[str, Array]:
        """The step's counts of hits on players and of removals. Pass the players from before `respawn`."""
        return {"zap_hits": self.at(cell_hits, players.cells).sum(), "removals": (second_hits > 0).sum()}

    def vector(self, state: Any) -> Array:
        return columns(jnp.maximum(self.zap_beam.readiness(state.players.cooldowns), 0))
