"""How often the agents beat a scripted player."""

from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.match import Match, Visitor
from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.core import random
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.metrics import Metrics, prefixed, rate
from jaxmarl_social.core.options import static
from jaxmarl_social.core.xla.backend import each
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.solvable import is_solvable
from jaxmarl_social.evaluation.evaluators import Evaluator


class WinRate(Evaluator):
    """Plays each team in turn against a scripted player in all other seats. It is a default in `kuhn`, `leduc` and
    `battle`.

    A team wins if its mean return is above that of the others, and draws if they are equal. A game that pays for more
    than winning names its winner in the metric `won`, `[teams]`. Under `vs_<opponent>/`, it reports `win_rate`,
    `draw_rate` and `score`, which is the wins plus half the draws, both overall and for each team.

    Attributes:
        opponent: The name of the scripted player.
    """

    opponent: str = static("random")

    @classmethod
    def suits(cls, env: Env) -> bool:
        """The solvable games are the duels."""
        return is_solvable(env.game) and len(env.teams) == 2

    def validate(self) -> None:
        if len(self.env.teams) < 2:
            raise ConfigError(f"win_rate needs opponents, but {type(self.env.game).__name__} has only one team.")
        with within("opponent"):
            scripted_agent(self.env, self.opponent)

    def __call__(self, agents: Sequence[Agent], key: Array) -> Metrics:
        opponent, teams = scripted_agent(self.env, self.opponent), self.env.teams

        def leads(match: tuple[Array, Array, Array]) -> Array:
            team, seats, keys = match
            played = Match(self.env, agents, Visitor(opponent, ~seats)).play_each(keys).metrics
            if "won" in played and (won := played["won"].total).shape[1:] == team.shape:
                return won.sum(1, where=team) - won.sum(1, where=~team)
            returns = played["return"].total
            return returns.mean(1, where=seats) - returns.mean(1, where=~seats)

        members = np.array([[seat in team for seat in range(self.env.num_agents)] for team in teams])
        lead = each(leads, (np.eye(len(teams), dtype=bool), members, random.split(key, (len(teams), self.episodes))))
        outcomes = {"win_rate": lead > 0, "draw_rate": lead == 0, "score": (1 + jnp.sign(lead)) / 2}
        metrics = {}
        for name, values in outcomes.items():
            metrics[name] = rate(values.mean())
            metrics |= {f"{name}_{team}": rate(by_episode.mean()) for team, by_episode in enumerate(values)}
        return prefixed(f"vs_{self.opponent}", metrics)
