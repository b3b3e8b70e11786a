"""Two kinematic bicycles, and their collisions with each other and with the block. Metres, seconds and radians."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import take
from jaxmarl_social.envs.numerics import in_32_bits
from jaxmarl_social.envs.racing.geometry import dot, left_of, norm, unit

SUBSTEPS, SUBSTEP_SECONDS = 3, 1 / 15
CAR_LENGTH, CAR_WIDTH = 5.0, 2.0
FULL_THROTTLE, FULL_LOCK, REVERSE_CAP = 5.0, math.pi / 4, -40.0
BLOCK_POSITION, BLOCK_HEADING = np.array([-6.52019, -13.7588], np.float32), math.radians(80)
BLOCK_SIZE = np.array([5.0, 10.0], np.float32)


class Cars(NamedTuple):
    """Each field has a leading axis of two."""

    position: Array  # [2, 2]
    heading: Array
    speed: Array
    cap: Array  # the speed above which the car is braked
    crashed: Array
    push: Array  # [2, 2], from a collision that is foreseen for the next substep


class _Rectangle(NamedTuple):
    centre: Array
    direction: Array
    speed: Array
    size: Array  # length and width

    def reach(self, axis: Array) -> Array:
        """How far it extends from its centre along the unit `axis`."""
        length, width = self.size
        return (length * jnp.abs(dot(axis, self.direction)) + width * jnp.abs(dot(axis, left_of(self.direction)))) / 2


def drive(cars: Cars, controls: Array, pole: Array) -> Cars:
    """One step with `controls` `[2, 2]`: each car's throttle and steering, from -1 to 1.

    Contact between the cars is looked for only within a range that grows with the speed of the car `pole`.
    """
    slip = jnp.arctan(jnp.tan(FULL_LOCK * controls[:, 1]) / 2)

    def substep(carry: tuple[Cars, Array], _: None) -> tuple[tuple[Cars, Array], None]:
        cars, acceleration = carry
        acceleration = _limited_acceleration(cars, acceleration)
        return in_32_bits((_collided(_moved(cars, acceleration, slip), pole), acceleration)), None

    return jax.lax.scan(substep, (cars, FULL_THROTTLE * controls[:, 0]), length=SUBSTEPS)[0][0]


def _limited_acceleration(cars: Cars, acceleration: Array) -> Array:
    acceleration = jnp.where(cars.crashed, -cars.speed, acceleration)
    acceleration = jnp.where(cars.speed > cars.cap, jnp.minimum(acceleration, cars.cap - cars.speed), acceleration)
    return jnp.where(cars.speed < REVERSE_CAP, jnp.maximum(acceleration, REVERSE_CAP - cars.speed), acceleration)


def _moved(cars: Cars, acceleration: Array, slip: Array) -> Cars:
    """`slip` is the angle between a car's heading and its motion."""
    slip = jnp.where(cars.crashed, 0, slip)
    travel = cars.speed * SUBSTEP_SECONDS
    return cars._replace(
        position=cars.position + travel[:, None] * unit(cars.heading + slip) + cars.push,
        heading=cars.heading + travel * jnp.sin(slip) / (CAR_LENGTH / 2),
        speed=cars.speed + acceleration * SUBSTEP_SECONDS,
        crashed=cars.crashed | cars.push.any(-1),
    )


def _collided(cars: Cars, pole: Array) -> Cars:
    # Without the barrier XLA recomputes the sines and cosines for every axis of every pair.
    position, direction = jax.lax.optimization_barrier((cars.position, unit(cars.heading)))
    bodies = _Rectangle(position, direction, cars.speed, jnp.array([(CAR_LENGTH, CAR_WIDTH)] * 2))
    block = _Rectangle(*map(jnp.asarray, (BLOCK_POSITION, unit(jnp.asarray(BLOCK_HEADING)), 0.0, BLOCK_SIZE)))
    in_block, block_push = jax.vmap(_contact, (0, None))(bodies, block)

    overlap, push = _contact(take(bodies, 0), take(bodies, 1))
    pole_speed = jnp.where(pole == 0, cars.speed[0], cars.speed[1])
    near = norm(position[0] - position[1]) <= math.hypot(CAR_LENGTH, CAR_WIDTH) + pole_speed * SUBSTEP_SECONDS
    shared_push = near * jnp.stack([push, -push]) / 2
    return cars._replace(
        crashed=cars.crashed | in_block | (near & overlap),
        push=jnp.where(block_push.any(-1, keepdims=True), block_push, shared_push),
    )


def _contact(a: _Rectangle, b: _Rectangle) -> tuple[Array, Array]:
    """By separating axes: whether `a` and `b` overlap, and the move of `a` that would part them a substep later."""
    axes = jnp.stack([a.direction, left_of(a.direction), b.direction, left_of(b.direction)])
    apart, reach = dot(axes, a.centre - b.centre), a.reach(axes) + b.reach(axes)
    sweep = dot(axes, a.speed * a.direction - b.speed * b.direction) * SUBSTEP_SECONDS
    gap = jnp.abs(apart + sweep / 2) - reach - jnp.abs(sweep) / 2
    # The largest gap is the shallowest overlap, or is positive if the rectangles stay apart.
    push = (jnp.maximum(-gap, 0) * jnp.where(apart > 0, 1, -1))[:, None] * axes
    return (jnp.abs(apart) <= reach).all(), push[gap.argmax()]
