"""Finding and reading recordings."""

import functools
import json
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"


def folder_of(config):
    """The folder to replay. One without recordings is an error, since a run that skips everything looks like a pass."""
    given = config.getoption("--reference-dir")
    folder = DATA if given is None else config.invocation_params.dir / Path(given).expanduser()
    if not folder.is_dir():
        raise pytest.UsageError(f"--reference-dir: {folder} is not a folder.")
    known = sorted(path.name for path in DATA.iterdir())
    if not any((folder / name).is_file() for name in known):
        raise pytest.UsageError(f"--reference-dir: {folder} holds no recordings. Their names are: {', '.join(known)}.")
    return folder


@functools.cache
def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def matching(pattern):
    """The names of the stored recordings that match. A pattern that matches none is kept, and so is skipped."""
    return sorted(path.name for path in DATA.glob(pattern)) or [pattern]


def config_of(case, known):
    """A case's config. An option that is not among `known` would be ignored, and so another game be compared."""
    config = case.get("config", {})
    assert not (others := sorted(config.keys() - set(known))), f"the replay does not know the options {others}"
    return config


def parameters(path, names, cases="episodes"):
    """The values of the arguments `names` for each run of a test on the file `path`."""

    def run(label, marks=(), **values):
        return pytest.param(*map(values.get, names), id=label, marks=marks)

    if not path.is_file():
        return [run(path.stem, pytest.mark.skip(reason=f"{path.parent} has no {path.name}"))]
    if path.suffix == ".npz":  # The fixture opens it, as all of them together would fill much memory.
        return [run(path.stem, recording=path)]
    recording = read(path)
    if "case" not in names:
        return [run(path.stem, recording=recording)]
    runs = [run(f"{path.stem}-{i}", recording=recording, case=case) for i, case in enumerate(recording[cases])]
    return runs or [run(path.stem, pytest.mark.skip(reason=f"{path} has no {cases}"))]
