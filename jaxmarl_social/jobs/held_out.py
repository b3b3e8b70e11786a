"""Whether a run has met a scenario's background before. Players are compared by what they are, and not by name."""

import contextlib
import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import jax
import numpy as np

from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.settings import at_key
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.machines import is_machine, strategy_names
from jaxmarl_social.envs.matrix import is_two_by_two
from jaxmarl_social.evaluation import measures
from jaxmarl_social.evaluation.lineups import Player, play_lineups
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.saved_agents import RunSource, SavedRun
from jaxmarl_social.storage.sources import Sources
from jaxmarl_social.storage.tuning_record import read_tuned_on
from jaxmarl_social.training.sweep import grid

_PROBE_EPISODES = 64  # against each of the game's strategies, in which two scripts must play alike to be the same


class Acquaintances:
    """The players that shaped a run: in its training, in that of the runs it started from, or in its tuning."""

    def __init__(self, env: Env) -> None:
        self.env = env
        self.strategies: list[Any] = []  # names, or machines as mappings
        self.fingerprints: set[str] = set()  # of single seeds, and of whole checkpoints
        self.folders: set[tuple[str, int | None]] = set()  # with a setting; any of their checkpoints counts
        self._read = functools.cache(SavedRun)

    @classmethod
    def of_tuning(cls, env: Env, metrics: Iterable[str]) -> "Acquaintances":
        met = cls(env)
        met._add_partners_of(metrics)
        return met

    @classmethod
    def of_training(cls, env: Env, run: SavedRun) -> "Acquaintances":
        met = cls(env)
        met._add(run)
        return met

    def include_any(self, origins: Sequence[Mapping[str, Any]]) -> bool:
        """Whether the run has met any member of a background, whose `origins` are those of `open_members`."""
        return any(map(self._includes, origins))

    def _add_partners_of(self, metrics: Iterable[str]) -> None:
        for metric in metrics:
            self.strategies += _partners_in(self.env, metric)

    def _add(self, run: SavedRun) -> None:
        if run.fingerprint() in self.fingerprints and (str(run.path), run.setting) in self.folders:
            return
        self.folders.add((str(run.path), run.setting))
        self.fingerprints |= {run.fingerprint(), *map(run.fingerprint, run.finite)}
        pins, sources = run.config.get("sources") or {}, Sources(RunFolder(run.path))
        self.fingerprints |= {pin["fingerprint"] for pin in (*pins.get("opponents", ()), pins.get("init_from")) if pin}
        if metric := at_key(run.config, "stop.metric"):
            self._add_partners_of([metric])
        self._add_partners_of(read_tuned_on(run.path))
        if strategy := at_key(run.config, "env.wrappers.scripted_seat.strategy"):
            self.strategies.append(strategy)
        for member in (member for entry in run.opponents for member in entry["members"]):
            with contextlib.suppress(ConfigError):  # A folder that is gone is still known by its pin.
                if isinstance(source := sources.opponent(self.env, member), RunSource):
                    self.fingerprints.add(source.open().fingerprint(source.seed))
                else:
                    self.strategies.append(source)
        if run.config.get("init_from"):
            with contextlib.suppress(ConfigError):
                origin = sources.origin(run.config["init_from"])
                for setting in range(len(grid(origin.sweep))) if origin.sweep else [None]:
                    self._add(origin.at_setting(setting))

    def _includes(self, origin: Mapping[str, Any]) -> bool:
        if "strategy" in origin:
            return any(self._play_alike(origin["strategy"], strategy) for strategy in self.strategies)
        if origin["fingerprint"] in self.fingerprints or (origin["run"], origin.get("setting")) in self.folders:
            return True
        return bool(self.fingerprints) and (
            self._read(origin["run"], origin["checkpoint"]).fingerprint() in self.fingerprints
        )

    def _play_alike(self, first: Any, second: Any) -> bool:
        """In a 2 x 2 game, one strategy may be written as a name, a memory-one vector or a machine."""
        if first == second:
            return True
        known = strategy_names(self.env)
        if not is_two_by_two(self.env) or not all(is_machine(x) or x in known for x in (first, second)):
            return False
        game = self.env.game
        # Both bear one name, and so draw the same random numbers.
        players = [Player("probed", scripted_agent(game, entry, [0])) for entry in (first, second)]
        players += [Player(name, scripted_agent(game, name, [1])) for name in game.strategies]
        lineups = np.array([(probed, partner) for probed in (0, 1) for partner in range(2, len(players))])
        played = play_lineups(game, players, lineups, _PROBE_EPISODES, seed=0)
        halves = (np.split(totals, 2) for totals in jax.tree.leaves(played))
        return all(np.allclose(of_first, of_second, rtol=1e-6, atol=0) for of_first, of_second in halves)


def _partners_in(env: Env, metric: str) -> list[str]:
    """The scripted players against which a metric is measured."""
    if metric == measures.TOURNAMENT:
        return list(env.strategies)
    if metric == measures.BALANCED:
        return ["always_defect"]
    if metric in ("hold_out/gap", measures.RESPONSE_COOPERATES):
        return ["always_cooperate", "always_defect"]
    if re.fullmatch(r"team_\d+/(gain|untrained_return)", metric):
        return ["random"]
    named = re.fullmatch(r"(?:vs|rapport)_(.+?)/.*|hold_out/defection_vs_(.+)", metric)
    return [name for name in strategy_names(env) if named and name in named.groups()]
