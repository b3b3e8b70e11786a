"""Gifts widen the basin of the stag hunt, by as much as an independent computation found."""

import pytest

from benchmarks.gifting_basins import EXPECTED, shares, stag_hunt


@pytest.mark.slow
@pytest.mark.parametrize("gifts", [False, True])
def test_the_share_of_starts_that_reach_the_hunt(gifts):
    _, hunting, giving = shares(stag_hunt(-6, gifts), starts=4000)
    assert hunting == pytest.approx(EXPECTED[-6][gifts], abs=0.025) and giving < 0.01
