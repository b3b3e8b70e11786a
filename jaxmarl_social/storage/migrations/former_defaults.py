"""Defaults that have changed since a run began. The run keeps its own, so the command that began it resumes it."""

from collections.abc import Mapping
from typing import Any

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.settings import at_key, differences
from jaxmarl_social.envs.base import Env
from jaxmarl_social.storage.migrations.configs import with_former_classics
from jaxmarl_social.storage.plugins import class_names


def sharing_in_effect(config: Mapping[str, Any], manifest: Mapping[str, Any]) -> dict[str, str]:
    """By dotted key, "shared" or "team" for the `weights` options, where the checkpoint shows that they meant this.

    Before format 4 a user's game counted as symmetric unless it said otherwise, so `auto` alone does not tell.
    """
    algo, agents = config.get("algo") or {}, at_key(manifest, "agents.agent") or []
    entries = {f"algo.learners.{index}": entry for index, entry in enumerate(algo.get("learners") or ())}
    learners = {
        key: entry
        for key, entry in (entries or {"algo": algo}).items()
        if isinstance(entry, Mapping) and entry.get("name") != "opponents"
    }
    seats, teams = [agent["seats"] for agent in agents], at_key(manifest, "game.teams") or []
    if all(len(group) == 1 for group in seats):
        return {}
    if len(agents) == len(learners):
        sharing = "shared"
    elif all(group in teams for group in seats):
        sharing = "team"
    else:
        return {}
    return {f"{key}.weights": sharing for key, entry in learners.items() if entry.get("weights") in ("auto", sharing)}


def changes_to_resume(
    stored: Mapping[str, Any], config: Mapping[str, Any], manifest: Mapping[str, Any], env: Env
) -> dict[str, Any]:
    """By dotted key, what `config` needs in order to mean what it did when the `stored` run began."""
    changes: dict[str, Any] = former_offsets(stored, config) | former_strategies(stored, config)
    return changes | former_sharing(stored, config, manifest, env) if class_names([env]) else changes


def former_sharing(
    stored: Mapping[str, Any], config: Mapping[str, Any], manifest: Mapping[str, Any], env: Env
) -> dict[str, str]:
    """By dotted key, how the `stored` run shared its weights, where `config` says `auto` and would mean another."""
    changes = {}
    for key, sharing in sharing_in_effect(stored, manifest).items():
        is_auto = env.symmetric if sharing == "shared" else env.symmetric_teams
        if at_key(config, key) != "auto" or (is_auto and at_key(stored, key) == "auto"):
            continue
        if sharing == "shared" and at_key(stored, key) == "auto" and at_key(stored, key.replace("weights", "pool")):
            problem = "this run's pool took the game's seats for interchangeable. Add `symmetric = True` to its class."
            raise ConfigError(problem, "resume")
        changes[key] = sharing
    return changes


def former_offsets(stored: Mapping[str, Any], config: Mapping[str, Any]) -> dict[str, float]:
    """By dotted key, where the `stored` run has the offset of 0 that was `svo`'s default, and `config` has none."""
    return {
        key: was
        for key, was, now in differences(stored, config)
        if key.endswith(".offset") and (was, now) == (0, None) and _is_svo(stored, key.removesuffix(".offset"))
    }


def former_strategies(stored: Mapping[str, Any], config: Mapping[str, Any]) -> dict[str, Any]:
    """By dotted key, where `config` names a classic strategy, and the `stored` run has what that name once meant."""
    changed = differences(stored, config)
    return {key: was for key, was, now in changed if isinstance(now, str) and was == with_former_classics(now)}


def _is_svo(config: Mapping[str, Any], key: str) -> bool:
    return key == "env.wrappers.svo" or at_key(config, f"{key}.name") == "svo"
