"""A resumed run starts from its stored config, and only the keys that you type are compared with it.

You may change `updates`, `steps`, `stop`, `checkpoints`, `wandb`, `tensorboard`, `final_rounds`, `devices_per_run`,
`group_size`, `seeds_at_once` and `memory_limit`. Any other difference is refused, and a refused command changes no
file.

- If the experiment's or the method's file has changed since the run began, the run keeps its stored settings, with a
  warning. It also keeps the tuned defaults that it began with.
- If you extend a run that anneals, the schedule keeps the length that it started with.
- The run logs to Weights & Biases only if you give its `wandb` keys again, because the folder may be someone else's.
- Resuming is refused if a name now means another class because of a plug-in, or if the run's checkpoints or parts were
  removed.
"""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.core.settings import at_key, dotted, name_in, overlaps, overridden
from jaxmarl_social.storage.run_folder import RunFolder, libraries_named, trusted
from jaxmarl_social.storage.run_request import stored_request

# By these, an experiment's file is told from another's where the folder does not say which one began the run.
_TELLING_KEYS = ("env", "algo", "algo.advantage", "algo.network")


def began_with(folder: RunFolder, choices: Mapping[str, str], settings: Mapping[str, Any]) -> bool:
    """Whether the run in `folder` is of the experiment and the method in `choices`, which today give `settings`."""
    stored = folder.config()
    if not {"env", "algo"} <= stored.keys() or (settings.get("tuned") is False and stored.get("tuned")):
        return False
    if (stored_choices := stored_request(folder).choices) is not None:
        return choices.items() <= stored_choices.items()
    if "algo" in choices:
        return False
    names = {key: name_in(at_key(settings, key)) for key in _TELLING_KEYS if "exp" in choices}
    return all(name in (None, name_in(at_key(stored, key))) for key, name in names.items())


def usable(stored: Mapping[str, Any], folder: RunFolder, asked: Mapping[str, Any]) -> dict[str, Any]:
    """The `stored` config, without what the user has not `asked` for and a folder from someone else must not decide."""
    if not set(libraries_named(stored)) <= set(libraries_named(asked)):
        trusted(dict(stored))
    if stored.get("wandb") and "wandb" not in asked:
        again = "To go on logging, give its wandb keys again."
        warnings.warn(f"{folder.path} was logged to Weights & Biases. {again}", stacklevel=2)
    settings = {key: value for key, value in stored.items() if key not in ("wandb", *Hardware.option_names())}
    if settings.get("sweep") and "sweep" in asked:
        settings["sweep"] = overridden({}, settings["sweep"])  # nested, as typed keys are
    return settings


def warn_of_changed_files(
    folder: RunFolder, choices: Mapping[str, str], today: Mapping[str, Any], typed: Iterable[str]
) -> None:
    """`today` holds what the files of the `choices` say now. Only numbers that were not `typed` are compared."""
    if not (name := choices.get("exp") or choices.get("algo")):
        return
    stored = folder.config()
    others = [*typed, *(stored.get("sweep") or ()), *(stored.get("tuned") or ())]
    if "exp" not in choices:
        others += ["updates", "seeds"]  # They do not come from a method's file.
    changed = [
        key
        for key, value in dotted(today).items()
        if type(value) in (int, float)
        and type(at_key(stored, key)) in (int, float)
        and at_key(stored, key) != value
        and not overlaps(key, others)
    ]
    if changed:
        today_says = f"They differ from today's in {', '.join(changed)}."
        warnings.warn(f"{folder.path} keeps the settings that {name} had when it began. {today_says}", stacklevel=2)
