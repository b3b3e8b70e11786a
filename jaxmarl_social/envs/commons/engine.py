"""The rules that both commons share: moving, eating, zapping, removal and what a seat sees."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Literal, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import look_up, ranks
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.metrics import Metrics
from jaxmarl_social.core.options import derived, static
from jaxmarl_social.core.xla.fusion import materialise
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.canvas import INK, Canvas, seat_colour
from jaxmarl_social.envs.commons import grid
from jaxmarl_social.envs.commons.layout import (
    CLEAN_RIVER,
    FIRST_SPAWN,
    SHIPPED,
    SPAWN,
    WALL,
    Layout,
    read_map,
    stored_map,
)
from jaxmarl_social.envs.commons.outcomes import Tally, social_outcomes
from jaxmarl_social.envs.observation import Observation, columns
from jaxmarl_social.envs.spaces import Discrete

# Planes of the view. Another seat faces away, right, towards or left of the viewer in the four from FACING.
WALLS, APPLES, SELF, OTHERS, FACING, ZAPS = 0, 1, 2, 3, 4, 8
USUAL_LENGTH, LONGEST, END_EVERY = 1000, 5000, 100
MAX_VIEWED = 10_000_000  # the map's cells times a view's, as `grid.cells_at` tabulates every view


class Players(NamedTuple):
    """`[seats]` each."""

    cells: Array  # off the map while removed
    headings: Array  # north, east, south, west
    cooldowns: Array  # steps until it can zap
    absences: Array  # steps until it is back


class CommonsState(NamedTuple):
    players: Players
    apples: Array  # bool [cells]
    zaps: Array  # bool [cells], lit in the step just taken
    tally: Tally
    t: Array
    river: Any = None  # Clean Up's


class Turn(NamedTuple):
    """What the players' part of a step leaves for a game to go on with."""

    state: CommonsState
    actions: Array  # a stay for those who were removed
    lanes: Array  # [seats, 3, 3], the cells that each seat's beam could reach
    present: Array  # bool [seats], at the start of the step
    eaten: Array
    hit: Array


class Commons(Env):
    """Players on a map earn 1 for each apple, and can zap each other off it for a while.

    `obs.image` is bool planes, turned so that the seat faces up, and `obs.vector` its beams' readiness. Both are all
    zeros while it is removed, when it is not `active`.

    Attributes:
        horizon: by default 1000, or with `random_end` 5000.
        map: "full", "small", a text file, a picture, or a list of its rows. A file is replaced by its picture, so a
            run stands without it.
        legend: whether `H` is clean river, as in Melting Pot, or waste, as in sequential_social_dilemma_games. By
            default the map's other letters tell.
        random_end: after 1000 steps, every 100th may end the episode.
        ahead: with `behind` and `side`, how many cells a seat sees in each direction.
        zap_cooldown: the steps after a zap in which the seat cannot zap.
        removal: a seat that is hit in step t is back at the end of step t + removal + 1.
    """

    view_options, file_options = ("ahead",), ("map",)
    name: ClassVar[str]
    characters: ClassVar[str]  # of its maps, beside the common ones
    choices: ClassVar[int]
    planes: ClassVar[int]
    end_prob: ClassVar[float]

    num_agents: int = static(7, at_least=1, at_most=256)
    horizon: int | None = static(None, at_least=1, at_most=10_000_000)  # type: ignore[assignment]
    map: Any = static("full")
    legend: Literal["auto", "melting_pot", "ssd"] = static("auto")
    random_end: bool = static(False)
    ahead: int = static(9, at_least=3, at_most=100)
    behind: int = static(1, at_least=1, at_most=100)
    side: int = static(5, at_least=1, at_most=100)
    zap_cooldown: int = static(at_least=0, below=2**30)
    removal: int = static(at_least=0, below=2**30)
    layout: Layout = derived()

    def derive(self) -> dict[str, Any]:
        with within("map"):
            layout = read_map(self.name, self.map, self.characters, self.num_agents, self.legend)
        if (viewed := self.window.places.size // 2) * layout.size > MAX_VIEWED:
            problem = f"a view of {viewed:,} cells is too large for a map of {layout.size:,}, which allows"
            widest = max(self.window._fields, key=lambda name: getattr(self, name))
            raise ConfigError(f"{problem} {MAX_VIEWED // layout.size:,}.", widest)
        picture = stored_map(self.map, layout, self.legend)
        horizon = self.horizon or (LONGEST if self.random_end else USUAL_LENGTH)
        if self.random_end and horizon <= USUAL_LENGTH:
            raise ConfigError(f"begins after {USUAL_LENGTH} steps, so set horizon={LONGEST} or null.", "random_end")
        return {"layout": layout, "map": picture, "symmetric": not layout.where(FIRST_SPAWN).any(), "horizon": horizon}

    def to_config(self, without: Iterable[str] = ()) -> dict[str, Any]:
        """The stored picture is in our letters, so it needs no legend. A chosen one is kept for other maps."""
        return super().to_config([*without, "legend"] if self.legend == "auto" else without)

    @property
    def ineffective_options(self) -> dict[str, str]:
        if CLEAN_RIVER not in self.characters:
            return {"legend": "it only says how a river is drawn"}
        return {"legend": f"the {self.map} map is built in"} if self.map in SHIPPED else {}

    @property
    def action_space(self) -> Discrete:
        return Discrete(choices=self.choices)

    @property
    def window(self) -> grid.Window:
        return grid.Window(self.ahead, self.behind, self.side)

    def first_state(self, key: Array, apples: np.ndarray) -> CommonsState:
        """The first seats start on the map's first-spawn cells, and the rest on ordinary ones."""
        layout, seats = self.layout, self.num_agents
        words = random.bits(key, (2, seats))
        early, zeros = min(len(layout.cells(FIRST_SPAWN)), seats), jnp.zeros(seats, jnp.int32)
        cells = [
            look_up(spots, grid.distinct(draws, len(spots), np.ones(len(draws), bool)))
            for spots, draws in [(layout.cells(FIRST_SPAWN), words[0, :early]), (layout.cells(SPAWN), words[0, early:])]
            if len(draws)
        ]
        players = Players(jnp.concatenate(cells), random.below(words[1], 4), zeros, zeros)
        return CommonsState(
            players, jnp.asarray(apples), jnp.zeros(layout.size, bool), Tally.start(seats), jnp.int32(0)
        )

    def take_turn(self, words: Array, state: CommonsState, actions: Array) -> Turn:
        """Moves and eating, then zaps, then returns to the map. `words` is `[3, seats]`. An unknown action stays."""
        layout, (cells, headings, cooldowns, absences) = self.layout, state.players
        present = absences == 0
        actions = materialise(jnp.where(present, actions, grid.STAY))
        around, wanted = grid.cells_at(layout, cells, headings, np.array(list(grid.STEPS.values()))), cells
        for way, action in enumerate(grid.STEPS):
            wanted = jnp.where(actions == action, around[:, way], wanted)
        cells = grid.move_in_turn(layout, cells, wanted, ranks(words[0]))
        headings = materialise((headings + (actions == grid.TURN_RIGHT) + 3 * (actions == grid.TURN_LEFT)) & 3)
        apples, eaten = self.eat(state.apples, cells)

        lanes = grid.cells_at(layout, cells, headings, grid.LANES)
        firing, cooldowns = fire(actions == grid.ZAP, cooldowns, self.zap_cooldown, present)
        lit = grid.beam(layout, lanes, firing, grid.among(lanes, cells))
        zaps = grid.marked(layout, lanes, lit.astype(jnp.uint8)) > 0
        hit, back = grid.at(zaps, cells), absences == 1

        cells = grid.spawn(layout, jnp.where(hit, layout.size, cells), back, words[1])
        absences = jnp.where(hit, self.removal + 1, jnp.maximum(absences - 1, 0))
        players = Players(cells, jnp.where(back, random.below(words[2], 4), headings), cooldowns, absences)
        state = state._replace(players=players, apples=apples, zaps=zaps, t=state.t + 1)
        return Turn(state, actions, lanes, present, eaten, hit)

    def idle_turn(self, state: CommonsState) -> Turn:
        """What `show` takes at a reset."""
        nobody = jnp.zeros(self.num_agents, bool)
        return Turn(state, nobody, nobody, nobody, nobody.astype(jnp.float32), nobody)

    def eat(self, apples: Array, cells: Array) -> tuple[Array, Array]:
        """The apples that nobody stands on, and how many each seat eats."""
        return apples & ~self._occupied(cells), grid.at(apples, cells).astype(jnp.float32)

    def random_numbers(self, key: Array, extra: int = 0) -> tuple[Array, Array, Array]:
        """A step's random numbers: the words of `take_turn`, a uniform number for each cell, and `1 + extra` more
        words, the first of them for `show`."""
        turn_key, cell_key, rest_key = random.split(key, 3)
        turn, rest = random.bits(turn_key, (3, self.num_agents)), random.bits(rest_key, (1 + extra,))
        return turn, random.uniform(cell_key, (self.layout.size,)), rest

    def show(
        self,
        turn: Turn,
        word: Array,
        metrics: Callable[[Array], Metrics],
        planes: dict[int, Array],
        readiness: list[Array],
    ) -> tuple[CommonsState, TimeStep]:
        """The end of a step. `metrics(done)`, `planes` and `readiness` are what the game adds to the common ones."""
        state = turn.state._replace(tally=turn.state.tally.add(turn.eaten, turn.state.t))
        players, t = state.players, state.t
        present = players.absences == 0
        ready = present[:, None] * columns(readiness_of(players.cooldowns, self.zap_cooldown), *readiness)
        obs = Observation(ready, self._views(players, {APPLES: state.apples, ZAPS: state.zaps} | planes))
        ends = self.random_end & (t > USUAL_LENGTH) & (t % END_EVERY == 0) & (random.fraction(word) < self.end_prob)
        timestep = self.timestep(obs, t, turn.eaten, terminated=ends, active=present)
        common = social_outcomes(state.tally, turn.eaten, turn.present, turn.hit, t > 0, timestep.done)
        return state, timestep._replace(metrics=common | metrics(timestep.done))

    def painted(self, state: CommonsState) -> list[tuple[Any, str, float]]:
        """What `draw` paints, bottom first: which cells, in which colour, and how wide."""
        return [(self.layout.where(WALL), INK, 1), (state.zaps, "#ffe680", 1), (state.apples, "#2ca02c", 0.6)]

    def draw(self, state: CommonsState, canvas: Canvas) -> None:
        """A player's white dot shows where it faces."""
        height, width = self.layout.shape
        row, column = np.divmod(np.arange(self.layout.size), width)
        centres = np.stack([column + 0.5, height - row - 0.5], -1)
        canvas.frame(0, width, 0, height)
        canvas.box((width / 2, height / 2), (width, height), "#f4f1ea")
        for cells, colour, size in self.painted(state):
            for centre in centres[cells]:
                canvas.box(centre, (size, size), colour)
        for seat in np.flatnonzero(state.players.absences == 0).tolist():
            centre, turn = centres[state.players.cells[seat]], np.pi / 2 * state.players.headings[seat]
            canvas.disc(centre, 0.45, seat_colour(seat))
            canvas.disc(centre + 0.25 * np.array([np.sin(turn), np.cos(turn)]), 0.12, "#ffffff")

    def _occupied(self, cells: Array) -> Array:
        return grid.marked(self.layout, cells, jnp.ones(len(cells), jnp.uint8)) > 0

    def _views(self, players: Players, planes: dict[int, Array]) -> Array:
        """Every plane is a bit of one number for each cell, so that each view takes one gather."""
        headings, places = players.headings.astype(jnp.uint16), self.window.places
        codes = grid.marked(self.layout, players.cells, (1 << OTHERS) | (1 << FACING << headings))
        codes = sum((plane.astype(jnp.uint16) << bit for bit, plane in planes.items()), codes)
        codes = materialise(jnp.append(codes, np.uint16(1 << WALLS)), games_axis=0)
        seen = grid.cells_at(self.layout, players.cells, players.headings, places.reshape(-1, 2))
        seen = materialise(look_up(codes, seen), games_axis=0)
        facing, people = (seen >> FACING) & 15, np.uint16(31 << OTHERS)
        turned = (((facing << 4 | facing) >> headings[:, None]) & 15) << FACING
        is_viewer = (places == 0).all(-1).ravel()
        seen = (seen & ~people) | jnp.where(is_viewer, np.uint16(1 << SELF), turned | (seen & (1 << OTHERS)))
        seen = materialise(jnp.where(players.absences[:, None] == 0, seen, 0), games_axis=0)
        # A CPU copies whole rows of a table far faster than it tests single bits.
        bits = (np.arange(2**self.planes)[:, None] & (1 << np.arange(self.planes))) > 0
        return look_up(bits, seen.reshape(-1, *places.shape[:2]))


def fire(pressed: Array, cooldowns: Array, cooldown: int, present: Array) -> tuple[Array, Array]:
    """Who fires, and the next cooldowns, which stand still while a seat is removed."""
    firing = pressed & (cooldowns == 0)
    return firing, jnp.where(firing, cooldown, jnp.maximum(cooldowns - present, 0))


def readiness_of(cooldowns: Array, cooldown: int) -> Array:
    return 1 - cooldowns / max(cooldown, 1)
