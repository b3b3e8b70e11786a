"""Repeated price competition with logit demand (Calvano, Calzolari, Denicolò and Pastorello 2020)."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import look_up
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import Parsed, derived, leaf, static
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.logit_market import Benchmarks, benchmarks, demand
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.observation import Observation, other_seats
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.strategies import Strategy

MOST_OBSERVED_ENTRIES = 1_000_000  # of all seats in one step
LEAST_GAP = 1e-4  # between the two benchmark profits, as a share of the higher. Below it, float32 cannot tell a gain.


class PricingState(NamedTuple):
    history: Array  # [periods, seats], the last actions with the latest first; one period even without memory
    t: Array


class Pricing(Env):
    """Firms set prices at the same time, and sell to customers who choose by the logit rule (Calvano et al. 2020).

    At the prices p, firm i earns `(p_i - cost_i) q_i`, where it sells

        q_i = exp((quality_i - p_i) / mu) / (sum_j exp((quality_j - p_j) / mu) + exp(outside_quality / mu))

    An action picks one of `num_prices` equally spaced prices, from the lowest to the highest. Each firm's prices span
    its own Nash and monopoly prices. `grid` holds them as `[seats, num_prices]`, and `benchmarks` has the Nash and the
    monopoly prices and profits.

    A seat's `obs.vector` holds one-hot vectors of its own last action and then of those of seats i - 1, i - 2 and so
    on, followed by the same for each earlier period that it remembers. An episode starts from a random history.

    The metric `price` is the firms' mean price. `profit_gain` is their mean profit on a scale from 0 at the Nash prices
    to 1 at the monopoly prices.

    Attributes:
        num_agents: The number of firms.
        horizon: The number of periods in an episode. Nobody sees a clock, so its end is a truncation.
        memory: How many periods of prices the firms see. With 0, the observation is a constant.
        num_prices: The number of prices from which a firm chooses.
        grid_margin: How far the prices reach below the Nash price and above the monopoly price, as a share of the gap
            between those two.
        cost: The cost of one unit. A list gives one for each firm, and the game is then not `symmetric`.
        quality: What customers are willing to pay on average. Like `cost`, it may be a list.
        outside_quality: The worth of buying from no firm.
        mu: How much customers' tastes differ. As it falls to 0, the goods become perfect substitutes.
    """

    binary_observations = True
    view_options = ("grid_margin",)

    num_agents: int = static(2, at_least=2, at_most=100)
    horizon: int = static(64, at_least=1, below=2**31)
    memory: int = static(1, at_least=0, at_most=100)
    num_prices: int = static(15, at_least=2, at_most=1000)
    grid_margin: float = leaf(0.1, at_least=0)
    cost: Parsed[float | tuple[float, ...]] = leaf(1.0, at_least=0)
    quality: Parsed[float | tuple[float, ...]] = leaf(2.0)
    outside_quality: float = leaf(0.0)
    mu: float = leaf(0.25, above=0)
    benchmarks: Benchmarks = derived(static=False)
    grid: Any = derived(static=False)

    def derive(self) -> dict[str, Any]:
        lists = {name: x for name in ("cost", "quality") if isinstance(x := getattr(self, name), tuple)}
        for name, values in lists.items():
            if len(values) != self.num_agents:
                problem = f"must be one number, or a list with one for each of the {self.num_agents} firms"
                raise ConfigError(f"{problem}; got {len(values)}.", name)
        found = benchmarks(self.num_agents, self.cost, self.quality, self.outside_quality, self.mu)
        shares = np.linspace(0, 1, self.num_prices, dtype=np.float32) * (1 + 2 * self.grid_margin) - self.grid_margin
        grid = found.nash_prices[:, None] + (found.monopoly_prices - found.nash_prices)[:, None] * shares[None]
        return {"benchmarks": found, "grid": grid, "symmetric": not lists}

    def validate(self) -> None:
        if (entries := self.num_agents * sum(self.one_hot_sizes)) > MOST_OBSERVED_ENTRIES:
            problem = f"the firms would observe {entries:,} numbers, and the limit is {MOST_OBSERVED_ENTRIES:,}"
            raise ConfigError(f"{problem}. Lower memory, num_prices or num_agents.", "memory")
        if not isinstance(self.grid, np.ndarray):  # Traced options have no values to check.
            return
        nash, monopoly = self.benchmarks.nash_profits.sum(), self.benchmarks.monopoly_profits.sum()
        if not monopoly - nash > LEAST_GAP * monopoly:
            raise ConfigError(
                f"the firms hardly compete: together they earn {nash:.4g} at the Nash prices and {monopoly:.4g} at the "
                "monopoly prices. Each quality must exceed cost + outside_quality, or fall short by only a few mu.",
                "quality",
            )
        if (lowest := self.grid.min()) <= 0:
            raise ConfigError(f"makes the lowest price {lowest:.3g}, and prices must be positive.", "grid_margin")

    @property
    def action_space(self) -> Discrete:
        return Discrete(choices=self.num_prices)

    @property
    def fixed_length(self) -> bool:
        return True

    @property
    def one_hot_sizes(self) -> tuple[int, ...]:
        return (self.num_prices,) * (self.memory * self.num_agents) or (1,)

    def prices(self, actions: Array) -> Array:
        """The prices `[seats]` that the actions `[seats]` stand for."""
        return look_up(self.grid, np.arange(self.num_agents), actions)

    def profits(self, actions: Array) -> Array:
        """What each firm earns in one period, `[seats]`."""
        prices = self.prices(actions)
        sales = demand(prices, jnp.asarray(self.quality, jnp.float32), self.outside_quality, self.mu)
        return (prices - jnp.asarray(self.cost, jnp.float32)) * sales

    def profit_gain(self, profits: Array) -> Array:
        """The mean of `profits` `[seats]`, on a scale from 0 at the Nash prices to 1 at the monopoly prices."""
        nash, monopoly = self.benchmarks.nash_profits.mean(), self.benchmarks.monopoly_profits.mean()
        return (profits.mean() - nash) / (monopoly - nash)

    def best_response(self, actions: Array, seat: Array | int) -> Array:
        """The action that earns `seat` the most in one period, if the other firms play their `actions`."""

        def profit(action: Array) -> Array:
            return self.profits(jnp.where(np.arange(self.num_agents) == seat, action, actions))[seat]

        return jax.vmap(profit)(jnp.arange(self.num_prices, dtype=jnp.int32)).argmax().astype(jnp.int32)

    @default_numerics
    def reset(self, key: Array) -> tuple[PricingState, TimeStep]:
        history = random.below(random.bits(key, (max(self.memory, 1), self.num_agents)), self.num_prices)
        state = PricingState(history, jnp.int32(0))
        return state, self._show(state, jnp.zeros(self.num_agents))

    @default_numerics
    def step(self, key: Array, state: PricingState, actions: Array) -> tuple[PricingState, TimeStep]:
        """An action out of range is played as the nearest one."""
        actions = jnp.clip(actions, 0, self.num_prices - 1).astype(jnp.int32)
        state = PricingState(jnp.concatenate([actions[None], state.history[:-1]]), state.t + 1)
        return state, self._show(state, self.profits(actions))

    def describe(self, state: PricingState) -> dict[str, Any]:
        actions = jnp.asarray(state.history[0])
        return {
            "step": state.t,
            "price": self.prices(actions),
            "profit": self.profits(actions),
            "Nash price": self.benchmarks.nash_prices,
            "monopoly price": self.benchmarks.monopoly_prices,
        }

    @property
    def seen_order(self) -> np.ndarray:
        """`[seats, seats]`: the firms in the order in which each seat sees them, beginning with itself."""
        return np.column_stack([np.arange(self.num_agents), other_seats(self.num_agents)])

    def observe(self, history: Array) -> Observation:
        if not self.memory:
            return Observation(vector=jnp.ones((self.num_agents, 1), jnp.float32))
        seen = history[:, self.seen_order].swapaxes(0, 1)
        return Observation(vector=jax.nn.one_hot(seen, self.num_prices, dtype=jnp.float32).reshape(self.num_agents, -1))

    def _show(self, state: PricingState, profits: Array) -> TimeStep:
        played = state.t > 0
        figures = {"price": self.prices(state.history[0]).mean(), "profit_gain": self.profit_gain(profits)}
        metrics = {name: rate(jnp.where(played, value, 0), played) for name, value in figures.items()}
        return self.timestep(self.observe(state.history), state.t, profits, metrics=metrics)

    @property
    def strategies(self) -> dict[str, Strategy]:
        """Those that react need `memory`. They take no offence at the random history from which an episode starts."""
        firms, choices = self.num_agents, self.num_prices
        nash: Any = (self.grid_margin / (1 + 2 * self.grid_margin) * (choices - 1) + 0.5) // 1  # the nearest action
        monopoly = choices - 1 - nash

        def play(action: Any) -> Array:
            return jnp.asarray(np.arange(choices) == action, jnp.float32)

        constant = {
            "always_cooperate": Strategy(lambda obs, _: play(monopoly)),
            "always_defect": Strategy(lambda obs, _: play(nash)),
        }
        if not self.memory:
            return super().strategies | constant

        def last_actions(obs: Observation) -> Array:
            return obs.vector[: firms * choices].reshape(firms, choices).argmax(-1)

        def note_lowest_rival(obs: Observation, memory: Array) -> Array:
            """The memory holds whether it has played, the lowest rival action, and whether it was ever undercut."""
            has_played, _, was_undercut = memory
            lowest = jnp.where(has_played > 0, last_actions(obs)[1:].min(), monopoly)
            return jnp.array([1, lowest, jnp.maximum(was_undercut, lowest < monopoly)], jnp.float32)

        reactive = {
            "tit_for_tat": Strategy(lambda _, memory: play(memory[1]), note_lowest_rival, 3),
            "grim": Strategy(lambda _, memory: play(jnp.where(memory[2] > 0, nash, monopoly)), note_lowest_rival, 3),
        }
        if self.symmetric:  # A strategy does not know its seat.
            reactive["best_response"] = Strategy(lambda obs, _: play(self.best_response(last_actions(obs), 0)))
        return super().strategies | constant | reactive
