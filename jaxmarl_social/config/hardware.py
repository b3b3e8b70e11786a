"""Choosing the devices and joining the other hosts. These are JAX's global settings, which only a command changes."""

import os
import warnings
from collections.abc import MutableMapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import static
from jaxmarl_social.core.paths import local_path, url_scheme

# The URLs that JAX's cache can open, each through this package or TensorFlow.
_CACHE_PACKAGES = {"gs": "gcsfs", "s3": "s3fs", "az": "adlfs", "hf": "huggingface_hub"}


class Hosts(OptionSet):
    """Several processes that share one job. Without a `coordinator`, JAX finds them through SLURM, Open MPI or a TPU
    pod.

    Attributes:
        coordinator: The address and a free port of process 0, as `HOST:PORT`.
        processes: The number of processes.
        process_id: The number of this process, counted from 0.
        local_device_ids: The GPUs of its host that this process takes. With a `coordinator` it takes all by default.
            Under SLURM or Open MPI it takes only the one whose number is its rank on the host. So set this for one task
            with several GPUs, and give `[0]` with `--gpus-per-task=1`.
        timeout: If a process is silent for this many seconds, the others end with an error.
        start_timeout: The number of seconds for which the processes wait for each other at the start.
    """

    coordinator: str | None = static(None)
    processes: int | None = static(None, at_least=1)
    process_id: int | None = static(None, at_least=0)
    local_device_ids: tuple[int, ...] | None = static(None, at_least=0)
    timeout: int = static(30, at_least=2)
    start_timeout: int = static(300, at_least=1)

    def validate(self) -> None:
        if (ids := self.local_device_ids) is not None and not 0 < len(ids) == len(set(ids)):
            raise ConfigError(f"must list at least one device, and none twice, got {list(ids)}.", "local_device_ids")
        if self.coordinator is None:
            return
        if self.processes is None or self.process_id is None or not self.coordinator.rpartition(":")[2].isdecimal():
            raise ConfigError("must be HOST:PORT, and needs processes and process_id beside it.", "coordinator")
        if self.process_id >= self.processes:
            raise ConfigError(f"must be below processes, {self.processes}.", "process_id")

    def join(self) -> None:
        import jax

        # That service would take SIGTERM for itself, and only note it for a caller that asks.
        jax.config.update("jax_enable_preemption_service", False)
        _autotune_on_each_host()
        try:
            jax.distributed.initialize(
                self.coordinator,
                self.processes,
                self.process_id,
                self.local_device_ids,
                cluster_detection_method="deactivate" if self.coordinator else None,
                initialization_timeout=self.start_timeout,
                heartbeat_timeout_seconds=self.timeout,
                shutdown_timeout_seconds=self.start_timeout,
            )
        except (ValueError, RuntimeError) as error:
            raise ConfigError(
                f"cannot join the other processes: {error} Outside a cluster, give coordinator, processes and "
                "process_id.",
                "distributed",
            ) from None


def use_every_core() -> None:
    """XLA's own threads do little for small networks, so each core becomes a device, unless JAX was told else."""
    import jax

    counted = "host_platform_device_count" in os.environ.get("XLA_FLAGS", "")
    if not (counted or jax.config.jax_num_cpu_devices > 0):  # type: ignore[attr-defined]
        with suppress(RuntimeError):  # In a user's own program, JAX may have started.
            jax.config.update("jax_num_cpu_devices", usable_cores())


def shared_machine(jobs: int) -> dict[str, str]:
    """The environment in which each of that many processes takes its share. What the user has set stays."""
    cores = str(max(usable_cores() // jobs, 1))
    share = {"PJRT_NPROC": cores}  # XLA's threads
    if "host_platform_device_count" not in os.environ.get("XLA_FLAGS", ""):
        share["JAX_NUM_CPU_DEVICES"] = cores
    if "XLA_CLIENT_MEM_FRACTION" not in os.environ:  # JAX refuses to have both names.
        share["XLA_PYTHON_CLIENT_MEM_FRACTION"] = str(0.75 / jobs)
    return (share if jobs > 1 else {}) | dict(os.environ)


class Hardware(OptionSet):
    """These keys say where a command runs, so they are not saved with a run.

    Every command also takes `--plugin FILE`, which first runs a file that registers your own classes.

    Attributes:
        device: The kind of device. By default it is the best that JAX finds. Naming one that is absent is an error.
        distributed: Share the job between several processes or hosts. Only `train` and `tournament` can. Each process
            tunes its own GPU kernels, unless `XLA_FLAGS` sets `--xla_gpu_shard_autotuning`, because it could otherwise
            wait for ever for a process that found the program in its cache.
        cache_dir: The cache of compiled programs. `true` means `~/.cache/jaxmarl_social`, and `null` turns it off. It
            is the only path that may be a URL, which needs `gcsfs`, `s3fs`, `adlfs` or `huggingface_hub` and has not
            been tried.
    """

    device: Literal["cpu", "gpu", "tpu"] | None = static(None)
    distributed: Hosts | None = static(None)
    cache_dir: Any = static(True)

    @classmethod
    def taken_from(cls, settings: MutableMapping[str, Any]) -> "Hardware":
        return cls(**{key: settings.pop(key) for key in cls.option_names() if key in settings})

    def check_folder_is_named(self, out: Any) -> None:
        if self.distributed and not out:
            raise ConfigError("needs out=, a folder that every host shares.", "distributed")

    def set_up(self) -> None:
        import jax

        use_every_core()
        self._set_up_cache()
        if self.device == "cpu":
            jax.config.update("jax_platforms", "cpu")
        if self.distributed:
            self.distributed.join()
        try:
            found = jax.default_backend()
        except (RuntimeError, AssertionError) as error:
            raise ConfigError(f"JAX cannot start on the platforms that JAX_PLATFORMS names. {error}") from None
        if self.device == "cpu" != found:
            raise ConfigError(f"JAX has already started on a {found}. Set JAX_PLATFORMS=cpu before it does.", "device")
        if self.device not in (None, found):
            extra = "'.[cuda]' (or '.[cuda12]' for a driver before 580)" if self.device == "gpu" else "'.[tpu]'"
            raise ConfigError(
                f"there is no {self.device} here: JAX finds only a {found}. If the machine has one, run "
                f"pip install {extra} in the clone.",
                "device",
            )

    def _set_up_cache(self) -> None:
        import jax

        folder, key = self.cache_dir, "cache_dir"
        if folder is True:
            key = "JAX_COMPILATION_CACHE_DIR"
            home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
            folder = os.environ.get(key) or home / "jaxmarl_social"
        if folder in (None, False, "false"):
            jax.config.update("jax_enable_compilation_cache", False)
            return
        if scheme := url_scheme(folder := str(folder)):
            _check_cache_url(folder, scheme, key)
            if "JAX_PERSISTENT_CACHE_ENABLE_XLA_CACHES" not in os.environ:  # XLA opens those files itself.
                jax.config.update("jax_persistent_cache_enable_xla_caches", "none")
        else:
            with within(key):
                folder = str(local_path(folder))
        jax.config.update("jax_compilation_cache_dir", folder)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)


def usable_cores() -> int:
    """Not every cluster binds a job to the cores that it asked for."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, int(os.environ.get("SLURM_CPUS_PER_TASK") or cores))


def _check_cache_url(url: str, scheme: str, key: str) -> None:
    if scheme not in _CACHE_PACKAGES or not url.startswith(f"{scheme}://"):
        known = ", ".join(f"{name}://" for name in _CACHE_PACKAGES)
        raise ConfigError(f"must be a path, or a URL that starts with one of {known}, got '{url}'.", key)
    if not (find_spec(package := _CACHE_PACKAGES[scheme]) or find_spec("tensorflow")):
        warnings.warn(f"{key}: nothing can be cached in {url} until you run: pip install {package}", stacklevel=2)


def _autotune_on_each_host() -> None:
    """XLA would split the tuning of a GPU program among all processes, and wait for each one's results.

    One that finds the program in its cache, which only process 0 writes, or never compiles it, would send none.
    """
    flags = os.environ.get("XLA_FLAGS", "").strip()
    names_a_file = flags and not flags.startswith("-")
    if "xla_gpu_shard_autotuning" not in flags and not names_a_file:
        os.environ["XLA_FLAGS"] = f"{flags} --xla_gpu_shard_autotuning=false".strip()
