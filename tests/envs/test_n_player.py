import itertools
import math

import jax
import numpy as np
import pytest

import jaxmarl_social as js

# The numbers of cooperators in a one-shot pure equilibrium, and at the best welfare.
KNOWN = {
    "n_player_ipd": lambda n: ({0}, n),
    "n_player_stag_hunt": lambda n: ({0, math.ceil(n / 2)}, n),
    "tragedy": lambda n: ({0, n // 2 + 1}, n // 2 + 1),
    "contribution": lambda n: ({0}, n),
}


@pytest.mark.parametrize("seats", [3, 4, 5])
@pytest.mark.parametrize("name", KNOWN)
def test_equilibria_and_best_welfare(name, seats):
    table, stable = js.make(name, num_agents=seats).payoffs, set()
    for actions in itertools.product((0, 1), repeat=seats):
        alone = [table[(*actions[:i], 1 - actions[i], *actions[i + 1 :], i)] for i in range(seats)]
        stable |= {actions.count(0)} if (table[actions] >= alone).all() else set()
    best = np.unravel_index(table.sum(-1).argmax(), table.shape[:-1]).count(0)
    assert (stable, best) == KNOWN[name](seats)


@pytest.mark.parametrize(
    ("name", "paid"),
    [
        ("n_player_ipd", [2, 5, 2]),
        ("n_player_stag_hunt", [1, 4, 1]),
        ("tragedy", [2, 5, 2]),
        ("contribution", [2.66 / 3 - 1, 2.66 / 3, 2.66 / 3 - 1]),
    ],
)
def test_one_defector_among_three(name, paid):
    _, timestep = js.make(name, num_agents=3).step(jax.random.key(0), 0, np.array([0, 1, 0]))
    np.testing.assert_allclose(timestep.reward, paid, rtol=1e-6)
    assert timestep.obs.vector.argmax(-1).tolist() == [1 + 0b010, 1 + 0b100, 1 + 0b001]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("contribution", {"factor": 2.0}, "factor: must be below num_agents, 2"),
        ("tragedy", {"num_agents": 2}, "num_agents: must be at least 3"),
        ("tragedy", {"payoffs": [[1, 0], [0, 1]]}, "unknown option 'payoffs'"),
    ],
)
def test_refusals(name, options, message):
    with pytest.raises(js.ConfigError, match=message):
        js.make(name, **options)
