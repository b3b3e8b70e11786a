"""What `benchmarks.accelerator` would run on a card, and how it judges the figures."""

import inspect

import pytest

from benchmarks import accelerator, accelerator_items


@pytest.mark.parametrize("item", accelerator.ITEMS)
def test_an_items_arguments_fit_its_function(item):
    name, *arguments = item.split(":")
    paths = ["path"] if name in accelerator.PEERS else []
    assert inspect.signature(getattr(accelerator_items, name)).bind(*arguments, *paths).args == (*arguments, *paths)


def test_seconds_must_be_low_and_speeds_high_and_a_missing_figure_meets_nothing():
    records = {
        "command": {"status": "done", "cold_seconds": 11.0, "warm_seconds": 7.0},
        "learner:coin_aa:bfloat16": {"status": "done", "steps_per_second": 1.2e8},
        "learner:coin_aa:float32": {"status": "done", "steps_per_second": 3.6e7},
        "game:kuhn": {"status": "done", "ratio": None},
        "one_seed:float32": {"status": "out of time"},
    }
    assert {
        "| `command` | `cold_seconds` | 11 | 12 | yes |",
        "| `command` | `warm_seconds` | 7 | 6 | no |",
        "| `learner:coin_aa:bfloat16` | `steps_per_second` | 120,000,000 | 100,000,000 | yes |",
        "| `learner:coin_aa:float32` | `steps_per_second` | 36,000,000 | 100,000,000 | no |",
        "| `game:kuhn` | `ratio` | no peer | 3 |  |",
        "| `one_seed:float32` | `steps_per_second` | out of time | 40,000,000 |  |",
        "| `socialjax_ppo` | `ratio` | not run | 3 |  |",
    } <= set(accelerator.targets_table(records).splitlines())
