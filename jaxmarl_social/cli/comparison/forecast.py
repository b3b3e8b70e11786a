"""What a comparison will do and how long it will take, before it starts and while it works."""

import time
from collections.abc import Hashable, Mapping, Sequence

import jax
from rich.console import Console

from jaxmarl_social.config.evaluate import AuditSettings
from jaxmarl_social.evaluation.best_response import has_exact_reply
from jaxmarl_social.evaluation.measures import tuning_criterion
from jaxmarl_social.jobs.audit import MOST_PARTNERS
from jaxmarl_social.jobs.comparison.cells import Cell
from jaxmarl_social.jobs.comparison.config import CompareConfig
from jaxmarl_social.jobs.comparison.games import Game
from jaxmarl_social.jobs.references import is_solved
from jaxmarl_social.jobs.responder import responder_options
from jaxmarl_social.reporting.comparison import Trials
from jaxmarl_social.reporting.tables import terminal_table
from jaxmarl_social.training import cost

# The seconds that tracing, compiling and drawing take for a small game, beside the arithmetic.
_JOB, _AUDIT, _TOURNAMENT, _REPORT = 8.0, 6.0, 6.0, 6.0
_PLAYING = 0.25  # what a step costs without learning from it, as a share


class Forecast:
    """The expected seconds of each step that is left. They are corrected by how long the finished ones took."""

    def __init__(self, config: CompareConfig, games: Mapping[str, Game], cells: Sequence[Cell]) -> None:
        self.config, self.games, self.cells = config, games, cells
        self.left: dict[Hashable, float] = {}
        self._per_step: dict[str, list[float]] = {label: [] for label in games}
        for cell in (cell for cell in cells if not cell.problem):
            with cell.marking_failure():  # Tracing runs a user's code.
                self.left |= self._steps_of(cell, games[cell.game])
        for label, per_step in self._per_step.items():
            if config.tournament and games[label].has_others and per_step:
                members = config.seeds * sum(cell.game == label and not cell.problem for cell in cells)
                self.left[label] = _TOURNAMENT + self._league(games[label], members) * min(per_step)
            if per_step:
                self.left[label, "references"] = self._references(games[label], min(per_step))
        self.left["report",] = _REPORT * len(games)
        self._start, self._expected = time.monotonic(), 0.0

    def done(self, step: Hashable) -> None:
        self._expected += self.left.pop(step, 0.0)

    def drop(self, cell: Cell) -> None:
        self.left = {step: x for step, x in self.left.items() if step not in [*map(cell.step, Cell.STEPS)]}

    def time_left(self) -> str:
        pace = (time.monotonic() - self._start + _JOB) / (self._expected + _JOB)
        return duration(pace * sum(self.left.values()))

    def print_plan(self, console: Console) -> None:
        config = self.config
        tuning = (
            f"{config.trials} trials on {_seeds(0, config.tuning_seeds)}, and the best"
            if config.trials > 1
            else "its own setting"
        )
        console.print(f"For each game and method: {tuning} on {_seeds(config.seed, config.seeds)}.")
        headings = ["game", "method", "learner", "steps a seed", "search space", "to do"]
        console.print(terminal_table(headings, [], map(self._row, self.cells), overflow="fold"))
        for label, game in self.games.items():
            for metrics in dict.fromkeys(cell.tuned_on for cell in self.cells if cell.game == label and cell.tuned_on):
                console.print(f"{label} is tuned on {tuning_criterion(metrics)}.")
            if not game.has_others:
                console.print(f"{label} has one seat, and so no audit and no tournament.")
        for cell in (cell for cell in self.cells if cell.problem):
            console.print(f"{cell.method} cannot train on {cell.game}: {cell.problem}")
        console.print(f"Estimated time: {duration(sum(self.left.values()))}. It is corrected as the steps finish.")

    def _row(self, cell: Cell) -> list[str]:
        if cell.problem or not cell.space:
            return [cell.game, cell.method, cell.learner, "-", "-", "nothing: see below"]
        ranges = (f"{key.removeprefix('algo.')} {own}" for key, own in cell.space.ranges.items())
        steps = [name for name in Cell.STEPS if cell.step(name) in self.left]
        to_do = ", ".join(steps) + " (changed; the earlier runs stay)" * cell.has_changed if steps else "nothing: done"
        learner = cell.learner + ", no tuned defaults" * (not cell.has_tuned_defaults)
        space = "\n".join(ranges) if len(cell.trials) > 1 else "-"
        return [cell.game, cell.method, learner, f"{cell.steps:,}", space, to_do]

    def _steps_of(self, cell: Cell, game: Game) -> dict[Hashable, float]:
        config, trials = self.config, Trials(cell, game) if cell.tuning else None
        chosen = not trials or trials.are_measured
        final = cell.final(trials.best().setting if trials else 0).folder if chosen else None
        trained, audit = bool(final and final.finished), config.audit if game.has_others else None
        is_audited = not audit or (final and trained and cell.examination(audit).stored(final))
        first = trials.folder if trials and not chosen else final
        cell.has_changed = bool(first and cell.home.has_other_versions(first))
        if trained and is_audited:
            return {}
        algorithm = cell.base.algorithm
        state = jax.eval_shape(algorithm.init, jax.random.key(0))
        per_step = cost.seconds(algorithm.step, state, runs=config.seeds) / config.seeds / algorithm.steps_per_update
        self._per_step[cell.game].append(per_step)
        agent = jax.eval_shape(algorithm.agents, state)[0]
        exact, sides = has_exact_reply(game.env, agent), 1 if game.env.symmetric else max(len(game.env.teams), 2)

        def auditing(settings: AuditSettings, seeds: int) -> float:
            matches = 1 + min(seeds - 1, MOST_PARTNERS) + len(game.env.strategies)
            seconds = _AUDIT + seeds * matches * settings.episodes * game.env.horizon * _PLAYING * per_step
            response = _response_seconds(game, settings, seeds, per_step) * sides
            return seconds if exact and settings.exact else seconds + response

        steps = {}
        if trials and not chosen:
            runs = trials.count * config.tuning_seeds
            steps["tune"] = 0 if trials.folder.finished else _JOB + runs * cell.steps * per_step
            steps["tune"] += (
                trials.needs_audits * trials.count * auditing(config.audit or AuditSettings(), config.tuning_seeds)
            )
            steps["tune"] += trials.plays_tournament * (_TOURNAMENT + self._league(game, runs) * per_step)
        if not trained:
            steps["train"] = _JOB + config.seeds * cell.steps * per_step
        if audit:
            steps["audit"] = auditing(audit, config.seeds)
        return {cell.step(name): seconds for name, seconds in steps.items()}

    def _references(self, game: Game, per_step: float) -> float:
        audit = self.config.audit
        if not (audit and game.has_others) or is_solved(game.env, audit):
            return _AUDIT
        return _AUDIT + _response_seconds(game, audit, len(game.env.strategies), per_step)

    def _league(self, game: Game, members: int) -> float:
        """A tournament's play, as so many steps of training."""
        episodes = self.config.tournament.episodes if self.config.tournament else 32
        return members**2 * max((game.env.num_agents - 1) / 2, 1) * episodes * game.env.horizon * _PLAYING


def _response_seconds(game: Game, settings: AuditSettings, agents: int, per_step: float) -> float:
    options = responder_options(game.env, settings)
    return _JOB + agents * settings.updates * options["num_envs"] * options["rollout_steps"] * per_step


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"about {max(round(seconds, -1), 10):.0f} s"
    return f"about {seconds / 60:.0f} min" if seconds < 5400 else f"about {seconds / 3600:.1f} h"


def _seeds(first: int, count: int) -> str:
    return f"seed {first}" if count == 1 else f"seeds {first} to {first + count - 1}"
