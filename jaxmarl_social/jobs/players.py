"""From run folders and names of strategies to a tournament's members, and the game that they play."""

import functools
import itertools
import os
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.bystander import fitted
from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.core.built_in import WRAPPERS
from jaxmarl_social.core.display import brief
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import checked_argument
from jaxmarl_social.core.settings import differences
from jaxmarl_social.envs import as_judged, build_env, env_config, make, with_options
from jaxmarl_social.envs.base import Env
from jaxmarl_social.learners.methods import is_mechanism
from jaxmarl_social.storage.checkpoints import fingerprint
from jaxmarl_social.storage.identity import conflicts
from jaxmarl_social.storage.migrations.rules import earlier_rules
from jaxmarl_social.storage.named_arrays import named_arrays
from jaxmarl_social.storage.saved_agents import RunSource, SavedRun, player_source
from jaxmarl_social.training.sweep import grid, setting_name

Reader = Callable[[str, int | None], SavedRun]  # which reads each checkpoint once, however many of its settings play


class Member(NamedTuple):
    agent: Agent
    origin: dict[str, Any]  # where it came from, as plain data


class Entrants(NamedTuple):
    env: Env
    members: dict[str, list[Agent]]  # by group
    origins: dict[str, list[dict[str, Any]]]  # of each member


def game_to_play(env: Env | str, as_given: bool) -> Env:
    """The game that a call was given. Unless `as_given`, it is the one on which trained agents are judged."""
    with within("env"):
        env = make(env) if isinstance(env, str) else env
        if not isinstance(env, Env):
            raise ConfigError(f"must be a game, such as js.make('ipd') or result.env; got a {type(env).__name__}.")
    return env if checked_argument("as_given", as_given, bool) else as_judged(env)


def open_players(players: Any, env: Env | Mapping[str, Any], greedy: bool | None = None) -> Entrants:
    """Open and check every player of a tournament.

    Args:
        players: for each group, what `open_members` takes. In place of the mapping, a list makes each entry a group,
            named after its folder or strategy.
        env: the game, or the arguments of `make` that differ from the game on which the runs are judged.
        greedy: whether learned agents take their likeliest action; by default as each run is judged.
    """
    read, given = functools.cache(SavedRun), env if isinstance(env, Env) else None
    groups: dict[str, list[Any]] = {}
    for group, entries in _groups(players).items():
        with within(f"players.{group}"):
            groups |= _by_setting(group, entries, given, read)
    trained: dict[str, SavedRun] = {}
    for group, entries in groups.items():
        with within(f"players.{group}"):
            sources = [_source(entry, given) for entry in entries]
            runs = [read(x.run, x.checkpoint).at_setting(x.setting) for x in sources if isinstance(x, RunSource)]
            trained |= {f"{group} ({run.path})": run for run in runs}
            _check_one_group(runs)
    if not isinstance(env, Env):
        if not trained and "name" not in env:
            group, (entry, *_) = next(iter(groups.items()))
            problem = f"there is no folder '{entry}'. If it is a strategy, name its game, as in env=ipd."
            raise ConfigError(problem if isinstance(entry, str) else "needs a game, as env.", f"players.{group}")
        games = {player: run.env() for player, run in trained.items()}
        with within("env"):
            env = _common_game(games, env)
    entrants = Entrants(env, {}, {})
    for group, entries in groups.items():
        with within(f"players.{group}"):
            members = open_members(entries, env, read, greedy)
            # With a game in hand, a program may fill a group with copies of a strategy, as it may with agents.
            _check_distinct([x for x in members if "run" in x.origin or ("strategy" in x.origin and given is None)])
            entrants.members[group] = [member.agent for member in members]
            entrants.origins[group] = [member.origin for member in members]
    return entrants


def open_members(entries: Any, env: Env, read: Reader = SavedRun, greedy: bool | None = None) -> list[Member]:
    """The members of one entry or of a list of them.

    An entry is an `Agent`, a strategy, or a run, which stands for each of its finite seeds. See `player_source`.
    """
    listed = entries if isinstance(entries, list | tuple) else [entries]
    return [member for entry in listed for member in _members(_source(entry, env), env, read, greedy)]


def _source(entry: Any, env: Env | None) -> Any:
    if isinstance(entry, Agent):
        return entry
    if not isinstance(entry, str | os.PathLike | Mapping | RunSource):
        raise ConfigError(f"must be an agent, a strategy's name or a run, or a list of these; got {brief(entry)}.")
    if isinstance(entry, Mapping) and isinstance(entry.get("run"), os.PathLike):
        entry = {**entry, "run": os.fspath(entry["run"])}
    return player_source(entry, env)


def _check_distinct(members: Sequence[Member]) -> None:
    """Members are compared by their weights and not by their paths, since a copied folder holds the same agents."""
    seen = []
    for agent, origin in members:
        identity = origin.get("strategy")
        if identity is None:
            identity = origin["seed"], origin["greedy"], agent.policy, fingerprint(None, named_arrays(agent.params))
        if identity in seen:
            raise ConfigError(f"lists a member twice, which would narrow its intervals: {origin}.")
        seen.append(identity)


def _check_one_group(runs: Sequence[SavedRun]) -> None:
    """A group's members count as seeds of one method. So they are of one game, and of one version of its code."""
    if len(runs) < 2:
        return
    advice, games = "Give each a group of its own.", [_trained_game(run) for run in runs]
    for run, game in zip(runs[1:], games[1:], strict=True):
        for key, was, now in differences(games[0], game):
            raise ConfigError(
                f"its runs were trained on different games: {key} is {was!r} for {runs[0]}, but {now!r} for {run}. "
                f"{advice}"
            )
    for first, second in itertools.combinations([run for run in runs if run.code_keys], 2):
        method, other = ({key: run.config.get(key) for key in ("env", "algo", "sources")} for run in (first, second))
        changed = any(first.code_keys.get(part) != second.code_keys.get(part) for part in ("env", "algo"))
        if changed and not any(conflicts(method, other)):
            raise ConfigError(f"{first} and {second} were trained with different versions of your code. {advice}")


def _trained_game(run: SavedRun) -> dict[str, Any]:
    rules = _rules(as_judged(build_env(**run.config["env"])))
    wrappers = [key.removeprefix("wrappers.") for key in rules if key.startswith("wrappers.")]
    versions = [*map(int, earlier_rules(run.checkpoint.manifest, run.game["version"])), run.game["version"]]
    return rules | {"wrappers": wrappers, "versions": versions, "code": run.code_keys.get("rules")}


def _groups(players: Any) -> dict[str, list[Any]]:
    if isinstance(players, list) and all(isinstance(entry, str | os.PathLike) for entry in players):
        names = [re.sub(r"\.ya?ml$", "", Path(entry).name) for entry in players]
        if len(set(names)) < len(names):
            raise ConfigError("two entries have the same name. Name the groups, as in {a:...,b:...}.", "players")
        players = dict(zip(names, players, strict=True))
    if not isinstance(players, Mapping) or not players:
        raise ConfigError("must name the groups, as in 'players={aa:runs/aa,ad:always_defect}'.", "players")
    groups = {}
    for group, given in players.items():
        entries = given if isinstance(given, list | tuple) else [given]
        if not entries or any(entry in (None, "") for entry in entries):
            raise ConfigError("needs a run folder, a strategy, or a list of at least one of these.", f"players.{group}")
        # A folder called 2024 arrives as a number.
        groups[str(group)] = [str(entry) if isinstance(entry, int | float) else entry for entry in entries]
    return groups


def _by_setting(group: str, entries: list[Any], env: Env | None, read: Reader) -> dict[str, list[Any]]:
    """A sweep that is a whole group, and names no setting, becomes a group for each of its settings."""
    source = _source(entries[0], env)
    if len(entries) > 1 or not isinstance(source, RunSource) or source.setting is not None:
        return {group: entries}
    if not (sweep := read(source.run, source.checkpoint)).sweep:
        return {group: entries}
    groups = {}
    for setting, values in enumerate(grid(sweep.sweep)):
        if (run := sweep.at_setting(setting)).finite:
            groups[f"{group}[{setting_name(values)}]"] = [source.replace(setting=setting)]
        else:
            warnings.warn(f"every seed of {run} turned non-finite; that setting is left out.", stacklevel=2)
    if not groups:
        raise ConfigError(f"every run of {source.run} turned non-finite.")
    return groups


def _members(source: Any, env: Env, read: Reader, greedy: bool | None) -> list[Member]:
    if isinstance(source, Agent):
        agent = fitted(source, env)
        return [Member(agent.as_greedy() if greedy else agent, {"policy": type(source.policy).__name__})]
    if not isinstance(source, RunSource):
        return [Member(scripted_agent(env, source), {"strategy": source})]
    run = read(source.run, source.checkpoint).at_setting(source.setting)
    greedy, weights, members = run.greedy if greedy is None else greedy, run.fingerprint(), []
    for seed in finite_seeds(run) if source.seed is None else [source.seed]:
        agent = run.agent(seed, seat=source.seat, env=env)
        origin = {"run": str(run.path), "seed": seed, "checkpoint": run.update, "seat": source.seat, "greedy": greedy}
        origin |= {"fingerprint": run.fingerprint(seed), "weights": weights}
        if run.sweep:
            origin["setting"] = run.setting
        members.append(Member(agent.as_greedy() if greedy else agent, origin))
    return members


def finite_seeds(run: SavedRun) -> list[int]:
    """The seeds that stayed finite, with a warning for each of the others."""
    for seed in sorted({*run.rows} - {*run.seeds}):
        warnings.warn(f"seed {seed} of {run} turned non-finite; it is left out.", stacklevel=2)
    return run.seeds


def _common_game(trained: Mapping[str, Env], changes: Mapping[str, Any]) -> Env:
    """The game of the `trained` players, with `changes`. Where they differ, `changes` must name the game.

    It has every mechanism that one of them has. A named game keeps the options on which the runs of that game agree,
    and takes its defaults for the others.
    """
    names = {player: env_config(env)["name"] for player, env in trained.items()}
    name = changes.get("name", next(iter(names.values()), None))
    if "name" not in changes and (strangers := [player for player in names if names[player] != name]):
        raise ConfigError(
            f"{next(iter(names))} was trained on {name}, but {strangers[0]} on {names[strangers[0]]}. "
            "Choose the game with env=NAME."
        )
    players = {player: _rules(with_options(env, changes)) for player, env in trained.items() if names[player] == name}
    if not players:
        return make(**{str(key): value for key, value in changes.items()})
    (first, agreed), *others = _with_all_mechanisms(players).items()
    disputed = {}
    for player, rules in others:
        for key in agreed | rules:
            if rules.get(key, False) != agreed.get(key, False):
                disputed[key] = (
                    f"{key} is {agreed.get(key, False)} for {first}, but {rules.get(key, False)} for {player}."
                )
    if disputed and "name" not in changes:
        raise ConfigError(
            f"{' '.join(disputed.values())} Set {' and '.join(f'env.{key}' for key in disputed)}, "
            f"or take the game's defaults with env={name}."
        )
    for problem in disputed.values():
        warnings.warn(f"{problem} The game's default is played.", stacklevel=2)
    options = {key: value for key, value in agreed.items() if key not in disputed}
    wrappers = {key.partition(".")[2]: options.pop(key) for key in list(options) if key.startswith("wrappers.")}
    for player, rules in others:
        if (order := [name for key in rules if (name := key.partition(".")[2]) in wrappers]) != list(wrappers):
            problem = f"the wrappers nest as {list(wrappers)} for {first}, but as {order} for {player}."
            warnings.warn(f"{problem} The first order is played.", stacklevel=2)
    return build_env(**options, wrappers=wrappers)


def _with_all_mechanisms(players: Mapping[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Each player's rules, with the mechanisms that only others have. It takes the neutral action in those."""
    everything: dict[str, Any] = {}
    for rules in sorted(players.values(), key=len, reverse=True):
        everything |= {key: value for key, value in rules.items() if key not in everything}
    mechanisms = {key for key in everything if key.startswith("wrappers.") and is_mechanism(key.partition(".")[2])}
    return {
        player: rules
        if mechanisms <= set(rules)
        else {key: rules.get(key, value) for key, value in everything.items() if key in rules or key in mechanisms}
        for player, rules in players.items()
    }


def _rules(env: Env) -> dict[str, Any]:
    """The options of `env`, with each wrapper as `wrappers.<name>`, but none that only changes what learners get."""
    config = env_config(env)
    kinds: Any = WRAPPERS
    wrappers = config.pop("wrappers").items()
    return config | {f"wrappers.{name}": options for name, options in wrappers if not kinds[name].only_rewards}
