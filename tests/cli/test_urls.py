"""Only the compilation cache may be a URL. None is ever opened here."""

from pathlib import Path

import jax
import pytest

import jaxmarl_social as js
from jaxmarl_social import evaluate, report, tournament, train
from jaxmarl_social.config.hardware import Hardware
from tests.commands import run_other

URL = "gs://bucket/folder"


@pytest.fixture
def configured(monkeypatch):
    """What JAX would have been told."""
    values = {}
    monkeypatch.setattr(jax.config, "update", values.__setitem__)
    monkeypatch.setattr("jaxmarl_social.config.hardware.find_spec", lambda _: None)
    return values


@pytest.mark.parametrize(("url", "package"), [(URL, "gcsfs"), ("s3://bucket/a", "s3fs")])
@pytest.mark.parametrize("typed", [True, False])
def test_the_cache_gets_a_url_as_it_is(configured, monkeypatch, url, package, typed):
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", "other" if typed else url)
    with pytest.warns(UserWarning, match=f"pip install {package}"):
        Hardware(cache_dir=url if typed else True).set_up()
    assert configured["jax_compilation_cache_dir"] == url
    assert configured["jax_persistent_cache_enable_xla_caches"] == "none"


@pytest.mark.parametrize("url", ["ftp://host/a", "gs:/bucket"])
def test_a_url_that_the_cache_would_take_for_a_path_is_refused(configured, url):
    with pytest.raises(js.ConfigError, match="cache_dir: must be a path, or a URL that starts with one of gs://"):
        Hardware(cache_dir=url).set_up()


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        *((train, f"{key}=URL") for key in ("out", "resume", "init_from", "--config-dir", "--plugin", "env.payoffs")),
        (train, "algo.opponent=URL"),
        (train, "env=harvest env.map=URL"),
        (train, "--config-dir=. +exp=out"),
        (train, "--config-dir=. +exp=init_from"),
        *((evaluate, f"run=a {key}=URL") for key in ("run", "out", "gif")),
        *((tournament, f"players={players}") for players in ("[URL]", "{a:URL}", "{a:{run:URL}}")),
        (tournament, "players=[tit_for_tat] env=ipd out=URL"),
        *((report, f"{key}=[URL]") for key in ("runs", "tournaments")),
        (report, "runs=[a] out=URL"),
    ],
)
def test_any_other_url_is_refused_in_one_line(command, arguments, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("exp").mkdir()
    for key in ("out", "init_from"):
        Path(f"exp/{key}.yaml").write_text(f"{key}: {URL}")
    assert run_other(command, *arguments.replace("URL", URL).split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert f"'{URL}' is a URL" in line and list(Path().iterdir()) == [Path("exp")]


@pytest.mark.parametrize("kind", [str, Path])
def test_load_agent_refuses_a_url(kind):
    with pytest.raises(js.ConfigError, match="is a URL"):
        js.load_agent(kind(URL))
