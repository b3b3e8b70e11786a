"""What a driver sees, and a scripted driver that needs nothing more."""

import math
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.racing import physics, track
from jaxmarl_social.envs.racing.geometry import dot, in_frame, norm, unit, wrap

LOOKAHEAD = np.array([5.0, 10.0, 20.0, 35.0], np.float32)
NEARBY = 20.0  # distances are seen in these units while they are small, and level off at 1
SPEED_UNIT = 40.0
MAP_CENTRE, MAP_RADIUS = np.array([56.0, -22.0], np.float32), 70.0
BLOCK_ALONG = float(track.SEGMENT_STARTS[7])


class Sensors(NamedTuple):
    """The observation's entries in order; `WIDTHS` has their sizes. Vectors are (ahead, left) of the car."""

    speed: Array
    slipstream: Array
    crashed: Array
    left_of_middle: Array  # in lane widths, clipped to 2
    road_direction: Array
    road_ahead: Array  # the middle of the road at each LOOKAHEAD, over that distance
    unearned: Array  # how far the car is past the end of the ground that it has earned
    position: Array  # on the map
    direction: Array  # on the map
    block: Array
    road_to_block: Array
    rival: Array
    rival_velocity: Array  # relative to the car's
    road_to_rival: Array
    rival_crashed: Array


WIDTHS = (1, 1, 1, 1, 2, 2 * len(LOOKAHEAD), 1, 2, 2, 2, 1, 2, 2, 1, 1)


def observe(cars: physics.Cars, road: track.RoadPlace, unearned: Array) -> Observation:
    direction = unit(cars.heading)
    velocity = cars.speed[:, None] * direction
    ahead = track.middle_of_road(road.along[:, None] + LOOKAHEAD) - cars.position[:, None]
    sensors = Sensors(
        speed=cars.speed / SPEED_UNIT,
        slipstream=cars.cap > cars.cap[::-1],
        crashed=cars.crashed,
        left_of_middle=jnp.clip(road.left / track.LANE_WIDTH, -2, 2),
        road_direction=unit(road.heading - cars.heading),
        road_ahead=jnp.clip(in_frame(ahead, direction[:, None]) / LOOKAHEAD[:, None], -2, 2),
        unearned=_squashed_on_road(unearned),
        position=jnp.clip((cars.position - MAP_CENTRE) / MAP_RADIUS, -2, 2),
        direction=direction,
        block=_squashed(in_frame(jnp.asarray(physics.BLOCK_POSITION) - cars.position, direction)),
        road_to_block=_squashed_on_road(BLOCK_ALONG - road.along),
        rival=_squashed(in_frame(cars.position[::-1] - cars.position, direction)),
        rival_velocity=in_frame(velocity[::-1] - velocity, direction) / SPEED_UNIT,
        road_to_rival=_squashed_on_road(road.along[::-1] - road.along),
        rival_crashed=cars.crashed[::-1],
    )
    return Observation(vector=jnp.concatenate([entry.reshape(2, -1) for entry in sensors], 1, dtype=jnp.float32))


def read(obs: Observation) -> Sensors:
    """One seat's observation by name, without whatever wrappers have appended."""
    return Sensors(*jnp.split(obs.vector, np.cumsum(WIDTHS), -1)[:-1])


@default_numerics
def careful_driver(obs: Observation, _: Array) -> Array:
    """Cruise in the nearer lane, give way to a car that is just ahead, and pass the block on the outside."""
    cruising_speed, line_past_block = 15.0, 4.5
    sensors = read(obs)
    # The limits are on squashed distances: 0.9 is 41 m, 0.5 is 12 m and 0.4 is 9 m.
    at_block = (sensors.road_to_block < 0.9) & (sensors.road_to_block > -0.4)
    give_way = (sensors.road_to_rival > 0) & (norm(sensors.rival) < 0.5) & (sensors.rival_crashed == 0)
    line = jnp.where(at_block, line_past_block, jnp.sign(sensors.left_of_middle) * track.LANE_WIDTH / 2)
    target = sensors.road_ahead[:2] * LOOKAHEAD[0] + line * sensors.road_direction[::-1] * np.array([-1, 1])
    # Pure pursuit: the slip angle whose circle passes through the target.
    slip = jnp.arctan2(physics.CAR_LENGTH * target[1], dot(target, target) + physics.CAR_LENGTH * target[0])
    steering = jnp.arctan(2 * jnp.tan(jnp.clip(slip, -math.pi / 4, math.pi / 4))) / physics.FULL_LOCK
    throttle = jnp.where(give_way, cruising_speed / 2, cruising_speed) - sensors.speed * SPEED_UNIT
    return jnp.clip(jnp.append(throttle, steering), -1, 1)


def _squashed(vector: Array) -> Array:
    return vector / jnp.sqrt(dot(vector, vector) + NEARBY**2)[..., None]


def _squashed_on_road(along: Array) -> Array:
    along = wrap(along, track.LAP)
    return along / jnp.sqrt(along**2 + NEARBY**2)
