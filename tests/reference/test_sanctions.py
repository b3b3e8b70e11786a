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


def check(recording, ignored=(), counts=None):
    env = game_of(recording)
    states, readiness = states_of(env, recording), recording.observations["READY_TO_SHOOT"]
    frames = min(frames_before_a_fault(recording), recording.frames - 1)
    states, readiness = jax.tree.map(lambda x: x[:frames], (states, readiness))
    recording.frames, recording.rewards = frames, recording.rewards[:frames]
    replay(env, recording, states, ("players.tally", *ignored), readiness[..., None], counts)


@pytest.mark.replays("externality_mushrooms__*.npz")
def test_mushrooms(recording):
    check(recording, counts=sprouts)


@pytest.mark.replays("territory__*.npz")
def test_territory(recording):
    check(recording)


@pytest.mark.replays("allelopathic_harvest__*.npz")
def test_allelopathic_harvest(recording):
    """There a removed player's actions go on setting its planting cooldown, so `beam_turns_of` checks that field."""
    check(recording, ignored=("plant_cooldowns",), counts=ripenings)
