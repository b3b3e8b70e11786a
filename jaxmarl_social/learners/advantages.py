"""Advantages: what the on-policy learner weights each log-probability by."""

from typing import Any, ClassVar, Literal, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxmarl_social.core.arrays import mean_where, merge_seats, select, short_sum, take_seats
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.core.registry import Registry
from jaxmarl_social.core.xla.backend import scan
from jaxmarl_social.envs.base import Env
from jaxmarl_social.learners.parts.lineup import Seats


class Experience(NamedTuple):
    """One rollout of every seat, as an advantage sees it. Arrays are `[time, games, seats]` unless noted, with no
    gradient.

    Attributes:
        reward: The reward that each seat learns from.
        value: The critic's estimate before the step.
        next_value: The critic's estimate from the true next observation. It is meaningless after a termination.
        terminated: Whether the step truly ended its episode, `[time, games]`.
        truncated: Whether the time limit ended the episode, `[time, games]`.
        t: The number of earlier steps in the episode, `[time, games]`.
        gamma: The learner's discount factor.
        gae_lambda: The learner's lambda for GAE.
        log_prob: The log-probability of the action when it was played.
        action: The action, `[time, games, seats, *parts]`.
        active: Whether the seat's action counted.
        action_values: With a critic of action values, its estimates `[time, games, seats, choices]`.
        action_mask: The legal actions `[time, games, seats, *parts, choices]`, if actions are discrete.
        parameter_groups: The seats of each set of weights, including those of opponents.
    """

    reward: Array
    value: Array  # the critic's estimate before the step
    next_value: Array  # and after it, from the true next observation; meaningless after a termination
    terminated: Array  # [time, games]
    truncated: Array  # [time, games]
    t: Array  # [time, games], steps taken in the episode before this one
    gamma: Any  # the learner's discount
    gae_lambda: Any  # and its trace decay
    log_prob: Any = None
    action: Any = None  # [time, games, seats, *parts]
    active: Any = None
    action_values: Any = None  # [time, games, seats, choices], with a Q critic
    action_mask: Any = None  # [time, games, seats, *parts, choices], if actions are discrete
    parameter_groups: tuple[Seats, ...] | None = None  # the seats of each set of weights; by default, one for all

    def returns(self, gae_lambda: ArrayLike | None = None) -> Array:
        """Lambda-returns. A termination ends them; a truncation and the rollout's last step bootstrap."""
        gae_lambda = self.gae_lambda if gae_lambda is None else gae_lambda
        discount = self.gamma * (1.0 - self.terminated[..., None])
        trace = gae_lambda * (1.0 - (self.terminated | self.truncated)[..., None])
        immediate = self.reward + discount * (1 - trace) * self.next_value
        return backward_sums(immediate, discount * trace, self.next_value[-1])

    def gae(self, gae_lambda: ArrayLike | None = None) -> Array:
        """Generalised advantage estimates (Schulman et al. 2016): TD errors at 0, return minus value at 1."""
        return self.returns(gae_lambda) - self.value

    def standardised(self, x: Array, per_seat: bool = False) -> Array:
        """`x` with mean 0 and standard deviation 1 over the steps in which seats act, for each set of weights apart."""
        active = jnp.ones(x.shape, bool) if self.active is None else self.active
        if per_seat or self.parameter_groups is None:
            return _standardised(x, active, per_seat)
        parts = [_standardised(*take_seats((x, active), seats, axis=2)) for seats in self.parameter_groups]
        return merge_seats(parts, self.parameter_groups, axis=2)

    def past_sum(self, x: Array, decay: ArrayLike, carry: Array) -> tuple[Array, Array]:
        """`sum_{k<t} decay^(t-1-k) x_k` within each episode, and the `carry` that continues it in the next rollout."""
        if jnp.ndim(carry) >= x.ndim:
            raise ConfigError(
                f"past_sum needs a carry of the shape {x.shape[1:]}, but this one has {jnp.shape(carry)}. "
                "Return that from the advantage's `initial_carry`."
            )

        def add(total: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
            x, t = step
            total = select(t == 0, jnp.zeros_like(total), total)
            return decay * total + x, total

        carry, sums = scan(add, carry, (x, self.t))
        return sums, carry


def _standardised(x: Array, active: Array, per_seat: bool = False) -> Array:
    axes = (0, 1) if per_seat else None
    centred = x - mean_where(x, active, axes).reshape(1, 1, -1)
    std = jnp.sqrt(mean_where(centred**2, active, axes)).reshape(1, 1, -1)
    # A single step would be its own baseline and teach nothing, so it stays as it is.
    steps = (active if per_seat else active.any(-1, keepdims=True)).sum((0, 1), keepdims=True)
    return jnp.where(steps == 1, x, jnp.where(std > 0, centred / (std + 1e-8), 0.0))


def backward_sums(x: Array, decay: Array, after: Array) -> Array:
    """`y_t = x_t + decay_t y_(t+1)` along the leading axis, where `after` follows the last."""

    def add(later: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
        total = step[0] + step[1] * later
        return total, total

    return scan(add, after, (x, decay), reverse=True)[1]


class Advantage(Component):
    """The base class for a rule that gives credit to actions. The on-policy learner weights each log-probability by it.

    Declare its coefficients with `js.leaf`, and implement `__call__`. Choose it with `algo.advantage`.

    Attributes:
        needs_action_values: Set it to True if it reads `experience.action_values`, which needs a critic of action
            values.
    """

    registry = Registry(
        "advantage",
        {
            "gae": "learners.advantages:GAE",
            "team_gae": "learners.advantages:TeamGAE",
            "alignment": "learners.advantages:Alignment",
            "coin_alignment": "learners.advantages:CoinAlignment",
            "loqa": "learners.advantages:LOQA",
            "reinforce": "learners.advantages:Reinforce",
        },
    )
    needs_action_values: ClassVar[bool] = False

    def check(self, env: Env) -> None:
        """Raise a `ConfigError` if the advantage is not defined for this game."""

    def initial_carry(self, num_envs: int, seats: int) -> Any:
        """Returns what the advantage keeps from one rollout to the next. By default it is zeros `[games, seats]`.

        With more than two seats, the built-in shaping advantages carry `[games, seats, seats - 1]`. A subclass of one
        of them that has another formula must then override this too.
        """
        return jnp.zeros((num_envs, seats), jnp.float32)

    def __call__(self, experience: Experience, carry: Any) -> tuple[Any, ...]:
        """Returns every seat's advantage `[time, games, seats]`, the next carry, and optionally a dict of metrics."""
        raise NotImplementedError


class GAE(Advantage):
    """Generalised advantage estimation (Schulman et al. 2016), the advantage of a naive learner.

    Attributes:
        standardise: Whether the advantages are scaled to a mean of 0 and a standard deviation of 1. This is done for
            each set of weights apart, over the steps in which its seats act, so an opponent's rewards never set a
            learner's scale. A rollout of a single step is left as it is.
        per_seat: Whether each seat is standardised on its own. Use it for seats that share weights but whose rewards
            differ in scale.
    """

    standardise: bool = static(True)
    per_seat: bool = static(False)

    def __call__(self, experience: Experience, carry: Any) -> tuple[Array, Any]:
        return self._scaled(experience.gae(), experience), carry

    def _scaled(self, advantage: Array, experience: Experience) -> Array:
        return experience.standardised(advantage, self.per_seat) if self.standardise else advantage


class Reinforce(Advantage):
    """The discounted rewards of the rest of the episode in this rollout, less their mean over the games.

    It reads no critic. A single game would be its own baseline, so with one game it subtracts the mean return of the
    previous rollout.
    """

    def __call__(self, experience: Experience, carry: Any) -> tuple[Array, Any]:
        returns = experience._replace(next_value=jnp.zeros_like(experience.reward)).returns(gae_lambda=1.0)
        if returns.shape[1] == 1:
            return returns - carry[None], returns.mean(0)
        return returns - returns.mean(1, keepdims=True), carry


class TeamGAE(GAE):
    """The mean of all seats' advantages, for seats that share one reward.

    A seat's critic sees only a part of the game, and its errors follow that seat's own actions. The seat's true effect
    on the reward shrinks as the team grows, until those errors outweigh it. In the mean, they shrink alike.
    """

    def __call__(self, experience: Experience, carry: Any) -> tuple[Array, Any]:
        advantage = experience.gae()
        return self._scaled(jnp.broadcast_to(advantage.mean(-1, keepdims=True), advantage.shape), experience), carry

    def check(self, env: Env) -> None:
        if len(env.teams) > 1 and not env.sums_rewards:
            raise ConfigError(
                f"team_gae needs one reward for all, but this game has {len(env.teams)} teams. "
                "The wrapper summed_rewards gives it one."
            )


class Shaping(GAE):
    """The naive advantage, plus `beta` times a term that pays a seat for what its play teaches the others.

    For each other seat, the term is that seat's present advantage, times a sum of this seat's past advantages. The sum
    counts only the steps in which the other seat acted, as it can learn only there. It runs from the start of the
    episode, also across rollouts.

    Attributes:
        beta: The weight of the shaping term. With 0, the learner is naive. Weights are not interchangeable between the
            forms of the term.
    """

    beta: float = leaf(1.0, tune=True)

    def initial_carry(self, num_envs: int, seats: int) -> Any:
        """One sum for each seat and each of the others, `[games, seats, seats - 1]`, or `[games, seats]` for two."""
        return jnp.zeros((num_envs, seats, seats - 1) if seats > 2 else (num_envs, seats), jnp.float32)

    def __call__(self, experience: Experience, carry: Any) -> tuple[Array, Any]:
        advantage = self._scaled(experience.gae(), experience)
        taught, theirs, decay, weight = self._terms(experience, advantage)
        acted = _of_others(jnp.ones(advantage.shape, bool) if experience.active is None else experience.active)
        past, sums = experience.past_sum(taught[..., None] * acted, decay, carry.reshape(acted.shape[1:]))
        return advantage + self.beta * weight * short_sum(past * _of_others(theirs)), sums.reshape(carry.shape)

    def _terms(self, experience: Experience, advantage: Array) -> tuple[Array, Array, ArrayLike, ArrayLike]:
        """What is summed over the past, each seat's advantage as the others see it, the sum's decay and its weight."""
        raise NotImplementedError


class Alignment(Shaping):
    """Advantage Alignment (Duque et al. 2025).

    With A a seat's advantage and B the sum of the other seats' advantages, the two forms are:

        discounted:  A_t + beta gamma (sum_{k<t} gamma^(t-k) A_k) B_t
        average:     A_t + beta (1/t) (sum_{k<t} A_k) B_t

    Advantages are standardised before they are multiplied, and not again. Without that, the added term would grow with
    the square of the rewards' scale.

    Attributes:
        form: "discounted" is the paper's formula. "average" is the form in its authors' programs for negotiation and
            Melting Pot.
        decay: In each step, the sum of past advantages is also multiplied by this number. A recurrent policy learns to
            punish for as long as the sum remembers a loss, so a value below 1 shortens its grudges.
    """

    beta: float = leaf(0.6)
    form: Literal["discounted", "average"] = static("discounted")
    decay: float = leaf(1.0, at_least=0, at_most=1)

    def _terms(self, experience: Experience, advantage: Array) -> tuple[Array, Array, ArrayLike, ArrayLike]:
        if self.form == "discounted":
            return advantage, advantage, self.decay * experience.gamma, experience.gamma**2
        return advantage, advantage, self.decay, 1 / jnp.maximum(experience.t, 1)[..., None]


class CoinAlignment(Shaping):
    """The form of Advantage Alignment behind its published results on the Coin Game.

    With A a seat's advantage and B the sum of the other seats' advantages, it is:

        A_t + beta gamma (sum_{k<t} (decay gamma)^(t-1-k) A_k) B_t

    Attributes:
        decay: In each step, the sum of past advantages is multiplied by this number as well as by gamma.
        opponent_lambda: The GAE lambda with which B is estimated. With 1, B is the return minus the value.
    """

    standardise: bool = static(False)
    decay: float = leaf(0.9, at_least=0, at_most=1)
    opponent_lambda: float = leaf(1.0, at_least=0, at_most=1)

    def _terms(self, experience: Experience, advantage: Array) -> tuple[Array, Array, ArrayLike, ArrayLike]:
        theirs = self._scaled(experience.gae(self.opponent_lambda), experience)
        return advantage * self._responsiveness(experience), theirs, self.decay * experience.gamma, experience.gamma

    def _responsiveness(self, experience: Experience) -> Array | float:
        return 1.0


class LOQA(CoinAlignment):
    """Learning with Opponent Q-learning Awareness (Aghajohari et al. 2024). It needs two seats and a Q critic.

    It is `CoinAlignment` with each past `A_k` multiplied by `(1 - p_k) / temperature`. Here `p_k` is the probability of
    the opponent's action under a softmax of its legal action values, in which the value of that action is replaced by
    the opponent's return from step k.

    Attributes:
        temperature: The temperature of the softmax that models the opponent's policy.
    """

    needs_action_values = True

    temperature: float = leaf(1.0, above=0)

    def check(self, env: Env) -> None:
        if env.num_agents != 2:
            raise ConfigError(f"LOQA models one opponent, but this game has {env.num_agents} seats.")

    def _responsiveness(self, experience: Experience) -> Array:
        taken = jax.nn.one_hot(experience.action, experience.action_values.shape[-1], dtype=bool)
        values = jnp.where(taken, experience.returns(self.opponent_lambda)[..., None], experience.action_values)
        prob = (jax.nn.softmax(values / self.temperature, where=experience.action_mask) * taken).sum(-1)
        return (1 - prob[..., ::-1]) / self.temperature


def _of_others(x: Array) -> Array:
    """`[..., seats]` to `[..., seats, seats - 1]`, in the order of `other_seats`."""
    seats = x.shape[-1]
    return jnp.stack([jnp.roll(x, shift, -1) for shift in range(1, max(seats, 2))], -1)
