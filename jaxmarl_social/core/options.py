"""Declaring an option, and checking a value against its annotation and range."""

import dataclasses
import math
import numbers
import operator
import sys
import types
import typing
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated, Any, Generic, Literal, TypeVar

from jaxmarl_social.core.display import brief
from jaxmarl_social.core.errors import BadValueError, ConfigError, unknown, within

_BOUNDS = {"at_least": operator.ge, "at_most": operator.le, "above": operator.gt, "below": operator.lt}

T_co = TypeVar("T_co", covariant=True)

if TYPE_CHECKING:

    class Parsed(Generic[T_co]):
        """For type checkers: an option that reads as this type, and may be given as a name, a mapping or a list."""

        def __get__(self, instance: object, owner: type | None = None) -> T_co: ...
        def __set__(self, instance: object, value: Any) -> None: ...

else:
    Parsed = Annotated[T_co, "or as in a config"]


class _Required:
    def __repr__(self) -> str:
        return "<required>"


REQUIRED: Any = _Required()


def static(default: Any = REQUIRED, **bounds: float) -> Any:
    """Declares an option that is a size or a switch. It is an ordinary Python value, and changing it compiles a new
    program.

    Args:
        default: The default value. Without one, the option is required.
        **bounds: Any of `at_least`, `at_most`, `above` and `below`.
    """
    return dataclasses.field(default_factory=lambda: default, metadata={"static": True, "bounds": bounds})


def leaf(default: Any = REQUIRED, *, tune: Any = None, **bounds: float) -> Any:
    """Declares an option that is a coefficient or a nested component.

    A coefficient is a traced number during training. It can therefore be swept and annealed, but not used in an `if`.

    Args:
        default: The default value. Without one, the option is required.
        tune: The values that a comparison tries. True means a factor of 4 each way from the method's own value. You can
            also give a range as `(low, high)`, or a list of values. False on a nested component keeps all of it out of
            the search.
        **bounds: Any of `at_least`, `at_most`, `above` and `below`.
    """
    return dataclasses.field(default_factory=lambda: default, metadata={"bounds": bounds, "tune": tune})


def derived(default: Any = None, static: bool = True) -> Any:
    """A fact that `derive` or `bound_to` supplies. It is neither an argument nor saved."""
    return dataclasses.field(default=default, init=False, metadata={"static": static})


def default_of(field: dataclasses.Field) -> Any:
    return field.default if field.default_factory is dataclasses.MISSING else field.default_factory()


def checked(value: Any, annotation: Any, bounds: Mapping[str, float]) -> Any:
    """`value` as the annotated type, or a `ConfigError`. Traced values have no content to check yet."""
    if value is REQUIRED:
        raise BadValueError("is required.")
    if annotation is Any or _is_traced(value):
        return value
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        return _first_that_fits(value, arguments, bounds)
    if origin in (Literal, tuple) or annotation in (int, float, bool, str):
        value = as_python(value)
    if origin is Literal:
        return _one_of(value, arguments)
    if origin is tuple:
        if not isinstance(value, Sequence) or isinstance(value, str | bytes):
            raise BadValueError(f"must be a list, got {brief(value)}.")
        return tuple(_entry(position, item, arguments[0], bounds) for position, item in enumerate(value))
    if annotation in (int, float):
        return _in_bounds(_number(value, annotation), bounds)
    if hasattr(annotation, "from_config"):
        return annotation.from_config(value)
    if not isinstance(value, origin or annotation):
        wanted = {bool: "true or false", str: "text", dict: "a mapping"}.get(origin or annotation, annotation.__name__)
        raise BadValueError(f"must be {wanted}, got {brief(value)}.")
    return value


def checked_argument(key: str, value: Any, annotation: Any, **bounds: float) -> Any:
    """`checked`, for an argument that belongs to no `OptionSet`. An error names its `key`."""
    with within(key):
        return checked(value, annotation, bounds)


def as_python(value: Any) -> Any:
    """An array, a scalar or a table of NumPy, JAX or pandas as the numbers, text and lists that it holds."""
    if _is_traced(value) or isinstance(value, type):
        return value
    if hasattr(value, "to_numpy"):
        value = value.to_numpy()
    return value.tolist() if hasattr(value, "tolist") else value


def _entry(position: int, value: Any, annotation: Any, bounds: Mapping[str, float]) -> Any:
    with within(str(position)) if isinstance(value, Mapping) and hasattr(annotation, "from_config") else nullcontext():
        return checked(value, annotation, bounds)


def _is_traced(value: Any) -> bool:
    return "jax" in sys.modules and isinstance(value, sys.modules["jax"].core.Tracer)


def _first_that_fits(value: Any, annotations: tuple[Any, ...], bounds: Mapping[str, float]) -> Any:
    if value is None and types.NoneType in annotations:
        return None
    is_group = types.NoneType in annotations and hasattr(annotations[0], "from_config")
    if is_group and isinstance(as_python(value), bool):
        # An optional group of options is switched on, with its defaults, or off.
        return checked({}, annotations[0], bounds) if value else None
    errors = []
    for annotation in annotations:
        try:
            return checked(value, annotation, bounds)
        except ConfigError as error:
            errors.append(error)
    words = [word for x in annotations if typing.get_origin(x) is Literal for word in typing.get_args(x)]
    if words and annotations[0] in (int, float) and isinstance(value, str):
        raise BadValueError(f"must be a number or one of {', '.join(map(str, words))}, got {brief(value)}.")
    raise errors[0]


def _one_of(value: Any, choices: tuple[Any, ...]) -> Any:
    if value in choices and not isinstance(value, bool):
        return choices[choices.index(value)]
    if all(isinstance(choice, str) for choice in choices):
        raise BadValueError(unknown("value", value, choices))
    raise BadValueError(f"must be {' or '.join(map(str, choices))}, got {brief(value)}.")


def _number(value: Any, kind: type) -> Any:
    """Plain YAML reads `1e-3` as text, and `1e5` is a whole number although it is written as a float."""
    try:
        number = value if isinstance(value, numbers.Integral) else float(value)
        fits = math.isfinite(number) and (kind is float or number == int(number))
    except (TypeError, ValueError, OverflowError):
        fits = False
    if not fits or isinstance(value, bool):
        raise BadValueError(f"must be a {'whole' if kind is int else 'finite'} number, got {brief(value)}.")
    return kind(number)


def _in_bounds(number: float, bounds: Mapping[str, float]) -> float:
    if not all(_BOUNDS[name](number, bound) for name, bound in bounds.items()):
        wanted = " and ".join(f"{name.replace('_', ' ')} {bound}" for name, bound in bounds.items())
        raise BadValueError(f"must be {wanted}, got {number}.")
    return number
