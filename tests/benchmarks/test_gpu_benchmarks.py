import json

import jax
import jax.numpy as jnp
import pytest

from benchmarks import accelerator, accelerator_items, launches


def test_launches_multiply_by_known_passes_and_branches_wait():
    def program(passes):
        def step(x, _):
            return jax.lax.cond(x[0] > 0, jnp.sort, jnp.negative, x @ jnp.outer(x, x)), None

        text = jax.jit(lambda x: jax.lax.scan(step, x, length=passes)[0]).lower(jnp.ones(512)).compile().as_text()
        return launches.cost(text)

    short, middle, long = map(program, (10, 20, 30))
    assert (short.waits, middle.waits, long.waits) == (10, 20, 30)
    assert long.launches - middle.launches == middle.launches - short.launches >= 20


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_accelerator_benchmark_keeps_its_time_survives_a_failure_and_goes_on(tmp_path):
    def statuses(names, seconds):
        records = accelerator.run_items(names, tmp_path, seconds, [])
        assert records == json.loads((tmp_path / "accelerator.json").read_text())
        return {name: record["status"] for name, record in records.items()}, records

    names = ["game:no_such_game", "agreement"]
    assert statuses(names[::-1], 0.1)[0] == {"agreement": "out of time"}
    found, records = statuses(names, 300)
    assert found == {"game:no_such_game": "failed", "agreement": "done"}
    assert "unknown game" in records[names[0]]["error"] and records["agreement"]["largest_difference"] < 1e-3
    assert statuses(names, 0.1)[1]["agreement"] == records["agreement"]


def test_every_item_has_its_function():
    assert all(callable(getattr(accelerator_items, name.partition(":")[0])) for name in accelerator.ITEMS)
