"""From what a user asks for to the complete settings of a training run.

The layers are, from the lowest: the classes' defaults, the method, its tuned defaults, the experiment and the user.
"""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.config.layers import Layers, read_layers
from jaxmarl_social.config.methods import built_in_method
from jaxmarl_social.config.nested_methods import nested_methods, with_nested_defaults
from jaxmarl_social.config.resuming import began_with, usable, warn_of_changed_files
from jaxmarl_social.config.run import RunConfig
from jaxmarl_social.config.tuning import TunedDefaults, kept_tuning, tuning_for
from jaxmarl_social.core.built_in import ALGORITHMS, GAMES
from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.options import checked, checked_argument
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.core.settings import (
    dotted,
    overridden,
)
from jaxmarl_social.storage import links
from jaxmarl_social.storage.pretrained import is_shipped, run_path
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.run_request import stored_request

# These say where and how a command runs, so they are not saved with the run.
_COMMAND_KEYS = ("out", "resume", "seeds_must_fit", *Hardware.option_names())


class Request(NamedTuple):
    """The config of the train job."""

    settings: dict[str, Any]  # the keys of `RunConfig`
    out: Path | None = None
    resume: bool = False  # whether it may continue a run in `out`
    hardware: Hardware = Hardware()
    seeds_must_fit: bool = False  # whether to train fewer seeds, where the others would need further parts
    tuning: TunedDefaults = TunedDefaults()  # the defaults among its settings
    typed: Mapping[str, Any] = {}  # what the user set, by dotted key
    choices: Mapping[str, str] = {}  # the experiment and the method that were named
    plugins: Sequence[str] = ()

    def note(self) -> str:
        """Which tuned defaults it takes, or that it has none. It is empty for an experiment."""
        return self.tuning.note()


def resolve(
    values: Mapping[str, Any],
    config_dir: Path | None = None,
    plugins: Sequence[str] = (),
    default_out: str | None = None,
    subfolder: str = "",
) -> Request:
    """The complete config of a training run. It reads files, but changes nothing and loads no JAX.

    Args:
        values: the keys of the train command. `exp`, `preset` and `algo` choose files, and `algo` may be a `Method`.
        config_dir: a folder with the user's own `exp/`, `preset/` and `algo/`.
        plugins: those that were loaded, whose code the run keeps.
        default_out: the run's folder if nothing names one.
        subfolder: that of one job of a --multirun, within `out`.
    """
    layers = read_layers(values, config_dir)
    typed, choices = layers.typed, layers.choices
    # `resume=FOLDER` alone needs no files. Any other request is first read as if it began a new run.
    folder_only = typed.get("resume") not in (None, "auto") and not layers.names_files
    asked = overridden({}, typed) if folder_only else layers.settings()
    command = {key: asked.pop(key) for key in _COMMAND_KEYS if key in asked}
    hardware = Hardware.taken_from(command)
    out = _folder_of(command, hardware, default_out, subfolder)
    begun = None
    if out and command.get("resume") and (command["resume"] != "auto" or RunFolder(out).has_config):
        begun = RunFolder(out)
        # A user may edit config.yaml and then resume by name, whereas a requeued command reads what was recorded.
        stored = begun.config() if command["resume"] == "auto" else begun.written_config()
    if begun and (folder_only or began_with(begun, choices, asked)):
        if folder_only and "tuned" in typed:
            warnings.warn("tuned has no effect, as a resumed run has settings of its own.", stacklevel=2)
        warn_of_changed_files(begun, choices, asked, [*typed, *layers.preset_values()])
        settings, tuning = _continued(usable(stored, begun, asked), layers, asked)
        choices = {**(stored_request(begun).choices or {}), **choices}
    else:
        settings, tuning = _new(asked, layers, begun)
    _warn_of_overruled(typed, settings)
    _check_keys(settings)
    must_fit = checked_argument("seeds_must_fit", command.get("seeds_must_fit") or False, bool)
    if "seeds_must_fit" not in typed and ("seeds" in typed or settings.get("seeds_at_once")):
        must_fit = False  # The user's own numbers overrule a preset's wish.
    return Request(settings, out, bool(command.get("resume")), hardware, must_fit, tuning, typed, choices, plugins)


def _folder_of(command: Mapping[str, Any], hardware: Hardware, default_out: str | None, subfolder: str) -> Path | None:
    resume, out = command.get("resume"), command.get("out")
    if resume and resume != "auto":
        with within("resume"):
            if is_shipped(run_path(checked(resume, str, {})).resolve()):
                raise ConfigError(f"{resume} holds only weights. Start a new run from them with init_from.")
        if subfolder or (out and RunFolder(str(out)).path != RunFolder(resume).path):
            raise ConfigError("a run continues in its own folder. To branch off it, use init_from.", "out")
        out = resume
    if resume and not out:
        raise ConfigError("resume=auto needs out=, the folder to start or continue in.")
    hardware.check_folder_is_named(out)
    if not (out or default_out):
        return None
    with within("out"):
        home = local_path(str(out or default_out))
    return (links.subfolder(home, subfolder) if subfolder else home).resolve()


def _new(settings: dict[str, Any], layers: Layers, begun: RunFolder | None) -> tuple[dict[str, Any], TunedDefaults]:
    """If the folder has `begun` a run of another request, planning compares the two and names what differs."""
    switch = settings.pop("tuned", None)
    with within("tuned"):  # A copy of a stored config lists keys there.
        wanted = isinstance(switch, list | None) or checked(switch, bool, {})
    if "exp" in layers.choices and layers.typed.get("tuned"):
        warnings.warn("tuned has no effect, as an experiment has settings of its own.", stacklevel=2)
    for group, registry in (("env", GAMES), ("algo", ALGORITHMS)):
        with within(group):
            if not isinstance(settings[group], Mapping) or "name" not in settings[group]:
                raise ConfigError(f"needs the name of a {registry.kind}.")
            registry.check(settings[group]["name"])
    nested = nested_methods(settings, ["algo"], layers.config_dir)
    settings = overridden(settings, {entry.key: entry.config() for entry in nested})
    tuning = TunedDefaults()
    if wanted and "exp" not in layers.choices:
        tuning = tuning_for(settings, layers.method or built_in_method("ppo"), layers.chosen())
        tuning = with_nested_defaults(tuning, nested, settings["env"]["name"], layers.chosen())
        if begun and stored_request(begun).choices is None:  # It may be this very request, before a retuning.
            tuning = kept_tuning(begun.config(), settings, layers.chosen())
            return tuning.applied(settings) | {"tuned": begun.config().get("tuned")}, tuning
    if begun:
        tuning = tuning._replace(beneath=None)
    return tuning.applied(settings), tuning


def _continued(
    stored: dict[str, Any], layers: Layers, asked: Mapping[str, Any]
) -> tuple[dict[str, Any], TunedDefaults]:
    """The stored settings with what was typed, so that planning can refuse only that."""
    if "wandb" in asked:
        stored["wandb"] = asked["wandb"]
    settings = {key: value for key, value in layers.above(stored).items() if key not in _COMMAND_KEYS}
    for entry in nested_methods(settings, layers.typed, layers.config_dir):
        settings = overridden(settings, {entry.key: entry.config()})
        settings = overridden(settings, entry.stored_values(stored, layers.chosen()))
    settings["tuned"] = stored.get("tuned")
    return settings, kept_tuning(stored, settings, layers.chosen())


def _check_keys(settings: Mapping[str, Any]) -> None:
    known = [*RunConfig.option_names(), *_COMMAND_KEYS, "exp", "preset"]
    for key in settings:
        if key not in known:
            raise ConfigError(unknown("option", key, known), str(key))
    RunConfig.from_config(settings)


def _warn_of_overruled(typed: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    swept = dotted(settings["sweep"]) if isinstance(settings.get("sweep"), Mapping) else {}
    trials = swept.get("trials")
    if isinstance(trials, list) and trials and isinstance(trials[0], Mapping):
        swept |= dotted(trials[0])
    overruled = dict.fromkeys(swept, "the sweep") | ({"updates": "steps"} if typed.get("steps") else {})
    for key in overruled.keys() & typed.keys():
        warnings.warn(f"{key}={typed[key]} has no effect, as {overruled[key]} overrules it.", stacklevel=2)
