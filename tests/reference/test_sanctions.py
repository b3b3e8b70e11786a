"""Mushrooms, Territory and Allelopathic Harvest replay recordings of Melting Pot."""

import jax
import pytest

from tests.reference.melting_pot import replay
from tests.reference.sanctions import frames_before_a_fault, game_of, states_of

pytestmark = pytest.mark.slow


def sprouts(before, after):
    return {f"sprouts of kind {kind}": ((before.kinds == 0) & (after.kinds == kind)).sum() for kind in range(1, 5)}


def ripenings(before, after):
    ripened = after.ripe & ~before.ripe
    return {f"ripenings of colour {colour}": (ripened & (after.colours == colour)).sum() for colour in range(1, 4)}


COUNTS = {"externality_mushrooms__dense": sprouts, "allelopathic_harvest__open": ripenings}


def check(recording):
    """There a removed player's actions go on setting its planting cooldown, so `beam_turns_of` checks that field."""
    env = game_of(recording)
    states, readiness = states_of(env, recording), recording.observations["READY_TO_SHOOT"]
    frames = min(frames_before_a_fault(recording), recording.frames - 1)
    states, readiness = jax.tree.map(lambda x: x[:frames], (states, readiness))
    recording.frames, recording.rewards = frames, recording.rewards[:frames]
    ignored = ("players.tally", "plant_cooldowns")
    replay(env, recording, states, ignored, readiness[..., None], COUNTS.get(recording.substrate))


@pytest.mark.exhaustive
@pytest.mark.replays(
    "externality_*-crowded.npz", "externality_*-brawl.npz", "territory_*-crowded.npz", "allelopathic_*-crowded.npz"
)
def test_crowded_maps(recording):
    check(recording)


@pytest.mark.exhaustive
@pytest.mark.replays("externality_*-default.npz", "territory_*-default.npz", "allelopathic_*-default.npz")
def test_full_maps(recording):
    check(recording)
