"""A policy class of one's own, with a small learner. Runs save it, and it loads wherever this file is imported.

    python -m jaxmarl_social.train --plugin reactive.py env=ipd algo=reinforce algo.opponent=tit_for_tat out=runs/r
    python -c "import reactive, jaxmarl_social as js; print(js.load_agent('runs/r').params)"

A reactive strategy for a 2 x 2 game (Nowak and Sigmund 1990) answers only the other's last action.
"""

from typing import Any, NamedTuple

import distrax
import jax
import jax.numpy as jnp

import jaxmarl_social as js


class Logits(NamedTuple):
    """Of cooperating."""

    start: jax.Array
    after_cooperation: jax.Array
    after_defection: jax.Array


@js.register("reactive")
class Reactive(js.Policy):
    def __call__(self, params: Logits, memory: None, obs: js.Observation, mask: Any) -> tuple[Any, None]:
        start, kind, unkind = params
        logit = obs.vector @ jnp.stack([start, kind, unkind, kind, unkind])  # start, CC, CD, DC, DD
        return distrax.Categorical(logits=jnp.stack([logit, jnp.zeros_like(logit)], -1)), memory


class State(NamedTuple):
    weights: Logits
    optimizer: Any


@js.register("reinforce")
class Reinforce(js.Learner):
    """The policy gradient, with the mean return of all games at that step as its baseline, if there are several."""

    optimizer: js.Optimizer = js.leaf("adam")
    lr: float = js.leaf(0.05, at_least=0)
    gamma: float = js.leaf(0.9, at_least=0, at_most=1)

    def init(self, key: jax.Array) -> State:
        weights = Logits(*jnp.zeros(3))
        return State(weights, self.optimizer.init(weights))

    def agent(self, state: State) -> js.Agent:
        return js.Agent(policy=Reactive(), seats=self.seats, params=state.weights)

    def update(self, state: State, steps: js.Steps, key: jax.Array) -> tuple[State, dict]:
        own = list(self.seats)

        def look_back(later: jax.Array, step: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
            total = step[0] + self.gamma * ~step[1][:, None] * later
            return total, total

        def loss(weights: Logits) -> jax.Array:
            dist, _ = Reactive()(weights, None, steps.before.obs, None)
            return -(dist.log_prob(steps.move.action)[:, :, own] * (returns - baseline)).mean()

        rewards = steps.after.reward[:, :, own]
        returns = jax.lax.scan(look_back, jnp.zeros_like(rewards[0]), (rewards, steps.after.done), reverse=True)[1]
        baseline = returns.mean(1, keepdims=True) if self.num_envs > 1 else 0
        return State(*self.optimizer.step(state.weights, jax.grad(loss)(state.weights), state.optimizer, self.lr)), {}
