"""Play a saved run: python -m jaxmarl_social.evaluate run=FOLDER [key=value ...]

run=runs/aa                        every finite seed, judged as at the end of training, on fresh episodes
checkpoint=450                     an earlier checkpoint
role=best_response                 another of the networks that the run saved
greedy=true                        take the likeliest action in place of sampling
episodes=4096 seed=1               how many episodes each seed plays, and which
env.horizon=100 env=stag_hunt      changed options, or another game with the same spaces
'evaluators=[exploitability]'      what to measure
out=results.json                   a new file, or a folder; by default the next number in RUN/evaluations/
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from jaxmarl_social.cli.arguments import overridden, parse
from jaxmarl_social.cli.process import run_command, set_up_jax


def help_text() -> str:
    from jaxmarl_social.evaluation.evaluators import Evaluator

    assert Evaluator.registry is not None
    return f"{__doc__}\nEvaluators: {', '.join(Evaluator.registry.names())}"


def main(argv: Sequence[str]) -> int:
    from jaxmarl_social.cli.progress import make_console
    from jaxmarl_social.reporting.tables import metrics_table
    from jaxmarl_social.workflows.evaluate_run import EvaluateConfig, ResultFiles, RunEvaluation

    settings = overridden({}, parse(argv).values)
    set_up_jax(settings.pop("cache_dir", True))
    config, console = EvaluateConfig.from_config(settings), make_console()
    evaluation = RunEvaluation(config)
    run = evaluation.run
    files = ResultFiles(config.out or Path(run.path, "evaluations"))
    console.print(
        f"Evaluating {len(evaluation.seeds)} seeds of {run.path} at update {run.update}, "
        f"{'sampling' if evaluation.samples else 'greedy'}, on {evaluation.episodes:,} episodes each"
    )
    results = evaluation.results()
    path = files.write(results)
    console.print(metrics_table(results["final"], evaluation.separate_weights or not evaluation.env.symmetric))
    console.print(f"Saved in {path}")
    return 0


if __name__ == "__main__":
    sys.exit(run_command(main, help_text, sys.argv[1:]))
