"""A game of a comparison: what can be measured on it, and what methods are tuned on by default."""

from typing import NamedTuple

import jax
import numpy as np

from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.core.metrics import as_numbers
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation.evaluators import measure_all
from jaxmarl_social.evaluation.zero_sum import is_zero_sum_game
from jaxmarl_social.workflows import measures
from jaxmarl_social.workflows.comparison.config import CompareConfig
from jaxmarl_social.workflows.configs import Evaluation, ScenarioSettings
from jaxmarl_social.workflows.experiment import build_evaluators
from jaxmarl_social.workflows.scenarios import built_in_scenarios


class Game(NamedTuple):
    """Nothing here depends on the methods, so that one more of them changes no other's tuning."""

    env: Env  # on which every method is judged
    own_metrics: list[str]  # that every run ends with

    @classmethod
    def of(cls, env: Env, evaluation: Evaluation) -> "Game":
        evaluators, agent = build_evaluators(evaluation, env), scripted_agent(env, "random")
        shapes = jax.eval_shape(lambda: measure_all(evaluators, [agent], [], jax.random.key(0), False))
        return cls(env, list(as_numbers(jax.tree.map(lambda x: np.ones((1, *x.shape)), shapes), 1)))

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
        audited += [measures.RESPONSE_COOPERATES] * self._is_dilemma
        played = audited * audit + [measures.TOURNAMENT] * tournament
        return list(dict.fromkeys(self.own_metrics + played * self.has_others))

    def tuning_metrics(self, config: CompareConfig) -> tuple[str, ...]:
        """Those that were asked for if the game has them, and otherwise its default."""
        asked = config.tuning_metrics
        return asked if asked and set(asked) <= set(self.metrics(config.tuning_seeds)) else self._default_metrics()

    def _default_metrics(self) -> tuple[str, ...]:
        if own := next((name for name in ("exploitability", "self_play/success") if name in self.own_metrics), None):
            return (own,)
        if self._is_dilemma:
            # Self-play alone would choose a setting that anyone can exploit, and the defector alone one that defects.
            return measures.SELF_PLAY, measures.VS_DEFECTOR
        if is_zero_sum_game(self.env):  # Self-play then says nothing.
            return (measures.GAIN,)
        return (measures.SELF_PLAY,) if self.has_others else (measures.default_metric(self.own_metrics),)

    @property
    def _is_dilemma(self) -> bool:
        return self.has_others and {"always_cooperate", "always_defect"} <= set(self.env.strategies)
