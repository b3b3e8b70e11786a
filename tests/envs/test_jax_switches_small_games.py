"""The shared helpers, the Coin Game and poker play the same however JAX is set."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.core import arrays, random

SWITCHES = {
    "x64": lambda: jax.enable_x64(True),
    "debug_nans": lambda: jax.debug_nans(True),
    "rank_promotion": lambda: jax.numpy_rank_promotion("raise"),
    "disable_jit": jax.disable_jit,
}
GAMES = {
    "one coin": lambda: js.make("coin_game", horizon=2, centred=True),
    "two coins": lambda: js.make("coin_game", horizon=2, coins=2),
    "kuhn": lambda: js.make("kuhn"),
    "leduc": lambda: js.make("leduc"),
}


def rollout(env, key):
    """Three steps of three games."""

    def step(carry, key):
        action_key, step_key = random.split(key)
        actions = random.below(random.bits(action_key, (3, 2)), env.action_space.choices).astype(int)
        state, after, upcoming = jax.vmap(functools.partial(js.auto_reset, env))(
            random.split(step_key, 3), carry[0], actions
        )
        return (state, upcoming), (state, after)

    first_key, key = random.split(key)
    return jax.lax.scan(step, jax.vmap(env.reset)(random.split(first_key, 3)), random.split(key, 3))


def helpers(key):
    keys = random.split(key, 3)
    words = random.bits(key, (4,))
    return {
        "counted": jax.random.key_data(random.counted(keys, 2)),
        "uniform": random.uniform(key, (2, 3)),
        "normal": random.normal(key, (3,)),
        "permutation": random.permutation(key, 5),
        "ranks": arrays.ranks(words),
        "look_up": arrays.look_up(np.eye(4, dtype=np.float32), arrays.ranks(words)[:, None], arrays.ranks(words)),
        "argmax": arrays.argmax(random.uniform(key, (2, 3))),
        "mean_where": arrays.mean_where(random.uniform(key, (2, 4)), words % 2 == 0),
        "select": arrays.select(words % 2 == 0, jnp.ones((4, 2), jnp.float32), 0),
    }


SUBJECTS = {"helpers": helpers} | {name: lambda key, make=make: rollout(make(), key) for name, make in GAMES.items()}


@functools.cache
def usual(subject):
    return jax.jit(SUBJECTS[subject])(jax.random.key(7))


def assert_as_usual(result, subject):
    jax.tree.map(functools.partial(np.testing.assert_allclose, rtol=1e-6, strict=True), result, usual(subject))


@pytest.mark.slow
@pytest.mark.parametrize("subject", SUBJECTS)
def test_values_and_dtypes_are_the_same_with_64_bits_strict_ranks_and_a_legacy_key(subject):
    with SWITCHES["x64"](), SWITCHES["rank_promotion"](), SWITCHES["debug_nans"]():
        result = jax.jit(SUBJECTS[subject])(jax.random.PRNGKey(7))
    assert_as_usual(result, subject)


@pytest.mark.slow
@pytest.mark.parametrize("subject", ["one coin", "kuhn"])
def test_no_operation_makes_a_nan_without_jit(subject, uncached):
    with SWITCHES["disable_jit"](), SWITCHES["debug_nans"]():
        result = SUBJECTS[subject](jax.random.key(7))
    assert_as_usual(result, subject)


@pytest.mark.parametrize("strategy", ["always_cooperate", "always_defect"])
def test_the_coin_games_strategies_trace_with_64_bits_and_strict_ranks(strategy):
    env = js.make("coin_game")
    with SWITCHES["x64"](), SWITCHES["rank_promotion"]():
        weights = jax.eval_shape(env.strategies[strategy][0], env.observation_space, None)
    assert weights.shape == (4,)


@pytest.mark.parametrize(("game", "key"), [("coin_game", "size"), ("coin_game", "horizon"), ("leduc", "horizon")])
def test_an_absurd_size_is_refused_by_its_key(game, key):
    with pytest.raises(js.ConfigError, match=f"{key}.*at most"):
        js.make(game, **{key: 10**8})
