"""Cournot and the fishery, against their equilibria."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.envs.strategies import follow

KEY = jax.random.key(0)


def last_step(env, *names):
    """The timestep that ends an episode of these strategies."""

    def step(carry, _):
        state, timestep, memories = carry
        seen = (js.Observation(vector=row) for row in timestep.obs.vector)
        players = zip(names, seen, memories, strict=True)
        chosen = [follow(env.strategies[name], env.action_space, obs, None, own) for name, obs, own in players]
        actions = jnp.stack([low for (low, _), _ in chosen])
        return (*env.step(KEY, state, actions), jnp.stack([memory for _, memory in chosen])), None

    return jax.lax.scan(step, (*env.reset(KEY), jnp.zeros((len(names), 1))), length=env.horizon)[0][1]


@pytest.mark.parametrize(
    ("names", "total", "profits"),
    [
        (["always_defect"] * 2, 60, [900, 900]),
        (["grim", "always_cooperate"], 45, [1012.5, 1012.5]),
        (["grim", "always_defect"], 60, [900, 900]),
        (["stackelberg_leader", "best_response"], 67.5, [1012.5, 506.25]),
        (["best_response", "always_defect", "always_defect"], 67.5, [506.25] * 3),
    ],
)
def test_cournots_known_outcomes(names, total, profits):
    timestep = last_step(js.make("cournot", num_agents=len(names)), *names)
    np.testing.assert_allclose([timestep.metrics["total"].total, *timestep.reward], [total, *profits], rtol=1e-5)


def test_cournot_clips_quantities_and_lets_the_price_go_negative():
    _, timestep = js.make("cournot", num_agents=3).step(KEY, 0, jnp.array([[150.0], [20.0], [-5.0]]))
    np.testing.assert_allclose(timestep.reward, [-3000, -600, 0])
    np.testing.assert_allclose(timestep.obs.vector[1], [0.2, 1.0, 0.0, -0.2], rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "effort", "stock", "profit"),
    [("always_cooperate", 4.167, 0.75, 1.875), ("always_defect", 5.556, 0.667, 1.667), ("open_access", 8.333, 0.5, 0)],
)
def test_the_fisherys_steady_states(name, effort, stock, profit):
    timestep = last_step(js.make("fishery"), name, name)
    found = timestep.metrics["total"].total, timestep.metrics["stock"].total, timestep.reward.sum()
    np.testing.assert_allclose(found, (effort, stock, profit), atol=1e-3)


def test_no_constant_effort_beats_the_fisherys_nash_effort():
    env, efforts = js.make("fishery"), np.linspace(0, 5.5556, 21, dtype=np.float32)

    def steady_profit(own):
        def step(state, _):
            state, timestep = env.step(KEY, state, jnp.array([[own], [2.7778]]))
            return state, timestep.reward[0]

        return jax.lax.scan(step, env.reset(KEY)[0], length=300)[1][-1]

    assert efforts[jax.vmap(steady_profit)(efforts).argmax()] == pytest.approx(2.7778, abs=1e-3)


def test_the_catch_is_at_most_the_stock_and_no_effort_earns_nothing():
    env = js.make("fishery", catchability=1.0)
    start = env.reset(KEY)[0]
    state, timestep = env.step(KEY, start, jnp.array([[3.0], [1.0]]))
    np.testing.assert_allclose(
        [state.stock, *timestep.reward], [0, 200 * 0.5375 * 0.75 - 2.7, 200 * 0.5375 / 4 - 0.9], 1e-6
    )
    assert env.step(KEY, start, jnp.zeros((2, 1)))[1].reward.tolist() == [0, 0]
