"""Budgets count an episode without a time limit at its mean length."""

import pytest

import jaxmarl_social as js
from jaxmarl_social.jobs.experiment import build_experiment
from jaxmarl_social.jobs.references import play_references

TEN_STEPS = {"random_horizon": {"stop_chance": 0.1}}


@pytest.mark.parametrize(
    ("wrappers", "length"),
    [
        ({}, 16),
        (TEN_STEPS, 10),
        ({"random_horizon": {"between": [3, 30]}}, 30),
        (TEN_STEPS | {"rusp": True}, 10),
        (TEN_STEPS | {"contract": True}, 12),  # A proposal and a vote come first.
        (TEN_STEPS | {"cheap_talk": True}, 20),
    ],
)
def test_the_length_passes_through_wrappers(wrappers, length):
    assert js.make("ipd", wrappers=wrappers).budgeted_length == length


def test_a_run_is_evaluated_on_the_usual_number_of_episodes():
    experiment = build_experiment({"env": {"name": "ipd", "wrappers": TEN_STEPS}, "algo": {"name": "on_policy"}})
    assert {evaluator.episodes for evaluator in experiment.evaluators} == {128}


def test_psro_counts_as_many_steps_as_with_a_horizon_of_that_length():
    uncapped, capped = (
        build_experiment({"env": {"name": "ipd", **options}, "algo": {"name": "psro", "rollout_steps": 10}}).algorithm
        for options in ({"wrappers": TEN_STEPS}, {"horizon": 10})
    )
    assert uncapped.steps_per_update == capped.steps_per_update


def test_random_play_is_measured_closely():
    references = play_references(js.make("ipd", wrappers=TEN_STEPS), audit=None)
    assert references.episodes > 1000
    assert references.figures["random"]["self_play/reward"] == pytest.approx(-1.5, abs=0.02)
