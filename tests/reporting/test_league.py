import csv
import io
import json

import numpy as np
import pytest
from rich.console import Console

from jaxmarl_social.evaluation.standings import standings
from jaxmarl_social.reporting.league import group_table, heat_map, rank, ranking_table
from jaxmarl_social.reporting.tables import as_csv
from jaxmarl_social.storage.trajectories import trajectory_writer

GROUPS = {"[/bold]": [0], r"$\oops$": [1], ":smile:": [2]}
STANDINGS = standings(np.array([[1.0] * 3, [1.0] * 3, [0.0] * 3]), GROUPS)


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", "\t=a"])
def test_a_name_is_never_a_formula(name):
    assert list(csv.reader(io.StringIO(as_csv([[name, f"a{name}"]])))) == [[f"'{name}", f"a{name}"]]


def test_names_stay_text_in_the_terminal_and_the_picture():
    console = Console(file=io.StringIO(), width=200)
    console.print(group_table(STANDINGS), ranking_table(STANDINGS, GROUPS))
    assert [console.file.getvalue().count(name) for name in GROUPS] == [3, 3, 3]
    figure = heat_map(STANDINGS, "title")
    figure.savefig(io.BytesIO())  # Read as mathematics, the second name would raise.
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == [*GROUPS, "self-play"]


def test_equal_groups_share_a_rank():
    assert [rank(STANDINGS, group) for group in GROUPS] == [1, 1, 3]


def test_trajectories_are_strict_json_and_appear_only_when_whole(tmp_path):
    path, episode = tmp_path / "trajectories.json", {"rewards": np.array([1.0, np.nan], np.float32)}
    with pytest.raises(KeyboardInterrupt), trajectory_writer(path) as write:
        write(("a", "b"), episode)
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
    with trajectory_writer(path) as write:
        write(('"a"', "b"), episode)
    assert json.loads(path.read_text()) == {'"a" vs b': [{"rewards": [1.0, None]}]}
