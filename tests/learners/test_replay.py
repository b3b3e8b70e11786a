import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.learners.parts.replay import Fifo, Prioritised, Reservoir, as_items, check_capacity

KEY = jax.random.key(0)
NUMBER = np.int32(0)


def contents(buffer):
    return buffer.read(jnp.arange(buffer.capacity))


def test_items_of_any_dtype_come_back_exactly_and_booleans_take_a_bit():
    rng = np.random.default_rng(0)
    items = {
        "float": np.array([[np.nan, -0.0, np.inf]] * 5, np.float32),
        "half": rng.normal(size=(5, 3)).astype(np.float16),
        "bytes": rng.integers(256, size=(5, 2, 3), dtype=np.uint8),
        "nested": (rng.integers(-9, 9, 5, dtype=np.int32), None, rng.random(5) < 0.5),
        "bits": rng.random((5, 7, 10)) < 0.5,
    }
    buffer = Fifo.empty(jax.tree.map(lambda x: x[0], items), 5)
    back = jax.jit(lambda buffer, items: contents(buffer.add(items)))(buffer, items)
    jax.tree.map(lambda a, b: np.testing.assert_array_equal(a, b, strict=True), back, items)
    assert buffer.rows.shape == (5, 3 + 2 + 2 + 1 + 1 + 3)


def test_fifo_keeps_the_newest_valid_items_and_samples_only_those():
    rng, buffer, offered = np.random.default_rng(0), Fifo.empty(NUMBER, 7), []

    @jax.jit
    def add(buffer, items, valid):
        buffer = buffer.add(items, valid)
        return buffer, buffer.sample(KEY, 200)

    for batch, share in enumerate([0.2, 0.0, 0.3, 1.0, 0.5, 0.2]):
        items, valid = 1 + 12 * batch + np.arange(12), rng.random(12) < share
        buffer, sampled = add(buffer, items, valid)
        offered += items[valid].tolist()
        assert buffer.size == len(offered[-7:])
        assert set(sampled.tolist()) == set(offered[-7:])


def test_sequences_are_successive_steps_of_one_game():
    time, game = np.indices((6, 2))
    assert as_items(10 * game + time, 3).tolist() == [[0, 1, 2], [10, 11, 12], [3, 4, 5], [13, 14, 15]]


@jax.jit
def reservoirs(start, valid):
    """What 4000 reservoirs of 8 hold, from `start`, once offered the batches `valid` of items numbered from 1."""

    def fill(key):
        numbers = jnp.cumsum(valid).reshape(valid.shape)
        batches = (jax.random.split(key, len(valid)), numbers, valid)
        return jax.lax.scan(lambda buffer, batch: (buffer.add(*batch), None), start, batches)[0]

    filled = jax.vmap(fill)(jax.random.split(KEY, 4000))
    return jax.vmap(contents)(filled), filled.offered[0]


def test_reservoir_is_uniform_with_batches_larger_than_itself():
    valid = np.random.default_rng(0).random((3, 32)) < 0.7
    held, offered = reservoirs(Reservoir.empty(NUMBER, 8), valid)
    assert offered.tolist() == [0, valid.sum()]
    assert (np.diff(np.sort(held), axis=1) > 0).all() and held.min() == 1
    assert stats.chisquare(np.bincount(held.ravel())[1:]).pvalue > 0.01


def test_a_reservoir_with_a_recency_of_1_weights_its_items_linearly():
    def fill(key):
        batches = jax.random.split(key, 50), jnp.arange(1, 201).reshape(50, 4)
        start = Reservoir.empty(NUMBER, 8)
        return jax.lax.scan(lambda buffer, batch: (buffer.add(*batch, recency=1.0), None), start, batches)[0]

    held = jax.vmap(contents)(jax.vmap(fill)(jax.random.split(KEY, 4000)))
    # The k-th gets in with 16 / k, and outlasts each later j with 1 - 2 / j.
    expected = 4000 * 16 * (np.arange(16, 201) - 1) / (200 * 199)
    counts = np.bincount(held.ravel())[16:]
    assert counts.sum() == pytest.approx(expected.sum(), rel=0.005)
    assert stats.chisquare(counts, expected * counts.sum() / expected.sum()).pvalue > 0.01


@pytest.mark.parametrize("before", [2**31 - 2**21, 2**32 - 2**21, 2**33])
def test_reservoir_stays_uniform_beyond_32_bits(before):
    capacity, batch, batches, repeats = 2**20, 2**20, 4, 8
    start = Reservoir.empty(NUMBER, capacity).replace(
        size=jnp.int32(capacity), offered=np.array(divmod(before, 2**32), np.uint32)
    )
    total, held = before + batches * batch, 0
    for keys in jax.random.split(KEY, (repeats, batches)):
        full = start
        for index, key in enumerate(keys):
            full = jax.jit(Reservoir.add)(full, key, np.full(batch, index + 1, np.int32))
        held += np.bincount(np.asarray(full.rows[:, 0], int))
    assert full.offered.tolist() == list(divmod(total, 2**32))
    expected = repeats * capacity * np.array([before] + [batch] * batches) / total
    assert stats.chisquare(held, expected).pvalue > 0.01


def test_sampling_follows_the_priorities_and_weights_undo_it():
    @jax.jit
    def draw():
        buffer = Prioritised.empty(NUMBER, 6).add(jnp.arange(4), jnp.array([0.01, 5.0, 5.0, 3.0]))
        early = buffer.sample(KEY, 500, 1.0)[0]
        buffer = buffer.add(jnp.arange(4, 8), jnp.array([4.0, 9.0, 0.5, 6.0]), jnp.array([1, 0, 1, 1], bool))
        return early, *buffer.reprioritise(jnp.array([1, 2, 1]), jnp.array([1.0, 2.0, 1.0])).sample(KEY, 20000, 0.4)

    early, items, slots, weights = draw()
    assert early.max() == 3
    priorities = np.array([6.0, 1.0, 2.0, 3.0, 4.0, 0.5])
    np.testing.assert_array_equal(items, np.array([7, 1, 2, 3, 4, 6])[slots])
    assert stats.chisquare(np.bincount(slots), 20000 * priorities / priorities.sum()).pvalue > 0.01
    np.testing.assert_allclose(weights, (priorities[slots] / 0.5) ** -0.4, rtol=1e-5)


def test_a_buffer_smaller_than_a_batch_is_refused_by_name():
    with pytest.raises(ConfigError, match="replay_capacity: .* smaller than a batch"):
        check_capacity(10, 32, "replay_capacity")
