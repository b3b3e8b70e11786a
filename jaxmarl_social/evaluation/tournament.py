"""Round-robin tournaments between groups of agents."""

import dataclasses
import itertools
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.match import Frame
from jaxmarl_social.agents.scripted import ScriptedPolicy
from jaxmarl_social.core.display import Display, counted
from jaxmarl_social.core.errors import ConfigError, unknown
from jaxmarl_social.core.metrics import as_numbers
from jaxmarl_social.core.shown import Shown
from jaxmarl_social.envs import env_config, without_reward_wrappers
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation.fixtures import fixtures
from jaxmarl_social.evaluation.lineups import Player, has_diverged, play_lineups
from jaxmarl_social.evaluation.rules import Rules
from jaxmarl_social.evaluation.standings import Standings, Table, standings

Pair = tuple[str, str]


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Tournament(Shown):
    """The results of every pair. With two seats, a row is an ordered pair, seat 0 first.

    With more seats, a row is a mix: `counts` copies of its first member, and the second in the other seats. What each
    seat has is then averaged over each member's seats, so `reward_0` is still the first member's.
    """

    groups: dict[str, list[str]]  # the members' names, `<group>_<position>`
    pairs: list[Pair]
    metrics: dict[str, np.ndarray]  # [rows] each: `reward_0` and `reward_1` per step, the game's, then the returns
    counts: np.ndarray | None = None  # [rows]; a member alone is paired with itself, and takes all seats

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of pairs.csv. A rate that had no cases is NaN."""
        columns = self.metrics if self.counts is None else {"count_0": self.counts, **self.metrics}
        values = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [
            {"player_0": first, "player_1": second, **dict(zip(columns, row, strict=True))}
            for (first, second), row in zip(self.pairs, values, strict=True)
        ]

    def standings(self, score: str = "reward", seat: int | None = None) -> Standings:
        """The groups' IQMs of a metric that each seat has: in `seat`, or by default over both seats or all mixes."""
        if seat not in ((None, 0, 1) if self.counts is None else (None,)):
            raise ConfigError(f"must be 0 or 1, and needs a game with two seats; got {seat!r}.", "seat")
        earned = self._payoff_matrices(score)
        if self.counts is None:
            return self._standings(earned.mean(0) if seat is None else earned[seat])
        return self._standings(earned[:-1].mean(0))

    def schelling(self, score: str = "reward") -> list[Table]:
        """Entry n is a table of what the row's group earns in n + 1 seats, with the column's group in the rest."""
        if self.counts is None:
            raise ConfigError("a Schelling diagram needs a game with more than two seats.")
        *mixes, alone = map(self._standings, self._payoff_matrices(score))
        in_every_seat = {group: dict.fromkeys(self.groups, earned) for group, earned in alone.self_play.items()}
        return [*(mix.table for mix in mixes), in_every_seat]

    def payoffs(self, score: str = "reward") -> np.ndarray:
        """`[groups, groups]`: the row's mean against the column over both seats, with self-play on the diagonal."""
        if self.counts is not None:
            raise ConfigError("a table of pairs needs a game with two seats. The tournament command ranks mixes too.")
        if np.isnan((table := self.group_payoffs(score)().mean(0)).diagonal()).all():
            raise ConfigError("needs self-play, which pairs=between_groups leaves out.", "payoffs")
        return table

    def group_payoffs(self, score: str) -> Callable[..., np.ndarray]:
        """A function that gives the mean payoffs `[seat or copies - 1, groups, groups]`.

        Given a NumPy generator, the function first resamples each group's members.
        """
        earned, sizes = self._payoff_matrices(score), [len(names) for names in self.groups.values()]
        starts, diagonal = np.cumsum([0, *sizes[:-1]]), np.arange(len(sizes))

        def table(random: np.random.Generator | None = None) -> np.ndarray:
            counts = [random.multinomial(n, np.full(n, 1 / n)) if random else np.ones(n) for n in sizes]
            shares = np.concatenate(counts) / np.repeat(sizes, sizes)
            means = np.add.reduceat(np.add.reduceat(earned * shares * shares[:, None], starts, 1), starts, 2)
            means[:, diagonal, diagonal] = np.add.reduceat(earned.diagonal(0, 1, 2) * shares, starts, 1)
            return means

        return table

    def _display(self) -> Display:
        members = counted(sum(map(len, self.groups.values())), "member")
        return self.standings().display(f"Tournament of {members}, in rewards for each step: IQM over members")

    def _payoff_matrices(self, score: str) -> np.ndarray:
        """`[seat or copies - 1, members, members]`: what the row earns against the column."""
        known = [name[:-2] for name in self.metrics if name.endswith("_1") and f"{name[:-2]}_0" in self.metrics]
        if score not in known:
            raise ConfigError(unknown("metric", score, known), "score")
        number = {name: index for index, name in enumerate(name for names in self.groups.values() for name in names)}
        first, second = np.array([[number[name] for name in pair] for pair in self.pairs]).T
        of_first, of_second = self.metrics[f"{score}_0"], self.metrics[f"{score}_1"]
        earned = np.full((2 if self.counts is None else self.counts.max(), len(number), len(number)), np.nan)
        if self.counts is None:
            earned[0, first, second], earned[1, second, first] = of_first, of_second
        else:
            earned[self.counts - 1, first, second] = of_first
            earned[len(earned) - self.counts - 1, second, first] = of_second
            earned[:, first[first == second], first[first == second]] = of_first[first == second]
        return earned

    def _standings(self, earned: np.ndarray) -> Standings:
        numbers = itertools.count()
        groups = {group: [next(numbers) for _ in names] for group, names in self.groups.items()}
        return standings(earned, groups)


def play_fixtures(
    env: Env,
    members: Mapping[str, Sequence[Agent]],
    rules: Rules,
    on_episode: Callable[[Pair, dict[str, Any]], None] | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> Tournament:
    """Play every ordered pair of members, or in a game with more seats every mix of two.

    Args:
        members: the agents of each group.
        on_episode: given each episode's pair and trajectory, a dict of arrays `[steps, seats, ...]`.
        on_progress: given the share of the episodes that have been played.
    """
    groups = {group: [f"{group}_{position}" for position in range(len(listed))] for group, listed in members.items()}
    agents = {
        name: agent for group, listed in members.items() for name, agent in zip(groups[group], listed, strict=True)
    }
    names, schedule = list(agents), fixtures(env, [len(group) for group in members.values()], rules)
    named_pairs = [(names[first], names[second]) for first, second in schedule.pairs.tolist()]

    def report(match: int, frames: Frame) -> None:
        assert on_episode is not None
        pair = named_pairs[match // schedule.rotations]
        seated = (
            list(pair)
            if schedule.visited is None
            else [pair[0 if is_first else 1] for is_first in schedule.visited[match]]
        )
        scripted = [isinstance(agents[name].policy, ScriptedPolicy) for name in seated]
        on_episode(pair, _trajectory(frames, scripted) | ({} if schedule.visited is None else {"players": seated}))

    totals = play_lineups(
        env,
        [Player(name, agent.in_seats(seats)) for seats in schedule.seats for name, agent in agents.items()],
        np.repeat(schedule.pairs, schedule.rotations, axis=0) + np.array([0, len(names) * (len(schedule.seats) - 1)]),
        -(-rules.episodes // schedule.rotations),
        rules.seed,
        rules.chunk,
        report if on_episode else None,
        on_progress,
        schedule.visited,
    )
    totals = schedule.by_row(totals)
    order = sorted(totals, key=lambda name: {"reward": 0, "return": 2, "episode_length": 3}.get(name, 1))
    metrics = {column: x for name in order for column, x in as_numbers({name: totals[name]}, 1).items()}
    # Non-finite weights still pick some action, whose reward would pass for a result.
    diverged = np.array([has_diverged(agent) for agent in agents.values()])
    for name in itertools.compress(names, diverged):
        warnings.warn(f"the weights of {name} are not finite, so its matches do not count.", stacklevel=2)
    metrics = {name: np.where(diverged[schedule.pairs].any(1), np.nan, column) for name, column in metrics.items()}
    return Tournament(groups, named_pairs, metrics, schedule.counts)


def warn_of_reward_wrappers(env: Env, typed: Mapping[str, Any]) -> None:
    """Warn of wrappers among the `typed` options that change only what learners get, as nothing learns here."""
    wrappers, effective = typed.get("wrappers") or (), env_config(without_reward_wrappers(env))["wrappers"]
    for name in [wrappers] if isinstance(wrappers, str) else wrappers:
        if name in env_config(env)["wrappers"] and name not in effective:
            warnings.warn(f"env.wrappers.{name} has no effect, as results are the game's raw rewards.", stacklevel=2)


def _trajectory(frames: Frame, scripted: Sequence[bool]) -> dict[str, Any]:
    after = frames.after
    return {
        "observations": {name: x for name, x in frames.obs._asdict().items() if x is not None},
        "active": frames.active,
        "actions": frames.action,
        "log_probs": np.where(scripted, np.float32(0), frames.log_prob),
        "rewards": after.raw_reward,
        "terminated": after.terminated,
        "truncated": after.truncated,
        "metrics": {name: value._asdict() for name, value in after.metrics.items()},
        "final_observation": {name: x[-1] for name, x in after.obs._asdict().items() if x is not None},
    }
