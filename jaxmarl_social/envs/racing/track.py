"""The circuit: nine segments of two lanes, and where a car is on them."""

import math
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.envs.racing.geometry import dot, left_of, norm, wrap

LANE_WIDTH = 5.0
LANE_OVERRUN = 5.0  # a lane counts as road for this far beyond its ends


class _Lane(NamedTuple):
    """A line or an arc. `_LANES` holds each field for all of them, `[segments, 2]`."""

    origin: Any  # a line's start, or an arc's centre
    angle: Any  # a line's heading, or the polar angle of an arc's start
    length: Any
    turn: Any = 0.0  # the sign of an arc's turn
    radius: Any = 0.0


def _line(start: tuple[float, float], end: tuple[float, float]) -> _Lane:
    return _Lane(start, math.atan2(end[1] - start[1], end[0] - start[0]), math.dist(start, end))


def _arc(centre: tuple[float, float], radius: float, from_degrees: float, to_degrees: float) -> _Lane:
    sweep = math.radians(to_degrees - from_degrees)
    return _Lane(centre, math.radians(from_degrees), radius * abs(sweep), math.copysign(1, sweep), radius)


# Lane 0 is the inner one, and lane 1 runs to its left.
_SEGMENTS = [
    (_line((42, 0), (100, 0)), _line((42, 5), (100, 5))),
    (_arc((100, -20), 20, 90, -1), _arc((100, -20), 25, 90, -1)),
    (_line((120, -20), (120, -30)), _line((125, -20), (125, -30))),
    (_arc((105, -30), 15, 0, -181), _arc((105, -30), 20, 0, -181)),
    (_arc((70, -30), 20, 0, 136), _arc((70, -30), 15, 0, 137)),
    (_line((55.7, -15.7), (35.7, -35.7)), _line((59.3934, -19.2), (39.3934, -39.2))),
    (_arc((18.1, -18.1), 25, 315, 170), _arc((18.1, -18.1), 30, 315, 165)),
    (_arc((18.1, -18.1), 25, 170, 56), _arc((18.1, -18.1), 30, 170, 58)),
    (_arc((43.2, 23.4), 23.5, 240, 270), _arc((43.2, 23.4), 18.5, 238, 268)),
]
_EXACT_LANES = _Lane(*(np.array([[lane[field] for lane in pair] for pair in _SEGMENTS]) for field in range(5)))
# JAX remembers how it converted a float64 constant, which fails once 64-bit mode is switched on or off.
_LANES = _Lane(*(field.astype(np.float32) for field in _EXACT_LANES))
_DIRECTIONS = np.stack([np.cos(_EXACT_LANES.angle), np.sin(_EXACT_LANES.angle)], -1, dtype=np.float32)

# The middle of the road is lane 0, moved half a lane to the left.
_MIDDLE_LENGTHS = np.array(
    [
        lane.length * (1 - lane.turn * LANE_WIDTH / 2 / lane.radius) if lane.turn else lane.length
        for lane, _ in _SEGMENTS
    ]
)
SEGMENT_STARTS = np.cumsum(_MIDDLE_LENGTHS) - _MIDDLE_LENGTHS
_STRETCH = (_MIDDLE_LENGTHS / _EXACT_LANES.length[:, 0]).astype(np.float32)  # from lane 0 to the middle
LAP = float(_MIDDLE_LENGTHS.sum())


class LaneCoordinates(NamedTuple):
    """Where a point lies on every lane, each `[segments, 2]`."""

    along: Array
    left: Array
    heading: Array  # of the lane there
    beyond: Array  # how far the point lies before the lane's start or after its end


class LanePlace(NamedTuple):
    """A car on the lane that best fits its position and heading."""

    segment: Array
    lane: Array
    along: Array
    left: Array
    on_road: Array


class RoadPlace(NamedTuple):
    """A point relative to the middle of the road."""

    along: Array  # from the start of segment 0
    left: Array
    heading: Array  # of the road there
    distance: Array


def lane_coordinates(point: Array) -> LaneCoordinates:
    offset = point - _LANES.origin
    is_arc, direction = _LANES.turn != 0, jnp.asarray(_DIRECTIONS)
    # A segment's arcs share their centre.
    polar = jnp.arctan2(offset[:, :1, 1], offset[:, :1, 0])
    swept = wrap(polar - _LANES.angle)
    along = jnp.where(is_arc, _LANES.turn * _LANES.radius * swept, dot(offset, direction))
    return LaneCoordinates(
        along=along,
        left=jnp.where(is_arc, _LANES.turn * (_LANES.radius - norm(offset)), dot(offset, left_of(direction))),
        heading=_LANES.angle + jnp.where(is_arc, swept + _LANES.turn * math.pi / 2, 0),
        beyond=jnp.maximum(along - _LANES.length, 0) + jnp.maximum(-along, 0),
    )


def lane_misfit(lanes: LaneCoordinates, heading: Array) -> Array:
    return jnp.abs(lanes.left) + lanes.beyond + jnp.abs(wrap(heading - lanes.heading))


def locate(point: Array, heading: Array) -> tuple[LanePlace, RoadPlace]:
    """Where one car is. Its place on the road ignores its heading, so that turning on the spot gains nothing."""
    lanes = lane_coordinates(point)
    best = lane_misfit(lanes, heading).argmin()
    along, left, _, beyond = (field.ravel()[best] for field in lanes)
    on_road = (jnp.abs(left) <= LANE_WIDTH / 2) & (beyond <= LANE_OVERRUN)
    lane = LanePlace(best // 2, best % 2, along, left, on_road)

    along, left, road_heading, beyond = (field[:, 0] for field in lanes)
    along, left = SEGMENT_STARTS.astype(np.float32) + along * _STRETCH, left - LANE_WIDTH / 2
    distance = jnp.sqrt(left**2 + beyond**2)
    nearest = distance.argmin()
    return lane, RoadPlace(along[nearest], left[nearest], road_heading[nearest], distance[nearest])


def middle_of_road(along: Array) -> Array:
    """The points `[..., 2]` that lie `along` the middle of the road, on any lap, to within a few centimetres."""
    return jnp.asarray(_MIDDLE)[jnp.round(along * (len(_MIDDLE) / LAP)).astype(jnp.int32) % len(_MIDDLE)]


def _tabulate_middle(points: int) -> np.ndarray:
    along = np.arange(points) * LAP / points
    segment = np.searchsorted(SEGMENT_STARTS, along, side="right") - 1
    along -= SEGMENT_STARTS[segment]
    origin, angle, _, turn, radius = (field[segment, 0] for field in _EXACT_LANES)
    radius = radius - turn * LANE_WIDTH / 2
    on_arc = radius * np.exp(1j * turn * along / np.where(turn, radius, 1))
    offset = np.where(turn, on_arc, along + 1j * LANE_WIDTH / 2) * np.exp(1j * angle)
    return (origin + np.stack([offset.real, offset.imag], -1)).astype(np.float32)


_MIDDLE = _tabulate_middle(4096)
