"""Nothing is written outside a folder, wherever it came from, and nothing in it is lost that the user put there."""

import json
import shutil

import pytest

import jaxmarl_social as js
from jaxmarl_social import evaluate
from jaxmarl_social.storage.content import content_key
from jaxmarl_social.storage.files import ResultFiles
from jaxmarl_social.storage.report_files import write_report_files
from jaxmarl_social.storage.run_folder import RunFolder
from tests.commands import run, run_other
from tests.drift import DRIFT
from tests.saved_runs import contents


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    assert run(*DRIFT, "updates=4", "tensorboard=true", f"out={folder}") == 0
    return folder


@pytest.fixture
def received(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "run")


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/thesis.tex").write_text("four years of work")
    return tmp_path / "outside"


@pytest.mark.slow
@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_no_file_is_written_through_a_link(received, outside, link, tmp_path):
    (received / "evaluations").mkdir()
    names = [".lock", ".summary.json.partial", ".config.yaml.partial", ".metrics.jsonl.partial", "curves.png"]
    names += [
        "checkpoints/.partial",
        "evaluations/.001.json.partial",
        "tensorboard/seed_0/events.out.tfevents.1.000000",
    ]
    for name in names:
        (received / name).unlink(missing_ok=True)
        getattr(received / name, link)(outside / "thesis.tex")
    getattr(received / "metrics.jsonl", link)((received / "metrics.jsonl").rename(outside / "rows.jsonl"))
    (received / "checkpoints/.removed").symlink_to(outside)
    (tmp_path / "shortcut").symlink_to(received)
    before = contents(outside)
    assert run(f"resume={tmp_path / 'shortcut'}", "updates=8") == 0
    assert run_other(evaluate, f"run={tmp_path / 'shortcut'}", "evaluators=self_play", "episodes=2") == 0
    assert contents(outside) == before and {row["update"] for row in RunFolder(received).rows()} >= {4, 8}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["checkpoints", "plugins", "tensorboard/seed_1", "parts", "stages", "opponents"])
def test_a_link_to_a_folder_elsewhere_is_refused(received, outside, name, capsys):
    if (received / name).exists():
        shutil.copytree(received / name, outside, dirs_exist_ok=True)
        shutil.rmtree(received / name)
    (received / name).symlink_to(outside)
    before = contents(outside)
    assert run(f"resume={received}", "updates=8") == 2
    assert f"{name} is a symbolic link" in capsys.readouterr().err and contents(outside) == before


@pytest.mark.slow
def test_a_run_keeps_the_users_files_among_its_own(received, tmp_path, capsys, no_pictures):
    folder = RunFolder(received)
    folder.checkpoints.write(2, {}, folder.checkpoints.at(4).manifest | {"kept": False})
    theirs = [received / "checkpoints/2/notes.txt", received / "tensorboard/seed_0/events.out.tfevents.1.laptop.7.0"]
    theirs += [tmp_path / "best.txt"]
    for path in theirs:
        path.write_text("mine")
    assert run(f"resume={received}", "updates=8", "checkpoints.keep_last=1") == 0
    assert run(*DRIFT, "+sweep.algo.lr=[0.1,1]", f"out={tmp_path}") == 2
    assert "best.txt would be written over" in capsys.readouterr().err
    assert [path.read_text() for path in theirs] == ["mine"] * 3


@pytest.mark.parametrize("name", ["evaluations", "figures"])
def test_results_do_not_follow_a_link_either(tmp_path, outside, name):
    (folder := tmp_path / "run").mkdir()
    (folder / name).symlink_to(outside)
    with pytest.raises(js.ConfigError, match="symbolic link"):
        ResultFiles.of_run(folder).write({})
        write_report_files(folder, {"figures/a.pdf": "a"})
    assert [path.name for path in outside.iterdir()] == ["thesis.tex"]


def texts(folder):
    return {
        path.relative_to(folder).as_posix(): x.decode() for path, x in contents(folder).items() if path.name[0] != "."
    }


def test_a_report_removes_and_replaces_only_what_it_wrote(tmp_path):
    write_report_files(tmp_path, dict.fromkeys(["figures/old.pdf", "tables/edited.tex", "table.tex", "table.csv"], "1"))
    for name in ("figures/mine.pdf", "figures/new.pdf", "tables/edited.tex", "table.tex"):
        (tmp_path / name).write_text("by hand")
    with pytest.warns(UserWarning, match="table.tex had been edited"):
        write_report_files(tmp_path, dict.fromkeys(["figures/new.pdf", "table.tex", "table.csv"], "2"))
    write_report_files(tmp_path, dict.fromkeys(["figures/new.pdf", "table.tex", "table.csv"], "3"))
    by_hand = ["figures/mine.pdf", "figures/new.pdf", "tables/edited.tex", "earlier/1/table.tex"]
    ours = ["figures/new_2.pdf", "table.tex", "table.csv"]
    assert texts(tmp_path) == dict.fromkeys(by_hand, "by hand") | dict.fromkeys(ours, "3")


def test_a_report_without_a_record_loses_nothing(tmp_path):
    (tmp_path / "figures").mkdir()
    for name in ("figures/a.pdf", "figures/mine.pdf"):
        (tmp_path / name).write_text("old")
    write_report_files(tmp_path, {"figures/a.pdf": "new"})
    assert texts(tmp_path) == {"figures/a.pdf": "new", "earlier/1/figures/a.pdf": "old", "figures/mine.pdf": "old"}


def test_a_record_cannot_name_files_elsewhere(tmp_path, outside):
    (folder := tmp_path / "report").mkdir()
    names = ["../outside/thesis.tex", str(outside / "thesis.tex"), "figures/../../outside/thesis.tex"]
    (folder / ".written.json").write_text(json.dumps({name: [content_key(outside / "thesis.tex")] for name in names}))
    write_report_files(folder, {"figures/a.pdf": "a"})
    assert (outside / "thesis.tex").exists()
