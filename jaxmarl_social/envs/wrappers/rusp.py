"""Randomised uncertain social preferences (Baker 2020, arXiv 2011.05373)."""

import math
from typing import Any, ClassVar, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import look_up, short_sum
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import static
from jaxmarl_social.core.xla.fusion import materialise
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.observation import Observation, appended, other_seats
from jaxmarl_social.envs.wrappers import Wrapper
from jaxmarl_social.envs.wrappers.random_teams import Divisions

# A row of weights that sums to less has underflowed, and its seat keeps its own reward.
LEAST_ROW = 1e-30
MAX_SEATS = 128  # The noise grows with the cube of their number.


class Relationships(NamedTuple):
    """What one episode draws."""

    weights: Array  # [seats, seats], symmetric, and 0 across teams
    levels: Array  # [observer, seats, seats], the standard deviation of each observer's noise on each weight
    noise: Array  # [observer, seats, seats]


class RUSPState(NamedTuple):
    inner: Any
    shares: Array  # [seats, seats], the part of the column's reward that the row learns from
    seen: Observation
    hidden: Observation  # for critics only


class RUSP(Wrapper):
    """Randomised uncertain social preferences (Baker 2020): the seats share their rewards in random teams.

    Each episode draws the teams, and a weight W[i,j] for every two teammates and for each seat itself. Seat i learns
    from the mean of the rewards, weighted by row i of W, or from its own reward if that row underflows. The metric
    `shared_reward` is the mean of what the seats learn from.

    The seats see W only through noise. With V[k] the view of seat k and S[k] its noise levels, seat i gains these
    columns:

        obs.vector         S[i,i,i], V[i,i,i]
        obs.others         V[i,i,j], S[i,i,j], V[i,j,j], S[i,j,j]
        critic_obs.vector  W[i,i]
        critic_obs.others  W[i,j], W[j,j], V[j,j,i], S[j,j,i]

    Attributes:
        preset: With "training", the other options apply. "selfish" overrules them: nothing is shared, each seat's
            weight on itself is 1, and there is no noise. Trained agents are evaluated with "selfish".
        min_team_size: The size of the smallest team. Every way to write the number of seats as a sum of the allowed
            sizes is equally likely.
        max_team_size: The size of the largest team, which by default is the number of seats. If it equals
            `min_team_size`, the seats that are left over form a smaller team.
        alpha: The first parameter of the Beta distribution from which the weights are drawn.
        beta: The second parameter of that Beta distribution.
        random_self_weight: Whether a seat's weight on itself is drawn too. Otherwise it is 1.
        noise: The lowest and the highest noise level. A level is the standard deviation of the noise on one seat's view
            of one weight, and is drawn uniformly between these bounds.
    """

    symmetric = True
    judged_with: ClassVar = {"preset": "selfish"}

    preset: Literal["training", "selfish"] = static("training")
    min_team_size: int = static(1, at_least=1)
    max_team_size: int | None = static(None, at_least=1)
    alpha: float = static(1.0, at_least=1e-30)
    beta: float = static(1.0, at_least=1e-30)
    random_self_weight: bool = static(True)
    noise: tuple[float, ...] = static((0.0, 1.0), at_least=0)

    def validate(self) -> None:
        if len(self.noise) != 2 or self.noise[0] > self.noise[1]:
            raise ConfigError(f"must be [lowest, highest], got {list(self.noise)}.", "noise")
        if self.max_team_size and self.min_team_size > self.max_team_size:
            raise ConfigError(f"is {self.min_team_size}, above max_team_size, {self.max_team_size}.", "min_team_size")
        if self.num_agents > MAX_SEATS:
            raise ConfigError(f"takes a game of at most {MAX_SEATS} seats, and this one has {self.num_agents}.")
        if not self._divisions.number():
            raise ConfigError(
                f"{self.num_agents} seats cannot form teams of {self.min_team_size} to {self.max_team_size}."
            )
        others = self.env.observation_space.others
        if self.num_agents < 2 or (others and others.shape[0] != self.num_agents - 1):
            raise ConfigError(
                "rusp needs at least 2 seats, and must wrap all of the game's seats. List it before scripted_seat."
            )

    @property
    def ineffective_options(self) -> dict[str, str]:
        overruled = ("min_team_size", "max_team_size", "alpha", "beta", "random_self_weight", "noise")
        return dict.fromkeys(overruled, "the preset is selfish") if self.preset == "selfish" else {}

    @property
    def _divisions(self) -> Divisions:
        return Divisions(self.num_agents, self.min_team_size, self.max_team_size or self.num_agents)

    def draw_relationships(self, key: Array) -> Relationships:
        seats = self.num_agents
        if self.preset == "selfish":
            return Relationships(jnp.eye(seats), *jnp.zeros((2, seats, seats, seats)))
        team_key, weight_key, level_key, noise_key = random.split(key, 4)
        weights = _beta(weight_key, self.alpha, self.beta, (seats, seats))
        team = self._divisions.draw(team_key)
        weights = jnp.where(team[:, None] == team, jnp.where(np.tri(seats, dtype=bool), weights, weights.T), 0)
        if not self.random_self_weight:
            weights = jnp.where(np.eye(seats, dtype=bool), 1.0, weights)
        lowest, highest = self.noise
        levels = lowest + (highest - lowest) * random.uniform(level_key, (seats,) * 3)
        noise = random.normal(noise_key, (levels.size,)).reshape(levels.shape)  # Flat, a CPU draws it far faster.
        return materialise(Relationships(weights, levels, levels * noise))

    def inner_state(self, state: RUSPState) -> Any:
        return state.inner

    @default_numerics
    def reset(self, key: Array) -> tuple[RUSPState, TimeStep]:
        key, relationship_key = random.split(key)
        inner, timestep = self.env.reset(key)
        return self._show(_initial_state(inner, self.draw_relationships(relationship_key)), timestep, paid=False)

    @default_numerics
    def step(self, key: Array, state: RUSPState, actions: Array) -> tuple[RUSPState, TimeStep]:
        inner, timestep = self.env.step(key, state.inner, actions)
        return self._show(state._replace(inner=inner), timestep, paid=True)

    def _show(self, state: RUSPState, timestep: TimeStep, paid: bool) -> tuple[RUSPState, TimeStep]:
        reward = materialise(short_sum(state.shares * timestep.reward))
        return state, timestep._replace(
            obs=appended(timestep.obs, state.seen),
            critic_obs=appended(timestep.critic_obs, state.hidden),
            reward=reward,
            metrics=timestep.metrics | {"shared_reward": rate(reward.mean(), paid)},
        )


def _beta(key: Array, alpha: float, beta: float, shape: tuple[int, ...]) -> Array:
    if alpha == beta == 1:
        return random.uniform(key, shape)
    first_key, second_key = random.split(key)
    return jax.nn.sigmoid(_log_gamma(first_key, alpha, shape) - _log_gamma(second_key, beta, shape))


def _log_gamma(key: Array, alpha: float, shape: tuple[int, ...]) -> Array:
    """The logarithm of a Gamma(`alpha`) variable, by the method of Marsaglia and Tsang 2000.

    `jax.random.gamma` loops until a try is accepted. Here they are made at once, and all fail less than once in 10^7.
    """
    normal_key, accept_key, boost_key = random.split(key, 3)
    d, tries = alpha + (alpha < 1) - 1 / 3, (6, *shape)
    x = random.normal(normal_key, tries)
    y = x / math.sqrt(9 * d)  # The try is d * (1 + y)^3.
    log_accept = x**2 / 2 + d * (3 * (jnp.log1p(jnp.where(y > -1, y, 0)) - y) - 3 * y**2 - y**3)
    accepted = (y > -1) & (jnp.log1p(-random.uniform(accept_key, tries)) < log_accept)
    chosen = jnp.zeros(shape)
    for good, candidate in zip(accepted, y, strict=True):
        chosen = jnp.where(good, candidate, chosen)
    boost = jnp.log1p(-random.uniform(boost_key, shape)) / alpha if alpha < 1 else 0
    return math.log(d) + 3 * jnp.log1p(chosen) + boost


def _initial_state(inner: Any, drawn: Relationships) -> RUSPState:
    weights, seats = drawn.weights, len(drawn.weights)
    totals = materialise(short_sum(weights))[:, None]
    shares = jnp.where(totals > LEAST_ROW, weights / jnp.maximum(totals, LEAST_ROW), jnp.eye(seats))
    numbers = materialise(jnp.concatenate([weights[None], weights + drawn.noise, drawn.levels]).ravel())
    # The columns in RUSP's docstring, as places among those numbers.
    (w,), v, s = np.split(np.arange(len(numbers), dtype=np.int32).reshape(-1, seats, seats), [1, 1 + seats])
    k, i, j = np.arange(seats), np.arange(seats)[:, None], other_seats(seats)

    def read(*places: np.ndarray) -> Array:
        return look_up(numbers, np.stack(places, -1))

    seen = Observation(read(s[k, k, k], v[k, k, k]), others=read(v[i, i, j], s[i, i, j], v[i, j, j], s[i, j, j]))
    hidden = Observation(read(w[k, k]), others=read(w[i, j], w[j, j], v[j, j, i], s[j, j, i]))
    return RUSPState(inner, materialise(shares), seen, hidden)
