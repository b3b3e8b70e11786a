"""The three Harvests and Clean Up replay recordings of Melting Pot."""

import numpy as np
import pytest

from tests.reference.commons import game_of, states_of
from tests.reference.melting_pot import replay

pytestmark = pytest.mark.slow


def regrowth(before, after):
    grown = after.apples & ~before.apples
    return {f"regrowth beside {count}": (grown & (before.seeds.clip(max=3) == count)).sum() for count in range(4)}


@pytest.mark.replays("commons_harvest__*.npz")
def test_harvest(recording):
    env, readiness = game_of(recording), recording.observations["READY_TO_SHOOT"]
    states = states_of(env, recording)
    replay(env, recording, states, ignored=("players.tally",), vectors=readiness[..., None], counts=regrowth)


@pytest.mark.replays("clean_up-*.npz")
def test_clean_up(recording):
    env, players = game_of(recording), recording.players
    can_clean = players["present"] * (1 - players["Cleaner._coolingTimer"] / 2)
    vectors = np.stack([recording.observations["READY_TO_SHOOT"], can_clean], -1)
    replay(env, recording, states_of(env, recording), ignored=("players.tally",), vectors=vectors)
