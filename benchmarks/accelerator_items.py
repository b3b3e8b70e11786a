"""What `benchmarks.accelerator` measures. It runs this module once for each item."""

import argparse
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any

import jax
import numpy as np

import jaxmarl_social as js
from benchmarks import breakdown, ippo_speed, tournament_speed
from benchmarks.__main__ import game_rows
from benchmarks.learner_speed import Training, experiment_of, training_speed
from benchmarks.timing import compare
from jaxmarl_social import train
from jaxmarl_social.cli.hardware import Hardware
from jaxmarl_social.core.backend import on_cpu, tracing_for
from jaxmarl_social.core.metrics import as_numbers, pooled
from jaxmarl_social.envs.contract import random_play
from jaxmarl_social.storage.files import write_json
from jaxmarl_social.storage.provenance import provenance
from jaxmarl_social.storage.run_folder import RunFolder

Figures = dict[str, Any]  # a check also says whether it `passed`
# Rounding may turn a sampled action, and with it the rest of one episode.
TOLERANCE = 0.01


def agreement() -> Figures:
    """Two updates and some random play, by an accelerator's code on this device and by a CPU's on the CPU."""
    learner, key = experiment_of(["+exp=ipd_aa"]).algorithm, jax.random.key(1000)

    def measured() -> dict[str, Any]:
        metrics = pooled(jax.lax.scan(lambda state, _: learner.step(state), learner.init(key), length=2)[1])
        played = random_play(js.make("coin_game", horizon=8), key, 256, 16)
        return metrics | pooled(played.metrics, axes=2)

    results = []
    for platform, device in (("gpu", jax.devices()[0]), ("cpu", jax.devices("cpu")[0])):
        with tracing_for(platform), jax.default_device(device), jax.default_matmul_precision("highest"):
            results.append(as_numbers(jax.jit(measured)()))
    ours, cpu = results
    differences = {name: float(abs(ours[name] - cpu[name]) / max(abs(cpu[name]), 1)) for name in cpu}
    worst = float(np.max(list(differences.values())))
    return {"passed": worst < TOLERANCE, "largest_difference": worst}


def learning() -> Figures:
    """`ipd_aa` learns to cooperate, both in one go and when it is resumed half way."""
    with tempfile.TemporaryDirectory() as scratch:
        whole, halves = (RunFolder(Path(scratch, name)) for name in ("whole", "halves"))
        common = ["+exp=ipd_aa", "seeds=16", "seed=1000", f"cache_dir={scratch}/cache"]
        train.main([*common, f"out={whole.path}"])
        train.main([*common, f"out={halves.path}", "updates=300"])
        train.main([*common, f"out={halves.path}", "resume=auto"])
        summary, resumed = whole.summary(), halves.summary()
        rewards = [float(np.median(own["final"]["self_play/reward"])) for own in (summary, resumed)]
        return {
            "passed": min(rewards) > -1.1 and resumed["updates"] == summary["updates"],
            "median_reward": rewards[0],
            "median_reward_resumed": rewards[1],
            "resumed_exactly": whole.rows() == halves.rows(),
        } | {name: summary[name] for name in ("compile_seconds", "run_seconds")}


def seeds(count: str) -> Figures:
    """Whole trainings of `ipd_aa` a second, from the speed of a few updates and without evaluation."""
    experiment, speed = experiment_of(["+exp=ipd_aa"]), training_speed(["+exp=ipd_aa"], int(count))
    steps = experiment.config.updates * experiment.algorithm.steps_per_update
    return {"seeds_per_second": speed.steps_per_second / steps} | speed._asdict()


def learner(experiment: str) -> Figures:
    return {"seeds": _seeds()} | training_speed([f"+exp={experiment}"], _seeds())._asdict()


def game(name: str) -> Figures:
    """Beside its peer, if it has one and that is installed."""
    games = 1024 if on_cpu() else 16384
    fields = ("steps_per_second", "ratio", "compile_seconds")
    return {"games": games} | {
        row.library: {key: getattr(row, key) for key in fields} for row in game_rows(name, games)
    }


def ppo(script: Path | None) -> Figures:
    """On `spread` and on JaxMARL's own game, and with its script beside its IPPO."""
    rows = {row.name: row._asdict() for row in ippo_speed.measure(Path(sys.executable), script)}
    return rows if script else rows | {"note": "JaxMARL's IPPO is not in its wheel: give --ippo to time it."}


def tournament() -> Figures:
    env, count = js.make("ipd"), 32 if on_cpu() else 256
    play = tournament_speed.tournament(env, tournament_speed.members(env, tournament_speed.IPD_NETWORK, count))
    first, seconds, _ = compare({"": play}, repeats=3)[""]
    return {"members": count, "pairs_per_second": count**2 / seconds, "compile_seconds": first - seconds}


def kernels(experiment: str) -> Figures:
    """The slowest kinds, by their shares of all kernels' time."""
    return {"seeds": _seeds(), "shares": breakdown.slowest_kernels(Training([f"+exp={experiment}"], _seeds()))}


def _seeds() -> int:
    return jax.device_count() * (1 if on_cpu() else 64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, kind in [("item", str), ("result", Path), ("--device", str), ("--ippo", Path)]:
        parser.add_argument(name, type=kind)
    arguments = parser.parse_args()
    name, *given = arguments.item.split(":")
    try:
        Hardware(device=arguments.device, cache_dir=name == "learning").set_up()
        figures = ppo(arguments.ippo) if name == "ppo" else globals()[name](*given)
        record = {"status": "done" if figures.pop("passed", True) else "failed", **figures, "machine": provenance()}
    except Exception as error:
        traceback.print_exc()
        record = {"status": "failed", "error": f"{type(error).__name__}: {error}"[:500]}
    write_json(arguments.result, record)


if __name__ == "__main__":
    main()
