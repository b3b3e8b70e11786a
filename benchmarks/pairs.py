"""Put every learner of configs/algo on every registered game, and rewrite docs/pairs.md with the outcomes.

    python -m benchmarks.pairs

A pair traces, or its learner refuses it with a `ConfigError`. Any other error is a bug, and is raised.
"""

import functools
import gc
import warnings
from collections.abc import Container, Hashable, Mapping
from pathlib import Path
from typing import Any

import jax

import jaxmarl_social as js
from jaxmarl_social.cli.arguments import choices, composed, parse
from jaxmarl_social.core.metrics import as_rates

PAGE = Path(__file__).parents[1] / "docs" / "pairs.md"
TRACES = "yes"
INTRODUCTION = """\
# Which learner plays which game

`python -m jaxmarl_social.train algo=LEARNER env=GAME` runs every pair marked "yes": with its default options, the
learner's start, update and agents trace on that game. It does not promise that those defaults learn it well. Every
other pair is refused before anything compiles, for the reason listed below the table.

`python -m benchmarks.pairs` writes this page from `configs/algo/` and the registry of games, and traces every pair.
A test keeps it current, and traces a seventh of them.
"""

Refusals = Mapping[str, str | None]  # by game; None where the pair traces

_traced: set[Hashable] = set()


def learners() -> list[str]:
    return list(choices("algo"))


def refusals(learner: str, traced: Container[str]) -> Refusals:
    """The learner is built for every game, and traced on those in `traced`."""
    settings = composed("train", parse([f"algo={learner}"]))
    # Tracing makes many long-lived objects, and a third of its time would go to looking for garbage among them.
    gc.disable()
    try:
        games = {name: js.make(**settings["env"] | {"name": name}) for name in js.list_envs()}
        return {name: refusal(settings["algo"], env, name in traced) for name, env in games.items()}
    finally:
        gc.enable()


def refusal(options: Mapping[str, Any], env: js.Env, trace: bool) -> str | None:
    """Pairs that would give the very same trace are traced once."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            learner = js.Algorithm.from_config(options, env=env)
    except js.ConfigError as error:
        return str(error)
    own_fields = {name: value for name, value in vars(learner).items() if name != "env"}
    key = (type(learner), _structure(own_fields), _interface(env))
    if trace and key not in _traced:
        jax.eval_shape(_use, learner, jax.random.key(0))
        _traced.add(key)
    return None


def _use(learner: js.Algorithm, key: jax.Array) -> Any:
    """What the runner does. The loop also insists that an update keeps the state's shapes and dtypes."""

    def update(state: Any, _: None) -> Any:
        state, metrics = learner.step(state)
        return state, as_rates(metrics)

    state, metrics = jax.lax.scan(update, learner.init(key), length=1)
    return metrics, learner.agents(state), learner.saved_agents(state), as_rates(learner.diagnostics(state))


def _structure(fields: Mapping[str, Any]) -> Hashable:
    """All but the values of floats, which are traced."""
    leaves, tree = jax.tree.flatten(fields)
    return tree, tuple(float if isinstance(leaf, float) else repr(leaf) for leaf in leaves)


def _interface(env: js.Env) -> Hashable:
    """All that a learner can tell about a game while it is traced."""
    facts = (env.action_space, env.teams, env.symmetric, env.horizon, env.binary_observations, repr(env.openings))
    return *facts, _shapes_of_play(jax.tree.structure(env), tuple(map(jax.typeof, jax.tree.leaves(env))))


@functools.cache
def _shapes_of_play(structure: Any, leaves: tuple[Any, ...]) -> str:
    return repr(jax.eval_shape(lambda env: env.reset(jax.random.key(0)), jax.tree.unflatten(structure, leaves)))


def page(outcomes: Mapping[str, Refusals]) -> str:
    """`outcomes` holds the `refusals` of each learner."""
    reasons = list(dict.fromkeys(reason for own in outcomes.values() for reason in own.values() if reason))
    rows = [["Game", *(f"`{learner}`" for learner in outcomes)], ["---"] * (1 + len(outcomes))]
    for game in js.list_envs():
        cells = (f"no ({reasons.index(own[game]) + 1})" if own[game] else TRACES for own in outcomes.values())
        rows.append([f"`{game}`", *cells])
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    notes = "".join(f"{number}. {reason}\n" for number, reason in enumerate(reasons, 1))
    return f"{INTRODUCTION}\n{table}\n## Refusals\n\n{notes}"


def main() -> None:
    PAGE.write_text(page({learner: refusals(learner, js.list_envs()) for learner in learners()}), encoding="utf-8")
    print(f"Wrote {PAGE}")


if __name__ == "__main__":
    main()
