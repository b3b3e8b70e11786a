"""Matches in which scripted players take some of the agents' seats."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.match import Match, Measure, Visitor
from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import split_axis, stack, take
from jaxmarl_social.core.metrics import Metrics
from jaxmarl_social.core.xla.backend import each
from jaxmarl_social.envs.base import Env


def visits(
    env: Env,
    agents: Sequence[Agent],
    names: Sequence[str],
    seatings: np.ndarray,
    key: Array,
    episodes: int,
    measure: Measure | None = None,
) -> Metrics:
    """The metrics `[strategies, seatings, ...]` when each of the strategies `names` takes each of the `seatings`.

    `seatings` is bool `[seatings, seats]`, and true for the seats of the scripted player.
    """
    built_in = [name for name in names if name in env.strategies]
    classics = [name for name in names if name not in env.strategies]
    if built_in and classics:  # The two kinds have different policies, and so cannot share a program.
        parts = (
            visits(env, agents, group, seatings, group_key, episodes, measure)
            for group, group_key in zip((built_in, classics), random.split(key), strict=True)
        )
        joined = jax.tree.map(lambda *leaves: jnp.concatenate(leaves), *parts)
        return take(joined, np.array([[*built_in, *classics].index(name) for name in names]))
    count, scripted = len(seatings), scripted_agent(env, names[0])
    scripts = stack([scripted_agent(env, name).params._replace(env=None) for name in names])

    def play(numbered: tuple[Array, Array]) -> Metrics:
        match, key = numbered
        script = take(scripts, match // count)._replace(env=env)
        visitor = Visitor(scripted.replace(params=script), jnp.asarray(seatings)[match % count])
        return Match(env, agents, visitor).play(key, episodes, measure)

    played = each(play, (jnp.arange(len(names) * count), random.split(key, len(names) * count)))
    return split_axis(played, (len(names), count))
