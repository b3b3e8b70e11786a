import jax
import numpy as np
import pyspiel
import pytest
from scipy import stats

import jaxmarl_social as js
from jaxmarl_social.core.arrays import take
from tests.envs.poker_hands import play_hands

both_games = pytest.mark.parametrize("name", ["kuhn", "leduc"])


def every_hand(state, cards=(), moves=(), seen=()):
    """Each complete OpenSpiel hand: its cards, its moves, and its states before each move and at the end."""
    if state.is_terminal():
        yield cards, moves, (*seen, state)
    for action in state.legal_actions():
        if state.is_chance_node():
            yield from every_hand(state.child(action), (*cards, action), moves, seen)
        else:
            yield from every_hand(
                state.child(action), cards, (*moves, (state.current_player(), action)), (*seen, state)
            )


@pytest.mark.parametrize(("name", "count"), [("kuhn", 30), ("leduc", 5520)])
def test_every_hand_agrees_with_open_spiel(name, count):
    cards, moves, states = zip(*every_hand(pyspiel.load_game(f"{name}_poker").new_initial_state()), strict=True)
    assert len(cards) == count
    where = tuple(np.array([(hand, t) for hand, line in enumerate(states) for t in range(len(line))]).T)
    ours = take(play_hands(js.make(name), cards, moves), where)
    theirs = [state for line in states for state in line]

    tensors = [[state.information_state_tensor(seat) for seat in (0, 1)] for state in theirs]
    np.testing.assert_array_equal(ours.obs.vector, tensors)
    np.testing.assert_array_equal(ours.reward, [state.returns() for state in theirs])
    np.testing.assert_array_equal(ours.terminated, [state.is_terminal() for state in theirs])
    np.testing.assert_array_equal(ours.active, np.array([[state.current_player()] for state in theirs]) == [0, 1])
    masks = [state.legal_actions_mask() for state in theirs if not state.is_terminal()]
    np.testing.assert_array_equal(ours.action_mask[ours.active], masks)
    assert ours.action_mask[ours.terminated].all() and not ours.truncated.any()


@both_games
def test_reset_deals_uniformly(name):
    env = js.make(name)
    state, timestep = jax.jit(jax.vmap(env.reset))(jax.random.split(jax.random.key(0), 24_000))
    assert stats.chisquare(np.bincount(state.deal, minlength=len(env.deals()))).pvalue > 1e-3
    own_cards = np.asarray(timestep.obs.vector)[..., 2:].argmax(-1)
    np.testing.assert_array_equal(own_cards, env.deals()[state.deal, :2])


@pytest.mark.parametrize(
    ("name", "line", "hidden"),
    [
        ("kuhn", [(0, 0), (1, 1), (0, 0)], [[0, 1], [0, 2]]),
        ("leduc", [(0, 2), (1, 2), (0, 0)], [[0, 1, 2], [0, 5, 2], [0, 1, 4]]),
        ("leduc", [(0, 1), (1, 1), (0, 2), (1, 0)], [[0, 1, 2], [0, 3, 2]]),
    ],
)
def test_hidden_cards_change_nothing_that_a_seat_is_shown(name, line, hidden):
    hands = play_hands(js.make(name), hidden, [line] * len(hidden))
    assert hands.critic_obs is None
    for shown in (hands.obs.vector[:, :, 0], hands.action_mask, hands.active, hands.reward, hands.done):
        assert (shown == shown[0]).all()


@pytest.mark.parametrize(
    ("name", "before", "illegal", "played"),
    [
        ("kuhn", [], [-1, 2, 2**30], 0),
        ("kuhn", [(0, 1)], [-7, 2], 0),
        ("leduc", [], [0, -1, 3, 2**30], 1),  # A fold with nothing to call.
        ("leduc", [(0, 2), (1, 2)], [2, -3, 3], 1),  # A third raise.
    ],
)
def test_an_illegal_action_passes_in_kuhn_and_calls_in_leduc(name, before, illegal, played):
    env = js.make(name)
    for action in illegal:
        hands = [play_hands(env, env.deals()[:1], [[*before, (len(before) % 2, a)]]) for a in (action, played)]
        jax.tree.map(np.testing.assert_array_equal, *hands)


@both_games
def test_a_finished_hand_stays_finished_and_pays_once(name):
    hand = take(play_hands(js.make(name), [[0, 1]], [[(0, js.make(name).choices - 1), (1, 0)]]), 0)
    assert hand.terminated[2:].all() and not hand.active[2:].any()
    assert hand.reward.sum(0).tolist() == hand.reward[2].tolist() == [1, -1]


@both_games
def test_the_seats_differ(name):
    assert not js.make(name).symmetric
