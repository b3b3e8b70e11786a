"""What holds for every registered game."""

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.envs import env_config
from tests.envs.checks import played
from tests.marks import distinct_games, exhaustive

pytestmark = pytest.mark.usefixtures("unoptimised")

COSTLY = [name for name in distinct_games() if name.startswith(("melting_pot/", "cleanup", "harvest", "racing"))]
QUICK = [name for name in distinct_games() if name not in COSTLY]
WITH_ROLES_OR_CROWDS = "melting_pot/commons_harvest__partnership", "melting_pot/prisoners_dilemma_in_the_matrix__arena"
HORIZON, GAMES = 6, 4096
# So that random play can earn something at HORIZON.
PAYS_SOON = {
    "prisoners_buddy": {"period": 3},
    "cleanup": {"map": "small", "num_agents": 4, "barren_at": 2.0, "growth": 0.5},
    "harvest": {"map": "small", "num_agents": 4},
    "melting_pot/coins": {"map": "small", "growth": 0.1},
    "melting_pot/coop_mining": {"map": ["POOP", "OOOP"], "num_agents": 3, "iron_growth": 0.2, "gold_growth": 0.2},
    "melting_pot/gift_refinements": {"map": ["POOP", "OOOP"], "num_agents": 3, "growth": 0.2},
    "melting_pot/externality_mushrooms__dense": {"map": [".RG.", ".BR."], "num_agents": 3},
    "melting_pot/territory__rooms": {"map": ["PRRP"], "num_agents": 2, "pay_delay": 0},
    "melting_pot/allelopathic_harvest__open": {"map": [".RG."], "num_agents": 2, "ripening": 0.1, "ripening_delay": 1},
    # An interaction in the Matrix is paid 17 steps later.
    "melting_pot/prisoners_dilemma_in_the_matrix__repeated": {"map": ["PaaP"], "num_agents": 2, "horizon": 24},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", [*QUICK, *exhaustive(*COSTLY, *WITH_ROLES_OR_CROWDS)])
def test_contract(name):
    js.check_env(js.make(name))


@pytest.mark.slow
@pytest.mark.parametrize("name", [*QUICK, *exhaustive(*COSTLY)])
def test_the_horizon_is_exact_and_zeroes_nothing_and_symmetric_seats_earn_alike(name):
    """The same random play with a time limit at HORIZON, and without one there."""
    env = js.make(name, **{"horizon": HORIZON} | PAYS_SOON.get(name, {}))
    short, long = (played(game, GAMES, env.horizon) for game in (env, env.replace(horizon=env.horizon + 1)))
    reached_the_limit = ~long.done.any(0)
    assert not short.truncated[:-1].any() and not long.truncated.any()
    np.testing.assert_array_equal(short.truncated[-1], reached_the_limit)

    assert short.raw_reward[-1].any()
    jax.tree.map(np.testing.assert_array_equal, (short.raw_reward, short.obs), (long.raw_reward, long.obs))

    returns = short.raw_reward.sum(0)
    for moment in (returns, returns**2) if js.make(name).symmetric else ():
        gap = moment[:, :1] - moment
        assert (np.abs(gap.mean(0)) <= 4 * gap.std(0) / np.sqrt(GAMES) + 1e-6).all()


@pytest.mark.parametrize("name", js.list_envs())
def test_config_builds_the_same_game(name):
    config = env_config(js.make(name, wrappers=["summed_rewards"]))
    assert env_config(js.make(**config)) == config
