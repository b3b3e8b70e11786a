"""The weights with which a run starts from a saved one, whoever the learners of the two runs face."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.registry import BUILT_IN
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.learners.learner import Learner
from jaxmarl_social.learners.mixed import divided_seats
from jaxmarl_social.learners.seating import Seating
from jaxmarl_social.storage.array_files import Arrays
from jaxmarl_social.storage.migrations.learner_arrays import upgraded_weights
from jaxmarl_social.storage.named_arrays import filled
from jaxmarl_social.storage.saved_agents import SavedRun


class _SavedLearner(NamedTuple):
    groups: list[set[int]]  # the seats of each of its parameter groups
    arrays: Arrays  # its weights, named as if it had been the only learner


def warm_weights(algorithm: Algorithm, shapes: Any, run: SavedRun, rows: Sequence[int]) -> Any:
    """The `rows` of the run's weights, in the `shapes` `[runs, ...]` of the algorithm's.

    Each parameter group takes the weights that played its seats. In a game of another size, they keep their order.
    """
    algo = run.config["algo"]
    is_mixed = algo["name"].removeprefix(BUILT_IN) == "mixed"
    entries = algo["learners"] if is_mixed else [algo]
    learning = {
        index: entry for index, entry in enumerate(entries) if entry["name"].removeprefix(BUILT_IN) != "opponents"
    }
    played = [set(agent["seats"]) for agent in run.checkpoint.manifest["agents"]["agent"]]
    listed = algo.get("seats") if is_mixed else None
    has_one_group = [
        any(set(listed[index]) <= seats for seats in played) if listed else len(played) == len(learning)
        for index in learning
    ]
    arrays = upgraded_weights(run.checkpoint.weights(rows), list(learning.values()), has_one_group)
    if not isinstance(algorithm, Seating) or run.game["seats"] != algorithm.env.num_agents:
        return filled({"weights": shapes}, arrays)["weights"]

    division = divided_seats(algorithm.env, len(entries), listed)
    saved = [
        _SavedLearner(
            groups=[group for seats in played if (group := seats & set(division[index]))],
            arrays=_of_learner(arrays, position) if len(learning) > 1 else arrays,
        )
        for position, index in enumerate(learning)
    ]
    learners = algorithm.learners_in_play
    if len(learners) == 1:
        return _weights_of(learners[0], shapes, saved)
    return tuple(_weights_of(learner, like, saved) for learner, like in zip(learners, shapes, strict=True))


def _of_learner(arrays: Mapping[str, Any], position: int) -> Arrays:
    prefix = f"weights.{position}"
    return {
        "weights" + name.removeprefix(prefix): x for name, x in arrays.items() if f"{name}.".startswith(f"{prefix}.")
    }


def _weights_of(learner: Learner, shapes: Any, saved: Sequence[_SavedLearner]) -> Any:
    sources = [_source_of(seats, saved, learner.env.symmetric) for seats in learner.parameter_groups]
    if len({position for position, _ in sources}) > 1:
        raise ConfigError(f"several learners held the seats {list(learner.seats)}. Seat one for each with algo=mixed.")
    source, groups = saved[sources[0][0]], [group for _, group in sources]
    if groups == list(range(len(source.groups))):
        return filled({"weights": shapes}, source.arrays)["weights"]
    like = jax.eval_shape(jax.vmap(lambda weights: learner.regrouped(weights, [0] * len(source.groups))), shapes)
    weights = jax.vmap(lambda x: learner.regrouped(x, groups))(filled({"weights": like}, source.arrays)["weights"])
    return jax.device_get(weights)


def _source_of(seats: Sequence[int], saved: Sequence[_SavedLearner], is_symmetric: bool) -> tuple[int, int]:
    """The position of the saved learner that played `seats`, and that of its parameter group."""
    found = [
        (position, index)
        for position, learner in enumerate(saved)
        for index, group in enumerate(learner.groups)
        if group.intersection(seats)
    ]
    if len(found) > 1:
        raise ConfigError(f"the seats {list(seats)} had separate weights there, and share one set here.")
    if not found and not is_symmetric:
        warnings.warn(f"init_from: no learner held the seats {list(seats)}, so the first one's stand in.", stacklevel=2)
    return found[0] if found else (0, 0)
