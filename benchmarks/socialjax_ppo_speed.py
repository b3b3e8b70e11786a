"""PPO on the full Harvest beside SocialJax's IPPO script: `python -m benchmarks.socialjax_ppo_speed CHECKOUT`.

The script runs unedited, with its own config files and with Weights & Biases turned off. Ours has the same network,
shared by the 7 players, and the same batch, epochs and coefficients. Each trains one seed on its own Harvest: see
`benchmarks.grid_speed` for how they differ. The first update, which compiles, is outside the clock.

The script's batch is 256 games of 1,000 steps, which takes a CPU far too long. There the default is the smallest batch
that keeps the script's minibatch of 512 steps, and with it the work for each step.
"""

import argparse
import importlib
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any
from unittest import mock

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import jaxmarl_social as js
from benchmarks.game_speed import positive
from benchmarks.grid_speed import checkout_of
from benchmarks.learner_speed import Training
from benchmarks.timing import compare
from jaxmarl_social.agents.networks import Head, Pass
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.storage.files import read_mapping

UPDATES = 3  # that are timed


@js.register("socialjax_cnn")
class SocialJaxCNN(js.Network):
    """Three padded convolutions and a layer of 64, which the critic shares, and then the actor's own layer of 64."""

    def forward(self, memory: Any, obs: js.Observation, first: Array, head: Head) -> Pass:
        x = obs.image.reshape(-1, *obs.image.shape[-3:]).astype(jnp.float32)
        for side in (5, 3, 3):
            x = nn.relu(nn.Conv(32, (side, side))(x))
        features = nn.relu(nn.Dense(64)(x.reshape(*obs.image.shape[:-3], -1)))
        return Pass(head(nn.relu(nn.Dense(64)(features))), features, None)


def script_config(checkout: Path, games: int | None, steps: int | None) -> dict[str, Any]:
    """The script's settings. Another batch has as many minibatches as keeps their size."""
    folder = checkout / "algorithms" / "IPPO" / "config"
    base, harvest = read_mapping(folder / "ippo_base.yaml"), read_mapping(folder / "ippo_cnn_harvest_open.yaml")
    config = base | harvest | {"ENV_KWARGS": base["ENV_KWARGS"] | harvest["ENV_KWARGS"]}
    config |= {name: float(config[name]) for name in ("REW_SHAPING_HORIZON", "SHAPING_BEGIN")}
    minibatch = config["NUM_ENVS"] * config["NUM_STEPS"] // config["NUM_MINIBATCHES"]
    games, steps = games or config["NUM_ENVS"], steps or config["NUM_STEPS"]
    if games * steps % minibatch:
        raise js.ConfigError(f"--games times --steps must be a multiple of the script's minibatch, {minibatch}.")
    sizes = {"NUM_ENVS": games, "NUM_STEPS": steps, "NUM_MINIBATCHES": games * steps // minibatch}
    return config | sizes | {"TOTAL_TIMESTEPS": (1 + UPDATES) * games * steps}


def script_seconds(checkout: Path, config: dict[str, Any]) -> float:
    """For one update. The script logs after each, so a clock takes the logger's place."""
    os.environ["WANDB_MODE"] = "disabled"
    sys.path.append(str(checkout))
    script, ends = importlib.import_module("algorithms.IPPO.ippo_cnn_harvest_open"), []
    with mock.patch.object(script.wandb, "log", lambda metrics: ends.append(time.perf_counter())):
        jax.block_until_ready(jax.jit(script.make_train(dict(config)))(jax.random.PRNGKey(1000)))
        jax.effects_barrier()
    return statistics.median(np.diff(ends))


def our_seconds(config: dict[str, Any]) -> float:
    """For one update."""
    options = {
        "network": "{name:socialjax_cnn}",
        "critic.shared": "true",
        "critic.network": "{name:mlp,hidden:[64]}",
        "critic.weight": config["VF_COEF"],
        "critic.clip": config["CLIP_EPS"],
        "weights": "shared",
        "num_envs": config["NUM_ENVS"],
        "rollout_steps": config["NUM_STEPS"],
        "epochs": config["UPDATE_EPOCHS"],
        "minibatches": config["NUM_MINIBATCHES"],
        "gamma": config["GAMMA"],
        "gae_lambda": config["GAE_LAMBDA"],
        "clip": config["CLIP_EPS"],
        "entropy": config["ENT_COEF"],
        "lr": config["LR"],
        "critic_lr": config["LR"],
        "max_grad_norm": config["MAX_GRAD_NORM"],
    }
    training = Training(["env=harvest", "algo=ppo", *(f"algo.{k}={v}" for k, v in options.items())])
    return compare({"": lambda: training.advance(1)}, UPDATES)[""].seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=checkout_of("socialjax"))
    parser.add_argument("--games", type=positive, help="by default the script's, or 16 on a CPU")
    parser.add_argument("--steps", type=positive, help="of a rollout; by default the script's, or 32 on a CPU")
    arguments = parser.parse_args()
    Hardware(cache_dir=None).set_up()
    games, steps = (16, 32) if jax.default_backend() == "cpu" else (None, None)
    try:
        config = script_config(arguments.checkout, arguments.games or games, arguments.steps or steps)
    except js.ConfigError as error:
        parser.error(str(error))
    batch = config["NUM_ENVS"] * config["NUM_STEPS"]
    ours, theirs = batch / our_seconds(config), batch / script_seconds(arguments.checkout, config)
    print(f"{config['NUM_ENVS']} games x {config['NUM_STEPS']} steps on {jax.devices()[0].device_kind}")
    print(f"  Our PPO            {ours:>12,.0f} steps/s\n  SocialJax's IPPO   {theirs:>12,.0f} steps/s")
    print(f"  Ratio {ours / theirs:.2f}. Our views have 9 planes and theirs 15, so our first layer is the smaller.")


if __name__ == "__main__":
    main()
