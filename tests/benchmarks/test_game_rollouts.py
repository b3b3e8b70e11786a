"""The rollout that times games does a trainer's work, for us and for the peers."""

import numpy as np
import pytest

from benchmarks import game_speed
from jaxmarl_social.core.arrays import size_in_bytes

pytestmark = pytest.mark.usefixtures("unoptimised")


@pytest.mark.slow
@pytest.mark.parametrize(("library", "entries"), [(game_speed.OURS, 2 * 11), ("pgx", 7)])
def test_random_kuhn_poker_ends_as_often_as_it_should_and_every_observation_is_stored(library, entries):
    """A hand takes a third step after a check and a bet, so it lasts 2.25 steps."""
    pytest.importorskip("pgx")
    obs, _, rewards, done = game_speed.rollout(game_speed.contestants("kuhn")[library], 256, 90)()[1]
    assert done.mean() == pytest.approx(1 / 2.25, abs=0.01)
    assert size_in_bytes(obs) == 90 * 256 * entries
    np.testing.assert_array_equal(rewards[..., 0] != 0, done)


def test_the_ratio_compares_rates_and_not_the_lengths_of_calls(capsys, monkeypatch):
    monkeypatch.setattr(game_speed, "seconds_a_call", lambda programs, repeats: {"ours": 2.0, "theirs": 1.0})
    entrants = {"ours": game_speed.Entrant(list, 600, 10), "theirs": game_speed.Entrant(list, 100, 10)}
    game_speed.race("a game", entrants)
    assert "1,000 steps/s ratio 3.00" in " ".join(capsys.readouterr().out.split())
