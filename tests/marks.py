import jax
import pytest

import jaxmarl_social as js


def exhaustive(*cases):
    """Further cases of a parametrised test, which only `-m exhaustive` runs."""
    return [pytest.param(case, marks=pytest.mark.exhaustive) for case in cases]


def distinct_games():
    """The cases of a costly test of every game. It leaves out those that only change a payoff table and a map."""
    names = [name for name in js.list_envs() if not ("stag_hunt_in_the" in name or "chicken_in_the" in name)]
    further = [name for name in names if name.endswith("__arena") or "commons_harvest__" in name]
    return [*(name for name in names if name not in further), *exhaustive(*further)]


needs_cpu = pytest.mark.skipif(jax.default_backend() != "cpu", reason="it is about what is compiled for a CPU")
