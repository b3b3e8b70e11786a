import base64
import csv
import io
import json
import os
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
import yaml
from PIL import Image

import jaxmarl_social as js
from jaxmarl_social import report
from jaxmarl_social.evaluation.statistics import probability_of_improvement, robust_estimate
from jaxmarl_social.jobs.episodes import episode_pictures
from jaxmarl_social.reporting.results.methods import read_methods
from jaxmarl_social.reporting.results.read import read_results
from jaxmarl_social.reporting.tables import as_latex
from jaxmarl_social.storage.files import read_mapping
from tests.commands import run_other
from tests.test_format import STORED


def folder(path, seeds, level=0.0, updates=3, finished=True, game="ipd", lr=0.1):
    """A run in which a seed's figure is `level`, plus its number, plus a tenth for each update."""
    path.mkdir(parents=True)
    config = {
        "env": {"name": game},
        "algo": {"lr": lr},
        "evaluation": {"env": {}},
        "updates": updates,
        "seed": seeds[0],
    }
    (path / "config.yaml").write_bytes(("\ufeff" + yaml.safe_dump(config)).replace("\n", "\r\n").encode())
    steps = range(updates + 1 if finished else 2)
    rows = [
        {"update": u, "env_steps": 100 * u, "seed": s, "self_play/reward": level + s + u / 10}
        for u in steps
        for s in seeds
    ]
    (path / "metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows) + '{"upd' * (not finished))
    final = {"self_play/reward": [level + seed + updates / 10 for seed in seeds]} if finished else {}
    summary = {"format": 1, "finished": finished, "seeds": seeds, "updates": steps[-1], "diverged": {}, "final": final}
    summary["env_steps"] = 100 * steps[-1]
    (path / "summary.json").write_text(json.dumps(summary))
    return path


def table(out, name):
    return list(csv.DictReader((out / "tables" / f"{name}.csv").open()))


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_statistics_are_rliables():
    from rliable import metrics
    from scipy.stats import bootstrap

    random = np.random.default_rng(0)
    for size in (3, 8, 21):
        x, y = random.normal(0.5, 1, (size, 1)).round(1), random.normal(0, 1, (size + 2, 1)).round(1)
        assert robust_estimate(x.ravel()).mean == pytest.approx(metrics.aggregate_iqm(x))
        assert probability_of_improvement(x.ravel(), y.ravel()).mean == pytest.approx(
            metrics.probability_of_improvement(x, y)
        )
    for ours, statistic, samples in [
        (robust_estimate, metrics.aggregate_iqm, [x.ravel()]),
        (
            probability_of_improvement,
            lambda a, b: metrics.probability_of_improvement(a[:, None], b[:, None]),
            [x.ravel(), y.ravel()],
        ),
    ]:
        theirs = bootstrap(
            samples, statistic, n_resamples=2000, method="percentile", random_state=0
        ).confidence_interval
        assert ours(*samples)[1:3] == pytest.approx(theirs, abs=0.04)


@pytest.mark.slow
def test_runs_that_differ_by_rounding_to_whole_updates_count_as_equally_long(tmp_path, capsys):
    runs = [folder(tmp_path / f"of_{updates}", [0, 1], updates=updates) for updates in (49, 50)]
    assert run_other(report, f"runs=[{runs[0]},{runs[1]}]", f"out={tmp_path / 'report'}") == 0
    assert "differ in length" not in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.exhaustive
def test_one_setting_pools_and_nothing_else_does(tmp_path, capsys):
    runs = [
        folder(tmp_path / "aa_0", [0, 1]),
        folder(tmp_path / "aa_1", [1, 2, 3]),
        folder(tmp_path / "aa_2", [50], finished=False),
        folder(tmp_path / "longer", [0, 1], level=2, updates=5),
        folder(tmp_path / "cut", [0, 1], finished=False, lr=0.2),
        folder(tmp_path / "stag", [0], game="stag_hunt"),
    ]
    out = tmp_path / "report"
    assert run_other(report, f"runs=[{tmp_path}/aa_*,{','.join(map(str, runs[3:]))}]", f"out={out}") == 0
    rows = [
        (row["method"], row["seeds"], row["steps"], float(row["self_play/reward"])) for row in table(out, "ipd_final")
    ]
    assert rows == [
        ("aa", "4", "300", pytest.approx(1.8)),
        ("longer", "2", "500", 3),
        ("cut", "2", "100 (unfinished)", pytest.approx(0.6)),
    ]
    assert float(table(out, "ipd_comparison")[1]["aa"]) == 7 / 8 and len(table(out, "overview")) == 4
    assert "counts once" in capsys.readouterr().err and "differ in length" in (out / "report.html").read_text()
    exported = json.loads((out / "marl_eval.json").read_text())
    assert exported["ipd 1"]["ipd"]["aa"]["seed_2"]["step_2"] == {"step_count": 100, "reward": [2.1]}
    assert list(exported["ipd 2"]["ipd"]) == ["longer"] and (out / "figures/ipd_curves.pdf").read_bytes()[:4] == b"%PDF"

    for arguments, message in [
        ([f"runs={{m:[{runs[0]},{runs[3]}]}}"], "runs.m: updates is 3"),
        ([f"runs=[{runs[0]}]", "metric=rewrd"], "unknown metric"),
        ([f"runs=[{tmp_path}/absent]"], "there is no folder"),
        ([], "must list the folders"),
    ]:
        assert run_other(report, *arguments, f"out={tmp_path / 'other'}") == 2 and message in capsys.readouterr().err
    (runs[0] / "summary.json").write_text('{"format": 99}')
    assert run_other(report, f"runs=[{runs[0]}]") == 2 and "has format 99" in capsys.readouterr().err
    assert run_other(report, f"runs=[{runs[1]}]", f"out={out}") == 2 and not (tmp_path / "other").exists()


def edit(path, **changes):
    path.write_text(json.dumps(read_mapping(path) | changes))


def test_other_rules_are_another_game(tmp_path):
    runs = [folder(tmp_path / name, [seed]) for seed, name in enumerate(["plain", "trained", "judged", "newer"])]
    for run in runs[1:3]:
        edit(run / "config.yaml", env={"name": "ipd", "wrappers": {"rusp": {"preset": "training"}}})
    edit(runs[2] / "config.yaml", evaluation={"env": {"wrappers": {"rusp": {"preset": "training"}}}})
    edit(runs[3] / "summary.json", game_version=2)
    games = read_methods([(None, runs)])
    assert [[method.name for method in own] for own in games.values()] == [["plain", "trained"], ["judged"], ["newer"]]


def test_what_is_missing_from_a_folder_hides_nothing_else(tmp_path):
    bare, in_parts = folder(tmp_path / "bare", [0, 1]), folder(tmp_path / "in_parts", [5], lr=0.2)
    (bare / "metrics.jsonl").unlink()
    (bare / "evaluations").mkdir()
    (bare / "evaluations/0001.json").write_text('{"audit": ')
    for name in ("metrics.jsonl", "summary.json"):
        (in_parts / name).unlink()
    folder(in_parts / "parts/0", [5, 6])
    (game,) = read_results([bare, in_parts]).games
    first, second = game.methods
    assert (first.budget, game.final(first, "self_play/reward")) == ("300", [0.3, 1.3])
    assert "cannot be read" in first.notes[0]
    assert list(second.seeds) == [5, 6] and "unfinished" in second.budget


def test_names_stay_text_and_nothing_that_a_folder_names_is_imported(tmp_path, monkeypatch):
    (tmp_path / "trap.py").write_text("raise SystemExit('it was imported')")
    monkeypatch.syspath_prepend(tmp_path)
    name, out = "<script>_$x^{&%", tmp_path / "report"
    folder(tmp_path / "runs" / name, [0, 1], game="trap:Game")
    assert run_other(report, f"runs=[{tmp_path}/runs/*]", "title='<b>'", f"out={out}") == 0
    page = Page((out / "report.html").read_text())
    assert name in page.text and not {"script", "b"} & page.tags and all(x.startswith("data:") for x in page.sources)
    assert (
        r"{\textless{}script\textgreater{}\_\$x\textasciicircum{}\{\&\%}"
        in (out / "tables/trap_game_final.tex").read_text()
    )
    assert r"{[a] \textbackslash{}input} \\" in as_latex([["h"], ["[a]\n\\input"]])


@pytest.mark.slow
def test_the_page_of_stored_results_renders_in_chromium(tmp_path, capsys):
    out = tmp_path / "report"
    assert run_other(report, f"runs=[{STORED / 'run'},{STORED / 'league'}]", f"out={out}") == 0
    page = Page((out / "report.html").read_text("utf-8"))
    for words in ("The exact best response gains", "jaxmarl_social.train", "Tournament league", "random (scripted)"):
        assert words in page.text
    pictures = [Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2]))) for source in page.sources]
    assert "could not be drawn" not in capsys.readouterr().err and (out / "figures/ipd_overview.pdf").exists()
    assert len(pictures) >= 4 and all(np.ptp(np.array(picture.convert("L"))) > 100 for picture in pictures)
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync" + " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    own = [
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path}/profile",
        "--dump-dom",
    ]
    command = [browser, *(f"--{flag}" for flag in flags.split()), *own, (out / "report.html").as_uri()]
    shown = Page(subprocess.run(command, check=True, capture_output=True, encoding="utf-8", timeout=120).stdout)
    assert shown.text.split() == page.text.split() and shown.sources == page.sources and "table" in shown.tags


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["coin_game", "racing", "tag", "cleanup"])
def test_pictures_follow_the_play(name):
    env = js.make(name, **({"map": "small"} if name == "cleanup" else {}))
    pictures = [np.array(own)[:-22] for own in episode_pictures(env, [js.scripted_agent(env, "random")], 0, steps=1)]
    assert len(pictures) == 2 and (pictures[0] != pictures[-1]).any()
    assert all((np.abs(pictures[0] - np.array(seat)).sum(-1) == 0).any() for seat in [(31, 119, 180), (214, 39, 40)])


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("jaxmarl_social.reporting.page.document.Document.figure", lambda *_: None)


def with_final(path, final, **options):
    seeds = list(range(len(next(iter(final.values())))))
    edit(folder(path, seeds, **options) / "summary.json", final=final)
    return path


@pytest.mark.slow
def test_ties_are_ties_and_intervals_stay_within_the_seeds(tmp_path, no_figures):
    rewards = {"a": [3.00001] * 6, "b": [3.0] * 6, "c": [0, 0, 0, 0, 1, 1], "few": [0, 1]}
    for lr, (name, values) in enumerate(rewards.items()):
        with_final(tmp_path / "runs" / name, {"self_play/reward": values}, lr=lr, game="stag_hunt")
    out = tmp_path / "out"
    assert run_other(report, f"runs=[{tmp_path}/runs/*]", "gifs=false", f"out={out}") == 0
    assert float(table(out, "stag_hunt_comparison")[0]["b"]) == 0.5
    for row in csv.DictReader((out / "table.csv").open()):
        values = rewards[row["method"]]
        assert min(values) <= float(row["low"]) <= float(row["iqm"]) <= float(row["high"]) <= max(values)
    text, latex = Page((out / "report.html").read_text()).text, (out / "table.tex").read_text()
    assert "(0.000, 1.000)" in text and "Mutual cooperation earns 4.000, and mutual defection 2.000" in text
    assert latex.count(r"\textbf{\boldmath$3.000$}") == 2


def test_a_tournament_scores_only_the_weights_that_played_in_it(tmp_path):
    comparison = shutil.copytree(STORED.parent / "format_3/comparison", tmp_path / "paper")
    (league,), runs = comparison.glob("tournaments/*"), sorted(comparison.glob("runs/*/*/run-*"))
    groups = read_mapping(league / "summary.json")["groups"]
    for origin in groups["exact_lola"].values():
        origin["fingerprint"] = "of other weights"
    edit(league / "summary.json", groups=groups)
    (game,) = read_results([*runs, league]).games
    assert [method.tournament is not None for method in game.shown] == [False, True]


def test_any_measure_ranks_and_the_jobs_of_a_multirun_are_named_by_what_differs(tmp_path, no_figures):
    for lr, kind, firm in [(0.1, -1, -3), (0.2, -2, -2)]:
        final = {"self_play/reward": [kind] * 2, "vs_always_defect/reward": [firm] * 2}
        with_final(tmp_path / "jobs" / f"algo.lr={lr},env=ipd", final, lr=lr)
    for metric, first in [("self_play/reward", "algo.lr=0.1"), ("vs_always_defect/reward", "algo.lr=0.2")]:
        assert run_other(report, f"runs={tmp_path}/jobs", f"metric={metric}", f"out={tmp_path / first}") == 0
        assert table(tmp_path / first, "ipd_overview")[0]["method"] == first
