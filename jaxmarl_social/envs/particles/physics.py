"""What the particle games share: motion, contacts, identities and links."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.core.xla.fusion import materialise
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.canvas import Canvas, seat_colour
from jaxmarl_social.envs.spaces import Discrete

TIME_STEP, DAMPING, THRUST = 0.1, 0.75, 5.0
STIFFNESS, CONTACT_MARGIN = 100.0, 1e-3
# Stay, left, right, down, up.
DIRECTIONS = np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)], np.float32)


class Bodies(NamedTuple):
    position: Array  # [seats, 2]
    velocity: Array
    intact: Any  # bool [seats, seats], the links that have not dropped out; None without dropout


class Particles(Env):
    """Discs of mass 1 that push each other apart, on a plane with no walls.

    The actions are stay, left, right, down and up. A step lasts 0.1, keeps 75% of the velocity, and applies a thrust of
    5. `obs.vector` holds the one-hot identity, the velocity and the position, and `obs.links` joins teammates.

    Attributes:
        arena_size: The discs start within this distance of the origin, in each coordinate.
        identity_size: The length of a seat's one-hot identity. It is 0, or at least the number of seats in the largest
            game that the trained weights will play.
        link_range: Teammates that are further apart than this are not linked. The paper uses 1, and None sets no limit.
        link_dropout: The probability that one direction of a link fails, which cuts both directions. It applies on top
            of `link_range`. The paper uses 0.15.
        link_redraw: The probability, in each step, that the failed links are drawn anew.
    """

    num_agents: int = static(3, at_least=1, at_most=256)
    horizon: int = static(50, at_least=1, at_most=10_000_000)
    arena_size: float = leaf(1.0, above=0)
    identity_size: int = static(0, at_least=0, at_most=1000)
    link_range: float | None = leaf(None, at_least=0)
    link_dropout: float | None = leaf(None, at_least=0, at_most=1)
    link_redraw: float = leaf(0.1, at_least=0, at_most=1)

    def validate(self) -> None:
        if 0 < self.identity_size < self.num_agents:
            raise ConfigError(
                f"{self.identity_size} identities are too few for {self.num_agents} seats. Trained weights keep their "
                "identity_size, so train with an identity for each seat of the largest game, or with 0.",
                "identity_size",
            )

    @property
    def ineffective_options(self) -> dict[str, str]:
        return {"link_redraw": "no link fails without link_dropout"} if self.link_dropout is None else {}

    @property
    def action_space(self) -> Discrete:
        return Discrete(choices=len(DIRECTIONS))

    def scatter(self, key: Array) -> Bodies:
        """At rest, anywhere in the arena."""
        position_key, link_key = random.split(key)
        position = self.arena_size * signed_uniform(position_key, (self.num_agents, 2))
        return Bodies(position, jnp.zeros_like(position), self._random_links(link_key))

    def move(self, key: Array, bodies: Bodies, actions: Array, radius: float, thrust: Array | float = THRUST) -> Bodies:
        """An unknown action is a stay."""
        position, velocity, actions = materialise((bodies.position, bodies.velocity, actions))
        push = sum(jnp.where(actions[:, None] == action, way, 0) for action, way in enumerate(DIRECTIONS))
        velocity = materialise(DAMPING * velocity + TIME_STEP * (thrust * push + _contacts(position, radius)))
        intact = bodies.intact
        if intact is not None:
            redraw_key, link_key = random.split(key)
            intact = jnp.where(random.uniform(redraw_key) < self.link_redraw, self._random_links(link_key), intact)
        return Bodies(materialise(position + TIME_STEP * velocity), velocity, intact)

    def body_features(self, bodies: Bodies) -> Array:
        identities = jnp.eye(self.num_agents, self.identity_size)
        return jnp.concatenate([identities, bodies.velocity, bodies.position], -1)

    def links(self, bodies: Bodies) -> Array:
        """bool `[seats, seats]`. A seat always hears itself."""
        members = np.array([[seat in team for team in self.teams] for seat in range(self.num_agents)])
        linked = jnp.asarray(members @ members.T)
        if self.link_range is not None:
            linked &= distances(bodies.position, bodies.position) <= self.link_range
        return linked if bodies.intact is None else linked & (bodies.intact | np.eye(self.num_agents, dtype=bool))

    def draw_arena(self, canvas: Canvas) -> None:
        reach = 1.25 * self.arena_size
        canvas.frame(-reach, reach, -reach, reach)
        canvas.box((0, 0), (2 * self.arena_size,) * 2, "#f4f4f4")

    def draw_bodies(self, bodies: Bodies, radius: float, canvas: Canvas) -> None:
        canvas.seats(bodies.position)
        for index, team in enumerate(self.teams):
            for seat in team:
                canvas.disc(bodies.position[seat], radius, seat_colour(index))

    def _random_links(self, key: Array) -> Any:
        if self.link_dropout is None:
            return None
        failed = materialise(random.uniform(key, (self.num_agents,) * 2) < self.link_dropout)
        return ~(failed | failed.T)


def signed_uniform(key: Array, shape: tuple[int, ...]) -> Array:
    """float32 in [-1, 1)."""
    return materialise(2 * random.uniform(key, shape) - 1)


def distances(points: Array, others: Array) -> Array:
    """`[points, others]`."""
    return jnp.sqrt(sum((points[:, None, axis] - others[:, axis]) ** 2 for axis in range(2)))


def _contacts(position: Array, radius: float) -> Array:
    """Discs on the same point have no direction to part in, and so feel no force."""
    gaps = materialise(distances(position, position))
    overlap = CONTACT_MARGIN * jax.nn.softplus((2 * radius - gaps) / CONTACT_MARGIN)
    strength = materialise(jnp.where(gaps > 0, STIFFNESS * overlap / jnp.maximum(gaps, 1e-20), 0))
    return sum(
        (strength[:, other, None] * (position - position[other]) for other in range(len(position))), jnp.zeros(())
    )
