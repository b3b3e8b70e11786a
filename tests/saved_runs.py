"""Players whose behaviour is known, and run folders that hold them without any training."""

import jax
import numpy as np

import jaxmarl_social as js
from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.jobs.experiment import build_experiment
from jaxmarl_social.storage.compatibility import describe_game
from jaxmarl_social.storage.files import write_yaml
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.saved_agents import store_agents
from tests.commands import untuned_settings

# The chance of cooperating at the start and after CC, CD, DC and DD.
COOPERATOR, DEFECTOR, TIT_FOR_TAT, MOSTLY_KIND = (1,) * 5, (0,) * 5, (1, 1, 0, 1, 0), (0.7,) * 5


def random_agent(env, network, seed=0, scale=1.0):
    network = network.fitted_to(env.observation_space)
    policy, random = NetworkPolicy(network=network, action_space=env.action_space), np.random.default_rng(seed)
    shapes = jax.eval_shape(lambda: policy.init(jax.random.key(0), env.observation_space))
    params = jax.tree.map(lambda x: random.normal(0, scale, x.shape).astype(np.float32), shapes)
    return js.Agent(policy=policy, seats=tuple(range(env.num_agents)), params=params)


def memory_one(chances, seats=(0, 1)):
    """A linear network for a 2 x 2 matrix game."""
    chances = np.array(chances, np.float32)
    kernel = np.log(np.stack([chances, 1 - chances], axis=1) + np.float32(1e-30))
    policy = NetworkPolicy(network=js.MLP(hidden=()), action_space=js.Discrete(choices=2))
    params = {"network": {"output": {"kernel": kernel, "bias": np.zeros(2, np.float32)}}}
    return js.Agent(policy=policy, seats=seats, params=params)


def write_run(path, seeds, *arguments, update=10, diverged=(), roles=None, **game):
    """A checkpoint of the run that `arguments` describe. `seeds` has an agent, or a list of them, for each seed.

    `roles` adds other networks in the same form, and `game` overrides what the checkpoint says of its game.
    """
    experiment, folder = (
        build_experiment(untuned_settings(f"seeds={len(seeds)}", *arguments)),
        RunFolder(path),
    )
    folder.path.mkdir(parents=True, exist_ok=True)
    write_yaml(folder.config_path, experiment.config.to_config())
    stacked = {
        role: jax.tree.map(lambda *leaves: np.stack(leaves), *(x if isinstance(x, list) else [x] for x in agents))
        for role, agents in {"agent": seeds, **(roles or {})}.items()
    }
    described, arrays = store_agents(stacked)
    manifest = {
        "seeds": experiment.config.seed_list,
        "progress": {"diverged": dict.fromkeys(diverged, update)},
        "game": describe_game(experiment.algorithm.env) | game,
        "agents": described,
    }
    folder.checkpoints.write(update, {"agents": arrays}, manifest)
    return folder.path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
