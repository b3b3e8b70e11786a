"""The round robin job. Each pair is saved as soon as it is played, so running the job again resumes it."""

import functools
import os
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxmarl_social.config.objects import call_arguments
from jaxmarl_social.config.round_robin import RoundRobinConfig, RoundRobinRequest, read_round_robin
from jaxmarl_social.core.arrays import joined_axes, split_axis, take
from jaxmarl_social.core.display import counted
from jaxmarl_social.core.xla.backend import each
from jaxmarl_social.core.xla.devices import devices_for, over_devices
from jaxmarl_social.jobs.call import resumable_call
from jaxmarl_social.jobs.observer import JobObserver
from jaxmarl_social.jobs.round_robin.plan import Pairing, RoundRobinPlan, check_memory, plan_round_robin
from jaxmarl_social.jobs.round_robin.result import Outcome, RoundRobinResult, learners_standings
from jaxmarl_social.jobs.train_agents import train_agents
from jaxmarl_social.learners.meta.algorithm import MetaShaper
from jaxmarl_social.learners.meta.trial import Trial, whole_and_end
from jaxmarl_social.reporting.drawing import save_picture
from jaxmarl_social.reporting.league import heat_map, learners_title
from jaxmarl_social.reporting.tables import as_csv
from jaxmarl_social.reporting.tournament_results import TOURNAMENT_FORMAT, plain_standings
from jaxmarl_social.storage.files import write_atomically, write_json
from jaxmarl_social.storage.provenance import provenance
from jaxmarl_social.storage.round_robin_folder import RoundRobinFolder
from jaxmarl_social.training.programs import FINAL


def play_round_robin(
    methods: Any,
    *,
    out: str | os.PathLike[str] | None = None,
    config_dir: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **keys: Any,
) -> RoundRobinResult:
    """Let each pair of methods learn against each other, as `python -m jaxmarl_social.round_robin` does.

    The same call with the same `out` keeps the pairs that were finished before an interrupt, and plays the rest.

    Args:
        methods: as for `compare_methods`.
        out: the round robin's folder. Without it, the files last until the process ends.
        config_dir: also find methods in its `algo/`.
        progress: False prints nothing.
        keys: the command's other keys, such as `env="ipd"` or `updates=100`. `env` may also be a game.
    """
    arguments = call_arguments({"methods": methods, "out": out, **keys}, config_dir)
    request = read_round_robin(arguments)
    with resumable_call("play_round_robin", arguments, request.hardware, request.out, progress) as (folder, observer):
        return round_robin(request, folder, observer)


def round_robin(
    request: RoundRobinRequest, out: str | os.PathLike[str], observer: JobObserver | None = None
) -> RoundRobinResult:
    """Bad input is refused before anything is written."""
    observer, config = observer or JobObserver(), request.config
    plan, folder = plan_round_robin(request), RoundRobinFolder(os.fspath(out))
    outcomes, trained_shapers = [], dict[str, Any]()
    with folder.claimed_for(described := plan.described()):
        pairs, seeds = counted(len(plan.pairings), "pair"), counted(config.seeds, "seed")
        observer.note(f"Playing {pairs} for {seeds}, in {folder.path}")
        for pairing in plan.pairings:
            rewards = folder.finished_pair(pairing.key, config.seeds)
            trial = "finished earlier" if rewards else _describe_trial(pairing, config)
            observer.note(f"{' against '.join(pairing.names)}: {trial}")
            if not rewards:
                rewards = _play_pair(pairing, config, trained_shapers)
                folder.save_pair(pairing.key, rewards)
            outcomes.append(_outcome(plan, pairing, rewards))
        result = RoundRobinResult(folder.path, config.score, outcomes, learners_standings(outcomes, config.score))
        _write_results(folder, described, result)
    return result


def _describe_trial(pairing: Pairing, config: RoundRobinConfig) -> str:
    trial = pairing.trial
    scored_on = f"the closed form with a discount of {trial.gamma}"
    if trial.gamma is None:
        scored_on = f"{counted(trial.num_envs, 'game')} of {counted(trial.rollout_steps or 0, 'step')}"
    text = f"{counted(pairing.updates, 'update')}, scored on {scored_on}"
    if trials := sum(shaper.outer.trials for shaper in pairing.shapers.values()) * config.meta_updates:
        text += f", after {trials:,} trials of training a seed"
    return text


def _play_pair(pairing: Pairing, config: RoundRobinConfig, trained_shapers: dict[str, Any]) -> dict[str, np.ndarray]:
    """Returns the rewards `[seeds, seats]` by score. `trained_shapers` collects weights for later pairs."""
    devices = devices_for(config.seeds)
    rows = np.arange(config.seeds + -config.seeds % devices) % config.seeds  # Some seeds repeat, to fill the devices.
    weights = {}
    for seat, shaper in pairing.shapers.items():
        if (options := repr(shaper.to_config(without=["env"]))) not in trained_shapers:
            trained_shapers[options] = _train_shaper(shaper, config)
        weights[seat] = take(trained_shapers[options], rows)
    runs = split_axis(((config.seed + rows).astype(np.uint32), weights), (devices, -1))
    program = _program(pairing.updates, devices)
    if not jax.config.jax_disable_jit:  # type: ignore[attr-defined]
        program = program.lower(pairing.trial, runs).compile()
        check_memory(config, pairing.names, devices * program.memory_analysis().temp_size_in_bytes, "num_envs")
    rewards = take(joined_axes(jax.device_get(program(pairing.trial, runs))), slice(config.seeds))
    return jax.tree.map(np.float64, rewards)


def _train_shaper(shaper: MetaShaper, config: RoundRobinConfig) -> Any:
    """Returns its actor's weights, with a leading axis of seeds."""
    schedule: dict[str, Any] = {"seed": config.seed, "seeds": config.seeds, "updates": config.meta_updates}
    return jax.device_get(train_agents(shaper, evaluators=[], final_rounds=1, **schedule).states.weights.actor)


@functools.cache
def _program(updates: int, devices: int) -> Any:
    """A jitted function of a trial and of `[devices, runs]` runs, each of which is a seed with its shapers' weights."""

    def play(trial: Trial, run: tuple[Array, dict[int, Any]]) -> dict[str, Array]:
        seed, weights = run
        return whole_and_end(trial.rewards(jax.random.fold_in(jax.random.key(seed), FINAL), weights, updates))

    return over_devices(lambda trial, runs: each(lambda run: play(trial, run), runs), devices)


def _outcome(plan: RoundRobinPlan, pairing: Pairing, rewards: dict[str, np.ndarray]) -> Outcome:
    """Where the seats are alike, a pair is shown in the order in which its methods were listed."""
    (first, second), listed = pairing.names, list(plan.methods)
    if plan.env.symmetric and listed.index(first) > listed.index(second):
        return Outcome((second, first), rewards["trial"][:, ::-1], rewards["trial_end"][:, ::-1])
    return Outcome((first, second), rewards["trial"], rewards["trial_end"])


def _write_results(folder: RoundRobinFolder, described: dict[str, Any], result: RoundRobinResult) -> None:
    """The summary follows the pairs, so a folder that has one holds all the results. The picture comes last."""
    rows: list[Sequence[Any]] = [folder.HEADINGS]
    for names, whole, end in result.outcomes:
        for run in range(len(whole)):
            rows.append([*names, described["seed"] + run, *whole[run].tolist(), *end[run].tolist()])
    write_atomically(folder.pairs_path, as_csv(rows))
    header = {"format": TOURNAMENT_FORMAT, "kind": "round_robin"}
    write_json(folder.summary_path, header | described | provenance() | plain_standings(result.standings))
    title = f"{described['env']['name']}\n{learners_title(result.score)}"
    save_picture(lambda: heat_map(result.standings, title), folder.heat_map_path)
