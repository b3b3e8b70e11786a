"""The base of games, learners, advantages and networks: an immutable pytree whose fields are its options."""

import dataclasses
from collections.abc import Iterable
from typing import Any, Self

import jax

from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import leaf
from jaxmarl_social.core.settings import dotted, overridden


class Component(OptionSet):
    """Options that are `static`, or `leaf`s of the pytree.

    JAX rebuilds a component without calling its constructor, so nothing is checked inside `jit`.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        _register_pytree(cls)


def _register_pytree(cls: type[Component]) -> None:
    statics = [field.name for field in dataclasses.fields(cls) if field.metadata.get("static")]
    leaves = [field.name for field in dataclasses.fields(cls) if field.name not in statics]

    def flatten(component: Component) -> tuple[list[Any], tuple[Any, ...]]:
        children = [(jax.tree_util.GetAttrKey(name), getattr(component, name)) for name in leaves]
        return children, (component.left_open, *(getattr(component, name) for name in statics))

    def unflatten(static_values: tuple[Any, ...], children: Iterable[Any]) -> Component:
        component = object.__new__(cls)
        vars(component).update(zip(["left_open", *statics, *leaves], (*static_values, *children), strict=True))
        return component

    jax.tree_util.register_pytree_with_keys(cls, flatten, unflatten)


class OpenComponent(Component):
    """Also takes options that it does not declare, and keeps them in `others` by their dotted names."""

    others: dict[str, Any] = leaf({})

    @classmethod
    def create(cls, **options: Any) -> Self:
        declared = {name: options.pop(name) for name in cls.option_names() if name in options}
        return cls(**declared | {"others": declared.get("others", {}) | dotted(options)})

    def to_config(self, without: Iterable[str] = ()) -> dict[str, Any]:
        return overridden(super().to_config([*without, "others"]), self.others)
