import csv
from pathlib import Path

import nbclient
import nbformat
import pytest

ROOT = Path(__file__).parents[2]
SMALL = 'steps, seeds, trials = 20_480, 2, 2\ngames, baselines = ["ipd"], ["pg"]'


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_tutorial_goes_from_a_new_method_to_the_table(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "docs/tutorials/tutorial.ipynb", as_version=4)
    (sizes,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    sizes.source = SMALL
    nbclient.execute(notebook, cwd=tmp_path, timeout=600)
    shown = [output.data for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output]
    assert [len([own for own in shown if kind in own]) for kind in ("text/html", "image/png")] == [4, 1]
    assert max(len(own["text/plain"]) for own in shown) < 2000
    rows = list(csv.DictReader((tmp_path / "runs/paper/table.csv").open()))
    assert sorted(row["method"] for row in rows if row["iqm"]) == ["gratitude"] * 6 + ["pg"] * 6
