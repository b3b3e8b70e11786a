"""Coefficients that change in the course of a run."""

from typing import Any

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxmarl_social.core.component import Component, OpenComponent
from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.options import checked, leaf
from jaxmarl_social.core.settings import position


class Anneal(OpenComponent):
    """A schedule. Over `updates` updates, coefficients move along half a cosine to multiples of their start.

    Any coefficient of the learner may be given by its dotted name, as in `loss_terms.my_term.weight=0`. A value of None
    switches off a schedule that an experiment has set.

    Attributes:
        updates: The number of updates that the schedule lasts. On the command line, the default is the length of the
            run.
        lr: The multiple of its start at which the step size ends. Set it to 1 to keep the step size constant.
    """

    updates: int = leaf(at_least=1, below=2**31)
    lr: float = leaf(0.05, at_least=0)

    def derive(self) -> dict[str, Any]:
        finals = {}
        for key, final in self.others.items():
            if final is None:  # A config switches off what it has inherited.
                continue
            with within(key):
                finals[key] = checked(final, float, {"at_least": 0})
        return {"others": finals}

    def factor(self, updates: ArrayLike, final: ArrayLike) -> Array:
        """Falls from 1 to `final` along half a cosine, and then stays there."""
        progress = jnp.minimum(jnp.asarray(updates, jnp.float32) / self.updates, 1.0)
        return 0.5 * (1 + jnp.cos(jnp.pi * progress)) * (1 - final) + final


def scaled(node: Any, key: str, factor: ArrayLike) -> Any:
    """An unchecked copy of a component, with the coefficient at the dotted `key` multiplied by `factor`."""
    name, _, rest = key.partition(".")
    if not key:
        if not isinstance(node, float | Array):
            raise ConfigError(f"only a real coefficient can be annealed, but this is {node!r}.")
        return node * factor
    if isinstance(node, tuple):
        index = _position(name, node)
        return (*node[:index], scaled(node[index], rest, factor), *node[index + 1 :])
    if isinstance(node, OpenComponent) and key in node.others:
        return node.bound_to(others=node.others | {key: scaled(node.others[key], "", factor)})
    if name not in (known := node.declared_options() if isinstance(node, Component) else {}):
        raise ConfigError(unknown("coefficient", name, known))
    declared, value = known[name].field.metadata, scaled(known[name].value, rest, factor)
    if declared.get("static"):
        raise ConfigError(f"{name} is static. Declare it with `leaf`.")
    if not rest:
        checked(value, float, {key: x for key, x in declared.get("bounds", {}).items() if key in ("at_most", "below")})
    return node.bound_to(**{name: value})


def by_position(node: Any, key: str) -> str:
    """A dotted key of `scaled`, with the entries of lists as their positions. A coefficient has one such name."""
    name, _, rest = key.partition(".")
    if not rest or (isinstance(node, OpenComponent) and key in node.others):
        return key
    if isinstance(node, tuple):
        index = _position(name, node)
        return f"{index}.{by_position(node[index], rest)}"
    return f"{name}.{by_position(getattr(node, name), rest)}"


def _position(name: str, entries: tuple) -> int:
    return position(name, [isinstance(entry, Component) and _name_of(entry) for entry in entries])


def _name_of(hook: Component) -> str | None:
    try:
        return hook.registry.name_of(type(hook)) if hook.registry else None
    except ConfigError:
        return None
