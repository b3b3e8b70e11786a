from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.stats import chi2_contingency, chisquare

import jaxmarl_social as js
from jaxmarl_social.agents.match import Match
from jaxmarl_social.envs.coin_game import ABSENT, CoinState
from tests.envs.checks import assert_each_option_has_an_effect, played

KEY = jax.random.key(0)
LEFT, RIGHT, UP, DOWN = range(4)


@partial(jax.jit, static_argnums=2)
def mean_rewards(env, agents, episodes):
    total, cases = Match(env, agents).play(KEY, episodes)["reward"]
    return total / cases


def scripted(env, first, second, episodes=8192):
    agents = [js.scripted_agent(env, f"always_{name}", [seat]) for seat, name in enumerate((first, second))]
    return mean_rewards(env, agents, episodes)


@pytest.mark.slow
@pytest.mark.parametrize("centred", [False, True])
def test_scripted_players_match_the_league_stored_with_loqa(centred):
    env = js.make("coin_game", horizon=16, centred=centred)
    np.testing.assert_allclose(scripted(env, "cooperate", "cooperate"), [0.347, 0.347], atol=0.01)
    np.testing.assert_allclose(scripted(env, "defect", "cooperate"), [0.631, -0.269], atol=0.01)
    np.testing.assert_allclose(scripted(env, "cooperate", "defect"), [-0.269, 0.631], atol=0.01)
    np.testing.assert_allclose(scripted(env, "defect", "defect"), [0.001, -0.004], atol=0.01)


def test_two_coins_on_a_larger_board_are_a_dilemma():
    env = js.make("coin_game", size=5, coins=2)
    together, apart = scripted(env, "cooperate", "cooperate", 256), scripted(env, "defect", "defect", 256)
    tempted = scripted(env, "defect", "cooperate", 256)
    assert tempted[0] > together[0] > apart[0] > tempted[1]


@pytest.mark.parametrize(
    ("actions", "rewards", "taken"),
    [
        ((RIGHT, UP), (1, 0), True),
        ((UP, LEFT), (-2, 1), True),
        ((RIGHT, LEFT), (-1, 1), True),
        ((LEFT, DOWN), (0, 0), False),
    ],
)
def test_rewards_and_alternating_owner(actions, rewards, taken):
    state = CoinState(jnp.array([3, 5]), jnp.array([4, ABSENT]), jnp.int32(0))
    env = js.make("coin_game")
    state, timestep = jax.jit(type(env).step)(env, KEY, state, np.array(actions))
    assert timestep.reward.tolist() == list(rewards)
    assert (state.coins != ABSENT).tolist() == [not taken, taken]


def test_a_coin_appears_uniformly_on_the_free_cells():
    env = js.make("coin_game")
    states, _ = jax.jit(jax.vmap(env.reset))(jax.random.split(KEY, 200_000))
    players, coin = np.asarray(states.players), np.asarray(states.coins).max(1)
    assert not (players == coin[:, None]).any()
    for cells in ([2, 6], [7, 0], [4, 4]):
        counts = np.bincount(coin[(players == cells).all(1)], minlength=9)
        assert chisquare(np.delete(counts, cells)).pvalue > 1e-3
    assert abs(np.mean(np.asarray(states.coins)[:, 0] == ABSENT) - 0.5) < 0.005


def test_the_centred_view_is_the_absolute_one_rolled():
    absolute, centred = (played(js.make("coin_game", size=5, centred=c), 4, 20).obs.vector for c in (False, True))
    for before, after in zip(absolute.reshape(-1, 4, 5, 5), centred.reshape(-1, 4, 5, 5), strict=True):
        (row,), (column,) = np.nonzero(before[0])
        np.testing.assert_array_equal(np.roll(before, (2 - row, 2 - column), (1, 2)), after)


@pytest.mark.slow
def test_options():
    assert_each_option_has_an_effect("coin_game", {"size": 4, "coins": 2, "centred": True}, steps=4)


@pytest.mark.slow
def test_two_coins_agree_with_jaxmarl_in_distribution():
    from jaxmarl.environments.coin_game.coin_game import CoinGame

    ours, theirs, games = js.make("coin_game", coins=2), CoinGame(num_inner_steps=50), 60_000
    # The same actions in every game, so that their meaning is compared too.
    actions = np.array([(0, 1), (2, 4), (3, 0), (1, 2), (4, 3)])

    def play_ours(key):
        def step(state, inputs):
            state, timestep = ours.step(inputs[0], state, inputs[1])
            return state, (timestep.reward, timestep.obs.vector.reshape(2, 4, 9).argmax(-1))

        return jax.lax.scan(step, ours.reset(key)[0], (jax.random.split(key, len(actions)), actions))[1]

    def play_theirs(key):
        def step(state, inputs):
            obs, state, reward, _, _ = theirs.step(inputs[0], state, {"0": inputs[1][0], "1": inputs[1][1]})
            cells = jnp.stack([obs["0"], obs["1"]]).reshape(2, 9, 4).argmax(1)
            return state, (jnp.stack([reward["0"], reward["1"]]), cells)

        return jax.lax.scan(step, theirs.reset(key)[1], (jax.random.split(key, len(actions)), actions))[1]

    def statistics(play, seed):
        reward, cells = jax.device_get(jax.jit(jax.vmap(play))(jax.random.split(jax.random.key(seed), games)))
        rows, columns = np.divmod(cells, 3)
        moves = (np.diff(rows, axis=1) % 3 * 3 + np.diff(columns, axis=1) % 3)[..., 0]
        joint_reward = (reward[..., 0] * 10 + reward[..., 1]).astype(int)
        views = [cells[:, -1, seat, 0] * 81 + cells[:, -1, seat, 2] * 9 + cells[:, -1, seat, 3] for seat in (0, 1)]
        return moves, [joint_reward[:, 0], joint_reward[:, -1], joint_reward.sum(1).clip(-45, 25), *views]

    (our_moves, our_samples), (their_moves, their_samples) = statistics(play_ours, 1), statistics(play_theirs, 2)
    np.testing.assert_array_equal(our_moves, their_moves)
    for a, b in zip(our_samples, their_samples, strict=True):
        counts = np.array([[(x == value).sum() for value in np.union1d(a, b)] for x in (a, b)])
        assert chi2_contingency(counts[:, counts.sum(0) >= 20]).pvalue > 1e-3
