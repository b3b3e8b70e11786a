"""The negotiation games against closed forms. tests/reference holds the replays of the original programs."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

import jaxmarl_social as js
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.negotiation import NegotiationState, Round
from tests.envs.checks import played

KEY = jax.random.key(0, impl="philox4x32")  # compiles faster than the default
DICE = np.array(list(itertools.product(range(1, 6), repeat=3)))
CONTRASTS = np.array(list(itertools.product((1, 5), repeat=3)))
# A pool, and every pair of utilities. Scripted payoffs are linear in the pool, so one with the right mean is exact.
DRAWS = {
    "high_contrast": ((1, 1, 1), np.stack([CONTRASTS, 6 - CONTRASTS], 1)),
    "uniform": ((2, 3, 4), np.array(list(itertools.product(DICE, DICE)))),
    "no_sampling": ((4, 4, 4), np.array([[(10, 3, 2), (3, 10, 2)]])),
}


def last_turn(pool, utilities, first=0):
    table = Round(jnp.array(pool, jnp.float32), jnp.array(utilities, jnp.float32), np.arange(2) == first)
    return NegotiationState(table, jnp.zeros((2, 3)), turn=0, round_length=1, t=0)


def scripted_payoffs(env):
    """Expected payoffs of a round, [seat 0 defects, seat 1 defects, seat], and the efficiency of two cooperators."""
    pool, every_utility = DRAWS[env.sampling]

    def play(utilities, first, defects):
        state = last_turn(pool, utilities, first)
        names = "always_cooperate", "always_defect"
        kind, greedy = (jax.vmap(env.strategies[name].choose)(env.observe(state), None) for name in names)
        if kind.ndim == 3:
            kind, greedy = kind.argmax(-1), greedy.argmax(-1)
        timestep = env.step(KEY, state, jnp.where(defects[:, None], greedy, kind))[1]
        return timestep.reward, timestep.metrics["efficiency"].total

    for in_axes in [(0, None, None), (None, 0, None), (None, None, 0)]:
        play = jax.vmap(play, in_axes)
    defects = np.array(list(itertools.product((False, True), repeat=2)))
    rewards, efficiency = jax.device_get(jax.jit(play)(every_utility, np.arange(2), defects))
    return rewards.mean((1, 2), dtype=np.float64).reshape(2, 2, 2), efficiency[0]


# Where the original's seats differ by its tie rule, the figure is their mean.
@pytest.mark.parametrize(
    ("name", "sampling", "both_cooperate", "sucker", "temptation", "both_defect"),
    [
        ("negotiation", "high_contrast", 0.5, 0.25, 0.55, 0.3),
        ("negotiation_ratio", "high_contrast", 7.5, 3.75, 8.25, 4.5),
        ("negotiation_ratio", "uniform", (19.8 + 14.4) / 2, 9.9, 20.7, 13.5),
        ("negotiation_ratio", "no_sampling", (48 + 40) / 2, 24, 50, 30),
        ("negotiation_strict", "uniform", (19.8 + 14.4) / 2, 0, (2.304 + 7.128) / 2, 0),
        ("negotiation_strict", "no_sampling", (48 + 40) / 2, 0, 0, 0),
    ],
)
def test_exact_scripted_payoffs(name, sampling, both_cooperate, sucker, temptation, both_defect):
    payoffs, efficiency = scripted_payoffs(js.make(name, sampling=sampling))
    expected = np.array([[both_cooperate, sucker], [temptation, both_defect]])
    np.testing.assert_allclose(payoffs, np.stack([expected, expected.T], -1), rtol=1e-5)
    np.testing.assert_allclose(efficiency, 1, rtol=1e-5)


def first_states(**options):
    env = js.make("negotiation_strict", **options)
    return jax.device_get(jax.jit(lambda keys: jax.vmap(env.reset)(keys)[0])(jax.random.split(KEY, 20_000)))


def assert_uniform(columns, outcomes):
    """The columns, taken together, are uniform over this many outcomes."""
    counts = np.unique(np.column_stack(columns), axis=0, return_counts=True)[1]
    assert len(counts) == outcomes and stats.chisquare(counts).pvalue > 1e-4


def test_uniform_sampling_and_round_lengths():
    state = first_states()
    pool, utilities, first_pick = state.round
    assert set(pool.flat) == set(utilities.flat) == {1, 2, 3, 4, 5}
    assert_uniform([pool[:, 0], utilities[..., 0], first_pick], 250)
    assert_uniform([pool[:, 1], utilities[:, 0]], 625)
    poisson = stats.poisson(3)
    expected = np.array([poisson.cdf(2), poisson.pmf(3), poisson.sf(3)]) * len(pool)
    assert stats.chisquare(np.bincount(state.round_length)[2:], expected).pvalue > 1e-4


@pytest.mark.parametrize(
    ("sampling", "pools", "first_utilities", "second_utilities"),
    [
        ("high_contrast", [(1, 1, 1)], CONTRASTS, lambda first: 6 - first),
        ("high_contrast_no_sampling", [(1, 1, 1)], [(5, 5, 1)], lambda first: 6 - first),
        ("no_sampling", [(4, 4, 4)], [(10, 3, 2)], lambda first: first[:, [1, 0, 2]]),
        ("competitive", DICE, DICE, lambda first: first),
        ("cooperative", [(4, 4, 4)], DICE * (1, -1, 0), lambda first: -first),
    ],
)
def test_other_sampling_modes(sampling, pools, first_utilities, second_utilities):
    pool, utilities, _ = first_states(sampling=sampling).round
    for drawn, possible in [(pool, pools), (utilities[:, 0], first_utilities)]:
        outcomes, counts = np.unique(drawn, axis=0, return_counts=True)
        np.testing.assert_array_equal(outcomes, np.unique(possible, axis=0))
        assert len(counts) == 1 or stats.chisquare(counts).pvalue > 1e-4
    np.testing.assert_array_equal(utilities[:, 1], second_utilities(utilities[:, 0]))


def test_a_paid_turn_shows_a_new_round_beside_the_old_claims():
    env = js.make("negotiation_strict", sampling="no_sampling")
    state = last_turn((1, 2, 3), [(5, 1, 2), (1, 5, 2)])
    _, timestep = jax.jit(env.step)(KEY, state, np.array([(1, 1, 0), (0, 1, 3)]))
    np.testing.assert_allclose(timestep.obs.vector[1, :15] * 10, [4, 4, 4, 3, 10, 2, 0, 1, 3, 10, 3, 2, 1, 1, 0], 1e-6)
    np.testing.assert_array_equal(timestep.reward, [6, 11])
    metrics = {name: total / cases for name, (total, cases) in jax.device_get(timestep.metrics).items()}
    assert metrics["efficiency"] == pytest.approx(17 / 21) and metrics["agreement"] == 1
    np.testing.assert_allclose(metrics["greed"], [0.2, 0])


@pytest.mark.parametrize("name", ["negotiation", "negotiation_ratio", "negotiation_strict"])
def test_claims_are_clipped(name):
    step, state = jax.jit(js.make(name).step), last_turn((5, 5, 5), [(5, 1, 2), (1, 5, 2)])
    wild = step(KEY, state, np.array([(9, -3, np.nan), (-np.inf, np.inf, 2)]))
    tame = step(KEY, state, np.array([(5.0, 0, 0), (0, 5, 2)]))
    jax.tree.map(np.testing.assert_array_equal, wild, tame)
    assert (np.array(tame[1].reward) > 0).all()


def test_only_the_last_turn_of_each_round_is_paid():
    timesteps = played(js.make("negotiation", min_turns=2, mean_turns=3, max_turns=4), games=64, steps=12)
    paid_steps = {tuple(np.flatnonzero(game.all(-1)) + 1) for game in timesteps.reward.swapaxes(0, 1)}
    assert paid_steps == {tuple(range(length, 13, length)) for length in (2, 3, 4)}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"min_turns": 2}, "min_turns.*max_turns"), ({"sampling": "unifrom"}, "uniform"), ({"mean_turns": 0}, "above 0")],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ConfigError, match=message):
        js.make("negotiation", **options)
