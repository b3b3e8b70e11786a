"""How a learner departs from its paper, worked out from its options. It reads plain data, and loads no JAX."""

from collections.abc import Iterator, Mapping
from typing import Any

from jaxmarl_social.core.settings import at_key

Config = Mapping[str, Any]

_AA_FORMS = {
    "discounted": "the paper's formula, which its authors' released programs do not use",
    "average": "the paper discounts the past, and its authors' later programs average it",
}
# Each method's options, with the value that they have in its source.
_COIN_SHAPING = {
    "advantage.opponent_lambda": 1,
    "advantage.decay": 0.9,
    "advantage.beta": 1,
    "anneal.advantage.beta": 1,
}
_LOQA = _COIN_SHAPING | {"advantage.temperature": 1, "advantage.standardise": False}
_COIN_ALIGNMENT = _COIN_SHAPING | {"advantage.standardise": False}
_ALIGNMENT = {"advantage.decay": 1, "anneal.advantage.beta": 1}
_PAX = {"outer.sigma": 0.04, "outer.candidates": 1000, "outer.co_learners": 10, "episodes": 100}
_COALA = {"outer.batch_aware": True, "outer.co_learners": 128, "episodes": 20, "num_envs": 16}
_NFSP = {"imitates": "played", "eta": 0.1, "recency": 0, "optimizer.name": "sgd"}
_NFSP |= {"duelling": False, "double_q": False, "n_step": 1, "skips_exploration": False}
_MPNN = {"network.width": 128, "normalise_rewards": True}


def departures(algo: Config) -> list[str]:
    """One phrase for each, from `algo` of a stored config or from `algorithm.to_config()`.

    A phrase names the option, its value and the source's, as in `advantage.decay=0.6 (authors' program: 0.9)`.
    Advantage Alignment always states its form. A learner that is unknown here, such as a plug-in's, has none.
    """
    rule = _RULES.get(str(algo.get("name")))
    found = list(rule(algo)) if rule else []
    seated = algo.get("learners") if algo.get("name") == "mixed" else None
    for key in (*(f"learners.{index}" for index in range(len(seated or ()))), "co_learner", "oracle"):
        if isinstance(learner := at_key(algo, key), Mapping):
            found += [f"{key}: {phrase}" for phrase in departures(learner)]
    return found


def _on_policy(algo: Config) -> Iterator[str]:
    yield from _shaping(algo)
    if at_key(algo, "network.name") == "mpnn":
        yield from _differing(algo, _MPNN, "paper")
        if at_key(algo, "advantage.name") == "team_gae":
            yield "advantage=team_gae (paper: each seat's own)"
    if any(at_key(term, "name") == "magnet" for term in algo.get("loss_terms") or ()):
        yield "no KL term to the previous policy (the paper has one)"


def _shaping(algo: Config) -> Iterator[str]:
    name = at_key(algo, "advantage.name")
    if name == "alignment":
        if (form := at_key(algo, "advantage.form")) in _AA_FORMS:
            yield f"advantage.form={form} ({_AA_FORMS[form]})"
        yield from _differing(algo, _ALIGNMENT, "paper")
    elif name == "coin_alignment":
        yield "advantage=coin_alignment (the form of the authors' Coin Game program, not the paper's formula)"
        yield from _differing(algo, _COIN_ALIGNMENT, "authors' program")
    elif name == "loqa":
        if at_key(algo, "advantage.decay") == _LOQA["advantage.decay"]:
            yield "advantage.decay=0.9 (as in the authors' program; the undecayed gradient has 1)"
        yield from _differing(algo, _LOQA, "authors' program")
    if name in ("alignment", "coin_alignment") and algo.get("random_actions"):
        yield f"random_actions={_shown(algo['random_actions'])} (authors' released programs: none)"


def _meta_shaper(algo: Config) -> Iterator[str]:
    outer = at_key(algo, "outer.name")
    if algo.get("sees") == "policies":
        if outer == "es":
            yield "outer=es (paper: PPO or a genetic search)"
        yield from _differing(algo, {"network.hidden": [256], "episodes": 100}, "authors' program")
    elif outer == "es":
        yield "evolution strategies on centred ranks (pax: centred rewards)"
        yield from _differing(algo, _PAX | {"network.memory": 16}, "pax")
    elif outer == "ppo":
        yield from _differing(algo, _COALA, "paper")
        if at_key(algo, "co_learner.network.name") != "gru":
            yield "co-learners without memory (paper: recurrent A2C)"


def _exact(algo: Config) -> Iterator[str]:
    rule = at_key(algo, "rule.name")
    if rule == "lola":
        yield "rule=lola also looks ahead, as in the SOS paper (the LOLA paper: lola_2018)"
    elif rule == "pola":
        yield "the KL is summed over states, as in the authors' program (paper: averaged)"


def _lola(algo: Config) -> Iterator[str]:
    return _differing(algo, {"entropy": 0}, "paper")


def _lio(algo: Config) -> Iterator[str]:
    yield "the policies learn with a critic (paper: plain policy gradient without a baseline)"
    yield from _differing(algo, {"optimizer.name": "sgd", "weights": "separate"}, "paper")


def _nfsp(algo: Config) -> Iterator[str]:
    return _differing(algo, _NFSP, "paper")


def _maddpg(algo: Config) -> Iterator[str]:
    return _differing(algo, {"weights": "separate"}, "paper")


def _differing(algo: Config, published: Config, source: str) -> Iterator[str]:
    """An option that `algo` does not hold is passed over."""
    for key, theirs in published.items():
        ours = at_key(algo, key)
        if ours is not None and _shown(ours) != _shown(theirs):
            yield f"{key}={_shown(ours)} ({source}: {_shown(theirs)})"


def _shown(value: Any) -> str:
    """As it is typed on the command line."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_shown, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


_RULES = {
    "on_policy": _on_policy,
    "meta_shaper": _meta_shaper,
    "exact": _exact,
    "lola": _lola,
    "lio": _lio,
    "nfsp": _nfsp,
    "maddpg": _maddpg,
}
