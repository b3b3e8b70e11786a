"""Messages that cost nothing and bind nobody."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import static
from jaxmarl_social.envs.observation import Observation, about_others
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.wrappers.mechanism import GameStep, Mechanism, Settlement

SILENCE = 0


class Conversation(NamedTuple):
    messages: Array  # [seats], the latest symbol of each
    talks: Array  # whether the next step is a round of talk


class CheapTalk(Mechanism):
    """Before each step of the game there is a round of talk, in which every seat sends one symbol to all others.

    The game stands still in that round, and a symbol changes no reward. Symbol 0 is silence, which scripted players and
    agents that were trained without talk keep. A learner's discount counts a round of talk as a step.

    A seat sees each seat's latest symbol as a one-hot vector, which is all 0 for silence. Its own symbol is appended to
    `obs.vector`. The others' symbols are appended to their rows of `obs.others`, or to `obs.vector` if the game has no
    such rows. The metric `talk_share` is the share of messages that are not silence.

    Attributes:
        symbols: The number of different messages, silence included.
        before_acting: Whether talk has rounds of its own. If false, a seat sends its symbol together with its move, and
            the others see it in the next step.
    """

    symmetric = True

    symbols: int = static(8, at_least=2, at_most=1024)
    before_acting: bool = static(True)

    @property
    def added_space(self) -> Discrete:
        return Discrete(choices=self.symbols)

    @property
    def most_pauses(self) -> int:
        return self.env.longest_episode if self.before_acting else 0

    @property
    def budgeted_length(self) -> int:
        steps = self.env.budgeted_length
        return steps + min(self.most_pauses, steps)

    @property
    def why_ineffective(self) -> str | None:
        if not self.before_acting and self.env.longest_episode == 1:
            return "before_acting is false, and the game ends before anyone hears a message"
        return None

    def initial_memory(self, key: Array) -> Conversation:
        return Conversation(jnp.full(self.num_agents, SILENCE, jnp.int32), jnp.asarray(self.before_acting))

    def is_paused(self, memory: Conversation) -> Array:
        return memory.talks

    def legal(self, memory: Conversation) -> Array:
        return memory.talks | (not self.before_acting)

    def observe(self, memory: Conversation) -> Observation:
        said = (memory.messages[:, None] == np.arange(1, self.symbols)[None]).astype(jnp.float32)
        if self.env.observation_space.others is not None:
            return Observation(vector=said, others=about_others(said))
        return Observation(vector=jnp.concatenate([said, jax.lax.collapse(about_others(said), 1)], axis=1))

    def settle(self, key: Array, memory: Conversation, step: GameStep) -> Settlement:
        if self.before_acting:
            speaks, talks = jnp.full(self.num_agents, memory.talks), ~memory.talks
        else:
            speaks, talks = step.before.active, memory.talks
        metrics = {"talk_share": rate((step.choices != SILENCE).sum(), speaks.sum())}
        return Settlement(memory=Conversation(jnp.where(speaks, step.choices, memory.messages), talks), metrics=metrics)
