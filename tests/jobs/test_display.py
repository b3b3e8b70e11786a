"""Short forms, plots and `watch`."""

import csv

import jax
import matplotlib
import numpy as np
import pytest
from PIL import Image

import jaxmarl_social as js
from jaxmarl_social.core.display import Display
from jaxmarl_social.evaluation.tournament import Tournament
from jaxmarl_social.jobs.audit import Audit
from jaxmarl_social.jobs.watch import _seated
from tests.saved_runs import TIT_FOR_TAT, memory_one, random_agent

IPD = js.make("ipd")


@pytest.mark.slow
def test_the_result_of_train_agents_unpacks_and_has_a_table_and_a_plot(tmp_path, unoptimised):
    learners = [js.OnPolicy(env=IPD, lr=lr, network=js.MLP(hidden=()), num_envs=2, epochs=1) for lr in (0.01, 0.1)]
    evaluators = [js.Evaluator.from_config("self_play", env=IPD, episodes=2)]
    result = js.train_agents(learners, evaluators=evaluators, seeds=1, updates=1, final_rounds=1)
    algorithm, seeds, settings, _, _, final, diverged = result
    assert (algorithm, seeds, settings, diverged) == (learners[0], (0, 0), (0, 1), {})
    assert repr(result).splitlines()[-1].split()[1:3] == ["lr=0.1", f"{final['self_play/reward'][1]:.3f}"]
    assert "<td>lr=0.01</td>" in result._repr_html_() and result.env == IPD
    backend, figure = dict.__getitem__(matplotlib.rcParams, "backend"), result.plot()
    figure.savefig(tmp_path / "curves.png")
    assert figure._repr_png_() == (tmp_path / "curves.png").read_bytes()
    assert figure.canvas.manager is None and dict.__getitem__(matplotlib.rcParams, "backend") is backend


def test_a_long_table_is_cut_and_names_stay_text():
    view = Display("<i>", ["<u>", "x"], [["<script>" * 20, str(row)] for row in range(1000)], ["a & b"])
    assert len(view.text()) < 1700 and f"and {1000 - view.text().count('...  ')} more rows" in view.text()
    assert not any(text in view.html() for text in ("<i>", "<u>", "<script>", "a & b")) and "950 more" in view.html()


def test_components_show_their_options_and_no_weights():
    agent = random_agent(IPD, js.MLP(hidden=(64,)))
    assert repr(agent).endswith(f"seats=(0, 1), params=<{5 * 64 + 64 + 64 * 2 + 2} numbers>)")
    assert "tit_for_tat" in repr(js.scripted_agent(IPD, "tit_for_tat"))
    assert repr(js.MLP(hidden=(3,))).startswith("MLP(") and "hidden=(3,)" in repr(js.MLP(hidden=(3,)))
    assert len(repr(js.OnPolicy(env=IPD, opponent=agent))) < 1500
    assert max(len(repr(js.make(name))) for name in js.list_envs()) < 800
    jax.eval_shape(lambda *traced: len(repr(traced)), IPD, agent, js.scripted_agent(IPD, "grim"))


def test_audits_and_tournaments_show_their_iqms():
    rewards = {"self_play/reward": np.linspace(-3, 1, 500), "cross_play/reward": np.full(500, np.nan)}
    audit = Audit(False, {"self_play": np.zeros(500), **rewards})
    assert repr(audit).splitlines()[2].split() == ["self_play/reward", "-1.000", "-3.000", "1.000"]
    assert "lower bounds" in audit._repr_html_() and len(repr(audit)) < 300
    pairs = [(first, second) for first in ("a_0", "<b>_0") for second in ("a_0", "<b>_0")]
    rewards = {"reward_0": np.array([-1, -3, 0, -2.0]), "reward_1": np.array([-1, 0, -3, -2.0])}
    tournament = Tournament({"a": ["a_0"], "<b>": ["<b>_0"]}, pairs, rewards)
    assert [line.split()[:2] for line in repr(tournament).splitlines()[2:]] == [["<b>", "-1.000"], ["a", "-2.000"]]
    assert "&lt;b&gt;" in tournament._repr_html_() and "&lt;b&gt;" in tournament.standings()._repr_html_()


def test_a_matrix_game_is_watched_as_its_moves(tmp_path):
    replay = js.watch(IPD, ["always_defect", memory_one(TIT_FOR_TAT)], steps=3)
    assert replay.actions.tolist() == [[1, 0], [1, 1], [1, 1]]
    assert replay.rewards.tolist() == [[0, -3], [-2, -2], [-2, -2]]
    title, _, first, *_ = repr(replay).splitlines()
    assert title.endswith("the first 3 steps of an episode, with the returns -4, -7")
    assert first.split() == ["1", "D", "C", "0,", "-3"] and "<td>D</td><td>C</td>" in replay._repr_html_()
    replay.save(tmp_path / "moves.csv")
    assert list(csv.reader((tmp_path / "moves.csv").read_text().splitlines()))[2] == ["1", "1", "0", "-3.0"]
    for name, message in (("moves.gif", "has no pictures"), ("moves.txt", "must end in")):
        with pytest.raises(js.ConfigError, match=message):
            replay.save(tmp_path / name)


def test_a_game_with_pictures_is_watched_as_an_animation(tmp_path):
    replay = js.watch(js.make("coin_game", horizon=4), "always_defect")
    replay.save(tmp_path / "episode.gif")
    with Image.open(tmp_path / "episode.gif") as gif:
        assert gif.n_frames == 5
    assert "data:image/gif" in replay._repr_html_() and "an episode of 4 steps" in repr(replay)


def test_players_take_the_seats_that_are_free():
    def seats(env, players):
        return [agent.seats for agent in _seated(env, players)]

    assert seats(IPD, [memory_one(TIT_FOR_TAT, seats=(1,)), "grim"]) == [(1,), (0,)]
    assert seats(tag := js.make("tag"), ["random", "random"]) == list(tag.teams)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agents": []}, "agents: must list agents"),
        ({"agents": ["grim"] * 3}, "agents: each of the seats"),
        ({"agents": [memory_one(TIT_FOR_TAT, seats=(0,))]}, "agents: each of the seats"),
        ({"agents": [memory_one(TIT_FOR_TAT, seats=(0,))] * 2}, "agents: each of the seats"),
        ({"agents": "grin"}, "Did you mean 'grim'"),
        ({"env": "coin_game", "agents": memory_one(TIT_FOR_TAT)}, "agents: agent 0 has the actions"),
        ({"env": None}, "env: must be a game"),
        ({"steps": 0}, "steps: must be at least 1"),
    ],
)
def test_what_cannot_be_watched_is_refused(arguments, message):
    with pytest.raises(js.ConfigError, match=message):
        js.watch(**{"env": IPD, "agents": "grim"} | arguments)
