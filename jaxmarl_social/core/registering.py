"""The `register` decorator. It recognises flax's modules without loading flax."""

import functools
import inspect
import sys
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from jaxmarl_social.core.built_in import NETWORKS
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.registry import Registry

T = TypeVar("T")
_ARGUMENTS: dict[int, dict[str, Any]] = {}  # of the live instances of registered nnx modules, by their ids


def register(name: str) -> Callable[[T], T]:
    """A class decorator that names your game, wrapper, learner, hook, evaluator, policy or flax module.

    Configs and run folders store only this name. So give a command `--plugin FILE`, or import the file in Python,
    whenever the class is needed again. A notebook's cell may register the same name again. If a built-in class has the
    name, yours wins with a warning, and the built-in one is called `built_in:NAME`.
    """
    if not isinstance(name, str):
        raise ConfigError('register needs a name, as in @register("my_game").')

    def decorate(cls: Any) -> Any:
        if flax_api(cls):
            NETWORKS.register(name, cls)
            if flax_api(cls) == "nnx":
                _record_arguments(cls)
        elif isinstance(getattr(cls, "registry", None), Registry):
            cls.register_as(name)
        else:
            raise ConfigError(f"{cls!r} is not a game, wrapper, network, policy, hook, learner or evaluator.")
        return cls

    return decorate


def flax_api(cls: Any) -> str | None:
    """Whether `cls` is the class of a "linen" module or of an "nnx" module. None if it is neither."""
    bases = {f"{base.__module__}.{base.__name__}" for base in getattr(cls, "__mro__", ())}
    return next((api for api in ("linen", "nnx") if f"flax.{api}.module.Module" in bases), None)


def adopt_imported_module(name: str) -> None:
    """Let an unknown `name` stand for the flax module of that class name, if the user has imported exactly one."""
    if name in NETWORKS:
        return
    classes = [sys.modules[api].Module for api in ("flax.linen", "flax.nnx") if api in sys.modules]
    for cls in classes:
        classes += type.__subclasses__(cls)
    found = {cls for cls in classes if cls.__name__ == name and not cls.__module__.startswith("flax.")}
    if len(found) == 1:
        NETWORKS.adopt(found.pop())


def recorded_arguments(module: Any) -> dict[str, Any] | None:
    """The arguments with which an nnx module was built. None unless its class is registered."""
    return _ARGUMENTS.get(id(module))


def _record_arguments(cls: Any) -> None:
    """An nnx module forgets its arguments, but they are needed to save it and to build it anew for each seed."""
    construct, signature = cls.__init__, inspect.signature(cls.__init__)

    @functools.wraps(construct)
    def construct_and_record(self: Any, *args: Any, **kwargs: Any) -> None:
        construct(self, *args, **kwargs)
        if type(self) is cls:
            given = list(signature.bind(self, *args, **kwargs).arguments.items())[1:]
            _ARGUMENTS[id(self)] = {name: value for name, value in given if name != "rngs"}
            weakref.finalize(self, _ARGUMENTS.pop, id(self), None)

    cls.__init__ = construct_and_record
