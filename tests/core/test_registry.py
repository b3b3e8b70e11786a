import sys
import types

import pytest

import jaxmarl_social as js
from jaxmarl_social.core.built_in import ALGORITHMS, LEARNERS

CELL = """
import jaxmarl_social as js

@js.register({name!r})
class {kind}(js.Learner):
    rate: float = js.leaf({rate})
"""


@pytest.fixture
def define(monkeypatch):
    """Runs a class's definition in a notebook's cell, or in another module."""
    for registry in (ALGORITHMS, LEARNERS):
        monkeypatch.setattr(registry, "_classes", dict(registry._classes))

    def define(name="mine", kind="Mine", rate=1, module="__main__"):
        monkeypatch.setitem(sys.modules, module, types.ModuleType(module))
        exec(CELL.format(name=name, kind=kind, rate=rate), vars(sys.modules[module]))

    return define


@pytest.mark.parametrize("change", [{}, {"kind": "Renamed"}, {"module": "moved_to_a_file"}])
def test_a_cell_that_runs_again_replaces_its_class(define, change):
    define()
    define(rate=2, **change)
    assert js.Algorithm.from_config("mine", env=js.make("ipd")).learner.rate == js.Learner.from_config("mine").rate == 2


@pytest.mark.parametrize("other", [{"module": "second"}, {"kind": "Other"}])
def test_another_class_cannot_take_a_name(define, other):
    define(module="first")
    names = ALGORITHMS.names()
    with pytest.raises(js.ConfigError, match="there is already a learner"):
        define(**{"module": "first", "rate": 2} | other)
    assert js.Algorithm.from_config("mine", env=js.make("ipd")).learner.rate == 1 and ALGORITHMS.names() == names
