"""WoLF-PHC, a tabular learner for matrix games, which can be seated against any other.

    python -m jaxmarl_social.train --plugin wolf.py env=matching_pennies algo=mixed 'algo.learners=[wolf,ppo]'

"Win or learn fast" policy hill-climbing is from Bowling and Veloso 2002. Here it takes one step for each rollout.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp

import jaxmarl_social as js


class Tables(NamedTuple):
    """`[states, choices]` each."""

    weights: jax.Array  # the policy
    average: jax.Array
    q: jax.Array


@js.register("wolf")
class WoLF(js.Learner):
    """Moves towards the greedy action by `delta` while it does better than its average policy, and else faster."""

    lr: float = js.leaf(0.5, at_least=0, at_most=1)
    gamma: float = js.leaf(0.9, at_least=0, below=1)
    delta: float = js.leaf(0.005, at_least=0)
    when_losing: float = js.leaf(4.0, at_least=1)
    epsilon: float = js.leaf(0.05, at_least=0, at_most=1)

    def validate(self) -> None:
        if not isinstance(self.env, type(js.make("matrix"))):
            raise js.ConfigError("wolf needs a matrix game, whose observations are one-hot states.")

    def init(self, key: jax.Array) -> Tables:
        choices = self.env.action_space.choices
        uniform = jnp.full((self.env.observation_space.vector.size, choices), 1 / choices)
        return Tables(uniform, uniform, jnp.zeros_like(uniform))

    def agent(self, state: Tables) -> js.Agent:
        """On one-hot states, a network without hidden layers is a table of logits."""
        policy = js.NetworkPolicy(network=js.MLP(hidden=()), action_space=self.env.action_space)
        table = {"kernel": jnp.log(state.weights + 1e-8), "bias": jnp.zeros(state.weights.shape[1])}
        return js.Agent(policy=policy, seats=self.seats, params={"network": {"output": table}})

    def exploration(self, state: Tables) -> float:
        return self.epsilon

    def update(self, state: Tables, steps: js.Steps, key: jax.Array) -> tuple[Tables, dict]:
        own, (policy, average, q) = list(self.seats), state
        now, following = (step.obs.vector[:, :, own].argmax(-1) for step in (steps.before, steps.after))
        action, goes_on = steps.move.action[:, :, own], ~steps.after.terminated[..., None]
        errors = steps.after.reward[:, :, own] + self.gamma * goes_on * q[following].max(-1) - q[now, action]
        visits = jnp.zeros_like(q).at[now, action].add(1)
        q += self.lr * jnp.zeros_like(q).at[now, action].add(errors) / jnp.maximum(visits, 1)

        average += (policy - average) / (self.updates + 1)
        wins = (policy * q).sum(-1) > (average * q).sum(-1)
        delta = self.delta * jnp.where(wins, 1, self.when_losing) * visits.any(-1)
        greedy = jax.nn.one_hot(q.argmax(-1), q.shape[1])
        given_up = (1 - greedy) * jnp.minimum(policy, delta[:, None] / (q.shape[1] - 1))
        policy += greedy * given_up.sum(-1, keepdims=True) - given_up
        return Tables(policy, average, q), {"winning": wins.mean()}
