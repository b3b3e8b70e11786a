"""A user's matplotlib settings change no picture, and a picture that fails costs nothing else."""

import os
import subprocess
import sys

import matplotlib
import pytest

from jaxmarl_social import tournament
from jaxmarl_social.reporting import tournament_results
from jaxmarl_social.reporting.curves import curves_figure
from jaxmarl_social.reporting.drawing import save_picture
from jaxmarl_social.storage.tournament_folder import TournamentFolder
from tests.commands import run_other


def rows(seeds):
    return [{"seed": seed, "env_steps": step, "self_play/reward": seed} for seed in range(seeds) for step in (1, 2)]


def test_a_picture_is_the_same_whatever_the_settings(tmp_path):
    theirs = {"text.usetex": True, "savefig.bbox": "tight", "font.family": ["absent"], "savefig.transparent": True}
    save_picture(lambda: curves_figure(rows(2), False), tmp_path / "plain.png")
    with matplotlib.rc_context(theirs):
        save_picture(lambda: curves_figure(rows(2), False), tmp_path / "styled.png")
        assert {key: matplotlib.rcParams[key] for key in theirs} == theirs
    assert (tmp_path / "plain.png").read_bytes() == (tmp_path / "styled.png").read_bytes()


@pytest.mark.parametrize(("backend", "chosen"), [("absent", "False"), ("pdf", "True")])
def test_any_backend_may_be_named_and_a_valid_one_stays(backend, chosen):
    code = "import jaxmarl_social.reporting, matplotlib as m; print(dict.get(m.rcParams, 'backend') == 'pdf')"
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | {"MPLBACKEND": backend}, capture_output=True)
    assert done.stdout.decode().strip() == chosen, done.stderr


@pytest.mark.slow
def test_a_tournament_is_saved_before_it_is_drawn(tmp_path, monkeypatch, capsys):
    saved = []

    def failing(*_):
        saved.append(TournamentFolder(tmp_path).read().pairs)
        raise RuntimeError("no ink")

    monkeypatch.setattr(tournament_results, "heat_map", failing)
    arguments = "players=[grim,always_defect]", "env=ipd", "env.horizon=2", "episodes=2", f"out={tmp_path}"
    assert run_other(tournament, *arguments) == 0
    assert len(saved[0]) == 4 and "heatmap.png could not be drawn (RuntimeError: no ink)" in capsys.readouterr().err


def test_many_seeds_all_count_though_few_are_drawn():
    *faint, bold = curves_figure(rows(2000), False).axes[0].lines
    assert len(faint) == 64 and list(bold.get_ydata()) == pytest.approx([999.5] * 2)
