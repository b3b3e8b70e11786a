"""Good Shepherd, M-FOS, Shaper and COALA-PG are all settings of this algorithm."""

from typing import Any, Literal, NamedTuple

import jax
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.lasting import LastingGRU
from jaxmarl_social.agents.layer_state import with_new_dropout, without_dropout
from jaxmarl_social.agents.networks import Network
from jaxmarl_social.core import random
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.metrics import Metrics, prefixed, rate, with_seats
from jaxmarl_social.core.options import Parsed, derived, leaf, static
from jaxmarl_social.core.xla.lanes import in_lanes
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.learners.exact.learner import Exact
from jaxmarl_social.learners.learner import Learner
from jaxmarl_social.learners.meta.outer import ES, OuterOptimizer, OuterPPO, Task
from jaxmarl_social.learners.meta.shapers import Choosing, Playing, Shaper
from jaxmarl_social.learners.meta.trial import Trial, whole_and_end
from jaxmarl_social.learners.mixed import as_learner, warn_of_sizes
from jaxmarl_social.learners.on_policy.update import ActorCritic
from jaxmarl_social.learners.opponents import Opponents
from jaxmarl_social.learners.parts.lineup import Seats
from jaxmarl_social.learners.parts.optimiser import OWN_STEP_SIZE, check_step_sizes, overruled_step_sizes
from jaxmarl_social.learners.parts.unused import Unused


class MetaState(NamedTuple):
    weights: ActorCritic
    optimisers: ActorCritic
    key: Array


class MetaShaper(Algorithm):
    """Trains a shaper on whole trials, in each of which a fresh co-learner learns against it.

    One update plays many trials, and raises the shaper's mean reward over them. The game must have two seats.

    The metrics are the game's rewards per step, in fresh trials. `trial/reward_0`, `trial/reward_1` and `trial/welfare`
    cover whole trials, and those under `trial_end/` cover the last tenth. `by_episode/reward_<seat>_<episode>` is
    stored but not printed.

    Attributes:
        num_envs: The number of games that are played in parallel within one trial.
        rollout_steps: The number of steps in each episode of a trial, which by default is the game's horizon. The games
            then restart, and the co-learner sees a time limit.
        episodes: The number of episodes in a trial. The co-learner updates after each.
        co_learner: The learner to be shaped: a method's name, a mapping with a name and options, or a learner. Its
            `anneal` counts episodes, and so needs `anneal.updates`. Against an exact learner, an episode is scored on
            the game's closed form, an unscored episode opens the trial, and the shaper may have no memory.
        outer: What changes the shaper's weights between trials: "es" or "ppo".
        sees: What the shaper sees. With "observations", it plays the game's steps. With "policies", in a game with a
            closed form, it sees both policies of the last episode and chooses its next policy.
        network: The shaper's network, which decides what it remembers from one episode to the next.
        pooling: Before each step, the shaper's memory moves this share of the way to its mean over a trial's games. pax
            uses 0.5 in matching pennies. It needs `outer=es`.
        seat: The shaper's seat. The co-learner takes the other.
        evaluation_trials: The number of fresh trials behind the metrics.
    """

    _splits_games = False

    num_envs: int = static(2, at_least=1, below=2**31)
    rollout_steps: int | None = static(None, at_least=1, below=2**31)  # type: ignore[assignment]
    episodes: int = static(20, at_least=1, at_most=10**6)
    co_learner: Parsed[Learner] = leaf(
        "built_in:on_policy", tune=False
    )  # Tuning would pick the one that is easiest to shape.
    outer: Parsed[OuterOptimizer] = leaf(ES())
    sees: Literal["observations", "policies"] = static("observations")
    network: Parsed[Network] = static(LastingGRU())
    pooling: float = static(0.0, at_least=0, at_most=1)
    seat: int = static(0, at_least=0, at_most=1)
    evaluation_trials: int = static(256, at_least=1, at_most=10**6)
    trial: Trial = derived(static=False)

    def __post_init__(self) -> None:
        entry = self.co_learner
        super().__post_init__()
        warn_of_sizes(entry, self)

    def prepare(self) -> dict[str, Any]:
        return {"co_learner": as_learner(self.co_learner, self.env, "co_learner")}

    def derive(self) -> dict[str, Any]:
        facts = super().derive()
        self._check_setting()
        players = [(self.bound_to(**facts).shaper, ""), (self.co_learner, "co_learner")]
        learners, keys = zip(*(reversed(players) if self.seat else players), strict=True)
        trial = Trial(
            env=self.env,
            learners=learners,
            seats=((0,), (1,)),
            keys=keys,
            num_envs=self.num_envs,
            rollout_steps=self.rollout_steps,
            gamma=self.co_learner.gamma if isinstance(self.co_learner, Exact) else None,
        )
        return facts | {
            "trial": trial,
            "rollout_steps": trial.rollout_steps,
            "co_learner": trial.learners[1 - self.seat],
        }

    def _check_setting(self) -> None:
        if self.env.num_agents != 2:
            raise ConfigError(
                f"a meta-shaper faces one co-learner, so it needs 2 seats; this game has {self.env.num_agents}."
            )
        if isinstance(self.co_learner, Opponents):
            raise ConfigError(
                "must be a learner, or there is nothing to shape. To train against a fixed opponent, use ppo.",
                "co_learner",
            )
        exact = isinstance(self.co_learner, Exact)
        if exact and self.network.has_memory:
            raise ConfigError(
                "has memory, so an exact co-learner cannot read the shaper's policy. Use an mlp or a table.", "network"
            )
        if exact and self.outer.replays and self.sees == "observations":
            raise ConfigError(
                "must be es: ppo learns by varying the actions, and an exact co-learner ignores the actions.", "outer"
            )
        if self.pooling and (self.outer.replays or self.sees == "policies"):
            raise ConfigError("needs outer=es and sees=observations.", "pooling")
        with within("outer"):
            check_step_sizes(self.outer, {})

    def unused_options(self) -> Unused:
        unused = self.trial.unused_options() | {
            f"outer.{key}": OWN_STEP_SIZE for key in overruled_step_sizes(self.outer)
        }
        if isinstance(self.outer, OuterPPO) and self.outer.epochs == 1 and self.outer.clip is not None:
            unused["outer.clip"] = "the policy takes one gradient step for each update. Raise outer.epochs"
        if isinstance(self.outer, OuterPPO) and (self.num_envs == 1 or self.sees == "policies"):
            unused["outer.batch_aware"] = "the shaper decides for one game at a time"
        if self.pooling and self.num_envs == 1:
            unused["pooling"] = "a trial has one game"
        return unused

    @property
    def shaper(self) -> Shaper:
        if self.sees == "policies":
            return Choosing(network=self.network, samples=self.outer.replays)
        return Playing(network=self.network, pooling=self.pooling)

    @property
    def steps_per_update(self) -> int:
        return self.outer.trials * self.episodes * self.trial.steps_per_update

    @property
    def parameter_groups(self) -> tuple[Seats, ...]:
        return ((self.seat,),)

    @property
    def _steps_held(self) -> int:
        return self.outer.trials * (self.episodes if self.outer.replays else 1) * self.trial._steps_held

    @property
    def _task(self) -> Task:
        return Task(self.trial, self.seat, self.episodes)

    def init(self, key: Array) -> MetaState:
        key, weights_key = random.split(key)
        weights = self.outer.init(weights_key, self._task.shaper)
        return MetaState(weights, weights.optimiser_states(self.outer.optimizer), key)

    def step(self, state: MetaState) -> tuple[MetaState, Metrics]:
        key, step_key = random.split(state.key)
        weights, optimisers, metrics = self.outer.step(self._task, state.weights, state.optimisers, step_key)
        return MetaState(with_new_dropout(weights, step_key), optimisers, key), metrics

    def agents(self, state: MetaState) -> tuple[Agent, ...]:
        return (self._task.shaper.alone(without_dropout(state.weights.actor)).in_seats((0, 1)),)

    def diagnostics(self, state: MetaState) -> Metrics:
        """Raw rewards in trials that training never plays: over the whole, over the last tenth, and by episode."""
        keys = random.split(jax.random.fold_in(state.key, 0), self.evaluation_trials)
        weights = {self.seat: without_dropout(state.weights.actor)}
        rewards = in_lanes(lambda key: self.trial.rewards(key, weights, self.episodes), keys).mean(0)
        metrics = {f"by_episode/reward_{seat}": rate(rewards[:, seat]) for seat in (0, 1)}
        for name, mean in whole_and_end(rewards).items():
            metrics |= prefixed(name, with_seats({"reward": rate(mean)}) | {"welfare": rate(mean.sum())})
        return metrics
