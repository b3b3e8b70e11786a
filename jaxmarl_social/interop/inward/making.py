"""Making a JaxMARL environment from options that a config can hold."""

import contextlib
import dataclasses
import enum
import functools
import inspect
import io
import json
from collections.abc import Iterator, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax.core import FrozenDict

from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.options import as_python, checked
from jaxmarl_social.interop.outward import peer

_OPAQUE = ("params", "initial_state_buffer")  # pytrees, which only Python can give
# MPE looks these up in its `**kwargs`, and ignores any other.
_MPE_ARRAYS = ("rad", "moveable", "silent", "collide", "mass", "accel", "max_speed", "u_noise", "c_noise")
_MPE_NUMBERS = ("damping", "contact_force", "contact_margin")
_COUNTS = ("num_agents", "num_good_agents", "num_adversaries", "num_allies", "num_enemies", "num_landmarks", "num_obs")


class Options(dict):
    """The arguments of `jaxmarl.make` as plain data. They are static, and so must be hashable."""

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Options":
        return cls({name: value if name in _OPAQUE else _plain(value) for name, value in given.items()})

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(self._text())

    def __eq__(self, other: object) -> bool:
        return self._text() == other._text() if isinstance(other, Options) else super().__eq__(other)

    def _text(self) -> str:
        return json.dumps(self, sort_keys=True, default=id)


def _plain(value: Any) -> Any:
    if type(value).__name__ in ("Scenario", "Layout"):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, enum.Enum):
        return value.value
    return as_python(value)


@functools.cache
def make(name: str, options: Options) -> Any:
    """One object for each setting, since JaxMARL compiles anew for each."""
    jaxmarl = peer("jaxmarl")
    if name not in jaxmarl.registered_envs:
        raise ConfigError(unknown("JaxMARL environment", name, jaxmarl.registered_envs), "id")
    with within("options" if options else "id"), refusing(f"JaxMARL cannot make {name}"):
        with jax.ensure_compile_time_eval(), contextlib.redirect_stdout(io.StringIO()):
            env = jaxmarl.make(name, **{key: _argument(name, key, value) for key, value in options.items()})
        _check_all_are_used(name, env, options)
    return env


@contextlib.contextmanager
def refusing(problem: str) -> Iterator[None]:
    """JaxMARL meets a bad option with errors of many types. Its games broadcast as NumPy does."""
    try:
        with jax.numpy_rank_promotion("allow"):
            yield
    except ConfigError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise ConfigError(f"{problem}: {type(error).__name__}: {cause}") from error


def _argument(game: str, name: str, value: Any) -> Any:
    """An option in the form that the game's constructor needs."""
    with within(name):
        if name in _COUNTS:
            checked(value, int | None, {"at_most": 1000})
        if game.endswith("SMAX") and name == "scenario" and value is not None:
            return _scenario(value)
        if game == "overcooked" and name == "layout":
            return _layout(value)
        if game == "overcooked_v2" and name == "layout":
            return _layout_v2(value)
    if game.endswith("SMAX") and name == "params":
        return jax.tree.map(jnp.asarray, value, is_leaf=lambda x: isinstance(x, list))
    if game.endswith("SMAX") and name.startswith("unit_type_") and name[10:] not in ("names", "shorthands"):
        return jnp.array(value, jnp.float32)
    if (game.startswith("storm") and name == "payoff_matrix") or (game.startswith("MPE") and name in _MPE_ARRAYS):
        return jnp.array(value)
    return value


def _scenario(value: Any) -> Any:
    smax = peer("jaxmarl.environments.smax.smax_env")
    if isinstance(value, Mapping):
        return smax.Scenario(**{**value, "unit_types": jnp.array(value["unit_types"], jnp.uint8)})
    return _named("scenario", value, smax.MAP_NAME_TO_SCENARIO)


def _layout(value: Any) -> Any:
    layouts = peer("jaxmarl.environments.overcooked.layouts")
    if isinstance(value, Mapping):
        return FrozenDict({key: jnp.array(x) if isinstance(x, list) else x for key, x in value.items()})
    if not (rows := _rows(value)):
        return _named("layout", value, layouts.overcooked_layouts)
    if len(set(map(len, rows))) > 1 or set(cells := "".join(rows)) - set("WAXBOP ") or cells.count("A") != 2:
        raise ConfigError("needs rows of one length, made of W, X, B, O, P and spaces, with an A for each of 2 cooks.")
    return layouts.layout_grid_to_dict("\n".join(rows))


def _layout_v2(value: Any) -> Any:
    layouts = peer("jaxmarl.environments.overcooked_v2.layouts")
    if isinstance(value, Mapping):
        return layouts.Layout(**{**value, "static_objects": np.array(value["static_objects"])})
    if rows := _rows(value):
        return layouts.Layout.from_string("\n".join(rows))
    return _named("layout", value, layouts.overcooked_v2_layouts)


def _rows(value: Any) -> list[str] | None:
    """Of a drawn layout: a list of rows, or text of several lines."""
    if isinstance(value, str) and "\n" in value:
        return value.strip("\r\n").splitlines()
    return value if isinstance(value, list) else None


def _named(kind: str, name: Any, known: Mapping[str, Any]) -> Any:
    if name not in known:
        raise ConfigError(unknown(kind, name, known))
    return known[name]


def _check_all_are_used(game: str, env: Any, options: Options) -> None:
    """JaxMARL ignores some options in silence."""
    if game.startswith("MPE"):
        named = {name for kind in type(env).__mro__[:-1] for name in inspect.signature(kind).parameters} - {"kwargs"}
        for name in options.keys() - (known := {*named, *_MPE_ARRAYS, *_MPE_NUMBERS}):
            raise ConfigError(unknown("option", name, known), name)
    if game.endswith("SMAX") and options.get("scenario"):
        for name in ("num_allies", "num_enemies", "smacv2_position_generation", "smacv2_unit_type_generation"):
            if options.get(name, getattr(env, name)) != getattr(env, name):
                raise ConfigError(f"is {getattr(env, name)} in this scenario.", name)
