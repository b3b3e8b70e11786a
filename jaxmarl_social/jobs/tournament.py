"""The tournament job: every member of every group meets every other."""

import contextlib
import dataclasses
import os
import time
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.config.job_options import job_options
from jaxmarl_social.config.tournament import TournamentConfig
from jaxmarl_social.config.values import adopt_classes, dotted_values
from jaxmarl_social.core.display import Display, counted
from jaxmarl_social.core.errors import ConfigError, require, warn_of_unused, within
from jaxmarl_social.core.xla.hosts import is_writer, on_writer
from jaxmarl_social.envs import env_config
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.wrappers.noise import with_noise
from jaxmarl_social.evaluation.evolution import Dynamics, dynamics
from jaxmarl_social.evaluation.fixtures import fixtures
from jaxmarl_social.evaluation.rules import Evolution, Rules
from jaxmarl_social.evaluation.tournament import Pair, Tournament, play_fixtures, warn_of_reward_wrappers
from jaxmarl_social.jobs.call import python_call
from jaxmarl_social.jobs.observer import JobObserver
from jaxmarl_social.jobs.players import Entrants, game_to_play, open_players
from jaxmarl_social.storage.content import content_key
from jaxmarl_social.storage.loggers import start_wandb
from jaxmarl_social.storage.plugins import rules_key
from jaxmarl_social.storage.provenance import recorded_as
from jaxmarl_social.storage.scratch import scratch_folder
from jaxmarl_social.storage.tournament_folder import TournamentFolder
from jaxmarl_social.storage.trajectories import trajectory_writer

OnEpisode = Callable[[Pair, dict[str, Any]], None]
_CALL = "js.play_tournament(...)"


@dataclasses.dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class TournamentResult(Tournament):
    """The results of every pair of members. `write_report` takes it like a folder.

    Attributes:
        groups: The names of each group's members, as `<group>_<position>`.
        pairs: The two members of each row, with seat 0 first.
        metrics: An array with a value for each row, for each column of `pairs.csv`.
        counts: With more than two seats, the number of seats that each row's first member has.
        env: The game as it was played.
        origins: Where each group's members came from.
        seconds: The time taken, including compilation.
        path: The folder, or None without `out`.
    """

    env: Env  # as it was played
    origins: dict[str, list[dict[str, Any]]]  # of each group's members
    config: TournamentConfig
    seconds: float  # with compilation
    path: Path | None

    @cached_property
    def dynamics(self) -> Dynamics | None:
        """The groups' ranking by alpha-rank. None for one group, or if a pair is missing."""
        return dynamics(self, self.config.score, self.config.evolution, self.env.symmetric)

    def __fspath__(self) -> str:
        return str(self._folder)

    @cached_property
    def _folder(self) -> Path:
        if self.path:
            return self.path
        folder = TournamentFolder(scratch_folder() / "tournament")
        with recorded_as(_CALL):
            _write(self, folder)
        return folder.path

    def _display(self) -> Display:
        members = counted(sum(map(len, self.groups.values())), "member")
        unit = "rewards for each step" if self.config.score == "reward" else "returns for each episode"
        return self.standings(self.config.score).display(f"Tournament of {members}, in {unit}: IQM over members")


def play_tournament(
    env: Env | str | Mapping[str, Any] | None = None,
    players: Any = None,
    *,
    as_given: bool = False,
    on_episode: OnEpisode | None = None,
    on_progress: Callable[[float], None] | None = None,
    **keys: Any,
) -> TournamentResult:
    """Play as `python -m jaxmarl_social.tournament` does. It prints nothing, and writes files only with `out`.

    Args:
        env: a game, its name, or options that differ from the game that the runs share. By default that game.
        players: for each group, a member or a list of them. A member is an agent, the name of a strategy, or a run
            (a folder, a pretrained name or a result), which stands for each of its finite seeds.
        as_given: under RUSP, keep the sharing and noise of `env`. By default all play selfish and without noise.
        on_episode: given each episode's pair and trajectory, a dict of arrays `[steps, seats, ...]`.
        on_progress: given the share of the episodes that have been played.
        keys: the command's, such as `episodes=64`, `noise=0.05` or `out="runs/league"`.
    """
    if not players:
        raise ConfigError("must map at least one group's name to its members.", "players")
    is_described = isinstance(env, str | Mapping)
    game = None if is_described or env is None else game_to_play(env, as_given)  # type: ignore[arg-type]
    values = dotted_values({"env": env} if is_described else {}, keys)
    config, out, hardware = job_options(TournamentConfig, values, players=players)
    # Unless it is asked to choose devices, it leaves JAX alone, so that a program may call it in a loop.
    with recorded_as(_CALL) if hardware == Hardware() else python_call(hardware, False, _CALL):
        return tournament(config, out, _Callback(on_progress), env=game, on_episode=on_episode)


def tournament(
    config: TournamentConfig,
    out: str | os.PathLike | None = None,
    observer: JobObserver | None = None,
    *,
    env: Env | None = None,
    on_episode: OnEpisode | None = None,
    reuse: bool = False,
) -> TournamentResult:
    """Play every ordered pair of members, or in a game with more than two seats every mix of two.

    Args:
        out: a folder for the results. Without it they are only in memory.
        env: the game, in place of `config.env`.
        reuse: if `out` holds a finished tournament of the same game, rules and weights, return that. Any other
            tournament there is replaced.
    """
    folder, observer = TournamentFolder(os.fspath(out)) if out else None, observer or JobObserver()
    if folder and not reuse:
        on_writer(folder.check_unused)
    entrants = _checked_entrants(config, env, has_folder=folder is not None)
    if folder is None:
        return _play(entrants, config, None, on_episode, observer)
    if reuse and (stored := _reused(folder, entrants, config)):
        return stored
    from jaxmarl_social.reporting.tournament_results import draw_tournament, log_tournament  # It loads matplotlib.

    settings = _settings(entrants.env, config)
    with folder.claimed(folder.check_unused), contextlib.ExitStack() as stack:
        logger = None
        if (wandb := config.wandb) is not None:
            logger = on_writer(lambda: stack.enter_context(start_wandb(wandb.to_config(), folder.path, settings)))
        with _recording(folder, config, on_episode) as record_episode:
            result = _play(entrants, config, folder.path, record_episode, observer)
        on_writer(lambda: _write(result, folder))
        on_writer(lambda: draw_tournament(folder, result, result.dynamics, settings["env"]["name"], config.score))
        if config.wandb:
            on_writer(lambda: log_tournament(logger, result, config.score, folder.heat_map_path))
    return result


class _Callback(JobObserver):
    def __init__(self, on_progress: Callable[[float], None] | None) -> None:
        self.on_progress = on_progress

    def progress(self) -> contextlib.AbstractContextManager[Callable[[float], None] | None]:
        return contextlib.nullcontext(self.on_progress)


def _checked_entrants(config: TournamentConfig, env: Env | None, has_folder: bool) -> Entrants:
    for key in ("trajectories", "wandb"):
        if getattr(config, key) and not has_folder:
            raise ConfigError("needs out=, a folder for its files.", key)
    if config.wandb:
        require("wandb")
    entrants = open_players(config.players, config.env if env is None else env, config.greedy)
    with within("noise"):
        entrants = entrants._replace(env=with_noise(entrants.env, config.noise))
    _warn_of_unused_settings(config, entrants)
    fixtures(entrants.env, [len(members) for members in entrants.members.values()], config)  # It may be too large.
    return entrants


def _play(
    entrants: Entrants, config: TournamentConfig, path: Path | None, on_episode: OnEpisode | None, observer: JobObserver
) -> TournamentResult:
    env, sizes = entrants.env, [len(members) for members in entrants.members.values()]
    draw, start = fixtures(env, sizes, config), time.perf_counter()
    observer.note(
        f"Playing {len(draw.pairs):,} {'pairs' if draw.counts is None else 'mixes'} of {sum(sizes)} members on "
        f"{type(env.game).__name__}, {config.episodes + -config.episodes % draw.rotations:,} episodes each"
    )
    with observer.progress() as on_progress:
        played = play_fixtures(env, entrants.members, config, on_episode, on_progress)
    seconds = time.perf_counter() - start
    return TournamentResult(
        **vars(played), env=env, origins=entrants.origins, config=config, seconds=seconds, path=path
    )


@contextlib.contextmanager
def _recording(
    folder: TournamentFolder, config: TournamentConfig, on_episode: OnEpisode | None
) -> Iterator[OnEpisode | None]:
    """Yields what to call with each episode. Every host must record if one does, as they share a program."""
    if not config.trajectories:
        yield on_episode
        return
    with trajectory_writer(folder.trajectories_path) if is_writer() else contextlib.nullcontext() as write:

        def record(pair: Pair, episode: dict[str, Any]) -> None:
            for callback in filter(None, (write, on_episode)):
                callback(pair, episode)

        yield record


def _settings(env: Env, config: TournamentConfig) -> dict[str, Any]:
    """What was played, as the summary holds it."""
    adopt_classes(env)
    rules = {name: getattr(config, name) for name in Rules.option_names()}
    game = {"env": env_config(env), "game_version": env.version, "game_code": rules_key(env)}
    return {**game, **rules, "score": config.score}


def _key(env: Env, config: TournamentConfig, origins: Mapping[str, list[dict[str, Any]]]) -> str:
    """Of all that the results depend on. A saved member counts by its weights, and not by its path."""
    members = [
        [group, [{key: x for key, x in origin.items() if key not in ("run", "weights")} for origin in listed]]
        for group, listed in origins.items()
    ]
    return content_key([_settings(env, config), config.evolution.to_config(), members])


def _write(result: TournamentResult, folder: TournamentFolder) -> None:
    from jaxmarl_social.reporting.tournament_results import write_tournament

    settings = _settings(result.env, result.config) | {
        "key": _key(result.env, result.config, result.origins),
        "seconds": result.seconds,
        "evolution": result.dynamics.to_config() if result.dynamics else None,
    }
    write_tournament(folder, result, result.origins, settings)


def _reused(folder: TournamentFolder, entrants: Entrants, config: TournamentConfig) -> TournamentResult | None:
    """None once the files of an outdated, damaged or unfinished tournament have been removed."""
    summary, key = folder.summary(), _key(entrants.env, config, entrants.origins)
    if summary.get("kind") == "tournament":
        if folder.is_keyed_by(key):
            with contextlib.suppress(ConfigError):
                played, seconds = vars(folder.read()), summary["seconds"]
                env, _, origins = entrants
                return TournamentResult(
                    **played, env=env, origins=origins, config=config, seconds=seconds, path=folder.path
                )
        folder.summary_path.unlink()
    folder.clear_unfinished()
    return None


def _warn_of_unused_settings(config: TournamentConfig, entrants: Entrants) -> None:
    learned = [
        part.policy
        for group, members in entrants.members.items()
        for member, origin in zip(members, entrants.origins[group], strict=True)
        if "strategy" not in origin
        for part in member._parts()
    ]
    reasons = {}
    if config.greedy is not None and not learned:
        reasons["greedy"] = "every player is scripted"
    elif config.greedy is False and all(isinstance(policy, NetworkPolicy) and policy.greedy for policy in learned):
        reasons["greedy=false"] = "these agents always take their best action"
    if config.evolution != Evolution() and (len(entrants.members) < 2 or config.pairs == "between_groups"):
        reasons["evolution"] = "it needs at least two groups, and their self-play"
    elif config.evolution.m != Evolution().m and config.evolution.m < entrants.env.num_agents:
        reasons["evolution.m"] = "the population must fill the game's seats"
    warn_of_unused(reasons)
    warn_of_reward_wrappers(entrants.env, config.env)
