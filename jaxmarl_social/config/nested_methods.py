"""The methods that a learner's config names within it, as in `algo.learners=[aa,iql]` or `algo.co_learner=ppo`."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl_social.config.files import choices
from jaxmarl_social.config.methods import Method, read_method
from jaxmarl_social.config.tuning import TunedDefaults, chosen_keys, source_of, tuned_as
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.settings import at_key, flattened, name_in, overlaps, overridden
from jaxmarl_social.learners import methods


class NestedMethod(NamedTuple):
    key: str  # of its entry, such as `algo.learners.0`
    method: Method  # with the entry's own options

    def config(self) -> dict[str, Any]:
        """Untuned. The sizes of a rollout in its file are left out, as another plays that."""
        return overridden({"algo": methods.learner_options(self.method.learner)}, self.method.values)["algo"]

    def tuned_values(self, game: str, chosen: Mapping[str, Any]) -> dict[str, Any]:
        """By the run's dotted keys, of which the user has `chosen` some."""
        name = tuned_as(self.method, self.config()["name"])
        tuned = (methods.tuned_values(game, name) if name else None) or {}
        said = self._chosen(chosen)
        defaults = methods.shared_game_defaults(tuned, said)
        if not self.key.startswith("algo.learners."):  # It is trained many times within one update of the run.
            defaults = methods.with_anneal_length(defaults, tuned, said)
        return {self.key + key.removeprefix("algo"): value for key, value in defaults.items()}

    def stored_values(self, stored: Mapping[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
        """The tuned defaults that this entry has in the config of a `stored` run."""
        keys = [key for key in stored.get("tuned") or () if key.startswith(f"{self.key}.")]
        if overlaps(f"{self.key}.anneal", keys):
            keys.append(f"{self.key}.anneal.updates")
        defaults = {"algo" + key.removeprefix(self.key): at_key(stored, key) for key in keys}
        defaults = methods.giving_way(defaults, self._chosen(chosen))
        return {self.key + key.removeprefix("algo"): value for key, value in defaults.items()}

    def _chosen(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        within_entry = {"algo" + key.removeprefix(self.key): None for key in chosen if key.startswith(f"{self.key}.")}
        return chosen_keys(self.method.values) | within_entry


def nested_methods(
    settings: Mapping[str, Any], written: Collection[str], config_dir: Path | None
) -> list[NestedMethod]:
    """Those among the options that the user has `written`. The others are configs of classes, complete as they are."""
    learners = at_key(settings, "algo.learners")
    keys = [f"algo.learners.{position}" for position in range(len(learners))] if isinstance(learners, list) else []
    found, names = [], list(choices("algo", config_dir))
    for key in (*keys, "algo.co_learner", "algo.oracle"):
        entry = at_key(settings, key)
        is_written = any(f"{key}.name".startswith(f"{other}.") or other == f"{key}.name" for other in written)
        if is_written and name_in(entry) in names:
            with within(key):
                found.append(NestedMethod(key, _read_entry(entry, config_dir)))
    return found


def with_nested_defaults(
    tuning: TunedDefaults, nested: Sequence[NestedMethod], game: str, chosen: Mapping[str, Any]
) -> TunedDefaults:
    """`tuning`, and the tuned defaults of each of the `nested` methods."""
    values = {key: value for entry in nested for key, value in entry.tuned_values(game, chosen).items()}
    if not values:
        return tuning
    names = " and ".join(dict.fromkeys(entry.method.learner for entry in nested))
    origin = tuning.origin if tuning.values else f"Tuned defaults for {names} on {game} ({source_of(game)})"
    return tuning._replace(values={**tuning.values, **values}, origin=origin)


def _read_entry(entry: Any, config_dir: Path | None) -> Method:
    method = read_method(name_in(entry), config_dir)
    if method.wrappers:
        raise ConfigError("brings wrappers, but all seats play one game. Use reward_transforms.")
    rollout = [f"algo.{option}" for option in methods.ROLLOUT_OPTIONS]
    values = {key: x for key, x in method.values.items() if key.startswith("algo.") and not overlaps(key, rollout)}
    options = {key: value for key, value in entry.items() if key != "name"} if isinstance(entry, Mapping) else {}
    return Method(method.learner, values).then(Method(values=flattened(options, "algo.")))
