"""Telling a zero-sum game by playing it."""

import jax
import numpy as np

from jaxmarl_social.core.xla.fusion import compiler_options
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.contract import random_play


def is_zero_sum_game(env: Env) -> bool:
    """Whether in random play the teams' rewards vary, and their sum does not."""
    if len(env.teams) < 2:
        return False
    play = jax.jit(lambda: random_play(env, jax.random.key(0), 8, 256), compiler_options=compiler_options(0))
    rewards = np.asarray(play().raw_reward)
    by_team = np.stack([rewards[..., list(team)].mean(-1) for team in env.teams], -1)
    totals = (np.ptp(paid.sum(-1)) for paid in (by_team, rewards))
    return min(totals) < 1e-4 * np.ptp(by_team)
