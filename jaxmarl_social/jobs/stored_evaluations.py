"""Each evaluation is one JSON file. No earlier file is replaced, and nothing that training wrote is changed.

- `format` is 1, and `kind` is `"evaluation"`.
- `seeds` lists the run's finite seeds. `final` maps each metric to one value for each of them, or `null` where nothing
  was counted.
- `run`, `checkpoint`, `setting`, `role`, `greedy`, `episodes`, `seed`, `env`, `evaluators` and `opponent` give the
  settings as they were played.
- `audit` is `null`, or holds its `settings`, whether it is `exact`, whether the run played `as_judged`, the `seats`
  that were visited, a trained `responder`'s options and its own `final`.
- `scenarios` is `null`, or holds its `settings`, `as_judged`, the `responder`, what was `played` in each scenario and
  whether that is `held_out`, the scenarios left out as `tuned_against`, and its own `final`.
- `game_version`, `game_code`, `plugins`, `commands`, `versions`, `device` and `git_commit` say what made the result.

A comparison reuses a stored audit or stored scenarios only while everything that they depend on is unchanged.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from jaxmarl_social.config.evaluate import AuditSettings, EvaluateConfig, ScenarioSettings
from jaxmarl_social.envs import without_reward_wrappers
from jaxmarl_social.envs.base import Env
from jaxmarl_social.jobs.evaluate import evaluate
from jaxmarl_social.jobs.responder import responder_options
from jaxmarl_social.jobs.run_evaluation import visitors_code_key
from jaxmarl_social.jobs.scenarios import open_scenarios, without_tuning_partners
from jaxmarl_social.reporting.results.scenario_scores import content_of
from jaxmarl_social.storage.files import read_mapping
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.run_settings import read_settings
from jaxmarl_social.storage.saved_agents import judged_game


def evaluate_once(config: EvaluateConfig, tuned_on: Sequence[str] = ()) -> dict[str, Any]:
    """The stored evaluation, which is first played if there is no current one."""
    if stored := stored_evaluation(config, tuned_on):
        return stored
    path = evaluate(config, tuned_on=tuned_on).path
    assert path is not None
    return read_mapping(path)


def stored_evaluation(config: EvaluateConfig, tuned_on: Sequence[str] = ()) -> dict[str, Any] | None:
    """The newest audit or scenarios of a run as it is judged, which a report would read, unless they are outdated.

    `config` names one finished run, perhaps a `setting`, and either `audit` or `scenarios`. Nothing is played.
    """
    run, settings = list(read_settings(RunFolder(config.run)))[config.setting or 0], config.audit or config.scenarios
    assert settings is not None
    stored, _ = run.newest("audit" if config.audit else "scenarios")
    if not stored:
        return None
    env = judged_game(run.config)
    made_with = stored["seed"], stored.get("fingerprint"), stored.get("plugins")
    is_same = made_with == (config.seed, run.files.weights_key, visitors_code_key(env, config))
    return stored if is_same and is_current(stored, settings, env, tuned_on) else None


def is_current(
    result: Mapping[str, Any], settings: AuditSettings | ScenarioSettings, env: Env, tuned_on: Sequence[str] = ()
) -> bool:
    """Whether a stored evaluation holds the audit, or the scenarios, that `settings` would play on `env`."""
    if not (stored := result.get("audit" if isinstance(settings, AuditSettings) else "scenarios")):
        return False
    same_responder = stored.get("responder") == responder_options(env, settings)
    if isinstance(settings, AuditSettings):
        return stored["settings"] == settings.to_config() and (stored["exact"] or same_responder)
    env = without_reward_wrappers(env)
    scenarios = without_tuning_partners(env, open_scenarios(env, settings), tuned_on)
    wanted = {name: content_of(scenario.described()) for name, scenario in scenarios.items()}
    played = {name: content_of(scenario) for name, scenario in stored["played"].items()}
    same_sizes = all(stored["settings"][key] == getattr(settings, key) for key in ("episodes", "updates"))
    return same_responder and same_sizes and played == wanted
