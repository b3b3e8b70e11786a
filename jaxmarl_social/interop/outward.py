"""What the adapters to other libraries share."""

import contextlib
import io
import sys
from typing import Any

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.errors import require
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import Discrete


def peer(module: str) -> Any:
    """JaxMARL prints while it loads, and then puts back the streams that the process began with."""
    errors = sys.stderr
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(errors):
        return require(module, "interop")


def agent_names(env: Env) -> list[str]:
    return [f"agent_{seat}" for seat in range(env.num_agents)]


def flat_rows(obs: Observation) -> Array:
    """`[seats, features]`: `obs.flat()` and then the links, for which other libraries have no place of their own."""
    return jnp.concatenate([x.reshape(len(x), -1) for x in obs if x is not None], -1, dtype=jnp.float32)


def flat_size(env: Env) -> int:
    return sum(field.size for field in env.observation_space if field is not None)


def action_space(env: Env, spaces: Any) -> Any:
    """One seat's actions, in the classes of `spaces`: Gymnasium's module, or JaxMARL's."""
    space: Any = env.action_space
    if not isinstance(space, Discrete):
        return spaces.Box(*space.bounds(), space.shape)
    return spaces.MultiDiscrete(list(space.sizes)) if space.parts else spaces.Discrete(space.choices)
