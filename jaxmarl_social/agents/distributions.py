"""Distributions over actions. Import this module where it is used: distrax takes over a second to load."""

import distrax
import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.arrays import short_sum
from jaxmarl_social.envs.spaces import draw

FEW_CHOICES = 16


class Categorical(distrax.Categorical):
    """Samples with one random number for each row, and never returns a masked choice."""

    def _sample_n(self, key: Array, n: int) -> Array:
        return draw(key, jnp.broadcast_to(self.probs, (n, *self.probs.shape)))

    def entropy(self) -> Array:
        if self.num_categories > FEW_CHOICES:
            return super().entropy()
        log_probs = jax.nn.log_softmax(self.logits)
        probs = jnp.exp(log_probs)
        return -short_sum(jnp.where(probs == 0, 0.0, log_probs) * probs)


class Interval(distrax.Uniform):
    """A uniform distribution that may be a single point. As it is never trained, it reports a log-density of 0."""

    @property
    def batch_shape(self) -> tuple[int, ...]:
        """Read from the bounds, as the shape that distrax stores is stale after a `vmap`."""
        return jnp.broadcast_shapes(self._low.shape, self._high.shape)

    def log_prob(self, value: Array) -> Array:
        return jnp.zeros_like(value)

    def mode(self) -> Array:
        return self.mean()


def masked(logits: Array, mask: Array | None) -> Array:
    """The lowest float where `mask` is false: unlike -inf, it leaves entropies and gradients finite."""
    return logits if mask is None else jnp.where(mask, logits, jnp.finfo(logits.dtype).min)


def categorical(logits: Array, mask: Array | None, multi_part: bool, greedy: bool = False) -> distrax.Distribution:
    """From logits `[..., choices]`, or `[..., parts, choices]` for independent parts."""
    logits = masked(logits, mask)
    if greedy:
        logits = masked(jnp.zeros_like(logits), jax.nn.one_hot(logits.argmax(-1), logits.shape[-1], dtype=bool))
    dist = Categorical(logits=logits)
    return distrax.Independent(dist, 1) if multi_part else dist


def gaussian(mean: Array, std: Array) -> distrax.Distribution:
    """Independent parts, `[..., parts]`."""
    return distrax.Independent(distrax.Normal(mean, jnp.broadcast_to(std, mean.shape)), 1)


def interval(low: Array, high: Array) -> distrax.Distribution:
    """Independent parts, `[..., parts]`."""
    return distrax.Independent(Interval(low, high), 1)
