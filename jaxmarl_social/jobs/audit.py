"""The cooperation audit asks whether agents cooperate with more than their own copy, and whether a learner can exploit
them.

Each figure is a raw reward per step and seat, with one value for each seed. The evaluation's file also has the returns
per episode, under the same names without `/reward`, and `best_response_gain`.

A visitor takes one side at a time. A side is one team's seats, or one seat if the game has a single team. The figures
are averaged over all distinct sides, or over 16 evenly spaced ones if there are more. In a symmetric game, sides that
the same weights play count as one. Cross-play uses up to 8 other seeds as visitors.

The best response is exact for agents without memory in `kuhn`, `leduc`, `battle` and the two-seat matrix games, unless
a wrapper changes what they see. In a matrix game it knows the clock, so it defects against tit-for-tat in the last
round.

Otherwise PPO trains a responder for each seed and side. If a scripted player clearly earns more than the responder,
that player's figures are reported instead. The responder depends only on the game and on the `audit` options, so every
method meets the same one. It normalises its rewards. Its network is a convolution for images, `mpnn` for linked seats,
`attention` if there is a row for each other seat, and otherwise a GRU.

The agent's own policy is also a response, and gains 0. A seed's audit is inconclusive if its responder turns
non-finite, or earns less than that on any side by more than three standard errors plus 2% of the agent's lead over
random play. A smaller shortfall is reported as a gain of 0. An inconclusive seed is marked in `final["inconclusive"]`,
and has no figures for the best response.
"""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.config.evaluate import AuditSettings
from jaxmarl_social.core.arrays import stack, take
from jaxmarl_social.core.display import Display, counted, number
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import checked_argument
from jaxmarl_social.core.xla.fusion import compiler_options
from jaxmarl_social.envs import without_reward_wrappers
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation.best_response import Reply, exact_reply, has_exact_reply, has_exact_solver
from jaxmarl_social.evaluation.fixtures import evenly_spaced
from jaxmarl_social.evaluation.lineups import Player, has_diverged, play_lineups
from jaxmarl_social.evaluation.measures import RESPONSE_COOPERATES, step_name
from jaxmarl_social.evaluation.statistics import robust_estimate
from jaxmarl_social.jobs.players import game_to_play, open_members
from jaxmarl_social.jobs.responder import MOMENTS, Returns, responder, responder_options, trained_returns
from jaxmarl_social.training.sweep import share_a_program

MOST_PARTNERS = 8  # that each agent meets in cross-play
_STANDARD_ERRORS = 3  # by which two returns must differ to be told apart
# A trained policy never becomes quite deterministic, so it may miss this share of the agent's lead over random play.
_SLACK = 0.02


class Audit(NamedTuple):
    """The figures of an audit. A name with a `/` is a reward for one step and seat, and any other a return.

    A responder receives any transfers and payments, and maximises its reward with them. So `best_response` and its gain
    include them, while every other figure is the game's own reward.
    """

    exact: bool  # if not, `best_response` and its gain are lower bounds
    final: dict[str, np.ndarray]  # `[agents]` each

    @property
    def rows(self) -> list[dict[str, Any]]:
        """A row for each agent and figure."""
        figures = {name: values for name, values in self.final.items() if name != "inconclusive"}
        return [
            {"agent": agent, "metric": name, "value": float(values[agent])}
            for agent in range(len(self.inconclusive))
            for name, values in figures.items()
        ]

    @property
    def inconclusive(self) -> np.ndarray:
        """Bool `[agents]`: the trained response did worse than the agent's own policy, so its figures are NaN."""
        return np.asarray(self.final.get("inconclusive", np.zeros(len(self.final["self_play"]))), bool)

    def __repr__(self) -> str:
        return self._display().text()

    def _repr_html_(self) -> str:
        return self._display().html()

    def _display(self) -> Display:
        scores = {name: robust_estimate(values) for name, values in self.final.items() if "/" in name}
        rows = [
            [name, *map(number, (x.mean, min(x.seeds), max(x.seeds)))] for name, x in scores.items() if len(x.seeds)
        ]
        agents, notes = counted(len(self.inconclusive), "agent"), []
        if not (self.exact or self.inconclusive.all()):
            notes.append("The response was trained, so its reward and its gain are lower bounds.")
        if self.inconclusive.any():
            notes.append(
                f"The audit is inconclusive for {self.inconclusive.sum()} of {agents}: the trained response did worse "
                "than the agent's own policy. Give it more updates."
            )
        title = f"Audit of {agents}, in rewards for one step and seat"
        return Display(title, ["metric", "IQM", "min", "max"], rows, notes)


class _Visits(NamedTuple):
    """Returns `[agents, visitors, sides]`. The visitors are the agent's own copy and then the scripted players."""

    visitor: Returns
    host: np.ndarray


def audit_agents(env: Env | str, agents: Any, seed: int = 0, *, as_given: bool = False, **settings: Any) -> Audit:
    """Play each agent against its copy, the other agents, every scripted player and a best response.

    Args:
        agents: a list of agents that share an architecture and play every seat. A run stands for its finite seeds.
        as_given: under RUSP, keep the sharing and noise of `env`. By default all play selfish and without noise.
        settings: the options of `AuditSettings`, such as `episodes` and `updates`.
    """
    env = game_to_play(env, as_given)
    seed = checked_argument("seed", seed, int, at_least=0, below=2**32)
    with within("agents"):
        members = [member.agent for member in open_members(agents, env)]
    auditor = Auditor(env, members, AuditSettings.create(**settings))
    auditor.warn_of_unused_settings()
    return auditor.run(seed)


def audit_scripted(env: Env, settings: AuditSettings, names: Sequence[str]) -> dict[str, Audit]:
    """Reference figures: an audit of each of these scripted players, with its copy as partner."""
    env, audits = without_reward_wrappers(env), {}
    agents = {name: scripted_agent(env, name) for name in names}
    can_solve = settings.exact and has_exact_solver(env)
    batches: dict[tuple[bool, bool], list[str]] = {}  # each shares its programs
    for name, agent in agents.items():
        exact = can_solve and not agent.policy._remembers(agent.params)
        batches.setdefault((exact, name in env.strategies), []).append(name)
    for (exact, _), batch in batches.items():
        final = Auditor(env, [agents[name] for name in batch], settings, exact, names=batch).run(seed=0).final
        final |= {"cross_play": final["self_play"], step_name("cross_play"): final[step_name("self_play")]}
        for row, name in enumerate(batch):
            audits[name] = Audit(exact, {figure: values[row : row + 1] for figure, values in final.items()})
    return {name: audits[name] for name in agents}


def distinct_sides(env: Env, agent: Agent) -> list[tuple[int, ...]]:
    """The teams, or the seats of an only team. In a symmetric game, those that the same weights play count once."""
    sides = list(env.teams)
    if len(sides) == 1:
        sides = [(seat,) for seat in range(env.num_agents)]
    if not env.symmetric:
        return sides
    weights = {seat: index for index, part in enumerate(agent._parts()) for seat in part.seats}
    return list({tuple(weights.get(seat) for seat in side): side for side in sides}.values())


def visited_sides(env: Env, agent: Agent) -> np.ndarray:
    """Bool `[sides, seats]`: every distinct side, or in a large game some. Each takes a responder of its own."""
    sides = distinct_sides(env, agent)
    return np.array([np.isin(range(env.num_agents), sides[index]) for index in evenly_spaced(len(sides))])


class Auditor:
    """Others take the seats of one side at a time, and the results are averaged over the sides.

    Whatever can be refused is refused at construction. `exact` says whether the best response is computed, which by
    default it is wherever it can be. `names` decide the agents' random numbers.
    """

    def __init__(
        self,
        env: Env,
        agents: Sequence[Agent],
        settings: AuditSettings,
        exact: bool | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        if env.num_agents < 2 or not agents:
            raise ConfigError("needs at least one agent, and a game with at least 2 seats.")
        self.env, self.settings = without_reward_wrappers(env), settings
        self.agents = [agent.in_seats(range(env.num_agents)) for agent in agents]
        if not all(share_a_program(self.agents[0], agent) for agent in self.agents):
            raise ConfigError("must share one architecture. Audit each kind on its own.", "agents")
        if diverged := [index for index, agent in enumerate(agents) if has_diverged(agent)]:
            raise ConfigError(f"the weights of agent {diverged[0]} are not finite. Leave it out.", "agents")
        self.names = [f"agent {name}" for name in names or range(len(agents))]
        self.exact = settings.exact and has_exact_reply(self.env, self.agents[0]) if exact is None else exact
        self.sides = visited_sides(self.env, self.agents[0])
        if len(self.sides) < (distinct := len(distinct_sides(self.env, self.agents[0]))):
            warnings.warn(f"the audit visits {len(self.sides)} of the game's {distinct} distinct sides.", stacklevel=2)
        with within("algo"):
            self.options = responder_options(self.env, settings)
            self._responders = [
                [responder(self.env, self.options, side, agent, settings) for agent in self.agents]
                for side in ([] if self.exact and not settings.algo else self.sides)
            ]

    def warn_of_unused_settings(self, prefix: str = "") -> None:
        for key in ("updates", "algo"):
            if self.exact and getattr(self.settings, key) != getattr(AuditSettings(), key):
                problem = f"{prefix}{key} has no effect, as the best response is exact"
                warnings.warn(f"{problem}. {prefix}exact=false trains one.", stacklevel=3)

    def run(self, seed: int) -> Audit:
        final, visits, steps = self._play(seed)
        reply = self._exact_replies() if self.exact else self._trained_replies(visits, seed)
        on_policy, best, left = (np.asarray(part, np.float64).mean(-1) for part in reply)
        returns = {"vs_best_response": left, "best_response": best, "best_response_gain": best - on_policy}
        # A response maximises its return, so dividing by its own episodes' length could turn a gain into a loss.
        final |= returns | {step_name(name): values / steps for name, values in returns.items()}
        if {"always_cooperate", "always_defect"} <= set(self.env.strategies):
            # Judged by what the agent is left with, so that it means the same in every game.
            span = final["vs_always_cooperate"] - final["vs_always_defect"]
            share = (left - final["vs_always_defect"]) / np.where(span > 0, span, np.nan)
            final[RESPONSE_COOPERATES] = np.clip(share, 0, 1)
        return Audit(self.exact, final | {"inconclusive": np.isnan(best)})

    def _play(self, seed: int) -> tuple[dict[str, np.ndarray], _Visits, np.ndarray]:
        """What each agent earns beside each kind of visitor, the visits that a response is compared with, and
        `[agents]` the mean length of an episode in self-play."""
        count, scripts, episodes = len(self.agents), list(self.env.strategies), self.settings.episodes
        players = [Player(name, agent) for name, agent in zip(self.names, self.agents, strict=True)]
        players += [Player(name, scripted_agent(self.env, name)) for name in scripts]
        partners = min(count - 1, MOST_PARTNERS)
        visitors = [
            [host, *range(count, len(players)), *((host + 1 + shift) % count for shift in range(partners))]
            for host in range(count)
        ]
        lineups = np.array(
            [(visitor, host) for host, row in enumerate(visitors) for visitor in row for _ in self.sides]
        )
        # An agent does not visit itself: in self-play it keeps its links to its copies.
        visited = np.tile(self.sides, (len(lineups) // len(self.sides), 1)) & (lineups[:, :1] != lineups[:, 1:])
        played = play_lineups(self.env, players, lineups, episodes, seed, visited=visited, squares=True)
        returns, net_returns, squares, rewards, steps = (
            np.reshape(total / cases, (count, -1, len(self.sides), np.size(total[0])))
            for total, cases in map(played.__getitem__, (*MOMENTS, "reward", "episode_length"))
        )
        first_partner = 1 + len(scripts)

        def by_visitor(earned: np.ndarray) -> dict[str, np.ndarray]:
            hosts = earned.mean(-1, where=~self.sides).mean(-1)
            return {
                "self_play": earned[:, 0].mean((1, 2)),
                "cross_play": hosts[:, first_partner:].mean(1) if partners else np.full(count, np.nan),
                **{f"vs_{name}": hosts[:, 1 + index] for index, name in enumerate(scripts)},
            }

        final = by_visitor(returns) | {step_name(name): values for name, values in by_visitor(rewards).items()}
        compared = take(Returns.from_moments(returns, net_returns, squares, episodes), np.s_[:, :first_partner])
        return final, self._by_side(compared), steps[:, 0].mean((1, 2))

    def _by_side(self, returns: Returns) -> _Visits:
        """From `[..., sides, seats]`. The mean of the seats' standard errors is an upper bound of their mean's."""
        visitor = Returns(*(part.mean(-1, where=self.sides) for part in returns))
        return _Visits(visitor, returns.mean.mean(-1, where=~self.sides))

    def _exact_replies(self) -> Reply:
        def solve(env: Env, agents: Agent) -> Reply:
            # With a count beside them, as agents may have no params to map over.
            return jax.lax.map(lambda x: exact_reply(env, x[0]), (agents, np.arange(len(self.agents))))

        return jax.jit(solve, compiler_options=compiler_options(1))(self.env, stack(self.agents))

    def _trained_replies(self, visits: _Visits, seed: int) -> Reply:
        """`[agents, sides]`, with NaN for a response that did worse than the agent's own policy."""
        by_side = [trained_returns(responders, self.settings, seed) for responders in self._responders]
        (_, best, error), left = self._by_side(Returns(*np.stack(by_side, 2)))
        earned = visits.visitor.net_mean
        lead = earned - best[:, None]  # of each visitor over the trained response
        noise = _STANDARD_ERRORS * np.hypot(visits.visitor.standard_error, error[:, None])
        on_policy, scripts = earned[:, 0], list(self.env.strategies)
        random_play = earned[:, 1 + scripts.index("random")] if "random" in scripts else on_policy
        slack = _SLACK * np.abs(on_policy - random_play) + 1e-5 * np.abs(on_policy)  # and float32's rounding
        succeeded = lead[:, 0] <= noise[:, 0] + slack
        # A scripted player that clearly beats the trained response is the better lower bound.
        for visitor in range(1, 1 + len(scripts)):
            is_better = (lead[:, visitor] > noise[:, visitor]) & (earned[:, visitor] > best)
            best = np.where(is_better, earned[:, visitor], best)
            left = np.where(is_better, visits.host[:, visitor], left)
        best = np.maximum(best, on_policy)  # The agent's own policy is a response too, so no gain is negative.
        return Reply(on_policy, *(np.where(succeeded, part, np.nan) for part in (best, left)))  # type: ignore[arg-type]
