import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.core.arrays import repeat
from jaxmarl_social.learners.q_learning.base import Trained
from jaxmarl_social.learners.q_learning.exploration import Epsilon, ladder
from jaxmarl_social.learners.q_learning.mixers import QMIX
from jaxmarl_social.learners.q_learning.values import ActionValues
from jaxmarl_social.learners.q_learning.windows import Turns, join_turns, n_step_windows

KEY = jax.random.key(0)


def test_a_window_cut_short_is_discounted_by_its_real_length():
    """A time limit after the second step, a true end after the fourth, and then the data runs out."""
    reward, discount = np.array([1.0, 2, 4, 8, 16]), np.array([0.5, 0.5, 0.5, 0, 0.5])
    windows = n_step_windows(reward, discount, np.ones(5, bool), np.array([0, 1, 0, 1, 0], bool), 3)
    assert windows.reward.tolist() == [2, 2, 8, 8, 16]
    assert windows.discount.tolist() == [0.25, 0.5, 0, 0, 0.5]
    assert windows.last.tolist() == [1, 1, 3, 3, 4]
    assert windows.whole.tolist() == [True, True, True, True, False]


def transitions_by_hand(active, reward, discount, done, n):
    """For one seat of one game: decision -> (reward, discount, the step whose outcome it bootstraps from)."""
    found = {}
    for start in np.flatnonzero(active[:-1]):
        total, weight, decisions = 0.0, 1.0, 0
        for t in range(start, len(reward)):
            total, weight = total + weight * reward[t], weight * discount[t]
            decisions += active[t + 1]
            if done[t] or decisions == n:
                found[start] = (total, weight, t)
                break
    return found


@pytest.mark.slow
@pytest.mark.parametrize("n", [1, 3])
def test_every_decision_gives_one_transition_wherever_rollouts_are_cut(n):
    random, (steps, games, length) = np.random.default_rng(n), (60, 6, 4)
    active, reward = random.random((steps + 1, games)) < 0.5, random.normal(size=(steps, games)).astype(np.float32)
    done = random.random((steps, games)) < 0.15
    discount = np.where(done & (random.random(done.shape) < 0.5), 0, 0.9).astype(np.float32)
    time = np.broadcast_to(np.arange(steps, dtype=np.int32)[:, None], done.shape)

    waiting = repeat(Turns(jnp.int32(0), jnp.bool_(False), jnp.float32(0), jnp.float32(0)), n, games)
    found = [[] for _ in range(games)]
    for first in range(0, steps, length):
        now = slice(first, first + length)
        turns = Turns(time[now], active[now], reward[now], discount[now])
        joined, valid, waiting = jax.jit(join_turns)(waiting, turns, time[now], active[1:][now], done[now])
        for row, game in np.argwhere(valid):
            found[game].append([np.asarray(part)[row, game] for part in joined])

    for game in range(games):
        expected = transitions_by_hand(active[:, game], reward[:, game], discount[:, game], done[:, game], n)
        np.testing.assert_allclose(sorted(found[game]), [(t, *rest) for t, rest in expected.items()], atol=1e-5)


@pytest.mark.parametrize(
    ("options", "t", "expected"),
    [
        ({"start": 1, "end": 0, "steps": 1e4}, 2500, 0.75),
        ({"start": 1, "end": 0.1, "steps": 1e4}, 1e6, 0.1),
        ({"start": 1, "end": 0.1, "steps": 1.6e6, "decay": "exponential"}, 4e6, 0.174),
        ({"start": 0.06, "end": 0, "steps": 1e4, "decay": "sqrt"}, 1e6, 0.06 / (1 + 0.01 * 1000)),
        (0.3, 1e9, 0.3),
    ],
)
def test_epsilon_schedules(options, t, expected):
    assert Epsilon.from_config(options)(t) == pytest.approx(expected, rel=1e-3)


def test_the_ladder_has_ape_xs_rungs():
    np.testing.assert_allclose(ladder(0.4, 7, 8), 0.4 ** np.arange(1, 9), rtol=1e-5)


def test_duelling_values_are_the_state_value_plus_centred_advantages():
    random, values = np.random.default_rng(0), ActionValues(js.MLP(hidden=()), js.Discrete(choices=3), duelling=True)
    shapes = jax.eval_shape(lambda: values.init(KEY, js.Observation(vector=np.zeros(4, np.float32))))
    params, x = jax.tree.map(lambda leaf: random.normal(size=leaf.shape), shapes), random.normal(size=(5, 4))
    advantages, value = (x @ w["kernel"] + w["bias"] for w in (params["network"]["output"], params["state_value"]))
    expected = value + advantages - advantages.mean(-1, keepdims=True)
    np.testing.assert_allclose(values.step(params, None, js.Observation(vector=x)), expected, atol=1e-5)


@pytest.mark.parametrize(("double_q", "expected"), [(False, 5), (True, 2)])
def test_the_next_value_is_of_a_legal_action_that_the_right_network_chooses(double_q, expected):
    learner = js.QLearning(env=js.make("leduc"), double_q=double_q)
    online, target, legal = np.array([9.0, 3, 1]), np.array([9.0, 2, 5]), np.array([False, True, True])
    assert learner._next_value(online, target, legal) == expected


def test_huber_grows_linearly_beyond_its_threshold():
    errors, learner = np.array([0.5, -3]), js.QLearning()
    assert learner._penalty(errors).tolist() == [0.125, 4.5]
    assert learner.replace(huber=1)._penalty(errors).tolist() == [0.125, 2.5]


def test_the_target_moves_only_when_due():
    learner = js.QLearning(target_every=3, target_rate=0.25)
    moved = [learner._follow(0.0, Trained(4.0, None, count)) for count in range(1, 7)]
    assert np.array(moved).tolist() == [0, 0, 1, 0, 0, 1]


def test_the_mixer_rises_with_every_utility():
    random, mixer = np.random.default_rng(0), QMIX(width=8)
    utilities, state = 5 * random.normal(size=(2000, 3)), random.normal(size=(2000, 4))
    shapes = jax.eval_shape(mixer.init, KEY, utilities, state)
    params = jax.tree.map(lambda leaf: random.normal(size=leaf.shape), shapes)
    slopes = jax.jit(jax.grad(lambda utilities: mixer.apply(params, utilities, state).sum()))(utilities)
    assert slopes.min() >= 0 and np.median(slopes) > 1
