"""Cooperation and conflict between learning agents, in pure JAX.

Names are imported on first use, so a program that only plays the games loads nothing else.
"""

import importlib
from typing import Any

__version__ = "0.1.0"

_MODULES = {
    "agents.attention": ["Attention"],
    "agents.base": ["Agent"],
    "agents.mpnn": ["MPNN"],
    "agents.network_policy": ["NetworkPolicy"],
    "agents.networks": ["GRU", "MLP", "Network"],
    "agents.scripted": ["scripted_agent"],
    "algorithms.advantages": ["Advantage", "Alignment", "CoinAlignment", "Experience", "GAE", "LOQA"],
    "algorithms.base": ["Algorithm"],
    "algorithms.lola": ["LOLA"],
    "algorithms.maddpg": ["MADDPG"],
    "algorithms.nfsp": ["NFSP"],
    "algorithms.on_policy.learner": ["OnPolicy"],
    "algorithms.q_learning": ["QLearning"],
    "core.errors": ["ConfigError"],
    "core.metrics": ["rate"],
    "core.options": ["leaf", "static"],
    "core.registry": ["register"],
    "envs": ["list_envs", "make"],
    "envs.base": ["Env", "TimeStep", "auto_reset"],
    "envs.closed_form": ["iterated_returns"],
    "envs.contract": ["check_env"],
    "envs.observation": ["Observation"],
    "envs.spaces": ["Box", "Discrete"],
    "envs.strategies": ["Strategy"],
    "envs.wrappers": ["Wrapper"],
    "evaluation.tournament": ["play_tournament"],
    "interop": ["from_jaxmarl", "to_jaxmarl", "to_pettingzoo"],
    "training.in_memory": ["train_agents"],
    "training.saved": ["load_agent"],
    "workflows.audit": ["audit_agents"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
