"""Train experiments on seeds that they were not tuned on, store their figures, and write them into the manual.

    python -m benchmarks.reproduce [EXPERIMENT ...] [--out runs/reproduce]

Finished runs in the folder are reused, and unfinished ones continue. `benchmarks.results` describes the targets.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from typing import Any

import jax
import numpy as np

import jaxmarl_social as js
from benchmarks import results, tables
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.request import resolve
from jaxmarl_social.core.errors import unknown
from jaxmarl_social.core.metrics import as_numbers, as_rates
from jaxmarl_social.evaluation.statistics import finite_values
from jaxmarl_social.jobs.experiment import build_experiment
from jaxmarl_social.learners.departures import departures
from jaxmarl_social.storage.run_folder import RunFolder

FIRST_SEED = 1000  # tuning uses seeds below 100
RANDOM_ROUNDS, RANDOM_STEPS = 8, 200_000  # random play lasts at least so many evaluations, and players' steps


def targets() -> dict[str, Any]:
    return {name: target for topic in results.topics().values() for name, target in topic.items()}


def command_of(name: str, target: dict[str, Any]) -> list[str]:
    """`experiment` and `overrides` let a target be a variation of an experiment, or with a null one, any command."""
    experiment = target.get("experiment", name)
    return ([f"+exp={experiment}"] if experiment else []) + target.get("overrides", [])


def train(name: str, target: dict[str, Any], folder: RunFolder) -> None:
    arguments = command_of(name, target)
    arguments += [f"seeds={target['seeds']}", f"seed={target.get('first_seed', FIRST_SEED)}"]
    arguments += [f"out={folder.path}", "resume=auto"]
    if subprocess.run([sys.executable, "-m", "jaxmarl_social.train", *arguments]).returncode:
        sys.exit(f"{name} did not finish.")


def values(final: dict[str, Any], figure: dict[str, Any]) -> np.ndarray:
    """By seed; NaN where there is none."""
    less = final[figure["minus"]] if "minus" in figure else 0
    return np.array(final[figure["metric"]], float) - np.array(less, float)


def random_play(name: str, target: dict[str, Any]) -> dict[str, float]:
    """What the experiment's own evaluators say of random players, for the metrics of the target that they measure."""
    experiment = build_experiment(resolve(parse(command_of(name, target)).values).settings)
    agents = [js.scripted_agent(experiment.evaluation_env, "random")]
    # A learner's own account of its reward, exact or over a trial, stands beside that of random self-play.
    wanted = {
        metric: metric.replace("exact/", "self_play/").replace("trial/", "self_play/")
        for figure in target["figures"]
        for metric in (figure["metric"], figure.get("minus"))
        if metric
    }
    found = {}
    for evaluator in experiment.evaluators:
        steps = evaluator.episodes * evaluator.env.budgeted_length * evaluator.env.num_agents
        keys = jax.random.split(jax.random.key(FIRST_SEED), max(RANDOM_ROUNDS, RANDOM_STEPS // steps))
        rounds = jax.jit(
            lambda keys, evaluator=evaluator: jax.lax.map(lambda key: as_rates(evaluator(agents, key)), keys)
        )
        if any(metric.startswith(tuple(rounds.eval_shape(keys))) for metric in wanted.values()):
            found |= as_numbers(jax.tree.map(lambda part: part.sum(0), rounds(keys)))
    return {metric: float(found[source]) for metric, source in wanted.items() if source in found}


def result_of(name: str, target: dict[str, Any], folder: RunFolder) -> dict[str, Any]:
    """What is stored of a finished run. A seed succeeds if it meets every bound of its experiment."""
    summary, stages = folder.summary(), map(RunFolder, folder.path.glob("stages/*"))
    final, seeds = summary["final"], len(summary["seeds"])
    seconds = summary["cpu_seconds"] + sum(stage.summary()["cpu_seconds"] for stage in stages)
    bounded = [figure for figure in target["figures"] if {"at_least", "at_most"} & set(figure)]
    successes = sum(all(results.meets(values(final, x)[seed], x) for x in bounded) for seed in range(seeds))
    random, figures = random_play(name, target), {}
    for figure in target["figures"]:
        found = {}
        if len(by_seed := finite_values(values(final, figure))):
            found = {"mean": by_seed.mean(), "lowest": by_seed.min(), "highest": by_seed.max()}
        if figure["metric"] in random and np.isfinite(by_chance := values(random, figure)):
            found["random"] = by_chance
        figures[results.label(figure)] = {key: float(f"{value:.7g}") for key, value in found.items()}
    return {
        "setup": tables.setup() | {"version": summary["versions"]["jaxmarl_social"]},
        "seeds": seeds,
        "successes": successes if bounded else None,
        "cpu_seconds": float(f"{seconds / seeds:.2g}"),
        "departures": list(departures(folder.config()["algo"])),
        "figures": figures,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("experiments", nargs="*", help="by default all")
    parser.add_argument("--out", type=Path, default=Path("runs/reproduce"))
    parser.add_argument("--table-only", action="store_true", help="train nothing, and report the finished runs")
    arguments, known = parser.parse_args(), targets()
    for name in set(arguments.experiments) - set(known):
        parser.error(unknown("experiment", name, known))

    for name in arguments.experiments or known:
        folder = RunFolder(arguments.out / name)
        if not arguments.table_only:
            train(name, known[name], folder)
        if folder.summary_path.exists() and folder.summary()["finished"]:
            result = result_of(name, known[name], folder)
            tables.write(results.STORED / f"{name}.json", result)
            results.write_tables()
            print(tables.markdown(list(results.rows(name, known[name], result))), flush=True)
            jax.clear_caches()


if __name__ == "__main__":
    main()
