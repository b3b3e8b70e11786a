"""Before format 4, the Coin Game and poker showed their zeros and ones as float32, and states hold them so."""

from typing import Any

import jax
import numpy as np

from jaxmarl_social.learners.parts.replay.buffers import Buffer
from jaxmarl_social.learners.parts.replay.packing import Layout
from jaxmarl_social.storage.array_files import Arrays
from jaxmarl_social.storage.named_arrays import named_arrays


def with_observation_dtypes(arrays: Arrays, shapes: Any) -> Arrays:
    """The stored `arrays`, `[runs, ...]`, with int8 wherever the state `shapes` has it, also inside replay buffers."""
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
