"""The options of an evaluation, with its audit and its scenarios. This module loads no JAX."""

from typing import Any, Literal, Self

from jaxmarl_social.core.errors import ConfigError, unknown
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import static


class AuditSettings(OptionSet):
    """The options of a cooperation audit.

    Attributes:
        episodes: The number of episodes in each match.
        exact: Whether to compute the best response exactly where that is possible. With `false`, one is always trained.
        updates: The number of PPO updates for a trained best response.
        algo: Options of the learner that trains the response, as in `audit.algo.network=gru`.
    """

    episodes: int = static(256, at_least=1, at_most=10**6)
    exact: bool = static(True)
    updates: int = static(400, at_least=1, at_most=10**7)
    algo: dict[str, Any] = static({})


class Scenario(OptionSet):
    """A scenario seats a run's agents, the focal population, beside a background of other players.

    Attributes:
        background: A player, written as in a tournament, or a list of players. Without one, copies of one seed fill
            every seat.
        focal: How many seats the run's agents take. `visitor` is the largest minority, and `resident` the majority.
        seats: The number of seats that the scenario needs. A game of another size is refused.
        version: Raise it when you change the scenario. Results of different versions are not compared.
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
    """Which held-out scenarios are played.

    Attributes:
        built_in: Whether to play the built-in scenarios that suit the game.
        add: Up to 1,000 scenarios of your own, as a mapping from their names or as a YAML file. `scenarios=FILE` is
            short for this.
        episodes: The number of episodes in each scenario. Times the number of seats, it may be at most 10,000,000.
        updates: The number of PPO updates for the exploiter that sets the top of each score. It takes most of the time.
        algo: Options of the exploiter's learner, as in an audit.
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
    """Play a saved run on fresh episodes, perhaps with an audit or held-out scenarios.

    With no other option, it repeats the evaluation behind the run's final figures. It leaves out the figures that need
    a learner's state, such as action values.

    Attributes:
        run: A run folder, a pretrained name, a pattern such as `runs/aa_*`, the folder of a `--multirun`, or a list of
            these. `runs` is another name for this key.
        checkpoint: The update of a kept checkpoint. By default the newest is played.
        setting: The number of a sweep's setting.
        role: Which of the saved networks plays. `best_response` is NFSP's other network.
        greedy: Whether agents take their most likely action. By default it follows the run's `evaluation.greedy`.
        episodes: The number of episodes for each seed and match, by default as many as the final figures used. It is
            rounded up to equal rounds of at most the run's `evaluation.episodes`.
        seed: The seed of the episodes. None of them was seen in training.
        env: Changed options of the game, as in `env.horizon=100`, or another game. A game that the weights do not fit
            is refused.
        evaluators: What to measure, as names or as mappings such as `{name:scripted,strategies:[grim]}`. By default
            they are the run's.
        audit: Also play the seeds against each other, against every scripted player and against a best response.
        scenarios: Also play the seeds among partners that they have never met.
        gif: A new `.gif` file for one episode of the first seed. `true` puts it beside the results.
        gif_steps: The most steps that the animation shows.

    Other keys:
        out: A new `.json` file, or a folder in which the next free number is taken. The default is the run's
            `evaluations/`.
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
