"""Maps in the legends of other programs, and in every form."""

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.envs import env_config, with_options

KEY = jax.random.key(0)
WALL, WATER, WASTE = 0, 9, 10  # planes of a view


def rows(game, picture, **options):
    """The map in our letters, which its config must give again."""
    env = js.make(game, map=picture, num_agents=1, **options)
    assert js.make(**env_config(env)).layout == env.layout
    return list(env.layout.rows)


@pytest.mark.usefixtures("unoptimised")
def test_a_player_sees_waste_where_h_is_beside_r():
    picture = "@@@@@@@\n@HHR B@\n@HHSPB@\n@HR  B@\n@@@@@@@\n"
    view = jax.jit(js.make("cleanup", map=picture, num_agents=1, ahead=8, behind=8, side=8).reset)(KEY)[1].obs.image[0]
    assert [(~view[..., WALL]).sum(), view[..., WATER].sum(), view[..., WASTE].sum()] == [15, 3, 5]


@pytest.mark.parametrize(
    ("game", "picture", "ours"),
    [
        ("harvest", "@@@@@@\n@PA A@\n@A@ A@\n@@@@@@\n", "WWWWWW WPA.AW WAW.AW WWWWWW"),
        ("harvest", "WQIA\nWPIA\n", "WQ.A WP.A"),
        ("cleanup", "WFHHFFW\nW=+~SfW\nWP<~S>W\nW^T;,TW\nWBBssBW\n", "WFHHFFW W..SS.W WP.SS.W W.B..BW WBB..BW"),
    ],
)
def test_other_programs_letters(game, picture, ours):
    assert rows(game, picture) == ours.split()


@pytest.mark.parametrize(
    ("picture", "legend", "ours"),
    [
        ("WHH PB", "auto", "WHH.PB"),
        ("HH PB", "auto", "HH.PB"),
        ("@HF PB", "auto", "WHF.PB"),
        ("@HH PB", "auto", "WFF.PB"),
        ("WHR.PB", "auto", "WFH.PB"),
        ("@RF.PB", "auto", "WHF.PB"),
        ("@HH.PB", "melting_pot", "WHH.PB"),
        ("@HH.PB", "ssd", "WFF.PB"),
        ("@HR PB", "ssd", "WFH.PB"),
    ],
)
def test_what_h_means(picture, legend, ours):
    assert rows("cleanup", [picture], legend=legend) == [ours]


@pytest.mark.parametrize(
    ("picture", "legend"), [("HRF PB", "auto"), ("@HH.PB", "auto"), ("HF PB", "ssd"), ("HR PB", "melting_pot")]
)
def test_mixed_legends_are_refused(picture, legend):
    with pytest.raises(js.ConfigError, match="H is waste in .* legend=ssd"):
        rows("cleanup", [picture], legend=legend)


def test_one_map_in_two_legends_has_one_config():
    ours, theirs = (env_config(js.make("cleanup", map=[row], num_agents=1)) for row in ("WFH.PB", "@HR PB"))
    assert ours == theirs and "legend" not in ours


def test_a_shipped_map_keeps_its_own_legend():
    env = js.make("cleanup", map=["HR PB"], legend="ssd", num_agents=1)
    assert with_options(env, {"map": "small"}).layout == js.make("cleanup", map="small").layout


@pytest.mark.parametrize(
    "picture",
    [["A P", "AAW"], ("A P\n", "AAW\n"), ["", "A P  ", "AAW", ""], np.array([list("A P"), list("AAW")])],
)
def test_a_map_may_be_its_rows(picture):
    assert rows("harvest", picture) == ["A.P", "AAW"]


def test_rows_that_fill_a_rectangle_keep_their_floor():
    assert rows("harvest", ["   ", "AP "]) == ["...", "AP."]


@pytest.mark.parametrize("picture", [7, None, [1, 2], {"AP", "PA"}, {"AP": 1}, b"AP\n"])
def test_other_values_are_refused(picture):
    with pytest.raises(js.ConfigError, match="map: must be .* a list of rows"):
        rows("harvest", picture)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["P A\r\nWP \r\n", "P A\nWP\n\n  \n", "\nP A \t \nWP", "P\xa0A\rWP\r"])
def test_the_form_of_a_file_changes_nothing(tmp_path, text, encoding):
    (file := tmp_path / "map.txt").write_bytes(text.encode(encoding))
    for source in (file, str(file)):
        assert env_config(js.make("harvest", map=source, num_agents=2))["map"] == "P.A\nWP.\n"
