"""marl-eval pins an old pandas, so it is in no extra. `.ci/run` installs it without its dependencies."""

import copy
import json

import numpy as np
import pytest

from jaxmarl_social.reporting.page.marl_eval import marl_eval_data
from jaxmarl_social.reporting.results.read import read_results
from tests.reporting.test_report import edit, folder

# By environment and method: its level, its seeds and its updates. A figure is their sum, with a tenth for an update.
EXPECTED = {
    "ipd 1": {"aa": (0, [0, 1], 3), "aa 2": (10, [5, 7], 3), "extra 2": (20, [0, 2], 3), "a;b": (30, [3, 4], 3)},
    "ipd 2": {"more": (40, [0, 1, 2], 3)},
    "ipd 3": {"longer": (50, [0, 1], 5)},
    "stag_hunt": {"stag": (60, [8, 9], 3)},
}


def rewrite_rows(run, change):
    path = run / "metrics.jsonl"
    path.write_text("".join(json.dumps(change(json.loads(line))) + "\n" for line in path.read_text().splitlines()))


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    runs = {
        "aa": folder(root / "0", [0, 1]),
        "AA": folder(root / "1", [5, 7], level=10),
        "extra": folder(root / "2", [0, 1, 2], level=20),
        "a,b": folder(root / "3", [3, 4], level=30),
        "more": folder(root / "4", [0, 1, 2], level=40),
        "longer": folder(root / "5", [0, 1], level=50, updates=5),
        "stag": folder(root / "6", [8, 9], level=60, game="stag_hunt"),
        "unjudged": folder(root / "7", [0, 1]),
        "without rows": folder(root / "8", [0, 1]),
        "unfinished": folder(root / "9", [0, 1], finished=False),
    }
    edit(runs["extra"] / "summary.json", diverged={"1": 2})
    rewrite_rows(runs["aa"], lambda row: row | {"exploitability": 0})
    edit(runs["aa"] / "summary.json", final={"self_play/reward": [0.3, 1.3], "exploitability": [0, 0]})
    edit(runs["unjudged"] / "summary.json", final={})
    (runs["without rows"] / "metrics.jsonl").unlink()
    return json.loads(json.dumps(marl_eval_data(read_results(runs).games)))


def test_the_methods_of_an_environment_have_the_same_runs(exported):
    assert list(exported) == list(EXPECTED)
    for name, tasks in exported.items():
        (methods,) = tasks.values()
        assert list(methods) == list(EXPECTED[name]) and len({tuple(runs) for runs in methods.values()}) == 1
    assert list(exported["stag_hunt"]["stag_hunt"]["stag"]) == ["seed_8", "seed_9"]


@pytest.mark.parametrize("name", EXPECTED)
def test_marl_eval_reads_every_figure(exported, name):
    tools = pytest.importorskip("marl_eval.utils.data_processing_utils")
    from marl_eval.utils.diagnose_data_errors import DiagnoseData

    assert all(DiagnoseData(exported).check_data()[name].values())
    processed, (task,) = tools.data_process_pipeline(exported, ["reward"]), exported[name]
    means = tools.get_and_aggregate_data_single_task(copy.deepcopy(processed), "reward", [], task, name)
    final, curves = tools.create_matrices_for_rliable(processed, name, [])
    for method, (level, seeds, updates) in EXPECTED[name].items():
        figures = level + np.array(seeds)[:, None] + np.arange(updates + 1) / 10
        np.testing.assert_allclose(final["mean_reward"][method][:, 0], figures[:, -1])
        np.testing.assert_allclose(curves["mean_reward"][method][:, 0], figures)
        np.testing.assert_allclose(means[method]["mean"], figures.mean(0))
