"""Whether saved weights can play a game, and in which seats."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np

from jaxmarl_social.agents.base import Policy
from jaxmarl_social.agents.networks import Network
from jaxmarl_social.core.built_in import WRAPPERS
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.registry import BUILT_IN
from jaxmarl_social.envs import env_config
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import Discrete, Space
from jaxmarl_social.envs.wrappers import Wrapper
from jaxmarl_social.envs.wrappers.mechanism import mechanisms_of, without_mechanisms
from jaxmarl_social.storage.migrations.rules import carries_over

GameDescription = Mapping[str, Any]  # what `describe_game` gives

_FOR_ANY_NUMBER = {"entities": "mpnn with entity_attention=true", "others": "attention"}


def describe_game(env: Env) -> dict[str, Any]:
    """What an agent depends on, as plain data."""
    observation = {name: list(x.shape) for name, x in env.observation_space._asdict().items() if x is not None}
    described = {
        "name": env_config(env)["name"],
        "version": env.version,
        "seats": env.num_agents,
        "teams": [list(team) for team in env.teams],
        "observation": observation,
        "actions": env.action_space.to_config(),
        "view": {option: getattr(env.game, option) for option in env.game.view_options},
        "columns": added_columns(env),
    }
    return described | ({"mechanisms": names} if (names := _mechanism_names(env)) else {})


def unknown_mechanisms(trained: GameDescription, env: Env) -> list[int]:
    """The positions in `mechanisms_of(env)` of the mechanisms that the `trained` game did not have."""
    return [index for index, name in enumerate(_mechanism_names(env)) if name not in trained.get("mechanisms", ())]


def as_known(trained: GameDescription, env: Env) -> Env:
    """`env` as the agents of the `trained` game play it, which is without the mechanisms that they do not know."""
    return without_mechanisms(env, unknown_mechanisms(trained, env))


def _mechanism_names(env: Env) -> list[str]:
    return [WRAPPERS.name_of(type(mechanism)).removeprefix(BUILT_IN) for mechanism in mechanisms_of(env)]


def added_columns(env: Env) -> dict[str, list[str]]:
    """For each field of the observation, the wrappers that add to it or change it, innermost first.

    A wrapper changes a field if it gives it another shape, and all fields if it has `view_options`.
    """
    if not isinstance(env, Wrapper):
        return {}
    columns, options = added_columns(env.env), env.to_config(without=["env"])
    view = ", ".join(f"{name}={options[name]}" for name in env.view_options)
    for field, inner, outer in zip(Observation._fields, env.env.observation_space, env.observation_space, strict=True):
        if outer is not None and (view or inner is None or inner.shape != outer.shape):
            columns.setdefault(field, []).append(f"{options['name']}({view})" if view else options["name"])
    return columns


def spaces_of(game: GameDescription) -> tuple[Observation, Space]:
    fields = {name: jax.ShapeDtypeStruct(tuple(shape), np.float32) for name, shape in game["observation"].items()}
    return Observation(**fields), Space.from_config(game["actions"])


def check_meaning(trained: GameDescription, given: GameDescription, player: object) -> None:
    """Refuse observations whose columns mean something else, though they may have the same shape."""
    name, view = trained["name"], trained["view"]
    if any(given["view"].get(option, value) != value for option, value in view.items()):
        raise ConfigError(
            f"{player} was trained on {name} with the view {view}, but this {given['name']} has {given['view']}."
        )
    for field in Observation._fields if "columns" in trained else ():
        was, now = (game["columns"].get(field, []) for game in (trained, given))
        if was != now:
            raise ConfigError(
                f"{player} was trained on {name} with the wrappers {was} adding to its observation's {field}, in that "
                f"order, but this {given['name']} has {now}. Its columns would mean something else."
            )
    if (order := given.get("mechanisms", [])) != (known := trained.get("mechanisms", [])) and set(order) == set(known):
        raise ConfigError(
            f"{player} was trained with the mechanisms {known}, in that order, but this {given['name']} has {order}. "
            "The parts of its actions would mean something else."
        )


def check_game(trained: GameDescription, env: Env, player: object, policy: Policy | None = None) -> None:
    """Refuse a game with other spaces, another view or other rules. Sizes that `policy` ignores may differ."""
    given, name = describe_game(env), trained["name"]
    for mechanism in trained.get("mechanisms", ()):
        if mechanism not in given.get("mechanisms", ()):
            raise ConfigError(f"{player} was trained with the mechanism {mechanism}, which this {given['name']} lacks.")
    networks = list(policy.nested(Network).values()) if policy else []
    was, now = (_what_weights_need(game, networks) for game in (trained, given))
    for aspect in ("observation", "actions"):
        if was[aspect] != now[aspect]:
            raise ConfigError(
                f"{player} was trained on {name} with the {aspect} {trained[aspect]}, "
                f"but this {given['name']} has {given[aspect]}.{_advice(was['observation'], now['observation'])}"
            )
    check_meaning(trained, given, player)
    if name == given["name"]:
        check_version(trained, given["version"], player)


def check_version(trained: GameDescription, version: int, player: object) -> None:
    """Refuse another version of the same game's rules, or warn of one that its agents can play."""
    if trained["version"] == version:
        return
    problem = f"{player} was trained on version {trained['version']} of the rules of {trained['name']}"
    if not carries_over(trained, version):
        raise ConfigError(f"{problem}, but these are version {version}.")
    warnings.warn(f"{problem}, and plays version {version} here. Figures of the two do not compare.", stacklevel=1)


def same_roles(seats: Sequence[int], trained: GameDescription, game: GameDescription) -> tuple[int, ...]:
    """The seats of `game` for weights that were trained in `seats`: those of the same teams, which may have grown."""
    before, after = trained.get("teams", []), game.get("teams", [])
    held = [index for index, team in enumerate(before) if set(team) <= set(seats)]
    if len(before) != len(after) or sum(len(before[index]) for index in held) != len(seats):
        return tuple(seats)
    return tuple(sorted(seat for index in held for seat in after[index]))


def _what_weights_need(game: GameDescription, networks: Sequence[Network]) -> dict[str, Any]:
    """A size is free only if every network ignores it. Nothing is known of a policy that has none."""
    free, actions = set.intersection(*[set(x.any_number_of) for x in networks] or [set()]), spaces_of(game)[1]
    shapes = {name: [None, *x[1:]] if name in free else x for name, x in game["observation"].items() if name != "links"}
    pointer = isinstance(actions, Discrete) and {x.points for x in networks} == {True} and actions.pointer_after
    return {"observation": shapes, "actions": pointer or actions}


def _advice(was: Mapping[str, list], now: Mapping[str, list]) -> str:
    for field, network in _FOR_ANY_NUMBER.items():
        if field in was and field in now and was[field][0] != now[field][0]:
            return f" Its weights depend on the number of {field}; those of the network {network} would not."
    return ""
