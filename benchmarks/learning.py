"""Train each learner, on its tuned defaults, on one game of each family, and compare it with random play.

    python -m benchmarks.learning [--games GAME ...] [--learners LEARNER ...]

Each result goes into learning.json at once. One that is there is reused until the pair's settings change, so the
benchmark can be stopped and continued. `python -m benchmarks.pairs` then puts the results into docs/results/pairs.md.
"""

import argparse
import functools
import hashlib
import json
import time
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

import jaxmarl_social as js
from benchmarks.reproduce import FIRST_SEED
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.files import choices
from jaxmarl_social.config.request import resolve
from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.core.metrics import Metrics, rate
from jaxmarl_social.core.settings import overridden
from jaxmarl_social.evaluation.evaluators import Evaluator
from jaxmarl_social.evaluation.visits import visits
from jaxmarl_social.jobs.experiment import build_experiment
from jaxmarl_social.learners.methods import tuned_values
from jaxmarl_social.storage.files import write_atomically

RESULTS = Path(__file__).with_suffix(".json")


class Trial(NamedTuple):
    margin: float  # in a seat's return: about a fifth of what good play gains over random play
    seeds: int
    episodes: int


TRIALS = {
    "ipd": Trial(1.6, 4, 512),
    "coin_game": Trial(3, 1, 512),
    "negotiation": Trial(2, 1, 512),
    "kuhn": Trial(0.03, 4, 32768),
    "two_step": Trial(0.3, 2, 2048),
    "indirect_reciprocity": Trial(3, 1, 1024),
    "spread": Trial(8, 1, 512),
    "racing": Trial(200, 1, 32),
    "harvest": Trial(30, 1, 8),
}

# Why a pair does not beat random play: by game, the learners and the reason.
LIMITS: dict[str, dict[tuple[str, ...], str]] = {
    "kuhn": {
        ("vdn", "qmix", "apex_qmix"): "A mixer raises the sum of the seats' rewards, which here is always 0.",
        ("tabular_q",): "A table ends with one action for each state, and poker needs a mixed strategy. Use `nfsp`.",
        ("lio",): "It is not tuned here, and pays each seat about 1 a step, which is as much as a hand's stakes.",
    },
    "racing": {
        ("pg", "aa"): "One gradient step a rollout learns to steer too slowly. Use `ppo` or `proximal_aa`.",
        ("lola",): "LOLA restarts the game for each rollout, so it sees only the first 100 steps of a race.",
    },
}


class Gains(Evaluator):
    """How much more a seat earns than in all-random play: in self-play, and as the one team among random players."""

    def __call__(self, agents: Sequence[js.Agent], key: jax.Array) -> Metrics:
        seats, teams = range(self.env.num_agents), self.env.teams[:2]
        members = np.array([[seat in team for seat in seats] for team in teams])
        random_seats = np.array([[True] * len(seats), [False] * len(seats), *~members])
        returns = visits(self.env, agents, ["random"], random_seats, key, self.episodes)["return"].total[0]
        gains = (returns[1:] - returns[0]) / self.episodes
        return {"self_play": rate(gains[0].mean()), "vs_random": rate(gains[1:].mean(where=members))}


def settings_of(game: str, learner: str) -> dict[str, Any]:
    """Those of `env=GAME algo=LEARNER`."""
    return overridden(_untuned(learner), {"env": game, **(tuned_values(game, learner) or {})})


@functools.cache
def _untuned(learner: str) -> dict[str, Any]:
    return resolve({"tuned": False} | parse([f"algo={learner}"]).values).settings


def learners() -> list[str]:
    """Those that learn from their own play. Exact learners, meta-shapers and `mmd` have experiments of their own."""
    kinds = {name: _untuned(name)["algo"]["name"] for name in choices("algo") if name != "mmd"}
    return [name for name, kind in kinds.items() if kind not in ("exact", "meta_shaper")]


def fingerprint(settings: Mapping[str, Any]) -> str:
    trained = json.dumps([settings["env"], settings["algo"], settings["updates"]], sort_keys=True)
    return hashlib.sha256(trained.encode()).hexdigest()[:12]


def stored() -> dict[str, dict[str, Any]]:
    """By `game/learner`."""
    return json.loads(RESULTS.read_text()) if RESULTS.exists() else {}


def result_of(game: str, learner: str) -> dict[str, Any] | None:
    """None unless it was measured with today's settings and rules."""
    result = stored().get(f"{game}/{learner}")
    if result and (result["settings"], result["rules"]) == (fingerprint(settings_of(game, learner)), _rules(game)):
        return result
    return None


def _rules(game: str) -> int:
    return GAMES[game].version


def gain(result: Mapping[str, Any]) -> float:
    """Of the worst seed, by the yardstick that suits it better: in a dilemma, both cooperating and defecting pay."""
    return float(np.maximum(result["self_play"], result["vs_random"]).min())


def measure(settings: Mapping[str, Any], seed: int = FIRST_SEED) -> dict[str, Any]:
    experiment, trial = build_experiment(settings), TRIALS[settings["env"]["name"]]
    updates, start = experiment.config.updates, time.process_time()
    evaluators = [Gains(env=experiment.evaluation_env, episodes=trial.episodes)]
    schedule = {"seed": seed, "seeds": trial.seeds, "updates": updates, "log_every": updates, "final_rounds": 1}
    final = js.train_agents(experiment.algorithm, evaluators=evaluators, **schedule).final
    gains = {name: [round(float(x), 3) for x in final[name]] for name in ("self_play", "vs_random")}
    measured_with = {"settings": fingerprint(settings), "rules": _rules(settings["env"]["name"])}
    return measured_with | gains | {"cpu_seconds": round(time.process_time() - start)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--games", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--learners", nargs="+", choices=learners(), default=learners())
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # A mixer warns in every game of rivals.
    for game, learner in ((game, learner) for game in arguments.games for learner in arguments.learners):
        if result_of(game, learner):
            continue
        try:
            result = measure(settings_of(game, learner))
        except js.ConfigError as error:
            print(f"{game}/{learner} is refused: {error}", flush=True)
            continue
        results = sorted((stored() | {f"{game}/{learner}": result}).items())
        lines = ",\n".join(f"{json.dumps(pair)}: {json.dumps(result)}" for pair, result in results)
        write_atomically(RESULTS, f"{{\n{lines}\n}}\n")
        print(f"{game}/{learner} gains {gain(result):.3g} (margin {TRIALS[game].margin}): {result}", flush=True)
        jax.clear_caches()


if __name__ == "__main__":
    main()
