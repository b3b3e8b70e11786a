import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.learners.advantages import TeamGAE

GAMMA = 0.9


def experience(reward, value=0.0, next_value=0.0, terminated=False, truncated=False, t=None, gae_lambda=0.0, **more):
    """One game. With the defaults, each seat's advantage is its reward."""
    reward = np.array(reward, np.float32)[:, None]
    per_seat = [
        np.broadcast_to(np.reshape(x, (-1, 1, 1)) if np.ndim(x) < 2 else x[:, None], reward.shape)
        for x in (value, next_value)
    ]
    t = np.arange(len(reward)) if t is None else t
    per_game = [np.broadcast_to(np.reshape(x, (-1, 1)), reward.shape[:2]) for x in (terminated, truncated, t)]
    return js.Experience(reward, *per_seat, *per_game, GAMMA, gae_lambda, **more)


def advantages(advantage, lived, carry=None):
    carry = advantage.initial_carry(*lived.reward.shape[1:]) if carry is None else carry
    result, carry = jax.jit(type(advantage).__call__)(advantage, lived, carry)
    return np.asarray(result[:, 0]), carry


@pytest.mark.parametrize(("end", "second_delta"), [("terminated", 2 - 20), ("truncated", 2 + 0.9 * 50 - 20)])
def test_gae_by_hand(end, second_delta):
    lived = experience([[1], [2], [3]], [10.0, 20, 30], [20.0, 50, 40], gae_lambda=0.5, **{end: [False, True, False]})
    first_delta, third_delta = 1 + 0.9 * 20 - 10, 3 + 0.9 * 40 - 30
    expected = [first_delta + 0.9 * 0.5 * second_delta, second_delta, third_delta]
    np.testing.assert_allclose(advantages(js.GAE(standardise=False), lived)[0][:, 0], expected, rtol=1e-6)


def test_removed_seats_do_not_shift_standardised_advantages():
    reward = np.array([[1.0, 3.0], [1.0, 0.0], [3.0, 0.0]])
    lived = experience(reward, terminated=True, active=reward[:, None] > 0)
    np.testing.assert_allclose(advantages(js.GAE(), lived)[0][reward > 0], [-1, 1, -1, 1], atol=1e-4)


def test_a_team_shares_the_advantage_of_its_mean_value():
    lived = experience([[1, 1]], value=np.array([[2.0, 4.0]]), next_value=np.array([[10.0, 30.0]]))
    np.testing.assert_allclose(advantages(TeamGAE(standardise=False), lived)[0], [[1 + 0.9 * 20 - 3] * 2], rtol=1e-6)
    with pytest.raises(js.ConfigError, match="has 2 teams"):
        TeamGAE().check(js.make("tag"))


def test_worked_example_of_the_average_form():
    aligned, _ = advantages(
        js.Alignment(beta=3, form="average", standardise=False), experience([[1, 5], [-2, 3], [4, -1]])
    )
    np.testing.assert_allclose(aligned[:, 0], [1, 7, 5.5], rtol=1e-6)


@pytest.mark.parametrize(
    ("advantage", "weight"),
    [
        (js.Alignment(beta=0.7, standardise=False), lambda t, k: 0.7 * GAMMA * GAMMA ** (t - k)),
        (js.Alignment(beta=0.7, standardise=False, form="average"), lambda t, k: 0.7 / t),
        (js.CoinAlignment(beta=0.7, opponent_lambda=0), lambda t, k: 0.7 * GAMMA * (0.9 * GAMMA) ** (t - 1 - k)),
    ],
)
def test_formulas_for_three_players_across_episodes_and_rollouts(advantage, weight):
    own, t = np.random.default_rng(0).normal(size=(8, 3)), np.array([0, 1, 2, 0, 1, 2, 3, 4])
    expected = own.copy()
    for step, seat in np.ndindex(own.shape):
        past = sum(weight(t[step], k) * own[step - t[step] + k, seat] for k in range(t[step]))
        expected[step, seat] += past * np.delete(own[step], seat).sum()
    first, carry = advantages(advantage, experience(own[:4], t=t[:4]))
    second, _ = advantages(advantage, experience(own[4:], t=t[4:]), carry)
    np.testing.assert_allclose(np.concatenate([first, second]), expected, atol=1e-5)


def test_standardising_comes_before_the_product():
    own = np.random.default_rng(1).normal(3, 2, size=(6, 2))
    expected, _ = advantages(js.Alignment(standardise=False), experience((own - own.mean()) / own.std()))
    np.testing.assert_allclose(advantages(js.Alignment(), experience(own))[0], expected, atol=1e-5)


def test_loqa_is_the_gradient_of_its_model_of_the_opponent():
    """LOQA's loss as its paper writes it: the opponent's log-softmax at a return made differentiable by DiCE."""
    rng, steps, temperature, decay = np.random.default_rng(2), 5, 0.7, 0.9
    reward, value = rng.normal(size=(2, steps, 2))
    next_value, actions = np.concatenate([value[1:], np.zeros((1, 2))]), rng.integers(3, size=(steps, 2))
    action_values = rng.normal(size=(steps, 2, 3))
    lived = experience(reward, value, next_value, action=actions[:, None], action_values=action_values[:, None])
    own = (reward + GAMMA * next_value - value)[:, 0]
    returns = [sum(GAMMA ** (t - k) * reward[t, 1] for t in range(k, steps)) for k in range(steps)]

    def objective(log_probs):
        total = (own * log_probs).sum()
        for k in range(steps):
            later = sum(
                GAMMA * (decay * GAMMA) ** (t - 1 - k) * (returns[t] - value[t, 1]) * log_probs[t]
                for t in range(k + 1, steps)
            )
            modelled = jnp.asarray(action_values[k, 1]).at[actions[k, 1]].set(returns[k] + later)
            total += own[k] * jax.nn.log_softmax(modelled / temperature)[actions[k, 1]]
        return total

    expected = jax.jit(jax.grad(objective))(jnp.zeros(steps))
    np.testing.assert_allclose(advantages(js.LOQA(temperature=temperature), lived)[0][:, 0], expected, atol=1e-5)


@pytest.mark.parametrize("seats", [2, 3])
def test_shaping_counts_a_past_step_only_towards_the_seats_that_acted_in_it(seats):
    rng = np.random.default_rng(3)
    own, active = rng.normal(size=(8, seats)), rng.random((8, seats)) < 0.5
    expected = own.copy()
    for t, i, j in np.ndindex(8, seats, seats):
        past = sum(GAMMA ** (t - k) * own[k, i] for k in range(t) if active[k, j])
        expected[t, i] += (i != j) * 0.7 * GAMMA * past * own[t, j]
    advantage = js.Alignment(beta=0.7, standardise=False)
    first, carry = advantages(advantage, experience(own[:4], active=active[:4, None]))
    second, _ = advantages(advantage, experience(own[4:], t=np.arange(4, 8), active=active[4:, None]), carry)
    np.testing.assert_allclose(np.concatenate([first, second]), expected, atol=1e-5)


@pytest.mark.parametrize("per_seat", [False, True])
def test_standardising_ignores_the_steps_in_which_a_seat_does_not_act(per_seat):
    rng = np.random.default_rng(4)
    active = rng.random((40, 3)) < 0.5
    active[:, 2] = False
    own = np.where(active, rng.normal(3, 2, size=active.shape), 100)
    result = advantages(js.GAE(per_seat=per_seat), experience(own, active=active[:, None]))[0]
    for counted in [result[active[:, 0], 0], result[active[:, 1], 1]] if per_seat else [result[active]]:
        np.testing.assert_allclose([counted.mean(), counted.std()], [0, 1], atol=1e-5)
    assert np.abs(result).max() < 100


def test_loqa_gives_an_illegal_action_no_chance():
    rng = np.random.default_rng(5)
    reward, values, action = rng.normal(size=(5, 2)), rng.normal(size=(5, 1, 2, 3)), rng.integers(2, size=(5, 1, 2))
    legal = np.broadcast_to([True, True, False], values.shape)
    masked = experience(reward, action=action, action_values=values + 9 * ~legal, action_mask=legal)
    without = experience(reward, action=action, action_values=values[..., :2])
    np.testing.assert_allclose(advantages(js.LOQA(), masked)[0], advantages(js.LOQA(), without)[0], atol=1e-6)


def test_summed_rewards_make_one_team_of_any_game():
    assert js.OnPolicy(env=js.make("tag", wrappers=["summed_rewards"]), advantage="team_gae").advantage == TeamGAE()
