"""The contract of networks for policies, critics and action values. Acting and replay run one code, over time."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeVar

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike, DTypeLike

from jaxmarl_social.agents import layer_state
from jaxmarl_social.agents.encoders import as_rows, batch_shape, each_seat, row_shape
from jaxmarl_social.agents.layer_state import DROPOUT_SEED, STATISTICS
from jaxmarl_social.agents.layers import batch_first, batch_last, dense
from jaxmarl_social.agents.modules import FlaxModule
from jaxmarl_social.agents.untrainable import refuse_untrainable_layers, uses_dropout
from jaxmarl_social.core.arrays import joined_axes, repeat, split_axis, take
from jaxmarl_social.core.built_in import NETWORKS
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import derived, static
from jaxmarl_social.core.registering import flax_api
from jaxmarl_social.core.xla.convolutions import with_fast_convolutions
from jaxmarl_social.core.xla.games_axis import by_share, sharing_devices
from jaxmarl_social.envs.observation import Observation, seen_by

T = TypeVar("T")


class Pass(NamedTuple):
    """What a network makes of a sequence, `[time, *batch, seats, ...]`."""

    outputs: Any
    features: Array  # before the output layers, which a critic may share
    memories: Any  # after each step
    attention: Array | None = None  # [time, *batch, rounds, seats, seats], how much the row listens to the column


class Head(NamedTuple):
    """The output layer. With `pointer_after`, it gives that many outputs and then a score for each row of `others`.

    It multiplies in `dtype`, and its outputs are float32.
    """

    outputs: int
    scale: float = 1.0
    pointer_after: int | None = None
    dtype: DTypeLike = "float32"

    def __call__(self, features: Array) -> Array:
        """`[..., width]` to `[..., outputs]`."""
        return batch_first(self.layer(batch_last(features)), features.shape[:-1])

    def pointing(self, features: Array, rows: Array) -> Array:
        """Both parts of an action, each padded to the longer, from `[..., width]` and `[..., rows, width]`."""
        parts = self.layer(batch_last(features)), self._dense(batch_last(rows, 2), 1, "pointer")[0]
        choices = max(map(len, parts))
        padded = [jnp.pad(part, [(0, choices - len(part)), (0, 0)]) for part in parts]
        return batch_first(jnp.concatenate(padded), features.shape[:-1])

    def layer(self, features: Array) -> Array:
        """`[width, ...]` to `[outputs, ...]`."""
        return self._dense(features, self.pointer_after or self.outputs, "output")

    def _dense(self, x: Array, width: int, name: str) -> Array:
        return dense(x.astype(self.dtype), width, self.scale, name, result=jnp.float32)


class Network(Component):
    """The base class for a network that must see whole sequences, several seats at once, or keep its memory across
    episodes.

    An ordinary flax module is simpler, and is accepted wherever a `Network` is. A subclass of this one supplies
    `features`, and `initial_memory` if it has a memory. The library adds the output layer. Arrays have the axes
    `[time, *batch, seats, ...]`, with any number of batch axes.

    ```python
    class Wide(js.Network):
        width: int = js.static(256, at_least=1)

        def features(self, memory, obs, first):
            return nn.relu(nn.Dense(self.width)(obs.flat())), None
    ```

    Attributes:
        joins_seats: Set it to True if a seat's outputs depend on the observations of the seats that it is linked to.
            Such a network cannot use dropout.
        points: Set it to True if the network scores each row of `others` from that row, for actions that pick a seat.
    """

    registry = NETWORKS
    joins_seats: ClassVar[bool] = False
    points: ClassVar[bool] = False

    @classmethod
    def from_config(cls, config: Any, **given: Any) -> Any:
        """Also from a flax module, from its class, or from the name under which that class is registered."""
        if flax_api(type(config)):
            return ModuleNetwork(module=FlaxModule.of(config))
        options = {**config, **given} if isinstance(config, Mapping) else {"name": config, **given}
        name = options.pop("name", None)
        kind = name if flax_api(name) or name not in NETWORKS else NETWORKS[name]
        if flax_api(kind):
            return ModuleNetwork(module=FlaxModule.create(kind, options))
        return super().from_config(config, **given)

    def initial_memory(self, *shape: int) -> Any:
        """Returns the memory at the start of an episode, with the leading axes `shape`, such as games and seats."""
        return None

    def next_episode(self, memory: Any, fresh: Any) -> Any:
        """Returns the memory that starts the next episode in training. `features` must do the same where `first` is
        true.
        """
        return fresh

    @property
    def has_memory(self) -> bool:
        """Whether the network is recurrent."""
        return jax.eval_shape(lambda: self.initial_memory(1)) is not None

    @property
    def any_number_of(self) -> tuple[str, ...]:
        """The fields of an observation on whose number of rows no weight depends."""
        return ()

    def fitted_to(self, space: Observation) -> Self:
        """This network for one seat's observation `space`. Raise a `ConfigError` if it cannot read it."""
        return self

    def following(self, leader: "Network") -> Self:
        """This network as a companion of `leader`, such as its critic: in the same `dtype`, unless it was given one."""
        return self

    def features(self, memory: Any, obs: Observation, first: Array) -> tuple[Array, Any]:
        """The features `[time, *batch, seats, width]`, and the memory after each step.

        Create flax layers inline, as in an `nn.compact` method. `memory` is `[*batch, seats, ...]`; `first`,
        `[time, *batch]`, marks the steps that begin an episode, before which the memory must be cleared.
        """
        raise NotImplementedError

    def forward(self, memory: Any, obs: Observation, first: Array, head: Head) -> Pass:
        """Override this in place of `features` to put more than `head` on them."""
        features, memories = self.features(memory, obs, first)
        return Pass(head(features), features, memories)

    def init(
        self,
        key: Array,
        space: Observation,
        outputs: int,
        scale: float = 1.0,
        offset: ArrayLike = 0.0,
        pointer_after: int | None = None,
    ) -> Any:
        """Parameters for one seat's observation `space`, whose outputs have a std near `scale` around `offset`."""
        model = _Model(self, self._head(outputs, scale, pointer_after if self.points else None))
        params = self._init_layers(model, key, self._blank_step(space))
        bias = params["output"]["bias"]
        return {**params, "output": {**params["output"], "bias": bias + jnp.asarray(offset, bias.dtype)}}

    def feature_count(self, space: Observation) -> int:
        model = _Model(self, Head(1))
        shapes = jax.eval_shape(lambda: layer_state.init_model(model, jax.random.key(0), *self._blank_step(space))[0])
        return shapes.features.shape[-1]

    def run(self, params: Any, memory: Any, obs: Observation, first: Array) -> Pass:
        if memory is None and self.initial_memory(1) is not None:
            raise ConfigError(
                f"{self.named_class.__name__} has memory, but its learner gave it none. Use a network without."
            )
        apply: Callable[..., Pass] = partial(
            layer_state.apply_with_dropout if DROPOUT_SEED in params else layer_state.apply_model, self._model(params)
        )
        if self._has_users_layers and any(
            x.ndim > 2 for x in jax.tree.leaves(params)
        ):  # such as a convolution's kernel
            apply = with_fast_convolutions(apply)
        if sharing_devices() == 1 or len(batch := batch_shape(obs)) < 2:
            return apply(params, memory, obs, first)
        # The games are the last batch axis. A time axis puts the memory's in the same place.
        batches = repeat(memory, 1), obs, jnp.broadcast_to(first, batch)
        return by_share(
            lambda params, memory, *rest: apply(params, take(memory, 0), *rest), params, *batches, axis=len(batch) - 1
        )

    def unroll(self, params: Any, memory: Any, obs: Observation, first: Array) -> tuple[Array, Any]:
        """The outputs `[time, *batch, seats, outputs]`, and the memory after each step."""
        passed = self.run(params, memory, obs, first)
        return passed.outputs, passed.memories

    def step(self, params: Any, memory: Any, obs: Observation) -> tuple[Array, Any]:
        """`unroll` for one step inside an episode, without the time axis."""
        return one_step(partial(self.unroll, params), memory, obs)

    def updated_statistics(self, params: Any, obs: Observation, memory: Any = None, first: Array | None = None) -> Any:
        """`params`, with the running statistics of any batch norm moved towards those of `obs`.

        A learner calls this once in each update, after its gradient steps. A network with memory also needs `memory`
        and `first`, as in `unroll`.
        """
        if STATISTICS not in params:
            return params
        if memory is None or first is None:
            first = jnp.zeros(batch_shape(obs), bool)
        else:  # With the memory before each step, the whole sequence is one step of a larger batch.
            later = self.unroll(params, memory, obs, first)[1]
            memory = jax.tree.map(lambda start, rest: jnp.concatenate([start[None], rest[:-1]]), memory, later)
        step = memory, *repeat((obs, first), 1)
        return {**params, STATISTICS: layer_state.gathered_statistics(self._model(params), params, *step)}

    @property
    def _has_users_layers(self) -> bool:
        return not type(self).__module__.startswith("jaxmarl_social.")

    def _init_layers(self, model: nn.Module, key: Array, step: tuple[Any, Observation, Array]) -> dict[str, Any]:
        _, variables = layer_state.init_model(model, key, *step)
        if not self._has_users_layers:  # The checks cost two more traces.
            return variables["params"]
        params = variables["params"] | {name: x for name, x in variables.items() if name == STATISTICS}
        refuse_untrainable_layers(self.named_class.__name__, model, params, variables.keys(), *step)
        if not uses_dropout(model, params, *step):
            return params
        if self.joins_seats:
            raise ConfigError(
                f"{self.named_class.__name__} joins seats, so dropout cannot draw a mask for each seat alone.",
                "network",
            )
        return params | {DROPOUT_SEED: layer_state.new_dropout_seed(key)}

    def _model(self, params: Any) -> nn.Module:
        outputs = params["output"]["bias"].shape[-1]
        return _Model(self, self._head(outputs, pointer_after=outputs if "pointer" in params else None))

    def _head(self, outputs: int, scale: float = 1.0, pointer_after: int | None = None) -> Head:
        return Head(outputs, scale, pointer_after)

    def _blank_step(self, space: Observation) -> tuple[Any, Observation, Array]:
        """The arguments of `run` for one step of one seat."""
        obs = jax.tree.map(lambda field: jnp.zeros((1, 1, *field.shape), field.dtype), space)
        return self.initial_memory(1), seen_by(obs, [0], axis=1), jnp.zeros(1, bool)


def one_step(over_time: Callable[[Any, Any, Array], T], memory: Any, obs: Observation) -> T:
    """`over_time(memory, obs, first)` for one step inside an episode, without the time axis."""
    return take(over_time(memory, repeat(obs, 1), jnp.zeros((1, *batch_shape(obs)), bool)), 0)


class _Model(nn.Module):
    network: Network
    head: Head

    @nn.compact
    def __call__(self, memory: Any, obs: Observation, first: Array) -> Pass:
        return self.network.forward(memory, obs, first, self.head)


class ModuleNetwork(Network):
    """A user's flax module, to which it adds the time axis, the clearing of the memory and the output layer."""

    module: FlaxModule = static()
    in_features: int = derived(1)  # the width of `obs.flat()`, for `initialize_carry`

    def __repr__(self) -> str:
        return repr(self.module)

    @property
    def named_class(self) -> type:
        return self.module.module_type

    @property
    def _has_users_layers(self) -> bool:
        return True

    def replace(self, **changes: Any) -> Self:
        """Its options are the arguments of the module."""
        return self.bound_to(module=self.module.replace(changes))

    def to_config(self, without: Iterable[str] = ()) -> dict[str, Any]:
        config = {"name": NETWORKS.name_of(self.named_class), **self.module.stored_options()}
        return {name: value for name, value in config.items() if name not in without}

    def fitted_to(self, space: Observation) -> Self:
        return self.bound_to(in_features=jax.eval_shape(Observation.flat, space).shape[-1])

    def initial_memory(self, *shape: int) -> Any:
        return repeat(self.module.initial_carry(self.in_features), *shape) if self.module.is_recurrent else None

    def features(self, memory: Any, obs: Observation, first: Array) -> tuple[Array, Any]:
        shape = row_shape(obs)
        carry, fresh = joined_axes(memory, len(shape) - 1), self.initial_memory(math.prod(shape[1:]))
        return split_axis(joined_axes(self.module.unroll(carry, fresh, as_rows(obs), each_seat(first, shape))), shape)


class MixedPrecision(Network):
    """The base of the built-in networks. Their parameters, memory, features and outputs are float32 in any `dtype`.

    Attributes:
        dtype: The precision of the matrix products and of the activations between them. The default is float32, and a
            critic follows its policy. bfloat16 is meant for accelerators, and cannot tell an input of 256 from one of
            257. Weights, gradients, optimiser states, memories and outputs always stay float32, so `init_from` takes
            weights of either kind.
    """

    dtype: Literal["float32", "bfloat16"] | None = static(None)
    _default_dtype: ClassVar[str] = "float32"

    def prepare(self) -> dict[str, Any]:
        return {"dtype": self.dtype.__name__} if isinstance(self.dtype, type) else {}  # such as jnp.bfloat16

    def derive(self) -> dict[str, Any]:
        return {"dtype": self.dtype or self._default_dtype}

    def following(self, leader: Network) -> Self:
        default = leader.dtype if isinstance(leader, MixedPrecision) else "float32"
        return self.bound_to(dtype=default if "dtype" in self.left_open else self.dtype, _default_dtype=default)

    def to_config(self, without: Iterable[str] = ()) -> dict[str, Any]:
        """A config without a `dtype` means float32, so that every float32 run has one form, whenever it was stored."""
        implied = ["dtype"] if self.dtype == self._default_dtype == "float32" else []
        return super().to_config([*without, *implied])

    def _head(self, outputs: int, scale: float = 1.0, pointer_after: int | None = None) -> Head:
        return Head(outputs, scale, pointer_after, jnp.dtype(self.dtype))
