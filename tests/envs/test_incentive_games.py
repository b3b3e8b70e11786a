"""The rules of Escape Room, the sender and receiver, partner choice and cheap talk."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.envs.escape_room import DOOR, LEVER, START

pytestmark = pytest.mark.usefixtures("unoptimised")
KEY = jax.random.key(0)


def after(env, *actions, key=KEY):
    """The last state and timestep of a new episode in which these joint actions are played."""

    def play(key, actions):
        state, timestep = env.reset(key)
        for joint in actions:
            state, timestep = env.step(key, state, joint)
        return state, timestep

    return jax.jit(play)(key, jnp.array(actions))


@pytest.mark.parametrize(("seats", "best"), [(2, 9), (3, 8), (5, 17)])
def test_the_best_team_return_is_the_closed_form_and_the_lever_never_pays(seats, best):
    env, actions = js.make("escape_room", num_agents=seats), np.array(list(itertools.product(range(3), repeat=seats)))
    timesteps = jax.jit(jax.vmap(lambda joint: env.step(KEY, env.reset(KEY)[0], joint)[1]))(actions)
    rewards = np.asarray(timesteps.reward)
    assert rewards.sum(1).max() == best and set(rewards[actions == LEVER]) == {-1}
    np.testing.assert_array_equal(timesteps.terminated, (rewards == 10).any(1))


def test_staying_is_free_and_each_seat_sees_its_own_place_first():
    _, timestep = after(js.make("escape_room", num_agents=3), [LEVER, DOOR, DOOR], [LEVER, DOOR, START])
    assert timestep.reward.tolist() == [0, 0, -1] and not timestep.done
    assert np.asarray(timestep.obs.vector)[1].reshape(3, 3).argmax(1).tolist() == [DOOR, LEVER, START]


def test_losses_are_arcs_of_the_circle_which_average_90_and_never_sum_to_less_than_the_bias():
    env, keys = js.make("sender_receiver", bias=120), jax.random.split(KEY, 4096)
    states, timesteps = jax.vmap(lambda key: after(env, [0, 35], key=key))(keys)
    angles = np.deg2rad(350 - np.asarray(states.target, float)[:, None] - [0, 120])
    losses = -np.asarray(timesteps.reward)
    np.testing.assert_allclose(losses, np.rad2deg(np.arccos(np.cos(angles))), atol=1e-3)
    np.testing.assert_allclose([*losses.mean(0), losses.sum(1).min()], [90, 90, 120], atol=2.5)
    assert not np.asarray(timesteps.obs.vector)[:, 1].any()


def test_the_receiver_hears_the_sender_before_it_acts_and_talk_changes_no_reward():
    env = js.make("sender_receiver", wrappers={"cheap_talk": {"symbols": 4}})
    state, talked = after(env, [[0, 3], [0, 0]])
    assert talked.obs.vector[1].tolist() == [0, 0, 0, 0, 0, 0, 0, 0, 1]  # target, pause, own symbol, the other's
    assert not talked.reward.any() and not talked.done and talked.active.tolist() == [False, True]
    _, acted = after(env, [[0, 3], [0, 0]], [[0, 0], [9, 0]])
    _, silent = jax.jit(env.game.step)(KEY, state.inner, jnp.array([0, 9]))
    assert acted.done and acted.reward.tolist() == silent.reward.tolist()


def test_without_rounds_of_talk_a_symbol_goes_with_the_move_and_is_seen_in_its_senders_row():
    env = js.make("partner_choice", num_agents=3, wrappers={"cheap_talk": {"symbols": 3, "before_acting": False}})
    _, timestep = after(env, [[0, 0, 2], [0, 0, 0], [0, 0, 1]])
    assert env.horizon == env.game.horizon and np.asarray(timestep.obs.others)[1, :, -2:].tolist() == [[0, 1], [1, 0]]


def test_a_seat_plays_everyone_who_picked_it_and_each_game_counts_in_its_reputation():
    """Seats 1 and 2 pick seat 0, which picks seat 1. Seat 2 alone defects."""
    env = js.make("partner_choice", num_agents=3, reputation_decay=0.5)
    one_round = [[0, 1], [0, 0], [0, 1]], [[0, 0], [0, 0], [1, 0]]
    state, timestep = after(env, *one_round, *one_round)
    assert timestep.reward.tolist() == [3 + 3 + 0, 3 + 3, 4]
    assert state.reputations.tolist() == [1.5 * 3, 1.5 * 2, 1.5 * -1]
    assert tuple(timestep.metrics["cooperation"]) == (5, 6)


def test_random_pairing_ignores_the_picks():
    env = js.make("partner_choice", num_agents=3, random_pairing=1)
    states, _ = jax.vmap(lambda key: after(env, [[0, 0]] * 3, key=key))(jax.random.split(KEY, 4096))
    shares = (np.asarray(states.partners)[..., None] == np.arange(3)).mean(0)
    np.testing.assert_allclose(shares, (1 - np.eye(3)) / 2, atol=0.03)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("escape_room", {"pullers": 2}, "pullers: must be less than the 2 seats"),
        ("partner_choice", {"payoffs": [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]}, "payoffs: must be one 2 x 2 table"),
    ],
)
def test_refusals(name, options, message):
    with pytest.raises(js.ConfigError, match=message):
        js.make(name, **options)
