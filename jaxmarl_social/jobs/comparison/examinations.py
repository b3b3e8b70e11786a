"""The audits and scenarios of a comparison's runs. A stored one counts only if all that it depends on is unchanged."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from jaxmarl_social.config.evaluate import AuditSettings, EvaluateConfig, ScenarioSettings
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.base import Env
from jaxmarl_social.jobs.run_evaluation import RunEvaluation
from jaxmarl_social.jobs.stored_evaluations import is_current
from jaxmarl_social.storage.content import content_key
from jaxmarl_social.storage.files import ResultFiles, read_mapping
from jaxmarl_social.storage.migrations.results import upgraded_evaluation
from jaxmarl_social.storage.plugins import code_of, meaning
from jaxmarl_social.storage.run_folder import RunFolder


class Examination(NamedTuple):
    settings: AuditSettings | ScenarioSettings
    env: Env  # on which the run is judged
    plugins: Sequence[str]
    tuned_on: Sequence[str] = ()  # the metrics whose partners are not held out

    @property
    def part(self) -> str:
        return "audit" if isinstance(self.settings, AuditSettings) else "scenarios"

    @property
    def code(self) -> str | None:
        """The key of the plug-ins, if the user's own responder or scenarios may run them."""
        may_run = self.settings.algo or (isinstance(self.settings, ScenarioSettings) and self.settings.add)
        return content_key(meaning(code_of([], self.plugins))) if self.plugins and may_run else None

    def stored(self, run: RunFolder, setting: int | None = None) -> dict[str, Any] | None:
        """The newest of its kind for the run as it is judged, which a report reads, unless that is out of date."""
        update = run.summary()["updates"]
        for path in sorted((run.path / "evaluations").glob("*.json"), reverse=True):
            try:
                result = upgraded_evaluation(read_mapping(path))
            except ConfigError:  # A killed process had claimed its name.
                continue
            found, played = result.get(self.part), (result.get("checkpoint"), result.get("setting"))
            if found and found["as_judged"] and played == (update, setting):
                made_with = result["seed"], result.get("fingerprint"), result.get("plugins")
                is_same = made_with == (0, run.weights_key(update), self.code)
                return result if is_same and is_current(result, self.settings, self.env, self.tuned_on) else None
        return None

    def result(self, run: RunFolder, setting: int | None = None) -> dict[str, Any]:
        """It is played unless it is stored."""
        if stored := self.stored(run, setting):
            return stored
        config = EvaluateConfig.create(run=str(run.path), setting=setting, **{self.part: self.settings})
        result = RunEvaluation(config, tuned_on=self.tuned_on).results() | {"plugins": self.code}
        return read_mapping(ResultFiles.of_run(run.path).write(result))
