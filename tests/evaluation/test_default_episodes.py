"""A run is evaluated on fewer episodes where they are costly."""

import pytest

from jaxmarl_social.jobs.experiment import build_experiment


@pytest.mark.parametrize(
    ("game", "evaluation", "episodes"),
    [
        ("ipd", {}, 128),
        ("racing", {}, 128),
        ("melting_pot/coins", {}, 7),
        ("melting_pot/coins", {"env": {"horizon": 50}}, 128),
        ("melting_pot/coins", {"env": {"horizon": 100_000}}, 2),
        ("melting_pot/coins", {"episodes": 50}, 50),
    ],
)
def test_the_number_suits_the_game_and_is_stored(game, evaluation, episodes):
    experiment = build_experiment({"env": {"name": game}, "algo": {"name": "on_policy"}, "evaluation": evaluation})
    assert experiment.config.to_config()["evaluation"]["episodes"] == episodes
    assert {evaluator.episodes for evaluator in experiment.evaluators} == {episodes}
