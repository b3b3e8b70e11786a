"""What `best_response_score` is at an equilibrium of `battle`: `python -m benchmarks.battle_equilibrium`.

Every state's matrix game is solved by regret matching+ (Tammelin 2014), on the values of the average policies so far.
The exploitability that is printed tells how close that comes.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import jaxmarl_social as js
from jaxmarl_social.envs.solvable import StateTable
from jaxmarl_social.evaluation.solvers import solve_table

ITERATIONS, GAMMA = 4000, 0.99


def equilibrium(table: StateTable) -> Array:
    """`[states, seats, actions]`."""
    states, pairs = table.probs.shape[1], np.eye(9)[table.actions @ [3, 1]].reshape(-1, 3, 3)

    def shares(weights: Array) -> Array:
        return (weights + 1e-9) / (weights + 1e-9).sum(-1, keepdims=True)

    def iterate(count: Array, carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        values, regrets, total = carry
        earned = table.rewards + GAMMA * jnp.pad(values, ((0, 1), (0, 0)))[table.successors]
        payoffs, now = jnp.einsum("ks,ksp,kab->psab", table.probs, earned, pairs), shares(regrets)
        action_values = jnp.stack([(payoffs[0] * now[:, 1, None]).sum(2), (payoffs[1] * now[:, 0, :, None]).sum(1)], 1)
        regrets = jnp.maximum(regrets + action_values - (action_values * now).sum(-1, keepdims=True), 0)
        total = total + (count + 1) * now
        return jnp.einsum("sa,sb,psab->sp", *jnp.unstack(shares(total), axis=1), payoffs), regrets, total

    start = jnp.zeros((states, 2)), jnp.zeros((states, 2, 3)), jnp.zeros((states, 2, 3))
    return shares(jax.lax.fori_loop(0, ITERATIONS, iterate, start)[2])


def figures(env: js.Env) -> tuple[float, float]:
    table = env.state_table()
    # The table's own timesteps are what a policy is asked about, so each can carry its answer.
    answers = table.timesteps._replace(metrics=equilibrium(table))
    values = solve_table(table._replace(timesteps=answers), lambda timestep: timestep.metrics, env.horizon)
    return float(values.exploitability), float(values.best_response_score.mean())


def main() -> None:
    for reward in (-0.5, 0.0):
        exploitability, score = figures(js.make("battle", double_knockout_reward=reward))
        print(f"double_knockout_reward={reward}: exploitability {exploitability:.3f}, best_response_score {score:.3f}")


if __name__ == "__main__":
    main()
