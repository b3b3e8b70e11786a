"""Put every learner of configs/algo on every registered game, and rewrite docs/results/pairs.md with the outcomes.

    python -m benchmarks.pairs [--trace [LEARNER ...]]

A learner takes a game, or refuses it with a `ConfigError` when it is built, which takes seconds for all pairs.
`--trace` also traces an update of each pair that is taken, which takes minutes. Any error there is a bug.
Whether a pair learns is read from the results of `benchmarks.learning`.
"""

import argparse
import functools
import gc
import re
import warnings
from collections.abc import Hashable, Iterable, Mapping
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
# What a learner needs, by a pattern in its refusals. Their own words differ from game to game.
NEEDS = {
    "models one opponent": "two seats",
    "needs discrete actions": "discrete actions",
    "single discrete actions|one discrete action": "one discrete action for each seat",
    "a row for each observation|a table has at most": "few enough observations for a table",
    "along `links`": "`links` between teammates",
}
MOST_NAMED_GAMES = 12
TEXT = """\
# Which method learns which game

`python -m benchmarks.learning` trains each method with its tuned defaults on the games below, using seeds from 1000.
A cell is the worst seed's gain, which is its return for one episode less the return of random play. It is **bold** if
it reaches the game's margin, which is about a fifth of what good play gains.

{gains}
"no" means that the method refuses the game, and "?" that the pair has not been measured with its current settings and
rules. The gain is measured both in self-play and among random players, and the larger of the two counts. In a dilemma,
selfish learners rightly defect, which pays only against others, whereas cooperators gain only among themselves.

{failures}
## Which games a method takes

A method refuses a game that does not suit it before anything compiles, and gives the reason.

{taken}
[Exact learners](../methods/exact.md) need a game with a closed form, and [meta-shapers](../methods/meta-shapers.md)
and [PSRO](../methods/solvers.md) need two seats. A [mechanism](../methods/institutions.md) trains with `ppo`.

## Which pairs have tuned defaults

Any other pair takes the method's own defaults, so [sweep](../guides/configuration.md#sweeps) its step size first.

<details markdown="1">
<summary>The tuned methods of each game</summary>

{tuned}
</details>

`python -m benchmarks.pairs` writes this page.
"""

Refusals = Mapping[str, str | None]  # by game; None where the learner takes it

_game = functools.cache(js.make)
_traced: set[Hashable] = set()


def refusals(learner: str) -> Refusals:
    built = {game: _built(game, learner) for game in js.list_envs()}
    return {game: str(x) if isinstance(x, js.ConfigError) else None for game, x in built.items()}


def trace(learner: str, games: Iterable[str]) -> None:
    """Trace an update on each of `games` that the learner takes. Pairs with the very same trace are traced once."""
    # Tracing makes many long-lived objects, and a third of its time would go to looking for garbage among them.
    gc.disable()
    try:
        for game in games:
            if isinstance(built := _built(game, learner), js.ConfigError):
                continue
            fields = {name: value for name, value in vars(built).items() if name != "env"}
            key = (type(built), _structure(fields), _interface(_game(game)))
            if key not in _traced:
                jax.eval_shape(_use, built, jax.random.key(0))
                _traced.add(key)
    finally:
        gc.enable()


def _built(game: str, learner: str) -> js.Algorithm | js.ConfigError:
    settings = learning.settings_of(game, learner)
    length = {"anneal.updates": settings["updates"]} if "anneal" in settings["algo"] else {}
    env = _game(game)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return js.Algorithm.from_config(overridden(settings["algo"], length), env=env)
    except js.ConfigError as error:
        return error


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


def mark(game: str, learner: str) -> tuple[str, str | None]:
    """The cell of a pair that is not refused, and the reason if it fails to learn."""
    if (result := learning.result_of(game, learner)) is None:
        return "?", None
    if (gain := learning.gain(result)) >= learning.TRIALS[game].margin:
        return f"**{_signed(gain)}**", None
    limits = (reason for learners, reason in learning.LIMITS.get(game, {}).items() if learner in learners)
    return _signed(gain), next(limits, UNEXPLAINED)


def page() -> str:
    outcomes = {learner: refusals(learner) for learner in learners()}
    marks = {
        (game, learner): ("no", None) if refused[game] else mark(game, learner)
        for game in learning.TRIALS
        for learner, refused in outcomes.items()
    }
    failures = _grouped({pair: (pair[0], reason) for pair, (_, reason) in marks.items() if reason})
    return TEXT.format(
        gains=tables.markdown(_gain_rows({pair: cell for pair, (cell, _) in marks.items()})),
        failures="".join(
            f"- **{_names(learner for _, learner in pairs)} in `{game}`.** {reason}\n"
            for (game, reason), pairs in failures.items()
        ),
        taken=tables.markdown(_taken_rows(outcomes)),
        tuned=tables.markdown(_tuned_rows(outcomes)),
    )


def _gain_rows(cells: Mapping[tuple[str, str], str]) -> list[tables.Row]:
    trials = learning.TRIALS.items()
    return [
        *({"Method": f"`{x}`"} | {f"`{game}`": cells[game, x] for game, _ in trials} for x in learners()),
        {"Method": "Margin", **{f"`{game}`": trial.margin for game, trial in trials}},
        {"Method": "Seeds", **{f"`{game}`": trial.seeds for game, trial in trials}},
    ]


def _taken_rows(outcomes: Mapping[str, Refusals]) -> list[tables.Row]:
    """Learners that take the same games, for the same reasons, share a row."""
    summaries = {learner: (_taken_games(refused), _needs(refused)) for learner, refused in outcomes.items()}
    return [
        {"Methods": _names(group), "Games": games, "They need": needs}
        for (games, needs), group in _grouped(summaries).items()
    ]


def _taken_games(refused: Refusals) -> str:
    taken = [game for game, reason in refused.items() if reason is None]
    others = [game for game in refused if game not in taken]
    if not others:
        return f"All {len(taken)}"
    if len(others) <= MOST_NAMED_GAMES:
        return f"All but {_names(others)}"
    if len(taken) <= MOST_NAMED_GAMES:
        return _names(taken)
    return f"{len(taken)} of {len(refused)}"


def _needs(refused: Refusals) -> str:
    """A refusal that no pattern knows stands in its own words."""
    needs = (
        next((need for pattern, need in NEEDS.items() if re.search(pattern, reason)), reason)
        for reason in refused.values()
        if reason
    )
    text = ", and ".join(dict.fromkeys(needs))
    return text[:1].upper() + text[1:]


def _tuned_rows(outcomes: Mapping[str, Refusals]) -> list[tables.Row]:
    """Games with the same tuned learners share a row."""
    cells = {}
    for game in js.list_envs():
        takers = [learner for learner, refused in outcomes.items() if refused[game] is None]
        untuned = [learner for learner in takers if tuned_values(game, learner) is None]
        if not untuned:
            cells[game] = "All that take it"
        elif len(untuned) < len(takers) / 2:
            cells[game] = f"All that take it but {_names(untuned)}"
        else:
            cells[game] = _names(learner for learner in takers if learner not in untuned) or "None"
    return [{"Games": _names(games), "Tuned methods": cell} for cell, games in _grouped(cells).items()]


def _grouped(values: Mapping[Any, Any]) -> dict[Any, list[Any]]:
    """The keys of `values`, by their value."""
    groups: dict[Any, list[Any]] = {}
    for key, value in values.items():
        groups.setdefault(value, []).append(key)
    return groups


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _signed(gain: float) -> str:
    return f"{gain:+.{0 if abs(gain) >= 100 else 1 if abs(gain) >= 1 else 2}f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trace", nargs="*", choices=learners(), metavar="LEARNER", help="without names, all of them")
    traced = parser.parse_args().trace
    PAGE.write_text(page(), encoding="utf-8")
    print(f"Wrote {PAGE}", flush=True)
    if traced is not None:
        for learner in traced or learners():
            trace(learner, js.list_envs())
            print(f"{learner} traces on every game that it takes.", flush=True)


if __name__ == "__main__":
    main()
