"""What training has gained each team."""

from collections.abc import Sequence

import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics, rate
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation.evaluators import Evaluator
from jaxmarl_social.evaluation.visits import visits


class TeamGain(Evaluator):
    """Measures how much each team has learned. It is a default in games of several teams, such as `tag`.

    Under `team_<k>/`, `return` is the mean return of a member. `untrained_return` is what random play earns in those
    seats against the same trained opponents, and `gain` is the difference.
    """

    @classmethod
    def suits(cls, env: Env) -> bool:
        return 1 < len(env.teams) < env.num_agents

    def validate(self) -> None:
        if len(self.env.teams) < 2:
            raise ConfigError(f"team_gain needs opponents, but {type(self.env.game).__name__} has only one team.")

    def __call__(self, agents: Sequence[Agent], key: Array) -> Metrics:
        members = np.array([[seat in team for seat in range(self.env.num_agents)] for team in ((), *self.env.teams)])
        returns = visits(self.env, agents, ["random"], members, key, self.episodes)["return"].total[0] / self.episodes
        metrics: Metrics = {}
        for team, seats in enumerate(members[1:]):
            trained, untrained = returns[0].mean(where=seats), returns[1 + team].mean(where=seats)
            figures = {"return": trained, "untrained_return": untrained, "gain": trained - untrained}
            metrics |= {f"team_{team}/{name}": rate(value) for name, value in figures.items()}
        return metrics
