"""The page of results states the departures that the experiments' options really have."""

from pathlib import Path

import pytest

from benchmarks.reproduce import command_of, targets
from jaxmarl_social.jobs.experiment import build_experiment
from jaxmarl_social.learners.departures import departures
from tests.commands import request_of

PAGE = Path(__file__).parents[2] / "docs/results/index.md"
QUICK = ["coin_aa", "ipd_loqa_defaults", "ipd_shaper"]


def departures_of(name):
    settings = request_of(*command_of(name, targets()[name])).settings
    return "; ".join(departures(build_experiment(settings).config.algo))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [name if name in QUICK else pytest.param(name, marks=pytest.mark.exhaustive) for name in targets()]
)
def test_a_row_states_its_experiments_departures(name):
    if name == "overcooked_ppo":
        pytest.importorskip("jaxmarl")
    rows = [line for line in PAGE.read_text(encoding="utf-8").splitlines() if line.startswith(f"| `{name}` | `")]
    assert rows[0].split("|")[-2].strip() == departures_of(name)
