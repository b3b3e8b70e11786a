"""Put every learner of configs/algo on every registered game, and rewrite docs/results/pairs.md with the outcomes.

    python -m benchmarks.pairs

A pair traces, or its learner refuses it with a `ConfigError`. Any other error is a bug, and is raised.
Whether it learns is read from the results of `benchmarks.learning`.
"""

import functools
import gc
import warnings
from collections.abc import Container, Hashable, Mapping
from pathlib import Path
from typing import Any

import jax

import jaxmarl_social as js
from benchmarks import learning
from benchmarks.learning import learners
from jaxmarl_social.core.metrics import as_rates
from jaxmarl_social.core.settings import overridden
from jaxmarl_social.learners.methods import tuned_values

PAGE = Path(__file__).parents[1] / "docs" / "results" / "pairs.md"
UNEXPLAINED = "The cause is not known."
INTRODUCTION = """\
# Which learner plays which game

What `python -m jaxmarl_social.train env=GAME algo=LEARNER` does with nothing else given:

| Mark | Meaning |
|---|---|
| **learns** +x | On its [tuned defaults](../guides/configuration.md#tuned-defaults), every seed beat random by x |
| fails +x | It gained less than the game's margin, for the numbered reason |
| not run | The benchmark has no result for today's settings |
| tuned | It takes its family's defaults, which were benchmarked on another game. It is known only to trace. |
| untuned | It traces on the learner's own defaults, and may learn little |
| no | It is refused before anything compiles, for the numbered reason |
"""
METHOD = """\
## The benchmark

`python -m benchmarks.learning` trains each learner on one game of each family, on seeds from 1000, and stores the
results in `benchmarks/learning.json`. A gain is a seat's return for one episode, less its return when all play at
random. It is taken in self-play and as the one team among random players, and the larger counts. In a dilemma, selfish
learners rightly defect, which pays only against others, while cooperators gain only among themselves. The margin is
about a fifth of what good play gains, so a mark says that a learner learns, and the [results](index.md) how well.
The defaults are tuned on seeds below 100, and tuned there again if a pair fails here.
"""
CLOSING = """\
[Exact learners](../methods/exact.md) need a game with a closed form, and [meta-shapers](../methods/meta-shapers.md) any
game of two seats. [PSRO and magnetic mirror descent](../methods/solvers.md) are tuned only in their experiments.

`python -m benchmarks.pairs` traces every pair and writes this page. A test keeps it current, and traces a seventh.
"""

Refusals = Mapping[str, str | None]  # by game; None where the pair traces

_traced: set[Hashable] = set()


def refusals(learner: str, traced: Container[str]) -> Refusals:
    """The learner is built for every game, and traced on those in `traced`."""
    # Tracing makes many long-lived objects, and a third of its time would go to looking for garbage among them.
    gc.disable()
    try:
        return {game: refusal(_options(game, learner), js.make(game), game in traced) for game in js.list_envs()}
    finally:
        gc.enable()


def _options(game: str, learner: str) -> dict[str, Any]:
    settings = learning.settings_of(game, learner)
    return overridden(settings["algo"], {"anneal.updates": settings["updates"]} if "anneal" in settings["algo"] else {})


def refusal(options: Mapping[str, Any], env: js.Env, trace: bool) -> str | None:
    """Pairs that would give the very same trace are traced once."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            learner = js.Algorithm.from_config(options, env=env)
    except js.ConfigError as error:
        return str(error)
    fields = {name: value for name, value in vars(learner).items() if name != "env"}
    key = (type(learner), _structure(fields), _interface(env))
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


def mark(game: str, learner: str, refusal: str | None) -> tuple[str, str | None]:
    """A pair's cell, and the reason that goes with it."""
    if refusal:
        return "no", refusal
    if game not in learning.TRIALS:
        return "untuned" if tuned_values(game, learner) is None else "tuned", None
    if (result := learning.result_of(game, learner)) is None:
        return "not run", None
    if (gain := learning.gain(result)) >= learning.TRIALS[game].margin:
        return f"**learns** {_signed(gain)}", None
    limits = (reason for learners, reason in learning.LIMITS.get(game, {}).items() if learner in learners)
    return f"fails {_signed(gain)}", next(limits, UNEXPLAINED)


def page(outcomes: Mapping[str, Refusals]) -> str:
    """`outcomes` holds the `refusals` of each learner."""
    marks = {(game, learner): mark(game, learner, row[game]) for learner, row in outcomes.items() for game in row}
    reasons = list(dict.fromkeys(reason for _, reason in sorted(marks.values(), key=lambda x: x[0] == "no") if reason))
    cells = {
        pair: f"{text} ({reasons.index(reason) + 1})" if reason else text for pair, (text, reason) in marks.items()
    }
    rows = [[f"`{game}`", *(cells[game, learner] for learner in outcomes)] for game in js.list_envs()]
    table = _table(["Game", *(f"`{learner}`" for learner in outcomes)], rows)
    trials = _table(["Game", "Margin", "Seeds"], [[f"`{game}`", *row[:2]] for game, row in learning.TRIALS.items()])
    notes = "".join(f"{number}. {reason}\n" for number, reason in enumerate(reasons, 1))
    return "\n".join([INTRODUCTION, table, "## Reasons\n", notes, METHOD, trials, CLOSING])


def _signed(gain: float) -> str:
    return f"{gain:+.{0 if abs(gain) >= 100 else 1 if abs(gain) >= 1 else 2}f}"


def _table(headings: list[str], rows: list[list[Any]]) -> str:
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [headings, ["---"] * len(headings), *rows])


def main() -> None:
    PAGE.write_text(page({learner: refusals(learner, js.list_envs()) for learner in learners()}), encoding="utf-8")
    print(f"Wrote {PAGE}")


if __name__ == "__main__":
    main()
