"""A temporary run folder for what was trained from objects, so that every job reads it like any other run."""

import operator
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.scripted import Script
from jaxmarl_social.config.run import Evaluation, RunConfig
from jaxmarl_social.config.values import adopt_classes
from jaxmarl_social.core.arrays import stack
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.settings import dotted
from jaxmarl_social.envs import as_judged, env_config
from jaxmarl_social.envs.base import Env
from jaxmarl_social.learners.opponents import FixedPlayer
from jaxmarl_social.storage.code_copies import classes_by_part, copy_code
from jaxmarl_social.storage.compatibility import describe_game
from jaxmarl_social.storage.files import write_yaml
from jaxmarl_social.storage.plugins import code_of
from jaxmarl_social.storage.provenance import recorded_as
from jaxmarl_social.storage.recorder import Recorder
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.saved_agents import RunSource, store_agents
from jaxmarl_social.storage.scratch import scratch_folder
from jaxmarl_social.training import sweep
from jaxmarl_social.training.runner import Job, Row


def save_as_run(trained: Job, rows: list[Row]) -> Path:
    """`trained` has finished, and its `states` have a leading axis of runs."""
    states = trained.states
    for agent in jax.tree.leaves(jax.eval_shape(jax.vmap(trained.algorithm.saved_agents), states), _is_agent):
        adopt_classes(agent.policy)
    for variant in trained.variants:
        for part in (variant.algorithm, *variant.evaluators):
            adopt_classes(part)
    saved_agents: dict[int, RunSource] = {}
    variants = [
        x._replace(algorithm=_without_agents(x.algorithm, x.algorithm.env, saved_agents)) for x in trained.variants
    ]
    job = Job(variants, trained.schedule, trained.programs.greedy, trained.swept)
    job.progress, job.final = trained.progress, trained.final
    job.states = job.programs.to_devices(job.programs.to_host(states), job.programs.state_shapes)

    config = _config(job)
    folder = RunFolder(scratch_folder() / config.algo["name"])  # A report names a method after its folder.
    write_yaml(folder.config_path, config.to_config())
    folder.replace_rows(rows)
    copy_code(code_of(variants[:1]), classes_by_part(variants[:1], as_judged(job.algorithm.env)), folder.path)
    recorder = Recorder(folder, config.checkpoints, config.to_config())
    with recorded_as("js.train_agents(...)"):
        recorder.started(job)
        recorder.logged(job, [])
    return folder.path


def _is_agent(value: Any) -> bool:
    return isinstance(value, Agent)


def _config(job: Job) -> RunConfig:
    evaluators = job.variants[0].evaluators
    evaluation = Evaluation(greedy=job.programs.greedy)
    if evaluators:
        described = [evaluator.to_config(without=["env", "episodes"]) for evaluator in evaluators]
        evaluation = evaluation.replace(episodes=evaluators[0].episodes, evaluators=described)
    settings = [{"env": env_config(x.algorithm.env), "algo": x.algorithm.to_config(["env"])} for x in job.variants]
    trials = {sweep.TRIALS: _differences(settings)} if job.swept else None
    return RunConfig.create(**job.schedule.arguments(), **settings[0], evaluation=evaluation, sweep=trials)


def _differences(settings: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each setting's values of the dotted keys that vary. A sweep needs a key, so the learner's name may stand in."""
    flat = list(map(dotted, settings))
    keys = [key for key, value in flat[0].items() if any(other[key] != value for other in flat)] or ["algo.name"]
    return [{key: values[key] for key in keys} for values in flat]


def _without_agents(value: Any, env: Env, saved: dict[int, RunSource]) -> Any:
    """A config holds no weights, so each opponent that is an `Agent` becomes a name or a run.

    `saved` has the runs by the id of their agent.
    """
    if isinstance(value, FixedPlayer) and isinstance(value.entry, Agent):
        value = value.entry
    if isinstance(value, Agent) and isinstance(script := value.params, Script):
        if script.machine is not None:
            raise ConfigError("its opponent cannot be saved. Give that strategy's name in place of js.scripted_agent.")
        return list(script.strategies)[script.strategy]
    if isinstance(value, Agent):
        if id(value) not in saved:
            saved[id(value)] = _saved_agent(value, env)
        return saved[id(value)]
    if isinstance(value, tuple):
        entries = tuple(_without_agents(entry, env, saved) for entry in value)
        return value if all(map(operator.is_, entries, value)) else entries
    if not isinstance(value, OptionSet):
        return value
    given = value.arguments()
    changes = {name: new for name, old in given.items() if (new := _without_agents(old, env, saved)) is not old}
    return value.replace(**changes) if changes else value


def _saved_agent(agent: Agent, env: Env) -> RunSource:
    folder = RunFolder(scratch_folder() / "opponent")
    write_yaml(folder.config_path, RunConfig(env=env_config(env), algo={"name": "opponent"}, seeds=1).to_config())
    for part in agent._parts():
        adopt_classes(part.policy)
    described, arrays = store_agents({"agent": jax.device_get(stack([list(agent._parts())]))})
    manifest = {"seeds": [0], "progress": {"diverged": {}}, "game": describe_game(env), "agents": described}
    folder.checkpoints.write(0, {"agents": arrays}, manifest | {"opponents": []})
    return RunSource(run=str(folder.path))
