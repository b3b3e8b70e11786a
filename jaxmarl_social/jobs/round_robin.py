"""A round robin of learners: each pair of methods learns against each other from the start.

A pair's trial follows from its two methods and the user's options, so its result depends on no other method.
"""

import functools
import itertools
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

import jaxmarl_social
from jaxmarl_social.core.arrays import joined_axes, size_in_bytes, split_axis, take
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.xla.backend import each, on_cpu
from jaxmarl_social.core.xla.devices import devices_for, over_devices
from jaxmarl_social.envs import env_config
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation.standings import Standings, best_first
from jaxmarl_social.evaluation.statistics import Estimate
from jaxmarl_social.jobs.configs import Entrant, RoundRobinConfig
from jaxmarl_social.jobs.train_agents import train_agents
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.learners.exact.learner import Exact
from jaxmarl_social.learners.learner import Learner
from jaxmarl_social.learners.meta.algorithm import MetaShaper
from jaxmarl_social.learners.meta.trial import Trial, whole_and_end
from jaxmarl_social.learners.mixed import as_learner
from jaxmarl_social.learners.self_play import without_pool
from jaxmarl_social.storage.content import content_key
from jaxmarl_social.storage.plugins import code_key
from jaxmarl_social.storage.round_robin_folder import RoundRobinFolder
from jaxmarl_social.training.memory import host_memory, rollout_bytes
from jaxmarl_social.training.programs import FINAL

Method = Learner | MetaShaper


class Pairing(NamedTuple):
    """Two methods, by seat."""

    names: tuple[str, str]
    updates: int
    trial: Trial
    shapers: dict[int, MetaShaper]  # by seat, those that are trained first
    key: str  # of everything that its results depend on

    def sizes(self) -> dict[str, Any]:
        """`gamma` is that of the closed form, if episodes are scored on it."""
        options = {name: getattr(self.trial, name) for name in ("num_envs", "rollout_steps", "gamma")}
        return {"updates": self.updates, **options}


class RoundRobin(NamedTuple):
    config: RoundRobinConfig
    env: Env
    methods: dict[str, Method]  # each as it meets its own copy
    pairings: list[Pairing]

    @property
    def is_closed_form(self) -> bool:
        return all(pairing.trial.gamma is not None for pairing in self.pairings)


class Outcome(NamedTuple):
    """Raw rewards for a step, `[seeds, seats]`. NaN where weights turned non-finite."""

    names: tuple[str, str]
    trial: np.ndarray
    trial_end: np.ndarray


def plan_round_robin(entrants: Mapping[str, Entrant], config: RoundRobinConfig) -> RoundRobin:
    """Traces every pairing, so that one which cannot work is refused before any is compiled."""
    algorithms = {name: entrant.build(config.updates or entrant.updates) for name, entrant in entrants.items()}
    env = next(iter(algorithms.values())).env
    if env.num_agents != 2:
        raise ConfigError(f"a round robin is of pairs, so it needs 2 seats; this game has {env.num_agents}.", "env")
    with within("methods"):
        methods = {name: _method(name, algorithm) for name, algorithm in algorithms.items()}
    pairs: Any = itertools.product(methods, methods)
    if env.symmetric:
        # The seats draw different random numbers, so who takes which must not follow from the order of the list.
        order = {name: (content_key(method.to_config(without=["env"])), name) for name, method in methods.items()}
        pairs = (sorted(pair, key=order.__getitem__) for pair in itertools.combinations_with_replacement(methods, 2))
    plan = RoundRobin(config, env, methods, [_pairing(config, entrants, tuple(pair)) for pair in pairs])
    _warn_of_unused_settings(plan)
    return plan


def play_round_robin(
    plan: RoundRobin, folder: RoundRobinFolder, on_start: Callable[[Pairing, bool], None]
) -> Iterator[Outcome]:
    """Each pair is kept in `folder` once it is finished. `on_start` is told whether a pair is there already."""
    config, devices = plan.config, devices_for(plan.config.seeds)
    rows = np.arange(config.seeds + -config.seeds % devices) % config.seeds
    trained: dict[str, Any] = {}

    def weights_of(shaper: MetaShaper) -> Any:
        if (known := repr(shaper.to_config(without=["env"]))) not in trained:
            schedule: Any = {"seed": config.seed, "seeds": config.seeds, "updates": config.meta_updates}
            states = train_agents(shaper, evaluators=[], final_rounds=1, **schedule).states
            trained[known] = jax.device_get(states.weights.actor)
        return trained[known]

    for pairing in plan.pairings:
        rewards = folder.finished_pair(pairing.key, config.seeds)
        on_start(pairing, rewards is not None)
        if rewards is None:
            weights = {seat: take(weights_of(shaper), rows) for seat, shaper in pairing.shapers.items()}
            runs = split_axis(((config.seed + rows).astype(np.uint32), weights), (devices, -1))
            program = _program(pairing.updates, devices)
            if not jax.config.jax_disable_jit:  # type: ignore[attr-defined]
                program = program.lower(pairing.trial, runs).compile()
                _check_memory(config, pairing.names, devices * program.memory_analysis().temp_size_in_bytes, "num_envs")
            played = take(joined_axes(jax.device_get(program(pairing.trial, runs))), slice(config.seeds))
            folder.keep_pair(pairing.key, rewards := jax.tree.map(np.float64, played))
        # A pair is shown in the order in which its methods were listed, where that makes no difference.
        first, second = map(list(plan.methods).index, pairing.names)
        seats = slice(None, None, -1 if plan.env.symmetric and first > second else 1)
        yield Outcome(pairing.names[seats], **take(rewards, (slice(None), seats)))  # type: ignore[arg-type]


def learners_standings(outcomes: Sequence[Outcome], score: str, statistic: Callable[[Any], Estimate]) -> Standings:
    """Over seeds, each of which has its mean over the seats that a method took against another.

    A diverged method has no score, and counts in no other's. Another pair's lost seeds take that pair's mean.
    """
    earned: dict[str, dict[str, list[np.ndarray]]] = {}
    for outcome, seat in itertools.product(outcomes, (0, 1)):
        method, other = outcome.names[seat], outcome.names[1 - seat]
        earned.setdefault(method, {}).setdefault(other, []).append(getattr(outcome, score)[:, seat])
    names = list(earned)
    seeds = np.array([[np.mean(earned[method][other], 0) for other in names] for method in names])
    table = {name: dict(zip(names, map(statistic, row), strict=True)) for name, row in zip(names, seeds, strict=True)}
    ranking, is_sound = dict.fromkeys(names, Estimate()), ~_diverged(np.isfinite(seeds))
    for method in np.flatnonzero(is_sound):
        cells = seeds[method, is_sound & np.isfinite(seeds[method]).any(1)]
        finite = np.isfinite(cells)
        filled = np.where(finite, cells, cells.mean(1, where=finite, keepdims=True))
        ranking[names[method]] = statistic(np.where(finite.any(0), filled.mean(0), np.nan))
    return Standings(table, dict.fromkeys(names, Estimate()), best_first(ranking))


def _diverged(finite: np.ndarray) -> np.ndarray:
    """From `[methods, methods, seeds]`: those that lost half of their trials against their own copy.

    A trial is lost for both seats, so only there is it certain whose weights turned non-finite.
    """
    return finite.mean(-1).diagonal() <= 0.5


@functools.cache
def _program(updates: int, devices: int) -> Any:
    def trial_of(trial: Trial, run: tuple[Array, dict[int, Any]]) -> dict[str, Array]:
        key = jax.random.fold_in(jax.random.key(run[0]), FINAL)
        return whole_and_end(trial.rewards(key, run[1], updates))

    return over_devices(lambda trial, runs: each(lambda run: trial_of(trial, run), runs), devices)


def _method(name: str, algorithm: Algorithm) -> Method:
    """The other method is the opponent, so a pool of snapshots is left out."""
    if isinstance(algorithm, MetaShaper):
        return algorithm
    alone = without_pool(algorithm)
    return as_learner(alone, algorithm.env, name)


def _pairing(config: RoundRobinConfig, entrants: Mapping[str, Entrant], names: tuple[str, str]) -> Pairing:
    # Training a shaper takes thousands of trials, so its pairs keep its sizes.
    pair = [entrants[name] for name in names]
    updates = config.updates or max(x.updates for x in [x for x in pair if x.is_meta_shaper] or pair)
    algorithms = [entrant.build(updates) for entrant in pair]
    playing = [x for x in algorithms if isinstance(x, MetaShaper) and x.sees == "observations"]
    env, num_envs = algorithms[0].env, config.num_envs or max(x.num_envs for x in playing or algorithms)
    sizes = {"num_envs": num_envs, "rollout_steps": config.rollout_steps or env.horizon}
    batch_key = "rollout_steps" if sizes["rollout_steps"] > num_envs else "num_envs"
    at_once = devices_for(config.seeds) if on_cpu() else config.seeds
    step_bytes = env.num_agents * size_in_bytes(env.observation_space)
    _check_memory(config, names, at_once * num_envs * sizes["rollout_steps"] * step_bytes, batch_key)
    methods = list(map(_method, names, algorithms))
    try:
        trial, shapers = _trial(env, methods, names, updates, sizes)
        with jax.disable_jit(False):  # Loops would be unrolled.
            state, episode = jax.eval_shape(lambda key: trial.episode(trial.init(key)), jax.random.key(0))
    except ConfigError as error:
        raise ConfigError(f"{names[0]} cannot meet {names[1]}: {error}", "methods") from None
    for shaper in shapers.values():
        _check_memory(config, names, rollout_bytes(shaper), batch_key)
    _check_memory(config, names, at_once * size_in_bytes(episode.steps), batch_key)
    _check_memory(config, names, at_once * size_in_bytes(state), "the sizes of their networks and buffers in methods")
    _check_memory(config, names, at_once * updates * size_in_bytes(episode.raw_reward), "updates")
    depends_on = {
        "game": [list(env_config(env)["wrappers"]), env_config(env), env.version],
        "methods": [shapers.get(seat, method).to_config(without=["env"]) for seat, method in enumerate(methods)],
        "trial": [updates, sizes, trial.gamma, config.seed, config.seeds, config.meta_updates if shapers else None],
        "code": [jaxmarl_social.__version__, code_key(env, *methods)],
    }
    return Pairing(names, updates, trial, shapers, content_key(depends_on))


def _trial(
    env: Env, methods: Sequence[Method], names: tuple[str, str], updates: int, sizes: dict[str, Any]
) -> tuple[Trial, dict[int, MetaShaper]]:
    """A shaper is trained against the learner that it will meet, and for another shaper against its own co-learner."""
    shapers = {}
    for seat, (method, other) in enumerate([methods, methods[::-1]]):
        if isinstance(method, MetaShaper):
            changes: dict[str, Any] = {"co_learner": other} if isinstance(other, Learner) else {}
            changes |= sizes | {"episodes": updates, "seat": 0 if env.symmetric else seat}
            shapers[seat] = method.replace(**changes, evaluation_trials=1)
    learning = [shapers[seat].co_learner if seat in shapers else method for seat, method in enumerate(methods)]
    discounts = {learner.gamma if isinstance(learner, Exact) else None for learner in learning}
    gamma = discounts.pop() if len(discounts) == 1 else None
    learners: Any = [shapers[seat].shaper if seat in shapers else method for seat, method in enumerate(methods)]
    return Trial(env=env, learners=learners, seats=((0,), (1,)), keys=names, gamma=gamma, **sizes), shapers


def _check_memory(config: RoundRobinConfig, names: tuple[str, str], needed: int, to_lower: str) -> None:
    devices = jax.local_devices()[: devices_for(config.seeds)]
    limit = host_memory() if on_cpu() else sum((x.memory_stats() or {}).get("bytes_limit", 2**62) for x in devices)
    if needed > limit:
        raise ConfigError(
            f"{names[0]} against {names[1]} needs at least {needed / 1e9:,.1f} GB of memory, and there is only "
            f"{limit / 1e9:,.1f} GB. Lower {to_lower}{'' if on_cpu() else ' or seeds'}."
        )


def _warn_of_unused_settings(plan: RoundRobin) -> None:
    config, reasons = plan.config, {}
    if config.meta_updates != RoundRobinConfig(out="").meta_updates and not any(x.shapers for x in plan.pairings):
        reasons["meta_updates"] = "no method is a meta-shaper"
    if plan.is_closed_form:
        typed = (key for key in ("num_envs", "rollout_steps") if getattr(config, key))
        reasons |= dict.fromkeys(typed, "exact learners are scored on the closed form")
    for key, reason in reasons.items():
        warnings.warn(f"{key} has no effect, as {reason}.", stacklevel=3)
