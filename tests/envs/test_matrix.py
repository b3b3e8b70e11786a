import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.agents.match import Match
from tests.envs.checks import assert_each_option_has_an_effect

KEY = jax.random.key(0)
C, D = 0, 1


def outcomes(env, actions):
    return jax.jit(jax.vmap(lambda pair: env.step(KEY, env.reset(KEY)[0], pair)[1]))(np.array(actions))


@pytest.mark.parametrize(
    ("name", "payoffs"),
    [
        ("ipd", [(-1, -1), (-3, 0), (0, -3), (-2, -2)]),
        ("stag_hunt", [(4, 4), (0, 3), (3, 0), (2, 2)]),
        ("chicken", [(0, 0), (-1, 1), (1, -1), (-10, -10)]),
        ("matching_pennies", [(1, -1), (-1, 1), (-1, 1), (1, -1)]),
        ("matrix", [(3, 2), (0, 0), (0, 0), (2, 3)]),
    ],
)
def test_payoffs_views_and_options(name, payoffs):
    after = outcomes(js.make(name), [(C, C), (C, D), (D, C), (D, D)])
    np.testing.assert_array_equal(after.reward, payoffs)
    np.testing.assert_array_equal(after.obs.vector.argmax(-1), [(1, 1), (2, 3), (3, 2), (4, 4)])
    assert js.make(name).symmetric == (name not in ("matching_pennies", "matrix"))
    changes = {"payoffs": [[5, 6], [7, 8]], "player_payoffs": np.arange(8).reshape(2, 2, 2)}
    assert_each_option_has_an_effect(name, changes, steps=4)


def test_seats_may_have_different_numbers_of_actions():
    table = np.arange(12).reshape(2, 3, 2)
    after = outcomes(js.make("matrix", payoffs=table), [(1, 2), (0, 1), (2, 0)])
    np.testing.assert_array_equal(after.reward, [table[1, 2], table[0, 1], table[1, 0]])
    np.testing.assert_array_equal(after.action_mask[0], [[1, 1, 0], [1, 1, 1]])


@pytest.mark.parametrize("payoffs", [[[1, 2, 3], [4, 5, 6]], [[1, 2], [3]], [[1]], "ipd", [[1, 2], [3, float("inf")]]])
def test_bad_tables_are_refused(payoffs):
    with pytest.raises(js.ConfigError, match="payoffs: must"):
        js.make("matrix", payoffs=payoffs)


def test_scripted_replies():
    env, theirs = js.make("ipd"), [C, D, C, C, D, D, C]

    @jax.jit
    def replies(agent):
        def step(carry, other):
            state, timestep, memory = carry
            dist, memory = agent(memory, timestep)
            own = dist.sample(seed=KEY)[0]
            return (*env.step(KEY, state, jax.numpy.stack([other, own])), memory), own

        return jax.lax.scan(step, (*env.reset(KEY), agent.initial_memory(KEY)), np.array(theirs))[1]

    expected = {
        "always_cooperate": [C] * 7,
        "always_defect": [D] * 7,
        "tit_for_tat": [C, C, D, C, C, D, D],
        "grim": [C, C, D, D, D, D, D],
        "win_stay_lose_shift": [C, C, D, D, D, C, D],
    }
    assert {name: replies(js.scripted_agent(env, name, [1])).tolist() for name in expected} == expected


def test_summed_rewards_leave_the_raw_ones():
    after = outcomes(js.make("ipd", wrappers=["summed_rewards"]), [(C, D)])
    assert (after.reward.tolist(), after.raw_reward.tolist()) == ([[-3, -3]], [[-3, 0]])


def test_random_player_is_uniform():
    env = js.make("ipd")
    total, cases = jax.jit(lambda: Match(env, [js.scripted_agent(env, "random")]).play(KEY, 1024))()["cooperation"]
    np.testing.assert_allclose(total / cases, 0.5, atol=0.015)
