import jax
import pytest

import jaxmarl_social as js
from benchmarks import learning, pairs
from jaxmarl_social.core.metrics import as_numbers


@pytest.mark.slow
@pytest.mark.parametrize("learner", pairs.learners())
def test_every_game_traces_or_is_refused_as_the_docs_say(learner):
    traced = js.list_envs()[pairs.learners().index(learner) % 7 :: 7]
    marks = {game: pairs.mark(game, learner, refusal) for game, refusal in pairs.refusals(learner, traced).items()}
    assert marks == documented(learner)
    assert pairs.UNEXPLAINED not in [reason for _, reason in marks.values()]


def test_a_mark_needs_every_seed_to_gain_and_lapses_with_its_settings(monkeypatch):
    result = {"settings": learning.fingerprint(learning.settings_of("ipd", "aa")), "rules": js.make("ipd").version}
    monkeypatch.setattr(learning, "stored", lambda: {"ipd/aa": result})
    result |= {"self_play": [8, -8], "vs_random": [0, 7]}
    assert pairs.mark("ipd", "aa", None) == ("**learns** +7.0", None)
    result["vs_random"] = [0, 1]
    assert pairs.mark("ipd", "aa", None)[0] == "fails +1.0"
    monkeypatch.setattr(learning, "tuned_values", lambda *_: {"algo.lr": 0.123})
    assert pairs.mark("ipd", "aa", None) == ("not run", None)


def test_the_gains_of_a_defector_are_those_of_the_payoff_table():
    env = js.make("ipd")
    gains = learning.Gains(env=env, episodes=2048)([js.scripted_agent(env, "always_defect")], jax.random.key(0))
    # Random play earns -1.5 a step. A defector earns -2 against its like, and -1 against random play.
    assert as_numbers(gains) == pytest.approx({"self_play": -8, "vs_random": 8}, abs=0.4)


def documented(learner):
    lines = pairs.PAGE.read_text(encoding="utf-8").splitlines()
    rows = (
        [cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines if line.startswith(("| Game", "| `"))
    )
    column, reasons = next(rows).index(learner), dict(line.split(". ", 1) for line in lines if line[:1].isdigit())
    cells = {row[0]: row[column].removesuffix(")").partition(" (") for row in rows if row[0] != "Game"}
    return {game: (text, reasons.get(number)) for game, (text, _, number) in cells.items()}
