"""A round robin of learners: each pair of methods learns against each other from the start."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from jaxmarl_social.algorithms.base import Algorithm
from jaxmarl_social.algorithms.exact.learner import ExactLearner
from jaxmarl_social.algorithms.learner import Learner
from jaxmarl_social.algorithms.meta.algorithm import MetaShaper
from jaxmarl_social.algorithms.meta.trial import Trial, whole_and_end
from jaxmarl_social.algorithms.mixed import as_learner
from jaxmarl_social.algorithms.self_play import PooledSelfPlay
from jaxmarl_social.core.arrays import joined_axes, split_axis, take
from jaxmarl_social.core.backend import each
from jaxmarl_social.core.devices import devices_for, over_devices
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation.standings import Standings, best_first
from jaxmarl_social.evaluation.statistics import Estimate
from jaxmarl_social.training.in_memory import train_agents
from jaxmarl_social.training.programs import FINAL
from jaxmarl_social.workflows.configs import RoundRobinConfig

Method = Learner | MetaShaper


class Pairing(NamedTuple):
    """Two methods, by seat."""

    names: tuple[str, str]
    trial: Trial
    shapers: dict[int, MetaShaper]  # by seat, those that are trained first


class RoundRobin(NamedTuple):
    config: RoundRobinConfig  # with its sizes resolved
    updates: int
    env: Env
    methods: dict[str, Method]
    gamma: float | None  # of the closed form, if episodes are scored on it
    pairings: list[Pairing]


class Outcome(NamedTuple):
    """Raw rewards for a step, `[seeds, seats]`. NaN where weights turned non-finite."""

    names: tuple[str, str]
    trial: np.ndarray
    trial_end: np.ndarray


def plan_round_robin(algorithms: Mapping[str, Algorithm], config: RoundRobinConfig, updates: int) -> RoundRobin:
    """Traces every pairing, so that one which cannot work is refused before any is compiled."""
    env = next(iter(algorithms.values())).env
    if env.num_agents != 2:
        raise ConfigError(f"a round robin is of pairs, so it needs 2 seats; this game has {env.num_agents}.", "env")
    with within("methods"):
        methods = {name: _method(name, algorithm) for name, algorithm in algorithms.items()}
    # Training a shaper takes thousands of trials, so they keep its sizes.
    playing = [own for own in methods.values() if isinstance(own, MetaShaper) and own.sees == "observations"]
    num_envs = config.num_envs or (playing[0].num_envs if playing else max(x.num_envs for x in algorithms.values()))
    config = config.replace(updates=updates, num_envs=num_envs, rollout_steps=config.rollout_steps or env.horizon)
    exact = [own.co_learner if isinstance(own, MetaShaper) else own for own in methods.values()]
    discounts = {own.gamma if isinstance(own, ExactLearner) else None for own in exact}
    plan = RoundRobin(config, updates, env, methods, discounts.pop() if len(discounts) == 1 else None, [])
    pairs = (
        itertools.combinations_with_replacement(methods, 2) if env.symmetric else itertools.product(methods, methods)
    )
    for first, second in pairs:
        try:
            plan.pairings.append(_pairing(plan, (first, second)))
        except ConfigError as error:
            raise ConfigError(f"{first} cannot meet {second}: {error}", "methods") from None
    return plan


def play_round_robin(plan: RoundRobin, on_start: Callable[[Pairing], None] = lambda _: None) -> list[Outcome]:
    config, outcomes = plan.config, []
    devices = devices_for(config.seeds)
    rows = np.arange(config.seeds + -config.seeds % devices) % config.seeds
    trained: dict[str, Any] = {}

    def trial_of(trial: Trial, run: tuple[Array, dict[int, Any]]) -> dict[str, Array]:
        key = jax.random.fold_in(jax.random.key(run[0]), FINAL)
        return whole_and_end(trial.rewards(key, run[1], plan.updates))

    def weights_of(shaper: MetaShaper) -> Any:
        if (known := repr(shaper.to_config(without=["env"]))) not in trained:
            schedule: Any = {"seed": config.seed, "seeds": config.seeds, "updates": config.meta_updates}
            states = train_agents(shaper, evaluators=[], final_rounds=1, **schedule).states
            trained[known] = jax.device_get(states.weights.actor)
        return trained[known]

    program = over_devices(lambda trial, runs: each(lambda run: trial_of(trial, run), runs), devices)
    for pairing in plan.pairings:
        on_start(pairing)
        weights = {seat: take(weights_of(shaper), rows) for seat, shaper in pairing.shapers.items()}
        runs = split_axis(((config.seed + rows).astype(np.uint32), weights), (devices, -1))
        rewards = take(joined_axes(jax.device_get(program(pairing.trial, runs))), slice(config.seeds))
        outcomes.append(Outcome(pairing.names, **rewards))
    return outcomes


def learners_standings(outcomes: list[Outcome], score: str, statistic: Callable[[Any], Estimate]) -> Standings:
    """Over seeds, each of which has its mean over the seats that a method took against another."""
    earned: dict[str, dict[str, list[np.ndarray]]] = {}
    for outcome, seat in itertools.product(outcomes, (0, 1)):
        own, other = outcome.names[seat], outcome.names[1 - seat]
        earned.setdefault(own, {}).setdefault(other, []).append(getattr(outcome, score)[:, seat])
    seeds = {own: np.array([np.mean(earned[own][other], 0) for other in earned]) for own in earned}
    table = {own: dict(zip(earned, map(statistic, row), strict=True)) for own, row in seeds.items()}
    ranking = {own: statistic(row.mean(0)) for own, row in seeds.items()}
    return Standings(table, dict.fromkeys(earned, Estimate()), best_first(ranking))


def _method(name: str, algorithm: Algorithm) -> Method:
    """The other method is the opponent, so a pool of snapshots is left out."""
    if isinstance(algorithm, MetaShaper):
        return algorithm
    alone = algorithm.replace(pool=None) if isinstance(algorithm, PooledSelfPlay) else algorithm
    return as_learner(alone, algorithm.env, name)


def _pairing(plan: RoundRobin, names: tuple[str, str]) -> Pairing:
    """A shaper is trained against the learner that it will meet, and for another shaper against its own co-learner."""
    config, methods, shapers = plan.config, [plan.methods[name] for name in names], {}
    sizes: dict[str, Any] = {"num_envs": config.num_envs, "rollout_steps": config.rollout_steps}
    for seat, (own, other) in enumerate([methods, methods[::-1]]):
        if isinstance(own, MetaShaper):
            changes: dict[str, Any] = {"co_learner": other} if isinstance(other, Learner) else {}
            changes |= sizes | {"episodes": plan.updates, "seat": 0 if plan.env.symmetric else seat}
            shapers[seat] = own.replace(**changes, evaluation_trials=1)
    learners: Any = [shapers[seat].shaper if seat in shapers else own for seat, own in enumerate(methods)]
    trial = Trial(env=plan.env, learners=learners, seats=((0,), (1,)), keys=names, gamma=plan.gamma, **sizes)
    jax.eval_shape(lambda key: trial.rewards(key, {}, 1), jax.random.key(0))
    return Pairing(names, trial, shapers)
