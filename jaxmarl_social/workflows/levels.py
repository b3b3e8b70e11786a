"""What mutual cooperation and mutual defection earn, which gives a dilemma's rewards their scale."""

import numpy as np

from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs import as_judged, make, with_options
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.matrix import COOPERATE, DEFECT, MatrixGame
from jaxmarl_social.evaluation.lineups import Player, play_lineups
from jaxmarl_social.evaluation.statistics import tied
from jaxmarl_social.workflows.methods import Source

_STRATEGIES = {"mutual cooperation": "always_cooperate", "mutual defection": "always_defect"}
_STEPS = 2**15  # that each strategy plays


def levels_of(source: Source) -> dict[str, float]:
    """Rewards for one step and seat. There are none if the game is no dilemma, or is not loaded."""
    env = _judged_game(source)
    if env is None or not {*_STRATEGIES.values()} <= {*env.strategies}:
        return {}
    if isinstance(env, MatrixGame) and env.fixed_length and min(env.table_shape) > DEFECT:
        table = np.asarray(env.payoffs)
        levels = [np.mean(table[(action,) * (table.ndim - 1)]) for action in (COOPERATE, DEFECT)]
    else:
        players = [Player(name, scripted_agent(env, name)) for name in _STRATEGIES.values()]
        played = play_lineups(env, players, np.array([[0], [1]]), max(_STEPS // env.horizon, 8), 0)["reward"]
        levels = list(played.total.sum(1) / played.cases.sum(1))
    return {} if tied(*levels) else dict(zip(_STRATEGIES, map(float, levels), strict=True))


def _judged_game(source: Source) -> Env | None:
    """Only the library's own games and those that the user has registered, as no folder may load another."""
    options, changes = source.config["env"], source.config["evaluation"]["env"]
    if options.get("name") not in GAMES.listed():
        return None
    wrappers = {
        name: own for name, own in (options.get("wrappers") or {}).items() if name not in source.reward_wrappers
    }
    try:
        env = with_options(as_judged(make(**options | {"wrappers": wrappers})), changes)
    except ConfigError:
        return None
    return env if env.version == source.summary.get("game_version", 1) else None
