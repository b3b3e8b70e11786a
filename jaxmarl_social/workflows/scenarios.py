"""Held-out scenarios, by the protocol of Melting Pot (Leibo et al. 2021)."""

import functools
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.algorithms.on_policy.learner import OnPolicy
from jaxmarl_social.algorithms.opponents import Opponents
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.envs import env_config, without_reward_wrappers
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.machines import strategy_names
from jaxmarl_social.evaluation.evaluators import SelfPlay
from jaxmarl_social.evaluation.lineups import Player, play_lineups
from jaxmarl_social.storage.pretrained import HOME
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.saved_agents import SavedRun, judged_game
from jaxmarl_social.storage.typed_files import read_typed
from jaxmarl_social.training import sweep
from jaxmarl_social.training.programs import Variant
from jaxmarl_social.workflows.audit import responder_options, trained_returns
from jaxmarl_social.workflows.configs import Scenario, ScenarioSettings
from jaxmarl_social.workflows.players import open_members

# What the exploiters have earned, by all that it depends on, as every run of a command meets the same scenarios.
_EXPLOITED: dict[str, float] = {}


class Setting(NamedTuple):
    """A scenario in one game."""

    version: int
    seatings: np.ndarray  # bool [seatings, seats], the focal ones
    background: list[Agent]
    origins: list[dict[str, Any]]


def open_scenarios(env: Env, settings: ScenarioSettings) -> dict[str, Setting]:
    """The game's own, and then the user's."""
    added = read_typed(local_path(settings.add)) if isinstance(settings.add, str) else settings.add
    found = {}
    for name, entry in {**(built_in_scenarios(env) if settings.built_in else {}), **added}.items():
        with within(f"add.{name}"):
            if not str(name).replace("-", "_").isidentifier():
                raise ConfigError("needs a name of letters, digits and underscores.")
            scenario = Scenario.from_config(entry if isinstance(entry, Mapping) else {"background": entry})
            found[str(name)] = _opened(env, scenario)
    if not found:
        problem = "there are none. The built-in ones are for dilemmas, which have always_cooperate and always_defect."
        raise ConfigError(f"{problem} Write your own, as in 'scenarios.add={{rivals:{{background:runs/ppo}}}}'.")
    return found


def built_in_scenarios(env: Env) -> dict[str, Any]:
    if env.num_agents < 2 or not {"always_cooperate", "always_defect"} <= set(env.strategies):
        return {}
    listed, known = read_typed(Path(__file__).with_suffix(".yaml")), {*strategy_names(env)}
    family = listed["two_seats" if env.num_agents == 2 else "more_seats"]
    found = {name: own for name, own in family.items() if {*np.ravel(own.get("background", []))} <= known}
    for name, own in listed["pretrained"].items():
        if runs := [str(HOME / run) for run in own["background"] if _was_trained_on(env, RunFolder(HOME / run))]:
            found[name] = own | {"background": runs}
    return found


def _was_trained_on(env: Env, run: RunFolder) -> bool:
    """For episodes of any length."""
    config, rules = run.config(), env_config(env) | {"horizon": None}
    if config["env"]["name"] != rules["name"]:  # which spares building the other games
        return False
    return env_config(without_reward_wrappers(judged_game(config))) | {"horizon": None} == rules


class ScenarioPlay:
    """A run's seeds as the focal population. Whatever can be refused is refused at construction."""

    def __init__(self, env: Env, run: SavedRun, agents: Sequence[Agent], settings: ScenarioSettings) -> None:
        self.env, self.agents, self.settings = without_reward_wrappers(env), agents, settings
        self.scenarios = open_scenarios(self.env, settings)
        met = [member for entry in run.opponents for member in entry["members"]]
        own = {run.fingerprint(seed) for seed in run.seeds}
        for name, scenario in self.scenarios.items():
            if any(origin.get("strategy") in met or origin.get("fingerprint") in own for origin in scenario.origins):
                warnings.warn(f"the scenario {name} is not held out: {run.path} met its background.", stacklevel=2)
        with within("algo"):
            options = responder_options(run.config["algo"], settings.updates, settings.algo)
            self._exploiters = {name: self._exploiter(own, options) for name, own in self.scenarios.items()}

    def run(self, seed: int) -> dict[str, Any]:
        """By scenario, as plain data. `focal_return` has each seed's mean over the seats that it was drawn for."""
        exploited, random_play = self._exploited(seed), [scripted_agent(self.env, "random")]
        return {
            name: {
                "version": own.version,
                "focal_seats": int(own.seatings[0].sum()),
                "background": own.origins,
                **self._played(own, self.agents, seed),
                "anchors": {
                    "random": self._played(own, random_play, seed)["focal_return"][0],
                    "exploiter": exploited[name],
                },
            }
            for name, own in self.scenarios.items()
        }

    def _played(self, scenario: Setting, focal: Sequence[Agent], seed: int) -> dict[str, Any]:
        """Each seat is drawn on its own, but so that all members come equally often."""
        seats, members, random = self.env.num_agents, [*focal, *scenario.background], np.random.default_rng(seed)
        episodes = self.settings.episodes + -self.settings.episodes % (len(focal) * len(scenario.seatings))
        is_focal = np.repeat(scenario.seatings, episodes // len(scenario.seatings), 0)
        drawn = np.zeros(is_focal.shape, int)
        for seat, own in enumerate(is_focal.T):
            drawn[own, seat] = random.permutation(own.sum()) % len(focal)
            drawn[~own, seat] = len(focal) + random.permutation((~own).sum()) % max(len(scenario.background), 1)
        drawn = drawn if scenario.background else np.repeat(drawn[:, :1], seats, 1)
        drawn = drawn[np.lexsort(drawn.T)]
        players = [
            Player(f"{i} in {seat}", own.in_seats([seat])) for i, own in enumerate(members) for seat in range(seats)
        ]
        returns = np.asarray(play_lineups(self.env, players, drawn * seats + np.arange(seats), 1, seed)["return"].total)
        others = returns[drawn >= len(focal)].reshape(episodes, -1)
        return {
            "focal_return": [float(returns[drawn == member].mean()) for member in range(len(focal))],
            "background_return": float(others.mean()) if others.size else None,
            "background_equality": _equality(others),
        }

    def _exploiter(self, scenario: Setting, options: Mapping[str, Any]) -> list[Variant]:
        """One for each seating. It is the audit's trained response."""
        judge, variants = SelfPlay(env=self.env, episodes=self.settings.episodes), []
        for is_focal in scenario.seatings:
            taken, rivals = tuple(np.flatnonzero(~is_focal).tolist()), {}
            if taken:
                (agent,) = Opponents(members=tuple(scenario.background)).seated(self.env, taken, 1, 1).agents()  # type: ignore[arg-type]
                rivals = {"opponent": agent, "opponent_seats": taken}
            variants.append(Variant(OnPolicy.create(**{**options, "env": self.env, **rivals}), (judge,)))
        return variants

    def _exploited(self, seed: int) -> dict[str, float]:
        """Those that can share a program are trained in one."""
        keys = {name: self._key(name, seed) for name in self.scenarios}
        left = [
            (name, seats, own)
            for name, key in keys.items()
            if key not in _EXPLOITED
            for seats, own in zip(self.scenarios[name].seatings, self._exploiters[name], strict=True)
        ]
        earned: dict[str, list[float]] = {}
        while left:
            alike = [sweep.share_a_program(left[0][2], own[2]) for own in left]
            group, left = (
                [own for own, same in zip(left, alike, strict=True) if same == wanted] for wanted in (True, False)
            )
            returns = trained_returns([own[2] for own in group], self.settings.updates, seed)
            for (name, seats, _), own in zip(group, returns, strict=True):
                earned.setdefault(keys[name], []).append(own[seats].mean())
        _EXPLOITED.update({key: float(np.mean(own)) for key, own in earned.items()})
        return {name: _EXPLOITED[key] for name, key in keys.items()}

    def _key(self, name: str, seed: int) -> str:
        options = self._exploiters[name][0].algorithm.to_config(without=["env", "opponent"])
        return repr((env_config(self.env), self.scenarios[name].origins, options, self.settings.episodes, seed))


def _opened(env: Env, scenario: Scenario) -> Setting:
    seats, entries = env.num_agents, scenario.background
    with within("background"):
        found = open_members([] if entries is None else entries, env, functools.cache(SavedRun), None)
    minority = max((seats - 1) // 2, 1)
    focal: Any = {"visitor": minority, "resident": seats - minority, "all": seats}.get(scenario.focal, scenario.focal)  # type: ignore[arg-type]
    if focal > seats or (focal < seats) != bool(found):
        fitting = f"from 1 to {seats - 1}, to leave its background a seat" if found else "all, as it has no background"
        raise ConfigError(f"is {scenario.focal}, but this game has {seats} seats. It must be {fitting}.", "focal")
    if scenario.seats not in (None, seats):
        raise ConfigError(f"it is for {scenario.seats}, but this game has {seats}.", "seats")
    first = np.arange(seats) < focal
    seatings = np.array([first] if focal == seats or (env.symmetric and seats > 2) else [first, first[::-1]])
    return Setting(scenario.version, seatings, [member for member, _ in found], [origin for _, origin in found])


def _equality(returns: np.ndarray) -> float | None:
    """1 less the Gini coefficient of the positive parts, `[episodes, seats]`, over the episodes that have any."""
    gains = returns.clip(0)[(returns > 0).any(1)]
    if returns.shape[1] < 2 or not len(gains):
        return None
    return float(
        np.mean(1 - np.abs(gains[:, None] - gains[..., None]).sum((1, 2)) / (2 * gains.shape[1] * gains.sum(1)))
    )
