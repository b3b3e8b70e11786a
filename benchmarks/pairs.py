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
from benchmarks import learning, tables
from benchmarks.learning import learners
from jaxmarl_social.core.metrics import as_rates
from jaxmarl_social.core.settings import overridden
from jaxmarl_social.learners.methods import tuned_values

PAGE = Path(__file__).parents[1] / "docs" / "results" / "pairs.md"
UNEXPLAINED = "The cause is not known."
INTRODUCTION = """\
# Which learner learns which game

`python -m benchmarks.learning` trains each learner with its tuned defaults on one game of each family, using seeds
from 1000. The table gives the worst seed's gain, which is its return for one episode less the return of random play.
A learner "learns" if that gain reaches the game's margin, which is about a fifth of what good play gains.

The gain is measured both in self-play and among random players, and the larger of the two counts. In a dilemma,
selfish learners rightly defect, which pays only against others, whereas cooperators gain only among themselves.
"""
ALL_PAIRS = """\
A pair that is marked "no" is refused before anything compiles, and a number refers to a reason below. "not run" means
that the pair has not been measured with today's settings and rules. In the table of the other games, "tuned" means
that the pair takes its family's defaults, and "untuned" that it takes the learner's own. Both are only known to run.

[Exact learners](../methods/exact.md) need a game with a closed form, and [meta-shapers](../methods/meta-shapers.md)
take any game of two players. `python -m benchmarks.pairs` writes this page.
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
    rows = {
        game: {"Game": f"`{game}`"} | {f"`{learner}`": cells[game, learner] for learner in outcomes}
        for game in js.list_envs()
    }
    measured = [rows[game] | {"Margin": x.margin, "Seeds": x.seeds} for game, x in learning.TRIALS.items()]
    others = [row for game, row in rows.items() if game not in learning.TRIALS]
    notes = "".join(f"{number}. {reason}\n" for number, reason in enumerate(reasons, 1))
    folds = [_fold("All other games", tables.markdown(others)), _fold("Reasons", notes)]
    return "\n".join([INTRODUCTION, tables.markdown(measured), ALL_PAIRS, *folds])


def _fold(title: str, text: str) -> str:
    return f'<details markdown="1">\n<summary>{title}</summary>\n\n{text}\n</details>\n'


def _signed(gain: float) -> str:
    return f"{gain:+.{0 if abs(gain) >= 100 else 1 if abs(gain) >= 1 else 2}f}"


def main() -> None:
    PAGE.write_text(page({learner: refusals(learner, js.list_envs()) for learner in learners()}), encoding="utf-8")
    print(f"Wrote {PAGE}")


if __name__ == "__main__":
    main()
