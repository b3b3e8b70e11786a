"""Whether agents answer kindness and defection in kind: the evaluations of Baker 2020 (arXiv 2011.05373)."""

from collections.abc import Sequence

import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent, Move
from jaxmarl_social.agents.match import Match
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics, Rate, rate
from jaxmarl_social.core.options import static
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.indirect_reciprocity import IndirectReciprocity
from jaxmarl_social.envs.matrix import DEFECT, is_two_by_two
from jaxmarl_social.evaluation.evaluators import Evaluator
from jaxmarl_social.evaluation.visits import visits

PROBES = ("always_cooperate", "always_defect", "tit_for_tat")
_PLAIN_PAIRING = {"hold_out": False, "last_always_plays": False, "last_enters_at": None, "last_plays_on_entry": False}


class Reciprocity(Evaluator):
    """Measures how often agents defect when a scripted player has the last seat. It is a default in
    `indirect_reciprocity`.

    `vs_<strategy>/defection` is the rate against that player. With three seats or more, `indirect_reciprocity` adds
    these:

    - `hold_out/defection_vs_<strategy>` is the rate of seat 0, which only watches before its one round against the
      player.
    - `hold_out/gap` is that rate against `always_defect` minus that rate against `always_cooperate`.
    - `rapport_<strategy>/defection` is the rate against a player that enters late.
    - `rapport_<strategy>/defection_among_agents` is the rate among the agents after it has entered.

    Attributes:
        entry: The round in which the late player enters.
    """

    entry: int = static(5, at_least=1)

    @classmethod
    def suits(cls, env: Env) -> bool:
        return isinstance(env.game, IndirectReciprocity) and env.num_agents == env.game.num_agents

    def validate(self) -> None:
        if not (self.suits(self.env) or is_two_by_two(self.env)):
            raise ConfigError("reciprocity needs indirect_reciprocity or a 2 x 2 matrix game, with all of its seats.")

    def __call__(self, agents: Sequence[Agent], key: Array) -> Metrics:
        keys, last = random.split(key, 4), np.arange(self.env.num_agents)[None] == self.env.num_agents - 1
        played = visits(self.env, agents, PROBES, last, keys[0], self.episodes, _against_last)["against_last"]
        metrics = {f"vs_{name}/defection": take(played, (index, 0)) for index, name in enumerate(PROBES)}
        if is_two_by_two(self.env):  # The other game counts this itself.
            cooperations, moves = Match(self.env, agents).play(keys[1], self.episodes)["cooperation"]
            metrics["self_play/defection"] = Rate((moves - cooperations).sum(), moves.sum())
        if self.env.num_agents == 2:
            return metrics

        def variant(key: Array, **pairing: int) -> Metrics:
            env = self.env.with_game(self.env.game.replace(**_PLAIN_PAIRING | pairing))
            return take(visits(env, agents, PROBES[:2], last, key, self.episodes), (slice(None), 0))

        held_out = take(variant(keys[2], hold_out=True)["defections"], (slice(None), 0))
        late = variant(keys[3], last_enters_at=self.entry, last_plays_on_entry=True)
        for index, name in enumerate(PROBES[:2]):
            metrics[f"hold_out/defection_vs_{name}"] = take(held_out, index)
            metrics[f"rapport_{name}/defection"] = take(late["defection_against_last"], index)
            metrics[f"rapport_{name}/defection_among_agents"] = take(late["defection_among_rest_since_entry"], index)
        return metrics | {"hold_out/gap": Rate(held_out.total[1] - held_out.total[0], held_out.cases[0])}


def _against_last(before: TimeStep, move: Move, after: TimeStep) -> Metrics:
    partners = before.active[:-1] & before.active[-1] & (after.game_steps > 0)
    moves = move.action.reshape(len(move.action), -1)[:, 0]  # A mechanism's parts follow the game's.
    return {"against_last": rate((partners & (moves[:-1] == DEFECT)).sum(), partners.sum())}
