"""Replay memories. Each is an immutable pytree that lives in a learner's state, and XLA updates it in place."""

from jaxmarl_social.learners.parts.replay.buffers import Fifo, Reservoir, as_items, check_capacity
from jaxmarl_social.learners.parts.replay.prioritised import Prioritised

__all__ = ["Fifo", "Prioritised", "Reservoir", "as_items", "check_capacity"]
