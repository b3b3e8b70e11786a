"""`js.train_agents` takes evaluators as a config names them."""

import pytest

import jaxmarl_social as js
from jaxmarl_social.evaluation.evaluators import SelfPlay


def learner():
    return js.OnPolicy(env=js.make("ipd", horizon=2), network="table", num_envs=2, rollout_steps=2)


@pytest.mark.slow
def test_names_mappings_and_objects_are_all_measured():
    algorithm = learner()
    evaluators = ["matrix_policy", {"name": "scripted", "strategies": ["grim"]}, SelfPlay(env=algorithm.env)]
    result = js.train_agents(algorithm, evaluators=evaluators, seeds=1, updates=1, final_rounds=1)
    assert {name.split("/")[0] for name in result.final} == {"policy", "vs_grim", "self_play"}


@pytest.mark.parametrize("evaluators", [["selfplay"], "self_play", [3], 3])
def test_a_mistake_names_the_argument(evaluators):
    with pytest.raises(js.ConfigError, match=r"^evaluators"):
        js.train_agents(learner(), evaluators=evaluators)
