"""Tournaments for more than two seats, and the evaluators that put scripted players among several agents."""

import csv
import json

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social import tournament
from jaxmarl_social.core.metrics import as_numbers
from jaxmarl_social.evaluation.reciprocity import Reciprocity
from tests.commands import run_other

pytestmark = pytest.mark.slow

SIDES = {"c": "always_cooperate", "d": "always_defect"}


def test_mixes_earn_their_closed_form_and_seats_rotate(tmp_path):
    players = "players={c:always_cooperate,d:always_defect}"
    game = ["env=indirect_reciprocity", "env.num_agents=4", "env.identity_size=0", "env.horizon=50"]
    assert run_other(tournament, players, *game, "episodes=61", "trajectories=true", f"out={tmp_path}") == 0
    tables = json.loads((tmp_path / "summary.json").read_text())["schelling"]
    for own, table in enumerate(tables):  # A seat plays half of the rounds, with each of three partners alike.
        assert table["c"]["d"]["mean"] == pytest.approx((2 * own - 2 * (3 - own)) / 6, abs=0.08)
        assert table["d"]["c"]["mean"] == pytest.approx(4 * (3 - own) / 6, abs=0.08)
    assert [row["count_0"] for row in csv.DictReader((tmp_path / "pairs.csv").open())] == list("44123")
    episodes = json.loads((tmp_path / "trajectories.json").read_text())["c_0 vs d_0"]
    seated = np.array([episode["players"] for episode in episodes]) == "d_0"
    assert seated.shape == (3 * 64, 4) and (seated.sum(0) == 96).all() and (tmp_path / "schelling.png").exists()
    assert (np.array([episode["actions"][0] for episode in episodes]) == seated).all()


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["harvest", "cleanup"])
def test_the_small_commons_are_dilemmas(name):
    env = js.make(name, map="small", num_agents=4, horizon=400, ahead=4, behind=2, side=3)
    result = js.play_tournament(env, SIDES, episodes=16, pairs="between_groups")
    alone, *_, together = result.schelling("return")
    assert alone["d"]["c"].mean > 1.2 * together["c"]["d"].mean > 1.2 * 1.5 * together["d"]["c"].mean
    assert np.isfinite([score.mean for score in result.standings().ranking.values()]).all()


def test_the_reciprocity_figures_of_tit_for_tat():
    env = js.make("indirect_reciprocity", {"random_horizon": {"between": [30, 30]}}, identity_size=0)
    measure = jax.jit(
        lambda: Reciprocity(env=env, episodes=64)([js.scripted_agent(env, "tit_for_tat")], jax.random.key(0))
    )
    figures = as_numbers(measure())
    # Each of two agents meets the defector in a third of the rounds, and is kind only the first time.
    assert figures.pop("vs_always_defect/defection") == pytest.approx(1 - 2 / 20, abs=0.02)
    assert figures.pop("rapport_always_defect/defection") == pytest.approx(1 - 2 / (1 + 16), abs=0.02)
    assert len(figures) == 8 and not any(figures.values())  # It learns nothing by watching, and spares third parties.
