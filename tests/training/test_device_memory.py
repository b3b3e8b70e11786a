"""A job that does not fit on an accelerator is refused before it starts, with the key to lower."""

from types import SimpleNamespace

import jax
import pytest

import jaxmarl_social as js
from jaxmarl_social.core.xla.backend import tracing_for
from jaxmarl_social.training import memory
from jaxmarl_social.training.programs import Programs, Variant
from jaxmarl_social.training.runner import Job
from jaxmarl_social.training.schedule import Schedule
from tests.training.test_devices import Logger

GB = 10**9


@pytest.fixture(autouse=True)
def card_of_one_gigabyte(monkeypatch):
    """On a host that has plenty."""
    card = SimpleNamespace(memory_stats=lambda: {"bytes_limit": GB})
    monkeypatch.setattr(jax, "local_devices", lambda: [card])
    monkeypatch.setattr(jax, "device_count", lambda: 1)
    monkeypatch.setattr(memory, "host_memory", lambda: 10**6 * GB)
    monkeypatch.setattr(Programs, "init", lambda *_: pytest.fail("it went on to allocate"))
    with tracing_for("gpu"):
        yield


def job_of(algorithm, **schedule):
    return Job([Variant(algorithm, ())], Schedule(updates=1, **schedule))


def compiling_to(monkeypatch, **per_run):
    """In place of the compiler, whose count of working memory is the card's own."""

    def compile_programs(programs):
        programs.scratch_bytes = {name: size * programs.at_once for name, size in per_run.items()}

    monkeypatch.setattr(Programs, "compile", compile_programs)


@pytest.mark.parametrize(
    ("options", "key"),
    [
        ({"num_envs": 2**22, "rollout_steps": 64}, "algo.num_envs or algo.rollout_steps"),
        ({"network": {"hidden": [2**14, 2**14]}}, "the sizes in algo.network"),
        ({"pool": {"size": 10**6}}, "algo.pool.size"),
    ],
)
def test_what_the_shapes_rule_out_is_not_compiled(monkeypatch, options, key):
    monkeypatch.setattr(Programs, "compile", lambda _: pytest.fail("it went on to compile"))
    with pytest.raises(js.ConfigError, match=rf"one run needs .* only 1\.0 GB of device memory\. Lower {key}\.$"):
        job_of(js.OnPolicy(env=js.make("ipd"), **options), seeds=1).run()


@pytest.mark.parametrize(
    ("program", "key"), [("train", "algo.num_envs or algo.rollout_steps"), ("evaluate", "evaluation.episodes")]
)
def test_the_program_that_needs_too_much_decides_the_key(monkeypatch, program, key):
    job = job_of(Logger(env=js.make("ipd")), seeds=8)
    compiling_to(monkeypatch, **{"train": 1, "evaluate": 1, program: 2 * GB})
    with pytest.raises(js.ConfigError, match=rf"one run needs about 2\.0 GB.* Lower {key}\.$"):
        job.run()


def test_too_many_states_are_refused_with_the_number_that_fits():
    with pytest.raises(js.ConfigError, match=r"of device memory, in which 3 fit\. Lower seeds\.$"):
        job_of(Logger(env=js.make("ipd"), width=300_000_000 // 4), seeds=8)


def test_runs_that_fit_in_groups_are_trained_in_groups(monkeypatch):
    job = job_of(Logger(env=js.make("ipd")), seeds=8)
    compiling_to(monkeypatch, train=0.4 * GB)
    job.compile()
    assert job.programs.at_once == 2 and job.memory.device < GB


@pytest.mark.parametrize("fitting", [0, 3])
def test_a_compiler_that_runs_out_of_memory_leads_to_smaller_groups_or_a_refusal(monkeypatch, fitting):
    def compile_programs(programs):
        if programs.group_size > fitting:
            raise jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED: Out of memory while trying to allocate 9 GiB.")

    monkeypatch.setattr(Programs, "compile", compile_programs)
    job = job_of(Logger(env=js.make("ipd")), seeds=8)
    if fitting:
        job.compile()
        assert job.programs.group_size == 2
    else:
        with pytest.raises(js.ConfigError, match=r"while compiling\. Lower algo\.num_envs"):
            job.compile()
