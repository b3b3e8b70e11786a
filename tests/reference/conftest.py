"""Hands recordings of other programs to the replay tests, from `data/` or from `--reference-dir`.

Mark a test with the files that it replays. It runs once for each entry of their list `cases` ("episodes" by default)
if it takes `case`, and otherwise once for each file. `recording` is the whole file.

    @pytest.mark.replays("poker_kuhn.json", cases="hands")
    def test_hands(case): ...

    @pytest.mark.replays("poker_kuhn.json", "poker_leduc.json")
    def test_uniform_policy(recording): ...
"""

from tests.reference.recordings import folder_of, parameters


def pytest_configure(config):
    folder_of(config)
    config.addinivalue_line("markers", "replays(*files, cases='episodes'): run on each recorded case of these files")


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("replays"):
        names = [name for name in ("recording", "case") if name in metafunc.fixturenames]
        folder = folder_of(metafunc.config)
        metafunc.parametrize(
            names, [p for file in marker.args for p in parameters(folder / file, names, **marker.kwargs)]
        )
