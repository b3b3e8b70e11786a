"""Checkpoints in pieces, of which a host reads only its own."""

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.training import memory
from jaxmarl_social.training.programs import Programs, Run, Variant
from tests.commands import run
from tests.drift import DRIFT, Drift, logit


@pytest.mark.slow
def test_a_run_in_many_pieces_is_the_same_run_and_a_reader_needs_only_its_own(tmp_path, monkeypatch, no_pictures):
    command = [*DRIFT, "+sweep.algo.lr=[0.1,1]", "algo.ballast=1000"]
    assert run(*command, f"out={tmp_path / 'whole'}") == 0
    monkeypatch.setattr(memory, "PIECE_BYTES", 9000)
    assert (
        run(*command, "updates=4", f"out={tmp_path / 'pieces'}")
        == run(f"resume={tmp_path / 'pieces'}", "updates=8")
        == 0
    )
    whole, pieces = (RunFolder(tmp_path / name).checkpoints.at(8) for name in ("whole", "pieces"))
    assert pieces.manifest["pieces"]["state"] == {"state": [0, 1], "state_2": [2, 3], "state_4": [4, 5]}
    np.testing.assert_equal(pieces.read("state"), whole.read("state"))
    assert [logit(js.load_agent(pieces.path, 0, setting=own)) for own in (0, 1)] == pytest.approx([0.8, 8], abs=0.2)

    (pieces.path / "state_2.npz").unlink()
    np.testing.assert_equal(pieces.read("state", [5, 0]), {name: x[[5, 0]] for name, x in whole.read("state").items()})
    with pytest.raises(js.ConfigError, match="is damaged"):
        pieces.verify()


def test_copies_of_the_weights_that_a_run_starts_from_can_each_be_used_up():
    class WithTarget(Drift):
        def warm_start(self, state, weights):
            return state._replace(weights=weights, ballast=weights["network"]["output"]["bias"])

    for runs in ([Run(0, 0)], [Run(0, 0), Run(0, 1), Run(0, 2)]):
        programs = Programs([Variant(WithTarget(env=js.make("ipd"), ballast=2), ())], runs)
        programs.compile()
        weights = jax.tree.map(lambda x: np.full(x.shape, 3, x.dtype), programs.host_shapes.weights)
        states = programs.to_host(programs.advance(programs.init(weights), 2)[0])
        assert (states.ballast == 3).all()
        assert states.weights["network"]["output"]["bias"][:, 0] == pytest.approx(3.2, abs=0.1)
