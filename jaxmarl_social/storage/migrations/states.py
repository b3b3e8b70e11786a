"""The training states of earlier formats."""

import re
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from jaxmarl_social.learners.parts.replay.buffers import Buffer
from jaxmarl_social.learners.parts.replay.packing import Layout
from jaxmarl_social.learners.seating import State
from jaxmarl_social.storage.array_files import Arrays
from jaxmarl_social.storage.migrations.learner_arrays import former_names, renamed, with_carries
from jaxmarl_social.storage.migrations.rules import with_todays_games
from jaxmarl_social.storage.named_arrays import named_arrays

# Applied in turn, these lead from an array's name in today's state to its name in format 1.
_FORMER_NAMES = (
    (r"\.0\.(count|mu|nu)\b", r".\1"),
    (r"learners\.0\.(?!sets\.)", ""),
    (r"learners\.0\.sets\.", "learners."),
    (r"transforms\.0\.0\.", "scaler."),
    (r"players\.gradient_steps$", "players.optimisers.q.count"),
    (r"gradient_steps$", "optimiser.count"),
    (r"snapshots\.(\w+\.\d+)\.(?!critic\.)", r"snapshots.\1.actor."),
    (r"snapshots\.stored\.", "snapshots."),
    (r"snapshots\.(drawn|earlier)\.", "weights."),  # The newest weights finish the episodes that are under way.
)


def upgraded_state(arrays: Arrays, shapes: Any, manifest: Mapping[str, Any]) -> Arrays:
    """The stored `arrays`, `[runs, ...]`, under the names and with the dtypes of today's state, which has `shapes`."""
    wanted, arrays = named_arrays(shapes), with_todays_games(arrays, manifest["game"])
    former = former_names(wanted, arrays, len(shapes.learners) if isinstance(shapes, State) else 1)
    if manifest["format"] == 1:
        as_before = {former[name]: x for name, x in wanted.items()}
        arrays = _from_format_1(arrays, as_before, manifest["progress"]["update"])
    if any(name != was for name, was in former.items()):
        arrays = renamed(arrays, former, wanted)
    arrays = with_carries(arrays, wanted)
    return _with_observation_dtypes(with_metrics(arrays, wanted), shapes)


def _from_format_1(arrays: Mapping[str, np.ndarray], wanted: Mapping[str, Any], update: int) -> dict[str, np.ndarray]:
    """The `wanted` arrays, `[runs, ...]`, that a state of format 1 holds after `update` updates."""
    state = {}
    for name, template in wanted.items():
        former = name
        for pattern, replacement in () if name in arrays else _FORMER_NAMES:
            former = re.sub(pattern, replacement, former, count=1)
        if former in arrays:
            x = state[name] = arrays[former]
            if x.ndim < template.ndim:  # One for each group of games, or for each of the other seats.
                state[name] = np.broadcast_to(x[:, None] if "snapshots." in name else x[..., None], template.shape)
        elif name.endswith(("updates", "snapshots.age")):
            state[name] = np.full(template.shape, update * name.endswith("updates"), template.dtype)
    return state


def with_metrics(arrays: Mapping[str, np.ndarray], wanted: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """A game may have gained metrics. Those of the last step were counted before it was saved, so zeros will do."""
    zeros = {name: np.zeros(x.shape, x.dtype) for name, x in wanted.items() if ".timestep.metrics." in name}
    return zeros | dict(arrays)


def _with_observation_dtypes(arrays: Arrays, shapes: Any) -> Arrays:
    """Before format 4, the Coin Game and poker showed their zeros and ones as float32, also inside replay buffers."""
    narrowed = {name for name, x in named_arrays(shapes).items() if x.dtype == np.int8}
    arrays = {name: x.astype(np.int8, copy=False) if name in narrowed else x for name, x in arrays.items()}
    for path, node in jax.tree.leaves_with_path(shapes, is_leaf=lambda node: isinstance(node, Buffer)):
        name = jax.tree_util.keystr(path, simple=True, separator=".") + ".rows"
        if isinstance(node, Buffer) and name in arrays:
            arrays[name] = _repacked(arrays[name], node.layout)
    return arrays


def _repacked(rows: np.ndarray, layout: Layout) -> np.ndarray:
    """`[..., capacity, words]`. Their width tells whether they were packed with float32."""
    wide = layout._replace(leaves=tuple(x.update(dtype=np.float32) if x.dtype == np.int8 else x for x in layout.leaves))
    if rows.shape[-1] != wide.words or wide.words == layout.words:
        return rows
    buffers = [np.asarray(layout.pack(wide.unpack(buffer))) for buffer in rows.reshape(-1, *rows.shape[-2:])]
    return np.stack(buffers).reshape(*rows.shape[:-1], layout.words)
