"""From a method's search space to the settings that are tried."""

from collections.abc import Mapping, Sequence
from typing import Any

from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.options import checked
from jaxmarl_social.core.search import Coefficient, Range, coefficients, declared_range
from jaxmarl_social.core.settings import at_key, name_in, position
from jaxmarl_social.envs import env_config
from jaxmarl_social.envs.wrappers import Wrapper
from jaxmarl_social.jobs.experiment import Experiment

_MOST_DRAWS = 2**12


class SearchSpace:
    """The ranges that a method's classes declare, until the user changes them. Keys are dotted, as in `algo.lr`."""

    def __init__(self, experiment: Experiment, wrappers: Sequence[str]) -> None:
        """`wrappers` are those that belong to the method, and not to the game."""
        env = experiment.algorithm.env
        self._wrappers = wrappers
        self._config = {"algo": experiment.config.algo, "env": env_config(env)}
        self.coefficients = dict(coefficients(experiment.algorithm, "algo."))
        while isinstance(env, Wrapper):
            if (name := env.to_config(without=["env"])["name"]) in wrappers:
                self.coefficients |= coefficients(env, f"env.wrappers.{name}.")
            env = env.env
        self._ranges: dict[str, Range | None] = {}
        for key, coefficient in self.coefficients.items():
            with within(f"{key}.tune"):
                self._ranges[key] = declared_range(coefficient)
        if not self.ranges and "algo.lr" in self.coefficients:  # Every gradient method deserves this much.
            self._ranges["algo.lr"] = declared_range(self.coefficients["algo.lr"]._replace(tune=True))
        self._changed: set[str] = set()

    @property
    def ranges(self) -> dict[str, Range]:
        return {key: values for key, values in self._ranges.items() if values}

    def key_of(self, name: str) -> str | None:
        """The key of the coefficient that a user means, if there is one.

        The user may leave out `algo.`, `env.` or the name of a method's wrapper, and may call an entry of a list by its
        name or by its position.
        """
        for wrapper in self._wrappers:
            if (key := f"env.wrappers.{wrapper}.{name}") in self.coefficients:
                return key
        if not name.startswith(("algo.", "env.")):
            name = f"env.{name}" if name.startswith("wrappers.") else f"algo.{name}"
        parts: list[str] = []
        for part in name.split("."):
            if isinstance(entries := at_key(self._config, ".".join(parts)), list):
                try:
                    part = str(position(part, [name_in(entry) for entry in entries]))
                except ConfigError:
                    return None
            parts.append(part)
        key = ".".join(parts)
        return key if key in self.coefficients else None

    def change(self, name: str, new: Range | None) -> None:
        """None takes the coefficient out of the search."""
        with within(name):
            if not (key := self.key_of(name)):
                known = [key.removeprefix("algo.") for key in self.coefficients]
                raise ConfigError(f"{unknown('coefficient', name, known)} A size, a switch or a null cannot be tuned.")
            if new:
                new = new.around(self.coefficients[key])
                for value in new.values or (new.low, new.high):
                    checked(value, float, self.coefficients[key].bounds)
        self._ranges[key] = new
        self._changed.add(key)

    def undeclared(self) -> list[str]:
        """The real coefficients of each class of the user's that says of none of them whether it is to be tuned."""
        by_owner: dict[int, list[str]] = {}
        for key, coefficient in self.coefficients.items():
            if type(coefficient.value) is float and _is_users(coefficient, key.rpartition(".")[2]):
                by_owner.setdefault(id(coefficient.owner), []).append(key)
        decided = self._changed | {key for key, x in self.coefficients.items() if x.tune is not None}
        return [key for keys in by_owner.values() if decided.isdisjoint(keys) for key in keys if key not in self.ranges]

    def trials(self, count: int) -> list[dict[str, float]]:
        """The method's own setting, and then the points of a Sobol sequence, which cover every range evenly.

        There are fewer than `count` only if the space holds no more.
        """
        ranges = self.ranges
        trials = [{key: self._typed(key, ranges[key].nearest(self.coefficients[key].value)) for key in ranges}]
        if not ranges or count == 1:
            return trials

        from scipy.stats import qmc  # It is slow to load.

        # The first point is a corner, and the second is the centre, where the method's own setting usually lies.
        for point in qmc.Sobol(len(ranges), scramble=False).random(_MOST_DRAWS)[1:].tolist():
            trial = {key: self._typed(key, ranges[key].at(x)) for key, x in zip(ranges, point, strict=True)}
            if not any(_is_same(trial, earlier, ranges) for earlier in trials):
                trials.append(trial)
            if len(trials) == count:
                break
        return trials

    def _typed(self, key: str, value: float) -> float:
        return round(value) if type(self.coefficients[key].value) is int else value


def change_spaces(spaces: Sequence[SearchSpace], changes: Any) -> None:
    """Each of the user's `changes` applies to the spaces that have its coefficient, and one of them must have it."""
    for name, new in _read_ranges(changes).items():
        for space in [space for space in spaces if space.key_of(name)] or spaces[:1]:
            space.change(name, new)


def _read_ranges(space: Any, prefix: str = "") -> dict[str, Range | None]:
    """By dotted key, as the user wrote them."""
    if not isinstance(space, Mapping):
        raise ConfigError(f"must map coefficients to their ranges, as in lr: {{low: 1e-4, high: 1e-2}}, got {space!r}.")
    ranges: dict[str, Range | None] = {}
    for name, entry in space.items():
        with within(str(name)):
            if isinstance(entry, Mapping) and entry and entry.keys().isdisjoint(Range.option_names()):
                ranges |= _read_ranges(entry, f"{prefix}{name}.")
            else:
                ranges[f"{prefix}{name}"] = None if entry is None or entry is False else Range.from_config(entry)
    return ranges


def _is_same(first: Mapping[str, float], second: Mapping[str, float], ranges: Mapping[str, Range]) -> bool:
    return all(first[key] in (second[key], values.rounded(second[key])) for key, values in ranges.items())


def _is_users(coefficient: Coefficient, name: str) -> bool:
    """Whether a class from outside this library declares the option `name` of the coefficient's owner."""
    for cls in type(coefficient.owner).__mro__:
        if name in vars(cls).get("__annotations__", ()):
            return not cls.__module__.startswith("jaxmarl_social.")
    return False
