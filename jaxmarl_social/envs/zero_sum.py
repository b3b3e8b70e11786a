"""Telling a zero-sum game by playing it, or from its rules."""

import jax
import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.xla.fusion import compiler_options
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.contract import random_play
from jaxmarl_social.envs.matrix import MatrixGame
from jaxmarl_social.envs.solvable import is_solvable


def is_zero_sum_game(env: Env) -> bool:
    """Whether in random play the teams' rewards vary, and their sum does not."""
    if len(env.teams) < 2:
        return False
    play = jax.jit(lambda: random_play(env, jax.random.key(0), 8, 256), compiler_options=compiler_options(0))
    rewards = np.asarray(play().raw_reward)
    by_team = np.stack([rewards[..., list(team)].mean(-1) for team in env.teams], -1)
    totals = (np.ptp(paid.sum(-1)) for paid in (by_team, rewards))
    return min(totals) < 1e-4 * np.ptp(by_team)


def check_not_zero_sum(game: Env) -> None:
    """Refuses a duel with an exact solver, and a table of payoffs with a constant sum. It compiles nothing."""
    payoffs = game.payoffs if isinstance(game, MatrixGame) else None
    if is_solvable(game) or (isinstance(payoffs, np.ndarray) and np.ptp(payoffs.sum(-1)) == 0):
        raise ConfigError("needs a game in which all seats can gain together, but here one wins what another loses.")
