"""A comparison tunes the coefficients that a learner declares with `js.leaf(..., tune=...)`.

The built-in ranges reach a factor of 4 each way from the method's own value. If your learner declares none, its `lr` is
tuned. A range is logarithmic if both ends have the same sign, unless it has `log: false`.

The first trial is the method's own setting, and the others are points of a Sobol sequence. Among the trials that lost
the fewest seeds, the one with the best interquartile mean wins. A warning names each winning value that is the lowest
or the highest tried.

By default a game is tuned on its exact exploitability or its success rate, if it has one. A zero-sum game is tuned on
`best_response/gain`, a dilemma on the mean of `self_play/reward` and `vs_always_defect/reward`, and any other game on
`self_play/reward`.

- A method that lacks the metric that you ask for is tuned on the game's default, with a warning. For a metric under
  `train/`, the last logged value counts.
- Tuning never depends on the other methods. On `tournament/score`, a method's trials meet each other and the scripted
  players.
- A trial whose audit is inconclusive cannot win on a metric that needs the best response.
- A method that trains against a fixed opponent is tuned on what it earns with its own copy, wherever the metric is
  `self_play/reward`.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import static

FACTOR = 4.0


class Coefficient(NamedTuple):
    """A number that may differ between the settings of one compiled program."""

    value: float
    bounds: Mapping[str, float]
    tune: Any  # as its class declares it
    owner: OptionSet | None = None


class Range(OptionSet):
    """The values to try: from `low` to `high`, within a `factor` of the method's value, or a list of `values`.

    Attributes:
        log: space the values evenly in the logarithm. That is the default if both ends have one sign.
    """

    low: float | None = static(None)
    high: float | None = static(None)
    factor: float | None = static(None, above=1)
    values: tuple[float, ...] | None = static(None)
    log: bool | None = static(None)

    @classmethod
    def from_config(cls, config: Any, **given: Any) -> Any:
        """True is the usual factor, a list holds the values, and a tuple, which only Python has, the two ends."""
        if isinstance(config, tuple) and len(config) == 2:
            config = {"low": config[0], "high": config[1]}
        config = {"factor": FACTOR} if config is True else {"values": config} if isinstance(config, list) else config
        if not isinstance(config, Mapping | cls):
            forms = "true, false, {factor:10}, {low:0.1,high:1} or a list of values"
            raise ConfigError(f"must be {forms}, got {config!r}.")
        return super().from_config(config)

    def validate(self) -> None:
        ends = [end for end in (self.low, self.high) if end is not None]
        if len(ends) == 1 or bool(ends) + bool(self.factor) + bool(self.values) != 1:
            raise ConfigError("needs both low and high, or a factor, or a list of at least one value.")
        if ends and ends[0] >= ends[1]:
            raise ConfigError(f"low must be below high, got {ends[0]} and {ends[1]}.")
        if ends and self.log and ends[0] * ends[1] <= 0:
            raise ConfigError("needs two ends of one sign, and neither at 0.", "log")

    def around(self, coefficient: Coefficient) -> "Range":
        """With ends in place of a factor, as far as the coefficient's bounds allow."""
        if not self.factor:
            return self
        if not coefficient.value:
            raise ConfigError("is 0, so a factor gives no range. Give low and high.")
        low, high = sorted((coefficient.value / self.factor, coefficient.value * self.factor))
        low, high = (
            max(low, coefficient.bounds.get("at_least", low)),
            min(high, coefficient.bounds.get("at_most", high)),
        )
        if low <= coefficient.bounds.get("above", -math.inf):  # An open bound is approached half way.
            low = (coefficient.bounds["above"] + coefficient.value) / 2
        if high >= coefficient.bounds.get("below", math.inf):
            high = (coefficient.bounds["below"] + coefficient.value) / 2
        return Range(low=low, high=high, log=self.log)

    def including(self, value: float) -> "Range":
        if self.values:
            return self if value in self.values else Range(values=(value, *self.values))
        assert self.low is not None and self.high is not None
        low, high = min(self.low, value), max(self.high, value)
        return Range(low=low, high=high, log=self.log if low * high > 0 else None)

    def nearest(self, value: float) -> float:
        if self.values:
            return min(self.values, key=lambda candidate: abs(candidate - value))
        assert self.low is not None and self.high is not None
        return min(max(value, self.low), self.high)

    def at(self, share: float) -> float:
        """The value that far along it."""
        if self.values:
            return self.values[int(share * len(self.values))]
        low, high = self.low, self.high
        assert low is not None and high is not None
        log = low * high > 0 and self.log is not False
        return self.rounded(low * (high / low) ** share if log else low + share * (high - low))

    def rounded(self, value: float) -> float:
        """To three digits, or more in a narrow range."""
        if self.low is None or self.high is None:
            return value
        digits = 3 + max(0, int(math.log10(max(abs(self.low), abs(self.high)) / (self.high - self.low))))
        return self.nearest(float(f"{value:.{digits}g}"))

    def __str__(self) -> str:
        if self.values:
            return f"among {', '.join(f'{value:g}' for value in self.values)}"
        return f"from {self.low:.3g} to {self.high:.3g}"


def coefficients(component: OptionSet, prefix: str = "") -> Iterator[tuple[str, Coefficient]]:
    """Its numbers that are leaves, at any depth, by their dotted keys. The game's are not a learner's."""
    for owner, field, value in component.declared_options().values():
        key = prefix + field.name
        if field.metadata.get("static") or field.name == "env":
            continue
        if type(value) in (int, float):
            yield key, Coefficient(value, field.metadata.get("bounds", {}), _declared(owner, field.name), owner)
        elif field.name == "others":  # of an `OpenComponent`
            yield from ((prefix + name, Coefficient(x, {}, False)) for name, x in value.items() if type(x) is float)
        entries = {f"{key}.{i}": x for i, x in enumerate(value)} if isinstance(value, tuple) else {key: value}
        for inner, entry in entries.items():
            if isinstance(entry, OptionSet):
                for name, coefficient in coefficients(entry, f"{inner}."):
                    yield name, coefficient._replace(tune=False) if field.metadata.get("tune") is False else coefficient


def declared_range(coefficient: Coefficient) -> Range | None:
    """It always holds the method's own value. A coefficient at 0 is switched off, and a factor leaves it so."""
    if not coefficient.tune or ((declared := Range.from_config(coefficient.tune)).factor and not coefficient.value):
        return None
    return declared.around(coefficient).including(coefficient.value)


def _declared(component: OptionSet, name: str) -> Any:
    """A subclass that only gives a coefficient another default keeps its range."""
    fields = (getattr(cls, "__dataclass_fields__", {}).get(name) for cls in type(component).__mro__)
    return next((tune for field in fields if field and (tune := field.metadata.get("tune")) is not None), None)
