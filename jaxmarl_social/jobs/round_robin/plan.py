"""Planning a round robin, which writes nothing.

A pair's trial follows from its two methods and the user's options, so its result depends on no other method.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax

import jaxmarl_social
from jaxmarl_social.config.entries import blamed_on
from jaxmarl_social.config.round_robin import RoundRobinConfig, RoundRobinRequest
from jaxmarl_social.core.arrays import size_in_bytes
from jaxmarl_social.core.built_in import ALGORITHMS
from jaxmarl_social.core.errors import ConfigError, warn_of_unused, within
from jaxmarl_social.core.xla.backend import on_cpu
from jaxmarl_social.core.xla.devices import devices_for
from jaxmarl_social.envs import env_config
from jaxmarl_social.envs.base import Env
from jaxmarl_social.jobs.train import build_request
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.learners.exact.learner import Exact
from jaxmarl_social.learners.learner import Learner
from jaxmarl_social.learners.meta.algorithm import MetaShaper
from jaxmarl_social.learners.meta.trial import Trial
from jaxmarl_social.learners.mixed import as_learner
from jaxmarl_social.learners.self_play import without_pool
from jaxmarl_social.storage.content import content_key
from jaxmarl_social.storage.plugins import code_key
from jaxmarl_social.training.memory import host_memory, rollout_bytes

Player = Learner | MetaShaper


class Pairing(NamedTuple):
    """Two methods, by seat."""

    names: tuple[str, str]
    updates: int
    trial: Trial
    shapers: dict[int, MetaShaper]  # by seat, those that are trained first
    key: str  # of everything that its results depend on

    def described(self) -> dict[str, Any]:
        """As summary.json holds it. `gamma` is the discount of the closed form, if episodes are scored on that."""
        sizes = {name: getattr(self.trial, name) for name in ("num_envs", "rollout_steps", "gamma")}
        return {"methods": list(self.names), "updates": self.updates, **sizes, "key": self.key}


class RoundRobinPlan(NamedTuple):
    config: RoundRobinConfig
    env: Env
    methods: dict[str, Player]  # each as it meets its own copy
    pairings: list[Pairing]

    def described(self) -> dict[str, Any]:
        """What summary.json holds beside the results. Its sizes are the largest of any pair."""
        pairings = [pairing.described() for pairing in self.pairings]
        discounts = {pairing["gamma"] for pairing in pairings}
        return {
            **self.config.to_config(without=["methods"]),
            **{size: max(pairing[size] for pairing in pairings) for size in ("updates", "num_envs", "rollout_steps")},
            "env": env_config(self.env),
            "methods": {name: method.to_config(without=["env"]) for name, method in self.methods.items()},
            "code": code_key(self.env, *self.methods.values()),
            "gamma": discounts.pop() if len(discounts) == 1 else None,
            "pairings": pairings,
        }


class _Entrant:
    """A method is built anew for each length of trial, because it anneals over that length."""

    def __init__(self, request: RoundRobinRequest, name: str) -> None:
        self.request, self.name = request, name
        settings = request.run_request(name).settings
        self.is_meta_shaper = issubclass(ALGORITHMS[settings["algo"]["name"]], MetaShaper)
        episodes = settings["algo"].get("episodes") if self.is_meta_shaper else None
        self.updates: int = episodes or settings["updates"]  # of its own training, or of a meta-shaper's trial
        self._built: dict[int, Algorithm] = {}

    def build(self, updates: int) -> Algorithm:
        if updates not in self._built:
            with blamed_on(f"methods.{self.name}"):
                self._built[updates] = build_request(
                    self.request.run_request(self.name, {"updates": updates})
                ).algorithm
        return self._built[updates]


def plan_round_robin(request: RoundRobinRequest) -> RoundRobinPlan:
    """Traces every pairing, so that one which cannot work is refused before any is compiled."""
    config, entrants = request.config, {name: _Entrant(request, name) for name in request.methods}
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
    plan = RoundRobinPlan(config, env, methods, [_pairing(config, entrants, tuple(pair)) for pair in pairs])
    _warn_of_unused_settings(plan, request)
    return plan


def _method(name: str, algorithm: Algorithm) -> Player:
    """The other method is the opponent, so a pool of snapshots is left out."""
    if isinstance(algorithm, MetaShaper):
        return algorithm
    return as_learner(without_pool(algorithm), algorithm.env, name)


def _pairing(config: RoundRobinConfig, entrants: Mapping[str, _Entrant], names: tuple[str, str]) -> Pairing:
    # Training a shaper takes thousands of trials, so its pairs keep its sizes.
    pair = [entrants[name] for name in names]
    meta_shapers = [entrant for entrant in pair if entrant.is_meta_shaper]
    updates = config.updates or max(entrant.updates for entrant in meta_shapers or pair)
    algorithms = [entrant.build(updates) for entrant in pair]
    playing = [x for x in algorithms if isinstance(x, MetaShaper) and x.sees == "observations"]
    env, num_envs = algorithms[0].env, config.num_envs or max(x.num_envs for x in playing or algorithms)
    sizes = {"num_envs": num_envs, "rollout_steps": config.rollout_steps or env.horizon}
    batch_key = "rollout_steps" if sizes["rollout_steps"] > num_envs else "num_envs"
    at_once = devices_for(config.seeds) if on_cpu() else config.seeds
    step_bytes = env.num_agents * size_in_bytes(env.observation_space)
    check_memory(config, names, at_once * num_envs * sizes["rollout_steps"] * step_bytes, batch_key)
    methods = list(map(_method, names, algorithms))
    try:
        trial, shapers = _trial(env, methods, names, updates, sizes)
        with jax.disable_jit(False):  # Loops would be unrolled.
            state, episode = jax.eval_shape(lambda key: trial.episode(trial.init(key)), jax.random.key(0))
    except ConfigError as error:
        raise ConfigError(f"{names[0]} cannot meet {names[1]}: {error}", "methods") from None
    for shaper in shapers.values():
        check_memory(config, names, rollout_bytes(shaper), batch_key)
    check_memory(config, names, at_once * size_in_bytes(episode.steps), batch_key)
    check_memory(config, names, at_once * size_in_bytes(state), "the sizes of their networks and buffers in methods")
    check_memory(config, names, at_once * updates * size_in_bytes(episode.raw_reward), "updates")
    depends_on = {
        "game": [list(env_config(env)["wrappers"]), env_config(env), env.version],
        "methods": [shapers.get(seat, method).to_config(without=["env"]) for seat, method in enumerate(methods)],
        "trial": [updates, sizes, trial.gamma, config.seed, config.seeds, config.meta_updates if shapers else None],
        "code": [jaxmarl_social.__version__, code_key(env, *methods)],
    }
    return Pairing(names, updates, trial, shapers, content_key(depends_on))


def _trial(
    env: Env, methods: Sequence[Player], names: tuple[str, str], updates: int, sizes: dict[str, Any]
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


def check_memory(config: RoundRobinConfig, names: tuple[str, str], needed: int, to_lower: str) -> None:
    devices = jax.local_devices()[: devices_for(config.seeds)]
    limit = host_memory() if on_cpu() else sum((x.memory_stats() or {}).get("bytes_limit", 2**62) for x in devices)
    if needed > limit:
        raise ConfigError(
            f"{names[0]} against {names[1]} needs at least {needed / 1e9:,.1f} GB of memory, and there is only "
            f"{limit / 1e9:,.1f} GB. Lower {to_lower}{'' if on_cpu() else ' or seeds'}."
        )


def _warn_of_unused_settings(plan: RoundRobinPlan, request: RoundRobinRequest) -> None:
    config, reasons = plan.config, {}
    if config.meta_updates != RoundRobinConfig().meta_updates and not any(x.shapers for x in plan.pairings):
        reasons["meta_updates"] = "no method is a meta-shaper"
    if all(pairing.trial.gamma is not None for pairing in plan.pairings):
        typed = {"num_envs": config.num_envs, "rollout_steps": config.rollout_steps} | request.shared
        for key in ("num_envs", "rollout_steps", "env.horizon"):
            if typed.get(key):
                reasons[key] = "exact learners are scored on the closed form"
    warn_of_unused(reasons)
