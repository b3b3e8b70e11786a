import pytest

from tests.learners.experiments import outcome

pytestmark = pytest.mark.slow


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["two_step_pg", "two_step_ppo"])
def test_on_policy_learners_reach_at_least_the_safe_branch(name):
    assert outcome(name)["self_play/team_return"] >= 7


@pytest.mark.parametrize("name", ["coin_mappo", pytest.param("coin_maddpg", marks=pytest.mark.exhaustive)])
def test_centralised_critics_cooperate_in_the_coin_game(name):
    assert outcome(name, "updates=100")["self_play/reward"] >= 0.28


@pytest.mark.exhaustive
def test_qmix_cooperates_in_the_coin_game():
    assert outcome("coin_qmix")["self_play/reward"] >= 0.28
