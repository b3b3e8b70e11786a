"""Train agents: python -m jaxmarl_social.train [+exp=NAME] [key=value ...]

What to train:
  +exp=ipd_aa algo.lr=1e-3               Run an experiment, with one of its options changed.
  env=stag_hunt algo=ppo env.horizon=32  Train any method on any game, with the defaults tuned for that pair.
  tuned=false                            Use the method's own defaults instead of the tuned ones.
  algo=mixed 'algo.learners=[aa,iql]'    Give each team a different learner.
  seeds=8 updates=600 out=runs/aa        Set the number of seeds, their length and the folder.
  '+sweep.algo.lr=[1e-3,3e-3]'           Try several values of a coefficient in one compiled program.
  --multirun algo.num_envs=64,128        Try several values of any option, one job after another.

Saved runs:
  resume=runs/aa           Continue a run. Add updates=1200 to make it longer.
  out=runs/aa resume=auto  Start a run, or continue it if it exists. This is safe to requeue.
  init_from=runs/aa        Start a new run from the weights of a saved one.

Hardware and logging:
  +preset=gpu                           Require a GPU, and train enough seeds to fill it.
  --multirun ... hydra/launcher=joblib  Run the jobs side by side. On a cluster, use submitit_slurm.
  distributed=true                      Share one job between several hosts.
  wandb=true tensorboard=true           Also log to Weights & Biases or TensorBoard.

Your own files:
  --config-dir DIR  Also find experiments in DIR/exp/ and methods in DIR/algo/.
  --plugin FILE     First run a file that registers your own classes.

The manual's reference describes every key, and a run's config.yaml shows their values.
"""

import contextlib
import shlex
import signal
import textwrap
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from jaxmarl_social.cli.launcher import Launcher
from jaxmarl_social.cli.process import run_and_exit
from jaxmarl_social.cli.worker import handed_over
from jaxmarl_social.config.arguments import Arguments, parse
from jaxmarl_social.config.files import choices
from jaxmarl_social.config.request import Request, resolve
from jaxmarl_social.core.built_in import GAMES, MECHANISMS
from jaxmarl_social.core.signals import stopping_gently
from jaxmarl_social.storage.run_folder import libraries_named

if TYPE_CHECKING:
    from jaxmarl_social.jobs.console import Terminal
    from jaxmarl_social.jobs.plan import Plan


def help_text() -> str:
    lists: dict[str, Iterable[str]]
    lists = {"Experiments (+exp=)": choices("exp"), "Games (env=)": GAMES.listed(), "Learners (algo=)": choices("algo")}
    lists["Mechanisms, each with PPO (algo=)"] = MECHANISMS
    wrap = textwrap.TextWrapper(100, initial_indent="  ", subsequent_indent="  ").fill
    return "\n".join([__doc__, *(f"{title}:\n{wrap(', '.join(names))}" for title, names in lists.items())])


def main(argv: Sequence[str]) -> int:
    arguments, stamp = parse(argv, multirun=True), time.strftime("%Y%m%d-%H%M%S")
    if handed := handed_over():
        return _train_in_turn([handed])
    launcher, arguments = Launcher.taken_from(arguments)
    requests = {subfolder: _request(job, stamp, subfolder) for subfolder, job in arguments.each_job()}
    if launcher is None:
        return _train_in_turn(list(requests.values()))
    launcher.check(requests.values())
    _check_without_devices(list(requests.values()))
    return launcher.launch(requests, argv, stamp)


def _request(job: Arguments, stamp: str, subfolder: str) -> Request:
    name = "multirun" if subfolder else job.values.get("exp") or job.values.get("env")
    default_out = f"runs/{name.replace('/', '-') if isinstance(name, str) else 'run'}-{stamp}"
    return resolve(job.values, job.config_dir, job.plugins, default_out, subfolder)


def _check_without_devices(requests: Sequence[Request]) -> None:
    """On the CPU, as a login node has no GPU and a worker needs all of it."""
    requests[0].hardware.replace(device="cpu", distributed=None).set_up()

    from jaxmarl_social.jobs.train import check_request

    for request in requests:
        check_request(request)


def _train_in_turn(requests: Sequence[Request]) -> int:
    hardware, worst = requests[0].hardware, 0
    hardware.set_up()

    from jaxmarl_social.core.xla.hosts import anywhere, is_writer
    from jaxmarl_social.jobs.console import Terminal, make_console
    from jaxmarl_social.jobs.train import plan_request

    terminal = Terminal(make_console(quiet=not is_writer()))
    # Between jobs, a lone process may just end. One of several must go on to where they all can.
    with stopping_gently(lambda: None, terminal.signals) if hardware.distributed else contextlib.nullcontext():
        plans = [plan_request(request) for request in requests]  # All are checked before any trains.
        for request, plan in zip(requests, plans, strict=True):
            if (worst := max(worst, _train(plan, request.plugins, terminal))) > 128:
                break
        anywhere(True)  # The writer may still be drawing.
    return worst


def _train(plan: "Plan", plugins: Sequence[str], terminal: "Terminal") -> int:
    from jaxmarl_social.jobs.observer import Stopped
    from jaxmarl_social.jobs.train import train_plan

    try:
        return 0 if train_plan(plan, terminal) else 1
    except Stopped as stop:
        config = plan.experiment.config
        needed = dict.fromkeys([*plugins, *libraries_named(config.to_config())])
        words = [f"resume={stop.folder}", *(f"--plugin={plugin}" for plugin in needed)]
        if config.wandb:
            words += [f"wandb.{key}={value}" for key, value in config.wandb.to_config().items() if value]
        terminal.note(f"Stopped and saved at update {stop.update}. To continue:")
        terminal.note(f"  python -m jaxmarl_social.train {shlex.join(words)}")
        return 128 + (terminal.signals or [signal.SIGTERM])[0]


if __name__ == "__main__":
    run_and_exit(main, help_text)
