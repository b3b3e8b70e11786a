"""Presents groups of seats as one agent each."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import select
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import derived, static
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import Discrete, Space, joined_spaces
from jaxmarl_social.envs.strategies import Strategy
from jaxmarl_social.envs.transfers import NET_TRANSFER
from jaxmarl_social.envs.wrappers import Wrapper

Seats = tuple[int, ...]
PADDING = -1
# The rows of `others` and `links` stand for the inner game's seats, so a group reads them as plain features.
_IN_VECTOR = ("vector", "others", "links")


class Groups(Wrapper):
    """Presents groups of seats as one agent each.

    A group sees its members' observations side by side, with `others` and `links` as a part of `vector`. It chooses
    their actions as the parts of one action, earns the sum of their rewards, and is `active` if any member is. Each
    member follows a scripted strategy on its own. The metric `member_reward` keeps each inner seat's reward.

    Smaller groups are padded to the size of the largest, with zeros in their observations and with parts of the action
    that are ignored.

    Attributes:
        seats: The members of each group, such as `[[0, 1], [2, 3]]`. By default the groups are the game's teams. The
            groups take the first seats in this order, and every seat that is not named follows on its own.
    """

    symmetric: bool = derived(True)
    seats: tuple[Seats, ...] | None = static(None)
    members: tuple[Seats, ...] = derived()  # the inner seats of each new seat

    def derive(self) -> dict[str, Any]:
        groups = self.env.teams if self.seats is None else self.seats
        _check_groups(groups, self.env.num_agents)
        named = sum(groups, ())
        members = (*groups, *((seat,) for seat in range(self.env.num_agents) if seat not in named))
        makeups = {tuple(map(teams.index, teams)) for teams in self._teams_of(members)}
        facts = super().derive()
        return facts | {
            "members": members,
            "num_agents": len(members),
            "symmetric": facts["symmetric"] and len(makeups) == 1,
        }

    @property
    def why_ineffective(self) -> str | None:
        if self.seats is None and self._size == 1:
            return "every team of this game is one seat, and `seats` names no other groups"
        return None

    @property
    def action_space(self) -> Space:
        space = self.env.action_space
        if isinstance(space, Discrete):
            space = space.replace(pointer_after=None)  # A group has no rows of `others` to point at.
        return space if self._size == 1 else joined_spaces([space] * self._size)

    @property
    def teams(self) -> tuple[Seats, ...]:
        """Groups are teammates if their members come from the same teams."""
        sides = [frozenset(teams) for teams in self._teams_of(self.members)]
        return tuple(tuple(seat for seat, other in enumerate(sides) if other == side) for side in dict.fromkeys(sides))

    @property
    def strategies(self) -> dict[str, Strategy]:
        """Each member follows the inner strategy on its own observation."""
        return {name: self._for_members(strategy) for name, strategy in self.env.strategies.items()}

    def reset(self, key: Array) -> tuple[Any, TimeStep]:
        state, timestep = self.env.reset(key)
        return state, self._show(timestep, paid=False)

    def step(self, key: Array, state: Any, actions: Array) -> tuple[Any, TimeStep]:
        slots = [self._slots.ravel().tolist().index(seat) for seat in range(self.env.num_agents)]
        by_slot = self.checked_actions(actions).reshape(-1, *self.env.action_space.shape)
        state, timestep = self.env.step(key, state, by_slot[np.array(slots)])
        return state, self._show(timestep, paid=True)

    @property
    def _size(self) -> int:
        return max(map(len, self.members))

    @property
    def _slots(self) -> np.ndarray:
        """`[groups, size]`: the inner seat of each member."""
        return np.array([group + (PADDING,) * (self._size - len(group)) for group in self.members])

    def _teams_of(self, groups: tuple[Seats, ...]) -> list[list[Seats]]:
        """The inner game's team of each member of each group."""
        team_of = {seat: team for team in self.env.teams for seat in team}
        return [[team_of[seat] for seat in group] for group in groups]

    def _by_group(self, rows: Array, padding: Any = 0) -> Array:
        """`[inner seats, ...]` to `[groups, size, ...]`."""
        return select(self._slots != PADDING, jnp.asarray(rows)[self._slots], jnp.asarray(padding, rows.dtype))

    def _show(self, inner: TimeStep, paid: bool) -> TimeStep:
        mask = inner.action_mask
        if mask is not None:
            mask = self._by_group(mask, padding=np.arange(mask.shape[-1]) == 0)
            mask = mask.reshape(self.num_agents, *self.action_space.shape, -1)
        metrics = inner.metrics | {"member_reward": rate(inner.raw_reward, paid)}
        if net := metrics.get(NET_TRANSFER):
            metrics[NET_TRANSFER] = rate(self._by_group(net.total).sum(1), net.cases[0])
        return inner._replace(
            obs=self._joined(inner.obs),
            critic_obs=None if inner.critic_obs is None else self._joined(inner.critic_obs),
            action_mask=mask,
            active=self._by_group(inner.active).any(1),
            reward=self._by_group(inner.reward).sum(1),
            raw_reward=self._by_group(inner.raw_reward).sum(1),
            metrics=metrics,
        )

    def _joined(self, obs: Observation) -> Observation:
        """The members' observations, one after the other along the last axis of each field."""
        flat = [x.reshape(len(x), -1) for name in _IN_VECTOR if (x := getattr(obs, name)) is not None]
        obs = Observation(jnp.concatenate(flat, -1) if flat else None, obs.image, entities=obs.entities)
        return jax.tree.map(lambda x: jnp.concatenate(jnp.unstack(self._by_group(x), axis=1), -1), obs)

    def _separated(self, obs: Observation) -> Observation:
        """The inverse of `_joined` for one group, `[size, ...]`, without what outer wrappers have appended."""

        def members(joined: Array, width: int) -> Array:
            return jnp.stack(jnp.split(joined[..., : self._size * width], self._size, -1))

        space = {name: x for name, x in self.env.observation_space._asdict().items() if x is not None}
        fields = {name: members(getattr(obs, name), x.shape[-1]) for name, x in space.items() if name not in _IN_VECTOR}
        if flat := [name for name in _IN_VECTOR if name in space]:
            ends = np.cumsum([space[name].size for name in flat])
            for name, x in zip(flat, jnp.split(members(obs.vector, ends[-1]), ends[:-1], -1), strict=True):
                fields[name] = x.reshape(self._size, *space[name].shape).astype(space[name].dtype)
        return Observation(**fields)

    def _for_members(self, strategy: Strategy) -> Strategy:
        inner_shape, shape = self.env.action_space.shape, self.action_space.shape

        def for_each(function: Any, obs: Observation, memory: Array) -> Any:
            return jax.vmap(function)(self._separated(obs), memory.reshape(self._size, strategy.memory_size))

        def choose_alone(obs: Observation, memory: Array) -> Any:
            choice = strategy.choose(obs, memory)
            return tuple(jnp.broadcast_to(x, inner_shape) for x in choice) if isinstance(choice, tuple) else choice

        def choose(obs: Observation, memory: Array) -> Any:
            choices = for_each(choose_alone, obs, memory)
            return jax.tree.map(lambda x: x.reshape(*shape, *x.shape[1 + len(inner_shape) :]), choices)

        def remember(obs: Observation, memory: Array) -> Array:
            return for_each(strategy.remember, obs, memory).ravel()

        return Strategy(choose, remember if strategy.remember else None, self._size * strategy.memory_size)


def _check_groups(groups: tuple[Seats, ...], count: int) -> None:
    group_of: dict[int, list[int]] = {}
    if not groups or not all(groups):
        raise ConfigError("must list at least one group, and at least one seat in each, as in [[0, 1]].", "seats")
    for group in map(list, groups):
        for seat in group:
            if not 0 <= seat < count:
                raise ConfigError(f"the group {group} names seat {seat}, but the seats are 0 to {count - 1}.", "seats")
            if group_of.get(seat) is group:
                raise ConfigError(f"the group {group} names seat {seat} twice.", "seats")
            if seat in group_of:
                raise ConfigError(f"the groups {group_of[seat]} and {group} overlap in seat {seat}.", "seats")
            group_of[seat] = group
