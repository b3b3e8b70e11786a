"""A policy that looks its probabilities up."""

from typing import TYPE_CHECKING, Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Policy
from jaxmarl_social.core.options import static
from jaxmarl_social.envs.observation import Observation

if TYPE_CHECKING:
    from jaxmarl_social.agents.distributions import Distribution

NEVER = -1e4  # the logit of an action that is not taken


class Tabular(Policy):
    """Its params are the sorted `codes` of the observations that it knows, and a row of `logits` for each."""

    greedy: bool = static(False)

    @staticmethod
    def table(obs: Observation, logits: Array) -> dict[str, Array]:
        """The params, from a row of each for every observation."""
        order = jnp.argsort(codes := _codes(obs))
        return {"codes": codes[order], "logits": logits[order]}

    def __call__(self, params: Any, memory: Any, obs: Observation, mask: Array | None) -> tuple["Distribution", Any]:
        from jaxmarl_social.agents import distributions

        rows = jnp.searchsorted(params["codes"], _codes(obs), method="scan_unrolled")
        logits = jnp.asarray(params["logits"]).at[rows].get(mode="clip")
        return distributions.categorical(logits, mask, multi_part=False, greedy=self.greedy), None

    def as_greedy(self) -> Policy:
        return self.replace(greedy=True)


def _codes(obs: Observation) -> Array:
    """An observation's bits as one number."""
    bits = obs.flat() > 0
    powers = np.uint32(1) << np.arange(bits.shape[-1], dtype=np.uint32)
    return jnp.where(bits, powers, np.uint32(0)).sum(-1, dtype=jnp.uint32)
