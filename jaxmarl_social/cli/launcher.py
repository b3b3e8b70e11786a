"""Handing the jobs of a --multirun to one of Hydra's launchers, and saying how they ended."""

import contextlib
import shlex
import shutil
import sys
import tempfile
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from signal import SIGINT
from typing import Any, NamedTuple

from hydra import compose, initialize_config_dir
from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from jaxmarl_social.cli.arguments import CONFIGS, Arguments, choices, composing
from jaxmarl_social.cli.grammar import Alternatives
from jaxmarl_social.cli.own_configs import search_path
from jaxmarl_social.cli.process import stopping_gently
from jaxmarl_social.cli.request import Request
from jaxmarl_social.cli.worker import Task, blocked
from jaxmarl_social.config.hardware import usable_cores
from jaxmarl_social.core.errors import ConfigError, unknown
from jaxmarl_social.storage.files import writing
from jaxmarl_social.storage.links import subfolder

_CHOICE, _OPTION = "hydra/launcher", "hydra.launcher."
_EXTRAS = {"joblib": "joblib", "submitit_local": "submitit", "submitit_slurm": "submitit"}
# Hydra is to keep no logs, copies of the config or folders of its own.
_QUIET = ["hydra/hydra_logging=none", "hydra/job_logging=none", "hydra.output_subdir=null", "hydra.sweep.subdir=."]
_LOCAL_SIGNAL_DELAY = 30  # seconds before its time limit at which submitit signals a local job


class Launcher(NamedTuple):
    options: DictConfig  # Hydra's `hydra.launcher`

    @classmethod
    def taken_from(cls, arguments: Arguments) -> tuple["Launcher | None", Arguments]:
        """The one that the arguments or their experiment choose, and the other arguments. None runs jobs in turn."""
        own = {key: x for key, x in arguments.values.items() if key.startswith(("hydra.", "hydra/"))}
        others = arguments._replace(values={key: x for key, x in arguments.values.items() if key not in own})
        for key, value in own.items():
            if key != _CHOICE and not key.startswith(_OPTION):
                raise ConfigError(f"Hydra's only keys here are {_CHOICE} and {_OPTION}*. The folder is out=.", key)
            if not arguments.multirun:
                raise ConfigError("needs --multirun.", key)
            if isinstance(value, Alternatives):
                raise ConfigError("takes one value for all jobs. Put text with commas in quotes of its own.", key)
        if not arguments.multirun:
            return None, others
        options = _chosen(own.pop(_CHOICE, None), next(others.each_job())[1])
        launcher = cls(options)
        for key, value in own.items():
            if launcher.kind == "BasicLauncher":
                raise ConfigError(f"needs a launcher, as in {_CHOICE}=joblib.", key)
            _set_option(options, key, value)
        return None if launcher.kind == "BasicLauncher" else launcher, others

    @property
    def kind(self) -> str:
        return self.options._target_.rpartition(".")[2]

    @property
    def queued(self) -> bool:
        """Whether the jobs run elsewhere, and so outlive this process."""
        return self.kind not in ("JoblibLauncher", "LocalLauncher")

    def check(self, requests: Iterable[Request]) -> None:
        tasks = self.options.get("nodes", 1) * self.options.get("tasks_per_node", 1)
        for hosts in (request.hardware.distributed for request in requests):
            if hosts and (hosts.coordinator or not self.queued):
                raise ConfigError("with a launcher, this needs submitit_slurm and no coordinator.", "distributed")
            if tasks > 1 and not hosts:
                problem = f"{tasks} tasks would each train the same job. Under SLURM, add distributed=true."
                raise ConfigError(problem, "hydra.launcher")
        if self.options.get("n_jobs") == 0:
            raise ConfigError("must not be 0.", f"{_OPTION}n_jobs")
        if self.kind == "SlurmLauncher" and not shutil.which("sbatch"):
            raise ConfigError("there is no sbatch here. Submit from a cluster's login node.", _CHOICE)

    def launch(self, requests: dict[str, Request], argv: Sequence[str], stamp: str) -> int:
        """Waits for the jobs, which are named by their subfolders, and returns the command's exit code."""
        name, first = next(iter(requests.items()))
        home = first.folder.path.parent if name else first.folder.path
        with writing(home):
            launches = subfolder(home, ".launcher")
            launches.mkdir(parents=True, exist_ok=True)
            records = Path(tempfile.mkdtemp(prefix=f"{stamp}-", dir=launches))
        at_once, patience = self._at_once(len(requests)), 0.75 * self.options.get("signal_delay_s", _LOCAL_SIGNAL_DELAY)
        task, signals = Task(requests, list(argv), Path.cwd(), records, at_once, patience, self.queued), list[int]()
        logs = f" Their logs are in {records}" * ("submitit_folder" in self.options)
        print(f"Launching {len(requests)} job{'s' * (len(requests) > 1)} into {home}.{logs}", flush=True)
        if self.queued:
            try:
                self._run(task)
            except KeyboardInterrupt:
                print("Stopped waiting. The jobs go on; scancel ends them.", file=sys.stderr)
                return 128 + SIGINT
        else:
            # Ctrl-C reaches every process of a terminal, and submitit's would kill their jobs before these had saved.
            with stopping_gently(task.stop, signals), blocked(SIGINT):
                self._run(task)
        problems = {name: problem for index, name in enumerate(requests) if (problem := task.problem(index))}
        for name, problem in problems.items():
            print(f"error: the job in {requests[name].folder.path} {problem}.", file=sys.stderr)
        print(f"{len(requests) - len(problems)} of {len(requests)} done in {home}")
        if not problems:
            return 0
        print(f"To continue:\n  python -m jaxmarl_social.train {shlex.join(_continuing(argv, home, stamp))}")
        return 128 + signals[0] if signals else 1

    def _at_once(self, jobs: int) -> int:
        """How many share this machine. A negative `n_jobs` counts back from the number of cores."""
        wanted = self.options.get("n_jobs", jobs)
        return 1 if self.queued else min(jobs, wanted if wanted > 0 else max(usable_cores() + 1 + wanted, 1))

    def _run(self, task: Task) -> None:
        with _hydra() as loader:
            folder = QuotedString(str(task.records), Quote.single).with_quotes()
            overrides = [*_QUIET, f"hydra.sweep.dir={folder}", "hydra.job.name=jaxmarl_social"]
            config = compose(None, overrides, return_hydra_config=True)
            config.hydra.launcher = self.options
            if "n_jobs" in self.options:  # joblib is to start no idle worker, nor to let one keep a batch of jobs.
                config.hydra.launcher.n_jobs, config.hydra.launcher.batch_size = task.jobs_at_once, "1"
            try:
                launcher = Plugins.instance().instantiate_launcher(HydraContext(loader, Callbacks()), task, config)
                results = launcher.launch([[f"+job={index}"] for index in range(len(task.requests))], 0)
                errors = [result._return_value for result in results if result._return_value]
            except Exception as error:  # Each launcher has its own, for a bad option and for a lost worker.
                if not _waited_for_others(error) and not any(task.records.glob("*.exit")):
                    raise ConfigError(f"cannot launch the jobs: {_one_line(error)}", _CHOICE) from None
                errors = [error]
        for message in dict.fromkeys(map(_one_line, errors)):
            print(f"error: {message}", file=sys.stderr)


@contextlib.contextmanager
def _hydra() -> Iterator[Any]:
    """Yields its loader of configs."""
    with initialize_config_dir(str(CONFIGS), version_base="1.3"):
        yield GlobalHydra.instance().config_loader()


def _chosen(name: Any, job: Arguments) -> DictConfig:
    """The options of a launcher, or of a file in `hydra/launcher/` of --config-dir, with those of the experiment."""
    overrides = [search_path(job.config_dir)] if job.config_dir else []
    for group in ("exp", "preset"):
        if isinstance(choice := job.values.get(group), str) and choice in choices(group, job.config_dir):
            overrides.append(f"+{group}@_global_={choice}")
    with _hydra() as loader:
        known = [*loader.get_group_options(_CHOICE), *choices(_CHOICE, job.config_dir)]
        if name is not None and name not in known:
            if extra := _EXTRAS.get(str(name)):
                raise ConfigError(f"{name} is not installed. In the clone, run: pip install '.[{extra}]'", _CHOICE)
            raise ConfigError(unknown("launcher", name, {*known, *_EXTRAS}), _CHOICE)
        overrides += [f"{_CHOICE}={name}"] if name else []
        with composing():
            options = compose("train", overrides, return_hydra_config=True).hydra.launcher
    if "_target_" not in options:
        raise ConfigError(f"{name} must name the launcher that it sets, as in `defaults: [submitit_slurm]`.", _CHOICE)
    return options


def _set_option(options: DictConfig, key: str, value: Any) -> None:
    path, known = key.removeprefix(_OPTION), [str(name) for name in options if name != "_target_"]
    if (name := path.partition(".")[0]) not in known:
        raise ConfigError(unknown("option", name, known), key)
    if path != name and not isinstance(options[name], Mapping):
        raise ConfigError(f"{name} has no options.", key)
    try:
        OmegaConf.update(options, path, value, force_add=path != name)
    except OmegaConfBaseException as error:
        raise ConfigError(f"{_one_line(error).rstrip('.')}.", key) from None


def _waited_for_others(error: Exception) -> bool:
    """Hydra's submitit launcher raises at the first worker that it lost, and only its frame knows the others."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    jobs = [job for x in frames if x.f_code.co_name == "launch" for job in x.f_locals.get("jobs", ())]
    for job in jobs:
        job.wait()
    return bool(jobs)


def _continuing(argv: Sequence[str], home: Path, stamp: str) -> list[str]:
    """The same command, made to go on in the same folders."""
    resumes = any(word.lstrip("+").startswith("resume=") and not word.endswith("=null") for word in argv)
    return [*argv, *[f"out={home}"] * home.name.endswith(stamp), *["resume=auto"] * (not resumes)]


def _one_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
