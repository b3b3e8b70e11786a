"""Shaper beside pax: `taskset -c 0 python -m benchmarks.shaper_speed [PYTHON CLONE]`.

CLONE is a clone of ucl-dark/pax, and PYTHON runs it. Both train one seed at the
settings of its `shaper_v_tabular`, with fewer candidates: a GRU of 16 against tabular PPO of 2 epochs of 4 minibatches,
in trials of 100 episodes of 100 steps in 2 games. pax runs unedited, with its logger off. A time is the median of whole
generations, after those that compile. Our PPO in self-play on the same game is timed too.

Beside its own requirements, pax needs these versions, so its JAX is not ours:

    pip install jax==0.4.23 jaxlib==0.4.23 'numpy<2' 'scipy<1.12' flax==0.7.5 dm-haiku==0.0.11 optax==0.1.7
    pip install chex==0.1.85 distrax==0.1.5 gymnax==0.0.6 evosax==0.1.5 orbax-checkpoint==0.4.8
    pip install tensorflow-probability==0.23.0
"""

import argparse
import itertools
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from benchmarks import tables
from benchmarks.learner_speed import training_speed
from jaxmarl_social.config.hardware import Hardware

CANDIDATES, CO_LEARNERS, EPISODES, STEPS, GAMES = 64, 2, 100, 100, 2
OURS = [
    *("+exp=ipd_shaper", f"env.horizon={STEPS}", f"algo.episodes={EPISODES}", f"algo.num_envs={GAMES}"),
    *(f"algo.outer.candidates={CANDIDATES}", f"algo.outer.co_learners={CO_LEARNERS}", "algo.network.memory=16"),
    *("algo.co_learner.epochs=2", "algo.co_learner.minibatches=4", "algo.co_learner.critic.clip=0.2"),
]
THEIRS = [
    *("+experiment/ipd=shaper_v_tabular", "++wandb.log=False", "++num_devices=1", "++num_iters=8"),
    *(f"++popsize={CANDIDATES}", f"++num_opps={CO_LEARNERS}"),
]
DRIVER = """
import runpy, time, jax
from pax.runners.runner_evo import EvoRunner
build = EvoRunner.__init__
def timed(self, *arguments):
    build(self, *arguments)
    rollout = self.rollout
    def stamped(*inputs):
        results = jax.block_until_ready(rollout(*inputs))
        print("stamp", time.perf_counter())
        return results
    self.rollout = stamped
    print("stamp", time.perf_counter())
EvoRunner.__init__ = timed
runpy.run_module("pax.experiment", run_name="__main__", alter_sys=True)
"""


def pax_speed(python: Path, clone: Path) -> tuple[float, float]:
    """Steps a second, and the seconds of compiling."""
    environment = os.environ | {"PYTHONPATH": str(clone.resolve()), "WANDB_MODE": "disabled"}
    with tempfile.TemporaryDirectory() as scratch:
        printed = subprocess.check_output(
            [python.absolute(), "-c", DRIVER, *THEIRS], text=True, cwd=scratch, env=environment
        )
    stamps = [float(line.split()[1]) for line in printed.splitlines() if line.startswith("stamp")]
    first, _, *later = (after - before for before, after in itertools.pairwise(stamps))
    seconds = statistics.median(later)
    return CANDIDATES * CO_LEARNERS * EPISODES * STEPS * GAMES / seconds, first - seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python", type=Path, nargs="?")
    parser.add_argument("clone", type=Path, nargs="?")
    tables.add_store_option(parser)
    arguments = parser.parse_args()
    if arguments.python and not (arguments.clone and (arguments.clone / "pax").is_dir()):
        parser.error("the second argument must be a clone of pax.")
    Hardware(cache_dir=None).set_up()
    speeds = {
        "Our Shaper": training_speed(OURS, seconds=4)[:2],
        **({"pax's Shaper": pax_speed(arguments.python, arguments.clone)} if arguments.python else {}),
        "Our PPO": training_speed(["+exp=ipd_ppo"], seconds=4)[:2],
    }
    ours = speeds["Our Shaper"][0]
    rows = [
        {"Trainer": name, "Steps/s": speed, "Our Shaper's ratio": ours / speed, "Seconds to compile": compiling}
        for name, (speed, compiling) in speeds.items()
    ]
    tables.publish("shaper_speed", rows, arguments.store)


if __name__ == "__main__":
    main()
