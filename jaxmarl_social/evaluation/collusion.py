"""Whether firms collude: their profits, and what follows a forced price cut (Calvano et al. 2020, section IV)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.match import Episode, Match
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics, added, pooled, prefixed, rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.pricing import Pricing
from jaxmarl_social.evaluation.evaluators import Evaluator
from jaxmarl_social.evaluation.fixtures import evenly_spaced

SHOWN_PERIODS = 15  # of the response, from the deviation on
_NOBODY = -1


class _Path(NamedTuple):
    """Some periods of play. Its last `length` periods are taken to repeat for ever."""

    prices: Array  # [periods, seats]
    profits: Array  # [periods, seats]
    length: Array  # of its cycle, or half of the periods if it has none
    has_cycle: Array

    def cycle_mean(self, values: Array) -> Array:
        """`[periods, seats]` to `[seats]`."""
        return jnp.where(self._repeats[:, None], values, 0).sum(0) / self.length

    def discounted_profit(self, seat: Array, gamma: Any) -> Array:
        weights = gamma ** jnp.arange(len(self.prices)) / jnp.where(self._repeats, 1 - gamma**self.length, 1)
        return (weights * self.profits[:, seat]).sum()

    def periods_before_cycle(self) -> Array:
        period = jnp.arange(len(self.prices))
        differs = (self.prices != jnp.roll(self.prices, -self.length, 0)).any(1) & ~self._repeats
        return jnp.where(differs, period + 1, 0).max()

    @property
    def _repeats(self) -> Array:
        return jnp.arange(len(self.prices)) >= len(self.prices) - self.length


class Collusion(Evaluator):
    """Whether any agents in `pricing` keep prices high by punishing a firm that undercuts (Calvano et al. 2020).

    From each of some random starts, the agents take their likeliest actions until their prices cycle. Then, in each
    period of that cycle and for each firm (or 16 of them), the firm is forced to play its one-shot best response once,
    and all play on without learning. Agents keep their memories throughout, also past the game's horizon. Agents that
    trained against a fixed opponent are measured with it. Wrappers, such as noise, are left out.

        collusion/profit_gain         over the cycle, from 0 at the Nash prices to 1 at the monopoly prices
        collusion/price               the mean over the cycle, beside `nash_price` and `monopoly_price`
        collusion/has_cycle           the share of starts that reach a cycle, whose periods `cycle_length` counts
        collusion/price_cut           the share by which the rivals lower their prices in the period after the deviation
        collusion/deterred            the share of deviations that lower the deviator's discounted profit
        collusion/punishment_length   the periods from the deviation until prices cycle again
        impulse/deviator_<t>, impulse/rival_<t>   the mean prices in the periods 0 to 15, with the deviation in period 1

    Where prices do not cycle, as under random play, the second half of the periods stands for the cycle, and the
    deviation comes right after them. It is compared with play that draws the same random numbers.

    Attributes:
        episodes: It is not used, as `starts` takes its place.
        starts: The number of random histories from which play starts.
        periods: How long the agents play to reach their cycle, and again after each deviation. A cycle is found if it
            begins within the first quarter of them, and is no longer than a quarter of them.
        gamma: The discount by which a deviation is valued. Set it to the learner's, if that differs.
    """

    starts: int = static(8, at_least=1, at_most=100_000)
    periods: int = static(128, at_least=16, at_most=4096)
    gamma: float = leaf(0.95, at_least=0, below=1)

    @classmethod
    def suits(cls, env: Env) -> bool:
        game = env.game
        return isinstance(game, Pricing) and all(
            getattr(env, name) == getattr(game, name) for name in ("num_agents", "action_space", "observation_space")
        )

    def validate(self) -> None:
        if not isinstance(self.env.game, Pricing):
            raise ConfigError("collusion needs the game pricing.")
        if not self.suits(self.env):
            raise ConfigError("collusion leaves wrappers out, so none may change seats, actions or observations.")

    def line_up(self, agents: Sequence[Agent], opponents: Sequence[Agent]) -> Sequence[Agent]:
        return [*agents, *opponents]

    def __call__(self, agents: Sequence[Agent], key: Array) -> Metrics:
        match = self._match(agents)
        return pooled(jax.vmap(lambda key: self._from_start(match, key))(random.split(key, self.starts)))

    def limit_cycle(self, agents: Sequence[Agent], key: Array) -> np.ndarray:
        """The prices `[periods, seats]` of the cycle that play reaches from one random start, or none: `[0, seats]`."""
        match = self._match(agents)
        path = jax.jit(lambda key: self._play(match, match.start(key))[1])(key)
        return np.asarray(path.prices)[self.periods - int(path.length * path.has_cycle) :]

    def _match(self, agents: Sequence[Agent]) -> Match:
        if sorted(seat for agent in agents for seat in agent.seats) != list(range(self.env.num_agents)):
            raise ConfigError(f"must hold each of the {self.env.num_agents} seats once.", "agents")
        return Match(self.env.game, [agent.as_greedy() for agent in agents])

    def _from_start(self, match: Match, key: Array) -> Metrics:
        game = self.env.game
        episode, cycle = self._play(match, match.start(key))
        usual_prices = cycle.cycle_mean(cycle.prices)
        phases = jnp.where(cycle.has_cycle, cycle.length, 1)

        @jax.jit
        def deviate(episode: Episode) -> tuple[Episode, Metrics]:
            episode, metrics = self._deviations(match, episode, usual_prices)
            return episode, jax.tree.map(lambda part: part / phases, metrics)

        def add_phase(_: Array, carry: tuple[Episode, Metrics]) -> tuple[Episode, Metrics]:
            episode, metrics = deviate(carry[0])
            return episode, added(carry[1], metrics)

        zeros = jax.tree.map(jnp.zeros_like, jax.eval_shape(deviate, episode)[1])
        responses = jax.lax.fori_loop(0, phases, add_phase, (episode, zeros))[1]
        figures = {
            "profit_gain": rate(game.profit_gain(cycle.cycle_mean(cycle.profits))),
            "price": rate(usual_prices.mean()),
            "nash_price": rate(game.benchmarks.nash_prices.mean()),
            "monopoly_price": rate(game.benchmarks.monopoly_prices.mean()),
            "has_cycle": rate(cycle.has_cycle),
            "cycle_length": rate(cycle.length * cycle.has_cycle, cycle.has_cycle),
        }
        return prefixed("collusion", figures) | responses

    def _deviations(self, match: Match, episode: Episode, usual_prices: Array) -> tuple[Episode, Metrics]:
        """The episode after one undisturbed period, and what follows if each firm deviates in that period instead."""
        game, firms = self.env.game, self.env.num_agents
        deviators = evenly_spaced(firms)
        following, move = match.advance(episode)

        def path_after(deviator: Array) -> _Path:
            action = jnp.where(np.arange(firms) == deviator, game.best_response(move.action, deviator), move.action)
            state, timestep = game.step(episode.key, episode.state, action)
            forced = following._replace(state=state, timestep=following.timestep._replace(obs=timestep.obs))
            return self._play(match, forced, action)[1]

        paths = jax.vmap(path_after)(jnp.array([_NOBODY, *deviators], jnp.int32))
        undisturbed = take(paths, 0)

        def measure(path: _Path, deviator: Array) -> Metrics:
            is_rival = np.arange(firms) != deviator
            shown = jnp.concatenate([usual_prices[None], path.prices[:SHOWN_PERIODS]])
            kept, deviated = (x.discounted_profit(deviator, self.gamma) for x in (undisturbed, path))
            has_deviated = path.prices[0, deviator] != undisturbed.prices[0, deviator]
            return {
                "collusion/price_cut": rate((1 - path.prices[1] / path.prices[0]).mean(where=is_rival)),
                "collusion/deterred": rate(has_deviated & (deviated < kept)),
                "collusion/punishment_length": rate(path.periods_before_cycle() * path.has_cycle, path.has_cycle),
                "impulse/deviator": rate(shown[:, deviator]),
                "impulse/rival": rate(shown.mean(1, where=is_rival[None])),
            }

        return following, pooled(jax.vmap(measure)(take(paths, np.s_[1:]), jnp.asarray(deviators)))

    def _play(self, match: Match, episode: Episode, played: Array | None = None) -> tuple[Episode, _Path]:
        """The episode after `periods` more periods, and their path, which begins with the actions `played`, if any."""

        def period(episode: Episode, _: None) -> tuple[Episode, Array]:
            episode, move = match.advance(episode)
            return episode, move.action

        episode, actions = jax.lax.scan(period, episode, length=self.periods)
        if played is not None:
            actions = jnp.concatenate([played[None], actions[:-1]])
        game = self.env.game
        return episode, _Path(jax.vmap(game.prices)(actions), jax.vmap(game.profits)(actions), *_cycle(actions))


def _cycle(actions: Array) -> tuple[Array, Array]:
    """The shortest length by which the second half of `actions` repeats earlier ones, and whether there is one."""
    half = len(actions) // 2
    recent, lengths = np.arange(len(actions) - half, len(actions)), np.arange(1, half // 2 + 1)
    repeats = (actions[recent][None] == actions[recent - lengths[:, None]]).all((1, 2))
    return jnp.where(repeats.any(), repeats.argmax() + 1, half).astype(jnp.int32), repeats.any()
