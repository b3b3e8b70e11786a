"""Adapters to and from other libraries, which the extra `interop` installs."""

from typing import Any

from jaxmarl_social.envs.base import Env


def to_jaxmarl(env: Env, extras: bool = False) -> Any:
    """`env` as a JaxMARL `MultiAgentEnv`. With `extras`, its `infos` tell a termination from a truncation."""
    from jaxmarl_social.interop.as_jaxmarl import AsJaxMARL

    return AsJaxMARL(env, extras)


def to_pettingzoo(env: Env, render_mode: str | None = None) -> Any:
    """`env` as a PettingZoo `ParallelEnv`."""
    from jaxmarl_social.interop.as_pettingzoo import AsPettingZoo

    return AsPettingZoo(env, render_mode)


def from_jaxmarl(env: Any, **options: Any) -> Env:
    """A JaxMARL environment as a game. Give the environment, or its name and the `options` of `jaxmarl.make`.

    The adapter's own `horizon`, `sides` and `shaping` may be among the options.
    """
    from jaxmarl_social.interop.jaxmarl_game import FromJaxMARL

    adapter_options = {name: options.pop(name) for name in ("horizon", "sides", "shaping") if name in options}
    return FromJaxMARL(id=env, options=options, **adapter_options)
