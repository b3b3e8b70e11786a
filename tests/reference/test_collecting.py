"""Coins, Coop Mining, Gift Refinements and the games in the Matrix replay recordings of Melting Pot."""

import pytest

from tests.reference.collecting import game_of, states_of
from tests.reference.melting_pot import replay

pytestmark = pytest.mark.slow

SUBSTRATES = ("coins", "coop_mining", "gift_refinements", "*_in_the_matrix__*")


def assert_replays(recording):
    env = game_of(recording)
    states, vectors = states_of(env, recording)
    replay(env, recording, states, ignored=("players.tally",), vectors=vectors)


@pytest.mark.replays(*(f"{name}-crowded.npz" for name in SUBSTRATES))
def test_crowded_maps_with_fast_growth(recording):
    assert_replays(recording)


@pytest.mark.exhaustive
@pytest.mark.replays(*(f"{name}-default.npz" for name in SUBSTRATES))
def test_default_games(recording):
    assert_replays(recording)
