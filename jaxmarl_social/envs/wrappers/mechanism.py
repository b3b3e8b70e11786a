"""The base of the wrappers that add an action to a game: gifts, punishment, contracts, mediators and talk."""

import functools
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxmarl_social.core.arrays import select
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import as_rates, rate
from jaxmarl_social.core.options import leaf
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import PAUSED, Env, TimeStep
from jaxmarl_social.envs.numerics import in_32_bits
from jaxmarl_social.envs.observation import Observation, appended
from jaxmarl_social.envs.spaces import Discrete, Space
from jaxmarl_social.envs.strategies import Strategy
from jaxmarl_social.envs.transfers import CREATED_REWARD, NET_TRANSFER, TRANSFERS, with_transfers
from jaxmarl_social.envs.wrappers import Wrapper
from jaxmarl_social.envs.wrappers.added_actions import AddedActions

_LONGEST = 2**31 - 1
_LIBRARY_METRICS = ("reward", "return", "episode_length", PAUSED, NET_TRANSFER, TRANSFERS, CREATED_REWARD)


class GameStep(NamedTuple):
    """One step as a mechanism sees it. While the mechanism pauses the game, `after` is `before` without rewards.

    Attributes:
        before: The wrapped game's timestep on which the seats acted.
        moves: The actions that the wrapped game played.
        choices: The added actions, `[seats]` or `[seats, parts]`.
        after: The timestep that the wrapped game returned.
    """

    before: TimeStep
    moves: Array
    choices: Array
    after: TimeStep


class Settlement(NamedTuple):
    """What a mechanism makes of one step. Reward is created or destroyed unless the two sums are equal.

    Attributes:
        given: The reward that each seat loses, `[seats]`.
        received: The reward that each seat gains, `[seats]`.
        memory: The mechanism's next memory.
        metrics: Numbers or results of `rate` to report, by names that the game does not use.
    """

    given: ArrayLike = 0.0
    received: ArrayLike = 0.0
    memory: Any = None
    metrics: Mapping[str, Any] = {}


class MechanismState(NamedTuple):
    inner: Any
    timestep: TimeStep  # the wrapped game's latest
    memory: Any


class Mechanism(Wrapper):
    """A wrapper that gives every seat one more action. A subclass supplies `added_space` and `settle`.

    An action of the wrapped game lists the game's own parts and then the added ones. The added action 0 is neutral: if
    all seats take it, the game must be as it is without the mechanism. Scripted players, agents that were trained
    without the mechanism, and seats whose turn it is not take that action. Payments change `reward` and never
    `raw_reward`, and are reported as the metrics `net_transfer`, `transfers` and `created_reward`.

    A mechanism's own state is its memory, which is any pytree of arrays. Set `symmetric = True` in a subclass that
    treats all seats alike, so that they can share weights.

    Attributes:
        env: The game that it wraps. Without one, it stands for a method, which is PPO with this mechanism.
    """

    env: Any = leaf(None)

    @property
    def added_space(self) -> Space:
        """The added action of one seat. A `Discrete` suits every game, and a `Box` those with continuous actions."""
        raise ConfigError(f"{type(self).__name__} needs an added_space, such as js.Discrete(choices=2).")

    def settle(self, key: Array, memory: Any, step: GameStep) -> Settlement:
        """The payments for a step that has just been played, and the next memory."""
        raise ConfigError(f"{type(self).__name__} needs a method settle(key, memory, step).")

    def initial_memory(self, key: Array) -> Any:
        """The memory at the start of an episode."""
        return None

    def observe(self, memory: Any) -> Observation | None:
        """What the seats see of the memory. It is appended to the game's observation."""
        return None

    def legal(self, memory: Any) -> ArrayLike:
        """The choices that are open, which broadcast to `[seats, *parts, choices]`. The neutral one always is."""
        return True

    def play(self, key: Array, memory: Any, before: TimeStep, moves: Array, choices: Array) -> Array:
        """The actions that the game plays. Override it to play others than the seats' own `moves`."""
        return moves

    def is_paused(self, memory: Any) -> ArrayLike:
        """Whether the game stands still in the next step, while the seats only take the added action.

        Such a step does not count in any reward per step. The first added entry of `obs.vector` announces it.
        """
        return False

    @property
    def most_pauses(self) -> int:
        """The most steps of an episode in which `is_paused` is true. Override both or neither."""
        return 0

    def derive(self) -> dict[str, Any]:
        if self.env.num_agents < 2:
            raise ConfigError("needs a game with at least 2 seats.")
        self._actions.check()
        if type(self).is_paused is not Mechanism.is_paused and type(self).most_pauses is Mechanism.most_pauses:
            raise ConfigError(f"{type(self).__name__} overrides is_paused, and so must also override most_pauses.")
        return super().derive() | {"horizon": min(self.env.horizon + self.most_pauses, _LONGEST)}

    @functools.cached_property
    def action_space(self) -> Space:
        return self._actions.space

    @property
    def fixed_length(self) -> bool:
        return self.env.fixed_length and not self.most_pauses

    @property
    def longest_episode(self) -> int:
        return min(self.env.longest_episode + self.most_pauses, _LONGEST)

    @property
    def budgeted_length(self) -> int:
        return min(self.env.budgeted_length + self.most_pauses, _LONGEST)

    @property
    def sums_rewards(self) -> bool:
        return False

    @property
    def strategies(self) -> dict[str, Strategy]:
        """The game's strategies, which all take the neutral action."""
        return {name: self.neutral(strategy) for name, strategy in self.env.strategies.items()}

    def neutral(self, strategy: Strategy) -> Strategy:
        """A strategy of the wrapped game as one of this game. It neither sees nor uses the mechanism."""

        def choose(obs: Observation, memory: Array) -> Any:
            return self._actions.with_neutral(strategy.choose(self.game_view(obs), memory))

        def remember(obs: Observation, memory: Array) -> Array:
            assert strategy.remember
            following = strategy.remember(self.game_view(obs), memory)
            return jnp.where(obs.vector[self.first_column] > 0, memory, following) if self.most_pauses else following

        return Strategy(choose, remember if strategy.remember else None, strategy.memory_size)

    @property
    def first_column(self) -> int:
        """The first entry that it adds to `obs.vector`. If it has pauses, this one announces them."""
        vector = self.env.observation_space.vector
        return 0 if vector is None else vector.shape[-1]

    @property
    def plain_game(self) -> Env:
        """The game inside all mechanisms."""
        return mechanisms_of(self)[0].env

    def inner_state(self, state: MechanismState) -> Any:
        return state.inner

    def reset(self, key: Array) -> tuple[MechanismState, TimeStep]:
        key, memory_key = random.split(key)
        inner, timestep = self.env.reset(key)
        state = MechanismState(inner, timestep, in_32_bits(self.initial_memory(memory_key)))
        if shape := np.shape(self.is_paused(state.memory)):
            raise ConfigError(f"{type(self).__name__}.is_paused must return one bool, got the shape {shape}.")
        # A reset shows the same metrics as a step, with nothing counted.
        moves, choices = (jnp.zeros((self.num_agents, *space.shape), space.dtype) for space in self._actions)
        step = GameStep(
            timestep, moves, choices, _with_pause(timestep, timestep, False) if self.most_pauses else timestep
        )
        metrics = jax.eval_shape(self._settled, key, state, step)[1].metrics
        metrics = jax.tree.map(jnp.zeros_like, metrics) | timestep.metrics
        return state, self._shown(state, timestep._replace(metrics=metrics))

    def step(self, key: Array, state: MechanismState, actions: Array) -> tuple[MechanismState, TimeStep]:
        key, play_key, settle_key = random.split(key, 3)
        moves, choices = self._actions.split(self.checked_actions(actions), self._legal(state))
        choices = select(self._active(state) & ~self._waits(state), choices, jnp.zeros_like(choices))
        played = self.play(play_key, state.memory, state.timestep, moves, choices)
        if np.shape(played) != moves.shape:
            raise ConfigError(f"{type(self).__name__}.play must return the game's actions, of the shape {moves.shape}.")
        inner, after = self.env.step(key, state.inner, played)
        latest = after
        if self.most_pauses:
            paused = self.is_paused(state.memory)
            inner, latest = select(paused, (state.inner, state.timestep), (inner, after))
            after = _with_pause(after, state.timestep, paused)
        memory, after = self._settled(settle_key, state, GameStep(state.timestep, played, choices, after))
        state = MechanismState(inner, latest, memory)
        return state, self._shown(state, after)

    def _complete(self) -> None:
        if self.env is not None:
            super()._complete()

    @property
    def _actions(self) -> AddedActions:
        return AddedActions(self.env.action_space, self.added_space)

    def game_view(self, obs: Observation) -> Observation:
        """`obs` without what this and any outer wrapper have appended."""
        fields = zip(obs, self.env.observation_space, strict=True)
        return Observation(*(None if space is None else x[..., : space.shape[-1]] for x, space in fields))

    def _waits(self, state: MechanismState) -> Array:
        """Whether the next step belongs to a pause of a mechanism further in."""
        return _stands_still(self.env, state.inner) & ~jnp.asarray(self.is_paused(state.memory))

    def _legal(self, state: MechanismState) -> Array | None:
        space = self.added_space
        if not isinstance(space, Discrete):
            return None
        shape = (self.num_agents, *space.shape, space.choices)
        legal = jnp.asarray(self.legal(state.memory), bool)
        try:
            legal = jnp.broadcast_to(legal, shape)
        except ValueError:
            problem = f"must broadcast to the shape {shape} of seats and choices, got {legal.shape}"
            raise ConfigError(f"{type(self).__name__}.legal {problem}.") from None
        return (legal & ~self._waits(state) & space.mask[None]) | np.broadcast_to(np.arange(space.choices) == 0, shape)

    def _active(self, state: MechanismState) -> Array:
        """In a pause, the seats that have a choice."""
        if not self.most_pauses:
            return state.timestep.active
        legal = self._legal(state)
        has_choice = True if legal is None else legal[..., 1:].reshape(self.num_agents, -1).any(1)
        return jnp.where(self.is_paused(state.memory), has_choice, state.timestep.active)

    def _settled(self, key: Array, state: MechanismState, step: GameStep) -> tuple[Any, TimeStep]:
        """The next memory, and `step.after` with the payments. During a pause further in, nothing changes."""
        settled, name = self.settle(key, state.memory, step), type(self).__name__
        if not isinstance(settled, Settlement):
            raise ConfigError(f"{name}.settle must return a js.Settlement, got a {type(settled).__name__}.")
        for field in ("given", "received"):
            if (shape := np.shape(getattr(settled, field))) not in ((), (self.num_agents,)):
                raise ConfigError(f"{name}.settle must return one `{field}` for each seat, got the shape {shape}.")
        if (shapes := jax.tree.map(np.shape, settled.memory)) != (wanted := jax.tree.map(np.shape, state.memory)):
            raise ConfigError(f"{name}.settle returned a memory of the shapes {shapes}, but it began with {wanted}.")
        for metric in settled.metrics:  # Another mechanism's may be replaced, so that a class stacks with its parent.
            is_games = metric in step.after.metrics and metric in self.plain_game._shapes[1].metrics
            if is_games or metric in _LIBRARY_METRICS:
                raise ConfigError(f"{name}.settle reports the metric '{metric}', whose name is taken. Rename it.")
        memory = jax.tree.map(lambda new, old: jnp.asarray(new, jnp.result_type(old)), settled.memory, state.memory)
        given, received = (jnp.asarray(x, jnp.float32) for x in (settled.given, settled.received))
        settled = Settlement(given, received, memory, as_rates(settled.metrics))
        nothing = jax.tree.map(jnp.zeros_like, settled)._replace(memory=state.memory)
        settled = select(self._waits(state), nothing, settled)
        after = step.after._replace(metrics=step.after.metrics | dict(settled.metrics))
        return settled.memory, with_transfers(after, settled.given, settled.received)

    def _shown(self, state: MechanismState, timestep: TimeStep) -> TimeStep:
        obs, mask = timestep.obs, timestep.action_mask
        if self.most_pauses:
            paused = self.is_paused(state.memory)
            obs = appended(obs, Observation(vector=jnp.full((self.num_agents, 1), paused, jnp.float32)))
            if mask is not None:  # The game ignores its own action, so only its first legal choice is left.
                mask = mask & ((mask.cumsum(-1) == 1) | ~jnp.asarray(paused))
        if mask is not None:
            mask = self._actions.by_choice(mask, self._legal(state))  # type: ignore[arg-type]
        return timestep._replace(obs=self._with_memory(obs, state), action_mask=mask, active=self._active(state))

    def _with_memory(self, obs: Observation, state: MechanismState) -> Observation:
        seen, name = self.observe(state.memory), type(self).__name__
        if seen is None:
            return obs
        if not isinstance(seen, Observation):
            raise ConfigError(f"{name}.observe must return a js.Observation, such as js.Observation(vector=...).")
        for field, before, added in zip(Observation._fields, obs, seen, strict=True):
            if added is not None and (before is not None or field == "vector"):
                leading = (self.num_agents,) if before is None else before.shape[:-1]
                if np.shape(added)[:-1] != leading:
                    wanted, got = ", ".join(map(str, (*leading, "features"))), np.shape(added)
                    raise ConfigError(f"{name}.observe must give `{field}` the shape ({wanted}), got {got}.")
        return appended(obs, jax.tree.map(lambda x: jnp.asarray(x, jnp.float32), seen))


def mechanisms_of(env: Env) -> list[Mechanism]:
    """The mechanisms among the wrappers of `env`, innermost first."""
    if not isinstance(env, Wrapper):
        return []
    return [*mechanisms_of(env.env), env] if isinstance(env, Mechanism) else mechanisms_of(env.env)


def without_mechanisms(env: Env, positions: Collection[int] | None = None) -> Env:
    """`env` without its mechanisms, or without those at these `positions` of `mechanisms_of(env)`."""
    count = len(mechanisms_of(env))
    if not (isinstance(env, Wrapper) and any(positions is None or index in positions for index in range(count))):
        return env
    inner = without_mechanisms(env.env, positions)
    if isinstance(env, Mechanism) and (positions is None or count - 1 in positions):
        return inner
    return env.replace(env=inner)


def as_neutral(env: Env, strategies: dict[str, Strategy]) -> dict[str, Strategy]:
    """Strategies of the game inside the mechanisms of `env`, as strategies of `env`."""
    for mechanism in mechanisms_of(env):
        strategies = {name: mechanism.neutral(strategy) for name, strategy in strategies.items()}
    return strategies


def _stands_still(env: Env, state: Any) -> Array:
    """Whether any mechanism of `env` pauses the game in the next step."""
    if not (isinstance(env, Wrapper) and mechanisms_of(env)):
        return jnp.asarray(False)
    paused = env.is_paused(state.memory) if isinstance(env, Mechanism) else False
    return _stands_still(env.env, env.inner_state(state)) | paused


def _with_pause(after: TimeStep, before: TimeStep, paused: ArrayLike) -> TimeStep:
    """`after`, or if the game was `paused` a timestep in which nothing has happened since `before`."""
    nothing = jax.tree.map(jnp.zeros_like, after)
    still = before._replace(reward=nothing.reward, raw_reward=nothing.raw_reward, metrics=nothing.metrics)
    shown = select(paused, still, after)
    return shown._replace(metrics=shown.metrics | {PAUSED: rate(jnp.where(paused, 1.0, 1 - after.game_steps))})
