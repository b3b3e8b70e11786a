import warnings

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.core.arrays import take
from jaxmarl_social.storage.run_folder import RunFolder
from tests.commands import run
from tests.learners.experiments import experiment, next_steps, outcome, train_and_play
from tests.learners.toy_games import Bids, Recall

KEY = jax.random.key(0)
JOINT = ("AA", "AB", "BA", "BB")
# The fixed points under uniform exploration, for a discount of 0.99.
IQL = {"q_0": {"1": (6.93, 4.455), "2A": (7, 7), "2B": (0.5, 4.5)}, "q_1": {"1": (5.6925, 5.6925), "2B": (0.5, 4.5)}}
VDN = {"q_total": {"1": (6.93, 6.93, 6.435, 6.435), "2A": (7, 7, 7, 7), "2B": (-1.5, 2.5, 2.5, 6.5)}}
QMIX = {"q_total": {"1": (6.93, 6.93, 7.92, 7.92), "2A": (7, 7, 7, 7), "2B": (0, 1, 1, 8)}}


def assert_tables(metrics, tables, tolerance):
    for kind, states in tables.items():
        for state, values in states.items():
            learned = [np.mean(metrics[f"{kind}/{state}/{a}"]) for a in (JOINT if kind == "q_total" else "AB")]
            np.testing.assert_allclose(learned, values, atol=tolerance, err_msg=f"{kind}/{state}")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "tables"), [("two_step_iql", IQL), ("two_step_vdn", VDN)])
def test_without_a_monotonic_mixer_the_team_settles_for_7(name, tables):
    metrics = outcome(name)
    assert metrics["self_play/team_return"] == 7
    assert_tables(metrics, tables, 0.3)


@pytest.mark.slow
def test_qmix_finds_the_8_and_prints_its_tables(tmp_path, capsys):
    assert run("+exp=two_step_qmix", "seeds=2", f"out={tmp_path}") == 0
    final = RunFolder(tmp_path).summary()["final"]
    assert final["self_play/team_return"] == [8, 8]
    assert_tables(final, QMIX, 0.1)
    assert "q_total/2B/BB" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.exhaustive
def test_ape_x_finds_the_8_with_lagging_actors_and_priorities_that_follow_the_errors():
    config, learner, *_ = experiment("two_step_apex_qmix")
    assert train_and_play(learner, config.updates)[1]["self_play/team_return"] == 8

    def weights(updates):
        state = train_and_play(learner, updates)[0]
        weights, (state,) = state.weights, state.learners
        return state, *(np.concatenate([np.ravel(x) for x in jax.tree.leaves(w)]) for w in (weights, state.actor))

    (_, at_refresh, _), (state, later, actor) = weights(learner.actor_refresh), weights(learner.actor_refresh + 20)
    assert (actor == at_refresh).all() and (actor != later).any()

    newest = state.replay.size - 1 - np.arange(learner.num_envs)
    batch = jax.tree.map(lambda x: x.swapaxes(0, 1), state.replay.queue.read(newest))
    errors = np.abs(jax.jit(learner.errors)(state.actor, state.target, batch)).mean((0, 2))
    stored = state.replay.sums[len(state.replay.sums) // 2 + newest]
    # The target has taken one small step since, and a few of these may have been replayed and reprioritised.
    assert np.median(np.abs(stored ** (1 / 0.6) - errors)) < 0.1 * errors.mean() + 0.01


def test_each_game_explores_at_its_own_rung():
    learner = js.QLearning(env=js.make("ipd"), num_envs=3, rollout_steps=2000, capacity=32, epsilon=0.5, ladder=2)

    @jax.jit
    def strayed():
        steps = next_steps(learner, learner.init(KEY))
        return (steps.move.action != steps.move.probs.argmax(-1)).mean((0, 2))

    np.testing.assert_allclose(strayed(), np.array([0.5, 0.25, 0.125]) / 2, atol=0.02)


@pytest.mark.slow
def test_replayed_sequences_give_the_values_seen_while_acting_across_episode_ends():
    """Episodes of 3 steps, sequences of 4 and rollouts of 8, so that every way of cutting occurs."""
    env, network = js.make("coin_game", horizon=3, wrappers=["summed_rewards"]), js.GRU(hidden=(), memory=8)
    options = {"num_envs": 2, "sequence_length": 4, "capacity": 12, "batch_size": 4, "weights": "separate"}
    learner = js.QLearning(env=env, network=network, mixer="vdn", lr=0, gamma=0.5, double_q=False, **options)

    @jax.jit
    def played():
        state = jax.lax.fori_loop(0, 3, lambda _, state: learner.step(state)[0], learner.init(KEY))
        batch = jax.tree.map(lambda x: x.swapaxes(0, 1), state.learners[0].replay.read(jnp.arange(12)))
        errors = learner.errors(state.weights, state.learners[0].target, batch)
        return state.weights.seats, (batch.before.obs, batch.after.obs, batch.action, batch.windows.reward, errors)

    def in_order(x):
        """From `[time, sequences, ...]` to `[time, games, ...]`."""
        return np.array(x).reshape(4, 6, 2, *x.shape[2:]).swapaxes(0, 1).reshape(24, 2, *x.shape[2:])

    seats, replayed = played()
    obs, next_obs, action, reward, errors = jax.tree.map(in_order, replayed)
    step, expected = jax.jit(network.step), -reward[..., 0]
    for seat, params in enumerate(seats):
        for t in range(24):
            if t % 3 == 0:
                memory = network.initial_memory(2)
            values, memory = step(params["network"], memory, take(obs, (t, slice(None), seat)))
            following, _ = step(params["network"], memory, take(next_obs, (t, slice(None), seat)))
            expected[t] += np.asarray(values)[[0, 1], action[t, :, seat]] - 0.5 * np.max(following, -1)
    assert np.abs(expected + reward[..., 0]).mean() > 1e-3
    np.testing.assert_allclose(errors[..., 0], expected, atol=1e-6)


@pytest.mark.slow
def test_recurrent_learners_recall():
    network = js.GRU(hidden=(), memory=8)
    learner = js.QLearning(env=Recall(), network=network, rollout_steps=4, lr=0.01, target_rate=0.1, capacity=1000)
    assert train_and_play(learner, 400)[1]["self_play/return"] == 1


@pytest.mark.slow
def test_three_seats_with_masked_multi_part_actions_learn_their_sum():
    with pytest.warns(UserWarning, match="the vdn mixer optimises their sum"):
        learner = js.QLearning(env=Bids(), network=js.MLP(hidden=(16,)), mixer="vdn", gamma=0.5, lr=0.01)
    metrics = train_and_play(learner, 400)[1]
    assert [metrics[f"self_play/reward_{seat}"] for seat in range(3)] == [0, 1, 2] and metrics["self_play/illegal"] == 0


def test_a_mixer_on_a_team_or_on_summed_rewards_gives_no_warning():
    with warnings.catch_warnings(action="error"):
        for env in (js.make("two_step"), js.make("coin_game", wrappers=["summed_rewards"])):
            assert js.QLearning(env=env, mixer="qmix").mixer == "qmix"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"capacity": 10}, "capacity: a buffer of 10 is smaller than a batch"),
        ({"sequence_length": 3}, "sequence_length: 3 does not divide"),
        ({"n_step": 9}, "n_step: 9 steps do not fit"),
        ({"ladder": 7, "num_envs": 1}, "ladder: needs at least 2 games"),
        ({"mixer": "qmx"}, "Did you mean 'qmix'"),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(js.ConfigError, match=message):
        js.QLearning(env=js.make("two_step"), **options)
