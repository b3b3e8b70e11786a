"""The contract that every game keeps."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics
from jaxmarl_social.core.options import derived, static
from jaxmarl_social.envs.canvas import Canvas
from jaxmarl_social.envs.numerics import in_32_bits
from jaxmarl_social.envs.observation import Observation, Pixels
from jaxmarl_social.envs.spaces import Discrete, Space
from jaxmarl_social.envs.strategies import Strategy

PAUSED = "paused"  # the metric of the steps in which a mechanism holds the game still


class TimeStep(NamedTuple):
    """What a reset or a step returns beside the state. `reward`, the end flags and `metrics` describe the step just
    taken.

    Attributes:
        obs: What each seat sees, as an `Observation` with a leading axis of seats.
        critic_obs: Extra input for a centralised critic, or None. Agents never see it.
        action_mask: Which actions are legal, bool `[seats, choices]` or `[seats, parts, choices]`. Every seat always
            has a legal action. It is None if actions are continuous.
        active: Whose next action counts, bool `[seats]`. The game ignores the other seats' actions.
        reward: What each seat learns from, `[seats]`, after any wrappers have changed it.
        raw_reward: What the game itself paid, `[seats]`. Every table reports this one.
        terminated: Whether the episode has truly ended, as a scalar.
        truncated: Whether the time limit has ended the episode, as a scalar. Learners bootstrap past it.
        metrics: The game's own measurements, as a dict of `js.rate(total, cases)`.
    """

    obs: Observation
    critic_obs: Observation | None  # extra input for centralised training only
    action_mask: Array | None  # bool, the actions' shape + [choices], never all false; None if continuous
    active: Array  # bool [seats], whose next action counts
    reward: Array  # [seats], what learners get, after wrappers
    raw_reward: Array  # [seats], what the game paid, which every table reports
    terminated: Array  # bool, a true end
    truncated: Array  # bool, a time limit: learners bootstrap past it
    metrics: Metrics

    @property
    def done(self) -> Array:
        """Whether the episode has ended for either reason."""
        return self.terminated | self.truncated

    @property
    def game_steps(self) -> Array | float:
        """1, or 0 if a mechanism held the game still in this step. Rewards per step are divided by its sum."""
        return 1 - self.metrics[PAUSED].total if PAUSED in self.metrics else 1.0


class Env(Component):
    """The rules of one game, as pure functions. Callers `vmap` them. A game never resets itself.

    A game declares its options as fields, and supplies `action_space`, `reset` and `step`.

    Attributes:
        num_agents: The number of seats.
        horizon: The number of steps after which an episode is truncated.
        symmetric: set it to True if the seats are interchangeable. Learners then give them one set of weights.
        symmetric_teams: set it to True if teammates are interchangeable. Learners then give each team one set.
        binary_observations: whether every observed number is 0 or 1, so that replay may store it as a bit.
        view_options: the options that change what an observation means but not its shape, so that agents trained
            with other values are refused.
        file_options: the options that may name a file. `validate` replaces the name by what the file holds.
        version: raised whenever the rules change, so that agents trained on other rules are refused.
    """

    registry = GAMES
    version: ClassVar[int] = 1
    symmetric_teams: ClassVar[bool] = False
    binary_observations: ClassVar[bool] = False
    view_options: ClassVar[tuple[str, ...]] = ()
    file_options: ClassVar[tuple[str, ...]] = ()

    num_agents: int = static(2, at_least=1)
    horizon: int = static(at_least=1, below=2**31)
    symmetric: bool = derived(False)
    ends_at: Any = derived(static=False)

    def __init_subclass__(cls) -> None:
        # `symmetric: bool = True` would otherwise be a leaf, which is traced, and learners could not branch on it.
        if "symmetric" in inspect.get_annotations(cls) and isinstance(vars(cls).get("symmetric"), bool):
            cls.symmetric = static(cls.symmetric)
        if "step" in vars(cls):
            cls.step = _checking_actions(cls.step)  # type: ignore[method-assign]
        super().__init_subclass__()

    @property
    def action_space(self) -> Space:
        """What one seat may do."""
        raise NotImplementedError

    def reset(self, key: Array) -> tuple[Any, TimeStep]:
        """Starts an episode. Returns its first state, which may be any pytree of arrays, and its first timestep."""
        raise NotImplementedError

    def step(self, key: Array, state: Any, actions: Array) -> tuple[Any, TimeStep]:
        """Plays one step, and returns the next state and its timestep.

        `actions` has the shape `[seats]`, or `[seats, parts]` for multi-part and continuous actions.
        """
        raise NotImplementedError

    def checked_actions(self, actions: Any) -> Array:
        """`actions` as an array. A wrong shape is refused, as the rules would broadcast it or read past its end."""
        if isinstance(actions, list | tuple):
            actions = jnp.asarray(actions)
        wanted = (self.num_agents, *self.action_space.shape)
        if np.shape(actions) != wanted:
            raise ConfigError(
                f"must be an array of the shape {list(wanted)}, with one action for each seat, but got "
                f"{type(actions).__name__} of the shape {list(np.shape(actions))}. action_space.sample(key, "
                "(env.num_agents,)) draws such an array, and jax.vmap plays a batch of games.",
                "actions",
            )
        return jnp.asarray(actions)

    @property
    def teams(self) -> tuple[tuple[int, ...], ...]:
        """The seats of each team. By default everyone plays alone."""
        return tuple((seat,) for seat in range(self.num_agents))

    @property
    def fixed_length(self) -> bool:
        """Whether every episode is sure to last `horizon` steps, which makes playing past snapshots cheaper."""
        return False

    @property
    def one_hot_sizes(self) -> tuple[int, ...] | None:
        """If `obs.flat()` is nothing but one-hot vectors side by side, their sizes. A table can then list them all."""
        return None

    @property
    def sums_rewards(self) -> bool:
        """Whether every seat learns from the sum of all seats' rewards."""
        return False

    @property
    def longest_episode(self) -> int:
        """The most steps that an episode can last, which lets an accelerator play without waiting for the host."""
        return self.horizon

    @property
    def budgeted_length(self) -> int:
        """The steps that a budget allows for one episode: the horizon, or the mean length where there is no limit."""
        return self.horizon

    @property
    def ending_share(self) -> float:
        """The share of a batch of games that `auto_reset` should expect to end in one step. It only affects speed.

        Keep the default if episodes mostly end together, or seldom. A share below 1 says that some end in every step.
        """
        return 1.0

    def timestep_of(self, state: Any) -> TimeStep | None:
        """The timestep that `reset` or `step` returned with an unfinished `state`, if the state alone determines it.

        It only affects speed: where many games end in each step, `auto_reset` then shows only the state that it keeps.
        """
        return None

    @property
    def strategies(self) -> dict[str, Strategy]:
        """The scripted players by name. A dilemma adds at least `always_cooperate` and `always_defect`."""
        space: Any = self.action_space
        anything = jnp.ones((*space.shape, space.choices)) if isinstance(space, Discrete) else space.bounds()
        return {"random": Strategy(lambda obs, memory: anything)}

    @property
    def ineffective_options(self) -> dict[str, str]:
        """The options that have no effect beside the others, each with the reason. `make` warns of any that is set."""
        return {}

    @property
    def openings(self) -> dict[str, list[Any]]:
        """States whose learned values are worth printing, each as the joint actions that lead to it from a reset."""
        return {}

    def draw(self, state: Any, canvas: Canvas) -> None:
        """Override to paint a state of NumPy arrays, for `render` and for animations of episodes."""
        raise NotImplementedError

    def describe(self, state: Any) -> dict[str, Any]:
        """Override in a game without a board to list what a state of NumPy arrays holds, which `render` tabulates.

        Each entry is one number or text, or a sequence with a value for each seat.
        """
        raise NotImplementedError

    def overview(self, state: Any) -> Array:
        """Override to give a few numbers about the whole state, `[features]`, each of a size near 1.

        The wrapper `overview` shows them to critics.
        """
        raise NotImplementedError

    @property
    def can_draw(self) -> bool:
        return type(self.game).draw is not Env.draw

    @property
    def can_render(self) -> bool:
        return self.can_draw or type(self.game).describe is not Env.describe

    def render(self, state: Any) -> np.ndarray:
        """A picture of one game's state, uint8 `[height, width, 3]`. It is painted on the host, outside `jit`."""
        from jaxmarl_social.envs.painter import Painter, table_picture

        name = type(self.game).__name__
        if not self.can_render:
            raise ConfigError(f"{name} has no pictures, as it does not define `draw(state, canvas)`.")
        if list(map(np.shape, jax.tree.leaves(state))) != [x.shape for x in jax.tree.leaves(self._shapes[0])]:
            raise ConfigError(
                "must be the state of one game, as this game's reset or step returns it. "
                "Take one from a batch with jax.tree.map(lambda x: x[0], states).",
                "state",
            )
        state = jax.device_get(state)
        if not self.can_draw:
            return np.array(table_picture(name, self.describe(state)))
        painter = Painter()
        self.draw(state, painter)
        return np.array(painter.picture())

    @property
    def game(self) -> "Env":
        """The game inside any wrappers."""
        return self

    def with_game(self, game: "Env") -> "Env":
        """Returns `game` inside this game's wrappers."""
        return game

    @property
    def observation_space(self) -> Observation:
        """The shape and dtype of each field of one seat's observation."""
        space = jax.tree.map(lambda field: jax.ShapeDtypeStruct(field.shape[1:], field.dtype), self._shapes[1].obs)
        return space._replace(image=Pixels(space.image.shape, space.image.dtype)) if self.game.shows_pixels else space

    @property
    def shows_pixels(self) -> bool:
        """Whether `obs.image` is uint8 RGB in tiles of 8 x 8 pixels, which the built-in networks then read as such."""
        return False

    @functools.cached_property
    def _shapes(self) -> tuple[Any, TimeStep]:
        return jax.eval_shape(lambda: self.reset(jax.random.key(0)))

    @property
    def time_limit(self) -> Any:
        """The step that ends this episode: `horizon`, unless a wrapper has drawn another. Never show it to a seat."""
        return self.horizon if self.ends_at is None else self.ends_at

    def ending_at(self, step: Array) -> Self:
        """The game for one episode with another time limit, which may be traced."""
        return self.bound_to(ends_at=step)

    def timestep(
        self,
        obs: Observation,
        t: ArrayLike,
        reward: ArrayLike = 0.0,
        *,
        terminated: ArrayLike = False,
        active: ArrayLike = True,
        action_mask: ArrayLike = True,
        critic_obs: Observation | None = None,
        metrics: Metrics | None = None,
    ) -> TimeStep:
        """Builds the timestep that `reset` or `step` returns, with 32-bit observations and rewards.

        Args:
            obs: What each seat sees, with a leading axis of seats.
            t: The number of steps played so far. The episode is truncated when it reaches the time limit.
            reward: Each seat's reward. A scalar is given to every seat.
            terminated: Whether the episode has truly ended.
            active: Whose next action counts, for games with turns.
            action_mask: Which actions are legal, `[seats, choices]`. By default all are.
            critic_obs: Extra input for a centralised critic.
            metrics: A dict of `js.rate`s, which must have the same keys in `reset` and in `step`.
        """
        space, seats = self.action_space, self.num_agents
        reward = jnp.broadcast_to(jnp.asarray(reward, jnp.float32), (seats,))
        terminated = jnp.asarray(terminated, bool)
        mask = None
        if isinstance(space, Discrete):
            mask = jnp.broadcast_to(jnp.asarray(action_mask, bool), (seats, *space.shape, space.choices))
            if space.is_uneven:
                mask &= space.mask[None]
        return TimeStep(
            obs=in_32_bits(obs),
            critic_obs=in_32_bits(critic_obs),
            action_mask=mask,
            active=jnp.broadcast_to(jnp.asarray(active, bool), (seats,)),
            reward=reward,
            raw_reward=reward,
            terminated=terminated,
            truncated=(jnp.asarray(t) >= self.time_limit) & ~terminated,
            metrics=metrics or {},
        )


def _checking_actions(step: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a game's `step` check its actions."""

    @functools.wraps(step)
    def checked_step(self: Env, key: Array, state: Any, actions: Any, *args: Any, **kwargs: Any) -> Any:
        # A wrapper, or a subclass that calls its parent's `step`, may be translating one form of action into another.
        if actions is not None and self.game is self and type(self).step is checked_step:
            actions = self.checked_actions(actions)
        return step(self, key, state, actions, *args, **kwargs)

    return checked_step
