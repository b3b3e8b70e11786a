import copy
import pickle

import numpy as np
import pytest

import jaxmarl_social as js

COPIES = pytest.mark.parametrize("copied", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])


@pytest.fixture
def zoo():
    return js.to_pettingzoo(js.make("coin_game", horizon=12))


def starts(env, seed=None):
    return [env.reset(seed=None if episode else seed)[0]["agent_0"].tolist() for episode in range(8)]


def rest_of_episode(env):
    return [env.step({"agent_0": t % 4, "agent_1": 1})[0]["agent_0"].tolist() for t in range(12)]


def test_state_lies_in_state_space(zoo):
    with pytest.raises(RuntimeError, match="call reset"):
        zoo.state()
    observations, _ = zoo.reset(seed=0)
    zoo.state()[:] = 7
    assert zoo.state_space.shape == (72,) and zoo.state_space.contains(zoo.state())
    np.testing.assert_array_equal(zoo.state(), np.concatenate(list(observations.values())))


@COPIES
def test_unseeded_copies_finish_the_same_episode_and_then_differ(zoo, copied):
    assert starts(copied(zoo)) != starts(copied(zoo))
    zoo.reset()
    twin = copied(zoo)
    assert rest_of_episode(twin) == rest_of_episode(zoo) and starts(twin) != starts(zoo)


@COPIES
def test_seeded_copies_go_on_alike(zoo, copied):
    zoo.reset(seed=3)
    twin = copied(zoo)
    assert rest_of_episode(twin) == rest_of_episode(zoo) and starts(twin) == starts(zoo)


def test_every_whole_number_is_a_seed_of_its_own(zoo):
    seeds = [5, -5, 2**32 - 5, 5 + 2**32, -5 - 2**32, 2**63, 5 + 2**64, 2**200]
    played = [starts(zoo, seed) for seed in seeds]
    assert len(set(map(str, played))) == len(seeds) and played == [starts(zoo, seed) for seed in seeds]
    typed = [
        np.uint8(5),
        np.int32(-5),
        np.uint32(2**32 - 5),
        np.int64(5 + 2**32),
        np.array(-5 - 2**32),
        np.uint64(2**63),
    ]
    assert [starts(zoo, seed) for seed in typed] == played[:6]
    with pytest.raises(js.ConfigError, match="seed: must be a whole number"):
        zoo.reset(seed=1.5)


@pytest.mark.parametrize("action", [0.7, [0, 1], np.nan, None, 2**32])
def test_what_is_no_action_is_refused(zoo, action):
    zoo.reset(seed=0)
    with pytest.raises(ValueError, match="no action of agent_0"):
        zoo.step(dict.fromkeys(zoo.agents, action))


@pytest.mark.filterwarnings("ignore::UserWarning")  # advice on bounds and pictures
@pytest.mark.parametrize(
    ("name", "options"), [("coin_game", {}), ("matrix", {"payoffs": np.arange(36).reshape(2, 3, 2, 3)})]
)
def test_pettingzoos_own_tests_of_turns_and_states(name, options):
    from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test, state_test
    from pettingzoo.utils import parallel_to_aec

    def parallel():
        return js.to_pettingzoo(js.make(name, horizon=12, **options))

    parallel_api_test(parallel(), num_cycles=20)
    parallel_seed_test(parallel, num_cycles=20)
    api_test(parallel_to_aec(parallel()), num_cycles=20)
    seed_test(lambda: parallel_to_aec(parallel()), num_cycles=20)
    state_test(parallel_to_aec(parallel()), parallel())
