"""PPO beside JaxMARL's feed-forward IPPO script: `python -m benchmarks.ippo_speed PYTHON SCRIPT`.

SCRIPT is baselines/IPPO/ippo_ff_mpe.py in a clone of JaxMARL, and PYTHON an interpreter of 3.12 or later that has
`jaxmarl[algs]`. The script runs unedited, with its own config file and its logger disabled. Ours reads the batch, the
epochs and the coefficients from that file, and has the same two networks of 64 x 64 tanh units. Both train 8 seeds on
all cores. Compiling and initialising are outside the clock: the script's time is that of a long run less a short one.
Its orthogonal initialiser is swapped for a normal one of the same scale, because its batched QR hangs XLA's CPU backend
on two cores.
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

from benchmarks.learner_speed import training_speed
from jaxmarl_social.cli.hardware import Hardware
from jaxmarl_social.training.files import read_mapping

SEEDS, SHORT, LONG = 8, 2, 22
GAMES = {"`spread`": ["env=spread"], "JaxMARL's, through the adapter": ["env=jaxmarl", "env.id=MPE_simple_spread_v3"]}
DRIVER = """
import json, runpy, statistics, sys, time, jax, wandb
script, config = sys.argv[1], json.loads(sys.argv[2])
wandb.init(mode="disabled")
from flax.linen import initializers
initializers.orthogonal = lambda gain: initializers.variance_scaling(gain**2, "fan_in", "normal")
train = jax.vmap(jax.jit(runpy.run_path(script)["make_train"](config)))
seconds = []
for _ in range(4):
    start = time.perf_counter()
    jax.block_until_ready(train(jax.random.split(jax.random.PRNGKey(0), config["NUM_SEEDS"])))
    seconds.append(time.perf_counter() - start)
    print(f"A call took {seconds[-1]:.1f} s", file=sys.stderr)
print(seconds[0], statistics.median(seconds[1:]))
"""


def same_settings(config: dict[str, Any]) -> list[str]:
    options = {
        "network": f"{{name:mlp,hidden:[64,64],activation:{config['ACTIVATION']}}}",
        "critic": f"{{weight:{config['VF_COEF']},clip:{config['CLIP_EPS']}}}",
        "weights": "shared",
        "num_envs": config["NUM_ENVS"],
        "rollout_steps": config["NUM_STEPS"],
        "epochs": config["UPDATE_EPOCHS"],
        "minibatches": config["NUM_MINIBATCHES"],
        "gamma": config["GAMMA"],
        "lr": config["LR"],
        "critic_lr": config["LR"],
        "max_grad_norm": config["MAX_GRAD_NORM"],
    }
    return ["algo=ppo", *(f"algo.{key}={value}" for key, value in options.items())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python", type=Path)
    parser.add_argument("script", type=Path)
    arguments = parser.parse_args()
    Hardware(cache_dir=None).set_up()
    config = read_mapping(arguments.script.parent / "config" / "ippo_ff_mpe.yaml")
    config |= {"NUM_SEEDS": SEEDS, "LR": float(config["LR"])}
    steps_per_update = config["NUM_ENVS"] * config["NUM_STEPS"]

    def script_seconds(updates: int) -> list[float]:
        """Of the first call, which compiles, and the median of the later ones."""
        settings = json.dumps(config | {"TOTAL_TIMESTEPS": updates * steps_per_update})
        printed = subprocess.check_output([arguments.python, "-c", DRIVER, arguments.script, settings], text=True)
        return [*map(float, printed.split()[-2:])]

    (_, short), (first, seconds) = script_seconds(SHORT), script_seconds(LONG)
    theirs = SEEDS * (LONG - SHORT) * steps_per_update / (seconds - short)
    print("| Trainer | Game | Steps/s | Ratio | Compile, s |\n|---|---|---|---|---|")
    print(f"| JaxMARL's IPPO | JaxMARL's simple spread | {theirs:,.0f} | | {first - seconds:.0f} |", flush=True)
    for name, game in GAMES.items():
        ours, compiling, _ = training_speed([*same_settings(config), *game], SEEDS, seconds=4)
        print(f"| Ours | {name} | {ours:,.0f} | {ours / theirs:.1f} | {compiling:.0f} |", flush=True)


if __name__ == "__main__":
    main()
