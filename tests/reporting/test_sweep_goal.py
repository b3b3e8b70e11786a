"""Which setting of a sweep is the best, from stored figures."""

import json

import pytest
import yaml

from jaxmarl_social.reporting.sweep_goal import comparable_settings, sweep_goal
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.run_settings import read_settings

FINAL = {"self_play/reward": [-2, -1.5], "self_play/reward_0": [-3, -1], "self_play/reward_1": [-1, -2]}
MIXED = {"name": "mixed", "learners": [{"name": "on_policy"}, {"name": "lola"}]}


def swept(path, key, algo, final=FINAL, judged=None):
    env = {"name": "ipd", "wrappers": {"noise": {"chance": 0.1}}}
    config = {"env": env, "algo": algo, "evaluation": {"env": judged or {}}, "updates": 1, "sweep": {key: [0.1, 0.2]}}
    (path / "config.yaml").write_text(yaml.safe_dump(config))
    (path / "summary.json").write_text(json.dumps({"format": 1, "finished": True, "final": final}))
    return list(read_settings(RunFolder(path)))


@pytest.mark.parametrize(("learner", "seat"), [("0", 0), ("1", 1), ("lola", 1)])
def test_a_learner_among_others_is_judged_by_its_own_seat(tmp_path, learner, seat):
    first, _ = swept(tmp_path, f"algo.learners.{learner}.lr", MIXED)
    assert sweep_goal(first) == (f"self_play/reward_{seat}", FINAL[f"self_play/reward_{seat}"])


def test_a_shaper_is_judged_by_its_own_seat(tmp_path):
    final = FINAL | {"trial/reward_0": [-1, -2], "trial/reward_1": [-3, -1]}
    first, _ = swept(tmp_path, "algo.outer.lr", {"name": "meta_shaper", "seat": 1}, final)
    assert sweep_goal(first) == ("trial/reward_1", [-3, -1])


def test_self_play_picks_nothing_in_a_zero_sum_game(tmp_path):
    final = {"self_play/reward": [0, 0], "self_play/reward_0": [0.1, -0.3], "self_play/reward_1": [-0.1, 0.3]}
    assert sweep_goal(swept(tmp_path, "algo.lr", {}, final)[0]) is None


@pytest.mark.parametrize(
    ("key", "judged", "groups"),
    [
        ("algo.lr", None, [[0, 1]]),
        ("algo.co_learner.lr", None, [[0], [1]]),
        ("env.wrappers.noise.chance", None, [[0], [1]]),
        ("env.wrappers.noise.chance", {"wrappers": {"noise": {"chance": 0}}}, [[0, 1]]),
    ],
)
def test_settings_are_compared_only_if_they_are_judged_alike(tmp_path, key, judged, groups):
    assert comparable_settings(swept(tmp_path, key, {}, judged=judged)) == groups
