"""Reading run folders as methods to compare. Only plain files are read, so nothing that a folder names is loaded."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl_social.core.built_in import WRAPPERS
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.settings import dotted, overridden
from jaxmarl_social.evaluation.statistics import Score, robust_estimate
from jaxmarl_social.storage.files import check_format, read_mapping
from jaxmarl_social.storage.identity import conflicts
from jaxmarl_social.storage.migrations import learners_figures
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.training.sweep import grid, run_label, setting_name
from jaxmarl_social.workflows.measures import GAIN, TOURNAMENT, audit_figures
from jaxmarl_social.workflows.method_names import folder_names, told_apart

Row = dict[str, Any]
SAME_LENGTH = 0.95  # of the longer run's steps, as learners round one budget to their own whole updates
# What makes two runs one setting, beside their length. The rest only says which seeds, and how they were kept.
_SETTING_KEYS = ("env", "algo", "evaluation", "curriculum", "stop", "init_from", "sources")


class Seed(NamedTuple):
    rows: list[Row]
    final: dict[str, float | None] | None  # None while its run is unfinished
    steps: int
    audit: dict[str, Any] | None  # `exact`, and in `final` one value for each of its `audit_figures`


class Source(NamedTuple):
    """One folder, or one setting of a sweep."""

    folder: RunFolder
    setting: int | None
    config: dict[str, Any]
    summary: dict[str, Any]

    def conflicts(self, other: "Source") -> Iterator[tuple[str, Any, Any]]:
        """What keeps their seeds from pooling."""
        return conflicts(self.settings, other.settings, ignored=())

    @property
    def settings(self) -> dict[str, Any]:
        length = {"steps": self.config["steps"]} if self.config.get("steps") else {"updates": self.config["updates"]}
        return {key: self.config.get(key) for key in _SETTING_KEYS} | length | {"version": self.game.get("version")}

    @property
    def learned_seats(self) -> list[int] | None:
        """If fixed opponents held the others."""
        manifest = self.folder.checkpoints.manifest() or self.folder.part(0).checkpoints.manifest()
        if not manifest:  # Then only the config tells, and only of a game of two.
            taken = self.config["algo"].get("opponent_seats") or [1]
            two = {"self_play/reward_1"} == {"self_play/reward_1", "self_play/reward_2"} & {
                *self.summary.get("final", ())
            }
            return [1 - taken[0]] if two and self.config["algo"].get("opponent") else None
        seats = [seat for agent in manifest["agents"]["agent"] for seat in agent["seats"]]
        return seats if len(seats) < manifest["game"]["seats"] else None

    def rows(self) -> list[Row]:
        """Until the parts of a run are joined, each has its own."""
        parts = [] if self.summary.get("finished") else sorted(self.folder.parts_path.glob("[0-9]*"))
        return [row for folder in map(RunFolder, parts or [self.folder.path]) for row in folder.rows()]

    @property
    def game(self) -> dict[str, Any]:
        """The options of the game on which it is judged."""
        changes = dotted(self.config["evaluation"]["env"])
        game = rules_of(self.config["env"], changes, self.reward_wrappers)
        return game | ({} if (version := self.summary.get("game_version", 1)) == 1 else {"version": version})

    @property
    def reward_wrappers(self) -> list[str]:
        """Those that change only what learners are paid. The summary knows them where their plug-in is not loaded."""
        known: Any = {name: WRAPPERS[name] for name in WRAPPERS.names()}
        return [*self.summary.get("reward_wrappers", ()), *(name for name in known if known[name].only_rewards)]


@dataclasses.dataclass
class Method:
    """The seeds of one setting, from one folder or several."""

    name: str
    sources: list[Source] = dataclasses.field(default_factory=list)
    seeds: dict[int, Seed] = dataclasses.field(default_factory=dict)
    notes: list[str] = dataclasses.field(default_factory=list)
    diverged: set[int] = dataclasses.field(default_factory=set)
    tournament: Score | None = None
    played: list[dict[str, Any]] = dataclasses.field(default_factory=list)  # each folder's evaluation of scenarios
    scored: dict[int, dict[str, float]] = dataclasses.field(default_factory=dict)  # by seed, beside the other methods

    def add(self, source: Source) -> None:
        self.sources.append(source)
        summary, rows, audits = source.summary, source.rows(), _audits(source, self.notes)
        self.played += filter(None, [_newest(source, "scenarios", [])[1]])
        place, seeds = source.folder.path, summary.get("seeds") or sorted({row["seed"] for row in rows})
        settings = summary.get("settings") or [source.setting] * len(seeds)
        if not summary and source.folder.summary_path.exists():
            self.notes.append(f"{source.folder.summary_path} cannot be read. Resume the run to write it again.")
        if not summary.get("finished"):
            self.notes.append(f"{place} is unfinished, and is shown as far as it goes.")
        if learned := source.learned_seats:
            self.notes.append(f"{place} had a fixed opponent: its self-play figures are its own against that one.")
            rows = [learners_figures(row, learned) for row in rows]
        if source.config.get("curriculum"):
            self.notes.append(f"Only the last stage of {place} is shown and counted. The others are in its stages/.")
        elif source.config.get("init_from"):
            self.notes.append(f"{place} began from saved weights, whose training its steps do not count.")
        for run, seed in enumerate(seeds):
            if settings[run] != source.setting:
                continue
            own = [row for row in rows if (row["seed"], row.get("setting")) == (seed, source.setting)]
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
    def figures(self) -> list[dict[str, float | None]]:
        """Of each counted seed. Where the run and its audit measured the same thing, it is the run's value."""
        return [
            self.scored.get(number, {}) | (seed.audit["final"] if seed.audit else {}) | (seed.final or {})
            for number, seed in self.counted.items()
        ]

    @property
    def metrics(self) -> list[str]:
        """The names of those that it has a value of."""
        names = dict.fromkeys(name for own in self.figures for name, value in own.items() if value is not None)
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
        for pool in _pooled(name, [source for path in paths for source in read_sources(RunFolder(path))])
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
    return {_title(game, [other for other, _ in games]): methods for game, methods in games}


def name_apart(methods: Sequence[Method]) -> None:
    """Those that share a name get what differs between their settings."""
    names = told_apart([own.name for own in methods], [own.sources[0].settings for own in methods])
    for method, name in zip(methods, names, strict=True):
        method.name = name


def rules_of(env: Mapping[str, Any], changes: Mapping[str, Any], ignored: Sequence[str] = ()) -> dict[str, Any]:
    """The options of `env` as it is judged with `changes`, without the `ignored` wrappers and those of training."""
    game = overridden(env, changes)
    wrappers = game.pop("wrappers", None) or {}
    wrappers = dict.fromkeys(wrappers, True) if isinstance(wrappers, list) else wrappers
    judged_inside = {key.split(".")[1] for key in changes if key.startswith("wrappers.")}
    names = [name for name, options in wrappers.items() if options is not False and name not in ignored]
    names = [name for name in names if name in judged_inside or not _only_for_training(name)]
    return (
        game | {f"wrappers.{name}": wrappers[name] for name in names} | ({"wrappers": names} if len(names) > 1 else {})
    )


def read_sources(folder: RunFolder) -> Iterator[Source]:
    folder.warn_if_edited()
    config, summary = folder.config(), folder.summary()
    if missing := [key for key in ("env", "algo", "evaluation", "updates") if key not in config]:
        raise ConfigError(f"{folder.config_path} is not a run's whole config: it has no {missing[0]}.")
    for setting, values in enumerate(grid(config.get("sweep"))):
        yield Source(folder, setting if values else None, overridden(config, values), summary)


def _only_for_training(wrapper: str) -> bool:
    """Whether a game that is judged without it, or with it switched off, is the same game."""
    kind: Any = WRAPPERS[wrapper] if wrapper in WRAPPERS.names() else None
    return bool(kind and (kind.only_rewards or kind.judged_with))


def _pooled(name: str | None, sources: list[Source]) -> list[list[Source]]:
    """Sources of one setting together. Under one name, those of one game must be one setting, but for a sweep."""
    pools: list[list[Source]] = []
    for source in sources:
        if pool := next((own for own in pools if not any(own[0].conflicts(source))), None):
            pool.append(source)
            continue
        for first in (own[0] for own in pools if name and own[0].game == source.game):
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


def _is_outdated(result: Mapping[str, Any], folder: RunFolder) -> bool:
    """Whether its checkpoint has other weights by now, as when parts that had stopped early go on."""
    with contextlib.suppress(ConfigError, KeyError):
        return result["fingerprint"] != folder.checkpoints.at(result["checkpoint"]).fingerprint
    return False


def _audits(source: Source, notes: list[str]) -> dict[int, dict[str, Any]]:
    """By seed."""
    path, result = _newest(source, "audit", notes)
    if not result:
        return {}
    if GAIN not in (figures := audit_figures(result)):
        notes.append(f"{path} holds only returns, and episodes vary in length. Audit again for rewards per step.")
    return {
        seed: {"exact": result["audit"]["exact"], "final": {name: x[row] for name, x in figures.items()}}
        for row, seed in enumerate(result["seeds"])
    }


def _newest(source: Source, part: str, notes: list[str]) -> tuple[Path | None, dict[str, Any]]:
    """The newest evaluation with this part, of the run as it stands: at its last checkpoint, and on its own game."""
    for path in sorted((source.folder.path / "evaluations").glob("*.json"), key=lambda own: own.name, reverse=True):
        if not path.stat().st_size:  # Its name is claimed, and it is being written.
            continue
        try:
            result = read_mapping(path)
        except ConfigError:
            notes.append(f"{path} cannot be read, and is left out.")
            continue
        check_format(result, path)
        is_current = (result.get("checkpoint"), result.get("setting")) == (
            source.summary.get("updates"),
            source.setting,
        )
        if result.get(part) and result[part]["as_judged"] and is_current and not _is_outdated(result, source.folder):
            return path, result
    return None, {}
