"""Pytrees as arrays by name, which is how checkpoints hold them."""

from typing import Any

import jax
import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.storage.checkpoints import Arrays


def named_arrays(tree: Any) -> dict[str, Any]:
    """The leaves of a pytree by their dotted paths. Empty ones are left out, as Orbax refuses them."""
    leaves = jax.tree.leaves_with_path(tree)
    return {_name(path): leaf for path, leaf in leaves if leaf.size}


def filled(template: Any, arrays: Arrays) -> Any:
    """The inverse of `named_arrays`. Raises a `ConfigError` unless `arrays` are just those of `template`."""
    wanted = {name: x.shape for name, x in named_arrays(template).items()}
    found = {name: x.shape for name, x in arrays.items()}
    for name in wanted | found:
        if wanted.get(name) != found.get(name):
            saved, needed = (list(shapes[name][1:]) if name in shapes else "absent" for shapes in (found, wanted))
            raise ConfigError(f"the saved arrays do not fit: {name} is {saved} there and {needed} here.")
    return jax.tree.map_with_path(
        lambda path, x: arrays[_name(path)] if x.size else np.zeros(x.shape, x.dtype), template
    )


def _name(path: Any) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".")
