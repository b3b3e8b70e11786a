"""One team must put a disc on each of its goals, and every seat earns minus the mean distance that is left."""

from typing import ClassVar, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import short_sum
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import leaf
from jaxmarl_social.core.xla.fusion import materialise
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.canvas import INK, Canvas
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.particles.assignment import assigned_costs
from jaxmarl_social.envs.particles.physics import Bodies, Particles, distances, signed_uniform

CIRCLE_RADIUS = 0.5
LINE_LENGTH, LINE_TURNS = 1.25, 72  # in arena sizes; the directions that are tried, one after the other


class GoalState(NamedTuple):
    bodies: Bodies
    landmarks: Array  # [landmarks, 2]
    t: Array


class GoalGame(Particles):
    """One team must put a disc on each of its goals. Every seat earns minus the mean distance that is left.

    In each step, the seats are assigned to the goals so that the sum of their distances is least. `obs.entities` holds
    each landmark's position relative to the seat. A seat knows of its teammates only through messages.

    The metric `success` is the share of episodes that end in success, and `final_distance` is the mean distance at the
    end of an episode.

    Attributes:
        threshold: The episode ends in success once every seat is closer than this to its goal.
    """

    symmetric = True
    radius: ClassVar[float] = 0.05

    threshold: float = leaf(0.05, above=0)

    @property
    def teams(self) -> tuple[tuple[int, ...], ...]:
        return (tuple(range(self.num_agents)),)

    def place_landmarks(self, key: Array) -> Array:
        raise NotImplementedError

    def goals(self, state: GoalState) -> Array:
        """`[seats, 2]`."""
        raise NotImplementedError

    def cost(self, gaps: Array) -> Array:
        """From each seat's distance to its goal."""
        return short_sum(jnp.minimum(gaps, 2.0)) / self.num_agents

    @default_numerics
    def reset(self, key: Array) -> tuple[GoalState, TimeStep]:
        body_key, landmark_key = random.split(key)
        return self.start(self.scatter(body_key), self.place_landmarks(landmark_key))

    def start(self, bodies: Bodies, landmarks: Array) -> tuple[GoalState, TimeStep]:
        """Like `reset`, from these places."""
        state = GoalState(bodies, landmarks, jnp.int32(0))
        return state, self._show(state, jnp.zeros(self.num_agents), success=jnp.array(False))

    @default_numerics
    def step(self, key: Array, state: GoalState, actions: Array) -> tuple[GoalState, TimeStep]:
        state = GoalState(self.move(key, state.bodies, jnp.asarray(actions), self.radius), state.landmarks, state.t + 1)
        gaps = self.gaps(state)
        return state, self._show(state, gaps, success=short_sum((gaps >= self.threshold).astype(jnp.int32)) == 0)

    def gaps(self, state: GoalState) -> Array:
        """Each seat's distance to the goal that it is assigned."""
        return assigned_costs(distances(state.bodies.position, self.goals(state)))

    @default_numerics
    def draw(self, state: GoalState, canvas: Canvas) -> None:
        """Landmarks are dots, and goals are rings as wide as the threshold."""
        self.draw_arena(canvas)
        for goal in np.asarray(self.goals(state)):
            canvas.disc(goal, self.threshold, "#2ca02c", hollow=True)
        self.draw_bodies(state.bodies, self.radius, canvas)
        for landmark in state.landmarks:
            canvas.disc(landmark, 0.02, INK)

    def _show(self, state: GoalState, gaps: Array, success: Array) -> TimeStep:
        entities = state.landmarks - state.bodies.position[:, None]
        obs = Observation(self.body_features(state.bodies), entities=entities, links=self.links(state.bodies))
        timestep = self.timestep(obs, state.t, -self.cost(gaps), terminated=success)
        done = timestep.done
        metrics = {"success": rate(success, done), "final_distance": rate(done * short_sum(gaps) / len(gaps), done)}
        return timestep._replace(metrics=metrics)


class Spread(GoalGame):
    """A team of discs must cover as many landmarks as it has seats (Agarwal, Kumar and Sycara 2019).

    Every seat earns minus the mean distance from the discs to their landmarks, but no less than -15.
    """

    threshold: float = leaf(0.1, above=0)

    def place_landmarks(self, key: Array) -> Array:
        return self.arena_size * signed_uniform(key, (self.num_agents, 2))

    def goals(self, state: GoalState) -> Array:
        return state.landmarks

    def cost(self, gaps: Array) -> Array:
        return jnp.minimum(short_sum(gaps) / self.num_agents, 15.0)


class Formation(GoalGame):
    """A team of discs must form a regular polygon of radius 0.5 round a landmark (Agarwal, Kumar and Sycara 2019).

    The polygon is turned towards the disc with the least polar angle. Every seat earns minus the mean distance from the
    discs to their corners, where each distance counts up to 2.
    """

    def place_landmarks(self, key: Array) -> Array:
        return self.arena_size / 2 * signed_uniform(key, (1, 2))

    def goals(self, state: GoalState) -> Array:
        x, y = (state.bodies.position - state.landmarks).T
        turn = (jnp.arctan2(y, x) % (2 * np.pi)).min()
        return state.landmarks + CIRCLE_RADIUS * _directions(turn, self.num_agents)


class Line(GoalGame):
    """A team of discs must stand evenly spaced from one landmark to another (Agarwal, Kumar and Sycara 2019).

    Every seat earns minus the mean distance from the discs to their places, where each distance counts up to 2.
    """

    radius = 0.03

    def validate(self) -> None:
        super().validate()
        if self.num_agents < 2:
            raise ConfigError("a line has two ends, so it takes at least 2 seats.", "num_agents")

    def place_landmarks(self, key: Array) -> Array:
        uniform = signed_uniform(key, (3,))
        start = uniform[:2] / 4
        ends = start + LINE_LENGTH * _directions(np.pi * uniform[2], LINE_TURNS)
        inside = (jnp.abs(ends[:, 0]) < 1) & (jnp.abs(ends[:, 1]) < 1)
        return self.arena_size * jnp.stack([start, ends[inside.argmax()]])

    def goals(self, state: GoalState) -> Array:
        start, end = state.landmarks
        return start + np.linspace(0, 1, self.num_agents, dtype=np.float32)[:, None] * (end - start)


def _directions(first: Array, count: int) -> Array:
    """`[count, 2]`: unit vectors evenly round the circle, anticlockwise from the angle `first`."""
    cos, sin = (f(2 * np.pi * np.arange(count) / count).astype(np.float32) for f in (np.cos, np.sin))
    x, y = materialise((jnp.cos(first), jnp.sin(first)))
    return x * np.stack([cos, sin], -1) + y * np.stack([-sin, cos], -1)
