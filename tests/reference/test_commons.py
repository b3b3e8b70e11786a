"""The three Harvests and Clean Up replay recordings of Melting Pot."""

import numpy as np
import pytest

from tests.reference import melting_pot
from tests.reference.commons import game_of, states_of
from tests.reference.melting_pot import replay

pytestmark = pytest.mark.slow


def regrowth(before, after):
    grown = after.apples & ~before.apples
    return {f"regrowth beside {count}": (grown & (before.seeds.clip(max=3) == count)).sum() for count in range(4)}


def check_harvest(recording):
    env, readiness = game_of(recording), recording.observations["READY_TO_SHOOT"]
    states = states_of(env, recording)
    replay(env, recording, states, ignored=("players.tally",), vectors=readiness[..., None], counts=regrowth)


def check_clean_up(recording):
    env, players = game_of(recording), recording.players
    can_clean = players["present"] * (1 - players["Cleaner._coolingTimer"] / 2)
    vectors = np.stack([recording.observations["READY_TO_SHOOT"], can_clean], -1)
    replay(env, recording, states_of(env, recording), ignored=("players.tally",), vectors=vectors)


def check(recording):
    (check_clean_up if recording.substrate == "clean_up" else check_harvest)(recording)


@pytest.mark.replays("commons_harvest*-c*.npz", "clean_up-c*.npz")
def test_crowded_maps(recording):
    check(recording)


@pytest.mark.exhaustive
@pytest.mark.replays("commons_harvest*-default.npz", "clean_up-default.npz")
def test_full_maps(recording):
    check(recording)


@pytest.mark.parametrize(
    ("regrowth", "problem"), [((0.2, 0.4, 0.0), "no key leads from frame"), ((0.2, 0.4, 0.5), "recorded .*, ours")]
)
@pytest.mark.replays("commons_harvest__open-crowded.npz")
def test_the_replay_notices_a_wrong_rule_and_a_wrong_rate(recording, regrowth, problem, monkeypatch):
    monkeypatch.setattr(melting_pot, "MOST_TRIES", 2048)
    monkeypatch.setitem(recording.options, "regrowth", regrowth)
    with pytest.raises(AssertionError, match=problem):
        check(recording)
