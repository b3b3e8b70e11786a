"""Repeated games in which each seat picks one number, and whose payoffs are smooth in all of them."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.observation import Observation, about_others, columns
from jaxmarl_social.envs.spaces import Box
from jaxmarl_social.envs.strategies import Strategy, constant


class ContinuousGame(Env):
    """The state is the number of steps taken. The metric `total` is the sum of the seats' numbers."""

    @property
    def action_space(self) -> Box:
        raise NotImplementedError

    @property
    def fixed_length(self) -> bool:
        return True

    def payoffs(self, numbers: Array) -> Array:
        """`[seats]` to `[seats]`. Exact learners differentiate this."""
        raise NotImplementedError

    def observe(self, numbers: Array, started: Array) -> Array:
        """`[seats, features]`, after these numbers were played."""
        raise NotImplementedError

    def reset(self, key: Array) -> tuple[Array, TimeStep]:
        return self._show(jnp.int32(0), jnp.zeros(self.num_agents), 0.0)

    @default_numerics
    def step(self, key: Array, state: Array, actions: Array) -> tuple[Array, TimeStep]:
        numbers = jnp.clip(actions[:, 0], self.action_space.low, self.action_space.high)
        return self._show(state + 1, numbers, self.payoffs(numbers))

    def describe(self, state: Array) -> dict[str, Any]:
        """The step, and what is paid if all seats pick the same number. The last numbers are not in the state."""
        numbers = jnp.linspace(self.action_space.low, self.action_space.high, 9).tolist()
        return {"step": state} | {f"pay if all pick {x:g}": self.payoffs(jnp.full(self.num_agents, x)) for x in numbers}

    def _show(self, t: Array, numbers: Array, reward: Any) -> tuple[Array, TimeStep]:
        obs = Observation(vector=self.observe(numbers, t > 0))
        return t, self.timestep(obs, t, reward, metrics={"total": rate(numbers.sum(), t > 0)})


class Tandem(ContinuousGame):
    """The tandem game (Letcher et al. 2019). A seat that picks x earns `2x - s^2`, where s is the sum of both picks.

    A pick is a number from -8 to 8, and the observation is a constant. Every pair with s = 1 is an equilibrium, while
    the seats earn most together at s = 1/2.
    """

    symmetric = True

    num_agents: int = static(2, at_least=2, at_most=2)
    horizon: int = static(1, at_least=1, at_most=10_000_000)

    @property
    def action_space(self) -> Box:
        return Box(parts=1, low=-8.0, high=8.0)

    def payoffs(self, numbers: Array) -> Array:
        return 2 * numbers - numbers.sum() ** 2

    def observe(self, numbers: Array, started: Array) -> Array:
        return jnp.ones((2, 1))

    @property
    def strategies(self) -> dict[str, Strategy]:
        return super().strategies | {"always_cooperate": constant(0.25), "always_defect": constant(0.5)}


class Cournot(ContinuousGame):
    """Firms choose quantities, and sell them at the price `intercept - slope * total`, which may be negative.

    A firm sees its last quantity and the other firms' as shares of `capacity`, and then the last price as a share of
    `intercept`. All of these are 0 at the start. The metric `total` is the sum of the quantities.

    Attributes:
        num_agents: The number of firms.
        intercept: The price when nothing is made.
        slope: How far the price falls with each unit that is made.
        cost: The cost of making one unit. It must be below `intercept`.
        capacity: The largest quantity that a firm can make in one step.
    """

    symmetric = True

    num_agents: int = static(2, at_least=2, at_most=1000)
    horizon: int = static(16, at_least=1, at_most=10_000_000)
    intercept: float = leaf(100.0, above=0)
    slope: float = leaf(1.0, above=0)
    cost: float = leaf(10.0, at_least=0)
    capacity: float = static(100.0, above=0)

    def validate(self) -> None:
        if isinstance(margin := self.intercept - self.cost, float) and margin <= 0:
            raise ConfigError(f"must be below intercept, {self.intercept}, or nothing sells at a profit.", "cost")

    @property
    def action_space(self) -> Box:
        return Box(parts=1, low=0.0, high=self.capacity)

    def price(self, quantities: Array) -> Array:
        return self.intercept - self.slope * quantities.sum()

    def payoffs(self, numbers: Array) -> Array:
        return numbers * (self.price(numbers) - self.cost)

    def observe(self, numbers: Array, started: Array) -> Array:
        shares, price = numbers / self.capacity, started * self.price(numbers) / self.intercept
        return columns(shares, about_others(shares), jnp.full_like(shares, price))

    @property
    def strategies(self) -> dict[str, Strategy]:
        firms, break_even = self.num_agents, (self.intercept - self.cost) / self.slope
        collusive, nash = break_even / (2 * firms), break_even / (firms + 1)

        def rivals(obs: Observation) -> Array:
            return obs.vector[1:firms] * self.capacity

        def ever_undercut(obs: Observation, undercut: Array) -> Array:
            return jnp.maximum(undercut, rivals(obs).max() > (collusive + nash) / 2)

        return super().strategies | {
            "always_cooperate": constant(collusive),
            "always_defect": constant(nash),
            "stackelberg_leader": constant(break_even / 2),
            "best_response": Strategy(lambda obs, _: jnp.maximum(break_even - rivals(obs).sum(keepdims=True), 0) / 2),
            "grim": Strategy(lambda _, undercut: jnp.where(undercut > 0, nash, collusive), ever_undercut, 1),
        }
