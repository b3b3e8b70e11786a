"""Playing through JaxMARL's wrappers.

A wrapper overrides `step`, which resets an episode that ends, and forwards `step_env` and the masks to the environment
inside. So `step_env` would skip the wrapper, `step` hides the last observation, and the masks get the wrong state.
"""

import math
from collections.abc import Callable
from typing import Any

import jax

from jaxmarl_social.core.errors import ConfigError


def layers_of(env: Any) -> list[Any]:
    """`env` and what it wraps, outermost first."""
    name = _inside(env)
    return [env] if name is None else [env, *layers_of(getattr(env, name))]


def depth(env: Any, name: str) -> float:
    """How far up its classes `env` defines `name`; infinite if it does not, or only forwards it."""
    return next((index for index, owner in enumerate([env, *type(env).__mro__]) if name in vars(owner)), math.inf)


def step_without_reset(env: Any) -> Callable[..., Any] | None:
    """What `env.step` does short of a reset; None if the two cannot be parted."""
    if _rules_are_in_step_env(env):
        return env.step_env
    steady = _steady(env)
    return None if steady is None else steady.step


def state_finder(env: Any, layer: Any) -> Callable[[Any], Any]:
    """Picks the state of `layer` out of that of `env`, which wraps it."""
    if layer is env:
        return lambda state: state
    wanted = _form(jax.eval_shape(layer.reset, jax.random.key(0))[1])

    def find(state: Any) -> Any:
        parts = jax.tree.leaves(state, is_leaf=lambda part: _form(part) == wanted)
        found = [part for part in parts if _form(part) == wanted]
        if len(found) != 1:
            raise ConfigError(
                f"the state of the wrapper {type(env).__name__} must hold that of {type(layer).__name__} once, "
                f"but holds {len(found)} of its form."
            )
        return found[0]

    return find


def _form(tree: Any) -> Any:
    return jax.tree.structure(tree), [(x.shape, x.dtype) for x in jax.tree.leaves(tree)]


def _inside(env: Any) -> str | None:
    return next((name for name in ("_env", "env") if hasattr(vars(env).get(name), "agents")), None)


def _rules_are_in_step_env(env: Any) -> bool:
    """Whether `env` defines `step_env`, and does not override `step`, which might add to the rules."""
    return depth(env, "step_env") < depth(env, "step")


def _steady(env: Any) -> Any:
    """A stand-in for `env` whose `step` never resets."""
    if _rules_are_in_step_env(env):
        return _Steady(env)
    if not (name := _inside(env)) or "step" in vars(env) or (inside := _steady(getattr(env, name))) is None:
        return None
    copy = object.__new__(type(env))  # `copy.copy` never returns from a wrapper's `__getattr__`.
    vars(copy).update(vars(env), **{name: inside})
    return copy


class _Steady:
    def __init__(self, env: Any) -> None:
        self._whole = env

    def __getattr__(self, name: str) -> Any:
        return getattr(self._whole, name)

    def step(self, key: jax.Array, state: Any, actions: Any, reset_state: Any = None) -> Any:
        """With the half of the key that JaxMARL's `step` would use."""
        return self._whole.step_env(jax.random.split(key)[0], state, actions)
