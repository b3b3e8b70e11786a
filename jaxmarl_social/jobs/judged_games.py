"""The game on which a stored run is judged, and what kind of game it is."""

from typing import Literal

from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs import as_judged, make, with_options
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.zero_sum import is_zero_sum_game
from jaxmarl_social.jobs.run_sources import Source
from jaxmarl_social.storage.plugins import rules_key

GameKind = Literal["dilemma", "zero_sum", "other"]


def loaded_game(source: Source) -> Env | None:
    """Only the library's own games and those that the user has registered, as no folder may load another.

    None also if the game's code is not that which the run was trained on.
    """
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
    rules = source.summary.get("game_version", 1), source.game.get("code")
    return env if (env.version, rules_key(env)) == rules else None


def kind_of(env: Env) -> GameKind:
    """Every matrix game has a cooperator and a defector, so a zero-sum one must be told first."""
    if env.num_agents < 2:
        return "other"
    if is_zero_sum_game(env):
        return "zero_sum"
    return "dilemma" if {"always_cooperate", "always_defect"} <= set(env.strategies) else "other"
