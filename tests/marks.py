import jax
import pytest

import jaxmarl_social as js


def exhaustive(*cases):
    """Further cases of a parametrised test, which only `-m exhaustive` runs."""
    return [pytest.param(case, marks=pytest.mark.exhaustive) for case in cases]


def quick_only(cases, *quick):
    """All `cases`, of which those that are not `quick` are exhaustive."""
    return [*quick, *exhaustive(*(case for case in cases if case not in quick))]


# These differ from another game only in their maps, numbers of players or payoff tables.
VARIANTS = ("stag_hunt_in_the", "chicken_in_the", "__arena", "commons_harvest__", "/clean_up", "territory__open")


def distinct_games():
    """The cases of a costly test of every game."""
    return [name for name in js.list_envs() if not any(variant in name for variant in VARIANTS)]


needs_cpu = pytest.mark.skipif(jax.default_backend() != "cpu", reason="it is about what is compiled for a CPU")
