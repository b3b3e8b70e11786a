"""From run folders and names of strategies to a tournament's members, and the game that they play."""

import functools
import itertools
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.core.built_in import WRAPPERS
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.settings import differences
from jaxmarl_social.envs import as_judged, env_config, make, with_options
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation.tournament import Member
from jaxmarl_social.storage.checkpoints import fingerprint
from jaxmarl_social.storage.identity import conflicts
from jaxmarl_social.storage.named_arrays import named_arrays
from jaxmarl_social.storage.saved_agents import RunSource, SavedRun, player_source
from jaxmarl_social.training.sweep import grid, setting_name

Reader = Callable[[str, int | None], SavedRun]  # which reads each checkpoint once, however many of its settings play


class Entrants(NamedTuple):
    env: Env
    members: dict[str, list[Member]]  # by group
    origins: dict[str, list[dict[str, Any]]]  # where each member came from, as plain data


def open_players(players: Any, env_options: Mapping[str, Any], greedy: bool | None = None) -> Entrants:
    """Open and check every player.

    Args:
        players: for each group, an entry as `player_source` reads it, or a list of them. In place of the mapping, a
            list makes each entry a group, named after its folder or strategy.
        env_options: arguments of `make` that differ from the game on which the runs are judged.
        greedy: whether learned agents take their likeliest action; by default as each run is judged.
    """
    read, runs = functools.cache(SavedRun), []
    groups = dict(split for group in _groups(players).items() for split in _by_setting(*group, read))
    for group, entries in groups.items():
        with within(f"players.{group}"):
            sources = [player_source(entry, None) for entry in entries]
            saved = [read(x.run, x.checkpoint).at_setting(x.setting) for x in sources if isinstance(x, RunSource)]
            runs += [(f"{group} ({run.path})", run.env()) for run in saved]
            _check_one_group(saved)
    if not runs and "name" not in env_options:
        group, (entry, *_) = next(iter(groups.items()))
        problem = f"there is no folder '{entry}'. If it is a strategy, name its game, as in env=ipd."
        raise ConfigError(problem, f"players.{group}")
    with within("env"):
        env = _common_game(dict(runs), env_options)
    entrants = Entrants(env, {}, {})
    for group, entries in groups.items():
        with within(f"players.{group}"):
            found = open_members(entries, env, read, greedy)
            entrants.members[group], origins = (
                [own["strategy"] if isinstance(own.get("strategy"), str) else member for member, own in found],
                [origin for _, origin in found],
            )
            # By weights and not by path, since a copied or rerun folder holds the same agents.
            prints = [origin.get("strategy") or _plays_as(member, origin) for member, origin in found]
            if repeated := [origin for index, origin in enumerate(origins) if prints[index] in prints[:index]]:
                raise ConfigError(f"lists a member twice, which would narrow its intervals: {repeated[0]}.")
            entrants.origins[group] = origins
    return entrants


def open_members(entries: Any, env: Env, read: Reader, greedy: bool | None) -> list[tuple[Agent, dict[str, Any]]]:
    """Those of one entry or a list of them, each with where it came from."""
    listed = entries if isinstance(entries, list | tuple) else [entries]
    return [member for entry in listed for member in _members(entry, env, read, greedy)]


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
    rules = _rules(as_judged(make(**run.config["env"])))
    wrappers = [key.removeprefix("wrappers.") for key in rules if key.startswith("wrappers.")]
    return rules | {"wrappers": wrappers, "version": run.game["version"], "code": run.code_keys.get("rules")}


def _groups(players: Any) -> dict[str, list[Any]]:
    if isinstance(players, list) and all(isinstance(entry, str) for entry in players):
        names = [re.sub(r"\.ya?ml$", "", Path(entry).name) for entry in players]
        if len(set(names)) < len(names):
            raise ConfigError("two entries have the same name. Name the groups, as in {a:...,b:...}.", "players")
        players = dict(zip(names, players, strict=True))
    if not isinstance(players, Mapping) or not players:
        raise ConfigError("must name the groups, as in 'players={aa:runs/aa,ad:always_defect}'.", "players")
    groups = {}
    for group, given in players.items():
        entries = given if isinstance(given, list) else [given]
        if not entries or any(entry in (None, "") for entry in entries):
            raise ConfigError("needs a run folder, a strategy, or a list of these.", f"players.{group}")
        # A folder called 2024 arrives as a number.
        groups[str(group)] = [str(entry) if isinstance(entry, int | float) else entry for entry in entries]
    return groups


def _by_setting(group: str, entries: list[Any], read: Reader) -> list[tuple[str, list[Any]]]:
    """A sweep that is a whole group, and names no setting, becomes a group for each."""
    with within(f"players.{group}"):
        source = player_source(entries[0], None)
        if len(entries) > 1 or not isinstance(source, RunSource) or source.setting is not None:
            return [(group, entries)]
        if not (axes := read(source.run, source.checkpoint).sweep):
            return [(group, entries)]
        groups = []
        for index, values in enumerate(grid(axes)):
            if (view := read(source.run, source.checkpoint).at_setting(index)).finite:
                groups.append((f"{group}[{setting_name(values)}]", [source.replace(setting=index)]))
            else:
                warnings.warn(f"every seed of {view} turned non-finite; that setting is left out.", stacklevel=2)
        if not groups:
            raise ConfigError(f"every run of {source.run} turned non-finite.")
    return groups


def _members(entry: Any, env: Env, read: Reader, greedy: bool | None) -> Iterator[tuple[Agent, dict[str, Any]]]:
    source = player_source(entry, env)
    if not isinstance(source, RunSource):
        yield scripted_agent(env, source), {"strategy": source}
        return
    run = read(source.run, source.checkpoint).at_setting(source.setting)
    greedy, weights = run.greedy if greedy is None else greedy, run.fingerprint()
    for seed in finite_seeds(run) if source.seed is None else [source.seed]:
        agent = run.agent(seed, seat=source.seat, env=env)
        origin = {"run": str(run.path), "seed": seed, "checkpoint": run.update, "seat": source.seat, "greedy": greedy}
        origin |= {"fingerprint": run.fingerprint(seed), "weights": weights} | (
            {"setting": run.setting} if run.sweep else {}
        )
        yield agent.as_greedy() if greedy else agent, origin


def _plays_as(member: Agent, origin: Mapping[str, Any]) -> Any:
    return origin["seed"], origin["greedy"], member.policy, fingerprint(None, named_arrays(member.params))


def finite_seeds(run: SavedRun) -> list[int]:
    """With a warning for each of the others."""
    for seed in sorted({*run.rows} - {*run.seeds}):
        warnings.warn(f"seed {seed} of {run} turned non-finite; it is left out.", stacklevel=2)
    return run.seeds


def _common_game(trained: Mapping[str, Env], changes: Mapping[str, Any]) -> Env:
    """The game of the `trained` players, with `changes`. Where they differ, `changes` must name the game.

    A named game keeps the options on which its own players agree, and takes its defaults for the others.
    """
    names = {player: env_config(env)["name"] for player, env in trained.items()}
    name = changes.get("name", next(iter(names.values()), None))
    if "name" not in changes and (strangers := [player for player in names if names[player] != name]):
        raise ConfigError(
            f"{next(iter(names))} was trained on {name}, but {strangers[0]} on {names[strangers[0]]}. "
            "Choose the game with env=NAME."
        )
    own = {player: _rules(with_options(env, changes)) for player, env in trained.items() if names[player] == name}
    if not own:
        return make(**{str(key): value for key, value in changes.items()})
    (first, agreed), *others = own.items()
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
    kept = {key: value for key, value in agreed.items() if key not in disputed}
    wrappers = {key.partition(".")[2]: kept.pop(key) for key in list(kept) if key.startswith("wrappers.")}
    for player, rules in others:
        if (order := [name for key in rules if (name := key.partition(".")[2]) in wrappers]) != list(wrappers):
            problem = f"the wrappers nest as {list(wrappers)} for {first}, but as {order} for {player}."
            warnings.warn(f"{problem} The first order is played.", stacklevel=2)
    return make(**kept, wrappers=wrappers)


def _rules(env: Env) -> dict[str, Any]:
    """The options of `env`, with each wrapper as `wrappers.<name>`, but none that only changes what learners get."""
    config = env_config(env)
    kinds: Any = WRAPPERS
    wrappers = config.pop("wrappers").items()
    return config | {f"wrappers.{name}": own for name, own in wrappers if not kinds[name].only_rewards}
