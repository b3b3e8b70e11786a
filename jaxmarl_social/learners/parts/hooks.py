"""What hooks return, and the hook on the rewards that any learner learns from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import leaf
from jaxmarl_social.core.registry import Registry
from jaxmarl_social.envs.base import Env
from jaxmarl_social.learners.parts.rollout import Steps


def results_of(hook: Component, result: Any, names: Sequence[str], shape: tuple[int, ...]) -> tuple[Any, ...]:
    """What a hook returned, which is `names` and perhaps metrics, with the metrics. The first has this `shape`."""
    parts, who = tuple(result) if isinstance(result, tuple | list) else (result,), type(hook).__name__
    if len(parts) == len(names):
        parts = (*parts, {})
    if len(parts) != len(names) + 1 or not isinstance(parts[-1], dict):
        raise ConfigError(f"{who} must return its {' and its '.join(names)}, and may add a dict of metrics.")
    if jnp.shape(parts[0]) != shape:
        raise ConfigError(f"the {names[0]} of {who} must have the shape {shape}, got {jnp.shape(parts[0])}.")
    return parts


def check_unchanged(who: Component, before: Any, after: Any) -> None:
    """A state goes round a compiled loop, whose own error would not say whose it is."""
    was, now = (
        {
            jax.tree_util.keystr(path): f"{jnp.result_type(x)}{list(jnp.shape(x))}"
            for path, x in jax.tree.leaves_with_path(state)
        }
        for state in (before, after)
    )
    for path in (path for path in was | now if was.get(path) != now.get(path)):
        change = f"state{path} was {was.get(path, 'absent')} and is now {now.get(path, 'absent')}"
        raise ConfigError(f"{type(who).__name__} must keep its state's shapes and dtypes, but {change}.")


class RewardTransform(Component):
    """The base class for a change to the rewards that one learner learns from. Reported rewards stay the game's own.

    Implement `__call__`, and list it in `algo.reward_transforms`. Transforms apply in their order, before
    `normalise_rewards` and `reward_scale`.
    """

    registry = Registry(
        "reward transform",
        {
            "inequity_aversion": "learners.parts.preferences:InequityAversion",
            "svo": "learners.parts.preferences:SVO",
            "reward_exchange": "learners.parts.preferences:RewardExchange",
        },
    )

    def init(self, key: Array, env: Env, num_envs: int) -> Any:
        """Returns the state that it keeps from one rollout to the next, which is any pytree of arrays or None."""
        return None

    def __call__(self, steps: Steps, state: Any) -> tuple[Any, ...]:
        """Returns new rewards `[time, games, seats]` for `steps.after.reward`, the next state, and optionally a dict of
        metrics.
        """
        raise NotImplementedError


class Returns(NamedTuple):
    sums: Array  # [games, seats], discounted sums of the past rewards
    mean: Array  # [seats], of all the sums so far
    variance: Array
    seen: Array  # how many there were


class Normalise(RewardTransform):
    """Divides by a running standard deviation of each seat's returns, as in the PPO of OpenAI's Baselines.

    No mean is subtracted, and no episode's end clears the sums.
    """

    gamma: float = leaf()
    limit: float = leaf(10.0)

    def init(self, key: Array, env: Env, num_envs: int) -> Returns:
        seats = env.num_agents
        zeros = jnp.zeros((num_envs, seats), jnp.float32)
        return Returns(zeros, zeros[0], zeros[0] + 1, jnp.float32(1e-4))

    def __call__(self, steps: Steps, state: Returns) -> tuple[Array, Returns]:
        def absorb(old: Returns, reward: Array) -> tuple[Returns, Array]:
            sums, seen = self.gamma * old.sums + reward, old.seen + len(reward)
            share, shift = len(reward) / seen, sums.mean(0) - old.mean
            variance = (1 - share) * (old.variance + share * shift**2) + share * sums.var(0)
            scaled = jnp.clip(reward / jnp.sqrt(variance + 1e-8)[None], -self.limit, self.limit)
            return Returns(sums, old.mean + share * shift, variance, seen), scaled

        return jax.lax.scan(absorb, state, steps.after.reward)[::-1]
