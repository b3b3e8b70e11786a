"""PPO (Schulman et al. 2017) in one file, with only the games, flax and optax: `python ppo.py`.

All seats share one network. It plays any game whose action is a single choice.
"""

from functools import partial
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from flax.training.train_state import TrainState
from jax import Array

import jaxmarl_social as js

GAMES, STEPS = 64, 32  # the size of a rollout
EPOCHS, MINIBATCHES = 2, 4
GAMMA, GAE_LAMBDA = 0.9, 0.8
LEARNING_RATE, CLIP, ENTROPY_WEIGHT, VALUE_WEIGHT = 3e-3, 0.2, 0.01, 0.5


class ActorCritic(nn.Module):
    @nn.compact
    def __call__(self, obs: Array, mask: Array) -> tuple[Array, Array]:
        """The log-probabilities `[..., choices]` and the value `[...]`."""
        hidden = nn.relu(nn.Dense(64)(obs))
        hidden = nn.relu(nn.Dense(64)(hidden))
        logits = nn.Dense(mask.shape[-1], kernel_init=nn.initializers.zeros)(hidden)
        return jax.nn.log_softmax(jnp.where(mask, logits, -1e9)), nn.Dense(1)(hidden)[..., 0]


class Transition(NamedTuple):
    """Each field has the leading axes `[steps, games, seats]`."""

    obs: Array
    mask: Array
    active: Array
    action: Array
    log_prob: Array
    value: Array
    td_error: Array
    done: Array


class Games(NamedTuple):
    state: Any
    timestep: js.TimeStep  # the one to act on next


def log_prob_of(log_probs: Array, action: Array) -> Array:
    return jnp.take_along_axis(log_probs, action[..., None], -1)[..., 0]


def rollout(env: js.Env, learner: TrainState, games: Games, key: Array) -> tuple[Games, Transition, Array]:
    """Plays `STEPS` steps of every game. Also returns the mean return of the episodes that ended, or NaN."""

    def step(games: Games, key: Array) -> tuple[Games, Any]:
        action_key, step_key = jax.random.split(key)
        obs, mask, active = games.timestep.obs.flat(), jnp.asarray(games.timestep.action_mask), games.timestep.active
        log_probs, value = learner.apply_fn(learner.params, obs, mask)
        action = jax.random.categorical(action_key, log_probs)
        keys = jax.random.split(step_key, GAMES)
        state, after, upcoming = jax.vmap(partial(js.auto_reset, env))(keys, games.state, action)

        # `after` holds an episode's true last observation, so a time limit bootstraps and only a termination does not.
        _, next_value = learner.apply_fn(learner.params, after.obs.flat(), after.action_mask)
        td_error = after.reward + GAMMA * ~after.terminated[:, None] * next_value - value
        done = jnp.broadcast_to(after.done[:, None], value.shape)
        transition = Transition(obs, mask, active, action, log_prob_of(log_probs, action), value, td_error, done)
        return Games(state, upcoming), (transition, after.metrics["episode_return"])

    games, (transitions, returns) = jax.lax.scan(step, games, jax.random.split(key, STEPS))
    return games, transitions, returns.total.sum() / returns.cases.sum()


def gae(transitions: Transition) -> Array:
    """Generalised advantage estimates (Schulman et al. 2016, equation 16)."""

    def step(later: Array, transition: Transition) -> tuple[Array, Array]:
        advantage = transition.td_error + GAMMA * GAE_LAMBDA * ~transition.done * later
        return advantage, advantage

    return jax.lax.scan(step, jnp.zeros_like(transitions.value[0]), transitions, reverse=True)[1]


def loss(params: Any, learner: TrainState, batch: Transition, advantage: Array) -> Array:
    """The clipped objective counts only the seats whose action had an effect."""
    log_probs, value = learner.apply_fn(params, batch.obs, batch.mask)
    value_loss = ((value - batch.value - advantage) ** 2).mean()
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    ratio = jnp.exp(log_prob_of(log_probs, batch.action) - batch.log_prob)
    surrogate = jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - CLIP, 1 + CLIP) * advantage)
    entropy = -(jnp.exp(log_probs) * log_probs).sum(-1)
    objective = (batch.active * (surrogate + ENTROPY_WEIGHT * entropy)).sum() / jnp.maximum(batch.active.sum(), 1)
    return VALUE_WEIGHT * value_loss - objective


def fit(learner: TrainState, transitions: Transition, key: Array) -> TrainState:
    """Takes `EPOCHS` passes over a rollout, in random minibatches."""
    samples = jax.tree.map(lambda x: x.reshape(STEPS * GAMES, *x.shape[2:]), (transitions, gae(transitions)))

    def step(learner: TrainState, rows: Array) -> tuple[TrainState, None]:
        batch, advantage = jax.tree.map(lambda x: x[rows], samples)
        return learner.apply_gradients(grads=jax.grad(loss)(learner.params, learner, batch, advantage)), None

    orders = jax.vmap(lambda key: jax.random.permutation(key, STEPS * GAMES))(jax.random.split(key, EPOCHS))
    return jax.lax.scan(step, learner, orders.reshape(EPOCHS * MINIBATCHES, -1))[0]


@partial(jax.jit, static_argnames="updates")
def train(env: js.Env, key: Array, updates: int) -> tuple[Any, Array]:
    """Returns the network's parameters, and each update's mean return. `env` needs the wrapper `episode_returns`."""
    if not isinstance(env.action_space, js.Discrete) or env.action_space.parts:
        raise ValueError("This PPO needs a game whose action is a single choice.")
    reset_key, init_key, train_key = jax.random.split(key, 3)
    games = Games(*jax.vmap(env.reset)(jax.random.split(reset_key, GAMES)))
    network = ActorCritic()
    params = network.init(init_key, games.timestep.obs.flat(), games.timestep.action_mask)
    optimiser = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(LEARNING_RATE))
    learner = TrainState.create(apply_fn=network.apply, params=params, tx=optimiser)

    def update(carry: tuple[TrainState, Games], key: Array) -> tuple[tuple[TrainState, Games], Array]:
        learner, games = carry
        rollout_key, fit_key = jax.random.split(key)
        games, transitions, mean_return = rollout(env, learner, games, rollout_key)
        return (fit(learner, transitions, fit_key), games), mean_return

    (learner, _), returns = jax.lax.scan(update, (learner, games), jax.random.split(train_key, updates))
    return learner.params, returns


if __name__ == "__main__":
    # With summed rewards, the players learn to take only their own coins.
    game = js.make("coin_game", wrappers=["summed_rewards", "episode_returns"])
    _, curve = train(game, jax.random.key(0), updates=200)
    for index, part in enumerate(curve.reshape(10, -1), 1):
        print(f"update {index * len(part):4}   return {jnp.nanmean(part):6.2f}")
