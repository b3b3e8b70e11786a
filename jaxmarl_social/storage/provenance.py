"""What a result was made with."""

import json
import platform
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import metadata
from pathlib import Path
from typing import Any

import jax

import jaxmarl_social

_CALL: ContextVar[str | None] = ContextVar("call", default=None)


@contextmanager
def recorded_as(call: str) -> Iterator[None]:
    """In place of the process's command line, which in a notebook says nothing of what was run."""
    token = _CALL.set(call)
    try:
        yield
    finally:
        _CALL.reset(token)


def provenance() -> dict[str, Any]:
    """The command, versions, the device, and the git commits of this library and of the working directory."""
    versions = {name: metadata.version(name) for name in ("jax", "jaxlib", "flax", "optax")}
    device, package = jax.local_devices()[0], Path(jaxmarl_social.__file__).parent
    in_checkout = (package.parent / ".git").exists()
    return {
        "commands": [_CALL.get() or shlex.join(["python", *sys.orig_argv[1:]])],
        "versions": {"jaxmarl_social": jaxmarl_social.__version__, "python": platform.python_version(), **versions},
        "device": {"platform": device.platform, "kind": device.device_kind, "count": jax.device_count()},
        "git_commit": _commit(package) if in_checkout else _installed_commit(),
        "working_directory_commit": _commit(Path.cwd()),
    }


def _commit(folder: Path) -> str | None:
    """With `-dirty` if tracked files have changed."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=10).stdout.strip() or None
    except (OSError, subprocess.TimeoutExpired):
        return None


def _installed_commit() -> str | None:
    """pip records the commit when it installs from a git URL."""
    installed = next(iter(metadata.distributions(name="jaxmarl-social")), None)
    origin = installed and installed.read_text("direct_url.json")
    return json.loads(origin or "{}").get("vcs_info", {}).get("commit_id")
