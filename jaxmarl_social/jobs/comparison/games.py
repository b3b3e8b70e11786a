"""A game of a comparison: what can be measured on it, and what methods are tuned on by default."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import numpy as np

from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.config.compare import CompareConfig
from jaxmarl_social.config.evaluate import ScenarioSettings
from jaxmarl_social.config.run import RunConfig
from jaxmarl_social.core.errors import within
from jaxmarl_social.core.metrics import as_numbers, as_rates
from jaxmarl_social.envs import as_judged, make, with_options
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation import measures
from jaxmarl_social.evaluation.evaluators import measure_all
from jaxmarl_social.evaluation.ranking import GameKind, kind_of
from jaxmarl_social.jobs.experiment import build_evaluators
from jaxmarl_social.jobs.scenarios import built_in_scenarios


@dataclasses.dataclass(eq=False)
class Game:
    """Nothing here depends on the methods, so that adding a method changes no other method's tuning."""

    label: str
    env: Env  # on which every method is judged
    final_metrics: list[str]  # that every run ends with

    @functools.cached_property
    def kind(self) -> GameKind:
        return kind_of(self.env)

    @property
    def is_multi_agent(self) -> bool:
        """Without a second seat there is no audit and no tournament."""
        return self.env.num_agents > 1

    def has_scenarios(self, settings: ScenarioSettings) -> bool:
        return bool(settings.add or (settings.built_in and built_in_scenarios(self.env)))

    def metrics(self, seeds: int, audit: bool = True, tournament: bool = True) -> set[str]:
        """The metrics that a run of so many seeds has, with or without its audit and its tournament."""
        metrics = set(self.final_metrics)
        if not self.is_multi_agent:
            return metrics
        is_dilemma = "always_defect" in self.env.strategies and self.kind == "dilemma"
        if is_dilemma and {measures.SELF_PLAY, measures.VS_DEFECTOR} <= metrics:
            metrics.add(measures.BALANCED)
        if tournament:
            metrics.add(measures.TOURNAMENT)
        if audit:
            metrics |= {measures.SELF_PLAY, measures.GAIN, measures.VS_RESPONSE, measures.RESPONSE}
            metrics |= {f"vs_{name}/reward" for name in self.env.strategies}
            if seeds > 1:
                metrics.add(measures.CROSS_PLAY)
            if is_dilemma:
                metrics |= {measures.RESPONSE_COOPERATES, measures.WORST_CASE, measures.BALANCED}
        return metrics

    def tuning_metrics(self, config: CompareConfig, learner_metrics: Sequence[str] = ()) -> tuple[str, ...]:
        """The metrics that were asked for if the game or the learner has them, and otherwise the game's default."""
        asked = config.tuning_metrics
        if asked and set(asked) <= {*self.metrics(config.tuning_seeds), *learner_metrics}:
            return asked
        for name in (measures.EXPLOITABILITY, measures.SUCCESS):
            if name in self.final_metrics:
                return (name,)
        if self.kind == "zero_sum":  # Self-play then says nothing.
            return (measures.GAIN,)
        if self.kind == "dilemma":
            # Self-play alone would choose a setting that anyone can exploit, and the defector alone one that defects.
            return measures.SELF_PLAY, measures.VS_DEFECTOR
        return (measures.SELF_PLAY,) if self.is_multi_agent else (measures.default_metric(self.final_metrics),)

    def with_partners(self, metrics: Sequence[str]) -> list[str]:
        """Adds a metric `vs_NAME/reward` for each scripted player that one of `metrics` is measured against."""
        names = list(self.env.strategies) if measures.TOURNAMENT in metrics else []
        if measures.BALANCED in metrics:
            names.append("always_defect")
        return [*metrics, *(f"vs_{name}/reward" for name in names)]


def build_game(label: str, settings: Mapping[str, Any]) -> Game:
    """`settings` are those of a run on the game, with any learner."""
    config = RunConfig.from_config(settings)
    with within("env"):
        env = as_judged(make(**{str(key): value for key, value in config.env.items()}))
    with within("evaluation.env"):
        env = with_options(env, config.evaluation.env)
    with within("evaluation.evaluators"):
        evaluators, agent = build_evaluators(config.evaluation, env), scripted_agent(env, "random")
        return Game(label, env, metric_names(lambda: measure_all(evaluators, [agent], [], jax.random.key(0), False)))


def metric_names(measure: Callable[[], Mapping[str, Any]]) -> list[str]:
    """The names of the metrics that `measure` returns. It is traced, and nothing is computed."""
    shapes = jax.eval_shape(lambda: as_rates(measure()))
    return list(as_numbers(jax.tree.map(lambda x: np.ones((1, *x.shape)), shapes), 1))
