"""The arrays of the first release's on-policy learner.

Its weights ended in a critic for the seats that others held, and a `rival` had all its parameter groups but the first.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxmarl_social.storage.array_files import Arrays
from jaxmarl_social.storage.migrations.learners import Config, is_on_policy


class _Origin(NamedTuple):
    """Where one of today's learners was stored."""

    position: int  # among the stored learners
    first_group: int = 0  # among that learner's parameter groups; 1 for a rival


def former_names(wanted: Mapping[str, Any], stored: Mapping[str, Any], learner_count: int) -> dict[str, str]:
    """For each `wanted` array of the state of so many learners, the name that it has among the `stored` ones."""
    groups = [_count_groups(wanted, _prefix(index, learner_count)) for index in range(learner_count)]
    origins = _origins(stored, [count == 1 for count in groups])
    if origins[-1].position == learner_count - 1:
        return {name: name if name in stored else _others_critic_name(name, groups) for name in wanted}
    return {name: _name_beside_rivals(name, stored, origins, groups) for name in wanted}


def renamed(arrays: Arrays, former: Mapping[str, str], wanted: Mapping[str, Any]) -> Arrays:
    """The stored `arrays` under today's names. A body that copies an actor never uses its output layer, which is 0."""
    found = {name: arrays[was] for name, was in former.items() if was in arrays}
    bodies = {name: wanted[name] for name in found if ".body." in name and ".body." not in former[name]}
    return found | {name: np.zeros(x.shape, x.dtype) for name, x in bodies.items() if found[name].shape != x.shape}


def with_carries(arrays: Mapping[str, np.ndarray], wanted: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """A subclass of a shaping advantage carried one sum for each seat, however many others there were."""
    carries = {name: x for name, x in wanted.items() if name.endswith("advantage_carry") and name in arrays}
    short = {name: x.shape for name, x in carries.items() if arrays[name].ndim < x.ndim}
    return {**arrays} | {name: np.broadcast_to(arrays[name][..., None], shape) for name, shape in short.items()}


def upgraded_weights(
    arrays: Mapping[str, np.ndarray], learners: Sequence[Config], has_one_group: Sequence[bool]
) -> dict[str, np.ndarray]:
    """The stored weights of a run's `learners`, as today's learners hold them."""
    may_have_had_rivals = [one and is_on_policy(entry) for entry, one in zip(learners, has_one_group, strict=True)]
    origins = _origins(arrays, may_have_had_rivals)
    upgraded: dict[str, np.ndarray] = {}
    for index, (position, first_group) in enumerate(origins):
        was, now = _prefix(position, origins[-1].position + 1), _prefix(index, len(learners))
        prefixes = {was: now}
        if is_on_policy(learners[index]) and (count := _count_groups(arrays, was)):
            end = 1 if _Origin(position, 1) in origins[index + 1 :] else count
            prefixes = {f"{was}{group}.": f"{now}{group - first_group}." for group in range(first_group, end)}
        for old, new in prefixes.items():
            names = [name for name in arrays if f"{name}.".startswith(old)]
            upgraded |= {new[:-1] + name.removeprefix(old[:-1]): arrays[name] for name in names}
    return upgraded


def _origins(stored: Mapping[str, Any], has_one_group: Sequence[bool]) -> list[_Origin]:
    """For each of today's learners. One that has one group, and was stored with more, is followed by its rival."""
    if len(has_one_group) == 2 and has_one_group[0] and _count_groups(stored, "weights.") > 1:
        return [_Origin(0), _Origin(0, 1)]
    origins = [_Origin(0)]
    for is_single in has_one_group[:-1]:
        position, first_group = origins[-1]
        had_rival = is_single and first_group == 0 and _count_groups(stored, f"weights.{position}.") > 1
        origins.append(_Origin(position, 1) if had_rival else _Origin(position + 1))
    return origins


def _prefix(position: int, learner_count: int) -> str:
    """How the names of a learner's weights begin."""
    return f"weights.{position}." if learner_count > 1 else "weights."


def _count_groups(names: Mapping[str, Any], prefix: str) -> int:
    """How many parameter groups with an actor the on-policy learner has whose weights begin with `prefix`."""
    return len({match[1] for name in names if (match := re.match(rf"{re.escape(prefix)}(\d+)\.actor\.", name))})


def _others_critic_name(name: str, groups: Sequence[int]) -> str:
    """The critic of the others was stored among the weights, after the learner's `groups`."""
    if match := re.fullmatch(r"learners\.(\d+)\.others_critic\.(.*)", name):
        index = int(match[1])
        return f"{_prefix(index, len(groups))}{groups[index]}.critic.{match[2]}"
    return name


def _name_beside_rivals(name: str, stored: Mapping[str, Any], origins: Sequence[_Origin], groups: Sequence[int]) -> str:
    """A learner and its rival each start from a copy of what they shared, such as the states of reward transforms."""
    if not (match := re.fullmatch(r"(weights|learners|transforms)\.(\d+)(.*)", name)):
        return name
    field, index, rest = match[1], int(match[2]), match[3]
    position, first_group = origins[index]
    weights = _prefix(position, origins[-1].position + 1)
    if groups[index] and field == "weights":
        _, group, rest = rest.split(".", 2)
        return f"{weights}{first_group + int(group)}.{rest}"
    of_group = re.fullmatch(r"\.sets\.(\d+)\.(.*)", rest) if groups[index] and field == "learners" else None
    if of_group and int(of_group[1]) < groups[index]:
        return f"learners.{position}.sets.{first_group + int(of_group[1])}.{of_group[2]}"
    if not (of_group or rest.startswith(".others_critic.")):
        return f"{field}.{position}{rest}"

    # This is the critic of the others. Where none was stored, it starts as a copy of the learner's peer.
    source = _count_groups(stored, weights)
    copies_peer = not any(key.startswith(f"{weights}{source}.critic.") for key in stored)
    if copies_peer:
        source = 1 - first_group
    if of_group:
        name = f"learners.{position}.sets.{source}.{of_group[2]}"
    else:
        name = f"{weights}{source}.critic.{rest.removeprefix('.others_critic.')}"
    # The body of a shared critic is its actor's network.
    return re.sub(r"\.critic\.(.*?)\bbody\.", r".actor.\1network.", name, count=1) if copies_peer else name
