"""The defaults of configs/tuned, which lie above a built-in learner's file and below all that the user says."""

import functools
import re
import textwrap
import warnings
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from omegaconf import OmegaConf

from jaxmarl_social.cli.arguments import CONFIGS, Arguments, choices, files_read, is_built_in
from jaxmarl_social.core.built_in import ALGORITHMS
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.settings import at_key, dotted, overlap, overridden
from jaxmarl_social.core.typed_files import read_typed
from jaxmarl_social.storage.files import read_mapping
from jaxmarl_social.storage.pretrained import run_path
from jaxmarl_social.storage.run_folder import RunFolder

# The file of configs/algo that holds a kind of learner as it is. The other kinds have a file of their name.
_PLAIN = {"on_policy": "ppo", "q_learning": "iql"}
_LENGTHS = ("updates", "steps", "log_every")
# A default is also left out if the user sets one of these.
_GIVES_WAY = {
    "updates": ("steps",),
    "steps": ("updates",),
    "log_every": ("updates", "steps", "stop", "checkpoints.every", "checkpoints.keep_every", "curriculum"),
    "algo.pool": ("algo.opponent",),
    "algo.anneal.advantage": ("algo.advantage",),
}
# What saved weights must agree in.
_SHAPES = (
    *("algo.network", "algo.average_network", "algo.weights", "algo.duelling", "algo.mixer_width"),
    *("algo.critic.network", "algo.critic.shared", "algo.critic.kind"),
)


class Tuning(NamedTuple):
    """The defaults that a run takes, and where they are from."""

    values: Mapping[str, Any] = {}  # by dotted key
    origin: str = ""
    beneath: Mapping[str, Any] | None = None  # the settings without them; None if the run is bound to them
    are_known: bool = False  # whether the pair has any, be it that they change nothing

    def undone(self, settings: Mapping[str, Any], options: Collection[str]) -> dict[str, Any]:
        """`settings` with these options, of the run or of its learner, as they are beneath the defaults."""
        result = overridden(settings, {"tuned": [key for key in settings["tuned"] if not _touches([key], options)]})
        for option in options:
            group, _, name = option.rpartition(".")
            own: Any = at_key(result, group) if group else result
            beneath: Any = at_key(self.beneath, group) if group else self.beneath
            own.pop(name, None)
            own |= {name: beneath[name]} if name in beneath else {}
        return result

    def note(self, kept: Collection[str]) -> str:
        if not self.origin:
            return ""
        words = " ".join(f"{key}={_as_typed(value)}" for key, value in sorted(self.values.items()) if key in kept)
        return "\n  ".join([self.origin, *textwrap.wrap(words, 118, break_long_words=False, break_on_hyphens=False)])


def tuning_for(settings: Mapping[str, Any], arguments: Arguments, begun: RunFolder | None, wanted: bool) -> Tuning:
    """For the `settings` that `arguments` composed. A run that has `begun` keeps the defaults that it began with.

    If the tuned defaults are not `wanted`, only the length that a user's learner file asks for is left.
    """
    game, kind = _name(settings.get("env")), _name(settings.get("algo"))
    if not (game and kind):
        return Tuning()
    learner, in_file = _learner_files(arguments, kind)
    # `algo=` takes only the learner from a file. So the length that a user's file asks for joins the defaults.
    lengths = {key: in_file.pop(key) for key in _LENGTHS if key in in_file}
    typed = _keys({**in_file, **_preset(arguments), **arguments.values})
    for key in in_file:
        if key.partition(".")[0] not in ("algo", "defaults"):
            source = f"the file of algo={arguments.values['algo']}"
            warnings.warn(f"{key} in {source} has no effect. Type it, or put it in an experiment.", stacklevel=2)
    if not wanted:
        return Tuning(_giving_way(lengths, typed))
    if begun:
        values = _stored(begun.config(), kind)
        if _touches(values, ["algo.anneal"]):  # A schedule keeps its length.
            values["algo.anneal.updates"] = at_key(begun.config(), "algo.anneal.updates")
        values = _without(values, [*typed, *(_LENGTHS[:2] if _touches(typed, _LENGTHS[:2]) else ())])
        return Tuning(values, "The run keeps the tuned defaults that it began with:" if values else "")
    known = None if ALGORITHMS.is_users(kind) else tuned_values(game, learner)
    values = known or {}
    if isinstance(settings.get("init_from"), str):
        values = _without(values, _SHAPES) | _shapes_of(settings["init_from"], kind)
    values = _giving_way(values, [*typed, *lengths]) | _giving_way(lengths, typed)
    return Tuning(values, _origin(game, learner, kind, known), dict(settings), known is not None)


def earlier_values(arguments: Arguments, begun: RunFolder) -> dict[str, Any]:
    """Those of configs/earlier.yaml that a run of an experiment began with, but for what the user says."""
    name, stored = arguments.values["exp"], begun.config()
    said = [*_keys(arguments.values), *({"algo"} & arguments.values.keys())]
    for earlier in read_mapping(CONFIGS / "earlier.yaml").get(name, ()):
        values = _giving_way(earlier, said)
        if values and all(at_key(stored, key) == value for key, value in values.items()):
            warnings.warn(f"{begun.path} keeps the settings that {name} had when it began.", stacklevel=2)
            return values
    return {}


def tuned_values(game: str, learner: str) -> dict[str, Any] | None:
    """Those of all the entries that name the pair, by dotted key; None if none does. A later entry wins."""
    entries = [x for x in _family_of(game)[1]["entries"] if learner in x["learners"] and game in x.get("games", [game])]
    values = {key: value for entry in entries for key, value in dotted(entry).items()}
    return _without(values, ("learners", "games")) if entries else None


def nearest_experiment(game: str, learner: str, kind: str) -> str:
    """On the same game or else in its family, with the same learner or else one of its kind."""
    kin = _family_of(game)[1]["games"]

    def distance(name: str) -> tuple[Any, ...]:
        own, algo = _game_of(name), _learner_of(name)
        alike = _inherited("algo", algo, "algo.name") == kind
        # The name says more than the file that it extends: ipd_ppo is ipd_aa with the naive advantage.
        is_named, is_ppo = name.endswith(f"_{learner}"), name.endswith("_ppo")
        return own not in (game, *kin), not alike, own != game, not is_named, algo != learner, not is_ppo, len(name)

    return min(choices("exp"), key=distance)


def _family_of(game: str) -> tuple[str, dict[str, Any]]:
    families = ((name, _read(path)) for name, path in choices("tuned").items())
    return next(((name, own) for name, own in families if game in own["games"]), ("", {"games": [], "entries": []}))


def _origin(game: str, learner: str, kind: str, values: Mapping[str, Any] | None) -> str:
    if values is None:
        nearest = f"The nearest experiment is +exp={nearest_experiment(game, learner, kind)}."
        return f"There are no tuned defaults for {learner} on {game}, so it may learn little. {nearest}"
    if not values:
        return f"The own defaults of {learner} suit {game}, so none are changed."
    return (
        f"Tuned defaults for {learner} on {game} (configs/tuned/{_family_of(game)[0]}.yaml; tuned=false turns them off)"
    )


def _learner_files(arguments: Arguments, kind: str) -> tuple[str, dict[str, Any]]:
    """The built-in learner that is chosen or built on, and the values of the user's files above it."""
    choice, own, learner = arguments.values.get("algo", "ppo"), dict[str, Any](), None
    if isinstance(choice, str) and is_built_in("algo", choice, arguments.config_dir):
        learner = choice
    elif isinstance(choice, str) and choice in choices("algo", arguments.config_dir):
        for path, package in files_read("algo", choice, arguments.config_dir):
            if path.parent == CONFIGS / "algo":
                learner = path.stem
            else:
                own |= _values_in(path, package)
    is_of_kind = learner and _inherited("algo", learner, "algo.name") == kind
    return str(learner) if is_of_kind else _PLAIN.get(kind, kind), own


def _preset(arguments: Arguments) -> dict[str, Any]:
    """The values of a user's own. The built-in one sets nothing that is tuned."""
    choice, config_dir = arguments.values.get("preset"), arguments.config_dir
    files = files_read("preset", choice, config_dir) if config_dir and isinstance(choice, str) else []
    own = (_values_in(path, package) for path, package in files if not path.is_relative_to(CONFIGS))
    return {key: value for values in own for key, value in values.items()}


def _values_in(path: Path, package: str) -> dict[str, Any]:
    return dotted(read_typed(path), f"{package}." if package else "")


def _keys(values: Mapping[str, Any]) -> list[str]:
    """Those that `values` set, sweep or refer to. To name a network or a hook is to choose all of it."""
    typed = [key for key in values if key not in ("algo", "sweep")]
    keys = [*typed, *dotted(values), *re.findall(r"\$\{([\w.]+)\}", repr(values))]
    return [key.removeprefix("sweep.").removesuffix(".name") for key in keys if key not in ("algo", "algo.name")]


def _giving_way(values: Mapping[str, Any], said: Sequence[str]) -> dict[str, Any]:
    return _without(values, [*said, *(key for key, others in _GIVES_WAY.items() if _touches(said, others))])


def _stored(config: Mapping[str, Any], kind: str) -> dict[str, Any]:
    """Nothing for an experiment, or a run from before there were tuned defaults."""
    keys = config.get("tuned") if _name(config.get("algo")) == kind else None
    return {key: at_key(config, key) for key in keys or () if key.startswith("algo.") or key in _LENGTHS}


def _shapes_of(init_from: str, kind: str) -> dict[str, Any]:
    """The defaults that shaped the weights of a run, or of one of its checkpoints."""
    try:
        folder = RunFolder(run_path(init_from))
        config = (RunFolder(folder.path.parents[1]) if folder.path.parent.name == "checkpoints" else folder).config()
    except ConfigError:
        return {}  # Opening its weights will say what is wrong.
    return {key: value for key, value in _stored(config, kind).items() if _touches([key], _SHAPES)}


def _touches(keys: Collection[str], others: Collection[str]) -> bool:
    return any(overlap(key, other) for key in keys for other in others)


def _without(values: Mapping[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if not _touches([key], keys)}


def _name(entry: Any) -> str | None:
    name = entry.get("name") if isinstance(entry, Mapping) else None
    return name if isinstance(name, str) else None


def _as_typed(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_as_typed, value))}]"
    if isinstance(value, Mapping):
        return f"{{{','.join(f'{key}:{_as_typed(x)}' for key, x in value.items())}}}"
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _game_of(experiment: str) -> str:
    return _inherited("exp", experiment, "env.name")


def _learner_of(experiment: str) -> str:
    return _inherited("exp", experiment, "defaults.0.override /algo") or "ppo"


def _inherited(group: str, name: str, key: str) -> Any:
    """From a built-in file or those that it extends. Composing every experiment would take seconds."""
    content = _read(CONFIGS / group / f"{name}.yaml")
    parent = at_key(content, "defaults.0")
    return at_key(content, key) or (_inherited(group, parent, key) if isinstance(parent, str) else None)


@functools.cache
def _read(path: Path) -> Any:
    return OmegaConf.to_container(OmegaConf.load(path))
