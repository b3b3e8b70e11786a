"""Choosing the devices and joining the other hosts. These are JAX's global settings, which only a command changes."""

import os
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any, Literal

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import static


class Hosts(OptionSet):
    """With no `coordinator`, JAX reads all three from the cluster: SLURM, Open MPI or a TPU pod.

    Attributes:
        coordinator: the address and a free port of process 0.
        timeout: the seconds after which a process that has gone silent ends the others.
        start_timeout: and that they wait for each other at the start.
    """

    coordinator: str | None = static(None)
    processes: int | None = static(None, at_least=1)
    process_id: int | None = static(None, at_least=0)
    timeout: int = static(30, at_least=2)
    start_timeout: int = static(300, at_least=1)

    def validate(self) -> None:
        if self.coordinator is None:
            return
        if self.processes is None or self.process_id is None or not self.coordinator.rpartition(":")[2].isdecimal():
            raise ConfigError("must be HOST:PORT, and needs processes and process_id beside it.", "coordinator")
        if self.process_id >= self.processes:
            raise ConfigError(f"must be below processes, {self.processes}.", "process_id")

    def join(self) -> None:
        import jax

        try:
            jax.distributed.initialize(
                self.coordinator,
                self.processes,
                self.process_id,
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
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        jax.config.update("jax_num_cpu_devices", cores)


class Hardware(OptionSet):
    """The keys that every command takes. They say where it runs, and so are not saved with a run.

    Attributes:
        device: by default the best that JAX finds. One that is named and absent is an error.
        cache_dir: for compiled programs. True is the user's cache, and None is none.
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
        if self.device not in (None, found):
            extra = "'.[cuda]' (or '.[cuda12]' for a driver before 580)" if self.device == "gpu" else "'.[tpu]'"
            raise ConfigError(
                f"there is no {self.device} here: JAX finds only a {found}. If the machine has one, run "
                f"pip install {extra} in the clone.",
                "device",
            )

    def _set_up_cache(self) -> None:
        import jax

        folder = self.cache_dir
        if folder is True:
            home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
            folder = os.environ.get("JAX_COMPILATION_CACHE_DIR") or home / "jaxmarl_social"
        if folder in (None, False, "false"):
            jax.config.update("jax_enable_compilation_cache", False)
        else:
            jax.config.update("jax_compilation_cache_dir", str(Path(folder).expanduser()))
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
