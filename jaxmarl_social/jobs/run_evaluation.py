"""Measuring a saved run again, on its own game or a changed one."""

import warnings
from collections.abc import Sequence
from functools import reduce
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.config.evaluate import EvaluateConfig
from jaxmarl_social.config.run import Evaluation
from jaxmarl_social.core.errors import ConfigError, warn_of_unused, within
from jaxmarl_social.core.metrics import Metrics, added, as_numbers
from jaxmarl_social.core.xla.devices import devices_for, even_share, over_devices
from jaxmarl_social.envs import env_config, with_options, without_reward_wrappers
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation.evaluators import Evaluator, default_episodes, evaluation_effort, measure_all
from jaxmarl_social.evaluation.exploitability import Exploitability
from jaxmarl_social.evaluation.tournament import warn_of_reward_wrappers
from jaxmarl_social.jobs.audit import Auditor
from jaxmarl_social.jobs.experiment import build_evaluators
from jaxmarl_social.jobs.players import finite_seeds
from jaxmarl_social.jobs.responder import responder_options
from jaxmarl_social.jobs.scenarios import ScenarioPlay, open_scenarios
from jaxmarl_social.learners.on_policy.learner import OnPolicy
from jaxmarl_social.learners.opponents import Opponents
from jaxmarl_social.reporting.results.scenario_scores import scenario_figures
from jaxmarl_social.storage.files import RESULTS_FORMAT
from jaxmarl_social.storage.plugins import code_key, rules_key
from jaxmarl_social.storage.provenance import provenance
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.run_request import check_same_classes
from jaxmarl_social.storage.saved_agents import SavedRun
from jaxmarl_social.storage.sources import Sources
from jaxmarl_social.training.programs import FINAL

_STREAM = FINAL + 1  # of a seed's random numbers, which training never draws from


class RunEvaluation:
    """The evaluation of every finite seed of one run. Whatever can be refused is refused at construction.

    `tuned_on` names the metrics by which its settings were chosen, whose scripted partners are not held out.
    """

    def __init__(self, config: EvaluateConfig, tuned_on: Sequence[str] = ()) -> None:
        with within("run"):
            self.run = run = SavedRun(config.run, config.checkpoint, config.setting)
            judged_game, judged = run.env(), Evaluation.from_config(run.config["evaluation"])
        with within("env"):
            self.env = with_options(judged_game, config.env)
            run.check_fits(self.env)
        self.config, self.seeds = config, finite_seeds(run)
        self.greedy = judged.greedy if config.greedy is None else config.greedy
        # No round is larger than training's, which is known to fit in memory.
        largest_round = judged.episodes or default_episodes(judged_game)
        episodes = config.episodes or largest_round * run.config["final_rounds"]
        self.rounds, per_round = -(-episodes // largest_round), even_share(episodes, largest_round)
        self.episodes = self.rounds * per_round
        named = (config.evaluators,) if isinstance(config.evaluators, str) else config.evaluators
        with within("evaluators"):
            if named == ():
                raise ConfigError("must name at least one evaluator.")
            evaluation = judged.replace(episodes=per_round, evaluators=named or judged.evaluators)
            self.evaluators = build_evaluators(evaluation, self.env)
            if judged.evaluators and not named:
                check_same_classes(RunFolder(run.path), build_evaluators(judged, judged_game))
        self.opponents = _fixed_opponents(run, self.env)
        self._free_seats = sorted(set(range(self.env.num_agents)).difference(*(x.seats for x in self.opponents)))
        learned = run.agents(self.seeds[0], config.role)
        self.separate_weights = len(learned) > 1 or bool(self.opponents)
        always_greedy = all(isinstance(agent.policy, NetworkPolicy) and agent.policy.greedy for agent in learned)
        self.samples = not self.greedy and not always_greedy
        self._trace()
        same_game = env_config(self.env) == env_config(judged_game)
        self._as_judged = same_game and self.greedy == judged.greedy and config.role == "agent"
        agents = [self.agent(seed) for seed in self.seeds] if config.audit or config.scenarios else []
        self._auditor, self._scenarios = None, None
        if config.audit:
            with within("audit"):
                self._auditor = Auditor(self.env, agents, config.audit)
        if config.scenarios:
            with within("scenarios"):
                self._scenarios = ScenarioPlay(self.env, run, agents, config.scenarios, tuned_on)
        self._warn_of_unused_settings(always_greedy)

    def results(self) -> dict[str, Any]:
        """Play. `final` maps each metric's name to one value for each of `seeds`, as in a run's summary."""
        rounds = (jax.device_get(self._program(self._shared(index), self._runs)) for index in range(self.rounds))
        totals = reduce(added, (jax.tree.map(np.float64, metrics) for metrics in rounds))
        return {
            "format": RESULTS_FORMAT,
            "kind": "evaluation",
            "run": str(self.run.path),
            "checkpoint": self.run.update,
            "fingerprint": self.run.fingerprint(),
            "setting": self.run.setting,
            "role": self.config.role,
            "greedy": self.greedy,
            "episodes": self.episodes,
            "seed": self.config.seed,
            "env": env_config(self.env),
            "game_version": self.env.version,
            "game_code": rules_key(self.env),
            "opponent": self._describe_opponents(),
            "evaluators": [evaluator.to_config(without=["env", "episodes"]) for evaluator in self.evaluators],
            "plugins": visitors_code_key(self.env, self.config),
            "seeds": self.seeds,
            **provenance(),
            "final": {name: values[: len(self.seeds)].tolist() for name, values in as_numbers(totals, 1).items()},
            "audit": self._audit(self._auditor) if self._auditor else None,
            "scenarios": self._play_scenarios(self._scenarios) if self._scenarios else None,
        }

    def _warn_of_unused_settings(self, always_greedy: bool) -> None:
        config, reasons = self.config, {}
        warn_of_reward_wrappers(self.env, config.env)
        if self._auditor:
            self._auditor.warn_of_unused_settings("audit.")
        if config.greedy is False and always_greedy:
            reasons["greedy=false"] = "these agents always take their best action"
        if config.gif_steps != EvaluateConfig(run="").gif_steps and not config.gif:
            reasons["gif_steps"] = "nothing is drawn without gif"
        if all(isinstance(evaluator, Exploitability) for evaluator in self.evaluators):
            exact = "the evaluators are exact, and play no episodes"
            if config.episodes:
                reasons["episodes"] = exact
            if config.seed and not (config.audit or config.scenarios or config.gif):
                reasons["seed"] = exact
        warn_of_unused(reasons)

    def _describe_opponents(self) -> Any:
        """The run's fixed opponents as plain data. A single one is given as its config named it."""
        members = [member for entry in self.run.opponents for member in entry["members"]]
        return None if not self.opponents else members[0] if len(members) == 1 else self.run.opponents

    def _audit(self, auditor: Auditor) -> dict[str, Any]:
        return {
            "settings": auditor.settings.to_config(),
            "as_judged": self._as_judged,
            "responder": None if auditor.exact else auditor.options,
            "seats": [np.flatnonzero(side).tolist() for side in auditor.sides],
            **auditor.run(self.config.seed)._asdict(),
        }

    def _play_scenarios(self, scenarios: ScenarioPlay) -> dict[str, Any]:
        played = scenarios.run(self.config.seed)
        return {
            "settings": scenarios.settings.to_config(),
            "as_judged": self._as_judged,
            "responder": scenarios.options,
            "played": played,
            "tuned_against": scenarios.tuned_against,
            "final": scenario_figures([played])[0],
        }

    def agent(self, seed: int, seats: Sequence[int] | None = None) -> Agent:
        """What `seed` learned, as it plays here."""
        agent = self.run.agent(seed, seats, self.config.role, env=self.env)
        return agent.as_greedy() if self.greedy else agent

    def line_up(self, seed: int) -> list[Agent]:
        """The players of that seed's self-play."""
        return [self.agent(seed, self._free_seats), *self.opponents]

    def _trace(self) -> None:
        """Stack the seeds, with copies to fill the last device, and trace."""
        devices = devices_for(len(self.seeds))
        seeds = np.resize(self.seeds, len(self.seeds) + -len(self.seeds) % devices)
        agents = [self.agent(seed, self._free_seats) for seed in seeds.tolist()]
        self._runs = (jax.tree.map(lambda *leaves: np.stack(leaves), *agents), seeds.astype(np.uint32))
        self._program = over_devices(self._measure, devices, evaluation_effort(self.evaluators))
        with within("evaluators"), jax.disable_jit(False):  # Loops would be unrolled.
            self._program.trace(self._shared(0), self._runs)

    def _shared(self, index: int) -> tuple[Any, ...]:
        return self.evaluators, self.opponents, np.array([self.config.seed, index], np.uint32)

    def _measure(self, shared: tuple[Sequence[Evaluator], list[Agent], Array], run: tuple[Agent, Array]) -> Metrics:
        (evaluators, opponents, (seed, index)), (agent, run_seed) = shared, run
        key = reduce(jax.random.fold_in, (_STREAM, seed, index), jax.random.key(run_seed))
        return measure_all(evaluators, [agent], opponents, key, self.greedy)


def visitors_code_key(env: Env, config: EvaluateConfig) -> str | None:
    """The key of any code of the user's that the responders, or the players of added scenarios, may run."""
    env, objects = without_reward_wrappers(env), list[Any]()
    for settings in (config.audit, config.scenarios):
        if settings and settings.algo:
            objects.append(OnPolicy.create(**responder_options(env, settings), env=env))
    if config.scenarios and config.scenarios.add:
        scenarios = open_scenarios(env, config.scenarios).values()
        objects += [member.policy for scenario in scenarios for member in scenario.background]
    return code_key(*objects)


def _fixed_opponents(run: SavedRun, env: Env) -> list[Agent]:
    """The players that the run was trained against. If it had one, that takes every seat that was not learned."""
    learned = {seat for agent in run.agents(run.seeds[0], env=env) for seat in agent.seats}
    free, agents = [seat for seat in range(env.num_agents) if seat not in learned], list[Agent]()
    sources = Sources(RunFolder(run.path))
    try:
        for entry in run.opponents:
            seats = free if len(run.opponents) == 1 else entry["seats"]
            if not set(seats) <= set(free) or len(free) < len(run.opponents):
                raise ConfigError("this game has no seats for it.")
            members = tuple(sources.opponent(env, member) for member in entry["members"])
            agents += Opponents(members=members, weights=entry["weights"]).seated(env, tuple(seats), 1, 1).agents()
    except ConfigError as error:
        warnings.warn(f"the run's fixed opponent cannot play, so the agents take its seats: {error}", stacklevel=2)
        return []
    return agents
