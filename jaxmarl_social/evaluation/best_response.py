"""Exact best responses, with what they leave for the agent that they answer."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.trees import SequenceForm
from jaxmarl_social.core.arrays import repeat
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.matrix import MatrixGame
from jaxmarl_social.envs.solvable import MarkovGame, StateTable, TreeGame, is_solvable
from jaxmarl_social.evaluation.solvers import action_probs, solve_tree, start_values


class Reply(NamedTuple):
    """Returns for one episode, with a last axis of the seats in which the agent is answered.

    The first two include what the agent pays that seat, and `left` is the game's own reward.
    """

    on_policy: Array  # of the agent's own policy in that seat
    best: Array  # of the best response there
    left: Array  # what is left for the agent, in the other seat, against that response


def has_exact_solver(env: Env) -> bool:
    """A matrix game counts only if its length is fixed, as its payoff table shows no other rule."""
    return is_solvable(env) or (isinstance(env, MatrixGame) and env.num_agents == 2 and env.fixed_length)


def has_exact_reply(env: Env, agent: Agent) -> bool:
    if agent.policy.pays and isinstance(env, TreeGame):  # A tree holds rewards only at its leaves.
        return False
    return has_exact_solver(env) and not jax.tree.leaves(jax.eval_shape(agent.initial_memory, jax.random.key(0)))


def exact_reply(env: Env, agent: Agent) -> Reply:
    """`agent` plays both seats. In a matrix game the response knows the clock, so it may defect at the very end."""

    def policy(timestep: TimeStep) -> Array:
        return agent(agent.initial_memory(jax.random.key(0)), timestep)[0].probs

    if isinstance(env, TreeGame):
        form = SequenceForm(env)
        values, zero_sum = solve_tree(form, form.reach(form.played(policy))), not form.payoffs.sum(-1).any()
        return Reply(values.on_policy, values.best_response, jnp.where(zero_sum, -values.best_response, jnp.nan))
    assert isinstance(env, MarkovGame | MatrixGame)
    table = env.state_table() if isinstance(env, MarkovGame) else matrix_table(env)
    probabilities = action_probs(table, policy)
    earned = table.rewards + _received(table, agent) if agent.policy.pays else table.rewards

    def in_seat(seat: int) -> Array:
        rewards = (earned[..., seat], table.rewards[..., 1 - seat])
        following, responding = jax.lax.map(
            lambda responds: start_values(table, probabilities, seat, env.horizon, rewards, responds),
            jnp.array([False, True]),
        )
        return jnp.stack([following[0], *responding])

    return Reply(*jnp.stack([in_seat(0), in_seat(1)], axis=1))


def _received(table: StateTable, agent: Agent) -> Array:
    """`[branches, states, seats]`: what `agent` pays each seat from the other one."""
    states, memory = len(table.timesteps.active), agent.initial_memory(jax.random.key(0))

    def on_branch(actions: Array) -> Array:
        return agent.payments(memory, table.timesteps, repeat(actions, states)).sum(1)

    with jax.default_matmul_precision("float32"):
        return jax.vmap(on_branch)(jnp.asarray(table.actions))


def matrix_table(env: MatrixGame) -> StateTable:
    """State 0 is the start, and each of the others is a last pair of actions."""
    key, choices = jax.random.key(0), env.action_space.choices
    actions = np.array(list(np.ndindex(choices, choices)))
    start, first = env.reset(key)
    after = jax.vmap(lambda pair: env.step(key, start, pair)[1])(actions)
    shape = (len(actions), 1 + len(actions))
    return StateTable(
        timesteps=jax.tree.map(lambda x, later: jnp.concatenate([x[None], later]), first, after),
        actions=actions,
        probs=jnp.ones(shape),
        successors=jnp.broadcast_to(1 + np.arange(len(actions))[:, None], shape),
        rewards=jnp.broadcast_to(after.raw_reward[:, None], (*shape, 2)),
        scores=jnp.full((*shape, 2), 0.5),
    )
