import pytest


def exhaustive(*cases):
    """Further cases of a parametrised test, which only `-m exhaustive` runs."""
    return [pytest.param(case, marks=pytest.mark.exhaustive) for case in cases]
