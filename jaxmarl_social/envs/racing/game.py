"""The rules of the race: the start, the slipstream, the rewards and the end."""

from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import static
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.canvas import FAINT, INK, Canvas, seat_colour
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.racing import physics, track, view
from jaxmarl_social.envs.racing.geometry import norm, wrap
from jaxmarl_social.envs.spaces import Box
from jaxmarl_social.envs.strategies import Strategy

START_X, START_SPEED = 62.0, 10.0
LEADER_CAP, SLIPSTREAM_CAP, SLIPSTREAM_PERIOD = 40.0, 50.0, 8
TRACK_LIMIT = track.LANE_WIDTH + physics.CAR_WIDTH / 2  # from the middle of the road: a wheel still touches it
LONGEST_STEP = 20.0  # along the road; more is a hop between two stretches that lie side by side
METRES_PER_REWARD = 10.0  # a step at top speed


class RacingState(NamedTuple):
    """All but `pole` and `t` have a leading axis of two."""

    cars: physics.Cars
    lane: track.LanePlace
    road: track.RoadPlace
    crossings: Array  # of the line between the last segment and the first; backward ones count as -1
    frontier: Array  # where along the road the ground that a car has earned ends
    progress: Array  # the metres that it has earned
    pole: Array  # the seat that started in lane 0; rules that must single out a car use it, so seats stay symmetric
    t: Array


class Racing(Env):
    """Two cars race round a circuit on which a block leaves room for only one. An action is (throttle, steering).

    A crash is for good, and the episode ends when both cars have crashed. The observation has 28 entries. Vectors are
    (ahead, left) of the car unless they are on the map, and a distance d that is marked * is shown as
    `d / sqrt(|d|^2 + 20^2)`.

        0       speed, divided by 40 m/s
        1, 2    whether the car has the slipstream; whether it has crashed
        3       distance to the left of the middle of the road, divided by 5 m and clipped to 2
        4-5     direction of the road
        6-13    middle of the road 5, 10, 20 and 35 m further on, each divided by that distance and clipped to 2
        14      distance* past the end of the ground that the car has earned
        15-18   position and direction on the map
        19-21   the block*; the distance* to it along the road
        22-25   the rival*; its relative velocity, divided by 40 m/s
        26, 27  distance* to the rival along the road; whether the rival has crashed

    Each car's metrics are the `laps` that it earns in an episode, the shares of episodes in which it `finished_lap` or
    `crashed`, and, until it crashes, its mean `speed` and the share of its steps that end `off_track`.

    Attributes:
        reward: What the cars are paid for. "progress" pays 0.1 for each metre of new ground, which must be covered in
            order and on the track. "lane_keeping" is the original program's reward,
            `on_road (1 + 1 / (1 + 4 e^2) - 0.3 |action| - crashed) / 2`, where e is the distance from the centre of the
            lane. It makes no race, as standing still earns the most.
        retire_off_track: Whether a car that leaves the track counts as crashed. This spares a learner long episodes in
            which it can earn nothing.
    """

    symmetric = True

    num_agents: Literal[2] = static(2)
    horizon: int = static(1500, at_least=1, at_most=10_000_000)
    reward: Literal["progress", "lane_keeping"] = static("progress")
    retire_off_track: bool = static(False)

    @property
    def action_space(self) -> Box:
        return Box(parts=2)

    @property
    def strategies(self) -> dict[str, Strategy]:
        return super().strategies | {"careful_driver": Strategy(view.careful_driver)}

    def reset(self, key: Array) -> tuple[RacingState, TimeStep]:
        pole = random.below(random.bits(key), 2)
        position = jnp.stack([jnp.full(2, START_X), track.LANE_WIDTH * (np.arange(2) != pole)], -1)
        return self.start(position, jnp.zeros(2), jnp.full(2, START_SPEED), pole)

    @default_numerics
    def start(
        self, position: Array, heading: Array, speed: Array, pole: Array | int = 0
    ) -> tuple[RacingState, TimeStep]:
        """Like `reset`, from any positions `[2, 2]`, headings `[2]` and speeds `[2]`."""
        position, heading, speed = (jnp.asarray(value, jnp.float32) for value in (position, heading, speed))
        cap, zeros = jnp.full(2, LEADER_CAP, jnp.float32), jnp.zeros(2, jnp.float32)
        cars = physics.Cars(position, heading, speed, cap, crashed=jnp.zeros(2, bool), push=jnp.zeros_like(position))
        lane, road = _locate(cars)
        state = RacingState(cars, lane, road, jnp.zeros(2, jnp.int32), road.along, zeros, jnp.int32(pole), jnp.int32(0))
        return state, self._show(state, zeros)

    @default_numerics
    def step(self, key: Array, state: RacingState, actions: Array) -> tuple[RacingState, TimeStep]:
        """Controls are clipped to -1..1, and NaN counts as 0."""
        controls = jnp.clip(jnp.nan_to_num(jnp.asarray(actions, jnp.float32)), -1, 1)
        cars = physics.drive(state.cars, controls, state.pole)
        lane, road = _locate(cars)
        if self.retire_off_track:
            cars = cars._replace(crashed=cars.crashed | ~_on_track(road))
        gained = _new_ground(state, road) * ~cars.crashed
        crossings = state.crossings + _crossed(state.lane, lane) - _crossed(lane, state.lane)
        t = state.t + 1
        caps = jnp.where(_leads(lane, crossings, state.pole), LEADER_CAP, SLIPSTREAM_CAP)
        cars = cars._replace(cap=jnp.where((t == 1) | (t % SLIPSTREAM_PERIOD == 0), caps, cars.cap))
        frontier = jnp.where(gained > 0, road.along, state.frontier)
        state = RacingState(cars, lane, road, crossings, frontier, state.progress + gained, state.pole, t)
        if self.reward == "progress":
            return state, self._show(state, gained / METRES_PER_REWARD)
        centring = 1 / (1 + 4 * lane.left**2)
        return state, self._show(state, lane.on_road * (1 + centring - 0.3 * norm(controls) - cars.crashed) / 2)

    def draw(self, state: RacingState, canvas: Canvas) -> None:
        """A crashed car turns dark."""
        middle = np.asarray(track.middle_of_road(jnp.linspace(0, track.LAP, 241)))
        (left, bottom), (right, top) = middle.min(0) - 12, middle.max(0) + 12
        canvas.frame(left, right, bottom, top)
        canvas.path(middle, 2 * track.LANE_WIDTH, FAINT)
        canvas.path(middle, 0.3, "#ffffff")
        canvas.box(physics.BLOCK_POSITION, physics.BLOCK_SIZE, INK, physics.BLOCK_HEADING)
        for seat, car in enumerate(take(state.cars, seat) for seat in range(2)):
            colour = INK if car.crashed else seat_colour(seat)
            canvas.box(car.position, (physics.CAR_LENGTH, physics.CAR_WIDTH), colour, float(car.heading))

    def _show(self, state: RacingState, reward: Array) -> TimeStep:
        crashed = state.cars.crashed
        obs = view.observe(state.cars, state.road, unearned=state.road.along - state.frontier)
        timestep = self.timestep(obs, state.t, reward, terminated=crashed.all(), active=~crashed)
        over, driving = timestep.done, ~crashed & (state.t > 0)
        metrics = {
            "finished_lap": rate(over & (state.progress >= track.LAP), over),
            "laps": rate(over * state.progress / track.LAP, over),
            "crashed": rate(over & crashed, over),
            "speed": rate(driving * state.cars.speed, driving),
            "off_track": rate(driving & ~_on_track(state.road), driving),
        }
        return timestep._replace(metrics=metrics)


def _locate(cars: physics.Cars) -> tuple[track.LanePlace, track.RoadPlace]:
    # Without the barrier XLA fuses the search into its uses, which changes the rounding of a seed's episodes.
    return jax.lax.optimization_barrier(jax.vmap(track.locate)(cars.position, cars.heading))


def _on_track(road: track.RoadPlace) -> Array:
    return road.distance <= TRACK_LIMIT


def _new_ground(state: RacingState, road: track.RoadPlace) -> Array:
    """The metres by which a step on the track, from `state` to `road`, carries each car over its frontier."""
    before, after = (wrap(place.along - state.frontier, track.LAP) for place in (state.road, road))
    crossed = (before <= 0) & (after > 0) & (after - before <= LONGEST_STEP)
    return jnp.where(crossed & _on_track(state.road) & _on_track(road), after, 0)


def _crossed(before: track.LanePlace, after: track.LanePlace) -> Array:
    """The last segment is short enough to pass in one step, so the last two count."""
    return ((before.segment >= len(track.SEGMENT_STARTS) - 2) & (after.segment == 0)).astype(jnp.int32)


def _leads(lane: track.LanePlace, crossings: Array, pole: Array) -> Array:
    """Which car leads, bool `[2]`: by laps, then segment, then distance, then the inner lane, then not from pole."""
    segment = crossings * len(track.SEGMENT_STARTS) + lane.segment
    ahead = lane.along - lane.along[::-1]
    return jnp.select(
        [segment != segment[::-1], jnp.abs(ahead) >= 0.1, lane.lane != lane.lane[::-1]],
        [segment > segment[::-1], ahead > 0, lane.lane == 0],
        np.arange(2) != pole,
    )
