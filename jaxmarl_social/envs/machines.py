"""Strategies of a 2 x 2 matrix game as data: memory-one vectors, finite-state machines, and two that count."""

import functools
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import yaml
from jax import Array

from jaxmarl_social.analysis.tables import positions
from jaxmarl_social.core.display import brief
from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import as_python, checked, static
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.matrix import is_two_by_two
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.strategies import Strategy

PAIRS = ("CC", "CD", "DC", "DD")  # as they were played, the own action first
FORMS = ("memory_one", "zero_determinant", "states")
COUNTING = ("gradual", "soft_majority")
MAX_STATES = 10_000
_FEWEST_STATES = 8  # so that small machines stack, and share a program
_PROBABILITY = {"at_least": 0, "at_most": 1}


class Machine(NamedTuple):
    """A finite-state machine that starts in state 0."""

    cooperates: Any  # [states], the probability of cooperating
    following: Any  # [states, PAIRS]

    @property
    def strategies(self) -> dict[str, Strategy]:
        """The strategies that can play this machine. `gradual` and `soft_majority` ignore its tables."""

        def advance(obs: Observation, state: Array) -> Array:
            following = jnp.asarray(self.following)[state.astype(int), obs.vector[1:5].argmax()]
            return jnp.where(obs.vector[0] > 0, 0, following)

        def grudge(obs: Observation, memory: Array) -> Array:
            """How often it has punished, and how many moves of its answer are left."""
            times, left = memory[0], jnp.maximum(memory[1] - 1, 0)
            return jnp.where(
                (left == 0) & (_betrayed(obs) > 0), jnp.stack([times + 1, times + 3]), jnp.stack([times, left])
            )

        return {
            "memory_one": Strategy(lambda obs, _: _weights((obs.vector[:5] * self.cooperates[:5]).sum())),
            "machine": Strategy(
                lambda _, state: _weights(jnp.asarray(self.cooperates)[state[0].astype(int)]), advance, 1
            ),
            "gradual": Strategy(lambda _, memory: _weights(memory[1] <= 2), grudge, 2),
            "soft_majority": Strategy(
                lambda _, excess: _weights(excess[0] <= 0),
                lambda obs, excess: excess + 2 * _betrayed(obs) - (1 - obs.vector[0]),
                1,
            ),
        }


class ZeroDeterminant(OptionSet):
    """A zero-determinant strategy (Press and Dyson 2012), whose probabilities follow from the game's payoffs.

    In the long run it enforces `theirs - l = slope (mine - l)` between the two players' mean payoffs.

    Attributes:
        baseline: Where the level l lies, from the payoff of mutual defection at 0 to that of mutual cooperation at 1.
        slope: The slope of the enforced line. Below 1, the strategy takes the larger part of any surplus over l.
        phi: The scale of the strategy's departures from repeating its last action. It must be small enough that every
            probability lies between 0 and 1.
    """

    baseline: float = static(at_least=0, at_most=1)
    slope: float = static()
    phi: float = static(above=0)

    def probs(self, reward: Any, sucker: Any, temptation: Any, punishment: Any) -> list[Any]:
        level, slope, phi = punishment + self.baseline * (reward - punishment), self.slope, self.phi
        return [
            1.0,
            1 - phi * (1 - slope) * (reward - level),
            1 - phi * (slope * (level - sucker) + temptation - level),
            phi * (level - sucker + slope * (temptation - level)),
            phi * (1 - slope) * (level - punishment),
        ]


def strategy_names(env: Env) -> list[str]:
    """The game's strategies, which audits play, and then the classic ones if it is a 2 x 2 matrix game."""
    return [*env.strategies, *([*_classics(), *COUNTING] if is_two_by_two(env) else [])]


def find_strategy(env: Env, entry: Any) -> tuple[Machine | None, str]:
    """Returns a machine and a name among its `strategies`, or None and a name among the game's."""
    entry = as_python(entry)
    if not isinstance(entry, Mapping) and entry not in strategy_names(env):
        raise ConfigError(unknown("strategy", entry, strategy_names(env)))
    return (None, entry) if isinstance(entry, str) and entry in env.strategies else _read(env, entry)


def is_machine(entry: Any) -> bool:
    return isinstance(entry, Mapping) and not entry.keys().isdisjoint((*FORMS, "start"))


def _read(env: Env, entry: str | Mapping[str, Any]) -> tuple[Machine, str]:
    if not is_two_by_two(env):
        raise ConfigError("a memory-one vector or a machine needs a matrix game of two seats with two actions each.")
    if isinstance(entry, str):
        with within(entry):
            return (_memory_one([1] * 5), entry) if entry in COUNTING else _read(env, _classics()[entry])
    if len(forms := [key for key in entry if key != "start"]) != 1 or (form := forms[0]) not in FORMS:
        raise ConfigError(
            f"a strategy needs just one of {', '.join(FORMS)}; got {', '.join(map(str, entry)) or 'none'}."
        )
    if form == "states":
        return _machine(entry.get("start"), entry[form]), "machine"
    if "start" in entry:
        raise ConfigError(f"names the first of a machine's states, and {form} has none.", "start")
    with within(form):
        if form == "zero_determinant":
            return _memory_one(ZeroDeterminant.from_config(entry[form]).probs(*_payoffs(env))), "memory_one"
        return _memory_one(_five_probs(entry[form])), "memory_one"


def _five_probs(given: Any) -> list[Any]:
    """From a list or an array. A pandas Series may name them, in any order."""
    probs = as_python(given)
    if not (isinstance(probs, list | tuple) or getattr(probs, "ndim", 0) == 1) or len(probs) != 5:
        raise ConfigError(
            f"must list five probabilities: at the start and after {', '.join(PAIRS)}; got {brief(probs)}."
        )
    order = positions(given.index, ("start", *PAIRS), "") if hasattr(given, "iloc") else range(5)
    return [probs[index] for index in order]


def _memory_one(probs: list[Any]) -> Machine:
    for index, place in enumerate(("start", *PAIRS)):
        with within(place):
            # A probability that was worked out from float32 payoffs may miss its bound by rounding.
            rounded = round(float(probs[index]), 6) if isinstance(probs[index], np.floating) else probs[index]
            probs[index] = checked(rounded, float, _PROBABILITY)
    return _padded(probs, [range(1, 5)] * 5)


def _machine(start: Any, states: Any) -> Machine:
    if not isinstance(states, Mapping) or not states:
        raise ConfigError(f"must map each state's name to its options, got {states!r}.", "states")
    if len(states) > MAX_STATES:
        raise ConfigError(f"has {len(states):,} states, and the limit is {MAX_STATES:,}.", "states")
    for name, count in Counter(map(str, states)).items():
        if count > 1:
            raise ConfigError(f"names the state '{name}' twice.", "states")
    states = {str(name): state for name, state in states.items()}
    if start is None or (start := str(start)) not in states:
        raise ConfigError("is required." if start is None else unknown("state", start, states), "start")
    names = {name: number for number, name in enumerate([start, *(name for name in states if name != start)])}
    probs, following = [], []
    for name in names:
        with within(f"states.{name}"):
            if not isinstance(state := states[name], Mapping) or "cooperate" not in state:
                raise ConfigError(f"must look like {{cooperate: 1, C: {name}, D: {name}}}, got {state!r}.")
            for key in state.keys() - {"cooperate", "C", "D", *PAIRS}:
                raise ConfigError(unknown("key", key, ["cooperate", "C", "D", *PAIRS]))
            with within("cooperate"):
                probs.append(checked(state["cooperate"], float, _PROBABILITY))
            for key in state:
                if key != "cooperate" and str(state[key]) not in names:
                    raise ConfigError(unknown("state", state[key], names), key)
            if missing := [pair for pair in PAIRS if pair not in state and pair[1] not in state]:
                raise ConfigError(f"has no next state after {missing[0]}. Give {missing[0]} or {missing[0][1]}.")
            following.append([names[str(state.get(pair, state.get(pair[1])))] for pair in PAIRS])
    return _padded(probs, following)


def _padded(probs: list[Any], following: list[Any]) -> Machine:
    spare = -len(probs) % _FEWEST_STATES
    numpy: Any = jnp if any(isinstance(prob, Array) for prob in probs) else np
    return Machine(
        numpy.array([*probs, *[0] * spare], np.float32), np.array([*following, *[[0] * 4] * spare], np.int32)
    )


def _payoffs(env: Env) -> Any:
    """The reward, the sucker's payoff, the temptation and the punishment."""
    game: Any = env.game
    if not game.symmetric:
        raise ConfigError("this strategy is computed from the payoffs, and so needs a symmetric game.")
    return game.payoffs[..., 0].ravel()


def _betrayed(obs: Observation) -> Array:
    return obs.vector[2] + obs.vector[4]


def _weights(cooperates: Array) -> Array:
    return jnp.stack([cooperates, 1.0 - cooperates])


@functools.cache
def _classics() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("classics.yaml").read_bytes())
