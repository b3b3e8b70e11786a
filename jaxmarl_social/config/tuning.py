"""The tuned defaults that a run takes. They lie above a built-in method's file, and below all that the user says."""

import re
import textwrap
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from jaxmarl_social.config.files import choices, compose
from jaxmarl_social.config.methods import Method
from jaxmarl_social.core.built_in import ALGORITHMS, WRAPPERS
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.registry import BUILT_IN
from jaxmarl_social.core.settings import at_key, dotted, name_in, overlaps, overridden
from jaxmarl_social.learners import methods
from jaxmarl_social.storage.pretrained import run_path
from jaxmarl_social.storage.run_folder import RunFolder

LENGTHS = ("updates", "steps", "log_every")
# The built-in method that is a class with its own defaults. The other classes have a method of their name.
_PLAIN = {"on_policy": "ppo", "q_learning": "iql"}
# A step in pixels costs many times one in planes, so the usual evaluations would outlast the training.
_WITH_PIXELS = {"evaluation.evaluators": ["self_play"], "final_rounds": 4}
# What saved weights must agree in.
_SHAPES = (
    *("algo.network", "algo.average_network", "algo.weights", "algo.duelling", "algo.mixer_width"),
    *("algo.critic.network", "algo.critic.shared", "algo.critic.kind", "algo.payer_network"),
)


class TunedDefaults(NamedTuple):
    """The defaults that a run takes, and where they are from."""

    values: Mapping[str, Any] = {}  # by dotted key
    origin: str = ""
    beneath: Mapping[str, Any] | None = None  # the settings without them; None if the run is bound to them
    are_known: bool = False  # whether the pair was tuned, even if that changed nothing

    def applied(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return overridden(settings, {**self.values, "tuned": list(self.values) or None})

    def without(self, keys: Collection[str]) -> "TunedDefaults":
        return self._replace(values={key: value for key, value in self.values.items() if key not in keys})

    def note(self) -> str:
        """The origin, and the defaults as the arguments that would set them."""
        if not self.origin:
            return ""
        words = " ".join(f"{key}={_as_typed(value)}" for key, value in sorted(self.values.items()))
        return "\n  ".join([self.origin, *textwrap.wrap(words, 118, break_long_words=False, break_on_hyphens=False)])


def chosen_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    """The dotted keys that `values` set, sweep or refer to, to all of which a tuned default gives way."""
    named = [key for key in values if key != "sweep"]
    referred_to = re.findall(r"\$\{([\w.]+)\}", repr(values))
    return dict.fromkeys(key.removeprefix("sweep.") for key in [*named, *dotted(values), *referred_to])


def tuned_as(method: Method, kind: str) -> str | None:
    """The built-in method whose tuned defaults suit `method`, which ends up as a learner of the class `kind`."""
    if ALGORITHMS.is_users(kind):
        return None
    kind = kind.removeprefix(BUILT_IN)
    if methods.is_method(method.learner) and _kind_of(method.learner) == kind:
        return method.learner.removeprefix(BUILT_IN)
    return _PLAIN.get(kind, kind)


def tuning_for(settings: Mapping[str, Any], method: Method, chosen: Mapping[str, Any]) -> TunedDefaults:
    """For a new run with these `settings`, in which the user has `chosen` some dotted keys."""
    game, kind = settings["env"]["name"], settings["algo"]["name"]
    name = tuned_as(method, kind)
    known = methods.tuned_values(game, name) if name else None
    has_built_in_mechanism = name == "ppo" and method.mechanism and not WRAPPERS.is_users(method.mechanism)
    if has_built_in_mechanism and (above_ppo := methods.tuned_values(game, str(method.mechanism))):
        name, known = method.mechanism, (known or {}) | above_ppo
    values = (_WITH_PIXELS if settings["env"].get("observe") == "rgb" else {}) | (known or {})
    if isinstance(settings.get("init_from"), str):
        values = {key: value for key, value in values.items() if not overlaps(key, _SHAPES)}
        values |= _shapes_of(settings["init_from"], kind)
    origin = _origin(game, name or kind, kind, known)
    return TunedDefaults(methods.giving_way(values, chosen), origin, dict(settings), known is not None)


def kept_tuning(stored: Mapping[str, Any], settings: Mapping[str, Any], chosen: Mapping[str, Any]) -> TunedDefaults:
    """For a run that has begun with the `stored` config."""
    if name_in(stored.get("algo")) != name_in(settings.get("algo")):
        return TunedDefaults()
    values = methods.giving_way(_stored_values(stored), chosen)
    if "log_every" in (stored.get("tuned") or ()) and "log_every" not in chosen:
        values["log_every"] = stored["log_every"]  # A longer run keeps it.
    return TunedDefaults(values, "The run keeps the tuned defaults that it began with:" if values else "")


def _stored_values(config: Mapping[str, Any]) -> dict[str, Any]:
    """The tuned defaults that a stored run began with. A schedule among them keeps its length."""
    keys = [key for key in config.get("tuned") or () if key.startswith("algo.") or key in LENGTHS]
    if overlaps("algo.anneal", keys):
        keys.append("algo.anneal.updates")
    return {key: at_key(config, key) for key in keys}


def source_of(game: str) -> str:
    return f"configs/tuned/{methods.tuned_family(game)[0]}.yaml; tuned=false turns them off"


def nearest_experiment(game: str, method: str, kind: str) -> str:
    """On the same game or else in its family, with the same method or else one of its class."""
    family = methods.tuned_family(game)[1]["games"]

    def distance(name: str) -> tuple[Any, ...]:
        experiment = compose("exp", name, None)
        its_game = [content["env"]["name"] for content in experiment.contents if at_key(content, "env.name")][-1:]
        its_method = (experiment.method or "ppo").removeprefix(BUILT_IN)
        return (
            not set(its_game) & {game, *family},
            _kind_of(BUILT_IN + its_method) != kind,
            its_game != [game],
            # The name says more than the file that it extends: ipd_ppo is ipd_aa with the naive advantage.
            not name.endswith(f"_{method}"),
            its_method != method,
            not name.endswith("_ppo"),
            len(name),
        )

    return min(choices("exp"), key=distance)


def _kind_of(method: str) -> str:
    return methods.method_settings(method)["algo"]["name"].removeprefix(BUILT_IN)


def _origin(game: str, method: str, kind: str, values: Mapping[str, Any] | None) -> str:
    if values is None:
        nearest = f"The nearest experiment is +exp={nearest_experiment(game, method, kind)}."
        return f"There are no tuned defaults for {method} on {game}, so it may learn little. {nearest}"
    if not values:
        return f"The own defaults of {method} suit {game}, so none are changed."
    return f"Tuned defaults for {method} on {game} ({source_of(game)})"


def _shapes_of(init_from: str, kind: str) -> dict[str, Any]:
    """The defaults that shaped the weights of a run, or of one of its checkpoints."""
    try:
        path = RunFolder(run_path(init_from)).path
        config = RunFolder(path.parents[1] if path.parent.name == "checkpoints" else path).config()
    except ConfigError:
        return {}  # Opening its weights will say what is wrong.
    if name_in(config.get("algo")) != kind:
        return {}
    return {key: value for key, value in _stored_values(config).items() if overlaps(key, _SHAPES)}


def _as_typed(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_as_typed, value))}]"
    if isinstance(value, Mapping):
        return f"{{{','.join(f'{key}:{_as_typed(entry)}' for key, entry in value.items())}}}"
    if isinstance(value, bool):
        return str(value).lower()
    return "null" if value is None else str(value)
