"""The learner that answers fixed players in audits and scenarios.

It depends on the game and on the user's settings alone, so that every method of a game meets the same one.
"""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.match import NET_RETURN, SQUARED_RETURN, Match, with_net_return
from jaxmarl_social.config.evaluate import AuditSettings, ScenarioSettings
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import size_in_bytes
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics, pooled
from jaxmarl_social.core.registry import built_in_name
from jaxmarl_social.core.settings import flattened, overridden
from jaxmarl_social.envs import without_reward_wrappers
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.matrix import MatrixGame
from jaxmarl_social.envs.negotiation import Negotiation, RatioNegotiation, StrictNegotiation
from jaxmarl_social.envs.wrappers.mechanism import without_mechanisms
from jaxmarl_social.evaluation.evaluators import Evaluator
from jaxmarl_social.learners.on_policy.learner import OnPolicy
from jaxmarl_social.training.programs import Variant
from jaxmarl_social.training.runner import Job
from jaxmarl_social.training.schedule import Schedule

Settings = AuditSettings | ScenarioSettings
MOMENTS = ("return", NET_RETURN, SQUARED_RETURN)
_MEASURED_TIMES = 4  # the settings' episodes, on which a trained responder is measured
_EPISODES_AT_ONCE = 256
_ROLLOUT_BYTES = 2**27  # of observations; a game with many players gets a smaller batch
_SEATING = ("env", "opponent", "opponent_seats")


class Returns(NamedTuple):
    """The estimated return of one episode, with a last axis of seats."""

    mean: np.ndarray  # of the game's own reward
    net_mean: np.ndarray  # after transfers and payments, which is what a responder maximises
    standard_error: np.ndarray  # of `net_mean`

    @classmethod
    def from_moments(cls, mean: np.ndarray, net_mean: np.ndarray, mean_square: np.ndarray, episodes: int) -> "Returns":
        """From the means of the metrics `MOMENTS`."""
        return cls(mean, net_mean, np.sqrt(np.maximum(mean_square - net_mean**2, 0) / max(episodes - 1, 1)))


class _ReturnMoments(Evaluator):
    """Each seat's `MOMENTS`, with the responder and the fixed players in their seats."""

    def line_up(self, agents: Sequence[Agent], opponents: Sequence[Agent]) -> Sequence[Agent]:
        return [*agents, *opponents]

    def __call__(self, agents: Sequence[Agent], key: Array) -> Metrics:
        played = with_net_return(Match(self.env, agents).play_each(random.split(key, self.episodes)).metrics)
        return pooled({name: played[name] for name in MOMENTS})


def responder_options(env: Env, settings: Settings) -> dict[str, Any]:
    """The options of the responder's PPO, as plain data."""
    for key in _SEATING:
        if key in settings.algo:
            raise ConfigError("follows from the game and the players, and cannot be set.", key)
    env = without_mechanisms(without_reward_wrappers(env))  # A mechanism is part of a method.
    rollout_steps = 16 if env.horizon <= 16 else 32
    options = {
        "num_envs": 128,
        "rollout_steps": rollout_steps,
        "lr": 3e-3,
        "gamma": 0.97 if env.horizon <= 50 else 0.99,
        "gae_lambda": 0.9,
        "entropy": 0.03,
        "normalise_rewards": True,  # so that it learns alike at any scale of payoffs
        "anneal": {"updates": settings.updates, "lr": 0.1, "entropy": 0},
        "critic": {"shared": True, "network": {"name": built_in_name("mlp"), "hidden": [32]}},
        **_options_for_view(env),
    }
    game_bytes = rollout_steps * env.num_agents * size_in_bytes(env.observation_space)
    while options["num_envs"] > 4 and options["num_envs"] * game_bytes > _ROLLOUT_BYTES:
        options["num_envs"] //= 2
    return overridden(options, flattened(settings.algo))


def _options_for_view(env: Env) -> dict[str, Any]:
    """A network that can read the game's observations, with a smaller batch where a step costs much."""
    space = env.observation_space
    network: dict[str, Any]
    if space.image is not None and min(space.image.shape[:2]) >= 3:
        network = {"name": built_in_name("mlp"), "conv": [16], "stride": 2, "hidden": [64]}
        return {"network": network, "num_envs": 32, "minibatches": 4}
    if space.links is not None:
        has_entities = space.entities is not None and space.vector is not None
        network = {"name": built_in_name("mpnn"), "width": 32, "entity_attention": has_entities}
        return {"network": network, "minibatches": 4}
    if space.others is not None and space.vector is not None:
        return {"network": {"name": built_in_name("attention"), "width": 16, "memory": 8}, "num_envs": 64}
    # An agent that remembers can only be answered by a responder that does.
    if isinstance(env.game, MatrixGame) and space.vector.size <= 32:
        return {"network": {"name": built_in_name("gru"), "hidden": [16], "memory": 8}}
    # The observations of these games lie close together, so the network centres and scales them.
    if isinstance(env.game, Negotiation | RatioNegotiation | StrictNegotiation):
        network = {"name": built_in_name("gru"), "hidden": [32], "memory": 16, "input_centre": 0.3, "input_scale": 5}
        return {"network": network, "num_envs": 64}
    return {"network": {"name": built_in_name("gru"), "hidden": [64], "memory": 32}}


def responder(
    env: Env, options: Mapping[str, Any], seats: np.ndarray, opponent: Agent | None, settings: Settings
) -> Variant:
    """The responder in `seats`, bool `[seats]`. `opponent` plays all the others, if there are any."""
    seating = {"opponent": opponent, "opponent_seats": tuple(np.flatnonzero(~seats).tolist())} if opponent else {}
    judge = _ReturnMoments(env=env, episodes=min(settings.episodes, _EPISODES_AT_ONCE))
    return Variant(OnPolicy.create(**options, env=env, **seating), (judge,))


def trained_returns(responders: Sequence[Variant], settings: Settings, seed: int) -> Returns:
    """`[responders, seats]`, NaN for one that diverged. Each is a setting of a sweep, so all train in one program."""
    updates, per_round = settings.updates, responders[0].evaluators[0].episodes
    rounds = -(-_MEASURED_TIMES * settings.episodes // per_round)
    schedule = Schedule(seeds=1, seed=seed % 2**31, updates=updates, log_every=updates, final_rounds=rounds)
    job = Job(responders, schedule, swept=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "seed .* turned non-finite")  # It would read as one of the user's seeds.
        job.run()
    if not job.finite.all():
        warnings.warn("a trained responder turned non-finite. Lower its algo.lr.", stacklevel=2)
    assert job.final is not None
    seats = range(job.algorithm.env.num_agents)
    mean, net_mean, mean_square = (np.stack([job.final[f"{name}_{seat}"] for seat in seats], -1) for name in MOMENTS)
    return Returns.from_moments(mean, net_mean, mean_square, rounds * per_round)
