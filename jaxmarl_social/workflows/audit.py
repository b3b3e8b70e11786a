"""The cooperation audit: do agents cooperate with more than their own copy, and can a learner exploit them?"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxmarl_social.agents.base import Agent, JointPolicy
from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.algorithms.on_policy.learner import OnPolicy
from jaxmarl_social.core.arrays import stack
from jaxmarl_social.core.display import View, counted, number
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.fusion import compiler_options
from jaxmarl_social.core.settings import merged, overridden
from jaxmarl_social.envs import as_judged, without_reward_wrappers
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation.best_response import Reply, exact_reply, has_exact_reply
from jaxmarl_social.evaluation.evaluators import SelfPlay
from jaxmarl_social.evaluation.lineups import Player, play_lineups
from jaxmarl_social.evaluation.statistics import robust_estimate
from jaxmarl_social.training.programs import Variant
from jaxmarl_social.training.runner import Job
from jaxmarl_social.training.schedule import Schedule
from jaxmarl_social.workflows.configs import AuditSettings
from jaxmarl_social.workflows.measures import RESPONSE_COOPERATES, step_name

MOST_PARTNERS = 8  # that each agent meets in cross-play
_RESPONDER = {"lr": 3e-3, "gamma": 0.97, "gae_lambda": 0.9, "entropy": 0.03, "anneal": {"lr": 0.1, "entropy": 0}}
# Options of an on-policy run that say how its game is best read, and that a response therefore takes over.
_INHERITED = ("network", "num_envs", "rollout_steps", "minibatches", "reward_scale", "normalise_rewards")


class Audit(NamedTuple):
    exact: bool  # if not, `best_response` and its gain are lower bounds
    final: dict[str, np.ndarray]  # `[agents]` each, for one seat: returns, or if the name has a /, rewards for a step

    def __repr__(self) -> str:
        return self._view().text()

    def _repr_html_(self) -> str:
        return self._view().html()

    def _view(self) -> View:
        scores = {name: robust_estimate(values) for name, values in self.final.items() if "/" in name}
        rows = [
            [name, *map(number, (x.mean, min(x.seeds), max(x.seeds)))] for name, x in scores.items() if len(x.seeds)
        ]
        notes = ["The response was trained, so its reward and its gain are lower bounds."] * (not self.exact)
        title = f"Audit of {counted(len(self.final['self_play']), 'agent')}, in rewards for one step and seat"
        return View(title, ["metric", "IQM", "min", "max"], rows, notes)


def audit_agents(env: Env, agents: Sequence[Agent], seed: int = 0, *, as_given: bool = False, **settings: Any) -> Audit:
    """Audit `agents`, which share an architecture and play every seat. `settings` are those of `AuditSettings`.

    Under RUSP they play selfish and without noise, unless `as_given`.
    """
    return Auditor(env if as_given else as_judged(env), agents, AuditSettings.create(**settings)).run(seed)


class Auditor:
    """Others take the seats of one side at a time, and the results are averaged over the sides.

    Whatever can be refused is refused at construction. `learner` is the config that the agents were trained with.
    """

    def __init__(
        self, env: Env, agents: Sequence[Agent], settings: AuditSettings, learner: Mapping[str, Any] | None = None
    ) -> None:
        if env.num_agents < 2 or not agents:
            raise ConfigError("needs at least one agent, and a game with at least 2 seats.")
        self.env, self.settings = without_reward_wrappers(env), settings
        self.agents = [agent.in_seats(range(env.num_agents)) for agent in agents]
        self.exact = settings.exact and has_exact_reply(self.env, self.agents[0])
        parties = env.teams if len(env.teams) > 1 else [(seat,) for seat in range(env.num_agents)]
        alike = env.symmetric and not isinstance(self.agents[0].policy, JointPolicy)
        chosen = parties[-1:] if alike else [parties[0], parties[-1]]
        self.sides = np.array([[seat in party for seat in range(env.num_agents)] for party in chosen])
        with within("algo"):
            options = responder_options(learner or {}, settings.updates, settings.algo)
            self._responders = [] if self.exact else [self._variants(side, options) for side in self.sides]

    def run(self, seed: int) -> Audit:
        final, own, steps = self._play(seed)
        reply = self._exact_replies() if self.exact else self._trained_replies(own, seed)
        own, best, left = (np.asarray(part, np.float64).mean(-1) for part in reply)
        returns = {"vs_best_response": left, "best_response": best, "best_response_gain": best - own}
        # A response maximises its return, so dividing by its own episodes' length could turn a gain into a loss.
        final |= returns | {step_name(name): values / steps for name, values in returns.items()}
        if {"always_cooperate", "always_defect"} <= set(self.env.strategies):
            # Judged by what the agent is left with, so that it means the same in every game.
            span = final["vs_always_cooperate"] - final["vs_always_defect"]
            share = (left - final["vs_always_defect"]) / np.where(span > 0, span, np.nan)
            final["best_response_cooperation"] = final[RESPONSE_COOPERATES] = np.clip(share, 0, 1)
        return Audit(self.exact, final)

    def _play(self, seed: int) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
        """What each agent earns beside each kind of visitor, `[agents, sides]` the return of its own copy there, and
        `[agents]` the mean length of an episode in self-play."""
        count, scripts = len(self.agents), list(self.env.strategies)
        players = [Player(f"agent {index}", agent) for index, agent in enumerate(self.agents)]
        players += [Player(name, scripted_agent(self.env, name)) for name in scripts]
        partners = min(count - 1, MOST_PARTNERS)
        visitors = [
            [*((host + shift) % count for shift in range(1 + partners)), *range(count, len(players))]
            for host in range(count)
        ]
        lineups = np.array([(own, host) for host, row in enumerate(visitors) for own in row for _ in self.sides])
        # An agent does not visit itself: in self-play it keeps its links to its copies.
        visited = np.tile(self.sides, (len(lineups) // len(self.sides), 1)) & (lineups[:, :1] != lineups[:, 1:])
        played = play_lineups(self.env, players, lineups, self.settings.episodes, seed, visited=visited)
        returns, rewards, steps = (
            np.reshape(total / cases, (count, -1, len(self.sides), np.size(total[0])))
            for total, cases in map(played.__getitem__, ("return", "reward", "episode_length"))
        )

        def by_visitor(earned: np.ndarray) -> dict[str, np.ndarray]:
            hosts = earned.mean(-1, where=~self.sides).mean(-1)
            return {
                "self_play": earned[:, 0].mean((1, 2)),
                "cross_play": hosts[:, 1 : 1 + partners].mean(1) if partners else np.full(count, np.nan),
                **{f"vs_{name}": hosts[:, 1 + partners + index] for index, name in enumerate(scripts)},
            }

        final = by_visitor(returns) | {step_name(name): values for name, values in by_visitor(rewards).items()}
        return final, returns[:, 0].mean(-1, where=self.sides), steps[:, 0].mean((1, 2))

    def _exact_replies(self) -> Reply:
        def solve(env: Env, agents: Agent) -> Reply:
            # With a count beside them, as agents may have no params to map over.
            return jax.lax.map(lambda x: exact_reply(env, x[0]), (agents, np.arange(len(self.agents))))

        return jax.jit(solve, compiler_options=compiler_options(1))(self.env, stack(self.agents))

    def _trained_replies(self, own: np.ndarray, seed: int) -> Reply:
        best, left = [], []
        for side, variants in zip(self.sides, self._responders, strict=True):
            returns = trained_returns(variants, self.settings.updates, seed)
            best.append(returns[:, side].mean(1))
            left.append(returns[:, ~side].mean(1))
        return Reply(own, np.stack(best, -1), np.stack(left, -1))  # type: ignore[arg-type]

    def _variants(self, side: np.ndarray, options: Mapping[str, Any]) -> list[Variant]:
        seats, judge = tuple(np.flatnonzero(~side).tolist()), SelfPlay(env=self.env, episodes=self.settings.episodes)
        given = {"env": self.env, "opponent_seats": seats}
        return [Variant(OnPolicy.create(**{**options, **given, "opponent": own}), (judge,)) for own in self.agents]


def responder_options(learner: Mapping[str, Any], updates: int, changes: Mapping[str, Any]) -> dict[str, Any]:
    """Of the PPO that answers agents which `learner` trained."""
    options = overridden(_RESPONDER, {"anneal.updates": updates})
    seated = [learner, *(learner["learners"] if learner.get("name") == "mixed" and "learners" in learner else ())]
    if on_policy := next((own for own in seated if own.get("name") == "on_policy"), None):
        learner = {**learner, **on_policy}
        options |= {key: learner[key] for key in _INHERITED if key in learner}
        options["gamma"] = max(options["gamma"], learner["gamma"])
        if learner["critic"].get("shared"):
            options["critic"] = {key: learner["critic"][key] for key in ("shared", "network")}
    return merged(options, changes)


def trained_returns(variants: Sequence[Variant], updates: int, seed: int) -> np.ndarray:
    """`[variants, seats]`. Each is a setting of a sweep, so that all are trained in one program."""
    job = Job(variants, Schedule(seeds=1, seed=seed % 2**31, updates=updates, log_every=updates, final_rounds=4))
    job.run()
    assert job.final is not None
    return np.stack([job.final[f"self_play/return_{seat}"] for seat in range(job.algorithm.env.num_agents)], -1)
