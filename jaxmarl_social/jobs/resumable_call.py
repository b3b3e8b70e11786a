"""What `compare_methods` and `play_round_robin` do around their jobs, which resume from their folders."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jaxmarl_social.config.arguments import Arguments
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.jobs.call import python_call
from jaxmarl_social.jobs.observer import JobObserver
from jaxmarl_social.storage.scratch import scratch_folder


@contextmanager
def resumable_call(
    name: str, arguments: Arguments, hardware: Hardware, out: Path | None, progress: bool
) -> Iterator[tuple[Path, JobObserver]]:
    """Yields the job's folder and its observer. A temporary folder is kept if the job is interrupted."""
    with python_call(hardware, progress, f"js.{name}(**{arguments.values!r})") as observer:
        folder = out or scratch_folder()
        try:
            yield folder, observer
        except KeyboardInterrupt:
            if any(folder.glob("**/*.json")):
                folder = out or folder.rename(f"{folder}-stopped")
                print(f"\nStopped and saved. To continue, repeat the call with out={str(folder)!r}", file=sys.stderr)
            raise
