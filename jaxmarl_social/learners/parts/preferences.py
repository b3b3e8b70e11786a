"""Social preferences as reward transforms, which leave the game and what its seats see as they are."""

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.errors import within
from jaxmarl_social.core.xla.backend import scan
from jaxmarl_social.envs import preferences
from jaxmarl_social.envs.base import Env
from jaxmarl_social.learners.parts.hooks import RewardTransform
from jaxmarl_social.learners.parts.rollout import Steps


class Preferring(preferences.Preference, RewardTransform):
    """Its state is the traces, `[games, seats]`."""

    def init(self, key: Array, env: Env, num_envs: int) -> Array:
        with within("reward_transforms"):
            self.check_seats(env.num_agents)
        return jnp.zeros((num_envs, env.num_agents), jnp.float32)

    def __call__(self, steps: Steps, state: Array) -> tuple[Array, Array]:
        def follow(earlier: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
            traces = self.traces(jnp.where(step[0][:, None], 0.0, earlier), step[1])
            return traces, traces

        state, traces = scan(follow, state, (steps.first, steps.after.reward))
        return self.utility(steps.after.reward, traces), state


class InequityAversion(preferences.InequityAversion, Preferring):
    pass


class SVO(preferences.SVO, Preferring):
    pass


class RewardExchange(preferences.RewardExchange, Preferring):
    pass
