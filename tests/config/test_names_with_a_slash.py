"""Melting Pot's games have a slash in their names."""

import pytest

import jaxmarl_social as js
from jaxmarl_social import train
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.entries import read_games

NAME = "melting_pot/commons_harvest__closed"


@pytest.mark.parametrize(
    ("typed", "nearest"),
    [
        ("commons_harvest__closed", NAME),
        ("meltingpot/commons_harvest_closed", NAME),
        ("melting_pot/cleanup", "melting_pot/clean_up"),
        ("harvst", "harvest"),
    ],
)
def test_an_unknown_name_gets_the_nearest(typed, nearest):
    with pytest.raises(js.ConfigError, match=f"Did you mean '{nearest}'"):
        js.make(typed)


def test_a_command_finds_the_tuned_defaults_and_names_one_folder():
    request = train._request(parse([f"env={NAME}"]), "1", "")
    assert request.settings["env"]["name"] == NAME and request.tuning.are_known
    assert request.out.parts[-2:] == ("runs", "melting_pot-commons_harvest__closed-1")


@pytest.mark.parametrize("games", [f"[{NAME}]", "{" + NAME + ":{horizon:5}}", "[{name:" + NAME + "}]"])
def test_a_comparison_labels_a_game_by_its_whole_name(games):
    labelled = read_games(parse([f"games={games}"]).values["games"])
    assert list(labelled) == [NAME] and labelled[NAME]["env"] == NAME
