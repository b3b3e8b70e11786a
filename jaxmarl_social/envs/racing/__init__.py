"""Two cars on a circuit with one narrow gap, after the racetrack of highway-env as Duque et al. changed it."""

from jaxmarl_social.envs.racing.game import Racing

__all__ = ["Racing"]
