"""PPO beside JaxMARL's feed-forward IPPO script: `python -m benchmarks.ippo_speed PYTHON SCRIPT`.

SCRIPT is baselines/IPPO/ippo_ff_mpe.py in a clone of JaxMARL, and PYTHON an interpreter that has
`jaxmarl[algs]`. The script runs unedited, with its own config file and its logger disabled. Ours reads the batch, the
epochs and the coefficients from that file, and has the same two networks of 64 x 64 tanh units. Both train 8 seeds on
all cores. Compiling and initialising are outside the clock: the script's time is that of a long run less a short one.
Its orthogonal initialiser is swapped for a normal one of the same scale, because its batched QR hangs XLA's CPU backend
on two cores.
"""

import argparse
import json
import math
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import tables
from benchmarks.learner_speed import training_speed
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.storage.files import read_mapping

SEEDS, SHORT, LONG = 8, 2, 22
GAMES = {
    "Ours on `spread`": ["env=spread"],
    "Ours on JaxMARL's game, through the adapter": ["env=jaxmarl", "env.id=MPE_simple_spread_v3"],
}
# The script's settings at commit c793d09, for timing ours where it is absent.
SCRIPT_CONFIG = {
    **{"NUM_ENVS": 16, "NUM_STEPS": 128, "UPDATE_EPOCHS": 4, "NUM_MINIBATCHES": 4, "ACTIVATION": "tanh"},
    **{"LR": 2.5e-4, "GAMMA": 0.99, "CLIP_EPS": 0.2, "VF_COEF": 0.5, "MAX_GRAD_NORM": 0.5},
}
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


class Row(NamedTuple):
    name: str
    steps_per_second: float
    ratio: float  # to the script's
    compile_seconds: float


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


def measure(python: Path, script: Path | None) -> Iterator[Row]:
    """The script's row, if there is one, and then ours."""
    config = read_mapping(script.parent / "config" / "ippo_ff_mpe.yaml") if script else SCRIPT_CONFIG
    config = config | {"NUM_SEEDS": SEEDS, "LR": float(config["LR"])}
    steps_per_update, theirs = config["NUM_ENVS"] * config["NUM_STEPS"], math.nan

    def script_seconds(updates: int) -> list[float]:
        """Of the first call, which compiles, and the median of the later ones."""
        settings = json.dumps(config | {"TOTAL_TIMESTEPS": updates * steps_per_update})
        printed = subprocess.check_output([python, "-c", DRIVER, script, settings], text=True)
        return [*map(float, printed.split()[-2:])]

    if script:
        (_, short), (first, seconds) = script_seconds(SHORT), script_seconds(LONG)
        theirs = SEEDS * (LONG - SHORT) * steps_per_update / (seconds - short)
        yield Row("JaxMARL's IPPO on its simple spread", theirs, 1.0, first - seconds)
    for name, game in GAMES.items():
        ours, compiling, _ = training_speed([*same_settings(config), *game], SEEDS, seconds=4)
        yield Row(name, ours, ours / theirs, compiling)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python", type=Path)
    parser.add_argument("script", type=Path)
    tables.add_store_option(parser)
    arguments = parser.parse_args()
    Hardware(cache_dir=None).set_up()
    headings = ("Trainer", "Steps/s", "Ratio", "Seconds to compile")
    rows = [dict(zip(headings, row, strict=True)) for row in measure(arguments.python, arguments.script)]
    tables.publish("ippo_speed", rows, arguments.store)


if __name__ == "__main__":
    main()
