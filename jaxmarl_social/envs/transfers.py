"""How payments between seats enter a timestep, whether a mechanism or a learner makes them."""

import jax.numpy as jnp
from jax.typing import ArrayLike

from jaxmarl_social.core.metrics import rate
from jaxmarl_social.envs.base import TimeStep

NET_TRANSFER, TRANSFERS, CREATED_REWARD = "net_transfer", "transfers", "created_reward"


def with_transfers(timestep: TimeStep, given: ArrayLike, received: ArrayLike) -> TimeStep:
    """Adds `received - given`, `[..., seats]`, to the rewards that are learned from, and leaves `raw_reward` alone.

    It reports three metrics, for each step of the game. Several calls on one timestep add up.

        net_transfer     `[seats]`, what each seat received less what it gave
        transfers        the reward for each seat that went from one seat to another
        created_reward   the mean of `net_transfer`, which is negative if reward was destroyed
    """
    shape = timestep.reward.shape
    given, received = (jnp.broadcast_to(jnp.asarray(x, jnp.float32), shape) for x in (given, received))
    net, steps = received - given, jnp.broadcast_to(timestep.game_steps, shape[:-1])
    totals = {
        NET_TRANSFER: net,
        TRANSFERS: jnp.minimum(given.mean(-1), received.mean(-1)),
        CREATED_REWARD: net.mean(-1),
    }
    metrics = dict(timestep.metrics)
    for name, total in totals.items():
        if name in metrics:
            total = total + metrics[name].total
        metrics[name] = rate(total, steps[..., None] if name == NET_TRANSFER else steps)
    return timestep._replace(reward=timestep.reward + net, metrics=metrics)
