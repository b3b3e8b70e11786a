import jax
import pytest


def exhaustive(*cases):
    """Further cases of a parametrised test, which only `-m exhaustive` runs."""
    return [pytest.param(case, marks=pytest.mark.exhaustive) for case in cases]


needs_cpu = pytest.mark.skipif(jax.default_backend() != "cpu", reason="it is about what is compiled for a CPU")
