"""Distributions over actions, and the only module that imports distrax. Import it where it is used: it loads slowly."""

import functools
from typing import Any

import distrax
import jax
import jax.numpy as jnp
from distrax import Distribution
from jax import Array

from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import added_up, argmax, entries, picked, short_sum
from jaxmarl_social.envs.spaces import draw_among

FEW_CHOICES = 16


class Categorical(distrax.Categorical):
    """Samples with one random number for each row, and never returns a masked choice.

    It holds an array over the rows for each choice, as XLA's CPU backend does not vectorise along a short last axis.
    """

    def __init__(self, logits: Any = None, probs: Any = None, mask: Array | None = None) -> None:
        logits = jnp.log(probs) if logits is None else logits
        (self._each_logit, self._each_prob), self._dtype = _normalised(logits, mask), jnp.int32

    @property
    def _logits(self) -> Array:
        return jnp.stack(self._each_logit, -1)

    @property
    def _probs(self) -> Array:
        return jnp.stack(self._each_prob, -1)

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return self._each_logit[0].shape

    def _sample_n(self, key: Array, n: int) -> Array:
        return draw_among(random.uniform(key, (n, *self.batch_shape)), [prob[None] for prob in self._each_prob])

    def log_prob(self, value: Array) -> Array:
        return picked(self._each_logit, value, -jnp.inf)

    def entropy(self) -> Array:
        terms = zip(self._each_logit, self._each_prob, strict=True)
        return -added_up(jnp.where(prob == 0, 0.0, log_prob) * prob for log_prob, prob in terms)


@jax.jit
def _normalised(logits: Array, mask: Array | None) -> tuple[list[Array], list[Array]]:
    """Each choice's log-probability, and its probability."""
    each = entries(logits) if mask is None else list(map(masked, entries(logits), entries(mask)))
    highest = jax.lax.stop_gradient(functools.reduce(jnp.maximum, each))
    shifted = [logit - highest for logit in each]
    powers = [jnp.exp(logit) for logit in shifted]
    total = added_up(powers)
    log_total, share = jnp.log(total), 1 / total
    return [logit - log_total for logit in shifted], [power * share for power in powers]


class Normal(distrax.Normal):
    def _sample_n(self, key: Array, n: int) -> Array:
        return self.loc[None] + self.scale[None] * random.normal(key, (n, *self.batch_shape))


class Gumbel(distrax.Gumbel):
    """distrax's own samples rely on rank promotion, which JAX may be set to refuse."""

    def _sample_n(self, key: Array, n: int) -> Array:
        return self.loc[None] + self.scale[None] * jax.random.gumbel(key, (n, *self.batch_shape), self.loc.dtype)


class Parts(distrax.Independent):
    """An action of independent parts, along the last axis of `distribution`."""

    def __init__(self, distribution: Distribution) -> None:
        super().__init__(distribution, 1)

    def log_prob(self, value: Array) -> Array:
        return short_sum(self.distribution.log_prob(value))

    def entropy(self) -> Array:
        return short_sum(self.distribution.entropy())


class Interval(distrax.Uniform):
    """A uniform distribution that may be a single point. As it is never trained, it reports a log-density of 0."""

    @property
    def batch_shape(self) -> tuple[int, ...]:
        """Read from the bounds, as the shape that distrax stores is stale after a `vmap`."""
        return jnp.broadcast_shapes(self._low.shape, self._high.shape)

    def _sample_n(self, key: Array, n: int) -> Array:
        return self.low[None] + (self.high - self.low)[None] * random.uniform(key, (n, *self.batch_shape))

    def log_prob(self, value: Array) -> Array:
        return jnp.zeros_like(value)

    def mode(self) -> Array:
        return self.mean()


class WithNeutralParts(Distribution):
    """The actions of `distribution` with further parts that are always 0, as `layout`, a `Bystander`, places them."""

    def __init__(self, distribution: Distribution, layout: Any) -> None:
        self.distribution, self._layout = distribution, layout

    @property
    def event_shape(self) -> tuple[int, ...]:
        return self._layout.action_space.shape

    def _sample_n(self, key: Array, n: int) -> Array:
        return self._layout.whole_action(self.distribution.sample(seed=key, sample_shape=n))

    def log_prob(self, value: Array) -> Array:
        return self.distribution.log_prob(self._layout.trained_action(value))

    def entropy(self) -> Array:
        return self.distribution.entropy()

    def mode(self) -> Array:
        return self._layout.whole_action(self.distribution.mode())


def masked(logits: Array, mask: Array | None) -> Array:
    """The lowest float where `mask` is false: unlike -inf, it leaves entropies and gradients finite."""
    return logits if mask is None else jnp.where(mask, logits, jnp.finfo(logits.dtype).min)


def categorical(logits: Array, mask: Array | None, multi_part: bool, greedy: bool = False) -> Distribution:
    """From logits `[..., choices]`, or `[..., parts, choices]` for independent parts."""
    choices = logits.shape[-1]
    if greedy:
        logits, mask = jnp.zeros_like(logits), jax.nn.one_hot(argmax(masked(logits, mask)), choices, dtype=bool)
    if choices <= FEW_CHOICES:
        dist = Categorical(logits, mask=mask)
    else:
        dist = distrax.Categorical(masked(logits, mask), dtype=jnp.int32)
    return Parts(dist) if multi_part else dist


def of_one_kind(dists: list[Any]) -> list[Any]:
    """Distributions that can be joined. Different policies may describe the same choices with different classes."""
    if len(set(map(jax.tree.structure, dists))) > 1 and all(hasattr(dist, "probs") for dist in dists):
        return [categorical(jnp.log(dist.probs), dist.probs > 0, multi_part=False) for dist in dists]
    return dists


def gaussian(mean: Array, std: Array) -> Distribution:
    """Independent parts, `[..., parts]`."""
    return Parts(Normal(mean, jnp.broadcast_to(std, mean.shape)))


def gumbel(location: Array) -> Distribution:
    """Independent parts of scale 1, `[..., parts]`."""
    return distrax.Independent(Gumbel(location, jnp.ones_like(location)), 1)


def interval(low: Array, high: Array) -> Distribution:
    """Independent parts, `[..., parts]`."""
    return Parts(Interval(low, high))
