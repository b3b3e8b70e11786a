"""The base of every game on a grid."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Literal, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxmarl_social.core.arrays import select, short_sum
from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.metrics import Metrics, Rate, rate
from jaxmarl_social.core.options import derived, static
from jaxmarl_social.core.xla.fusion import compiling_for_cpu, materialise
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.canvas import Canvas
from jaxmarl_social.envs.grid import geometry, views
from jaxmarl_social.envs.grid.beams import Beam, Shot
from jaxmarl_social.envs.grid.drawing import draw_map
from jaxmarl_social.envs.grid.geometry import MOVES, STAY, Window
from jaxmarl_social.envs.grid.layout import (
    FIRST_SPAWN,
    FLOOR,
    SPAWN,
    WALL,
    Layout,
    MapText,
    is_named,
    map_text,
    translated,
)
from jaxmarl_social.envs.grid.pixels.camera import Camera, camera_of
from jaxmarl_social.envs.grid.players import Players, arrivals, moved, placed
from jaxmarl_social.envs.grid.rng import Rng
from jaxmarl_social.envs.grid.sight import Sight
from jaxmarl_social.envs.grid.views import Layer
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.resetting import in_any_game
from jaxmarl_social.envs.spaces import Discrete

T = TypeVar("T")
END_EVERY = 100  # steps between the draws of a random end
MAX_VIEWED = 10_000_000  # the map's cells times a view's, as a camera tabulates every view


class GridGame(Env):
    """A game in which players walk on a map, and each sees the cells around it.

    A game declares `maps`, `letters`, `layers` and `extra_actions`, and writes `first_state`, `play` and `contents`.
    Its state is a named tuple with the fields `players` and `t`, the number of steps taken, beside its own.

    `obs.image` is the bool `planes`, turned so that the seat faces up, and `obs.vector` is the game's `vector`. Both
    are all zeros while the seat is removed, when it is not `active`.

    Attributes:
        num_agents: the number of players. The map needs a spawn cell for each.
        horizon: by default the game's `usual_length`, or with `random_end` its `longest_length`.
        map: the name of one of the game's `maps`, a text file, a picture, or a list of its rows. A file is replaced by
            its picture, so a run stands without it.
        roles: each seat's role, from the game's `valid_roles`. By default the seats take those in turn.
        random_end: after `least_length` steps, every 100th ends the episode with the probability `end_prob`.
        ahead: how many cells a seat sees in front of it.
        behind: how many cells it sees behind it.
        side: how many cells it sees to either side.
        observe: with "rgb", `obs.image` is uint8 pixels in place of the planes, 8 x 8 for each cell.
        tiles: whose sprites make those pixels. "own" follows the `layers`, and "melting_pot" reads the sprites of the
            `substrate` from an installed Melting Pot.
        substrate: the game's name in Melting Pot, if it has one.
        maps: the game's pictures by name. `.` is floor, `W` wall and `P` a spawn cell. The first seats start on `Q`.
        letters: the further letters that its maps may have.
        synonyms: for any letter, the other characters that mean the same.
        spawn_letters: the letters of the cells on which players start and come back.
        torus: whether a player who leaves the map at one edge enters it at the opposite one.
        layers: the things in the game by name, in the order in which they are painted.
        extra_actions: the names of the actions that follow the seven moves.
        valid_roles: the roles that its seats may have.
        usual_length: with `least_length`, `longest_length` and `end_prob`, how long its episodes last, as above.
    """

    file_options: ClassVar[tuple[str, ...]] = ("map",)
    substrate: ClassVar[str | None] = None
    maps: ClassVar[Mapping[str, str]] = {}
    letters: ClassVar[str] = ""
    synonyms: ClassVar[Mapping[str, str]] = {}
    spawn_letters: ClassVar[str] = SPAWN
    torus: ClassVar[bool] = False
    layers: ClassVar[Mapping[str, Layer]] = {}
    extra_actions: ClassVar[tuple[str, ...]] = ()
    valid_roles: ClassVar[tuple[str, ...]] = ("default",)
    usual_length: ClassVar[int] = 1000
    least_length: ClassVar[int] = 1000
    longest_length: ClassVar[int] = 5000
    end_prob: ClassVar[float] = 0.2

    num_agents: int = static(2, at_least=1, at_most=256)
    horizon: int | None = static(None, at_least=1, at_most=10_000_000)  # type: ignore[assignment]
    map: Any = static("full")
    roles: tuple[str, ...] | None = static(None)
    random_end: bool = static(False)
    ahead: int = static(9, at_least=3, at_most=100)
    behind: int = static(1, at_least=1, at_most=100)
    side: int = static(5, at_least=1, at_most=100)
    observe: Literal["planes", "rgb"] = static("planes")
    tiles: Literal["own", "melting_pot"] = static("own")
    layout: Layout = derived()

    # What a game writes.

    def first_state(self, rng: Rng, players: Players) -> Any:
        """The state at the start of an episode, with `t` at 0. The engine has placed the `players`."""
        raise NotImplementedError

    def play(self, rng: Rng, state: Any, actions: Array) -> tuple[Any, Array, Mapping[str, Any]]:
        """One step of the rules. A removed seat's action is a stay, and the engine advances `t` afterwards.

        Returns the next state, the rewards `[seats]`, and the step's events by name. An event is a count, which is
        reported as its sum over an episode, or a `rate`.
        """
        raise NotImplementedError

    def contents(self, state: Any) -> Mapping[str, Any]:
        """Where each of the `layers` is, by name. `Layer.kind` gives the form of each."""
        raise NotImplementedError

    def vector(self, state: Any) -> Array | None:
        """Override to show each seat some numbers beside its view, `[seats, features]`."""
        return None

    def final_metrics(self, state: Any) -> Mapping[str, Array]:
        """Override to report facts about the last state of each episode."""
        return {}

    def animation(self, state: Any) -> Array | None:
        """Override to give `[cells]`, the frame that Melting Pot's animated scenery shows in each."""
        return None

    # What its rules may call.

    def action(self, name: str) -> int:
        """The number of the action of that name."""
        if name not in self.action_names:
            raise ConfigError(unknown("action", name, self.action_names))
        return self.action_names.index(name)

    def move(self, rng: Rng, players: Players, actions: Array, obstacles: Array | None = None) -> Players:
        """Moves and turns the players one at a time, in a random order, and counts their freezes down.

        A step fails if it leads into a wall, another player or one of `obstacles`, which is bool `[cells]`.
        """
        return moved(self.layout, rng.bits((self.num_agents,)), players, actions, obstacles)

    def shoot(
        self, beam: Beam, players: Players, firing: Array, stops: Array | None = None, through_players: bool = False
    ) -> Shot:
        """Fires the beams of the seats that are `firing`, all at once.

        A lane ends before a wall, and on the first player or the first of `stops`, which is bool `[cells]`.
        """
        return Shot(self.layout, beam, players, firing, stops, through_players)

    def respawn(self, rng: Rng, players: Players) -> Players:
        """Counts the absences down, and puts those whose time is up on free spawn cells. Call it before `remove`."""
        arriving, places = players.absences == 1, (players.cells, players.headings)
        cells, headings = self.seldom(
            geometry.any_of(arriving), lambda: arrivals(self.layout, self.spawn_letters, rng, players), places
        )
        absences, frozen = jnp.maximum(players.absences - 1, 0), jnp.where(arriving, 0, players.frozen)
        return players._replace(cells=cells, headings=headings, absences=absences, frozen=frozen)

    def remove(self, players: Players, who: Array, steps: ArrayLike) -> Players:
        """Takes `who` off the map. A seat that is removed in step t is back at the end of step t + `steps` + 1."""
        cells = jnp.where(who, self.layout.size, players.cells)
        return players._replace(cells=cells, absences=jnp.where(who, steps + 1, players.absences))

    def at(self, grid: Array | np.ndarray, cells: Array, outside: float = 0) -> Array:
        """What the array `[cells]` holds at `cells`, such as the players'. Off the map that is `outside`."""
        return geometry.at(grid, cells, outside)

    def scatter(self, cells: Array, amounts: Array) -> Array:
        """`[cells]`: the sum of the `amounts` at `cells`, or for bool ones whether any is there."""
        if amounts.dtype == bool:
            return geometry.scattered(self.layout, cells, amounts.astype(jnp.uint8)) > 0
        return geometry.scattered(self.layout, cells, amounts)

    def highest(self, cells: Array, amounts: Array) -> Array:
        """`[cells]`: the highest of the `amounts` at `cells`, and 0 where there is none. They must not be negative."""
        return jnp.zeros(self.layout.size, amounts.dtype).at[cells.ravel()].max(amounts.ravel(), mode="drop")

    def occupied(self, players: Players) -> Array:
        """bool `[cells]`: where a player stands."""
        return self.scatter(players.cells, jnp.ones(self.num_agents, bool))

    def count(self, things: Array) -> Array:
        """How many cells hold `things`, which is bool `[..., cells]`."""
        return geometry.total(things)

    def count_by_seat(self, owners: Array) -> Array:
        """`[seats]`: how many cells each seat has in `owners`, which is int `[cells]` with -1 for nobody."""
        return geometry.total(
            materialise(owners, games_axis=0) == np.arange(self.num_agents, dtype=owners.dtype)[:, None]
        )

    def neighbours(self, things: Array, radius: float) -> Array:
        """For each cell, how many other cells within a Euclidean distance hold `things`, which is bool `[cells]`."""
        return geometry.neighbours(things.reshape(self.layout.shape), radius, self.torus).ravel()

    def seldom(self, condition: Array, if_true: Callable[[], T], otherwise: T) -> T:
        """`if_true()` or `otherwise`, by a scalar `condition`. A CPU skips the call if no game of a batch needs it."""

        def chosen() -> T:
            return select(condition, if_true(), otherwise)

        return jax.lax.cond(in_any_game(condition), chosen, lambda: otherwise) if compiling_for_cpu() else chosen()

    def sight(self, obs: Observation) -> Sight:
        """One seat's observation, with helpers for a scripted player."""
        if self.shows_pixels:
            return Sight(self.camera.planes(obs.image), self.window, self.action_names)
        planes = {name: obs.image[..., index].astype(bool) for index, name in enumerate(self.planes)}
        return Sight(planes, self.window, self.action_names)

    # What the engine makes of them.

    @property
    def action_names(self) -> tuple[str, ...]:
        return MOVES + self.extra_actions

    @property
    def action_space(self) -> Discrete:
        return Discrete(choices=len(self.action_names))

    @property
    def planes(self) -> tuple[str, ...]:
        """The names of the planes of `obs.image`, in their order."""
        return views.plane_names(self.layers)

    @property
    def shows_pixels(self) -> bool:
        return self.observe == "rgb"

    @property
    def camera(self) -> Camera:
        """What draws the views of `observe="rgb"`."""
        return camera_of(self, self.layout, self.tiles)

    @property
    def view_options(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("ahead", "tiles") if self.shows_pixels else ("ahead",)

    @property
    def window(self) -> Window:
        return Window(self.ahead, self.behind, self.side)

    @property
    def seat_roles(self) -> tuple[str, ...]:
        """Each seat's role, whether or not `roles` was set."""
        return self.roles or tuple(self.valid_roles[seat % len(self.valid_roles)] for seat in range(self.num_agents))

    @default_numerics
    def reset(self, key: Array) -> tuple[Any, TimeStep]:
        rng = Rng(key)
        state = self.first_state(rng, placed(self.layout, self.spawn_letters, rng, self.num_agents))
        state = jax.tree.map(jnp.asarray, state._replace(t=jnp.int32(0)))
        # Nothing has happened yet, so every metric of a step has no cases.
        shapes = jax.eval_shape(_advance, self, key, state, jnp.zeros(self.num_agents, jnp.int32))[-1]
        metrics = jax.tree.map(jnp.zeros_like, shapes)
        return state, self.timestep(self.observation(state), 0, active=state.players.present, metrics=metrics)

    @default_numerics
    def step(self, key: Array, state: Any, actions: Array) -> tuple[Any, TimeStep]:
        state, rewards, ends, metrics = _advance(self, key, state, actions)
        obs, present = self.observation(state), state.players.present
        return state, self.timestep(obs, state.t, rewards, terminated=ends, active=present, metrics=metrics)

    def observation(self, state: Any) -> Observation:
        """What every seat sees in a state."""
        players, vector = state.players, self.vector(state)
        if vector is not None:
            vector = jnp.where(players.present[:, None], vector, 0).astype(jnp.float32)
        if self.shows_pixels:
            return Observation(vector, self.camera.views(players, self.contents(state), self.animation(state)))
        image = views.plane_views(self.layout, self.window, players, self.layers, self.contents(state), self.planes)
        return Observation(vector, image)

    def draw(self, state: Any, canvas: Canvas) -> None:
        draw_map(canvas, self.layout, state.players, self.layers, self.contents(state))

    def meanings(self, text: MapText) -> dict[str, str]:
        """The letter that each character of a map stands for."""
        letters = FLOOR + WALL + self.spawn_letters + FIRST_SPAWN + self.letters
        meanings = {character: letter for letter in letters for character in letter + self.synonyms.get(letter, "")}
        return {" ": FLOOR, "\xa0": FLOOR} | meanings

    def derive(self) -> dict[str, Any]:
        with within("map"):
            text = map_text(self.map, self.maps)
            layout = Layout(translated(text, self.meanings(text), self.spawn_letters, self.num_agents), self.torus)
        self._check_view(layout)
        self._check_roles()
        if self.shows_pixels:
            camera_of(self, layout, self.tiles)  # It refuses a game that it cannot draw.
        elif self.tiles != "own":
            raise ConfigError("only pixels have tiles, so set observe=rgb too.", "tiles")
        horizon = self.horizon or (self.longest_length if self.random_end else self.usual_length)
        if self.random_end and not self.end_prob:
            raise ConfigError("this game's episodes have a fixed length.", "random_end")
        if self.random_end and horizon <= self.least_length:
            problem = f"begins after {self.least_length} steps, so set horizon={self.longest_length} or null."
            raise ConfigError(problem, "random_end")
        return {
            "layout": layout,
            "map": self.map if is_named(self.map, self.maps) else layout.picture,
            "symmetric": not layout.where(FIRST_SPAWN).any() and len(set(self.seat_roles)) == 1,
            "horizon": horizon,
        }

    def to_config(self, without: Iterable[str] = ()) -> dict[str, Any]:
        """A config without `observe` means planes, so that such a run has one form, whenever it was stored."""
        return super().to_config(without if self.shows_pixels else [*without, "observe", "tiles"])

    def _check_view(self, layout: Layout) -> None:
        if (viewed := self.window.places.size // 2) * layout.size > MAX_VIEWED:
            problem = f"a view of {viewed:,} cells is too large for a map of {layout.size:,}, which allows"
            widest = max(self.window._fields, key=lambda name: getattr(self, name))
            raise ConfigError(f"{problem} {MAX_VIEWED // layout.size:,}.", widest)
        if (bits := views.code_bits(self.layers, self.num_agents)) > views.MAX_BITS:
            raise ConfigError(
                f"the layers and their owners need {bits} bits a cell, and the limit is {views.MAX_BITS}."
            )

    def _check_roles(self) -> None:
        for role in self.roles or ():
            if role not in self.valid_roles:
                raise ConfigError(unknown("role", role, self.valid_roles), "roles")
        if self.roles is not None and len(self.roles) != self.num_agents:
            problem = f"needs one for each of the {self.num_agents} players, got {len(self.roles)}. Set num_agents too."
            raise ConfigError(problem, "roles")


def _advance(game: GridGame, key: Array, state: Any, actions: Array) -> tuple[Any, Array, Array, Metrics]:
    """A step without its observation: the state, the rewards, whether it is a random end, and the metrics."""
    rng, present, t = Rng(key), state.players.present, state.t + 1
    state, rewards, events = game.play(rng, state, jnp.where(present, actions, STAY))
    rewards = jnp.broadcast_to(jnp.asarray(rewards, jnp.float32), present.shape)
    tally = state.players.tally.add(rewards, t)
    state = state._replace(players=state.players._replace(tally=tally), t=t)

    ends = jnp.bool(False)
    if game.random_end:  # Melting Pot counts the reset as a step, so its first end is at step 1099.
        ends = (t >= game.least_length) & ((t + 1) % END_EVERY == 0) & rng.bernoulli(game.end_prob)
    done = ends | (t >= game.time_limit)
    metrics = {"efficiency": rate(short_sum(rewards)), "peace": rate(geometry.count_of(present))}
    metrics |= {name: event if isinstance(event, Rate) else rate(event, done) for name, event in events.items()}

    def final() -> Metrics:
        facts = {"equality": tally.equality, "sustainability": tally.sustainability, **game.final_metrics(state)}
        return {name: rate(value) for name, value in facts.items()}

    metrics |= game.seldom(done, final, jax.tree.map(jnp.zeros_like, jax.eval_shape(final)))
    return state, rewards, ends, metrics
