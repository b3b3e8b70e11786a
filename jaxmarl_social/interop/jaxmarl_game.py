"""JaxMARL's environments as our games."""

import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import checked, derived, leaf, static
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.spaces import Space
from jaxmarl_social.interop.inward.guest import Guest, Outcome, Perception, guest_of
from jaxmarl_social.interop.inward.making import Options, make

_WITHOUT_LIMIT = 1000


class JaxMARLState(NamedTuple):
    inner: Any
    t: Array


class FromJaxMARL(Env):
    """A JaxMARL environment as a game. It needs the `interop` extra.

    - Observations are flattened, and padded to the largest agent's. A `world_state` becomes `critic_obs`.
    - Discrete actions are padded to the largest agent's, and the spare ones are masked. Masks come from
      `get_avail_actions` or `get_legal_moves`. Continuous actions run from -1 to 1, and are stretched to the
      environment's bounds where it has any.
    - An agent that is done is not `active`. The end of an episode is a truncation if the time limit caused it, and
      otherwise a termination. It is always a termination under `random_horizon`, or if the environment overrides
      `step`.
    - `infos` that hold one number, or one for each agent, become the metrics `info/<name>`.
    - `teams`, or several `agent_classes`, become teams. Agents of one class with equal spaces share weights.
    - A wrapper's `step` is played around an environment that does not reset, so the wrapper must not reset it either.

    The tests play a whole episode of each of these beside JaxMARL 0.2.0:

    - `MPE_*` lasts 26 steps by default. In the `facmac` games a script moves the prey. JaxMARL's log wrapper multiplies
      these games' returns by the number of agents, and ours does not.
    - `SMAX`, `HeuristicEnemySMAX` and `LearnedPolicyEnemySMAX` take a `scenario` such as `3m`. The metric `won` counts
      a win only if one side outlives the other. The learned enemy needs `policy` and `params`, and so Python.
    - `overcooked` and `overcooked_v2` take a `layout`, as a name or a list of rows.
    - In `hanabi`, only the player to move is `active`. In `coin_game`, the last step of each inner episode pays
      nothing. In `storm`, a seat sees its own column of `inventory` and then its view.
    - `switch_riddle`, `storm_2p`, `storm_np` and `jaxnav` also play.

    MABrax and JaxRobotarium need further packages, and are untested.

    Attributes:
        id: A name that `jaxmarl.make` knows. In Python it may be the environment itself, in any wrappers.
        options: The arguments of `jaxmarl.make`.
        horizon: The most steps in an episode. The default is the environment's own limit, or 1000 if it states none.
            This option can only shorten episodes.
        sides: The seats of each team, such as `[[0],[1]]`, in place of the environment's own teams.
        shaping: Weights with which `infos` are added to the learners' rewards, such as `{shaped_reward: 1}`. Reported
            rewards stay the game's own.
    """

    symmetric_teams = True

    id: Any = static()
    options: dict[str, Any] = static({})
    horizon: int | None = static(None, at_least=1, below=2**31)  # type: ignore[assignment]
    sides: tuple[tuple[int, ...], ...] | None = static(None)
    shaping: dict[str, Any] | None = leaf(None)
    num_agents: int = derived()
    inner: Any = derived()
    guest: Any = derived()

    def derive(self) -> dict[str, Any]:
        options = Options.of(self.options)
        inner = make(self.id, options) if isinstance(self.id, str) else self.id
        if isinstance(inner, type) or not all(hasattr(inner, name) for name in ("agents", "reset", "action_space")):
            raise ConfigError(f"must name a JaxMARL environment, got {self.id!r}.", "id")
        if options and inner is self.id:
            raise ConfigError("cannot change an environment that is already made. Give its name instead.", "options")
        with within("options" if options else "id"):
            guest = guest_of(inner)
        return {
            "inner": inner,
            "guest": guest,
            "options": options,
            "num_agents": len(inner.agents),
            "symmetric": guest.symmetric,
            "shaping": self._checked_shaping(guest),
            "horizon": self._horizon_of(guest),
        }

    def validate(self) -> None:
        if self.sides and (not all(self.sides) or sorted(sum(self.sides, ())) != list(range(self.num_agents))):
            raise ConfigError(f"must divide the seats {list(range(self.num_agents))} into teams.", "sides")

    def _checked_shaping(self, guest: Guest) -> dict[str, float] | None:
        if self.shaping is None:
            return None
        weights = {}
        for name, weight in self.shaping.items():
            with within(f"shaping.{name}"):
                if name not in guest.blank.infos:
                    raise ConfigError(unknown("info", name, guest.blank.infos))
                weights[name] = checked(weight, float, {})
        return weights

    def _horizon_of(self, guest: Guest) -> int:
        if guest.family.limit is None:
            return self.horizon or _WITHOUT_LIMIT
        length = guest.family.limit + guest.family.steps_late
        if self.horizon is not None and self.horizon > length:
            warnings.warn(f"horizon={self.horizon} has no effect, as the game ends by step {length}.", stacklevel=2)
        return self.horizon or length

    def to_config(self, without: Iterable[str] = ()) -> dict[str, Any]:
        """A horizon that came from the environment is left open, so that it follows a change of `options`."""
        return {name: None if name in self.left_open else x for name, x in super().to_config(without).items()}

    @property
    def action_space(self) -> Space:
        return self.guest.actions.space

    @property
    def teams(self) -> tuple[tuple[int, ...], ...]:
        labels = list(self.guest.family.sides)
        teams = (tuple(seat for seat, label in enumerate(labels) if label == side) for side in dict.fromkeys(labels))
        return self.sides or tuple(teams)

    def reset(self, key: Array) -> tuple[JaxMARLState, TimeStep]:
        with jax.numpy_rank_promotion("allow"):
            inner, view = self.guest.reset(key)
        state = JaxMARLState(inner, jnp.int32(0))
        timestep = self._show(state, view, jax.tree.map(jnp.zeros_like, self.guest.blank))
        return state, timestep._replace(metrics=jax.tree.map(jnp.zeros_like, timestep.metrics))

    def step(self, key: Array, state: JaxMARLState, actions: Array) -> tuple[JaxMARLState, TimeStep]:
        with jax.numpy_rank_promotion("allow"):
            inner, view, outcome = self.guest.step(key, state.inner, actions)
        state = JaxMARLState(inner, state.t + 1)
        return state, self._show(state, view, outcome)

    def _show(self, state: JaxMARLState, view: Perception, outcome: Outcome) -> TimeStep:
        family, (reward, done, ended, infos) = self.guest.family, outcome
        # A learner cannot bootstrap from a hidden last observation, nor a random horizon go on past the game's end.
        timed_out = jnp.array(False)
        if family.limit and self.guest.keeps_last_state and self.ends_at is None:
            timed_out = ended & (state.t >= family.limit) & ~jnp.asarray(family.decided(state.inner, reward))
        timestep = self.timestep(
            view.obs,
            state.t,
            reward,
            terminated=ended & ~timed_out,
            active=(~done | ended) & view.acting,
            action_mask=view.action_mask,
            critic_obs=view.critic_obs,
        )
        metrics = {f"info/{name}": rate(jnp.where(jnp.isfinite(x), x, 0), jnp.isfinite(x)) for name, x in infos.items()}
        if self.guest.keeps_last_state:
            metrics |= family.metrics(state.inner, timestep.done | ended)
        bonus = sum(weight * infos[name] for name, weight in (self.shaping or {}).items())
        return timestep._replace(reward=reward + bonus, truncated=timestep.truncated | timed_out, metrics=metrics)
