"""From a method's search space to the settings that are tried."""

from collections.abc import Mapping
from typing import Any

from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import checked
from jaxmarl_social.core.search import Coefficient, Range, coefficients, declared_range
from jaxmarl_social.core.settings import at_key, position
from jaxmarl_social.envs import env_config
from jaxmarl_social.envs.wrappers import Wrapper
from jaxmarl_social.jobs.experiment import Experiment

_MOST_DRAWS = 2**12


def read_space(space: Any, prefix: str = "") -> dict[str, Range | None]:
    """By dotted key, as they were written. None takes a coefficient out of the search."""
    if not isinstance(space, Mapping):
        raise ConfigError(f"must map coefficients to their ranges, as in lr: {{low: 1e-4, high: 1e-2}}, got {space!r}.")
    ranges: dict[str, Range | None] = {}
    for name, entry in space.items():
        with within(str(name)):
            if isinstance(entry, Mapping) and entry and entry.keys().isdisjoint(Range.option_names()):
                ranges |= read_space(entry, f"{prefix}{name}.")
            else:
                ranges[f"{prefix}{name}"] = None if entry is None or entry is False else Range.from_config(entry)
    return ranges


class SearchSpace:
    """What a method's classes declare, until the user changes it. Its keys are a config's, such as `algo.lr`."""

    def __init__(self, experiment: Experiment, wrappers: list[str]) -> None:
        """`wrappers` are those that belong to the method, and not to the game."""
        self._config = {"algo": experiment.config.algo, "env": env_config(env := experiment.algorithm.env)}
        self.coefficients = dict(coefficients(experiment.algorithm, "algo."))
        while isinstance(env, Wrapper):
            if (name := env.to_config(without=["env"])["name"]) in wrappers:
                self.coefficients |= coefficients(env, f"env.wrappers.{name}.")
            env = env.env
        self._ranges: dict[str, Range | None] = {}
        for key, own in self.coefficients.items():
            with within(f"{key}.tune"):
                self._ranges[key] = declared_range(own)
        if not self.ranges and "algo.lr" in self.coefficients:  # Every gradient method deserves this much.
            self._ranges["algo.lr"] = declared_range(self.coefficients["algo.lr"]._replace(tune=True))
        self._changed: set[str] = set()

    @property
    def ranges(self) -> dict[str, Range]:
        return {key: own for key, own in self._ranges.items() if own}

    def key_of(self, name: str) -> str | None:
        """`algo.` may be left out, and an entry of a list is known by its name or its position."""
        name = (
            name
            if name.startswith(("algo.", "env."))
            else f"{'env' if name.startswith('wrappers.') else 'algo'}.{name}"
        )
        key = ""
        for part in name.split("."):
            if isinstance(entries := at_key(self._config, key[1:]), list):
                try:
                    part = str(position(part, [isinstance(x, Mapping) and x.get("name") for x in entries]))
                except ConfigError:
                    return None
            key += f".{part}"
        return key[1:] if key[1:] in self.coefficients else None

    def change(self, name: str, new: Range | None) -> None:
        with within(name):
            if not (key := self.key_of(name)):
                known = [key.removeprefix("algo.") for key in self.coefficients]
                raise ConfigError(f"{unknown('coefficient', name, known)} A size, a switch or a null cannot be tuned.")
            own = self.coefficients[key]
            new = new and new.around(own)
            for value in (new.values or (new.low, new.high)) if new else ():
                checked(value, float, own.bounds)
        self._ranges[key] = new
        self._changed.add(key)

    def undeclared(self) -> list[str]:
        """The real coefficients of each class of the user's that has none in the search."""
        by_owner: dict[int, list[str]] = {}
        for key, own in self.coefficients.items():
            if type(own.value) is float and _is_users(own.owner, key.rpartition(".")[2]):
                by_owner.setdefault(id(own.owner), []).append(key)
        decided = self._changed | {key for key, own in self.coefficients.items() if own.tune is not None}
        return [key for keys in by_owner.values() if decided.isdisjoint(keys) for key in keys if key not in self.ranges]

    def trials(self, count: int) -> list[dict[str, float]]:
        """The method's own setting, and then the points of a Sobol sequence, which cover every range evenly.

        There are fewer than `count` only if the space holds no more.
        """
        ranges, own = self.ranges, self.coefficients
        found = [{key: _typed(ranges[key].nearest(own[key].value), own[key]) for key in ranges}]
        if ranges and count > 1:
            from scipy.stats import qmc

            # Its first point is a corner, and its second the centre, where the method's own setting usually lies.
            for point in qmc.Sobol(len(ranges), scramble=False).random(_MOST_DRAWS)[1:].tolist():
                trial = {key: _typed(ranges[key].at(x), own[key]) for key, x in zip(ranges, point, strict=True)}
                if not any(_alike(trial, other, ranges) for other in found):
                    found.append(trial)
                if len(found) == count:
                    break
        return found


def _typed(value: float, own: Coefficient) -> float:
    return round(value) if type(own.value) is int else value


def _alike(first: Mapping[str, float], second: Mapping[str, float], ranges: Mapping[str, Range]) -> bool:
    return all(first[key] in (second[key], own.rounded(second[key])) for key, own in ranges.items())


def _is_users(owner: OptionSet | None, name: str) -> bool:
    """Whether a class from outside this library declares that option."""
    kind: Any = getattr(owner, "learner_type", type(owner))
    declaring = (cls for cls in kind.__mro__ if name in vars(cls).get("__annotations__", ()))
    return not next(declaring, OptionSet).__module__.startswith("jaxmarl_social.")
