"""Each file of docs/examples is trained, and must have the effect that it is for."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social import evaluate, tournament
from jaxmarl_social.config.arguments import load_plugin
from jaxmarl_social.storage.run_folder import RunFolder
from tests.commands import run, run_other

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"
QUICK = ["evaluation.evaluators=[self_play]", "final_rounds=1"]


def example(name):
    load_plugin(str(EXAMPLES / f"{name}.py"))
    return sys.modules[name]


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_an_example_is_short_and_uses_only_public_names(path):
    source = path.read_text(encoding="utf-8")
    nodes = list(ast.walk(ast.parse(source)))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    most_lines = 160 if path.stem == "ppo" else 80  # A whole trainer, where the others are plug-ins.
    assert len(source.splitlines()) < most_lines and "from jaxmarl_social" not in source
    assert {node.attr for node in attributes if ast.unparse(node.value) == "js"} <= set(js.__all__)
    assert {node.attr for node in attributes if node.attr.startswith("_")} <= {"_replace"}


class Lock(js.Env):
    """Each seat is paid for pressing button 0 twelve times in a row, which random play all but never does."""

    symmetric = True

    horizon: int = js.static(12)

    @property
    def action_space(self):
        return js.Discrete(choices=5)

    def reset(self, key):
        return self.show(jnp.zeros(2, jnp.int32), jnp.int32(0))

    def step(self, key, state, actions):
        return self.show((state[0] + 1) * (actions == 0), state[1] + 1)

    def show(self, run, t):
        return (run, t), self.timestep(js.Observation(vector=jax.nn.one_hot(run, 13)), t, run == 12)


@pytest.mark.slow
@pytest.mark.exhaustive
def test_curiosity_opens_a_lock_that_ppo_alone_seldom_does():
    curious = example("curiosity").Curiosity
    options = {"network": js.MLP(hidden=(16,)), "num_envs": 16, "rollout_steps": 12, "lr": 0.01}
    learners = [js.OnPolicy(env=Lock(), reward_transforms=[curious(weight=x)], **options) for x in (0, 1)]
    without, with_it = js.train_agents(learners, seeds=16, updates=250).final["self_play/return"].reshape(2, 16)
    assert with_it.mean() > 0.85 and without.mean() < 0.6  # Alone, a drifting policy now and then finds it.


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_auxiliary_head_predicts_tit_for_tat_and_its_weight_sweeps_from_the_command_line(tmp_path):
    """Random actions keep the learner, and so its opponent, from settling on one action."""
    arguments = ["algo=ppo", "algo.opponent=tit_for_tat", "algo.random_actions=1", "algo.network.hidden=[16]"]
    arguments += ["algo.loss_terms=[predict_others]", "+sweep.algo.loss_terms.predict_others.weight=[0,1]"]
    plugin = ["--plugin", EXAMPLES / "predict_others.py"]
    assert run(*plugin, *arguments, *QUICK, "algo.lr=0.01", "seeds=2", "updates=50", f"out={tmp_path}") == 0
    assert run(*plugin, f"resume={tmp_path}", "updates=75") == 0
    last = [row["train/prediction_accuracy"] for row in RunFolder(tmp_path).rows() if row["update"] == 75]
    assert np.mean(last[:2]) < 0.9 and min(last[2:]) > 0.99


@pytest.mark.slow
@pytest.mark.exhaustive
def test_against_ppo_wolf_earns_the_value_of_a_lopsided_zero_sum_game(tmp_path):
    """The row player's value is 1/9, from mixing 2 : 7. Uniform play earns -1 against the best reply."""
    game = ["env=matrix", "env.payoffs=[[[4,-4],[-3,3]],[[-1,1],[1,-1]]]", "env.horizon=1"]
    arguments = ["algo=mixed", "algo.learners=[wolf,ppo]", "algo.learners.ppo.network.hidden=[]", "algo.num_envs=32"]
    arguments += ["algo.learners.ppo.lr=0.01", "+sweep.algo.learners.0.delta=[0,0.005]", "log_every=200"]
    assert (
        run("--plugin", EXAMPLES / "wolf.py", *game, *arguments, *QUICK, "seeds=4", "updates=600", f"out={tmp_path}")
        == 0
    )
    last = [row["train/reward_0"] for row in RunFolder(tmp_path).rows() if row["update"] == 600]
    assert max(last[:4]) < -0.9 and min(last[4:]) > 1 / 9 - 0.1


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_policy_of_ones_own_is_saved_and_loaded_in_a_fresh_process(tmp_path):
    plugin, out = ["--plugin", EXAMPLES / "reactive.py"], tmp_path / "run"
    arguments = ["algo=reinforce", "algo.opponent=tit_for_tat", "seeds=2", "updates=100"]
    assert run(*plugin, *arguments, f"out={out}") == 0
    code = f"""
import json, jax, reactive, jaxmarl_social as js
agent = js.load_agent({str(out)!r}, 1)
assert type(agent.policy) is reactive.Reactive and type(agent.params) is reactive.Logits
print(json.dumps(agent(None, js.make("ipd").reset(jax.random.key(0))[1])[0].probs[0, 0].item()))
"""
    loaded = subprocess.run([sys.executable, "-c", code], cwd=EXAMPLES, capture_output=True, text=True)
    assert loaded.returncode == 0, loaded.stderr
    assert 0.9 < json.loads(loaded.stdout) == pytest.approx(RunFolder(out).summary()["final"]["policy/start"][1])
    assert run_other(evaluate, *plugin, f"run={out}", "audit=true") == 0
    assert run_other(tournament, *plugin, f"players=[{out},grim]", f"out={tmp_path / 'league'}") == 0
