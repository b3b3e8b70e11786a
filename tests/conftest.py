import gc
import os
import signal
import sys
import tempfile

import jax
import pytest
from jax.experimental.compilation_cache import compilation_cache

# The tests spend most of their time compiling, which these settings halve.
QUICK = "--xla_backend_optimization_level=1" + " --xla_cpu_use_fusion_emitters=false" * (jax.__version_info__ < (0, 11))
os.environ.setdefault("XLA_FLAGS", QUICK)
# Workers and the commands that tests start share one cache, which is not the user's.
if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
    CACHE = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    os.environ["JAX_COMPILATION_CACHE_DIR"] = CACHE.name
    jax.config.update("jax_compilation_cache_dir", CACHE.name)
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
# As the commands do on two cores, so that tests cross the same sharded code.
jax.config.update("jax_num_cpu_devices", 2)
# Tracing makes millions of long-lived objects, which the default settings search for garbage again and again.
gc.set_threshold(100_000, 20, 100)
# A shell's background job would ignore Ctrl-C, which some tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_teardown(item, nextitem):
    """JAX keeps every program that it compiled, which would come to 6 GB a worker."""
    if nextitem and nextitem.path.parent != item.path.parent:
        jax.clear_caches()


@pytest.fixture
def unoptimised():
    """For tests that compile much and run little."""
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


@pytest.fixture
def uncached(unoptimised):
    """For tests without jit. Storing each operation's program would cost a fifth of their time."""
    jax.config.update("jax_enable_compilation_cache", False)
    compilation_cache.reset_cache()
    yield
    jax.config.update("jax_enable_compilation_cache", True)
    compilation_cache.reset_cache()


@pytest.fixture
def full_precision():
    """A GPU's products round their factors to about three digits."""
    with jax.default_matmul_precision("float32"):
        yield


@pytest.fixture
def no_pictures(monkeypatch):
    """For tests that train often, as drawing the curves takes longer than that."""
    monkeypatch.setattr("jaxmarl_social.reporting.drawing.render", lambda *_, **__: {})


@pytest.fixture(autouse=True, scope="module")
def forget_games():
    """Some tests list every game, so those that a file's tests register end with that file."""
    from jaxmarl_social.core.built_in import GAMES

    before = set(GAMES.names())
    yield
    for name in set(GAMES.names()) - before:
        module = GAMES._classes.pop(name).__module__
        if module == "firms":  # The stored runs' plug-in registers its game again when it is next loaded.
            sys.modules.pop(module, None)


@pytest.fixture(autouse=True)
def forget_plugins(request):
    """A module from a test's own folder would hide a later test's module of the same name."""
    if "tmp_path" not in request.fixturenames:
        yield
        return
    folder, before = str(request.getfixturevalue("tmp_path")), set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        if str(getattr(sys.modules[name], "__file__", "")).startswith(folder):
            del sys.modules[name]


def pytest_addoption(parser):
    parser.addoption("--reference-dir", metavar="DIR", help="replay the recordings in DIR, not tests/reference/data")
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped, as CI does")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"It would be skipped: {report.longrepr[-1]}"
    return report
