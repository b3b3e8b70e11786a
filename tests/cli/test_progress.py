import pytest

from jaxmarl_social.jobs.console import who_shares
from tests.commands import run
from tests.drift import DRIFT


@pytest.mark.parametrize(
    ("groups", "sentence"),
    [
        ([(0,)], ""),
        ([(0,), (1,)], "Each learning seat has its own weights."),
        ([(0, 1, 2), (3,)], "Seats 0 to 2 share one set of weights. Every other learning seat has its own."),
        ([(0, 2, 4), (1, 3)], "Seats 0, 2 and 4 share one set of weights. Seats 1 and 3 share one set of weights."),
    ],
)
def test_who_shares_weights_is_put_into_words(groups, sentence):
    assert who_shares(groups) == sentence


def test_the_command_prints_who_shares_weights(tmp_path, capsys, no_pictures):
    assert run(*DRIFT, f"out={tmp_path}") == 0
    assert "Seats 0 and 1 share one set of weights." in capsys.readouterr().out
