"""What random play and a game's scripted players earn, which gives the methods' figures their scale."""

from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np

from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.config.evaluate import AuditSettings
from jaxmarl_social.core.arrays import stack
from jaxmarl_social.core.metrics import as_numbers, pooled
from jaxmarl_social.core.xla.fusion import compiler_options
from jaxmarl_social.envs import without_reward_wrappers
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation import measures
from jaxmarl_social.evaluation.best_response import has_exact_solver
from jaxmarl_social.evaluation.evaluators import Evaluator, SelfPlay, VersusScripted, default_evaluators, measure_all
from jaxmarl_social.evaluation.exploitability import Exploitability
from jaxmarl_social.evaluation.ranking import derived_figures, kind_of
from jaxmarl_social.jobs.audit import audit_scripted
from jaxmarl_social.reporting.results.references import DEFECTOR, RANDOM, References

_BATCHES = 8  # of episodes, whose differences show the sampling noise
_STEPS = 2**15  # of all seats in each match, if its episodes are short


def play_references(env: Env, audit: AuditSettings | None, asked: Sequence[str] = ()) -> References:
    """Each player's partner is its own copy. `asked` are metrics beyond the usual ones that a table will show."""
    env, names = without_reward_wrappers(env), list(env.strategies)
    evaluators = _evaluators(env, max(_STEPS // (_BATCHES * env.budgeted_length * env.num_agents), 1), asked)

    def play(agent: Any) -> Any:
        keys = jax.random.split(jax.random.key(0), _BATCHES)
        batches = jax.vmap(lambda key: measure_all(evaluators, [agent], [], key, False))(keys)
        return pooled(batches), batches

    program = jax.jit(lambda agents: jax.lax.map(play, agents), compiler_options=compiler_options(1))
    totals, batches = program(stack([scripted_agent(env, name) for name in names]))
    means, per_batch = as_numbers(totals, 1), evaluators[0].episodes
    audits = _audits(env, audit) if audit else {}
    figures = {}
    for row, name in enumerate(names):
        found = audits.get(name, {}) | {metric: float(values[row]) for metric, values in means.items()}
        if env.num_agents > 1:
            found[measures.CROSS_PLAY] = found[measures.SELF_PLAY]
        if env.strategies[name].memory_size:  # The solver would answer another policy, which forgets.
            found.pop(measures.EXPLOITABILITY, None)
        finite = _finite(found)
        figures[name] = finite | derived_figures(finite)
    of_random = {metric: values[names.index(RANDOM)] for metric, values in as_numbers(batches, 2).items()}
    deviations = _finite({metric: x.std(ddof=1) * np.sqrt(per_batch) for metric, x in of_random.items()})
    return References(kind_of(env), figures, deviations, _BATCHES * per_batch, bool(audit and is_solved(env, audit)))


def is_solved(env: Env, audit: AuditSettings) -> bool:
    """Whether the references' audits train nothing."""
    return audit.exact and has_exact_solver(without_reward_wrappers(env))


def _evaluators(env: Env, episodes: int, asked: Sequence[str]) -> tuple[Evaluator, ...]:
    usual = (*measures.OVERVIEW, measures.SCENARIOS, measures.EXPLOITABILITY, measures.BALANCED)
    if any(not (name in usual or name.startswith("self_play/") or measures.needs_response(name)) for name in asked):
        return default_evaluators(env, episodes)
    evaluators: list[Evaluator] = [SelfPlay(env=env, episodes=episodes)]
    if env.num_agents > 1 and VersusScripted.suits(env):
        evaluators.append(VersusScripted(env=env, episodes=episodes, strategies=(DEFECTOR,)))
    if Exploitability.suits(env):
        evaluators.append(Exploitability(env=env, skip_memory=True))
    return tuple(evaluators)


def _audits(env: Env, settings: AuditSettings) -> dict[str, dict[str, float | None]]:
    """Where the others are solved, no response is trained for the sake of a player with memory."""
    solved = is_solved(env, settings)
    names = [name for name, strategy in env.strategies.items() if not (solved and strategy.memory_size)]
    return {
        name: {metric: values[0] for metric, values in measures.audit_figures({"audit": audit._asdict()}).items()}
        for name, audit in audit_scripted(env, settings, names).items()
    }


def _finite(figures: Mapping[str, Any]) -> dict[str, float]:
    return {metric: float(x) for metric, x in figures.items() if x is not None and np.isfinite(x)}
