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
    """The metrics `[strategies, seatings, ...]`, from one program. `seatings`, bool `[seatings, seats]`, are theirs."""
    own = [name for name in names if name in env.strategies]
    if 0 < len(own) < len(names):  # Classics are another program.
        order, keys = [*own, *(name for name in names if name not in own)], random.split(key)
        parts = (
            visits(env, agents, *x, episodes, measure)
            for x in zip((own, order[len(own) :]), [seatings] * 2, keys, strict=True)
        )
        joined = jax.tree.map(lambda *leaves: jnp.concatenate(leaves), *parts)
        return take(joined, np.array([order.index(name) for name in names]))
    count, scripted = len(seatings), scripted_agent(env, names[0])
    scripts = stack([scripted_agent(env, name).params._replace(env=None) for name in names])

    def play(numbered: tuple[Array, Array]) -> Metrics:
        match, key = numbered
        script = take(scripts, match // count)._replace(env=env)
        visitor = Visitor(scripted.replace(params=script), jnp.asarray(seatings)[match % count])
        return Match(env, agents, visitor).play(key, episodes, measure)

    played = each(play, (jnp.arange(len(names) * count), random.split(key, len(names) * count)))
    return split_axis(played, (len(names), count))
