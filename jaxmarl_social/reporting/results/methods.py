"""Which seeds of which run folders make up each method."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.evaluation.measures import GAIN, audit_figures, inconclusive_seeds
from jaxmarl_social.evaluation.statistics import Score
from jaxmarl_social.reporting.results.method_names import folder_names, told_apart, unused
from jaxmarl_social.reporting.results.table import Curves, Label, ResultsTable
from jaxmarl_social.storage.content import content_key
from jaxmarl_social.storage.run_folder import INDEX, RunFolder
from jaxmarl_social.storage.run_settings import RunSetting, read_settings
from jaxmarl_social.training.sweep import grid, run_label, setting_name

SAME_LENGTH = 0.95  # of the longer run's steps, as learners round one budget to their own whole updates


class SeedAudit(NamedTuple):
    exact: bool
    inconclusive: bool
    terms: str  # equal for two trained responses if they were trained and measured alike


class Seed(NamedTuple):
    source: RunSetting
    finished: bool
    steps: int
    audit: SeedAudit | None


@dataclasses.dataclass
class MethodResults:
    """The seeds of one setting, from one folder or several. Their figures are in the `ResultsTable`."""

    name: str
    sources: list[RunSetting] = dataclasses.field(default_factory=list)
    seeds: dict[int, Seed] = dataclasses.field(default_factory=dict)
    diverged: set[int] = dataclasses.field(default_factory=set)
    notes: list[str] = dataclasses.field(default_factory=list)
    tournament: Score | None = None  # Its interval also resamples the opponents, so it is not that of its seeds.

    def add(self, source: RunSetting) -> None:
        summary, place = source.summary, source.folder.path
        audit, left_out = source.newest("audit")
        self.notes += dict.fromkeys([*left_out, *source.newest("scenarios")[1]])
        if audit and GAIN not in audit_figures(audit):
            self.notes.append(f"The audit of {place} holds only returns. Audit it again for rewards per step.")
        self.notes += _notes(source)
        if self.sources and source.learned_by_former_rule != self.sources[0].learned_by_former_rule:
            self.notes.append(
                f"{place} and {self.sources[0].folder.path} are pooled, but one is from a release that scaled its "
                "updates in another way. Name them as two methods to see them apart."
            )
        self.sources.append(source)
        audits, finished = _seed_audits(audit), bool(summary.get("finished"))
        for number in source.positions:
            rows = source.curves.get(number, [])
            steps = max((row["env_steps"] for row in rows), default=0)
            # Parts may stop at different steps, and the summary then holds the largest.
            if finished and not (rows and source.config.get("stop")):
                steps = summary["env_steps"]
            seed = Seed(source, finished, steps, audits.get(number))
            if run_label(number, source.setting) in summary.get("diverged", {}):
                self.notes.append(f"Seed {number} of {place} turned non-finite, and is left out.")
                self.diverged.add(number)
            elif number in self.seeds:
                self.notes.append(f"Seed {number} comes again in {place}, and counts once.")
                self.seeds[number] = max(self.seeds[number], seed, key=lambda x: (x.finished, x.steps))
            elif rows or finished:
                self.seeds[number] = seed

    @property
    def finished(self) -> bool:
        return any(seed.finished for seed in self.seeds.values())

    @property
    def counted(self) -> dict[int, Seed]:
        """The seeds behind its final figures: the finished ones, or with none, all at their last common step."""
        if self.finished or not self.seeds:
            return {number: seed for number, seed in self.seeds.items() if seed.finished}
        last = min(seed.steps for seed in self.seeds.values())
        return {number: seed._replace(steps=last) for number, seed in self.seeds.items()}

    @property
    def audits(self) -> list[SeedAudit]:
        return [seed.audit for seed in self.counted.values() if seed.audit]

    @property
    def failed_responses(self) -> list[bool]:
        """For each audited seed, whether its responder did worse than its own policy."""
        return [audit.inconclusive for audit in self.audits]

    @property
    def has_trained_response(self) -> bool:
        return not all(audit.exact for audit in self.audits)

    @property
    def lost_seeds(self) -> int:
        """How many turned non-finite."""
        return len(self.diverged - self.seeds.keys())

    @property
    def has_failed(self) -> bool:
        """Whether it lost half of its seeds, so that the others cannot speak for it."""
        return self.lost_seeds >= len(self.seeds)

    @property
    def opponents(self) -> list[str]:
        """If there are any, its `self_play/` figures are against them."""
        return self.sources[0].opponents

    @property
    def budget(self) -> str:
        """The game steps behind its final figures."""
        steps = sorted({seed.steps for seed in self.counted.values()}) or [0]
        text = f"{steps[0]:,} to {steps[-1]:,}" if len(steps) > 1 else f"{steps[0]:,}"
        return text if self.finished else f"{text} (unfinished)"

    @property
    def trained_metrics(self) -> list[str]:
        """Those that its runs measured themselves."""
        one_of_each_source = {seed.source: (number, seed) for number, seed in self.counted.items()}
        return list(dict.fromkeys(name for pair in one_of_each_source.values() for name in _run_figures(*pair)))

    def evaluations(self, part: str) -> list[dict[str, Any]]:
        """Each folder's newest "audit" or "scenarios"."""
        return [result for source in self.sources if (result := source.newest(part)[0])]

    def tabulate(self, table: ResultsTable, label: Label) -> None:
        """Where a run and its audit measured the same thing, the run's value counts."""
        rows = [row for number, seed in self.seeds.items() for row in seed.source.curves.get(number, ())]
        table.add_curves(label, Curves(rows))
        audited = {source: _audit_figures_by_seed(source.newest("audit")[0]) for source in self.sources}
        for number, seed in self.counted.items():
            table.add_final(label, number, audited[seed.source].get(number, {}) | _run_figures(number, seed))


def _run_figures(number: int, seed: Seed) -> dict[str, float | None]:
    if seed.finished:
        return seed.source.final(number)
    last = [row for row in seed.source.curves[number] if row["env_steps"] <= seed.steps][-1]
    return {name: value for name, value in last.items() if name not in INDEX}


def _audit_figures_by_seed(result: Mapping[str, Any]) -> dict[int, dict[str, float | None]]:
    figures = audit_figures(result) if result else {}
    return {seed: {name: x[row] for name, x in figures.items()} for row, seed in enumerate(result.get("seeds", ()))}


def _seed_audits(result: Mapping[str, Any]) -> dict[int, SeedAudit]:
    if not result:
        return {}
    audit, settings = result["audit"], result["audit"].get("settings", {})
    terms = content_key([audit["responder"], settings.get("updates"), settings.get("episodes")])
    failed = dict(zip(result["seeds"], inconclusive_seeds(result), strict=True))
    return {seed: SeedAudit(audit["exact"], has_failed, terms) for seed, has_failed in failed.items()}


def _notes(source: RunSetting) -> Iterator[str]:
    place = source.folder.path
    if not source.summary and source.folder.summary_path.exists():
        yield f"{source.folder.summary_path} cannot be read. Resume the run to write it again."
    if not source.summary.get("finished"):
        yield f"{place} is unfinished, and is shown as far as it goes."
    if source.learned_seats:
        yield f"{place} had a fixed opponent: its self-play figures are against that opponent."
    if any("+" in key for key in source.files.code_keys.values()):
        yield f"The code of {place} changed while it trained. Each version is in its plugins/."
    for version, update in source.summary.get("earlier_rules", {}).items():
        yield f"{place} was trained on version {version} of its game's rules up to update {update}."
    if source.config.get("curriculum"):
        yield f"Only the last stage of {place} is shown and counted. The others are in its stages/."
    elif source.config.get("init_from"):
        yield f"{place} began from saved weights, whose training its steps do not count."


def read_methods(groups: Sequence[tuple[str | None, Sequence[Any]]]) -> dict[str, list[MethodResults]]:
    """The methods of each game, by its title. `groups` lists folders under a name, or under None to be named."""
    pools = [
        (name, pool)
        for name, paths in groups
        for pool in _pooled(name, [source for path in paths for source in read_settings(RunFolder(path))])
    ]
    by_folder = iter(folder_names([[source.folder.path for source in pool] for name, pool in pools if not name]))
    games: list[tuple[dict[str, Any], list[MethodResults]]] = []
    for name, (first, *others) in pools:
        if first.game not in [game for game, _ in games]:
            games.append((first.game, []))
        swept = "" if first.setting is None else f"[{setting_name(grid(first.config['sweep'])[first.setting])}]"
        method = MethodResults((name or next(by_folder)) + swept)
        next(methods for game, methods in games if game == first.game).append(method)
        for source in (first, *others):
            method.add(source)
    for _, methods in games:
        name_apart(methods)
    titled: dict[str, list[MethodResults]] = {}
    for game, methods in games:
        titled[unused(_title(game, [other for other, _ in games]), list(titled))] = methods
    return titled


def name_apart(methods: Sequence[MethodResults]) -> None:
    """Those that share a name get what differs between their settings."""
    names = told_apart([method.name for method in methods], [method.sources[0].settings for method in methods])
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
        for first in (other[0] for other in others if name and other[0].game == source.game):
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
    options = setting_name({key: game.get(key) for key in keys})
    return f"{game.get('name')} ({options})" if keys else str(game.get("name"))
