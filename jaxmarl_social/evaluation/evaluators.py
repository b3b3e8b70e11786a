"""What is measured while training, and at its end: functions from agents and a key to metrics."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent, Move, seated
from jaxmarl_social.agents.match import Match
from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.built_in import EVALUATORS
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.metrics import Metrics, Rate, as_rates, prefixed, rate, with_seats
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.core.registry import BUILT_IN
from jaxmarl_social.envs import without_reward_wrappers
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.matrix import COOPERATE, MatrixGame, is_two_by_two
from jaxmarl_social.evaluation.best_response import has_exact_reply, matrix_table
from jaxmarl_social.evaluation.fixtures import evenly_spaced
from jaxmarl_social.evaluation.visits import visits

_STATES = ("start", "CC", "CD", "DC", "DD")
_OBSERVED_IN_A_MATCH = 2**24  # numbers, over all its episodes, steps and seats


class Evaluator(Component):
    """The base class for something that is measured during and after training.

    A subclass implements `__call__(agents, key)`, and raises a `ConfigError` in `validate` for a game that it cannot
    measure. The game is `self.env`. Register it, and list it in `evaluation.evaluators`.

    Attributes:
        episodes: The number of episodes in each match, if the evaluator plays any.
        default_options: The options that it gets when it is one of a run's default evaluators.
    """

    registry = EVALUATORS
    default_options: ClassVar[Mapping[str, Any]] = {}

    env: Any = leaf()
    episodes: int = static(128, at_least=1, at_most=10**7)

    @classmethod
    def suits(cls, env: Env) -> bool:
        """Whether this is one of the default evaluators of `env`."""
        return False

    def line_up(self, agents: Sequence[Agent], opponents: Sequence[Agent]) -> Sequence[Agent]:
        """Who is measured if `agents` learned against fixed `opponents`. By default the agents take every seat."""
        return [seated(agents, range(self.env.num_agents))]

    def __call__(self, agents: Sequence[Agent], key: Array) -> Metrics:
        """Returns a dict from the names of metrics to `js.rate`s. `agents` together cover every seat."""
        raise NotImplementedError

    def _against(self, agents: Sequence[Agent], opponents: Sequence[Agent], key: Array) -> Metrics:
        return self(self.line_up(agents, opponents), key)


def default_episodes(env: Env) -> int:
    """128 for each match, or fewer where evaluating would otherwise outlast the training."""
    per_step = env.num_agents * sum(field.size for field in jax.tree.leaves(env.observation_space))
    observed = env.budgeted_length * per_step
    return min(max(_OBSERVED_IN_A_MATCH // max(observed, 1), 2), 128)


def default_evaluators(env: Env, episodes: int | None = None) -> tuple[Evaluator, ...]:
    episodes = episodes or default_episodes(env)
    names = ("exploitability", "self_play", "scripted", "matrix_policy", "win_rate", "reciprocity", "team_gain")
    kinds: list[Any] = [EVALUATORS[BUILT_IN + name] for name in (*names, "collusion")]
    return tuple(kind(env=env, episodes=episodes, **kind.default_options) for kind in kinds if kind.suits(env))


def evaluation_effort(evaluators: Sequence[Evaluator]) -> int | None:
    """The compiler's effort. Evaluations run too little to repay the full one, but pixels need its vector code."""
    return None if any(evaluator.env.game.shows_pixels for evaluator in evaluators) else 1


def measure_all(
    evaluators: Sequence[Evaluator], agents: Sequence[Agent], opponents: Sequence[Agent], key: Array, greedy: bool
) -> Metrics:
    if greedy:
        agents, opponents = ([player.as_greedy() for player in players] for players in (agents, opponents))
    metrics: Metrics = {}
    for evaluator, evaluator_key in zip(evaluators, random.split(key, len(evaluators)), strict=True):
        metrics |= as_rates(
            evaluator._against(agents, opponents, evaluator_key) if opponents else evaluator(agents, evaluator_key)
        )
    return metrics


class SelfPlay(Evaluator):
    """Plays the agents as they were seated in training. Every run has this evaluator by default.

    Under `self_play/`, it reports the `reward` per step, the `return` per episode, the `team_return` of all seats, the
    `episode_length` and the game's own metrics. If the run had a fixed opponent, that opponent plays here too. `reward`
    and `return` are then those of the learned seats, and `opponent_reward` is the opponent's.
    """

    @classmethod
    def suits(cls, env: Env) -> bool:
        return True

    def line_up(self, agents: Sequence[Agent], opponents: Sequence[Agent]) -> Sequence[Agent]:
        return [*agents, *opponents]

    def __call__(self, agents: Sequence[Agent], key: Array) -> Metrics:
        metrics = Match(self.env, agents).play(key, self.episodes)
        reward, returns = metrics.pop("reward"), metrics.pop("return")
        team_return = Rate(returns.total.sum(), returns.cases[0])
        overall = with_seats({"reward": reward, "return": returns}) | {"team_return": team_return}
        return prefixed("self_play", overall | metrics)

    def _against(self, agents: Sequence[Agent], opponents: Sequence[Agent], key: Array) -> Metrics:
        metrics = super()._against(agents, opponents, key)

        def mean(name: str, players: Sequence[Agent]) -> Rate:
            rates = [metrics[f"self_play/{name}_{seat}"] for player in players for seat in player.seats]
            return jax.tree.map(lambda *parts: sum(parts), *rates)

        apart = {name: mean(name, agents) for name in ("reward", "return")}
        return metrics | prefixed("self_play", apart | {"opponent_reward": mean("reward", opponents)})


class VersusScripted(Evaluator):
    """Plays the agents against scripted players. It is a default in dilemmas.

    The scripted player takes each seat in turn, or 16 of them in a large game. Under `vs_<strategy>/`, `reward` and
    `return` are the agents', and `opponent_reward` is the scripted player's. If the game measures each seat's
    `defection`, the agents' is reported too.

    Attributes:
        strategies: The names of the scripted players.
    """

    strategies: tuple[str, ...] = static(("always_cooperate", "always_defect"))

    @classmethod
    def suits(cls, env: Env) -> bool:
        return {"always_cooperate", "always_defect"} <= set(env.strategies)

    def validate(self) -> None:
        with within("strategies"):
            if not self.strategies:
                raise ConfigError("must name at least one strategy.")
            for name in self.strategies:
                scripted_agent(self.env, name)

    def __call__(self, agents: Sequence[Agent], key: Array) -> Metrics:
        visiting = evenly_spaced(self.env.num_agents)[:, None] == np.arange(self.env.num_agents)
        played = visits(self.env, agents, self.strategies, visiting, key, self.episodes)
        kinds = ["reward", "return"]
        if "defection" in played and played["defection"].total.shape == played["reward"].total.shape:
            kinds.append("defection")
        metrics: Metrics = {}
        for index, name in enumerate(self.strategies):
            by_seat = {kind: take(played[kind], index) for kind in kinds}
            of_script = jax.tree.map(lambda part: (part * visiting).sum(), by_seat["reward"])
            of_agents = jax.tree.map(lambda part: (part * ~visiting).sum(0), by_seat)
            metrics |= prefixed(f"vs_{name}", with_seats(of_agents) | {"opponent_reward": of_script})
        return metrics


class MatrixPolicy(Evaluator):
    """Reports the probability of cooperating in each state. It is a default in 2 x 2 matrix games.

    The metrics are `policy/start`, `policy/CC`, `policy/CD`, `policy/DC` and `policy/DD`, with the agent's own last
    action first. An agent without memory is asked directly. For other agents the probability is averaged over play
    against a random opponent, and a state that they never reach has no value.
    """

    @classmethod
    def suits(cls, env: Env) -> bool:
        return is_two_by_two(env)

    def validate(self) -> None:
        if not self.suits(self.env):
            raise ConfigError("matrix_policy needs a 2 x 2 matrix game.")

    def __call__(self, agents: Sequence[Agent], key: Array) -> Metrics:
        env, agent = without_reward_wrappers(self.env), seated(agents, range(2))
        if isinstance(env, MatrixGame) and has_exact_reply(env, agent):
            memory, states = agent.initial_memory(key), matrix_table(env).timesteps
            by_state = jax.vmap(lambda state: _cooperation(state, agent(memory, state)[0].probs[:, COOPERATE]))(states)
            cooperation = jax.tree.map(lambda part: part.sum(0).T, by_state)
        else:
            cooperation = self._played(agents, key)
        return prefixed("policy", with_seats({name: take(cooperation, state) for state, name in enumerate(_STATES)}))

    def _played(self, agents: Sequence[Agent], key: Array) -> Rate:
        """The rate of cooperation against random play, `[states, seats]`."""

        def measure(before: TimeStep, move: Move, after: TimeStep) -> Metrics:
            if move.probs is not None:
                return {"policy": _cooperation(before, move.probs[:, COOPERATE])}
            # A mechanism may pause the game or replace a move, so count what the game played.
            return {"policy": _cooperation(before, *after.metrics["cooperation"])}

        played = visits(self.env, agents, ["random"], np.eye(2, dtype=bool), key, self.episodes, measure)["policy"]
        return jax.tree.map(lambda part: jnp.stack([part[0, 1, 0], part[0, 0, 1]], axis=1), played)


def _cooperation(timestep: TimeStep, cooperates: Array, counts: Array | None = None) -> Rate:
    """`[seats, states]`, counted in the state that each seat sees. The other arguments are `[seats]`."""
    seen = timestep.obs.vector[:, : len(_STATES)]
    return rate(seen * cooperates[:, None], seen if counts is None else seen * counts[:, None])
