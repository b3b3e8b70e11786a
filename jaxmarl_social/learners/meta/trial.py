"""The one trial loop: learners that start afresh play episodes, and update after each."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import all_finite
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.learners.exact.games import closed_form
from jaxmarl_social.learners.mixed import Mixed
from jaxmarl_social.learners.parts.rollout import Steps, restarted
from jaxmarl_social.learners.seating import State


class Episode(NamedTuple):
    """One of a trial's rollouts."""

    states: list[Any]  # the learners', before it
    steps: Steps
    reward: Array  # [seats], for each step: what learners get
    raw_reward: Array  # and what is reported


class Trial(Mixed):
    """Every rollout begins new games, in which a player keeps what its policy carries over from the last.

    Attributes:
        gamma: if set, an episode is scored on the game's closed form with this discount, and not on what was played.
            Then an unscored episode opens the trial, as in Lu et al. 2022.
        keys: what an error calls each learner.
    """

    _who_restarts = "a trial"

    gamma: float | None = leaf(None, at_least=0, below=1)
    keys: tuple[str, ...] = static(("learners.0", "learners.1"))

    def init(self, key: Array, weights: dict[int, Any] | None = None) -> State:
        """`weights` replace those of the learners at these positions."""
        key, games_key = random.split(key)
        state = super().init(key)
        if weights:
            state = state._replace(weights=tuple(weights.get(i, fresh) for i, fresh in enumerate(state.weights)))
        state = state._replace(games=self._start_games(state, games_key))
        return state if self.gamma is None else self.episode(state)[0]

    def episode(self, before: State) -> tuple[State, Episode]:
        state, steps, _ = self._play(before)
        key, games_key = random.split(state.key)
        state = state._replace(games=restarted(self.env, steps.players, state.games, games_key), key=key)
        if self.gamma is None:
            played = jnp.mean(steps.after.game_steps, dtype=jnp.float32)  # A mechanism's pauses do not count.
            rewards = steps.after.reward.mean((0, 1)) / played, steps.after.raw_reward.mean((0, 1)) / played
        else:
            rewards = (closed_form(self.env, self.gamma).rewards(steps.players).astype(jnp.float32),) * 2
        return state, Episode([learner_state for _, learner_state in self._with_states(before)], steps, *rewards)

    def play(
        self, key: Array, weights: dict[int, Any], episodes: int, record: Callable[[Episode], Any] = lambda _: None
    ) -> tuple[Array, Array, Any]:
        """A whole trial: the seats' mean rewards, the raw ones, and what `record` keeps of each episode.

        Rewards are NaN if a learner's weights turned non-finite. Memory grows with `episodes` only by what is recorded.
        """

        def step(carry: tuple[State, Array], _: None) -> tuple[tuple[State, Array], Any]:
            state, episode = self.episode(carry[0])
            return (state, carry[1] + jnp.stack([episode.reward, episode.raw_reward])), record(episode)

        start = self.init(key, weights), jnp.zeros((2, self.env.num_agents), jnp.float32)
        (state, totals), recorded = jax.lax.scan(step, start, length=episodes)
        # 0 / 0 makes the NaN, as `jax_debug_nans` would stop at a literal one even where it is not chosen.
        reward, raw_reward = totals / episodes + 0 / all_finite(state.weights).astype(jnp.float32)
        return reward, raw_reward, recorded

    def rewards(self, key: Array, weights: dict[int, Any], episodes: int) -> Array:
        """The raw ones of a whole trial, `[episodes, seats]`."""
        _, mean, by_episode = self.play(key, weights, episodes, lambda episode: episode.raw_reward)
        return jnp.where(jnp.isnan(mean)[None], mean[None], by_episode)

    def warn_of_unused(self, typed: Collection[str]) -> None:
        """No user types a trial: what holds it warns of its options."""

    def _key_of(self, index: int) -> str:
        return self.keys[index]

    @property
    def _restarts(self) -> bool:
        return True


def whole_and_end(rewards: Array) -> dict[str, Array]:
    """The means of `[episodes, seats]` over the trial, and over its last tenth."""
    return {"trial": rewards.mean(0), "trial_end": rewards[-max(len(rewards) // 10, 1) :].mean(0)}
