"""The public check catches broken games, and the one auto-reset keeps the final observation."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.envs.spaces import draw


class Counter(js.Env):
    horizon: int = js.static(3)
    fault: str = js.static("")

    @property
    def action_space(self):
        return js.Discrete(choices=2)

    def reset(self, key):
        t = 0 if self.fault == "weak type" else jnp.int32(0)
        return t, self.show(t)

    def step(self, key, t, actions):
        t = t + (1.0 if self.fault == "dtype" else jnp.int32(1))
        return t, self.show(t)

    def show(self, t):
        seen = {"nan": jnp.log(t - 2.0), "hidden randomness": np.random.default_rng().random()}.get(self.fault, t)
        return self.timestep(
            js.Observation(vector=jnp.full((2, 1), seen, jnp.float32)),
            t - (self.fault == "late"),
            action_mask=t < 2 if self.fault == "mask" else True,
        )


def test_a_sound_game_passes():
    assert js.check_env(Counter(), games=2, steps=8) is None


@pytest.mark.parametrize(
    ("fault", "rule"),
    [
        ("dtype", "shapes and dtypes"),
        ("weak type", "trace once"),
        ("mask", "never be all false"),
        ("nan", "finite"),
        ("late", "end by the horizon"),
        ("hidden randomness", "same key"),
    ],
)
def test_faults_are_named(fault, rule):
    with pytest.raises(AssertionError, match=rule):
        js.check_env(Counter(fault=fault), games=2, steps=8)


def test_auto_reset_restarts_only_finished_games():
    def step(t):
        return js.auto_reset(Counter(), jax.random.key(0), t, jnp.zeros(2, int))

    state, timestep, upcoming = jax.jit(jax.vmap(step))(jnp.array([1, 2]))
    assert state.tolist() == [2, 0] and timestep.truncated.tolist() == [False, True]
    assert timestep.obs.vector[:, 0, 0].tolist() == [2, 3] and upcoming.obs.vector[:, 0, 0].tolist() == [2, 0]


def test_draws_follow_their_weights_and_skip_zeros():
    weights = np.array([0, 1, 0, 3, 0], np.float32)
    shares = np.bincount(jax.jit(draw)(jax.random.key(0), np.tile(weights, (100_000, 1))), minlength=5) / 100_000
    np.testing.assert_allclose(shares, weights / 4, atol=0.005)
    assert not shares[weights == 0].any()
