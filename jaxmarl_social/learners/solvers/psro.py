"""Policy-space response oracles (Lanctot et al. 2017)."""

import math
from functools import partial
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.drawn import Drawn
from jaxmarl_social.agents.layer_state import without_dropout
from jaxmarl_social.agents.match import Match
from jaxmarl_social.agents.trees import SequenceForm, check_tree
from jaxmarl_social.analysis.alpha_rank import MOST_PROFILES
from jaxmarl_social.analysis.meta_solvers import META_SOLVERS
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import all_finite, repeat
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.metrics import Metrics, rate
from jaxmarl_social.core.options import Parsed, derived, leaf, static
from jaxmarl_social.core.xla.backend import each
from jaxmarl_social.envs.solvable import TreeGame
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.zero_sum import is_zero_sum_game
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.learners.learner import Learner
from jaxmarl_social.learners.meta.trial import Trial
from jaxmarl_social.learners.mixed import as_learner, warn_of_sizes
from jaxmarl_social.learners.opponents import Opponents
from jaxmarl_social.learners.parts.lineup import Seats
from jaxmarl_social.learners.parts.unused import Unused
from jaxmarl_social.learners.solvers.oracles import Held, exact_response, learned_response

SEATS = (0, 1)


class League(NamedTuple):
    members: tuple[Any, Any]  # each seat's params, [size, ...]
    chances: Array  # [seats, size]: each member's probability in the seat's mixture
    payoffs: Array  # [seats, size, size]: returns, for seat 0's row against seat 1's column
    joined: Array  # how many members each seat has had


class PSROState(NamedTuple):
    weights: League
    key: Array


class PSRO(Algorithm):
    """Policy-space response oracles (Lanctot et al. 2017), for a game of two seats with single discrete actions.

    Each seat has a list of policies, which starts with uniform play, and a mixture of them. One update adds each seat's
    response to the other's mixture, completes the table of payoffs, and solves it.

    The steps of an update are those of both responses and, outside poker, those of the `2 * size * episodes` episodes
    behind the new payoffs, each counted to the horizon, or at its mean length where there is none. The solver runs on
    the host, so the program is compiled anew for every command.

    Attributes:
        num_envs: The number of games that are played in parallel to train one response.
        rollout_steps: The number of steps in each rollout of a response's training, which by default is the game's
            horizon.
        oracle: The learner, or the name of a method, that finds each response from a fresh start. Its `anneal` needs
            its own `updates`. None is the exact best response, which exists in `kuhn` and `leduc`.
        oracle_updates: The number of updates for which each response is trained.
        greedy: Whether a learned response joins the list with its likeliest actions, in place of its sampled ones.
        solver: How the mixtures follow from the table. "uniform" gives fictitious play. "nash" solves a zero-sum game
            by a linear programme. "alpha_rank" takes the marginals of alpha-rank under strong selection, and allows a
            `size` of at most 44. "replicator" averages 100,000 steps of 0.001 of projected replicator dynamics. The
            default is "nash" in a zero-sum game, and otherwise "replicator".
        size: The most policies that each list holds. Once a list is full, a response replaces the member with the
            lowest probability, and convergence is no longer assured.
        episodes: The number of episodes from which each payoff is estimated. In poker, the payoffs are exact.
    """

    _splits_games = False

    rollout_steps: int | None = static(None, at_least=1, below=2**31)  # type: ignore[assignment]
    oracle: Parsed[Learner | None] = leaf("built_in:on_policy")
    oracle_updates: int = static(100, at_least=1, at_most=10**7)
    greedy: bool = static(True)
    solver: Literal["uniform", "nash", "alpha_rank", "replicator"] | None = static(None)
    size: int = static(32, at_least=2, at_most=10**4)
    episodes: int = static(256, at_least=1, at_most=10**6)
    trials: list[Trial] = derived(static=False)

    def __post_init__(self) -> None:
        entry = self.oracle
        super().__post_init__()
        warn_of_sizes(entry, self)

    def prepare(self) -> dict[str, Any]:
        return {"oracle": as_learner(self.oracle, self.env, "oracle")}

    def derive(self) -> dict[str, Any]:
        facts = super().derive()
        env, space = self.env, self.env.action_space
        if env.num_agents != 2 or not isinstance(space, Discrete) or space.parts:
            raise ConfigError("PSRO needs a game of 2 seats with single discrete actions.")
        zero_sum = self.solver in (None, "nash") and is_zero_sum_game(env)
        if self.solver == "nash" and not zero_sum:
            raise ConfigError("nash is for zero-sum games. Use replicator, alpha_rank or uniform.", "solver")
        if self.solver == "alpha_rank" and self.size**2 > MOST_PROFILES:
            raise ConfigError(f"must be at most {math.isqrt(MOST_PROFILES)} for alpha_rank.", "size")
        facts["solver"] = self.solver or ("nash" if zero_sum else "replicator")
        if self.oracle is None:
            with within("oracle"):
                check_tree(env, "an exact best response")
            return facts | {"rollout_steps": self.rollout_steps or 1}
        if isinstance(self.oracle, Opponents):
            raise ConfigError("must be a learner, or null for the exact best response.", "oracle")
        sizes: Any = {"env": env, "seats": ((0,), (1,)), "num_envs": self.num_envs, "rollout_steps": self.rollout_steps}
        trials = [Trial(learners=(self.oracle, Held())[::way], keys=("oracle", "oracle"), **sizes) for way in (1, -1)]
        return facts | {"trials": trials, "rollout_steps": trials[0].rollout_steps, "oracle": trials[0].learners[0]}

    def unused_options(self) -> Unused:
        unused = {"episodes": "the payoffs of this game are exact"} if isinstance(self.env, TreeGame) else {}
        if self.trials:
            return unused | self.trials[0].unused_options()
        training = ("oracle_updates", "num_envs", "rollout_steps", "greedy")
        return unused | dict.fromkeys(training, "the exact best response is not trained")

    @property
    def steps_per_update(self) -> int:
        """Those of both responses, and of the episodes behind the new payoffs, each counted at its budgeted length."""
        responses = sum(trial.steps_per_update * self.oracle_updates for trial in self.trials or ())
        payoffs = 0 if isinstance(self.env, TreeGame) else 2 * self.size * self.episodes * self.env.budgeted_length
        return responses + payoffs or 1

    @property
    def parameter_groups(self) -> tuple[Seats, ...]:
        return (0,), (1,)

    @property
    def _steps_held(self) -> int:
        return self.trials[0]._steps_held if self.trials else 1

    @property
    def store_sizes(self) -> tuple[str, ...]:
        return ("size",)

    def init(self, key: Array) -> PSROState:
        key, play_key = random.split(key)
        members: Any = tuple(repeat(jax.tree.map(jnp.zeros_like, self._like(seat).params), self.size) for seat in SEATS)
        first = jax.nn.one_hot(0, self.size, dtype=jnp.float32)
        payoffs = jnp.zeros((2, self.size, self.size), jnp.float32)
        league = League(members, repeat(first, 2), payoffs, jnp.int32(1))
        return PSROState(self._played(league, jnp.zeros(2, int), play_key), key)

    def step(self, state: PSROState) -> tuple[PSROState, Metrics]:
        league, (key, play_key, *keys) = state.weights, random.split(state.key, 4)
        mixtures = self.agents(state)
        responses = [self._response(mixtures[1 - seat], keys[seat]).params for seat in SEATS]
        # Uniform play keeps its place, and among equals the places take turns.
        turns = (jnp.arange(self.size - 1) - league.joined + 1) % (self.size - 1)
        least = league.chances[:, 1:] == league.chances[:, 1:].min(1, keepdims=True)
        replaced = 1 + jnp.where(least, turns[None], self.size).argmin(1)
        places = jnp.where(league.joined < self.size, league.joined, replaced)
        members: Any = tuple(
            jax.tree.map(lambda stack, new, place=place: stack.at[place].set(new), *stack_and_new)
            for place, *stack_and_new in zip(places, league.members, responses, strict=True)
        )
        league = self._played(league._replace(members=members, joined=league.joined + 1), places, play_key)
        # A linear programme in float64 needs the host, and is seldom enough to be worth it.
        solve, known = partial(_solved, str(self.solver)), jnp.where(all_finite(league.payoffs), league.payoffs, 0)
        probs = jax.pure_callback(solve, league.chances, known, league.joined, vmap_method="sequential")
        value = (league.payoffs * probs[0, None, :, None] * probs[1, None, None]).sum((1, 2))
        metrics = {"return": rate(value), "support": rate((probs > 1e-3).sum(1))}
        return PSROState(league._replace(chances=probs), key), metrics

    def agents(self, state: PSROState) -> tuple[Agent, ...]:
        return tuple(self._mixture(seat, state.weights.members[seat], state.weights.chances[seat]) for seat in SEATS)

    def _mixture(self, seat: int, members: Any, probs: Array) -> Agent:
        policy = Drawn(policy=self._like(seat).policy)
        return Agent(policy=policy, seats=(seat,), params={"members": members, "chances": probs})

    def _like(self, seat: int) -> Agent:
        """A response, with shapes for its params."""

        def fresh(key: Array) -> Agent:
            if not self.trials:
                return (form := SequenceForm(self.env)).agent(jnp.zeros(form.legal.shape, jnp.float32), (seat,))
            learner = self.trials[seat].learners_in_play[seat].at(jnp.int32(0))
            return self._as_member(learner.learner_agents(without_dropout(learner.learner_init(key)))[0])

        return jax.eval_shape(fresh, jax.random.key(0))

    def _as_member(self, agent: Agent) -> Agent:
        return agent.as_greedy() if self.greedy else agent

    def _response(self, other: Agent, key: Array) -> Agent:
        seat = 1 - other.seats[0]
        if self.trials:
            return self._as_member(learned_response(self.trials[seat], other, key, self.oracle_updates))
        probs, reaches = (form := SequenceForm(self.env)).reaches(other)
        return exact_response(form, (probs[:, None] * reaches).sum(0), seat)

    def _played(self, league: League, places: Array, key: Array) -> League:
        """With the payoffs of each seat's member in that place against all of the other's."""
        everyone, sure = jnp.arange(self.size), jnp.eye(self.size, dtype=jnp.float32)
        rows, columns = (jnp.concatenate([jnp.full(self.size, places[s]), everyone][:: 1 - 2 * s]) for s in SEATS)
        if isinstance(self.env, TreeGame):
            form = SequenceForm(self.env)
            first, second = (form.reaches(self._mixture(seat, league.members[seat], sure[0]))[1] for seat in SEATS)
            returns = jax.vmap(form.returns)(first[rows], second[columns])
        else:

            def sampled(match: tuple[Array, Array]) -> Array:
                agents = [self._mixture(seat, league.members[seat], sure[match[0][seat]]) for seat in SEATS]
                return jnp.divide(*Match(self.env, agents).play(match[1], self.episodes)["return"])

            returns = each(sampled, (jnp.stack([rows, columns], 1), random.split(key, len(rows))))
        return league._replace(payoffs=league.payoffs.at[:, rows, columns].set(returns.T.astype(jnp.float32)))


def _solved(solver: str, payoffs: Array, count: Array) -> np.ndarray:
    probs = np.zeros(payoffs.shape[:2], np.float32)
    probs[:, : int(count)] = META_SOLVERS[solver](np.asarray(payoffs, np.float64)[:, : int(count), : int(count)])
    return probs
