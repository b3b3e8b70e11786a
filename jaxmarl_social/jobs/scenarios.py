"""Held-out scenarios follow the protocol of Melting Pot (Leibo et al. 2021, arXiv 2107.06857).

In each episode, every focal seat draws one of the run's seeds, and every other seat draws a member of the background.
The draws are balanced so that all seeds play equally often, and no messages pass between seats. The focal seats are
adjacent. In a game that has two seats or is not symmetric, they move round the table through at most 4 places.

`scenario_<name>/return` is the mean return of a focal seat. `scenario_<name>/score` scales it from 0 to 1, between the
lowest and the highest of random play, a trained exploiter and the runs being compared. `scenarios/score` is the mean
score over the scenarios that are held out. The background's return and equality are reported too. Equality is 1 minus
the Gini coefficient of the returns' positive parts.

A scenario is not held out if its background includes the run itself, a player that the run met in training, a player
behind a metric on which it was tuned, or the run that it started from and that run's opponents. Players are compared by
content and not by name. Such a scenario is still shown, with a warning, but it is left out of `scenarios/score` for all
the runs being compared. A comparison does not play the scenarios that it tuned against.

A game with `always_cooperate` and `always_defect` has those of the following scenarios for which it has the players.

- With two seats, `cooperator`, `defector`, `reciprocator` and `grudger` have the backgrounds `always_cooperate`,
  `always_defect`, `tit_for_tat` and `grim`. `forgivers` has `generous_tit_for_tat`, `tit_for_two_tats` and `gradual`.
  `testers` has `prober`, `joss` and `suspicious_tit_for_tat`.
- With more seats, the run is the minority in `visit_cooperators` and `visit_reciprocators`, and the majority in
  `host_defectors`. In `universalisation`, copies of one seed fill every seat.
- `shapers`, `selfish_learners` and `team_players` have pretrained backgrounds: Advantage Alignment and LOQA, PPO, and
  PPO on summed rewards. A game has them if it shares their options, apart from the horizon.
"""

import functools
import warnings
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxmarl_social.agents.base import Agent, JointPolicy
from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.config.evaluate import Scenario, ScenarioSettings
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.core.typed_files import read_typed
from jaxmarl_social.envs import env_config, without_reward_wrappers
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.machines import strategy_names
from jaxmarl_social.evaluation.fixtures import evenly_spaced
from jaxmarl_social.evaluation.populations import play_population
from jaxmarl_social.jobs.held_out import Acquaintances
from jaxmarl_social.jobs.players import open_members
from jaxmarl_social.jobs.responder import responder, responder_options, trained_returns
from jaxmarl_social.learners.opponents import Opponents
from jaxmarl_social.reporting.results.scenario_scores import content_of
from jaxmarl_social.storage.pretrained import HOME
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.saved_agents import SavedRun, judged_game
from jaxmarl_social.training import sweep
from jaxmarl_social.training.programs import Variant

MOST_SCENARIOS = 1000
_MOST_SEATS_IN_ALL = 10**7  # over a scenario's episodes, for each of which the return is kept
_MOST_SEATINGS = 4  # of a scenario; each takes an exploiter of its own
# What the exploiters have earned, by all that it depends on, as every run of a command meets the same scenarios.
_EXPLOITED: dict[Hashable, float] = {}
# Games that have the pretrained agents of another name.
_SAME_GAMES = {"melting_pot/commons_harvest__open": "harvest", "melting_pot/clean_up": "cleanup"}


class SeatedScenario(NamedTuple):
    """A scenario with its players opened and its seats chosen for one game."""

    version: int
    seatings: np.ndarray  # bool [seatings, seats], the focal ones
    background: list[Agent]
    origins: list[dict[str, Any]]

    def described(self) -> dict[str, Any]:
        """What is played, as plain data."""
        seats = {"focal_seats": int(self.seatings[0].sum()), "seatings": len(self.seatings)}
        return {"version": self.version, **seats, "background": self.origins}


def open_scenarios(env: Env, settings: ScenarioSettings) -> dict[str, SeatedScenario]:
    """The built-in scenarios of `env`, and then those that the user adds."""
    added = read_typed(local_path(settings.add)) if isinstance(settings.add, str) else settings.add
    if len(added) > MOST_SCENARIOS:
        raise ConfigError(f"holds {len(added):,} scenarios, and the most is {MOST_SCENARIOS:,}.", "add")
    if settings.episodes * env.num_agents > _MOST_SEATS_IN_ALL:
        most = _MOST_SEATS_IN_ALL // env.num_agents
        raise ConfigError(f"must be at most {most:,} in a game of {env.num_agents} seats.", "episodes")
    built_in, found = built_in_scenarios(env) if settings.built_in else {}, {}
    for name, entry in (*built_in.items(), *added.items()):
        with within(f"add.{name}"):
            if not str(name).replace("-", "_").isidentifier():
                raise ConfigError("needs a name of letters, digits and underscores.")
            if str(name) in found:
                raise ConfigError("is named twice, as it is also built in. Rename it, or set scenarios.built_in=false.")
            scenario = Scenario.from_config(entry if isinstance(entry, Mapping) else {"background": entry})
            found[str(name)] = _opened(env, scenario)
    if not found:
        problem = "there are none. The built-in ones are for dilemmas, which have always_cooperate and always_defect."
        raise ConfigError(f"{problem} Write your own, as in 'scenarios.add={{rivals:{{background:runs/ppo}}}}'.")
    return found


def without_tuning_partners(
    env: Env, scenarios: Mapping[str, SeatedScenario], tuned_on: Sequence[str]
) -> dict[str, SeatedScenario]:
    """The scenarios whose background has no strategy against which one of the metrics `tuned_on` is measured."""
    partners = Acquaintances.of_tuning(env, tuned_on)
    return {name: scenario for name, scenario in scenarios.items() if not partners.include_any(scenario.origins)}


def built_in_scenarios(env: Env) -> dict[str, Any]:
    if env.num_agents < 2 or not {"always_cooperate", "always_defect"} <= set(env.strategies):
        return {}
    listed, known = read_typed(Path(__file__).with_suffix(".yaml")), {*strategy_names(env)}
    family = listed["two_seats" if env.num_agents == 2 else "more_seats"]
    found = {name: entry for name, entry in family.items() if {*np.ravel(entry.get("background", []))} <= known}
    for name, entry in listed["pretrained"].items():
        if runs := [str(HOME / run) for run in entry["background"] if _was_trained_on(env, RunFolder(HOME / run))]:
            found[name] = entry | {"background": runs}
    return found


def _was_trained_on(env: Env, run: RunFolder) -> bool:
    """Whether `run` was trained on the rules of `env`, whatever the length of its episodes."""
    config, rules = run.config(), env_config(env) | {"horizon": None}
    rules["name"] = _SAME_GAMES.get(str(rules["name"]), rules["name"])
    if config["env"]["name"] != rules["name"]:  # which spares building the other games
        return False
    return env_config(without_reward_wrappers(judged_game(config))) | {"horizon": None} == rules


class ScenarioPlay:
    """A run's seeds as the focal population. Whatever can be refused is refused at construction."""

    def __init__(
        self, env: Env, run: SavedRun, agents: Sequence[Agent], settings: ScenarioSettings, tuned_on: Sequence[str] = ()
    ) -> None:
        self.env, self.agents, self.settings = without_reward_wrappers(env), agents, settings
        everything, met = open_scenarios(self.env, settings), Acquaintances.of_training(self.env, run)
        self.scenarios = without_tuning_partners(self.env, everything, tuned_on)
        self.tuned_against = [name for name in everything if name not in self.scenarios]
        self.held_out = {name: not met.include_any(scenario.origins) for name, scenario in self.scenarios.items()}
        for name in self.tuned_against:
            problem = "methods were tuned against its background, so it is not played"
            warnings.warn(f"the scenario {name} is not held out: {problem}.", stacklevel=2)
        for name in (name for name, is_held_out in self.held_out.items() if not is_held_out):
            problem = f"{run.path} met its background, so it is left out of scenarios/score"
            warnings.warn(f"the scenario {name} is not held out: {problem}.", stacklevel=2)
        with within("algo"):
            self.options = responder_options(self.env, settings)
            self._exploiters = {name: self._exploiters_of(scenario) for name, scenario in self.scenarios.items()}

    def run(self, seed: int) -> dict[str, Any]:
        """By scenario, as plain data. `focal_return` has each seed's mean over the seats that it was drawn for."""
        exploited, random_play = self._exploited(seed), [scripted_agent(self.env, "random")]
        return {
            name: {
                **scenario.described(),
                "held_out": self.held_out[name],
                **self._played(scenario, self.agents, seed),
                "anchors": {
                    "random": self._played(scenario, random_play, seed)["focal_return"][0],
                    "exploiter": exploited[name],
                },
            }
            for name, scenario in self.scenarios.items()
        }

    def _played(self, scenario: SeatedScenario, focal: Sequence[Agent], seed: int) -> dict[str, Any]:
        """Play `focal` in the scenario. Each seat's player is drawn separately, and all come equally often."""
        seats, members, random = self.env.num_agents, [*focal, *scenario.background], np.random.default_rng(seed)
        episodes = self.settings.episodes + -self.settings.episodes % (len(focal) * len(scenario.seatings))
        is_focal = np.repeat(scenario.seatings, episodes // len(scenario.seatings), 0)
        drawn = np.zeros(is_focal.shape, int)
        for seat, as_focal in enumerate(is_focal.T):
            drawn[as_focal, seat] = random.permutation(as_focal.sum()) % len(focal)
            order = random.permutation((~as_focal).sum())
            drawn[~as_focal, seat] = len(focal) + order % max(len(scenario.background), 1)
        drawn = drawn if scenario.background else np.repeat(drawn[:, :1], seats, 1)
        returns = play_population(self.env, members, drawn, seed)
        others = returns[drawn >= len(focal)].reshape(episodes, -1)
        means = np.bincount(drawn[is_focal], returns[is_focal]) / np.bincount(drawn[is_focal])
        return {
            "focal_return": means.tolist(),
            "background_return": float(others.mean()) if others.size else None,
            "background_equality": _equality(others),
        }

    def _exploiters_of(self, scenario: SeatedScenario) -> list[Variant]:
        """The audit's responder in each seating, or only in the first if all seatings are alike for it."""
        by_seat = any(isinstance(member.policy, JointPolicy) for member in scenario.background)
        exploiters, members = [], tuple(scenario.background)
        for is_focal in scenario.seatings if by_seat or not self.env.symmetric else scenario.seatings[:1]:
            opponent = None
            if taken := tuple(np.flatnonzero(~is_focal).tolist()):
                (opponent,) = Opponents(members=members).seated(self.env, taken, 1, 1).agents()
            exploiters.append(responder(self.env, self.options, is_focal, opponent, self.settings))
        return exploiters

    def _exploited(self, seed: int) -> dict[str, float]:
        """What the exploiters earn in each scenario. Those that can share a program are trained together."""
        keys = {name: self._key(name, seed) for name in self.scenarios}
        left = [
            (name, seats, exploiter)
            for name, key in keys.items()
            if key not in _EXPLOITED
            for seats, exploiter in zip(self.scenarios[name].seatings, self._exploiters[name], strict=False)
        ]
        earned: dict[Hashable, list[float]] = {}
        while left:
            alike = [sweep.share_a_program(left[0][2], exploiter) for *_, exploiter in left]
            group = [entry for entry, is_alike in zip(left, alike, strict=True) if is_alike]
            left = [entry for entry, is_alike in zip(left, alike, strict=True) if not is_alike]
            returns = trained_returns([exploiter for *_, exploiter in group], self.settings, seed).mean
            for (name, seats, _), by_seat in zip(group, returns, strict=True):
                earned.setdefault(keys[name], []).append(by_seat[seats].mean())
        _EXPLOITED.update({key: float(np.mean(returns)) for key, returns in earned.items()})
        return {name: _EXPLOITED[key] for name, key in keys.items()}

    def _key(self, name: str, seed: int) -> Hashable:
        """All that an exploiter depends on. The pytree structure tells a class that a notebook has redefined."""
        played = env_config(self.env), content_of(self.scenarios[name].described())
        training = self.options, self.settings.updates, self.settings.episodes, seed
        return jax.tree.structure(self.env), repr((played, training))


def _opened(env: Env, scenario: Scenario) -> SeatedScenario:
    seats, entries = env.num_agents, scenario.background
    with within("background"):
        found = open_members([] if entries is None else entries, env, functools.cache(SavedRun))
    minority = max((seats - 1) // 2, 1)
    named = {"visitor": minority, "resident": seats - minority, "all": seats}
    focal = named[scenario.focal] if isinstance(scenario.focal, str) else scenario.focal
    if focal > seats or (focal < seats) != bool(found):
        fitting = f"from 1 to {seats - 1}, to leave its background a seat" if found else "all, as it has no background"
        raise ConfigError(f"is {scenario.focal}, but this game has {seats} seats. It must be {fitting}.", "focal")
    if scenario.seats not in (None, seats):
        raise ConfigError(f"it is for {scenario.seats}, but this game has {seats}.", "seats")
    # The focal seats are adjacent. Where seats differ, they move from the first ones round the table.
    shifts = [0] if focal == seats or (env.symmetric and seats > 2) else evenly_spaced(seats, _MOST_SEATINGS)
    seatings = np.array([np.roll(np.arange(seats) < focal, shift) for shift in shifts])
    return SeatedScenario(scenario.version, seatings, [x.agent for x in found], [x.origin for x in found])


def _equality(returns: np.ndarray) -> float | None:
    """1 less the Gini coefficient of the positive parts, `[episodes, seats]`, over the episodes that have any."""
    gains = returns.clip(0)[(returns > 0).any(1)]
    if returns.shape[1] < 2 or not len(gains):
        return None
    seats = gains.shape[1]
    gini = np.sort(gains) @ (2 * np.arange(seats) + 1 - seats) / (seats * gains.sum(1))
    return float(1 - gini.mean())
