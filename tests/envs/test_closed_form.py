import itertools

import jax
import numpy as np
import pytest

import jaxmarl_social as js

IPD = js.make("ipd").payoffs
TIT_FOR_TAT, ALWAYS_DEFECT = [1, 1, 0, 1, 0], [0] * 5
returns = jax.jit(js.iterated_returns, static_argnames="horizon")


def test_tit_for_tat_is_exploited_once_in_either_seat():
    later = -2 * 0.9 / (1 - 0.9)
    policies = np.array([TIT_FOR_TAT, ALWAYS_DEFECT])
    np.testing.assert_allclose(returns(IPD, policies, 0.9), [-3 + later, later], rtol=1e-5)
    np.testing.assert_allclose(returns(IPD, policies[::-1], 0.9), [later, -3 + later], rtol=1e-5)
    np.testing.assert_allclose(js.iterated_returns(IPD, [TIT_FOR_TAT, ALWAYS_DEFECT], 1, horizon=4), [-9, -6])


def test_it_equals_the_sum_over_every_episode_of_an_uneven_game():
    random, gamma, key = np.random.default_rng(0), 0.8, jax.random.key(0)
    env = js.make("matrix", payoffs=random.normal(size=(2, 3, 2)))
    policies = random.random((2, 10, 3)) * np.array([[1, 1, 0], [1, 1, 1]])[:, None]
    policies = jax.numpy.asarray(policies / policies.sum(-1, keepdims=True))

    def weighted_return(policies, moves):
        (state, timestep), chance, total = env.reset(key), 1.0, 0.0
        for t, actions in enumerate(moves):
            chance *= policies[np.arange(2), timestep.obs.vector.argmax(-1), actions].prod()
            state, timestep = env.step(key, state, actions)
            total += gamma**t * timestep.reward
        return chance * total

    episodes = np.array(list(itertools.product(np.ndindex(2, 3), repeat=3)))
    expected = jax.jit(jax.vmap(weighted_return, (None, 0)))(policies, episodes).sum(0)
    np.testing.assert_allclose(returns(env.payoffs, policies, gamma, horizon=3), expected, atol=1e-5)
    endless = returns(env.payoffs, policies, gamma)
    np.testing.assert_allclose(returns(env.payoffs, policies, gamma, horizon=100), endless, atol=1e-5)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"gamma": 1}, "gamma: must be at least 0 and below 1"),
        ({"horizon": 0}, "horizon: must be at least 1"),
        ({"policies": np.zeros((2, 4))}, r"policies: must have the shape \[2, 5, 2\] or \[2, 5\]"),
        ({"policies": np.full((2, 5), 2.0)}, "policies: must be probabilities"),
        ({"payoffs": [1, 2]}, "payoffs: must be a square table"),
    ],
)
def test_bad_input_is_refused(changes, message):
    with pytest.raises(js.ConfigError, match=message):
        js.iterated_returns(**{"payoffs": IPD, "policies": np.zeros((2, 5)), "gamma": 0.9, **changes})
