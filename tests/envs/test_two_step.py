import itertools

import jax
import numpy as np

import jaxmarl_social as js
from jaxmarl_social.envs.openings import lettered, named_timesteps
from tests.envs.checks import played

KEY = jax.random.key(0)


def test_every_episode_follows_the_papers_table():
    env = js.make("two_step")
    moves = np.array(list(itertools.product((0, 1), repeat=4))).reshape(16, 2, 2)

    def play(moves):
        state, start = env.reset(KEY)
        state, middle = env.step(KEY, state, moves[0])
        return start, middle, env.step(KEY, state, moves[1])[1]

    start, middle, end = jax.device_get(jax.jit(jax.vmap(play))(moves))
    branch = moves[:, 0, 0]
    team = np.where(branch == 0, 7, np.array([[0, 1], [1, 8]])[moves[:, 1, 0], moves[:, 1, 1]])
    np.testing.assert_array_equal(end.reward, np.stack([team, team], 1) / 2)
    assert not middle.reward.any() and not middle.done.any() and end.terminated.all()
    np.testing.assert_array_equal(start.obs.vector, np.eye(6)[[[0, 3]] * 16])
    np.testing.assert_array_equal(middle.obs.vector, np.eye(6)[branch[:, None] + [1, 4]])
    np.testing.assert_array_equal(end.obs.vector, middle.obs.vector)
    np.testing.assert_array_equal(end.metrics["risky_share"].total, branch)


def test_uniform_play_earns_4_75():
    assert abs(played(js.make("two_step"), games=4096, steps=2).reward.sum((0, 2)).mean() - 4.75) < 0.2


def test_named_states_come_with_their_history_also_through_a_wrapper():
    named = jax.jit(named_timesteps)(js.make("two_step", wrappers=["summed_rewards"]))
    seen = {name: np.argmax(timesteps.obs.vector, -1).tolist() for name, timesteps in named.items()}
    assert seen == {"1": [[0, 3]], "2A": [[0, 3], [1, 4]], "2B": [[0, 3], [2, 5]]}
    assert named_timesteps(js.make("ipd")) == {}


def test_table_entries_are_lettered_by_seat():
    assert lettered("q", np.array([[0, 1], [2, 3]])) == {"q/AA": 0, "q/AB": 1, "q/BA": 2, "q/BB": 3}
