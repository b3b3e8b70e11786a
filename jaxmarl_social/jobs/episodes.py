"""Playing one episode, to be watched."""

from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np
from PIL import Image

from jaxmarl_social.agents.base import Agent, Move
from jaxmarl_social.agents.match import Episode, Match
from jaxmarl_social.core.xla.fusion import compiler_options
from jaxmarl_social.envs.base import Env
from jaxmarl_social.reporting.animation import Moment, as_gif, pictures_of


def episode_moments(env: Env, agents: Sequence[Agent], seed: int, steps: int) -> Iterator[Moment]:
    """The start, and then each of at most `steps` steps."""
    match = Match(env, agents)

    def watch(episode: Episode) -> tuple[tuple[Episode, Move], list[Any]]:
        players = zip(agents, episode.memories, strict=True)
        return match.advance(episode), [agent.attention(memory, episode.timestep) for agent, memory in players]

    start, advance = (jax.jit(function, compiler_options=compiler_options(0)) for function in (match.start, watch))
    episode = start(jax.random.key(seed))
    for _ in range(steps + 1):
        (following, move), by_agent = advance(episode)
        state, timestep, action = jax.device_get((episode.state, episode.timestep, move.action))
        attention = np.zeros((env.game.num_agents,) * 2)
        for agent, rounds in zip(agents, by_agent, strict=True):
            attention[np.ix_(agent.seats, agent.seats)] = 0 if rounds is None else np.mean(rounds, 0)
        yield Moment(state, timestep, attention, action)
        if timestep.done:
            return
        episode = following


def episode_pictures(env: Env, agents: Sequence[Agent], seed: int, steps: int) -> Iterator[Image.Image]:
    return pictures_of(env, episode_moments(env, agents, seed, steps))


def episode_gif(env: Env, agents: Sequence[Agent], steps: int) -> bytes:
    return as_gif(episode_pictures(env, agents, seed=0, steps=steps))
