"""Whatever is done to a run folder, its summary, metrics and weights agree, with each other and with arithmetic."""

import itertools
import random

import pytest
import yaml

import jaxmarl_social as js
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.training import runner
from tests.commands import run
from tests.drift import DRIFT, logit
from tests.saved_runs import contents

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_pictures")]

EVERY, FIRST_STAGE = 2, 2


class History:
    """A model of a run of `Drift`, whose logit is its step size times its updates, and the commands that change it."""

    def __init__(self, path, seed, sweep, parts, curriculum):
        self.folder, self.random = RunFolder(path), random.Random(seed)
        self.axes = ["+sweep.algo.lr=[1,2]", "+sweep.env.threshold=[0.1,0.2]"] if sweep else ["algo.lr=1"]
        self.rates = {0: 1, 1: 1, 2: 2, 3: 2} if sweep else {None: 1}
        self.command = [*DRIFT, "env=formation", f"log_every={EVERY}", "seeds=2", "checkpoints.every=4"]
        self.command += ["seeds_at_once=1"] * parts + [f"out={path}", "resume=auto"]
        if curriculum:
            advance = "advance:{metric:logit,at_least:99}"
            self.command += [f"curriculum={{num_agents:[2,3],updates:{FIRST_STAGE},{advance}}}"]
        self.earlier, self.update, self.updates, self.stop, self.met = FIRST_STAGE * curriculum, 0, 3, None, None

    def train(self):
        assert run(*self.command, *self.axes, f"updates={self.updates}", self._rule()) == 0
        while self.update < self.updates and (self.met is None or self.met != self.stop):
            self.update = min(self.update + EVERY - self.update % EVERY, self.updates)
            self.met = self.stop if self.stop and self.earlier + self.update > self.stop else None

    def extend(self):
        self.updates += self.random.randint(1, 4)
        self.train()

    def change_the_rule(self):
        self.stop = None if self.stop else self.earlier + self.update + self.random.choice([0.5, 2.5])
        self.updates += 4
        self.train()

    def interrupt(self):
        """As a kill would, in some chunk of some job, and then go on."""
        chunk, calls, fatal = runner.Job._chunk, itertools.count(), self.random.randint(0, 3)

        def dying(job):
            if next(calls) == fatal:
                raise KeyboardInterrupt
            return chunk(job)

        self.updates += 4
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(runner.Job, "_chunk", dying)
            code = run(*self.command, *self.axes, f"updates={self.updates}", self._rule())
        assert self.folder.finished == (code == 0)
        self.train()

    def reorder(self):
        self.axes.reverse()
        self.folder.config_path.write_text(yaml.safe_dump(yaml.safe_load(self.folder.config_path.read_text())))
        self.check()
        self.extend()

    def lose_a_file(self):
        names = ("summary.json", "config.yaml")
        self.random.choice(sorted(path for name in names for path in self.folder.path.rglob(name))).write_text("")
        assert run(f"resume={self.folder.path}") == 0

    def be_refused(self):
        before = contents(self.folder.path)
        for mistake in (f"updates={self.update - 1}", "seed=5", "stop={metric:absent,at_least:0}"):
            assert run(f"resume={self.folder.path}", f"updates={self.updates + 4}", mistake) == 2
            assert contents(self.folder.path) == before

    def check(self):
        summary, rows = self.folder.summary(), self.folder.rows()
        assert summary["finished"] and summary["updates"] == self.update
        runs = list(zip(summary["seeds"], summary.get("settings", [None] * 2), strict=True))
        assert sorted(runs, key=str) == sorted(itertools.product([0, 1], self.rates), key=str)
        for (seed, setting), final in zip(runs, summary["final"]["logit"], strict=True):
            own = [row for row in rows if (row["seed"], row.get("setting")) == (seed, setting)]
            updates = [row["update"] for row in own]
            assert updates == sorted({*updates, *range(0, self.update, EVERY), self.update})
            expected = [self.rates[setting] * (self.earlier + update) for update in updates]
            assert [row["logit"] for row in own] == pytest.approx(expected, abs=0.3)
            assert final == own[-1]["logit"] == logit(js.load_agent(self.folder.path, seed, setting=setting))

    def _rule(self):
        return f"stop={{metric:logit,at_least:{self.stop}}}" if self.stop else "stop=null"


@pytest.mark.parametrize(
    ("seed", "sweep", "parts", "curriculum"),
    [
        pytest.param(0, True, True, False, marks=pytest.mark.exhaustive),
        (1, False, True, True),
        pytest.param(2, True, False, True, marks=pytest.mark.exhaustive),
    ],
)
def test_a_random_history(tmp_path, seed, sweep, parts, curriculum):
    history = History(tmp_path / "run", seed, sweep, parts, curriculum)
    steps = [history.change_the_rule] * 2 + [
        history.interrupt,
        history.reorder,
        history.lose_a_file,
        history.be_refused,
    ]
    history.random.shuffle(steps)
    for step in [history.interrupt, *steps]:
        step()
        history.check()
