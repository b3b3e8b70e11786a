"""Pursuers against faster evaders. The rules are ours, after the predator-prey game of Lowe et al. 2017."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.canvas import Canvas
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.particles.physics import THRUST, Bodies, Particles, distances

RADIUS = 0.05


class TagState(NamedTuple):
    bodies: Bodies
    t: Array


class Tag(Particles):
    """A team of pursuers chases a team of faster evaders.

    Each pursuer earns, and each evader loses, the mean over the evaders of the following sum. Its last term ensures
    that fleeing for ever does not pay.

        [a pursuer is within reach] - distance_weight * min(distance to the nearest, 2) + distance outside the arena

    Each row of `obs.entities` holds an opponent's relative position, its velocity and a 1. Rows of zeros pad the view
    of the larger team. The metrics `tagged` and `outside` are the shares of evaders that are within reach of a pursuer
    and outside the arena.

    Attributes:
        num_agents: The number of pursuers and evaders together.
        evaders: The number of evaders, who take the last seats.
        pursuer_thrust: The pursuers' thrust, as a share of the evaders'.
        reach: An evader is tagged while a pursuer is closer than this.
        distance_weight: The weight of the distance from an evader to the nearest pursuer in the reward.
    """

    symmetric_teams = True

    num_agents: int = static(5, at_least=2, at_most=256)
    evaders: int = static(2, at_least=1)
    pursuer_thrust: float = leaf(0.75, above=0)
    reach: float = leaf(0.15, above=0)
    distance_weight: float = leaf(0.1, at_least=0)

    def validate(self) -> None:
        super().validate()
        if self.evaders >= self.num_agents:
            raise ConfigError(f"{self.evaders} evaders in {self.num_agents} seats leave no pursuer.", "evaders")

    @property
    def teams(self) -> tuple[tuple[int, ...], ...]:
        seats = tuple(range(self.num_agents))
        return seats[: -self.evaders], seats[-self.evaders :]

    @default_numerics
    def reset(self, key: Array) -> tuple[TagState, TimeStep]:
        state = TagState(self.scatter(key), jnp.int32(0))
        return state, self._show(state)

    @default_numerics
    def step(self, key: Array, state: TagState, actions: Array) -> tuple[TagState, TimeStep]:
        thrust = THRUST * jnp.where(self._pursues, self.pursuer_thrust, 1.0)[:, None]
        state = TagState(self.move(key, state.bodies, jnp.asarray(actions), RADIUS, thrust), state.t + 1)
        return state, self._show(state)

    def draw(self, state: TagState, canvas: Canvas) -> None:
        self.draw_arena(canvas)
        self.draw_bodies(state.bodies, RADIUS, canvas)

    @property
    def _pursues(self) -> np.ndarray:
        return np.arange(self.num_agents) < self.num_agents - self.evaders

    def _show(self, state: TagState) -> TimeStep:
        pursuers, evaders = jnp.split(state.bodies.position, [self.num_agents - self.evaders])
        nearest, paid = distances(evaders, pursuers).min(1), state.t > 0
        tagged, outside = paid & (nearest < self.reach), jnp.maximum(jnp.abs(evaders).max(1) - self.arena_size, 0)
        score = paid * (tagged - self.distance_weight * jnp.minimum(nearest, 2.0) + outside).mean()
        return self.timestep(
            Observation(
                self.body_features(state.bodies), entities=self._opponents(state), links=self.links(state.bodies)
            ),
            state.t,
            jnp.where(self._pursues, score, -score),
            metrics={"tagged": rate(tagged.mean(), paid), "outside": rate((outside > 0).mean(), paid)},
        )

    def _opponents(self, state: TagState) -> Array:
        teams, (position, velocity, _) = self.teams, state.bodies
        padded = [team + (-1,) * (max(map(len, teams)) - len(team)) for team in teams]
        rows = np.where(self._pursues[:, None], padded[1], padded[0])
        seen = jnp.concatenate([position[rows] - position[:, None], velocity[rows], jnp.ones((*rows.shape, 1))], -1)
        return seen * (rows >= 0)[..., None]
