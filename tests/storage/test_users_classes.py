"""A stored run is played with the classes that trained it, and a script's class is keyed by all that it uses."""

import argparse
import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import pytest
from flax import nnx

import jaxmarl_social as js
from jaxmarl_social.agents import nnx_bridge
from jaxmarl_social.config.values import plain
from jaxmarl_social.core.built_in import GAMES, NETWORKS
from jaxmarl_social.jobs.scratch_runs import _saved_agent
from jaxmarl_social.storage.plugins import code_key
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.run_request import check_same_classes, write_request

pytestmark = pytest.mark.filterwarnings("ignore:your .* takes the place")
ENV = js.make("ipd")


@pytest.fixture(autouse=True)
def restored_registries(monkeypatch):
    for registry in (GAMES, NETWORKS):
        monkeypatch.setattr(registry, "_classes", dict(registry._classes))
        monkeypatch.setattr(registry, "_adopted", dict(registry._adopted))


def defined(source, **variables):
    namespace = {"js": js, "nn": nn, "functools": functools, **variables}
    exec(source, namespace)
    return namespace["Mine"]


def module_class(scale=1):
    return defined(f"class Mine(nn.Module):\n def __call__(self, obs): return {scale} * obs.flat()")


def saved(module):
    policy = js.NetworkPolicy(network=js.Network.from_config(module), action_space=ENV.action_space)
    return _saved_agent(js.Agent(policy=policy, seats=(0, 1), params={"weights": jnp.zeros(1)}), ENV).run


def test_a_saved_agent_keeps_the_built_in_network_whose_name_the_user_has_taken():
    before = js.load_agent("pretrained/ipd_aa").policy
    js.register(before.network.to_config()["name"])(module_class())
    assert js.load_agent("pretrained/ipd_aa").policy == before


def test_an_agent_of_the_users_network_is_not_played_by_the_built_in_one_of_that_name():
    mine = js.register("mlp")(module_class())
    run = saved(mine())
    assert js.load_agent(run).policy.network.named_class is mine
    del NETWORKS._classes["mlp"]
    with pytest.raises(js.ConfigError, match="trained with your own 'mlp'"):
        js.load_agent(run)


def test_loading_warns_if_the_code_of_a_network_has_changed(recwarn):
    run = saved(module_class()())
    NETWORKS.adopt(module_class())
    js.load_agent(run)
    assert not [x for x in recwarn if "has changed" in str(x.message)]
    NETWORKS.adopt(module_class(scale=2))
    with pytest.warns(UserWarning, match="the code of Mine has changed"):
        js.load_agent(run)


class OnlyImported(nnx.Module):
    def __init__(self, width=2, *, rngs):
        self.linear = nnx.Linear(5, width, rngs=rngs)


def test_another_process_opens_the_agent_of_a_module_that_it_has_only_imported():
    run = saved(OnlyImported(rngs=nnx.Rngs(0)))
    NETWORKS._adopted.clear()
    nnx_bridge._INSTANCES.clear()
    assert js.load_agent(run).policy.network.module.instance.linear.out_features == 2


def test_a_run_is_not_judged_on_the_other_game_of_its_name(tmp_path):
    write_request(folder := RunFolder(tmp_path), {}, ["ipd"])
    with pytest.raises(js.ConfigError, match="trained with your own 'ipd'"):
        check_same_classes(folder.stage(0), ENV)
    js.register("ipd")(type("Mine", (type(js.make("stag_hunt")),), {}))
    check_same_classes(folder, js.make("ipd"))
    with pytest.raises(js.ConfigError, match="trained with the built-in 'ipd'"):
        js.evaluate_run("pretrained/ipd_aa", progress=False)
    with pytest.raises(js.ConfigError, match="trained with the built-in 'ipd'"):
        _ = js.load_run("pretrained/ipd_aa").env


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        ("class Mine(nn.Module):\n act: object = {}", "nn.relu", "nn.relu6"),
        ("class Mine(js.Advantage):\n act = staticmethod({})", "nn.relu", "nn.tanh"),
        ("act = {}\nclass Mine(nn.Module):\n def __call__(self, x): return act(x)", "nn.relu", "nn.tanh"),
        ("class Mine(nn.Module):\n def __call__(self, x, scale={}): return scale * x", 1, 2),
        ("class Block(nn.Module):\n width: int = {}\nclass Mine(nn.Module):\n def setup(self): Block()", 1, 2),
        ("class A:\n def f(self): return {}\nclass B(A): pass\nclass Mine(nn.Module):\n def setup(self): B()", 1, 2),
        ("args = Namespace(scale={})\nclass Mine(nn.Module):\n def __call__(self, x): return args.scale * x", 1, 2),
        ("f = functools.partial(pow, {})\nclass Mine(nn.Module):\n def __call__(self, x): return f(x)", 1, 2),
        ("def make(f):\n class M(nn.Module):\n  def g(self): return f()\n return M\nMine = make(lambda: {})", 1, 2),
    ],
)
def test_a_scripts_class_is_keyed_by_what_it_uses(source, old, new):
    first, again, other = (code_key(defined(source.format(x), Namespace=argparse.Namespace)) for x in (old, old, new))
    assert first == again != other


class Unregistered(nnx.Module):
    def __init__(self, rate=0.1, activation=nnx.relu, seed=0):
        self.scale = nnx.Param(jnp.full(5, float(seed)))
        self.dropout, self.activation = nnx.Dropout(rate, rngs=nnx.Rngs(0)), activation

    def initialize_carry(self, rng, input_shape):
        return jnp.zeros(input_shape)

    def __call__(self, carry, obs):
        return carry, self.dropout(self.activation(self.scale * obs.flat()))


def test_an_unregistered_nnx_instance_has_a_config_that_tells_it_from_others():
    config = plain(Unregistered(rate=0.3))
    assert config == plain(Unregistered(rate=0.3))
    others = [Unregistered(), Unregistered(0.3, nnx.relu6), Unregistered(0.3, seed=1)]
    assert len({config["instance"], *(plain(module)["instance"] for module in others)}) == 4
    network = js.Network.from_config(config).fitted_to(ENV.observation_space)
    assert network.module.instance.dropout.rate == 0.3 and network.to_config() == config
    assert network.initial_memory(3).shape == (3, 5)
    with pytest.raises(js.ConfigError, match="Repeat the call"):
        js.Network.from_config(config | {"instance": "nnx-of-another-process"})
    with pytest.raises(js.ConfigError, match="holds the function <lambda>"):
        plain(Unregistered(activation=lambda x: x))


@pytest.mark.parametrize(
    ("methods", "cause"),
    [
        ("def __call__(self, carry, obs): pass", "needs a method initialize_carry"),
        ("def initialize_carry(self, rng, shape): return nn.GRUCell(2).initialize_carry(rng, shape)", "parent=None"),
        ("def initialize_carry(self, rng, shape): return zeros(shape)\n def __call__(self, obs): pass", "must take"),
    ],
)
def test_a_cell_of_the_wrong_form_is_refused_by_its_cause(methods, cause):
    module = defined(f"class Mine(nn.Module):\n {methods}", zeros=jnp.zeros)()
    with pytest.raises(js.ConfigError, match=cause):
        jax.eval_shape(js.OnPolicy(env=ENV, network=module).init, jax.random.key(0))
