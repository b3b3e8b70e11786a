"""What the processes of a job on several hosts do together. With one process, each of these does the plain thing.

Every process must make these calls in the same order.
"""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils

from jaxmarl_social.core.errors import ConfigError

T = TypeVar("T")


def is_writer() -> bool:
    return jax.process_index() == 0


def anywhere(condition: bool) -> bool:
    """Whether `condition` holds in any process. It also waits for them all."""
    if jax.process_count() == 1:
        return condition
    return bool(multihost_utils.process_allgather(np.array(condition)).any())


def shared(value: T) -> list[T]:
    """Every process's `value`, which is plain data."""
    if jax.process_count() == 1:
        return [value]
    text = json.dumps(value).encode()
    length = 2 ** int(multihost_utils.process_allgather(np.int32(len(text))).max()).bit_length()  # to compile few
    return [
        json.loads(row.tobytes())
        for row in multihost_utils.process_allgather(np.frombuffer(text.ljust(length), np.uint8))
    ]


def on_every_host(task: Callable[[], T]) -> T:
    """Each waits for the others, and shares a `ConfigError` that any of them meets."""
    if jax.process_count() == 1:
        return task()
    result: Any = None
    try:
        result, problem = task(), ""
    except ConfigError as error:
        problem = str(error)
    if anywhere(bool(problem)):
        raise ConfigError(next(filter(None, shared(problem))))
    return result


def on_writer(task: Callable[[], T]) -> T | None:
    return on_every_host(lambda: task() if is_writer() else None)


def gathered(tree: T) -> T:
    """NumPy copies of whole arrays, in every process, wherever their parts lie."""

    def whole(x: Any) -> Any:
        return x if getattr(x, "is_fully_addressable", True) else multihost_utils.process_allgather(x, tiled=True)

    return jax.device_get(jax.tree.map(whole, tree))
