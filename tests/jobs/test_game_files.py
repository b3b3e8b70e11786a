"""A run's config holds its tables and maps, wherever it names their files."""

import pytest
import yaml

from jaxmarl_social.jobs.experiment import build_experiment

NFG = 'NFG 1 R "" {{ "a" "b" }} {{ 2 2 }} {0} {0} 5 0 0 5 1 1'
TABLE, MAP = {"name": "matrix", "payoffs": "b.nfg"}, {"name": "cleanup", "map": "b.txt"}


def stored(settings):
    config = build_experiment({"algo": {"name": "on_policy"}, "updates": 2} | settings).config
    return yaml.safe_load(yaml.safe_dump(config.to_config()))


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"env": TABLE | {"payoffs": "a.nfg"}},
        {"env": TABLE, "evaluation": {"env": {"payoffs": "a.nfg"}}},
        {"env": TABLE, "sweep": {"env.payoffs": ["b.nfg", "a.nfg"]}},
        {"env": MAP | {"map": "a.txt", "num_agents": 2}},
        {"env": MAP | {"num_agents": 2}, "evaluation": {"env": {"map": "a.txt", "legend": "ssd"}}},
        {"env": MAP, "curriculum": {"num_agents": [2, 3], "changes": [{"env": {"map": "a.txt"}}]}},
    ],
)
def test_a_config_stands_without_its_files_and_follows_their_content(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"a.nfg": NFG.format(3), "b.nfg": NFG.format(4), "a.txt": "HRPPB", "b.txt": "HFPPPB"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    first = stored(settings)
    (tmp_path / "a.nfg").write_text(NFG.format(2))
    (tmp_path / "a.txt").write_text("RHPPB")
    assert stored(settings) != first
    for name in files:
        (tmp_path / name).unlink()
    assert stored(first) == first and "a.txt" not in str(first)
