"""The states that a game names, as a learner would meet them."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import stack
from jaxmarl_social.envs.base import Env, TimeStep


def named_timesteps(env: Env) -> dict[str, TimeStep]:
    """For each of `env.openings`, the timesteps `[time, ...]` from the reset up to and including the named state."""
    key, named = jax.random.key(0), {}
    for name, moves in env.openings.items():
        played = [env.reset(key)]
        for actions in moves:
            played.append(env.step(key, played[-1][0], jnp.asarray(actions)))
        named[name] = stack([timestep for _, timestep in played])
    return named


def lettered(prefix: str, table: Array) -> dict[str, Array]:
    """A table with one axis for each seat's action as metrics: the entry `[0, 1]` is named `<prefix>/AB`."""
    return {f"{prefix}/{''.join(chr(ord('A') + a) for a in index)}": table[index] for index in np.ndindex(table.shape)}
