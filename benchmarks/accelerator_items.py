"""What `benchmarks.accelerator` measures. It runs this module once for each item."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path
from typing import Any

import jax
import numpy as np

import jaxmarl_social as js
from benchmarks import breakdown, game_speed, grid_speed, ippo_speed, socialjax_ppo_speed, tournament_speed
from benchmarks.accelerator import PEERS
from benchmarks.learner_speed import Training, experiment_of, training_speed
from benchmarks.timing import compare, seconds_a_call
from jaxmarl_social import train
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.core.metrics import as_numbers, as_rates, pooled
from jaxmarl_social.core.xla.backend import on_cpu, tracing_for
from jaxmarl_social.envs.contract import random_play
from jaxmarl_social.storage.files import write_json
from jaxmarl_social.storage.provenance import provenance
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.training import cost

Figures = dict[str, Any]  # a check also says whether it `passed`
# Rounding may turn a sampled action, and with it the rest of one episode.
TOLERANCE = 0.01
# PPO with the default network and epochs, where an experiment's recurrent network and pool would be another job.
PLAIN_PPO = ("env=coin_game", "algo=ppo")


def agreement() -> Figures:
    """Two updates, some random play and the networks' layers, by an accelerator's code here and a CPU's on the CPU."""
    learner, key = experiment_of(["+exp=ipd_aa"]).algorithm, jax.random.key(1000)

    def measured() -> dict[str, Any]:
        metrics = pooled(jax.lax.scan(lambda state, _: learner.step(state), learner.init(key), length=2)[1])
        played = random_play(js.make("coin_game", horizon=8), key, 256, 16)
        return metrics | pooled(played.metrics, axes=2) | as_rates(_network_outputs(key))

    results = []
    for platform, device in (("gpu", jax.devices()[0]), ("cpu", jax.devices("cpu")[0])):
        with tracing_for(platform), jax.default_device(device), jax.default_matmul_precision("highest"):
            results.append(as_numbers(jax.jit(measured)()))
    ours, cpu = results
    differences = {name: float(abs(ours[name] - cpu[name]) / max(abs(cpu[name]), 1)) for name in cpu}
    worst = float(np.max(list(differences.values())))
    return {"passed": worst < TOLERANCE, "largest_difference": worst}


def _network_outputs(key: jax.Array) -> dict[str, jax.Array]:
    """Of each network whose layers depend on the device, for random observations of 3 steps and 2 seats."""
    shapes = {"vector": (4,), "image": (7, 7, 3), "others": (1, 3), "entities": (2, 3)}
    obs = js.Observation(**{name: jax.random.uniform(key, (3, 2, *shape)) for name, shape in shapes.items()})
    obs = obs._replace(links=np.ones((3, 2, 2), bool))
    space, outputs = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape[2:], x.dtype), obs), {}
    for network in (js.GRU(conv=(4,)), js.Attention(), js.MPNN(width=16, entity_attention=True)):
        fitted = network.fitted_to(space)
        params, memory = fitted.init(key, space, 2), fitted.initial_memory(2)
        outputs[type(network).__name__] = fitted.unroll(params, memory, obs, np.zeros(3, bool))[0]
    return outputs


def command() -> Figures:
    """The main command from start to exit, with an empty compilation cache and then again."""
    preset = "seeds=2" if on_cpu() else "+preset=gpu"
    # The command takes its memory as a user's would.
    environment = {name: value for name, value in os.environ.items() if name != "XLA_PYTHON_CLIENT_PREALLOCATE"}
    figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        for cache in ("cold", "warm"):
            arguments = ["+exp=ipd_aa", preset, "seed=1000", f"cache_dir={scratch}/cache", f"out={scratch}/{cache}"]
            start = time.perf_counter()
            subprocess.run([sys.executable, "-m", "jaxmarl_social.train", *arguments], env=environment, check=True)
            figures[f"{cache}_seconds"] = time.perf_counter() - start
            summary = RunFolder(Path(scratch, cache)).summary()
            figures |= {f"{cache}_{name}": summary[name] for name in ("compile_seconds", "run_seconds")}
    return figures | {"seeds": len(summary["seeds"])}


def learning(dtype: str) -> Figures:
    """`ipd_aa` learns to cooperate, both in one go and when it is resumed half way."""
    with tempfile.TemporaryDirectory() as scratch:
        whole, halves = (RunFolder(Path(scratch, name)) for name in ("whole", "halves"))
        common = ["+exp=ipd_aa", f"algo.network.dtype={dtype}", "seeds=16", "seed=1000", f"cache_dir={scratch}/cache"]
        train.main([*common, f"out={whole.path}"])
        train.main([*common, f"out={halves.path}", "updates=300"])
        train.main([*common, f"out={halves.path}", "resume=auto"])
        summary, resumed = whole.summary(), halves.summary()
        rewards = [float(np.median(run["final"]["self_play/reward"])) for run in (summary, resumed)]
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


def learner(experiment: str, dtype: str = "float32") -> Figures:
    """Beside its speed and memory are what the library estimates for them, so that its constants can be fitted."""
    arguments, count = [f"+exp={experiment}", f"algo.network.dtype={dtype}"], _seeds(experiment)
    speed, algorithm = training_speed(arguments, count), experiment_of(arguments).algorithm
    estimate = cost.seconds(algorithm.step, jax.eval_shape(algorithm.init, jax.random.key(0)), runs=count)
    peak = (jax.local_devices()[0].memory_stats() or {}).get("peak_bytes_in_use")
    return speed._asdict() | {
        "seeds": count,
        "estimated_steps_per_second": count * algorithm.steps_per_update / estimate,
        "peak_megabytes": peak and peak / 1e6,
    }


def one_seed(dtype: str) -> Figures:
    """One seed of PPO on the Coin Game, at its best among batches that grow until they no longer fit or pay."""
    speeds: dict[int, Any] = {}
    for games in (256, 1024) if on_cpu() else (2**14, 2**16, 2**18, 2**20):
        try:
            speed = training_speed([*PLAIN_PPO, f"algo.network.dtype={dtype}", f"algo.num_envs={games}"])
        except jax.errors.JaxRuntimeError as error:
            if not speeds or "RESOURCE_EXHAUSTED" not in str(error):
                raise
            break
        gains = all(speed.steps_per_second > 1.05 * earlier.steps_per_second for earlier in speeds.values())
        speeds[games] = speed
        if not gains:
            break
    best = max(speeds, key=lambda games: speeds[games].steps_per_second)
    by_games = {str(games): speed.steps_per_second for games, speed in speeds.items()}
    return {"games": best, "by_games": by_games} | speeds[best]._asdict()


def game(name: str) -> Figures:
    """Beside its peer, if that is installed."""
    return _race(game_speed.contestants(name), (1024,) if on_cpu() else (4096, 16384, 65536))


def commons(name: str, socialjax: Path) -> Figures:
    peer = grid_speed.socialjax_game(socialjax, {"harvest": "commons_harvest__open", "cleanup": "clean_up"}[name])
    games = {game_speed.OURS: game_speed.our_game(name), "SocialJax": peer}
    return _race(games, (4,) if on_cpu() else (128, 1024, 4096))


def _race(games: dict[str, game_speed.Game], batches: tuple[int, ...]) -> Figures:
    """Each library at the batch size that suits it best. Ours comes first."""
    entrants = {library: game_speed.at_its_best(game, batches) for library, game in games.items()}
    seconds = seconds_a_call({library: entrant.play for library, entrant in entrants.items()}, repeats=7)
    rates = {library: x.games * x.steps / seconds[library] for library, x in entrants.items()}
    ours, *peers = rates.values()
    figures = {library: {"games": x.games, "steps_per_second": rates[library]} for library, x in entrants.items()}
    return figures | {"ratio": ours / peers[0] if peers else None}


def ppo(ippo: Path) -> Figures:
    """On `spread` and on JaxMARL's own game, beside JaxMARL's IPPO script. The ratio is that on `spread`."""
    rows = list(ippo_speed.measure(Path(sys.executable), ippo))
    return {row.name: row._asdict() for row in rows} | {"ratio": rows[1].ratio}


def socialjax_ppo(socialjax: Path) -> Figures:
    """On the full Harvest, with the network and batch of SocialJax's IPPO script."""
    config = socialjax_ppo_speed.script_config(socialjax, *((16, 32) if on_cpu() else (None, None)))
    ours, theirs = socialjax_ppo_speed.our_seconds(config), socialjax_ppo_speed.script_seconds(socialjax, config)
    batch = config["NUM_ENVS"] * config["NUM_STEPS"]
    return {"steps_per_second": batch / ours, "their_steps_per_second": batch / theirs, "ratio": theirs / ours}


def tournament() -> Figures:
    env, count = js.make("ipd"), 32 if on_cpu() else 256
    play = tournament_speed.tournament(env, tournament_speed.members(env, tournament_speed.IPD_NETWORK, count))
    first, seconds, _ = compare({"": play}, repeats=3)[""]
    return {"members": count, "pairs_per_second": count**2 / seconds, "compile_seconds": first - seconds}


def kernels(experiment: str) -> Figures:
    """The slowest kinds, by their shares of all kernels' time."""
    count = _seeds(experiment)
    return {"seeds": count, "shares": breakdown.slowest_kernels(Training([f"+exp={experiment}"], count))}


def _seeds(experiment: str) -> int:
    on_accelerator = 256 if experiment == "ipd_aa" else 64
    return jax.device_count() * (1 if on_cpu() else on_accelerator)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, kind in [("item", str), ("result", Path), ("--device", str), ("--ippo", Path), ("--socialjax", Path)]:
        parser.add_argument(name, type=kind)
    arguments = parser.parse_args()
    name, *given = arguments.item.split(":")
    try:
        Hardware(device=arguments.device, cache_dir=name == "learning").set_up()
        paths = [getattr(arguments, PEERS[name])] if name in PEERS else []
        figures = globals()[name](*given, *paths)
        record = {"status": "done" if figures.pop("passed", True) else "failed", **figures, "machine": provenance()}
    except Exception as error:
        traceback.print_exc()
        record = {"status": "failed", "error": f"{type(error).__name__}: {error}"[:500]}
    write_json(arguments.result, record)


if __name__ == "__main__":
    main()
