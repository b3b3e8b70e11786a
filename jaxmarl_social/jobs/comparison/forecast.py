"""What a comparison has left to do, and how long that will take."""

import time

import jax

from jaxmarl_social.config.evaluate import AuditSettings, EvaluateConfig
from jaxmarl_social.envs.wrappers.mechanism import mechanisms_of
from jaxmarl_social.evaluation.best_response import has_exact_reply
from jaxmarl_social.evaluation.measures import tuning_criterion
from jaxmarl_social.evaluation.rules import Rules
from jaxmarl_social.jobs.audit import MOST_PARTNERS
from jaxmarl_social.jobs.comparison.cells import Cell
from jaxmarl_social.jobs.comparison.games import Game
from jaxmarl_social.jobs.comparison.plan import ComparisonPlan
from jaxmarl_social.jobs.comparison.tuning import Tuning
from jaxmarl_social.jobs.observer import JobObserver
from jaxmarl_social.jobs.references import is_solved
from jaxmarl_social.jobs.responder import responder_options
from jaxmarl_social.jobs.stored_evaluations import stored_evaluation
from jaxmarl_social.reporting.tables import terminal_table
from jaxmarl_social.training import cost

# ("tune" | "train" | "audit", game, method), ("tournament" | "references", game) or ("report",)
Step = tuple[str, ...]
_CELL_STEPS = ("tune", "train", "audit")

# The seconds that tracing, compiling and drawing take for a small game, beside the arithmetic.
_TRAINING_OVERHEAD, _PLAYING_OVERHEAD, _FURTHER_PROGRAM = 8.0, 6.0, 3.0
_PLAYING_SHARE = 0.25  # what a game step costs without learning from it, as a share of its cost in training


class Forecast:
    """The expected seconds of each step that is left. They are corrected by how long the finished steps took."""

    def __init__(self, plan: ComparisonPlan) -> None:
        self.plan = plan
        self.left: dict[Step, float] = {}
        self._changed: set[Cell] = set()  # whose folder holds runs of another version
        for game in plan.games.values():
            self._add_game(game)
        self.left["report",] = _PLAYING_OVERHEAD * len(plan.games)
        self._total_steps, self._start, self._expected_so_far = len(self.left), time.monotonic(), 0.0

    def finish(self, step: Step) -> None:
        self._expected_so_far += self.left.pop(step, 0.0)

    def skip(self, step: Step) -> None:
        self.left.pop(step, None)

    def position(self) -> str:
        """As in `[3/12, about 4 min left]`."""
        pace = (time.monotonic() - self._start + _TRAINING_OVERHEAD) / (self._expected_so_far + _TRAINING_OVERHEAD)
        number = max(self._total_steps - len(self.left) + 1, 1)
        return f"[{number}/{self._total_steps}, {_duration(pace * sum(self.left.values()))} left]"

    def print_plan(self, observer: JobObserver) -> None:
        plan, config = self.plan, self.plan.config
        tuning = "its own setting"
        if config.trials > 1:
            tuning = f"{config.trials} trials on {_seeds(0, config.tuning_seeds)}, and the best"
        observer.note(f"For each game and method: {tuning} on {_seeds(config.seed, config.seeds)}.")
        headings = ["game", "method", "learner", "steps a seed", "search space", "to do"]
        observer.note(terminal_table(headings, [], [self._row(*pair) for pair in plan.pairs], overflow="fold"))
        for label, game in plan.games.items():
            for metrics in dict.fromkeys(cell.tuned_on for cell in plan.cells_of(game) if cell.tuned_on):
                observer.note(f"{label} is tuned on {tuning_criterion(metrics)}.")
            if not game.is_multi_agent:
                observer.note(f"{label} has one seat, and so no audit and no tournament.")
        for problem in plan.described_problems():
            observer.note(problem)
        observer.note(f"Estimated time: {_duration(sum(self.left.values()))}. It is corrected as the steps finish.")

    def _row(self, game: str, method: str) -> list[str]:
        learner, cell = self.plan.request.methods[method].learner, self.plan.cells.get((game, method))
        if cell is None:
            return [game, method, learner, "-", "-", "nothing: see below"]
        if cell.tuned_steps is None:
            learner += ", no tuned defaults"
        ranges = [f"{key.removeprefix('algo.')} {values}" for key, values in cell.space.ranges.items()]
        to_do = ", ".join(name for name in _CELL_STEPS if (name, game, method) in self.left)
        if to_do and cell in self._changed:
            to_do += " (changed; the earlier runs stay)"
        space = "\n".join(ranges) if cell.tuning_run else "-"
        if cell.kept:
            space = "\n".join(f"{key.removeprefix('algo.')} kept at {x:g}" for key, x in cell.kept.best.items())
        return [game, method, learner, f"{cell.steps:,}", space, to_do or "nothing: done"]

    def _add_game(self, game: Game) -> None:
        config, step_costs = self.plan.config, []
        for cell in self.plan.cells_of(game):
            with self.plan.marking_failure(cell.key):  # Tracing runs a user's code.
                if to_do := self._to_do(cell):
                    costs = _Costs(cell)
                    seconds = {"tune": costs.tuning, "train": costs.training, "audit": costs.final_audit}
                    self.left |= {(name, *cell.key): seconds[name]() for name in to_do}
                    step_costs.append(costs)
        if not step_costs:
            return
        cheapest = min(step_costs, key=lambda costs: costs.per_step)
        if config.tournament and game.is_multi_agent:
            members, kinds = config.seeds * len(self.plan.cells_of(game)), {costs.architecture for costs in step_costs}
            self.left["tournament", game.label] = cheapest.tournament(members, len(kinds))
        self.left["references", game.label] = cheapest.references()

    def _to_do(self, cell: Cell) -> list[str]:
        """The cell's steps whose results are not stored yet. Each step needs the one before it."""
        audit = self.plan.config.audit if cell.game.is_multi_agent else None
        run, to_do = cell.first_run.folder, ["tune", "train", "audit"] if audit else ["tune", "train"]
        if not cell.tuning_run:
            to_do.remove("tune")
        elif (tuning := Tuning(cell)).is_done():
            to_do.remove("tune")
            run = cell.final_run(tuning.best().setting).folder
        if cell.folder.has_other_versions(run):
            self._changed.add(cell)
        if "tune" in to_do or not run.finished:
            return to_do
        config = EvaluateConfig(run=str(run.path), audit=audit)
        return ["audit"] if audit and not stored_evaluation(config) else []


class _Costs:
    """Expected seconds, from what one game step costs when the cell's learner trains."""

    def __init__(self, cell: Cell) -> None:
        self.cell, self.config, self.env = cell, cell.request.config, cell.game.env
        algorithm, seeds = cell.experiment.algorithm, self.config.seeds
        state = jax.eval_shape(algorithm.init, jax.random.key(0))
        self.per_step = cost.seconds(algorithm.step, state, runs=seeds) / seeds / algorithm.steps_per_update
        self._per_episode = self.env.budgeted_length * _PLAYING_SHARE * self.per_step
        agent = jax.eval_shape(algorithm.agents, state)[0]
        self._has_exact_reply = has_exact_reply(algorithm.env if mechanisms_of(algorithm.env) else self.env, agent)
        self.architecture = jax.tree.structure(agent), tuple(leaf.shape for leaf in jax.tree.leaves(agent))

    def tuning(self) -> float:
        tuning, trials, seeds = Tuning(self.cell), len(self.cell.trials), self.config.tuning_seeds
        seconds = 0.0 if tuning.folder.finished else self._runs(trials * seeds)
        if tuning.needs_audits:
            seconds += trials * self._audit(tuning.audit, seeds)
        if tuning.needs_tournament:
            seconds += self.tournament(trials * seeds)
        return seconds

    def training(self) -> float:
        return self._runs(self.config.seeds)

    def final_audit(self) -> float:
        return self._audit(self.config.audit, self.config.seeds) if self.config.audit else 0.0

    def tournament(self, members: int, architectures: int = 1) -> float:
        """Each pair of architectures compiles a program, and with two seats one for each order."""
        matches = members**2 * max((self.env.num_agents - 1) / 2, 1)
        programs = architectures**2 if self.env.num_agents == 2 else architectures * (architectures + 1) // 2
        overhead = _PLAYING_OVERHEAD + (programs - 1) * _FURTHER_PROGRAM
        return overhead + matches * (self.config.tournament or Rules()).episodes * self._per_episode

    def references(self) -> float:
        audit = self.config.audit
        if not (audit and self.cell.game.is_multi_agent) or is_solved(self.env, audit):
            return _PLAYING_OVERHEAD
        return _PLAYING_OVERHEAD + self._responses(audit, len(self.env.strategies))

    def _runs(self, runs: int) -> float:
        return _TRAINING_OVERHEAD + runs * self.cell.steps * self.per_step

    def _audit(self, settings: AuditSettings, seeds: int) -> float:
        matches = seeds * (1 + min(seeds - 1, MOST_PARTNERS) + len(self.env.strategies))
        seconds = _PLAYING_OVERHEAD + matches * settings.episodes * self._per_episode
        if self._has_exact_reply and settings.exact:
            return seconds
        sides = 1 if self.env.symmetric else max(len(self.env.teams), 2)
        return seconds + sides * self._responses(settings, seeds)

    def _responses(self, settings: AuditSettings, agents: int) -> float:
        options = responder_options(self.env, settings)
        steps = agents * settings.updates * options["num_envs"] * options["rollout_steps"]
        return _TRAINING_OVERHEAD + steps * self.per_step


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"about {max(round(seconds, -1), 10):.0f} s"
    return f"about {seconds / 60:.0f} min" if seconds < 5400 else f"about {seconds / 3600:.1f} h"


def _seeds(first: int, count: int) -> str:
    return f"seed {first}" if count == 1 else f"seeds {first} to {first + count - 1}"
