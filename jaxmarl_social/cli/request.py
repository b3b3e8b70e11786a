"""From the arguments of the train command to a plan."""

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from jaxmarl_social.cli.arguments import GROUPS, Arguments, composed, learners_by_file
from jaxmarl_social.cli.tuned import Tuning, earlier_values, tuning_for
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.options import checked
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.core.settings import check_switches, dotted, overlap, overridden
from jaxmarl_social.jobs.configs import RunConfig
from jaxmarl_social.storage import links
from jaxmarl_social.storage.pretrained import is_shipped, run_path
from jaxmarl_social.storage.run_folder import RunFolder, trusted

if TYPE_CHECKING:
    from jaxmarl_social.jobs.plan import Plan


class Request(NamedTuple):
    settings: dict[str, Any]
    folder: RunFolder
    resume: bool  # whether it may continue a run there
    hardware: Hardware
    seeds_must_fit: bool  # whether to train fewer seeds, where the others would need further parts
    tuning: Tuning = Tuning()  # the defaults among its settings

    def note(self, plan: "Plan | None" = None) -> str:
        """Which tuned defaults it takes, or that it has none; empty for an experiment. A plan may have dropped some."""
        return self.tuning.note(plan.experiment.config.tuned or () if plan else self.tuning.values)


def read_request(arguments: Arguments, stamp: str, subfolder: str) -> Request:
    """`subfolder` is that of one job of --multirun."""
    values = arguments.values
    check_switches(values)
    resume, out, stored = values.get("resume"), values.get("out"), None
    if resume not in (None, "auto"):
        if is_shipped(run_path(resume).resolve()):
            raise ConfigError(f"{resume} holds only weights. Start a new run from them with init_from.", "resume")
        if subfolder or (out and RunFolder(out).path != RunFolder(resume).path):
            raise ConfigError("a run continues in its own folder. To branch off it, use init_from.", "out")
        out, stored = resume, trusted(RunFolder(resume).written_config())
        stored = {key: value for key, value in stored.items() if key not in Hardware.option_names()}
        # The folder may be someone else's, and so may its project.
        if stored.pop("wandb", None) and not any(overlap(key, "wandb") for key in values):
            again = "To go on logging, give its wandb keys again."
            warnings.warn(f"{resume} was logged to Weights & Biases. {again}", stacklevel=2)
    chooses = any(isinstance(values.get(group), str) for group in GROUPS)
    as_stored = bool(stored) and not chooses
    settings = overridden(stored or {}, values) if as_stored else composed("train", arguments)
    _warn_of_overruled(values, settings)
    if "updates" in values and "steps" not in values:
        settings["steps"] = None  # A stored budget of steps would overrule what was typed.
    command = {key: settings.pop(key, None) for key in ("out", "resume", "seeds_must_fit")}
    resume, out, hardware = resume or command["resume"], out or command["out"], Hardware.taken_from(settings)
    known = [*RunConfig.option_names(), *command, *Hardware.option_names(), "exp", "preset"]
    for key in (key for key in settings if key not in known):
        raise ConfigError(unknown("option", key, known), key)
    if resume == "auto" and not out:
        raise ConfigError("resume=auto needs out=, the folder to start or continue in.")
    hardware.check_folder_is_named(out)
    name = "multirun" if subfolder else values.get("exp") or values.get("env")
    with within("out"):
        home = local_path(str(out or f"runs/{name if isinstance(name, str) else 'run'}-{stamp}"))
    folder = RunFolder(links.subfolder(home, subfolder) if subfolder else home)
    if resume and "preset" in values and "log_every" not in values and folder.has_config:
        settings["log_every"] = folder.config()["log_every"]  # It may have been the preset's.
    tuning, switch, begun = Tuning(), settings.pop("tuned", None), folder if resume and folder.has_config else None
    with within("tuned"):  # A stored config lists keys there.
        wanted = isinstance(switch, list | None) or checked(switch, bool, {})
    if not as_stored and "exp" not in values:
        tuning = tuning_for(settings, arguments, begun, wanted)
    elif "tuned" in values and (wanted or as_stored):
        keeper = "a resumed run" if as_stored else "an experiment"
        warnings.warn(f"tuned has no effect, as {keeper} has settings of its own.", stacklevel=2)
    if begun and isinstance(values.get("exp"), str):
        settings = overridden(settings, earlier_values(arguments, begun))
    keys = begun.config().get("tuned") if begun else list(tuning.values)
    settings = overridden(settings, {**tuning.values, "tuned": keys or None})
    RunConfig.from_config(settings)
    with within("seeds_must_fit"):
        must_fit = checked(command["seeds_must_fit"] or False, bool, {})
    if "seeds_must_fit" not in values and ("seeds" in values or settings.get("seeds_at_once")):
        must_fit = False  # The user's own numbers overrule a preset's wish.
    return Request(settings, folder, bool(resume), hardware, must_fit, tuning)


def plan_request(request: Request, arguments: Arguments) -> "Plan":
    """Tuned defaults that do not go with what the user said are left out, with a warning."""
    try:
        return _plan(request, arguments)
    except ConfigError as error:
        if not (tuned := request.settings.get("tuned")) or request.tuning.beneath is None:
            raise
        clashing = [key for key in tuned if _option(key) == _option(error.key)]
        try:
            fewer = request.tuning.undone(request.settings, {*map(_option, clashing or tuned)})
            plan = plan_request(request._replace(settings=fewer), arguments)
        except ConfigError as other:
            is_further = clashing and _option(other.key) != _option(error.key)
            raise (other if is_further else error) from None
        left_out = f"default of {_option(error.key)} is" if clashing else "defaults are"
        warnings.warn(f"the tuned {left_out} left out, to avoid this: {error}", stacklevel=2)
        return plan


def _option(key: str) -> str:
    """`algo.pool` for `algo.pool.groups`."""
    return ".".join(key.split(".")[:2])


def _plan(request: Request, arguments: Arguments) -> "Plan":
    from jaxmarl_social.jobs.experiment import build_experiment
    from jaxmarl_social.jobs.plan import plan_run
    from jaxmarl_social.storage.sources import Sources

    settings, folder, resume, _, seeds_must_fit, _ = request
    with learners_by_file(arguments.config_dir):
        experiment = build_experiment(settings, Sources(folder if resume and folder.has_config else None))
    typed = (key.removeprefix("sweep.") for key in dotted(arguments.values))
    experiment.algorithm.warn_of_unused([key.removeprefix("algo.") for key in typed if key.startswith("algo.")])
    return plan_run(experiment, folder, resume, seeds_must_fit, arguments.plugins)


def _warn_of_overruled(typed: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    swept = dotted(settings["sweep"]) if isinstance(settings.get("sweep"), Mapping) else {}
    trials = swept.get("trials")
    if isinstance(trials, list) and trials and isinstance(trials[0], Mapping):
        swept |= dotted(trials[0])
    overruled = dict.fromkeys(swept, "the sweep") | ({"updates": "steps"} if typed.get("steps") else {})
    for key in overruled.keys() & typed.keys():
        warnings.warn(f"{key}={typed[key]} has no effect, as {overruled[key]} overrules it.", stacklevel=2)
