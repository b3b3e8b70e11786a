"""How an exact learner moves its weights. Each rule takes everyone's, `[seats, size]`, and returns everyone's next."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from jaxmarl_social.agents.mlp import MLP
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import select, take_seats
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.options import Parsed, leaf, static
from jaxmarl_social.core.registry import Registry
from jaxmarl_social.core.xla.backend import loop
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.learners.exact.games import ClosedForm
from jaxmarl_social.learners.parts.optimiser import ADAM


class Rule(Component):
    """Subclass this, and implement `direction`, for a new way to climb the values of a `ClosedForm`."""

    registry = Registry(
        "rule",
        {
            "naive": "learners.exact.rules:Naive",
            "lookahead": "learners.exact.rules:LookAhead",
            "lola": "learners.exact.rules:ExactLOLA",
            "lola_2018": "learners.exact.rules:LOLA2018",
            "sos": "learners.exact.rules:SOS",
            "pola": "learners.exact.rules:POLA",
            "cola": "learners.exact.rules:COLA",
        },
    )

    def init(self, key: Array, game: ClosedForm) -> Any:
        """Returns whatever the rule fits once, before any update. `direction` receives it as `fitted`."""
        return None

    def __call__(self, game: ClosedForm, weights: Array, lr: Any, fitted: Any) -> Array:
        return weights + lr * self.direction(game, weights, fitted)

    def direction(self, game: ClosedForm, weights: Array, fitted: Any) -> Array:
        """Where each seat moves, `[seats, size]`. `game.values(weights)` gives the differentiable returns."""
        raise NotImplementedError


class Naive(Rule):
    """Each seat climbs the gradient of its value, and treats the other seats as fixed."""

    def direction(self, game: ClosedForm, weights: Array, fitted: Any) -> Array:
        return simultaneous_gradients(game.values, weights)


class Anticipating(Rule):
    """The base of the rules that expect the other seats to take a naive gradient step.

    Attributes:
        inner_lr: The size of the step that the other seats are expected to take, which the papers call alpha.
    """

    inner_lr: float = leaf(1.0, at_least=0, tune=True)

    def terms(self, game: ClosedForm, weights: Array) -> tuple[Array, Array, Array]:
        """Seat i's gradient g, and the first-order terms of its value after the others' steps, summed over j != i:

        looking ahead  `alpha (d2 V_i / dx_i dx_j) dV_j / dx_j`
        shaping        `alpha (d2 V_j / dx_i dx_j) dV_i / dx_j`
        """
        seats = np.eye(len(weights), dtype=np.float32)
        shaper, other = np.nonzero(1 - seats)

        def slope(of: Any, weights: Array) -> Array:
            return jax.grad(lambda x: (of * game.values(x)).sum())(weights)

        def change(of: Any, along: Array) -> Array:
            """Of a slope, along a step. A few of these cost far less than the Hessian."""
            return jax.jvp(partial(slope, of), (weights,), (along,))[1]

        slopes = jax.vmap(slope, (0, None))(seats, weights)
        gradient = _diagonal_rows(slopes)
        steps = jnp.concatenate(
            [(1 - seats)[..., None] * gradient[None], seats[other, :, None] * take_seats(slopes, shaper.tolist())]
        )
        changes = self.inner_lr * jax.vmap(change)(np.concatenate([seats, seats[other]]), steps)
        shaping = changes[len(seats) :].reshape(len(seats), -1, *weights.shape).sum(1)
        return gradient, _diagonal_rows(changes[: len(seats)]), _diagonal_rows(shaping)


class LookAhead(Anticipating):
    """Each seat answers the others' next step, but does not try to change that step (Zhang and Lesser 2010)."""

    def direction(self, game: ClosedForm, weights: Array, fitted: Any) -> Array:
        gradient, ahead, _ = self.terms(game, weights)
        return gradient + ahead


class LOLA2018(Anticipating):
    """LOLA as first published (Foerster et al. 2018, equation 4.4). It shapes the others, and does not look ahead."""

    def direction(self, game: ClosedForm, weights: Array, fitted: Any) -> Array:
        gradient, _, shaping = self.terms(game, weights)
        return gradient + shaping


class ExactLOLA(Anticipating):
    """LOLA with both the look-ahead and the shaping term, as in Letcher et al. 2019 and Lu et al. 2022."""

    def direction(self, game: ClosedForm, weights: Array, fitted: Any) -> Array:
        gradient, ahead, shaping = self.terms(game, weights)
        return gradient + ahead + shaping


class SOS(Anticipating):
    """Stable opponent shaping (Letcher et al. 2019, algorithm 1).

    It adds as much of LOLA's shaping term to `LookAhead` as it can without changing the fixed points.

    Attributes:
        alignment: The share of LookAhead's progress that shaping may undo, which the paper calls a.
        near: The norm of the gradient below which shaping fades away, which the paper calls b.
    """

    alignment: float = leaf(0.5, above=0, below=1)
    near: float = leaf(0.1, above=0, below=1)

    def direction(self, game: ClosedForm, weights: Array, fitted: Any) -> Array:
        gradient, ahead, shaping = self.terms(game, weights)
        stable, squared_norm = gradient + ahead, jnp.sum(gradient**2)
        agreement = jnp.sum(shaping * stable)
        opposes = agreement < 0
        aligned = jnp.where(opposes, -self.alignment * jnp.sum(stable**2) / jnp.where(opposes, agreement, 1.0), 1.0)
        return stable + jnp.minimum(aligned, jnp.where(squared_norm < self.near**2, squared_norm, 1.0)) * shaping


class _Ascent(NamedTuple):
    weights: Array
    moving: Array  # [seats]
    steps: Array


class POLA(Anticipating):
    """Proximal LOLA, in the outer form of Zhao et al. 2022.

    In one update, seat i takes steps of the learner's `lr` from its weights x to the x' that maximises:

        V_i(x', y + alpha dV_j(x', y) / dy) - beta KL(x || x')

    Attributes:
        beta: The weight of the KL divergence, which is summed over the states. In a game whose actions are numbers,
            half the squared distance takes its place.
        tolerance: An update ends once a step changes the policy by less than this KL divergence, in both directions.
        steps: The most steps that one update may take.
    """

    inner_lr: float = leaf(5.0, at_least=0, tune=True)
    beta: float = leaf(0.1, at_least=0, tune=True)
    tolerance: float = leaf(1e-8, at_least=0)
    steps: int = static(5000, at_least=1, at_most=10**7)

    def __call__(self, game: ClosedForm, weights: Array, lr: Any, fitted: Any) -> Array:
        def objective(params: Array, seat: Array) -> Array:
            moved = weights.at[seat].set(params)
            ahead = _after_the_others(moved, self.inner_lr * simultaneous_gradients(game.values, moved), seat)
            return (game.values(ahead) - self.beta * game.divergence(weights, moved))[seat]

        def climb(ascent: _Ascent) -> _Ascent:
            old, moving, steps = ascent
            new = old + lr * jax.vmap(jax.grad(objective))(old, jnp.arange(len(old)))
            moved = jnp.maximum(game.divergence(old, new), game.divergence(new, old)) >= self.tolerance
            return _Ascent(select(moving, new, old), moving & moved & (steps + 1 < self.steps), steps + 1)

        start = _Ascent(weights, jnp.ones(len(weights), bool), jnp.int32(0))
        return loop(lambda ascent: ascent.moving.any(), climb, start, self.steps).weights


class COLA(Anticipating):
    """Consistent LOLA (Willi et al. 2022).

    Before the first update, it fits a direction h for each seat that is LOLA's answer to the others' directions:

        h_i(x) = d/dx_i V_i(x_i, x_others + alpha h_others(x))

    Every fresh learner repeats this fit, which makes it a slow co-learner for a meta-shaper.

    Attributes:
        network: The network of each seat's h.
        reach: The fit draws its weights uniformly within this distance of 0.
        batch: The number of weight vectors in each step of the fit.
        steps: The number of steps of the fit.
        fit_lr: The step size of Adam in the fit. It falls to 0 along a cosine.
    """

    network: Parsed[MLP] = static(MLP(hidden=(16, 16), activation="tanh"))
    reach: float = leaf(7.0, above=0)
    batch: int = static(64, at_least=1, at_most=10**6)
    steps: int = static(4000, at_least=1, at_most=10**7)
    fit_lr: float = leaf(1e-2, at_least=0)

    def init(self, key: Array, game: ClosedForm) -> Any:
        init_key, fit_key = random.split(key)
        shape, rate = (game.env.num_agents, game.size), optax.cosine_decay_schedule(self.fit_lr, self.steps)
        space = Observation(vector=jax.ShapeDtypeStruct((shape[0] * shape[1],), jnp.float32))
        params = jax.vmap(lambda key: self.network.init(key, space, game.size, 0.0))(random.split(init_key, shape[0]))

        def loss(params: Any, points: Array) -> Array:
            return jax.vmap(lambda weights: self.inconsistency(game, weights, params))(points).mean()

        def fit(step: Array, carry: tuple[Any, Any]) -> tuple[Any, Any]:
            points = self.reach * (2 * random.uniform(jax.random.fold_in(fit_key, step), (self.batch, *shape)) - 1)
            return ADAM.step(carry[0], jax.grad(loss)(carry[0], points), carry[1], rate(step))

        return jax.lax.fori_loop(0, self.steps, fit, (params, ADAM.init(params)))[0]

    def direction(self, game: ClosedForm, weights: Array, fitted: Any) -> Array:
        obs = Observation(vector=weights.reshape(1, -1))
        return jax.vmap(lambda params: self.network.step(params, None, obs)[0][0])(fitted)

    def inconsistency(self, game: ClosedForm, weights: Array, fitted: Any) -> Array:
        """The squared difference between the two sides of the equation."""

        def anticipated(weights: Array) -> Array:
            steps = self.inner_lr * self.direction(game, weights, fitted)
            return jnp.stack([game.values(_after_the_others(weights, steps, i))[i] for i in range(len(weights))])

        return jnp.sum((self.direction(game, weights, fitted) - simultaneous_gradients(anticipated, weights)) ** 2)


def simultaneous_gradients(values: Callable[[Array], Array], weights: Array) -> Array:
    """The gradient of each seat's value with respect to that seat's weights, `[seats, size]`."""
    return jnp.stack([jax.grad(lambda x, i=i: values(x)[i])(weights)[i] for i in range(len(weights))])


def _diagonal_rows(by_seat: Array) -> Array:
    """`[seats, seats, size]` to `[seats, size]`."""
    return jnp.stack([rows[seat] for seat, rows in enumerate(by_seat)])


def _after_the_others(weights: Array, steps: Array, seat: Array | int) -> Array:
    return weights + (jnp.arange(len(weights)) != seat)[:, None] * steps
