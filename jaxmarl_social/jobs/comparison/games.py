"""A game of a comparison: what can be measured on it, and what methods are tuned on by default."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.config.evaluate import ScenarioSettings
from jaxmarl_social.config.run import Evaluation
from jaxmarl_social.core.metrics import as_numbers, as_rates
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation import measures
from jaxmarl_social.evaluation.evaluators import measure_all
from jaxmarl_social.evaluation.ranking import GameKind, kind_of
from jaxmarl_social.jobs.comparison.config import CompareConfig
from jaxmarl_social.jobs.experiment import build_evaluators
from jaxmarl_social.jobs.scenarios import built_in_scenarios


@dataclasses.dataclass(eq=False)
class Game:
    """Nothing here depends on the methods, so that one more of them changes no other's tuning."""

    env: Env  # on which every method is judged
    own_metrics: list[str]  # that every run ends with

    @classmethod
    def of(cls, env: Env, evaluation: Evaluation) -> "Game":
        evaluators, agent = build_evaluators(evaluation, env), scripted_agent(env, "random")
        return cls(env, metric_names(lambda: measure_all(evaluators, [agent], [], jax.random.key(0), False)))

    @functools.cached_property
    def kind(self) -> GameKind:
        return kind_of(self.env)

    @property
    def has_others(self) -> bool:
        """Without a second seat there is no audit and no tournament."""
        return self.env.num_agents > 1

    def has_scenarios(self, settings: ScenarioSettings | None) -> bool:
        return bool(settings and (settings.add or (settings.built_in and built_in_scenarios(self.env))))

    def metrics(self, seeds: int, audit: bool = True, tournament: bool = True) -> list[str]:
        """Those that runs of so many seeds can have."""
        audited = [measures.SELF_PLAY, measures.GAIN, measures.VS_RESPONSE, measures.RESPONSE]
        audited += [measures.CROSS_PLAY] * (seeds > 1) + [f"vs_{name}/reward" for name in self.env.strategies]
        played = [measures.TOURNAMENT] if tournament else []
        if "always_defect" in self.env.strategies and self.kind == "dilemma":
            audited += [measures.RESPONSE_COOPERATES, measures.WORST_CASE, measures.BALANCED]
            if {measures.SELF_PLAY, measures.VS_DEFECTOR} <= set(self.own_metrics):
                played.append(measures.BALANCED)
        if audit:
            played += audited
        return list(dict.fromkeys(self.own_metrics + played if self.has_others else self.own_metrics))

    def tuning_metrics(self, config: CompareConfig, of_learner: Sequence[str] = ()) -> tuple[str, ...]:
        """Those that were asked for if the game or the learner has them, and otherwise the game's default."""
        asked = config.tuning_metrics
        if asked and set(asked) <= {*self.metrics(config.tuning_seeds), *of_learner}:
            return asked
        if found := [name for name in (measures.EXPLOITABILITY, measures.SUCCESS) if name in self.own_metrics]:
            return (found[0],)
        if self.kind == "zero_sum":  # Self-play then says nothing.
            return (measures.GAIN,)
        if self.kind == "dilemma":
            # Self-play alone would choose a setting that anyone can exploit, and the defector alone one that defects.
            return measures.SELF_PLAY, measures.VS_DEFECTOR
        return (measures.SELF_PLAY,) if self.has_others else (measures.default_metric(self.own_metrics),)

    def partners_of(self, metrics: Sequence[str]) -> list[str]:
        """`metrics`, with those that name the scripted players whom they are measured against."""
        names = list(self.env.strategies) if measures.TOURNAMENT in metrics else []
        if measures.BALANCED in metrics:
            names.append("always_defect")
        return [*metrics, *(f"vs_{name}/reward" for name in names)]


def metric_names(measure: Callable[[], Any]) -> list[str]:
    """Of the metrics that `measure` returns. Nothing is computed."""
    shapes = jax.eval_shape(lambda: as_rates(measure()))
    return list(as_numbers(jax.tree.map(lambda x: np.ones((1, *x.shape)), shapes), 1))
