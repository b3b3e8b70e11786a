"""The options of an evaluation, with its audit and its scenarios. This module loads no JAX."""

from typing import Any, Literal, Self

from jaxmarl_social.core.errors import ConfigError, unknown
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import static


class AuditSettings(OptionSet):
    """
    Attributes:
        episodes: for each match.
        exact: false trains a response even where one could be computed.
        updates: of PPO, for a trained response.
        algo: its options, where they differ from the audit's defaults.
    """

    episodes: int = static(256, at_least=1, at_most=10**6)
    exact: bool = static(True)
    updates: int = static(400, at_least=1, at_most=10**7)
    algo: dict[str, Any] = static({})


class Scenario(OptionSet):
    """
    Attributes:
        background: a player as in a tournament, or a list of them. With none, one seed fills every seat.
        focal: the seats of the run under test: a number, the minority ("visitor"), the majority ("resident") or "all".
        seats: those of the game that it was written for, if it suits no other.
        version: results of different versions are not compared.
    """

    background: Any = static(None)
    focal: int | Literal["visitor", "resident", "all"] = static("resident", at_least=1)
    seats: int | None = static(None, at_least=1)
    version: int = static(1, at_least=1)

    @classmethod
    def create(cls, **options: Any) -> Self:
        focal, words = options.get("focal"), ("visitor", "resident", "all")
        if isinstance(focal, str) and focal not in words and not focal.isdecimal():
            raise ConfigError(f"{unknown('word', focal, words)} It may also be a number of seats.", "focal")
        return super().create(**options)


class ScenarioSettings(OptionSet):
    """
    Attributes:
        add: scenarios by name, or a YAML file of them.
        updates: of the exploiter's PPO.
        algo: its options, as in an audit.
    """

    built_in: bool = static(True)
    add: dict[str, Any] | str = static({})
    episodes: int = static(256, at_least=1, at_most=10**6)
    updates: int = static(400, at_least=1, at_most=10**7)
    algo: dict[str, Any] = static({})

    @classmethod
    def from_config(cls, config: Any, **given: Any) -> Self:
        return super().from_config({"add": config} if isinstance(config, str) else config, **given)


class EvaluateConfig(OptionSet):
    """What is left at None follows the run's final figures.

    Attributes:
        run: a folder, a pattern, the name of a pretrained run, a result, or a list of these.
        setting: of a sweep.
        role: "best_response" plays NFSP's other network.
        episodes: for each seed and match.
        seed: of the episodes.
        env: options of the game that differ from those on which the run is judged.
        audit: also play the seeds against each other, every scripted player and a best response.
        scenarios: also play the seeds among partners that they never met.
        gif: a new file for one episode of the first seed, or true to put it beside the results.
        gif_steps: the most steps that it shows.
    """

    run: Any = static()
    checkpoint: int | None = static(None, at_least=0)
    setting: int | None = static(None, at_least=0)
    role: str = static("agent")
    greedy: bool | None = static(None)
    episodes: int | None = static(None, at_least=1, at_most=10**8)
    seed: int = static(0, at_least=0, below=2**32)
    env: dict[str, Any] = static({})
    evaluators: tuple[Any, ...] | str | None = static(None)
    audit: AuditSettings | None = static(None)
    scenarios: ScenarioSettings | None = static(None)
    gif: str | bool = static(False)
    gif_steps: int = static(300, at_least=1, at_most=100_000)

    @classmethod
    def create(cls, **options: Any) -> Self:
        if "runs" in options:
            if "run" in options:
                raise ConfigError("is another name for run. Give one of the two.", "runs")
            options["run"] = options.pop("runs")
        return super().create(**options)
