"""One of Hydra's launchers can run the jobs of a `--multirun` side by side or on a cluster.

`joblib` runs `n_jobs` at once, by default one for each core. `submitit_local` runs all at once, and they see no GPU
without `gpus_per_node`. `submitit_slurm` submits one job array, and has only been tested against stand-ins for SLURM's
commands. With `--config-dir DIR`, the file `DIR/hydra/launcher/NAME.yaml` can hold a launcher's options under
`defaults: [submitit_slurm]`. An experiment chooses it with `defaults: [{override /hydra/launcher: NAME}]`.

- The command traces every job on the CPU before it launches any, so it needs no GPU itself.
- A job's settings and folder are fixed at the launch. It reads plug-ins and other files when it starts, in the
  command's working directory. The logs are in `<out>/.launcher`.
- Jobs that share a machine divide its cores and JAX's 75% of a GPU. Each assumes that it has all of the host's memory,
  unless `memory_limit` gives its share.
- When `timeout_min` (60) is nearly up, a submitit job saves and starts again from its checkpoint. It does so up to
  three times locally, and up to `max_num_timeout` (0) times under SLURM. It has three quarters of `signal_delay_s`
  (120, or 30 locally) in which to save.
- On SIGTERM under SLURM, a job saves and leaves no result, so that SLURM can requeue it.
- If a job fails, the others go on, unless one of joblib's own workers is killed. The command names each unfinished job,
  prints the command that continues, and exits with 1.
- Ctrl-C saves and stops local jobs. Under SLURM it only ends the waiting, and `scancel` ends the jobs.
- `nodes` or `tasks_per_node` above 1 need `submitit_slurm` and `distributed=true`, and have not been tried.
"""

import contextlib
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from signal import SIGINT
from typing import Any, NamedTuple

import hydra
import psutil
from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from jaxmarl_social.cli.worker import Task, blocked
from jaxmarl_social.config.arguments import Arguments
from jaxmarl_social.config.files import LAUNCHERS, SELF, choices, compose, defaults_of, read_users_file
from jaxmarl_social.config.grammar import Alternatives
from jaxmarl_social.config.hardware import usable_cores
from jaxmarl_social.config.interpolation import literal
from jaxmarl_social.config.request import Request
from jaxmarl_social.core.display import counted
from jaxmarl_social.core.errors import ConfigError, unknown
from jaxmarl_social.core.settings import at_key, dotted
from jaxmarl_social.core.signals import stopping_gently
from jaxmarl_social.storage.files import writing
from jaxmarl_social.storage.links import subfolder

_OPTION = "hydra.launcher."
_SWEEP_DIR = "${hydra.sweep.dir}"
_EXTRAS = {"joblib": "joblib", "submitit_local": "submitit", "submitit_slurm": "submitit"}
_LOCAL_SIGNAL_DELAY = 30  # seconds before its time limit at which submitit signals a local job


class Launcher(NamedTuple):
    name: str  # of one of Hydra's plug-ins
    options: DictConfig  # Hydra's `hydra.launcher`

    @classmethod
    def taken_from(cls, arguments: Arguments) -> tuple["Launcher | None", Arguments]:
        """The one that the arguments or their experiment choose, and the other arguments. None runs jobs in turn."""
        typed = {key: x for key, x in arguments.values.items() if key.startswith(("hydra.", "hydra/"))}
        others = arguments._replace(values={key: x for key, x in arguments.values.items() if key not in typed})
        for key, value in typed.items():
            if key != LAUNCHERS and not key.startswith(_OPTION):
                raise ConfigError(f"Hydra's only keys here are {LAUNCHERS} and {_OPTION}*. The folder is out=.", key)
            if not arguments.multirun:
                raise ConfigError("needs --multirun.", key)
            if isinstance(value, Alternatives):
                raise ConfigError("takes one value for all jobs. Put text with commas in quotes of its own.", key)
        if not arguments.multirun:
            return None, others
        name, from_files = _chosen(typed.pop(LAUNCHERS, None), next(others.each_job())[1])
        if name == "basic":
            for key in typed:
                raise ConfigError(f"needs a launcher, as in {LAUNCHERS}=joblib.", key)
            return None, others
        options = _default_options(name, arguments.config_dir)
        for key, value in [*from_files, *typed.items()]:
            _set_option(options, key, value)
        return cls(name, options), others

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
            raise ConfigError("there is no sbatch here. Submit from a cluster's login node.", LAUNCHERS)

    def launch(self, requests: dict[str, Request], argv: Sequence[str], stamp: str) -> int:
        """Waits for the jobs, which are named by their subfolders, and returns the command's exit code."""
        name, first = next(iter(requests.items()))
        assert first.out
        home = first.out.parent if name else first.out
        with writing(home):
            launches = subfolder(home, ".launcher")
            launches.mkdir(parents=True, exist_ok=True)
            records = Path(tempfile.mkdtemp(prefix=f"{stamp}-", dir=launches))
        at_once, patience = self._at_once(len(requests)), 0.75 * self.options.get("signal_delay_s", _LOCAL_SIGNAL_DELAY)
        task, signals = Task(requests, list(argv), Path.cwd(), records, at_once, patience, self.queued), list[int]()
        logs = f" Their logs are in {records}" if "submitit_folder" in self.options else ""
        print(f"Launching {counted(len(requests), 'job')} into {home}.{logs}", flush=True)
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
            print(f"error: the job in {requests[name].out} {problem}.", file=sys.stderr)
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
        if "n_jobs" in self.options:  # joblib is to start no idle worker, nor to let one keep a batch of jobs.
            self.options.n_jobs, self.options.batch_size = task.jobs_at_once, "1"
        options: Any = OmegaConf.to_container(self.options)
        if logs := options.get("submitit_folder"):
            options["submitit_folder"] = logs.replace(_SWEEP_DIR, literal(str(task.records)))
            logs = logs.replace(_SWEEP_DIR, str(task.records))
        try:
            _launch(self.name, options, task)
        except Exception as error:  # Each launcher has its own, for a bad option and for a lost worker.
            submitted = self._wait_for_submitted(logs) if logs else False
            if not submitted and not any(task.records.glob("*.exit")):
                raise ConfigError(f"cannot launch the jobs: {_one_line(error)}", LAUNCHERS) from None
            print(f"error: {_one_line(error)}", file=sys.stderr)

    def _wait_for_submitted(self, logs: str) -> bool:
        """submitit's launcher raises at the first worker that it loses, while others run on. Whether there were any."""
        import submitit

        files = Path(logs.rpartition("/%")[0] or logs).glob("**/*_submitted.pkl")
        ids = [file.name.removesuffix("_submitted.pkl") for file in files]
        if self.queued:
            for job_id in ids:
                submitit.SlurmJob(logs, job_id).wait()
        else:  # A local job's id is that of its process.
            psutil.wait_procs([child for child in psutil.Process().children() if str(child.pid) in ids])
        return bool(ids)


def _launch(name: str, options: Mapping[str, Any], task: Task) -> None:
    """As a Hydra application of its own, whose one swept key is the number of the job."""
    # Hydra is to keep no logs, copies of the config or folders of its own.
    groups = {"launcher": name, "hydra_logging": "none", "job_logging": "none"}
    defaults = [SELF, *({f"override hydra/{group}": choice} for group, choice in groups.items())]
    with _as_application(["--multirun", f"job=range({len(task.requests)})"], task.records) as folder:
        settings = {"launcher": options, "output_subdir": None, "sweep": {"dir": str(folder), "subdir": "."}}
        node = {"defaults": defaults, "job": 0, "hydra": settings | {"job": {"name": "jaxmarl_social"}}}
        ConfigStore.instance().store("jaxmarl_social", node)
        hydra.main(config_path=None, config_name="jaxmarl_social", version_base="1.3")(lambda config: task(config))()


@contextlib.contextmanager
def _as_application(arguments: Sequence[str], folder: Path) -> Iterator[Path]:
    """Yields the folder for Hydra's files. `hydra.main` reads `sys.argv`, and raises its errors only if told to."""
    argv, was_set = sys.argv, "HYDRA_FULL_ERROR" in os.environ
    sys.argv, os.environ["HYDRA_FULL_ERROR"] = [argv[0], *arguments], "1"
    try:
        if "${" not in f"{folder} {Path.cwd()}":
            yield folder
            return
        # Hydra puts both paths into its config, where `${` would begin a reference.
        with tempfile.TemporaryDirectory() as elsewhere, contextlib.chdir(elsewhere):
            yield Path(elsewhere)
    finally:
        sys.argv = argv
        if not was_set:
            del os.environ["HYDRA_FULL_ERROR"]


def _chosen(name: Any, job: Arguments) -> tuple[str, list[tuple[str, Any]]]:
    """The plug-in that is typed or that the experiment chooses, and the options that files give it, the lowest first.

    A name may also be that of a file in `hydra/launcher/` of --config-dir, which builds on another.
    """
    named = [compose(group, job.values.get(group), job.config_dir) for group in ("exp", "preset")]
    name = str(name or named[1].launcher or named[0].launcher or "basic")
    layers = [at_key(content, "hydra.launcher") or {} for composition in named for content in composition.contents]
    files = choices(LAUNCHERS, job.config_dir)
    while name in files:
        content = read_users_file(files.pop(name))
        bases = [base for _, base in defaults_of(content) if base != SELF]
        if not bases:
            problem = f"{name} must name the launcher that it sets, as in `defaults: [submitit_slurm]`."
            raise ConfigError(problem, LAUNCHERS)
        name = bases[0]
        layers.insert(0, {key: value for key, value in content.items() if key != "defaults"})
    return name, [entry for layer in layers for entry in dotted(layer, _OPTION).items()]


def _default_options(name: str, config_dir: Path | None) -> DictConfig:
    with contextlib.chdir(tempfile.gettempdir()), hydra.initialize(config_path=None, version_base="1.3"):
        installed = [file.removesuffix(".yaml") for file in ConfigStore.instance().list(LAUNCHERS)]
        if name in installed:
            return hydra.compose(None, [f"{LAUNCHERS}={name}"], return_hydra_config=True).hydra.launcher
    if extra := _EXTRAS.get(name):
        raise ConfigError(f"{name} is not installed. In the clone, run: pip install '.[{extra}]'", LAUNCHERS)
    raise ConfigError(unknown("launcher", name, {*installed, *_EXTRAS, *choices(LAUNCHERS, config_dir)}), LAUNCHERS)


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


def _continuing(argv: Sequence[str], home: Path, stamp: str) -> list[str]:
    """The same command, made to go on in the same folders."""
    resumes = any(word.lstrip("+").startswith("resume=") and not word.endswith("=null") for word in argv)
    words = [*argv, f"out={home}"] if home.name.endswith(stamp) else list(argv)
    return words if resumes else [*words, "resume=auto"]


def _one_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
