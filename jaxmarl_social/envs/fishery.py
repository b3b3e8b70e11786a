"""A common fishery with logistic growth: the model of Gordon 1954 and Schaefer 1957, with the constants of pax."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.observation import Observation, about_others, columns
from jaxmarl_social.envs.spaces import Box
from jaxmarl_social.envs.strategies import Strategy, constant


class FisheryState(NamedTuple):
    stock: Array  # as a share of what the sea can hold
    t: Array


class Fishery(Env):
    """The seats fish from one stock, which regrows fastest when the sea is half full.

    Each seat picks an effort, and E is the sum of the efforts. In a step, the stock s grows by `growth s (1 - s)`, and
    loses the catch `catchability E s`, or all that there is. The catch is shared in proportion to effort.

    A seat sees its last effort and the other seats' as shares of `most_effort`, the stock, and its seat as a one-hot
    vector. The metric `total` is E, and `stock` is the mean stock.

    Attributes:
        growth: The rate at which a small stock grows in one step.
        catchability: The share of the stock that one unit of effort catches.
        price: The price of a catch as large as the full sea's stock.
        cost: The cost of one unit of effort.
        first_stock: The stock at the start, as a share of what the sea can hold.
        most_effort: The largest effort that a seat can make in one step.
    """

    symmetric = True

    num_agents: int = static(2, at_least=1, at_most=1000)
    horizon: int = static(300, at_least=1, at_most=10_000_000)
    growth: float = leaf(0.15, above=0, at_most=1)
    catchability: float = leaf(0.009, above=0)
    price: float = leaf(200.0, above=0)
    cost: float = leaf(0.9, at_least=0)
    first_stock: float = leaf(0.5, above=0, at_most=1)
    most_effort: float = static(10.0, above=0)

    @property
    def action_space(self) -> Box:
        return Box(parts=1, low=0.0, high=self.most_effort)

    @property
    def fixed_length(self) -> bool:
        return True

    def reset(self, key: Array) -> tuple[FisheryState, TimeStep]:
        return self._show(FisheryState(jnp.float32(self.first_stock), jnp.int32(0)), jnp.zeros(self.num_agents), 0.0)

    @default_numerics
    def step(self, key: Array, state: FisheryState, actions: Array) -> tuple[FisheryState, TimeStep]:
        efforts, stock = jnp.clip(actions[:, 0], 0, self.most_effort), state.stock
        total, grown = efforts.sum(), stock + self.growth * stock * (1 - stock)
        catch = jnp.minimum(self.catchability * total * stock, grown)
        profit = efforts * (self.price * catch / jnp.where(total > 0, total, 1) - self.cost)
        return self._show(FisheryState(grown - catch, state.t + 1), efforts, profit)

    def describe(self, state: FisheryState) -> dict[str, Any]:
        earnings = self.price * self.catchability * state.stock - self.cost
        return {"step": state.t, "stock": state.stock, "profit per effort": [earnings] * self.num_agents}

    def _show(self, state: FisheryState, efforts: Array, reward: Any) -> tuple[FisheryState, TimeStep]:
        shares, started = efforts / self.most_effort, state.t > 0
        seen = columns(shares, about_others(shares), jnp.full_like(shares, state.stock), jnp.eye(self.num_agents))
        metrics = {"total": rate(efforts.sum(), started), "stock": rate(started * state.stock, started)}
        return state, self.timestep(Observation(vector=seen), state.t, reward, metrics=metrics)

    @property
    def strategies(self) -> dict[str, Strategy]:
        """Constant efforts, by the steady state that they reach if all seats make them."""
        seats, break_even_stock = self.num_agents, self.cost / (self.price * self.catchability)
        open_access = self.growth / self.catchability * jnp.maximum(1 - break_even_stock, 0)
        return super().strategies | {
            "always_cooperate": constant(open_access / (2 * seats)),
            "always_defect": constant(open_access / (seats + 1)),
            "open_access": constant(open_access / seats),
        }
