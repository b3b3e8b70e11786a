"""The one reader of the YAML that people write, and the bounds that stored YAML shares with it."""

import pytest
import yaml

import jaxmarl_social as js
from jaxmarl_social.core.typed_files import parse_stored, read_typed
from jaxmarl_social.envs.machines import find_strategy

READERS = {
    "typed": read_typed,
    "stored": lambda path: parse_stored(path.read_bytes(), path),
}
MANY_ALIASES = "a0: &a0 [1,1,1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i},*a{i},*a{i}]\n" for i in range(30))
MANY_MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{i + 1}: &a{i + 1} {{<<: [*a{i},*a{i}]}}\n" for i in range(20))
DEEP_ALIASES = "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(60))


@pytest.fixture
def written(tmp_path):
    def write(text):
        (path := tmp_path / "mine.yaml").write_text(text)
        return path

    return write


@pytest.mark.parametrize(
    ("calm", "angry"),
    [
        *[("1.1", "1.10"), ("1", "01"), ("1", "1.0"), ("1000", "1e3"), ("1_0", "10"), ("0", "-0"), ("0x10", "16")],
        *[("on", "yes"), ("true", "1"), ("no", "off"), ("null", "~"), ("2026-01-01", "1:30"), ("010", "8")],
    ],
)
def test_states_whose_names_yaml_would_merge_stay_apart(written, calm, angry):
    after = f"    C: {calm}\n    D: {angry}\n"
    states = f"  {angry}:\n    cooperate: 0\n{after}  {calm}:\n    cooperate: 1\n{after}"
    entry = read_typed(written(f"start: {calm}\nstates:\n{states}"))
    machine = find_strategy(js.make("ipd"), entry)[0]
    assert machine.cooperates[:2].tolist() == [1, 0] and machine.following[:2].tolist() == [[0, 1, 0, 1]] * 2


def test_values_keep_their_types_and_aliases_and_merges_work(written):
    text = "base: &base {lr: 1e-3, on: true, day: 2026-01-01}\nno: {<<: *base, lr: 2.5E2}\n3: [-1e1, null]"
    base = {"lr": 0.001, "on": True, "day": "2026-01-01"}
    assert read_typed(written(text)) == {"base": base, "no": base | {"lr": 250}, 3: [-10, None]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trial: {background: grim}\ntrial: {focal: all}", "line 2: the key 'trial' comes twice"),
        ("a:\n  1: {x: 1}\n  '1': {y: 1}", r"line 3: the key 'a\.1' comes twice"),
        ("a: 1\na: {b: 2}", "the key 'a' comes twice"),
        ("updates: 1:30", "base 60"),
        ("a: !!bool perhaps", "perhaps"),
        pytest.param("#" * 2_000_001, "limit of 2,000,000 characters", id="too long"),
    ],
)
def test_a_typed_file_that_would_be_misread_is_refused(written, text, message):
    with pytest.raises(js.ConfigError, match=rf"mine\.yaml.*{message}"):
        read_typed(written(text))


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MANY_ALIASES, "aliases stand for more"),
        (MANY_MERGES, "aliases stand for more"),
        (DEEP_ALIASES, "nested more deeply"),
        ("a: &a {more: *a}", r"alias \*a is part of what it stands for"),
        ("lr: " + "[" * 60 + "]" * 60, "nested more deeply"),
    ],
    ids=["aliases", "merges", "deep aliases", "an alias of itself", "deep"],
)
def test_a_file_without_bounds_is_refused_in_one_line(written, reader, text, message):
    with pytest.raises(js.ConfigError, match=rf"^cannot read .*mine\.yaml, line \d+: .*{message}[^\n]*$"):
        READERS[reader](written(text))


def test_stored_yaml_reads_back_as_it_was_written():
    config = {"name": "1e3", "states": {True: {"C": True}, 1.1: {"C": "1.10"}}, "lr": 1e-5}
    assert parse_stored(yaml.safe_dump(config), "config.yaml") == config
