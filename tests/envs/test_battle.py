import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import as_numbers, pooled
from jaxmarl_social.envs.battle import ATTACK, CHARGE, SHIELD, Battle
from tests.envs.checks import assert_each_option_has_an_effect, played


@jax.jit
def _play(env, actions, draws):
    state, _ = env.reset(jax.random.key(0))
    return jax.lax.scan(lambda state, move: env.resolve(state, *move), state, (actions, draws))[1]


def play(actions, draw=0.0, **options):
    """The timesteps [steps, ...] of one episode in which every shield draws `draw`."""
    return jax.device_get(_play(Battle(**options), np.int32(actions), np.full((len(actions), 2), draw, np.float32)))


def test_uniform_play_has_the_known_length_and_share_of_draws():
    timesteps = played(js.make("battle"), games=8192, steps=64)
    first_episode = np.cumsum(timesteps.done, 0) - timesteps.done == 0
    assert first_episode.sum(0).mean() == pytest.approx(11.38, abs=0.25)
    metrics = as_numbers(pooled(jax.tree.map(lambda part: part[first_episode], timesteps.metrics)))
    assert metrics["draw_rate"] == pytest.approx(0.113, abs=0.014)
    assert metrics["score_0"] == pytest.approx(0.5, abs=0.021)
    assert metrics["score_0"] == pytest.approx(metrics["win_rate_0"] + metrics["draw_rate"] / 2)
    assert metrics["win_rate_0"] + metrics["win_rate_1"] + metrics["draw_rate"] == pytest.approx(1)
    assert timesteps.obs.vector.min() == 0 and timesteps.obs.vector.max() == 1


def test_power_and_shield_history_stop_at_their_limits():
    own = play([(CHARGE, SHIELD)] * 6).obs.vector[..., 3:]
    np.testing.assert_allclose(own[:, 0, 1], [0.4, 0.6, 0.8, 1, 1, 1])
    np.testing.assert_array_equal(own[:, 1, 2], [1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 16, 1 / 16])


@pytest.mark.parametrize(("options", "reward"), [({}, -0.5), ({"double_knockout_reward": 0}, 0)])
def test_double_knockout_is_a_draw(options, reward):
    episode = play([(ATTACK, ATTACK)] * 6, **options)
    assert episode.terminated.argmax() == 4 and episode.reward[4].tolist() == [reward, reward]
    assert episode.metrics["draw_rate"].total[4] == 1 and episode.metrics["score"].total[4].tolist() == [0.5, 0.5]


def test_the_time_limit_truncates_as_a_draw_that_pays_nothing():
    episode = play([(CHARGE, SHIELD)] * 6, horizon=6)
    assert episode.truncated.tolist() == [False] * 5 + [True]
    assert not episode.terminated.any() and not episode.reward.any()
    metrics = as_numbers(pooled(episode.metrics))
    assert metrics == {"win_rate_0": 0, "win_rate_1": 0, "draw_rate": 1, "score_0": 0.5, "score_1": 0.5}


@pytest.mark.parametrize("unknown", [-1, 3])
def test_an_unknown_action_acts_like_a_shield_that_fails(unknown):
    def episode(action):
        return play([(CHARGE, CHARGE), (SHIELD, CHARGE), (action, ATTACK), *[(CHARGE, CHARGE)] * 3], draw=0.9)

    jax.tree.map(np.testing.assert_array_equal, episode(unknown), episode(SHIELD))


def test_each_option_has_an_effect():
    assert_each_option_has_an_effect("battle", {"max_hp": 3, "max_streak": 1, "double_knockout_reward": 0}, steps=64)


@pytest.mark.parametrize("options", [{"max_hp": 0}, {"max_streak": 24}, {"double_knockout_reward": float("nan")}])
def test_bad_options_are_refused(options):
    with pytest.raises(ConfigError, match=next(iter(options))):
        js.make("battle", **options)
