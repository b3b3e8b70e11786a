import jax
import pytest

import jaxmarl_social as js
from benchmarks import learning, pairs
from jaxmarl_social.core.metrics import as_numbers

STRIDE = 16  # Each learner traces three or four games, and each game comes up. `benchmarks.pairs --trace` traces all.


@pytest.mark.slow
def test_the_page_shows_todays_pairs_and_explains_every_failure():
    page = pairs.page()
    assert pairs.PAGE.read_text(encoding="utf-8") == page, "Run `python -m benchmarks.pairs`."
    assert pairs.UNEXPLAINED not in page


@pytest.mark.slow
@pytest.mark.parametrize("part", ["first", pytest.param("others", marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("learner", pairs.learners())
def test_a_learner_traces_on_the_games_that_it_takes(learner, part):
    games = js.list_envs()[pairs.learners().index(learner) % STRIDE :: STRIDE]
    pairs.trace(learner, games[:1] if part == "first" else games[1:])


def test_a_mark_needs_every_seed_to_gain_and_lapses_with_its_settings(monkeypatch):
    result = {"settings": learning.fingerprint(learning.settings_of("ipd", "aa")), "rules": js.make("ipd").version}
    monkeypatch.setattr(learning, "stored", lambda: {"ipd/aa": result})
    result |= {"self_play": [8, -8], "vs_random": [0, 7]}
    assert pairs.mark("ipd", "aa") == ("**+7.0**", None)
    result["vs_random"] = [0, 1]
    assert pairs.mark("ipd", "aa") == ("+1.0", pairs.UNEXPLAINED)
    monkeypatch.setattr(learning, "tuned_values", lambda *_: {"algo.lr": 0.123})
    assert pairs.mark("ipd", "aa") == ("?", None)


def test_the_gains_of_a_defector_are_those_of_the_payoff_table():
    env = js.make("ipd")
    gains = learning.Gains(env=env, episodes=2048)([js.scripted_agent(env, "always_defect")], jax.random.key(0))
    # Random play earns -1.5 a step. A defector earns -2 against its like, and -1 against random play.
    assert as_numbers(gains) == pytest.approx({"self_play": -8, "vs_random": 8}, abs=0.4)
