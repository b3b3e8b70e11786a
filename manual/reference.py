"""The manual's reference, as Markdown. It is read from the registries, the classes and the files of configs/."""

import functools
import importlib
import typing
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import yaml

import jaxmarl_social as js
from jaxmarl_social.config.compare import CompareConfig
from jaxmarl_social.config.evaluate import EvaluateConfig, Scenario
from jaxmarl_social.config.files import choices
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.config.report import ReportConfig
from jaxmarl_social.config.request import resolve
from jaxmarl_social.config.round_robin import RoundRobinConfig
from jaxmarl_social.config.run import RunConfig
from jaxmarl_social.config.tournament import TournamentConfig
from jaxmarl_social.core.built_in import ALGORITHMS, EVALUATORS, GAMES, LEARNERS, MECHANISMS, NETWORKS, WRAPPERS
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.registry import Registry
from jaxmarl_social.learners.methods import method_names, method_settings
from manual.docstrings import library_bases, prose, section, summary
from manual.options import UNDESCRIBED, option_classes, option_rows, sentence, table
from manual.python_api import python_pages

_HEADER = ["Option", "Default", "Description"]
# Each job's options, its public function, and the module whose docstring describes its files.
_JOBS: dict[str, tuple[type[OptionSet], str, str]] = {
    "train": (RunConfig, "run_experiment", "storage.run_folder"),
    "evaluate": (EvaluateConfig, "evaluate_run", "jobs.stored_evaluations"),
    "tournament": (TournamentConfig, "play_tournament", "storage.tournament_folder"),
    "round_robin": (RoundRobinConfig, "play_round_robin", "storage.round_robin_folder"),
    "compare": (CompareConfig, "compare_methods", "storage.comparison_folder"),
    "report": (ReportConfig, "write_report", "storage.report_files"),
}
# The pages under details/. Each is the docstrings of the modules that keep its rules.
_DETAILS = {
    "arguments": ("Arguments and config files", "config.grammar", "config.layers"),
    "audits": ("Audits", "jobs.audit"),
    "calls": ("Calls from your program", "jobs.call"),
    "devices": ("Devices and memory", "training.placement", "training.memory"),
    "exploitability": ("Exploitability", "evaluation.exploitability"),
    "launchers": ("Launchers", "cli.launcher"),
    "loggers": ("Loggers", "storage.loggers"),
    "modules": ("Your flax modules", "agents.modules"),
    "ranking": ("Rankings and statistics", "evaluation.ranking", "evaluation.statistics"),
    "resuming": ("Resuming", "config.resuming", "storage.identity"),
    "scenarios": ("Scenarios", "jobs.scenarios"),
    "standings": ("Tournament scores", "evaluation.standings", "evaluation.evolution"),
    "tuning": ("Sweeps and tuning", "training.sweep", "core.search"),
}


class Family(NamedTuple):
    """The classes among which one key of a config chooses."""

    title: str
    registries: tuple[Registry, ...]
    choosing: str  # the argument that chooses the class NAME
    setting: str  # the argument that sets one of its options

    def classes(self) -> dict[str, type]:
        """The built-in classes, by name."""
        named = {name: x[name] for x in self.registries for name in x.names() if x.is_built_in(name)}
        return dict(sorted(named.items()))


@functools.cache
def reference_pages() -> dict[str, str]:
    """The text of each page, by its path below docs/reference."""
    families, pages, registered = _families(), {}, {}
    for folder, family in families.items():
        for name, cls in family.classes().items():
            path = f"{folder}/{name}.md"
            registered.setdefault(cls, path)
            pages[path] = _class_page(name, cls, family, _links(families, path))
        pages[f"{folder}/index.md"] = _family_index(family)
    pages |= _method_pages(pages)
    pages["hooks/index.md"] = _hooks_index(families)
    pages["experiments.md"] = _experiments_page()
    pages |= {f"jobs/{job}.md": _job_page(job) for job in _JOBS}
    pages["jobs/index.md"] = _jobs_index()
    for name, (title, *modules) in _DETAILS.items():
        pages[f"details/{name}.md"] = _joined(f"# {title}", *map(_module_docstring, modules))
    titles = [f"- [{title}]({name}.md)" for name, (title, *_) in _DETAILS.items()]
    pages["details/index.md"] = _joined(
        "# Details", "These pages give the exact rules and the rare cases.", "\n".join(titles)
    )
    python = python_pages(registered, _links(families, "python/index.md"))
    return pages | {f"python/{name}": text for name, text in python.items()}


def _families() -> dict[str, Family]:
    """Each family by its folder. Any other registry that an option of a learner chooses from is a kind of hook."""
    learners = Family("learners", (LEARNERS, ALGORITHMS), "algo=NAME", "algo.OPTION=VALUE")
    evaluators = "'evaluation.evaluators=[NAME]'", "'evaluation.evaluators=[{name:NAME,OPTION:VALUE}]'"
    families = {
        "games": Family("games", (GAMES,), "env=NAME", "env.OPTION=VALUE"),
        "wrappers": Family("wrappers", (WRAPPERS,), "env.wrappers.NAME=true", "env.wrappers.NAME.OPTION=VALUE"),
        "learners": learners,
        "networks": Family("networks", (NETWORKS,), "algo.network=NAME", "algo.network.OPTION=VALUE"),
        "evaluators": Family("evaluators", (EVALUATORS,), *evaluators),
    }
    for cls in learners.classes().values():
        for key, annotation in _annotated_options(cls):
            for kind in option_classes(annotation):
                if kind.registry and not any(kind.registry in family.registries for family in families.values()):
                    typed = f"algo.{key}=NAME", f"algo.{key}.OPTION=VALUE"
                    if typing.get_origin(annotation) is tuple:
                        typed = f"'algo.{key}=[NAME]'", f"algo.{key}.NAME.OPTION=VALUE"
                    families[f"hooks/{key}"] = Family(f"{kind.registry.kind}s", (kind.registry,), *typed)
    return families


def _annotated_options(cls: type[OptionSet]) -> Iterator[tuple[str, object]]:
    annotations = typing.get_type_hints(cls)
    return ((name, annotations[name]) for name in cls.option_names())


def _links(families: Mapping[str, Family], page: str) -> dict[Registry, str]:
    up = "../" * page.count("/")
    return {
        x: f"[{family.title}]({up}{folder}/index.md)" for folder, family in families.items() for x in family.registries
    }


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _class_prose(cls: type) -> str:
    """A class without a docstring is a variant of its base, unless that base is the contract of the whole family."""
    variants = [base for base in library_bases(cls) if "registry" not in vars(base)]
    return next(filter(None, map(prose, variants)), UNDESCRIBED)


def _class_page(name: str, cls: type[OptionSet], family: Family, links: Mapping[Registry, str]) -> str:
    usage = f"Choose it with `{family.choosing}`, and set an option with `{family.setting}`."
    if name in LEARNERS and name not in ALGORITHMS and LEARNERS in family.registries:
        usage = "It is an entry of `algo.learners`, as in `'algo.learners=[ppo,{name:NAME,OPTION:VALUE}]'`."
    if getattr(js, cls.__name__, None) is cls:
        usage += f" In Python it is `js.{cls.__name__}`."
    example = js.make(name) if GAMES in family.registries and name in GAMES.listed() else None
    options = table(_HEADER, option_rows(cls, links, example)) or "It has no options."
    return _joined(f"# {name}", _class_prose(cls), "## Options", usage.replace("NAME", name), options)


def _family_index(family: Family) -> str:
    rows = [(f"[`{name}`]({name}.md)", summary(_class_prose(cls))) for name, cls in family.classes().items()]
    empty = "The library registers none of its own. Any optimiser of optax may be named, such as `sgd` or `adamw`."
    return _joined(f"# {family.title.capitalize()}", table(["Name", "Description"], rows) or empty)


def _hooks_index(families: Mapping[str, Family]) -> str:
    rows = [
        (f"[`algo.{key}`]({key}/index.md)", ", ".join(f"[`{name}`]({key}/{name}.md)" for name in family.classes()))
        for folder, family in families.items()
        if (key := folder.partition("hooks/")[2])
    ]
    opening = "A hook is an option of a learner that replaces one step of its update."
    return _joined("# Hooks", opening, table(["Option", "Built-in choices"], rows))


def _opening_comment(path: Path) -> str:
    """The comment with which a file of configs/ begins."""
    lines = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            break
        if "@package" not in line:
            lines.append(line.lstrip("# "))
    return " ".join(lines)


def _method_pages(pages: Mapping[str, str]) -> dict[str, str]:
    """A method is a learner with certain options. If both have one name, they share a page."""
    files, written, rows = choices("algo"), {}, []
    for name in method_names():
        settings, comment = method_settings(name), sentence(_opening_comment(files[name]))
        learner, path = settings["algo"]["name"], f"learners/{name}.md"
        text = _joined(
            f"`algo={name}` is the learner [`{learner}`]({learner}.md) with the settings below. That learner's page "
            "describes every option. A game's tuned defaults may change these values.",
            f"```yaml\n{yaml.safe_dump(settings, sort_keys=False, default_flow_style=None).strip()}\n```",
        )
        if path in pages:
            written[path] = _joined(pages[path], "## The method's settings", text)
        else:
            written[path] = _joined(f"# {name}", comment, text)
        rows.append((f"[`{name}`]({name}.md)", f"[`{learner}`]({learner}.md)", comment))
    written["learners/index.md"] = _joined(
        pages["learners/index.md"],
        "## Methods",
        "A method is a learner with certain settings. `algo=` and `methods=` take either kind of name.",
        table(["Method", "Learner", "Description"], rows),
        "A mechanism's name is a method too. It means `ppo` in the game with that wrapper, and `algo.OPTION=VALUE` "
        "also sets the wrapper's options.",
        "\n".join(f"- [`{name}`](../wrappers/{name}.md)" for name in MECHANISMS),
    )
    return written


def _experiments_page() -> str:
    rows = []
    for name, path in choices("exp").items():
        settings = resolve({"exp": name}).settings
        game, learner = settings["env"]["name"], settings["algo"]["name"]
        links = f"[`{game}`](games/{game}.md), [`{learner}`](learners/{learner}.md)"
        rows.append((f"`{name}`", links, _opening_comment(path)))
    opening = "An experiment is a file of `configs/exp/` with a game, a method and their settings. `+exp=NAME` runs it."
    return _joined("# Experiments", opening, table(["Name", "Game and learner", "Description"], rows))


def _job_page(job: str) -> str:
    cls, function, files = _JOBS[job]
    rows = list(option_rows(cls, {}))
    if cls is RunConfig:  # The class requires a game and a learner, but the job has a default for each.
        rows = [(key, "optional" if key in ("`env`", "`algo`") else default, text) for key, default, text in rows]
    others = [(f"`{key}`", "", sentence(text)) for key, text in section(cls, "Other keys").items()]
    parts = [
        f"# {job}",
        prose(cls) or UNDESCRIBED,
        f"Run it with `python -m jaxmarl_social.{job}`. In Python, [`js.{function}`](../python/{function}.md) "
        "takes the same keys. [Further keys](index.md#keys-of-every-job) choose the device.",
        "## Options",
        table(_HEADER, [*rows, *others]),
    ]
    if cls is EvaluateConfig:
        parts += ["## A scenario", prose(Scenario), table(_HEADER, option_rows(Scenario, {}))]
    return _joined(
        *parts, "## Examples", f"```text\n{_module_docstring(job)}\n```", "## Files", _module_docstring(files)
    )


def _module_docstring(module: str) -> str:
    return (importlib.import_module(f"jaxmarl_social.{module}").__doc__ or UNDESCRIBED).strip()


def _jobs_index() -> str:
    rows = [
        (f"[`{job}`]({job}.md)", f"[`js.{function}`](../python/{function}.md)", summary(prose(cls)))
        for job, (cls, function, _) in _JOBS.items()
    ]
    return _joined(
        "# Jobs",
        "Each job is both a command, `python -m jaxmarl_social.NAME`, and a Python function.",
        table(["Command", "Function", "Description"], rows),
        "## Keys of every job",
        prose(Hardware),
        table(_HEADER, option_rows(Hardware, {})),
    )
