"""Hands recordings of other programs to the replay tests, from `data/` or from `--reference-dir`.

Mark a test with the files that it replays. It runs once for each entry of their list `cases` ("episodes" by default)
if it takes `case`, and otherwise once for each file. `recording` is the whole file.

    @pytest.mark.replays("poker_kuhn.json", cases="hands")
    def test_hands(case): ...

    @pytest.mark.replays("poker_kuhn.json", "poker_leduc.json")
    def test_uniform_policy(recording): ...

A name may be a pattern. A recording of Melting Pot is an .npz file, and comes as a `melting_pot.Recording`.
"""

from pathlib import Path

import pytest

from tests.reference.melting_pot import Recording
from tests.reference.recordings import folder_of, matching, parameters


def pytest_configure(config):
    folder_of(config)
    config.addinivalue_line("markers", "replays(*files, cases='episodes'): run on each recorded case of these files")


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("replays"):
        names = [name for name in ("recording", "case") if name in metafunc.fixturenames]
        folder = folder_of(metafunc.config)
        files = [file for pattern in marker.args for file in matching(pattern)]
        runs = [run for file in files for run in parameters(folder / file, names, **marker.kwargs)]
        metafunc.parametrize(names, runs, indirect=["recording"] if "recording" in names else [])


@pytest.fixture
def recording(request):
    return Recording(request.param) if isinstance(request.param, Path) else request.param
