"""The gradient step that every learner takes. Its coefficients are arguments, so that they can be traced."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array
from jax.typing import ArrayLike

_ADAM = optax.scale_by_adam()


def init_optimiser(params: Any) -> optax.OptState:
    return _ADAM.init(params)


def clipped(grads: Any, max_norm: float | None) -> Any:
    return grads if max_norm is None else optax.clip_by_global_norm(max_norm).update(grads, optax.EmptyState())[0]


def descend(
    params: Any, grads: Any, state: optax.OptState, lr: ArrayLike, max_grad_norm: float | None = None
) -> tuple[Any, optax.OptState]:
    """One step of Adam, after clipping the gradient's global norm."""
    directions, state = _ADAM.update(clipped(grads, max_grad_norm), state)
    return jax.tree.map(lambda weight, direction: weight - lr * direction, params, directions), state


def regression_loss(error: Array, huber: float | None) -> Array:
    """Half the squared error, or with `huber` a loss that grows linearly beyond that threshold."""
    return optax.l2_loss(error) if huber is None else optax.huber_loss(error, delta=huber)


def cosine_decay(step: ArrayLike, steps: ArrayLike, final: ArrayLike) -> Array:
    """A factor that falls from 1 to `final` along half a cosine in `steps` steps, and then stays there."""
    progress = jnp.minimum(jnp.asarray(step, jnp.float32) / steps, 1.0)
    return 0.5 * (1 + jnp.cos(jnp.pi * progress)) * (1 - final) + final
