import warnings

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.interop.outward import peer
from tests.marks import distinct_games

KEY = jax.random.key(0)


@pytest.mark.slow
@pytest.mark.parametrize("name", distinct_games())
def test_pettingzoos_own_tests(name):
    from pettingzoo.test import parallel_api_test, parallel_seed_test

    env = js.make(name, horizon=12)
    with warnings.catch_warnings(action="error", category=UserWarning):
        parallel_api_test(js.to_pettingzoo(env), num_cycles=20)
        parallel_seed_test(lambda: js.to_pettingzoo(env), num_cycles=20)


@pytest.mark.parametrize(("name", "ends"), [("ipd", (False, True)), ("kuhn", (True, False))])
def test_termination_and_truncation_survive(name, ends):
    game = js.make(name, horizon=12)
    zoo = js.to_pettingzoo(game)
    zoo.reset(seed=0)
    while zoo.agents:
        _, _, terminations, truncations, _ = zoo.step(dict.fromkeys(zoo.agents, 0))
    assert (terminations["agent_1"], truncations["agent_1"]) == ends

    env = js.to_jaxmarl(game, extras=True)
    (_, state), dones = env.reset(KEY), {"__all__": False}
    while not dones["__all__"]:
        _, state, _, dones, infos = env.step(KEY, state, dict.fromkeys(env.agents, 0))
    assert (infos["terminated"][0], infos["truncated"][0], state.step) == (*ends, 0)


def test_jaxmarls_log_wrapper_runs_on_ours():
    env = peer("jaxmarl.wrappers.baselines").LogWrapper(js.to_jaxmarl(js.make("ipd", horizon=5)))
    assert isinstance(env.action_space("agent_0"), peer("jaxmarl.environments.spaces").Discrete)

    def step(state, _):
        obs, state, _, _, infos = env.step(KEY, state, {"agent_0": 0, "agent_1": 1})
        return state, (obs["agent_0"], infos["returned_episode_returns"])

    obs, returns = jax.jit(lambda: jax.lax.scan(step, env.reset(KEY)[1], length=6)[1])()
    assert returns[-1].tolist() == [-15, 0] and obs.argmax(-1).tolist() == [2, 2, 2, 2, 0, 2]


def test_a_missing_extra_names_its_install_command():
    with pytest.raises(js.ConfigError, match=r"pip install '\.\[interop\]'"):
        peer("no_such_peer")


def test_pettingzoo_renders():
    zoo = js.to_pettingzoo(js.make("coin_game", horizon=12), "rgb_array")
    zoo.reset(seed=0)
    assert len(np.unique(zoo.render().reshape(-1, 3), axis=0)) > 4
