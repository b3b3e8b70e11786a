"""The gradient step that every learner takes. Its coefficients are arguments, so that they can be traced."""

import inspect
from collections.abc import Iterator, Mapping
from typing import Any, Self

import jax
import numpy as np
import optax
from jax import Array
from jax.typing import ArrayLike

from jaxmarl_social.agents.layer_state import with_layer_state_of
from jaxmarl_social.core.component import Component, OpenComponent
from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.options import checked, derived, static
from jaxmarl_social.core.registry import Registry
from jaxmarl_social.learners.parts.unused import equal, is_default

OWN_STEP_SIZE = (
    "the optimizer brings its own step size. Pass it as a function, such as "
    "`lambda learning_rate: optax.adam(learning_rate)`"
)


class Optimizer(Component):
    """The base class for an optimiser of your own. A subclass implements `transformation`.

    An option of this type also takes these, and `max_grad_norm` clips the gradient before any of them:

    - The name of an optax optimiser, as in `algo.optimizer=sgd algo.optimizer.momentum=0.9`. It must need only
      gradients, and take its `learning_rate` at each step, which `rprop` does not.
    - In Python, a function of `learning_rate`, such as `optax.sgd` or `lambda learning_rate: optax.chain(...)`.
    - In Python, a ready transformation. It has its own step size, so setting, sweeping or annealing `lr` or `critic_lr`
      beside it is refused.
    """

    registry = Registry("optimizer", {})

    @classmethod
    def from_config(cls, config: Any, **given: Any) -> Any:
        """A name, a function of `learning_rate` such as `optax.sgd`, or a transformation with its own step size."""
        options = dict(config) if isinstance(config, Mapping) else {"name": config}
        if isinstance(config, cls) or options.get("name") in Optimizer.registry.names():
            return config if config is ADAM else super().from_config(config, **given).tried()
        return FromOptax.create(**options).tried()

    def transformation(self, lr: ArrayLike) -> optax.GradientTransformation:
        """Returns the optax transformation for the step size `lr`, which may be traced."""
        raise NotImplementedError

    def metrics(self, state: optax.OptState) -> Mapping[str, Any]:
        """Returns metrics of the optimiser's state, which the on-policy learner logs."""
        return {}

    def init(self, params: Any) -> optax.OptState:
        """Returns the optimiser's first state for `params`."""
        return self.transformation(1.0).init(params)

    def step(
        self, params: Any, grads: Any, state: optax.OptState, lr: ArrayLike, max_grad_norm: float | None = None
    ) -> tuple[Any, optax.OptState]:
        """The parameters and the state after one step down `grads`, whose global norm is first clipped."""
        updates, state = self.transformation(lr).update(clipped(grads, max_grad_norm), state, params)
        return with_layer_state_of(params, optax.apply_updates(params, updates)), state

    def tried(self) -> Self:
        """Refuses one that needs more than gradients, or that would keep the step size with which `init` calls it."""
        x = np.ones((2, 2), np.float32)
        try:
            jax.eval_shape(lambda: self.step(x, x, self.init(x), 1.0))
        except TypeError as error:
            raise ConfigError(f"cannot take a step from gradients and a learning_rate alone: {error}") from None
        first, second = (jax.make_jaxpr(lambda lr=lr: self.transformation(lr).init(x))() for lr in (1.0, 2.0))
        if str((first, first.consts)) != str((second, second.consts)):
            raise ConfigError("keeps its step size in its state. In Python, pass it with one, as in optax.rprop(1e-3).")
        return self


class FromOptax(Optimizer, OpenComponent):
    """One of optax's optimisers, with its own arguments as options."""

    registry = None  # type: ignore[assignment]

    name: Any = static("adam")
    switches: tuple[tuple[str, Any], ...] = derived(())  # the arguments that cannot be traced

    def derive(self) -> dict[str, Any]:
        if isinstance(self.name, str) and not _is_optimizer(getattr(optax, self.name, None)):
            known = [name for name, value in vars(optax).items() if _is_optimizer(value)]
            raise ConfigError(unknown("optimizer", self.name, [*known, *Optimizer.registry.names()]))
        arguments = inspect.signature(self._function).parameters if self.others and callable(self._function) else {}
        values = {}
        for name, value in self.others.items():
            with within(name):
                if name not in (options := arguments.keys() - {"learning_rate"}):
                    raise ConfigError(unknown("option", name, options))
                kind = type(arguments[name].default)
                values[name] = checked(value, kind if kind in (bool, int) else float | None, {})
        return {"others": values, "switches": tuple((name, x) for name, x in values.items() if isinstance(x, int))}

    def transformation(self, lr: ArrayLike) -> optax.GradientTransformation:
        if isinstance(self.name, optax.GradientTransformation):
            return self.name
        return self._function(learning_rate=lr, **self.others | dict(self.switches))

    @property
    def _function(self) -> Any:
        return getattr(optax, self.name) if isinstance(self.name, str) else self.name


def overruled_step_sizes(component: Component) -> Iterator[str]:
    """The keys of its step sizes, if its `optimizer` is a ready transformation, which brings its own."""
    optimizer = getattr(component, "optimizer", None)
    if isinstance(optimizer, FromOptax) and isinstance(optimizer.name, optax.GradientTransformation):
        yield from (name for name in ("lr", "critic_lr", "average_lr") if name in component.option_names())


def check_step_sizes(component: Component, annealed: Mapping[str, Any]) -> None:
    """Refuse one that is set or annealed in vain. `annealed` holds the multiple at which each coefficient ends."""
    for key in overruled_step_sizes(component):
        if not is_default(component, key):
            raise ConfigError(f"cannot take effect, as {OWN_STEP_SIZE}.", key)
        if not equal(annealed.get(key, 1), 1):
            raise ConfigError(f"cannot change {key}, as {OWN_STEP_SIZE}, or set anneal.{key}=1.", "anneal")


def clipped(grads: Any, max_norm: float | None) -> Any:
    return grads if max_norm is None else optax.clip_by_global_norm(max_norm).update(grads, optax.EmptyState())[0]


def regression_loss(error: Array, huber: float | None) -> Array:
    """Half the squared error, or with `huber` a loss that grows linearly beyond that threshold."""
    return optax.l2_loss(error) if huber is None else optax.huber_loss(error, delta=huber)


def _is_optimizer(value: Any) -> bool:
    is_whole = inspect.isfunction(value) and not value.__name__.startswith("scale_by")
    return is_whole and "learning_rate" in inspect.signature(value).parameters


ADAM = FromOptax()
