"""Train agents: python -m jaxmarl_social.train [+exp=NAME] [key=value ...]

  +exp=ipd_aa seeds=8 updates=600 algo.lr=1e-3 out=runs/aa   an experiment, with changes
  env=stag_hunt algo=ppo env.horizon=32                      any game with any learner
  resume=runs/aa [updates=1200]                              exactly where it stopped, or further
  +exp=ipd_aa out=runs/aa resume=auto                        start or continue: safe to requeue
  +exp=ipd_aa init_from=runs/aa                              a new run from saved weights
  wandb=true tensorboard=true                                also log there
  --config-dir DIR                                           also find experiments in DIR/exp/

A misspelt key lists the known ones; a run's config.yaml shows them all with their values.
"""

import contextlib
import shlex
import sys
import textwrap
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxmarl_social.cli.arguments import GROUPS, Arguments, choices, composed, overridden, parse
from jaxmarl_social.cli.process import run_command, set_up_jax, stopping_gently
from jaxmarl_social.core.errors import ConfigError, unknown

if TYPE_CHECKING:
    from rich.console import Console

    from jaxmarl_social.training.run_folder import RunFolder
    from jaxmarl_social.training.runner import Job

_COMMAND_KEYS = ("out", "resume", "cache_dir")


def help_text() -> str:
    from jaxmarl_social.envs import list_envs

    lists = {"Experiments (+exp=)": choices("exp"), "Games (env=)": list_envs(), "Learners (algo=)": choices("algo")}
    wrap = textwrap.TextWrapper(100, initial_indent="  ", subsequent_indent="  ").fill
    return "\n".join([__doc__, *(f"{title}:\n{wrap(', '.join(names))}" for title, names in lists.items())])


def main(argv: Sequence[str]) -> int:
    from jaxmarl_social.cli.progress import ProgressDisplay, make_console
    from jaxmarl_social.training.experiment import build_experiment
    from jaxmarl_social.training.session import prepare_job, run_job

    settings, folder, resume, cache_dir = _read_settings(parse(argv))
    set_up_jax(cache_dir)
    experiment = build_experiment(settings)
    job, console = prepare_job(experiment, folder, resume), make_console()
    console.print(f"Training {len(job.seeds)} seeds on {experiment.config.env['name']} into {folder.path}")
    with stopping_gently(job.interrupt) as signals, contextlib.closing(ProgressDisplay(console)) as progress:
        run_job(job, experiment.config, folder, resume, [progress])
    if job.final is None:
        console.print(f"Stopped and saved at update {job.progress.update}. To continue:")
        console.print(f"  python -m jaxmarl_social.train {shlex.quote(f'resume={folder.path}')}")
        return 128 + signals[0]
    return _report(job, folder, console)


def _read_settings(arguments: Arguments) -> tuple[dict[str, Any], "RunFolder", bool, Any]:
    """The run's settings, its folder, whether it may continue a run there, and the compilation cache."""
    from jaxmarl_social.training.experiment import RunConfig
    from jaxmarl_social.training.run_folder import RunFolder

    values = arguments.values
    resume, out = values.get("resume"), values.get("out")
    chooses = any(isinstance(values.get(group), str) for group in GROUPS)
    if resume not in (None, "auto"):
        if out and RunFolder(out).path != RunFolder(resume).path:
            raise ConfigError("a run continues in its own folder. To branch off it, use init_from.", "out")
        out, stored = resume, RunFolder(resume).config()
    settings = (
        overridden(stored, values) if resume not in (None, "auto") and not chooses else composed("train", arguments)
    )
    if "updates" in values and "steps" not in values:
        settings["steps"] = None  # A stored budget of steps would overrule what was typed.
    known = [*RunConfig.option_names(), *_COMMAND_KEYS, "exp"]
    for key in settings:
        if key not in known:
            raise ConfigError(unknown("option", key, known), key)
    own = {key: settings.pop(key, default) for key, default in zip(_COMMAND_KEYS, (None, None, True), strict=True)}
    resume, out = resume or own["resume"], out or own["out"]
    if resume == "auto" and not out:
        raise ConfigError("resume=auto needs out=, the folder to start or continue in.")
    name = values.get("exp") or values.get("env") or "run"
    return (
        settings,
        RunFolder(str(out or _new_folder(name if isinstance(name, str) else "run"))),
        bool(resume),
        own["cache_dir"],
    )


def _new_folder(name: str) -> Path:
    return Path("runs") / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"


def _report(job: "Job", folder: "RunFolder", console: "Console") -> int:
    from jaxmarl_social.reporting.curves import curves_figure, save_figure
    from jaxmarl_social.reporting.tables import metrics_table

    assert job.final is not None
    progress = job.progress
    per_seat = not job.algorithm.env.symmetric or job.programs.agent_count > 1
    if progress.reached_target:
        console.print(f"Every seed reached the target at update {progress.update}.")
    if job.finite.any():
        console.print(metrics_table({name: values.tolist() for name, values in job.final.items()}, per_seat))
        rows = [row for row in folder.rows() if row["seed"] not in progress.diverged]
        save_figure(curves_figure(rows, per_seat), folder.curves_path)
    for seed, update in progress.diverged.items():
        console.print(f"Left out: seed {seed} turned non-finite by update {update}.")
    console.print(f"{job.env_steps:,} steps a seed in {progress.run_seconds:.1f} s. Saved in {folder.path}")
    return 0 if job.finite.any() else 1


if __name__ == "__main__":
    sys.exit(run_command(main, help_text, sys.argv[1:]))
