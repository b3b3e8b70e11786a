"""Reading run folders as methods to compare."""

import dataclasses
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.evaluation.measures import GAIN, TOURNAMENT, audit_figures, inconclusive_seeds
from jaxmarl_social.evaluation.statistics import Score, robust_estimate
from jaxmarl_social.reporting.results.method_names import folder_names, told_apart, unused
from jaxmarl_social.storage.migrations.results import learners_figures
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.run_settings import Row, RunSetting, read_settings
from jaxmarl_social.training.sweep import grid, run_label, setting_name

SAME_LENGTH = 0.95  # of the longer run's steps, as learners round one budget to their own whole updates


class Seed(NamedTuple):
    rows: list[Row]
    final: dict[str, float | None] | None  # None while its run is unfinished
    steps: int
    audit: dict[str, Any] | None  # `exact`, `inconclusive`, and in `final` one value for each of its `audit_figures`


@dataclasses.dataclass
class Method:
    """The seeds of one setting, from one folder or several."""

    name: str
    sources: list[RunSetting] = dataclasses.field(default_factory=list)
    seeds: dict[int, Seed] = dataclasses.field(default_factory=dict)
    notes: list[str] = dataclasses.field(default_factory=list)
    diverged: set[int] = dataclasses.field(default_factory=set)
    tournament: Score | None = None
    played: list[dict[str, Any]] = dataclasses.field(default_factory=list)  # each folder's evaluation of scenarios
    scored: dict[int, dict[str, float]] = dataclasses.field(default_factory=dict)  # by seed, beside the other methods

    def add(self, source: RunSetting) -> None:
        self.sources.append(source)
        summary, audits = source.summary, _audits(source, self.notes)
        self.played += filter(None, [source.newest("scenarios", [])[1]])
        curves = source.files.curves.get(source.setting, {})
        place, seeds = source.folder.path, summary.get("seeds") or sorted(curves)
        settings = summary.get("settings") or [source.setting] * len(seeds)
        if not summary and source.folder.summary_path.exists():
            self.notes.append(f"{source.folder.summary_path} cannot be read. Resume the run to write it again.")
        if not summary.get("finished"):
            self.notes.append(f"{place} is unfinished, and is shown as far as it goes.")
        if learned := source.learned_seats:
            self.notes.append(f"{place} had a fixed opponent: its self-play figures are its own against that one.")
            curves = {seed: [learners_figures(row, learned) for row in rows] for seed, rows in curves.items()}
        if any("+" in key for key in source.files.code_keys.values()):
            self.notes.append(f"The code of {place} changed while it trained. Each version is in its plugins/.")
        if source.config.get("curriculum"):
            self.notes.append(f"Only the last stage of {place} is shown and counted. The others are in its stages/.")
        elif source.config.get("init_from"):
            self.notes.append(f"{place} began from saved weights, whose training its steps do not count.")
        for run, seed in enumerate(seeds):
            if settings[run] != source.setting:
                continue
            own = curves.get(seed, [])
            final = {name: x[run] for name, x in summary["final"].items()} if summary.get("finished") else None
            final = learners_figures(final, learned) if final and learned else final
            logged = max((row["env_steps"] for row in own), default=0)
            # Parts may stop at different steps, and the summary then holds the largest.
            steps = summary["env_steps"] if final is not None and not (own and source.config.get("stop")) else logged
            found = Seed(own, final, steps, audits.get(seed))
            if run_label(seed, source.setting) in summary.get("diverged", {}):
                self.notes.append(f"Seed {seed} of {place} turned non-finite, and is left out.")
                self.diverged.add(seed)
            elif seed in self.seeds:
                self.notes.append(f"Seed {seed} comes again in {place}, and counts once.")
                self.seeds[seed] = max(self.seeds[seed], found, key=lambda x: (x.final is not None, x.steps))
            elif own or final is not None:
                self.seeds[seed] = found

    @property
    def finished(self) -> bool:
        return any(seed.final is not None for seed in self.seeds.values())

    @property
    def counted(self) -> dict[int, Seed]:
        """The seeds behind its final figures: the finished ones, or with none, all at their last common step."""
        if self.finished or not self.seeds:
            return {number: seed for number, seed in self.seeds.items() if seed.final is not None}
        last = min(seed.steps for seed in self.seeds.values())
        return {
            number: seed._replace(steps=last, final=[row for row in seed.rows if row["env_steps"] <= last][-1])
            for number, seed in self.seeds.items()
        }

    @property
    def budget(self) -> str:
        """The game steps behind its final figures."""
        steps = sorted({seed.steps for seed in self.counted.values()}) or [0]
        return f"{steps[0]:,}" + f" to {steps[-1]:,}" * (len(steps) > 1) + " (unfinished)" * (not self.finished)

    @property
    def figures(self) -> list[ChainMap[str, Any]]:
        """Of each counted seed. Where the run and its audit measured the same thing, it is the run's value."""
        return [
            ChainMap(seed.final or {}, seed.audit["final"] if seed.audit else {}, self.scored.get(number, {}))
            for number, seed in self.counted.items()
        ]

    @property
    def metrics(self) -> list[str]:
        """The names of those that it has a value of."""
        names: dict[str, None] = {}
        for figures in self.figures:
            names |= {name: None for name in figures if name not in names and figures[name] is not None}
        return [*names, *[TOURNAMENT] * bool(self.tournament)]

    def final(self, metric: str) -> list[float | None]:
        return [own.get(metric) for own in self.figures]

    def score(self, metric: str) -> Score:
        return self.tournament if metric == TOURNAMENT and self.tournament else robust_estimate(self.final(metric))


def read_methods(groups: Sequence[tuple[str | None, Sequence[Any]]]) -> dict[str, list[Method]]:
    """The methods of each game, by its title. `groups` lists folders under a name, or under None to be named."""
    pools = [
        (name, pool)
        for name, paths in groups
        for pool in _pooled(name, [source for path in paths for source in read_settings(RunFolder(path))])
    ]
    by_folder = iter(folder_names([[source.folder.path for source in pool] for name, pool in pools if not name]))
    games: list[tuple[dict[str, Any], list[Method]]] = []
    for name, (first, *others) in pools:
        if first.game not in [game for game, _ in games]:
            games.append((first.game, []))
        swept = "" if first.setting is None else f"[{setting_name(grid(first.config['sweep'])[first.setting])}]"
        method = Method((name or next(by_folder)) + swept)
        next(own for game, own in games if game == first.game).append(method)
        for source in (first, *others):
            method.add(source)
    for _, methods in games:
        name_apart(methods)
    titled: dict[str, list[Method]] = {}
    for game, methods in games:
        titled[unused(_title(game, [other for other, _ in games]), list(titled))] = methods
    return titled


def name_apart(methods: Sequence[Method]) -> None:
    """Those that share a name get what differs between their settings."""
    names = told_apart([own.name for own in methods], [own.sources[0].settings for own in methods])
    for method, name in zip(methods, names, strict=True):
        method.name = name


def _pooled(name: str | None, sources: list[RunSetting]) -> list[list[RunSetting]]:
    """Sources of one setting together. Under one name, those of one game must be one setting, but for a sweep."""
    pools: list[list[RunSetting]] = []
    for source in sources:
        others = [pool for pool in pools if pool[0].files is not source.files]  # A sweep's settings all differ.
        if pool := next((pool for pool in others if not any(pool[0].conflicts(source))), None):
            pool.append(source)
            continue
        for first in (own[0] for own in others if name and own[0].game == source.game):
            if first.setting is None and source.setting is None:
                key, was, now = next(first.conflicts(source))
                problem = f"{key} is {was!r} in {first.folder.path}, but {now!r} in {source.folder.path}."
                raise ConfigError(f"{problem} Only runs of one setting pool into a method.", f"runs.{name}")
        pools.append([source])
    return pools


def _title(game: Mapping[str, Any], games: Sequence[Mapping[str, Any]]) -> str:
    """Its name, with the options that tell it from other games of that name."""
    rivals = [other for other in games if other.get("name") == game.get("name")]
    keys = dict.fromkeys(key for other in rivals for key in {**game, **other} if other.get(key) != game.get(key))
    return f"{game.get('name')}" + f" ({setting_name({key: game.get(key) for key in keys})})" * bool(keys)


def _audits(source: RunSetting, notes: list[str]) -> dict[int, dict[str, Any]]:
    """By seed."""
    path, result = source.newest("audit", notes)
    if not result:
        return {}
    if GAIN not in (figures := audit_figures(result)):
        notes.append(f"{path} holds only returns, and episodes vary in length. Audit again for rewards per step.")
    exact, inconclusive = result["audit"]["exact"], inconclusive_seeds(result)
    return {
        seed: {
            "exact": exact,
            "inconclusive": inconclusive[row],
            "final": {name: x[row] for name, x in figures.items()},
        }
        for row, seed in enumerate(result["seeds"])
    }
