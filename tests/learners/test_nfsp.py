import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.metrics import as_numbers, pooled
from jaxmarl_social.evaluation.exploitability import exact_values
from jaxmarl_social.evaluation.win_rate import WinRate
from jaxmarl_social.storage.run_folder import RunFolder
from tests.commands import run
from tests.learners.experiments import next_steps, train_and_play

KEY = jax.random.key(0)
SMALL = {"network": js.MLP(hidden=(8,)), "num_envs": 64, "capacity": 4096, "reservoir_capacity": 4096}
KUHN = ["+exp=kuhn_nfsp", "algo.anneal.updates=6000", "algo.reservoir_capacity=50000", "seeds=2", "final_rounds=1"]


@jax.jit
def after_ten_updates(learner):
    state, metrics = jax.lax.scan(lambda state, _: learner.step(state), learner.init(KEY), length=10)
    return state, pooled(metrics)


def held(buffer, seat):
    own = take(buffer, seat)
    return jax.device_get(own.read(np.arange(own.size)))


@pytest.fixture(scope="module")
def frozen():
    """Nothing is learned, so every label can be checked against one Q-network."""
    learner = js.NFSP(env=js.make("kuhn"), lr=0, average_lr=0, gamma=1, eta=0.5, epsilon=0.5, **SMALL)
    return learner, *after_ten_updates(learner)


@pytest.mark.slow
def test_both_seats_store_their_last_transition_of_every_hand(frozen):
    _, state, metrics = frozen
    for seat in (0, 1):
        transitions = held(state.learners[0].players.replay, seat)
        last = transitions.discount == 0
        assert last.sum() == metrics["episode_length"].cases
        assert transitions.reward[last].sum() == metrics["reward"].total[seat]
        assert not transitions.reward[~last].any()
        assert transitions.decision[0].vector[:, seat].all() and transitions.outcome[0].vector[:, seat].all()
        # Only seat 0 ever decides twice: after it passes and seat 1 bets.
        assert transitions.outcome[0].vector[~last][:, [5, 8]].all() and (~last).any() == (seat == 0)


def test_the_mode_is_drawn_for_each_seat_and_kept_for_the_episode():
    learner = js.NFSP(env=js.make("ipd", horizon=3), eta=0.3, rollout_steps=6, **SMALL | {"num_envs": 2000})

    @jax.jit
    def modes():
        return next_steps(learner, learner.init(KEY)).memories[0].responds

    episodes = np.array(modes()).reshape(2, 3, -1, 2)
    assert (episodes == episodes[:, :1]).all()
    draws = episodes[:, 0].swapaxes(1, 2).reshape(4, -1)
    np.testing.assert_allclose(draws.mean(1), 0.3, atol=0.035)
    np.testing.assert_allclose(np.corrcoef(draws), np.eye(4), atol=0.08)


@pytest.mark.slow
def test_exploratory_moves_reach_the_average_policy_only_on_request(frozen):
    def reservoir(learner, state):
        obs, _, label = held(state.learners[0].players.reservoir, 0)
        values = learner.values.step(take(state.weights.q, 0), None, obs)
        return obs.vector, label, np.argmax(values, -1)

    learner, state, _ = frozen
    seen, label, greedy = reservoir(learner, state)
    assert len(label) > 200 and (label == greedy).all()
    # A second decision follows a pass, so none is kept for a card on which the greedy move is to bet.
    second, card = seen[:, 5], seen[:, 2:5].argmax(-1)
    assert set(card[second]) == set(card[~second & (greedy == 0)])

    learner = learner.replace(imitates="played")
    state = after_ten_updates(learner)[0]
    _, label, greedy = reservoir(learner, state)
    assert (label != greedy).mean() == pytest.approx(0.5 / 2, abs=0.06)
    assert len(label) / state.learners[0].players.replay.size[0] == pytest.approx(learner.eta, abs=0.06)


@pytest.mark.slow
def test_replay_can_leave_out_the_others_exploration_while_the_average_imitates_every_state():
    options = {
        "lr": 0,
        "average_lr": 0,
        "eta": 0.5,
        "epsilon": 1.0,
        "skips_exploration": True,
        "imitates": "every_state",
    }
    learner = js.NFSP(env=js.make("ipd", horizon=1), **options, **SMALL)
    state, _ = after_ten_updates(learner)
    players = state.learners[0].players
    decisions = 10 * 4 * 64
    for seat in (0, 1):
        obs, _, label = held(players.reservoir, seat)
        assert len(label) == decisions
        assert (label == np.argmax(learner.values.step(take(state.weights.q, seat), None, obs), -1)).all()
        # The other responds in half of the episodes, and then strays with every second move.
        (_, action), reward, *_ = held(players.replay, seat)
        assert len(action) == pytest.approx(0.75 * decisions, rel=0.04)
        # What is left of its responses is greedy: 1/4, beside half of its average policy's 1/2.
        others_greedy = held(players.reservoir, 1 - seat)[2][0]
        was_greedy = reward == np.array([[-1, -3], [0, -2]])[action, others_greedy]
        assert was_greedy.mean() == pytest.approx(2 / 3, abs=0.04)


@pytest.mark.slow
def test_it_learns_to_defect_in_a_simultaneous_game_with_every_option_on():
    options = {"n_step": 2, "duelling": True, "double_q": True, "huber": 1, "gamma": 0.5, "lr": 0.01, "eta": 0.5}
    learner = js.NFSP(env=js.make("ipd"), average_lr=0.01, target_rate=0.1, **options, **SMALL)
    state, metrics = train_and_play(learner, 600)
    assert metrics["self_play/reward"] < -1.9
    both_defected = js.Observation(vector=jnp.eye(5)[4:])
    values = learner.values.step(take(state.weights.q, 1), None, both_defected)
    np.testing.assert_allclose(values[0], [-3 - 2, -2 - 2], atol=0.25)


@pytest.fixture(scope="module")
def kuhn_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kuhn")
    assert run(*KUHN, "updates=6000", f"out={folder}") == 0
    return RunFolder(folder)


@pytest.mark.slow
def test_it_approaches_an_equilibrium_of_kuhn_poker_and_logs_each_seat(kuhn_run):
    final, rows = kuhn_run.summary()["final"], kuhn_run.rows()
    assert rows[0]["exploitability"] == pytest.approx(0.458, abs=0.02) and max(final["exploitability"]) < 0.06
    each = ["train/q_loss", "train/average_loss", "train/reward", "vs_random/win_rate"]
    assert {f"{name}_{seat}" for name in each for seat in (0, 1)} | {"train/episode_length"} <= set(rows[-1])


@pytest.mark.slow
def test_the_saved_agent_is_the_average_policy_and_the_best_response_loads_too(kuhn_run):
    def exploitability(role):
        return jax.jit(exact_values)(js.make("kuhn"), [js.load_agent(kuhn_run.path, 1, role=role)]).exploitability

    assert exploitability("agent") == pytest.approx(kuhn_run.summary()["final"]["exploitability"][1], abs=1e-5)
    assert 0.11 < exploitability("best_response") < 0.45  # no pure strategy is closer to an equilibrium than 1/9


@pytest.mark.slow
@pytest.mark.exhaustive
def test_resuming_is_exact_with_the_buffers(kuhn_run, tmp_path):
    assert run(*KUHN, "updates=5000", f"out={tmp_path}") == 0
    assert run(f"resume={tmp_path}", "updates=6000") == 0
    ours, theirs = (folder.checkpoints.at(6000).read("state") for folder in (RunFolder(tmp_path), kuhn_run))
    assert {"learners.0.players.replay.rows", "learners.0.players.reservoir.rows"} <= set(ours)
    assert {name: x.tobytes() for name, x in ours.items()} == {name: x.tobytes() for name, x in theirs.items()}
    assert [json.loads(line) for line in (tmp_path / "metrics.jsonl").open()] == kuhn_run.rows()


def test_the_win_rate_against_random_play_matches_dynamic_programming():
    env = js.make("battle")
    measure = jax.jit(lambda agent: WinRate(env=env, episodes=8000)([agent], KEY))
    attacker, uniform = (as_numbers(measure(js.scripted_agent(env, name))) for name in ("always_attack", "random"))
    np.testing.assert_allclose([attacker["vs_random/score_0"], attacker["vs_random/score_1"]], 0.353, atol=0.02)
    np.testing.assert_allclose([uniform["vs_random/score"], uniform["vs_random/draw_rate"]], [0.5, 0.113], atol=0.015)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("algo.reservoir_capacity=1e9 seeds=64", "Lower algo.capacity or algo.reservoir_capacity"),
        ("algo.reservoir_capacity=10", "algo.reservoir_capacity: a buffer of 10 is smaller than a batch"),
        ("algo.skips_exploration=true algo.n_step=2", "needs an n_step of 1"),
        ("algo.network=gru", "algo.network: NFSP replays single decisions"),
        ("env=negotiation", "NFSP needs discrete actions"),
        ("env=ipd evaluation.evaluators=[exploitability]", "has no exact solver"),
    ],
)
def test_what_cannot_work_is_refused(arguments, message, tmp_path, capsys):
    assert run("+exp=kuhn_nfsp", *arguments.split(), f"out={tmp_path / 'run'}") == 2
    assert message in capsys.readouterr().err and not (tmp_path / "run").exists()
