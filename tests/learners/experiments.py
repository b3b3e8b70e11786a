"""Training one seed in one small program, which compiles far sooner than the runner's three."""

from unittest import mock

import jax

from jaxmarl_social.core.metrics import as_numbers, as_rates
from jaxmarl_social.evaluation.evaluators import SelfPlay
from jaxmarl_social.jobs.experiment import build_experiment
from jaxmarl_social.learners import seating
from tests.commands import untuned_settings


def experiment(name, *overrides):
    return build_experiment(untuned_settings(f"+exp={name}", *overrides))


def train_and_play(learner, updates, greedy=False, seed=0):
    """The last state, and the learner's diagnostics with the metrics of self-play."""
    state, metrics = _train_and_play(learner, updates, greedy, jax.random.key(seed))
    return state, as_numbers(metrics)


def next_steps(algorithm, state):
    """The rollout of the next update."""
    with mock.patch.object(seating, "play_metrics", side_effect=seating.play_metrics) as spied:
        algorithm.step(state)
    return spied.call_args.args[0]


def outcome(name, *overrides):
    """The metrics at the end of the first seed of a shipped experiment."""
    config, learner, *_ = experiment(name, *overrides)
    return train_and_play(learner, config.updates, config.evaluation.greedy)[1]


@jax.jit(static_argnames="greedy")
def _train_and_play(learner, updates, greedy, key):
    state = jax.lax.fori_loop(0, updates, lambda _, state: learner.step(state)[0], learner.init(key))
    agents = [agent.as_greedy() if greedy else agent for agent in learner.agents(state)]
    return state, as_rates(learner.diagnostics(state)) | SelfPlay(env=learner.env)(agents, key)
